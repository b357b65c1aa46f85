"""The latest text of each watched page, and of each page that `discover` read."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from monitor.store.repository import Repository
from monitor.store.tables import page_texts, snapshots, subscriptions

_c = page_texts.c


class PageText(NamedTuple):
    url: str
    title: str
    text: str
    read_at: datetime
    subscription_id: int | None = None
    snapshot_id: int | None = None


class Baseline(NamedTuple):
    subscription_id: int
    name: str
    url: str
    taken_at: datetime


class PageTexts(Repository):
    def put(self, page: PageText) -> None:
        """Replaces the subscription's text, or without one the text of the same URL."""
        earlier = [_c.subscription_id == page.subscription_id]
        if page.subscription_id is None:
            earlier.append(_c.url == page.url)
        self._connection.execute(page_texts.delete().where(*earlier))
        self._insert(page_texts, **page._asdict())

    def by_ids(self, ids: Sequence[int]) -> dict[int, PageText]:
        query = select(_c.id, *(_c[name] for name in PageText._fields)).where(_c.id.in_(ids))
        return {row[0]: PageText(*row[1:]) for row in self._connection.execute(query)}

    def of_subscription(self, subscription_id: int) -> PageText | None:
        ids = self._connection.scalars(select(_c.id).where(_c.subscription_id == subscription_id))
        return next(iter(self.by_ids(ids.all()).values()), None)

    def archived(self, urls: Sequence[str]) -> list[PageText]:
        query = select(_c.id).where(_c.subscription_id.is_(None), _c.url.in_(urls))
        return list(self.by_ids(self._connection.scalars(query).all()).values())

    def baselines_among(self, snapshot_ids: Sequence[int]) -> dict[int, Baseline]:
        own = subscriptions.c
        query = (
            select(snapshots.c.id, own.id, own.name, own.url, snapshots.c.taken_at)
            .join(subscriptions, own.id == snapshots.c.subscription_id)
            .where(snapshots.c.id.in_(snapshot_ids), own.baseline_id == snapshots.c.id)
        )
        return {row[0]: Baseline(*row[1:]) for row in self._connection.execute(query)}

    def prune_archive(self, before: datetime) -> None:
        old = page_texts.delete().where(_c.subscription_id.is_(None), _c.read_at < before)
        self._connection.execute(old)
