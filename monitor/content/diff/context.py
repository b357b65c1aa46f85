"""What gives a block its meaning: the label, lead-in or headings that it stands under."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from monitor.content.diff.numbering import bare_values, without_number
from monitor.content.diff.places import Places, is_label
from monitor.content.page import CONTENT, Block
from monitor.text.facts import has_status

Context = tuple[str | None, str | None, str | None, str | None]
"""A block's label, its heading, the heading above that, and the list that holds a record."""

_VALUED = re.compile(r"\D[:：]\W*\d")


class Contexts:
    def __init__(self, old: Sequence[Block], new: Sequence[Block]) -> None:
        self._pages = old, new
        self._values = bare_values(old) | bare_values(new)
        self.labels = _labels(old, self._values) | _labels(new, self._values)
        """For each bare value, the text that says what it is."""
        self._captions = _captions(old) | _captions(new)
        self._outer = _outer_headings(old) | _outer_headings(new)
        # An item means the same under any heading, unless the headings are states.
        headings = {block.text for block in new if block.kind == "heading"}
        has_states = any(len(text) < 30 and has_status(text) for text in headings)
        self._states = headings if has_states and len(headings) <= 8 else set()

    @cached_property
    def places(self) -> Places:
        return Places(self._pages, self._values)

    @cached_property
    def _lasting(self) -> set[str | None]:
        old, new = ({b.text for b in page if b.region in CONTENT} for page in self._pages)
        return {*(old & new)}

    def of(self, block: Block) -> Context:
        if block.kind == "record":
            return None, None, None, block.location
        if block.kind == "heading" or (block.kind == "item" and block.heading not in self._states):
            return None, None, None, None
        return self.label(block), block.heading, self._outer.get(block), None

    def label(self, block: Block) -> str | None:
        row = block.cells[0] if len(block.columns) == 1 and block.cells[0] != block.text else None
        return self.labels.get(block) or self._captions.get(block) or row

    def name(self, block: Block) -> str | None:
        """A clause's own name, which it keeps when it is renumbered."""
        return None if block.kind == "record" else _bare(self.places[block].name)

    def section(self, block: Block) -> str | None:
        """The name of the section that it is a part of."""
        place = self.places[block]
        headings = [text for text in place.headings if text != place.name]
        return _bare(headings[-1]) if headings else None

    def moved(self, old: Block, new: Block) -> tuple[str, str] | None:
        """What it stood under and now stands under, unless one of those was merely reworded."""
        before, after = self.of(old), self.of(new)
        if before == after:
            return None
        if before[3] is not None and after[3] is not None:
            return before[3], after[3]
        for was, now in zip(before, after, strict=True):
            if was and now and was != now and {was, now} <= self._lasting:
                return was, now
        return None

    def take_trades(self) -> list[tuple[Block, Block]]:
        """The old and new occupant of each place, where values moved and their labels stayed.

        A shuffle differs in that it moves neighbouring lines too.
        """
        if [b.text for b in self._pages[0]] == [b.text for b in self._pages[1]]:
            return []
        old, new = ([b for b in page if b.text in self._lasting] for page in self._pages)
        if len(old) != len(new):
            return []
        moved = {at for at, block in enumerate(old) if block.text != new[at].text}
        places = [
            at
            for at in sorted(moved)
            if at and at - 1 not in moved
            if _is_label_of(old[at - 1], old[at]) and _is_label_of(new[at - 1], new[at])
        ]
        if not places or Counter(old[at].text for at in places) != Counter(
            new[at].text for at in places
        ):
            return []
        # Whole cards with like labels may have moved, unless a line of their own stayed put.
        counts = Counter(block.text for block in old)
        between = (old[at] for at in range(places[0], places[-1]) if at not in moved)
        is_alike = len({new[at - 1].location for at in places}) == 1
        if not is_alike or all(counts[block.text] > 1 for block in between):
            return []
        for page in (old, new):
            for at in places:
                self.labels.setdefault(page[at], page[at - 1].text)
                for below in page[at + 1 : at + 2]:
                    self._captions.pop(below, None)
        return [(old[at], new[at]) for at in places]


def _bare(title: str | None) -> str | None:
    return title and without_number(title).rstrip(".:：。").casefold()


def _is_label_of(above: Block, block: Block) -> bool:
    if block.region not in CONTENT or above.kind in ("row", "record") or not is_label(above):
        return False
    return block.kind == "text" or (block.kind == "entry" and block.location != above.location)


def line_label(block: Block) -> str | None:
    """The "Basic" of "Basic: $10"."""
    label, colon, _ = block.text[:40].replace("：", ": ").partition(": ")
    return label if colon and block.kind in ("text", "entry") else None


def _captions(blocks: Sequence[Block]) -> dict[Block, str]:
    """The name directly above a line, such as "Basic", or the line that leads into its list."""
    captions = {}
    for above, block in pairwise(blocks):
        if above.region != block.region or above.anchors:
            continue
        if block.kind == "text":
            is_short = above.kind == "text" and len(above.text) < min(24, len(block.text))
            if is_short and above.text.rstrip(":：").replace(" ", "").isalpha():
                captions[block] = above.text
        elif block.kind in ("entry", "step", "row"):
            is_outer = above.kind in ("entry", "step") and block.location.startswith(
                above.location + "/"
            )
            if (above.kind == "text" or is_outer) and is_label(above):
                captions[block] = above.text
            elif above.location == block.location and above in captions:
                captions[block] = captions[above]
    return captions


def _outer_headings(blocks: Sequence[Block]) -> dict[Block, str]:
    """For blocks under a heading that recurs, such as "Includes", the one above that."""
    counts = Counter(block.text for block in blocks if block.kind == "heading")
    outer = {}
    path: list[Block] = []
    for block in blocks if counts.total() > len(counts) else ():
        if block.kind == "heading":
            path = [*(above for above in path if above.level < block.level), block]
        elif len(path) > 1 and counts[path[-1].text] > 1:
            outer[block] = path[-2].text
    return outer


def _labels(blocks: Sequence[Block], values: set[Block]) -> dict[Block, str]:
    labels, label = {}, None
    for block in blocks:
        if block in values:
            if label:
                labels[block] = label
        elif block.region not in CONTENT:
            continue
        elif block.kind in ("text", "heading") and len(block.text) <= 60 and not block.anchors:
            # "Price: $10" is a statement of its own, as a sentence is.
            is_whole = block.text.endswith((".", "。")) or _VALUED.search(block.text)
            label = block.heading if is_whole else block.text
        else:
            label = block.title or block.heading
    return labels
