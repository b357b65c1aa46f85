"""What a page's own past says of a difference. It needs no vocabulary, so no language."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from monitor.content.diff.matching import own_link
from monitor.content.memory import Memory, Track, fingerprint
from monitor.content.noise.difference import Difference
from monitor.content.noise.figures import has_time, is_odd_time, is_token, units_of_time
from monitor.content.noise.reasons import (
    COMES_AND_GOES,
    COUNT,
    COUNTDOWN,
    KEEPS_CHANGING,
    PAGE_CLOCK,
    REQUEST_ID,
    SEEN_BEFORE,
    TICKER,
    Sign,
)
from monitor.content.page import CONTENT, Block, width
from monitor.text.facts import has_date, has_status, has_word, pattern

RUNS_BY_ITSELF = (PAGE_CLOCK, COUNTDOWN, TICKER, REQUEST_ID)

_HABIT = 3
"""How many moves show one, and how many values a rotation has more than."""
_LATELY = timedelta(days=4)
"""Moves that lie further apart, with a quiet check between them, show nothing."""
_MOST_DIFFERENCES, _MOST_VALUES = 400, 12
_LABEL, _PARAGRAPH = 40, 150
_TIMER = r"\d[.,]\d\d+ ?(?:s|с|秒)|\d ?ms\b"
_QUOTE = r"[-+−] ?\d[\d.,]* ?%|[▲▼↑↓]"


class History:
    """One comparison's view of `memory`, which it updates."""

    def __init__(self, memory: Memory, now: datetime | None = None, after_quiet: bool = False):
        """`after_quiet`: the check before this one found the page unchanged."""
        memory.comparisons += 1 + after_quiet
        self._memory = memory
        self._now = int(now.timestamp()) if now else 0
        self._by_name = {name: track for track in memory.tracks for name in track.names}
        self._spots: dict[Difference, Track] = {}
        self._returns: dict[Difference, Track] = {}
        self._seen: set[Difference] = set()
        self._kinds: Counter[tuple[str, str]] = Counter()

    def knows(self, *name: str) -> bool:
        return fingerprint(*name) in self._by_name

    def note(self, *name: str) -> None:
        """Remember that this happened."""
        self._move([fingerprint(*name)])

    def has_scrolled_off(self, name: str) -> bool:
        return name in self._memory.scrolled_off

    def note_scrolled_off(self, names: list[str]) -> None:
        self._memory.scrolled_off += names

    def was_kept_quiet(self, block: Block) -> bool:
        """Whether this link came in a teaser box, of which the reader was not told."""
        return fingerprint(own_link(block) or "") in self._memory.untold

    def note_answer(self, difference: Difference, *, is_told: bool) -> None:
        new = difference.new
        is_quiet = not is_told and not difference.same and not difference.in_main
        if is_quiet and new and not difference.old and (link := own_link(new)):
            self._memory.untold.append(fingerprint(link))

    def learn(self, differences: Sequence[Difference]) -> None:
        """Take in a check's differences. A page that was rewritten teaches nothing."""
        for one in differences if len(differences) <= _MOST_DIFFERENCES else ():
            if one.small_print and one.small_print.is_sure:
                continue
            block = one.block
            if block.kind == "item" and len(one.blocks) == 1:
                self._kinds[block.location, "came" if one.new else "went"] += 1
            else:
                self._follow_its_spot(one)
            if not (one.figures or one.counts or one.small_print):
                texts = (one.masks.name(block) if block else "" for block in (one.old, one.new))
                self._returns[one] = self._move([fingerprint(*sorted(texts))])
        self._kinds["", "returned"] = sum(t.moves >= _HABIT for t in self._returns.values())

    def _follow_its_spot(self, one: Difference) -> None:
        block = one.block
        if one.counts or one.small_print:
            self._kinds[block.location, "rose" if one.has_risen else "fell"] += 1
            names = [fingerprint(block.location, "counts")]
        elif one.figures:
            self._kinds["", "figures beside"] += not one.in_main
            names = [fingerprint(block.location, one.masks.label(block), one.figures[1].frame)]
        else:
            names = [*one.spot]
        track = self._spots[one] = self._move(names)
        one.name_its_spot(track.names[0])
        if one.figures:
            track.falls = 0 if one.has_risen else track.falls + 1
        elif not (one.counts or one.small_print):
            was, now = map(fingerprint, one.said)
            if one.new and now in track.values:
                self._seen.add(one)
            track.values = [*dict.fromkeys([*track.values, was, now])][-_MOST_VALUES:]

    def _move(self, names: list[str]) -> Track:
        memory = self._memory
        track = next(filter(None, map(self._by_name.get, names)), None)
        if track is None:
            memory.tracks.append(track := Track(names))
        if track.comparison != memory.comparisons:
            is_next = track.comparison == memory.comparisons - 1
            if not is_next and self._now - track.at > _LATELY.total_seconds():
                track.moves, track.falls, track.values = 0, 0, []
            track.run = track.run + 1 if is_next else 1
            track.moves += 1
            track.comparison, track.at = memory.comparisons, self._now
            track.names = [*dict.fromkeys([track.names[0], *names])]
            self._by_name.update(dict.fromkeys(names, track))
        return track

    def sign(self, one: Difference) -> Sign | None:
        track = self._spots.get(one)
        if one.new and not one.old and self.has_scrolled_off(name := one.masks.name(one.new)):
            self._memory.scrolled_off.remove(name)
            return Sign(SEEN_BEFORE, True)
        if track and one.small_print:
            return Sign(one.small_print.reason, True) if track.moves >= _HABIT else None
        if track and one.counts:
            return self._of_counts(one, track)
        if track and one.figures:
            return self._of_figures(one, track)
        if one not in self._returns or one.raises_an_alarm:
            return None
        sign = self._of_returns(one, self._returns[one])
        return sign or (self._of_words(one, track) if track else None)

    def _of_counts(self, one: Difference, track: Track) -> Sign | None:
        """Numbers beside the items of a list, which rise check after check, several at a time."""
        rose, fell = (self._kinds[one.block.location, way] for way in ("rose", "fell"))
        if track.moves < _HABIT or rose < 2 * fell:
            return None
        is_named = one.masks.is_named(" ".join(one.edited[1]), one.block.heading)
        is_aside = rose > 1 and not (one.is_in_a_table or is_named)
        return Sign(COUNT, True) if is_aside or one.masks.is_post(one.block) else None

    def _of_figures(self, one: Difference, track: Track) -> Sign | None:
        """A line in which only figures move. In the main content they must do so at every check."""
        assert one.figures is not None
        block, masks = one.block, one.masks
        if track.moves < _HABIT or masks.is_tiny or one.raises_an_alarm:
            return None
        if track.falls >= _HABIT and _counts_down(one):
            return Sign(COUNTDOWN, True)
        if one.in_main and track.run < _HABIT:
            return None
        if reason := _mechanism(one):
            return Sign(reason, True)
        if block.region in CONTENT and masks.is_named(one.figures[1].frame):
            return None
        if one.in_main:
            return Sign(KEEPS_CHANGING) if masks.is_a_trifle(block) else None
        has_many_prices = one.has_price and self._kinds["", "figures beside"] >= _HABIT
        if track.run >= _HABIT and (has_many_prices or pattern(_QUOTE).search(block.text)):
            return Sign(TICKER)
        if block.region == "aside" and (one.is_sentence or has_status(block.text)):
            return None
        return Sign(KEEPS_CHANGING, block.region != "aside" or "°" in block.text)

    def _of_returns(self, one: Difference, track: Track) -> Sign | None:
        """The very same difference again, either way round: A → B → A."""
        block = one.block
        if one.is_only_links and not one.files:
            is_swap = all(self._kinds[block.location, way] for way in ("came", "went"))
            title = block.title or block.text
            is_offer = (one.has_price and not is_swap) or has_time(title) or has_status(title)
            # Once, a list's item may really have been withdrawn, or put back.
            is_listed = one.in_main and not one.spots.is_alone(block)
            is_habit = track.moves >= _HABIT or (track.run > 1 and not is_listed)
            return Sign(COMES_AND_GOES, True) if is_habit and not is_offer else None
        if track.moves < _HABIT:
            return None
        # A line that flips by itself is a state. Several together, or a long one, is a stale copy.
        is_stale = self._kinds["", "returned"] >= _HABIT and one.is_sentence
        is_long = len(one.blocks) > 1 and min(map(width, one.said)) > _PARAGRAPH
        if is_stale or is_long or (not one.in_main and len(one.blocks) == 1 and track.run > 1):
            return Sign(COMES_AND_GOES)
        return None

    def _of_words(self, one: Difference, track: Track) -> Sign | None:
        """A place whose text rotates. Only a text that it has shown before is surely no news."""
        if len(track.values) <= _HABIT or track.moves < _HABIT or one.is_in_a_table:
            return None
        is_label = max(map(width, one.said)) <= _LABEL and not any(map(str.isdigit, one.said[1]))
        if one.block.region in CONTENT and is_label and not one.is_sentence:
            return None
        if one in self._seen or (not one.new and not one.in_main):
            return Sign(KEEPS_CHANGING, True)
        is_weather = all("°" in text for text in one.said)
        return None if one.in_main else Sign(KEEPS_CHANGING, is_weather)


def _counts_down(one: Difference) -> bool:
    """Waiting times fall too, but in one unit and not by one."""
    assert one.figures is not None
    was, now = one.figures
    units = sum(units_of_time(value, one.masks.language) for value in was.values)
    is_one_less = units == 1 and was.numbers[0] - now.numbers[0] == 1
    return (units > 1 or is_one_less) and not has_date(was.values[0])


def _mechanism(one: Difference) -> str | None:
    """What its figures look like, if they look like a machine's: an id, a clock or a timer."""
    assert one.figures is not None
    block, (was, now) = one.block, one.figures
    around = f"{block.heading or ''} {one.masks.label(block)} {block.text}"
    if all(map(is_token, now.values)):
        return None if has_word(around, "releases") else REQUEST_ID
    if one.has_price:
        return None
    if all(map(has_time, now.values)) and is_odd_time(" | ".join(was.values + now.values)):
        return None if has_word(around, "schedules", "obligations", "events") else PAGE_CLOCK
    is_data = one.is_in_a_table or one.masks.is_named(now.frame, block.heading)
    return PAGE_CLOCK if pattern(_TIMER).search(one.said[1]) and not is_data else None
