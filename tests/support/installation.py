"""A configuration file and its database, driven in this process or through the real command."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager

from monitor.history.as_json import check_json
from monitor.history.log import subscriptions_to_check
from monitor.pipeline.sync.file import follow_file
from monitor.runners.sweep import Sweep
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import open_runtime
from monitor.store.database import Database

MONITOR = [sys.executable, "-m", "monitor"]


def page(*paragraphs):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return (
        "<html><head><title>Harbour notices</title></head><body><main><h1>Harbour notices</h1>"
        "<p>This page lists notices for everyone who uses the harbour.</p>"
        f"{body}</main></body></html>"
    )


def long_listing():
    """Its new items take several chat messages."""
    title = "因疏浚工程暂停使用，" * 5
    items = (f'<li><a href="/notice/{n}">第{n}号泊位{title}敬请留意</a></li>' for n in range(30))
    return page(f"<ul>{''.join(items)}</ul>")


def eventually(condition, timeout=60):
    """Wait for another thread or process to bring something about, and return it."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Installation:
    def __init__(self, folder, database_url, clock):
        self.folder = folder
        self.path = folder / "monitor.yaml"
        self.clock = clock
        self.command = MONITOR
        self.config = {
            "database": database_url,
            "timezone": "UTC",
            "fetch": {"per_host_delay": "0s"},
        }
        self.configure()

    def configure(self, **sections):
        """Replace these top-level keys of the file."""
        self.config.update(sections)
        draft = self.path.with_suffix(".draft")
        draft.write_text(json.dumps(self.config, indent=1, ensure_ascii=False), "utf-8")
        draft.replace(self.path)

    def without_file(self):
        """Leaves an empty folder."""
        self.path.unlink()
        self.config = {}
        return self

    @contextmanager
    def runtime(self):
        """As a process that has just started would have it, but on the test's clock."""
        with open_runtime(ConfigFile(self.path).load(), self.clock) as runtime:
            follow_file(runtime)
            yield runtime.refreshed()

    def database(self):
        """Opens the database and changes nothing in it."""
        url = self.config["database"].replace(":///monitor.db", f":///{self.folder}/monitor.db")
        return closing(Database(url))

    def check(self, *names, due=False):
        """`monitor check --json` in this process. Returns its lines by name."""
        return {line["name"]: line for line in self.lines(*names, due=due)}

    def lines(self, *names, due=False):
        """As `check`, for a site, whose pages share its name."""
        results = []
        with self.runtime() as runtime:
            self.sweep = Sweep(runtime, due_only=due)
            self.sweep.run(
                subscriptions_to_check(runtime, names, due_only=due),
                lambda result, summary: results.append(check_json(result, summary)),
            )
        return results

    def deliveries(self, state=None):
        """Oldest first."""
        with self.runtime() as runtime, runtime.database.read() as tx:
            return tx.deliveries.latest(None, state)[::-1]

    def state(self, name):
        with self.runtime() as runtime, runtime.database.read() as tx:
            return tx.subscriptions.named(name)

    def run(self, *args, status=0, env=None, **options):
        """The real command, on the real clock."""
        done = subprocess.run(
            [*self.command, *map(str, args)],
            cwd=self.folder,
            env=self._environment(env),
            capture_output=True,
            encoding="utf-8",
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    @contextmanager
    def serving(self, *options, env=None):
        """A real `monitor serve`. The process has its `url`, and `log()` for its output."""
        log_path = self.folder / f"serve-{time.monotonic_ns()}.log"
        with log_path.open("wb") as log:
            process = subprocess.Popen(
                [*self.command, "serve", "--port", "0", *options],
                cwd=self.folder,
                env=self._environment(env),
                stdout=log,
                stderr=log,
            )
        process.log = lambda: log_path.read_text("utf-8")

        def listening():
            assert process.poll() is None, process.log()
            return re.search(r"listening on (\S+)\n", process.log())

        try:
            process.url = eventually(listening)[1]
            yield process
        finally:
            process.kill()
            process.wait()

    def _environment(self, extra):
        named = {"MONITOR_CONFIG": str(self.path)} if self.config else {}
        return {**os.environ, **named, **(extra or {})}
