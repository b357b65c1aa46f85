"""How listings and changelogs move: what scrolled off, what turned over, what merely rotates."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from monitor.content.diff.matching import Matching
from monitor.content.links import is_file, untracked
from monitor.content.noise.history import History
from monitor.content.noise.masks import Masks
from monitor.content.noise.reasons import (
    LEFT_A_RANKING,
    RELATIVE_TIME,
    ROTATING_LINKS,
    SCROLLED_OFF,
    Sign,
)
from monitor.content.noise.subject import Subject
from monitor.content.page import CLOSE, CONTENT, OPEN, Block
from monitor.text.facts import day_of, has_date, has_obligation, has_price, has_word
from monitor.text.vocabulary import words

_MOST_REMEMBERED = 500


class Listings:
    """What each list's way of moving says of the members that it lost."""

    def __init__(
        self, matching: Matching, masks: Masks, subject: Subject, history: History
    ) -> None:
        self._matching, self._masks, self._history = matching, masks, history
        self._subject = subject
        self.signs = dict.fromkeys(_aged_sections(matching), Sign(SCROLLED_OFF, True))
        self.has_turned_over = False
        for old, new in _listings(matching):
            self._follow(old, new)
        gone = [block for block, sign in self.signs.items() if sign.reason != ROTATING_LINKS]
        history.note_scrolled_off([masks.name(block) for block in gone[:_MOST_REMEMBERED]])

    def _follow(self, old: list[Block], new: list[Block]) -> None:
        matching, before, after = self._matching, set(old), set(new)
        stayed = [block for block in new if matching.was.get(block) in before]
        left = [block for block in old if matching.became.get(block) not in after]
        if not left or len(stayed) == len(new):
            return
        lost = [block for block in left if block not in matching.became]
        fresh = [block for block in new if block not in matching.was]
        # Members that scrolled off earlier return; they push nothing.
        has_returned = (self._history.has_scrolled_off(b, self._masks) for b in fresh)
        if fresh and old[0].region == "main" and all(has_returned):
            return
        pushed = _pushed_off(old, new, set(left), set(stayed)) if stayed else []
        place = new[0].location
        is_feed = len(pushed) == len(left) and new[-1] in stayed
        if old[0].region == "aside" and all(map(_is_teaser, lost + fresh)) and not is_feed:
            if {block.title for block in lost}.isdisjoint(block.title for block in fresh):
                # A link by itself may be a notice, and a list outside a sidebar may be content.
                is_mostly_new = len(new) > 1 and len(stayed) < len(fresh)
                is_habit = is_mostly_new and self._history.note(place, "rotates")
                is_sure = is_mostly_new and (is_habit or place.startswith("aside"))
                self.signs |= dict.fromkeys(lost + fresh, Sign(ROTATING_LINKS, is_sure))
        elif stayed:
            self._note_scrolling(old, new, [b for b in pushed if b not in matching.became])
            self._note_rankings(old, new, stayed, [b for b in lost if b not in self.signs])
        elif len(lost) == len(old) > 1 and len(fresh) > 1 and _is_turnover(old, new):
            self.signs |= dict.fromkeys(lost, Sign(SCROLLED_OFF, True))
            self.has_turned_over = True
            is_minor = self._subject.is_small(new) and self._subject.is_at_the_end(new[-1])
            if is_minor and not any(map(self._masks.is_dated, new)):
                self._history.note(place, "turns over")

    def _note_scrolling(self, old: list[Block], new: list[Block], pushed: list[Block]) -> None:
        """News makes way for newer. A list of vendors may only look as if it did, once."""
        if not (all(map(_ages, pushed)) or self._are_stamped(old)):
            pushed = list(filter(_ages, pushed))
        if not pushed:
            return
        history, place = self._history, new[0].location
        end, other = ("top", "bottom") if pushed[0] is old[0] else ("bottom", "top")
        if end == "top" and history.knows(place, other) and not history.knows(place, end):
            return  # The newest was withdrawn, and an older one fills the end.
        for block in pushed:
            is_news = block.kind != "item" or self._masks.is_post(block)
            is_sure = history.knows(place, end) or (is_news and end == "bottom")
            self.signs[block] = Sign(SCROLLED_OFF, is_sure or _runs_newest_first(new[::-1]))
        history.note(place, end)

    def _note_rankings(
        self, old: list[Block], new: list[Block], stayed: list[Block], lost: list[Block]
    ) -> None:
        """A "hot" list keeps its length, and drops a post from anywhere to take in another."""
        places = [self._matching.place(self._matching.was[block]) for block in stayed]
        if places != sorted(places):
            self._history.note(new[0].location, "shuffles")
        is_ranked = self._history.knows(new[0].location, "shuffles")
        is_ranked = is_ranked or has_word(new[0].heading or "", "teasers")
        for block in lost if len(new) >= len(old) else ():
            is_post = block.kind in ("item", "record") and block.anchors
            if not is_post or has_price(block.text) or is_file(block.anchors[0][0]):
                continue
            is_stamped = bool(self._masks.of(block).small_print)
            if is_ranked or is_stamped:
                self.signs[block] = Sign(LEFT_A_RANKING, is_ranked and is_stamped)

    def _are_stamped(self, members: list[Block]) -> bool:
        """Whether each says how old it is. A status board gives all its rows the same age."""
        ages = set()
        for block in members:
            stamps = tuple(self._masks.of(block).pieces(RELATIVE_TIME))
            if block.kind != "row" or not stamps or has_word(block.text, "polled"):
                return False
            ages.add(stamps)
        return len(ages) > 1


def _listings(matching: Matching) -> Iterator[tuple[list[Block], list[Block]]]:
    old = _members(matching.old, {block.location for block in matching.gone})
    # Class names may have changed too, so a listing is where its members went.
    locations = {key: _new_location(members, matching) for key, members in old.items()}
    new = _members(matching.new, {*locations.values(), *(key[0] for key in old)})
    for key, members in old.items():
        if became := new.get(key) or new.get((locations[key], *key[1:])):
            yield members, became


def _new_location(members: list[Block], matching: Matching) -> str:
    locations = Counter(
        matching.became[block].location for block in members if block in matching.became
    )
    return locations.most_common(1)[0][0] if locations else members[0].location


def _members(blocks: Sequence[Block], locations: set[str]) -> dict[tuple[str, ...], list[Block]]:
    listings: dict[tuple[str, ...], list[Block]] = defaultdict(list)
    for block in blocks:
        if block.location in locations and block.region in CONTENT and block.kind != "heading":
            # Headings that are dates divide one listing; other headings part two.
            heading = block.heading or ""
            is_day = heading.lower() in words("days") or any(map(str.isdigit, heading))
            section = "" if is_day else heading
            listings[block.location, block.region, block.kind, section].append(block)
    return listings


def _pushed_off(
    old: list[Block], new: list[Block], left: set[Block], stayed: set[Block]
) -> list[Block]:
    """Those that left one end, at most as many as arrived elsewhere than at that end."""
    for before, after in ((old[::-1], new[::-1]), (old, new)):
        leaving = list(takewhile(left.__contains__, before))
        in_their_place = sum(1 for _ in takewhile(lambda block: block not in stayed, after))
        arrived = len(new) - len(stayed) - in_their_place
        if before is old:  # The top of a listing is its oldest end only if it grows at the bottom.
            arrived = sum(1 for _ in takewhile(lambda block: block not in stayed, new[::-1]))
            arrived *= len(new) - len(stayed) == arrived and old[-1] not in left
            if arrived and leaving and _runs_newest_first([*old, *new[-arrived:]]):
                return []  # The newest was withdrawn, and an older one fills the end.
        if leaving and arrived:
            edited = in_their_place if old[0].kind not in ("item", "record") else 0
            return leaving[: max(0, min(arrived, len(leaving) - edited))]
    return []


def _runs_newest_first(blocks: list[Block]) -> bool:
    """Going by the members' dates, else by the numbers in their links or ids."""
    dates = [day_of(block.text) for block in blocks]
    if not all(dates) or dates[0] == dates[-1]:
        names = (b.anchors[0][0] if b.anchors else b.post_id or b.identity or "" for b in blocks)
        dates = [tuple(map(int, re.findall(r"\d{1,18}", untracked(name)))) for name in names]
    return all(dates) and dates[0] > dates[-1] and all(a >= b for a, b in pairwise(dates))


def _ages(block: Block) -> bool:
    """Whether it is news, which makes way for newer, rather than a clause or a price."""
    if block.kind == "item" or block.post_id or (block.kind == "record" and block.anchors):
        return True
    if block.kind == "row" and block.anchors:
        return False
    dated = block.text if block.kind in ("record", "row") else block.text[:24]
    # A date in an element of its own may also end the line.
    stamp = block.marked.rstrip().rpartition(OPEN)[2] if block.marked.rstrip()[-1:] == CLOSE else ""
    return (has_date(dated) or has_date(stamp[:24])) and not has_obligation(block.text)


def _is_turnover(old: list[Block], new: list[Block]) -> bool:
    """The same titles under new links have moved, not turned over."""
    if not (old[0].kind in ("item", "record") or old[0].post_id) or not all(map(_ages, old)):
        return False
    return not ({block.title for block in old} - {None}) & {block.title for block in new}


def _is_teaser(block: Block) -> bool:
    return block.kind == "item" and not any(is_file(href) for href, _ in block.anchors)


def _aged_sections(matching: Matching) -> list[Block]:
    """The oldest sections, where as many newer ones came in at the top."""
    if not any(block.kind == "heading" and _age(block) for block in matching.gone):
        return []
    old, new = _entries(matching.old), _entries(matching.new)
    if not all(day_of(block.text) for block in old) and not _is_a_log(matching.new):
        return []  # A version that leaves any other list, such as the supported ones, is news.
    ages = [_age(block) for block in new]
    fresh = list(takewhile(lambda block: block not in matching.was, new))
    left = list(takewhile(lambda block: block not in matching.became, old[::-1]))[: len(fresh)]
    if not left or len(fresh) == len(new) or any(a <= b for a, b in pairwise(ages)):
        return []
    if _age(left[-1]) >= ages[-1]:
        return []
    first, start = matching.old.index(old[0]), matching.old.index(left[-1])
    locations = {block.location for block in matching.old[first:start]}
    # The last section ends where the page stops looking like the ones before it.
    tail = takewhile(
        lambda b: b.location in locations and (b in left or not 0 < b.level <= old[0].level),
        matching.old[start:],
    )
    return [block for block in tail if block not in matching.became]


def _is_a_log(blocks: Sequence[Block]) -> bool:
    return any(b.kind == "heading" and has_word(b.text, "logs") for b in blocks)


def _entries(blocks: Sequence[Block]) -> list[Block]:
    found = [b for b in blocks if b.kind == "heading" and b.region == "main" and _age(b)]
    return [block for block in found if block.level == found[-1].level]


def _age(heading: Block) -> tuple[int, ...]:
    if has_obligation(heading.text) or has_price(heading.text):
        return ()
    version = re.search(r"(?<![\d.])\d{1,4}(?:\.\d{1,4}){1,3}", heading.text[:40])
    return day_of(heading.text) or (tuple(map(int, version[0].split("."))) if version else ())
