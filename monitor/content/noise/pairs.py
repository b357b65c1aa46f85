"""Finds the differences between two pages, and those among them that say nothing new."""

from collections import Counter, defaultdict
from functools import cached_property

from monitor.content.diff.context import line_label
from monitor.content.diff.matching import Matching, own_link, record_words
from monitor.content.diff.numbering import counted, split_number
from monitor.content.diff.units import are_unrelated
from monitor.content.memory import Memory
from monitor.content.noise.difference import Difference
from monitor.content.noise.history import History
from monitor.content.noise.listings import Listings
from monitor.content.noise.masks import Masks
from monitor.content.noise.reasons import ELSEWHERE, LAYOUT, RENUMBERED, REORDERED, TIME_ZONE, Sign
from monitor.content.noise.small_print import squeezed
from monitor.content.noise.spots import Spots
from monitor.content.noise.subject import Subject
from monitor.content.page import CONTENT, SEPARATOR, Block, Page, plain
from monitor.content.read.items import is_only_links
from monitor.domain.changes import Notice
from monitor.domain.document import Rules
from monitor.text.facts import is_date, is_zone_shift, states, terms

_LONGEST_BOX = 30


def counterparts(old: Page, new: Page) -> tuple[dict[Block, Block], set[Block]]:
    """What each old block became, and the blocks of both pages that were only laid out anew."""
    pairs = Pairs(old, new, Rules(), History(Memory()))
    return pairs.matching.became, pairs.laid_out_anew()


class Pairs:
    def __init__(self, old: Page, new: Page, rules: Rules, history: History) -> None:
        self.matching = matching = Matching(old.blocks, new.blocks)
        self.movement: dict[Block, Sign] = {}
        """For blocks that left or joined a list, what its way of moving says of them."""
        self.notices: tuple[Notice, ...] = ()
        self._contexts = matching.contexts
        self._rules = rules
        self._history = history
        self._masks = Masks(new, rules, self._contexts)
        self._subject = Subject(new, rules)
        self._spots = Spots(matching)
        self._excuses: dict[Block, str] = {}

        trades = dict(self._contexts.take_trades())
        for before, after in trades.items():
            matching.pair(before, after)
        matching.pair_untouched()
        matching.pair_equal(matching.signature)
        self._identical = matching.became.keys() - trades
        self._pair_edited()

    def differences(self) -> list[Difference]:
        """In reading order."""
        steady = set(self.matching.in_order())
        if self._rules.noise:
            self._excuse_renumbering(steady - self._identical)
        found = []
        for old, new in self.matching.in_reading_order():
            if old is None or new is None:
                found.append(self._difference(old, new))
            elif old not in self._identical:
                found += self._edit(old, new)
            elif old not in steady:
                found.append(self._move(old, new))
        return found

    def laid_out_anew(self) -> set[Block]:
        return {block for block, why in self._excuses.items() if why == LAYOUT}

    def has_changed_lists(self, old: Block, new: Block) -> bool:
        """Whether it went from one list to another, as from a teaser to the list below."""
        return old.location != new.location and {old.location, new.location} <= self._lasting

    @cached_property
    def _lasting(self) -> set[str]:
        return {b.location for b in self.matching.old} & {b.location for b in self.matching.new}

    def is_amid_content(self, block: Block) -> bool:
        """Whether the main content, and no menu or sidebar, leads up to it."""
        above = self.matching.beside(block, -1)
        for _ in range(_LONGEST_BOX):
            if above and above.region == block.region:
                above = self.matching.beside(above, -1)
        return above is not None and above.region == "main" and "aside" not in block.location

    def _difference(self, old: Block | None, new: Block | None) -> Difference:
        block = new or old
        assert block is not None
        today, excuse = self._history.today, self._excuses.get(block)
        return Difference(old, new, self._masks, self._subject, self._spots, today, excuse)

    def _edit(self, old: Block, new: Block) -> list[Difference]:
        one = self._difference(old, new)
        if self._rules.noise and not one.same:
            one.same = self._why_the_same(old, new)
        may_part = not one.same and new.region in CONTENT and are_unrelated(old, new)
        if may_part and self._clauses[new.location, new.heading] > 2 and not one.is_ignored:
            return [self._difference(old, None), self._difference(None, new)]
        return [one]

    @cached_property
    def _clauses(self) -> Counter[tuple[str, str | None]]:
        """A sentence that stands alone is a slot, such as a status; among others, a clause."""
        return Counter((block.location, block.heading) for block in self.matching.new)

    def _why_the_same(self, old: Block, new: Block) -> str | None:
        is_shuffled = old.anchors != new.anchors and sorted(old.anchors) == sorted(new.anchors)
        if is_shuffled and len(new.anchors) > 2 and is_only_links(old) and is_only_links(new):
            return REORDERED
        if self._contexts.moved(old, new):
            return None
        led, leads = self._masks.targets(old), self._masks.targets(new)
        if led == leads and _spelling(old) == _spelling(new):
            return LAYOUT
        is_prose = not new.anchors or new.text.endswith((".", "。"))
        if not (is_prose and new.region in CONTENT) and _caseless(old) == _caseless(new):
            return LAYOUT
        if new.kind == "item" and self.has_changed_lists(old, new) and self._is_twin(old, new):
            return ELSEWHERE
        return None

    def _move(self, old: Block, new: Block) -> Difference:
        one = self._difference(old, new)
        before, after = (f"{self.matching.number(b)}. {b.text}" for b in (old, new))
        # A step keeps its number if its whole list moved.
        is_step = new.kind == "step" and new.region in CONTENT and before != after
        if self._rules.noise and not is_step:
            one.same = REORDERED
        else:
            one.numbered = before, after
        return one

    def _pair_edited(self) -> None:
        matching, labels = self.matching, self._contexts.labels
        self._excuse_empty_lists()
        if self._rules.noise:
            self._excuse_joined_lines()
        matching.pair_by_name(lambda block: block.identity)
        matching.pair_by_name(lambda b: b.title and (b.title, own_link(b)), page_wide=False)
        matching.pair_by_name(own_link, page_wide=False)
        if self._rules.noise or self._rules.ignore:
            self._pair_but_for_small_print()
        matching.pair_by_name(lambda block: block.kind == "item" and _caseless(block))
        matching.pair_by_name(lambda b: b.kind != "item" and b.post_id)
        matching.pair_by_name(record_words)
        if any(block.kind == "row" and not block.identity for block in matching.come):
            rests = counted(matching.old) | counted(matching.new)
            matching.pair_by_name(lambda block: block.kind == "row" and rests.get(block))
        if self._rules.noise:
            self._excuse_regrouping()
            self._excuse_time_zone()
            self._follow_listings()
        matching.pair_by(
            lambda b: (b in labels and (self._contexts.of(b), b.location, b.region)) or None
        )
        matching.pair_by(lambda b: labels.get(b) and (labels[b], b.location, b.region))
        matching.pair_by(lambda block: (matching.signature(block), block.region))
        matching.pair_by_name(
            lambda b: (label := line_label(b)) and (label, self._contexts.of(b)), page_wide=False
        )
        matching.pair_by_name(line_label)
        matching.pair_similar()
        matching.pair_by_name(lambda block: block.kind == "item" and block.title)

    def _pair_but_for_small_print(self) -> None:
        """An item whose link is on one side only has no partner, and need not be looked into."""
        links = {*map(own_link, self.matching.gone)} & {*map(own_link, self.matching.come)}
        self.matching.pair_equal(
            lambda b: b if b.kind == "item" and own_link(b) not in links else self._masks.key(b)
        )

    def _excuse_empty_lists(self) -> None:
        """When a list fills or empties, its members tell the change."""
        matching = self.matching
        for loose, other in ((matching.gone, matching.new), (matching.come, matching.old)):
            if empty := [block for block in loose if block.text == f"{block.location}: []"]:
                filled = {block.location for block in other if block.kind != "row"}
                self._excuses |= {block: LAYOUT for block in empty if block.location in filled}
        matching.settle(*self._excuses)

    def _follow_listings(self) -> None:
        listings = Listings(self.matching, self._masks, self._subject, self._history)
        self.movement = listings.signs
        self.notices = ("items_may_be_missed",) if listings.has_turned_over else ()
        self._excuse_twins()
        self.matching.settle(*self._excuses, *self.movement)

    def _excuse_twins(self) -> None:
        """Front pages show one story in several places, and shuffle it between them."""
        matching = self.matching
        for loose, other in ((matching.gone, matching.new), (matching.come, matching.old)):
            items = [block for block in loose if block.kind == "item"]
            titles = {block.title for block in items}
            twins: defaultdict[str | None, list[Block]] = defaultdict(list)
            for block in other:
                if block.title in titles and block.region in (*CONTENT, "related"):
                    twins[own_link(block)].append(block)
            for block in items if twins else ():
                if any(self._is_twin(block, twin) for twin in twins[own_link(block)][:5]):
                    self._excuses[block] = ELSEWHERE

    def _is_twin(self, block: Block, twin: Block) -> bool:
        """The same story, with more or less beside its headline, and one that the reader knows."""
        if block.title != twin.title or self._contexts.of(block) != self._contexts.of(twin):
            return False
        if block.region == "main" != twin.region and self._history.was_kept_quiet(twin):
            return False
        short, long = sorted((self._masks.of(one).fields for one in (block, twin)), key=len)
        more = " ".join(set(long) - set(short))
        is_fact = any(len(field) < 30 and states(field) for field in set(long) - set(short))
        return set(short) <= set(long) and not (is_fact or terms(more))

    def _excuse_regrouping(self) -> None:
        """The same words in the same place, in other blocks or under other class names."""
        for across_regions in (False, True):
            for gone, come in list(self.matching.gaps(across_regions=across_regions)):
                is_regrouped = len(gone) + len(come) > 2 or gone[0].region != come[0].region
                if is_regrouped and self._say_the_same(gone, come):
                    self._excuses |= dict.fromkeys(gone + come, LAYOUT)
            self.matching.settle(*self._excuses)

    def _say_the_same(self, *sides: list[Block]) -> bool:
        old, new = (squeezed(" ".join(self._masks.of(b).key for b in side)) for side in sides)
        was, now = (squeezed(" ".join(b.text for b in side).replace(" | ", " ")) for side in sides)
        if not old or (old != new and was != now):
            return False
        led, leads = ({t for block in side for t in self._masks.targets(block)} for side in sides)
        # A value may have moved to another column, which leaves the words as they were.
        rows = [[_spelling(block) for block in side if block.kind == "row"] for side in sides]
        return led == leads and (not all(rows) or rows[0] == rows[1])

    def _excuse_renumbering(self, edited: set[Block]) -> None:
        """Clauses that kept their order and their words, while another came or went."""
        matching = self.matching
        locations = {
            block.location for block in matching.gone + matching.come if split_number(block.text)
        }
        if locations and (shifted := [block for block in edited if block.location in locations]):
            rests, targets = counted(matching.old) | counted(matching.new), self._masks.targets
            for old in shifted:
                new = matching.became[old]
                if old not in rests or new not in rests or old.text == new.text:
                    continue
                was, now = (self._masks.of(block).fields[1:] for block in (old, new))
                same = rests[old] == rests[new] or (
                    was == now and self._opens_with_number(old, new)
                )
                if same and targets(old) == targets(new):
                    self._excuses[new] = RENUMBERED

    def _opens_with_number(self, *blocks: Block) -> bool:
        return all("".join(self._masks.of(block).fields[:1]).isdigit() for block in blocks)

    def _excuse_joined_lines(self) -> None:
        """A lone card is read line by line, and becomes an item once it has a neighbour."""
        matching = self.matching
        for wholes, lines in ((matching.come, matching.gone), (matching.gone, matching.come)):
            starts = {line.text: index for index, line in enumerate(lines)}
            for whole in wholes:
                first, separator, _ = whole.text.partition(SEPARATOR)
                if separator and first in starts:
                    self._excuse_parts(whole, lines[starts[first] : starts[first] + 16])
        matching.settle(*self._excuses)

    def _excuse_parts(self, whole: Block, lines: list[Block]) -> None:
        key, targets = "", set[str]()
        for count, line in enumerate(lines, 1):
            key += self._masks.of(line).key
            targets |= self._masks.targets(line)
            spelled = SEPARATOR.join(line.text for line in lines[:count])
            alike = spelled == whole.text or key == self._masks.of(whole).key
            if count > 1 and alike and self._masks.targets(whole) <= targets:
                self._excuses |= dict.fromkeys([whole, *lines[:count]], LAYOUT)

    def _excuse_time_zone(self) -> None:
        old, new = (
            [block for block in side if len(block.text) < 25 and is_date(block.text)]
            for side in (self.matching.gone, self.matching.come)
        )
        if is_zone_shift([block.text for block in old], [block.text for block in new]):
            self._excuses |= dict.fromkeys(old + new, TIME_ZONE)
            self.matching.settle(*self._excuses)


def _caseless(block: Block) -> tuple[str, ...]:
    """A site that ignores the case of an address may repeat it in whatever case it was asked."""
    return block.text.lower(), *(href.lower() for href, _ in block.anchors)


def _spelling(block: Block) -> str:
    """The text with its punctuation, and in a row with its empty cells."""
    text = plain(block.marked) if block.kind in ("record", "row") else block.text.replace("|", " ")
    return squeezed(" ".join(text.split()))
