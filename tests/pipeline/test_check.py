import json
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from monitor.pipeline import check
from monitor.store import tables
from tests.support.databases import only_sqlite
from tests.support.http import Reply
from tests.support.installation import page


def snapshot_count(installation):
    with installation.runtime() as runtime, runtime.database.engine.connect() as connection:
        return connection.scalar(select(func.count()).select_from(tables.snapshots))


def test_a_change_is_reported_and_sent_once(watching, site, reprice):
    reprice(149)
    result = watching.check()["prices"]

    assert result["status"] == "changed"
    (unit,) = result["changes"]
    assert (unit["old"], unit["new"]) == ("Month mooring costs $199.", "Month mooring costs $149.")
    assert result["summary"]["method"] == "extract"
    assert result["summary"]["url_list"] == [[site.url("/page")]]
    assert watching.check()["prices"]["status"] == "unchanged"
    (request,) = site.received("/hook")
    assert request.json()["data"]["summary"] == result["summary"]


def test_a_snapshot_is_written_only_when_the_content_differs(watching, site, reprice):
    watching.check()
    site["/page"] = page("Month mooring costs $199.<script>nonce = 2</script>")
    assert watching.check()["prices"]["status"] == "unchanged"
    assert snapshot_count(watching) == 1
    reprice(149)
    watching.check()
    assert snapshot_count(watching) == 2


@only_sqlite
def test_the_page_behind_a_stored_stub_is_a_new_baseline(watching, site, monkeypatch):
    site["/page"] = "<meta http-equiv=refresh content='0; url=/now'><p>You are being redirected."
    site["/now"] = page("The lock opens at 06:00.")
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("monitor.fetch.client.refresh_target", lambda _: None)
        watching.check()
    assert watching.check()["prices"]["status"] == "baseline"
    site["/now"] = page("The lock opens at 08:00.")
    assert watching.check()["prices"]["status"] == "changed"


def test_a_failed_fetch_keeps_the_baseline(watching, site, reprice):
    site["/page"] = Reply(page("Back soon."), 503)
    result = watching.check()["prices"]
    assert (result["status"], result["summary"]) == ("failed", None)
    assert "503" in result["error"]
    assert watching.sweep.went_wrong
    assert snapshot_count(watching) == 1

    reprice(149)
    assert watching.check()["prices"]["changes"][0]["old"] == "Month mooring costs $199."


def test_a_validator_is_kept_only_with_the_page_it_describes(watching, site):
    current = {"etag": '"one"', "body": page("Month mooring costs $199.")}
    site["/page"] = lambda request: (
        Reply("", 304)
        if request.headers["If-None-Match"] == current["etag"]
        else Reply(current["body"], headers={"ETag": current["etag"]})
    )
    watching.check()
    assert watching.check()["prices"]["status"] == "unchanged"
    assert site.requests[-1].headers["If-None-Match"] == '"one"'

    current.update(etag='"two"', body="")
    assert watching.check()["prices"]["status"] == "failed"
    current.update(body=page("Month mooring costs $149."))
    assert watching.check()["prices"]["status"] == "changed"


@only_sqlite
def test_a_page_that_lost_its_text_is_a_change_at_the_third_check(watching, site):
    site["/page"] = page(*(f"Clause {n} of the harbour terms binds every user." for n in range(60)))
    watching.check()
    site["/page"] = "<p>These terms are withdrawn.</p>"
    statuses = [watching.check()["prices"]["status"] for _ in range(4)]
    assert statuses == ["failed", "failed", "changed", "unchanged"]


@only_sqlite
def test_new_rules_raise_no_alert_for_what_changed_while_unwatched(watching, site):
    def watch(select):
        own = {"name": "prices", "url": site.url("/page"), "select": select}
        watching.configure(subscriptions=[own])
        return watching.check()["prices"]["status"]

    site["/page"] = page("<b id=a>Fuel is $2.</b>", "<b id=b>Water is free.</b>")
    watching.check()
    assert watch("#a") == "unchanged"
    site["/page"] = page("<b id=a>Fuel is $2.</b>", "<b id=b>Water is $1.</b>")
    assert watch("#a") == "unchanged"
    assert watch("#b") == "unchanged"
    assert watch("#missing") == "failed"


def test_request_settings_reach_the_server(sqlite_installation, site, monkeypatch):
    monkeypatch.setenv("SITE_PASSWORD", "opensesame")
    own = {"url": site.url("/page"), "headers": {"X-Team": "ops"}, "cookies": {"lang": "en"}}
    own |= {"auth": {"username": "me", "password": "${SITE_PASSWORD}"}, "body": {"q": "ferry"}}
    sqlite_installation.configure(subscriptions=[own])
    sqlite_installation.check()

    (request,) = site.requests
    assert (request.method, request.json()) == ("POST", {"q": "ferry"})
    assert (request.headers["X-Team"], request.headers["Cookie"]) == ("ops", "lang=en")
    assert request.headers["Authorization"] == "Basic bWU6b3BlbnNlc2FtZQ=="


def test_an_untrusted_url_may_not_be_private(sqlite_installation, site):
    own = {"name": "copied", "url": site.url("/page"), "trusted": False}
    sqlite_installation.configure(subscriptions=[own])
    assert "allow_private" in sqlite_installation.check()["copied"]["error"]
    assert not site.requests


@pytest.mark.parametrize("odd", ["\x00", "\ud800", "\u2028"])
def test_odd_characters_are_stored_and_sent(watching, site, odd):
    def serve(name):
        body = json.dumps({"title": f"a{odd}b", "plans": [{"id": 1, "name": name}]}).encode()
        site["/json"] = Reply(body, headers={"Content-Type": "application/json"})
        return watching.check()["plans"]["status"]

    watching.configure(subscriptions=[{"name": "plans", "url": site.url("/json")}])
    assert [serve("Basic"), serve(f"Pro{odd}fessional")] == ["baseline", "changed"]
    assert len(site.received("/hook")) == 1


def test_a_bug_fails_one_check_and_no_other(sqlite_installation, site, monkeypatch):
    def assess(previous, current, *args, **options):
        return 1 / 0 if b"poison" in current.body else real(previous, current, *args, **options)

    real = check.assess
    monkeypatch.setattr(check, "assess", assess)
    site["/poison"] = page("poison")
    sqlite_installation.configure(subscriptions=[site.url("/poison"), site.url("/page")])
    results = sqlite_installation.check()
    assert "ZeroDivisionError" in results[site.url("/poison")]["error"]
    assert results[site.url("/page")]["status"] == "baseline"


def test_requests_to_one_host_are_spaced(sqlite_installation, site, clock):
    start = clock.now()
    urls = [site.url(f"/page?n={n}") for n in range(4)]
    sqlite_installation.configure(fetch={"per_host_delay": "10s"}, subscriptions=urls)
    with sqlite_installation.runtime() as runtime:
        for _ in urls:
            runtime.spacing.wait_for_turn("one host")
        runtime.spacing.wait_for_turn("another host")
    assert clock.now() - start == timedelta(seconds=30)


@only_sqlite
def test_a_page_in_which_only_a_nonce_differs_is_not_read(watching, site, monkeypatch):
    monkeypatch.setattr(check, "assess", None)
    site["/page"] = page("Month mooring costs $199.<script>nonce = 2</script>")
    assert watching.check()["prices"]["status"] == "unchanged"
