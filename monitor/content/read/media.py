"""Pictures and embedded documents that are a page's content, and not its decoration.

Each becomes a block that names the file. What is in the file is not fetched.
"""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import count, takewhile
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from monitor.content.links import is_file, resolve, untracked
from monitor.content.page import Block, Page, plain, width
from monitor.content.read.regions import is_hidden
from monitor.text.facts import has_word
from monitor.text.vocabulary import name_words, words

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_SOURCES = ("data-original", "src", "data", "data-srcset", "srcset")
_AROUND_CONTENT = frozenset(("nav", "header", "footer", "aside", "li", "button", "noscript"))
_IDS = frozenset(("id", "src", "file", "doc", "v", "resid", "mid", "key", "name", "d"))
_PICTURE = re.compile(r"(?:\.(?:png|jpe?g|gif|webp|avif|svg))+$", re.IGNORECASE)
_RENDITION = re.compile(
    r"[-_](?:\d{2,4}x\d{0,4}|\d{3,4}w|w\d{3,4}|scaled)\b|@\dx"
    r"|[-_.](?=[\da-f]*\d[a-f]+\d|[\da-f]*[a-f]\d+[a-f])[\da-f]{6,}\b"  # Not "feb2026".
    r"|[-_.](?=\w*[a-z][A-Z])(?=\w*\d[A-Za-z]|\w*[A-Z]{2})\w{8}$"
)
_HEX = re.compile(r"\b(?=[a-f]*\d)[\da-f]{4,}\b")
_DATED_FOLDER = re.compile(r"/((?:19|20)\d\d(?:[-/]?\d\d){0,2})/")
_NARROW, _LOW = 200, 100
_FEW, _CAPTION, _LITTLE_TEXT = 3, 80, 300


class Seen(NamedTuple):
    """An element that the walk has passed."""

    node: "LexborNode"
    after: Block | None
    is_in_line: bool


def _is_picture(href: str) -> bool:
    return _PICTURE.search(href.partition("?")[0]) is not None


def is_page_frame(frame: "LexborNode", base: str) -> bool:
    """Whether it shows a page: not an advert, a tracker or a file."""
    block = _block(Seen(frame, None, False), base, is_chosen=False)
    return block is not None and not is_file(_unwrapped(block.source))


def add_media(blocks: list[Block], seen: list[Seen], base: str, *, is_selected: bool) -> None:
    """Those that may be content but do not seem to be are widgets, which raise no alert."""
    places = dict(zip([None, *blocks], count()))
    is_all = is_selected and not blocks
    found: dict[str, tuple[int, Block, bool]] = {}
    for one in seen:
        # The line before it is gone if both are part of a card, whose words tell its news.
        at = places.get(one.after)
        if at is None or _opens_a_card(one, blocks[at : at + 1]):
            continue
        if block := _block(one, base, is_chosen=is_all):
            found.setdefault(block.text, (at, block, _has_name(one.node)))
    if not found:
        return
    prose = sum(width(block.text) for block in blocks if block.region == "main")
    is_bare = prose < _LITTLE_TEXT and len(found) <= _FEW
    crowds = Counter(at for at, *_ in found.values())
    for at, block, has_name in found.values():
        is_alone = crowds[at] <= _FEW and _is_whole_section(blocks, at)
        if not (
            is_all
            or _is_document(block, blocks[at - 1] if at else None)
            or (is_alone and (has_name or block.location != "img"))
            or (is_bare and (has_name or prose < _CAPTION))
        ):
            block.region = "widget"
        elif at and blocks[at - 1].region == "aside" and not is_bare:
            block.region = "aside"
    for at, block, _ in reversed(found.values()):
        blocks.insert(at, block)


def _opens_a_card(seen: Seen, following: list[Block]) -> bool:
    if seen.node.tag != "img" or not following or following[0].kind != "item":
        return False
    return bool(following[0].level) or (seen.after is not None and seen.after.kind == "item")


def keep_roles(old: Page, new: Page) -> None:
    """A picture has not come or gone just because the text around it now makes it look minor."""
    regions = {block.text: block.region for block in new.blocks if block.source}
    for block in old.blocks if regions else ():
        if block.source:
            block.region = regions.get(block.text, block.region)


def _has_name(node: "LexborNode") -> bool:
    return bool(node.attrs.get("alt" if node.tag == "img" else "title"))


def _is_document(block: Block, before: Block | None) -> bool:
    clues = " ".join([block.text, *name_words(block.text)])
    if before and before.region == "main" and not before.anchors and len(before.text) <= _CAPTION:
        clues += f" {before.text}"
    return is_file(_unwrapped(block.source)) or has_word(clues, "documents")


def _is_whole_section(blocks: list[Block], at: int) -> bool:
    """Whether a heading stands just before this place, with no more text than a caption."""
    heading = blocks[at - 1] if at else None
    if heading is None or heading.kind != "heading" or heading.level == 1 or heading.anchors:
        return False
    rest = takewhile(lambda b: not b.level and b.region == "main", blocks[at : at + 3])
    return all("/figcaption" in block.location for block in rest)


def _block(seen: Seen, base: str, *, is_chosen: bool) -> Block | None:
    node = seen.node
    attributes, is_image = node.attributes, node.tag == "img"
    if not is_chosen and (_is_small(attributes, seen) or _is_decoration(node)):
        return None
    if not (source := source_of(attributes, base)):
        return None
    label = plain(attributes.get("alt") or attributes.get("title") or "")[:200]
    if not is_chosen and not is_file(source) and _decorates(source.partition("?")[0]):
        return None
    name = _name(_unwrapped(source), is_image=is_image)
    kind = "Picture" if is_image else "Embedded"
    text = f"{kind}: {label} ({name})" if label else f"{kind}: {name}"
    return Block(text, text, (), base, location=node.tag or "", source=source)


def source_of(attributes: Mapping[str, str | None], base: str) -> str | None:
    """A lazy loader keeps the address in an attribute of its own, and a stand-in in `src`."""
    lazy = [key for key in attributes if key.startswith("data-") and key.endswith("src")]
    for key in (*sorted(lazy, key=len), *_SOURCES):
        value = (attributes.get(key) or "").strip()
        if value and key.endswith("srcset"):
            value = value.split()[0].rstrip(",")
        if value and (url := resolve(base, value)):
            return url
    return None


def _is_small(attributes: Mapping[str, str | None], seen: Seen) -> bool:
    """Without a size, a picture among words is taken for an icon."""
    across, down = (_pixels(attributes.get(key) or "") for key in ("width", "height"))
    if across is None and down is None:
        return seen.is_in_line and seen.node.tag == "img"
    return (across is not None and across < _NARROW) or (down is not None and down < _LOW)


def _pixels(size: str) -> int | None:
    digits = size.removesuffix("px")[:5]
    return int(digits) if digits.isdecimal() else None


def _is_decoration(node: "LexborNode") -> bool:
    own = node.attributes
    if own.get("role") in ("presentation", "none") or own.get("aria-hidden") == "true":
        return True
    holder: LexborNode | None = node
    for distance in range(50):
        if holder is None or holder.tag in ("main", "body"):
            break
        if holder.tag in _AROUND_CONTENT:
            return True
        if distance < 5:  # Further out, names describe the layout of the whole page.
            found = holder.attributes
            if is_hidden(found) or _decorates(f"{found.get('class')} {found.get('id')}"):
                return True
        holder = holder.parent
    return False


@lru_cache(maxsize=2048)
def _decorates(names: str) -> bool:
    # A hash may spell "ad" between its digits.
    return not words("decorations").isdisjoint(name_words(_HEX.sub("", names[:400])))


def _unwrapped(url: str) -> str:
    """The file that a viewer or an image resizer is asked to show."""
    values = (value for _, value in parse_qsl(url.partition("?")[2]))
    return next((value for value in values if _is_picture(value) or is_file(value)), url)


def _name(url: str, *, is_image: bool) -> str:
    """The same for a file from any mirror, in any size, and under any build's hash."""
    address, _, query = untracked(url).partition("?")
    file = unquote(address.rstrip("/").rpartition("/")[2])
    folder = f"{dated[1]}/" if (dated := _DATED_FOLDER.search(address)) else ""
    if is_file(address):
        return folder + file + (f"?{query}" if query else "")
    if _is_picture(address):
        return folder + _RENDITION.sub("", _PICTURE.sub("", file))
    ids = "&".join(f"{key}={value}" for key, value in parse_qsl(query) if key.lower() in _IDS)
    place = file if is_image else unquote(urlsplit(address).path).strip("/")
    return (place or address) + (f"?{ids}" if ids else "")
