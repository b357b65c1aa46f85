"""What the words of a sentence show: its terms, figures and names, and the cues in `words/`."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple, TypeVar

from monitor.text.links import URL
from monitor.text.sentences import UNSPACED
from monitor.text.terms import NUMBER_WORD, in_digits, query_terms
from monitor.text.translation import N_

T = TypeVar("T")

TOPICS = {
    "money": (1.0, N_("payments")),
    "exploitation": (1.5, N_("data use")),
    "data_use": (0.85, N_("data use")),
    "availability": (1.0, N_("availability")),
    "deadlines": (0.9, N_("deadlines")),
    "parties": (0.8, N_("the parties involved")),
    "disputes": (0.8, N_("disputes")),
    "termination": (0.7, N_("termination")),
    "liability": (0.7, N_("liability")),
    "eligibility": (0.7, N_("what is allowed")),
    "rights": (0.5, N_("rights")),
    "security": (0.8, N_("security")),
    "personal_data": (0.4, N_("data use")),
}
"""What can be at stake: its weight, and its name in a verdict."""
FORCES = frozenset({"negation", "duty", "permission", "limit"})

_WORD = re.compile(r"[A-Za-zÀ-ɏ]+(?:['’]t\b)?")
_ADDRESS = re.compile(rf"{URL.pattern}|[\w.+-]{{1,64}}@[\w.-]+|\[email.protected\]\S*|\(/\S*\)")
FIGURE = re.compile(
    r"(?P<sign>(?:(?:(?<![A-Za-z\d)])[-−])?[$€£¥￥₹]|\b(?:usd|eur|gbp)) ?)?"
    r"(?<![A-Za-z\d])(?<![A-Za-z]-)(?P<number>(?:(?<![A-Za-z\d)])[-−])?\d+(?:[.,:]\d+)*"
    rf"|{NUMBER_WORD}|[一二两三四五六七八九十百]+(?=[天日年周元]|个|小时))"
    r"(?P<unit>\)?[ -]?(?:%|[€£元]|[万亿]|个?(?:工作日|小时)|个月|天|日内|分钟|周岁|美元"
    r"|(?<!\d{4})年|(?:(?:business|working|calendar) )?(?:(?:minute|hour|day|week|month|year)s?"
    r"|dollars?|euros?|percent|usd|eur|gbp|kr|[kmgt]b|kg)\b))?",
    re.IGNORECASE,
)
COMPANY = (
    r"[A-Z][\w&.-]*(?: [A-Z][\w&.-]*){0,5}"
    r"(?=,? (?:LLC|Inc|Ltd|Limited|GmbH|plc|PLC|Corp|S\.?A\b|B\.?V\b))|\w{2,12}(?=有限公司)"
)
_IRREGULAR = {"used": "use", "using": "use", "paid": "pay", "sold": "sell", "kept": "keep"}
_OPENING, _SKIMMED = 25, 400
_MINUS = re.compile(r"(?<![A-Za-z\d)])-(?=[$€£¥]?\d)")
_SIGNS = {
    "percent": "%",
    "usd": "$",
    "dollar": "$",
    "美元": "$",
    "eur": "€",
    "euro": "€",
    "gbp": "£",
}
_REFERENCE = re.compile(
    r"\b(?:sections?|clauses?|articles?|paragraphs?|exhibit|annex|§) ?[\dA-Z][\d.]*\b"
    r"|\((?:[a-z]|[ivx]{2,4}|\d)\)|第[\d.一二三四五六七八九十]+[条章节款]",
    re.IGNORECASE,
)
_NAME = re.compile(
    r"(?<![.!?:“\"(] )(?<![“\"(])(?<!^)\b[A-ZÀ-Þ][A-Za-zÀ-ɏ\d]+|\b[A-Z][a-z]+[A-Z]\w*"
)


class Cue(NamedTuple):
    kind: str
    word: str
    start: int
    end: int


class Figure(NamedTuple):
    number: str
    unit: str
    """Empty for a bare number."""


@lru_cache(maxsize=4096)
def cues(text: str) -> tuple[Cue, ...]:
    """Each word or phrase of the vocabulary that stands in `text`, in order."""
    matches = list(_WORD.finditer(text))
    words = [match[0].lower().replace("’", "'") for match in matches]
    found = [
        Cue(kind, entry, matches[at].start(), matches[at + len(rest)].end())
        for at, word in enumerate(words)
        for kind, entry, rest in _entries_opened_by(word)
        if not rest
        or tuple(word.removesuffix("s") for word in words[at + 1 :][: len(rest)]) == rest
        if not _is_lookalike(entry, matches[at])
    ]
    if not text.isascii():
        pattern, kinds = _unspaced_entries()
        found += [Cue(k, m[0], *m.span()) for m in pattern.finditer(text) for k in kinds[m[0]]]
    return tuple(sorted(found, key=lambda cue: cue.start))


def likeliest(things: Sequence[T], most: int, text_of: Callable[[T], str]) -> Sequence[T]:
    """Of too many to weigh with care, those with the most cues and figures, in their order."""
    if len(things) <= most:
        return things

    def promise(at: int) -> int:
        text = text_of(things[at])[:_SKIMMED].lower()
        kinds = {
            entry[0] for word in text.split() for entry in _entries_opened_by(word.strip(",."))
        }
        kinds |= set() if text.isascii() else kinds_in(text)
        return len(kinds) + 2 * any(sign in text for sign in "$€£¥%")

    return [things[at] for at in sorted(nlargest(most, range(len(things)), key=promise))]


def kinds_in(text: str) -> set[str]:
    return {cue.kind for cue in cues(text)}


@lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """Word stems, numbers and pairs of Chinese characters, less those that carry no meaning."""
    return frozenset(query_terms(prose(text))) - _terms_listed_as("filler")


@lru_cache(maxsize=4096)
def roots(text: str) -> frozenset[str]:
    """Terms cut so short that "terminate" meets "termination", less "not", "may" and the like."""
    return frozenset(_IRREGULAR.get(term, term[:5]) for term in terms(text) - _small_words())


def words_in_order(text: str) -> list[str]:
    """Like `terms`, but each where it stands, and less "may", "must", "not" and their kind."""
    text = prose(text).replace(" percent", "%")
    for cue in cues(text):
        if cue.kind in ("duty", "permission", "negation"):
            text = text[: cue.start] + " " * (cue.end - cue.start) + text[cue.end :]
    words = re.findall(rf"[{UNSPACED}]|[^\W{UNSPACED}]+", text)
    return [
        term
        for word in words
        for term in query_terms(word)
        if term not in _terms_listed_as("small")
    ]


def signs(text: str) -> list[str]:
    """Ticks, crosses, comparisons, and any minus before a figure."""
    text = prose(text)
    symbols = [c for c in text if unicodedata.category(c) in ("Sm", "So") and c not in "|~©®™"]
    return symbols + _MINUS.findall(text)


def prose(text: str) -> str:
    """Less links, mail addresses and references to other clauses."""
    return _REFERENCE.sub(" ", in_digits(_ADDRESS.sub(" ", text)))


def references(text: str) -> int:
    """How many other clauses it cites. "Sections 4 to 9" are at least two."""
    cited = [found.split()[0] for found in _REFERENCE.findall(text) if not found.startswith("(")]
    return sum(1 + word.lower().endswith("s") for word in cited)


def leans_back(text: str) -> bool:
    """Whether a sentence makes sense only after the one before it."""
    found = (cue for cue in cues(text) if cue.kind == "follows")
    return any(cue.start < (_OPENING if cue.word in ("such", "this right") else 2) for cue in found)


def addresses(text: str) -> list[str]:
    return _ADDRESS.findall(text)


def figures(text: str) -> set[Figure]:
    """A number in words counts only with a unit."""
    found = set()
    for match in FIGURE.finditer(prose(text)):
        unit = f"{match['sign'] or ''}{match['unit'] or ''}".strip(" )-−").lower().removesuffix("s")
        unit = _SIGNS.get(unit, unit)
        number = match["number"].lower().removesuffix(".00")
        if number[-1].isdigit():
            found.add(Figure(number, unit))
        elif unit:
            from monitor.text.numbers import find_quantities

            found |= {Figure(str(v), unit) for one in find_quantities(number) for v in one.values}
    return set(map(_in_smaller_units, found))


def _in_smaller_units(figure: Figure) -> Figure:
    times, unit = {"year": (12, "month"), "week": (7, "day")}.get(figure.unit, (0, ""))
    is_whole = figure.number.isdecimal() and len(figure.number) < 4
    return Figure(str(int(figure.number) * times), unit) if times and is_whole else figure


def amounts_only_in(text: str, other: str) -> list[tuple[Figure, tuple[int, int]]]:
    """Each figure with a unit that `other` lacks, and where it stands."""
    own = {figure for figure in figures(text) - figures(other) if figure.unit}
    found = []
    for match in FIGURE.finditer(text) if own else ():
        spelled = re.search(
            rf"{NUMBER_WORD} \($", text[max(match.start() - 12, 0) : match.start()], re.IGNORECASE
        )
        start = match.start() - len(spelled[0] if spelled else "")
        found += [(one, (start, match.end())) for one in figures(text[start : match.end()]) & own]
    return found


def names(text: str) -> set[str]:
    """Words with a capital that no start of a sentence explains."""
    return set() if text.isupper() else set(_NAME.findall(prose(text)))


def size(found: frozenset[str]) -> float:
    """In words: pairs of Chinese characters overlap, so each is half of one."""
    return sum(0.5 if term[0] > "\u2fff" else 1 for term in found)


def _is_lookalike(entry: str, word: re.Match[str]) -> bool:
    """The month of May, "No. 5", "is used to" and "but not limited to"."""
    following = word.string[word.end() :][:12].lower()
    if entry == "used to":
        return bool(re.search(r"\b(?:is|are|be|not|only) $", word.string[: word.start()][-6:]))
    if entry == "may":
        return word[0] == "May"
    if entry in ("not", "without"):
        return following.startswith((" limited to", " limitation", " only"))
    return entry == "no" and following.startswith(". ") and following[2:3].isdigit()


@cache
def _entries() -> list[tuple[str, str]]:
    files = sorted(Path(__file__).with_name("words").glob("*.toml"))
    return [
        (kind, " ".join(entry.split()))
        for file in files
        for kind, listed in tomllib.loads(file.read_text("utf-8")).items()
        for entry in listed.split(",")
    ]


@cache
def _by_opening() -> dict[str, list[tuple[str, str, tuple[str, ...]]]]:
    found = defaultdict(list)
    for kind, entry in _entries():
        first, *rest = entry.split()
        if kind not in ("filler", "small"):
            star = "*" if entry.endswith("*") and not rest else ""
            words = tuple(word.rstrip("*").removesuffix("s") for word in rest)
            found[first.rstrip("*") + star].append((kind, entry, words))
    return dict(found)


@lru_cache(maxsize=20_000)
def _entries_opened_by(word: str) -> list[tuple[str, str, tuple[str, ...]]]:
    openings = [word, *(f"{word[:length]}*" for length in range(3, min(len(word), 20) + 1))]
    return [entry for opening in openings for entry in _by_opening().get(opening, ())]


@cache
def _unspaced_entries() -> tuple[re.Pattern[str], dict[str, list[str]]]:
    kinds = defaultdict(list)
    for kind, entry in _entries():
        if entry[0] >= UNSPACED[0] and kind != "small":
            kinds[entry].append(kind)
    return re.compile("|".join(sorted(kinds, key=len, reverse=True))), kinds


@cache
def _terms_listed_as(wanted: str) -> frozenset[str]:
    return frozenset(query_terms(" ".join(entry for kind, entry in _entries() if kind == wanted)))


@cache
def _small_words() -> frozenset[str]:
    kinds = {"negation", "reader", "owner"}
    words = [entry for kind, entry in _entries() if kind in kinds]
    return frozenset(query_terms(" ".join([*words, "may can must now new"])))
