"""Pages that come, go, move and fail."""

from monitor.history import archive, timeline
from monitor.manage import subscribe
from monitor.store.leases import Work
from tests.support.http import Reply
from tests.support.sites import pdf, policy, sitemap


def redirect(path):
    return Reply("", 301, {"Location": path})


def test_a_page_comes_goes_and_comes_back(vendor_on_each_database, server, clock):
    vendor = vendor_on_each_database
    vendor.publish("terms", "privacy", links=["promised"])
    assert vendor.check() == dict.fromkeys(("", "terms", "privacy"), "baseline")
    assert (vendor.state.status, vendor.state.failures) == ("baseline", 0)

    vendor.publish("terms", "privacy", "refunds", "promised", links=["scan.pdf"])
    server["/legal/refunds"] = policy("Refunds", "There are none.", links=["appeals"])
    server["/legal/appeals"] = policy("Appeals")
    server["/legal/scan.pdf"] = pdf().encode()
    assert vendor.news() == dict.fromkeys(
        ("refunds", "promised", "appeals", "scan.pdf"), "page_added"
    )
    (line,) = (line for line in vendor.lines if line["url"].endswith("refunds"))
    assert {unit["kind"] for unit in line["changes"]} == {"added"}
    assert line["changes"][-1]["new"] == "There are none."

    del server.routes["/legal/terms"]
    assert vendor.news() == {"terms": "failed"}
    assert "/legal/terms" in vendor.state.error
    clock.advance(minutes=30)
    assert vendor.check(due=True) == {}
    clock.advance(minutes=31)
    assert vendor.check(due=True) == {"terms": "page_gone"}
    assert vendor.news() == {}
    assert vendor.state.failures == 0

    server["/legal/terms"] = policy("terms", "Fees are due at once.")
    assert vendor.news() == {"terms": "page_back"}
    assert vendor.news() == {}


def test_an_outage_is_one_alarm_and_no_change(vendor, server):
    channels = {"hook": {"type": "webhook", "url": server.url("/hook")}}
    vendor.installation.configure(channels=channels)
    vendor.publish("terms", "privacy", "refunds")
    vendor.check()
    pages, server.routes = server.routes, {"/hook": "ok"}
    for _ in range(4):
        assert set(vendor.check().values()) == {"failed"}
    server.routes |= pages
    assert vendor.news() == {}
    told = [request.json()["type"] for request in server.received("/hook")]
    assert told == ["subscription.failing", "subscription.recovered"]


def test_a_site_that_cannot_be_read_says_why_and_starts_silently_later(vendor, server):
    assert vendor.check() == {"": "failed"}
    assert "No page can be read" in vendor.state.error
    server["/legal/"], server["/policies/"] = redirect("/policies/"), policy("Policies")
    vendor.check()
    assert f"leads to {server.url('/policies/')}" in vendor.state.error
    vendor.publish("terms")
    assert vendor.check() == {"": "baseline", "terms": "baseline"}
    assert vendor.state.error is None


def test_a_page_that_moves_keeps_its_history(vendor, server):
    vendor.publish("terms", "cookies", "privacy", "refunds", links=["old"])
    server["/legal/old"] = redirect("/legal/privacy")
    assert "old" not in vendor.check()

    vendor.publish("privacy", "refunds", links=["terms-new"])
    server["/legal/terms"], server["/legal/cookies"] = map(redirect, ("terms-new", "privacy"))
    server["/legal/terms-new"] = policy("terms", "Fees are due at once.")
    assert vendor.news() == {"terms": "changed", "cookies": "failed"}
    assert vendor.news() == {"cookies": "page_gone"}
    del server.routes["/legal/terms"]
    assert vendor.check() == dict.fromkeys(("", "privacy", "refunds", "terms-new"), "unchanged")


def test_at_max_pages_it_says_so_and_keeps_its_pages(vendor, server, caplog):
    vendor.watch(max_pages=3)
    vendor.publish("terms", "privacy", "refunds")
    first = vendor.check()
    assert len(first) == 3
    assert "max_pages" in caplog.text
    vendor.publish("a", "terms", "privacy", "refunds")
    assert vendor.news() == {"a": "page_added"}
    assert vendor.check().keys() == first.keys()

    vendor.watch(max_pages=2)
    assert vendor.check().keys() < first.keys()
    vendor.watch(max_pages=9)
    server["/legal/a"] = policy("a", "Fees are due at once.")
    assert vendor.news() == {"a": "changed", "refunds": "baseline"}


def test_far_beyond_max_pages_only_a_sitemap_tells_what_is_new(
    vendor_on_each_database, server, clock
):
    vendor, names = vendor_on_each_database, ["a", "b", "c", "d", "e", "f", "g"]
    vendor.watch(max_pages=2)
    vendor.publish(*names)
    server["/sitemap.xml"] = sitemap([server.url("/legal/a")])
    vendor.check()
    vendor.publish(*names, "from-the-archive")
    server["/sitemap.xml"] = sitemap(server.url(f"/legal/{one}") for one in ("a", "new/fees"))
    server["/legal/new/fees"] = Reply("Busy", 503)
    assert vendor.news() == {"new/fees": "failed"}
    server["/legal/new/fees"] = policy("Fees", links=["/legal/from-the-archive"])
    clock.advance(hours=2)
    assert vendor.news(due=True) == {"new/fees": "page_added"}
    assert vendor.check().keys() == {"", "a"}


def test_a_file_without_text_is_watched_by_its_bytes(vendor, server):
    vendor.publish(links=["scan.pdf", "form.docx", "stamped.docx"])
    server["/legal/scan.pdf"], server["/legal/form.docx"] = pdf().encode(), b"PK\3\4\0\0 one"
    server["/legal/stamped.docx"] = lambda _: b"PK\3\4\0\0 %d" % len(server.requests)
    assert set(vendor.check().values()) == {"baseline"}
    server["/legal/form.docx"] = b"PK\3\4\0\0 other"
    assert vendor.news() == {"form.docx": "changed"}
    (line,) = (line for line in vendor.lines if line["changes"])
    assert line["changes"][0]["new"].startswith("/legal/form.docx (12 B, SHA-256 ")
    with vendor.installation.runtime() as runtime:
        page = archive.find_page(runtime, vendor.state, "/legal/form.docx")
        new, old = timeline.list_snapshots(runtime, page.id, before=None, limit=9)
        (unit,) = timeline.compare_snapshots(runtime, page.id, old.id, new.id).changes
        assert archive.read_text(runtime, page, archive.open_capture(runtime, new.id)) == ""
    assert line["summary"]["key_points"] == ["File changed: /legal/form.docx"]
    assert unit.new == line["changes"][0]["new"]

    server["/legal/scan.pdf"] = pdf("A month costs $20.").encode()
    assert vendor.news() == {"scan.pdf": "changed"}
    server["/legal/scan.pdf"] = pdf().encode()
    del server.routes["/legal/form.docx"]
    assert vendor.news() == {"scan.pdf": "failed", "form.docx": "failed"}
    assert vendor.news() == {"scan.pdf": "changed", "form.docx": "page_gone"}


def test_a_page_that_opens_is_new_unless_it_was_refused_only_once(vendor, server):
    vendor.publish(links=["busy", "closed"])
    replies = iter([Reply("No", 403)])
    server["/legal/busy"] = lambda _: next(replies, policy("Busy"))
    server["/legal/closed"] = Reply("No", 403)
    assert vendor.check() == {"": "baseline", "busy": "baseline"}
    server["/legal/closed"] = policy("Open")
    assert vendor.news() == {"closed": "page_added"}


def test_new_settings_do_not_turn_a_short_outage_into_a_removal(vendor, server, clock):
    vendor.publish("terms", "privacy")
    vendor.check()
    del server.routes["/legal/terms"]
    assert vendor.news() == {"terms": "failed"}
    vendor.watch(tags=["legal"])
    assert vendor.news(due=True) == {"terms": "failed"}
    clock.advance(minutes=61)
    assert vendor.news(due=True) == {"terms": "page_gone"}


def test_a_maintenance_notice_on_every_page_is_no_edit(vendor, server):
    vendor.publish("terms")
    vendor.check()
    notice = "<title>Planned work</title><h1>Planned work</h1><p>We will be back soon.</p>"
    server["/legal/"] = server["/legal/terms"] = notice
    assert set(vendor.check().values()) == {"failed"}


def test_pages_follow_the_settings_of_their_site(vendor_on_each_database, server):
    vendor = vendor_on_each_database
    vendor.watch(exclude_pages=["old"], exclude="footer")
    vendor.publish("terms", "old/terms", "older", links=["fees.pdf"])
    server["/legal/fees.pdf"] = pdf("A month of mooring costs $199.").encode()
    assert vendor.check().keys() == {"", "terms", "older", "fees.pdf"}

    vendor.watch(name="renamed", exclude_pages="*.pdf")
    server["/legal/terms"] = policy("terms", "Fees are due at once.")
    assert vendor.news() == {"old/terms": "baseline", "terms": "changed"}
    assert {line["name"] for line in vendor.lines} == {"renamed"}
    assert len(server.received("/legal/fees.pdf")) == 1


def test_a_pause_or_a_removal_ends_the_round(sqlite_installation, server, clock):
    server["/legal/"] = policy("Legal", links=["terms"])
    server["/legal/terms"] = Reply("Busy", 503)
    for stop in (subscribe.pause, subscribe.remove):
        sqlite_installation.configure(fetch={"per_host_delay": "0s", "allow_private": True})
        with sqlite_installation.runtime() as runtime:
            site = subscribe.create(runtime, {"site": server.url("/legal/"), "name": stop.__name__})
        assert "failed" in {line["status"] for line in sqlite_installation.lines()}
        clock.advance(hours=2)
        with sqlite_installation.runtime() as runtime:
            stop(runtime, [site.id])
            with runtime.database.read() as tx:
                assert tx.leases(Work.CHECK).owed() == []


def test_the_site_is_asked_no_faster_than_it_wants(vendor, server, clock):
    server["/robots.txt"] = "User-agent: *\nCrawl-delay: 10"
    vendor.publish("terms", "privacy", "refunds")
    start = clock.now()
    vendor.check()
    assert (clock.now() - start).seconds >= 10 * (len(server.requests) - 2)

    server["/legal/"] = server["/legal/terms"] = Reply("Slow down", 429, {"Retry-After": 7200})
    server["/legal/privacy"] = server["/legal/refunds"] = server.routes["/legal/"]
    assert 0 < len(vendor.check()) < 4
    clock.advance(minutes=100)
    assert vendor.check(due=True) == {}


def test_credentials_go_to_the_site_alone(vendor, server, start_server, monkeypatch):
    monkeypatch.setenv("VENDOR_KEY", "a-secret-value")
    elsewhere = start_server()
    vendor.installation.configure(fetch={"per_host_delay": "0s", "allow_private": True})
    vendor.watch(headers={"X-Key": "${VENDOR_KEY}"})
    server["/robots.txt"] = f"Sitemap: {elsewhere.url('/map.xml')}"
    elsewhere["/map.xml"] = sitemap([server.url("/legal/orphan")])
    server["/legal/orphan"] = policy("Orphan")
    vendor.publish("a-secret-value", links=["logout", "${VENDOR_KEY}/x"])
    assert vendor.check().keys() == {"", "orphan", "${VENDOR_KEY}"}
    assert server.received("/legal/orphan")[0].headers["X-Key"] == "a-secret-value"
    assert [request.headers["X-Key"] for request in elsewhere.requests] == [None]
    assert not server.received("/legal/logout") + server.received("/legal/a-secret-value/x")


def test_a_sitemap_that_was_missing_is_asked_for_again(vendor, server):
    vendor.publish()
    server["/sitemap.xml"] = sitemap([server.url("/pages.xml")], index=True)
    server["/legal/terms"], server["/legal/fees"] = policy("Terms"), policy("Fees")
    assert vendor.check() == {"": "baseline"}
    server["/pages.xml"] = sitemap([server.url("/legal/terms")])
    assert vendor.news() == {"terms": "baseline"}
    del server.routes["/pages.xml"]
    assert vendor.news() == {}
    server["/pages.xml"] = Reply(f"{server.url('/legal/fees')}\r\n".encode("utf-8-sig"))
    assert vendor.news() == {"fees": "page_added"}


def test_the_contents_do_not_repeat_that_a_page_came_or_went(vendor, server):
    def contents(*names):
        items = "".join(f'<li><a href="{name}">Our policy on {name}</a></li>' for name in names)
        server["/legal/"] = policy("Legal", f"<ul>{items}</ul>")

    vendor.publish("terms", "privacy", "cookies", "refunds", "fees")
    contents("terms", "privacy", "cookies", "fees")
    vendor.check()
    contents("refunds", "terms", "privacy", "fees")
    del server.routes["/legal/cookies"]
    assert vendor.news() == {"refunds": "page_added", "cookies": "failed"}

    contents("broken", "refunds", "terms", "fees")
    assert vendor.news() == {"": "changed", "cookies": "page_gone"}
    (line,) = (line for line in vendor.lines if line["url"].endswith("/legal/"))
    assert sorted(unit["kind"] for unit in line["changes"]) == ["added", "deleted"]


def test_a_page_that_fails_by_itself_does_not_hide_that_the_site_is_out(vendor, server, clock):
    vendor.publish("terms", "privacy")
    vendor.check()
    server["/legal/terms"] = Reply("Forbidden", 403)
    vendor.check()
    server["/robots.txt"] = Reply("Down", 503)
    clock.advance(days=1)
    assert vendor.check(due=True) == {"": "failed"}
    assert "robots.txt" in vendor.state.error


def test_a_page_whose_address_runs_out_is_found_at_the_next(vendor, server):
    said = []
    for name, fee in (("fees-1a2b3c4d5e", 20), ("fees-6f7a8b9c0d", 20), ("fees-0d1e2f3a4b", 30)):
        server.routes.clear()
        server["/legal/"] = policy("Legal", f'See <a href="/legal/{name}">our fees</a>.')
        server[f"/legal/{name}"] = policy("Fees", f"A month costs ${fee}.")
        said.append(vendor.news())
    assert said[1:] == [{}, {"fees-0d1e2f3a4b": "changed"}]
    assert vendor.state.failures == 0


def test_a_redirect_to_other_text_is_an_outage(vendor, server):
    vendor.publish("terms", "privacy")
    vendor.check()
    pages, server.routes = server.routes, dict.fromkeys(server.routes, redirect("/works"))
    server["/works"] = "<p>Our engineers are improving things. Do call again after lunch.</p>"
    for _ in range(2):
        assert set(vendor.check().values()) == {"failed"}
    server.routes = pages
    assert vendor.news() == {}


def test_what_robots_txt_allows_again_is_found(vendor, server):
    vendor.publish("terms")
    server["/robots.txt"] = "User-agent: *\nDisallow: /legal/terms"
    assert vendor.check().keys() == {""}
    server["/robots.txt"] = "User-agent: *\nDisallow:"
    assert vendor.news() == {"terms": "baseline"}


def test_a_new_page_that_needs_a_browser_is_told_and_an_error_page_is_not(vendor, server):
    vendor.publish()
    vendor.check()
    vendor.publish(links=["app", "broken"])
    server["/legal/app"] = '<html><body><div id="root"></div><script src="a.js"></script></body>'
    server["/legal/broken"] = "<title>Page not found</title><h1>Page not found</h1>"
    assert vendor.news() == {"app": "page_added"}
    error_page, server["/legal/broken"] = server.routes["/legal/broken"], policy("Mended")
    assert vendor.news() == {"broken": "page_added"}
    server["/legal/broken"] = error_page
    assert [vendor.news() for _ in range(2)] == [{"broken": "failed"}, {"broken": "page_gone"}]
