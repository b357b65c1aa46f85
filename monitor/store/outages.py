"""Periods in which a page was not checked. One that still goes on is not stored: it follows from
the subscription's state.
"""

from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, func, select

from monitor.store.repository import Repository, within
from monitor.store.tables import outages

Cause = Literal["failed", "missed", "moved", "removed"]
"""`missed`: no check ran though one was due, as during a pause or while the service was down.
`moved`: the moment at which another address took its place. `removed`: it is no longer watched.
"""

_c = outages.c


class Outage(NamedTuple):
    subscription_id: int
    cause: Cause
    started_at: datetime
    ended_at: datetime | None
    error: str | None = None
    """The last one."""
    former_url: str | None = None


class Outages(Repository):
    def add(self, outage: Outage) -> None:
        self._insert(outages, **outage._asdict())

    def at(self, subscription_id: int, moment: datetime) -> list[Outage]:
        is_own = _c.subscription_id == subscription_id
        return self._list(is_own, _c.started_at <= moment, _c.ended_at > moment)

    def within(self, since: datetime, until: datetime) -> list[Outage]:
        return self._list(_c.cause != "moved", _c.ended_at >= since, _c.started_at <= until)

    def moves(self, since: datetime, subscription_id: int | None = None) -> list[Outage]:
        own = [_c.subscription_id == subscription_id] if subscription_id else []
        return self._list(_c.cause == "moved", _c.ended_at >= since, *own)

    def last_failure(self, subscription_id: int, until: datetime | None) -> datetime | None:
        """When the last period of failed checks ended."""
        query = select(func.max(_c.ended_at)).where(
            _c.subscription_id == subscription_id,
            _c.cause == "failed",
            *within(_c.ended_at, None, until),
        )
        ended_at: datetime | None = self._connection.scalar(query)
        return ended_at

    def _list(self, *conditions: ColumnElement[bool]) -> list[Outage]:
        query = select(*(_c[name] for name in Outage._fields)).where(*conditions)
        rows = self._connection.execute(query.order_by(_c.started_at, _c.id))
        return [Outage(*row) for row in rows]
