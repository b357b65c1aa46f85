"""Names the place of a difference, so that later checks know it whatever stands there then."""

import re
from bisect import bisect_left
from collections import Counter
from functools import cached_property

from monitor.content.diff.matching import Matching
from monitor.content.memory import fingerprint
from monitor.content.page import Block
from monitor.domain.changes import Spot

_DIGITS = re.compile(r"\d+")


class Spots:
    """A place is an element between two lines that stayed. Either line is enough to know it by."""

    def __init__(self, matching: Matching) -> None:
        self._matching = matching

    def of(self, old: Block | None, new: Block | None) -> Spot:
        block = new or old
        assert block is not None
        places, lines = self._steady[block is new]
        place = self._matching.place(block)
        before, after = bisect_left(places, place), bisect_left(places, place + 1)
        above = lines[before - 1].text if before else ""
        below = lines[after].text if after < len(lines) else ""
        names = [f"above {_without_figures(above)}", f"below {_without_figures(below)}"]
        if self.is_alone(block):
            names.insert(0, "alone")
        return tuple(fingerprint(block.location, name) for name in names)

    def is_alone(self, block: Block) -> bool:
        """Whether no other block stands in an element like its own."""
        return self._crowds[block.location] == 1

    @cached_property
    def _steady(self) -> list[tuple[list[int], list[Block]]]:
        """For the old page and the new, the lines that kept their words, and where they are."""
        matching = self._matching
        kept = [
            old
            for old, new in matching.became.items()
            if old.text == new.text or _without_figures(old.text) == _without_figures(new.text)
        ]
        sides = (kept, [matching.became[block] for block in kept])
        ordered = [sorted(side, key=matching.place) for side in sides]
        return [([*map(matching.place, lines)], lines) for lines in ordered]

    @cached_property
    def _crowds(self) -> Counter[str]:
        old, new = self._matching.old, self._matching.new
        return Counter(b.location for b in old) | Counter(b.location for b in new)


def _without_figures(text: str) -> str:
    return _DIGITS.sub("#", text[:200])
