"""A page as a reader sees it: a title and blocks. Every format becomes this."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from monitor.content.links import resolve

Region = Literal["main", "aside", "navigation", "footer", "cookies", "related", "widget", "hidden"]
Kind = Literal["text", "heading", "entry", "step", "row", "item", "record"]
"""`entry`: of a bulleted list. `step`: of a numbered one. `item`: headed by a link."""

CONTENT: tuple[Region, ...] = ("main", "aside")

# Control characters in `Block.marked` keep what the markup said about the text.
OPEN, CLOSE = "\x02", "\x03"
"""The edges of an inline element."""
COUNTER, CLOCK, TOKEN, AGE = "\x04", "\x05", "\x06", "\x07"
"""What follows, up to the next CLOSE, is of this kind."""
SEPARATOR = " | "
# Our own marks, and what only steers line breaks or the direction of writing. A joiner that
# follows no letter joins nothing: site builders fill their empty paragraphs with one.
_UNSEEN = re.compile(
    f"[{COUNTER}{CLOCK}{TOKEN}{AGE}\0\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    r"|(?<!\S)[\u200c\u200d]+"
)


@dataclass(slots=True, eq=False)
class Block:
    """One thing that a reader sees: a paragraph, a row, a listing item, a record."""

    text: str
    marked: str = ""
    anchors: Sequence[tuple[str, str]] = ()
    """Each link as written, with its text. An item's own link comes first."""
    base: str = ""
    kind: Kind = "text"
    location: str = ""
    """Where it stands in the page's structure. The members of a listing share one."""
    region: Region = "main"
    heading: str | None = None
    title: str | None = None
    identity: str | None = None
    """A record's id, or a row's label."""
    level: int = 0
    """1 to 6 if it is, or is headed by, a heading."""
    is_subpage: bool = False
    """In a menu, it is listed under the entry of the page itself."""
    post_id: str | None = None
    """The id of the post that it opens, for posts that have no link to go by."""
    bold: str = ""
    """Its opening words, if they are bold or underlined."""
    nesting: int = 0
    """How many lists it stands in."""
    cells: Sequence[str] = ()
    """The cells of the table row that it is, or is a part of."""
    columns: tuple[str, ...] = ()
    """The name of each of `cells`. For a part of a row, only that of its own."""
    hidden: Sequence[str] = ()
    """Its parts that are not displayed, and so are not in `text`."""
    source: str = ""
    """The picture or embedded document that it stands for. Only `text` is compared."""

    @property
    def links(self) -> tuple[str, ...]:
        """Absolute http(s) links. Resolved on demand, since most blocks never differ."""
        resolved = (resolve(self.base, href) for href, _ in self.anchors)
        return tuple(dict.fromkeys(filter(None, (*resolved, self.source))))


class Fault(NamedTuple):
    """A selector that does not do its job on this page."""

    selector: str
    """As it was written. Empty when `exclude` leaves nothing of the whole page."""
    message: str
    is_empty: bool = False
    """It found its place, but no text there, which may be only for a while."""


@dataclass(frozen=True, slots=True)
class Page:
    title: str | None
    blocks: tuple[Block, ...]
    digest: str = ""
    feeds: tuple[str, ...] = ()
    """The feeds that the page advertises."""
    address: str = ""
    """The URL that the page gives as its own, else the one it came from."""
    format: str = ""
    faults: tuple[Fault, ...] = ()
    language: str = ""
    """As the page declares it, such as "pl"."""


def plain(marked: str) -> str:
    """The text without marks, with its spacing and its accents made regular."""
    text = marked.replace(OPEN, "").replace(CLOSE, "")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    if text.isprintable():
        if "  " not in text:
            return text.strip()
    else:
        text = " ".join(text.split())
        if text.isprintable():
            return text
        text = _UNSEEN.sub("", text)
    return " ".join(text.split())


def width(text: str) -> int:
    """Length in which a Chinese character counts double, as it says more than a letter."""
    return len(text) if text.isascii() else (len(text) + len(text.encode(errors="replace"))) // 2


def title_parts(page_title: str) -> tuple[str, ...]:
    """In lower case: all of it, and then the page's name and the site's."""
    title = page_title.casefold()
    return title, *re.split(r" [|·–—-] |[_｜]", title)


def main_width(page: Page) -> int:
    return sum(width(block.text) for block in page.blocks if block.region == "main")
