"""Reviews, periods without checks, and the report that shows them."""

import csv
import hashlib
import io
import re
import zipfile
from contextlib import closing
from datetime import timedelta

import pytest

from monitor.domain.changes import ChangeUnit
from monitor.domain.errors import InvalidEntryError
from monitor.history.inbox import InboxFilter, list_changes
from monitor.history.period import Period
from monitor.history.report import plan_report
from monitor.manage.backups import back_up
from monitor.manage.reviews import edit_review
from monitor.pipeline.prune import prune
from monitor.store.database import Database
from monitor.store.outages import Outages
from monitor.store.reviews import Reviews
from monitor.store.rewriting import Rewriting
from monitor.store.stories import Place, Stories
from monitor.text.translation import Translator
from monitor.web.pages.report.files import write_report
from tests.history.test_archive import browsing
from tests.support.changes import store_change
from tests.support.http import Reply
from tests.support.installation import page
from tests.support.sites import policy

HOUR = timedelta(hours=1)


def written(runtime, kind, language="en", **only):
    file = io.BytesIO()
    report = plan_report(runtime, InboxFilter(**only))
    write_report(runtime, report, kind, Translator(language), file)
    return file.getvalue()


def rows(data):
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_an_auditor_learns_what_changed_who_reviewed_it_and_when_nobody_looked(
    installation, server, clock
):
    start, old, new = clock.now(), page("Data is kept for 30 days."), page("Data is kept 90 days.")
    own = [
        {"name": name, "url": server.url(f"/{name}"), "every": "1d"} for name in ("terms", "faq")
    ]
    installation.configure(subscriptions=own)
    server["/faq"] = page("Ask at the office.")
    down = Reply("", 503)
    for days, body in [(0, old), (1, down), (1, down), (1, old), (1, new), (50, new), (1, down)]:
        clock.advance(days=days)
        server["/terms"] = body
        installation.check()

    with installation.runtime() as runtime:
        note = "=1+1 <script>x</script> 已确认"
        review = edit_review(runtime, 1, {"reviewed": True, "reviewed_by": "法务部", "note": note})
        prune(runtime)
        bundle = zipfile.ZipFile(io.BytesIO(written(runtime, "zip")))
        assert bundle.read("report.csv") == written(runtime, "csv")
        late = Period(start + timedelta(days=54, hours=1))
        assert [row["type"] for row in rows(written(runtime, "csv", period=late))] == [
            *("not_checked", "no_change")
        ]
        back_up(runtime, installation.folder / "copy.db")

    sums = dict(line.split("  ")[::-1] for line in bundle.read("SHA256SUMS").decode().splitlines())
    names = set(bundle.namelist()) - {"SHA256SUMS"}
    assert sums == {name: hashlib.sha256(bundle.read(name)).hexdigest() for name in names}
    change, *gaps, quiet = rows(bundle.read("report.csv"))
    hashes = [hashlib.sha256(body.encode()).hexdigest() for body in (old, new)]
    assert [change["before_sha256"], change["after_sha256"]] == hashes
    assert set(hashes) < set(sums.values())
    assert (change["reviewed_by"], change["note"]) == ("法务部", f"'{note}")
    assert "[-for 30-]{+90+}" in change["redline"]
    assert [(gap["subscription"], gap["time"][:10], gap["until"][:14]) for gap in gaps] == [
        ("terms", "2026-01-06", "2026-01-08T09:"),
        ("terms", "2026-01-10", "2026-02-28T09:"),
        ("faq", "2026-01-10", "2026-02-28T09:"),
        ("terms", "2026-03-01", "still going on"),
    ]
    assert quiet["subscription"] == "faq"
    assert "not checked for part of this time" in quiet["remark"]
    html = bundle.read("report.html").decode()
    assert "Reviewed by 法务部 on 1 Mar 2026 09:00" in html
    assert "<ins>90</ins>" in html
    assert html.count("No check ran") == 1
    assert not re.search(r"<script|<link|<img|url\(|@import", html)

    with closing(Database.in_file(installation.folder / "copy.db")) as copy, copy.write() as tx:
        assert tx.of(Reviews).get(1) == review
        tx.of(Rewriting).history(1, lambda old: "hidden" if isinstance(old, str) else old)
        assert tx.of(Reviews).get(1).note == "hidden"
        assert tx.of(Outages).within(start, clock.now())[0].error == "hidden"
    installation.configure(retention={"changes": "40d"})
    with installation.runtime() as runtime:
        prune(runtime)
        html = written(runtime, "html", "zh").decode()
    assert "法务部" not in html
    assert html.count("HTTP 503") == 1
    assert "之前的变化已不再保留" in html


def test_checks_that_are_always_late_make_one_period_and_hide_no_longer_one(
    sqlite_installation, server, clock
):
    server["/"] = page("Ask at the office.")
    sqlite_installation.configure(subscriptions=[{"url": server.url(), "every": "1h"}])
    for hours in (0, 1.5, 24, 24, 24, 200):
        clock.advance(hours=hours)
        sqlite_installation.check()
    sqlite_installation.configure(subscriptions=[])
    with sqlite_installation.runtime() as runtime:
        gaps = plan_report(runtime, InboxFilter()).gaps
        between = Period(gaps[0].started_at + 25 * HOUR, gaps[0].started_at + 30 * HOUR)
        (row,) = rows(written(runtime, "csv", period=between))
    assert (row["type"], row["remark"][:12]) == ("not_checked", "No check ran")
    lengths = [gap.ended_at and (gap.ended_at - gap.started_at) / HOUR for gap in gaps]
    assert [gap.cause for gap in gaps] == ["missed", "missed", "removed"]
    assert (lengths, gaps[0].is_seldom) == ([71, 199, None], True)


def test_no_change_is_said_only_of_what_was_read_and_was_the_same(installation, server, clock):
    start, moving = clock.now(), {"name": "moving", "url": server.url("/old"), "every": "1d"}
    site = {"name": "acme", "site": server.url("/legal/"), "every": "1d", "keywords": ["court"]}
    server["/old"], server["/new"] = page("The fee is $10."), page("The fee is $99.")
    server["/legal/"] = policy("Legal", links=["fees", "dpa"])
    server["/legal/dpa"] = policy("dpa")
    for fee in (10, 10, 99):
        server["/legal/fees"] = policy("fees", f"The fee is ${fee} a month.")
        if fee == 99:
            moving["url"], site["exclude_pages"] = server.url("/new"), ["*/dpa"]
        installation.configure(subscriptions=[moving, site])
        installation.check()
        clock.advance(days=1)

    def said(**period):
        found = rows(written(runtime, "csv", period=Period(**period)))
        return sorted((row["url"].rpartition("/")[2], row["type"]) for row in found)

    with installation.runtime() as runtime:
        assert said(until=start + HOUR) == [
            (one, "no_change") for one in ("", "dpa", "fees", "old")
        ]
        assert said(since=start + 47 * HOUR) == [
            *(("", "no_change"), ("dpa", "not_checked"), ("fees", "not_reported")),
            *(("new", "no_change"), ("old", "address_changed"), ("old", "not_checked")),
        ]
        with pytest.raises(InvalidEntryError, match="future"):
            said(since=clock.now() + HOUR)
    with browsing(installation) as client:
        compared = client.get("/subscriptions/2/compare?old_at=2026-01-06").text
        assert "/legal/fees" in compared and "1 other page was not being read" in compared
        assert (
            "the address was changed" in client.get("/subscriptions/1/archive?at=2026-01-06").text
        )
    for kept in ("1h", "100d"):
        installation.configure(retention={"changes": kept})
        with installation.runtime() as runtime:
            prune(runtime)
            assert said(until=start + 50 * HOUR) == [("", "not_known"), ("dpa", "not_checked")]


def test_cells_stay_text_and_whole(sqlite_installation, server):
    sqlite_installation.configure(
        subscriptions=[{"name": "007", "url": server.url(), "paused": True}]
    )
    risky = ["@SUM(A1)", "-2+3", "＝1", "12e345", "1-2", "3 March 2026", "50%", "TRUE", "3月3日"]
    plain = ["Margin 5", "第3条", 'a,b\n"c"']
    long = "😀" * 40_000
    with sqlite_installation.runtime() as runtime:
        for note in (*risky, *plain):
            change = store_change(runtime, "007", [ChangeUnit("added", new=long)])
            edit_review(runtime, change, {"note": note})
        found = rows(written(runtime, "csv"))
    notes = [row["note"] for row in found if row["type"] == "change"]
    assert notes == [f"'{note}" for note in risky] + plain
    assert {row["subscription"] for row in found} == {"'007"}
    pieces = [row["redline"] for row in found if row["change"] == "#1"]
    assert "".join(pieces) == f"{{+{long}+}}"
    assert max(len(piece.encode("utf-16-le")) for piece in pieces) < 2 * 32_767


def test_an_upgrade_keeps_the_failures_that_are_still_logged(database_url, clock):
    start = clock.now()
    keys = ["name", "url", "host_key", "target_key", "settings_key", "schedule_key"]
    row = {**dict.fromkeys(keys, ""), "active": True, "created_at": start}
    row["schedule_key"] = "every 1d"
    log = [
        (0, "failed"),
        (1, "failed"),
        (3, "failed"),
        (6, "noise"),
        (30, "failed"),
        (54, "failed"),
        (90, "failed"),
    ]
    with closing(Database(database_url, schema="0009")) as database, database.write() as tx:
        tx.subscriptions.add([{**row, "failing_since": start + 90 * HOUR}])
        for hours, status in log:
            error = f"error {hours}" if status == "failed" else None
            tx.checks.add(1, start + hours * HOUR, status, error=error, change_id=None, ignored=())
    with closing(Database(database_url)) as database, database.read() as tx:
        found = tx.of(Outages).within(start, start + 99 * HOUR)
    assert [(one.started_at, one.ended_at, one.error) for one in found] == [
        (start, start + 6 * HOUR, "error 3"),
        (start + 30 * HOUR, start + 54 * HOUR, "error 54"),
    ]


def test_a_site_has_one_line_for_an_outage_and_one_review_for_a_story(
    sqlite_installation, server, clock
):
    installation = sqlite_installation
    names = ["terms", "privacy", "cookies", "refunds"]
    links = [*(f"/legal/{name}" for name in names), "/legal/broken"]
    installation.configure(
        subscriptions=[
            {"name": "acme", "site": server.url("/legal/"), "every": "1d", "tags": ["v"]}
        ]
    )

    def publish(notice, only=names):
        server["/legal/"] = policy("Legal", links=links)
        for name in only:
            body = policy(name, f"You get {notice} days of notice.", links=links)
            server[f"/legal/{name}"] = body if notice else Reply("", 503)
        clock.advance(days=1)
        installation.check()

    for notice in (30, None, 30):
        publish(notice)
    server["/robots.txt"] = Reply("", 503)
    publish(30)
    publish(30)
    server["/robots.txt"] = ""
    publish(7)
    with installation.runtime() as runtime:
        (story,) = list_changes(runtime, InboxFilter("v")).items
        edit_review(runtime, story.id, {"reviewed": True, "reviewed_by": "Legal", "flagged": True})
        only = InboxFilter(subscription_id=story.subscription_id, flagged=True)
        assert [item.id for item in list_changes(runtime, only).items] == [story.id]
        found, html = rows(written(runtime, "csv", tag="v")), written(runtime, "html").decode()
        late = store_change(runtime, "acme", [])
        with runtime.database.write() as tx:
            tx.of(Stories).place([Place(late, same_as=story.id)])
            assert tx.of(Reviews).get(late).reviewed_by == "Legal"
    changes = [row for row in found if row["type"] == "change"]
    assert [row["reviewed_by"] for row in changes] == ["Legal"] * 4
    assert [bool(row["redline"]) for row in changes] == [True, False, False, False]
    assert all(html.count(row["after_sha256"]) == 1 for row in changes)
    assert html.count("<ins>7</ins>") == 1
    assert [(row["type"], row["url"].count("http")) for row in found[4:]] == [
        *(("not_checked", 4), ("not_checked", 1), ("no_change", 1))
    ]
    assert "not checked for part" in found[-1]["remark"]
