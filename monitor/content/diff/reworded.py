"""Finds clauses and records again by their words: the nearer they stand, the fewer it takes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from monitor.content.diff.context import Contexts
from monitor.content.diff.likeness import Likeness
from monitor.content.page import CONTENT, Block

_SAME_NAME, _NEAR, _FAR = 0.12, 0.3, 0.45
"""The least likeness for two clauses of one name, in one section, and anywhere on the page."""
_DOUBT = 0.3
"""How much more it takes where they share few words, or one is far longer."""
_CLEAR_LEAD = 1.25
_STOPS = (".", "。", ";", "；", ":", "：", ",", " and", " or")

Pair = tuple[Block, Block]


def reworded(
    gone: list[Block],
    come: list[Block],
    page: Sequence[Block],
    contexts: Contexts,
    *,
    are_beside: Callable[[Block, Block], bool],
    may_pair: Callable[[Block, Block, float], bool],
) -> Iterator[Pair]:
    gone, come = (list(filter(_goes_by_its_words, side)) for side in (gone, come))
    if not (gone and come):
        return
    likeness = Likeness(gone, come, page)
    named = {name: new for new in come if (name := contexts.name(new))}
    namesakes = [(old, named[name]) for old in gone if (name := contexts.name(old) or "") in named]
    scored: list[tuple[float, Block, Block]] = []
    for old, new in dict.fromkeys([*likeness.candidates(), *namesakes]):
        score = likeness.of(old, new)
        if score < _SAME_NAME or not may_pair(old, new, 100 * score):
            continue
        if "record" in (old.kind, new.kind):
            if old.kind == new.kind and not likeness.is_chance(old, new):
                scored.append((score - _NEAR, old, new))
        elif (old.kind == "heading") == (new.kind == "heading") or score > 0.99:
            least = _least_likeness(old, new, contexts, is_beside=are_beside(old, new))
            scored.append((score - least - _DOUBT * likeness.is_chance(old, new), old, new))
    yield from _winners(scored)


def _goes_by_its_words(block: Block) -> bool:
    """An item has its link and a record may have an id. With another, it is another."""
    if block.region not in CONTENT:
        return False
    if block.kind == "item":  # Unless it is a clause that holds a link.
        return not block.level and block.text.endswith(_STOPS)
    return block.kind != "record" or block.identity is None


def _least_likeness(old: Block, new: Block, contexts: Contexts, *, is_beside: bool) -> float:
    if (name := contexts.name(old)) and name == contexts.name(new):
        return _SAME_NAME
    shorter, longer = sorted((len(old.text), len(new.text)))
    section = contexts.section(old)
    is_near = is_beside or (section is not None and section == contexts.section(new))
    # A title has the words of the clause below it, and is not that clause.
    is_title = old.text.endswith(_STOPS) != new.text.endswith(_STOPS)
    return (_NEAR if is_near else _FAR) + _DOUBT * (longer > (1.5 if is_title else 3) * shorter)


def _winners(scored: list[tuple[float, Block, Block]]) -> Iterator[Pair]:
    """The best pairs first. Each is scored by its lead over the least that would do.

    A record that is about as like two others is neither: its fields do not say which it is.
    """
    ranked = sorted(scored, key=lambda one: -one[0])
    rivals: defaultdict[Block, list[float]] = defaultdict(list)
    for lead, *blocks in ranked:
        for block in blocks if blocks[0].kind == "record" else ():
            rivals[block].append(lead + _NEAR)
    taken: set[Block] = set()
    for lead, old, new in ranked:
        if lead >= 0 and old not in taken and new not in taken:
            taken.update((old, new))
            seconds = [second for block in (old, new) for second in rivals[block][1:2]]
            if lead + _NEAR >= _CLEAR_LEAD * max(seconds, default=0):
                yield old, new
