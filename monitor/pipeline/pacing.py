"""When a subscription is next checked."""

import random
from datetime import datetime, timedelta

from monitor.domain.schedule import Interval
from monitor.runtime.catalog import Entry
from monitor.runtime.runtime import Runtime

_FIRST_RETRY = timedelta(minutes=15)
_SLOWEST_RETRY = timedelta(hours=1)
_LONGEST_RETRY_AFTER = timedelta(days=1)
_RESTART_STEP = timedelta(milliseconds=50)
_RESTART_WINDOW = timedelta(minutes=1)


def next_check(entry: Entry, now: datetime) -> datetime | None:
    if entry.subscription.paused:
        return None
    slot = entry.schedule.next_after(now)
    jitter = entry.subscription.jitter
    if jitter is not None:
        return slot + jitter * random.random()
    if isinstance(entry.schedule, Interval):
        # Early, never late: an hourly `check --due` then finds an hourly page due every time.
        return slot - min(entry.schedule.every, timedelta(hours=1)) * random.uniform(0.01, 0.05)
    return slot


def next_retry(
    entry: Entry, now: datetime, failures: int, retry_after: float | None
) -> datetime | None:
    """Doubles with each failure in a row, up to a cap, and never stops."""
    if entry.subscription.paused:
        return None
    slot = entry.schedule.next_after(now)
    period = entry.schedule.next_after(slot) - slot
    cap = max(period, min(period * 32, _SLOWEST_RETRY))
    wait: timedelta = min(min(period, _FIRST_RETRY) * 2 ** min(failures - 1, 20), cap)
    retry_at = now + wait * random.uniform(0.95, 0.99)
    if period >= cap:
        retry_at = min(retry_at, slot)
    return max(retry_at, after_pause(now, retry_after or 0))


def next_try_of_page(
    entry: Entry, now: datetime, failures: int, retry_after: float | None
) -> datetime | None:
    """None if the site's next round comes first. An hour's outage must not pass for a removal."""
    retry_at = next_retry(entry, now, failures, max(retry_after or 0, _SLOWEST_RETRY.seconds))
    is_early = retry_at and retry_at + _SLOWEST_RETRY < entry.schedule.next_after(now)
    return retry_at if is_early else None


def after_pause(now: datetime, retry_after: float) -> datetime:
    return now + timedelta(seconds=min(retry_after, _LONGEST_RETRY_AFTER.total_seconds()))


def spread_overdue(runtime: Runtime) -> None:
    """After downtime everything is due at once; this lets it in over a minute at most."""
    now = runtime.clock.now()
    with runtime.database.write() as tx:
        overdue = sorted(tx.subscriptions.overdue(now), key=lambda state: state.due_at or now)
        step = min(_RESTART_STEP, _RESTART_WINDOW / max(len(overdue), 1))
        tx.subscriptions.reschedule(
            {state.id: now + step * place for place, state in enumerate(overdue)}
        )
