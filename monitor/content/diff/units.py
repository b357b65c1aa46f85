"""Words a difference as a change unit that can be understood on its own."""

import re
from collections import Counter
from functools import cached_property

from monitor.content.diff.context import Contexts
from monitor.content.diff.likeness import stems
from monitor.content.diff.numbering import split_number
from monitor.content.diff.places import Place
from monitor.content.links import link_identity
from monitor.content.page import SEPARATOR, Block, Page, plain, title_parts, width
from monitor.domain.changes import ChangeKind, ChangeUnit, Form
from monitor.text.facts import has_date, has_price, has_status, is_bare_value, pattern

_STEM = r"[\u3040-\u9fff]{2}|\b(?!your|this|that|with|will|from|have)\w{4}"
_NAMED = re.compile(r"(?:\w+\.)?name: ", re.IGNORECASE)
_LONGEST_NAME = 100
_DOCUMENT = 3000
"""The length of prose from which a few links in it are references, not a listing."""


class Wording:
    def __init__(self, old: Page, new: Page, contexts: Contexts) -> None:
        self._old, self._new = old, new
        self._contexts = contexts
        self._titles: dict[str, bool] = {}

    def unit(self, old: Block | None, new: Block | None) -> ChangeUnit:
        block = new or old
        assert block is not None
        place = self._place(block)
        *sections, heading = place.headings or (None,)
        marked = None if _repeats(block.heading, self._new.title) else block.heading
        form = self._form(block)
        moved = self._contexts.moved(old, new) if old and new else None
        before, after = self._texts(old, new, marked, moved)
        title = _title(block, form)
        urls = block.links
        if old and new and new.kind != "item":
            known = set(old.links)
            urls = tuple(sorted(urls, key=known.__contains__))
        kind: ChangeKind = "changed" if old and new else "added" if new else "deleted"
        return ChangeUnit(
            kind,
            before,
            after,
            urls,
            heading,
            title,
            form,
            tuple(filter(None, sections)),
            place.lead_in,
            _columns(block, after or before or ""),
            moved[0] if moved else None,
            block.region == "main",
            None if marked == heading else marked or "",
        )

    def _place(self, block: Block) -> Place:
        if self._new.format in ("JSON", "XML"):
            return Place((block.heading,) if block.heading else ())
        place = self._contexts.places[block]
        headings = place.headings
        named = [at for at, text in enumerate(headings, 1) if self._is_title(text)]
        if not named and len(headings) > 1 and headings[0] in self._overall:
            named = [1]
        return place._replace(headings=headings[max(named, default=0) :])

    def _is_title(self, heading: str) -> bool:
        if heading not in self._titles:
            titles = [page.title for page in (self._old, self._new) if page.title]
            self._titles[heading] = any(_repeats(heading, title) for title in titles) or (
                heading in self._overall and any(_rewords(heading, title) for title in titles)
            )
        return self._titles[heading]

    @cached_property
    def _overall(self) -> set[str]:
        """What heads a whole page: its only heading of the first rank, or its first line."""
        found: set[str] = set()
        for page in (self._old, self._new):
            main = [block for block in page.blocks if block.region == "main"]
            tops = [block.text.lstrip("# ") for block in main if block.level == 1]
            found.update(tops if len(tops) == 1 else ())
            found.update(b.text for b in main[:2] if b.bold and not split_number(b.text))
        return found

    def _texts(
        self,
        old: Block | None,
        new: Block | None,
        heading: str | None,
        moved: tuple[str, str] | None,
    ) -> tuple[str | None, str | None]:
        """A bare value goes after its label, and equal texts get what tells them apart."""
        was, now = (self._contexts.labels.get(block) if block else None for block in (old, new))
        if not (old and new):
            return _under(was, old) if old else None, _under(now, new) if new else None
        if old.text == new.text:
            was, now = moved or (None, None)
        elif not (was and now):
            # On one side alone, a label would read as part of the edit.
            is_tag = old.heading == heading and _is_price_tag(new)
            was = now = was or now or (heading if is_tag else None)
        before, after = _under(was, old), _under(now, new)
        if old.columns and new.columns and _columns(old, before) != _columns(new, after):
            before, after = (_by_cell(block) for block in (old, new))
        if before == after:
            before, after = _with_links(old, new), _with_links(new, old)
        if before == after:
            before, after = _under(old.heading, old), _under(new.heading, new)
        return before, after

    def _form(self, block: Block) -> Form:
        if block.kind == "heading":
            return "heading"
        if self._is_news(block):
            return "item"
        has_cells = block.kind in ("row", "record") or (block.cells and block.kind == "item")
        return "row" if has_cells and SEPARATOR in block.text else "text"

    def _is_news(self, block: Block) -> bool:
        """Whether it is a listing's entry, rather than a row or a clause that holds a link."""
        title = block.title or ""
        if block.kind == "record":
            return bool(title and (block.anchors or not _NAMED.match(block.text)))
        if block.kind != "item":
            return False
        if block.level or self._new.format == "feed":
            return True
        line = next((part for part in block.text.split(SEPARATOR) if title in part), title)
        if line.endswith((".", "。", ";", "；", ":", "：")) and line != title:
            return False
        if not title or ("." in title and title.isascii() and " " not in title):
            return False
        if has_date(block.text.replace(title, "")):
            return True
        if block.cells:
            return not block.columns or 2 * width(title) > width(block.text) or width(title) > 40
        return self._members[block.location] >= 8 or not self._is_document

    @cached_property
    def _members(self) -> Counter[str]:
        old, new = (
            Counter(block.location for block in page.blocks if block.kind == "item")
            for page in (self._old, self._new)
        )
        return old | new

    @cached_property
    def _is_document(self) -> bool:
        main = [block for block in self._new.blocks if block.region == "main"]
        prose = sum(width(block.text) for block in main if block.kind != "item")
        return prose > max(_DOCUMENT, 4 * sum(width(b.text) for b in main if b.kind == "item"))


def _title(block: Block, form: Form) -> str | None:
    """An item's headline, or a record's name: the first of its cells that holds words."""
    if form == "item" or block.kind == "record" or (block.kind == "row" and block.title):
        return block.title
    cells = block.cells or (block.text.split(SEPARATOR) if form == "row" else ())
    name = next((cell for cell in cells if any(map(str.isalpha, cell))), None)
    if not name or is_bare_value(name):
        return None
    first_line = plain(block.marked.partition(SEPARATOR)[0])
    if width(name) > 40 and name.startswith(first_line) and any(map(str.isalpha, first_line)):
        name = first_line
    return name.rstrip(":： ") if len(name) <= _LONGEST_NAME else _opening(name)


def _opening(text: str) -> str:
    return re.sub(r"[ ,;][^ ,;]{0,20}$", "", text[:_LONGEST_NAME]).rstrip(" ,;") + "…"


def _by_cell(block: Block) -> str:
    return SEPARATOR.join(block.cells).rstrip(" |") if len(block.columns) > 1 else block.text


def _columns(block: Block, text: str) -> tuple[str, ...]:
    """A name for each part of the text. A linked row has a part for each line of a cell."""
    if len(block.columns) < 2:
        return block.columns
    parts = text.replace("| |", "|  |").replace("| |", "|  |").split(SEPARATOR)
    if block.kind != "item" or text == _by_cell(block):
        return block.columns[: len(parts)] if len(parts) <= len(block.columns) else ()
    names: list[str] = []
    for name, cell in zip(block.columns, block.cells, strict=True):
        while cell and len(names) < len(parts) and cell.startswith(parts[len(names)]):
            cell = cell[len(parts[len(names)]) :].lstrip()
            names.append(name)
    return tuple(names) if len(names) == len(parts) else ()


def are_unrelated(old: Block, new: Block) -> bool:
    """Two sentences or entries that have only their place in common: one went, another came."""
    if old.kind == new.kind == "entry" and _is_a_thing(old.text) and _is_a_thing(new.text):
        return stems(old.text).isdisjoint(stems(new.text)) and not _are_respelled(old, new)
    sentences = [block.text for block in (old, new) if block.kind in ("text", "entry", "step")]
    if len(sentences) < 2 or not all(width(s) >= 25 and s.endswith((".", "。")) for s in sentences):
        return False
    if old.text[:12] == new.text[:12] or old.text[-12:] == new.text[-12:]:
        return False
    before, after = (set(pattern(_STEM).findall(text.lower())) for text in sentences)
    return bool(before and after) and len(before & after) * 8 < min(len(before), len(after))


def _is_a_thing(text: str) -> bool:
    """As a list names them, where a figure or a state is the value of its place."""
    return any(map(str.isalpha, text)) and not (any(map(str.isdigit, text)) or has_status(text))


def _are_respelled(old: Block, new: Block) -> bool:
    from rapidfuzz.fuzz import ratio

    return ratio(old.text[:1000].casefold(), new.text[:1000].casefold()) >= 60


def _repeats(heading: str | None, page_title: str | None) -> bool:
    """Whether it is the page's title, with or without the site's name."""
    return (heading or "").casefold() in title_parts(page_title or "")


def _rewords(heading: str, page_title: str) -> bool:
    from rapidfuzz.fuzz import ratio, token_set_ratio

    text = heading.casefold().rstrip(".")
    names = title_parts(page_title)[:2]
    return any(max(ratio(text, one), token_set_ratio(text, one)) >= 80 for one in names)


def _is_price_tag(block: Block) -> bool:
    """A line such as "Now only $149", which leaves it to the heading to say what costs that."""
    is_short = block.kind in ("text", "entry") and len(block.text) <= 40
    return is_short and has_price(block.text) and not block.text.endswith((".", "。"))


def _under(label: str | None, block: Block) -> str:
    return f"{label}{SEPARATOR}{block.text}" if label else block.text


def _with_links(block: Block, other: Block) -> str:
    shared = {link_identity(other.base, href) for href, _ in other.anchors}
    own = [href for href, _ in block.anchors if link_identity(block.base, href) not in shared]
    return f"{block.text} ({', '.join(dict.fromkeys(own))})" if own else block.text
