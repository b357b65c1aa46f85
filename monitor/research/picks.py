"""The things that pages pick out, told from the titles of their sections.

A page sets its picks out as one series: headings of one level, a list, cards or a table's rows.
Three signs tell that from a series of sections, and it takes two: its members are written as names,
the page says that it recommends, and another site's series has one of the same members.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import NamedTuple

from monitor.research.outlines import (
    COUNT,
    LONGEST_LABEL,
    Label,
    Outline,
    Text,
    any_of,
    bare_name,
    parts_of,
)
from monitor.text.language import is_chinese
from monitor.text.sentences import width
from monitor.text.terms import content_terms, fold

_MOST_WORDS, _MOST_LABELS, _MOST_MEMBERS, _MOST_SAID = 6, 300, 50, 300
_MOST_PROSE, _MOST_USES, _LEAST_SHARE = 20_000, 30, 0.25
_COUNTED = re.compile(rf"^(?:the )?\d{{1,3}} |{COUNT} ?[款个种家本部道大]", re.IGNORECASE)
_ODD_SPELLING = re.compile(r"^\S*[a-z][A-Z]\S*$|\b[A-Z][A-Za-z-]*\d")
_WORK = re.compile(r"《([^《》]{1,40})》")


@dataclass
class Pick:
    name: str
    said: list[str] = field(default_factory=list)
    """What stands under it, on each page that picks it."""
    is_sure: bool = False
    """Otherwise it has one sign, and a model's word can be the second."""


class _Series(NamedTuple):
    members: Mapping[Label, str]
    """Each with the name in it."""
    is_of_names: bool
    is_recommended: bool


class Picks:
    """What these pages pick, for one query. Each page comes with its site."""

    def __init__(self, query: str, pages: Sequence[tuple[str, Outline]]) -> None:
        outlines = [outline for _, outline in pages]
        self._asked = content_terms(query)
        self._prose = Text("\n".join("\n".join(one.prose)[:_MOST_PROSE] for one in outlines))
        self._titles = {title for one in outlines for title in _WORK.findall(one.whole.text)}
        self._is_name = cache(self._is_written_as_a_name)
        headings = (label for one in outlines for label in one.labels if label.block.level)
        self._headings = {name_key(parts_of(label.text)[0]) for label in headings}
        chosen = [(site, one) for site, outline in pages if (one := self._series_of(outline))]
        # Where most pages pick names, a series of common words is one of aspects or steps.
        named = [(site, series) for site, series in chosen if series.is_of_names]
        credible = named if len(named) * 2 >= len(chosen) else chosen
        sites: defaultdict[str, set[str]] = defaultdict(set)
        for site, series in credible:
            for name in series.members.values():
                sites[name_key(name)].add(site)
        self.found: dict[str, Pick] = {}
        for site, series in chosen:
            is_shared = any(sites[name_key(name)] - {site} for name in series.members.values())
            signs = series.is_of_names + series.is_recommended + is_shared
            for label, name in series.members.items():
                if is_shared or sites[name_key(name)]:
                    pick = self.found.setdefault(name_key(name), Pick(name))
                    pick.said += label.said
                    pick.is_sure |= signs > 1 or self._is_praised(name)

    def is_section_title(self, name: str) -> bool:
        """For a name that a model gives, which may also have found it in running text."""
        if name_key(name) in self.found:
            return False
        is_heading = name_key(parts_of(name)[0]) in self._headings
        return is_generic(name, self._asked) or (is_heading and not self._is_name(name))

    def is_named_in(self, name: str, outline: Outline) -> bool:
        """Notion is not named by "the notion"."""
        is_capital, text = self._is_name(name) and not name.islower(), outline.whole.text
        return any(not (is_capital and text[a:b].islower()) for a, b in outline.whole.uses(name))

    def _series_of(self, outline: Outline) -> _Series | None:
        """Of those with a sign, the one that the page says most about."""
        alike: defaultdict[object, dict[Label, str]] = defaultdict(dict)
        for label in outline.labels[:_MOST_LABELS]:
            own = alike[label.block.level or (label.block.kind, label.block.location)]
            if len(own) < _MOST_MEMBERS and (name := self._name_in(label.text)):
                own[label] = name
        found = (self._series(names, outline) for names in alike.values())
        return max(filter(None, found), key=_weight, default=None)

    def _series(self, names: Mapping[Label, str], outline: Outline) -> _Series | None:
        # What each pick has beneath it, such as "Battery life", comes again and again.
        times = Counter(map(name_key, names.values()))
        labels = [one for one, name in names.items() if times[name_key(name)] == 1]
        named = [one for one in labels if self._is_name(names[one])]
        # Other sections come before the picks or after them, and are not worded like them.
        marked = [one for one in labels if one.is_numbered or _praises(one.text)]
        if len(marked) < 2:
            has_motto = any(parts_of(one.text)[1:] for one in named)
            marked = [x for x in labels if x in named or (has_motto and parts_of(x.text)[1:])]
        if len(marked) > 1:
            labels = labels[labels.index(marked[0]) : labels.index(marked[-1]) + 1]
        is_of_names = 0 < len(labels) <= 3 * sum(one in named for one in labels)
        if is_of_names:
            labels = [one for one in labels if one in named or not self._is_common(names[one])]
        above = {one.text for label in labels for one in label.above[-1:]}
        is_recommended = any(map(_recommends, [outline.title, *(() if len(above) > 1 else above)]))
        said = sum(len(one.text) + sum(map(len, one.said)) for one in labels)
        is_subject = len(labels) > 1 and said >= len(outline.whole.text) * _LEAST_SHARE
        if not (labels and (is_recommended or (is_of_names and is_subject))):
            return None
        return _Series({one: names[one] for one in labels}, is_of_names, is_recommended)

    def _name_in(self, text: str) -> str:
        """It comes first, or after an award: "Best for travel: Bose"."""
        first, *others = parts_of(text)
        is_award = others and _praises(first) and not self._is_name(first)
        name = others[0] if is_award else first
        is_short = 1 < width(name) <= LONGEST_LABEL and len(name.split()) <= _MOST_WORDS
        return name if is_short and not is_generic(name, self._asked) else ""

    def _is_written_as_a_name(self, name: str) -> bool:
        """With a capital that the start of a sentence does not explain, or marked as a title."""
        if name in self._titles or self._is_praised(name):
            return True
        lower = upper = 0
        for before, use, after in self._uses(name):
            around = before + use + after
            is_first = before.rstrip(' "“(')[-1:] in ".!?:|\n-–—"
            stands_out = use[is_first and not is_chinese(around) :]
            lower += use.islower()
            upper += stands_out != stands_out.lower() and not (around.isupper() and around.isascii())
        return upper > lower * 2 or (not lower and _ODD_SPELLING.search(name) is not None)

    def _is_praised(self, name: str) -> bool:
        """Chinese has no capitals to go by, but says 首推 or 推荐 right before a name."""
        uses = self._uses(name) if is_chinese(name) else ()
        return any(any_of("praise").fullmatch(before[-2:]) for before, _, _ in uses)

    def _is_common(self, name: str) -> bool:
        return any(use.islower() for _, use, _ in self._uses(name))

    def _uses(self, name: str) -> Iterator[tuple[str, str, str]]:
        """In running text, each between its nearest characters."""
        text = self._prose.text
        for start, end in islice(self._prose.uses(name), _MOST_USES):
            yield text[max(start - 3, 0) : start], text[start:end], text[end : end + 3]


def is_generic(text: str, asked: set[str]) -> bool:
    """Whether it could head a section of any page on what was `asked`."""
    if re.search(r"\d[A-Z][a-z]", text):
        return False  # One word, as 1Password is.
    own = content_terms(any_of("section_words", "praise").sub(" ", text)) - asked
    is_question = text.endswith(("?", "？")) or any_of("asking").match(parts_of(text)[0])
    return all(term.isdecimal() for term in own) or bool(is_question)


def name_key(name: str) -> str:
    return re.sub(r"[\s_.'’-]+", "", fold(bare_name(name)))


def _weight(series: _Series) -> int:
    said = sum(30 + min(sum(map(width, one.said)), _MOST_SAID) for one in series.members)
    return said * (3 if series.is_of_names else 1)


def _recommends(title: str) -> bool:
    is_list = _praises(title) or _COUNTED.search(title) is not None
    return is_list and not any_of("explainers").search(title)


def _praises(text: str) -> bool:
    return any_of("praise").search(text) is not None
