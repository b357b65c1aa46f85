"""What a page exists to show, and what is only a trifle on it."""

import re
from functools import cached_property

from monitor.content.diff.likeness import stems
from monitor.content.page import Block, Page, main_width, width
from monitor.domain.document import Rules


class Subject:
    def __init__(self, page: Page, rules: Rules) -> None:
        self._page = page
        self.is_tiny = len(page.blocks) <= 2
        self.is_selected = bool(rules.select)
        self.is_data = page.format == "JSON"

    @cached_property
    def title(self) -> str:
        tops = (block.text for block in self._page.blocks if block.level == 1)
        return " ".join([self._page.title or "", *tops])

    def names(self, text: str, heading: str | None = None) -> bool:
        """Whether the page's title, or `heading`, shares a word with the text."""
        words = re.sub(r"\d+", " ", text)
        return not stems(words).isdisjoint(stems(f"{self.title} {heading or ''}"))

    def is_small(self, blocks: list[Block], share: float = 1 / 4) -> bool:
        """Whether they are a small part of the main content."""
        return sum(width(block.text) for block in blocks) < share * self._size

    def is_at_the_start(self, block: Block) -> bool:
        return block in self._main[:4]

    def is_at_the_end(self, block: Block) -> bool:
        return block in self._main[-3:]

    @cached_property
    def _main(self) -> list[Block]:
        return [block for block in self._page.blocks if block.region == "main"]

    @cached_property
    def _size(self) -> int:
        return main_width(self._page)
