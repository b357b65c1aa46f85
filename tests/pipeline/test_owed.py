"""What is owed belongs to the channel, whatever happens to its entry in the file."""

import pytest

from monitor.manage import subscribe
from monitor.manage.channels import revive
from tests.support.http import Reply
from tests.support.installation import long_listing
from tests.support.mail import MailServer

ADA, BOB, EVE, TYPO = (f"{name}@example.test" for name in ("ada", "bob", "eve", "bbo"))


@pytest.fixture
def mail(watching):
    with MailServer() as server:
        server.refused = {TYPO: "550 no such user"}
        watching.configure(smtp=server.settings)
        yield server


def send_to(installation, *to, **keys):
    installation.configure(channels={"hook": {"type": "email", "to": to, **keys}})


def retry(installation):
    with installation.runtime() as runtime:
        revive(runtime)
    installation.check(due=True)


def readers(mail):
    return [address for one in mail.mails for address in one.recipients]


def states(installation):
    return [one.state for one in installation.deliveries()]


@pytest.mark.parametrize("corrected", [[ADA, BOB], [ADA.title(), BOB, EVE]])
def test_a_corrected_address_gets_it_on_retry(watching, mail, reprice, corrected):
    send_to(watching, ADA, TYPO)
    reprice(149)
    watching.check()
    assert states(watching) == ["sent", "failed"]
    send_to(watching, *corrected)
    retry(watching)
    watching.check(due=True)
    assert readers(mail) == [ADA, *corrected[1:]]
    assert set(states(watching)) == {"sent"}


def test_a_recipient_may_be_replaced_in_two_steps(watching, mail, reprice, clock):
    mail.refused = {TYPO: "451 try later", EVE: "451 try later"}
    send_to(watching, ADA, TYPO, EVE)
    reprice(149)
    watching.check()
    for to in ([ADA], [ADA], [ADA, BOB]):
        send_to(watching, *to)
        watching.check()
    clock.advance(hours=1)
    watching.check()
    assert readers(mail) == [ADA, BOB]
    assert states(watching) == ["sent", "sent", "cancelled"]


def test_it_follows_a_change_of_type(watching, mail, site, reprice):
    site["/hook"] = Reply("down", 500)
    reprice(149)
    watching.check()
    send_to(watching, BOB)
    watching.check(due=True)
    assert readers(mail) == [BOB]


def test_an_opt_out_holds_however_the_address_is_capitalized(watching, mail, reprice):
    send_to(watching, ADA, BOB)
    with watching.runtime() as runtime, runtime.database.write() as tx:
        tx.channels.set_opted_out("hook", BOB, True)
    send_to(watching, ADA, BOB.title())
    reprice(149)
    watching.check()
    assert readers(mail) == [ADA]


def test_a_new_receiver_gets_every_part_and_none_of_the_old_ones_delays(watching, site):
    busy = Reply("slow down", 429, {"Retry-After": 3600})
    site["/hook"] = lambda request: busy if site.received("/hook")[1:] else {"errcode": 0}
    site["/new"] = {"errcode": 0}
    watching.configure(channels={"hook": {"type": "wecom", "url": site.url("/hook")}})
    site["/page"] = long_listing()
    watching.check()
    watching.configure(channels={"hook": {"type": "wecom", "url": site.url("/new")}})
    watching.check(due=True)
    assert states(watching) == ["sent"]
    assert site.received("/new")[0].body == site.received("/hook")[0].body


@pytest.mark.parametrize("name", ["morning", "renamed"])
def test_channels_that_are_briefly_missing_miss_nothing(watching, mail, site, reprice, clock, name):
    hook = watching.config["channels"]["hook"]
    digest = {"type": "email", "to": ADA, "digest": "08:00"}
    watching.configure(channels={"hook": hook, "morning": digest})
    reprice(149)
    watching.check()
    watching.configure(channels={})
    reprice(139)
    watching.check()
    assert not watching.sweep.went_wrong
    clock.advance(seconds=5)
    watching.configure(channels={"hook": hook, name: digest})
    watching.check(due=True)
    assert (len(site.received("/hook")), mail.mails) == (2, [])

    clock.advance(days=1)
    watching.check(due=True)
    (sent,) = mail.mails
    assert "$199" in sent.text and "$139" in sent.text
    assert set(states(watching)) == {"sent"}


def test_a_channel_removed_for_good_leaves_no_failures(watching, reprice, clock):
    watching.configure(channels={})
    watching.check()
    clock.advance(seconds=1)
    for price in (149, 139, 129):
        reprice(price)
        watching.check()
        assert not watching.sweep.went_wrong
        clock.advance(hours=1)
    assert states(watching) == ["cancelled"]


def test_a_missing_channel_that_is_named_shows_as_failed(watching, site, reprice, clock):
    channels, fetch = watching.config["channels"], {"per_host_delay": "0s", "allow_private": True}
    watching.configure(subscriptions=[], fetch=fetch)
    with watching.runtime() as runtime:
        subscribe.create(runtime, {"name": "web", "url": site.url("/page"), "notify": "hook"})
    watching.check()
    watching.configure(channels={})
    for price in (149, 139):
        reprice(price)
        watching.check()
        clock.advance(hours=1)
    assert states(watching) == ["failed", "failed"]
    watching.configure(channels=channels)
    retry(watching)
    assert len(site.received("/hook")) == 2
