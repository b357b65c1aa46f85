"""What the classes that read and write each table have in common."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, Insert, Select, Table

T = TypeVar("T")

# Well under each database's limit on the parameters of one statement.
_BATCH = 500
_MANY = 5000


class Repository:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @property
    def _is_sqlite(self) -> bool:
        return self._connection.dialect.name == "sqlite"

    def _are_many(self, rows: Select[Any]) -> bool:
        """For a choice of plan that the database lacks the statistics to make."""
        return self._connection.scalar(rows.offset(_MANY).limit(1)) is not None

    def _insert(self, table: Table, **values: Any) -> int:
        key = self._connection.execute(_insert_into(table), values).inserted_primary_key
        assert key is not None, "one row was inserted"
        return int(key[0])


@cache
def _insert_into(table: Table) -> Insert:
    """Building a statement costs more than running it, so those of every check are kept."""
    return table.insert()


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))


def within(column: ColumnElement[T], first: T | None, last: T | None) -> list[ColumnElement[bool]]:
    """The conditions for a period or range with both its ends. None leaves an end open."""
    return ([] if first is None else [column >= first]) + ([] if last is None else [column <= last])


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def encode(kind: Any, value: object) -> Any:
    """A domain value as the JSON that is stored."""
    return _adapter(kind).dump_python(value, mode="json")


def decode(kind: type[T], stored: object) -> T:
    value: T = _adapter(kind).validate_python(stored)  # type: ignore[arg-type]
    return value
