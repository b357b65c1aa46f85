from datetime import timedelta

from monitor.history.log import history
from monitor.manage import subscribe
from monitor.pipeline.check import examine
from monitor.pipeline.record import claim_checks, record
from tests.support.installation import page


def test_a_renamed_subscription_keeps_its_baseline(watching, site, reprice):
    watching.configure(subscriptions=[{"name": "价格", "url": site.url("/page")}])
    reprice(149)
    assert watching.check()["价格"]["status"] == "changed"
    assert watching.state("prices") is None


def test_a_new_url_under_an_old_name_starts_a_new_baseline(watching, site):
    site["/other"] = page("The ferry leaves at noon.")
    watching.configure(subscriptions=[{"name": "prices", "url": site.url("/other")}])
    assert watching.check(due=True)["prices"]["status"] == "baseline"
    assert not site.received("/hook")


def test_a_removed_subscription_keeps_its_history_and_can_return(watching, site, reprice):
    reprice(149)
    watching.check()
    watching.configure(subscriptions=[])
    assert watching.check() == {}
    with watching.runtime() as runtime:
        statuses = [item.result.status for item in history(runtime, "prices", 10)]
    assert statuses == ["changed", "baseline"]

    reprice(99)
    watching.configure(subscriptions=[{"name": "prices", "url": site.url("/page")}])
    assert "$149" in watching.check()["prices"]["changes"][0]["old"]


def test_a_paused_subscription_is_checked_only_by_name(watching, site):
    watching.configure(subscriptions=[{"name": "prices", "url": site.url("/page"), "paused": True}])
    assert watching.check() == {}
    assert watching.check("prices")["prices"]["status"] == "unchanged"
    assert watching.state("prices").due_at is None


def test_a_new_interval_counts_from_the_last_check(watching, site, clock):
    checked_at = clock.now()
    clock.advance(minutes=1)
    watching.configure(subscriptions=[{"name": "prices", "url": site.url("/page"), "every": "5m"}])
    assert watching.state("prices").due_at == checked_at + timedelta(minutes=5)


def test_a_check_begun_under_old_settings_writes_nothing(watching, site, reprice):
    reprice(149)
    with watching.runtime() as old:
        (claim,) = claim_checks(old, [watching.state("prices").id], early=True)
        finding = examine(old, claim)
        watching.configure(subscriptions=[{"name": "prices", "url": site.url("/other")}])
        assert watching.state("prices").baseline_id is None
        assert record(old, [finding]) == []
        assert claim_checks(old, [claim.state.id], early=True) == []
    assert watching.state("prices").baseline_id is None


def test_a_new_page_under_a_removed_ones_name_has_no_history(watching, site, reprice):
    reprice(149)
    watching.check()
    watching.configure(subscriptions=[])
    removed = watching.state("prices")
    watching.configure(subscriptions=[{"name": "prices", "url": site.url("/other")}])
    with watching.runtime() as runtime:
        assert history(runtime, "prices", 9) == []
        assert len(history(runtime, "prices (2)", 9)) == 2
    entries = [{"name": "prices", "url": site.url("/other")}, site.url("/page")]
    watching.configure(subscriptions=entries)
    assert watching.state(site.url("/page")).baseline_id == removed.baseline_id


def test_the_web_takes_up_a_history_by_url_and_not_by_name(watching, site):
    watching.configure(subscriptions=[])
    removed = watching.state("prices")
    with watching.runtime() as runtime:
        other = subscribe.create(runtime, {"name": "prices", "url": site.url("/other")})
        assert history(runtime, "prices", 9) == []
        assert len(history(runtime, "prices (2)", 9)) == 1
        subscribe.remove(runtime, [other.id])
        again = subscribe.create(runtime, {"name": "prices", "url": site.url("/page")})
    assert (again.id, again.baseline_id) == (removed.id, removed.baseline_id)


def test_names_that_are_swapped_leave_each_history_with_its_url(watching, site):
    def ids(**paths):
        entries = [{"name": name, "url": site.url(path)} for name, path in paths.items()]
        watching.configure(subscriptions=entries)
        return [watching.state(name).id for name in paths]

    first, second = ids(prices="/page", ferries="/other")
    assert ids(ferries="/page", prices="/other") == [first, second]
    assert ids(ferries="/page") == [first]
    assert ids(ferries="/other") == [first]
