"""Tells records that are built from plain elements, such as vendors, by their repeated build."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

from monitor.content.page import Block, width

_STOPS = (".", "。", "!", "！", "?", "？", ";", "；", ",", "，")
_DIVIDERS = frozenset("•·∙|｜")
_FIELD = re.compile(r"[^:：.。]{1,30}(?:: |：).")
_BRIEF, _LONGEST_NAME = 600, 80


def are_records(siblings: Sequence[list[Block]], among: int) -> list[bool]:
    """For the lines of some of `among` like elements, whether they are a name and its fields."""
    builds = [_build(lines) for lines in siblings]
    if 2 * sum(map(bool, builds)) <= among:
        return [False] * len(builds)
    counts = Counter(
        build for build, lines in zip(builds, siblings, strict=True) if build and _is_brief(lines)
    )
    # A few that look the part, among many that do not, are paragraphs of a text.
    is_list = 2 * counts.total() > among
    return [is_list and build is not None and counts[build] > 1 for build in builds]


def _build(lines: list[Block]) -> Hashable:
    """What like records share: where the name and the first field stand, and the first label."""
    if len(lines) < 2 or lines[0].kind == "item" or lines[0].level == 1:
        return None
    name, *fields = lines
    if width(name.text) > _LONGEST_NAME or not any(map(str.isalpha, name.text)):
        return None
    if name.text.endswith(_STOPS) and width(name.text) > 30:  # "Tillwright Inc." is a name.
        return None
    if (name.level and len(fields) < 2) or sum(len(line.text) for line in lines) > 2 * _BRIEF:
        return None
    if any(line.level or line.region != name.region for line in fields):
        return None
    rows = [line for line in lines if line.kind == "row"]
    if sum(line.kind == "item" for line in fields) > 1 or any(len(row.cells) != 2 for row in rows):
        return None
    return name.location, fields[0].location, rows[0].cells[0] if rows else None


def _is_brief(lines: list[Block]) -> bool:
    name, *fields = lines
    if any(line.kind == "item" or line.columns for line in fields):
        return False
    prose = [line for line in fields if not _is_field(line, name)]
    # One line may describe it. Right under a heading, or in a list, such lines are clauses.
    may_describe = not (name.level or name.bold or name.text.endswith(_STOPS)) or len(fields) > 2
    if len(prose) > may_describe or any(line.nesting != name.nesting for line in prose):
        return False
    return sum(width(line.text) for line in lines) <= _BRIEF


def _is_field(line: Block, name: Block) -> bool:
    if line.kind == "row" or _FIELD.match(line.text):
        return True
    is_value = width(line.text) <= _LONGEST_NAME and not line.text.endswith(_STOPS)
    return is_value and line.nesting == name.nesting


def without_dividers(lines: list[Block]) -> list[Block]:
    """A bullet between two fields only parts them. Elsewhere it may stand for "yes"."""
    return [
        line
        for at, line in enumerate(lines)
        if line.text not in _DIVIDERS
        or not 0 < at < len(lines) - 1
        or not all(any(map(str.isalpha, lines[at + step].text)) for step in (-1, 1))
    ]


def name_columns(records: Sequence[Block], header: Sequence[Block]) -> None:
    """Give records the names in the lines before them, if the markup sets those off."""
    is_marked = all(line.bold == line.text or "head" in line.location[-60:] for line in header)
    if is_marked and len(header) > 1 and not any(map(str.isdigit, header[-1].text)):
        names = tuple(line.text for line in header)
        for record in records:
            if len(record.cells) == len(names):
                record.columns = names
