"""What people noted about a change. One that nobody has touched has no row."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Row, Select, func, select

from monitor.store.repository import Repository
from monitor.store.tables import changes, inbox_items, reviews

_c = reviews.c


@dataclass(frozen=True, slots=True)
class Review:
    flagged: bool = False
    owner: str | None = None
    note: str | None = None
    reviewed_at: datetime | None = None
    reviewed_by: str | None = None
    """Fixed when it is marked as reviewed, so that a later owner does not get the credit."""

    def __bool__(self) -> bool:
        return self != Review()

    @property
    def version(self) -> str:
        return hashlib.sha256(ascii(self).encode()).hexdigest()[:16]


REVIEW_COLUMNS = [_c[field.name] for field in fields(Review)]


def review_in(row: Row[Any]) -> Review:
    """From an outer join, which leaves all the columns null where there is no review."""
    return Review(bool(row.flagged), row.owner, row.note, row.reviewed_at, row.reviewed_by)


class Reviews(Repository):
    def get(self, change_id: int) -> Review | None:
        """None if there is no such change."""
        query = select(*REVIEW_COLUMNS).select_from(changes.outerjoin(reviews))
        row = self._connection.execute(query.where(changes.c.id == change_id)).first()
        return None if row is None else review_in(row)

    def hold(self, change_id: int) -> None:
        """Wait for other edits of its story, and for pages that are joining that."""
        item = inbox_items.c
        story = select(item.id).where(item.change_id.in_(self._story(change_id)))
        self._connection.execute(story.order_by(item.id).with_for_update())

    def put(self, change_id: int, review: Review) -> list[int]:
        """For every page of the change's story, as each is pruned by itself. Returns their ids."""
        story = self._story(change_id)
        ids = list(self._connection.scalars(story))
        self._connection.execute(reviews.delete().where(_c.change_id.in_(story)))
        if review:
            rows = [{"change_id": one, **asdict(review)} for one in ids]
            self._connection.execute(reviews.insert(), rows)
        return ids

    def share(self, first_id: int) -> None:
        """Give a story's review to the pages that have joined it since."""
        if review := self.get(first_id):
            self.put(first_id, review)

    def owners(self, most: int) -> Sequence[str]:
        query = select(_c.owner).where(_c.owner.is_not(None)).distinct().order_by(_c.owner)
        return self._connection.scalars(query.limit(most)).all()

    def _story(self, change_id: int) -> Select[Any]:
        c = changes.c
        query = select(func.coalesce(c.same_as, c.id)).where(c.id == change_id)
        first = self._connection.scalar(query) or change_id
        return select(c.id).where((c.id == first) | (c.same_as == first))
