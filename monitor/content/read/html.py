"""Reads HTML."""

import re
from collections import Counter
from typing import TYPE_CHECKING

from monitor.content.links import resolve
from monitor.content.page import SEPARATOR, Block, Fault, Page, plain
from monitor.content.read.anchors import Anchor, Areas
from monitor.content.read.items import mark_linked_lines
from monitor.content.read.limits import MAX_DEPTH, SELECTOR_SECONDS, run_isolated, too_deep
from monitor.content.read.lines import Walk
from monitor.content.read.media import add_media, is_page_frame, source_of
from monitor.content.read.regions import settle_regions
from monitor.content.read.selectors import Selector, css_matches, faults_of, selectors_of, texts_in
from monitor.content.read.unshown import drop_twins, with_hidden_parts
from monitor.content.read.xpath import EXCLUDED, SELECTED, mark_matches
from monitor.domain.document import Rules
from monitor.domain.errors import ContentError

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_TAG = re.compile(r"<(/?[a-zA-Z]+)")
_NEVER_NEST = frozenset(
    {"br", "img", "p", "li", "td", "th", "tr", "option", "input", "meta", "link"}
)
_MAY_RUN_AWAY = re.compile(r":has\(|~(?!=)|(?:[^\s>+,] +[^\s>+,].*?){4}")
_ATTRIBUTE = re.compile(r'\[[\w-]+="[\w -]*"\]')
_AREA = "data-monitor-area-"
_STRIDE = 8192


def read_html(markup: str, url: str, rules: Rules) -> Page:
    selects = selectors_of(rules.select, "HTML", "css", "xpath", "area")
    excludes = selectors_of(rules.exclude, "HTML", "css", "xpath", "area")
    paths = [one for one in selects if one.language == "xpath"]
    values: dict[Selector, list[str]] = {}
    if (unwanted := texts_in("xpath", excludes)) or paths:
        markup, found = mark_matches(markup, texts_in("xpath", paths), unwanted, xml=False)
        values = dict(zip(paths, found, strict=True))
    tree = parse(markup)
    check_cost(markup, selects + excludes)
    base = base_of(tree, url)
    address = _link(tree, "link[rel=canonical][href]", base) or url
    title = title_of(tree)
    feeds = tree.css("link[rel~=alternate][href]:is([type*=rss],[type*=atom],[type*='feed+json'])")
    feed_urls = [resolve(base, feed.attrs.get("href") or "") for feed in feeds]
    roots, faults = _narrow(tree, selects, excludes, values, rules)
    walk = Walk(base, regions=not rules.select)
    walk.read(roots)
    texts = [text for found_by_one in values.values() for text in found_by_one]
    blocks = walk.blocks + [Block(plain(text), text) for text in texts if plain(text)]
    if not blocks and not selects and not excludes:
        _refuse_frames(tree, base)
    mark_linked_lines(blocks)
    if not rules.select:
        settle_regions(blocks, walk.main, walk.parts, title, address)
    # The one picture of a page that scripts have yet to fill is its splash screen.
    if walk.media and (blocks or selects or not tree.css_first("script")):
        add_media(blocks, walk.media, base, is_selected=bool(selects))
    if walk.has_fallback:
        drop_twins(blocks)
    blocks = with_hidden_parts(blocks)
    _finish(blocks)
    return Page(
        title or None,
        tuple(blocks),
        "",
        tuple(filter(None, feed_urls)),
        address,
        faults=tuple(faults),
        language=_language(tree),
    )


def base_of(tree: "LexborHTMLParser", url: str) -> str:
    return _link(tree, "base[href]", url) or url


def _refuse_frames(tree: "LexborHTMLParser", base: str) -> None:
    """A page that is only frames stays the same, whatever happens in them."""
    frames = tree.css("frame") or [
        frame for frame in tree.css("iframe:not(noscript *)") if is_page_frame(frame, base)
    ]
    urls = dict.fromkeys(filter(None, (source_of(frame.attributes, base) for frame in frames)))
    if urls:
        listed = " or ".join(list(urls)[:10])
        raise ContentError(f"The page only shows other pages in frames. Subscribe to {listed}")


def _narrow(
    tree: "LexborHTMLParser",
    selects: list[Selector],
    excludes: list[Selector],
    values: dict[Selector, list[str]],
    rules: Rules,
) -> "tuple[list[LexborNode], list[Fault]]":
    """Takes what is excluded out of the tree. Returns what is selected of the rest."""
    # Areas are looked for first, since their heading may be what is left out.
    areas, faults = Areas(tree), []
    queries = {one: one.text for one in selects + excludes if one.language == "css"}
    queries |= {one: f'[{SELECTED}~="{place}"]' for place, one in enumerate(values)}
    for place, one in enumerate(dict.fromkeys(selects + excludes)):
        if one.language == "area":
            nodes = areas.find(Anchor.parse(one.text))
            queries[one] = f"[{_AREA}{place}]"
            for node in nodes:
                node.attrs[f"{_AREA}{place}"] = ""
            if one in excludes:
                faults += faults_of(one, len(nodes), has_text=True, had_text=False)

    def look(one: Selector) -> tuple[int, bool]:
        nodes, texts = css_matches(tree, [queries[one]]), values.get(one, [])
        has_text = any(map(plain, texts)) or any(_shows_text(node, rules) for node in nodes)
        return len(nodes) + len(texts), has_text

    before = {one: look(one) for one in selects}
    unwanted = [queries.get(one, f"[{EXCLUDED}]") for one in excludes]
    for node in outermost(css_matches(tree, unwanted)):
        for part in node.css("body") if node.tag == "html" else [node]:
            part.decompose(recursive=False)
    for one, (matches, had_text) in before.items():
        has_text = look(one)[1] if excludes else had_text
        faults += faults_of(one, matches, has_text=has_text, had_text=had_text)
    if not selects:
        return tree.css("body") if excludes else list(filter(None, [tree.body])), faults
    return outermost(css_matches(tree, [queries[one] for one in selects])), faults


def _shows_text(node: "LexborNode", rules: Rules) -> bool:
    walk = Walk("", regions=False)
    walk.read([node])
    if not walk.blocks:
        return any(source_of(seen.node.attributes, "http://page/") for seen in walk.media)
    return any(block.region != "hidden" or not rules.noise for block in walk.blocks)


def check_cost(markup: str, selectors: list[Selector]) -> None:
    """CSS cannot be interrupted, so any that could run away is first tried in another process."""
    css = texts_in("css", selectors) + [Anchor.parse(t).css for t in texts_in("area", selectors)]
    if costly := [text for text in css if _MAY_RUN_AWAY.search(_ATTRIBUTE.sub("[]", text))]:
        what = f"The selector {', '.join(costly)}"
        run_isolated(try_selectors, markup, costly, seconds=SELECTOR_SECONDS, what=what)


def _language(tree: "LexborHTMLParser") -> str:
    declared = tree.root.attrs.get("lang") if tree.root else None
    code = re.match(r"[a-z]{2,3}\b", (declared or "").lower().replace("_", "-"))
    return code[0] if code else ""


def title_of(tree: "LexborHTMLParser") -> str:
    node = tree.head.css_first("title") if tree.head else None
    return plain(node.text()) if node else ""


def try_selectors(markup: str, selectors: list[str]) -> None:
    css_matches(parse(markup), selectors)


def fragment_text(markup: str, base: str) -> Block:
    """A piece of HTML, such as a feed entry's body, as one block."""
    if "<" not in markup and "&" not in markup:
        return Block(plain(markup), markup)
    walk = Walk(base, regions=False)
    body = parse(markup).body
    walk.read([body] if body else [])
    return Block(
        " ".join(block.text for block in walk.blocks if block.text),
        SEPARATOR.join(block.marked for block in walk.blocks),
        [anchor for block in walk.blocks for anchor in block.anchors],
    )


def fragment_blocks(markup: str, base: str) -> list[Block]:
    """A piece of HTML, such as a value in JSON, cut up as a page would be."""
    walk = Walk(base, regions=False)
    body = parse(markup).body
    walk.read([body] if body else [])
    mark_linked_lines(walk.blocks)
    add_media(walk.blocks, walk.media, base, is_selected=True)
    _finish(walk.blocks)
    return walk.blocks


def parse(markup: str) -> "LexborHTMLParser":
    from selectolax.lexbor import LexborHTMLParser

    # Parsing is quadratic in depth. So wherever unclosed tags pile up, parse only that
    # far and look at the real depth: sloppy pages leave many open that the parser closes.
    if markup.count("<") > 6000:
        unclosed: Counter[str] = Counter()
        suspicious = 4 * MAX_DEPTH
        for start in range(0, len(markup), _STRIDE):
            tags = Counter(_TAG.findall(markup, start, start + _STRIDE))
            for name, count in sorted(tags.items(), reverse=True):
                bare = name.lstrip("/")
                if bare not in _NEVER_NEST:
                    unclosed[bare] = max(0, unclosed[bare] + (count if bare == name else -count))
            if unclosed.total() > suspicious:
                suspicious *= 2
                _check_depth(LexborHTMLParser(markup[: start + _STRIDE]).body)
    return LexborHTMLParser(markup)


def _check_depth(node: "LexborNode | None") -> None:
    for _ in range(MAX_DEPTH + 1):
        if node is None:
            return
        node = node.last_child
    raise too_deep()


def _link(tree: "LexborHTMLParser", selector: str, base: str) -> str | None:
    node = tree.head.css_first(selector) if tree.head else None
    return resolve(base, node.attrs.get("href") or "") if node else None


def outermost(nodes: "list[LexborNode]") -> "list[LexborNode]":
    unique = {node.mem_id: node for node in nodes}
    found = []
    for node in unique.values():
        parent = node.parent
        while parent is not None and parent.mem_id not in unique:
            parent = parent.parent
        if parent is None:
            found.append(node)
    return found


def _finish(blocks: list[Block]) -> None:
    """Give each block its heading, and a link without words its address as text."""
    headings: dict[str, str] = {}
    for block in blocks:
        if not block.text and block.anchors:
            block.text = block.links[0] if block.links else block.anchors[0][0]
            block.marked, block.title = "", None
        block.heading = headings.get(block.region)
        if block.kind == "heading":
            headings[block.region] = block.text
    blocks[:] = [block for block in blocks if block.text]
