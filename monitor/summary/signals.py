"""What an edit plainly is: a date stamp, the same words in another form, or a turn of meaning."""

import re
from collections import Counter
from functools import cache
from itertools import permutations
from typing import Literal

from rapidfuzz.distance import Indel

from monitor.summary.edits import Edit
from monitor.summary.vocabulary import (
    COMPANY,
    FORCES,
    TOPICS,
    addresses,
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
"""`amount`: one replaced another. `reversal`: a "not", an opposite, a party, a country.
`figure`: a date, a sign or an amount came, went or changed. `condition`: amid a rewrite, a "not" or
a limit came or went. `subject`: a name, a bare number or a word of consequence."""

BARE = 5
"""A text of so few terms is a value or a name, and no sentence."""
_SMALL_EDIT, _SHORTEST_TYPO = 8, 6
_TIME = r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\b\.?)?|\b(?:19|20)\d\d\b"
_NOT = re.compile("^(?:un|in|ir|im|il|non|dis|a)(?=.{5})")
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
        return "edited" if others <= _SMALL_EDIT and "deadlines" not in kinds else None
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
    was, now = _mailboxes(edit.old), _mailboxes(edit.new)
    # A page may hide its addresses on some days and show them on others.
    if figures(edit.old) != figures(edit.new) or (was and now and was != now):
        return False
    if _letters(edit.old) == _letters(edit.new):
        return True
    was, now = words_in_order(edit.old), words_in_order(edit.new)
    if len(was) != len(now) or _forces(edit.old) != _forces(edit.new):
        return False
    return all(_is_typo(old, new) for old, new in zip(was, now, strict=True) if old != new)


def is_restated(edit: Edit) -> bool:
    """Whether other words speak of the same subjects with the same force, as a paraphrase does."""
    was, now = (kinds_in(side) & TOPICS.keys() for side in (edit.old, edit.new))
    fewer, more = sorted((size(edit.gained), size(edit.lost)))
    is_even = fewer > 0 and more <= 2 * fewer + 1
    return is_even and now <= was and {*_forces(edit.old)} == {*_forces(edit.new)}


def turn_of(edit: Edit) -> Turn | None:
    """The plainest evidence that a few words changed the meaning."""
    was, now = figures(edit.old), figures(edit.new)
    # Alone, "100%" is a manner of speaking.
    if any(figure.unit for figure in (was ^ now) - {("100", "%")}):
        return "amount" if was - now and now - was else "figure"
    if not (edit.old and edit.new):
        return None
    if companies(edit.old) != companies(edit.new):
        return "reversal" if companies(edit.old) else "subject"
    if was != now and pattern(DATE).findall(edit.old) != pattern(DATE).findall(edit.new):
        return "figure"
    if size(edit.gained | edit.lost) <= _SMALL_EDIT:
        if _is_reversed(edit) or countries(edit.new) - countries(edit.old):
            return "reversal"
        if signs(edit.old) != signs(edit.new) or _is_a_figures_unit(edit):
            return "figure"
    before, after = ({*_forces(side)} for side in (edit.old, edit.new))
    is_denied = all(kinds_in(side) & {"negation", "denial"} for side in (edit.old, edit.new))
    if "limit" in before ^ after or ("negation" in before ^ after and not is_denied):
        return "condition"
    if size(edit.gained | edit.lost) > _SMALL_EDIT:
        return None
    is_renamed = edit.gained and edit.lost and names(edit.old) != names(edit.new)
    said, says = (Counter(cue.kind for cue in cues(side)) for side in (edit.old, edit.new))
    is_about_else = any(said[topic] != says[topic] for topic in TOPICS)
    return "subject" if is_renamed or is_about_else or (was - now and now - was) else None


def companies(text: str) -> set[str]:
    return set(re.findall(COMPANY, text[:2000]))


def countries(text: str) -> set[str]:
    return set(_countries().findall(text))


@cache
def _countries() -> re.Pattern[str]:
    from babel import Locale

    known = (Locale(language).territories for language in ("en", "zh"))
    found = {name for named in known for code, name in named.items() if code.isalpha()}
    listed = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
    return re.compile(f"(?<![A-Za-z])(?:{listed})(?![a-z])")


def _is_reversed(edit: Edit) -> bool:
    """A "not" or a "must" came or went, a word gave way to its opposite, or two changed places."""
    old, new = (Counter(words_in_order(side)) for side in (edit.old, edit.new))
    # In a paraphrase, a "not" comes and goes with the words around it.
    is_exact = min(size(frozenset(old - new)), size(frozenset(new - old))) <= 1
    before, after = _forces(edit.old), _forces(edit.new)
    denials = [sum(cue.kind == "denial" for cue in cues(side)) for side in (edit.old, edit.new)]
    nots = after.count("negation") - before.count("negation")
    # "Exclusive of" may stand for "not including".
    if is_exact and nots and nots * (denials[1] - denials[0]) >= 0:
        return True
    if {*before} ^ {*after} == {"duty", "permission"}:
        return True
    if any(
        _NOT.sub("", one) == other != one
        for gone in old - new
        for come in new - old
        for one, other in permutations((gone, come))
    ):
        return True
    is_bare = max(size(terms(edit.old)), size(terms(edit.new))) <= BARE
    kinds = ("opposites", "availability") if is_bare else ("opposites",)
    was, now = ({c.word for c in cues(s) if c.kind in kinds} for s in (edit.old, edit.new))
    if was - now and now - was:
        return True
    cast = [_cast(side) for side in (edit.old, edit.new)]
    if not (edit.gained or edit.lost):
        return cast[0] != cast[1] and sorted(cast[0]) == sorted(cast[1])
    # A name gave way to "you" or "Customer", or the reverse.
    readers = [sum(cue.kind == "reader" for cue in cues(side)) for side in (edit.old, edit.new)]
    is_swap = (old - new).total() == (new - old).total() == 1
    return is_swap and readers[0] != readers[1] and names(f"- {edit.old}") != names(f"- {edit.new}")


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
    """ "May not", "must not" and "shall not" are one."""
    found = [cue.kind for cue in cues(text) if cue.kind in FORCES]
    return [kind for kind in found if kind in ("negation", "limit") or "negation" not in found]


def _mailboxes(text: str) -> list[str]:
    return [
        found.lower().rstrip(".") for found in addresses(text) if "@" in found and "/" not in found
    ]


def _letters(text: str) -> str:
    return re.sub(r"(?<!\d)[\W_]|[\W_](?!\d)", "", prose(text)).lower()


def _is_typo(old: str, new: str) -> bool:
    is_long = min(len(old), len(new)) >= _SHORTEST_TYPO
    # "Symptomatic" is not "asymptomatic", nor "employer" "employee".
    is_inside = (old[:2], old[-1]) == (new[:2], new[-1])
    return is_long and is_inside and old.isalpha() and Indel.distance(old, new) == 1
