"""Follows the block that a lesson was taught on, while it and its neighbours change."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from monitor.content.memory import fingerprint
from monitor.content.noise.patterns import (
    Pattern,
    are_alike,
    covers,
    heading_of,
    is_under,
    likeness,
    share_a_place,
    trail_of,
    was_marked,
)
from monitor.content.noise.shapes import (
    clauses,
    fits,
    fixed_clauses,
    is_anchored,
    is_free,
    keeps_frame,
)
from monitor.domain.changes import ChangeUnit

_MOST_NAMES = 12
_NOTHING = fingerprint("")


def follow(
    pattern: Pattern, units: Sequence[ChangeUnit]
) -> tuple[dict[int, tuple[str, str]], Pattern]:
    """The differences that are of the pattern's own block, each with what the block said before
    and after; and the pattern as it stands after them."""
    pattern = _placed(pattern, units) if pattern.on_any_page else pattern
    headings = pattern.heading, _heading_after(pattern.heading, units)
    pattern = replace(pattern, heading=headings[1])
    if pattern.form in ("field", "presence"):
        return {}, pattern
    gone = _find_gone(pattern, units, headings)
    arrivals = _arrivals(pattern, units, gone)
    known = [at for at in arrivals if len(arrivals) == 1 or _is_known(pattern, units[at].new or "")]
    come = known[0] if len(known) == 1 else None
    if (last := gone if come is None else come) is None:
        return {}, pattern
    old = "" if gone is None else units[gone].old or ""
    new = "" if come is None else units[come].new or ""
    spot = units[last].spot or pattern.spot
    if pattern.form == "ignored":
        spot = tuple(dict.fromkeys([*spot, *pattern.spot]))[:_MOST_NAMES]
    is_stranger = not new or (is_free(pattern.shape) and not keeps_frame(pattern.shape, new))
    trail = () if arrivals and is_stranger and pattern.form != "ignored" else trail_of(new)
    heading = heading_of(units[last]) or pattern.heading
    followed = replace(pattern, heading=heading, trail=trail, spot=spot)
    # A block that was found by its place alone may be a neighbour, so it is reported once more.
    if old and not (_said_last(pattern, old) or _is_known(pattern, old) or _is_known(pattern, new)):
        return {}, followed
    # Where the block was paired with a newcomer beside it, that difference is the newcomer's.
    own = [at for at in (gone, come) if at is not None and (at == come or not units[at].new)]
    return dict.fromkeys(own, (old, new)), followed


def _placed(pattern: Pattern, units: Sequence[ChangeUnit]) -> Pattern:
    """On each page of a site, the same block stands under another heading."""
    for unit in sorted(units, key=lambda unit: not share_a_place(pattern.spot, unit.spot)):
        here = replace(pattern, heading=heading_of(unit), spot=unit.spot, on_any_page=False)
        if covers(here, unit) or (unit.old and _said_last(pattern, unit.old)):
            return here
    return pattern


def replacement(units: Sequence[ChangeUnit], position: int) -> tuple[int, ...]:
    """This position; or where just one block went and one came in its place, those two."""
    unit = units[position]
    if unit.kind == "changed":
        return (position,)
    pair: list[int] = []
    for kind in ("deleted", "added"):
        beside = (at for at, one in enumerate(units) if one.kind == kind and _is_beside(unit, one))
        if len(found := [*islice(beside, 2)]) != 1:
            return (position,)
        pair += found
    return tuple(pair)


def _heading_after(heading: str | None, units: Sequence[ChangeUnit]) -> str | None:
    for position, unit in enumerate(units):
        if unit.old and unit.old == heading:
            return units[replacement(units, position)[-1]].new
    return heading


def _find_gone(
    pattern: Pattern, units: Sequence[ChangeUnit], headings: Iterable[str | None]
) -> int | None:
    """The difference that changed the block or took it away. A neighbour shares its spot, so it is
    known by what it last said; and only failing that by its place or its shape."""
    near = [
        (position, unit)
        for position, unit in enumerate(units)
        if unit.old and unit.old != unit.new and _is_near(pattern, unit, headings)
    ]
    for position, unit in near:
        if _said_last(pattern, unit.old or ""):
            return position
    return next((at for at, _ in near if _has_taken_over(pattern, units, at)), None)


def _is_near(pattern: Pattern, unit: ChangeUnit, headings: Iterable[str | None]) -> bool:
    """Under the heading, old or new; and in the spot, unless its own words name the block."""
    is_in_spot = share_a_place(pattern.spot, unit.spot)
    is_named = is_anchored(pattern.shape) or is_free(pattern.shape)
    if not (is_in_spot or is_named or not (pattern.spot and unit.spot)):
        return False
    return not (pattern.heading and unit.heading) or any(is_under(one, unit) for one in headings)


def _has_taken_over(pattern: Pattern, units: Sequence[ChangeUnit], position: int) -> bool:
    """Whether this is the block, though what it last said is not known."""
    unit, shape = units[position], pattern.shape
    old, is_in_place = unit.old or "", _is_in_place(pattern, unit)
    if pattern.form == "ignored" and pattern.spot:
        return is_in_place
    is_lost = not pattern.trail or _NOTHING in pattern.trail
    if is_anchored(shape) and (is_lost or not (pattern.spot and is_free(shape))):
        return fits(shape, old) and is_under(pattern.heading, unit)
    is_in_place |= is_lost and share_a_place(pattern.spot, unit.spot)
    if not (is_in_place and is_free(shape) and set(fixed_clauses(shape)) <= set(clauses(old))):
        return False
    # A rotating line is replaced, whereas a paragraph that came to stand there is touched up.
    new = units[replacement(units, position)[-1]].new
    return new is not None and (is_anchored(shape) or not are_alike(old, new))


def _arrivals(pattern: Pattern, units: Sequence[ChangeUnit], gone: int | None) -> list[int]:
    """The differences that may say what stands in the block's place now."""
    added = [position for position, unit in enumerate(units) if not unit.old]
    if gone is not None:
        beside = [at for at in added if _is_beside(units[gone], units[at])]
        return [gone, *beside] if units[gone].new else beside
    if _NOTHING not in pattern.trail:
        return []
    return [at for at in added if _has_returned(pattern, units[at])]


def _has_returned(pattern: Pattern, unit: ChangeUnit) -> bool:
    """What would be reported in an empty place is a block of its own, and is not followed."""
    text = unit.new or ""
    if _is_known(pattern, text):
        return _is_near(pattern, unit, [pattern.heading])
    if pattern.form == "ignored":
        return share_a_place(pattern.spot, unit.spot)
    return _is_in_place(pattern, unit) and likeness(pattern, "", text) is not None


def _is_in_place(pattern: Pattern, unit: ChangeUnit) -> bool:
    """Between both of the same neighbours, and not just beside one."""
    return bool(unit.spot) and set(unit.spot) <= set(pattern.spot)


def _said_last(pattern: Pattern, text: str) -> bool:
    bare, whole = trail_of(text)
    return whole in pattern.trail[-2:] or bare in pattern.trail[-1:]


def _is_known(pattern: Pattern, text: str) -> bool:
    shape = pattern.shape
    if (is_anchored(shape) or not is_free(shape)) and fits(shape, text):
        return True
    return was_marked(pattern, clauses(text))


def _is_beside(unit: ChangeUnit, other: ChangeUnit) -> bool:
    if unit.spot and other.spot:
        return share_a_place(unit.spot, other.spot)
    return heading_of(unit) == heading_of(other)
