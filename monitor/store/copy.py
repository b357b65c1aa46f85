"""Copies a database whole, from one moment, while it is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Table, func, inspect, select, text

from monitor.domain.errors import UsageError
from monitor.store import tables
from monitor.store.database import Database, named_failures

# Snapshots can be megabytes each.
_ROWS_AT_ONCE = 100


def duplicate_file(path: Path, duplicate: Path) -> None:
    """Copy one of our SQLite databases, with its log, and write nothing to it or beside it."""
    real = path.resolve()
    # Even a reader makes a log where there is none, which a read-only folder would refuse.
    access = "mode=ro" if Path(f"{real}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{real.as_uri()}?{access}", uri=True)) as source:
            names = {name for (name,) in source.execute("SELECT name FROM sqlite_master")}
            if not {tables.installation.name, tables.subscriptions.name} <= names:
                raise UsageError(f"{path} is not a Subscription Monitor database")
            with closing(sqlite3.connect(duplicate)) as target:
                source.backup(target)
    except sqlite3.Error as error:
        raise UsageError(f"{path} cannot be restored: {error}") from None


def copy_database(source: Database, target: Database) -> dict[str, int]:
    """Fill an empty `target` of the same schema in one transaction. Returns the rows, by table."""
    with named_failures(), source.engine.connect() as reader, target.engine.begin() as writer:
        if source.is_sqlite:
            reader.exec_driver_sql("BEGIN")
        else:
            reader.execution_options(isolation_level="REPEATABLE READ")
        if target.is_sqlite:
            writer.exec_driver_sql("BEGIN IMMEDIATE")
        for table in (tables.subscriptions, tables.channels, tables.settings):
            # A backup of an older schema lacks the last.
            is_there = inspect(writer).has_table(table.name)
            if is_there and writer.scalar(select(func.count()).select_from(table)):
                raise UsageError("the target database is not empty")
        writer.execute(tables.installation.delete())
        return {
            table.name: _copy_table(table, reader, writer)
            for table in tables.metadata.sorted_tables
            if inspect(reader).has_table(table.name)
        }


def _copy_table(table: Table, reader: Connection, writer: Connection) -> int:
    count = 0
    # An older schema has fewer columns. A copy follows whichever file is first run with it.
    names = {column["name"] for column in inspect(reader).get_columns(table.name)}
    columns = [c for c in table.c if c.name in names and c is not tables.installation.c.follows]
    query = select(*columns).order_by(table.c.id).execution_options(yield_per=_ROWS_AT_ONCE)
    for rows in reader.execute(query).mappings().partitions():
        writer.execute(table.insert(), [dict(row) for row in rows])
        count += len(rows)
    if last_id := _last_id(table, reader):
        _continue_from(last_id, table, writer)
    return count


def _last_id(table: Table, reader: Connection) -> int:
    """Its row may have been pruned, but receivers have seen the id, so it is not used again."""
    if reader.dialect.name == "sqlite":
        query = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    else:
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id'))"
    given = reader.scalar(text(query), {"name": table.name})
    last: int = max(given or 0, reader.scalar(select(func.max(table.c.id))) or 0)
    return last


def _continue_from(last_id: int, table: Table, writer: Connection) -> None:
    statements = ["SELECT setval(pg_get_serial_sequence(:name, 'id'), :id)"]
    if writer.dialect.name == "sqlite":
        statements = [
            "DELETE FROM sqlite_sequence WHERE name = :name",
            "INSERT INTO sqlite_sequence VALUES (:name, :id)",
        ]
    for statement in statements:
        writer.execute(text(statement), {"name": table.name, "id": last_id})
