"""Changes as a list to read through. Every query here walks an index and stops early."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, exists, func, or_, select

from monitor.domain.changes import Notice
from monitor.domain.events import Source
from monitor.domain.summary import Importance, Teaser
from monitor.store.overview import named_any
from monitor.store.repository import Repository, decode
from monitor.store.reviews import REVIEW_COLUMNS, Review, review_in
from monitor.store.subscriptions import belongs_to
from monitor.store.tables import changes, inbox_items, reviews, subscriptions

_c = inbox_items.c
_IS_LISTED = _c.folded.is_(None)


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


class Inbox(Repository):
    def ids(self, scope: Scope, limit: int) -> list[int]:
        """Newest first."""
        query = select(_c.change_id).where(*self._within(scope)).order_by(_c.change_id.desc())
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

    def neighbours(self, change_id: int) -> tuple[int | None, int | None]:
        """The next newer change, and the next older."""
        newer = select(func.min(_c.change_id)).where(_c.change_id > change_id, _IS_LISTED)
        older = select(func.max(_c.change_id)).where(_c.change_id < change_id, _IS_LISTED)
        return self._connection.scalar(newer), self._connection.scalar(older)

    def set_unread(self, ids: Sequence[int], unread: bool) -> int:
        # In id order, like every writer of many rows, so that none can deadlock.
        locked = select(_c.id).where(_c.change_id.in_(ids)).order_by(_c.id).with_for_update()
        update = inbox_items.update().where(_c.id.in_(locked)).values(unread=unread)
        return self._connection.execute(update).rowcount

    def _within(self, scope: Scope) -> list[ColumnElement[bool]]:
        conditions = _one_row_for_a_story(scope)
        if scope.subscription_id is not None:
            conditions.append(belongs_to(_c.subscription_id, scope.subscription_id))
        if scope.names is not None:
            named = select(subscriptions.c.id).where(named_any(self._connection, scope.names))
            conditions.append(_c.subscription_id.in_(named))
        if scope.ids is not None:
            conditions.append(_c.change_id.in_(scope.ids))
        if scope.unread:
            conditions.append(_c.unread == True)  # noqa: E712 - an index serves only this form
        if scope.importances is not None:
            conditions.append(_c.importance.in_(scope.importances))
        if scope.before is not None:
            conditions.append(_c.change_id < scope.before)
        if scope.since is not None:
            first = _outermost(func.min, changes.c.detected_at >= scope.since)
            conditions += [_c.detected_at >= scope.since, _c.change_id >= first]
        if scope.until is not None:
            last = _outermost(func.max, changes.c.detected_at <= scope.until)
            conditions += [_c.detected_at <= scope.until, _c.change_id <= last]
        if scope.flagged is not None:
            conditions.append(_has_review(reviews.c.flagged == True, scope.flagged))  # noqa: E712
        if scope.reviewed is not None:
            conditions.append(_has_review(reviews.c.reviewed_at.is_not(None), scope.reviewed))
        if scope.owner is not None:
            conditions.append(_has_review(func.lower(reviews.c.owner) == func.lower(scope.owner)))
        return conditions


def _one_row_for_a_story(scope: Scope) -> list[ColumnElement[bool]]:
    """Unless one of its pages is searched for, or was singled out."""
    if scope.ids or scope.every_page:
        return []
    own = [_c.subscription_id == scope.subscription_id] if scope.subscription_id else []
    return [or_(_IS_LISTED, _c.unread, *own)]


def _outermost(end: Callable[..., Any], test: ColumnElement[bool]) -> ColumnElement[int]:
    """An id at which a walk can stop. Adding 0 makes the database use the index of times."""
    return select(end(changes.c.id + 0)).where(test).scalar_subquery()


def _has_review(test: ColumnElement[bool], wanted: bool = True) -> ColumnElement[bool]:
    if wanted:
        return _c.change_id.in_(select(reviews.c.change_id).where(test))
    return ~exists().where(reviews.c.change_id == _c.change_id, test)
