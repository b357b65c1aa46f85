"""Doubtful and learned spots, kept apart from the log of checks so that lists never read that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, func, select

from monitor.domain.events import Source
from monitor.domain.spots import Example
from monitor.store.overview import named_any
from monitor.store.repository import Repository, batches, decode, encode
from monitor.store.subscriptions import owner_of
from monitor.store.tables import checks, lessons, spots, subscriptions

_c = spots.c
_Examples = tuple[Example, ...]
_Told = dict[str, datetime]


class SpotList(NamedTuple):
    kind: Literal["doubtful", "learned", "digest"]
    channel: str | None = None
    """Each digest channel has a list of its own, which holds what it has yet to be told."""


DOUBTFUL, LEARNED = SpotList("doubtful"), SpotList("learned")


@dataclass(frozen=True, slots=True)
class ListedSpot:
    subscription_id: int
    source: Source
    listed_in: SpotList
    key: str
    since: datetime
    moves: int = 0
    """The checks that found it changed, from `since` on."""
    examples: tuple[Example, ...] = ()
    """Newest first."""
    told: Mapping[str, datetime] = field(default_factory=dict)
    """When a digest last told each wording."""
    id: int | None = None


@dataclass(frozen=True, slots=True)
class SpotScope:
    """What is None does not narrow it."""

    listed_in: SpotList
    subscription_id: int | None = None
    names: Sequence[str] | None = None
    key: str | None = None
    moved_after: datetime | None = None


_SPOTS = select(spots, *(subscriptions.c[name] for name in ("name", "url", "title"))).join(
    subscriptions
)
# Every writer locks rows in this order, so that a check and a digest cannot deadlock.
_IN_ORDER = _SPOTS.order_by(_c.subscription_id, _c.id)
_TO_REVISE = _IN_ORDER.where(
    _c.subscription_id == bindparam("own"), _c.key.in_(bindparam("keys", expanding=True))
).with_for_update(of=spots)
_REVISE = spots.update().where(_c.id == bindparam("row"))


class Spots(Repository):
    def lock(self, subscription_id: int, keys: Sequence[str]) -> list[ListedSpot]:
        """From every list."""
        return self._list(_TO_REVISE, own=subscription_id, keys=keys)

    def lock_keys(self, site_id: int) -> set[str]:
        """All at once, as each of a site's pages may go on to want any of them."""
        query = select(_c.key).where(_c.subscription_id == site_id).order_by(_c.id)
        return set(self._connection.scalars(query.with_for_update()))

    def save(self, moved: Sequence[ListedSpot]) -> None:
        if known := [{"row": one.id, **_values(one)} for one in moved if one.id]:
            self._connection.execute(_REVISE, known)
        if new := [_identity(one) | _values(one) for one in moved if not one.id]:
            self._connection.execute(spots.insert(), new)

    def keep_latest(self, subscription_id: int, listed_in: SpotList, most: int) -> None:
        surplus = self._latest(select(_c.id), SpotScope(listed_in, subscription_id)).offset(most)
        self._connection.execute(spots.delete().where(_c.id.in_(surplus)))

    def latest(self, scope: SpotScope, limit: int | None, skip: int = 0) -> list[ListedSpot]:
        """The last to move first."""
        return self._list(self._latest(_SPOTS, scope).where(_c.moves > 0).limit(limit).offset(skip))

    def count(self, scope: SpotScope, most: int) -> int:
        some = select(_c.id).where(*self._within(scope), _c.moves > 0).limit(most).subquery()
        return self._connection.scalar(select(func.count()).select_from(some)) or 0

    def pending(self, channel: str, *, lock: bool) -> list[ListedSpot]:
        query = _IN_ORDER.where(_c.channel == channel, _c.moves > 0)
        return self._list(query.with_for_update(of=spots) if lock else query)

    def channels_with_pending(self) -> list[str]:
        query = select(_c.channel).where(_c.kind == "digest", _c.moves > 0).distinct()
        return list(self._connection.scalars(query))

    def confirmed(self, listed: Sequence[ListedSpot]) -> dict[tuple[int, int], int]:
        """By check and position, the id of the lesson in which a reader said "This was noise"."""
        query = select(
            lessons.c.id, lessons.c.check_id, lessons.c.positions, checks.c.ignored_count
        )
        query = query.join_from(lessons, checks).where(lessons.c.kind == "noise")
        return {
            (row.check_id, row.ignored_count + position): row.id
            for batch in batches(list({one.check_id for spot in listed for one in spot.examples}))
            for row in self._connection.execute(query.where(lessons.c.check_id.in_(batch)))
            for position in row.positions
            if position < 0
        }

    def take(self, told: Sequence[ListedSpot]) -> None:
        """Of a spot that a digest has taken, or that is doubtful no more, only `told` is kept."""
        for batch in batches(told):
            rows = [{"row": one.id, "told": encode(_Told, one.told)} for one in batch]
            self._connection.execute(_REVISE.values(moves=0, examples=[]), rows)

    def _latest(self, query: Select[Any], scope: SpotScope) -> Select[Any]:
        return query.where(*self._within(scope)).order_by(_c.moved_at.desc(), _c.id.desc())

    def _within(self, scope: SpotScope) -> list[ColumnElement[bool]]:
        kind, channel = scope.listed_in
        conditions = [_c.kind == kind]
        if channel is not None:
            conditions.append(_c.channel == channel)
        if scope.subscription_id is not None:
            conditions.append(_c.subscription_id == owner_of(scope.subscription_id))
        if scope.names is not None:
            named = select(subscriptions.c.id).where(named_any(self._connection, scope.names))
            conditions.append(_c.subscription_id.in_(named.correlate(None)))
        if scope.key is not None:
            conditions.append(_c.key == scope.key)
        if scope.moved_after is not None:
            conditions.append(_c.moved_at > scope.moved_after)
        return conditions

    def _list(self, query: Select[Any], **parameters: Any) -> list[ListedSpot]:
        return [
            ListedSpot(
                row.subscription_id,
                Source(row.name, row.url, title=row.title),
                SpotList(row.kind, row.channel),
                row.key,
                row.since,
                row.moves,
                decode(_Examples, row.examples),
                decode(_Told, row.told),
                row.id,
            )
            for row in self._connection.execute(query, parameters)
        ]


def _identity(spot: ListedSpot) -> dict[str, Any]:
    own = {"subscription_id": spot.subscription_id, "key": spot.key, "told": {}}
    return own | spot.listed_in._asdict()


def _values(spot: ListedSpot) -> dict[str, Any]:
    latest = spot.examples[0]
    return {
        "check_id": None if spot.listed_in.channel else latest.check_id,
        "since": spot.since,
        "moved_at": latest.at,
        "moves": spot.moves,
        "examples": encode(_Examples, spot.examples),
    }
