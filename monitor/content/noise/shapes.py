"""The shape of an edit: the words that stayed, with a slot wherever something moved.

These values are stored as JSON: a new field needs a default, and none may be renamed.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from monitor.content.diff.words import word_diff
from monitor.content.page import width
from monitor.text.facts import DATE, has_obligation, has_status, pattern, terms

SlotKind = Literal["date", "number", "token", "words"]

_WEEKDAY = r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b|(?:星期|周)[一-鿿]"
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?"
_MOMENT = rf"(?:(?:{_WEEKDAY}),? )?{DATE}(?:(?:,? (?:at )?|T){_TIME})?|{_TIME}"
_NUMBER = r"(?:(?<!\w)[-+−])?\d+(?:[.,]\d+)*(?:[km]\b|万)?"
_VALUES: dict[SlotKind, str] = {
    "date": _MOMENT,
    "number": _NUMBER,
    "token": r"(?=[a-z_-]{0,64}\d)[a-z\d_-]{6,}",
}
# Stands for a whole date while words are compared, so that "5 May" and "6 May" share nothing.
_STAND_IN = 0xF0000
_MOST_DATES = 1000
_CLAUSE_END = re.compile(r"(?<=[.!?:;,|؟،।]) |(?<=[。！？：；，])")


@dataclass(frozen=True, slots=True)
class Slot:
    kind: SlotKind
    room: int = 0
    """For words: how wide they may be."""


Shape = tuple[str | Slot, ...]


def shape_of_edit(old: str, new: str) -> Shape:
    """Fits both texts, and others that differ from them in the same places and the same way."""
    shape = _cut(_runs(old, new))
    if fits(shape, old) and fits(shape, new):
        return shape
    return (_words_slot(old, new),)


def shape_of_text(text: str) -> Shape:
    """Fits this text with other dates and counts in it. Prices and versions stay as they are."""
    if terms(text):
        return (text,)
    parts: list[str | Slot] = []
    end = 0
    for match in pattern(rf"(?P<date>{_MOMENT})|{_NUMBER}").finditer(text):
        parts += (text[end : match.start()], Slot("date" if match["date"] else "number"))
        end = match.end()
    shape = tuple(filter(None, (*parts, text[end:])))
    return shape if is_anchored(shape) and fits(shape, text) else (text,)


def is_anchored(shape: Shape) -> bool:
    """Whether enough words stayed to tell this block from its neighbours."""
    fixed = "".join(part for part in shape if isinstance(part, str))
    return width("".join(filter(str.isalpha, fixed))) >= (10 if is_free(shape) else 4)


def is_free(shape: Iterable[str | Slot]) -> bool:
    """Whether words moved, and not only figures."""
    return any(isinstance(part, Slot) and part.kind == "words" for part in shape)


def has_figures(shape: Shape) -> bool:
    return any(isinstance(part, Slot) and part.kind != "words" for part in shape)


def room(shape: Shape) -> int:
    """How wide a text of this shape may be, without its figures."""
    return sum(width(part) if isinstance(part, str) else part.room for part in shape)


def fits(shape: Shape, text: str) -> bool:
    """Reads left to right and never goes back, so no text can make it slow."""
    at = 0
    for index, part in enumerate(shape):
        if isinstance(part, str):
            end = at + len(part) if text.startswith(part, at) else -1
        elif part.kind == "words":
            end = _end_of_words(part, shape[index + 1 :], text, at)
        else:
            match = pattern(_VALUES[part.kind]).match(text, at)
            end = match.end() if match else -1
        if end < 0:
            return False
        at = end
    return at == len(text)


def moves_same_figures(shape: Shape, old: str, new: str) -> bool:
    """Whether only figures in the shape's slots moved, though the rest has since been edited.

    A slot is known by all the words before it, or by all those after it.
    """
    if all(fits(shape, side) for side in (old, new)):
        return True
    edit = shape_of_edit(old, new)
    if is_free(edit):
        return False
    (then, taught), (now, moved) = _outline(shape), _outline(edit)
    known = set()
    for at, kind in taught:
        before, after = then[: at + 1], then[at:]
        if then == now or (now.startswith(before) and is_anchored((before,))):
            known.add((at, kind))
        elif now.endswith(after) and is_anchored((after,)):
            known.add((len(now) - len(after), kind))
    return bool(moved) and moved <= known


def clauses(text: str) -> list[str]:
    return [clause for part in _CLAUSE_END.split(text) if (clause := part.strip())]


def fixed_clauses(shape: Shape) -> list[str]:
    """The labels and sentences in which nothing moved."""
    text = "".join(part if isinstance(part, str) else "\0" for part in shape)
    return [one for one in clauses(text) if "\0" not in one and any(map(str.isalnum, one))]


def keeps_frame(shape: Shape, text: str) -> bool:
    """Whether the text has any of the labels and sentences that stayed, if any did."""
    frame = set(map(without_figures, fixed_clauses(shape)))
    return not frame or not frame.isdisjoint(map(without_figures, clauses(text)))


def without_figures(text: str) -> str:
    return pattern(rf"{_MOMENT}|{_NUMBER}").sub("#", text)


def kinds_of_fact(text: str) -> set[str]:
    tests = {"terms": terms, "status": has_status, "deadline": _has_deadline}
    return {kind for kind, is_in in tests.items() if is_in(text)}


def _has_deadline(text: str) -> bool:
    """Without a figure or a day, "before you leave" is only advice."""
    return has_obligation(text) and pattern(rf"\d|{_WEEKDAY}").search(text) is not None


def spelled(shape: Shape) -> str:
    return "".join(p if isinstance(p, str) else "…" if p.kind == "words" else "#" for p in shape)


def _outline(shape: Shape) -> tuple[str, set[tuple[int, SlotKind]]]:
    """Its text with a mark for every figure, and which of those marks are slots."""
    text, slots = "", set()
    for part in shape:
        if isinstance(part, Slot):
            slots.add((len(text), part.kind))
        text += without_figures(part) if isinstance(part, str) else "#"
    return text, slots


def _end_of_words(slot: Slot, rest: Shape, text: str, start: int) -> int:
    following = rest[0] if rest and isinstance(rest[0], str) else ""
    end = len(text) - len(following) if len(rest) <= 1 else text.find(following, start)
    return end if end >= start and width(text[start:end]) <= slot.room else -1


def _runs(old: str, new: str) -> list[tuple[str, str]]:
    """Both texts in step: runs that are equal, and between them runs that are not."""
    dates: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        if len(dates) >= _MOST_DATES:
            return match[0]
        return dates.setdefault(match[0], chr(_STAND_IN + len(dates)))

    runs: list[tuple[str, str]] = []
    for mark, text in word_diff(*(pattern(_MOMENT).sub(stand_in, side) for side in (old, new))):
        if mark == "added" and runs and not runs[-1][1]:
            runs[-1] = (runs[-1][0], text)
        else:
            runs.append(("" if mark == "added" else text, "" if mark == "removed" else text))
    back = {ord(code): date for date, code in dates.items()}
    return [(was.translate(back), now.translate(back)) for was, now in runs]


def _cut(runs: list[tuple[str, str]]) -> Shape:
    pieces: list[list[str | Slot]] = [[was] if was == now else _edit(was, now) for was, now in runs]
    free = [i for i, piece in enumerate(pieces) if is_free(piece)]
    if len(free) > 1:
        span = runs[free[0] : free[-1] + 1]
        kept = sum(len(was) for was, now in span if was == now)
        # Two unrelated sentences share an "of" and a "the" by chance.
        if kept < sum(max(len(was), len(now)) for was, now in span if was != now):
            sides = ("".join(side) for side in zip(*span, strict=True))
            pieces[free[0] : free[-1] + 1] = [[_words_slot(*sides)]]
    parts: list[str | Slot] = []
    for part in (part for piece in pieces for part in piece if part):
        if isinstance(part, str) and parts and isinstance(last := parts[-1], str):
            parts[-1] = last + part
        else:
            parts.append(part)
    return tuple(parts)


def _edit(was: str, now: str) -> list[str | Slot]:
    for kind in ("date", "number", "token"):
        if all(pattern(_VALUES[kind]).fullmatch(side) for side in (was, now)):
            return [Slot(kind)]
    values = pattern(rf"({_MOMENT})|{_NUMBER}")
    if values.sub("\0", was) != values.sub("\0", now):
        return [_words_slot(was, now)]
    parts: list[str | Slot] = []
    end = 0
    for match in values.finditer(now):
        parts += (now[end : match.start()], Slot("date" if match[1] else "number"))
        end = match.end()
    return [*parts, now[end:]]


def _words_slot(was: str, now: str) -> Slot:
    return Slot("words", 3 * max(width(was), width(now), 4))
