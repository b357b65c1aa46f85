"""How much an edit matters: the share of its meaning that is new, times what is at stake."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from monitor.summary.edits import Edit, section_of
from monitor.summary.vocabulary import (
    COMPANY,
    FORCES,
    addresses,
    cues,
    figures,
    kinds_in,
    names,
    references,
    size,
    terms,
)
from monitor.text.facts import DATE, pattern
from monitor.text.translation import N_

TOPICS = {
    "money": (1.0, N_("payments")),
    "exploitation": (1.5, N_("data use")),
    "data_use": (0.85, N_("data use")),
    "availability": (0.9, N_("availability")),
    "deadlines": (0.9, N_("deadlines")),
    "parties": (0.8, N_("the parties involved")),
    "disputes": (0.8, N_("disputes")),
    "termination": (0.7, N_("termination")),
    "liability": (0.7, N_("liability")),
    "eligibility": (0.7, N_("what is allowed")),
    "rights": (0.5, N_("rights")),
    "security": (0.5, N_("security")),
    "personal_data": (0.4, N_("data use")),
}
"""What can be at stake: its weight, and its name in a verdict."""

# The least weights of the ranks 2 to 5.
NEWS = 0.25
_RANKS = (0.05, NEWS, 1.2, 2.4)
# A topic counts most in the words that changed, then in their sentence, then in its heading.
_IN_EDIT, _IN_LOST_WORDS, _IN_SENTENCE, _IN_HEADING = 1.0, 0.8, 0.55, 0.4
_FURTHER_TOPICS = (1.0, 0.4, 0.2)
_WORDS_OF_A_THOUGHT, _BARE, _LONG_SENTENCE = 4, 5, 26
_SHARP = 0.5
_ITEM_OPENING = 200
_TIME = r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\b\.?)?|\b(?:19|20)\d\d\b"


@dataclass(frozen=True, slots=True)
class Weight:
    value: float
    topics: tuple[str, ...] = ()
    """The weightiest first."""
    is_stamp: bool = False
    is_sharp: bool = False
    """A figure, a "not" or a party changed, which no rewording does."""


def rank_of(weight: float) -> int:
    """From 1 to 5."""
    return 1 + sum(weight >= least for least in _RANKS)


class Scales:
    """Weighs the edits of one change. What it says on both sides is not new in any of them."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        texts = [edit for edit in edits if not edit.is_whole_item]
        self._said_before = frozenset().union(*(terms(edit.old) for edit in texts))
        self._said_now = frozenset().union(*(terms(edit.new) for edit in texts))

    def weigh(self, edit: Edit, explained: frozenset[str] = frozenset()) -> Weight:
        """`explained` holds the terms of a renaming that is told by itself."""
        if edit.is_whole_item:
            return _of_item(edit)
        if _is_stamp(edit):
            return Weight(0.01, is_stamp=True)
        if edit.old != edit.new and _is_respelled(edit):
            return Weight(0.02)
        topics = _topics(edit)
        stakes = sum(map(math.prod, zip(topics.values(), _FURTHER_TOPICS, strict=False)))
        sharp = _sharpness(edit, explained)
        meaning = max(self._new_meaning(edit, explained), _least_meaning(edit, sharp))
        value = meaning * (0.4 + stakes + _force(edit) + sharp) * _standing(edit)
        if addresses(edit.old) != addresses(edit.new) or (edit.old == edit.new and not value):
            # A link is news where it is all there is, as with a download.
            is_all = size(terms(edit.text)) <= 6 and edit.old == edit.new and edit.unit.in_main
            value = max(value, 0.3 if is_all else 0.1)
        is_sharp = sharp >= _SHARP or size(terms(edit.text)) <= _BARE
        return Weight(value, tuple(topics), is_sharp=is_sharp)

    def _new_meaning(self, edit: Edit, explained: frozenset[str]) -> float:
        """From 0 for the same thought in other words, to 1 for a new thought."""
        if edit.is_move:
            return 1.0 if size(terms(edit.text)) <= 8 or edit.unit.lead_in else 0.05
        gained = _unheard(edit.gained - explained, terms(edit.unit.old or ""), self._said_before)
        lost = _unheard(edit.lost - explained, terms(edit.unit.new or ""), self._said_now)
        # Words that replace as many others are more often a rewording than words that only come.
        amount = max(gained, lost) - 0.4 * min(gained, lost)
        share = max(gained, lost) / max(size(terms(edit.new)), size(terms(edit.old)), 1)
        return max(1 - math.exp(-amount / _WORDS_OF_A_THOUGHT), share) * (
            1.0
            if not (edit.old and edit.new)
            else 0.75 + 0.25 * abs(gained - lost) / max(gained, lost, 1)
        )


def _of_item(edit: Edit) -> Weight:
    """A listing's item is news as such, and more so for what it is about."""
    said = kinds_in(edit.text[:_ITEM_OPENING])
    topics = sorted(said & TOPICS.keys(), key=lambda name: (-TOPICS[name][0], name))
    stakes = sum(
        TOPICS[name][0] * share for name, share in zip(topics, _FURTHER_TOPICS, strict=False)
    )
    value = (0.4 + stakes + 0.3 * bool(said & FORCES)) * (0.55 if edit.new else 0.3)
    return Weight(max(value, NEWS) if edit.unit.in_main else min(value, NEWS / 2), tuple(topics))


def _is_respelled(edit: Edit) -> bool:
    """Only spaces, marks, capitals or one letter differ, and none inside a figure."""
    old, new = (
        re.sub(r"[\s,.;:()'\"“”‘’-]|[，。；：、]", "", s).lower() for s in (edit.old, edit.new)
    )
    if old != new and len(edit.gained) == len(edit.lost) == 1:
        (was,), (now,) = edit.lost, edit.gained
        is_typo = min(len(was), len(now)) > 5 and was.isalpha() and Indel.distance(was, now) == 1
        old = old if not is_typo or kinds_in(edit.old) != kinds_in(edit.new) else new
    return old == new and figures(edit.old) == figures(edit.new)


def _least_meaning(edit: Edit, sharp: float) -> float:
    if not sharp:
        return 0
    return 0.9 if sharp >= _SHARP else 0.45 if edit.gained and edit.lost else 0.75


def _unheard(changed: frozenset[str], in_clause: frozenset[str], on_page: frozenset[str]) -> float:
    elsewhere = changed & on_page - in_clause
    return (
        size(changed - in_clause - on_page)
        + 0.5 * size(elsewhere)
        + 0.3 * size(changed & in_clause)
    )


def _topics(edit: Edit) -> dict[str, float]:
    unit = edit.unit
    was, now = ({(cue.kind, cue.word) for cue in cues(side)} for side in (edit.old, edit.new))
    place = kinds_in(f"{section_of(unit)} | {unit.lead_in or ''} | {edit.subject} | {edit.label}")
    # A bare value or a name is about whatever stands over it.
    is_entry = size(terms(edit.text)) <= _BARE and not (edit.gained and edit.lost)
    is_bare = unit.form == "row" or is_entry
    shares = dict.fromkeys(place, _IN_EDIT if is_bare else _IN_HEADING)
    for kind, _ in was | now:
        shares[kind] = max(shares.get(kind, 0), _IN_SENTENCE)
    shares |= {kind: _IN_LOST_WORDS if edit.new else _IN_EDIT for kind, _ in was - now}
    shares |= {kind: _IN_EDIT for kind, _ in now - was}
    shares |= dict.fromkeys(kinds_in(unit.moved_from or ""), _IN_EDIT) if edit.is_move else {}
    if any(f.unit and f.unit[0] in "$€£¥￥₹元" for f in figures(edit.old) ^ figures(edit.new)):
        shares["money"] = _IN_EDIT
    if _companies(edit.old) != _companies(edit.new):
        shares["parties"] = _IN_EDIT
    found = {kind: TOPICS[kind][0] * share for kind, share in shares.items() if kind in TOPICS}
    return dict(sorted(found.items(), key=lambda pair: (-pair[1], pair[0])))


def _force(edit: Edit) -> float:
    """A sentence that allows, requires or rules out something outweighs one that describes."""
    said = kinds_in(f"{edit.unit.lead_in or ''} | {edit.text}") & FORCES
    return 0.3 * bool(said) + 0.15 * len(said & {"negation", "limit"})


def _sharpness(edit: Edit, explained: frozenset[str]) -> float:
    """Evidence that a few words changed the meaning: a figure, a "not", a name, a topic's word."""
    was, now = figures(edit.old), figures(edit.new)
    has_unit = any(figure.unit for figure in was ^ now)
    if not (edit.old and edit.new):
        return 0.5 * has_unit
    is_small = size(edit.gained | edit.lost) <= 2 * _WORDS_OF_A_THOUGHT
    before, after = (Counter(cue.kind for cue in cues(side)) for side in (edit.old, edit.new))
    changed = {kind for kind in before | after if before[kind] != after[kind]}
    if has_unit:
        return 0.9 if was - now and now - was else 0.6
    if _companies(edit.old) != _companies(edit.new):
        return 0.7 if _companies(edit.old) else 0.3
    if was != now and pattern(DATE).findall(edit.old) != pattern(DATE).findall(edit.new):
        return 0.6
    if not is_small:
        return 0.4 * any(bool(before[kind]) != bool(after[kind]) for kind in ("negation", "limit"))
    if "negation" in changed or changed >= {"duty", "permission"}:
        return 0.7
    renamed = terms(" ".join(names(edit.old) ^ names(edit.new))) & (edit.gained | edit.lost)
    if (was - now and now - was) or "limit" in changed or changed & TOPICS.keys():
        return 0.2
    return 0.2 if edit.gained and edit.lost and renamed - explained else 0


def _companies(text: str) -> set[str]:
    return set(re.findall(COMPANY, text[:2000]))


def _standing(edit: Edit) -> float:
    """What kind of text it is, and where."""
    unit = edit.unit
    standing = 1.0 if unit.in_main else 0.4
    if unit.form == "heading":
        standing *= 1.0 if any(map(str.isdigit, edit.text)) and edit.old and edit.new else 0.4
    elif not edit.new:
        standing *= 0.85
    # A long sentence meets many cues by chance, and one that cites other clauses is machinery.
    standing *= min((_LONG_SENTENCE / max(size(edit.gained | edit.lost), 1)) ** 0.3, 1)
    is_aside = "aside" in kinds_in(edit.text) or references(edit.text) > (3 if edit.old else 1)
    return standing * (0.7 if is_aside else 1.0)


def _is_stamp(edit: Edit) -> bool:
    """A line that dates the page, and says nothing else."""
    if edit.unit.form == "item" or not any(map(str.isdigit, edit.text[:200])):
        return False
    text = f"{edit.subject} {edit.label} {edit.text}".strip()[:300]
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    rest, dates = pattern(f"{DATE}|{_TIME}").subn(" ", text)
    found = [cue for cue in cues(rest) if cue.kind in ("stamp", "document")]
    if not dates or not any(cue.kind == "stamp" for cue in found):
        return False
    for cue in found:
        rest = rest[: cue.start] + " " * (cue.end - cue.start) + rest[cue.end :]
    others = frozenset(term for term in terms(rest) if len(term) > 2 or not term.isascii())
    if re.search(r"\blast (?:updated|modified|revised|reviewed)", text, re.IGNORECASE):
        return size(others) <= 2 * _WORDS_OF_A_THOUGHT and not kinds_in(rest) & FORCES
    return size(others) <= 1 and not kinds_in(rest) & TOPICS.keys()
