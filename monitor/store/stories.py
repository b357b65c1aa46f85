"""Changes to the pages of one site that are told as one story.

A change is its story's first, or names the first in `same_as`. One that has a story's whole edit
and more besides names it in `includes`. `shared` is null until a change has been given its place.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, func, select

from monitor.domain.changes import Notice, Shared
from monitor.domain.events import Source, StoryPage
from monitor.domain.summary import Teaser
from monitor.store.changes import Change, Changes
from monitor.store.repository import Repository, batches, decode, encode
from monitor.store.reviews import Reviews
from monitor.store.tables import changes, inbox_items, subscriptions

_c, _page, _item = changes.c, subscriptions.c, inbox_items.c
_TITLES = 20


class PageChange(NamedTuple):
    id: int
    page_id: int
    site_id: int
    notices: list[Notice]
    channels: list[str]
    is_placed: bool
    is_current: bool
    """It is still owed its summary, or its page has not been checked since."""
    is_latest: bool
    """It is still owed its summary, or its page has not changed since."""


class Place(NamedTuple):
    change_id: int
    same_as: int | None = None
    includes: int | None = None
    shared: Shared = Shared()


_IS_OWED = _c.due_at.is_not(None)
_OF_SITES = (
    select(
        *(_c.id, _page.id, _page.site_id, _c.notices, _c.channels, _c.shared.is_not(None)),
        _IS_OWED | func.coalesce(_page.checked_at <= _c.detected_at, True),
        _IS_OWED | func.coalesce(_page.changed_at <= _c.detected_at, True),
    )
    .join_from(changes, subscriptions)
    .where(_page.site_id.is_not(None), _IS_OWED | _c.shared.is_not(None))
    .order_by(_c.id)
)


def _in_story(first_id: int) -> ColumnElement[bool]:
    return (_c.id == first_id) | (_c.same_as == first_id) | (_c.includes == first_id)


class Stories(Repository):
    def of_sites(self, change_ids: Sequence[int]) -> list[PageChange]:
        """Those of these changes that were found on a site."""
        return [
            one
            for some in batches(change_ids)
            for one in self._list(_OF_SITES.where(_c.id.in_(some)))
        ]

    def unplaced(self, site_id: int) -> list[PageChange]:
        return self._list(_OF_SITES.where(_page.site_id == site_id, _IS_OWED, _c.shared.is_(None)))

    def begun_since(self, site_id: int, moment: datetime) -> list[PageChange]:
        is_first = _c.shared.is_not(None) & _c.same_as.is_(None)
        return self._list(
            _OF_SITES.where(_page.site_id == site_id, is_first, _c.detected_at >= moment)
        )

    def place(self, places: Sequence[Place]) -> None:
        """Nothing is written if another process was quicker with any of them."""
        for some in batches([one.change_id for one in places]):
            query = select(_c.shared.is_not(None)).where(_c.id.in_(some)).order_by(_c.id)
            if any(self._connection.scalars(query.with_for_update(key_share=True)).all()):
                return
        rows = [
            {"row": at, "same_as": same_as, "includes": includes, "shared": encode(Shared, shared)}
            for at, same_as, includes, shared in sorted(places)
        ]
        if rows:
            self._connection.execute(changes.update().where(_c.id == bindparam("row")), rows)
        joined = {first for one in places for first in (one.same_as, one.includes) if first}
        for first in sorted(joined):
            self._lock(first)
            Reviews(self._connection).share(first)
            query = select(_item.teaser).where(_item.change_id == first, _item.folded.is_(None))
            if teaser := self._connection.scalar(query):
                self.show(first, decode(Teaser, teaser))

    def first_of(self, change_id: int) -> int:
        return self.firsts([change_id]).get(change_id, change_id)

    def firsts(self, change_ids: Sequence[int]) -> dict[int, int]:
        """For those that follow another, that one."""
        first = changes.alias().c
        query = select(_c.id, first.id).where(first.id == _c.same_as)
        found = (self._connection.execute(query.where(_c.id.in_(s))) for s in batches(change_ids))
        return {row[0]: row[1] for rows in found for row in rows}

    def followers(self, first_id: int, *, only_owed: bool = False) -> list[int]:
        query = select(_c.id).where(_c.same_as == first_id).order_by(_c.id)
        return list(self._connection.scalars(query.where(_IS_OWED) if only_owed else query))

    def page_ids(self, first_ids: Sequence[int]) -> Iterator[tuple[int, int]]:
        """Each story with each of its further pages."""
        for some in batches(first_ids):
            for column in (_c.same_as, _c.includes):
                query = select(column, _c.subscription_id).where(column.in_(some))
                yield from self._connection.execute(query).all()

    def pages(self, first_id: int) -> tuple[StoryPage, ...]:
        """The first one first. None are given for a story of one page."""
        query = select(_c.id, _c.source, _item.importance).join_from(changes, inbox_items)
        query = query.where(_in_story(first_id))
        rows = self._connection.execute(query.order_by(_c.id != first_id, _c.id)).all()
        pages = tuple(StoryPage(row.id, decode(Source, row.source), row.importance) for row in rows)
        return pages if len(pages) > 1 else ()

    def pages_beside(self, change: Change) -> tuple[StoryPage, ...]:
        """Those of its story, or else of the story that it includes."""
        own = self.pages(change.same_as or change.id) if change.source.site else ()
        pages = self.pages(change.includes) if change.includes and not own else own
        first = Changes(self._connection).get(pages[0].change_id) if pages else None
        if first is None or first.summary is None:
            return pages
        # The inbox has the first under the importance of its whole story.
        return replace(pages[0], importance=first.summary.response.importance), *pages[1:]

    def other_titles(self, site_id: int, page_id: int) -> list[str]:
        """Enough of them to show what the site puts into every title."""
        query = select(_page.title).where(_page.site_id == site_id, _page.id != page_id)
        return list(self._connection.scalars(query.where(_page.title != "").limit(_TITLES)))

    def show(self, first_id: int, teaser: Teaser) -> None:
        """List the story in the inbox, as unread news."""
        self._lock(first_id)
        count = self._connection.scalar(select(func.count()).where(_in_story(first_id))) or 0
        teaser = replace(teaser, page_count=count if count > 1 else 0)
        row = {
            "teaser": encode(Teaser, teaser),
            "importance": teaser.importance,
            "folded": None,
            "unread": not teaser.irrelevant_because,
        }
        self._connection.execute(inbox_items.update().where(_item.change_id == first_id), row)

    def _lock(self, first_id: int) -> None:
        """So that pages which join while it is being listed are counted."""
        self._connection.execute(
            select(_item.id).where(_item.change_id == first_id).with_for_update()
        )

    def _list(self, query: Select[*tuple[Any, ...]]) -> list[PageChange]:
        return [PageChange._make(row) for row in self._connection.execute(query)]
