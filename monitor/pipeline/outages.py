"""Tells from a subscription's state that its page has gone unchecked, and since when."""

from datetime import datetime, timedelta

from monitor.runtime.catalog import Entry
from monitor.store.database import Transaction
from monitor.store.outages import Outage, Outages
from monitor.store.subscriptions import SubscriptionState

# A restart, a long queue or an hourly `check --due` delays a check by less.
GRACE = timedelta(hours=1)


def open_outages(state: SubscriptionState, entry: Entry, now: datetime) -> list[Outage]:
    """The schedule is asked, and not `due_at`, which a pause clears and a restart moves."""
    found = []
    is_site = state.standing == "site"
    # A site's pages have outages of their own. The site has one when no round could be made.
    if state.failing_since and (state.status == "failed" or not is_site):
        found.append(Outage(state.id, "failed", state.failing_since, None, state.error))
    if state.checked_at and now - state.checked_at > GRACE and not is_site:
        due_at = entry.schedule.next_after(state.checked_at)
        if now - due_at > GRACE + (entry.subscription.jitter or timedelta()):
            found.append(Outage(state.id, "missed", due_at, None))
    return found if found and is_watched(state) else []


def is_watched(state: SubscriptionState) -> bool:
    """Of a site's addresses, only the pages that it has read and still has."""
    return state.site_id is None or (state.standing == "watched" and state.baseline_id is not None)


def ended_outages(
    before: SubscriptionState, after: SubscriptionState, entry: Entry
) -> list[Outage]:
    """Those that the check between these two states has put an end to."""
    assert after.checked_at is not None
    return [
        outage._replace(ended_at=after.checked_at)
        for outage in open_outages(before, entry, after.checked_at)
        if outage.cause == "missed" or not after.failures
    ]


def record_outages(
    tx: Transaction, before: SubscriptionState, after: SubscriptionState, entry: Entry
) -> None:
    for outage in ended_outages(before, after, entry):
        if outage.cause == "missed" and before.checked_at:
            tx.of(Outages).add_missed(outage, before.checked_at)
        else:
            tx.of(Outages).add(outage)
