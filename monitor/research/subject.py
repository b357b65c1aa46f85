"""What a question is about: the things that it names, and what it wants to know of them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from monitor.content.page import SEPARATOR
from monitor.research.vocabulary import HAN, TOKEN, Kind, index_terms_for, pattern_for, vocabulary
from monitor.text.terms import fold

OF_CHANGES = frozenset({"change", "added", "removed"})
"""The hints that a question is about changes."""
DIRECTIONS = frozenset({"rise", "fall"})
OTHER_WORD = 0.92
"""The share of a term that another word for it has."""

_ASIDE, _LIGHT, _NAME = 0.15, 0.3, 1.4
_MOST_TERMS, _LONGEST_PHRASE, _LONGEST_CHINESE_NAME = 12, 8, 5
_LONGEST_ROW_NAME = 24
# A page that opens with a name, and goes on using it, is that name's.
_OPENING, _OFTEN = 1500, 4
_OWNS = re.compile(r"['’]s\b| *(?:的|有没有|是否|是不是|最近)")
_PRICED = re.compile("的?(?:[涨降]价|价[格钱]|多少钱)")
_MONEY = r"[$€£¥₹₩] ?\d|\d ?[€元]|\b(?:usd|eur|gbp|cny|rmb)\b"
_CLAUSE = re.compile(r"(?:[^,;.!?。]|[,.](?=\d))+?(?:[,;.!?。](?!\d)|(?= whether )|$)")
_FORMS = {
    # "What is the fee?" asks what holds.
    "state": (
        r"\b(?:what|who|which|how (?:much|many|long|old))\b(?:(?!\b(?:did|has|have)\b).)*"
        r"(?:\b(?:is|are|was|were|does|do|can)\b|['’]s\b)",
        r"^(?:is|are|was|were)\b(?! there| any)",
        r"^(?:does|do|(?:when|where) (?:is|are|does|do))\b",
        r"\bdid\b.* cost\b",
        "是(?:多少|什么|谁|哪)|多少|多久",
    ),
    "anew": (r"\b(?:now|any ?more|still)\b", "现在|还[能会]"),
    # "Did the fee rise?" asks what happened.
    "event": (
        r"\b(?:did|has|have|got|went|when|any|anything|anyone|been)\b",
        "有没有|时候|何时|哪天|最近|[了过]",
    ),
    "rise": (
        r"\b(?:raised?|risen?|rose|increase[sd]?|hike[sd]?|dearer|pricier|more expensive)\b",
        r"\b(?:go|gone|went) up\b",
        "涨|提高|上调|[变更]贵|贵了",
    ),
    "fall": (
        r"\b(?:lowered|fall|fallen|fell|decrease[sd]?|reduced?|shorten(?:ed)?|cheaper)\b",
        r"\b(?:less expensive|(?:go|gone|went|come|came) down)\b",
        "降[价低了]|下[降调]|便宜了|[变更]便宜",
    ),
}


@dataclass(frozen=True)
class Term:
    """One thing that a question names."""

    typed: str
    spellings: tuple[str, ...]
    """Folded. The question's own comes first."""
    kind: Kind = "word"
    is_name: bool = False
    """It is written as a name, or stands where one may."""
    is_required: bool = False
    """It is surely a name, so no page without it answers."""
    is_mentioned: bool = False
    """As in "about Acme", which does not ask for Acme's own pages."""
    is_label: bool = False
    """As in "the sports page"."""
    is_aside: bool = False
    """It stands in what is said around the question, as in "My boss wonders, …"."""
    pairs: tuple[str, ...] = ()
    """For Chinese that is in no list: its pairs of characters, since its words are unknown."""

    @property
    def weight(self) -> float:
        if self.kind == "light":
            return _LIGHT
        if self.is_aside:
            return _ASIDE
        if self.pairs and self.typed[1:]:
            return min(0.4 + len(self.typed) / 5, 1.6)
        return _NAME if self.is_required else 1

    @property
    def index_terms(self) -> list[list[str]]:
        """A text that holds it has all the terms of one of these."""
        return list(filter(None, map(index_terms_for, self.pairs or self.spellings)))

    def share_of(self, folded: str) -> float:
        """How much of it the text holds, from 0 to 1."""
        if self.pairs:
            found = "".join(pair for pair in self.pairs if pair in folded)
            lacking = sum(character not in found for character in self.typed)
            # A long run is several words, of which a page seldom has all.
            held = len(self.typed) - lacking
            return held / (held + min(lacking, 2 + lacking / 4))
        if not self._anyhow.search(folded):
            return 0
        return 1 if self._as_typed.search(folded) else OTHER_WORD

    def span_in(self, text: str) -> tuple[int, int] | None:
        # Folded a character at a time, so that the places stay those of `text`.
        folded = text.lower() if text.isascii() else "".join(fold(one)[:1] or " " for one in text)
        found = self._as_typed.search(folded) or self._anyhow.search(folded)
        return found.span() if found else None

    def places_in(self, folded: str) -> list[int]:
        return [found.start() for found in self._anyhow.finditer(folded)]

    def names(self, folded: str) -> int:
        """How often it stands there as typed. Names are spaced in many ways: OpenAI, open-ai."""
        return folded.count(self.typed) if self.pairs else len(self._name.findall(folded))

    def names_a_row(self, folded: str) -> bool:
        """Whether it is all or much of the first cell of a row, as a plan or a product is."""
        if self.kind != "word" or self.is_aside:
            return False
        cells = (line.partition(SEPARATOR)[0] for line in folded.splitlines() if SEPARATOR in line)
        names = (cell.rpartition(": ")[2].removeprefix("- ") for cell in cells)
        return any(len(name) <= _LONGEST_ROW_NAME and self.share_of(name) == 1 for name in names)

    def owns(self, folded: str) -> bool:
        """Whether this is the text of its own page."""
        return self.is_name and self.names(folded[:_OPENING]) > 0 and self.names(folded) >= _OFTEN

    @cached_property
    def _name(self) -> re.Pattern[str]:
        spaced = r"[ ._-]?".join(map(re.escape, self.spellings[0]))
        return re.compile(rf"(?<![a-z]){spaced}s?(?![a-z])(?!(?<=\d)\d)")

    @cached_property
    def _as_typed(self) -> re.Pattern[str]:
        if self.pairs:
            return re.compile("|".join(self.pairs))
        return re.compile(pattern_for(self.spellings[0]) + f"|{self._name.pattern}" * self.is_name)

    @cached_property
    def _anyhow(self) -> re.Pattern[str]:
        others = [*map(pattern_for, self.spellings[1:]), *[_MONEY] * (self.kind == "price")]
        return re.compile("|".join([self._as_typed.pattern, *others]))


@dataclass(frozen=True)
class Subject:
    terms: tuple[Term, ...]
    hints: frozenset[str] = frozenset()
    """The lists of `asking.toml` that the question has a word of, and its `_FORMS`."""

    @property
    def is_vague(self) -> bool:
        return all(term.kind == "light" for term in self.terms)


class _Piece(NamedTuple):
    term: Term | None
    lists: frozenset[str] = frozenset()
    is_owner: bool = False
    """What follows it, such as "'s", marks it as the one whom the question is about."""


def subject_in(question: str) -> Subject:
    text = unicodedata.normalize("NFKC", question)
    hints = {name for name, forms in _FORMS.items() if re.search("|".join(forms), fold(text))}
    terms: dict[tuple[str, ...], Term] = {}
    before: _Piece | None = None
    for piece in _pieces(text):
        if piece.term:
            term = _in_its_place(piece, piece.term, before, text, is_first=not terms)
            terms.setdefault(term.spellings, term)
        else:
            hints |= piece.lists
            if before and before.term and "after_a_label" in piece.lists:
                terms[before.term.spellings] = replace(terms[before.term.spellings], is_label=True)
        before = piece
    found = _with_asides(list(terms.values()), text)
    kept = sorted(found, key=lambda term: (not term.is_name, -term.weight))[:_MOST_TERMS]
    return Subject(tuple(term for term in found if term in kept), frozenset(hints))


def _in_its_place(
    piece: _Piece, term: Term, before: _Piece | None, text: str, *, is_first: bool
) -> Term:
    """With what the words around it tell of it."""
    lists = before.lists if before else frozenset()
    is_owner = piece.is_owner and not term.pairs and not re.search(HAN, text)
    term = replace(term, is_mentioned="before_a_mention" in lists and not is_owner)
    if term.kind != "word" or term.typed[0].isdecimal():
        return term
    follows_a_verb = is_first and not term.pairs and "before_a_name" in lists
    is_sure = follows_a_verb or _is_a_name(piece, term, before, text)
    return replace(
        term, is_name=is_sure or (is_first and "before_no_name" not in lists), is_required=is_sure
    )


def _with_asides(terms: list[Term], text: str) -> list[Term]:
    """If the clause that asks has an unlisted word of its own, those around it count for little."""
    clauses = _CLAUSE.findall(text)
    asking = "".join([one for one in clauses if one.endswith("?")] or clauses[-1:])
    unlisted = [term for term in terms if term.kind == "word" and not term.is_required]
    if not any(term.typed in asking for term in unlisted):
        return terms
    return [replace(t, is_aside=t in unlisted and t.typed not in asking) for t in terms]


def _is_a_name(piece: _Piece, term: Term, before: _Piece | None, text: str) -> bool:
    if term.pairs:
        return piece.is_owner and before is None and len(term.typed) <= _LONGEST_CHINESE_NAME
    if piece.is_owner or re.search(HAN, text):
        return True
    # Capitals tell nothing at the start of a sentence, or in a question that is all in them.
    within = re.search(rf"[^\s.?!:\"“]\s+[\"“(]?{re.escape(term.typed)}", text)
    return bool(within and not term.typed.islower() and re.search(r"\b[a-z]+\b", text))


def _pieces(text: str) -> Iterator[_Piece]:
    """The longest listed phrase at each place, and what lies between those."""
    tokens = list(re.finditer(TOKEN, text))
    words, at, before = [fold(token[0]) for token in tokens], 0, frozenset[str]()
    while at < len(tokens):
        start, (length, piece) = tokens[at].start(), _listed(words, at, before)
        if piece.term:
            typed = text[start : tokens[at + length - 1].end()]
            piece = piece._replace(term=replace(piece.term, typed=typed))
        elif not length and re.match(HAN, words[at]):
            length = _unlisted(tokens, words, at)
            term = _chinese(text, start, start + length) if length else None
            piece = _Piece(term, is_owner=bool(_OWNS.match(text, start + length)))
        elif not length and _is_a_word(words[at]):
            is_owner = bool(_OWNS.match(text, tokens[at].end()))
            piece = _Piece(Term(tokens[at][0], (words[at],)), is_owner=is_owner)
        if piece.term or piece.lists:
            before = piece.lists
            yield piece
        at += length or 1


def _is_a_word(folded: str) -> bool:
    return (len(folded) > 1 or folded.isdecimal()) and bool(index_terms_for(folded))


def _listed(words: list[str], at: int, before: frozenset[str]) -> tuple[int, _Piece]:
    known = vocabulary()
    for length in range(min(_LONGEST_PHRASE, len(words) - at), 0, -1):
        phrase = tuple(words[at : at + length])
        lists, entry = known.lists_of(phrase), known.entry(phrase)
        # "Can they change the fee?" is about what they may do.
        is_deed = entry and "before_a_deed" in before and lists & OF_CHANGES
        if not is_deed and any(not name.startswith(("light", "before_")) for name in lists):
            return length, _Piece(None, lists)
        if entry or "light" in lists:
            own = " ".join(phrase) if phrase[0].isascii() else "".join(phrase)
            spellings = tuple(dict.fromkeys([own, *(entry.alike if entry else ())]))
            kind = entry.kind if entry and "light" not in lists else "light"
            return length, _Piece(Term(own, spellings, kind), lists)
    return 0, _Piece(None)


def _unlisted(tokens: list[re.Match[str]], words: list[str], first: int) -> int:
    """How many Chinese characters from `first` on are in no list. Particles may stand within."""
    known, length = vocabulary(), 0
    for at in range(first, len(tokens)):
        is_next = tokens[at].start() - tokens[first].start() == at - first
        if not (is_next and re.match(HAN, words[at])):
            break
        if words[at] in known.breaks or _begins_a_listed_word(words, at, is_within=bool(length)):
            break
        if words[at] not in known.particles or (length and words[at + 1 : at + 2] == ["的"]):
            length = at - first + 1
        elif at - first > length or not length:
            break
    return length


def _begins_a_listed_word(words: list[str], at: int, *, is_within: bool) -> bool:
    """A single listed character between unlisted ones is part of their word, as in 高新区."""
    length, following = _listed(words, at, frozenset())[0], "".join(words[at + 1 : at + 2])
    if length != 1 or not is_within or not re.match(HAN, following):
        return bool(length)
    known = vocabulary()
    return following in known.breaks + known.particles or _listed(words, at + 1, frozenset())[0] > 0


def _chinese(text: str, start: int, end: int) -> Term:
    """Its neighbours may be a part of its first and last word."""
    own, around = text[start:end], text[max(start - 1, 0) : end + 1]
    if not own[1:] and _PRICED.match(text, end):
        return Term(own, (own,), pairs=(own,))
    pairs = tuple(re.findall(f"(?=({HAN}{{2}}))", around)) or (own,)
    # One character by itself is most often a piece of grammar.
    return Term(own, (own,), "word" if own[1:] else "light", pairs=pairs)
