"""What an edit plainly is: a date stamp, the same words in another form, or a turn of meaning."""

import re
from collections import Counter
from typing import Literal

from rapidfuzz.distance import Indel

from monitor.summary.edits import Edit
from monitor.summary.vocabulary import (
    COMPANY,
    FORCES,
    TOPICS,
    cues,
    figures,
    kinds_in,
    names,
    prose,
    signs,
    size,
    terms,
    words_in_order,
)
from monitor.text.facts import DATE, pattern

Turn = Literal["amount", "reversal", "figure", "condition", "subject"]
"""`amount`: one replaced another. `reversal`: a "not", an opposite, a party or a state.
`figure`: a date, a sign or an amount came, went or changed. `condition`: amid a rewrite, a "not" or
a limit came or went. `subject`: a name, a bare number or a word of consequence."""

BARE = 5
"""A text of so few terms is a value or a name, and no sentence."""
_SMALL_EDIT, _SHORTEST_TYPO = 8, 6
_TIME = r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\b\.?)?|\b(?:19|20)\d\d\b"
_AFTER_A_FIGURE = re.compile(r"\d ?(?:/|per |a )?([a-z]+)")


def stamp_of(edit: Edit) -> Literal["edited", "effective"] | None:
    """Whether it only says when the page was edited, or from when it holds."""
    if edit.unit.form == "item" or not any(map(str.isdigit, edit.text[:200])):
        return None
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{edit.subject} {edit.label} {edit.text}"[:300])
    rest, dates = pattern(f"{DATE}|{_TIME}").subn(" ", text)
    kinds = kinds_in(rest)
    if not (dates and kinds & {"edited", "effective"}) or kinds & FORCES - {"duty"}:
        return None
    for cue in cues(rest):
        if cue.kind in ("edited", "effective", "document"):
            rest = rest[: cue.start] + " " * (cue.end - cue.start) + rest[cue.end :]
    others = size(frozenset(term for term in terms(rest) if len(term) > 2 or not term.isascii()))
    old, new = (figures(pattern(f"{DATE}|{_TIME}").sub(" ", s)) for s in (edit.old, edit.new))
    if edit.old and edit.new and old != new:
        return None
    if re.search(r"\blast (?:updated|modified|revised|reviewed)", text, re.IGNORECASE):
        return "edited" if others <= _SMALL_EDIT else None
    if others > 1 or kinds_in(rest) & TOPICS.keys():
        return None
    if "effective" not in kinds:
        return "edited"
    # Inside a section or a record, it dates that rule and not the page.
    return None if edit.unit.sections or edit.unit.form == "row" else "effective"


def is_reworded(edit: Edit) -> bool:
    """Only marks, capitals, small words, links or one letter differ."""
    if not (edit.old and edit.new) or signs(edit.old) != signs(edit.new):
        return False
    if _forces(edit.old) != _forces(edit.new) or figures(edit.old) != figures(edit.new):
        return False
    was, now = words_in_order(edit.old), words_in_order(edit.new)
    if was == now or _letters(edit.old) == _letters(edit.new):
        return True
    if len(was) != len(now) or kinds_in(edit.old) != kinds_in(edit.new):
        return False
    return all(_is_typo(old, new) for old, new in zip(was, now, strict=True) if old != new)


def turn_of(edit: Edit) -> Turn | None:
    """The plainest evidence that a few words changed the meaning."""
    was, now = figures(edit.old), figures(edit.new)
    if any(figure.unit for figure in was ^ now):
        return "amount" if was - now and now - was else "figure"
    if not (edit.old and edit.new):
        return None
    if companies(edit.old) != companies(edit.new):
        return "reversal" if companies(edit.old) else "subject"
    if was != now and pattern(DATE).findall(edit.old) != pattern(DATE).findall(edit.new):
        return "figure"
    before, after = (Counter(cue.kind for cue in cues(side)) for side in (edit.old, edit.new))
    changed = {kind for kind in before | after if before[kind] != after[kind]}
    if size(edit.gained | edit.lost) > _SMALL_EDIT:
        came_or_went = any(bool(before[k]) != bool(after[k]) for k in ("negation", "limit"))
        return "condition" if came_or_went else None
    if "negation" in changed or changed >= {"duty", "permission"} or _is_reversed(edit):
        return "reversal"
    if signs(edit.old) != signs(edit.new) or _is_a_figures_unit(edit):
        return "figure"
    is_renamed = edit.gained and edit.lost and names(edit.old) != names(edit.new)
    is_about_else = "limit" in changed or changed & TOPICS.keys()
    return "subject" if is_renamed or is_about_else or (was - now and now - was) else None


def companies(text: str) -> set[str]:
    return set(re.findall(COMPANY, text[:2000]))


def _is_reversed(edit: Edit) -> bool:
    """A word gave way to its opposite, a state to another, or two things changed places."""
    is_bare = max(size(terms(edit.old)), size(terms(edit.new))) <= BARE
    kinds = ("opposites", "availability") if is_bare else ("opposites",)
    was, now = ({c.word for c in cues(s) if c.kind in kinds} for s in (edit.old, edit.new))
    if was - now and now - was:
        return True
    old, new = (_cast(side) for side in (edit.old, edit.new))
    return old != new and sorted(old) == sorted(new) and not (edit.gained or edit.lost)


def _cast(text: str) -> list[str]:
    """Its parties, opposites and figures, in order."""
    found = [(c.start, c.word) for c in cues(text) if c.kind in ("reader", "owner", "opposites")]
    found += [(match.start(), match[0]) for match in re.finditer(r"\d+", text)]
    return [word for _, word in sorted(found)]


def _is_a_figures_unit(edit: Edit) -> bool:
    """Whether a word that follows a number was replaced: 5 mg, $20 per seat."""
    was, now = (_AFTER_A_FIGURE.findall(side.lower()) for side in (edit.old, edit.new))
    return len(was) == len(now) and was != now and size(edit.gained | edit.lost) <= 2


def _forces(text: str) -> list[str]:
    return [cue.kind for cue in cues(text) if cue.kind in FORCES]


def _letters(text: str) -> str:
    return re.sub(r"(?<!\d)[\W_]|[\W_](?!\d)", "", prose(text)).lower()


def _is_typo(old: str, new: str) -> bool:
    is_long = min(len(old), len(new)) >= _SHORTEST_TYPO
    return is_long and old.isalpha() and Indel.distance(old, new) == 1
