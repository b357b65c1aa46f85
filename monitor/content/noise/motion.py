"""How the figures of a line moved: as a machine moves them, or just up or down."""

from typing import Literal

from monitor.content.noise.difference import Difference
from monitor.content.noise.figures import (
    has_time,
    is_ahead,
    is_moment,
    is_odd_time,
    is_token,
    units_of_time,
)
from monitor.text.facts import has_word, pattern

Motion = Literal["id", "clock", "timer", "countdown", "quote", "rise", "fall", "edit"]
"""`edit`: the way that people set figures, however often."""

_TIMER = r"\b(?:0[.,]\d\d+|\d[.,]\d{3,}) ?(?:s|с|秒)|\d ?ms\b"
_PUZZLE = r"\b\d\d? ?[+×*−-] ?\d\d? ?[=?]"
_QUOTE = r"[-+−] ?\d[\d.,]* ?%|[▲▼↑↓]"
_TO_THE_SECOND = r":\d\d:\d\d"


def motion_of(one: Difference) -> Motion:
    assert one.figures is not None
    block, masks, (was, now) = one.block, one.masks, one.figures
    around = f"{block.heading or ''} {masks.label(block)} {block.text}"
    if all(map(is_token, now.values)) or pattern(_PUZZLE).search(block.text):
        return "edit" if has_word(around, "releases") else "id"
    if _counts_down(one):
        return "countdown"
    if any(is_moment(value, masks.language) for value in now.values):
        is_event = has_word(around, "schedules", "obligations", "events")
        is_event = is_event or any(is_ahead(value, one.today) for value in now.values)
        return "clock" if not is_event and _ticks(one) else "edit"
    if masks.is_named(f"{masks.label(block)} {now.frame}", block.heading if one.in_main else None):
        return "edit"
    if pattern(_TIMER).search(one.said[1]) and not (one.is_in_a_table or one.has_price):
        return "timer"
    if pattern(_QUOTE).search(block.text) or (one.has_price and _is_nudged(one)):
        return "quote"
    return "edit" if not any(now.numbers) else "rise" if was.numbers < now.numbers else "fall"


def _counts_down(one: Difference) -> bool:
    """Waiting times fall too, but in one unit and not by one."""
    assert one.figures is not None
    was, now = one.figures
    if not now.numbers or (now.numbers >= was.numbers and len(now.numbers) >= len(was.numbers)):
        return False
    units = sum(units_of_time(value, one.masks.language) for value in was.values)
    is_one_less = (
        units == 1 and was.numbers[0] - now.numbers[0] == 1 and not has_time(was.values[0])
    )
    is_dated = any(number > 1900 for number in was.numbers)
    return (units > 1 or is_one_less) and not is_dated and not _is_midnight(one)


def _is_midnight(one: Difference) -> bool:
    """A time of day that fell back by most of a day has moved on to the next."""
    assert one.figures is not None
    was, now = one.figures
    return has_time(was.values[0]) and 12 < was.numbers[0] - now.numbers[0] < 24


def _ticks(one: Difference) -> bool:
    """A timetable's times are minutes in a sentence or a table. A clock's date is the next day's."""
    assert one.figures is not None
    was, now = one.figures
    moved = " | ".join(was.values + now.values)
    if one.has_price or len(now.values) > 2:
        return False
    is_set_out = one.is_sentence or one.is_in_a_table
    if is_odd_time(moved):
        is_exact = pattern(_TO_THE_SECOND).search(moved) or any(n > 1900 for n in now.numbers)
        return bool(is_exact) or not is_set_out
    steps = [(a, b) for a, b in zip(was.numbers, now.numbers, strict=False) if a != b]
    return bool(steps) and not is_set_out and all(b == a + 1 or b == 1 for a, b in steps)


def _is_nudged(one: Difference) -> bool:
    """Markets move a price by a little, and to odd amounts."""
    assert one.figures is not None
    was, now = (side.numbers[0] for side in one.figures)
    return abs(now - was) * 20 < was and was > 1000 and bool(now % 5 or was % 5)
