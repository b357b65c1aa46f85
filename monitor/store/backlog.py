"""The work that is waiting: how much, and the front of each lane of it."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, case, false, func, select

from monitor.store import tables
from monitor.store.deliveries import DeliveryState
from monitor.store.leases import LANES, Work
from monitor.store.repository import Repository
from monitor.store.tables import deliveries, metadata

_MOST_ROWS = 20_000


class Due(NamedTuple):
    id: int
    lane: Any
    due_at: datetime
    lease_token: str | None
    """With a `lease_until` that has passed, it shows that the last holder never finished."""
    lease_until: datetime | None
    failing: bool


class Backlog(Repository):
    def fronts(self, work: Work, now: datetime, per_lane: int) -> dict[Any, list[Due]]:
        """Each lane's held work, then what comes next. The lane that waited longest is first."""
        c = tables.metadata.tables[work.value].c
        lane = LANES[work]
        order = [c.due_at, c.id] if work is Work.CHECK else [c.id]
        held_first = case((c.lease_until > now, 0), else_=1)
        place = func.row_number().over(partition_by=lane, order_by=[held_first, *order])
        columns = [c.id, lane, c.due_at, c.lease_token, c.lease_until, _failing(work).label("bad")]
        ranked = select(*columns, place.label("place")).where(c.due_at <= now).subquery()
        query = (
            select(ranked)
            .where(ranked.c.place <= per_lane)
            .order_by(ranked.c.place, ranked.c.due_at, ranked.c.id)
            .limit(_MOST_ROWS)
        )
        lanes: dict[Any, list[Due]] = {}
        for row in self._connection.execute(query):
            due = Due(*row[:-1])
            lanes.setdefault(due.lane, []).append(due)
        return lanes

    def abandoned(self, work: Work, ids: list[int], now: datetime) -> dict[int, int]:
        """Those of `ids` whose last holder never finished, with the times each was claimed."""
        c = tables.metadata.tables[work.value].c
        query = select(c.id, c.attempts).where(c.id.in_(ids), c.lease_until <= now)
        return {row.id: row.attempts for row in self._connection.execute(query)}


def _failing(work: Work) -> ColumnElement[bool]:
    if work is Work.CHECK:
        return tables.subscriptions.c.failures > 0
    if work is Work.SUMMARY:
        return false()
    other = tables.deliveries.alias().c
    failing = select(other.channel).where(
        other.state == "pending", other.failing_since.is_not(None)
    )
    return tables.deliveries.c.channel.in_(failing)


class Workload(Repository):
    def count_due(self, work: Work, now: datetime) -> int:
        due_at = metadata.tables[work.value].c.due_at
        return self._connection.scalar(select(func.count()).where(due_at <= now)) or 0

    def count_deliveries(self, state: DeliveryState) -> int:
        return self._connection.scalar(select(func.count()).where(deliveries.c.state == state)) or 0
