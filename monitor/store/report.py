"""What a report needs to know of all its changes and pages before it reads any one of them."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select

from monitor.domain.changes import Notice
from monitor.store.overview import named_any
from monitor.store.repository import Repository, batches
from monitor.store.subscriptions import belongs_to
from monitor.store.tables import (
    changes,
    inbox_items,
    installation,
    reviews,
    snapshots,
    subscriptions,
    untold_checks,
)


class ChangeHead(NamedTuple):
    id: int
    subscription_id: int
    same_as: int | None
    notices: list[Notice]
    old_snapshot_id: int | None
    new_snapshot_id: int | None
    flagged: bool | None
    reviewed_at: datetime | None


class Limits(NamedTuple):
    """How far back the record is whole."""

    pruned_before: datetime | None
    unrecorded_until: datetime | None


class Reporting(Repository):
    def heads(self, ids: Sequence[int]) -> list[ChangeHead]:
        own = (changes.c[name] for name in ChangeHead._fields[:-2])
        query = select(*own, reviews.c.flagged, reviews.c.reviewed_at).outerjoin(reviews)
        return [
            ChangeHead._make(row)
            for batch in batches(ids)
            for row in self._connection.execute(query.where(changes.c.id.in_(batch)))
        ]

    def added_at(
        self, subscription_id: int | None, names: Sequence[str] | None
    ) -> dict[int, datetime]:
        """By id, for these subscriptions and every address that was found on their sites."""
        query = select(subscriptions.c.id, subscriptions.c.created_at)
        if subscription_id is not None:
            query = query.where(belongs_to(subscriptions.c.id, subscription_id))
        if names is not None:
            query = query.where(named_any(self._connection, names))
        return {row.id: row.created_at for row in self._connection.execute(query)}

    def first_captures(self, since: datetime) -> dict[int, datetime]:
        """By page, when the first one from then on was taken."""
        c = snapshots.c
        query = select(c.subscription_id, func.min(c.taken_at)).where(c.taken_at >= since)
        rows = self._connection.execute(query.group_by(c.subscription_id))
        return {row[0]: row[1] for row in rows}

    def untold(
        self, since: datetime, until: datetime, page: int | None = None
    ) -> dict[int, datetime]:
        """By page, when a difference was first set aside by a filter or on a guess."""
        own, at = untold_checks.c.subscription_id, untold_checks.c.checked_at
        query = select(own, func.min(at)).where(at.between(since, until)).group_by(own)
        rows = self._connection.execute(query.where(own == page) if page else query)
        return {row[0]: row[1] for row in rows}

    def limits(self) -> Limits:
        query = select(*(installation.c[name] for name in Limits._fields))
        return Limits(*self._connection.execute(query).one())

    def change_counts(self, since: datetime, until: datetime) -> dict[int, int]:
        item = inbox_items.c
        query = select(item.subscription_id, func.count().label("changes"))
        query = query.where(item.detected_at.between(since, until)).group_by(item.subscription_id)
        return {row.subscription_id: row.changes for row in self._connection.execute(query)}
