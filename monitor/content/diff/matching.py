"""Finds, for each block of the old page, the block that it became in the new one."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial

from monitor.content.diff.context import Contexts
from monitor.content.diff.likeness import stems
from monitor.content.diff.reworded import reworded
from monitor.content.links import link_identity, untracked
from monitor.content.page import CONTENT, SEPARATOR, Block
from monitor.text.facts import has_date, is_bare_value

_WINDOW = 60
_EDITED, _SIMILAR = 80, 55
"""How much of its spelling a block keeps in its place, out of 100: surely, and probably."""
_SMALL_GAP = 3

Key = Callable[[Block], Hashable]


def own_link(block: Block) -> str | None:
    if block.kind in ("item", "record") and block.anchors:
        return link_identity(block.base, block.anchors[0][0])
    return None


def record_words(block: Block) -> Hashable:
    """For a record without an id, its fields that hold no number."""
    if block.kind != "record" or block.identity:
        return None
    fields = block.text.split(SEPARATOR)
    words = tuple(field for field in fields if not any(map(str.isdigit, field)))
    return words and (block.location, words)


def _tier(block: Block) -> str:
    """Text that comes out of hiding, or out of a menu or a teaser box, is new."""
    return "content" if block.region in CONTENT else block.region


class Matching:
    """Pairs blocks in passes, from the surest evidence to the weakest."""

    def __init__(self, old: Sequence[Block], new: Sequence[Block]) -> None:
        self.old, self.new = old, new
        self.became: dict[Block, Block] = {}
        self.was: dict[Block, Block] = {}
        self.gone, self.come = list(old), list(new)
        self.contexts = Contexts(old, new)
        self._place = {block: index for page in (old, new) for index, block in enumerate(page)}
        self._same_base = len({b.base for page in (old, new) for b in page if b.anchors}) < 2

    def place(self, block: Block) -> int:
        """Its position on its own page."""
        return self._place[block]

    def beside(self, block: Block, step: int) -> Block | None:
        """The block so many places after it on its own page, or before it."""
        place = self._place[block]
        page = self.new if place < len(self.new) and self.new[place] is block else self.old
        return page[place + step] if 0 <= place + step < len(page) else None

    def signature(self, block: Block) -> Hashable:
        if not block.anchors:
            return block.text
        if self._same_base:
            return block.text, *[untracked(href) for href, _ in block.anchors]
        return block.text, *[link_identity(block.base, href) for href, _ in block.anchors]

    def pair(self, old: Block, new: Block) -> None:
        self.became[old], self.was[new] = new, old

    def settle(self, *dropped: Block) -> None:
        """Take paired blocks, and those given, out of `gone` and `come`."""
        done = set(dropped)
        self.gone = [b for b in self.gone if b not in self.became and b not in done]
        self.come = [b for b in self.come if b not in self.was and b not in done]

    def pair_untouched(self) -> None:
        """The quick first pass: most blocks are unique, and just as they were."""
        unique: dict[str, Block | None] = {}
        for block in self.old:
            unique[block.text] = None if block.text in unique else block
        counts = Counter([block.text for block in self.new])
        context = self.contexts.of
        for new in self.new if self._same_base else ():
            old = unique.get(new.text)
            if (
                old is not None
                and counts[new.text] == 1
                and (old.anchors, old.region, old.heading) == (new.anchors, new.region, new.heading)
                and context(old) == context(new)
                and new not in self.was
            ):
                self.became[old], self.was[new] = new, old
        self.settle()

    def pair_equal(self, key: Key) -> None:
        """Pair blocks with equal keys, unless one moved from under one label to another."""
        if not (self.gone and self.come):
            return
        keys = {b: (key(b), _tier(b), self.contexts.of(b)) for b in self.gone + self.come}
        # The common ends first, so that repeated lines pair with the right twin.
        for ends in (zip(self.gone, self.come), zip(self.gone[::-1], self.come[::-1])):  # noqa: B905
            for old, new in ends:
                if keys[old] != keys[new] or old in self.became or new in self.was:
                    break
                self.pair(old, new)
        self.settle()
        self.pair_by(keys.__getitem__)
        if self.gone and self.come:
            self.pair_by(
                lambda block: keys[block][:2],
                lambda old, new: not self.contexts.moved(old, new),
            )

    def pair_by(self, key: Key, fits: Callable[[Block, Block], bool] | None = None) -> None:
        if not (self.gone and self.come):
            return
        waiting: defaultdict[Hashable, deque[Block]] = defaultdict(deque)
        for block in self.gone:
            if (found := key(block)) is not None:
                waiting[found].append(block)
        for block in self.come if waiting else ():
            twins = waiting.get(key(block))
            if twins and (fits is None or fits(twins[0], block)):
                self.pair(twins.popleft(), block)
        self.settle()

    def pair_by_name(self, name: Key, *, page_wide: bool = True) -> None:
        """Pair by an id, link or label, provided that it names only one block on each side."""
        if not (self.gone and self.come):
            return
        if not {*filter(None, map(name, self.gone))}.intersection(map(name, self.come)):
            return
        shared: set[Hashable] = set()
        for side in (self.old, self.new) if page_wide else (self.gone, self.come):
            counts = Counter((name(block), _tier(block)) for block in side)
            shared.update(key for key, count in counts.items() if count > 1)
        self.pair_by(
            lambda b: key if (key := (name(b), _tier(b)))[0] and key not in shared else None
        )

    def in_order(self) -> list[Block]:
        """The longest run of paired old blocks that kept their order."""
        paired = [block for block in self.old if block in self.became]
        places = [self._place[self.became[block]] for block in paired]
        if places == sorted(places):
            return paired
        ends: list[int] = []
        lengths = []
        for place in places:
            length = bisect_left(ends, place)
            ends[length : length + 1] = [place]
            lengths.append(length)
        run, wanted = [], len(ends) - 1
        for block, length in zip(reversed(paired), reversed(lengths), strict=True):
            if length == wanted:
                run.append(block)
                wanted -= 1
        return run[::-1]

    def in_reading_order(self) -> Iterator[tuple[Block | None, Block | None]]:
        """Each new block with what it was, and each lost one after the block that it followed."""
        lost: defaultdict[Block | None, list[Block]] = defaultdict(list)
        above = None
        for block in self.old:
            if block not in self.became:
                lost[above].append(block)
            else:
                above = block
        yield from ((block, None) for block in lost.get(None, ()))
        for new in self.new:
            old = self.was.get(new)
            yield old, new
            if old and old in lost:
                yield from ((block, None) for block in lost[old])

    def gaps(self, *, across_regions: bool = False) -> Iterator[tuple[list[Block], list[Block]]]:
        """Unpaired old and new blocks that lie between the same two paired ones."""
        if not (self.gone and self.come):
            return
        run = self.in_order()
        gaps: defaultdict[Hashable, tuple[list[Block], list[Block]]] = defaultdict(lambda: ([], []))
        sides = ((self.gone, run), (self.come, [self.became[block] for block in run]))
        for side, (loose, fixed) in enumerate(sides):
            posts = [self._place[block] for block in fixed]
            for block in loose:
                tier = block.region == "hidden" if across_regions else _tier(block)
                gaps[bisect_left(posts, self._place[block]), tier][side].append(block)
        yield from (gap for gap in gaps.values() if all(gap))

    def pair_similar(self) -> None:
        """Pair edited blocks: by spelling in their place, by words anywhere, by place alone."""
        if not (self.gone and self.come):
            return
        # In a shuffled list, a record's place says nothing.
        has_order = 5 * len(self.in_order()) >= 4 * len(self.became)
        for gone, come in list(self.gaps()):
            if has_order or gone[0].kind != "record":
                self._pair_closest(gone, come, _EDITED)
        self.settle()
        self._pair_reworded()
        for gone, come in list(self.gaps()):
            if has_order or gone[0].kind != "record":
                self._pair_in_place(gone, come)
        self.settle()
        # A section's only paragraph has that section for its place, wherever it went.
        self.pair_by_name(self._section_of_paragraph)

    def _pair_in_place(self, gone: list[Block], come: list[Block]) -> None:
        self._pair_closest(gone, come, _SIMILAR)
        gone = [block for block in gone if block not in self.became]
        come = [block for block in come if block not in self.was]
        if len(gone) == len(come):
            for old, new in zip(gone, come, strict=True):
                if _is_rewritten(old, new):
                    self.pair(old, new)

    def _pair_reworded(self) -> None:
        small = [gap for gap in self.gaps() if sum(map(len, gap)) <= 4 * _SMALL_GAP]
        gaps = {block: at for at, gap in enumerate(small) for side in gap for block in side}
        for old, new in reworded(
            self.gone,
            self.come,
            self.new,
            self.contexts,
            are_beside=lambda old, new: gaps.get(old, -1) == gaps.get(new),
            may_pair=partial(_may_pair, alone=False),
        ):
            self.pair(old, new)
        self.settle()

    def _section_of_paragraph(self, block: Block) -> str | None:
        is_paragraph = block.kind == "text" and block.region == "main"
        return (
            self.contexts.section(block) if is_paragraph and not self.contexts.name(block) else None
        )

    def _pair_closest(self, gone: list[Block], come: list[Block], least: int) -> None:
        if not (gone and come):
            return
        from rapidfuzz.fuzz import ratio

        scores, alone = [], len(gone) == len(come) == 1
        is_crowded = min(len(gone), len(come)) > _SMALL_GAP and len(gone) != len(come)
        # The window keeps the cost linear; it narrows further for very long runs.
        window = _WINDOW if len(gone) < 1000 else _WINDOW // 6
        for i, old in enumerate(gone):
            middle = i * len(come) // len(gone)
            for j in range(max(0, middle - window), min(len(come), middle + window + 1)):
                new = come[j]
                score = ratio(old.text[:1000], new.text[:1000], score_cutoff=least)
                # Among many, some are spelled a little alike by chance.
                if not score or (is_crowded and score < _EDITED and old.text[:12] != new.text[:12]):
                    continue
                if _may_pair(old, new, score, alone=alone) and _keeps_fields(old, new, alone=alone):
                    scores.append((-score, abs(j - middle), i, j))
        for *_, i, j in sorted(scores):
            if gone[i] not in self.became and come[j] not in self.was:
                self.pair(gone[i], come[j])

    def number(self, block: Block) -> int:
        """Its position among the neighbours that share its location, from 1."""
        return self._numbers[block]

    @cached_property
    def _numbers(self) -> dict[Block, int]:
        numbers = {}
        for page in (self.old, self.new):
            counts: Counter[Hashable] = Counter()
            for block in page:
                counts[block.location, block.heading] += 1
                numbers[block] = counts[block.location, block.heading]
        return numbers


def _keeps_fields(old: Block, new: Block, *, alone: bool) -> bool:
    """Any two records spell their field names alike, so their values must bear a pair out."""
    if old.kind != "record" or old.identity:
        return True
    was, now = (set(block.text.split(SEPARATOR)) for block in (old, new))
    are_figures = alone and all(is_bare_value(field.partition(": ")[2]) for field in was - now)
    return are_figures or 2 * len(was & now) >= len(was)


def _may_pair(old: Block, new: Block, score: float, *, alone: bool) -> bool:
    if _tier(old) != _tier(new):
        return False
    if old.post_id and new.post_id and old.post_id != new.post_id:
        return score >= 85 and old.title == new.title
    if old.kind == new.kind == "record":
        return not (old.identity and new.identity) or old.identity == new.identity
    if old.kind == new.kind == "item":
        is_same = old.title == new.title or own_link(old) == own_link(new)
        return is_same or (alone and score >= 85 and _is_retitled(old, new))
    if old.kind == new.kind == "row" and old.identity != new.identity:
        is_address = bool(old.anchors) and old.anchors[0][0] in (old.identity or "")
        return (alone or score >= 85) and not is_address and not _are_other_names(old, new)
    return True


def _is_retitled(old: Block, new: Block) -> bool:
    """Two jobs in one town share most of their text, but not of their titles."""
    from rapidfuzz.fuzz import ratio

    return ratio(old.title or "", new.title or "") >= 85


def _are_other_names(old: Block, new: Block) -> bool:
    """One vendor in the place of another is not an edit, however much else they share."""
    from rapidfuzz.fuzz import ratio

    was, now = old.identity or "", new.identity or ""
    if not (was and now) or any(is_bare_value(name) or has_date(name) for name in (was, now)):
        return False
    before, after = stems(was), stems(now)
    return 2 * len(before & after) < min(len(before), len(after)) and ratio(was, now) < _EDITED


def _is_rewritten(old: Block, new: Block) -> bool:
    """Other words in the very same place."""
    if old.kind in ("item", "record") or (old.kind == "row" and old.identity != new.identity):
        return False
    return old.kind == new.kind and old.location == new.location
