"""Connections, set up for each database."""

import sqlite3
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from monitor.domain.errors import ConfigError, StoreError, needs_extra
from monitor.store.tables import dump_json

_PATIENCE_SECONDS = 30
# Without these, a server that vanishes without a word holds a thread for a quarter of an hour.
_POSTGRESQL_DEFAULTS = {
    "connect_timeout": 10,
    "keepalives": 1,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}


class NoDatabaseError(StoreError):
    """Nothing has run yet, or the configuration names another place."""

    def __init__(self, where: object) -> None:
        super().__init__(
            f"there is no database at {where} yet; `monitor check` or `monitor serve` makes it"
        )


def open_engine(given: str | URL, *, read_only: bool = False) -> Engine:
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        raise ConfigError("database: not a database URL, such as sqlite:///monitor.db") from None
    options: dict[str, Any] = {
        "json_serializer": dump_json,
        "hide_parameters": True,
        "pool_size": 4,
        "max_overflow": 6,
        "pool_timeout": 2 * _PATIENCE_SECONDS,
    }
    if url.get_backend_name() == "sqlite":
        return _sqlite(url, options, read_only)
    if url.get_backend_name() == "postgresql":
        if read_only:
            options["execution_options"] = {"postgresql_readonly": True}
        return _postgresql(url, options)
    raise ConfigError("database: only SQLite and PostgreSQL are supported")


def _sqlite(url: URL, options: dict[str, Any], read_only: bool) -> Engine:
    if url.database in (None, "", ":memory:"):
        raise ConfigError("database: SQLite needs a file, such as sqlite:///monitor.db")
    path = Path(url.database or "")
    try:
        if not read_only:
            _make_private(path)
        elif not path.exists():
            raise NoDatabaseError(path)
    except OSError as error:
        raise StoreError(f"cannot open the database {path}: {error.strerror}") from error
    # `Database` issues BEGIN itself: the driver's own comes too late, and is never IMMEDIATE.
    connect_args = {"timeout": _PATIENCE_SECONDS, "isolation_level": None}
    engine = create_engine(url, connect_args=connect_args, **options)

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, record: object) -> None:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA query_only = {read_only}")

    return engine


def _make_private(path: Path) -> None:
    """It holds pages from behind logins. SQLite gives its log the mode of the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)
    for suffix in ("", "-wal", "-shm"):
        file = Path(f"{path.resolve()}{suffix}")
        with suppress(FileNotFoundError, PermissionError):
            # One that is shared with a group alone was made so on purpose.
            if (mode := file.stat().st_mode) & stat.S_IROTH:
                file.chmod(mode & 0o700)


def _postgresql(url: URL, options: dict[str, Any]) -> Engine:
    defaults = {key: value for key, value in _POSTGRESQL_DEFAULTS.items() if key not in url.query}
    connect_args = {**defaults, "client_encoding": "utf8"}
    try:
        return create_engine(url, pool_pre_ping=True, connect_args=connect_args, **options)
    except ImportError:
        raise ConfigError(needs_extra("database: PostgreSQL", "scale")) from None
