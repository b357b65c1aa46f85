"""Why a delivery has not been sent yet. It is worked out when asked, so it is never out of date."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from monitor.pipeline.routing import channel_zone, configured_name
from monitor.runtime.runtime import Runtime
from monitor.store.deliveries import Delivery

# The usual gap between two chat messages is shorter, and not worth a word.
_NOTICEABLE = timedelta(seconds=5)
_OVERDUE = timedelta(minutes=1)


class Wait(NamedTuple):
    reason: Literal[
        "channel gone", "quiet hours", "rate limit", "sending", "back-off", "held", "behind",
        "no worker", "next",
    ]  # fmt: skip
    until: datetime | None = None
    """None if it may end at any moment."""


def why_waiting(runtime: Runtime, deliveries: Sequence[Delivery]) -> dict[int, Wait]:
    """By id, for those that are pending."""
    now, waits = runtime.clock.now(), {}
    pending = [one for one in deliveries if one.state == "pending"]
    with runtime.database.read() as tx:
        states = tx.channels.all()
        for channel in {one.channel for one in pending}:
            name = configured_name(runtime.settings, tx, channel)
            free_at = states[name].next_send_at if name in states else None
            first = tx.deliveries.first_due(channel, now)
            for one in pending:
                if one.channel == channel:
                    waits[one.id] = _wait(runtime, one, name, free_at or now, first)
    return waits


def _wait(
    runtime: Runtime, delivery: Delivery, name: str, free_at: datetime, first_due: int | None
) -> Wait:
    now, channel = runtime.clock.now(), runtime.settings.channels.get(name)
    due_at = delivery.due_at or now
    if channel is None:
        return Wait("channel gone", due_at)
    is_limited = free_at - now > _NOTICEABLE and free_at >= due_at
    if not is_limited and (delivery.lease_until or now) > now:
        return Wait("sending")
    if quiet := channel.quiet_hours:
        zone = channel_zone(runtime.settings, name)
        release = quiet.release_at(max(now, due_at, free_at), zone)
        # One that was put off is due just when they end.
        if release or (due_at > now and quiet.release_at(now, zone) == due_at):
            return Wait("quiet hours", release or due_at)
    if is_limited:
        return Wait("rate limit", free_at)
    if due_at > now:
        return Wait("back-off" if delivery.failing_since else "held", due_at)
    if first_due not in (None, delivery.id):
        return Wait("behind")
    return Wait("no worker" if now - due_at > _OVERDUE else "next")
