"""A table row or a listing item, as a reader would retell it."""

import re
from collections.abc import Sequence

from monitor.content.noise.reasons import COUNT, LAST_REPLY, RELATIVE_TIME
from monitor.content.noise.small_print import mask
from monitor.content.page import SEPARATOR
from monitor.domain.changes import ChangeUnit
from monitor.summary.vocabulary import figures
from monitor.text.sentences import SUBJECT, tidy, width
from monitor.text.translation import Translator

_BULLET = re.compile(r" [·•] ")
_FIELD_NAME = re.compile(r"[\w.]+: ")
# A record's id says nothing, and its link stands beside the point.
_PLUMBING = re.compile(r"[\w.]*\b(?:id|uuid): \S+|[\w.]+: https?://\S+")
_LABEL = re.compile(r"([^，。；;.]{1,60}?|[\w.]{1,60})(?:: |：)")
_LONGEST_SMALL_PRINT, _SHORTEST_TEASER = 60, 40
_MANY_FIELDS = 5
_STOPS = tuple(".!?…:;,")
_WIDE_STOPS = tuple("。！？：；，")


def name_of(unit: ChangeUnit, old: str, new: str) -> str:
    """What a record is about: its title, or else its first cell, if that stayed."""
    title = tidy(unit.title)
    if title and (title in old) == (title in new):
        return title
    first, found, _ = new.partition(SEPARATOR)
    return first if found and old.startswith(first + found) and width(first) <= SUBJECT else ""


def changed_cells(
    unit: ChangeUnit, old: str, new: str, t: Translator
) -> list[tuple[str, str, str]]:
    """The column, old value and new value of each cell that differs."""
    before, after = old.split(SEPARATOR), new.split(SEPARATOR)
    if unit.form == "item":
        title = tidy(unit.title)
        stable = [_without_small_print(_cells_of(side, title), title) for side in (old, new)]
        before, after = stable if stable[0] != stable[1] else (before, after)
    if len(before) != len(after):
        gone = [cell for cell in before if cell not in after]
        come = [cell for cell in after if cell not in before]
        return [
            (
                "",
                _as_list(gone or ([] if come else before), t),
                _as_list(come or ([] if gone else after), t),
            )
        ]
    columns = unit.columns if len(unit.columns) == len(after) else [""] * len(after)
    cells = zip(columns, before, after, strict=True)
    return [(column, was.strip(), now.strip()) for column, was, now in cells if was != now]


def split_label(old: str, new: str) -> tuple[str, str, str]:
    """The name that both sides give their value, if any, and the two values."""
    was, now = _LABEL.match(old), _LABEL.match(new)
    if was and now and was[0].casefold() == now[0].casefold() and "://" not in now[1]:
        values = old[was.end() :].strip(), new[now.end() :].strip()
        if all(values) and values[0] != values[1]:
            return now[1].strip(), *values
    return "", old, new


def retold(unit: ChangeUnit, text: str, t: Translator) -> str:
    """A record in one line: its name first, then what else it says."""
    title = tidy(unit.title) if unit.form == "item" else ""
    cells = _cells_of(text, title)
    kept = _without_small_print(cells, title)
    others = [cell for cell in kept if not _is_title(cell, title)]
    if not title or (others == kept and title in text):
        return _as_row(kept, t)
    others = [cell for cell in others if title not in cell and not _PLUMBING.fullmatch(cell)]
    if sum(bool(_FIELD_NAME.match(cell)) for cell in others) >= _MANY_FIELDS:
        others = _telling_fields(others)
    elif kept != cells:
        # Beside a post, a number without a label is a score or a count of replies.
        others = [cell for cell in others if not re.fullmatch(r"\d{1,3}", cell)]
    # What stands above a title is a category, an author or a picture credit.
    above = next((at for at, cell in enumerate(kept) if _is_title(cell, title)), 0)
    others.sort(key=lambda cell: cell in kept[:above])
    rest = _as_list([cell.lstrip(", ") for cell in dict.fromkeys(others)], t)
    return t.gettext("{title} — {text}", title=title, text=rest) if rest else title


def _telling_fields(fields: list[str]) -> list[str]:
    """Of a record from an API: amounts, and its first text that has no markup."""
    values = [
        _FIELD_NAME.sub("", field, count=1) for field in fields if not re.match(r"\w+\.", field)
    ]
    texts = [v for v in values if width(v) >= _SHORTEST_TEASER and not re.search("</|://", v[:200])]
    amounts = [f for f in fields if width(f) < _SHORTEST_TEASER and any(u for _, u in figures(f))]
    return amounts + texts[:1]


def _cells_of(text: str, title: str = "") -> list[str]:
    """A title stays in one cell, even if it holds the separator."""
    before, found, after = text.partition(title) if title else (text, "", "")
    *first, left = before.split(SEPARATOR)
    right, *last = after.split(SEPARATOR)
    return [cell.strip() for cell in (*first, left + found + right, *last) if cell.strip()]


def _is_title(cell: str, title: str) -> bool:
    return bool(title) and title in (cell, _FIELD_NAME.sub("", cell, count=1))


def _without_small_print(cells: list[str], title: str) -> list[str]:
    """Less ages and view counts, unless they are what a row states ("Backup | 2 days ago")."""
    if len(cells) < 2:
        return cells
    kept: list[str] = []
    for cell in cells:
        parts = [cell] if _is_title(cell, title) else _BULLET.split(cell)
        stable = [part for part in parts if part == title or not _is_small_print(part)]
        kept += stable if title or len(stable) < len(parts) else [cell]
    return kept if len(kept) >= (1 if title else 2) else cells


def _as_row(cells: Sequence[str], t: Translator) -> str:
    """The first cell names the others."""
    if len(cells) < 2 or cells[0].endswith(_STOPS + _WIDE_STOPS) or re.search(": |：", cells[0]):
        return _as_list(cells, t)
    return t.labelled(cells[0], _as_list(cells[1:], t))


def _is_small_print(text: str) -> bool:
    if width(text) > _LONGEST_SMALL_PRINT:
        return False
    masked = mask(text, scores=True)
    reasons = {reason for reason, _ in masked.small_print}
    return bool(reasons) and not masked.key and reasons <= {RELATIVE_TIME, COUNT, LAST_REPLY}


def _as_list(cells: Sequence[str], t: Translator) -> str:
    has_commas = any(", " in cell or "，" in cell for cell in cells)
    separator = t.pgettext("in a list", "; ") if has_commas else t.pgettext("in a list", ", ")
    ended = (
        cell + ("" if cell.endswith(_WIDE_STOPS) else " " if cell.endswith(_STOPS) else separator)
        for cell in cells[:-1]
    )
    return "".join([*ended, *cells[-1:]])
