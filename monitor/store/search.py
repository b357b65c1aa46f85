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

from monitor.store.repository import Repository, within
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
_MOST_SPELLED_OUT = 40
# The changes' terms that begin with a prefix. It leaps from each to the next, past their rows.
_TERMS_BEGUN = text("""
    WITH RECURSIVE begun(term) AS (
        SELECT (SELECT term FROM search_words WHERE term >= :prefix LIMIT 1)
        UNION ALL
        SELECT (SELECT term FROM search_words WHERE term >= begun.term || ' ' LIMIT 1)
        FROM begun WHERE instr(begun.term, :prefix) = 1
        LIMIT :most
    )
    SELECT term FROM begun WHERE instr(term, :prefix) = 1
""")


@dataclass(frozen=True, slots=True)
class Scope:
    since: datetime | None = None
    until: datetime | None = None
    subscriptions: Sequence[int] | None = None
    """A site stands for its pages."""


Choice = Sequence[Sequence[str]]
"""A row meets it by holding all the terms of any one entry. A term's closing star is any ending."""


class SearchIndex(Repository):
    """A term is letters and digits."""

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

    def find(self, kind: Indexed, choices: Sequence[Choice], scope: Scope, limit: int) -> list[int]:
        """The rows that meet every choice, newest first."""
        table = _TABLES[kind]
        narrowed = within(_TIMES[kind], scope.since, scope.until)
        if scope.subscriptions is not None:
            narrowed.append(belongs_to(table.c.subscription_id, *scope.subscriptions))
        query = self._meeting(kind, choices, table.c.id, narrowed)
        row_id = query.selected_columns.rowid
        return list(self._connection.scalars(query.order_by(row_id.desc()).limit(limit)))

    def holding(
        self,
        words: Sequence[Word],
        key: ColumnElement[int],
        conditions: Sequence[ColumnElement[bool]],
    ) -> Select[Any]:
        """Selects the `rowid` of the changes with every word, and `key` where `conditions` hold."""
        choices = [[[term] for term in self._terms_of(word)] for word in words]
        return self._meeting("changes", choices, key, conditions)

    def _meeting(
        self,
        kind: Indexed,
        choices: Sequence[Choice],
        key: ColumnElement[int],
        conditions: Sequence[ColumnElement[bool]],
    ) -> Select[Any]:
        index = index_of(_TABLES[kind])
        row_id, rows = index.c.rowid, select(key).where(*conditions)
        query: Select[Any] = select(row_id)
        if not self._is_sqlite:
            lexemes = _expression(choices, " & ", " | ", "'{}'", "'{}':*")
            # Written into the statement, so that the plan is made for these terms' frequencies.
            wanted = cast(literal(lexemes, literal_execute=True), TSQUERY)
            query = query.where(index.c.terms.bool_op("@@")(wanted)) if choices else query
            if "*" in lexemes and not self._are_many(query):
                # PostgreSQL takes any prefix for common, and would walk all rows in their order.
                query = query.with_only_columns((row_id + 0).label("rowid"))
            return query.where(row_id.in_(rows)) if conditions else query
        if choices:
            phrases = _expression(choices, " AND ", " OR ", '"{}"', '"{}"*')
            query = query.where(literal_column(index.name).bool_op("MATCH")(phrases))
        if not conditions:
            return query
        if self._are_many(rows):
            return query.where(rows.where(key == row_id).exists())
        # "+ 0" keeps it from running the text search once for each row in the list.
        return query.where((row_id + 0).in_(rows))

    def _terms_of(self, word: Word) -> list[str]:
        """FTS5 reads all the rows of a prefix before it gives one, but those of terms as needed."""
        if not word.prefix:
            return [word.stem]
        if self._is_sqlite:
            asked = {"prefix": word.prefix, "most": _MOST_SPELLED_OUT + 1}
            begun = self._connection.scalars(_TERMS_BEGUN, asked).all()
            if len(begun) <= _MOST_SPELLED_OUT:
                return sorted({word.stem, *begun})
        return [word.stem, f"{word.prefix}*"]


def _expression(choices: Sequence[Choice], both: str, either: str, whole: str, begun: str) -> str:
    def written(term: str) -> str:
        return begun.format(term[:-1]) if term.endswith("*") else whole.format(term)

    return both.join(
        "(" + either.join(f"({both.join(map(written, terms))})" for terms in choice) + ")"
        for choice in choices
    )


def _joined(terms: Sequence[str]) -> str:
    return " ".join(terms).encode()[:_MOST_TERM_BYTES].decode(errors="ignore").rstrip()
