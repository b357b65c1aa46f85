"""The pages of each site, which are rows of `subscriptions` beneath the site's own."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, case, func, or_, select

from monitor.domain.sites import SERIES, Address, Family, Standing
from monitor.store.leases import Owed
from monitor.store.repository import Repository, batches
from monitor.store.subscriptions import IS_OWN, READ_AFRESH
from monitor.store.tables import changes, subscriptions

_c = subscriptions.c
_site = subscriptions.alias()
_IS_SITE = IS_OWN & (_c.standing == "site")
_IDLE = dict.fromkeys(("due_at", "lease_token", "lease_until"))
_ANY_DUE = (
    select(_c.id).where(_c.site_id == bindparam("site"), _c.due_at <= bindparam("now")).limit(1)
)


class Row(NamedTuple):
    id: int
    standing: Standing
    address: Address


class Health(NamedTuple):
    readable: int
    """The watched pages that have been read at some time."""
    failing: int
    changed_at: datetime | None


class Trouble(NamedTuple):
    url: str
    error: str
    failures: int
    since: datetime | None


class Sites(Repository):
    def counts(self, site_ids: Sequence[int]) -> dict[int, Counter[Standing]]:
        counts: dict[int, Counter[Standing]] = defaultdict(Counter)
        query = select(_c.site_id, _c.standing, func.count()).group_by(_c.site_id, _c.standing)
        for batch in batches(site_ids):
            for site, standing, count in self._connection.execute(
                query.where(_c.site_id.in_(batch))
            ):
                counts[site][standing] = count
        return counts

    def rows(self, site_id: int, standing: Standing | None = None) -> list[Row]:
        """Those that changed last come first."""
        return (
            self._rows(*_with(site_id, standing)) if standing else self._rows(_c.site_id == site_id)
        )

    def known(self, site_id: int, keys: Sequence[str]) -> list[Row]:
        own = _c.site_id == site_id
        return [row for some in batches(keys) for row in self._rows(own, _c.target_key.in_(some))]

    def families(self, site_id: int, addresses: Iterable[Address]) -> dict[str, Family]:
        names = sorted({one.family for one in addresses if one.family and one.has_token})
        is_page = (_c.standing == "watched") & _c.baseline_id.is_not(None)
        tests = (
            is_page,
            _c.standing == "copy",
            is_page & (_c.failures > 0),
            _c.standing == "waiting",
        )
        query = select(_c.family, *(func.count().filter(test) for test in tests))
        query = query.where(_c.site_id == site_id).group_by(_c.family)
        return {
            name: Family(*counts)
            for batch in batches(names)
            for name, *counts in self._connection.execute(query.where(_c.family.in_(batch)))
        }

    def count(self, site_id: int, standing: Standing) -> int:
        return self._connection.scalar(select(func.count()).where(*_with(site_id, standing))) or 0

    def count_far(self, site_id: int, loops: int) -> tuple[int, int]:
        """The watched pages that are in a series or have so many loops, and those with both."""
        tests = _c.family == SERIES, _c.loops >= loops
        query = select(func.count().filter(or_(*tests)), func.count().filter(*tests))
        row = self._connection.execute(query.where(*_with(site_id, "watched"), _c.loops > 0)).one()
        return row[0], row[1]

    def crowding(self, site_id: int, loops: int) -> int:
        """How many pages give way to no new one, or how many wait, whichever is fewer."""
        near = self.count(site_id, "watched") - self.count_far(site_id, loops)[0]
        return min(near, self.count(site_id, "waiting"))

    def page_at(self, site_id: int, key: str, other_than: int) -> int | None:
        """A watched page that is there, or that redirects there."""
        is_there = (_c.target_key == key) & _c.leads_to.is_(None)
        query = select(_c.id).where(_c.id != other_than, _c.standing == "watched").limit(1)
        for test in (is_there, _c.leads_to == key):
            if page_id := self._connection.scalar(query.where(_c.site_id == site_id, test)):
                return int(page_id)
        return None

    def not_checked_since(self, ids: Sequence[int], since: datetime) -> list[int]:
        query = select(_c.id).where(_c.checked_at.is_(None) | (_c.checked_at < since))
        found = (self._connection.scalars(query.where(_c.id.in_(some))) for some in batches(ids))
        return [row_id for some in found for row_id in some]

    def has_read_a_sitemap(self, site_id: int) -> bool:
        query = select(_c.id).where(*_with(site_id, "sitemap"), _c.memory.is_not(None)).limit(1)
        return self._connection.scalar(query) is not None

    def key_of(self, row_id: int) -> str:
        return str(self._connection.scalar(select(_c.target_key).where(_c.id == row_id)))

    def lone_page(self, site_id: int, family: str) -> int | None:
        """The family's page, unless it has proved to have several."""
        query = select(_c.id).where(*_with(site_id, "watched"), _c.family == family)
        ids = list(self._connection.scalars(query.where(_c.baseline_id > 0).limit(2)))
        return ids[0] if len(ids) == 1 else None

    def health(self, site_id: int) -> Health:
        is_readable = (_c.standing == "watched") & _c.baseline_id.is_not(None)
        query = select(
            func.count().filter(is_readable),
            func.count().filter(is_readable, _c.failures > 0),
            func.max(_c.changed_at),
        )
        return Health(*self._connection.execute(query.where(_c.site_id == site_id)).one())

    def worst(self, site_id: int, *, of_unread: bool) -> Trouble | None:
        """The page or sitemap that has failed longest, or else the first that was never read."""
        query = select(_c.url, _c.error, _c.failures, _c.failing_since).where(
            _c.site_id == site_id, _c.error.is_not(None)
        )
        if of_unread:
            query = query.where(_c.standing.in_(("watched", "left_out"))).order_by(_c.id)
        else:
            was_read = (_c.standing == "watched") & _c.baseline_id.is_not(None)
            was_read |= (_c.standing == "sitemap") & _c.memory.is_not(None)
            query = query.where(was_read, _c.failures > 0).order_by(_c.failures.desc(), _c.id)
        row = self._connection.execute(query.limit(1)).first()
        return Trouble(*row) if row else None

    # What is owed.

    def is_under_way(self, site_id: int, now: datetime) -> bool:
        return self._connection.scalar(_ANY_DUE, {"site": site_id, "now": now}) is not None

    def due(self, site_ids: Sequence[int], now: datetime) -> list[Owed]:
        query = select(_c.id, _c.host_key, _c.lease_until).where(_c.due_at <= now)
        return [
            Owed(*row)
            for batch in batches(site_ids)
            for row in self._connection.execute(
                query.where(_c.site_id.in_(batch)).order_by(_c.due_at, _c.id)
            )
        ]

    def crawl_delays(self) -> dict[str, timedelta]:
        query = select(_c.host_key, _c.crawl_delay).where(_IS_SITE, _c.active, _c.crawl_delay > 0)
        return {host: timedelta(seconds=wait) for host, wait in self._connection.execute(query)}

    def make_due(self, ids: Sequence[int], now: datetime) -> None:
        """One that is due already keeps its place in the queue."""
        is_idle = _c.due_at.is_(None) | (_c.due_at > now)
        for batch in batches(sorted(ids)):
            self._update(select(_c.id).where(_c.id.in_(batch), is_idle), due_at=now)

    def postpone(self, site_id: int, now: datetime, until: datetime) -> None:
        is_free = _c.lease_until.is_(None) | (_c.lease_until <= now)
        is_own = (_c.site_id == site_id) | (_c.id == site_id)
        owed = select(_c.id).where(is_own, _c.due_at < until, is_free)
        self._update(owed, due_at=until)

    def call_off(self, site_id: int) -> None:
        self._update(select(_c.id).where(_c.site_id == site_id, _c.due_at.is_not(None)), **_IDLE)

    def release_changes(self, site_id: int, now: datetime) -> None:
        """Their summaries were put off, so that a round's changes can be told together."""
        pages = select(_c.id).where(_c.site_id == site_id)
        held = (changes.c.due_at > now) & (changes.c.attempts == 0)
        statement = changes.update().where(held, changes.c.subscription_id.in_(pages))
        self._connection.execute(statement.values(due_at=now))

    # Where each address stands.

    def set_standing(self, ids: Sequence[int], standing: Standing, **values: Any) -> None:
        for batch in batches(sorted(ids)):
            statement = subscriptions.update().where(_c.id.in_(batch))
            self._connection.execute(statement.values(standing=standing, **values))

    def read_afresh(self, site_id: int) -> None:
        self._update(select(_c.id).where(_c.site_id == site_id), **READ_AFRESH)

    def forget(self, ids: Sequence[int]) -> None:
        """One that has a history stays."""
        is_blank = _c.changed_at.is_(None) & _c.baseline_id.is_(None)
        for batch in batches(sorted(ids)):
            self._connection.execute(subscriptions.delete().where(_c.id.in_(batch), is_blank))

    def follow_settings(self) -> None:
        """Give pages their site's name and settings, which ends a round under the old ones."""
        site = _site.c
        is_active = site.active & (func.coalesce(site.standing, "") == "site")
        keys = ("name", "settings_key", "schedule_key")
        query = select(site.id, is_active, *(site[key] for key in keys)).where(
            _c.site_id > 0,
            site.id == _c.site_id,
            or_(_c.active != is_active, *(_c[key] != site[key] for key in keys)),
        )
        for site_id, active, *values in self._connection.execute(query.distinct()).all():
            own = dict(zip(keys, values, strict=True))
            is_same = _c.settings_key == own["settings_key"]
            afresh = {name: case((is_same, _c[name])) for name in READ_AFRESH}
            pages = select(_c.id).where(_c.site_id == site_id)
            self._update(pages, active=bool(active), **own, **afresh, **_IDLE)

    def _update(self, rows: Select[Any], **values: Any) -> None:
        # In id order, like every writer of many rows, so that none can deadlock.
        locked = rows.order_by(_c.id).with_for_update(key_share=True).correlate(None)
        self._connection.execute(subscriptions.update().where(_c.id.in_(locked)).values(**values))

    def _rows(self, *conditions: ColumnElement[bool]) -> list[Row]:
        query = select(_c.id, _c.standing, _c.url, _c.target_key, _c.family, _c.loops, _c.is_news)
        ordered = query.where(*conditions).order_by(_c.changed_at.desc().nulls_last(), _c.id.desc())
        return [
            Row(row_id, standing, Address(*address))
            for row_id, standing, *address in self._connection.execute(ordered)
        ]


def _with(site_id: int, standing: Standing) -> tuple[ColumnElement[bool], ...]:
    return _c.site_id == site_id, _c.standing == standing
