"""The outbox, with a row for each event, channel and recipient, and what waits for a digest."""

import uuid
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, select

from monitor.domain.events import (
    ChangeDetected,
    DigestReady,
    Event,
    SubscriptionFailing,
    SubscriptionRecovered,
)
from monitor.store.changes import Changes
from monitor.store.repository import Repository, batches, decode, encode
from monitor.store.tables import channels, checks, deliveries, digest_items, lessons, messages

_item = digest_items.c
DeliveryState = Literal["pending", "sent", "failed", "cancelled"]
_STORED_EVENTS: dict[str, type[Event]] = {
    "digest.ready": DigestReady,
    "subscription.failing": SubscriptionFailing,
    "subscription.recovered": SubscriptionRecovered,
}
_c = deliveries.c


class Digests(Repository):
    def add_item(self, channel: str, change_id: int) -> None:
        self._insert(digest_items, channel=channel, change_id=change_id)

    def pending(self, channel: str) -> list[int]:
        query = select(_item.change_id).where(_item.channel == channel, _item.message_id.is_(None))
        return list(self._connection.scalars(query))

    def channels_with_pending(self) -> list[str]:
        query = select(_item.channel).where(_item.message_id.is_(None)).distinct()
        return list(self._connection.scalars(query))

    def take(self, channel: str, change_ids: Sequence[int], message_id: int) -> None:
        for batch in batches(change_ids):
            self._connection.execute(
                digest_items.update().where(_item.channel == channel, _item.change_id.in_(batch)),
                {"message_id": message_id},
            )

    def noise_lessons(self, change_ids: Sequence[int]) -> dict[int, set[int]]:
        """By change, the ids of the lessons that mark some of it as noise."""
        query = select(checks.c.change_id, lessons.c.id).join_from(lessons, checks)
        taught: dict[int, set[int]] = {}
        for batch in batches(change_ids):
            own = query.where(checks.c.change_id.in_(batch), lessons.c.kind == "noise")
            for change_id, lesson_id in self._connection.execute(own):
                taught.setdefault(change_id, set()).add(lesson_id)
        return taught

    def taken_by(self, message_id: int) -> list[int]:
        query = select(_item.change_id).where(_item.message_id == message_id)
        return list(self._connection.scalars(query))


class Delivery(NamedTuple):
    id: int
    uid: str
    """What receivers see: the same on every retry, and unique across installations."""
    channel: str
    recipient: str | None
    event_type: str
    subject: str | None
    change_id: int | None
    message_id: int | None
    state: DeliveryState
    created_at: datetime
    failing_since: datetime | None
    finished_at: datetime | None
    parts_sent: int
    error: str | None
    due_at: datetime | None
    attempts: int
    lease_until: datetime | None


_DELIVERIES = select(*(_c[name] for name in Delivery._fields))


def _new_uid() -> str:
    return f"msg_{uuid.uuid4().hex}"


class Deliveries(Repository):
    def add(
        self, event: Event, targets: Sequence[tuple[str, str | None]], now: datetime
    ) -> int | None:
        """Owe `event` to each (channel, recipient). Returns the stored message's id, if any."""
        shared: dict[str, Any] = {"change_id": None, "message_id": None}
        if isinstance(event, ChangeDetected):
            shared["change_id"] = event.change_id
        else:
            # A digest's changes are stored once, and found again through its items.
            kept = replace(event, changes=()) if isinstance(event, DigestReady) else event
            stored = encode(type(event), kept)
            shared["message_id"] = self._insert(messages, created_at=now, event=stored)
        for channel, recipient in targets:
            self._insert(
                deliveries,
                uid=_new_uid(),
                channel=channel,
                recipient=recipient,
                event_type=event.type,
                subject=None if isinstance(event, DigestReady) else event.source.name,
                state="pending",
                created_at=now,
                due_at=now,
                **shared,
            )
        message_id: int | None = shared["message_id"]
        return message_id

    def get(self, delivery_id: int) -> Delivery | None:
        return next(iter(self._list(1, _c.id == delivery_id)), None)

    def by_ids(self, ids: Collection[int]) -> list[Delivery]:
        """Newest first."""
        newest_first = sorted(set(ids), reverse=True)
        return [one for some in batches(newest_first) for one in self._list(None, _c.id.in_(some))]

    def first_due(self, channel: str, now: datetime) -> int | None:
        """The one that the channel's other due deliveries wait for."""
        query = select(_c.id).where(_c.state == "pending", _c.channel == channel, _c.due_at <= now)
        first: int | None = self._connection.scalar(query.order_by(_c.id).limit(1))
        return first

    def latest(
        self, limit: int | None, state: DeliveryState | None = None, *, before: int | None = None
    ) -> list[Delivery]:
        conditions = [_c.state == state] if state else []
        return self._list(limit, *conditions, *([] if before is None else [_c.id < before]))

    def event_of(self, delivery: Delivery) -> Event:
        changes = Changes(self._connection)
        if delivery.message_id is None:
            assert delivery.change_id is not None
            return changes.by_ids([delivery.change_id])[0].event()
        query = select(messages.c.event).where(messages.c.id == delivery.message_id)
        event = decode(_STORED_EVENTS[delivery.event_type], self._connection.scalar(query))
        if not isinstance(event, DigestReady):
            return event
        taken = changes.by_ids(Digests(self._connection).taken_by(delivery.message_id))
        events = (change.event() for change in taken)
        return replace(event, changes=tuple(e for e in events if not e.summary.irrelevant_because))

    def copies_of(self, delivery: Delivery, channel: str) -> list[Delivery]:
        """The other deliveries of its message to this channel, under any name that it has had."""
        former_names = select(channels.c.name).where(channels.c.renamed_to == channel)
        return self._list(
            None,
            _c.id != delivery.id,
            _c.change_id == delivery.change_id,
            _c.message_id == delivery.message_id,
            (_c.channel == channel) | _c.channel.in_(former_names),
        )

    def add_copy(self, delivery: Delivery, recipient: str | None, now: datetime) -> None:
        kept = ("channel", "event_type", "subject", "change_id", "message_id", "created_at")
        self._insert(
            deliveries,
            **{name: getattr(delivery, name) for name in kept},
            uid=_new_uid(),
            recipient=recipient,
            state="pending",
            due_at=now,
        )

    def wake(self, channel: str, now: datetime) -> None:
        """What is pending for a channel need not wait any longer."""
        waiting = (_c.channel == channel, _c.state == "pending", _c.due_at > now)
        self._connection.execute(deliveries.update().where(*waiting), {"due_at": now})

    def start_over(self, channel: str) -> None:
        """A new receiver needs the parts that the old one took, and none of its failures."""
        unsent = (_c.channel == channel, _c.state.in_(("pending", "failed")))
        afresh = {"parts_sent": 0, "failing_since": None}
        self._connection.execute(deliveries.update().where(*unsent), afresh)

    def revive(self, ids: Sequence[int], now: datetime) -> None:
        """Make unsent deliveries due now, with a fresh time to live."""
        for batch in batches(ids):
            self._connection.execute(
                deliveries.update().where(_c.id.in_(batch), _c.state.in_(("failed", "pending"))),
                {"state": "pending", "due_at": now, "failing_since": None, "finished_at": None},
            )

    def _list(self, limit: int | None, *conditions: ColumnElement[bool]) -> list[Delivery]:
        query = _DELIVERIES.where(*conditions).order_by(_c.id.desc()).limit(limit)
        return [Delivery(*row) for row in self._connection.execute(query)]
