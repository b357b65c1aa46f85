"""Finds a page's main content by its build, where no element names what lies around it."""

from itertools import accumulate, groupby

from monitor.content.links import is_file
from monitor.content.page import Block, Region, width
from monitor.text.facts import has_word

Part = tuple[Block, Block]
"""The first and the last block of an element."""

_CORE_SHARE, _DOCUMENT = 0.8, 1000
_MENU = 5
"""The fewest links that surely are one."""
_LABEL, _BANNER = 30, 250


def put_in(blocks: list[Block], region: Region) -> None:
    for block in blocks:
        if block.region in ("main", "aside"):
            block.region = region


def is_menu_line(block: Block, longest: int = _LABEL) -> bool:
    linked = 0
    for _, label in block.anchors:
        if 2 * len(label) > longest and width(label) > longest:
            return False
        linked += len(label) + 3
    return linked >= max(1, len(block.text) * 0.8) and not is_file(block.anchors[0][0])


def mark_outside_the_core(blocks: list[Block], main: list[Block], parts: list[Part]) -> None:
    """`main` is what the markup calls so, which counts if it holds most of the text."""
    inside = set(main)
    places = [at for at, block in enumerate(blocks) if block in inside]
    if places and 2 * _size(main) > _size(blocks):
        for outside in (blocks[: places[0]], blocks[places[-1] + 1 :]):
            put_in(outside, "aside")
            _mark_menus(outside)
    content = [block for block in blocks if block.region == "main"]
    _mark_above_the_title(content)
    _mark_below_the_text(blocks, parts)


def _size(blocks: list[Block]) -> int:
    return sum(len(block.text) for block in blocks if block.region == "main")


def _mark_menus(outside: list[Block]) -> None:
    """A sidebar's links may be the page's documents. Any other run of short ones is a menu."""
    loose = [b for b in outside if b.region == "aside" and not b.location.startswith("aside")]
    for is_menu, lines in groupby(loose, is_menu_line):
        run = list(lines)
        if is_menu and sum(len(block.anchors) for block in run) >= _MENU:
            put_in(run, "navigation")


def _mark_above_the_title(content: list[Block]) -> None:
    """What links away before the page has even named itself is a menu or a banner."""
    title = next((at for at, b in enumerate(content) if b.level == 1 and not b.anchors), 0)
    above = content[:title]
    if above and _size(above) < _size(content[title:]):
        lines = [b for b in above if b.anchors and not b.level and width(b.text) <= _BANNER]
        put_in(lines, "aside")
        _mark_menus(above)


def _mark_below_the_text(blocks: list[Block], parts: list[Part]) -> None:
    """After the smallest element that holds nearly all of a long text, short lines are no part."""
    weights = [len(b.text) if b.region == "main" and b.kind != "item" else 0 for b in blocks]
    sums = [0, *accumulate(weights)]
    if sums[-1] < _DOCUMENT:
        return
    places = {block: at for at, block in enumerate(blocks)}
    spans = ((places[a], places[b] + 1) for a, b in parts if a in places and b in places)
    # An element ends before those around it, so the first is the smallest.
    ends = (end for start, end in spans if sums[end] - sums[start] >= _CORE_SHARE * sums[-1])
    below = blocks[next(ends, len(blocks)) :]
    # Any later text may have lists of its own. Only what follows the last of it can be a footer.
    texts = [at for at, b in enumerate(below, 1) if b.region == "main" and _is_text(b)]
    below = [block for block in below[max(texts, default=0) :] if block.region == "main"]
    short = [b for b in below if is_menu_line(b) or (width(b.text) <= _LABEL and not b.anchors)]
    links = sum(len(block.anchors) for block in short)
    is_footer = links >= _MENU and any(has_word(block.text, "copyright") for block in below)
    put_in(below if is_footer else short, "footer" if is_footer else "aside")


def _is_text(block: Block) -> bool:
    if is_menu_line(block) or has_word(block.text[:300], "copyright"):
        return False
    return block.kind in ("row", "item", "step") or width(block.text) > 3 * _LABEL
