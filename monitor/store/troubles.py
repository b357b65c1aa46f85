"""The receivers and models whose last attempt failed. A success deletes the row."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import select
from sqlalchemy.dialects import postgresql, sqlite

from monitor.store.repository import Repository
from monitor.store.tables import troubles

# Without a new failure, nobody knows whether it still fails. This outlasts a weekly digest's gap.
FORGOTTEN_AFTER = timedelta(days=8)
_c = troubles.c


class Target(NamedTuple):
    """What was called."""

    kind: Literal["channel", "model"]
    name: str
    address_key: str
    """Tells it from another that has taken its name."""
    recipient: str = ""


class Failure(NamedTuple):
    target: Target
    since: datetime
    cause: str


class Troubles(Repository):
    def note(self, target: Target, cause: str | None, now: datetime) -> None:
        """How the latest attempt went. With no cause, it worked."""
        if cause is None:
            self.end(target)
            return
        self._connection.execute(troubles.delete().where(_c.failed_at < now - FORGOTTEN_AFTER))
        dialect = sqlite if self._connection.dialect.name == "sqlite" else postgresql
        latest = {"cause": cause, "failed_at": now}
        self._connection.execute(
            dialect.insert(troubles)
            .values(**target._asdict(), since=now, **latest)
            .on_conflict_do_update(index_elements=Target._fields, set_=latest)
        )

    def end(self, target: Target) -> None:
        same = (_c[name] == value for name, value in target._asdict().items())
        self._connection.execute(troubles.delete().where(*same))

    def end_for_channel(self, name: str) -> None:
        self._connection.execute(troubles.delete().where(_c.kind == "channel", _c.name == name))

    def end_for_models(self) -> None:
        self._connection.execute(troubles.delete().where(_c.kind == "model"))

    def recent(self, now: datetime) -> list[Failure]:
        """The one that began first comes first."""
        query = select(*(_c[name] for name in Target._fields), _c.since, _c.cause)
        query = query.where(_c.failed_at >= now - FORGOTTEN_AFTER).order_by(_c.since, _c.id)
        return [Failure(Target(*row[:-2]), *row[-2:]) for row in self._connection.execute(query)]
