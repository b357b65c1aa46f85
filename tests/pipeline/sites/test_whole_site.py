"""A site of 300 pages, with all that a crawl has to get past."""

import gzip
import os
import signal
import subprocess
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

from tests.support.clock import FakeClock
from tests.support.http import Reply
from tests.support.sites import name_of, pdf, policy, sitemap

NAMES = [name_of(number) for number in range(300)]
LINKED, ORPHANS = NAMES[:200], NAMES[200:]


def calendar(request):
    month = int(parse_qs(urlsplit(request.target).query).get("month", [0])[0])
    return policy(f"Month {month}", links=[f"?month={month + 1}", f"?month={month - 1}"])


def publish(server):
    server["/robots.txt"] = "User-agent: *\nDisallow: /legal/drafts/\nSitemap: /maps/index.xml"
    maps = [server.url("/maps/a.xml"), server.url("/maps/b.xml.gz")]
    server["/maps/index.xml"] = sitemap(maps, index=True)
    server["/maps/a.xml"] = sitemap(server.url(f"/legal/{name}") for name in ORPHANS[:50])
    listed = [*(f"/legal/{name}" for name in ORPHANS[50:]), "/legal/drafts/b", "/blog/"]
    server["/maps/b.xml.gz"] = gzip.compress(sitemap(map(server.url, listed)).body.encode())
    others = ["calendar", "fees.pdf", "drafts/a", "broken", "logo.png", "/legal-aid", "/blog/"]
    server["/legal/"] = policy("Legal", links=[*LINKED[:20], *others])
    for place, name in enumerate(NAMES):
        below = LINKED[20 + place * 9 :][:9] if place < 20 else []
        server[f"/legal/{name}"] = policy(name, "Refunds take 30 days.", links=["./", *below])
    server["/legal/calendar"] = calendar
    server["/legal/fees.pdf"] = pdf("A month of mooring costs $199.").encode()


def check_until_killed(installation, server, path):
    page = server.routes[path]

    def kill(request):
        os.kill(process.pid, signal.SIGKILL)
        return page

    server[path] = kill
    command = [*installation.command, "check", "--config", installation.path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        assert process.wait() == -signal.SIGKILL
    server[path] = page


def test_three_changes_are_told_once_though_a_round_is_killed(vendor, server):
    installation = vendor.installation
    clock = installation.clock = FakeClock(datetime.now(UTC) - timedelta(hours=3))
    installation.configure(channels={"hook": {"type": "webhook", "url": server.url("/hook")}})
    vendor.watch(max_pages=340)
    server["/hook"] = "ok"
    publish(server)

    first = vendor.check()
    assert set(first.values()) == {"baseline"}
    assert {page for page in first if "?" not in page} == {"", *NAMES, "calendar", "fees.pdf"}
    assert len(first) <= 340
    asked = {request.path for request in server.requests}
    assert not asked & {"/legal/drafts/a", "/legal/drafts/b", "/legal/logo.png", "/legal-aid"}
    assert not asked & {"/blog/", "/hook"}

    edited, removed = ORPHANS[0], LINKED[150]
    server[f"/legal/{edited}"] = policy(edited, "Refunds take 14 days.", links=["./"])
    server[f"/legal/{removed}"] = Reply("Not found", 410)
    server["/legal/arbitration"] = policy("Arbitration", "You waive your right to a jury.")
    listed = [*ORPHANS[:50], "arbitration"]
    server["/maps/a.xml"] = sitemap(server.url(f"/legal/{name}") for name in listed)
    check_until_killed(installation, server, f"/legal/{LINKED[100]}")
    for _ in range(2):
        clock.advance(hours=4)
        installation.lines()

    told = [request.json()["data"] for request in server.received("/hook")]
    assert sorted((one["subscription"]["url"], one["notices"]) for one in told) == sorted(
        (server.url(f"/legal/{name}"), notices)
        for name, notices in (
            (edited, []),
            (removed, ["page_gone"]),
            ("arbitration", ["page_added"]),
        )
    )
    assert vendor.state.failures == 0
