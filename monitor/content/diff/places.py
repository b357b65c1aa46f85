"""Where a block stands, as a reader would say it: under which headings, after which lead-in."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from monitor.content.diff.numbering import section_number, split_number, without_number
from monitor.content.page import Block, width
from monitor.text.facts import has_date, has_price, is_bare_value

_LISTED = ("entry", "step", "row", "item")
_STOPS = (".", "。", "!", "！", ";", "；", ",", "，")
_COLONS = (":", "：")
_BULLET = re.compile(r"[•●◦▪■·*–-] ?\w")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!?]) (?=[A-Z])|(?<=[。！？])(?=.)")
_PAUSE = re.compile(r"[，；。：;@]|: ")
_LONGEST_HEADING = 90


class Place(NamedTuple):
    headings: tuple[str, ...] = ()
    """The outermost first."""
    lead_in: str | None = None
    name: str | None = None
    """The heading that the block itself is, or opens with."""


class _Heading(NamedTuple):
    text: str
    level: int = 0
    """0 for an implied one: text that is only bold or numbered."""
    style: str = ""
    """How an implied one is set off. Those of one style are of one rank."""
    is_run_in: bool = False
    """It opens a clause, and has no line of its own."""
    nesting: int = 0


class Places:
    """Reads a page only under those of its headings where it is asked about a block."""

    def __init__(self, pages: Sequence[Sequence[Block]], values: set[Block]) -> None:
        self._values = values
        self._known: dict[Block, Place] = {}
        self._sections: dict[Block, tuple[list[Block], list[Block]]] = {}
        """For each block: the headings above its section, and the section from its heading on."""
        for page in pages:
            current: dict[str, tuple[list[Block], list[Block]]] = {}
            for block in page:
                section = current.get(block.region)
                if section is None or block.kind == "heading":
                    above = [*section[0], section[1][0]] if section else []
                    above = [b for b in above if b.kind == "heading" and b.level < block.level]
                    section = current[block.region] = above, []
                section[1].append(block)
                self._sections[block] = section

    def __getitem__(self, block: Block) -> Place:
        if block not in self._known:
            reader = _Reader(self._values)
            self._known |= {one: reader.read(one) for one in chain(*self._sections[block])}
        return self._known[block]


class _Reader:
    """Goes down one region of a page, and keeps in mind what is still in force."""

    def __init__(self, values: set[Block]) -> None:
        self._values = values
        self._path: list[_Heading] = []
        self._place = Place()
        self._above: Block | None = None
        self._titles: list[tuple[int, ...]] = []
        """The numbers of the titles directly above, which have nothing between them."""
        self._lists: list[tuple[str, int, str | None]] = []
        """The open lists, the outermost first: the location, nesting and lead-in of each."""

    def read(self, block: Block) -> Place:
        above, self._above = self._above, block
        if block.kind == "heading":
            self._lists, self._titles = [], []
            self._follow([one for one in self._path if 0 < one.level < block.level])
            place = self._place._replace(name=block.text)
            self._follow([*self._path, _Heading(block.text.lstrip("# "), block.level)])
            return place
        is_listed = block.kind in _LISTED or _BULLET.match(block.text) is not None
        heading = None if block in self._values else _implied_heading(block)
        for depth, one in enumerate(self._path):
            if not one.level and above and _ends(one, block, heading, above, is_listed):
                self._follow(self._path[:depth])
                break
        place = self._place
        is_in_list = self._continues_list(heading)
        if heading and not is_in_list and heading.text not in place.headings[-1:]:
            self._follow([*self._path, heading])
            place = (self._place if heading.is_run_in else place)._replace(name=heading.text)
        lead_in = self._lead_in(above, block, is_listed)
        return place._replace(lead_in=lead_in) if lead_in not in (None, *place.headings) else place

    def _continues_list(self, heading: _Heading | None) -> bool:
        """Titles that count up with nothing between them head nothing: they list the contents."""
        number = section_number(heading.text) if heading and not heading.is_run_in else ()
        if not number or self._titles[-1:] != [(*number[:-1], number[-1] - 1)]:
            self._titles = []
        self._titles.append(number)
        return len(self._titles) > 2

    def _follow(self, path: list[_Heading]) -> None:
        self._path, self._place = path, Place(tuple(one.text for one in path))

    def _lead_in(self, above: Block | None, block: Block, is_listed: bool) -> str | None:
        lists, where = self._lists, block.location
        if not is_listed:
            if not (style := _numbering(block.text)):
                lists.clear()
                return None
            where += f"/{style}"
        elif block.kind == "text":
            where += "/•"
        known = [(location, nesting) for location, nesting, _ in lists]
        is_lead = above is not None and _leads_into(above, block, is_listed)
        if (where, block.nesting) in known:
            del lists[known.index((where, block.nesting)) + 1 :]
        elif above is not None:
            is_same_list = above.kind in _LISTED and block.kind in ("entry", "step")
            inherited = lists[-1][2] if lists and is_same_list else None
            lead_in = _SENTENCE_END.split(above.text)[-1] if is_lead else inherited
            lists.append((where, block.nesting, lead_in))
            del lists[:-8]
        return lists[-1][2] if lists else None


def _leads_into(above: Block, block: Block, is_listed: bool) -> bool:
    if above.text.endswith(_COLONS):
        return above.kind != "heading"
    if above.anchors or block.kind == "item" or not is_label(above) or has_date(above.text):
        return False
    if above.kind == "text":  # Above a table or cards, plain text is as often a control.
        return is_listed and (
            block.kind != "row" or bool(above.bold) or "/caption" in above.location
        )
    return above.kind in _LISTED and block.nesting > above.nesting


def _ends(one: _Heading, block: Block, own: _Heading | None, above: Block, is_listed: bool) -> bool:
    """Whether an implied heading is no longer in force at a block, which may have its `own`."""
    if own and (own.style, own.nesting) == (one.style, one.nesting):
        return True
    if block.nesting < one.nesting:
        return True
    if one.nesting == block.nesting > 0 and block.location.rpartition("/")[2][:2] in ("li", "ul"):
        return True
    if "#" in one.style and len(number := section_number(block.text)) > 1:
        opened = section_number(one.text)
        return bool(opened) and number[: len(opened)] != opened
    if one.style == "run-in":  # It lasts through the list that its clause introduces.
        is_own = above.text.startswith(one.text)
        return not is_listed or (is_own and not above.text.endswith(_COLONS))
    if one.style == "colon":
        return bool(own and not own.is_run_in and own.style != "colon")
    return one.is_run_in and _numbering(block.text) == one.style


def is_label(block: Block) -> bool:
    """Whether it may introduce what follows, as a finished sentence does not."""
    if block.text.endswith(_COLONS):
        return True
    return len(block.text) <= 80 and not block.text.endswith((".", "。", "!", "！"))


def _numbering(text: str) -> str:
    """The style of its number, which its peers share: "#.#" for 4.2, "(a)" for (c)."""
    if section := section_number(text):
        return ".".join("#" * len(section))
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
    rest = text[len(bold) :].strip()
    if bold and rest.strip(".:：。"):
        is_set_off = bold.endswith((".", "。", *_COLONS)) or rest.startswith((".", "。", *_COLONS))
        is_set_off = is_set_off or bool(number and rest[0].isupper())
        name = bold.rstrip(".:：。 ")
        if is_set_off and width(rest) > 40 and _is_a_name(name, 60) and len(name.split()) <= 9:
            return _Heading(name, 0, number or "run-in", True, block.nesting)
        return None
    if not (bold or number) or block.anchors or not _is_a_name(text, _LONGEST_HEADING):
        return None
    is_brief = width(text) <= 45 and (number or text.istitle() or text.isupper())
    if text.endswith(_STOPS) and not (bold and is_brief):
        return None
    has_colon = text.endswith(_COLONS)
    if number and (has_colon or not bold) and width(text) > 60:
        return None
    if not bold and (has_colon or "a" in number or text.endswith((" and", " or"))):
        return None
    style = number or ("colon" if has_colon else "CAPITALS" if text.isupper() else "bold")
    return _Heading(text, 0, style, False, block.nesting)


def _is_a_name(text: str, longest: int) -> bool:
    """As opposed to a value, or a sentence."""
    name = without_number(text).rstrip(":：。")
    if width(text) > longest or sum(map(str.isalpha, name)) < 2:
        return False
    if _PAUSE.search(name) and (width(name) > 50 or not name.isascii() or "@" in name):
        return False
    return not ((name == text and is_bare_value(name)) or has_price(name) or has_date(name))
