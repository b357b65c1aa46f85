"""What was typed into the search box, and where a text answers it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from monitor.text.terms import IDEOGRAPHS, fold, query_words

_MOST_WORDS = 32
_SHORTEST_PREFIX = 3
_QUOTED = re.compile(r'["“]([^"“”]*)["”]')
# As `terms` cuts a text, but before it is folded, so that the places are those of the original.
_TOKEN = rf"([{IDEOGRAPHS}]+)|(?:[^\W\d_{IDEOGRAPHS}][\u0300-\u036f]*)+|\d+(?:,\d{{3}}(?!\d))*"

Span = tuple[int, int]


class Word(NamedTuple):
    """It finds the words that have its stem, and those that begin with its prefix."""

    stem: str
    prefix: str | None = None

    def finds(self, stem: str, whole: str) -> bool:
        return stem == self.stem or (self.prefix is not None and whole.startswith(self.prefix))


class Query:
    """A text must hold every word. One in quotation marks is no prefix."""

    def __init__(self, typed: str) -> None:
        words = []
        for at, part in enumerate(_QUOTED.split(typed[:1000])):
            for stem, whole in query_words(part):
                is_prefix = at % 2 == 0 and whole.isalpha() and len(whole) >= _SHORTEST_PREFIX
                words.append(Word(stem, whole if is_prefix else None))
        self.words = list(dict.fromkeys(words))[:_MOST_WORDS]
        self._finders: dict[str, list[Word]] = {}

    def found_in(self, text: str) -> set[Word]:
        found, likely = set(), self._likely(text)
        for word, _ in self._hits(text, likely):
            found.add(word)
            if len(found) == len(likely):
                break
        return found

    def spans(self, text: str) -> list[Span]:
        """Where the words stand, in order. Those that touch are joined."""
        joined: list[Span] = []
        for start, end in sorted(span for _, span in self._hits(text, self._likely(text))):
            if joined and start <= joined[-1][1]:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        return joined

    def _likely(self, text: str) -> list[Word]:
        """A quick look that spares most texts from being cut into words."""
        folded = fold(text)
        return [word for word in self.words if word.stem.removesuffix("y") in folded]

    def _hits(self, text: str, likely: list[Word]) -> Iterator[tuple[Word, Span]]:
        for token in re.finditer(_TOKEN, text) if likely else ():
            if not token[1]:
                for word in self._finders_of(token[0]):
                    yield word, token.span()
                continue
            for word in likely:
                at = token.start() - 1
                while (at := text.find(word.stem, at + 1, token.end())) >= 0:
                    yield word, (at, at + len(word.stem))

    def _finders_of(self, token: str) -> list[Word]:
        if token not in self._finders:
            forms = query_words(token)
            self._finders[token] = [w for w in self.words if any(w.finds(*one) for one in forms)]
        return self._finders[token]
