"""Judges each difference between two pages: a change, or ignored with a reason."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

from monitor.content.diff.context import line_label
from monitor.content.diff.matching import Matching, own_link, record_words
from monitor.content.diff.numbering import counted, split_number
from monitor.content.diff.units import Wording, are_unrelated
from monitor.content.memory import Memory, fingerprint
from monitor.content.noise.churn import Churn, is_bare_clock
from monitor.content.noise.furniture import why_furniture
from monitor.content.noise.listings import is_tally, movement
from monitor.content.noise.masks import Masks
from monitor.content.noise.spots import Spots
from monitor.content.noise.vocabulary import COUNT, PAGE_CLOCK
from monitor.content.noise.volatile import squeezed, why_alike
from monitor.content.page import CONTENT, SEPARATOR, Block, Page, plain
from monitor.content.read.items import is_only_links
from monitor.content.read.selectors import IgnorePatterns
from monitor.domain.changes import ChangeUnit, Differences, Ignored, Notice
from monitor.domain.document import Rules
from monitor.text.facts import has_schedule, is_date, is_zone_shift


def compare(old: Page, new: Page, rules: Rules, memory: Memory) -> Differences:
    """Updates `memory`."""
    return _Comparison(old, new, rules, memory).run()


def counterparts(old: Page, new: Page) -> tuple[dict[Block, Block], set[Block]]:
    """What each old block became, and the blocks of both pages that were only laid out anew."""
    comparison = _Comparison(old, new, Rules(), Memory())
    comparison.run()
    return comparison.counterparts()


class _Comparison:
    def __init__(self, old: Page, new: Page, rules: Rules, memory: Memory) -> None:
        self._matching = Matching(old.blocks, new.blocks)
        self._contexts = self._matching.contexts
        self._wording = Wording(old, new, self._contexts)
        self._rules = rules
        self._spots = Spots(self._matching)
        self._memory = memory
        self._churn = Churn(memory)
        self._patterns = IgnorePatterns(rules.ignore)
        self._masks = Masks(new, rules, self._patterns)
        self._excuses: dict[Block, str] = {}
        self._scrolled_off = set(memory.scrolled_off)
        self._tallies: list[tuple[int, Block, Block]] = []
        self._changes: list[ChangeUnit] = []
        self._ignored: list[Ignored] = []
        self._notices: list[Notice] = []

    def run(self) -> Differences:
        matching = self._matching
        trades = dict(self._contexts.take_trades())
        for old, new in trades.items():
            matching.pair(old, new)
        matching.pair_untouched()
        matching.pair_equal(matching.signature)
        identical = matching.became.keys() - trades
        self._pair_edited()
        steady = set(matching.in_order())
        if self._rules.noise:
            self._excuse_renumbering(steady - identical)
        for before, block in matching.in_reading_order():
            if before is None or block is None:
                self._judge_alone(before, block)
            elif before not in identical:
                self._judge_pair(before, block)
            elif before not in steady:
                self._judge_move(before, block)
        is_explained = any(unit.kind != "changed" for unit in self._changes)
        for position, old, new in reversed(self._tallies):
            if is_explained:
                self._record(old, new, COUNT)
            else:
                self._changes.insert(position, self._wording.unit(old, new))
        return Differences(tuple(self._changes), tuple(self._ignored), tuple(self._notices))

    def counterparts(self) -> tuple[dict[Block, Block], set[Block]]:
        return self._matching.became, {b for b, why in self._excuses.items() if why == "layout"}

    def _pair_edited(self) -> None:
        matching, labels = self._matching, self._contexts.labels
        self._excuse_empty_lists()
        if self._rules.noise:
            self._excuse_joined_lines()
        matching.pair_by_name(lambda block: block.identity)
        matching.pair_by_name(lambda b: b.title and (b.title, own_link(b)), page_wide=False)
        matching.pair_by_name(own_link, page_wide=False)
        if self._rules.noise or self._patterns:
            matching.pair_equal(self._masks.key)
        matching.pair_by_name(lambda b: b.kind != "item" and b.post_id)
        matching.pair_by_name(record_words)
        if any(block.kind == "row" and not block.identity for block in matching.come):
            rests = counted(matching.old) | counted(matching.new)
            matching.pair_by_name(lambda block: block.kind == "row" and rests.get(block))
        if self._rules.noise:
            self._excuse_regrouping()
            self._excuse_time_zone()
            self._excuse_movement()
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

    def _excuse_empty_lists(self) -> None:
        """When a list fills or empties, its members tell the change."""
        matching = self._matching
        for loose, other in ((matching.gone, matching.new), (matching.come, matching.old)):
            if empty := [block for block in loose if block.text == f"{block.location}: []"]:
                filled = {block.location for block in other if block.kind != "row"}
                self._excuses |= {block: "layout" for block in empty if block.location in filled}
        matching.settle(*self._excuses)

    def _excuse_movement(self) -> None:
        matching = self._matching
        moved = movement(matching, lambda block: self._fingerprint(block) in self._scrolled_off)
        self._excuses |= dict.fromkeys(moved.scrolled_off, "scrolled off")
        self._excuses |= dict.fromkeys(moved.rotated, "rotating links")
        self._memory.scrolled_off += map(self._fingerprint, moved.scrolled_off[:500])
        if moved.turned_over:
            self._notices.append("items_may_be_missed")
        # Front pages show one story in several places, and shuffle it between them.
        for loose, other in ((matching.gone, matching.new), (matching.come, matching.old)):
            titles = {block.title for block in loose if block.kind == "item"}
            twins = [b for b in other if b.title and b.title in titles and b.region in CONTENT]
            elsewhere = {(self._masks.key(b), self._contexts.of(b)) for b in twins}
            for block in loose if twins else ():
                if (self._masks.key(block), self._contexts.of(block)) in elsewhere:
                    self._excuses[block] = "shown elsewhere on the page"
        matching.settle(*self._excuses)

    def _excuse_regrouping(self) -> None:
        """The same words in the same place, in other blocks or under other class names."""
        for across_regions in (False, True):
            for gone, come in list(self._matching.gaps(across_regions=across_regions)):
                is_regrouped = len(gone) + len(come) > 2 or gone[0].region != come[0].region
                if is_regrouped and self._say_the_same(gone, come):
                    self._excuses |= dict.fromkeys(gone + come, "layout")
            self._matching.settle(*self._excuses)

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
        matching = self._matching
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
                    self._excuses[new] = "renumbered"

    def _opens_with_number(self, *blocks: Block) -> bool:
        return all("".join(self._masks.of(block).fields[:1]).isdigit() for block in blocks)

    def _excuse_joined_lines(self) -> None:
        """A lone card is read line by line, and becomes an item once it has a neighbour."""
        matching = self._matching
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
                self._excuses |= dict.fromkeys([whole, *lines[:count]], "layout")

    def _excuse_time_zone(self) -> None:
        old, new = (
            [block for block in side if len(block.text) < 25 and is_date(block.text)]
            for side in (self._matching.gone, self._matching.come)
        )
        if is_zone_shift([block.text for block in old], [block.text for block in new]):
            self._excuses |= dict.fromkeys(old + new, "time zone")
            self._matching.settle(*self._excuses)

    def _fingerprint(self, block: Block) -> str:
        return fingerprint(self._masks.of(block).key, own_link(block) or "")

    def _judge_alone(self, old: Block | None, new: Block | None) -> None:
        block = old or new
        assert block is not None
        reason = self._excuses.get(block)
        if self._patterns and not self._patterns.strip(block.text):
            reason = "ignore pattern"
        elif self._rules.noise and not reason:
            masked = self._masks.of(block)
            reason = why_furniture(old, new, self._masks)
            if not reason and masked.volatile and not masked.key and block.kind != "item":
                reason = masked.volatile[0][0]
            if not reason and new and self._fingerprint(new) in self._scrolled_off:
                reason = "seen before"
                returned = self._fingerprint(new)
                self._memory.scrolled_off = [f for f in self._memory.scrolled_off if f != returned]
        self._record(old, new, reason)

    def _judge_pair(self, old: Block, new: Block) -> None:
        reason = self._excuses.get(new)
        if self._patterns and old.text != new.text and not reason:
            same = self._patterns.strip(old.text) == self._patterns.strip(new.text)
            reason = (
                "ignore pattern"
                if same and self._masks.targets(old) == self._masks.targets(new)
                else None
            )
        if self._rules.noise and not reason:
            reason = why_furniture(old, new, self._masks) or self._volatility(old, new)
            is_chosen = bool(self._rules.select)
            if not (reason or is_chosen) and is_bare_clock(old, new, self._matching.above(new)):
                reason = PAGE_CLOCK
            if not reason and self._churn.is_learned(old, new):
                reason = "changes on every check"
            if not reason and is_tally(old, new):
                self._tallies.append((len(self._changes), old, new))
                return
        if not reason and are_unrelated(old, new) and self._clauses[new.location, new.heading] > 2:
            self._record(old, None, None)
            self._record(None, new, None)
        else:
            self._record(old, new, reason)

    @cached_property
    def _clauses(self) -> Counter[tuple[str, str | None]]:
        """A sentence that stands alone is a slot, such as a status; among others, a clause."""
        return Counter((block.location, block.heading) for block in self._matching.new)

    def _volatility(self, old: Block, new: Block) -> str | None:
        masks = self._masks
        is_shuffled = old.anchors != new.anchors and sorted(old.anchors) == sorted(new.anchors)
        if is_shuffled and len(new.anchors) > 2 and is_only_links(old) and is_only_links(new):
            return "reordered"
        reasons = masks.why_only_ticked(old, new)
        if not reasons:
            reasons = why_alike(masks.of(old), masks.of(new))
            if masks.targets(old) != masks.targets(new):
                return None
            if reasons and masks.of(old).key != masks.of(new).key and self._was_due_today(old):
                return None
        if reasons is None or self._contexts.moved(old, new):
            return None
        if not reasons and _spelling(old) != _spelling(new):
            return None
        if COUNT in reasons and self._masks.is_allowance(old, new):
            return None
        return ", ".join(reasons) or "layout"

    def _was_due_today(self, block: Block) -> bool:
        """A stamp ages into a date, but "Delivery: today" was put off."""
        if not any(text.isalpha() for _, text in self._masks.of(block).volatile):
            return False
        label = self._contexts.label(block) or block.heading if block.kind != "item" else None
        return has_schedule(f"{label or ''} {block.text.replace(block.title or '', '')}")

    def _judge_move(self, old: Block, new: Block) -> None:
        is_step = new.kind == "step" and new.region in CONTENT
        if self._rules.noise and not is_step:
            self._ignored.append(Ignored("reordered", old.text, new.text))
            return
        before, after = (f"{self._matching.number(b)}. {b.text}" for b in (old, new))
        if before == after and self._rules.noise:  # Its whole list moved.
            self._ignored.append(Ignored("reordered", old.text, new.text))
        else:
            self._changes.append(replace(self._wording.unit(old, new), old=before, new=after))

    def _record(self, old: Block | None, new: Block | None, reason: str | None) -> None:
        spot = self._spots.of(old, new)
        if reason:
            texts = (block.text if block else None for block in (old, new))
            self._ignored.append(replace(Ignored(reason, *texts), spot=spot))  # type: ignore[arg-type]
        else:
            self._changes.append(replace(self._wording.unit(old, new), spot=spot))


def _spelling(block: Block) -> str:
    """The text with its punctuation, and in a row with its empty cells."""
    text = plain(block.marked) if block.kind in ("record", "row") else block.text.replace("|", " ")
    return squeezed(" ".join(text.split()))
