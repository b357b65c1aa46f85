"""The captures and changes of one page on either side of a moment."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import func, select, union

from monitor.domain.changes import Notice
from monitor.store.repository import Repository, within
from monitor.store.subscriptions import belongs_to
from monitor.store.tables import changes, inbox_items, snapshots, subscriptions, untold_checks


class CaptureMark(NamedTuple):
    id: int
    taken_at: datetime
    pruned_from: datetime | None
    may_have_gap: bool | None


class ChangeMark(NamedTuple):
    id: int
    at: datetime
    notices: list[Notice]
    new_snapshot_id: int | None

    @property
    def just_before(self) -> datetime:
        return self.at - timedelta.resolution


class Step(NamedTuple):
    """What led to a capture."""

    previous_id: int | None
    change_id: int | None


class Archive(Repository):
    def captured_by(self, moment: datetime) -> set[int]:
        own, c = subscriptions.c, snapshots.c
        captures = select(c.id).where(c.subscription_id == own.id, c.taken_at <= moment)
        query = select(func.coalesce(own.site_id, own.id)).where(captures.exists()).distinct()
        return set(self._connection.scalars(query))

    def captures_around(
        self, subscription_id: int, moment: datetime
    ) -> tuple[CaptureMark | None, CaptureMark | None]:
        """The last up to `moment`, and the first after it."""
        c = snapshots.c
        query = select(*(c[name] for name in CaptureMark._fields))
        query = query.where(c.subscription_id == subscription_id)
        last, following = (
            self._connection.execute(side.limit(1)).first()
            for side in (
                query.where(c.taken_at <= moment).order_by(c.taken_at.desc(), c.id.desc()),
                query.where(c.taken_at > moment).order_by(c.taken_at, c.id),
            )
        )
        return CaptureMark(*last) if last else None, CaptureMark(*following) if following else None

    def changes(
        self,
        subscription_id: int,
        since: datetime | None,
        until: datetime | None,
        limit: int,
        *,
        newest_first: bool = False,
    ) -> list[ChangeMark]:
        item = inbox_items.c
        order = (item.detected_at, item.change_id)
        query = (
            select(item.change_id, item.detected_at, changes.c.notices, changes.c.new_snapshot_id)
            .join(changes, changes.c.id == item.change_id)
            .where(item.subscription_id == subscription_id, *within(item.detected_at, since, until))
            .order_by(*(column.desc() if newest_first else column for column in order))
        )
        return [ChangeMark(*row) for row in self._connection.execute(query.limit(limit))]

    def pages_changed(self, site_id: int, since: datetime, until: datetime) -> set[int]:
        """Told or not. A page that was first read then counts too."""
        first = (
            select(snapshots.c.subscription_id, func.min(snapshots.c.taken_at).label("at"))
            .where(belongs_to(snapshots.c.subscription_id, site_id))
            .group_by(snapshots.c.subscription_id)
            .subquery()
        )
        times = (inbox_items.c.detected_at, untold_checks.c.checked_at, first.c.at)
        queries = (
            select(page).where(belongs_to(page, site_id), at.between(since, until))
            for at in times
            for page in [at.table.c.subscription_id]
        )
        return set(self._connection.scalars(union(*queries)))

    def steps_to(self, snapshot_ids: Sequence[int]) -> dict[int, Step]:
        c, other = snapshots.c, snapshots.alias().c
        previous = select(func.max(other.id)).where(
            other.subscription_id == c.subscription_id, other.id < c.id
        )
        change = select(func.min(changes.c.id)).where(changes.c.new_snapshot_id == c.id)
        query = select(c.id, previous.scalar_subquery(), change.scalar_subquery())
        rows = self._connection.execute(query.where(c.id.in_(snapshot_ids)))
        return {row[0]: Step(*row[1:]) for row in rows}
