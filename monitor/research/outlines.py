"""A page as its labels, such as headings and list entries, and what it says under each."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from monitor.content.page import Block
from monitor.history.pages import ReadPage
from monitor.text.sentences import UNSPACED, width
from monitor.text.vocabulary import any_word

LONGEST_LABEL = 40
COUNT = r"(?:\d{1,3}|[一二三四五六七八九十]{1,3})"
_MOST_BLOCKS = 3000
_NUMBERING = re.compile(
    rf"\W*(?:(?:no\.? ?|top ?|(?<=#))\d{{1,3}}\b[.:、]?|第{COUNT}[名款位个家][:、,]?"
    rf"|{COUNT}(?:[.](?!\d)|[)、:】\]])|0\d |[①-⑳])\s*",
    re.IGNORECASE,
)
_BETWEEN_PARTS = re.compile(r" [-–—|] |[:,。(|—]+|\. | is | by (?=[A-Z]\S+ [A-Z])")
_AROUND_NAME = re.compile(r"^[^\w.]+|[^\w+#]+$")
_WITHIN_WORD = re.compile(rf"(?<=[^\W_{UNSPACED}])[^\W_{UNSPACED}]")
_EVEN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("’"): ord("'")}


@dataclass(eq=False)
class Label:
    """What heads a section, an entry or a row."""

    text: str
    block: Block
    above: list["Label"]
    said: list[str] = field(default_factory=list)

    @property
    def is_numbered(self) -> bool:
        return self.block.kind == "step" or _NUMBERING.match(self.text) is not None


class Text:
    """Searched for many names."""

    def __init__(self, text: str) -> None:
        self.text = _unaccented(text)
        self._lowered = self.text.lower()

    def uses(self, name: str) -> Iterator[tuple[int, int]]:
        """Where it stands as whole words, in any case and however it is spaced."""
        words = re.findall(r"[^\s_-]+", _unaccented(bare_name(name)).lower())
        if words and all(word in self._lowered for word in words):
            for use in re.finditer(r"[\s_-]*".join(map(re.escape, words)), self._lowered):
                if not any(_WITHIN_WORD.match(self._lowered, at) for at in use.span()):
                    yield use.span()

    def names(self, name: str) -> bool:
        return any(self.uses(name))


class Outline:
    """A page's own content, without the sections that lead elsewhere."""

    def __init__(self, page: ReadPage) -> None:
        headings = (block.text for block in page.blocks if block.level == 1)
        self.title = f"{next(headings, '')}\n{page.title}".strip()
        self.labels: list[Label] = []
        self.prose: list[str] = []
        lines, above = [self.title], list[Label]()
        for block in page.blocks[:_MOST_BLOCKS]:
            head, rest = _split(block)
            if block.level:
                above = [one for one in above if one.block.level < block.level]
            if any(_is_aside(one.text) for one in above if one.block.level):
                continue
            lines.append(block.text)
            self.prose += [rest] if rest else []
            for one in above if rest or not block.level else ():
                one.said.append(block.text)
            if head and block.level != 1:
                self.labels.append(Label(head, block, above, [rest] if rest else []))
                if block.kind == "heading":
                    above = [*above, self.labels[-1]]
            elif self.labels and self.labels[-1].block.kind == "text":
                # A line in bold stands in for a heading.
                self.labels[-1].said.append(block.text)
        self.whole = Text("\n".join(lines))


def parts_of(label: str) -> list[str]:
    """Without its number: "2. Miniflux: the lean one" has two."""
    label = _even(label)
    number = _NUMBERING.match(label)
    parts = _BETWEEN_PARTS.split(label[number.end() if number else 0 :])
    return [bare for part in parts if (bare := _AROUND_NAME.sub("", part))] or [""]


def bare_name(name: str) -> str:
    """Less an article, and a gloss in brackets."""
    return re.sub(r"^[Tt]he (?=\S+ \S)| ?[(（].*[)）]$", "", name) or name


@cache
def any_of(*lists: str) -> re.Pattern[str]:
    return re.compile(any_word(*lists), re.IGNORECASE)


def _split(block: Block) -> tuple[str, str]:
    """A block's label, if it has one, and its running text."""
    if block.kind == "heading":
        return _even(block.text), ""
    head = block.title or next(iter(block.cells), "") or block.bold
    # Making the punctuation even keeps the length.
    number = _NUMBERING.match(even := _even(block.text))
    if not head and (number or block.kind != "text"):
        end = _BETWEEN_PARTS.search(even, number.end() if number else 0)
        head = block.text[: end.start()] if end else block.text
    rest = block.text.removeprefix(head)
    return _even(head), rest.lstrip(" :：,，-–—|") if head else rest


def _is_aside(title: str) -> bool:
    return width(title) <= LONGEST_LABEL and any_of("side_sections").search(title) is not None


def _unaccented(text: str) -> str:
    return _even(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))


def _even(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_EVEN)
