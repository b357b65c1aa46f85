"""What is left of each block to compare, without its small print and what `ignore` leaves out."""

import re
from collections.abc import Hashable

from monitor.content.diff.context import Contexts
from monitor.content.diff.matching import own_link
from monitor.content.links import is_file, link_identity
from monitor.content.memory import fingerprint
from monitor.content.noise.figures import count_words
from monitor.content.noise.reasons import RELATIVE_TIME
from monitor.content.noise.small_print import Masked, mask
from monitor.content.page import Block, Page
from monitor.content.read.selectors import IgnorePatterns
from monitor.domain.document import Rules
from monitor.text.facts import has_date, has_word

_NO_LETTER = re.compile(r"\W+")
_HEADLINE = 5
"""The fewest words in one. A product, a person or a plan is named in fewer."""


class Masks:
    """Works on demand, and once for each block: most blocks never differ."""

    def __init__(self, page: Page, rules: Rules, contexts: Contexts) -> None:
        self.language = page.language
        self._rules = rules
        self.contexts = contexts
        self._patterns = IgnorePatterns(rules.ignore)
        self._masks: dict[Block, Masked] = {}
        self._targets: dict[Block, frozenset[str]] = {}

    def of(self, block: Block) -> Masked:
        if block not in self._masks:
            text = self._patterns.strip(block.text) if self._patterns else block.text
            masked = Masked(text, (), (text,))
            if self._rules.noise:
                marked = block.marked if text == block.text else text
                is_beside = block.region != "main"
                if is_beside and len(block.cells) == 2:  # A label and its count.
                    marked = marked.replace("|", "·")
                masked = mask(marked, self.language, scores=is_beside)
                if time := _time_in_headline(block, masked):
                    masked = Masked(masked.key + time, masked.small_print, (*masked.fields, time))
            self._masks[block] = masked
        return self._masks[block]

    def targets(self, block: Block) -> frozenset[str]:
        """Where its links lead, leaving out those in its small print and its thumbnails."""
        if block not in self._targets:
            self._targets[block] = frozenset(
                link_identity(block.base, href)
                for index, (href, label) in enumerate(block.anchors)
                if not self._rules.noise
                or (index == 0 and block.kind == "item")
                or (self._is_stable(label, block) if label else block.kind != "item")
                or is_file(href)
            )
        return self._targets[block]

    def _is_stable(self, label: str, block: Block) -> bool:
        key = _NO_LETTER.sub("", self.of(block).key)
        is_count = label.isdigit() and (block.kind == "item" or len(block.anchors) > 3)
        return not is_count and _NO_LETTER.sub("", label)[:8] in key

    def key(self, block: Block) -> Hashable:
        return self.of(block).key, self.targets(block)

    def name(self, block: Block, *, whole: bool = False) -> str:
        """A hash by which later checks know it. An item goes by its title, unless `whole`."""
        is_titled = block.kind == "item" and block.anchors and not whole
        return fingerprint((is_titled and block.title) or self.of(block).key, own_link(block) or "")

    def label(self, block: Block) -> str:
        return self.contexts.label(block) or ""

    def is_ignored(self, old: Block | None, new: Block | None) -> bool:
        """Whether the subscription's `ignore` leaves nothing of the difference."""
        if not self._patterns or (old and new and old.text == new.text):
            return False
        was, now = (self._patterns.strip(block.text) if block else "" for block in (old, new))
        return was == now and not (old and new and self.targets(old) != self.targets(new))

    def is_dated(self, block: Block) -> bool:
        masked = self.of(block)
        return bool(masked.moments or masked.pieces(RELATIVE_TIME) or has_date(block.text))

    def is_post(self, block: Block) -> bool:
        """Whether it is a piece of news, going by its age or its headline."""
        has_headline = block.kind == "item" and count_words(block.title or "") >= _HEADLINE
        return has_headline or (block.kind in ("item", "text") and self.is_dated(block))


def _time_in_headline(block: Block, masked: Masked) -> str | None:
    """The "2 hours ago" of "The dam burst 2 hours ago", which no markup sets apart as a stamp."""
    headline = block.text if block.kind == "heading" else block.title or ""
    for time in masked.pieces(RELATIVE_TIME):
        if headline.endswith(time) and headline in block.marked:
            lead = headline.removesuffix(time).rstrip()
            if lead[-1:].isalpha() and not has_word(lead[-16:], "stamps", "refreshed"):
                return time
    return None
