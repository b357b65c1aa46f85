"""How well a text bears on a subject. One measure serves for edits and for what pages say.

The numbers were set by reading answers over real histories. Only their rough sizes matter.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from monitor.research.subject import OTHER_WORD, Subject, Term
from monitor.research.vocabulary import HAN

Field = tuple[str, float]
"""A folded text, and how much a term counts for standing in it."""

ENOUGH = 0.56
"""The least score of a text that answers."""
IN_PLACE, BESIDE = 0.85, 0.55
"""For a term in a heading over the text, and in another sentence of its paragraph."""

_IN_LABEL, _ELSEWHERE, _MOST_OF_A_NAME = 0.8, 0.25, 0.4
_SURELY_LACKING, _OTHER_SCRIPT, _COMMON, _OF_THE_PAGE = 1.4, 0.4, 0.2, 0.2
# The longer a question, the more of its words are beside the point.
_ESSENTIAL, _FURTHER = 2, 0.55
_NEAR, _FAR, _FALLING, _SAMPLE = 12, 150, 0.07, 5000


class _Weighed(NamedTuple):
    term: Term
    weight: float
    given: float
    """The share of it that any text of the page has."""


class Relevance:
    """For the texts of one page. `label`, which is all that names the page, and `text` are folded.

    The items of a listing have nothing to do with each other.
    """

    def __init__(
        self, subject: Subject, label: str, text: str, *, is_listing: bool = False
    ) -> None:
        self._weighed = list(_weighed(subject, label, text, is_listing))

    @cached_property
    def telling(self) -> list[Term]:
        """The terms that set one text of the page apart from another, the weightiest first."""
        ranked = sorted(self._weighed, key=lambda one: -one.weight)
        heavy = [one.term for one in ranked if one.term.kind != "light" and one.given != _IN_LABEL]
        return heavy or [one.term for one in ranked]

    @property
    def is_of_the_whole_page(self) -> bool:
        """Whether the subject names the page, and nothing in it."""
        given = [one.given == _IN_LABEL for one in self._weighed if one.term.kind != "light"]
        return bool(given) and all(given)

    def is_touched_by(self, folded: str) -> bool:
        return any(term.share_of(folded) for term in self.telling)

    def lacking(self, folded: str) -> list[Term]:
        telling = [] if self.is_of_the_whole_page else self.telling
        return [term for term in telling if not term.share_of(folded)]

    def score(self, *fields: Field) -> float:
        """The share of the subject that the texts hold. It is about 1 for all of it."""
        held = 0.0
        for term, weight, given in self._weighed:
            share = given
            for text, worth in fields:
                share = max(share, worth * term.share_of(text)) if worth > share else share
            if term.is_required and not given and share < _MOST_OF_A_NAME:
                return 0
            held += weight * share
        whole = sum(one.weight for one in self._weighed)
        return held / min(whole, _ESSENTIAL + _FURTHER * (whole - _ESSENTIAL)) if held else 0

    def closeness(self, folded: str) -> float:
        """A factor for a score: words that stand together are likelier to be meant together."""
        places = [found for one in self._weighed if (found := one.term.places_in(folded))]
        lacking = len(self.lacking(folded))
        gaps = len(places) + lacking - 1
        if gaps < 1:
            return 1
        # In bytes, since a Chinese character says as much as three letters.
        spread = _least_spread(places) * len(folded.encode(errors="replace")) / (len(folded) or 1)
        return math.pow(max((spread + _FAR * lacking) / gaps / _NEAR, 1), -_FALLING)


def _least_spread(places: list[list[int]]) -> int:
    """The length of the shortest stretch that has one place of each list."""
    latest, spreads = dict[int, int](), []
    for at, number in sorted((at, number) for number, own in enumerate(places) for at in own):
        latest[number] = at
        if len(latest) == len(places):
            spreads.append(at - min(latest.values()))
    return min(spreads, default=0)


def _weighed(subject: Subject, label: str, text: str, is_listing: bool) -> Iterator[_Weighed]:
    heavy, lines = [term for term in subject.terms if term.kind != "light"], text.splitlines()
    is_chinese = len(re.findall(HAN, text[:_SAMPLE])) > len(text[:_SAMPLE]) // 20
    rows = [term for term in heavy if not _is_in_label(term, label) and term.names_a_row(text)]
    for term in _as_required(rows, lines):
        # The other rows are about other things.
        yield _Weighed(term, term.weight, 0)
    for term in (term for term in subject.terms if term not in rows):
        # A front page may be full of one name, and not be its own.
        if _is_in_label(term, label) or (term.owns(text) and not (is_listing and heavy == [term])):
            # In Acme's own terms, "Acme" finds nothing in particular.
            yield _Weighed(term, _OF_THE_PAGE, _IN_LABEL)
            continue
        share, weight = term.share_of(text), term.weight
        if term.kind == "light":
            weight /= len(subject.terms) - len(heavy)
        elif share:
            count = sum(term.share_of(line) > 0.5 for line in lines)
            weight /= 1 + _COMMON * math.log(max(count / 2, 1))
        elif term.kind != "word":
            # The page has it in none of its other words either.
            weight *= _SURELY_LACKING
        elif bool(term.pairs) != is_chinese and len(heavy) > _ESSENTIAL:
            # It has no translation, so it cannot be expected on a page in another language.
            weight *= _OTHER_SCRIPT
        yield _Weighed(term, weight, _ELSEWHERE * (share > 0.5 and not is_listing))


def _is_in_label(term: Term, label: str) -> bool:
    """Not all that a pricing page says is a price."""
    return term.names(label) > 0 if term.kind == "price" else term.share_of(label) >= OTHER_WORD


def _as_required(rows: list[Term], lines: list[str]) -> list[Term]:
    """Where the terms name different rows, as in "Pro and Team prices", any of them will do."""
    if not rows[1:] or any(all(term.share_of(line) == 1 for term in rows) for line in lines):
        return [replace(term, is_required=True) for term in rows]
    spellings = tuple(term.spellings[0] for term in rows)
    return [Term(" / ".join(term.typed for term in rows), spellings, is_required=True)]
