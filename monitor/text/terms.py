"""Text as search terms. Neither database splits Chinese, so both are given these.

Terms are stored: a new recipe for `index_terms` needs a migration that queues everything again.
"""

import re
import unicodedata
from functools import lru_cache

from monitor.text.sentences import UNSPACED

IDEOGRAPHS = f"{UNSPACED}\uac00-\ud7af"
_RUN = re.compile(rf"([{IDEOGRAPHS}]+)|([^\W\d_{IDEOGRAPHS}]+|\d+)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_PLURAL = re.compile(r"(?<=[a-z]{2}[^sui])s$")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|e)$")
_LONGEST_TERM = 40
NUMBER_WORD = (
    r"(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|\w{3,5}teen|twenty|thirty|forty"
    r"|fifty|sixty|ninety)\b"
)
_SPELLED_TOO = re.compile(rf"\b(?:{NUMBER_WORD}[ -]){{1,2}}\((\d+)\)", re.IGNORECASE)

# What a question says about asking, or about change as such, and not about its subject.
_FILLER = re.compile(
    r"\b(?:a|about|after|all|an|and|any|anything|are|as|at|be|been|before|by|can|could|did|do|does"
    r"|for|from|had|has|have|how|i|if|in|is|it|its|many|me|much|my|of|on|or|our|please|s|should"
    r"|show|since|so|t|tell|than|that|the|their|there|these|they|this|to|was|we|were|what|when"
    r"|where|which|who|why|will|with|would|you|your|changed?|changes|happened|last|lately|latest"
    r"|new|now|recent|recently|today|yesterday|(?:this|last|past) (?:week|month|quarter|year))\b"
    r"|什么时候|为什么|是什么|有没有|怎么样|什么|哪些|哪个|哪里|多少|如何|怎么|是否|何时|请问"
    r"|最近|今天|昨天|现在|本周|这周|上周|本月|变化|变动|发生|[的了吗呢吧是]|(?<![a-z])有(?=什么|哪)"
)


def index_terms(text: str, *, whole_too: bool = False) -> list[str]:
    """Each once: word stems, numbers, and Chinese characters both singly and in pairs.

    `whole_too` adds the words with their endings, as "prici" does not begin the stem of "pricing".
    """
    terms: list[str] = []
    found = dict.fromkeys(_RUN.findall(fold(text)))
    for run, word in found:
        terms += [*run, *_pairs(run)] if run else [_stem(word)]
    if whole_too:
        terms += [word[:_LONGEST_TERM] for _, word in found if word]
    return list(dict.fromkeys(terms))


def query_terms(text: str) -> list[str]:
    """What a text must hold to hold all of `text`."""
    return list(dict.fromkeys(term for term, _ in query_words(text)))


def query_words(text: str) -> list[tuple[str, str]]:
    """Each term of a query, with the word that it is the stem of."""
    words: list[tuple[str, str]] = []
    for run, word in _RUN.findall(fold(text)):
        if run:
            words += [(term, term) for term in _pairs(run) or [run]]
        else:
            words.append((_stem(word), word[:_LONGEST_TERM]))
    return words


def subject_terms(question: str) -> list[str]:
    """What a question is about. A Chinese character left by itself says too little, if more do."""
    terms = query_terms(_FILLER.sub(" ", fold(question)))
    return [term for term in terms if len(term) > 1 or term.isascii()] or terms


def content_terms(text: str) -> set[str]:
    """Words and single characters, which survive rewording better than pairs do."""
    runs = _RUN.findall(_FILLER.sub(" ", fold(text)))
    return {term for run, word in runs for term in (run or [_stem(word)])}


def fold(text: str) -> str:
    """Without case, accents, full-width forms and thousands separators."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return _THOUSANDS.sub("", text.casefold())


def in_digits(text: str) -> str:
    """A contract's "thirty (30) days" as "30 days"."""
    return _SPELLED_TOO.sub(r"\1", text) if "(" in text else text


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    """Enough English for price, prices and pricing to meet."""
    word = word[:_LONGEST_TERM]
    if len(word) > 4 and word.endswith(("ies", "ied")):
        return word[:-3] + "y"
    return _ENDING.sub("", _PLURAL.sub("", word))
