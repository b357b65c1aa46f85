"""Owed work: checks, summaries and deliveries each have a due time and a lease."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, Update, bindparam, func, or_, select

from monitor.domain.errors import LeaseLostError
from monitor.store import tables
from monitor.store.repository import Repository, batches

_FREE = {"lease_token": None, "lease_until": None}


class Work(Enum):
    CHECK = "subscriptions"
    SUMMARY = "changes"
    DELIVERY = "deliveries"


@dataclass(frozen=True, slots=True)
class Lease:
    work: Work
    id: int
    token: str


@dataclass(frozen=True, slots=True)
class Owed:
    id: int
    lane: Any
    """Work in one lane shares a limit: a host, a subscription, or a channel."""
    lease_until: datetime | None = None


_owner, _changed = tables.subscriptions.c, tables.changes.c.subscription_id
LANES: dict[Work, ColumnElement[Any]] = {
    Work.CHECK: _owner.host_key,
    # The pages of a site share one.
    Work.SUMMARY: select(func.coalesce(_owner.site_id, _owner.id))
    .where(_owner.id == _changed)
    .scalar_subquery()
    .label("lane"),
    Work.DELIVERY: tables.deliveries.c.channel,
}


@cache
def _update_if_held(table: Table) -> Update:
    c = table.c
    return table.update().where(
        c.id == bindparam("held_id"), c.lease_token == bindparam("held_token")
    )


class Leases(Repository):
    def __init__(self, connection: Connection, work: Work) -> None:
        super().__init__(connection)
        self._work = work
        self._table = tables.metadata.tables[work.value]

    def due(self, now: datetime) -> list[Owed]:
        """Work that is due and that nobody holds, oldest first."""
        return self._list(self._table.c.due_at <= now, self._is_free(now))

    def newly_due(self, since: datetime, now: datetime) -> list[Owed]:
        return self._list(self._table.c.due_at.between(since, now), self._is_free(now))

    def owed(self) -> list[Owed]:
        """All unfinished work, whether due or held or not, oldest first."""
        return self._list(self._table.c.due_at.is_not(None))

    def find(self, row_id: int) -> Owed | None:
        found = self._list(self._table.c.id == row_id, self._claimable())
        return found[0] if found else None

    def oldest_due_at(self, now: datetime) -> datetime | None:
        due_at = self._table.c.due_at
        query = select(func.min(due_at)).where(due_at <= now)
        oldest: datetime | None = self._connection.scalar(query)
        return oldest

    def claim(
        self, ids: Sequence[int], token: str, now: datetime, until: datetime, *, early: bool
    ) -> list[Lease]:
        """Take those of `ids` that nobody holds. With `early`, they need not be due yet."""
        c = self._table.c
        # An UPDATE alone locks rows in the order of its plan, and two claims could deadlock.
        free = (
            select(c.id)
            .where(self._is_free(now), self._may_start(now, early=early))
            .order_by(c.id)
            .with_for_update(key_share=True)
            .correlate(None)
        )
        statement = (
            self._table.update()
            .values(lease_token=token, lease_until=until, attempts=c.attempts + 1)
            .returning(c.id)
        )
        return [
            Lease(self._work, row_id, token)
            for batch in batches(sorted(ids))
            for row_id in self._connection.scalars(
                statement.where(c.id.in_(free.where(c.id.in_(batch))))
            )
        ]

    def renew(self, leases: Sequence[Lease], until: datetime) -> None:
        self.write_each([(lease, {"lease_until": until}) for lease in leases])

    def release(self, leases: Sequence[Lease]) -> None:
        self.write_each([(lease, _FREE) for lease in leases])

    def confirm(self, lease: Lease) -> None:
        """Raise if the lease was lost. For use before a step that no transaction can undo."""
        c = self._table.c
        if self._connection.scalar(select(c.lease_token).where(c.id == lease.id)) != lease.token:
            raise LeaseLostError("another worker has taken this work over")

    def write(self, lease: Lease, **values: Any) -> None:
        """Update the leased row. If the lease was lost, raise, which undoes the transaction."""
        row = {"held_id": lease.id, "held_token": lease.token, **values}
        if not self._connection.execute(_update_if_held(self._table), row).rowcount:
            raise LeaseLostError("another worker has taken this work over")

    def finish(self, lease: Lease, **values: Any) -> None:
        self.write(lease, **values, **_FREE)

    def finish_each(self, updates: Sequence[tuple[Lease, Mapping[str, Any]]]) -> None:
        self.write_each([(lease, {**values, **_FREE}) for lease, values in updates])

    def write_each(self, updates: Sequence[tuple[Lease, Mapping[str, Any]]]) -> None:
        """Set the same columns on many rows, passing over those whose lease was lost."""
        # In id order, so that two such statements cannot deadlock.
        rows = [
            {"held_id": lease.id, "held_token": lease.token, **values}
            for lease, values in sorted(updates, key=lambda update: update[0].id)
        ]
        if rows:
            self._connection.execute(_update_if_held(self._table), rows)

    def _may_start(self, now: datetime, *, early: bool) -> ColumnElement[bool]:
        is_due = self._table.c.due_at <= now
        if early and self._work is Work.CHECK:
            # A site's page is checked only in its turn of a round.
            return self._claimable() & (is_due | self._table.c.site_id.is_(None))
        return self._claimable() if early else is_due

    def _claimable(self) -> ColumnElement[bool]:
        # A paused subscription has no due time, yet can be checked on request.
        c = self._table.c
        return c.active.is_(True) if self._work is Work.CHECK else c.due_at.is_not(None)

    def _is_free(self, now: datetime) -> ColumnElement[bool]:
        return or_(self._table.c.lease_until.is_(None), self._table.c.lease_until <= now)

    def _list(self, *conditions: ColumnElement[bool]) -> list[Owed]:
        c = self._table.c
        query = select(c.id, LANES[self._work], c.lease_until).where(*conditions)
        # Ordering by due time keeps the query on its index.
        owed = [Owed(*row) for row in self._connection.execute(query.order_by(c.due_at))]
        return owed if self._work is Work.CHECK else sorted(owed, key=lambda one: one.id)
