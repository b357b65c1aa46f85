"""Brings the channels' state into line with the settings: by name, else by where they send."""

import hashlib
import logging
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import product

from monitor.config.channels import ChannelSettings, split_mailbox
from monitor.config.subscription import numbered
from monitor.config.tokens import without_password
from monitor.pipeline.digest import close_ended_digests, next_slot
from monitor.pipeline.routing import TIME_TO_RETURN
from monitor.runtime.runtime import Runtime
from monitor.runtime.stored import meaning
from monitor.store.channels import ChannelState
from monitor.store.database import Transaction
from monitor.store.settings import StoredSettings

log = logging.getLogger(__name__)


def make_way_for_file(runtime: Runtime, tx: Transaction) -> dict[str, str]:
    """A stored channel whose name the file has taken gets another, unless the two are the same.

    Returns the new names by the old ones.
    """
    file, settings = runtime.file_settings.channels, tx.of(StoredSettings)
    settings.number_file_channels(file)
    moved: dict[str, str] = {}
    for one in runtime.stored:
        if one.section != "channel" or one.name not in file:
            continue
        own = None if one.problem else meaning("channel", one.keys).channels[""]
        if own and _receiver(own) == _receiver(file[one.name]):
            log.info("the channel %s has moved to the configuration file", one.name)
            settings.remove(one.id)
        else:
            moved[one.name] = numbered(one.name, {*runtime.settings.channels, *moved.values()})
            log.warning("the file has taken the name of the channel %s", one.name)
            settings.update(one.id, name=moved[one.name])
            _move_aside(runtime, tx, one.name, moved[one.name])
    return moved


def _move_aside(runtime: Runtime, tx: Transaction, old: str, new: str) -> None:
    """With its messages and opt-outs, which would otherwise pass to the file's channel."""
    known = tx.channels.all()
    if old in known:
        if new not in known:
            tx.channels.add(new, runtime.clock.now())
        tx.channels.rename(old, new)
        tx.channels.update(new, target_key=known[old].target_key, renamed_to=None)
        tx.channels.forward(old, new)


def _receiver(channel: ChannelSettings) -> object:
    if channel.type == "email":
        return target_key(channel)
    parts = (getattr(channel, key, None) for key in ("url", "token", "chat_id"))
    return [part.resolve().strip() for part in parts if part]


def sync_channels(runtime: Runtime, tx: Transaction, named: Mapping[str, str]) -> dict[str, str]:
    """Returns the new name of each channel that was renamed, by its old one.

    `named` holds the renamings that are known, and so need not be guessed.
    """
    settings, now = runtime.settings, runtime.clock.now()
    known = tx.channels.all()
    arrived = {}
    for name, channel in settings.channels.items():
        row, target = known.get(name), target_key(channel)
        if row is None:
            tx.channels.add(name, now)
        elif row.target_key not in (None, target):
            tx.channels.update(name, next_send_at=None)
            tx.deliveries.start_over(name)
        if (row is None or row.renamed_to is not None) and name not in named.values():
            arrived[name] = target, next_slot(settings, name, now)[0]
        tags = list(channel.tags)
        tx.channels.update(name, target_key=target, tags=tags, renamed_to=None, left_at=None)
    left = [row for row in known.values() if row.name not in settings.channels]
    unpaired = [row for row in left if row.renamed_to is None and row.name not in named]
    renamed = _pair(unpaired, arrived) | {old: new for old, new in named.items() if old in known}
    for old, new in renamed.items():
        tx.channels.rename(old, new)
    rows = tx.channels.all()
    _forward(tx, rows)
    for old, new in renamed.items():
        if known[old].target_key != rows[new].target_key:
            tx.deliveries.start_over(new)
    _note_absent(tx, [rows[row.name] for row in left], now)
    for name in settings.channels:
        before = known.get(name)
        if not before or before.left_at or before.target_key != rows[name].target_key:
            tx.deliveries.wake(name, now)
    _reschedule(runtime, tx)
    close_ended_digests(runtime, tx)
    return renamed


def _note_absent(tx: Transaction, rows: Iterable[ChannelState], now: datetime) -> None:
    for row in rows:
        left_at = row.left_at or now
        is_awaited = row.renamed_to is None and now < left_at + TIME_TO_RETURN
        tx.channels.update(row.name, left_at=left_at, tags=row.tags if is_awaited else None)


def target_key(channel: ChannelSettings) -> str:
    """It is stored, so its recipe must stay the same. `${NAME}` counts as written."""
    if channel.type == "email":
        parts = sorted({split_mailbox(mailbox)[1].casefold() for mailbox in channel.to})
    elif channel.type == "telegram":
        parts = [channel.token, channel.chat_id]
    else:
        parts = [without_password(channel.url)]
    if channel.type == "webhook":  # Behind one URL, a header or the body may pick the receiver.
        parts += sorted(f"{name.lower()}: {value}" for name, value in channel.headers.items())
        parts += [channel.template] if channel.template else []
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:32]


def _pair(
    left: Iterable[ChannelState], arrived: Mapping[str, tuple[str, str | None]]
) -> dict[str, str]:
    """New names by old ones. `arrived` gives the target and the schedule of each new name.

    One address may get both a digest and each change, so equal schedules are paired first.
    Among equals, the latest pair off in their order.
    """
    latest_first = sorted(left, key=lambda row: row.id, reverse=True)
    renamed: dict[str, str] = {}
    for any_schedule in (False, True):
        for (name, (target, schedule)), row in product(reversed([*arrived.items()]), latest_first):
            is_free = row.name not in renamed and name not in renamed.values()
            is_alike = row.target_key == target and (any_schedule or row.schedule_key == schedule)
            if is_free and is_alike:
                renamed[row.name] = name
    return renamed


def _forward(tx: Transaction, rows: Mapping[str, ChannelState]) -> None:
    """At every sync, since work begun before a renaming is filed under the old name."""
    for name, row in rows.items():
        if row.renamed_to is not None:
            tx.channels.forward(name, row.renamed_to)


def _reschedule(runtime: Runtime, tx: Transaction) -> None:
    """Start each new or changed schedule from now."""
    now = runtime.clock.now()
    for name in tx.channels.all():
        state = tx.channels.lock(name)
        key, slot = next_slot(runtime.settings, name, now)
        is_awaited = state.left_at is not None and state.tags is not None
        if key != state.schedule_key and not is_awaited:
            # A digest that was already due is still caught up.
            if slot and state.digest_due_at and state.digest_due_at <= now:
                slot = state.digest_due_at
            tx.channels.update(name, schedule_key=key, digest_due_at=slot)
