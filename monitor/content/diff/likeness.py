"""How alike two blocks are, going by the words that few other blocks of the page have."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from math import log, sqrt

from monitor.content.diff.numbering import without_number
from monitor.content.page import SEPARATOR, Block

_UNSPACED = "\u3040-\u9fff"
_LONGEST = 4000
_SAMPLE = 40
"""How many other blocks are read to learn which words are common."""
_LOOKED_AT, _CANDIDATES = 200, 4
"""These keep the cost linear."""


class Likeness:
    def __init__(self, gone: list[Block], come: list[Block], page: Sequence[Block]) -> None:
        self._gone, self._come = gone, come
        sample = page[:: len(page) // _SAMPLE + 1]
        self._terms = {block: _terms(block) for block in {*gone, *come, *sample}}
        counts = Counter(chain.from_iterable(self._terms.values()))
        # What an edited block keeps is counted twice, and is as rare as what it loses.
        total = len(self._terms) + 2
        self._weights = {term: log(total / max(2, count)) for term, count in counts.items()}
        self._sizes = {block: self._weight(self._terms[block]) for block in (*gone, *come)}

    def of(self, old: Block, new: Block) -> float:
        """From 0 to 1."""
        shared = self._weight(self._terms[old] & self._terms[new])
        return shared and round(shared / sqrt(self._sizes[old] * self._sizes[new]), 6)

    def is_chance(self, old: Block, new: Block) -> bool:
        """Whether, among so many blocks, two could well share as much by accident."""
        shared = self._terms[old] & self._terms[new]
        if old.kind == "record":
            return self._weight(shared) < 1.6 * log(len(self._come))
        return len(shared) < 4

    def candidates(self) -> Iterator[tuple[Block, Block]]:
        """For each old block, the few new ones that have most of its rarest words."""
        holders: defaultdict[str, list[Block]] = defaultdict(list)
        for new in self._come:
            for term in self._terms[new]:
                holders[term].append(new)
        for old in self._gone:
            votes: Counter[Block] = Counter()
            room = _LOOKED_AT
            for count, term in sorted(
                (len(holders[t]), t) for t in self._terms[old] if t in holders
            ):
                if (room := room - count) < 0:
                    break
                votes.update(holders[term])
            yield from ((old, new) for new, _ in votes.most_common(_CANDIDATES))

    def _weight(self, terms: set[str]) -> float:
        return sum(map(self._weights.__getitem__, terms))


def _terms(block: Block) -> set[str]:
    """Stems, numbers and pairs of Chinese characters. A record's short fields count whole."""
    text = block.text[:_LONGEST]
    if block.kind != "record":
        return stems(without_number(text))
    terms: set[str] = set()
    for field in text.split(SEPARATOR):
        words = field.split()
        if len(words) > 3:
            terms.update(map(" ".join, pairwise(words[1:])))
        elif len(field) > 20 and not field.isascii():
            terms |= stems(field)
        else:
            terms.add(field)
    return terms


@cache
def _term() -> re.Pattern[str]:
    letter = rf"[^\W\d{_UNSPACED}]"
    return re.compile(rf"(?=([{_UNSPACED}]{{2}}))|(\d+(?:[.,]\d+)*)|({letter}{{2,5}}){letter}*")


def stems(text: str) -> set[str]:
    return set(map("".join, _term().findall(text.lower())))
