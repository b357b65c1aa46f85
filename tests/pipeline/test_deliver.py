from datetime import timedelta

import pytest

from monitor.domain.errors import UsageError
from monitor.manage.channels import revive
from tests.support.databases import only_sqlite
from tests.support.http import Reply
from tests.support.installation import long_listing
from tests.support.mail import MailServer


def ids(requests):
    return [request.headers["webhook-id"] for request in requests]


def test_retries_back_off_under_one_id(watching, site, reprice, clock):
    site["/hook"] = Reply("down", 503)
    reprice(149)
    waits = []
    for _ in range(12):
        watching.check(due=bool(waits))
        (delivery,) = watching.deliveries()
        waits.append((delivery.due_at - clock.now()).total_seconds())
        clock.advance(seconds=waits[-1] + 0.001)
    assert waits == pytest.approx([min(5 * 2**n, 3600) for n in range(12)], rel=0.21)
    assert "503" in delivery.error

    site["/hook"] = Reply("ok")
    watching.check(due=True)
    assert ids(site.received("/hook")) == [delivery.uid] * 13
    assert [(one.state, one.error) for one in watching.deliveries()] == [("sent", None)]


def test_check_skips_back_off_unless_only_due_work_is_asked_for(watching, site, reprice):
    site["/hook"] = Reply("down", 500)
    reprice(149)
    watching.check()
    watching.check(due=True)
    assert len(site.received("/hook")) == 1
    watching.check()
    assert len(site.received("/hook")) == 2


def test_retries_end_by_age_and_can_be_revived(watching, site, reprice, clock):
    site["/hook"] = Reply("down", 500)
    reprice(149)
    watching.check()
    clock.advance(days=2, hours=23)
    watching.check()
    assert watching.deliveries()[0].state == "pending"
    clock.advance(hours=1)
    watching.check()
    (failed,) = watching.deliveries("failed")
    assert failed.error.startswith("gave up after 3 days")

    site["/hook"] = Reply("ok")
    with watching.runtime() as runtime:
        revive(runtime)
    watching.check(due=True)
    assert set(ids(site.received("/hook"))) == {failed.uid}
    with watching.runtime() as runtime, pytest.raises(UsageError, match="was sent already"):
        revive(runtime, [failed.id])


def test_a_permanent_error_stops_at_once(watching, site, reprice):
    site["/hook"] = Reply("gone", 410)
    reprice(149)
    watching.check()
    watching.check()
    assert len(site.received("/hook")) == 1
    assert "410" in watching.deliveries("failed")[0].error


@only_sqlite
def test_a_short_retry_after_is_waited_out(watching, site, reprice, clock):
    site["/hook"] = Reply("slow down", 429, {"Retry-After": 30})
    reprice(149)
    watching.check()
    site["/hook"] = Reply("ok")
    watching.check()
    assert clock.slept == [30]
    assert watching.deliveries()[0].state == "sent"


def test_a_long_retry_after_holds_the_whole_channel(watching, site, reprice, clock):
    site["/hook"] = Reply("slow down", 429, {"Retry-After": 3600})
    for price in (149, 99):
        reprice(price)
        watching.check()
    assert len(site.received("/hook")) == 1
    assert {one.due_at for one in watching.deliveries()} == {clock.now() + timedelta(hours=1)}


def test_quiet_hours_hold_messages_and_drop_none(watching, site, reprice, clock):
    hook = {"type": "webhook", "url": site.url("/hook"), "timezone": "Asia/Shanghai"}
    watching.configure(channels={"hook": {**hook, "quiet_hours": "16:00-07:00"}})
    for price in (149, 99):
        reprice(price)
        watching.check()
    assert not site.received("/hook")
    assert not watching.sweep.went_wrong

    clock.advance(hours=14)
    watching.check(due=True)
    sent = [request.json()["data"]["changes"][0]["new"] for request in site.received("/hook")]
    assert sent == ["Month mooring costs $149.", "Month mooring costs $99."]


def test_a_message_in_parts_resumes_at_the_failed_part_and_keeps_the_rate(watching, site, clock):
    accepted = []

    def wecom(request):
        if len(site.received("/hook")) == 2:
            return Reply("down", 502)
        accepted.append((clock.now(), request.body))
        return {"errcode": 0}

    site["/hook"] = wecom
    watching.configure(channels={"hook": {"type": "wecom", "url": site.url("/hook")}})
    site["/page"] = long_listing()
    watching.check()
    assert watching.deliveries()[0].parts_sent == 1
    watching.check()

    (delivery,) = watching.deliveries("sent")
    assert len({body for _, body in accepted}) == len(accepted) == delivery.parts_sent > 2
    assert accepted[2][0] - accepted[1][0] >= timedelta(seconds=3)


def test_a_removed_channel_shows_as_failed(watching, site, reprice, clock):
    site["/hook"] = Reply("down", 500)
    reprice(149)
    watching.check()
    watching.configure(channels={})
    watching.check()
    assert "if it is put back" in watching.deliveries("pending")[0].error
    clock.advance(hours=1)
    watching.check()
    assert "no longer in the configuration" in watching.deliveries("failed")[0].error


def test_routing_by_subscription_and_by_tag(sqlite_installation, site, reprice):
    def hook(name, **keys):
        site[f"/{name}"] = Reply("ok")
        return {"type": "webhook", "url": site.url(f"/{name}"), **keys}

    def heard_by(name):
        return {one.json()["data"]["subscription"]["name"] for one in site.received(f"/{name}")}

    keys = {
        "plain": {},
        "tagged": {"tags": "law"},
        "named": {"notify": "law"},
        "mute": {"notify": []},
    }
    sqlite_installation.configure(
        channels={"all": hook("all"), "law": hook("law", tags="law")},
        subscriptions=[{"name": n, "url": site.url("/page"), **own} for n, own in keys.items()],
    )
    sqlite_installation.check()
    reprice(149)
    sqlite_installation.check()
    assert (heard_by("all"), heard_by("law")) == ({"plain", "tagged"}, {"tagged", "named"})


@only_sqlite
def test_one_refused_recipient_does_not_affect_the_others(watching, reprice):
    with MailServer() as mail:
        mail.refused = {"gone@example.test": "550 no such user", "full@example.test": "452 later"}
        to = ["gone@example.test", "full@example.test", "ok@example.test"]
        watching.configure(smtp=mail.settings, channels={"hook": {"type": "email", "to": to}})
        reprice(149)
        watching.check()
        assert [one.state for one in watching.deliveries()] == ["failed", "pending", "sent"]
        mail.refused = {}
        watching.check()
    assert [one.recipients for one in mail.mails] == [["ok@example.test"], ["full@example.test"]]
