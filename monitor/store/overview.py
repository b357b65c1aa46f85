"""The list of subscriptions, with how often they changed."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    Text,
    any_,
    cast,
    func,
    literal,
    or_,
    select,
    union_all,
)

from monitor.store.repository import Repository
from monitor.store.subscriptions import IS_OWN
from monitor.store.tables import dump_json, inbox_items, subscriptions

Condition = Literal["failing", "paused", "removed"]

_c = subscriptions.c
_CONDITIONS: dict[Condition | None, ColumnElement[bool]] = {
    None: _c.active,
    "failing": _c.active & _c.due_at.is_not(None) & ((_c.failures > 0) | _c.alert.is_not(None)),
    "paused": _c.active & _c.due_at.is_(None),
    "removed": ~_c.active,
}


def named_any(connection: Connection, names: Sequence[str]) -> ColumnElement[bool]:
    """The names travel as one parameter, as a tag may have more than a statement can take."""
    if connection.dialect.name == "postgresql":
        return _c.name == any_(literal(list(names), ARRAY(Text)))
    return _c.name.in_(select(func.json_each(dump_json(names)).table_valued("value").c.value))


class Overview(Repository):
    def ids(
        self,
        *,
        names: Sequence[str] | None,
        condition: Condition | None,
        text: str,
    ) -> list[int]:
        """In the order in which they were added."""
        # As one text: ten thousand rows would set off Python's garbage collector.
        joined = func.aggregate_strings(cast(_c.id, Text), " ")
        query = select(joined).where(IS_OWN, _CONDITIONS[condition])
        if names is not None:
            query = query.where(named_any(self._connection, names))
        for word in text.split()[:10]:
            # SQLite ignores the case of ASCII letters only.
            forms = {word} if word.isascii() else {word, word.lower(), word.upper(), word.title()}
            tests = (c.icontains(one, autoescape=True) for c in (_c.name, _c.url) for one in forms)
            query = query.where(or_(*tests))
        return sorted(map(int, (self._connection.scalar(query) or "").split()))

    def counts(self) -> dict[Condition | None, int]:
        query = select(*(func.count().filter(test) for test in _CONDITIONS.values())).where(IS_OWN)
        return dict(zip(_CONDITIONS, self._connection.execute(query).one(), strict=True))

    def changes_since(self, ids: Sequence[int], starts: Sequence[datetime]) -> dict[int, list[int]]:
        """For each subscription that has any, its number of changes since each of the moments.

        A site's are those of its pages.
        """
        item = inbox_items.c
        rows = union_all(
            select(_c.id, _c.id.label("owner")).where(_c.id.in_(ids)),
            select(_c.id, _c.site_id).where(_c.site_id.in_(ids)),
        ).subquery()
        query = (
            select(rows.c.owner, *(func.count().filter(item.detected_at >= s) for s in starts))
            .where(item.subscription_id == rows.c.id, item.detected_at >= min(starts))
            .group_by(rows.c.owner)
        )
        return {row[0]: list(row[1:]) for row in self._connection.execute(query)}
