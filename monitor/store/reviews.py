"""What people noted about a change. One that nobody has touched has no row."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Row, select

from monitor.store.repository import Repository
from monitor.store.tables import reviews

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
    def put(self, change_id: int, review: Review) -> None:
        self._connection.execute(reviews.delete().where(_c.change_id == change_id))
        if review:
            self._insert(reviews, change_id=change_id, **asdict(review))

    def owners(self, most: int) -> Sequence[str]:
        query = select(_c.owner).where(_c.owner.is_not(None)).distinct().order_by(_c.owner)
        return self._connection.scalars(query.limit(most)).all()
