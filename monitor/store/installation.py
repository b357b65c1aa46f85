"""What a database knows of its surroundings: its configuration file, and the time."""

from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Column, func, or_, select

from monitor.store.repository import Repository
from monitor.store.tables import (
    changes,
    channels,
    deliveries,
    host_turns,
    installation,
    model_calls,
    subscriptions,
    token_reservations,
    troubles,
)

_c = installation.c
# Each says when something was due or done, so it lies ahead only if the clock did.
_NEVER_AHEAD: tuple[Column[datetime], ...] = (
    *(channels.c[name] for name in ("digest_since", "next_send_at", "left_at")),
    *(subscriptions.c[n] for n in ("checked_at", "changed_at", "failing_since", "alerted_at")),
    *(deliveries.c[name] for name in ("due_at", "failing_since")),
    *(troubles.c[name] for name in ("since", "failed_at")),
    changes.c.due_at,
    model_calls.c.called_at,
    host_turns.c.free_at,
    token_reservations.c.expires_at,
    _c.latest_time,
)


@dataclass(frozen=True, slots=True)
class Followed:
    paths: list[str]
    """Of the file and its copies on other machines. Beside SQLite's file, they start there."""
    machine: str
    """The one that last brought the database into line."""
    content_key: str
    has_file: bool = True


class Installation(Repository):
    def followed(self) -> Followed | None:
        stored = self._connection.scalar(select(_c.follows))
        return Followed(**stored) if stored else None

    def follow(self, file: Followed) -> None:
        self._connection.execute(installation.update(), {"follows": asdict(file)})

    def note_time(self, now: datetime) -> None:
        is_later = or_(_c.latest_time.is_(None), _c.latest_time < now)
        self._connection.execute(installation.update().where(is_later), {"latest_time": now})

    def latest_time(self) -> datetime | None:
        """The furthest that any process's clock is known to have gone."""
        queries = (select(_c.latest_time), select(func.max(subscriptions.c.checked_at)))
        times: list[datetime | None] = [self._connection.scalar(query) for query in queries]
        return max(filter(None, times), default=None)

    def pull_times_back(self, now: datetime, leases_end: datetime) -> None:
        limits = [(column, now) for column in _NEVER_AHEAD]
        limits += [(t.c.lease_until, leases_end) for t in (subscriptions, changes, deliveries)]
        for column, limit in limits:
            statement = column.table.update().where(column > limit)
            self._connection.execute(statement, {column.name: limit})
