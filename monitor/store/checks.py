"""The log of checks that found something: a baseline, noise, a change or a failure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, exists, func, select

from monitor.domain.changes import CheckStatus, Ignored
from monitor.store.repository import Repository, batches, decode, encode, within
from monitor.store.subscriptions import belongs_to
from monitor.store.tables import checks, inbox_items, subscriptions, untold_checks

_c = checks.c
_IgnoredList = tuple[Ignored, ...]


@dataclass(frozen=True, slots=True)
class LoggedCheck:
    name: str
    url: str
    at: datetime
    status: CheckStatus
    error: str | None
    change_id: int | None
    ignored: tuple[Ignored, ...]
    id: int
    subscription_id: int
    is_page: bool = False


class CheckOutline(NamedTuple):
    id: int
    checked_at: datetime
    status: CheckStatus
    error: str | None
    change_id: int | None
    ignored_count: int
    subscription_id: int
    url: str


class Checks(Repository):
    def add(
        self,
        subscription_id: int,
        at: datetime,
        status: CheckStatus,
        *,
        error: str | None,
        change_id: int | None,
        ignored: Sequence[Ignored],
    ) -> int:
        return self._insert(
            checks,
            subscription_id=subscription_id,
            checked_at=at,
            status=status,
            error=error,
            change_id=change_id,
            ignored_count=len(ignored),
            ignored=encode(_IgnoredList, tuple(ignored)) if ignored else [],
        )

    def add_untold(self, subscription_id: int, at: datetime) -> None:
        self._insert(untold_checks, subscription_id=subscription_id, checked_at=at)

    def latest(
        self,
        limit: int,
        *,
        subscription_id: int | None = None,
        ignored: bool = False,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> list[LoggedCheck]:
        """Newest first: checks that ignored something, or else all that were not just noise."""
        conditions = [_c.ignored_count > 0 if ignored else _c.status != "noise"]
        if subscription_id is not None:
            conditions.append(belongs_to(_c.subscription_id, subscription_id))
        return self._list(limit, *conditions, *within(_c.checked_at, since, until))

    def outlines(
        self,
        subscription_id: int,
        limit: int,
        *,
        before: int | None,
        noise: bool,
        since: datetime | None,
        until: datetime | None,
    ) -> list[CheckOutline]:
        """Newest first. A site has those of its pages.

        Without `noise`, it has none of their first looks, and one check for each story.
        """
        query = (
            select(*(_c[name] for name in CheckOutline._fields[:-1]), subscriptions.c.url)
            .select_from(checks.join(subscriptions))
            .where(belongs_to(_c.subscription_id, subscription_id))
            .where(*within(_c.checked_at, since, until))
        )
        if before is not None:
            query = query.where(_c.id < before)
        if not noise:
            is_own = _c.subscription_id == subscription_id
            is_folded = exists().where(
                inbox_items.c.change_id == _c.change_id, inbox_items.c.folded
            )
            is_news = (_c.status != "baseline") & ~is_folded
            query = query.where(_c.status != "noise", is_own | is_news)
        rows = self._connection.execute(query.order_by(_c.id.desc()).limit(limit))
        return [CheckOutline._make(row) for row in rows]

    def get(self, check_id: int) -> LoggedCheck | None:
        return next(iter(self._list(1, _c.id == check_id)), None)

    def by_ids(self, ids: Sequence[int]) -> list[LoggedCheck]:
        """Newest first."""
        newest_first = batches(sorted(ids, reverse=True))
        return [one for some in newest_first for one in self._list(len(some), _c.id.in_(some))]

    def kept(self, ids: Sequence[int]) -> set[int]:
        """Those that have not been pruned."""
        queries = (select(_c.id).where(_c.id.in_(some)) for some in batches(list(set(ids))))
        return {check_id for query in queries for check_id in self._connection.scalars(query)}

    def of_change(self, change_id: int) -> LoggedCheck | None:
        return next(iter(self._list(1, _c.change_id == change_id)), None)

    def ignored_counts(self, since: datetime, until: datetime) -> dict[str, int]:
        """By subscription name."""
        query = (
            select(subscriptions.c.name, func.sum(_c.ignored_count))
            .select_from(checks.join(subscriptions))
            .where(_c.checked_at > since, _c.checked_at <= until)
            .group_by(subscriptions.c.name)
        )
        return {name: int(count) for name, count in self._connection.execute(query)}

    def _list(self, limit: int, *conditions: ColumnElement[bool]) -> list[LoggedCheck]:
        query = (
            select(checks, subscriptions.c.name, subscriptions.c.url, subscriptions.c.site_id)
            .select_from(checks.join(subscriptions))
            .where(*conditions)
            .order_by(_c.id.desc())
            .limit(limit)
        )
        return [
            LoggedCheck(
                row.name,
                row.url,
                row.checked_at,
                row.status,
                row.error,
                row.change_id,
                decode(_IgnoredList, row.ignored),
                row.id,
                row.subscription_id,
                row.site_id is not None,
            )
            for row in self._connection.execute(query)
        ]
