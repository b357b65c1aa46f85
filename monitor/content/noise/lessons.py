"""What readers have taught a subscription, and what that says of the differences of a check."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from monitor.content.noise.following import follow, replacement
from monitor.content.noise.patterns import (
    Pattern,
    Taught,
    clause_hashes,
    covers,
    likeness,
    noise_pattern,
    pattern_of,
    share_a_place,
    wants,
)
from monitor.content.noise.shapes import (
    clauses,
    shape_of_edit,
)
from monitor.domain.changes import ChangeKind, ChangeUnit, Ignored

LessonKind = Literal["noise", "report"]
MARKED_AS_NOISE = "marked as noise"

_MOST_CLAUSES = 100


@dataclass(frozen=True, slots=True)
class Lesson:
    id: int
    subscription_id: int
    created_at: datetime
    kind: LessonKind
    check_id: int | None
    """The check that it was taught on, for as long as that is kept."""
    positions: tuple[int, ...]
    """Among that check's units for `noise`, among its ignored differences for `report`.

    Noise that was taught on an ignored difference counts back from the end of those, from -1.
    """
    patterns: tuple[Pattern, ...]


def consult(
    lessons: Sequence[Lesson],
    units: Sequence[ChangeUnit],
    reasons: Sequence[str | None],
    hide: Callable[[str], str],
) -> tuple[list[Taught | None], tuple[Lesson, ...]]:
    """What readers have said of each difference, and the lessons that have changed by it.

    `reasons` says why each would be ignored without lessons. `lessons` come oldest first, and
    where two disagree the later wins.
    """
    said: list[Taught | None] = [None] * len(units)
    masked = [_masked(unit, hide) for unit in units] if lessons else []
    revised = []
    for lesson in lessons:
        patterns = []
        for pattern in lesson.patterns:
            taken, followed = follow(pattern, masked)
            patterns.append(followed)
            for position, unit in enumerate(masked):
                is_hidden = said[position] in ("noise", "unlike")
                if lesson.kind == "report":
                    reason = MARKED_AS_NOISE if is_hidden else None
                    if position in taken or wants(pattern, unit, reasons[position], reason):
                        said[position] = "report"
                elif covers(followed, unit):
                    said[position] = "noise"
                elif position in taken and said[position] != "noise":
                    said[position] = likeness(pattern, *taken[position]) or said[position]
        if tuple(patterns) != lesson.patterns:
            revised.append(replace(lesson, patterns=tuple(patterns)))
    return said, tuple(revised)


def as_unit(difference: Ignored) -> ChangeUnit:
    old, new = difference.old, difference.new
    kind: ChangeKind = "changed" if old and new else "added" if new else "deleted"
    return ChangeUnit(kind, old, new, heading=difference.heading, spot=difference.spot)


def noise_patterns(
    units: Sequence[ChangeUnit], positions: Iterable[int], spared: Collection[str | None] = ()
) -> list[Pattern]:
    """For those that were chosen among the differences of one check.

    A text in `spared` may have been news, so marking what replaced it does not mark it too.
    """
    positions = list(positions)
    patterns = {}
    for position in positions:
        both = replacement(units, position)
        chosen = [units[at] for at in both if at in positions]
        sides = [one.new for one in chosen if one.new]
        sides += [one.old for one in chosen if one.old and not (sides and one.old in spared)]
        pattern = noise_pattern(replace(units[both[-1]], old=units[both[0]].old))
        marked = clause_hashes(pattern, [one for side in sides for one in clauses(side)])
        key = (pattern.shape, pattern.heading) if pattern.form == "field" else both
        patterns[key] = replace(pattern, marked=marked[:_MOST_CLAUSES])
    return list(patterns.values())


def report_pattern(ignored: Ignored) -> Pattern:
    old, new = ignored.old, ignored.new
    shape = shape_of_edit(old, new) if old and new else ()
    return replace(pattern_of("ignored", shape, as_unit(ignored)), reason=ignored.reason)


def is_wanted(pattern: Pattern, ignored: Ignored) -> bool:
    """Whether a pattern from `report_pattern` asks for this difference."""
    return wants(pattern, as_unit(ignored), ignored.reason)


def caught_up(patterns: Iterable[Pattern], units: Sequence[ChangeUnit]) -> list[Pattern]:
    """The patterns as they stand after a check that found these differences."""
    return [follow(pattern, units)[1] for pattern in patterns]


def is_overruled(lesson: Lesson, lessons: Iterable[Lesson]) -> bool:
    """Whether later lessons say the opposite of every block that this one knows."""
    rivals = _rivals(lesson, lessons)
    return all(any(_overrules(rival, own) for rival in rivals) for own in lesson.patterns)


def standing_positions(
    lesson: Lesson, units: Sequence[ChangeUnit], lessons: Sequence[Lesson]
) -> list[int]:
    """Those of its positions of which no later lesson says the opposite."""
    if len(lesson.positions) == 1:
        return [] if is_overruled(lesson, lessons) else [*lesson.positions]
    rivals = _rivals(lesson, lessons)
    return [
        position
        for position in lesson.positions
        if position < len(units)
        and not any(wants(rival, units[position], MARKED_AS_NOISE) for rival in rivals)
    ]


def _rivals(lesson: Lesson, lessons: Iterable[Lesson]) -> list[Pattern]:
    later = [one for one in lessons if one.id > lesson.id and one.kind != lesson.kind]
    return [pattern for one in later for pattern in one.patterns]


def _overrules(later: Pattern, earlier: Pattern) -> bool:
    example = ChangeUnit("changed", earlier.old, earlier.new, spot=earlier.spot)
    if later.form == "ignored" and wants(later, example, MARKED_AS_NOISE):
        return True
    is_same_text = bool(later.trail) and later.trail[-1:] == earlier.trail[-1:]
    return is_same_text and (
        share_a_place(later.spot, earlier.spot) or not (later.spot and earlier.spot)
    )


def _masked(unit: ChangeUnit, hide: Callable[[str], str]) -> ChangeUnit:
    texts = (unit.old, unit.new, unit.heading, unit.marked_heading)
    old, new, heading, marked = (text and hide(text) for text in texts)
    return replace(unit, old=old, new=new, heading=heading, marked_heading=marked)
