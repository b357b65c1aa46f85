"""The addresses of a site, as a list for people to read."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote

from sqlalchemy import ColumnElement, case, func, or_, select

from monitor.domain.sites import Standing
from monitor.store.repository import Repository
from monitor.store.tables import inbox_items, subscriptions

_c = subscriptions.c
# The row's own `changed_at` also counts the first look.
_LAST_CHANGE = (
    select(func.max(inbox_items.c.detected_at))
    .where(inbox_items.c.subscription_id == _c.id)
    .scalar_subquery()
    .label("last_change")
)


class SitePage(NamedTuple):
    id: int
    url: str
    title: str | None
    standing: Standing
    error: str | None
    checked_at: datetime | None
    baseline_id: int | None
    changed_at: datetime | None


_PAGES = select(*(_c[name] for name in SitePage._fields[:-1]), _LAST_CHANGE)


class SitePages(Repository):
    def watched_at(self, url: str) -> int | None:
        query = select(_c.id).where(_c.url == url, _c.standing == "watched", _c.active)
        page_id: int | None = self._connection.scalar(query.limit(1))
        return page_id

    def count(self, site_id: int, standings: Sequence[Standing], text: str) -> int:
        query = select(func.count()).where(*_matching(site_id, standings, text))
        return self._connection.scalar(query) or 0

    def by_interest(
        self, site_id: int, standings: Sequence[Standing], text: str, offset: int, limit: int
    ) -> list[SitePage]:
        """Those in trouble come first, then those that changed last, then the rest by address."""
        standing = case({one: at for at, one in enumerate(standings)}, value=_c.standing)
        in_trouble = (_c.standing == "watched") & (_c.failures > 0)
        order = standing, in_trouble.desc(), _LAST_CHANGE.desc().nulls_last(), _c.url
        query = _PAGES.where(*_matching(site_id, standings, text)).order_by(*order)
        return [
            SitePage._make(r) for r in self._connection.execute(query.offset(offset).limit(limit))
        ]

    def after(
        self, site_id: int, standings: Sequence[Standing], text: str, after: int, limit: int
    ) -> list[SitePage]:
        """In the order in which they were found, which a crawl under way does not upset."""
        query = _PAGES.where(*_matching(site_id, standings, text), _c.id > after).order_by(_c.id)
        return [SitePage._make(row) for row in self._connection.execute(query.limit(limit))]


def _matching(site_id: int, standings: Sequence[Standing], text: str) -> list[ColumnElement[bool]]:
    conditions = [_c.site_id == site_id, _c.standing.in_(standings)]
    for word in text.split()[:10]:
        # An address is shown in its own script, but stored with percent signs.
        places = [(_c.title, word), (_c.url, word), (_c.url, quote(word, errors="replace"))]
        conditions.append(or_(*(at.icontains(one, autoescape=True) for at, one in places)))
    return conditions
