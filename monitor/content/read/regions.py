"""Tells a page's content from its furniture: menus, footers, banners and teaser boxes.

A name alone decides nothing. It is a hint, which the element's contents must bear out.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import groupby

from monitor.content.links import is_beneath, is_file, is_same_site
from monitor.content.page import Block, Region, width
from monitor.text.facts import has_price, pattern

Attributes = dict[str, str | None]

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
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
    "cookies": r"\b(?:cookies?|consent|gdpr|onetrust|cmp|cookiebot|didomi|usercentrics|cky"
    r"|cookie(?:banner|consent|notice|bar))\b",
    "widget": r"^(?:(?:\w+ )?(?:ads?|advert\w*|adsbygoogle)(?: (?:slot|unit|banner|box|container))?"
    r"|(?:addthis|sharethis|outbrain|taboola|goog te|goog gt|skiptranslate)\b.*"
    r"|(?:\w+ )?(?:share|sharing|social) (?:buttons?|bar|links|icons|tools))$",
    "related": r"\brelated\b",
    "teasers": r"\b(?:recommend(?:ed|ations?|s)?|popular|trending|most (?:read|viewed)"
    r"|sponsored|tag ?cloud|you may|also like|read next|more stories|tuijian|xiangguan)\b",
    "footer": r"^(?:(?:site|page|global|main|l|c|o) )?(?:footer|colophon)\b|^(?:foot|bottom)$",
    "menu": r"\b(?:nav|navbar|navigation|menu|submenu|(?:top|main|sub|mega)(?:nav|menu)"
    r"|breadcrumbs?|pagination|pager|toc)\b",
    "header": r"^(?:(?:site|page|global|main) )?(?:header|masthead|top ?bar)$",
    "aside": r"^(?!(?:has|with|no|without) )(?:\w+ )?(?:side ?bars?|(?:left|right) ?(?:bar|rail))"
    r"(?: (?:left|right|first|second|primary|secondary))?$",
}
_NAMES = [(hint, re.compile(names)) for hint, names in _BY_NAME.items()]
_NO_DISPLAY = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_OPENS = re.compile(r"tab(?!l)|accordion|collaps|panel|faq|answer|more|detail|toggle|expand", re.I)
_COOKIES = re.compile(r"cookie|consent|クッキー", re.IGNORECASE)
_USES_COOKIES = re.compile(r"cookies|用.{0,2}cookie|(?:cookie|クッキー).?を", re.IGNORECASE)
_BANNER = (
    r"(?:\bus(?:e|ing|a)|utili|verwend|nutz|用|accept|allow).{0,40}cookie|(?:cookie|クッキー).?を"
    r"|cookies? (?:settings|preferences|notice|consent|help)|your (?:privacy|consent)"
)
_ACCEPT = re.compile(
    r"\b(?:accept|agree|allow all|reject|got it|ok|akzeptieren|zustimmen|accepter|aceptar)\b"
    r"|同意|接受|知道了",
    re.IGNORECASE,
)
_RELATED = re.compile(
    r"(?:(?:related|similar|recommended|suggested|popular|trending|sponsored|hot)"
    r"(?: (?:articles?|posts?|stories|news|links|content|topics|products|items|reading|videos|now"
    r"|pages|today|for you|this week|searches|tags))?"
    r"|(?:you|readers|customers|people|others) (?:\w+ ){0,2}(?:also \w+|like|be interested in)"
    r"|most (?:read|viewed|popular|shared|commented)|more (?:stories|topics|like this|to read)"
    r"|more from [\w ]+"
    r"|(?:see|read) also|read next|(?!deal|offer|special)\w+ of the day"
    r"|random \w+|tags"
    r"|meistgelesen\w*|(?:weitere|ähnliche|verwandte|beliebte) (?:themen|artikel|beiträge)"
    r"|mehr zum thema|(?:das könnte sie )?auch interess\w+|empfehlungen|anzeige"
    r"|[àa] lire aussi|lire aussi|sur le même sujet|les plus lus|articles (?:liés|similaires)"
    r"|lo más (?:leído|visto)|(?:también )?te puede interesar|\w+ relacionad[oa]s"
    r"|相关(?:文章|阅读|推荐|新闻|链接)|(?:今日|本周)?(?:热门|热议|最热)\w{0,4}|猜你喜欢"
    r"|推荐阅读|\w{2}推荐|(?:阅读|点击)排行榜?|関連記事|おすすめ\w{0,3}"
    r"|人気記事|\w{0,4}ランキング)\W*$",
    re.IGNORECASE,
)
_POINTERS = (
    "Related:",
    "Read also:",
    "Previous post:",
    "Next post:",
    "上一篇",
    "下一篇",
    "前の記事",
    "次の記事",
)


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
    words = " ".join(_WORDS.findall(name)).lower()
    return next((hint for hint, names in _NAMES if names.search(words)), "")


def mark_region(blocks: list[Block], hint: str) -> None:
    """Set the region of an element's blocks, as far as they bear its hint out."""
    if hint in ("cookies", "prompt"):
        if _is_cookie_banner(blocks, named=hint == "cookies"):
            _set(blocks, "cookies")
    elif hint in ("hidden", "widget"):
        if sum(len(block.text) for block in blocks) <= 400:
            _set(blocks, "hidden" if hint == "hidden" else "widget")
    elif hint == "current":
        _mark_subpages(blocks)
    elif hint == "header":
        _set([block for block in blocks if _is_menu_line(block)], "navigation")
        _set([block for block in blocks if block.level != 1], "aside")
    elif any(block.level == 1 and not block.anchors for block in blocks):
        return  # It wraps the page, whatever it is called.
    elif hint in ("menu", "related", "teasers"):
        _mark_links(blocks, hint)
    elif hint == "aside":
        _set(blocks, "aside")
        for block in blocks:
            block.location = "aside" + block.location.removeprefix("aside")
    elif hint != "closing" or _maps_the_site(blocks):
        _set(blocks, "navigation" if hint == "navigation" else "footer")


def _mark_subpages(entry: list[Block]) -> None:
    for block in entry[1:] if entry[0].anchors else ():
        block.is_subpage = True


def _maps_the_site(footer: list[Block]) -> bool:
    """Any other footer in a section is part of that section."""
    return sum(map(_is_menu_line, footer)) >= max(12, len(footer) * 2 / 3)


def _mark_links(blocks: list[Block], hint: str) -> None:
    if hint == "menu":
        links = [block for block in blocks if _is_menu_line(block, longest=60)]
    else:
        links = [block for block in blocks if _is_teaser(block)]
    if hint == "teasers" and len({block.anchors[0][0] for block in links}) < 2:
        return  # One card of a listing, badged as popular or recommended.
    prose = sum(len(block.text) for block in blocks) - sum(len(block.text) for block in links)
    if len(links) * 2 >= len(blocks) and prose < 300:
        _set(links, "navigation" if hint == "menu" else "related")


def _set(blocks: list[Block], region: Region) -> None:
    for block in blocks:
        if block.region in ("main", "aside"):
            block.region = region


def _is_cookie_banner(blocks: list[Block], *, named: bool) -> bool:
    """It asks for consent. A cookie policy, or a recipe, does not."""
    if any(block.level == 1 for block in blocks):
        return False
    text = " ".join(block.text for block in blocks)
    if not _COOKIES.search(text):
        return False
    in_content = re.search(r"/(?:main|article)\b", blocks[0].location)
    is_notice = (_USES_COOKIES.search(text) and not has_price(text)) or pattern(_BANNER).search(
        text
    )
    if named and len(text) < 400 and is_notice and not in_content:
        return True
    is_brief = len(text) < 600 and _USES_COOKIES.search(text) is not None
    return (named or is_brief) and _asks(blocks)


def _asks(blocks: list[Block]) -> bool:
    buttons = (field for block in blocks for field in re.split("[\x02\x03]", block.marked))
    return any(len(field) < 30 and _ACCEPT.search(field) for field in buttons)


def _is_menu_line(block: Block, longest: int = 30) -> bool:
    linked = 0
    for _, label in block.anchors:
        if 2 * len(label) > longest and width(label) > longest:
            return False
        linked += len(label) + 3
    return linked >= max(1, len(block.text) * 0.8) and not is_file(block.anchors[0][0])


def _is_teaser(block: Block) -> bool:
    if not block.anchors or is_file(block.anchors[0][0]):
        return False
    return block.kind == "item" or _is_menu_line(block, longest=200)


def settle_regions(blocks: list[Block], main: list[Block], title: str, address: str) -> None:
    """Apply what only the whole page shows."""
    _mark_labelled_boxes(blocks)
    _keep_classifieds(blocks, address)
    sizes: dict[Region, int] = {"main": 0}
    for block in blocks:
        if block.kind != "heading":
            sizes[block.region] = sizes.get(block.region, 0) + len(block.text)
    subjects = [title, *(block.text for block in blocks if block.level == 1)]
    if any(_RELATED.match(part.strip()) for text in subjects for part in re.split("[|·–-]", text)):
        _promote(blocks, "related")
    if "cookies" in sizes and re.search(
        "privacy|cookie|polic|terms|隐私", " ".join(subjects).lower()
    ):
        _keep_policy_sections(blocks)
    # A page is never furniture alone: then its largest part is what people come for.
    largest = max(sizes, key=sizes.__getitem__)
    content = sizes["main"] + sizes.get("aside", 0)
    if not content or (largest in ("related", "aside") and sizes[largest] > 8 * sizes["main"]):
        _promote(blocks, largest)
    elif main and 2 * sum(len(b.text) for b in main if b.region == "main") > sizes["main"]:
        _mark_outside(blocks, main)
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


def _mark_outside(blocks: list[Block], main: list[Block]) -> None:
    inside = set(main)
    places = [index for index, block in enumerate(blocks) if block in inside]
    if places:
        _set(blocks[: places[0]] + blocks[places[-1] + 1 :], "aside")


def _promote(blocks: list[Block], region: Region) -> None:
    for block in blocks:
        if block.region == region:
            block.region = "main"


def _mark_labelled_boxes(blocks: list[Block]) -> None:
    """The run of links under a label such as "You may also like"."""
    for index, label in enumerate(blocks):
        is_pointer = label.anchors and label.text.startswith(_POINTERS)
        if is_pointer and len(label.text) < 150 and not label.level:
            _set([label], "related")
        if len(label.text) > 45 or label.level == 1 or label.kind in ("item", "row", "entry"):
            continue
        if not _RELATED.match(label.text.rpartition("›")[2].strip()):
            continue
        end = index + 1
        while end < len(blocks) and _is_teaser(blocks[end]):
            if blocks[end].location != blocks[index + 1].location:
                break
            end += 1
        if end > index + 1 and not (label.anchors and label.kind != "heading"):
            _set(blocks[index:end], "related")
