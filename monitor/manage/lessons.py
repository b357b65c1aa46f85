"""Readers teach a subscription what is noise, and what must always be reported."""

from collections.abc import Sequence
from dataclasses import replace

from monitor.content.noise.lessons import (
    Lesson,
    LessonKind,
    as_unit,
    caught_up,
    noise_patterns,
    report_pattern,
)
from monitor.content.noise.patterns import Pattern
from monitor.domain.changes import ChangeUnit, Ignored, came_or_went
from monitor.domain.errors import UsageError, no_such
from monitor.domain.spots import pages_with
from monitor.history.prices import ruled_by_prices
from monitor.pipeline.spots import wording_of
from monitor.runtime.runtime import Runtime
from monitor.store.checks import LoggedCheck
from monitor.store.database import Transaction
from monitor.store.lessons import Lessons
from monitor.store.spots import DOUBTFUL, Spots, SpotScope
from monitor.store.stories import Stories

MOST_UNITS = 100
_MOST_CHECKS_FOLLOWED = 1000
_LONGEST_BLOCK = 20_000
_RULED_BY_PRICES = "that follows the subscription's `when`, `track` and `prices`, and not lessons"


def mark_noise(runtime: Runtime, change_id: int, units: Sequence[int] | None = None) -> Lesson:
    """Hide the like of the units at these positions from now on, or else of all that it can."""
    with runtime.database.read() as tx:
        change, check = tx.changes.get(change_id), tx.checks.of_change(change_id)
    if change is None or check is None:
        raise no_such("change", change_id)
    if came_or_went(change.notices):
        raise UsageError("a page that came or went has no edits to learn from")
    ruled = ruled_by_prices(runtime, check, change.units)
    positions = sorted(set(units) if units else set(range(len(change.units))) - ruled)
    if not positions or ruled & set(positions):
        raise UsageError(_RULED_BY_PRICES)
    if len(positions) > MOST_UNITS:
        raise UsageError(f"at most {MOST_UNITS} differences can be marked as noise at once")
    if wrong := [position for position in positions if not 0 <= position < len(change.units)]:
        raise UsageError(f"change {change_id} has no unit {wrong[0]}")
    _refuse_long([change.units[position] for position in positions])
    with runtime.database.read() as tx:
        patterns = noise_patterns(change.units, positions, _earlier_arrivals(tx, check))
        stories = tx.of(Stories)
        is_shared = {*positions} <= {*change.shared.told, *change.shared.untold}
        is_shared |= bool(stories.pages(stories.first_of(change_id)))
    return _teach(runtime, check, "noise", positions, patterns, for_site=is_shared)


def confirm_noise(runtime: Runtime, check_id: int, position: int) -> Lesson:
    """Make the new words of a doubtful difference plain noise from now on."""
    check, doubt = _ignored_at(runtime, check_id, position)
    patterns = noise_patterns([*map(as_unit, check.ignored)], [position], [doubt.old])
    with runtime.database.read() as tx:
        spots = tx.of(Spots).latest(SpotScope(DOUBTFUL, check.subscription_id), None)
    is_shared = any(
        pages_with(spot.examples) > 1
        for spot in spots
        if any(one.wording == wording_of(doubt)[0] for one in spot.examples)
    )
    positions = [position - len(check.ignored)]
    return _teach(runtime, check, "noise", positions, patterns, for_site=is_shared)


def always_report(runtime: Runtime, check_id: int, position: int) -> Lesson:
    """Report whatever happens where a check ignored this difference, from now on."""
    check, ignored = _ignored_at(runtime, check_id, position)
    return _teach(runtime, check, "report", [position], [report_pattern(ignored)], for_site=True)


def can_learn(runtime: Runtime, check: LoggedCheck) -> bool:
    """A topic's results have no place on a page."""
    entry = runtime.catalog.entries.get(check.name)
    return entry is None or entry.subscription.topic is None


def list_lessons(runtime: Runtime, subscription_id: int) -> list[Lesson]:
    """Oldest first."""
    with runtime.database.read() as tx:
        return tx.of(Lessons).of_subscription(subscription_id)


def undo_lesson(runtime: Runtime, lesson_id: int, position: int | None = None) -> None:
    """With `position`, only for that difference, in every lesson that was taught on it."""
    with runtime.database.write() as tx:
        lessons = tx.of(Lessons)
        lesson = lessons.get(lesson_id)
        if lesson is None:
            raise no_such("lesson", lesson_id)
        if position is None:
            lessons.remove(lesson_id)
            return
        check = tx.checks.get(lesson.check_id) if lesson.check_id else None
        if check is None or position not in lesson.positions:
            raise UsageError(f"lesson {lesson_id} has no difference {position}; undo all of it")
        change = tx.changes.get(check.change_id) if check.change_id else None
        for one in lessons.of_check(check.id):
            if one.kind == lesson.kind and position in one.positions:
                rest = tuple(other for other in one.positions if other != position)
                if rest and change:
                    patterns = noise_patterns(change.units, rest, _earlier_arrivals(tx, check))
                    patterns = _held_by(
                        one.subscription_id, check, _up_to_date(tx, check, patterns)
                    )
                    lessons.put(replace(one, positions=rest, patterns=tuple(patterns)))
                else:
                    lessons.remove(one.id)


def _refuse_long(differences: Sequence[ChangeUnit | Ignored]) -> None:
    if any(len(text or "") > _LONGEST_BLOCK for one in differences for text in (one.old, one.new)):
        raise UsageError(
            f"a block of more than {_LONGEST_BLOCK:,} characters cannot be learned from;"
            " use `ignore` or `exclude`"
        )


def _ignored_at(runtime: Runtime, check_id: int, position: int) -> tuple[LoggedCheck, Ignored]:
    with runtime.database.read() as tx:
        check = tx.checks.get(check_id)
    if check is None:
        raise no_such("check", check_id)
    if not 0 <= position < len(check.ignored):
        raise UsageError(f"check {check_id} has no ignored difference {position}")
    if ruled_by_prices(runtime, check, [check.ignored[position]]):
        raise UsageError(_RULED_BY_PRICES)
    _refuse_long([check.ignored[position]])
    return check, check.ignored[position]


def _earlier_arrivals(tx: Transaction, check: LoggedCheck) -> set[str | None]:
    found = tx.of(Lessons).differences_before(check, _MOST_CHECKS_FOLLOWED)
    return {unit.new for units in found for unit in units if unit.new != unit.old}


def _up_to_date(tx: Transaction, check: LoggedCheck, patterns: list[Pattern]) -> list[Pattern]:
    """The page has moved on since an older alert, so the lesson follows it to the present."""
    for units in tx.of(Lessons).differences_after(check, _MOST_CHECKS_FOLLOWED):
        patterns = caught_up(patterns, units)
    return patterns


def _held_by(owner: int, check: LoggedCheck, patterns: list[Pattern]) -> list[Pattern]:
    return [replace(one, on_any_page=owner != check.subscription_id) for one in patterns]


def _teach(
    runtime: Runtime,
    check: LoggedCheck,
    kind: LessonKind,
    positions: list[int],
    patterns: list[Pattern],
    *,
    for_site: bool,
) -> Lesson:
    """Teaching the same thing twice, as a double click does, gives one lesson.

    With `for_site`, what is taught on a page of a site holds for all of its pages.
    """
    if not can_learn(runtime, check):
        raise UsageError("a topic takes no lessons; use `keywords` or `exclude_keywords`")
    with runtime.database.read() as tx:
        (page,) = tx.subscriptions.by_ids([check.subscription_id])
        owner = (for_site and page.site_id) or page.id
        patterns = _held_by(owner, check, _up_to_date(tx, check, patterns))
    with runtime.database.write() as tx:
        lessons = tx.of(Lessons)
        taught = lessons.of_subscription(check.subscription_id)
        for known in taught:
            if (known.check_id, known.kind, list(known.positions)) == (check.id, kind, positions):
                if all(other.kind == kind for other in taught if other.id > known.id):
                    return known
                # It must become the latest to win again.
                lessons.remove(known.id)
        now = runtime.clock.now()
        return lessons.add(owner, now, kind, check.id, positions, patterns)
