"""The time that history search and `discover` take.

    python benchmarks/research.py [DATABASE_URL]

The database must be empty; the default is a temporary SQLite file. Each result is checked.
"""

import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from monitor.config.settings import Settings
from monitor.domain.changes import ChangeUnit
from monitor.history.inbox import InboxFilter, list_changes
from monitor.history.search import update_index
from monitor.pipeline.sync.subscriptions import sync
from monitor.research import questions
from monitor.runtime.runtime import Runtime, open_runtime

CHANGES, SUBSCRIPTIONS, PAGES, ROUNDS = 100_000, 200, 15, 9
NEEDLES = {700: "The mooring price is now $950", 900: "泊位价格调整为300元"}


def fill(runtime: Runtime) -> None:
    """Two texts of 25 words a change, by Zipf's law; one in four is Chinese."""
    chance = random.Random(1)
    words = ["".join(chance.choices("bcdfghklmnprtaiou", k=7)) for _ in range(30_000)]
    words[3], words[20], words[300] = "notice", "price", "mooring"
    han = [chr(0x4E00 + chance.randrange(3000)) + chr(0x4E00 + n % 3000) for n in range(30_000)]
    han[20], han[300] = "价格", "泊位"
    weights = list(itertools.accumulate(1 / rank for rank in range(1, 30_001)))
    start = runtime.clock.now() - timedelta(minutes=CHANGES)
    entries = list(runtime.catalog.entries.values())
    for first in range(0, CHANGES, 5000):
        with runtime.database.write() as tx:
            states = tx.subscriptions.all()
            for n in range(first, first + 5000):
                pool, space = (words, " ") if n % 4 else (han, "")
                old, new = (
                    space.join(chance.choices(pool, cum_weights=weights, k=25)) for _ in "ab"
                )
                tx.changes.add(
                    states[n % SUBSCRIPTIONS].id,
                    entries[n % SUBSCRIPTIONS].source(None),
                    start + timedelta(minutes=n),
                    [ChangeUnit("changed", old, NEEDLES.get(n, new))],
                    notices=[],
                    channels=[],
                    snapshot_ids=(None, None),
                )


def report(name: str, search: Callable[[], object], rounds: int = ROUNDS) -> None:
    times, spent = [], sum(os.times()[:4])
    for _ in range(rounds):
        began = time.perf_counter()
        search()
        times.append((time.perf_counter() - began) * 1000)
    cpu = (sum(os.times()[:4]) - spent) * 1000 / rounds
    print(f"{name}: median {statistics.median(times):.0f} ms, best {min(times):.0f}, CPU {cpu:.0f}")


def history(database: str) -> None:
    watched = [{"name": f"s{n}", "url": f"http://127.0.0.1/{n}"} for n in range(SUBSCRIPTIONS)]
    settings = Settings.model_validate({"database": database, "subscriptions": watched})
    with open_runtime(settings) as runtime:
        sync(runtime)
        fill(runtime)
        began = time.process_time()
        update_index(runtime)
        print(f"indexing {CHANGES:,} changes: {time.process_time() - began:.0f} s of CPU")
        if not runtime.database.is_sqlite:
            with runtime.database.engine.begin() as connection:
                connection.exec_driver_sql("ANALYZE")  # As autovacuum would, within a minute.
        search_history(runtime)


def search_history(runtime: Runtime) -> None:
    def inbox(query: str, count: int) -> None:
        assert len(list_changes(runtime, InboxFilter(query=query), limit=50).items) == count, query

    def ask(question: str, wanted: str, days: int = 0, name: str | None = None) -> None:
        since = runtime.clock.now() - timedelta(days=days) if days else None
        *_, (_, result) = questions.ask(runtime, question, since=since, subscription=name)
        assert wanted in result["answer"], question

    report("search box, a common word", lambda: inbox("notice", 50))
    report("search box, three words", lambda: inbox("mooring price 950", 1))
    report("search box, two characters", lambda: inbox("价格", 50))
    report("search box, no match", lambda: inbox("notice 价格", 0))
    question = "When did the mooring price change to $950?"
    report("ask, English", lambda: ask(question, NEEDLES[700]))
    report("ask, Chinese", lambda: ask("泊位价格是什么时候调整为300元的？", NEEDLES[900]))
    report("ask, common words", lambda: ask("mooring price notice", "mooring"))
    report("ask, a period", lambda: ask("What changed in the last 30 days?", "most important"))
    report("ask, --since", lambda: ask(question, "mooring", days=60))
    report("ask, --subscription", lambda: ask(question, NEEDLES[700], name="s100"))


class Site(BaseHTTPRequestHandler):
    results: tuple[dict[str, str], ...] = ()

    def do_GET(self) -> None:
        body = ""
        if self.path.startswith("/search"):
            body = json.dumps({"results": self.results})
        elif self.path.startswith("/review"):
            time.sleep(1)
            body = "<html><h1>The best RSS readers</h1>" + "".join(
                f"<h2>{name}</h2><p>{name} is our pick.</p>" + "<p>It reads feeds.</p>" * 165
                for name in ("Miniflux", "FreshRSS", "Newsboat")
            )
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self) -> None:
        """A model that takes no time."""
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        ranking = json.dumps({"ranking": [{"name": "Miniflux", "reason": "It reads feeds."}]})
        key, text = ("delta", "Miniflux") if asked.get("stream") else ("message", ranking)
        choice = {key: {"role": "assistant", "content": text}, "finish_reason": "stop"}
        body = json.dumps({"choices": [choice]})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write((f"data: {body}\n\n" if asked.get("stream") else body).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


def discover(folder: Path, *, hosts: int, with_model: bool) -> None:
    """The whole command, from the start of its process, with the default spacing."""
    servers = [Server(("127.0.0.1", 0), Site) for _ in range(hosts)]
    origins = [f"http://127.0.0.1:{server.server_port}" for server in servers]
    Site.results = tuple(
        {"url": f"{origins[n % hosts]}/review{n}", "title": "T", "content": "C"}
        for n in range(PAGES)
    )
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    search = {"provider": "searxng", "url": origins[0]}
    config = folder / "monitor.yaml"
    llm = {"base_url": origins[0], "model": "instant"} if with_model else None
    config.write_text(json.dumps({"search": search, "llm": llm, "fetch": {"allow_private": True}}))

    def run() -> None:
        command = [
            sys.executable,
            "-m",
            "monitor",
            "discover",
            "RSS readers",
            "--json",
            "-c",
            str(config),
        ]
        result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        assert (result["ranking"][0]["sites"], len(result["sources"])) == (hosts, PAGES)

    model = "an instant model" if with_model else "no model"
    report(f"discover, {hosts} host(s), {model}, load {os.getloadavg()[0]:.1f}", run, rounds=5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for hosts, with_model in itertools.product((PAGES, 1), (False, True)):
            discover(Path(scratch), hosts=hosts, with_model=with_model)
        history(sys.argv[1] if sys.argv[1:] else f"sqlite:///{scratch}/history.db")
