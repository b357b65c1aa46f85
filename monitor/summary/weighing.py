"""How much an edit matters: the share of its meaning that is new, times what is at stake.

The numbers were set by reading real revisions. Only their rough sizes matter.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from monitor.summary.edits import Edit, section_of
from monitor.summary.signals import (
    BARE,
    Turn,
    companies,
    countries,
    is_restated,
    is_reworded,
    stamp_of,
    turn_of,
)
from monitor.summary.vocabulary import (
    FORCES,
    TOPICS,
    addresses,
    cues,
    figures,
    kinds_in,
    references,
    size,
    terms,
)

# The least weights of the ranks 2 to 5. Whatever is not plainly a trifle is news.
_MINOR, NEWS, _HIGH, _URGENT = 0.05, 0.25, 1.2, 2.4
_TRIFLE = 0.02

# What is at stake is the sum of a base, the topics, the sentence's force and the edit's turn.
_BASE, _FORCE, _RESTRICTION = 0.4, 0.3, 0.15
# A topic counts most in the words that changed, then in their sentence, then in its heading.
_IN_EDIT, _IN_LOST_WORDS, _IN_SENTENCE, _IN_HEADING = 1.0, 0.8, 0.55, 0.4
_FURTHER_TOPICS = (1.0, 0.4, 0.2)
# For each turn: what it adds to the stakes, and the least share of new meaning that it shows.
_TURNS: dict[Turn | None, tuple[float, float]] = {
    "amount": (0.9, 0.9),
    "reversal": (0.7, 0.9),
    "figure": (0.6, 0.9),
    "condition": (0.4, 0.45),
    "subject": (0.2, 0.45),
    None: (0, 0),
}

# What is left of the weight of text that...
_OUTSIDE_MAIN, _HEADING, _REMOVED, _ASIDE, _ONLY_DESCRIBES = 0.4, 0.4, 0.85, 0.7, 0.8
_RESTATED, _NEW_ITEM, _OLD_ITEM = 0.65, 0.55, 0.3
# A word that the other side has elsewhere in the clause, or in the change, is less new.
_HEARD_IN_CLAUSE, _HEARD_ON_PAGE = 0.3, 0.5
# Sizes, in terms.
_THOUGHT, _SHORT_LINE, _LONG_SENTENCE = 4, 8, 26
_ITEM_OPENING = 200
_REMARK = re.compile(r"[(（][^()（）]{40,}[)）]")
_TOLD_AS_FACTS = {"availability", "exploitation", "parties", "security", "deadlines"}


@dataclass(frozen=True, slots=True)
class Weight:
    value: float
    topics: tuple[str, ...] = ()
    """The weightiest first."""
    is_stamp: bool = False
    turn: Turn | None = None


def rank_of(weight: float) -> int:
    """From 1 to 5."""
    return 1 + sum(weight >= least for least in (_MINOR, NEWS, _HIGH, _URGENT))


class Scales:
    """Weighs the edits of one change. What it says on both sides is not new in any of them."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        texts = [edit for edit in edits if not edit.is_whole_item]
        self._said_before = frozenset().union(*(terms(edit.old) for edit in texts))
        self._said_now = frozenset().union(*(terms(edit.new) for edit in texts))

    def weigh(self, edit: Edit, explained: frozenset[str] = frozenset()) -> Weight:
        """`explained` holds the terms of a renaming that is told by itself."""
        unit = edit.unit
        if edit.is_whole_item:
            return _of_item(edit)
        if stamp := stamp_of(edit):
            return Weight(NEWS if stamp == "effective" else _TRIFLE, is_stamp=True)
        is_short = size(terms(edit.text)) <= _SHORT_LINE
        if edit.old == edit.new and not edit.is_move:
            # A link is news where it is all there is, as with a download.
            return Weight(NEWS if is_short and unit.in_main else _MINOR)
        if edit.is_move and not (is_short or unit.lead_in):
            return Weight(_MINOR)
        if not edit.is_move and is_reworded(edit):
            return Weight(_MINOR if addresses(edit.old) != addresses(edit.new) else _TRIFLE)
        topics, turn = _topics(edit), turn_of(edit)
        if turn == "subject" and edit.gained | edit.lost <= explained:
            turn = None
        sharpness, least_meaning = _TURNS[turn]
        if turn == "subject" and not (edit.gained and edit.lost):
            least_meaning = 0.75  # Nothing was there for these words to restate.
        meaning = max(self._new_meaning(edit, explained), least_meaning)
        if turn in (None, "subject") and is_restated(edit):
            meaning *= _RESTATED
        stakes = _BASE + _sum_of(topics.values()) + _force(edit) + sharpness
        is_plain = is_short or turn or _force(edit) or _TOLD_AS_FACTS.intersection(topics)
        value = meaning * stakes * _standing(edit) * (1 if is_plain else _ONLY_DESCRIBES)
        return Weight(max(value, NEWS if unit.in_main else _MINOR), tuple(topics), turn=turn)

    def _new_meaning(self, edit: Edit, explained: frozenset[str]) -> float:
        """From 0 for the same thought in other words, to 1 for a new thought."""
        if edit.is_move:
            return 1
        gained = _unheard(edit.gained - explained, terms(edit.unit.old or ""), self._said_before)
        lost = _unheard(edit.lost - explained, terms(edit.unit.new or ""), self._said_now)
        more, fewer = max(gained, lost), min(gained, lost)
        share = more / max(size(terms(edit.new)), size(terms(edit.old)), 1)
        # Words that replace as many others are more often a rewording than words that only come.
        meaning = max(1 - math.exp(-(more - 0.4 * fewer) / _THOUGHT), share)
        is_replaced = edit.old and edit.new
        return meaning * (0.75 + 0.25 * (more - fewer) / max(more, 1) if is_replaced else 1)


def _of_item(edit: Edit) -> Weight:
    """A listing's item is news as such, and more so for what it is about."""
    said = kinds_in(edit.text[:_ITEM_OPENING])
    topics = sorted(said & TOPICS.keys(), key=lambda name: (-TOPICS[name][0], name))
    stakes = _BASE + _sum_of(TOPICS[name][0] for name in topics) + _FORCE * bool(said & FORCES)
    value = max(stakes * (_NEW_ITEM if edit.new else _OLD_ITEM), NEWS)
    return Weight(value if edit.unit.in_main else _MINOR, tuple(topics))


def _sum_of(topics: Iterable[float]) -> float:
    return sum(map(math.prod, zip(topics, _FURTHER_TOPICS, strict=False)))


def _unheard(changed: frozenset[str], in_clause: frozenset[str], on_page: frozenset[str]) -> float:
    return (
        size(changed - in_clause - on_page)
        + _HEARD_ON_PAGE * size(changed & on_page - in_clause)
        + _HEARD_IN_CLAUSE * size(changed & in_clause)
    )


def _topics(edit: Edit) -> dict[str, float]:
    """Each with its weight here, the weightiest first."""
    unit = edit.unit
    # In a sentence that came or went, a remark in brackets only gives examples.
    sides = [edit.old, edit.new]
    sides = sides if all(sides) else [_REMARK.sub("", side) for side in sides]
    was, now = ({(cue.kind, cue.word) for cue in cues(side)} for side in sides)
    place = kinds_in(f"{section_of(unit)} | {unit.lead_in or ''} | {edit.subject} | {edit.label}")
    # A bare value or a name is about whatever stands over it.
    is_entry = size(terms(edit.text)) <= BARE and not (edit.gained and edit.lost)
    shares = dict.fromkeys(place, _IN_EDIT if unit.form == "row" or is_entry else _IN_HEADING)
    old_prices, new_prices = (
        {one for one in figures(side) if one.unit and one.unit[0] in "$€£¥￥₹元"}
        for side in (edit.old, edit.new)
    )
    for kind in {kind for kind, _ in was | now} | ({"money"} if new_prices else set()):
        shares[kind] = max(shares.get(kind, 0), _IN_SENTENCE)
    # One word for a topic in the place of another is most often a synonym.
    went, came = ({kind for kind, _ in own} for own in (was - now, now - was))
    shares |= dict.fromkeys(went - came, _IN_LOST_WORDS if edit.new else _IN_EDIT)
    shares |= dict.fromkeys(came - went, _IN_EDIT)
    shares |= dict.fromkeys(kinds_in(unit.moved_from or ""), _IN_EDIT) if edit.is_move else {}
    if old_prices != new_prices:
        shares["money"] = _IN_EDIT
    is_moved = edit.old and edit.new and countries(edit.new) - countries(edit.old)
    if is_moved or companies(edit.old) != companies(edit.new):
        shares["parties"] = _IN_EDIT
    found = {kind: TOPICS[kind][0] * share for kind, share in shares.items() if kind in TOPICS}
    return dict(sorted(found.items(), key=lambda pair: (-pair[1], pair[0])))


def _force(edit: Edit) -> float:
    """A sentence that allows, requires or rules out something outweighs one that describes."""
    said = kinds_in(f"{edit.unit.lead_in or ''} | {edit.text}") & FORCES
    return _FORCE * bool(said) + _RESTRICTION * len(said & {"negation", "limit"})


def _standing(edit: Edit) -> float:
    """What kind of text it is, and where."""
    unit = edit.unit
    standing = 1.0 if unit.in_main else _OUTSIDE_MAIN
    if unit.form == "heading":
        standing *= 1 if edit.old and edit.new and any(map(str.isdigit, edit.text)) else _HEADING
    elif not edit.new:
        standing *= _REMOVED
    # A long sentence meets many cues by chance, and one that cites other clauses is machinery.
    standing *= min((_LONG_SENTENCE / max(size(edit.gained | edit.lost), 1)) ** 0.3, 1)
    is_aside = "aside" in kinds_in(edit.text) or references(edit.text) > (3 if edit.old else 1)
    return standing * (_ASIDE if is_aside else 1)
