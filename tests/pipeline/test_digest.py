from datetime import UTC, datetime

import pytest

from monitor.history.digest import preview_digest
from monitor.pipeline.digest import compose_now
from tests.support.databases import only_sqlite
from tests.support.http import Reply
from tests.support.installation import page


@pytest.fixture
def digesting(watching, site):
    """The clock starts at 09:00 UTC on Monday 5 January, an hour after that day's slot."""

    def configure(**keys):
        own = {"type": "webhook", "url": site.url("/digest"), "digest": "08:00", **keys}
        watching.configure(channels={"hook": own})
        watching.check()

    watching.set_digest = configure
    configure()
    return watching


def digests(site):
    return [request.json()["data"] for request in site.received("/digest")]


def prices(digest):
    return [change["changes"][0]["new"].split()[-1] for change in digest["changes"]]


def test_it_holds_everything_since_the_last_exactly_once(digesting, site, reprice, clock):
    for price in (149, 139):
        reprice(price)
        digesting.check()
    clock.advance(hours=22, minutes=59)
    digesting.check()
    assert digests(site) == []

    clock.advance(minutes=1)
    digesting.check()
    reprice(129)
    digesting.check()
    clock.advance(days=1)
    digesting.check()
    assert [prices(one) for one in digests(site)] == [["$149.", "$139."], ["$129."]]


def test_it_is_caught_up_once_after_downtime(digesting, site, clock):
    digesting.set_digest(send_empty=True)
    clock.advance(days=5)
    digesting.check()
    digesting.check()
    assert [one["changes"] for one in digests(site)] == [[]]


@only_sqlite
def test_an_empty_one_is_not_sent(digesting, site, clock):
    clock.advance(days=1)
    digesting.check()
    assert digests(site) == []


@only_sqlite
def test_it_keeps_local_time_across_daylight_saving(digesting, site, clock):
    clock.sleep((datetime(2026, 3, 28, 4, tzinfo=UTC) - clock.now()).total_seconds())
    digesting.set_digest(timezone="Europe/Berlin", send_empty=True)
    site.requests.clear()
    for _ in range(30):
        clock.advance(hours=1)
        digesting.check(due=True)
    sent = [request.json()["timestamp"] for request in site.received("/digest")]
    assert sent == ["2026-03-28T07:00:00+00:00", "2026-03-29T06:00:00+00:00"]


def test_a_retried_digest_keeps_its_own_items(digesting, site, reprice, clock):
    site["/digest"] = Reply("down", 500)
    reprice(149)
    clock.advance(days=1)
    digesting.check()
    site["/digest"] = Reply("ok")
    reprice(139)
    digesting.check()
    assert [prices(one) for one in digests(site)] == [["$149."], ["$149."]]


def test_a_preview_takes_nothing(digesting, reprice):
    reprice(149)
    digesting.check()
    with digesting.runtime() as runtime:
        assert "$149" in preview_digest(runtime, "hook")
        assert len(compose_now(runtime, "hook").changes) == 1
        assert compose_now(runtime, "hook") is None


def test_it_counts_the_noise_since_the_last(digesting, site, clock):
    for price in (149, 139):
        for minutes in (1, 2, 3):
            site["/page"] = page(f"Month mooring costs ${price}.", f"Posted {minutes} minutes ago")
            clock.advance(minutes=1)
            digesting.check()
        clock.advance(days=1)
        digesting.check()
    assert digests(site)[1]["ignored_count"] == 3


def test_a_failing_source_is_worth_one_digest(digesting, site, clock):
    site["/page"] = Reply("gone", 404)
    for _ in range(6):
        clock.advance(days=1)
        digesting.check()
    (digest,) = digests(site)
    assert digest["failing"][0]["failures"] == 3
    assert "404" in digest["failing"][0]["error"]


def test_pending_items_go_out_when_the_channel_stops_being_a_digest(digesting, site, reprice):
    reprice(149)
    digesting.check()
    digesting.set_digest(digest=None)
    assert [prices(one) for one in digests(site)] == [["$149."]]


def test_pending_items_of_a_removed_channel_show_as_failed(digesting, reprice, clock):
    reprice(149)
    digesting.check()
    digesting.configure(channels={})
    digesting.check()
    clock.advance(hours=1)
    digesting.check()
    assert [(one.event_type, one.state) for one in digesting.deliveries()] == [
        ("digest.ready", "failed")
    ]
