"""How alike two short texts are, in English or Chinese.

Words cannot tell a synonym from an opposite or another name, so any sign of a different fact
makes two texts wholly unlike.
"""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import combinations

from monitor.text.numbers import find_quantities, normalize
from monitor.text.sentences import UNSPACED
from monitor.text.terms import index_terms

# Each class of words counts as one term. Those in capitals turn a statement into another.
_CLASSES = {
    "NOT": r"no|not|never|cannot|without|\w+n['’]t|den(?:y|ies|ied)|否认|辟谣|[不未无非没]",
    "STOP": r"(?:block|halt|suspend|reject|abandon|fail|end)(?:s|ed)?"
    r"|(?:ban|stop|scrap|drop|cancel)(?:s|[nlp]?ed)?|取消|终止|暂停|停止|放弃|禁止|叫停|失败",
    "DELAY": r"delay(?:s|ed)?|postpone[sd]?|推迟|延期",
    "MAYBE": r"(?-i:may)|might|could|consider(?:s|ing)?|rumou?r(?:s|ed)?|传闻|可能|或将|拟",
    "MUST": r"must|shall|mandatory|必须|应当|须",
    "ONLY": r"only|unless|except|仅|除非",
    "UP": r"(?:raise|rise|hike|increase)[sd]?|rose|上调|上涨|提高|涨",
    "DOWN": r"cuts?|lower(?:s|ed)?|reduce[sd]?|falls?|fell|下调|下降|降低|降",
    "buy": r"buys?|bought|acquire[sd]?|收购|并购",
    "launch": r"launch(?:e[sd])?|release[sd]?|unveil(?:s|ed)?|introduce[sd]?|发布|推出|上线",
    "close": r"clos(?:e[sd]?|ing)|shut(?:s|ting)? down|关闭|关停",
    "resign": r"resign(?:s|ed)?|quits?|steps? down|辞职|辞任",
    "percent": r"%|per ?cent",
    "dollar": r"\$|美元",
    "euro": r"€|欧元",
    "pound": r"£|英镑",
    "to": r"→",
    "": r"an?|the|of|to|in|on|at|for|from|by|with|over|as|and|is|are|be|has|have|will|its|['’]s"
    r"|new|says?|announce[sd]?|breaking|exclusive|快讯|突发|独家|宣布|正式|[的了将于在已自以起被]",
}
_LETTER = rf"[^\W\d_{UNSPACED}]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
# The classes share their edges, since each _LETTER takes milliseconds to compile.
_CLASS = "|".join(f"(?P<_{name}>{words})" for name, words in _CLASSES.items())
_TOKEN = (
    r"(?P<code>[a-z]+\d(?:\.?[a-z\d])*)"
    r"|(?P<figure>\d+(?:[.,]\d+)*(?: ?(?:[mb]illion\b|bn\b|[km]\b|[千万亿]+))?)"
    rf"|{_EDGE}(?:{_CLASS}){_EDGE}"
    rf"|(?P<word>{_LETTER}+|[^\W_])"
)
_FEWEST_WORDS = 4
_PASSIVE = re.compile(r"(?i)(?:ed|en|ought) by (?!\W?\d)|[被遭]")


@dataclass(frozen=True, slots=True)
class Wording:
    places: dict[str, int]
    """The terms in order: a word's stem, a figure's value, a Chinese character."""
    names: frozenset[str]
    """The terms that have a capital, or mix letters and digits."""
    passive: bool

    @property
    def size(self) -> float:
        """In words, of which a Chinese character is half."""
        return sum(0.5 if _is_character(term) else 1 for term in self.places)

    @property
    def figures(self) -> list[str]:
        return [term for term in self.places if term[0].isdigit()]


def wording_of(text: str) -> Wording:
    places: dict[str, int] = {}
    names, seen = set(), Counter[str]()
    for token in re.finditer(_TOKEN, normalize(text), re.IGNORECASE):
        if not (term := _term(token)):
            continue
        # A second "not" is a term of its own.
        seen[term] += 1
        term += f"#{seen[term]}"
        places[term] = len(places)
        if token["code"] or (token["word"] and token[0] != token[0].lower()):
            names.add(term)
    return Wording(places, frozenset(names), bool(_PASSIVE.search(text)))


def _term(token: re.Match[str]) -> str:
    if token["figure"]:
        return _value(token[0])
    if token["code"] or token["word"]:
        return _stem(token[0]) if token["word"] else token[0].lower()
    return (token.lastgroup or "").removeprefix("_")


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    return "".join(index_terms(word)[:1])


def alike(one: Wording, other: Wording, least: float) -> bool:
    """Whether they share `least` of the longer text's terms, and no fact seems to differ."""
    shared = [term for term in one.places if term in other.places]
    return (
        len(shared) >= least * max(len(one.places), len(other.places))
        and min(one.size, other.size) >= _FEWEST_WORDS
        and not _differ(one, other)
        and not _trade_places(one, other, shared)
    )


def _differ(one: Wording, other: Wording) -> bool:
    """Whether one adds a word that turns the statement, or each has a fact of its own."""
    first, second = _Extras(one, other), _Extras(other, one)
    return bool(
        first.turns
        or second.turns
        or (first.has_figure and second.has_figure)
        or (first.has_name and second.has_name)
        # One word in the place of another: "cruise ships", "cargo ships".
        or first.neighbours & second.neighbours
        or _inserts(one, other)
        or _inserts(other, one)
    )


def _inserts(longer: Wording, shorter: Wording) -> bool:
    """Words put into the very same sentence are its news: "Nimbus in talks to raise $8m"."""
    places = [longer.places.get(term, -1) for term in shorter.places]
    return min(places) >= 0 and places == sorted(places) and places[-1] >= len(places)


class _Extras:
    """What one text has that the other lacks."""

    def __init__(self, text: Wording, other: Wording) -> None:
        self.turns = self.has_figure = self.has_name = False
        self.neighbours: set[tuple[str, str]] = set()
        terms, names = ["", *text.places, ""], {*text.names, *text.figures}
        for before, term, after in zip(terms, terms[1:], terms[2:], strict=False):
            if term in other.places:
                continue
            follows_a_name = before in other.places and before in names
            # "Atlas 3 Mini" is not "Atlas 3".
            self.turns |= term.isupper() or (term in text.names and follows_a_name)
            self.has_figure |= term[0].isdigit()
            # Chinese has no capitals, so any two characters may be a name.
            in_a_run = _is_character(term) and _is_character(after) and after not in other.places
            self.has_name |= term in text.names or in_a_run
            self.neighbours |= {("after", before), ("before", after)}
        self.neighbours -= {("after", ""), ("before", "")}


def _trade_places(one: Wording, other: Wording, shared: list[str]) -> bool:
    """Whether two figures do, or who does it and to whom: "A buys B", "B buys A"."""
    figures = [other.places[term] for term in one.figures if term in other.places]
    if any(first > second for first, second in combinations(figures, 2)):
        return True
    order = [other.places[term] for term in shared]
    mirrored = any(
        max(order[:n]) > order[n] > min(order[n + 1 :]) for n in range(1, len(order) - 1)
    )
    return mirrored != (one.passive != other.passive)


def _is_character(term: str) -> bool:
    return term >= "\u3040" and term[0] < "\uac00"


def _value(figure: str) -> str:
    values = [value for found in find_quantities(figure.lower()) for value in found.values]
    numbers = [value for value in values if isinstance(value, Decimal)]
    # Zeros at the end count: version 4.10 is not 4.1.
    is_plain = figure[-1].isdigit() and "," not in figure
    return f"{max(numbers).normalize():f}" if numbers and not is_plain else figure
