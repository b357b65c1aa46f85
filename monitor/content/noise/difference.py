"""One difference between two pages, and what kind of edit it is. Each is worked out on demand."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from monitor.content.links import is_file, link_identity
from monitor.content.memory import fingerprint
from monitor.content.noise.figures import Figures, count_words, figures_of, is_ahead, is_moment
from monitor.content.noise.masks import Masks
from monitor.content.noise.reasons import Sign
from monitor.content.noise.spots import Spots
from monitor.content.noise.subject import Subject
from monitor.content.page import CLOSE, OPEN, Block, plain, width
from monitor.domain.changes import Spot
from monitor.text.facts import has_alarm, has_price, states, terms

_SHORT, _DETAIL, _CONTEXT, _LONGEST_LINE = 40, 24, 80, 400
_SENTENCE = 4
"""The fewest words in one."""
_MARKUP = re.compile(f"[{OPEN}{CLOSE}|•·]")
_HOST = re.compile(r"^[\w-]+\.(?=[\w-]{4,}\.[^/]+/.)")
_COUNT = re.compile(r"\D*?(\d{1,3}(?:[., ]\d{3})+|\d+)\D*")


@dataclass(eq=False)
class Difference:
    old: Block | None
    new: Block | None
    masks: Masks
    subject: Subject
    spots: Spots
    today: date | None
    same: str | None = None
    """Why it says just what it said before, if it does."""
    numbered: tuple[str, str] | None = None
    """For a block that only moved, its text after its old and its new number."""
    small_print: Sign | None = None
    """What the vocabulary says of it, once the judge has asked."""

    @property
    def block(self) -> Block:
        return self.blocks[-1]

    @cached_property
    def blocks(self) -> list[Block]:
        return [block for block in (self.old, self.new) if block]

    @property
    def in_main(self) -> bool:
        return any(block.region == "main" for block in self.blocks)

    @cached_property
    def spot(self) -> Spot:
        return self.spots.of(self.old, self.new)

    def name_its_spot(self, name: str) -> None:
        self.spot = (name, *(other for other in self.spot[-3:] if other != name))

    def join_its_list(self) -> None:
        """To a reader, all the items of a list that are set aside alike are one spot."""
        if self.block.kind == "item":
            self.name_its_spot(fingerprint(self.block.location, str(len(self.blocks))))

    @property
    def is_ignored(self) -> bool:
        return self.masks.is_ignored(self.old, self.new)

    @cached_property
    def said(self) -> tuple[str, str]:
        """The old and the new text without small print."""
        old, new = (" ".join(self._fields(block)) for block in (self.old, self.new))
        return old, new

    @cached_property
    def edited(self) -> tuple[list[str], list[str]]:
        """The fields that only the old text has, and those that only the new one has."""
        old, new = (Counter(self._fields(block)) for block in (self.old, self.new))
        return [*(old - new).elements()], [*(new - old).elements()]

    def _fields(self, block: Block | None) -> tuple[str, ...]:
        return self.masks.of(block).fields if block else ()

    @cached_property
    def figures(self) -> tuple[Figures, Figures] | None:
        """If it is a line in which nothing else differs, each side with the figures that do."""
        if len(self.blocks) < 2 or max(map(len, self.said)) > _LONGEST_LINE:
            return None
        if not all(re.search(r"\d", " ".join(side)) for side in self.edited):
            return None
        old, new = (figures_of(text, self.masks.language) for text in self.said)
        moved = [pair for pair in zip(old.values, new.values, strict=False) if pair[0] != pair[1]]
        if old.frame != new.frame or not moved or not self.keeps_its_links:
            return None
        was, now = zip(*moved, strict=True)
        return Figures(old.frame, was), Figures(new.frame, now)

    @cached_property
    def counts(self) -> tuple[list[int], list[int]] | None:
        """If it is an item in which only whole numbers beside the title differ, those."""
        old, new = self.old, self.new
        if not (old and new and old.kind == new.kind == "item" and old.title == new.title):
            return None
        was, now = self.edited
        # "Dublin 4" is a field of an address, and "(855)" one of a sentence.
        holders = [run for run in map(plain, _MARKUP.split(new.marked)) if now and now[0] in run]
        if holders and min(map(count_words, holders)) > _SENTENCE:
            return None
        for field in was + now:
            is_detail = width(field) <= _DETAIL and count_words(field) < _SENTENCE - 1
            if not (is_detail and _COUNT.fullmatch(field)) or field in (new.title or ""):
                return None
            if is_moment(field, self.masks.language):
                return None
        if not (was or now) or not self.keeps_its_link or self._edits_a_term:
            return None
        before, after = ([int(re.sub(r"\D", "", f)) for f in side] for side in (was, now))
        return before, after

    @property
    def has_risen(self) -> bool:
        before, after = self.counts or ([], [])
        return len(before) <= len(after) and all(map(int.__lt__, before, after))

    @cached_property
    def keeps_its_links(self) -> bool:
        return len({self.masks.targets(block) for block in self.blocks}) == 1

    @property
    def keeps_its_link(self) -> bool:
        """Whether its first link is as it was. Another teaser in the same slot is no edit."""
        links = {(b.anchors and link_identity(b.base, b.anchors[0][0])) or "" for b in self.blocks}
        return len(links) == 1

    @property
    def is_linked(self) -> bool:
        links = (href for block in self.blocks for href, _ in block.anchors)
        return any(not href.startswith(("mailto:", "tel:")) for href in links)

    @cached_property
    def is_only_links(self) -> bool:
        """Whether all that differs is links, or a teaser."""
        labels = " ".join(label for block in self.blocks for _, label in block.anchors)
        if self.block.kind == "item" and not (self.old and self.new and self.keeps_its_link):
            return True
        worded = [field for side in self.edited for field in side if any(map(str.isalnum, field))]
        return self.is_linked and all(field in labels for field in worded)

    @property
    def is_sentence(self) -> bool:
        return any(count_words(field) >= _SENTENCE for side in self.edited for field in side)

    @property
    def is_in_a_table(self) -> bool:
        return self.block.kind in ("row", "record") or bool(self.block.cells)

    @property
    def raises_an_alarm(self) -> bool:
        was, now = (has_alarm(" ".join(side)) for side in self.edited)
        return was or now

    @property
    def changes_only_a_host(self) -> bool:
        """Whether its links lead to the same pages, at other servers of the same site."""
        if len(self.blocks) < 2 or any(self.edited) or self.keeps_its_links:
            return False
        was, now = ({_HOST.sub("", link) for link in self.masks.targets(b)} for b in self.blocks)
        return was == now

    @cached_property
    def files(self) -> set[str]:
        """The documents that only one side links to."""
        old, new = (self.masks.targets(b) if b else frozenset() for b in (self.old, self.new))
        return set(filter(is_file, old ^ new))

    @cached_property
    def edits_a_fact(self) -> bool:
        if not (self.old and self.new):
            return False
        if self.old.text == self.new.text:
            return bool(self.files)
        if self.figures and not self.counts:
            if self.in_main and (self.is_in_a_table or self.is_sentence or self._edits_a_date):
                return True
            if self.block.region == "hidden" and self.is_sentence:
                return True
            if any(is_ahead(value, self.today) for value in self.figures[1].values):
                return True
        return self.keeps_its_link and self._edits_a_term

    @property
    def _edits_a_date(self) -> bool:
        values = self.figures[1].values if self.figures else ()
        return any(is_moment(value, self.masks.language) for value in values)

    @cached_property
    def _edits_a_term(self) -> bool:
        """Whether a price, rate, deadline or state is edited, and not swapped with all its text."""
        from rapidfuzz.fuzz import ratio

        was, now = _around_the_edit(*self.said)
        is_short = max(map(width, self.said)) <= _SHORT
        is_alike = ratio(*(text[:2000].lower() for text in self.said)) >= 60
        for find in (terms, states):
            before, after = find(was), find(now)
            is_slot = is_short and (not self.is_linked or (before and after))
            if before != after and (is_alike or is_slot):
                return True
        return False

    @property
    def has_price(self) -> bool:
        return any(map(has_price, self.said))


def _around_the_edit(old: str, new: str) -> tuple[str, str]:
    from rapidfuzz.distance import Postfix, Prefix

    start = Prefix.similarity(old, new)
    end = Postfix.similarity(old[start:], new[start:])
    was, now = (text[max(0, start - _CONTEXT) : len(text) - end + _CONTEXT] for text in (old, new))
    return was, now
