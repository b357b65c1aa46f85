"""Which channels hear of which subscription, and how a message to one is addressed."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from zoneinfo import ZoneInfo

from monitor.config.settings import Settings
from monitor.config.subscription import Subscription
from monitor.domain.events import ChangeDetected, Event
from monitor.notify.channel import Envelope
from monitor.pipeline.channel_filters import is_owed
from monitor.runtime.runtime import Runtime
from monitor.store.database import Transaction

TIME_TO_RETURN = timedelta(hours=1)
"""For this long, a channel that is missing from the file may only be part of an edit."""


def channels_for(settings: Settings, subscription: Subscription) -> list[str]:
    return _chosen({name: one.tags for name, one in settings.channels.items()}, subscription)


def channels_owed(settings: Settings, tx: Transaction, subscription: Subscription) -> list[str]:
    """`channels_for`, and those that have only just left the file, or only just joined it."""
    tags: dict[str, Sequence[str]] = {name: one.tags for name, one in settings.channels.items()}
    for name, row in tx.channels.all().items():
        if row.tags is not None:
            tags[configured_name(settings, tx, name)] = row.tags
    return _chosen(tags, subscription)


def _chosen(channel_tags: Mapping[str, Sequence[str]], subscription: Subscription) -> list[str]:
    if subscription.notify is not None:
        return list(dict.fromkeys(subscription.notify))
    own = set(subscription.tags)
    return [name for name, tags in channel_tags.items() if not tags or own.intersection(tags)]


def channels_wanting(settings: Settings, names: Iterable[str], change: ChangeDetected) -> list[str]:
    """A name that the file lacks stays owed. Its filters are applied when its message is sent."""
    known = settings.channels
    return [name for name in names if name not in known or is_owed(known[name], change)]


def collects(settings: Settings, tx: Transaction, channel: str) -> bool:
    """`is_digest`, for a channel that may be missing from this process's file."""
    name = configured_name(settings, tx, channel)
    if name in settings.channels:
        return is_digest(settings, name)
    row = tx.channels.all().get(name)
    return row is not None and row.schedule_key is not None


def is_digest(settings: Settings, channel: str) -> bool:
    return channel in settings.channels and settings.channels[channel].digest is not None


def configured_name(settings: Settings, tx: Transaction, channel: str) -> str:
    """Around a renaming, stored work and this process's file may differ in the name."""
    if channel in settings.channels:
        return channel
    current = tx.channels.current_name(channel)
    known = (name for name in settings.channels if tx.channels.current_name(name) == current)
    return next(known, current)


def targets(
    runtime: Runtime, tx: Transaction, channels: Iterable[str]
) -> list[tuple[str, str | None]]:
    """Each (channel, recipient) that is owed a delivery.

    A channel that is missing from the file gets one, which is addressed when it is back.
    """
    found: list[tuple[str, str | None]] = []
    for name in dict.fromkeys(configured_name(runtime.settings, tx, one) for one in channels):
        known = name in runtime.settings.channels
        found += [(name, one) for one in (recipients(runtime, tx, name) if known else [None])]
    return found


def recipients(runtime: Runtime, tx: Transaction, channel: str) -> list[str | None]:
    opted_out = tx.channels.opted_out(tx.channels.current_name(channel))
    everyone = runtime.channel(channel).recipients()
    return [one for one in everyone if one is None or one.casefold() not in opted_out]


def channel_zone(settings: Settings, name: str | None) -> ZoneInfo:
    channel = settings.channels.get(name or "")
    return (channel and channel.timezone) or settings.zone


def envelope_for(
    settings: Settings,
    name: str | None,
    uid: str,
    event: Event,
    recipient: str | None = None,
    unsubscribe_token: str | None = None,
) -> Envelope:
    channel = settings.channels.get(name or "")
    public_url = settings.web.link_base or None
    can_unsubscribe = public_url and unsubscribe_token
    return Envelope(
        id=uid,
        event=event,
        recipient=recipient,
        language=(channel and channel.language) or settings.language,
        zone=channel_zone(settings, name),
        public_url=public_url,
        unsubscribe_url=f"{public_url}/unsubscribe/{unsubscribe_token}"
        if can_unsubscribe
        else None,
    )
