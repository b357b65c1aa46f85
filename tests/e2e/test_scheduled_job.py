"""Runs the cron line and the workflow of docs/how-to/scheduled-job.md, from the installed wheel."""

import os
import re
import shutil
import subprocess
from contextlib import closing
from dataclasses import dataclass, field

import pytest
import yaml

from monitor.store.database import Database
from tests.support.http import Reply
from tests.support.installation import page
from tests.support.manual import BLOCK, ROOT

pytestmark = [pytest.mark.install, pytest.mark.timeout(600)]

CONFIG, SECRETS, CRONTAB, _, WORKFLOW, READ_HISTORY = (
    text for _, text in BLOCK.findall((ROOT / "docs/how-to/scheduled-job.md").read_text("utf-8"))
)
HOOK = "/hook/Zq81xLw0Tn5vKd37"


def shell(script, folder, env=None, check=True):
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env={**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, **(env or {})},
        check=check,
        capture_output=True,
        encoding="utf-8",
    )


def configure(folder, server):
    text = CONFIG.replace("https://example.com", server.origin)
    (folder / "monitor.yaml").write_text(text + "fetch: {per_host_delay: 0s}\n")
    server["/terms"], server[HOOK] = page("Fuel costs $2."), Reply("ok")


def alerts(server):
    return [one.json()["data"]["changes"][0]["new"] for one in server.received(HOOK)]


@dataclass
class Run:
    failed: list = field(default_factory=list)
    log: str = ""
    summary: str = ""
    outputs: str = ""


class GitHub:
    """A bare repository, and a runner that knows as much of Actions as the workflow uses."""

    def __init__(self, folder, secrets):
        self.folder, self.secrets = folder, secrets
        self.repository = folder / "watch.git"
        self.is_installed = False

    def run(self, first_run="", private=True):
        runner = self.folder / "runner"
        shutil.rmtree(runner, ignore_errors=True)
        (runner / "work").mkdir(parents=True)
        files = {name: runner / name for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT")}
        for file in files.values():
            file.touch()
        run, job = Run(), yaml.safe_load(WORKFLOW)["jobs"]["check"]
        values = {
            **{f"secrets.{name}": value for name, value in self.secrets.items()},
            "inputs.first_run": first_run,
            "github.event.repository.default_branch": "main",
            "!github.event.repository.private": not private,
            "always() && steps.restore.outcome == 'success'": False,
        }

        def value(text):
            return values[re.fullmatch(r"\$\{\{ (.*) \}\}", text)[1]]

        for step in job["steps"]:
            is_stopped = run.failed and "always()" not in step.get("if", "")
            if is_stopped or ("if" in step and not value(step["if"])):
                continue
            own = {name: value(text) for name, text in (job["env"] | step.get("env", {})).items()}
            env = {**files, "RUNNER_TEMP": runner, **own}
            done = shell(self._script(step, value), runner / "work", env, check=False)
            run.log += done.stdout + done.stderr
            if done.returncode:
                run.failed.append(step["name"])
            elif step.get("id") == "restore":
                values["always() && steps.restore.outcome == 'success'"] = True
        run.summary, run.outputs = (file.read_text("utf-8") for file in files.values())
        return run

    def _script(self, step, value):
        action = step.get("uses", "").partition("@")[0]
        if action == "actions/checkout":
            branch = value(step["with"]["ref"])
            return (
                f"git init -q; git remote add origin {self.repository.as_uri()};"
                f" git fetch --depth 1 origin {branch}; git checkout {branch}"
            )
        if action == "actions/setup-python":
            return ""
        if step["name"] == "Install":
            # All runs share one environment, which has the dependencies.
            was_installed, self.is_installed = self.is_installed, True
            return "" if was_installed else f"PIP_NO_DEPS=1 {step['run']}"
        return step["run"]


def test_the_workflow_tells_each_change_once(installed, server, tmp_path):
    watch, secrets = tmp_path / "watch", {"HOOK_URL": server.url(HOOK)}
    watch.mkdir()
    configure(watch, server)
    shutil.copy(installed.wheel, watch)
    shutil.copy(ROOT / "constraints.txt", watch)
    shell(
        "git init -b main; git add .; git -c user.name=me -c user.email=me@a.test commit -m Start;"
        " git clone --bare . ../watch.git; git remote add origin ../watch.git",
        watch,
    )
    github = GitHub(tmp_path, secrets)

    assert github.run("true", private=False).failed == ["Refuse a public repository"]
    assert github.run().failed == ["Restore the state"]
    assert not server.requests

    run = github.run("true")
    assert (run.failed, run.outputs, run.summary.split()[0]) == ([], "", "baseline"), run

    # The box is ticked by mistake.
    server["/terms"] = page("Fuel costs $3.")
    run = github.run("true")
    assert (run.failed, run.outputs) == ([], "changed=true\n"), run
    assert "$3" in run.summary
    assert "$3" not in run.log

    server["/terms"], server[HOOK] = page("Fuel costs $4."), Reply("down", 503)
    run = github.run()
    assert run.failed == ["Check"], run
    assert HOOK not in run.log + run.summary

    server[HOOK] = Reply("ok")
    run = github.run()
    assert (run.failed, run.outputs, run.summary.split()[0]) == ([], "", "unchanged"), run
    assert alerts(server) == ["Fuel costs $3.", "Fuel costs $4.", "Fuel costs $4."]
    assert len({one.headers["webhook-id"] for one in server.received(HOOK)}) == 2

    shell(READ_HISTORY.splitlines()[0], watch)
    state = (watch / "state.db").read_bytes()
    assert b"Fuel costs $4." in state
    assert HOOK.encode() not in state
    assert shell("git rev-list --count origin/monitor-state", watch).stdout == "1\n"


def test_the_cron_line_speaks_only_of_failures(installed, server, tmp_path):
    home = tmp_path / "my home"
    folder = home / "monitor"
    folder.mkdir(parents=True)
    (folder / ".venv").symlink_to(installed.bin.parent)
    (folder / "monitor.secrets.yaml").write_text(
        SECRETS.replace("https://example.com/hook", server.url(HOOK))
    )
    command = CRONTAB.split(maxsplit=5)[5]
    assert "%" not in command  # Cron would end the command there.

    def cron():
        env = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
        return subprocess.check_output(
            ["/bin/sh", "-c", command], cwd=home, env=env, stderr=subprocess.STDOUT, text=True
        )

    def cron_when_due():
        with closing(Database.in_file(folder / "monitor.db")) as database, database.write() as tx:
            (state,) = tx.subscriptions.all()
            tx.subscriptions.reschedule({state.id: state.checked_at})
        return cron()

    configure(folder, server)
    assert re.search("(?s)monitor.db.*monitor failed", cron())
    assert not server.requests
    shell(".venv/bin/monitor check >check.log", folder)
    assert cron() == cron_when_due() == ""
    server["/terms"] = page("Fuel costs $3.")
    assert cron_when_due() == ""
    server["/terms"] = Reply("gone", 404)
    assert "monitor failed" in cron_when_due()

    log = (folder / "check.log").read_text("utf-8")
    assert re.findall(r"(?m)^(\w+) +terms", log) == ["baseline", "unchanged", "changed", "failed"]
    assert alerts(server) == ["Fuel costs $3."]
