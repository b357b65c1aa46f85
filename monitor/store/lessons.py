"""What readers have taught each subscription."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import ColumnElement, select

from monitor.content.noise.lessons import Lesson, LessonKind, as_unit
from monitor.content.noise.patterns import Pattern
from monitor.domain.changes import ChangeUnit, Ignored
from monitor.store.checks import LoggedCheck
from monitor.store.repository import Repository, decode, encode
from monitor.store.subscriptions import belongs_to, owner_of
from monitor.store.tables import changes, checks, lessons

_c = lessons.c
_Patterns = tuple[Pattern, ...]


class Lessons(Repository):
    def add(
        self,
        subscription_id: int,
        at: datetime,
        kind: LessonKind,
        check_id: int,
        positions: Sequence[int],
        patterns: Sequence[Pattern],
    ) -> Lesson:
        lesson_id = self._insert(
            lessons,
            subscription_id=subscription_id,
            created_at=at,
            kind=kind,
            check_id=check_id,
            positions=list(positions),
            patterns=encode(_Patterns, tuple(patterns)),
        )
        return self._list(_c.id == lesson_id)[0]

    def get(self, lesson_id: int) -> Lesson | None:
        return next(iter(self._list((_c.id == lesson_id) & _c.copy_of.is_(None))), None)

    def of_subscription(self, subscription_id: int) -> list[Lesson]:
        """Oldest first. A site's include its pages', and a page's include its site's."""
        of_site = _c.subscription_id == owner_of(subscription_id)
        return self._list(
            (belongs_to(_c.subscription_id, subscription_id) | of_site) & _c.copy_of.is_(None)
        )

    def in_force(self, page_id: int, site_id: int | None) -> list[Lesson]:
        """Oldest first. Each of the site's stands as it has followed its block on this page."""
        if site_id is None:
            return self._list(_c.subscription_id == page_id)
        copies = select(_c.copy_of, _c.patterns).where(_c.subscription_id == page_id)
        followed = dict(self._connection.execute(copies).all())
        return [
            replace(one, patterns=decode(_Patterns, followed[one.id]))
            if one.id in followed
            else one
            for one in self._list(_c.subscription_id.in_([page_id, site_id]) & _c.copy_of.is_(None))
        ]

    def of_check(self, check_id: int) -> list[Lesson]:
        return self._list(_c.check_id == check_id)

    def revise(self, lesson: Lesson, page_id: int) -> None:
        """Store what a check made of it, unless a reader has undone a part of it meanwhile."""
        stored = self.get(lesson.id)
        if not stored or stored.positions != lesson.positions:
            return
        if lesson.subscription_id == page_id:
            self.put(lesson)
            return
        own = {"subscription_id": page_id, "copy_of": lesson.id}
        self._connection.execute(lessons.delete().filter_by(**own))
        self._insert(
            lessons,
            **own,
            created_at=lesson.created_at,
            kind=lesson.kind,
            positions=[],
            patterns=encode(_Patterns, lesson.patterns),
        )

    def put(self, lesson: Lesson) -> None:
        values = {"positions": [*lesson.positions], "patterns": encode(_Patterns, lesson.patterns)}
        self._connection.execute(lessons.update().where(_c.id == lesson.id), values)
        self._connection.execute(lessons.delete().where(_c.copy_of == lesson.id))

    def differences_after(self, check: LoggedCheck, limit: int) -> list[list[ChangeUnit]]:
        """What each later check of its subscription found: of the latest `limit`, oldest first."""
        return self._differences(check, checks.c.id > check.id, limit)

    def differences_before(self, check: LoggedCheck, limit: int) -> list[list[ChangeUnit]]:
        return self._differences(check, checks.c.id < check.id, limit)

    def remove(self, lesson_id: int) -> None:
        self._connection.execute(lessons.delete().where(_c.id == lesson_id))

    def _differences(
        self, check: LoggedCheck, condition: ColumnElement[bool], limit: int
    ) -> list[list[ChangeUnit]]:
        query = (
            select(changes.c.units, checks.c.ignored)
            .select_from(checks.outerjoin(changes, changes.c.id == checks.c.change_id))
            .where(checks.c.subscription_id == check.subscription_id, condition)
            .order_by(checks.c.id.desc())
            .limit(limit)
        )
        return [
            [*decode(list[ChangeUnit], units or []), *map(as_unit, decode(list[Ignored], ignored))]
            for units, ignored in reversed(self._connection.execute(query).all())
        ]

    def _list(self, condition: ColumnElement[bool]) -> list[Lesson]:
        return [
            Lesson(
                row.id,
                row.subscription_id,
                row.created_at,
                row.kind,
                row.check_id,
                tuple(row.positions),
                decode(_Patterns, row.patterns),
            )
            for row in self._connection.execute(select(lessons).where(condition).order_by(_c.id))
        ]
