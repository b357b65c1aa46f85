"""The things that pages pick out, told from the titles of their sections.

A page sets its picks out as one series: headings of one level, a list, cards or a table's rows.
That series is the one whose members running text treats as names, and says most about. Common
nouns, and Chinese, have no capitals to go by, so they count only where the page says it recommends.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from monitor.content.links import is_same_site
from monitor.content.page import SEPARATOR, Block
from monitor.history.pages import ReadPage
from monitor.research.excerpts import sentences_of
from monitor.text.language import is_chinese
from monitor.text.sentences import UNSPACED, width
from monitor.text.terms import content_terms, fold
from monitor.text.vocabulary import any_word

_LONGEST_NAME, _MOST_WORDS, _MOST_BLOCKS, _MOST_LABELS, _MOST_SAID = 40, 6, 3000, 300, 300
_MOST_PROSE, _MOST_USES, _LEAST_SHARE = 20_000, 30, 0.25
_COUNT = r"(?:\d{1,3}|[一二三四五六七八九十]{1,3})"
_NUMBERING = re.compile(
    rf"\W*(?:(?:no\.? ?|top ?|(?<=#))\d{{1,3}}\b[.:、]?|第{_COUNT}[名款位个家][:、,]?"
    rf"|{_COUNT}(?:[.](?!\d)|[)、:】\]])|0\d |[①-⑳])\s*",
    re.IGNORECASE,
)
_COUNTED = re.compile(rf"^(?:the )?\d{{1,3}} |{_COUNT} ?[款个种家本部道大]", re.IGNORECASE)
_BETWEEN_PARTS = re.compile(r" [-–—|] |[:,。(|—]+|\. | is | by (?=[A-Z]\S+ [A-Z])")
_AROUND_NAME = re.compile(r"^[^\w.]+|[^\w+#]+$")
_ODD_SPELLING = re.compile(r"^\S*[a-z][A-Z]\S*$|\b[A-Z][A-Za-z-]*\d")
_WORK = re.compile(r"《([^《》]{1,40})》")
_LETTER = rf"[^\W_{UNSPACED}]"
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


@dataclass(eq=False)
class _Label:
    """What heads a section, an entry or a row."""

    text: str
    block: Block
    above: list["_Label"]
    said: list[str] = field(default_factory=list)
    name: str = ""

    @property
    def is_numbered(self) -> bool:
        return self.block.kind == "step" or _NUMBERING.match(self.text) is not None


class Text:
    """Searched for many names. A pattern is tried only where a name's first word stands."""

    def __init__(self, text: str) -> None:
        self.text = _unaccented(text)
        self._lowered = self.text.lower()

    def uses(self, name: str) -> Iterator[re.Match[str]]:
        """As a whole word, in any case, however it is spaced, and less any gloss in brackets."""
        words = re.split(r"[\s_-]+", re.sub(r" ?\(.*\)$", "", _unaccented(name)) or name)
        before = f"(?<!{_LETTER})" if re.match(_LETTER, words[0]) else ""
        after = f"(?!{_LETTER})" if re.match(_LETTER, words[-1][-1:]) else ""
        spelled = before + r"[\s_-]*".join(map(re.escape, words)) + after
        first, at = words[0].lower(), -1
        if not (first and all(word.lower() in self._lowered for word in words)):
            return
        pattern = re.compile(spelled, re.IGNORECASE)
        while (at := self._lowered.find(first, at + 1)) >= 0:
            if use := pattern.match(self.text, at):
                yield use

    def names(self, name: str) -> bool:
        return any(self.uses(name))


class Outline:
    """A page's own content, without the sections that lead elsewhere."""

    def __init__(self, page: ReadPage) -> None:
        headings = (block.text for block in page.blocks if block.level == 1)
        self.title = f"{next(headings, '')}\n{page.title}".strip()
        self.labels: list[_Label] = []
        self.prose: list[str] = []
        lines, above = [self.title], list[_Label]()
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
                self.labels.append(_Label(head, block, above, [rest] if rest else []))
                if block.kind == "heading":
                    above = [*above, self.labels[-1]]
            elif self.labels and _is_bold_line(self.labels[-1]):
                self.labels[-1].said.append(block.text)
        self.whole = Text("\n".join(lines))


class Picks:
    """What these pages pick, for one query."""

    def __init__(self, query: str, outlines: Sequence[Outline]) -> None:
        self._asked = content_terms(query)
        self._prose = Text("\n".join("\n".join(one.prose)[:_MOST_PROSE] for one in outlines))
        self._titles = {title for one in outlines for title in _WORK.findall(one.whole.text)}
        self._is_name = cache(self._is_written_as_a_name)
        self.found: dict[str, tuple[str, str]] = {}
        """By key: the name, and the first thing that is said under it."""
        for outline in outlines:
            for label in self._picks(outline):
                name, reason = self.found.get(name_key(label.name), (label.name, ""))
                self.found[name_key(name)] = name, reason or _first_sentence(label)
        self._headings = {
            name_key(_parts(label.text)[0])
            for outline in outlines
            for label in outline.labels
            if label.block.level
        }

    def is_section_title(self, name: str) -> bool:
        """For a name that a model gives, which may also have found it in running text."""
        if name_key(name) in self.found:
            return False
        is_heading = name_key(_parts(_even(name))[0]) in self._headings
        return is_generic(name, self._asked) or (is_heading and not self._is_name(name))

    def is_named_in(self, name: str, outline: Outline) -> bool:
        """Notion is not named by "the notion"."""
        is_capital = self._is_name(name) and not name.islower()
        return any(not (is_capital and use[0].islower()) for use in outline.whole.uses(name))

    def _picks(self, outline: Outline) -> list[_Label]:
        if _explains(outline.title):
            return []
        series: defaultdict[object, list[_Label]] = defaultdict(list)
        for label in outline.labels[:_MOST_LABELS]:
            label.name = self._name_in(label.text)
            is_advice = any(_explains(one.text) for one in label.above)
            if label.name and (not is_advice or self._is_name(label.name)):
                block = label.block
                series[block.level or (block.kind, block.location, len(label.above))].append(label)
        chosen = (self._members(labels, outline) for labels in series.values())
        return max(chosen, key=self._weight, default=[])

    def _members(self, labels: list[_Label], outline: Outline) -> list[_Label]:
        """Those of a series that are picks."""
        # What each pick has beneath it, such as "Battery life", comes again and again.
        times = Counter(name_key(one.name) for one in labels)
        labels = [one for one in labels if times[name_key(one.name)] == 1]
        recommends = self._recommends(outline, labels)
        if not recommends:
            labels = [one for one in labels if not _leads_within_site(one.block)]
        named = [one for one in labels if self._is_name(one.name)]
        marked = [one for one in labels if one.is_numbered or _praises(one.text)]
        if len(marked) > 1:
            labels = [one for one in labels if one in marked or one in named]
        inner = _span(labels, named)
        among_names = [
            one
            for one in labels
            if one in named
            or (recommends and one.is_numbered)
            or self._may_be_name(one, one in inner)
        ]
        if not recommends:
            # Then the names must stand together, and be what the page is about.
            said = sum(len(one.text) + sum(map(len, one.said)) for one in inner)
            is_subject = said >= len(outline.whole.text) * _LEAST_SHARE
            are_names = len(named) * 2 > max(len(inner), 2) and len(named) * 5 >= len(labels) * 2
            return among_names if is_subject and are_names else []
        if named and len(named) * 3 >= len(labels):
            return among_names
        told = [one for one in labels if one.is_numbered or not one.block.level or _is_told(one)]
        return _span(labels, told)

    def _may_be_name(self, label: _Label, is_between_names: bool) -> bool:
        is_common = any(match[0].islower() for match in self._uses(label.name))
        is_marked = label.is_numbered or _praises(label.text) or not label.block.level
        is_subject = any(_even(line).startswith(label.name) for line in label.said)
        return not is_common and (is_marked or is_subject or is_between_names)

    def _recommends(self, outline: Outline, labels: list[_Label]) -> bool:
        is_counted = _COUNTED.search(outline.title) is not None
        if not is_counted and _any("single_reviews").search(outline.title):
            return False
        above = {one.text for label in labels for one in label.above[-1:]}
        titles = [outline.title, *(above if len(above) == 1 else ())]
        if is_counted or any(map(_praises, titles)):
            return True
        praised = sum(
            any(_praises(use.string[max(use.start() - 12, 0) : use.start()]) for use in uses)
            for uses in (self._uses(one.name) for one in labels if not one.block.level)
        )
        return praised * 2 >= len(labels) > 0

    def _weight(self, labels: list[_Label]) -> int:
        return sum(
            (30 + min(sum(map(width, one.said)), _MOST_SAID))
            * (3 if self._is_name(one.name) else 2 if one.is_numbered else 1)
            for one in labels
        )

    def _name_in(self, text: str) -> str:
        """It comes first, or after an award: "Best for travel: Bose"."""
        first, *others = _parts(text)
        is_award = others and _praises(first) and not self._is_name(first)
        name = others[0] if is_award else first
        is_short = 1 < width(name) <= _LONGEST_NAME and len(name.split()) <= _MOST_WORDS
        return name if is_short and not is_generic(name, self._asked) else ""

    def _is_written_as_a_name(self, name: str) -> bool:
        """With a capital that the start of a sentence does not explain, or marked as a title."""
        if name in self._titles:
            return True
        lower = upper = 0
        for use in self._uses(name):
            before = use.string[max(use.start() - 3, 0) : use.start()].rstrip(' "“(')
            is_first = before[-1:] in ".!?:|\n-–—"
            around = use.string[max(use.start() - 3, 0) : use.end() + 3]
            lower += use[0].islower()
            stands_out = use[0][is_first and not is_chinese(around) :]
            is_shouted = use[0].isupper() and around.isupper() and around.isascii()
            upper += stands_out != stands_out.lower() and not is_shouted
        return upper > lower * 2 or (not lower and _ODD_SPELLING.search(name) is not None)

    def _uses(self, name: str) -> Iterator[re.Match[str]]:
        return islice(self._prose.uses(name), _MOST_USES)


def is_generic(text: str, asked: set[str]) -> bool:
    """Whether it could head a section of any page on what was `asked`."""
    if re.search(r"\d[A-Z][a-z]", text):
        return False  # One word, as 1Password is.
    own = content_terms(_any("section_words", "praise").sub(" ", text)) - asked
    return all(term.isdecimal() for term in own) or _is_question(text)


def name_key(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", fold(name))


def _unaccented(text: str) -> str:
    return _even(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))


def _even(text: str) -> str:
    return unicodedata.normalize("NFC", text).translate(_FULL_WIDTH)


def _split(block: Block) -> tuple[str, str]:
    """A block's label, if it has one, and its running text."""
    if block.kind == "heading":
        return _even(block.text), ""
    head = block.title or next(iter(block.cells), "") or block.bold
    if not head and (block.kind != "text" or _NUMBERING.match(_even(block.text))):
        # Making the punctuation even keeps the length.
        number = _NUMBERING.match(even := _even(block.text))
        end = _BETWEEN_PARTS.search(even, number.end() if number else 0)
        head = block.text[: end.start()] if end else block.text
    rest = block.text.removeprefix(head)
    return _even(head), rest.lstrip(" :：,，-–—|") if head else rest


def _parts(text: str) -> list[str]:
    number = _NUMBERING.match(text)
    parts = _BETWEEN_PARTS.split(text[number.end() if number else 0 :])
    return [bare for part in parts if (bare := _AROUND_NAME.sub("", part))] or [""]


def _span(labels: list[_Label], sure: list[_Label]) -> list[_Label]:
    """Other sections come before the picks or after them, and seldom in between."""
    return labels[labels.index(sure[0]) : labels.index(sure[-1]) + 1] if sure else []


def _leads_within_site(block: Block) -> bool:
    return block.kind == "item" and any(is_same_site(url, block.base) for url in block.links[:1])


def _is_bold_line(label: _Label) -> bool:
    """A paragraph that stands in for a heading."""
    return label.block.kind == "text"


def _is_told(label: _Label) -> bool:
    return Text("\n".join(label.said)).names(label.name)


def _first_sentence(label: _Label) -> str:
    """A row's cells say little without their columns."""
    said = sentences_of(label.said[0].split(SEPARATOR)[0]) if label.said else []
    return said[0] if said and not label.block.cells else ""


def _is_aside(title: str) -> bool:
    return width(title) <= _LONGEST_NAME and _any("side_sections").search(title) is not None


def _is_question(text: str) -> bool:
    return text.endswith("?") or _any("asking").match(_parts(text)[0]) is not None


def _explains(title: str) -> bool:
    """The series on such a page is one of steps or of aspects."""
    is_how_to = _any("asking").match(_parts(title)[0]) is not None and not _praises(title)
    return is_how_to or _any("explainers").search(title) is not None


def _praises(text: str) -> bool:
    return _any("praise").search(text) is not None


@cache
def _any(*lists: str) -> re.Pattern[str]:
    return re.compile(any_word(*lists), re.IGNORECASE)
