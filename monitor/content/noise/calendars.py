"""Tells a day or a slot that has only passed from one that was booked or freed."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import takewhile

from monitor.content.noise.difference import Difference
from monitor.content.noise.reasons import TIME_PASSED, Sign
from monitor.content.page import Block
from monitor.content.read.states import DISABLED, PAST
from monitor.text.vocabulary import words

Cell = tuple[Block, int]
"""A word of a block, by its position."""

_WORD = re.compile(r"([^\s|]+)((?: \([a-z ]+\))*)")
_SHUT = re.compile(rf"\((?:{DISABLED}|not available)\)")
_OPEN = re.compile(r"$| \((?:available|free|open|bookable|vacant)\)")
_SHORTEST_MONTH = [str(day) for day in range(1, 29)]


def passed_time(
    differences: Sequence[Difference], blocks: Sequence[Block], today: date | None
) -> dict[Difference, Sign]:
    """The differences in which nothing else happened. `blocks` are those of the new page."""
    shut = {one: cells for one in differences if (cells := _newly_shut(one)) is not None}
    unexplained = {cell for cells in shut.values() for cell in cells}
    run = _shut_days(blocks) if unexplained else {}
    days = sorted(run[cell] for cell in unexplained if cell in run)
    sign = _sign(days, today) if days else None
    found = {one: Sign(TIME_PASSED, True) for one, cells in shut.items() if not cells}
    if sign:
        found |= {one: sign for one, cells in shut.items() if cells and cells <= run.keys()}
    return found


def _newly_shut(one: Difference) -> set[Cell] | None:
    """What became unavailable without being marked as past. None if anything else differs."""
    old, new = one.old, one.new
    if not (old and new and (PAST in new.text or _SHUT.search(new.text))):
        return None
    was, now = _WORD.findall(old.text), _WORD.findall(new.text)
    if len(was) != len(now) or was == now:
        return None
    cells = set()
    for at, ((word, state), after) in enumerate(zip(was, now, strict=True)):
        is_wordless = after[0] == PAST and word in words("marked_states", "slot_states")
        if (word, state) == after or is_wordless or (word == after[0] and f"({PAST})" in after[1]):
            continue
        if word != after[0] or not _SHUT.search(after[1]):
            return None
        cells.add((new, at))
    return cells


def _shut_days(blocks: Sequence[Block]) -> dict[Cell, int]:
    """The days from the first of the page's first month up to the first that can be booked."""
    days = [
        ((block, at), word, state)
        for block in blocks
        for at, (word, state) in enumerate(_WORD.findall(block.text))
        if len(word) <= 2 and word.isdecimal()
    ]
    numbers = [word.lstrip("0") for _, word, _ in days]
    starts = (at for at in range(len(days)) if numbers[at : at + 28] == _SHORTEST_MONTH)
    run = takewhile(lambda day: not _OPEN.match(day[2]), days[next(starts, len(days)) :])
    return {cell: int(word) for cell, word, _ in run}


def _sign(days: list[int], today: date | None) -> Sign | None:
    """The first free day may also have been booked, and only the date tells which it was."""
    if today and days[-1] in (today.day, yesterday := (today - timedelta(days=1)).day):
        return Sign(TIME_PASSED, days == [yesterday])
    is_next = len(days) == 1 and 1 < days[0] < (today.day if today else 32)
    return Sign(TIME_PASSED) if is_next else None
