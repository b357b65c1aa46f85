"""Tells a page's content from its furniture: menus, footers, banners and teaser boxes.

A name alone decides nothing. It is a hint, which the element's contents must bear out.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import groupby, pairwise

from monitor.content.links import is_beneath, is_file, is_same_site
from monitor.content.page import Block, Region
from monitor.content.read.core import (
    Part,
    is_menu_line,
    is_signed,
    mark_outside_the_core,
    put_in,
    put_in_sidebar,
)
from monitor.text.facts import has_price, has_word, pattern
from monitor.text.vocabulary import name_words, one_of, words

Attributes = dict[str, str | None]

_BY_ROLE = {
    "main": "main",
    "navigation": "navigation",
    "menubar": "navigation",
    "search": "navigation",
    "contentinfo": "footer",
    "banner": "header",
    "complementary": "aside",
    "dialog": "cookies",
    "alertdialog": "cookies",
}
_BY_TAG = {"main": "main", "nav": "navigation", "aside": "aside"}
_BY_NAME = {
    "current": r"^(?:is )?(?:active|current|selected)(?: menu item| page item)?$",
    "cookies": rf"\b{one_of('cookie_names')}\b",
    "widget": rf"^(?:(?:\w+ )?{one_of('widget_names')}(?: {one_of('widget_parts')})?$"
    rf"|{one_of('embed_names')}\b)",
    "related": rf"\b{one_of('related_names')}\b",
    "teasers": rf"\b{one_of('teaser_names')}\b",
    "footer": rf"^(?:{one_of('site_wide')} )?{one_of('footer_names')}\b|^(?:foot|bottom)$",
    "menu": rf"\b{one_of('menu_names')}\b",
    "header": rf"^(?:{one_of('site_wide')} )?{one_of('header_names')}$",
    "aside": rf"^(?!(?:has|with|no|without) )(?:\w+ )?{one_of('sidebar_names')}"
    rf"(?: {one_of('sidebar_parts')})?$",
}
_NO_DISPLAY = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_OPENS = re.compile(r"tab(?!l)|accordion|collaps|panel|faq|answer|more|detail|toggle|expand", re.I)
_TEASERS = rf"{one_of('teasers')}(?: {one_of('teased')})?\W*"


def is_hidden(attributes: Attributes) -> bool:
    """Hidden for good, as opposed to folded away in a tab or an accordion."""
    if "hidden" in attributes:
        if attributes["hidden"] == "until-found":
            return False
    elif not ((style := attributes.get("style")) and _NO_DISPLAY.search(style)):
        return False
    names = " ".join(attributes.get(name) or "" for name in ("class", "id", "role"))
    return not _OPENS.search(names) and "aria-labelledby" not in attributes


def read_element(tag: str, attributes: Attributes, in_section: bool) -> tuple[str, str]:
    """The element's shape, which like siblings share, and what it hints that it holds."""
    if not attributes:
        return _read(tag, None, None, None, in_section)
    get = attributes.get
    found = _read(tag, get("class"), get("id"), get("role"), in_section)
    if ("style" in attributes or "hidden" in attributes) and is_hidden(attributes):
        return found[0], found[1] if found[1] in ("cookies", "navigation", "footer") else "hidden"
    return found


@lru_cache(maxsize=4096)
def _read(
    tag: str, classes: str | None, element_id: str | None, role: str | None, in_section: bool
) -> tuple[str, str]:
    names = (classes or "")[:400].split()
    first = names[0].lower() if names else ""
    striped = first in ("odd", "even", "first", "last", "active", "new")
    shape = f"{tag}.{re.sub(r'[0-9]+', '', first)}" if first and not striped else tag
    if tag in ("body", "html"):
        return tag, ""
    if tag in ("footer", "header") and not in_section:
        return shape, tag
    hint = _BY_ROLE.get(role or "") or _BY_TAG.get(tag, "")
    if hint in ("", "aside"):
        hints = {_name_hint(name) for name in (*names, (element_id or "")[:100]) if name}
        if tag != "li":
            hints -= {"current"}
        if in_section:
            hints -= {"footer", "header"}
        hint = next((name for name in _BY_NAME if name in hints), hint)
    return shape, hint or ("closing" if tag == "footer" else "")


@lru_cache(maxsize=4096)
def _name_hint(name: str) -> str:
    spelled = " ".join(name_words(name))
    return next((hint for hint, names in _BY_NAME.items() if pattern(names).search(spelled)), "")


def mark_region(blocks: list[Block], hint: str) -> None:
    """Set the region of an element's blocks, as far as they bear its hint out."""
    if hint in ("cookies", "prompt"):
        if _is_cookie_banner(blocks, named=hint == "cookies"):
            put_in(blocks, "cookies")
    elif hint in ("hidden", "widget"):
        if sum(len(block.text) for block in blocks) <= 400:
            put_in(blocks, "hidden" if hint == "hidden" else "widget")
    elif hint == "current":
        _mark_subpages(blocks)
    elif hint == "header":
        put_in([block for block in blocks if is_menu_line(block)], "navigation")
        put_in([block for block in blocks if block.level != 1], "aside")
    elif any(block.level == 1 and not block.anchors for block in blocks):
        return  # It wraps the page, whatever it is called.
    elif hint in ("menu", "related", "teasers"):
        _mark_links(blocks, hint)
    elif hint == "aside":
        put_in_sidebar(blocks)
    elif not _lists_figures(blocks) and (hint != "closing" or _maps_the_site(blocks)):
        put_in(blocks, "navigation" if hint == "navigation" else "footer")


def _lists_figures(blocks: list[Block]) -> bool:
    """A dashboard may call its list of figures a menu. Unlike one, it leads nowhere."""
    figures = [b for b in blocks if not b.anchors and b.region == "main" and b.text[-1:].isdigit()]
    return len(figures) > max(4, len(blocks) / 2)


def _mark_subpages(entry: list[Block]) -> None:
    for block in entry[1:] if entry[0].anchors else ():
        block.is_subpage = True


def _maps_the_site(footer: list[Block]) -> bool:
    """Any other footer in a section is part of that section."""
    return sum(map(is_menu_line, footer)) >= max(12, len(footer) * 2 / 3)


def _mark_links(blocks: list[Block], hint: str) -> None:
    if hint == "menu":
        links = [block for block in blocks if is_menu_line(block, longest=60)]
    else:
        links = [block for block in blocks if _is_teaser(block)]
    if hint == "teasers" and len({block.anchors[0][0] for block in links}) < 2:
        return  # One card of a listing, badged as popular or recommended.
    prose = sum(len(block.text) for block in blocks) - sum(len(block.text) for block in links)
    if len(links) * 2 >= len(blocks) and prose < 300:
        put_in(links, "navigation" if hint == "menu" else "related")


def _is_cookie_banner(blocks: list[Block], *, named: bool) -> bool:
    """It asks for consent. A cookie policy, or a recipe, does not."""
    if any(block.level == 1 for block in blocks):
        return False
    text = " ".join(block.text for block in blocks)
    if not has_word(text, "cookies"):
        return False
    in_content = re.search(r"/(?:main|article)\b", blocks[0].location)
    has_cookies = "cookies" in text.lower()
    says_so = pattern(one_of("cookie_notices")).search(text) is not None
    if in_content:
        return says_so and _asks(blocks)
    if named and len(text) < 400:
        return says_so or (has_cookies and not has_price(text)) or _asks(blocks)
    return (named or (len(text) < 600 and (has_cookies or says_so))) and _asks(blocks)


def _asks(blocks: list[Block]) -> bool:
    buttons = (field for block in blocks for field in re.split("[\x02\x03]", block.marked))
    return any(len(field) < 30 and has_word(field, "agreements") for field in buttons)


def _is_teaser(block: Block) -> bool:
    if not block.anchors or is_file(block.anchors[0][0]):
        return False
    return block.kind == "item" or is_menu_line(block, longest=200)


def settle_regions(
    blocks: list[Block], main: list[Block], parts: list[Part], title: str, address: str
) -> None:
    """Apply what only the whole page shows."""
    _mark_labelled_boxes(blocks)
    _keep_classifieds(blocks, address)
    _keep_the_main_list(main)
    _keep_the_feet_of_cards(blocks)
    sizes: dict[Region, int] = {"main": 0}
    for block in blocks:
        if block.kind != "heading":
            sizes[block.region] = sizes.get(block.region, 0) + len(block.text)
    subjects = [title, *(block.text for block in blocks if block.level == 1)]
    if any(
        pattern(_TEASERS).fullmatch(part.strip())
        for text in subjects
        for part in re.split("[|·–-]", text)
    ):
        _promote(blocks, "related")
    if "cookies" in sizes and has_word(" ".join(subjects), "policies"):
        _keep_policy_sections(blocks)
    # A page is never furniture alone: then its largest part is what people come for.
    largest = max(sizes, key=sizes.__getitem__)
    content = sizes["main"] + sizes.get("aside", 0)
    if not content or (largest in ("related", "aside") and sizes[largest] > 8 * sizes["main"]):
        _promote(blocks, largest)
    else:
        mark_outside_the_core(blocks, main, parts, title)
    for block in blocks:
        in_side_menu = block.region == "navigation" and block.location.startswith("aside")
        if in_side_menu and (block.is_subpage or is_beneath("".join(block.links[:1]), address)):
            block.region = "aside"  # The page's own subpages are part of what it says.


def _keep_policy_sections(blocks: list[Block]) -> None:
    """A policy's own section on cookies has a heading, and asks for nothing."""
    for is_banner, run in groupby(blocks, lambda block: block.region == "cookies"):
        if is_banner and (section := list(run))[0].level and not _asks(section):
            _promote(section, "cookies")


def _keep_classifieds(blocks: list[Block], address: str) -> None:
    """Adverts that are listed together, and lead to the site's own pages, are its content."""
    adverts = [block for block in blocks if block.region == "widget" and block.kind == "item"]
    own = [b for b in adverts if b.links and is_same_site(b.links[0], address) and " " in b.text]
    locations = Counter(block.location for block in own)
    for block in own:
        if locations[block.location] > 2 or 2 * locations[block.location] >= len(blocks):
            block.region = "main"


def _keep_the_main_list(main: list[Block]) -> None:
    """Links under the title that outweigh the rest are the content, even if they are a "menu"."""
    title = next((at for at, block in enumerate(main) if block.level == 1), len(main))
    named = [b for b in main[title:] if b.region == "navigation" and "/nav" not in b.location]
    rest = sum(len(block.text) for block in main if block.region == "main" and not block.level)
    links = [block for block in named if block.anchors and block.kind == "item"]
    if len(links) > 2 and 2 * sum(len(block.text) for block in links) > rest:
        _promote(links, "navigation")


def _keep_the_feet_of_cards(blocks: list[Block]) -> None:
    """The page's own footer comes last, and has links or a copyright line."""
    runs = [list(run) for _, run in groupby(blocks, lambda block: block.region)]
    last = max((at for at, run in enumerate(runs) if run[0].region == "footer"), default=0)
    for above, run in pairwise(runs[:last]):
        is_named = run[0].region == "footer" and "/footer" not in run[0].location
        is_bare = sum(len(block.anchors) for block in run) < 3 and not is_signed(run)
        if is_named and above[0].region == "main" and is_bare:
            _promote(run, "footer")


def _promote(blocks: list[Block], region: Region) -> None:
    for block in blocks:
        if block.region == region:
            block.region = "main"


def _mark_labelled_boxes(blocks: list[Block]) -> None:
    """The run of links under a label such as "You may also like"."""
    pointers = tuple(words("pointers"))
    for index, label in enumerate(blocks):
        is_pointer = label.anchors and label.text[:24].lower().startswith(pointers)
        if is_pointer and len(label.text) < 150 and not label.level:
            put_in([label], "related")
        if len(label.text) > 45 or label.level == 1 or label.kind in ("item", "row", "entry"):
            continue
        if not pattern(_TEASERS).fullmatch(label.text.rpartition("›")[2].strip()):
            continue
        end = index + 1
        while end < len(blocks) and _is_teaser(blocks[end]):
            if blocks[end].location != blocks[index + 1].location:
                break
            end += 1
        if end > index + 1 and not (label.anchors and label.kind != "heading"):
            put_in(blocks[index:end], "related")
