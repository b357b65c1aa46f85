"""The things that pages pick out, told from the titles of their sections.

A page sets its picks out as one series: headings of one level, a list, cards or a table's rows.
To be told from a series of sections it needs one of two signs: its members are written as names, or
the page says that it recommends. To be sure it needs a second: the other one, numbers, or another
site that sets out one of the same members.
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
    is_numbered: bool

    @property
    def keys(self) -> set[str]:
        return set(map(name_key, self.members.values()))


class Picks:
    """What these pages pick, for one query. Each page comes with its site."""

    def __init__(self, query: str, pages: Sequence[tuple[str, Outline]]) -> None:
        outlines = [outline for _, outline in pages]
        self._asked = content_terms(query)
        self._prose = Text("\n".join("\n".join(one.prose)[:_MOST_PROSE] for one in outlines))
        self._titles = {title for one in outlines for title in _WORK.findall(one.whole.text)}
        self._is_name = cache(self._is_written_as_a_name)
        self._headings: set[str] = set()
        sites: defaultdict[str, set[str]] = defaultdict(set)
        chosen = []
        for site, outline in pages:
            names = {one: self._name_in(one.text) for one in outline.labels[:_MOST_LABELS]}
            self._headings |= {name_key(parts_of(one.text)[0]) for one in names if one.block.level}
            for name in names.values():
                sites[name_key(name)].add(site)
            chosen += [(site, series)] if (series := self._series_of(outline, names)) else []
        self.found: dict[str, Pick] = {}
        for site, series in _of_one_kind(chosen):
            is_shared = any(sites[key] - {site} for key in series.keys)
            signs = series.is_of_names + series.is_recommended + series.is_numbered + is_shared
            for label, name in series.members.items():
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

    def _series_of(self, outline: Outline, names: Mapping[Label, str]) -> _Series | None:
        """Of those with a sign, the one that the page says most about."""
        alike: defaultdict[object, dict[Label, str]] = defaultdict(dict)
        for label, name in names.items():
            own = alike[label.block.level or (label.block.kind, label.block.location)]
            if name and len(own) < _MOST_MEMBERS:
                own[label] = name
        found = (self._series(outline, own) for own in alike.values())
        return max(filter(None, found), key=_weight, default=None)

    def _series(self, outline: Outline, names: Mapping[Label, str]) -> _Series | None:
        # What each pick has beneath it, such as "Battery life", comes again and again.
        times = Counter(map(name_key, names.values()))
        names = {one: name for one, name in names.items() if times[name_key(name)] == 1}
        named = {one for one, name in names.items() if self._is_name(name)}
        members = self._members(names, named)
        above = {one.text for label in members for one in label.above[-1:]}
        is_recommended = any(map(_recommends, [outline.title, *(() if len(above) > 1 else above)]))
        if is_recommended:
            is_of_names = len(named & members.keys()) * 3 >= len(members)
        else:
            # A contract's sections are written as names too, but only those that it refers to.
            said = sum(len(one.text) + sum(map(len, one.said)) for one in members)
            is_subject = len(members) > 1 and said >= len(outline.whole.text) * _LEAST_SHARE
            is_of_names = is_subject and len(named) * 5 >= len(names) * 2
        if not (members and (is_recommended or is_of_names)):
            return None
        is_numbered = is_recommended and all(one.is_numbered for one in members)
        return _Series(members, is_of_names, is_recommended, is_numbered)

    def _members(self, names: Mapping[Label, str], named: set[Label]) -> dict[Label, str]:
        """Other sections stand before the picks or after them, and are not worded like them."""
        labels = list(names)
        with_motto = [one for one in labels if parts_of(one.text)[1:]]
        ranked = [x for x in labels if x.is_numbered or (x in with_motto and _praises(x.text))]
        if len(ranked) < 2 and named and len(named) * 3 >= len(labels):
            labels = [one for one in labels if one in named or not self._is_common(names[one])]
        told = [
            one
            for one in labels
            if one in named or not one.block.level or Text("\n".join(one.said)).names(names[one])
        ]
        worded = [one for one in with_motto if one in labels] if named & {*with_motto} else []
        tiers = (ranked, worded, told)
        alike = next((tier for tier in tiers if len(tier) > 1), ranked or told)
        span = labels[labels.index(alike[0]) : labels.index(alike[-1]) + 1] if alike else []
        return {one: names[one] for one in span}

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
            upper += stands_out != stands_out.lower() and not (
                around.isupper() and around.isascii()
            )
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
    return said * (1 + 2 * series.is_of_names + 2 * series.is_numbered)


def _of_one_kind(chosen: list[tuple[str, _Series]]) -> list[tuple[str, _Series]]:
    """Where most pages pick names, a series that has none of them is one of aspects or steps."""
    names = {key for _, series in chosen if series.is_of_names for key in series.keys}
    akin = [(site, series) for site, series in chosen if series.keys & names]
    return akin if len(akin) * 2 >= len(chosen) else chosen


def _recommends(title: str) -> bool:
    is_list = _praises(title) or _COUNTED.search(title) is not None
    return is_list and not any_of("explainers").search(title)


def _praises(text: str) -> bool:
    return any_of("praise").search(text) is not None
