"""A summary's points, as a change's page lays them out."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from monitor.domain.changes import ChangeUnit
from monitor.domain.summary import PointSource, Summary

_SHOWN_AT_FIRST = {"story": 8, "item": 50, "rest": 3}
_MOST_UNITS_IN_PLACE = 12
_OPENING = 60


@dataclass(frozen=True, slots=True)
class Point:
    number: int
    """From 1, as in the anchor `#point-N`."""
    headline: str
    detail: str
    """Empty when the headline says it all."""
    urls: list[str]
    source: PointSource
    is_folded: bool
    redline: list[tuple[int, ChangeUnit]]
    """Its units, by position, if they open under it. Otherwise it links to them."""


def points_of(summary: Summary, units: Sequence[ChangeUnit]) -> list[Point]:
    said, points, seen = summary.response, [], Counter[str]()
    for n, headline in enumerate(said.key_points):
        source = summary.sources[n] if n < len(summary.sources) else PointSource(())
        seen[source.kind] += 1
        is_folded = seen[source.kind] > _SHOWN_AT_FIRST[source.kind]
        opens = (
            source.kind == "story" and not is_folded and len(source.units) <= _MOST_UNITS_IN_PLACE
        )
        redline = [(at, units[at]) for at in sorted(source.units) if opens and at < len(units)]
        # A quoted headline is cut from its text, so the reader needs only that.
        shown = said.content[n] if source.extracted and source.kind != "item" else headline
        detail = beyond(said.content[n], shown)
        urls = said.url_list[n][: 1 if source.kind == "item" else None]
        points.append(Point(n + 1, shown, detail, urls, source, is_folded, redline))
    return points


def opens_with(verdict: str, headline: str) -> bool:
    """Only the opening is compared, as a verdict may cut a long headline short."""
    return verdict.startswith(headline[:_OPENING].rstrip(" .。…"))


def beyond(text: str, said: str) -> str:
    """What `text` adds to `said`, with which it may begin."""
    if text.strip(" .。…") in said:
        return ""
    repeated = re.match(rf"{re.escape(said)}(?:[:.] | [—–] |[：。]|——)", text)
    return text[repeated.end() :] if repeated else text
