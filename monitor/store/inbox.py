"""Changes as a list to read through. Every query here walks an index and stops early."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Text, cast, exists, func, or_, select

from monitor.domain.changes import ChangeUnit, Notice
from monitor.domain.events import Source
from monitor.domain.summary import Importance, Teaser
from monitor.store.overview import named_any
from monitor.store.repository import Repository, decode, within
from monitor.store.reviews import REVIEW_COLUMNS, Review, review_in
from monitor.store.search import SearchIndex
from monitor.store.subscriptions import belongs_to
from monitor.store.tables import changes, inbox_items, reviews, subscriptions
from monitor.text.query import Word

_c = inbox_items.c
_IS_LISTED = _c.folded.is_(None)
# Merely to count the changes of so many subscriptions takes as long as to list them.
_MANY_NAMES = 2000
_TO_NEXT_UNIT = re.compile(r"[\[,\s]*")


@dataclass(frozen=True, slots=True)
class InboxItem:
    id: int
    """The change's."""
    subscription_id: int
    """For a page of a site, the site's."""
    page_id: int | None
    name: str
    """The subscription's name today. `source` has it as it was."""
    source: Source
    at: datetime
    unread: bool
    unit_count: int
    notices: tuple[Notice, ...]
    teaser: Teaser | None
    """None while the summary is owed."""
    review: Review


@dataclass(frozen=True, slots=True)
class Scope:
    """Which changes are meant. What is None does not narrow it."""

    subscription_id: int | None = None
    names: Sequence[str] | None = None
    ids: Sequence[int] | None = None
    unread: bool = False
    before: int | None = None
    importances: Sequence[Importance] | None = None
    """A change counts as medium until it has its summary."""
    since: datetime | None = None
    until: datetime | None = None
    flagged: bool | None = None
    reviewed: bool | None = None
    owner: str | None = None
    every_page: bool = False
    words: Sequence[Word] = ()
    after: int | None = None


class Inbox(Repository):
    def ids(self, scope: Scope, limit: int) -> list[int]:
        """Newest first; but with `after`, the nearest to that first."""
        conditions, (lowest, highest) = self._within(scope), self._range(scope)
        if scope.words:
            conditions += within(_c.change_id, lowest, highest) if conditions else []
            index = SearchIndex(self._connection)
            query = index.holding(scope.words, _c.change_id, conditions)
        else:
            query = select(_c.change_id).where(*conditions)
        (found,) = query.selected_columns
        query = query.where(*within(found, lowest, highest))
        query = query.order_by(found.desc() if scope.after is None else found)
        return list(self._connection.scalars(query.limit(limit)))

    def items(self, ids: Sequence[int]) -> list[InboxItem]:
        """Newest first."""
        query = (
            select(inbox_items, subscriptions.c.name, subscriptions.c.site_id, *REVIEW_COLUMNS)
            .add_columns(changes.c.source, changes.c.notices)
            .select_from(inbox_items)
            .join(changes, changes.c.id == _c.change_id)
            .join(subscriptions, subscriptions.c.id == _c.subscription_id)
            .outerjoin(reviews, reviews.c.change_id == _c.change_id)
            .where(_c.change_id.in_(ids))
            .order_by(_c.change_id.desc())
        )
        return [
            InboxItem(
                row.change_id,
                row.site_id or row.subscription_id,
                row.site_id and row.subscription_id,
                row.name,
                decode(Source, row.source),
                row.detected_at,
                row.unread,
                row.unit_count,
                tuple(row.notices),
                decode(Teaser, row.teaser) if row.teaser else None,
                review_in(row),
            )
            for row in self._connection.execute(query)
        ]

    def count_unread(self, most: int) -> int:
        some = select(_c.change_id).where(_c.unread == True).limit(most).subquery()  # noqa: E712
        return self._connection.scalar(select(func.count()).select_from(some)) or 0

    def first_units(
        self, ids: Sequence[int], most_read: int
    ) -> Iterator[tuple[int, Iterator[ChangeUnit]]]:
        """Each change's units as far as `most_read` characters go, decoded only when asked for."""
        start = func.substr(cast(changes.c.units, Text), 1, most_read)
        query = select(changes.c.id, start).where(changes.c.id.in_(ids))
        for row in self._connection.execute(query):
            yield row[0], _units_in(row[1])

    def set_unread(self, ids: Sequence[int], unread: bool) -> int:
        # In id order, like every writer of many rows, so that none can deadlock.
        locked = select(_c.id).where(_c.change_id.in_(ids)).order_by(_c.id).with_for_update()
        update = inbox_items.update().where(_c.id.in_(locked)).values(unread=unread)
        return self._connection.execute(update).rowcount

    def _range(self, scope: Scope) -> tuple[int | None, int | None]:
        """The lowest and the highest id that a walk needs to visit."""
        lows = [] if scope.after is None else [scope.after + 1]
        highs = [] if scope.before is None else [scope.before - 1]
        # Adding 0 makes the database use the index of times.
        ids, dated = changes.c.id + 0, within(changes.c.detected_at, scope.since, scope.until)
        if scope.since:
            first = self._connection.scalar(select(func.min(ids)).where(*dated))
            if first is None:
                return 0, 0
            lows.append(first)
        if scope.until:
            highs.append(self._connection.scalar(select(func.max(ids)).where(*dated)) or 0)
        return max(lows, default=None), min(highs, default=None)

    def _within(self, scope: Scope) -> list[ColumnElement[bool]]:
        conditions = _one_row_for_a_story(scope)
        source: ColumnElement[int] = _c.subscription_id
        importance: ColumnElement[str] = _c.importance
        unread: ColumnElement[bool] = _c.unread
        if self._is_sqlite and (chosen := self._of_subscriptions(source, scope)):
            # No index serves an expression, which leaves SQLite with the one that suits.
            is_broad = scope.subscription_id is None and len(scope.names or ()) > _MANY_NAMES
            if is_broad or self._are_many(select(_c.change_id).where(*chosen)):
                source = source + 0
            else:
                importance, unread = importance + "", func.coalesce(unread, False)
        conditions += self._of_subscriptions(source, scope)
        if scope.ids is not None:
            conditions.append(_c.change_id.in_(scope.ids))
        if scope.unread:
            conditions.append(unread == True)  # noqa: E712 - an index serves only this form
        if scope.importances is not None:
            conditions.append(importance.in_(scope.importances))
        conditions += within(_c.detected_at, scope.since, scope.until)
        if scope.flagged is not None:
            conditions.append(_has_review(reviews.c.flagged == True, scope.flagged))  # noqa: E712
        if scope.reviewed is not None:
            conditions.append(_has_review(reviews.c.reviewed_at.is_not(None), scope.reviewed))
        if scope.owner is not None:
            conditions.append(_has_review(func.lower(reviews.c.owner) == func.lower(scope.owner)))
        return conditions

    def _of_subscriptions(
        self, column: ColumnElement[int], scope: Scope
    ) -> list[ColumnElement[bool]]:
        conditions = []
        if scope.subscription_id is not None:
            conditions.append(belongs_to(column, scope.subscription_id))
        if scope.names is not None:
            named = select(subscriptions.c.id).where(named_any(self._connection, scope.names))
            conditions.append(column.in_(named))
        return conditions


def _one_row_for_a_story(scope: Scope) -> list[ColumnElement[bool]]:
    """Unless one of its pages is searched for, or was singled out."""
    if scope.words or scope.every_page:
        return []
    own = [_c.subscription_id == scope.subscription_id] if scope.subscription_id else []
    return [or_(_IS_LISTED, _c.unread, *own)]


def _units_in(stored: str) -> Iterator[ChangeUnit]:
    """`stored` is a JSON list that may be cut off anywhere."""
    decoder, at = json.JSONDecoder(), 0
    with suppress(json.JSONDecodeError):
        while gap := _TO_NEXT_UNIT.match(stored, at):
            unit, at = decoder.raw_decode(stored, gap.end())
            yield decode(ChangeUnit, unit)


def _has_review(test: ColumnElement[bool], wanted: bool = True) -> ColumnElement[bool]:
    if wanted:
        return _c.change_id.in_(select(reviews.c.change_id).where(test))
    return ~exists().where(reviews.c.change_id == _c.change_id, test)
