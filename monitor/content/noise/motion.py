"""How the figures of a line moved: as a machine moves them, or just up or down."""

import re
from typing import Literal

from monitor.content.noise.difference import Difference
from monitor.content.noise.figures import (
    Figures,
    has_time,
    is_ahead,
    is_moment,
    is_odd_time,
    is_token,
    units_of_time,
)
from monitor.text.facts import has_event, has_word, pattern

Motion = Literal[
    "id", "clock", "time", "date", "timer", "countdown", "quote", "rise", "fall", "edit"
]
"""`time` and `date` tick as a clock does, but a timetable or a queue may do that too.

`edit` is the way that people set figures, however often.
"""

_TIMER = r"\b0[.,]\d\d+ ?(?:s|с|秒)"
_MILLISECONDS = r"\d ?ms\b"
_PUZZLE = r"\b\d\d? ?[+×*−-] ?\d\d? ?[=?]"
_QUOTE = r"[-+−] ?\d+[.,]\d+ ?%|[▲▼↑↓]"
_EXACT = r":\d\d:\d\d|\d{4}"


def motion_of(one: Difference) -> Motion:
    assert one.figures is not None
    block, masks, (was, now) = one.block, one.masks, one.figures
    around = f"{block.heading or ''} {masks.label(block)} {block.text}"
    if all(map(is_token, now.values)) or pattern(_PUZZLE).search(block.text):
        return "edit" if one.is_in_a_table or has_word(around, "releases") else "id"
    if _counts_down(one, was, now):
        return "countdown"
    if any(is_moment(value, masks.language) for value in now.values):
        is_event = has_event(around)
        is_event = is_event or any(is_ahead(value, one.today) for value in now.values)
        return "edit" if is_event else _as_a_clock(one, was, now)
    heading = block.heading if one.in_main else None
    if one.subject.names(f"{masks.label(block)} {now.frame}", heading):
        return "edit"
    timer = _TIMER if one.in_main else f"{_TIMER}|{_MILLISECONDS}"
    if pattern(timer).search(one.said[1]) and not (one.is_in_a_table or one.has_price):
        return "timer"
    if pattern(_QUOTE).search(block.text):
        return "quote"
    return "edit" if not any(now.numbers) else "rise" if was.numbers < now.numbers else "fall"


def _counts_down(one: Difference, was: Figures, now: Figures) -> bool:
    """Waiting times fall too, but in one unit and not by one."""
    if not now.numbers or (now.numbers >= was.numbers and len(now.numbers) >= len(was.numbers)):
        return False
    units = sum(units_of_time(value, one.masks.language) for value in was.values)
    is_one_less = units == 1 and was.numbers[0] - now.numbers[0] == 1
    is_dated = any(number > 1900 for number in was.numbers)
    is_timed = units > 1 or (is_one_less and not has_time(was.values[0]))
    return is_timed and not is_dated and not _is_midnight(was, now)


def _is_midnight(was: Figures, now: Figures) -> bool:
    """A time of day that fell back by most of a day has moved on to the next."""
    return has_time(was.values[0]) and 12 < was.numbers[0] - now.numbers[0] < 24


def _as_a_clock(one: Difference, was: Figures, now: Figures) -> Motion:
    """A timetable has minutes, in a sentence or a table. A clock's date is the next day's."""
    moved = " | ".join(was.values + now.values)
    if one.has_price or len(now.values) > 2:
        return "edit"
    if is_odd_time(moved) and pattern(_EXACT).search(moved):
        return "clock"
    days = (map(int, re.findall(r"\d{1,4}", " ".join(side.values))) for side in (was, now))
    is_next = not has_time(moved) and all(b in (a, a + 1, 1) for a, b in zip(*days, strict=False))
    if one.is_sentence or one.is_in_a_table or not (is_next or is_odd_time(moved)):
        return "edit"
    if not is_next:
        return "time"
    numbers = set(map(int, re.findall(r"\d{1,4}", " ".join(now.values))))
    return "clock" if one.today and {one.today.day, one.today.year} <= numbers else "date"
