"""The archive, as the command line, the API and the pages give it."""

import gzip
import hashlib
import sqlite3
from contextlib import closing, contextmanager
from datetime import datetime
from random import Random

from fastapi.testclient import TestClient

from monitor.content.read.formats import read
from monitor.domain.document import Document, Rules
from monitor.history.archive import versions_at
from monitor.history.log import list_subscriptions
from monitor.history.outline import as_text, outline
from monitor.pipeline.prune import prune
from monitor.runners.scheduler import Scheduler
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import open_runtime
from monitor.web.service import create_app
from tests.store.test_released import RELEASED
from tests.support.http import Reply
from tests.support.installation import page


@contextmanager
def browsing(installation):
    with open_runtime(ConfigFile(installation.path).load(), installation.clock) as runtime:
        yield TestClient(create_app(Scheduler(runtime)), "http://localhost")


def version(client, at, subscription=1, **more):
    """Its JSON, or why there is none."""
    path = f"/api/v1/subscriptions/{subscription}/archive"
    found = client.get(path, params={"at": at, **more}).json()
    return found["error"]["message"] if "error" in found else found


def terms(price, minutes=1, filler=""):
    return page(f"Mooring costs ${price}.", f"Updated {minutes} minutes ago") + f"<!--{filler}-->"


def test_what_a_page_said_on_a_day_with_its_proof_and_its_limits(installation, server, clock):
    watched = {"name": "terms", "url": server.url(), "every": "1d", "select": "main"}
    installation.configure(timezone="Asia/Tokyo", subscriptions=[watched])
    first = terms(199).replace("<main>", "<script>alert(1)</script><nav>Berths</nav><main>")
    # At 18:00 in Tokyo, from 5 January.
    for reply in (first, first, terms(149), Reply("down", 500), terms(149), terms(99)):
        server["/"] = reply
        installation.check()
        clock.advance(days=1)
    installation.configure(subscriptions=[])
    installation.check()

    with browsing(installation) as client:
        assert "The earliest is from 5 Jan 2026 18:00:00 UTC+9" in version(client, "2026-01-04")
        old = version(client, "2026-01-06")
        assert old["text"].startswith("Berths\n\n# Harbour notices") and "$199" in old["text"]
        assert (old["replaced_at"], old["next_change_id"]) == ("2026-01-07T09:00:00Z", 1)
        assert version(client, "2026-01-07 17:59") == old
        assert "$149" in version(client, "2026-01-07")["text"]
        days = [version(client, f"2026-01-{day:02}")["uncertain"] for day in (7, 8, 9, 11)]
        assert days == [False, True, False, True]

        raw = client.get(f"/snapshots/{old['snapshot_id']}/raw")
        assert raw.content == first.encode()
        assert hashlib.sha256(raw.content).hexdigest() == old["sha256"]
        assert raw.headers["content-type"] == "application/octet-stream"
        assert raw.headers["content-disposition"].endswith('-20260105T090000Z-1.html.txt"')

        shown = client.get("/subscriptions/1/archive?at=2026-01-07").text
        assert "changed on this day" in shown and "/changes/1" in shown and "/changes/2" in shown
        shown = client.get("/subscriptions/1/archive?at=2026-01-06").text
        assert old["sha256"] in shown and "alert(1)" not in shown and "on this day" not in shown
        shown = client.get("/subscriptions/1/archive?at=2026-01-08").text
        assert "No check read the page from 8 Jan 2026 18:00:00" in shown

        compare = "/subscriptions/1/compare?new_at=2026-01-10&old_at="
        assert "<del>$199</del><ins>$99</ins>" in client.get(f"{compare}2026-01-05").text
        assert "no capture that early" in client.get(f"{compare}2026-01-01").text

        period = "since=2026-01-07&until=2026-01-08"
        checks = client.get(f"/api/v1/subscriptions/1/checks?{period}").json()["items"]
        assert [check["status"] for check in checks] == ["failed", "changed"]
        assert "$99" not in client.get(f"/subscriptions/1?{period}").text
        assert client.get(f"/subscriptions/1/versions?{period}").text.count("/snapshots/") == 1
        assert client.get("/subscriptions/1?since=soon").status_code == 422


def test_a_pruned_capture_is_never_stood_in_for(installation, server, clock):
    installation.configure(subscriptions=[server.url()])
    # The first is the keyframe of the others, and so outlives them. They are eight hours apart.
    filler = Random(0).randbytes(2000).hex()
    for minutes, price in enumerate([199, 199, 199, 199, 199, 149, 149, 149], 2):
        server["/"] = terms(price, minutes, filler)
        installation.check()
        clock.advance(hours=8)
    clock.advance(days=100)

    def kept(**retention):
        installation.configure(retention=retention)
        times = ("05 09:00", "05 23:00", "06 02:00", "06 10:00", "06 23:00", "07 02:00", "07 10:00")
        moments = [datetime.fromisoformat(f"2026-01-{time}Z") for time in times]
        with installation.runtime() as runtime:
            prune(runtime)
            pages = list_subscriptions(runtime)
            found = [versions_at(runtime, pages, moment)[0] for moment in moments]
        return [one.capture_id or one.missing for one in found]

    assert kept() == [1, 2, "pruned", "pruned", 5, 6, "pruned"]
    assert kept(snapshots="90d", changes="90d") == [1, *["pruned"] * 6]


def test_the_snapshots_of_a_release_open_and_its_gaps_are_owned_up_to(sqlite_installation):
    path = sqlite_installation.folder / "monitor.db"
    path.write_bytes(gzip.decompress((RELEASED / "0006.db.gz").read_bytes()))
    with closing(sqlite3.connect(path)) as database, database:
        # As if the release had taken snapshots 3 and 4, and pruned the first of them.
        database.execute(
            "INSERT INTO snapshots (id, subscription_id, taken_at, url, content_type, body)"
            " SELECT 4, 1, '2036-01-01 00:00:00.000000', url, content_type, body"
            " FROM snapshots WHERE id = 1"
        )
        database.execute(
            "UPDATE snapshots SET taken_at = '2020-01-01 00:00:00.000000' WHERE id = 1"
        )
    with browsing(sqlite_installation) as client:
        old, new = (version(client, day) for day in ("2020-01-01", "2035-01-01"))
        assert "$199" in old["text"] and "$149" in new["text"]
        assert not old["uncertain"]
        assert "may have been pruned" in client.get("/subscriptions/1/archive?at=2035-01-01").text
        raw = client.get("/api/v1/snapshots/2/raw").content
    assert hashlib.sha256(raw).hexdigest() == new["sha256"]


def test_a_page_keeps_its_headings_lists_and_tables():
    table = "<table><tr><th>{}<th>Fee<tr><td>Day<td>$9<tr><td>Month<td><p>$99<p>a<p>b<p>c</table>"
    markup = (
        '<nav><a href="/a">Home</a><br><a href="/b">Berths</a></nav><main><h2>Fees</h2>'
        "<ul><li>Moorings<ul><li>North quay</ul></ul>"
        f"{table.format('Boat')}{table.format('Ship')}<p>Pay in advance.</p></main>"
    )
    read_page = read(Document("http://harbour.example/", markup.encode(), "text/html"), Rules())
    rows = "Fee\nDay | $9\nMonth | $99 · a · b · c"
    assert as_text(read_page).split("\n\n") == [
        *("Home · Berths", "## Fees", "- Moorings\n  - North quay"),
        *(f"Boat | {rows}", f"Ship | {rows}", "Pay in advance."),
    ]
    assert [part.has_header for part in outline(read_page)[1].parts[2:4]] == [True, True]
