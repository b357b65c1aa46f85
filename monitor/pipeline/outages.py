"""Tells from a subscription's state that its page has gone unchecked, and since when."""

from datetime import datetime, timedelta

from monitor.runtime.catalog import Entry
from monitor.store.database import Transaction
from monitor.store.outages import Outage, Outages
from monitor.store.subscriptions import SubscriptionState

# A restart, a long queue or an hourly `check --due` delays a check by less.
GRACE = timedelta(hours=1)


def open_outages(state: SubscriptionState, entry: Entry | None, now: datetime) -> list[Outage]:
    """The schedule is asked, and not `due_at`, which a pause clears and a restart moves."""
    last, is_site = state.checked_at, state.standing == "site"
    # An address of a site that never gave a page has no history.
    if last is None or (state.site_id and state.baseline_id is None):
        return []
    found = []
    # A site's pages have outages of their own. The site has one when no round could be made.
    if state.failing_since and (state.status == "failed" or not is_site):
        found.append(Outage(state.id, "failed", state.failing_since, None, state.error))
    if entry is None or not state.active or state.standing in ("excluded", "waiting"):
        ended = (one._replace(ended_at=last) for one in found)
        return [*ended, Outage(state.id, "removed", last, None)]
    if now - last > GRACE and not is_site:
        due_at = entry.schedule.next_after(last)
        if now - due_at > GRACE + (entry.subscription.jitter or timedelta()):
            found.append(Outage(state.id, "missed", due_at, None))
    return found


def ended_outages(
    before: SubscriptionState, after: SubscriptionState, entry: Entry
) -> list[Outage]:
    """Those that the check between these two states has put an end to."""
    assert after.checked_at is not None
    return [
        outage._replace(ended_at=after.checked_at)
        for outage in open_outages(before, entry, after.checked_at)
        if outage.cause != "failed" or not after.failures
    ]


def record_outages(
    tx: Transaction, before: SubscriptionState, after: SubscriptionState, entry: Entry
) -> None:
    for outage in ended_outages(before, after, entry):
        tx.of(Outages).add(outage)
