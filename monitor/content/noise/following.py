"""Follows the block that a lesson was taught on, while it and its neighbours change."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from monitor.content.memory import fingerprint
from monitor.content.noise.patterns import (
    Pattern,
    are_alike,
    heading_of,
    is_under,
    likeness,
    share_a_place,
    trail_of,
    was_marked,
)
from monitor.content.noise.shapes import (
    Shape,
    clauses,
    fits,
    fixed_clauses,
    is_anchored,
    is_free,
)
from monitor.domain.changes import ChangeUnit

_MOST_NAMES = 12
_NOTHING = fingerprint("")


def follow(
    pattern: Pattern, units: Sequence[ChangeUnit]
) -> tuple[dict[int, tuple[str, str]], Pattern]:
    """The differences that are of the pattern's own block, each with what the block said before
    and after; and the pattern as it stands after them."""
    headings = pattern.heading, _heading_after(pattern.heading, units)
    pattern = replace(pattern, heading=headings[1])
    if pattern.form in ("field", "presence"):
        return {}, pattern
    gone = _find_gone(pattern, units, headings)
    if gone is None and _NOTHING not in pattern.trail:
        return {}, pattern
    come = _find_come(pattern, units, gone)
    if (last := gone if come is None else come) is None:
        return {}, pattern
    old = "" if gone is None else units[gone].old or ""
    new = "" if come is None else units[come].new or ""
    if gone is None and not _may_return(pattern, new):
        return {}, pattern
    # Where the block was paired with a newcomer beside it, that difference is the newcomer's.
    own = [at for at in (gone, come) if at is not None and (at == come or not units[at].new)]
    spot = units[last].spot or pattern.spot
    if pattern.form == "ignored":
        spot = tuple(dict.fromkeys([*spot, *pattern.spot]))[:_MOST_NAMES]
    heading = heading_of(units[last]) or pattern.heading
    followed = replace(pattern, heading=heading, trail=trail_of(new), spot=spot)
    return dict.fromkeys(own, (old, new)), followed


def replacement(units: Sequence[ChangeUnit], position: int) -> tuple[int, ...]:
    """This position; or where just one block went and one came in its place, those two."""
    unit = units[position]
    if unit.kind != "changed":
        beside = [at for at, other in enumerate(units) if _is_beside(unit, other)]
        gone, come = ([at for at in beside if units[at].kind == k] for k in ("deleted", "added"))
        if len(gone) == len(come) == 1:
            return gone[0], come[0]
    return (position,)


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
        bare, whole = trail_of(unit.old or "")
        if whole in pattern.trail[-2:] or bare in pattern.trail[-1:]:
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
    old, is_in_place = unit.old or "", bool(unit.spot) and set(unit.spot) <= set(pattern.spot)
    if pattern.form == "ignored" and pattern.spot:
        return is_in_place
    if is_anchored(shape) and not (pattern.spot and is_free(shape)):
        return fits(shape, old) and is_under(pattern.heading, unit)
    is_in_place |= _NOTHING in pattern.trail and share_a_place(pattern.spot, unit.spot)
    if not (is_in_place and is_free(shape) and _keeps_frame(shape, old)):
        return False
    # A rotating line is replaced, whereas a paragraph that came to stand there is touched up.
    new = units[replacement(units, position)[-1]].new
    return new is not None and (is_anchored(shape) or not are_alike(old, new))


def _find_come(pattern: Pattern, units: Sequence[ChangeUnit], gone: int | None) -> int | None:
    """The difference that says what stands there now. Of several, it must be the one known."""
    here = units[gone] if gone is not None else None
    arrivals = [
        position
        for position, unit in enumerate(units)
        if (unit.new and position == gone)
        or (not unit.old and (_is_beside(here, unit) if here else _has_returned(pattern, unit)))
    ]
    if len(arrivals) > 1:
        arrivals = [at for at in arrivals if _is_known(pattern, units[at].new or "")]
    return arrivals[0] if len(arrivals) == 1 else None


def _has_returned(pattern: Pattern, unit: ChangeUnit) -> bool:
    is_known = _is_near(pattern, unit, [pattern.heading]) and _is_known(pattern, unit.new or "")
    return is_known or share_a_place(pattern.spot, unit.spot)


def _may_return(pattern: Pattern, text: str) -> bool:
    """What is reported in an empty place is a block of its own, and is not followed."""
    if pattern.form == "ignored" or _is_known(pattern, text):
        return True
    return _keeps_frame(pattern.shape, text) and likeness(pattern, "", text) is not None


def _is_known(pattern: Pattern, text: str) -> bool:
    shape = pattern.shape
    if (is_anchored(shape) or not is_free(shape)) and fits(shape, text):
        return True
    return was_marked(pattern, clauses(text))


def _keeps_frame(shape: Shape, text: str) -> bool:
    return set(fixed_clauses(shape)) <= set(clauses(text))


def _is_beside(unit: ChangeUnit, other: ChangeUnit) -> bool:
    if unit.spot and other.spot:
        return share_a_place(unit.spot, other.spot)
    return heading_of(unit) == heading_of(other)
