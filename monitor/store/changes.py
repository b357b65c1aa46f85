"""Recorded changes and their summaries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import select

from monitor.domain.changes import ChangeUnit, Notice, Shared
from monitor.domain.events import ChangeDetected, Source
from monitor.domain.summary import Summary, Teaser, teaser_of
from monitor.store.leases import Lease, Leases, Work
from monitor.store.repository import Repository, batches, decode, encode
from monitor.store.tables import changes, inbox_items

_c = changes.c
_Units = tuple[ChangeUnit, ...]


@dataclass(frozen=True, slots=True)
class Change:
    id: int
    subscription_id: int
    source: Source
    at: datetime
    units: tuple[ChangeUnit, ...]
    notices: tuple[Notice, ...]
    channels: tuple[str, ...]
    """Fixed when the change is found, so that it goes out even if its subscription is removed."""
    summary: Summary | None
    progress: dict[str, Any]
    """The finished part of a summary that is still owed."""
    same_as: int | None = None
    """The first change of its story, if that is of several pages of a site."""
    includes: int | None = None
    """The first change of a story whose whole edit it has, and more besides."""
    shared: Shared = field(default_factory=Shared)

    def event(self) -> ChangeDetected:
        assert self.summary is not None, "a change is only sent once it has its summary"
        told = self.id, self.source, self.at, self.units, self.summary, self.notices
        return ChangeDetected(*told, told_elsewhere=self.shared.told)


class Changes(Repository):
    def add(
        self,
        subscription_id: int,
        source: Source,
        at: datetime,
        units: Sequence[ChangeUnit],
        *,
        notices: Sequence[Notice],
        channels: Sequence[str],
        snapshot_ids: tuple[int | None, int | None],
        due_at: datetime | None = None,
    ) -> int:
        """Record a change; its summary is owed from now on, or from `due_at`."""
        change_id = self._insert(
            changes,
            subscription_id=subscription_id,
            source=encode(Source, source),
            detected_at=at,
            due_at=due_at or at,
            units=encode(_Units, tuple(units)),
            notices=list(notices),
            channels=list(channels),
            old_snapshot_id=snapshot_ids[0],
            new_snapshot_id=snapshot_ids[1],
        )
        self._insert(
            inbox_items,
            change_id=change_id,
            subscription_id=subscription_id,
            detected_at=at,
            # A site's change is listed once it is known to begin a story.
            unread=source.site is None,
            folded=source.site is not None or None,
            unit_count=len(units),
        )
        return change_id

    def get(self, change_id: int) -> Change | None:
        return next(iter(self.by_ids([change_id])), None)

    def by_ids(self, ids: Sequence[int]) -> list[Change]:
        """Oldest first."""
        return [
            Change(
                row.id,
                row.subscription_id,
                decode(Source, row.source),
                row.detected_at,
                decode(_Units, row.units),
                tuple(row.notices),
                tuple(row.channels),
                decode(Summary, row.summary) if row.summary else None,
                row.progress or {},
                row.same_as,
                row.includes,
                decode(Shared, row.shared) if row.shared else Shared(),
            )
            for batch in batches(sorted(ids))
            for row in self._connection.execute(
                select(changes).where(_c.id.in_(batch)).order_by(_c.id)
            )
        ]

    def summarized_since(self, moment: datetime) -> list[Change]:
        """Without those that another tells."""
        query = select(_c.id).where(
            _c.detected_at >= moment, _c.summary.is_not(None), _c.same_as.is_(None)
        )
        return self.by_ids(list(self._connection.scalars(query)))

    def recent_key_points(self, change: Change, count: int) -> list[str]:
        """What was last said about this change's subscription, oldest first."""
        query = (
            select(_c.summary)
            .where(_c.subscription_id == change.subscription_id, _c.id < change.id)
            .where(_c.summary.is_not(None))
            .order_by(_c.id.desc())
            .limit(count)
        )
        summaries = [decode(Summary, stored) for stored in self._connection.scalars(query)]
        points = [
            point
            for summary in summaries
            for point, source in zip(summary.response.key_points, summary.sources, strict=False)
            if source.kind != "rest"
        ]
        return points[:count][::-1]

    def save_progress(self, lease: Lease, progress: dict[str, Any]) -> None:
        Leases(self._connection, Work.SUMMARY).write(lease, progress=progress)

    def save_summary(self, lease: Lease, summary: Summary) -> None:
        Leases(self._connection, Work.SUMMARY).finish(
            lease, summary=encode(Summary, summary), progress=None, due_at=None
        )
        listed = {
            "teaser": encode(Teaser, teaser_of(summary)),
            "importance": summary.response.importance,
        }
        if summary.irrelevant_because:
            listed["unread"] = False
        self._connection.execute(
            inbox_items.update().where(inbox_items.c.change_id == lease.id), listed
        )
