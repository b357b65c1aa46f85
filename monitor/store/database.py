"""Transactions. A service opens one, and what it does inside is committed whole or not at all."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from enum import Enum, auto
from pathlib import Path
from typing import Self, TypeVar

from sqlalchemy import URL, Connection, text
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from monitor.config.secrets import redact
from monitor.domain.errors import StoreError
from monitor.store import tables
from monitor.store.changes import Changes
from monitor.store.channels import Channels
from monitor.store.checks import Checks
from monitor.store.deliveries import Deliveries, Digests
from monitor.store.engine import NoDatabaseError, open_engine
from monitor.store.leases import Leases, Work
from monitor.store.migrate import HEAD, migrate, schema_of
from monitor.store.retention import Retention
from monitor.store.snapshots import Snapshots
from monitor.store.subscriptions import Subscriptions
from monitor.store.usage import Usage

T = TypeVar("T")

_SYNC_LOCK = 0x6D6F6E6A
# After this, PostgreSQL ends the transaction of a worker that is frozen or cut off from it.
_LONGEST_SILENCE = "30s"


class Use(Enum):
    """What a command opens the database for. Only one that runs the service upgrades it."""

    RUN = auto()
    RESEARCH = auto()
    """It may make the database and write to it, as to the search index, but not upgrade it."""
    LOOK = auto()
    """It cannot write, so it never waits for a writer."""
    COPY = auto()
    """As `LOOK`, but an older schema will do."""


class Transaction:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.subscriptions = Subscriptions(connection)
        self.snapshots = Snapshots(connection)
        self.checks = Checks(connection)
        self.changes = Changes(connection)
        self.channels = Channels(connection)
        self.deliveries = Deliveries(connection)
        self.digests = Digests(connection)
        self.usage = Usage(connection)
        self.retention = Retention(connection)

    def of(self, repository: Callable[[Connection], T]) -> T:
        """A repository that only one feature uses."""
        return repository(self._connection)

    def leases(self, work: Work) -> Leases:
        return Leases(self._connection, work)

    def wait_for_others(self) -> None:
        """Wait for other transactions that have called this. SQLite's writers always do."""
        if self._connection.dialect.name == "postgresql":
            self._connection.execute(text("SELECT pg_advisory_xact_lock(:k)"), {"k": _SYNC_LOCK})

    def signing_key(self) -> str:
        """A random key, made with the database, that signs unsubscribe links."""
        return str(self._connection.execute(tables.installation.select()).one().signing_key)


class Database:
    def __init__(self, url: str | URL, use: Use = Use.RUN, *, schema: str = HEAD) -> None:
        self.is_read_only = use in (Use.LOOK, Use.COPY)
        self.engine = open_engine(url, read_only=self.is_read_only)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        # SQLite's own wait for the write lock is a poll; threads queue here instead.
        self._writer: AbstractContextManager[object] = (
            threading.Lock() if self.is_sqlite else nullcontext()
        )
        try:
            with named_failures():
                self.schema = self._prepare(use, schema)
        except BaseException:
            self.close()
            raise

    def _prepare(self, use: Use, wanted: str) -> str:
        found = schema_of(self.engine)
        if found == wanted or (found and use is Use.COPY):
            return found
        if use is Use.RUN or (found is None and use is Use.RESEARCH):
            migrate(self.engine, wanted)
            return wanted
        if found is None:
            url = self.engine.url
            raise NoDatabaseError(url.database if self.is_sqlite else url.set(query={}))
        raise StoreError(
            f"the database is from an older release (schema {found}). Stop any service of that"
            " release, and run `monitor migrate`; `monitor backup FILE` first keeps a way back."
        )

    @classmethod
    def in_file(cls, path: Path, *, schema: str = HEAD) -> Self:
        return cls(URL.create("sqlite", database=str(path)), schema=schema)

    @property
    def folder(self) -> Path | None:
        """Where SQLite's file lies."""
        return Path(self.engine.url.database or "").absolute().parent if self.is_sqlite else None

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with named_failures(), self.engine.connect() as connection:
            yield Transaction(connection)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self._writer, named_failures(), self.engine.begin() as connection:
            if self.is_sqlite:
                # A transaction that reads first and writes later fails at once when busy.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(
                    f"SET LOCAL idle_in_transaction_session_timeout = '{_LONGEST_SILENCE}'"
                )
            yield Transaction(connection)

    def checkpoint(self) -> None:
        """Move SQLite's log into its file. Closing does that too, but keeps quiet if it fails."""
        with named_failures(), self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()

    def close(self) -> None:
        self.engine.dispose()


@contextmanager
def named_failures() -> Iterator[None]:
    try:
        yield
    except SQLAlchemyError as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        first_line = str(cause).strip().partition("\n")[0]
        raise StoreError(redact(f"the database failed: {first_line}")) from error
