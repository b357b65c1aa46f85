"""The words of `words/`, and the forms in which a page may have any word."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from monitor.text.terms import IDEOGRAPHS, query_terms

Kind = Literal["word", "known", "light", "price", "page"]
"""`known`: an everyday word, and so no name. `page`: a kind of page, such as a privacy policy."""
Phrase = tuple[str, ...]
"""Folded words, numbers and Chinese characters."""

HAN = f"[{IDEOGRAPHS}]"
TOKEN = rf"{HAN}|\d+(?:[.,]\d+)*(?![a-zA-Z]{{3}})|[^\W_{IDEOGRAPHS}]+"

_DERIVED = re.compile(
    r"(?<=[a-z]{5})(?:ation|ability|ion|ment|abl|at|al|ly|er|iz|is|(?<=[a-z]{7})(?:al)?ity)$"
)
_LONG_ROOT = 6


class Entry(NamedTuple):
    kind: Kind
    alike: tuple[str, ...]


class Vocabulary(NamedTuple):
    lists: dict[Phrase, frozenset[str]]
    """The lists of `asking.toml` that have each phrase."""
    pages: dict[Phrase, Entry]
    subjects: dict[Phrase, Entry]
    """By their roots."""
    particles: str
    breaks: str

    def lists_of(self, phrase: Phrase) -> frozenset[str]:
        """A word that counts for little does so in the plural too."""
        singular = self.lists.get((*phrase[:-1], phrase[-1].removesuffix("s")), frozenset())
        return self.lists.get(phrase) or singular & {"light"}

    def entry(self, phrase: Phrase) -> Entry | None:
        return self.pages.get(phrase) or self.subjects.get(_roots(phrase))


@cache
def vocabulary() -> Vocabulary:
    files = (Path(__file__).with_name("words") / name for name in ("asking.toml", "subjects.toml"))
    asking, subjects = (tomllib.loads(file.read_text("utf-8")) for file in files)
    known = Vocabulary({}, {}, {}, asking.pop("particles"), asking.pop("breaks"))
    _enter(known.pages, "page", asking.pop("pages"))
    _enter(known.subjects, "price", subjects["price"])
    _enter(known.subjects, "known", subjects["alike"])
    for name, listed in asking.items():
        for phrase in map(_tokens, listed.split(",")):
            known.lists[phrase] = known.lists.get(phrase, frozenset()) | {name}
    return known


def names_a_kind(label: str) -> bool:
    """Whether a page's folded name tells what kind of page it is."""
    return bool(_any_kind().search(label))


def pattern_for(spelling: str) -> str:
    """Finds a word or phrase in folded text, in any of its forms and however it is spaced."""
    tokens = _tokens(spelling)
    pattern = (r"[\W_]{0,3}" if spelling.isascii() else r"\s?").join(map(_forms, tokens))
    if spelling[0].isdecimal():
        return rf"(?<![\d.]){pattern}(?:\.0+)*(?!\.?\d)"
    return pattern if re.match(HAN, spelling) else f"(?<![a-z]){pattern}(?![a-z])"


def index_terms_for(spelling: str) -> list[str]:
    """What the search index has of a text in which `pattern_for` finds it. A star is any ending."""
    rooted = ((term, _root(term)) for term in query_terms(spelling))
    return [
        f"{root.removesuffix('y')}*" if len(root) > 3 and root.isalpha() else term
        for term, root in rooted
    ]


def _enter(table: dict[Phrase, Entry], kind: Kind, lines: str) -> None:
    for line in lines.splitlines():
        asked, _, only_found = line.partition(">")
        alike = tuple(filter(None, map(str.strip, f"{asked},{only_found}".split(","))))
        for phrase in map(_tokens, asked.split(",")):
            key = phrase if kind == "page" else _roots(phrase)
            earlier = table.get(key, Entry(kind, ()))
            table[key] = Entry(earlier.kind, (*earlier.alike, *alike))


@cache
def _any_kind() -> re.Pattern[str]:
    spellings = {one for entry in vocabulary().pages.values() for one in entry.alike}
    return re.compile("|".join(map(pattern_for, spellings)))


def _tokens(phrase: str) -> Phrase:
    return tuple(re.findall(TOKEN, phrase))


def _roots(words: Sequence[str]) -> Phrase:
    return tuple(map(_root, words))


def _root(word: str) -> str:
    """What terminate, terminated and termination share."""
    if not (word.isascii() and word.isalpha()):
        return word
    stem = query_terms(word)[0]
    if word.endswith(("ed", "ing")):
        stem = re.sub(r"([bglmnprt])\1$", r"\1", stem)
    return _DERIVED.sub("", stem)


def _forms(word: str) -> str:
    root = _root(word)
    if not (word.isascii() and word.isalpha()) or len(word) < 3:
        return re.escape(word)
    if root.endswith("y"):
        return f"{root[:-1]}(?:y|ies|ied|ys|yed|ying|yments?)"
    if len(root) >= _LONG_ROOT:
        return f"{root}[a-z]*"
    if root.endswith("e"):
        return f"(?:{word}|{root}s?)"
    silent = "|e" * (word.removesuffix("s") != root)
    derived = "|(?:er|ment|ion|ation|able|al)s?|ly" * (len(root) > 3)
    return f"(?:{word}|{root}(?:s|es|{root[-1]}?(?:ed|ing){silent}{derived})?)"
