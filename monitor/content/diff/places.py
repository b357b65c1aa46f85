"""Where a block stands, as a reader would say it: under which headings, after which lead-in."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from monitor.content.diff.numbering import split_number
from monitor.content.page import Block, width
from monitor.text.facts import has_date, has_price, is_bare_value

_LISTED = ("entry", "step", "row", "item")
_STOPS = (".", "。", "!", "！", ";", "；", ",", "，")
_COLONS = (":", "：")
_BULLET = re.compile(r"[•●◦▪■·*–-] ?\w")
_DOTTED = re.compile(r"\d{1,3}(?:\.\d{1,3})+")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!?]) (?=[A-Z])|(?<=[。！？])(?=.)")
_LONGEST_HEADING = 90


class Place(NamedTuple):
    headings: tuple[str, ...] = ()
    """The outermost first."""
    implied: int = 0
    """How many of the innermost headings are only bold or numbered text."""
    lead_in: str | None = None


class _Heading(NamedTuple):
    text: str
    level: int = 0
    style: str = ""
    """For an implied one, how it is set off. Those of one style are of one rank."""


def places_of(blocks: Sequence[Block]) -> dict[Block, Place]:
    readers = {region: _Reader() for region in {block.region for block in blocks}}
    return {block: readers[block.region].read(block) for block in blocks}


class _Reader:
    """Goes down one region of a page, and keeps in mind what is still in force."""

    def __init__(self) -> None:
        self._path: list[_Heading] = []
        self._place = Place()
        self._above: Block | None = None
        self._lists: list[tuple[str, str | None]] = []
        """The open lists, the outermost first: the location of each, and its lead-in."""

    def read(self, block: Block) -> Place:
        above, self._above = self._above, block
        if block.kind == "heading":
            self._lists = []
            self._follow([one for one in self._path if 0 < one.level < block.level])
            place = self._place
            self._follow([*self._path, _Heading(block.text.lstrip("# "), block.level)])
            return place
        is_listed = block.kind in _LISTED or _BULLET.match(block.text) is not None
        self._close_clause(block, is_listed)
        if heading := _implied_heading(block):
            styles = [one.style for one in self._path]
            if heading.style in styles:
                self._follow(self._path[: styles.index(heading.style)])
            place = self._place
            self._follow([*self._path, heading])
            if heading.text != block.text:
                place = self._place
        else:
            place = self._place
        lead_in = self._lead_in(above, block, is_listed)
        return place._replace(lead_in=lead_in) if lead_in else place

    def _follow(self, path: list[_Heading]) -> None:
        self._path = path
        self._place = Place(tuple(one.text for one in path), sum(not one.level for one in path))

    def _close_clause(self, block: Block, is_listed: bool) -> None:
        """A heading without a line of its own ends with its clause, and one in a list with it."""
        for depth, one in enumerate(self._path if self._place.implied else ()):
            kind, _, scope = one.style.partition(" in ")
            if scope and not block.location.startswith(scope + "/"):
                has_ended = True
            elif kind == "run-in":
                has_ended = not scope and not is_listed
            else:
                has_ended = kind.endswith("run-in") and _numbering(block.text) == kind.split()[0]
            if has_ended:
                return self._follow(self._path[:depth])
        return None

    def _lead_in(self, above: Block | None, block: Block, is_listed: bool) -> str | None:
        lists, where = self._lists, block.location
        if not is_listed:
            if not (style := _numbering(block.text)):
                lists.clear()
                return None
            where += f"/{style}"
        elif block.kind == "text":
            where += "/•"
        known = [location for location, _ in lists]
        if where in known:
            del lists[known.index(where) + 1 :]
        elif above is not None:
            is_inner = above.kind in _LISTED and where.startswith(above.location + "/")
            is_outside = above.kind == "text" and is_listed
            is_lead = above.kind != "heading" and above.text.endswith(_COLONS)
            if is_lead or ((is_inner or is_outside) and not above.anchors and is_label(above)):
                lists.append((where, _SENTENCE_END.split(above.text)[-1]))
            else:
                is_same_list = above.kind in _LISTED and block.kind in ("entry", "step")
                lists.append((where, lists[-1][1] if lists and is_same_list else None))
            del lists[:-8]
        lead_in = lists[-1][1] if lists else None
        return None if lead_in in self._place.headings[-1:] else lead_in


def is_label(block: Block) -> bool:
    """Whether it may introduce what follows, as a finished sentence does not."""
    if block.text.endswith(_COLONS):
        return True
    return len(block.text) <= 80 and not block.text.endswith((".", "。", "!", "！"))


def _numbering(text: str) -> str:
    """The style of its number, which its peers share: "#.#" for 4.2, "(a)" for (c)."""
    if dotted := _DOTTED.match(text):
        is_numbered = text[dotted.end() :].lstrip(". ")[:1].isalpha() and not has_date(text[:12])
        return re.sub(r"\d+", "#", dotted[0]) if is_numbered else ""
    if not (numbered := split_number(text)):
        return ""
    number = text[: -len(numbered.rest)].rstrip(" |").replace(" ", "")
    for digits, sign in (
        (r"\d+", "#"),
        ("[a-z]+", "a"),
        ("[A-Z]+", "A"),
        ("[一二三四五六七八九十]+", "一"),
    ):
        number = re.sub(digits, sign, number)
    return number


def _implied_heading(block: Block) -> _Heading | None:
    """A short line that is bold or numbered, or the bold words that open a clause."""
    if block.kind not in ("text", "entry", "step"):
        return None
    text, bold = block.text, block.bold
    if not bold and (block.kind != "text" or len(text) > _LONGEST_HEADING):
        return None
    number = _numbering(text)
    scope = f" in {block.location}" if block.kind != "text" else ""
    rest = text[len(bold) :].strip()
    if bold and rest.strip(".:：。"):
        is_set_off = bold.endswith((".", "。", *_COLONS)) or rest.startswith((".", "。", *_COLONS))
        is_set_off = is_set_off or bool(number and rest[0].isupper())
        name = bold.rstrip(".:：。 ")
        is_clause = width(rest) > 40 and _is_a_name(name, 60) and len(name.split()) <= 9
        return (
            _Heading(name, 0, f"{number} run-in{scope}".strip())
            if is_set_off and is_clause
            else None
        )
    if not (bold or number) or block.anchors or not _is_a_name(text, _LONGEST_HEADING):
        return None
    is_brief = width(text) <= 45 and (number or text.istitle() or text.isupper())
    if text.endswith(_STOPS) and not (bold and is_brief):
        return None
    if not bold and (text.endswith(_COLONS) or width(text) > 60 or text.endswith((" and", " or"))):
        return None
    if scope and block.location.endswith("/p"):
        scope = scope.removesuffix("/p")
    return _Heading(text, 0, f"{number or ('CAPITALS' if text.isupper() else 'bold')}{scope}")


def _is_a_name(text: str, longest: int) -> bool:
    if width(text) > longest or sum(map(str.isalpha, text)) < 2:
        return False
    return not (is_bare_value(text) or has_price(text) or has_date(text))
