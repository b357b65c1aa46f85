"""What a difference's place on the page says of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

from monitor.content.diff.places import is_label
from monitor.content.noise import reasons
from monitor.content.noise.difference import Difference
from monitor.content.noise.figures import count_words, is_odd_time, is_token
from monitor.content.noise.pairs import Pairs
from monitor.content.noise.reasons import COUNT, PAGE_CLOCK, RELATIVE_TIME, Sign
from monitor.content.page import Block, width
from monitor.text.facts import has_event, has_status, pattern, terms
from monitor.text.vocabulary import one_of

_REASONS = {
    "navigation": reasons.NAVIGATION,
    "footer": reasons.FOOTER,
    "cookies": reasons.COOKIE_BANNER,
    "related": reasons.RELATED,
    "widget": reasons.WIDGET,
    "hidden": reasons.HIDDEN,
}
_LANDMARK = re.compile("/(?:nav|header|footer)")
_BANNER, _DETAIL = 250, 40
_PAGER = rf"(?=.*{one_of('pagers')})(?:[\d\s.,:/()–，-]|{one_of('pagers')})+"


class Structure:
    def __init__(self, pairs: Pairs, differences: Sequence[Difference]) -> None:
        self._pairs = pairs
        alone = [one for one in differences if len(one.blocks) == 1]
        self._has_new_content = any(one.in_main and not one.same for one in alone)
        self._losses = Counter(one.block.location for one in alone if one.old)

    def sign(self, one: Difference) -> Sign | None:
        is_alarm = one.new is not None and one.block.region == "aside" and one.raises_an_alarm
        if one.block in self._pairs.movement and not (is_alarm and one.spots.is_alone(one.block)):
            return self._pairs.movement[one.block]
        if self._is_bare_clock(one):
            return Sign(PAGE_CLOCK, not one.in_main)
        if len(one.blocks) == 1 and _is_a_placeholder(one.block):
            return Sign(reasons.WIDGET)
        if one.changes_only_a_host:
            return Sign(reasons.OTHER_HOST)
        if one.in_main:
            return self._in_main(one)
        return self._beside(one) if one.block.region == "aside" else self._around(one)

    def _in_main(self, one: Difference) -> Sign | None:
        old, new, masks = one.old, one.new, one.masks
        if not (old and new) or one.small_print:
            return None
        if self._has_new_content and pattern(_PAGER).fullmatch(new.text[:200]) and one.figures:
            return Sign(COUNT, True)
        if not old.kind == new.kind == "item" or not one.keeps_its_link:
            return None
        if self._pairs.has_changed_lists(old, new):
            return Sign(reasons.ELSEWHERE)
        if one.has_price or old.title != new.title or not masks.is_post(new):
            return None
        had_age, has_age = (bool(masks.of(block).pieces(RELATIVE_TIME)) for block in (old, new))
        if one.counts:
            is_round = all(count % 10 == 0 for side in one.counts for count in side)
            is_score = has_age and all(map(str.isdigit, chain(*one.edited)))
            return Sign(COUNT) if is_score or (one.has_risen and not is_round) else None
        was, now = one.edited
        # A list gives a post's author, say, in place of its age once that is a few hours.
        is_detail = not was and 0 < width(" ".join(now)) <= _DETAIL
        return Sign(RELATIVE_TIME) if had_age and not has_age and is_detail else None

    def _beside(self, one: Difference) -> Sign | None:
        """Above, below or beside the content. Links there lead away, but words may be a notice."""
        block = one.block
        if block.is_subpage or one.files or one.raises_an_alarm:
            return None
        if one.keeps_its_links and not any(map(str.isalnum, "".join(chain(*one.edited)))):
            return Sign(reasons.LAYOUT, True)
        if one.counts:
            return Sign(COUNT)
        is_section = block.location.startswith("aside") or block.heading is not None
        if one.is_only_links:
            return None if is_section and self._only_grew(one) else Sign(reasons.BESIDE)
        is_short = width(block.text) <= _BANNER
        leads_away = one.is_linked or self._has_a_button(one)
        is_banner = leads_away and is_short and not (is_section or one.figures)
        is_button = len(one.blocks) == 1 and count_words(block.text) < 2 and not _says_a_fact(block)
        return Sign(reasons.BESIDE) if is_banner or is_button else None

    def _has_a_button(self, one: Difference) -> bool:
        """Whether a lone link follows it, in a box that holds only the two."""
        link = self._pairs.matching.beside(one.block, 1)
        if link is None or not link.anchors or not one.spots.is_alone(link):
            return False
        box = one.block.location.rpartition("/")[0][-60:]
        after = self._pairs.matching.beside(link, 1)
        return box in link.location and not (after and box in after.location)

    def _around(self, one: Difference) -> Sign | None:
        """In menus, footers and boxes. What is edited in place there may be a state."""
        block, region = one.block, one.block.region
        is_edit = len(one.blocks) == 2
        if region in ("cookies", "widget") or (one.figures and is_token(one.figures[1].values[0])):
            is_sure = True
        elif region == "hidden":  # A script may show it, as one of several tabs.
            is_worded = any(" " in text or not text.isascii() for text in one.said)
            is_news = is_worded and (is_edit or (one.new and self._pairs.is_amid_content(block)))
            is_sure = not is_news
        elif region == "related":
            is_sure = not (self._pairs.is_amid_content(block) and self._may_be_content(one))
        elif one.is_only_links:
            is_renamed = is_edit and (one.keeps_its_links or terms(block.text))
            is_sure = not (is_renamed or (one.new and one.raises_an_alarm))
        elif one.raises_an_alarm or (region == "footer" and not is_edit and terms(block.text)):
            return None
        else:
            is_sure = not (is_edit or (one.new and one.is_sentence))
        if is_sure and one.new and not is_edit and region in ("navigation", "footer"):
            is_sure = not self._may_be_misnamed(block)
        return Sign(_REASONS[region], is_sure)

    def _may_be_misnamed(self, block: Block) -> bool:
        """Only a class name calls it a menu or a footer, and it follows on from the content."""
        if _LANDMARK.search(block.location) or not self._pairs.is_amid_content(block):
            return False
        is_worded = count_words(block.text) > (2 if block.anchors else 0)
        return is_worded or ("/main" in block.location and not block.text.isdigit())

    def _may_be_content(self, one: Difference) -> bool:
        """Links called related, on a page that has little else, or that somebody added to."""
        members = self._members[one.block.location]
        return not one.old and (self._only_grew(one) or not one.subject.is_small(members))

    @cached_property
    def _members(self) -> defaultdict[str, list[Block]]:
        found = defaultdict(list)
        for block in self._pairs.matching.new:
            found[block.location].append(block)
        return found

    def _only_grew(self, one: Difference) -> bool:
        """Teasers take each other's place. A list that only gains was added to by somebody."""
        return not one.old and not self._losses[one.block.location]

    def _is_bare_clock(self, one: Difference) -> bool:
        """Nothing but a time that nobody would schedule, with nothing to introduce it."""
        block = one.block
        if block.kind != "text" or block.anchors or not is_odd_time(" | ".join(one.said)):
            return False
        if one.subject.is_tiny or not one.figures or count_words(one.figures[1].frame) > 1:
            return False
        above = self._pairs.matching.beside(block, -1)
        is_introduced = above is not None and above.region == block.region
        if above and is_introduced and block.region == "footer":
            is_introduced = is_label(above)
        around = f"{block.heading or ''} {block.text}"
        return not is_introduced and not has_event(around)


def _is_a_placeholder(block: Block) -> bool:
    """Such as "Loading…", in any language."""
    is_unfinished = block.kind == "text" and block.text.endswith(("...", "…"))
    return is_unfinished and count_words(block.text) <= 2 and not _says_a_fact(block)


def _says_a_fact(block: Block) -> bool:
    return has_status(block.text) or any(map(str.isdigit, block.text))
