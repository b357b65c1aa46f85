"""When the channels are told that a subscription is failing, stale, or well again."""

from datetime import datetime
from functools import partial

from monitor.domain.events import SubscriptionFailing, SubscriptionRecovered
from monitor.domain.schedule import format_duration
from monitor.pipeline.routing import channels_owed, collects, targets
from monitor.runtime.catalog import Entry
from monitor.runtime.runtime import Runtime
from monitor.store.database import Transaction
from monitor.store.subscriptions import Alert, SubscriptionState


def tell_health(
    runtime: Runtime,
    tx: Transaction,
    entry: Entry,
    before: SubscriptionState,
    after: SubscriptionState,
    now: datetime,
) -> None:
    if event := health_event(before, after, entry, now):
        # A digest lists its failing sources itself.
        routed = channels_owed(runtime.settings, tx, entry.subscription)
        instant = [name for name in routed if not collects(runtime.settings, tx, name)]
        tx.deliveries.add(event, targets(runtime, tx, instant), now)


def alert_for(
    state: SubscriptionState, entry: Entry, now: datetime, alert_after: int
) -> Alert | None:
    """What the channels should believe, given the state that a check has just left."""
    if state.failures:
        return "failing" if state.failures >= alert_after else state.alert
    stale_after = entry.subscription.stale_after
    if stale_after and state.changed_at and now - state.changed_at >= stale_after:
        return "stale"
    return None


def failing_event(state: SubscriptionState, entry: Entry, now: datetime) -> SubscriptionFailing:
    event = partial(SubscriptionFailing, entry.source(state.title), now, subscription_id=state.id)
    if state.alert == "stale":
        limit = entry.subscription.stale_after
        error = f"no change within {format_duration(limit)}" if limit else "no change"
        return event(state.changed_at or now, error, 0, stale=True)
    return event(state.failing_since or now, state.error or "", state.failures)


def health_event(
    before: SubscriptionState, after: SubscriptionState, entry: Entry, now: datetime
) -> SubscriptionFailing | SubscriptionRecovered | None:
    if after.alert == before.alert:
        return None
    if after.alert is not None:
        return failing_event(after, entry, now)
    since = before.failing_since if before.alert == "failing" else before.changed_at
    return SubscriptionRecovered(entry.source(after.title), now, since or now, after.id)
