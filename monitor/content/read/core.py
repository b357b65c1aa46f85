"""Finds a page's main content by its build, where no element names what lies around it."""

import re
from collections import Counter
from itertools import accumulate, groupby

from monitor.content.links import is_file
from monitor.content.page import Block, Region, width
from monitor.text.facts import has_date, has_word

Part = tuple[Block, Block]
"""The first and the last block of an element."""

_CORE_SHARE, _DOCUMENT = 0.7, 600
_LIST, _MENU = 3, 5
"""The fewest links in a list, and in one that surely is a menu."""
_LABEL, _BANNER = 30, 250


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
    _mark_above_the_title([block for block in blocks if block.region == "main"], title)
    _mark_below_the_text(blocks, parts)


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


def _mark_above_the_title(content: list[Block], title: str) -> None:
    """What stands before the page has even named itself is its header."""
    names = {name.strip().casefold() for name in (title, *re.split(r" [|·–—-] |[_｜]", title))}
    lines = [(at, b) for at, b in enumerate(content) if not b.anchors and len(b.text) < _BANNER]
    tops = [at for at, block in lines if block.level == 1]
    named = tops[:1] or [at for at, block in lines if block.text.casefold() in names]
    total = _size(content)
    # Without a heading of the first rank, the site's name may come first, and then the page's.
    above = next((content[:at] for at in named[::-1] if 2 * _size(content[:at]) < total), [])
    if above and (around := _trifles(above, total)):
        put_in(around, "aside")
        _mark_menus(around)


def _mark_below_the_text(blocks: list[Block], parts: list[Part]) -> None:
    """After the smallest element that holds most of a long text, links start what lies around."""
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
    boxes = sorted((a, b) for a, b in spans if a >= end and _is_a_box(blocks[a:b]))
    if not boxes:
        return
    around = _trifles([b for b in blocks[boxes[0][0] :] if b.region == "main"], _size(blocks))
    footers = [a for a, b in boxes if _links(blocks[a:b]) >= _MENU and is_signed(blocks[a:b])]
    footer = set(blocks[footers[-1] :]) if footers else set()
    put_in([block for block in around if block in footer], "footer")
    put_in([block for block in around if is_menu_line(block)], "aside")
    put_in_sidebar([block for block in around if block.region == "main"])


def _is_a_box(blocks: list[Block]) -> bool:
    """Of links, rather than a later part of the text that has some."""
    if len(blocks) > 400 or any(width(b.text) > _BANNER and not b.anchors for b in blocks):
        return False
    links = sum(len(b.anchors) for b in blocks if b.kind == "item" or is_menu_line(b))
    return links >= _LIST or blocks[0].region == "footer" or is_signed(blocks)


def is_signed(blocks: list[Block]) -> bool:
    return any(has_word(block.text[:300], "copyright") for block in blocks)


def _trifles(blocks: list[Block], total: int) -> list[Block]:
    """Without what may be content wherever it stands: long texts, dated news and large lists."""
    lists: Counter[str] = Counter()
    for block in blocks:
        if block.kind in ("item", "row") and not is_menu_line(block):
            is_news = block.anchors and has_date(block.text)
            lists[block.location] += total if is_news else len(block.text)
    small = (block for block in blocks if 3 * lists[block.location] < total)
    return [block for block in small if width(block.text) <= _BANNER or is_menu_line(block)]
