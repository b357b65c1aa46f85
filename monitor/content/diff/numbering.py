"""The numbers before clauses and list entries, which shift when one is put in or taken out."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from monitor.content.page import Block
from monitor.text.facts import DATE, is_bare_value, is_date, pattern

_NUMBERED = re.compile(
    r"(?:[(（#第]|§ ?|(?:Article|Section|Clause|Step) )?(?:\d+\.)*"
    r"(\d{1,4}(?=[.)）、条章: ])|(?:[a-zA-Z]|[ivx]{2,5})(?=[.)])"
    r"|[一二三四五六七八九十]{1,3}(?=[）、条章]))"
    r"[.)）、条章:]?[ |]*"
)
_SECTION = re.compile(r"(\d{1,3}(?:\.\d{1,3})*)([.)）、]?) ?(?=[^\W\d]|[\"“‘'«(（【《])")
_LONGEST_VALUE = 24
_CHINESE = "一二三四五六七八九"
_ROMAN = [
    tens + units
    for tens in ("", "x", "xx")
    for units in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]


class Numbered(NamedTuple):
    values: set[int]
    """More than one where it is ambiguous: "i" is 1 or 9."""
    rest: str


def counted(blocks: Sequence[Block]) -> dict[Block, str]:
    """The text after the number, for blocks whose numbers count up from one.

    That tells numbering from a quantity or a year at the start of a line.
    """
    found = {}
    reached: set[tuple[str, int]] = set()
    for block in blocks:
        values, rest = split_number(block.text) or ((), "")
        for value in values:
            if value == 1 or (block.location, value - 1) in reached:
                reached.add((block.location, value))
                found[block] = rest
    return found


def split_number(text: str) -> Numbered | None:
    match = _NUMBERED.match(text)
    if not match or match.end() == len(text):
        return None
    # "3 days" is an amount, where "3. Days", "3 | Days" and "3.1 Days" are numbered.
    if match[0].rstrip().isdigit() or pattern(DATE).match(text):
        return None
    return Numbered(_values(match[1].lower()), text[match.end() :])


def section_number(text: str) -> tuple[int, ...]:
    """(4, 2) for "4.2 Refunds", and (4,) for "4. Payment"."""
    match = _SECTION.match(text)
    if not match or not (match[2] or "." in match[1]) or is_date(text):
        return ()
    return tuple(map(int, match[1].split(".")))


def without_number(text: str) -> str:
    if match := _SECTION.match(text):
        return text[match.end() :] if section_number(text) else text
    numbered = None if text[:1].isdigit() else split_number(text)
    return numbered.rest if numbered else text


def bare_values(blocks: Sequence[Block]) -> set[Block]:
    """Numbers and states. "2.5 GB" is one, but "2.5 Fees" after "2. Payment" is a title."""
    found, chapter = set(), None
    for block in blocks:
        text = block.text
        if len(text) > _LONGEST_VALUE and not text[0].isdigit():
            continue
        number = section_number(text)
        if len(number) == 1:
            chapter = number[0]
        elif block.kind == "text" and is_bare_value(text) and chapter not in number[:1]:
            found.add(block)
    return found


def _values(number: str) -> set[int]:
    if number.isdecimal():
        return {int(number)}
    if not number.isascii():
        tens, ten, units = number.rpartition("十")
        value = _CHINESE.find(units) + 1 if units else 0
        return {value + 10 * (_CHINESE.find(tens) + 1) if ten else value}
    values = {_ROMAN.index(number)} if number in _ROMAN else set()
    return values | {ord(number) - ord("a") + 1} if len(number) == 1 else values
