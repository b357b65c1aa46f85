"""One walk over an HTML tree that yields its blocks. This is the hot loop of a check."""

import re
from typing import TYPE_CHECKING

from monitor.content.links import is_file
from monitor.content.page import AGE, CLOSE, OPEN, Block, Kind, plain
from monitor.content.read.inline import (
    in_script,
    is_age_class,
    is_bold,
    marked_number,
    spaced,
    stated,
)
from monitor.content.read.items import Child, group_children, join_row
from monitor.content.read.limits import MAX_BLOCKS, MAX_DEPTH, too_deep, too_many_blocks
from monitor.content.read.media import Seen
from monitor.content.read.regions import Attributes, is_hidden, mark_region, read_element
from monitor.content.read.states import (
    DISABLED,
    LOADING,
    SIGNS,
    add_state,
    disabled_box,
    may_name_state,
    state_of,
    text_of,
)
from monitor.content.read.tables import Table
from monitor.content.read.unshown import without_pleas
from monitor.text.relative_time import is_short_age

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_UNSEEN = _tags(
    "script style noscript template canvas head title meta link textarea "
    "video audio source datalist rt rp -comment"
)
_BLOCKS = _tags(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup html legend li main menu nav "
    "ol p pre section select summary table tbody td tfoot th thead tr ul"
)
_EMPHASIS = _tags("b strong u mark sub sup abbr wbr picture")
_STRUCK = _tags("s del strike")
_EMPTY = _tags("br hr img input svg iframe object embed")
_PLAIN = _tags("p div li td dd")
_SPANS = _tags("span time i em small code")
_SECTIONS = _tags("main article section li")
_LONG_WAY = SIGNS | {"style", "hidden"}
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_NUMBER = re.compile(r"\s*\(?\d[\d.,:]*\s?(?:[kKmM万]|[AP]M|UTC)?\+?\)?\s*")
_BEFORE_BOLD = re.compile(r"\W{0,2}(?:(?:[\d.]{1,9}|\w{1,4}[.)）、])\W{0,2})?")


def _holds_blocks(custom: "LexborNode") -> bool:
    """A custom element may be a card, or only a word such as a relative time."""
    return any(child.tag in _BLOCKS for child in custom.iter())


class Walk:
    """Collects `blocks` from the nodes given to `read`."""

    def __init__(self, base: str, *, regions: bool) -> None:
        self.blocks: list[Block] = []
        self.main: list[Block] = []
        self.media: list[Seen] = []
        self.parts: list[tuple[Block, Block]] = []
        self.has_fallback = False
        self._base = base
        self._regions = regions
        self._pieces: list[str] = []
        self._anchors: list[tuple[str, str]] = []
        self._hidden: list[str] = []
        self._href: str | None = None
        self._link_start = 0
        self._picture: str | None = None
        self._location = ""
        self._kind: Kind = "text"
        self._level = 0
        self._sections = 0
        self._lists = 0
        self._buttons = 0
        self._preformatted = False
        self._table = Table()
        self._in_bold = False
        self._bold_end = 0
        self._edges: dict[str, list[Block]] = {}

    def read(self, nodes: "list[LexborNode]") -> None:
        children: list[Child] = []
        for node in nodes:
            self._visit(node, children, 0, alone=True)
            self._end_line()
        group_children(self.blocks, children, "")

    def _visit(  # noqa: C901 - one frame per level, and no calls for the commonest nodes
        self, node: "LexborNode | None", siblings: list[Child], depth: int, alone: bool = False
    ) -> None:
        if depth > MAX_DEPTH:
            raise too_deep()
        pieces, blocks = self._pieces, self.blocks
        while node is not None:
            tag = node.tag or ""
            if tag == "-text":
                text = node.text_content or ""
                if text.isspace() and not self._preformatted:
                    if pieces:
                        pieces.append(text)
                elif self._preformatted or (len(text) < 60 and _NUMBER.fullmatch(text)):
                    self._special_text(node, text)
                else:
                    pieces.append(text)
            elif (
                tag in _BLOCKS
                or ("-" in tag and _holds_blocks(node))
                or (tag == "noscript" and text_of(node))
            ):
                if pieces or self._picture is not None:
                    self._end_line()
                attributes = node.attributes
                child, state = node.first_child, ""
                if attributes and (
                    may_name_state(attributes.get("class")) or not SIGNS.isdisjoint(attributes)
                ):
                    state = state_of(node, tag, attributes)
                    if state == LOADING:
                        child, state = None, ""
                if child is None and not state and tag not in ("td", "th", "tr"):
                    node = None if alone else node.next
                    continue
                shape, hint = read_element(tag, attributes, self._sections > 0)
                if not (hint or state) and tag in _PLAIN and self._is_plain_line(shape, child):
                    siblings.append((tag, shape, len(blocks) - 1, len(blocks)))
                    node = None if alone else node.next
                    continue

                outer = self._location, self._kind, self._level, self._preformatted, self._sections
                start, buttons, lists, table = len(blocks), self._buttons, self._lists, self._table
                self._enter(tag, shape, hint)
                if tag == "table":
                    self._table = Table(node.css_first("[rowspan],[colspan]") is not None)
                children: list[Child] = []
                self._visit(child, children, depth + 1)
                if pieces or self._picture is not None:
                    self._end_line(tag == "td")
                if state and not add_state(blocks[start:], state):
                    pieces.append(state)  # It has no words, like a cell of a booking grid.
                    self._end_line()
                if tag == "article" and len(blocks) > start:
                    blocks[start].post_id = attributes.get("data-id") or attributes.get("id")
                if tag == "tr":
                    join_row(blocks, node, children, outer[0], table)
                elif children:
                    group_children(blocks, children, self._location)
                if tag == "noscript":
                    blocks[start:] = without_pleas(blocks[start:])
                if len(blocks) > start + 1:
                    self.parts.append((blocks[start], blocks[-1]))
                if len(blocks) > start and (hint or self._buttons > buttons):
                    self._leave(start, hint, self._buttons > buttons)
                self._location, self._kind, self._level, self._preformatted, self._sections = outer
                self._lists, self._table = lists, table
                if len(blocks) > start or tag in ("td", "th"):
                    siblings.append((tag, shape, start, len(blocks)))
            elif tag in _SPANS and (words := self._words_of(node)):
                pieces += (OPEN, words, CLOSE)
            elif tag in ("sup", "sub") and (mark := self._script_of(node, tag)):
                pieces.append(mark)
            elif tag in _EMPTY:
                self._empty_element(node, tag)
            elif tag not in _UNSEEN:
                attributes = node.attributes
                classes, state = attributes.get("class"), ""
                is_marked = not _LONG_WAY.isdisjoint(attributes)
                if is_marked or tag == "label" or (classes and may_name_state(classes)):
                    state = state_of(node, tag, attributes)
                if is_marked and is_hidden(attributes) and not alone and len(node.text()) <= 400:
                    self._hide(node)
                elif state != LOADING:
                    start = len(blocks)
                    edge = self._open(node, tag, attributes)
                    inner = [] if tag == "a" else siblings
                    child = node.first_child
                    may_be_bold = is_marked or tag in _EMPHASIS or (classes and "bold" in classes)
                    if child is not None and may_be_bold and self._opens_bold(tag, attributes):
                        self._visit_bold(child, inner, depth + 1)
                    elif child is not None:
                        self._visit(child, inner, depth + 1)
                    elif tag in ("i", "span") and not state:
                        pieces.append(stated(attributes, in_cell=self._in_cell()))
                    if tag == "a":
                        self._close_link(start, bool(inner), siblings)
                    if pieces:
                        pieces.append(edge)
                    if state and (pieces or not add_state(blocks[start:], state)):
                        pieces.append(f" ({state}) ")
            node = None if alone else node.next

    def _hide(self, node: "LexborNode") -> None:
        if text := text_of(node):
            self._hidden.append(text)
            self._pieces.append("")  # So that the line is ended, though it may have no words.

    def _opens_bold(self, tag: str, attributes: Attributes) -> bool:
        """Whether it is bold, with no more than a clause's number before it on the line."""
        if self._in_bold or len(self._pieces) > self._bold_end + 8 or not is_bold(tag, attributes):
            return False
        return _BEFORE_BOLD.fullmatch(plain("".join(self._pieces[self._bold_end :]))) is not None

    def _visit_bold(self, node: "LexborNode", siblings: list[Child], depth: int) -> None:
        self._in_bold = True
        self._visit(node, siblings, depth)
        self._in_bold, self._bold_end = False, len(self._pieces)

    def _is_plain_line(self, shape: str, child: "LexborNode | None") -> bool:
        """The short way for an element that holds nothing but words: adds its block if so."""
        marked = child.text_content if child is not None else None
        if not marked or len(marked) < 20 or marked.isspace() or child is None or child.next:
            return False
        if self._href or self._preformatted or self._in_bold:
            return False
        if _NUMBER.fullmatch(marked) or not (text := plain(marked)):
            return False
        kind: Kind = "heading" if self._level else self._kind
        location = f"{self._location[-150:]}/{shape}"
        block = Block(text, marked, (), self._base, kind, location)
        block.level, block.nesting = self._level, self._lists
        self.blocks.append(block)
        return True

    def _words_of(self, node: "LexborNode") -> str | None:
        """The short way for an inline element: its text, if that is all there is to it."""
        child = node.first_child
        if child is None or self._preformatted or child.next is not None:
            return None
        text, attributes = child.text_content, node.attributes
        if not text or not _LONG_WAY.isdisjoint(attributes):
            return None
        classes = attributes.get("class")
        if classes and (may_name_state(classes) or (not self._pieces and "bold" in classes)):
            return None
        if len(text) < 6 and is_age_class(classes) and is_short_age(text):
            return AGE + text
        if "datetime" in attributes and is_short_age(text):
            is_span = "".join(self._pieces[-1:]).split()[-1:] in (["in"], ["for"], ["within"])
            return (
                AGE + text if (attributes["datetime"] or "")[:4].isdigit() and not is_span else text
            )
        return None if _NUMBER.fullmatch(text) else text

    def _script_of(self, node: "LexborNode", tag: str) -> str | None:
        if not self._pieces or is_hidden(node.attributes):
            return None
        return in_script(tag, node.text(), "".join(self._pieces[-4:]))

    def _enter(self, tag: str, shape: str, hint: str) -> None:
        if tag in _LEVELS:
            self._level = _LEVELS[tag]
        elif tag in _SECTIONS or hint == "main":
            self._sections += 1
        elif tag == "pre":
            self._preformatted = True
        elif tag in ("ul", "ol"):
            self._kind = "step" if tag == "ol" else "entry"
            self._lists += 1
        elif tag == "noscript":
            self.has_fallback = True
        self._location = f"{self._location[-150:]}/{shape}"

    def _leave(self, start: int, hint: str, has_button: bool) -> None:
        if hint == "main":
            self.main += self.blocks[start:]
        elif hint in ("header", "footer") and self._is_edge_of_a_card(start):
            return
        elif hint and (self._regions or (hint == "hidden" and self._location.count("/") > 1)):
            mark_region(self.blocks[start:], hint)
        elif self._regions and has_button and len(self.blocks) - start <= 6:
            mark_region(self.blocks[start:], "prompt")

    def _is_edge_of_a_card(self, start: int) -> bool:
        """A page has one header and one footer. Those that recur among content belong to cards."""
        first = self._edges.get(self._location)
        if first is None:
            self._edges[self._location] = [b for b in self.blocks[start:] if b.region == "main"]
            return False
        if first and (not start or self.blocks[start - 1].region != "main"):
            return False
        for block in first:
            block.region = "main"
        first.clear()
        return True

    def _open(self, node: "LexborNode", tag: str, attributes: Attributes) -> str:
        """Start an inline element; returns what ends it."""
        if tag in _EMPHASIS:
            return ""
        if tag in _STRUCK and plain(node.text()):
            self._pieces.append("~~")
            return "~~"
        if tag == "a":
            href = (attributes.get("href") or "").strip()
            if href:
                self._link_start = len(self._pieces)
                self._href = "#" if href[:11].lower().startswith(("javascript:", "data:")) else href
                self._buttons += self._href == "#"
        elif tag in ("button", "option"):
            self._buttons += tag == "button"
            self._pieces.append(" ")
        self._pieces.append(OPEN)
        return CLOSE

    def _close_link(self, start: int, holds_blocks: bool, siblings: list[Child]) -> None:
        if holds_blocks:
            self._end_line()
            if len(self.blocks) > start:
                siblings.append(("a", "a", start, len(self.blocks)))
        else:
            self._note_link()
        self._href = None

    def _note_link(self) -> None:
        if self._href is not None:
            label = plain("".join(self._pieces[self._link_start :]))
            if label or self._picture is not None:
                self._anchors.append((self._href, label))

    def _empty_element(self, node: "LexborNode", tag: str) -> None:
        if tag == "img":
            alt = node.attrs.get("alt") or ""
            self._picture = self._picture or alt
            if alt and (state := stated({"alt": alt})):
                self._pieces.append(state)
            elif self._href is None or is_file(self._href):
                self._note_media(node)
        elif tag == "svg":
            first = node.first_child
            title = first.text() if first is not None and first.tag == "title" else ""
            if state := stated(node.attributes, title, in_cell=self._in_cell()):
                self._pieces.append(state)
        elif tag in ("br", "hr"):
            self._end_line()
        elif tag != "input":
            self._note_media(node)
        elif node.attrs.get("type") in ("submit", "button"):
            self._pieces.append(f" {OPEN}{node.attrs.get('value') or ''}{CLOSE} ")
            if "disabled" in node.attributes:
                self._pieces.append(f"({DISABLED}) ")
        elif node.attrs.get("type") == "checkbox" and "disabled" in node.attributes:
            self._pieces.append(disabled_box(node))

    def _note_media(self, node: "LexborNode") -> None:
        is_in_line = bool(self._pieces and plain("".join(self._pieces[-6:])))
        self.media.append(Seen(node, self.blocks[-1] if self.blocks else None, is_in_line))

    def _in_cell(self) -> bool:
        return self._location.rpartition("/")[2].startswith("td")

    def _special_text(self, node: "LexborNode", text: str) -> None:
        if self._preformatted:
            first, *rest = text.split("\n")
            self._pieces.append(first)
            for line in rest:
                self._end_line()
                self._pieces.append(line)
        else:
            in_block = node.parent is not None and node.parent.tag in _BLOCKS
            self._pieces.append(marked_number(node, text, self._href, in_block=in_block))

    def _end_line(self, in_cell: bool = False) -> None:
        if self._href is not None:
            self._note_link()
        marked = spaced("".join(self._pieces))
        text = marked and plain(marked)
        anchors = self._anchors
        if not text and self._picture is not None and (anchors or in_cell):
            marked = text = plain(self._picture)
        if text or anchors:
            kind: Kind = "heading" if self._level else self._kind
            block = Block(text, marked, (), self._base, kind, self._location)
            block.level, block.nesting = self._level, self._lists
            if self._in_bold:
                block.bold = text
            elif self._bold_end:
                block.bold = plain("".join(self._pieces[: self._bold_end]))
            if anchors:
                block.anchors = [a for a in anchors if a[0][0] != "#" or a[0][1:2] in ("/", "!")]
                if self._regions and not block.anchors and self._is_control(block, anchors[0]):
                    block.region = "navigation"
                self._anchors = []
            self.blocks.append(block)
            if len(self.blocks) > MAX_BLOCKS:
                raise too_many_blocks()
        if self._hidden and self.blocks:
            self.blocks[-1].hidden = [*self.blocks[-1].hidden, *self._hidden]
            self._hidden.clear()
        self._pieces.clear()
        self._link_start, self._bold_end, self._picture = 0, 0, None

    def _is_control(self, block: Block, anchor: tuple[str, str]) -> bool:
        """A line of a table of contents, or a switch such as "Skip to content" atop the page."""
        href, label = anchor
        if label != block.text or block.level:
            return False
        if block.kind == "text":
            is_short = len(label) < (30 if label.isascii() else 10)
            return len(self.blocks) < 10 and not self._sections and is_short
        return href != "#"
