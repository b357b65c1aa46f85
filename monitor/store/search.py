"""The search index, and the queue of rows that it has yet to take in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import (
    ColumnElement,
    Select,
    bindparam,
    cast,
    func,
    literal,
    literal_column,
    select,
    text,
)
from sqlalchemy.dialects.postgresql import TSQUERY

from monitor.store.repository import Repository
from monitor.store.subscriptions import belongs_to
from monitor.store.tables import changes, index_of, page_texts, search_queue, snapshots
from monitor.text.query import Word

Indexed = Literal["changes", "page_texts"]
Queued = Literal["changes", "page_texts", "snapshots"]

_TABLES = {table.name: table for table in (changes, page_texts, snapshots)}
_TIMES = {"changes": changes.c.detected_at, "page_texts": page_texts.c.read_at}
_INDEX_LOCK = 0x6D6F6E73
# PostgreSQL refuses a tsvector of 1 MB.
_MOST_TERM_BYTES = 900_000
_LARGEST_LISTED_SCOPE = 5000


@dataclass(frozen=True, slots=True)
class Scope:
    since: datetime | None = None
    subscription_id: int | None = None


class SearchIndex(Repository):
    """A term is letters and digits."""

    @property
    def _is_sqlite(self) -> bool:
        return self._connection.dialect.name == "sqlite"

    def waiting(self, kind: Queued, *, after: int, limit: int) -> dict[int, int]:
        """Row ids by their place in the queue."""
        queue = search_queue.c
        query = select(queue.id, queue[kind]).where(queue[kind].is_not(None), queue.id > after)
        rows = self._connection.execute(query.order_by(queue.id).limit(limit))
        return {row[0]: row[1] for row in rows}

    def take(self, kind: Queued, waiting: Mapping[int, int]) -> set[int]:
        """Take entries off the queue. Returns the rows that no other process has dealt with."""
        table, queue = _TABLES[kind], search_queue.c
        if not self._is_sqlite:
            self._connection.execute(text("SELECT pg_advisory_xact_lock(:k)"), {"k": _INDEX_LOCK})
        # Waiting for a row that is being pruned could deadlock; a skipped one stays queued.
        present = select(table.c.id).where(table.c.id.in_(set(waiting.values())))
        held = self._connection.scalars(
            present.with_for_update(read=True, key_share=True, skip_locked=True)
        ).all()
        taken = search_queue.delete().where(queue.id.in_(list(waiting)), queue[kind].in_(held))
        return set(self._connection.scalars(taken.returning(queue[kind])))

    def put(self, kind: Indexed, terms: Mapping[int, Sequence[str]]) -> None:
        if not terms:
            return
        index = index_of(_TABLES[kind])
        written: ColumnElement[Any] = bindparam("words")
        if not self._is_sqlite:
            written = func.array_to_tsvector(func.string_to_array(written, " "))
        self._connection.execute(index.delete().where(index.c.rowid.in_(list(terms))))
        self._connection.execute(
            index.insert().values(rowid=bindparam("row_id"), terms=written),
            [{"row_id": row_id, "words": _joined(terms[row_id])} for row_id in sorted(terms)],
        )

    def find(self, kind: Indexed, terms: Sequence[str], scope: Scope, limit: int) -> list[int]:
        """The rows that hold every term, newest first."""
        table = _TABLES[kind]
        narrowed = [_TIMES[kind] >= scope.since] if scope.since else []
        if scope.subscription_id is not None:
            narrowed.append(belongs_to(table.c.subscription_id, scope.subscription_id))
        query = self.holding(kind, [Word(term) for term in terms], table.c.id, narrowed)
        row_id = query.selected_columns.rowid
        return list(self._connection.scalars(query.order_by(row_id.desc()).limit(limit)))

    def holding(
        self,
        kind: Indexed,
        words: Sequence[Word],
        key: ColumnElement[int],
        conditions: Sequence[ColumnElement[bool]],
    ) -> Select[Any]:
        """Selects the `rowid` of what has every word, and is `key` where `conditions` hold."""
        index = index_of(_TABLES[kind])
        query: Select[Any] = select(index.c.rowid)
        if words:
            query = query.where(self._matches(index.name, index.c.terms, words))
        return query.where(self._among(index.c.rowid, key, conditions)) if conditions else query

    def _among(
        self,
        row_id: ColumnElement[Any],
        key: ColumnElement[int],
        conditions: Sequence[ColumnElement[bool]],
    ) -> ColumnElement[bool]:
        rows = select(key).where(*conditions)
        if not self._is_sqlite:
            return row_id.in_(rows)
        # SQLite has no statistics to choose between listing a scope and testing each match.
        if self._connection.scalar(rows.offset(_LARGEST_LISTED_SCOPE).limit(1)):
            return rows.where(key == row_id).exists()
        # "+ 0" keeps it from running the text search once for each row in the list.
        return (row_id + 0).in_(rows)

    def _matches(
        self, name: str, column: ColumnElement[Any], words: Sequence[Word]
    ) -> ColumnElement[bool]:
        if self._is_sqlite:
            phrases = _expression(words, '"{}"', "*", " OR ", " AND ")
            return literal_column(name).bool_op("MATCH")(phrases)
        lexemes = _expression(words, "'{}'", ":*", " | ", " & ")
        # Written into the statement, so that the plan is made for these terms' frequencies.
        return column.bool_op("@@")(cast(literal(lexemes, literal_execute=True), TSQUERY))


def _expression(words: Sequence[Word], quoted: str, star: str, either: str, both: str) -> str:
    groups = []
    for stem, prefix in words:
        forms = [] if stem == prefix else [quoted.format(stem)]
        forms += [quoted.format(prefix) + star] if prefix else []
        groups.append(f"({either.join(forms)})")
    return both.join(groups)


def _joined(terms: Sequence[str]) -> str:
    return " ".join(terms).encode()[:_MOST_TERM_BYTES].decode(errors="ignore").rstrip()
