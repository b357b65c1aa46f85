"""Ways in which a point can use a page's own words and figures, and still say the opposite.

Each word of a point is matched to its likest use on the page, by the words around both.
Only a plain conflict counts: a paraphrase must pass.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import Literal

from monitor.summary.edits import Edit
from monitor.summary.mixups import confuses_old_and_new, swaps_values
from monitor.summary.vocabulary import cues, kinds_in, prose, roots, size
from monitor.text.sentences import HAN, sentences

Party = Literal["reader", "owner"]

_TOKEN = re.compile(rf"[{HAN}]|[^\W{HAN}]+(?:['’]\w+)?|[,;:，；：、]")
# A "not" reaches no further than these.
_STOP = re.compile(
    r"[;；，]|, as |\b(?:but|while|whereas|so|because|provided that)\b", re.IGNORECASE
)
_CONDITION = re.compile(r"^((?:if|when|where|unless) [^,]{1,200}),", re.IGNORECASE)
_IF = re.compile(r"\b(?:if|when|unless)\b|如|若", re.IGNORECASE)
_PAUSE = re.compile(
    r"[,:：(（]|\b(?:and|unless|except|if|when|without|that|which|who|until)\b", re.IGNORECASE
)
_BEFORE_AN_OBJECT = {"to", "by", "for", "of", "with", "from", "on", "向", "为", "给", "对", "与"}
_BREAKS = {"and", "or", "their", "the", "a", "to"}
_MODALS = {"duty", "permission"}
_EMPTY = {"negation", "manner", *_MODALS}
_SHORT_LINE, _LONG_BLOCK = 80, 3000
_NEAR, _TURNED_WORDS, _REVIVED_WORDS = 7, 2, 3


@dataclass(frozen=True, slots=True)
class _Use:
    """One word of substance, where it stands."""

    root: str
    around: frozenset[str]
    is_affirmed: bool | None
    """False for the words that a "not" denies. None if it is in doubt."""
    is_first: bool
    """It is the first of the denied words."""
    doer: Party | None


_Uses = dict[str, list[_Use]]


def contradictions(
    parts: Sequence[str], edits: Sequence[Edit], owners: frozenset[str], *, compare_words: bool
) -> list[str]:
    """What the edits speak against, of a headline and its text. `owners` name the page's "we"."""
    found = [part for part in parts if confuses_old_and_new(part, edits)]
    if not compare_words:
        return found
    found += [part for part in parts if swaps_values(part, edits)]
    now, before = (_uses_by_root(edits, owners, is_new) for is_new in (True, False))
    for sentence in (one.strip() for part in parts for one in sentences(part)):
        found += [sentence] * any(_is_opposed(c, now, before) for c in _clauses(sentence, owners))
    opening = f"{parts[0]} {sentences(parts[-1])[0]}"
    said = roots(opening)
    gone, come = said & before.keys() - now.keys(), said & now.keys() - before.keys()
    is_revived = not now or size(frozenset(gone)) >= size(frozenset(come)) + _REVIVED_WORDS
    if is_revived and not kinds_in(opening) & {"negation", "past"}:
        found.append(opening)  # It tells removed text as if it stood.
    return list(dict.fromkeys(found))


def _is_opposed(clause: list[_Use], now: _Uses, before: _Uses) -> bool:
    turned = set()
    for use in clause:
        known = now.get(use.root) or before.get(use.root, [])
        best = max((len(use.around & one.around) for one in known), default=0)
        likest = [one for one in known if len(use.around & one.around) == best]
        if not likest or (not best and use.around):
            continue
        if use.doer and all(one.doer not in (None, use.doer) for one in likest):
            return True
        is_plain = use.is_affirmed is not None and use.root in now
        if is_plain and {one.is_affirmed for one in likest} - {None} == {not use.is_affirmed}:
            if use.is_first or all(one.is_first for one in likest):
                return True
            turned.add(use.root)
    return size(frozenset(turned)) >= _TURNED_WORDS


def _uses_by_root(edits: Sequence[Edit], owners: frozenset[str], is_new: bool) -> _Uses:
    found = defaultdict(list)
    for unit in dict.fromkeys(edit.unit for edit in edits):
        own = [edit.new if is_new else edit.old for edit in edits if edit.unit is unit]
        whole = (unit.new if is_new else unit.old) or ""
        for text in own if len(whole) > _LONG_BLOCK else {*own, *map(str.strip, sentences(whole))}:
            if unit.lead_in and text and text in whole[: len(text) + 8] and _goes_on(text):
                text = f"{unit.lead_in.rstrip(':： ')} {text}"
            for use in chain(*_clauses(text, owners)):
                found[use.root].append(use)
    return found


def _goes_on(line: str) -> bool:
    """Whether a line of a list has no verb of its own, and so goes on from the lead-in."""
    is_sentence = line[0].isupper() and not line.startswith("To ") and line.endswith(".")
    return not ((is_sentence and len(line) > _SHORT_LINE) or kinds_in(line[:_SHORT_LINE]) & _MODALS)


@lru_cache(maxsize=1024)
def _clauses(sentence: str, owners: frozenset[str]) -> list[list[_Use]]:
    clauses = []
    for part in _STOP.split(_CONDITION.sub(r"\1;", prose(sentence))):
        words = list(_words(part, owners))
        doubts = [cue for cue in cues(part) if cue.kind in ("negation", "denial", "past")]
        pauses = [0, *(match.start() for match in _PAUSE.finditer(part)), len(part)]
        for opening, end in pairwise(pauses):
            own = [cue for cue in doubts if opening <= cue.start < end]
            nots = [cue for cue in own if cue.kind == "negation"]
            is_plain = len(nots) == 1 and all(
                c.kind != "past" and c.start >= nots[0].start for c in own
            )
            # "If you do not opt out" denies nothing.
            is_plain = is_plain and not _IF.search(part[: nots[0].start])
            # A "not" further on may be about these words too.
            is_open = not any(cue.start < end or cue.kind == "negation" for cue in doubts)
            clause: list[_Use] = []
            for at, (root, start, doer) in enumerate(words):
                if opening <= start < end:
                    is_denied = is_plain and start >= nots[0].end
                    is_first = is_denied and not any(use.is_first for use in clause)
                    around = {word[0] for word in words[max(at - _NEAR, 0) : at + _NEAR + 1]}
                    is_affirmed = False if is_denied else is_open or None
                    if is_affirmed and start > 1 and part[start : start + 2].istitle():
                        is_affirmed = None  # "Refund Policy" promises no refund.
                    clause.append(
                        _Use(root, frozenset(around - {root}), is_affirmed, is_first, doer)
                    )
            clauses.append(clause)
    return clauses


def _words(text: str, owners: frozenset[str]) -> Iterator[tuple[str, int, Party | None]]:
    """Each word of substance, its place, and the party that is named just before it."""
    doer: Party | None = None
    previous = ""
    skipped = {at for cue in cues(text) if cue.kind in _EMPTY for at in range(cue.start, cue.end)}
    parties = {c.start: c for c in cues(text) if c.kind in ("reader", "owner")}
    end = 0
    for token in _TOKEN.finditer(text):
        word, start = token[0], token.start()
        if start < end:
            continue
        if word.lower() in ("your", "our"):
            doer = "reader" if word.lower() == "your" else "owner"
        elif (holder := re.sub("['’]s$", "", word.lower())) != word.lower():
            is_reader = "reader" in kinds_in(holder)
            doer = "reader" if is_reader else "owner" if holder in owners else None
        elif start in parties or word.lower() in owners:
            is_reader = start in parties and parties[start].kind == "reader"
            doer = None if previous in _BEFORE_AN_OBJECT else "reader" if is_reader else "owner"
            end = parties[start].end if start in parties else end
        elif not word.isalnum() or (
            word.lower() in _BREAKS and not (word == "to" and start - 2 in skipped)
        ):
            doer = None
        elif start not in skipped:
            for root in roots(word if word.isascii() else text[start : start + 2]):
                # "Customer Data" is a thing, and no deed.
                yield root, start, None if word.istitle() else doer
                doer = None
        previous = word.lower()
