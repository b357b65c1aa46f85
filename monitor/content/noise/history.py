"""What a page's own past says of a difference. It needs no vocabulary, so no language."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from monitor.content.diff.context import line_label
from monitor.content.diff.matching import own_link
from monitor.content.memory import Memory, Track, fingerprint
from monitor.content.noise.difference import Difference
from monitor.content.noise.figures import has_time
from monitor.content.noise.masks import Masks
from monitor.content.noise.motion import Motion, motion_of
from monitor.content.noise.reasons import (
    COMES_AND_GOES,
    COUNT,
    COUNTDOWN,
    KEEPS_CHANGING,
    PAGE_CLOCK,
    REQUEST_ID,
    ROTATING_LINKS,
    SEEN_BEFORE,
    TICKER,
    Sign,
)
from monitor.content.page import Block, width
from monitor.text.facts import has_status

_MACHINES = {"id": REQUEST_ID, "countdown": COUNTDOWN}
_MACHINES |= dict.fromkeys(("clock", "time", "date", "timer"), PAGE_CLOCK)
RUNS_BY_ITSELF = {*_MACHINES.values(), TICKER}

_HABIT = 3
"""How many moves show one, and the fewest texts that make a rotation."""
_LATELY = timedelta(days=4)
"""Moves that lie further apart, with a quiet check between them, show nothing."""
_MOST_DIFFERENCES, _MOST_VALUES = 400, 24
_SENTENCE, _PARAGRAPH = 80, 150


class History:
    """One comparison's view of `memory`, which it updates."""

    def __init__(self, memory: Memory, now: datetime | None = None, after_quiet: bool = False):
        """`after_quiet`: the check before this one found the page unchanged."""
        memory.comparisons += 1 + after_quiet
        self.today = now.date() if now else None
        self._memory = memory
        self._now = int(now.timestamp()) if now else 0
        self._by_name = {name: track for track in memory.tracks for name in track.names}
        self._scrolled_off = set(memory.scrolled_off)
        self._spots: dict[Difference, Track] = {}
        self._returns: dict[Difference, Track] = {}
        self._motions: dict[Difference, Motion] = {}
        self._showings: dict[Difference, int] = {}
        self._kinds: Counter[tuple[str, str]] = Counter()

    def knows(self, *name: str) -> bool:
        return fingerprint(*name) in self._by_name

    def note(self, *name: str) -> bool:
        """Remember that this happened, and say whether it has become a habit."""
        return self._move([fingerprint(*name)]).run >= _HABIT

    def has_scrolled_off(self, block: Block, masks: Masks) -> bool:
        return bool(self._scrolled_off) and masks.name(block) in self._scrolled_off

    def note_scrolled_off(self, names: list[str]) -> None:
        self._memory.scrolled_off += names

    def was_kept_quiet(self, block: Block) -> bool:
        """Whether this link came in a teaser box, of which the reader was not told."""
        return fingerprint(own_link(block) or "") in self._memory.untold

    def note_answer(self, difference: Difference, *, is_told: bool) -> None:
        new = difference.new
        is_quiet = not is_told and not difference.same and not difference.in_main
        link = own_link(new) if is_quiet and new else None
        if link and not (difference.old and difference.keeps_its_link):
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
                texts = (one.masks.name(side, whole=len(one.blocks) > 1) for side in one.blocks)
                self._returns[one] = self._move([fingerprint(block.region, *sorted(texts))])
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
        known = self._by_name.get(names[0])
        is_first = known is None or known.comparison != self._memory.comparisons
        track = self._spots[one] = self._move(names)
        one.name_its_spot(track.names[0])
        if one.figures:
            motion = self._motions[one] = motion_of(one)
            if is_first:
                track.streak = track.streak + 1 if motion == track.motion else 1
                track.motion = motion
        elif not (one.counts or one.small_print):
            was, now = map(fingerprint, one.said)
            track.values += [was] if was not in track.values else []
            self._showings[one] = track.values.count(now) if one.new else 0
            track.values = [*track.values, now][-_MOST_VALUES:]

    def _move(self, names: list[str]) -> Track:
        memory = self._memory
        track = next(filter(None, map(self._by_name.get, names)), None)
        if track is None:
            memory.tracks.append(track := Track(names))
        if track.comparison != memory.comparisons:
            is_next = track.comparison == memory.comparisons - 1
            if not is_next and self._now - track.at > _LATELY.total_seconds():
                track.moves, track.streak, track.values = 0, 0, []
            track.run = track.run + 1 if is_next else 1
            track.moves += 1
            track.comparison, track.at = memory.comparisons, self._now
            track.names = [*dict.fromkeys([track.names[0], *names])]
            self._by_name.update(dict.fromkeys(names, track))
        return track

    def sign(self, one: Difference) -> Sign | None:
        track = self._spots.get(one)
        if one.new and not one.old and self.has_scrolled_off(one.new, one.masks):
            returned = one.masks.name(one.new)
            self._memory.scrolled_off = [n for n in self._memory.scrolled_off if n != returned]
            return Sign(SEEN_BEFORE, not one.in_main or one.masks.is_post(one.new))
        if track and one.small_print:
            return Sign(one.small_print.reason, True) if track.moves >= _HABIT else None
        if track and one.counts:
            return self._of_counts(one, track)
        if track and one.figures:
            return self._of_figures(one, track)
        if one not in self._returns:
            return None
        sign = self._of_returns(one, self._returns[one])
        sign = sign or (self._of_words(one, track) if track else self._of_turnover(one))
        return None if sign and one.raises_an_alarm else sign

    def _of_counts(self, one: Difference, track: Track) -> Sign | None:
        """Numbers beside the items of a list, which rise check after check, several at a time."""
        rose, fell = (self._kinds[one.block.location, way] for way in ("rose", "fell"))
        if track.moves < _HABIT or rose < 2 * fell:
            return None
        is_named = one.subject.names(" ".join(one.edited[1]), one.block.heading)
        is_aside = not one.in_main or (rose > 1 and not (one.is_in_a_table or is_named))
        return Sign(COUNT, not one.in_main) if is_aside or one.masks.is_post(one.block) else None

    def _of_figures(self, one: Difference, track: Track) -> Sign | None:
        """A line in which only figures move."""
        motion, block = self._motions[one], one.block
        if track.moves < _HABIT or one.subject.is_tiny or one.raises_an_alarm:
            return None
        streak = track.streak if motion == track.motion else 0
        if motion in _MACHINES:
            # One move out of step, as at midnight, does not undo what many have shown.
            is_known = streak >= _HABIT or track.run >= 2 * _HABIT
            return Sign(_MACHINES[motion], _is_surely_one(one, motion, track)) if is_known else None
        if motion == "edit" or (motion == "fall" and streak >= _HABIT and "°" not in block.text):
            return None  # What only falls is running out.
        if one.in_main:
            return Sign(KEEPS_CHANGING) if _is_a_trifle(one) else None
        is_quote = motion == "quote" or self._kinds["", "figures beside"] > 1
        if is_quote and track.run >= _HABIT and one.edits_a_fact:
            return Sign(TICKER)
        if block.region == "aside" and has_status(block.text):
            return None
        return Sign(KEEPS_CHANGING, block.region != "aside" or "°" in block.text)

    def _of_returns(self, one: Difference, track: Track) -> Sign | None:
        """The very same difference again, either way round: A → B → A."""
        block = one.block
        if track.moves == 1:
            return None
        if one.is_only_links and not one.files:
            title = block.title or block.text
            is_swap = all(self._kinds[block.location, way] for way in ("came", "went"))
            is_offer = (one.has_price and not is_swap) or has_time(title) or has_status(title)
            # Once, a list's item may really have been withdrawn, or put back.
            is_listed = one.in_main and not one.spots.is_alone(block)
            is_habit = track.moves >= _HABIT or (track.run > 1 and not is_listed)
            return Sign(COMES_AND_GOES, not one.in_main) if is_habit and not is_offer else None
        if track.moves < _HABIT or one.is_in_a_table:
            return None
        if not one.in_main and len(one.blocks) == 1 and track.run > 1:
            return Sign(COMES_AND_GOES)
        # A line that flips is a state. A paragraph does so when stale and fresh copies take turns.
        is_long = all(width(" ".join(side)) > _SENTENCE for side in one.edited if side)
        is_paragraph = block.kind == "text" and min(map(width, one.said)) > _PARAGRAPH
        is_stale = is_paragraph or self._kinds["", "returned"] >= _HABIT
        return Sign(COMES_AND_GOES) if is_long and is_stale and any(one.edited) else None

    def _of_words(self, one: Difference, track: Track) -> Sign | None:
        """A place whose text rotates. Only a text that it often shows is surely no news."""
        texts, showings = len(set(track.values)), self._showings[one]
        if min(texts, track.moves) < _HABIT:
            return None
        if one.in_main:
            is_value = one.is_in_a_table or line_label(one.block) or not one.is_sentence
            is_rotating = showings and track.run > _HABIT and not is_value
            return Sign(KEEPS_CHANGING) if is_rotating else None
        is_weather = all("°" in text for text in one.said)
        if texts == _HABIT or not (one.is_sentence or one.is_linked or is_weather):
            # A few short texts may be the states of something.
            is_restless = track.run > _HABIT and (showings or texts > _HABIT)
            return Sign(KEEPS_CHANGING) if is_restless else None
        return Sign(KEEPS_CHANGING, showings > 1 or is_weather or not one.new)

    def _of_turnover(self, one: Difference) -> Sign | None:
        """A small box of links, all of them new at every check."""
        track = self._by_name.get(fingerprint(one.block.location, "turns over"))
        is_habit = track and track.comparison == self._memory.comparisons and track.run >= _HABIT
        return Sign(ROTATING_LINKS, not one.in_main) if is_habit and not one.files else None


def _is_a_trifle(one: Difference) -> bool:
    """A short line that closes a long text, or dates it, and is not the value of a label."""
    block, subject = one.block, one.subject
    if block.kind != "text" or subject.is_selected or block in one.masks.contexts.labels:
        return False
    is_byline = subject.is_at_the_start(block) and one.masks.is_dated(block)
    return subject.is_small([block], 1 / 30) and (is_byline or subject.is_at_the_end(block))


def _is_surely_one(one: Difference, motion: Motion, track: Track) -> bool:
    """The nearer a machine's figure stands to the content, the plainer it must be."""
    is_plain = motion in ("clock", "countdown") and not one.is_in_a_table
    if one.in_main:
        return is_plain and track.moves >= 2 * _HABIT
    return is_plain or one.block.region != "aside" or motion in ("id", "time")
