"""Finds a page's main content by its build, where no element names what lies around it."""

import re
from collections import Counter
from itertools import accumulate, groupby

from monitor.content.links import is_file
from monitor.content.page import Block, Region, title_parts, width
from monitor.text.facts import has_status, pattern
from monitor.text.vocabulary import one_of

Part = tuple[Block, Block]
"""The first and the last block of an element."""

_SIGNATURE = rf"{one_of('copyright')}\W{{0,6}}20\d\d|20\d\d.{{0,60}}{one_of('copyright')}\W*$"
_CORE_SHARE, _DOCUMENT = 0.7, 600
_LIST, _MENU = 3, 5
"""The fewest links in a list, and in one that surely is a menu."""
_LABEL, _BANNER, _LARGEST_BOX = 30, 250, 400


def put_in(blocks: list[Block], region: Region) -> None:
    for block in blocks:
        if block.region in ("main", "aside"):
            block.region = region


def put_in_sidebar(blocks: list[Block]) -> None:
    put_in(blocks, "aside")
    for block in blocks:
        block.location = "aside" + block.location.removeprefix("aside")


def is_menu_line(block: Block, longest: int = _LABEL) -> bool:
    linked = 0
    for _, label in block.anchors:
        if 2 * len(label) > longest and width(label) > longest:
            return False
        linked += len(label) + 3
    return linked >= max(1, len(block.text) * 0.8) and not is_file(block.anchors[0][0])


def mark_outside_the_core(
    blocks: list[Block], main: list[Block], parts: list[Part], title: str
) -> None:
    """`main` is what the markup calls so, which counts if it holds most of the text."""
    inside = set(main)
    places = [at for at, block in enumerate(blocks) if block in inside]
    if places and 2 * _size(main) > _size(blocks):
        for outside in (blocks[: places[0]], blocks[places[-1] + 1 :]):
            put_in(outside, "aside")
            _mark_menus(outside)
    _mark_above_the_title([block for block in blocks if block.region == "main"], title, inside)
    _mark_below_the_text(blocks, parts, inside)
    _mark_buttons(blocks)


def _size(blocks: list[Block]) -> int:
    return sum(len(block.text) for block in blocks if block.region == "main")


def _links(blocks: list[Block]) -> int:
    return sum(len(block.anchors) for block in blocks if is_menu_line(block))


def _mark_menus(outside: list[Block]) -> None:
    """A sidebar's links may be the page's documents. Any other run of short ones is a menu."""
    loose = [b for b in outside if b.region == "aside" and not b.location.startswith("aside")]
    for _, lines in groupby(loose, is_menu_line):
        if _links(run := list(lines)) >= _MENU:
            put_in(run, "navigation")


def _mark_buttons(blocks: list[Block]) -> None:
    """A word or two between the links of a menu are a part of it."""
    for above, block, below in zip(blocks, blocks[1:], blocks[2:], strict=False):
        if block.region == "aside" and above.region == below.region == "navigation":
            is_button = 2 * width(block.text) <= _LABEL and block.text.replace(" ", "").isalpha()
            put_in([block] if is_button and not has_status(block.text) else [], "navigation")


def _mark_above_the_title(content: list[Block], title: str, inside: set[Block]) -> None:
    """What stands before the page has even named itself is its header."""
    names = {name.strip() for name in title_parts(title)}
    lines = [(at, b) for at, b in enumerate(content) if not b.anchors and len(b.text) < _BANNER]
    tops = [at for at, block in lines if block.level == 1]
    # The first may be the site's name, in its masthead.
    tops = tops[1:] if len(tops) > 1 and _is_in_the_masthead(content[tops[0]]) else tops
    named = tops[:1] or [at for at, block in lines if block.text.casefold() in names]
    sums = [0, *accumulate(len(block.text) for block in content)]
    # Without a heading of the first rank, the site's name may come first, and then the page's.
    above = content[: max((at for at in named if 2 * sums[at] < sums[-1]), default=0)]
    around = [b for b in _trifles(above) if b not in inside or is_menu_line(b)]
    put_in(around, "aside")
    _mark_menus(around)


def _is_in_the_masthead(block: Block) -> bool:
    return "/header" in block.location and not re.search("/(?:main|article)", block.location)


def _mark_below_the_text(blocks: list[Block], parts: list[Part], inside: set[Block]) -> None:
    """After the smallest element that holds most of a long text come its sidebar and its footer."""
    weights = [len(b.text) if b.region == "main" and b.kind != "item" else 0 for b in blocks]
    sums = [0, *accumulate(weights)]
    if sums[-1] < _DOCUMENT:
        return
    places = {block: at for at, block in enumerate(blocks)}
    spans = [(places[a], places[b] + 1) for a, b in parts if a in places and b in places]
    # An element ends before those around it, so the first is the smallest.
    ends = (end for start, end in spans if sums[end] - sums[start] >= _CORE_SHARE * sums[-1])
    end = next(ends, len(blocks))
    spans += [(at, at + 1) for at in range(end, len(blocks))]
    done = end
    for start, stop in sorted(spans, key=lambda span: (span[0], -span[1])):
        box = blocks[start:stop] if done <= start and stop - start <= _LARGEST_BOX else []
        if not box or any(width(b.text) > _BANNER and not b.anchors for b in box):
            continue
        done = stop
        if box[0].region == "footer" or is_signed(box):
            put_in(_trifles(box) if _links(box) >= _MENU else [], "footer")
            put_in(_trifles(blocks[start:]), "aside")
            return
        # Under a heading of its own, a list of links is a section like any other.
        is_section = box[0].level or blocks[start - 1].level or box[0] in inside
        if _links(box) >= _LIST and not is_section:
            put_in_sidebar([block for block in _trifles(box) if block.region == "main"])


def is_signed(blocks: list[Block]) -> bool:
    """Whether one is a copyright line, and not a clause on copyright or one numbered "(c)"."""
    texts = (block.text for block in blocks if len(block.text) < _BANNER)
    return any("©" in text or pattern(_SIGNATURE).search(text) for text in texts)


def _trifles(blocks: list[Block]) -> list[Block]:
    """Without what may be content wherever it stands: long texts, cards and lists of headlines."""
    headlines = [block for block in blocks if block.kind == "item" and not is_menu_line(block)]
    lists = Counter(block.location for block in headlines)
    news = {block for block in headlines if block.level or lists[block.location] > 1}
    return [b for b in blocks if is_menu_line(b) or (width(b.text) <= _BANNER and b not in news)]
