"""How long the pages take to answer in a large installation.

    python benchmarks/pages.py [--subscriptions N] [--changes N] [--database URL]
                               [--keep FOLDER] [--only WORD]

Requests go through the whole application, guard and templates included, but through no socket.
The scheduler does not run. A database named here must be empty, or be the one that an earlier run
with the same `--keep` has filled.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from fastapi.testclient import TestClient

from monitor.domain.changes import ChangeUnit
from monitor.domain.events import Source
from monitor.domain.summary import IMPORTANCES, Summary, Teaser, teaser_of
from monitor.history.inbox import InboxFilter, newest_id
from monitor.history.search import update_index
from monitor.pipeline.sync.subscriptions import sync
from monitor.runners.scheduler import Scheduler
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import open_runtime
from monitor.store.repository import encode
from monitor.store.tables import metadata
from monitor.summary.summarizer import summarize
from monitor.summary.task import SummaryTask
from monitor.web.service import create_app

WORDS = "berth quay ferry tide crane pilot buoy cargo tariff permit dredging anchor".split()  # noqa: SIM905
HUGE_UNITS = 20_000
ROUNDS = 60


def stored_change(runtime, rng, unit_count):
    """The columns of a change with the real summary of its units, and its teaser."""
    *first, last = (
        ChangeUnit("added", new=" ".join(rng.choices(WORDS, k=14)), urls=(f"https://a.test/{n}",))
        for n in range(unit_count)
    )
    # No headline reaches this word, so a search for it has to find an excerpt.
    units = (*first, replace(last, new=f"{last.new} {last.new} arbitration"))
    summary = summarize(SummaryTask(units=units), None, runtime.clock)
    change = {"units": encode(tuple[ChangeUnit, ...], units), "summary": encode(Summary, summary)}
    return change, {"unit_count": unit_count, "teaser": encode(Teaser, teaser_of(summary))}


def fill(runtime, subscriptions, changes):
    """Over 60 days, with the first subscriptions the busiest. The newest change is huge."""
    rng, now = random.Random(1), runtime.clock.now()
    kinds = [stored_change(runtime, rng, rng.choice([1, 1, 2, 3, 8])) for _ in range(50)]
    huge = stored_change(runtime, rng, HUGE_UNITS)
    for start in range(1, changes + 1, 5000):
        rows = {"changes": [], "checks": [], "inbox_items": []}
        for number in range(start, min(start + 5000, changes + 1)):
            change, item = huge if number == changes else rng.choice(kinds)
            own = {"subscription_id": 1 + int(subscriptions * rng.random() ** 2)}
            at = now - timedelta(days=60) * (1 - number / changes)
            source = encode(Source, Source("Site", "https://a.test/"))
            rest = {"source": source, "channels": [], "notices": []}
            rows["changes"].append({"id": number, "detected_at": at, **own, **change, **rest})
            own["change_id"] = number
            logged = {"status": "changed", "ignored_count": 0, "ignored": []}
            rows["checks"].append({"checked_at": at, **own, **logged})
            (importance,) = rng.choices(IMPORTANCES, weights=(30, 68, 2))
            item = item | {
                "importance": importance,
                "teaser": item["teaser"] | {"importance": importance},
            }
            rows["inbox_items"].append(
                {"unread": number % 4 == 0, "detected_at": at, **own, **item}
            )
        with runtime.database.engine.begin() as connection:
            if runtime.database.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            for name, batch in rows.items():
                connection.execute(metadata.tables[name].insert(), batch)


def measure(client, path):
    """Milliseconds. The first request, which fills caches, is left out."""
    walls, cpus = [], []
    for _ in range(ROUNDS + 1):
        wall, cpu = time.perf_counter(), time.process_time()
        client.get(path).raise_for_status()
        walls.append((time.perf_counter() - wall) * 1000)
        cpus.append((time.process_time() - cpu) * 1000)
    p95 = [statistics.quantiles(times[1:], n=20)[-1] for times in (walls, cpus)]
    return f"p95 {p95[0]:6.1f} ms, of CPU {p95[1]:6.1f} ms; first {walls[0]:5.0f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscriptions", type=int, default=10_000)
    parser.add_argument("--changes", type=int, default=200_000)
    parser.add_argument("--database", default="sqlite:///monitor.db")
    parser.add_argument("--keep", type=Path, help="fill this folder once, and use it again")
    parser.add_argument("--only", default="", help="only the pages with this in their names")
    given = parser.parse_args()
    entries = [
        {"name": f"Site {n}", "url": f"https://{n}.test/", "tags": [f"t{n % 50}", f"half{n % 2}"]}
        for n in range(given.subscriptions)
    ]
    paths = {
        "inbox": "/",
        "inbox, far back": f"/?before={given.changes // 10}",
        "inbox, unread": "/?unread=1",
        "inbox, 2% tagged": "/?tag=t7",
        "inbox, 50% tagged": "/?tag=half1",
        "inbox, 50% tagged, unread": "/?tag=half1&unread=1",
        "inbox, one subscription": "/?subscription=1",
        "inbox, one, unread": f"/?subscription={given.subscriptions // 2}&unread=1",
        "inbox, 2% high": "/?min_importance=high",
        "inbox, medium and up": "/?min_importance=medium",
        "inbox, by importance": "/?sort=importance",
        "the same, 50% tagged, unread": "/?sort=importance&tag=half1&unread=1",
        "the same, one subscription": f"/?sort=importance&subscription={given.subscriptions // 2}",
        "API, by importance": "/api/v1/changes?sort=importance",
        "inbox, last week": "/?since=7d",
        "inbox, since long ago": "/?since=51d",
        "inbox, until last week": "/?until=7d",
        "inbox, a month ago": "/?since=40d&until=30d",
        "inbox, flagged": "/?flagged=1",
        "inbox, not reviewed": "/?reviewed=no",
        "search": "/?q=ferry+tariff",
        "search, prefix and excerpts": "/?q=arbitr",
        "search, a name": "/?q=site+9999",
        "search, no match": "/?q=ferry+zeppelin",
        "search, far back": f"/?q=ferry+tariff&before={given.changes // 10}",
        "search, by importance": "/?q=ferry+tariff&sort=importance",
        "search, 2% high": "/?q=ferry+tariff&min_importance=high",
        "search, 2% tagged": "/?q=ferry+tariff&tag=t7",
        "search, 50% tagged, unread": "/?q=ferry+tariff&tag=half1&unread=1",
        "search, one subscription": f"/?q=ferry+tariff&subscription={given.subscriptions // 2}",
        "search, one, by importance": "/?q=ferry+tariff&sort=importance&subscription=99",
        "search, 2%, by importance": "/?q=ferry+tariff&sort=importance&tag=t7",
        "search, a month ago": "/?q=ferry+tariff&since=40d&until=30d",
        "subscriptions": "/subscriptions",
        "subscriptions, search": "/subscriptions?q=9999",
        "subscriptions, 50% tagged": "/subscriptions?tag=half1",
        "one subscription": "/subscriptions/1",
        "a change": "/changes/1",
        "a change, from a search": f"/changes/{given.changes // 2}?q=ferry+tariff&sort=importance",
        f"a change of {HUGE_UNITS:,} units": f"/changes/{given.changes}",
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / "monitor.yaml"
        path.write_text(json.dumps({"database": given.database, "subscriptions": entries}))
        with open_runtime(ConfigFile(path).load()) as runtime:
            sync(runtime)
            if not newest_id(runtime, InboxFilter()):
                fill(runtime, given.subscriptions, given.changes)
            update_index(runtime)
            if not runtime.database.is_sqlite:
                with runtime.database.engine.connect() as connection:
                    # As autovacuum would, within a minute.
                    own = connection.execution_options(isolation_level="AUTOCOMMIT")
                    own.exec_driver_sql("VACUUM ANALYZE")
            with TestClient(create_app(Scheduler(runtime)), "http://localhost") as client:
                for name, address in paths.items():
                    if given.only in name:
                        print(f"{name:28} {measure(client, address)}", flush=True)


if __name__ == "__main__":
    main()
