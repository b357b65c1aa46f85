"""Brings a database up to this release's schema."""

import sqlite3
import time
from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text
from sqlalchemy.exc import OperationalError

from monitor.domain.errors import StoreError

# Named here so that an up-to-date database costs no import of Alembic.
HEAD = "0011"

_MIGRATION_LOCK = 0x6D6F6E69


def migrations_folder() -> Path:
    package = Path(__file__).resolve().parent.parent
    shipped = package / "migrations"
    return shipped if shipped.is_dir() else package.parent / "migrations"


def migrate(engine: Engine, revision: str = HEAD) -> None:
    """Safe when several processes start at once: all of it is one locked transaction."""
    with engine.connect() as connection:
        if _current_revision(connection) == revision:
            return
        connection.rollback()
        if engine.dialect.name == "sqlite":
            _use_write_ahead_log(connection)
            # A table rebuild with foreign keys on would delete the rows that refer to it.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
        _upgrade(connection, revision)
        connection.commit()
    engine.dispose()


def schema_of(engine: Engine) -> str | None:
    """None if it has no tables yet. One from a newer release is refused."""
    with engine.connect() as connection:
        revision = _current_revision(connection)
    _refuse_newer(revision)
    return revision


def _refuse_newer(revision: str | None) -> None:
    if revision is not None and revision > HEAD:
        raise StoreError(
            f"the database was written by a newer release (schema {revision}; this release knows"
            f" up to {HEAD}). Upgrade Subscription Monitor, or restore a backup."
        )


def _use_write_ahead_log(connection: Connection) -> None:
    # The switch ignores the busy time-out, so processes that start together must take turns.
    for tries_left in reversed(range(100)):
        try:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            return
        except OperationalError as error:
            busy = getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            if not (busy and tries_left):
                raise
            time.sleep(0.1)


def _current_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _upgrade(connection: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
    _refuse_newer(_current_revision(connection))
    command.upgrade(config, revision)
