"""Periods in which a page was not checked. One that still goes on is not stored: it follows from
the subscription's state.
"""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import func, select

from monitor.store.repository import Repository, within
from monitor.store.tables import outages

Cause = Literal["failed", "missed"]
"""`missed`: no check ran though one was due, as during a pause or while the service was down."""

_c = outages.c


class Outage(NamedTuple):
    subscription_id: int
    cause: Cause
    started_at: datetime
    ended_at: datetime | None
    error: str | None = None
    """The last one."""
    late_checks: int = 0
    """The checks that did run within a `missed` period, each of them late."""


class Outages(Repository):
    def add(self, outage: Outage) -> None:
        self._insert(outages, **outage._asdict())

    def add_missed(self, outage: Outage, checked_at: datetime) -> None:
        """Checks that keep coming about equally late, as from a daily cron job, make one period."""
        assert outage.ended_at is not None
        spacing = (outage.ended_at - checked_at) // timedelta(seconds=1)
        goes_on = outages.update().where(
            _c.subscription_id == outage.subscription_id,
            _c.ended_at == checked_at,
            _c.spacing.between(spacing * 2 // 3, spacing * 3 // 2),
        )
        longer = goes_on.values(ended_at=outage.ended_at, late_checks=_c.late_checks + 1)
        if not self._connection.execute(longer).rowcount:
            self._insert(outages, **outage._asdict(), spacing=spacing)

    def at(self, subscription_id: int, moment: datetime) -> Outage | None:
        """One around this moment in which no check succeeded, not even a late one."""
        query = select(*(_c[name] for name in Outage._fields)).where(
            _c.subscription_id == subscription_id,
            _c.started_at <= moment,
            _c.ended_at > moment,
            _c.late_checks == 0,
        )
        row = self._connection.execute(query.order_by(_c.started_at).limit(1)).first()
        return Outage(*row) if row else None

    def last_failure(self, subscription_id: int, until: datetime | None) -> datetime | None:
        """When the last period of failed checks ended."""
        query = select(func.max(_c.ended_at)).where(
            _c.subscription_id == subscription_id,
            _c.cause == "failed",
            *within(_c.ended_at, None, until),
        )
        ended_at: datetime | None = self._connection.scalar(query)
        return ended_at

    def within(self, since: datetime, until: datetime) -> list[Outage]:
        query = select(*(_c[name] for name in Outage._fields))
        rows = self._connection.execute(query.where(_c.ended_at >= since, _c.started_at <= until))
        return [Outage(*row) for row in rows]
