"""The words by which noise and facts are known. `words/en.toml` explains each list."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path

from monitor.text.sentences import UNSPACED

_NAME_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Folding the case of so wide a range would take milliseconds for each pattern.
_LETTER = rf"(?-i:[^\W\d_{UNSPACED}])"


@cache
def _lists() -> dict[str, frozenset[str]]:
    found: defaultdict[str, set[str]] = defaultdict(set)
    for file in Path(__file__).with_name("words").glob("*.toml"):
        for key, listed in tomllib.loads(file.read_text("utf-8")).items():
            found[key].update(" ".join(entry.lower().split()) for entry in listed.split(","))
    return {key: frozenset(entries - {""}) for key, entries in found.items()}


@cache
def words(*keys: str) -> frozenset[str]:
    """The phrases of these lists, in lower case and in all languages."""
    return frozenset().union(*(_lists().get(key, ()) for key in keys))


@cache
def one_of(*keys: str) -> str:
    """A regular expression for any of these phrases, wherever it stands."""
    return _choice(words(*keys))


@cache
def any_word(*keys: str) -> str:
    """The same, but not as a part of a longer word."""
    phrases = words(*keys)
    spaced = frozenset(phrase for phrase in phrases if re.match(_LETTER, phrase))
    return f"(?:(?<!{_LETTER}){_choice(spaced)}(?!{_LETTER})|{_choice(phrases - spaced)})"


def name_words(name: str) -> list[str]:
    """The words of a class, a key or a file's name, however they are joined."""
    return " ".join(_NAME_WORDS.findall(name)).lower().split()


def _choice(phrases: frozenset[str]) -> str:
    longest_first = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
    escaped = (re.escape(p).replace("'", "['’]").replace(r"\*", r"\w*") for p in longest_first)
    return f"(?:{'|'.join(escaped) or '(?!)'})"
