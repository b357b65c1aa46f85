"""Channels with filters, from a check to the message."""

import pytest

from monitor.history.digest import preview_digest
from tests.support.databases import only_sqlite
from tests.support.http import Reply
from tests.support.installation import page

FERRY, DREDGER = "The ferry to Oslo leaves from pier two", "A dredger works in the north basin"


def feed(*titles):
    items = "".join(
        f"<item><title>{title}</title><link>https://a.test/{len(title)}</link></item>"
        for title in ("Welcome", *titles)
    )
    body = f"<rss version='2.0'><channel><title>News</title>{items}</channel></rss>"
    return Reply(body, headers={"Content-Type": "application/rss+xml"})


@pytest.fixture(params=["instant", "digest"])
def filtering(request, installation, site, clock):
    """Watches a feed. `heard()` lets a day pass, and gives each change that /hook was told."""
    timing = {"digest": "08:00"} if request.param == "digest" else {}

    def set_channel(name="hook", **filters):
        own = {"type": "webhook", "url": site.url("/hook"), **timing, **filters}
        installation.configure(channels={name: own})

    def heard():
        installation.check()
        clock.advance(days=1)
        installation.check()
        bodies = [request.json()["data"] for request in site.received("/hook")]
        return [one for body in bodies for one in (body["changes"] if timing else [body])]

    site["/feed"] = feed()
    installation.configure(subscriptions=[{"name": "news", "url": site.url("/feed")}])
    set_channel(keywords="ferry")
    installation.check()
    installation.set_channel, installation.heard = set_channel, heard
    return installation


def assert_only_the_ferry(heard):
    (change,) = heard
    assert FERRY in change["summary"]["verdict"]
    assert DREDGER not in str(change)


def test_a_channel_hears_of_matching_items_and_the_history_keeps_all(filtering, site):
    site["/feed"] = feed(DREDGER, FERRY)
    change_id = filtering.check()["news"]["change_id"]
    assert_only_the_ferry(filtering.heard())
    with filtering.runtime() as runtime, runtime.database.read() as tx:
        assert len(tx.changes.get(change_id).summary.response.key_points) == 2


@pytest.mark.parametrize("filters", [{"exclude_keywords": "dredger"}, {"min_importance": "high"}])
@only_sqlite
def test_nothing_is_owed_for_a_filtered_change(filtering, site, filters):
    filtering.set_channel(**filters)
    site["/feed"] = feed(DREDGER)
    assert filtering.check()["news"]["status"] == "changed"
    assert (filtering.heard(), filtering.deliveries()) == ([], [])


@pytest.mark.parametrize("name", ["hook", "renamed"])
def test_a_channel_that_was_missing_gets_what_its_filters_pass(filtering, site, name):
    filtering.configure(channels={})
    for titles in ([DREDGER], [DREDGER, FERRY]):
        site["/feed"] = feed(*titles)
        filtering.check()
    filtering.set_channel(name, keywords="ferry")
    assert_only_the_ferry(filtering.heard())
    assert {one.state for one in filtering.deliveries()} <= {"sent", "cancelled"}


@only_sqlite
def test_a_failure_is_told_whatever_the_filters(filtering, site, clock):
    filtering.set_channel(keywords="ferry", min_importance="high")
    filtering.configure(alert_after=1)
    site["/feed"] = Reply("gone", 404)
    for _ in range(2):
        clock.advance(hours=12)
        filtering.check()
    (request,) = site.received("/hook")
    assert b"404" in request.body


@only_sqlite
def test_a_digests_preview_is_filtered_too(watching, site):
    own = {"type": "webhook", "url": site.url("/hook"), "digest": "08:00"}
    watching.configure(channels={"hook": own | {"exclude_keywords": "dredger"}})
    site["/page"] = page("Month mooring costs $149.", f"{DREDGER}.")
    watching.check()
    with watching.runtime() as runtime:
        preview = preview_digest(runtime, "hook")
    assert "$149" in preview
    assert "dredger" not in preview
