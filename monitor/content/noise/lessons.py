"""Turns a reader's verdict on one difference into a pattern that knows the next of its kind.

Patterns that hide are narrow and those that report are wide, as a missed change costs more than
a false alert. They are stored as JSON: a new field needs a default, and none may be renamed.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from monitor.content.memory import fingerprint
from monitor.content.noise.shapes import (
    Shape,
    Slot,
    fits,
    is_anchored,
    shape_of_edit,
    shape_of_text,
)
from monitor.content.page import SEPARATOR
from monitor.domain.changes import ChangeKind, ChangeUnit, Differences, Ignored
from monitor.text.facts import terms

LessonKind = Literal["noise", "report"]
Taught = Literal["report", "noise", "unlike"]
"""`unlike`: it stands where noise was marked, but is not like what was marked."""
MARKED_AS_NOISE = "marked as noise"

_TRAIL = 8
_EXAMPLE = 300
_ALIKE = 60


@dataclass(frozen=True, slots=True)
class Pattern:
    form: Literal["edit", "field", "replaced", "presence", "ignored"]
    """`edit`: a block's slots get new values. `field`: so do one field's, in any listing item.
    `replaced`: one block is replaced, and is known only by what it last said. `presence`: a block
    comes or goes. `ignored`: a difference that is to be reported after all."""
    shape: Shape
    old: str | None
    new: str | None
    """With `old`, the start of the example."""
    heading: str | None = None
    reason: str | None = None
    trail: tuple[str, ...] = ()
    """Hashes of what a replaced block said. Several, as a check may be cut off and repeated."""


@dataclass(frozen=True, slots=True)
class Lesson:
    id: int
    subscription_id: int
    created_at: datetime
    kind: LessonKind
    check_id: int | None
    """The check that it was taught on, for as long as that is kept."""
    positions: tuple[int, ...]
    """Among that check's units for `noise`, among its ignored differences for `report`."""
    patterns: tuple[Pattern, ...]


def consult(
    lessons: Sequence[Lesson],
    units: Sequence[ChangeUnit],
    reasons: Sequence[str | None],
    hide: Callable[[str], str],
) -> tuple[list[Taught | None], tuple[Lesson, ...]]:
    """What readers have said of each difference, and the lessons that have changed by it.

    `reasons` says why each would be ignored without lessons. Where two disagree, "report" wins.
    """
    masked = [_masked(unit, hide) for unit in units]
    loud = [position for position, reason in enumerate(reasons) if reason is None]
    found, revised = _find_all_noise(lessons, [masked[position] for position in loud])
    hidden = {loud[position] for position in found}
    wanted = [one for lesson in lessons if lesson.kind == "report" for one in lesson.patterns]
    said: list[Taught | None] = []
    for position, unit in enumerate(masked):
        reason = MARKED_AS_NOISE if position in hidden else reasons[position]
        if reason and any(is_wanted(one, Ignored(reason, unit.old, unit.new)) for one in wanted):
            said.append("report")
        else:
            said.append("noise" if position in hidden else None)
    return said, revised


def apply_lessons(
    found: Differences, lessons: Sequence[Lesson], hide: Callable[[str], str]
) -> tuple[Differences, tuple[Lesson, ...]]:
    if not lessons:
        return found, ()
    units = [*found.changes, *map(_as_unit, found.ignored)]
    reasons = [*(None for _ in found.changes), *(one.reason for one in found.ignored)]
    said, revised = consult(lessons, units, reasons, hide)
    changes, ignored = [], []
    for unit, reason, taught in zip(units, reasons, said, strict=True):
        if taught == "report" or not (taught or reason):
            changes.append(unit)
        else:
            why = MARKED_AS_NOISE if taught else reason or ""
            ignored.append(Ignored(why, unit.old, unit.new, taught == "unlike", spot=unit.spot))
    return found.sorted_into(changes, ignored), revised


def _find_all_noise(
    lessons: Sequence[Lesson], units: Sequence[ChangeUnit]
) -> tuple[set[int], tuple[Lesson, ...]]:
    hidden: set[int] = set()
    revised = []
    for lesson in lessons:
        if lesson.kind == "noise":
            found = [find_noise(pattern, units) for pattern in lesson.patterns]
            hidden.update(*(positions for positions, _ in found))
            if (patterns := tuple(pattern for _, pattern in found)) != lesson.patterns:
                revised.append(replace(lesson, patterns=patterns))
    return hidden, tuple(revised)


def _masked(unit: ChangeUnit, hide: Callable[[str], str]) -> ChangeUnit:
    old, new, heading = (text and hide(text) for text in (unit.old, unit.new, _heading(unit)))
    return replace(unit, old=old, new=new, heading=heading, marked_heading=None)


def _heading(unit: ChangeUnit) -> str | None:
    """The heading that the markup names. An implied one is a guess, and may be the noise itself."""
    return unit.heading if unit.marked_heading is None else unit.marked_heading or None


def _as_unit(difference: Ignored) -> ChangeUnit:
    old, new = difference.old, difference.new
    kind: ChangeKind = "changed" if old and new else "added" if new else "deleted"
    return ChangeUnit(kind, old, new, spot=difference.spot)


def noise_patterns(units: Sequence[ChangeUnit]) -> list[Pattern]:
    units = [_masked(unit, str) for unit in units]
    swaps = list(_swaps(units))
    swapped = {position for pair in swaps for position in pair}
    patterns = [
        _replaced(units[gone].old or "", units[come].new or "", units[come].heading)
        for gone, come in swaps
    ]
    patterns += [_noise(unit) for position, unit in enumerate(units) if position not in swapped]
    return list({(one.form, one.shape, one.heading, one.trail): one for one in patterns}.values())


def report_pattern(ignored: Ignored) -> Pattern:
    old, new = ignored.old, ignored.new
    shape = shape_of_edit(old, new) if old and new else ()
    return Pattern("ignored", shape, _start(old), _start(new), reason=ignored.reason)


def find_noise(pattern: Pattern, units: Sequence[ChangeUnit]) -> tuple[set[int], Pattern]:
    """The positions of the units that it hides, and the pattern as it stands after them."""
    if pattern.form != "replaced":
        return {i for i, unit in enumerate(units) if _hides(pattern, unit)}, pattern
    edits = ((i, i) for i, unit in enumerate(units) if unit.kind == "changed")
    for gone, come in (*edits, *_swaps(units)):
        old, new = units[gone].old or "", units[come].new or ""
        is_there = _is_under(pattern, units[come]) and fingerprint(old) in pattern.trail
        if is_there and fits(pattern.shape, new):
            trail = (*pattern.trail, fingerprint(new))[-_TRAIL:]
            return {gone, come}, replace(pattern, trail=trail)
    return set(), pattern


def is_wanted(pattern: Pattern, ignored: Ignored) -> bool:
    """Whether a pattern from `report_pattern` asks for this difference."""
    from rapidfuzz.fuzz import ratio

    if not set(ignored.reason.split(", ")) & set((pattern.reason or "").split(", ")):
        return False
    if not (pattern.old and pattern.new):
        return (not ignored.old, not ignored.new) == (not pattern.old, not pattern.new)
    texts = [text for text in (ignored.old, ignored.new) if text]
    if is_anchored(pattern.shape) and any(fits(pattern.shape, text) for text in texts):
        return True
    example = _without_figures(pattern.new)
    return any(ratio(example, _without_figures(text[:_EXAMPLE])) >= _ALIKE for text in texts)


def _noise(unit: ChangeUnit) -> Pattern:
    old, new = unit.old or "", unit.new or ""
    example = _start(unit.old), _start(unit.new)
    is_item = unit.title and (unit.form == "item" or not (unit.form == "row" or unit.columns))
    if unit.kind != "changed":
        # Linked items that differ only in a number are different items: "Notice 14", "Notice 15".
        shape = (old or new,) if is_item else shape_of_text(old or new)
        return Pattern("presence", shape, *example, unit.heading)
    if is_item and (field := _edited_field(old, new)) and not terms(" ".join(field)):
        shape = shape_of_edit(*field)
        is_count = all(part.kind == "number" for part in shape if isinstance(part, Slot))
        if is_count and is_anchored(shape) and unit.title not in field:
            return Pattern("field", shape, *example, unit.heading)
    shape = shape_of_edit(old, new)
    if is_anchored(shape):
        return Pattern("edit", shape, *example, unit.heading)
    return _replaced(old, new, unit.heading)


def _replaced(old: str, new: str, heading: str | None) -> Pattern:
    shape = shape_of_edit(old, new)
    if any(isinstance(part, Slot) and part.kind == "words" for part in shape):
        shape = _loosened(shape, old, new)
    trail = (fingerprint(old), fingerprint(new))
    return Pattern("replaced", shape, _start(old), _start(new), heading, trail=trail)


def _loosened(shape: Shape, old: str, new: str) -> Shape:
    """What two unrelated texts share, such as a full stop, the third need not."""
    slots = [part for part in shape if isinstance(part, Slot)]
    facts = any(slot.facts for slot in slots) or bool(terms(f"{old} {new}"))
    return (Slot("words", 6 * max(len(old), len(new)), facts),)


def _is_under(pattern: Pattern, unit: ChangeUnit) -> bool:
    """A stored pattern may know a CSV's header row as its heading."""
    if pattern.heading and unit.columns and not unit.heading:
        return f"{pattern.heading}{SEPARATOR}".startswith(SEPARATOR.join(unit.columns) + SEPARATOR)
    return unit.heading == pattern.heading


def _hides(pattern: Pattern, unit: ChangeUnit) -> bool:
    old, new = unit.old or "", unit.new or ""
    if not _is_under(pattern, unit) or (unit.kind == "changed") == (pattern.form == "presence"):
        return False
    if pattern.form == "presence":
        return fits(pattern.shape, old or new)
    sides = _edited_field(old, new) if pattern.form == "field" else (old, new)
    return sides is not None and all(fits(pattern.shape, side) for side in sides)


def _edited_field(old: str, new: str) -> tuple[str, str] | None:
    """If the two differ in just one field, that field of each."""
    was, now = old.split(SEPARATOR), new.split(SEPARATOR)
    edited = [pair for pair in zip(was, now, strict=False) if pair[0] != pair[1]]
    return edited[0] if len(was) == len(now) > 1 and len(edited) == 1 else None


def _swaps(units: Sequence[ChangeUnit]) -> Iterator[tuple[int, int]]:
    """Where exactly one block went and one came under a heading."""
    found: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for position, unit in enumerate(units):
        found[unit.heading, unit.kind].append(position)
    for (heading, kind), gone in found.items():
        come = found.get((heading, "added"), [])
        if kind == "deleted" and len(gone) == len(come) == 1:
            yield gone[0], come[0]


def _without_figures(text: str) -> str:
    return re.sub(r"\d[\d.,:]*", "#", text)


def _start(text: str | None) -> str | None:
    return text and text[:_EXAMPLE]
