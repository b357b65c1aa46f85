"""A change's units as a marked-up document: in their places, with each edit as a phrase."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from monitor.content.diff.words import Mark, word_diff
from monitor.content.page import SEPARATOR
from monitor.domain.changes import ChangeUnit
from monitor.text.sentences import clip, clip_start, width

Run = tuple[Mark, str]

# Longer blocks are shown whole, as finding their words would hold the page up.
_LONGEST_COMPARED = 100_000
# Widths, in letters.
_STRAY, _OPENING, _CONTEXT, _WORTH_FOLDING = 16, 50, 130, 150
_CELL_BORDER = re.compile(r" \|(?= |$)")


@dataclass(frozen=True, slots=True)
class Clause:
    position: int
    unit: ChangeUnit
    headings: tuple[str, ...] | None
    """The outermost first. None if it stands under those of the clause before it."""
    lead_in: str | None
    """Given only for the first clause of a list."""
    continues: bool
    """It was added or deleted along with the clause before it, and needs no label of its own."""


@dataclass(frozen=True, slots=True)
class Redline:
    runs: list[Run]
    is_rewritten: bool = False
    """So little was kept that the old and the new text read better one after the other."""


def clauses(units: Iterable[tuple[int, ChangeUnit]]) -> Iterator[Clause]:
    """Each unit, by its position, with as much of its place as has not just been said."""
    said: list[tuple[str, ...]] = [()]
    lead_ins: list[str | None] = []
    last_kind = None
    for position, unit in units:
        path = (*unit.sections, *filter(None, [unit.heading]))
        is_new_place = path not in said
        lead_in = unit.lead_in if is_new_place or unit.lead_in not in lead_ins else None
        is_labelled = is_new_place or lead_in or unit.moved_from or unit.kind == "changed"
        continues = unit.kind == last_kind and not is_labelled
        yield Clause(position, unit, path if is_new_place else None, lead_in, continues)
        last_kind = None if unit.moved_from else unit.kind
        texts = [text for text in (unit.old, unit.new) if text]
        said = [path, *((*path, text) for text in texts)]
        lead_ins = [unit.lead_in, *texts]


def cells(unit: ChangeUnit) -> list[tuple[str, str, str]]:
    """A row as each column's name, old text and new text. Empty if they do not line up."""
    count = len(unit.columns)
    sides = [_cells_of(text or "", count) for text in (unit.old, unit.new)]
    if not any(unit.columns) or any(len(side) != count for side in sides):
        return []
    return [cell for cell in zip(unit.columns, *sides, strict=True) if cell[1] or cell[2]]


def _cells_of(text: str, count: int) -> list[str]:
    if not text:
        return [""] * count
    return [cell.strip() for cell in _CELL_BORDER.split(text)] if count > 1 else [text]


def redline(old: str | None, new: str | None) -> Redline:
    old, new = old or "", new or ""
    if not (old and new) or len(old) + len(new) > _LONGEST_COMPARED:
        sides: list[Run] = [("removed", old), ("added", new)]
        return Redline([run for run in sides if run[1]], bool(old and new))
    runs = _as_phrases(word_diff(old, new))
    kept = sum(width(text) for mark, text in runs if mark == "same")
    shorter = min(width(old), width(new))
    return Redline(runs, shorter > 3 * _STRAY and 2 * kept < shorter)


def _as_phrases(runs: list[Run]) -> list[Run]:
    """Join two edits when only stray words lie between them, such as "of the", that match by luck.

    Words count as stray when they are few, and shorter than the edit on either side.
    """
    # Each is the kept text before an edit, then what the edit removed and added.
    edits = [("", "", "")]
    for mark, text in runs:
        kept, old, new = edits[-1]
        if mark == "same":
            edits.append((text, "", ""))
        else:
            edits[-1] = (kept, old + text, new) if mark == "removed" else (kept, old, new + text)
    joined: list[tuple[str, str, str]] = []
    for kept, old, new in edits:
        while joined and _is_stray(kept, joined[-1][1:], (old, new)):
            earlier, earlier_old, earlier_new = joined.pop()
            kept, old, new = earlier, earlier_old + kept + old, earlier_new + kept + new
        joined.append((kept, old, new))
    marks: tuple[Mark, ...] = ("same", "removed", "added")
    return [run for edit in joined for run in zip(marks, edit, strict=True) if run[1]]


def _is_stray(kept: str, *edits: tuple[str, str]) -> bool:
    smaller_edit = min(max(map(width, edit)) for edit in edits)
    return width(kept) <= min(_STRAY, smaller_edit) and SEPARATOR not in kept


def folded(text: str, is_first: bool, is_last: bool) -> tuple[str, str, str]:
    """A long unchanged run as its start, a middle that can be hidden, and its end.

    What stays is the clause's opening words, and those beside an edit.
    """
    before, after = _OPENING if is_first else _CONTEXT, 0 if is_last else _CONTEXT
    if width(text) <= before + after + _WORTH_FOLDING:
        return text, "", ""
    start = len(clip(text, before)) - 1
    end = len(text) - (len(clip_start(text, after)) - 1 if after else 0)
    return text[:start], text[start:end], text[end:]
