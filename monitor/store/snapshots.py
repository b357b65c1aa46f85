"""Pages as they were fetched.

A snapshot is either a keyframe, compressed alone, or is compressed with its subscription's
latest keyframe as the zstd dictionary. Reading one never takes more than two rows.
"""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, NamedTuple

import zstandard
from sqlalchemy import bindparam, select

from monitor.domain.document import Document, Selectors
from monitor.store.repository import Repository, within
from monitor.store.subscriptions import IS_OWN, belongs_to
from monitor.store.tables import snapshots, subscriptions

# Once a page has drifted so far that it costs this share of a keyframe, it becomes one.
_LARGEST_DELTA_SHARE = 0.4

_c = snapshots.c
_OUTLINES = select(_c.id, _c.taken_at, _c.content_type, _c.subscription_id, _c.url)
_BY_ID = select(snapshots).where(_c.id == bindparam("row_id"))


@dataclass(frozen=True, slots=True)
class Keyframe:
    id: int
    body: bytes
    stored_size: int


@dataclass(frozen=True, slots=True)
class Snapshot:
    document: Document
    keyframe: Keyframe
    selectors: Selectors | None
    """None if the release that took it did not record them."""


@dataclass(frozen=True, slots=True)
class Packed:
    url: str
    content_type: str
    keyframe_id: int | None
    body: bytes
    selectors: Selectors | None


class SnapshotOutline(NamedTuple):
    id: int
    taken_at: datetime
    content_type: str
    subscription_id: int
    url: str


def pack(
    document: Document, previous: Snapshot | None, selectors: Selectors | None = None
) -> Packed:
    """Compress a page. This is done before the transaction, to keep that short."""
    if previous is not None:
        keyframe = previous.keyframe
        delta = _compress(document.body, keyframe.body)
        if len(delta) <= keyframe.stored_size * _LARGEST_DELTA_SHARE:
            return Packed(document.url, document.content_type, keyframe.id, delta, selectors)
    return Packed(
        document.url, document.content_type, None, _compress(document.body, b""), selectors
    )


class Snapshots(Repository):
    def add(self, subscription_id: int, taken_at: datetime, packed: Packed) -> int:
        return self._insert(
            snapshots,
            subscription_id=subscription_id,
            taken_at=taken_at,
            url=packed.url,
            content_type=packed.content_type,
            keyframe_id=packed.keyframe_id,
            body=packed.body,
            selectors=packed.selectors and asdict(packed.selectors),
        )

    def latest_urls(self) -> dict[str, str]:
        """By a subscription's name, the address that it led to when it was last captured."""
        own = subscriptions.c
        query = select(own.name, _c.url).join(snapshots, _c.id == own.baseline_id)
        rows = self._connection.execute(query.where(own.active, IS_OWN))
        return {row.name: row.url for row in rows}

    def outlines(
        self,
        subscription_id: int,
        limit: int,
        *,
        before: int | None,
        since: datetime | None,
        until: datetime | None,
    ) -> list[SnapshotOutline]:
        """Newest first. A site has those of its pages."""
        query = _OUTLINES.where(
            belongs_to(_c.subscription_id, subscription_id), *within(_c.taken_at, since, until)
        )
        if before is not None:
            query = query.where(_c.id < before)
        rows = self._connection.execute(query.order_by(_c.id.desc()).limit(limit))
        return [SnapshotOutline(*row) for row in rows]

    def outline(self, snapshot_id: int) -> SnapshotOutline | None:
        row = self._connection.execute(_OUTLINES.where(_c.id == snapshot_id)).first()
        return SnapshotOutline(*row) if row else None

    def get(self, snapshot_id: int) -> Snapshot | None:
        row = self._connection.execute(_BY_ID, {"row_id": snapshot_id}).first()
        if row is None:
            return None
        if row.keyframe_id is None:
            body = _decompress(row.body, b"")
            keyframe = Keyframe(row.id, body, len(row.body))
        else:
            stored = self._connection.execute(_BY_ID, {"row_id": row.keyframe_id}).one().body
            keyframe = Keyframe(row.keyframe_id, _decompress(stored, b""), len(stored))
            body = _decompress(row.body, keyframe.body)
        return Snapshot(
            Document(row.url, body, row.content_type), keyframe, _selectors(row.selectors)
        )


def _selectors(stored: dict[str, Any] | None) -> Selectors | None:
    if stored is None:
        return None
    select, exclude = tuple(stored["select"]), tuple(stored["exclude"])
    return Selectors(select, exclude, stored["track"], stored["followed"])


def _dictionary(content: bytes) -> zstandard.ZstdCompressionDict | None:
    if not content:
        return None
    return zstandard.ZstdCompressionDict(content, dict_type=zstandard.DICT_TYPE_RAWCONTENT)


def _compress(body: bytes, base: bytes) -> bytes:
    return zstandard.ZstdCompressor(dict_data=_dictionary(base), write_checksum=True).compress(body)


def _decompress(stored: bytes, base: bytes) -> bytes:
    return zstandard.ZstdDecompressor(dict_data=_dictionary(base)).decompress(stored)
