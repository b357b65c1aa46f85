"""What is left of each block to compare, and what the vocabulary says of the rest."""

import re
from collections.abc import Hashable
from functools import cached_property

from monitor.content.diff.context import Contexts
from monitor.content.diff.likeness import stems
from monitor.content.diff.matching import own_link
from monitor.content.links import is_file, link_identity
from monitor.content.memory import fingerprint
from monitor.content.noise.figures import count_words
from monitor.content.noise.reasons import COUNT, RELATIVE_TIME, REQUEST_ID, Sign
from monitor.content.noise.small_print import Masked, mask, why_alike
from monitor.content.page import Block, Page, main_width, width
from monitor.content.read.selectors import IgnorePatterns
from monitor.domain.document import Rules
from monitor.text.counters import is_counter_label
from monitor.text.facts import has_date, has_price, has_schedule, has_word, pattern

_NO_LETTER = re.compile(r"\W+")
_HEADLINE = 5
"""The fewest words in one. A product, a person or a plan is named in fewer."""
_SCALES = {"k": 1e3, "千": 1e3, "w": 1e4, "万": 1e4, "m": 1e6, "亿": 1e8}


class Masks:
    """Works on demand, and once for each block: most blocks never differ."""

    def __init__(self, page: Page, rules: Rules, contexts: Contexts) -> None:
        self.language = page.language
        self.is_tiny = len(page.blocks) <= 2
        self._page = page
        self._rules = rules
        self._contexts = contexts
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
        return self._contexts.label(block) or ""

    def is_ignored(self, old: Block | None, new: Block | None) -> bool:
        """Whether the subscription's `ignore` leaves nothing of the difference."""
        if not self._patterns or (old and new and old.text == new.text):
            return False
        was, now = (self._patterns.strip(block.text) if block else "" for block in (old, new))
        return was == now and not (old and new and self.targets(old) != self.targets(new))

    def sign(self, old: Block | None, new: Block | None) -> Sign | None:
        """If nothing but small print differs, which it is."""
        if not (old and new):
            block = old or new
            assert block is not None
            if block.kind == "item" or (masked := self.of(block)).key or not masked.small_print:
                return None
            reason = masked.small_print[0][0]
            is_allowance = reason == COUNT and block.kind != "text" and block.region == "main"
            return None if is_allowance or self._is_the_subject(block) else Sign(reason, True)
        before, after = self.of(old), self.of(new)
        reasons = why_alike(before, after)
        if not reasons or self.targets(old) != self.targets(new) or self._contexts.moved(old, new):
            return None
        if self._is_the_subject(new) or (before.key != after.key and self._was_due_today(old)):
            return None
        if new.region == "main" and before.pieces(COUNT) != after.pieces(COUNT):
            return self._count_sign(old, new, ", ".join(reasons))
        return Sign(", ".join(reasons), True)

    def is_dated(self, block: Block) -> bool:
        masked = self.of(block)
        return bool(masked.moments or masked.pieces(RELATIVE_TIME) or has_date(block.text))

    def is_post(self, block: Block) -> bool:
        """Whether it is a piece of news, going by its age or its headline."""
        has_headline = block.kind == "item" and count_words(block.title or "") >= _HEADLINE
        return has_headline or (block.kind in ("item", "text") and self.is_dated(block))

    def _count_sign(self, old: Block, new: Block, reason: str) -> Sign | None:
        """Views and comments rise, beside a post. A plan's "10,000 views" is round, or is cut."""
        was, now = (self.of(block).pieces(COUNT) for block in (old, new))
        moved = [(a, b) for a, b in zip(was, now, strict=False) if a != b and len(was) == len(now)]
        counts = [(_amount(a), _amount(b)) for a, b in moved if not has_word(b, "audiences")]
        is_cut = any(after < before for before, after in counts)
        is_round = any(re.search(r"00\b", a) and re.search(r"00\b", b) for a, b in moved)
        if new.kind == "record" or self._page.format == "JSON":
            return None if is_round else Sign(reason, True)
        if self.is_post(old) or self.is_post(new):
            return None if is_round and has_price(new.text) else Sign(reason, not is_cut)
        if is_round and (has_price(new.text) or new.kind != "text"):
            return None
        is_labelled = new.kind in ("entry", "step") or self.label(new) not in self._title
        is_allowance = is_labelled and has_word(" ".join(now), "allowances")
        is_figure = is_cut or new.kind == "row" or is_allowance
        return None if is_figure else Sign(reason)

    def _was_due_today(self, block: Block) -> bool:
        """A stamp ages into a date, but "Delivery: today" was put off."""
        if not any(text.isalpha() for _, text in self.of(block).small_print):
            return False
        label = self._contexts.label(block) or block.heading if block.kind != "item" else None
        return has_schedule(f"{label or ''} {block.text.replace(block.title or '', '')}")

    def _is_the_subject(self, block: Block) -> bool:
        """Whether this count or id is what the page, or the user's selector, is about."""
        masked = self.of(block)
        if block.region != "main" or block.kind == "record":
            return False
        if (ids := " ".join(masked.pieces(REQUEST_ID))) and not masked.key:
            is_named = all(pattern(r"\bip\b").search(text) for text in (ids, self._title))
            return is_named or len(self._page.blocks) == 1
        if not (counts := " ".join(masked.pieces(COUNT))) or block.kind == "item":
            return False
        if not masked.key and (self._rules.select or self.is_tiny):
            return True
        heading = "" if masked.key or is_counter_label(block.heading or "") else block.heading
        return self.is_named(counts, heading)

    def is_named(self, text: str, heading: str | None = None) -> bool:
        """Whether it shares a word with the page's title or with `heading`."""
        words = re.sub(r"\d+", " ", text)
        return not stems(words).isdisjoint(stems(f"{self._title} {heading or ''}"))

    @cached_property
    def _title(self) -> str:
        tops = (block.text for block in self._page.blocks if block.level == 1)
        return " ".join([self._page.title or "", *tops])

    def is_a_trifle(self, block: Block) -> bool:
        """A short line that closes a long text, or dates it. The page does not exist to show it."""
        if block.kind != "text" or self._rules.select or 30 * width(block.text) > self._size:
            return False
        if block in self._contexts.labels:
            return False
        return self.is_at_the_end(block) or (block in self._main[:4] and self.is_dated(block))

    def is_at_the_end(self, block: Block) -> bool:
        return block in self._main[-3:]

    def is_small(self, blocks: list[Block]) -> bool:
        """Whether they are a small part of the main content."""
        return 4 * sum(width(block.text) for block in blocks) < self._size

    @cached_property
    def _main(self) -> list[Block]:
        return [block for block in self._page.blocks if block.region == "main"]

    @cached_property
    def _size(self) -> int:
        return main_width(self._page)


def _amount(count: str) -> float:
    if scaled := re.search(r"(\d+(?:[.,]\d)?) ?([kwm]\b|[千万亿])", count.lower()):
        return float(scaled[1].replace(",", ".")) * _SCALES[scaled[2]]
    return float(re.sub(r"\D", "", count) or 0)


def _time_in_headline(block: Block, masked: Masked) -> str | None:
    """The "2 hours ago" of "The dam burst 2 hours ago", which no markup sets apart as a stamp."""
    headline = block.text if block.kind == "heading" else block.title or ""
    for time in masked.pieces(RELATIVE_TIME):
        if headline.endswith(time) and headline in block.marked:
            lead = headline.removesuffix(time).rstrip()
            if lead[-1:].isalpha() and not has_word(lead[-16:], "stamps", "refreshed"):
                return time
    return None
