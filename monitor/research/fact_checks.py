"""Whether a document bears out a fact that a model says it has."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from monitor.text import grounding
from monitor.text.language import is_chinese, needs_translation
from monitor.text.markdown import as_line
from monitor.text.sentences import tidy
from monitor.text.terms import content_terms, fold

Fact = tuple[int, str]
"""A document's number, and what it says."""

_LEAST_SHARE = 0.5


class _Source:
    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def figures(self) -> grounding.Evidence:
        return grounding.Evidence(self._text)

    @cached_property
    def terms(self) -> set[str]:
        return content_terms(self._text)

    @cached_property
    def folded(self) -> str:
        return fold(tidy(self._text))


class FactChecker:
    def __init__(self, query: str, documents: Sequence[str], language: str | None) -> None:
        self._asked = content_terms(query)
        self._sources = {str(n): _Source(text) for n, text in enumerate(documents, 1)}
        self._language = language or "en"
        self.refused: set[str] = set()

    def checked(self, claimed: dict[str, Any]) -> Fact | None:
        number, text = str(claimed.get("document_index")).strip(), claimed["extracted_info"]
        fact = tidy(str(text)) if isinstance(text, str | int | float) else ""
        source = self._sources.get(number)
        if source and fold(fact) not in source.folded:
            fact = as_line(fact)
        if not fact:
            return None
        if (
            source is None
            or source.figures.unsupported(fact)
            or not (self._shares_words(fact, source) or self._translates(fact, claimed, source))
        ):
            self.refused.add(fact)
            return None
        return int(number), fact

    def _shares_words(self, fact: str, source: _Source) -> bool:
        """A fact repeats the query, so the words that it adds to the query are weighed too."""
        terms = content_terms(fact)
        return bool(terms) and all(
            len(part & source.terms) >= len(part) * _LEAST_SHARE
            for part in (terms, terms - self._asked)
        )

    def _translates(self, fact: str, claimed: dict[str, Any], source: _Source) -> bool:
        """Words cannot be compared across languages, so the original must be quoted."""
        quote = tidy(str(claimed.get("quote") or ""))
        differs = is_chinese(fact) != is_chinese(quote) or needs_translation(quote, self._language)
        return bool(quote) and differs and fold(quote) in source.folded
