"""Rewrites the text of what is already stored, to take a secret out of it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Table, func, literal, select

from monitor.domain.document import Document
from monitor.store.repository import Repository, batches
from monitor.store.snapshots import Packed, Snapshots, pack
from monitor.store.tables import (
    changes,
    checks,
    deliveries,
    inbox_items,
    lessons,
    messages,
    outages,
    page_texts,
    price_points,
    reviews,
    search_queue,
    snapshots,
    spots,
    subscriptions,
)

Rewrite = Callable[[Any], Any]
"""Is given a column's text, JSON or null."""

_HISTORY = {
    changes: ("source", "summary", "progress", "units"),
    checks: ("error", "ignored"),
    inbox_items: ("teaser",),
    lessons: ("patterns",),
    outages: ("error", "former_url"),
    page_texts: ("url", "title", "text"),
    price_points: ("label", "text"),
    spots: ("examples",),
}


class Rewriting(Repository):
    def urls_of_changes(self) -> dict[int, set[str]]:
        """By subscription, every URL that it had when a change was found."""
        urls = defaultdict(set)
        for own, source in self._connection.execute(
            select(changes.c.subscription_id, changes.c.source)
        ):
            urls[own].add(source["url"])
        return urls

    def history(self, subscription_id: int, rewrite: Rewrite) -> None:
        is_own = subscriptions.c.id == subscription_id
        self._rows(subscriptions, ("title", "error", "memory"), rewrite, is_own)
        for table, names in _HISTORY.items():
            ids = self._rows(table, names, rewrite, table.c.subscription_id == subscription_id)
            if ids and table.name in search_queue.c:
                self._connection.execute(search_queue.insert(), [{table.name: i} for i in ids])
        own_changes = select(changes.c.id).where(changes.c.subscription_id == subscription_id)
        self._rows(reviews, ("note",), rewrite, reviews.c.change_id.in_(own_changes))

    def events(self, rewrite: Rewrite) -> None:
        self._rows(messages, ("event",), rewrite)

    def deliveries(self, rewrite: Rewrite) -> None:
        self._rows(deliveries, ("subject", "error"), rewrite)

    def pages(self, subscription_id: int, rewrite: Callable[[Document], Document]) -> None:
        stored, column = Snapshots(self._connection), snapshots.c
        query = select(column.id, column.keyframe_id).where(
            column.subscription_id == subscription_id
        )
        by_keyframe = defaultdict(list)
        for row_id, keyframe_id in self._connection.execute(query):
            by_keyframe[keyframe_id].append(row_id)
        for keyframe_id in by_keyframe[None]:
            base = stored.get(keyframe_id)
            assert base is not None
            document = rewrite(base.document)
            base = replace(base, keyframe=replace(base.keyframe, body=document.body))
            # They are read with the keyframe as it was, so it is written last.
            for row_id in by_keyframe[keyframe_id]:
                later = stored.get(row_id)
                assert later is not None
                self._repack(row_id, pack(rewrite(later.document), base))
            self._repack(keyframe_id, pack(document, None))

    def price_series(self, subscription_id: int, old_key: str, new_key: str) -> None:
        """The series of one target key go on under another."""
        column = price_points.c
        self._connection.execute(
            price_points.update()
            .where(column.subscription_id == subscription_id, column.series.startswith(old_key[:8]))
            .values(series=literal(new_key[:8]).concat(func.substr(column.series, 9)))
        )

    def _repack(self, row_id: int, packed: Packed) -> None:
        values = {"url": packed.url, "keyframe_id": packed.keyframe_id, "body": packed.body}
        self._connection.execute(snapshots.update().where(snapshots.c.id == row_id), values)

    def _rows(
        self, table: Table, names: tuple[str, ...], rewrite: Rewrite, *which: ColumnElement[bool]
    ) -> list[int]:
        """Returns those that were changed."""
        ids = self._connection.scalars(select(table.c.id).where(*which).order_by(table.c.id)).all()
        query, changed = select(table.c.id, *(table.c[name] for name in names)), []
        for batch in batches(ids):
            for row_id, *old in self._connection.execute(query.where(table.c.id.in_(batch))).all():
                if (new := list(map(rewrite, old))) != old:
                    values = dict(zip(names, new, strict=True))
                    self._connection.execute(table.update().where(table.c.id == row_id), values)
                    changed.append(row_id)
        return changed
