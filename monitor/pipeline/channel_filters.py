"""What a channel with `min_importance`, `keywords` or `exclude_keywords` is told of a change.

The stored change stays whole. The filters are applied when a message becomes owed, and again when
it is sent, since the channel may have been missing from the file the first time.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from monitor.config.channels import BaseChannel
from monitor.domain.changes import ChangeUnit
from monitor.domain.clock import SystemClock
from monitor.domain.events import ChangeDetected, DigestReady, Event
from monitor.domain.summary import IMPORTANCES, PointSource, Summary, importance_of
from monitor.summary.summarizer import summarize
from monitor.summary.task import SummaryTask
from monitor.text.keywords import excerpt, find, texts_of, why_unwanted


@dataclass(frozen=True, slots=True)
class _Point:
    headline: str
    content: str
    urls: list[str]
    source: PointSource
    number: int | None
    """From 1, in the stored brief. A point that was quoted for this channel has none."""


def event_for(channel: BaseChannel, event: Event) -> Event | None:
    """None if the filters leave nothing to say. Health alerts always pass."""
    if isinstance(event, ChangeDetected):
        return change_for(channel, event)
    if isinstance(event, DigestReady) and (event.changes or event.held_back):
        digest = digest_for(channel, event)
        has_news = digest.changes or digest.held_back or digest.failing
        return digest if has_news or channel.send_empty else None
    return event


def digest_for(channel: BaseChannel, digest: DigestReady) -> DigestReady:
    changes = (change_for(channel, change) for change in digest.changes)
    held = (
        replace(one, headlines=_wanted_headlines(channel, one.headlines))
        for one in digest.held_back
    )
    return replace(
        digest,
        changes=tuple(filter(None, changes)),
        held_back=tuple(one for one in held if one.headlines),
    )


def _wanted_headlines(channel: BaseChannel, headlines: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        headline
        for headline in headlines
        if (not channel.keywords or find(channel.keywords, headline))
        and not find(channel.exclude_keywords, headline)
    )


def change_for(channel: BaseChannel, change: ChangeDetected) -> ChangeDetected | None:
    told = _narrowed(channel, change) if channel.keywords or channel.exclude_keywords else change
    enough = IMPORTANCES[IMPORTANCES.index(channel.min_importance) :]
    return told if told and told.summary.response.importance in enough else None


def _narrowed(channel: BaseChannel, change: ChangeDetected) -> ChangeDetected | None:
    points = list(_points_of(change.summary))
    wanted, kept = _chosen_units(channel, change)
    if not wanted:
        return None
    whole = [point for point in points if kept.issuperset(point.source.units)]
    rest = [point for point in whole if point.source.kind == "rest"]
    told = [point for point in whole if point.source.kind != "rest"]
    # A count is enough for what merely was not excluded, but a keyword's match must be seen.
    untold = wanted.difference(*(p.source.units for p in (told if channel.keywords else whole)))
    for point in _quoted(change, sorted(untold)):
        if point.source.kind != "rest":
            told.append(point)
        elif not rest:
            rest.append(point)
    if channel.keywords:
        matching = [point for point in told if wanted.intersection(point.source.units)]
        others = [point for point in told if wanted.isdisjoint(point.source.units)]
        told = [_with_reason(p, channel.keywords, change.units) for p in matching] + others
    return _retold(change, told + rest, kept, channel)


def _chosen_units(channel: BaseChannel, change: ChangeDetected) -> tuple[set[int], set[int]]:
    """The units that the channel asks for, and those together with the rest of their document."""
    summary = change.summary
    reasons = {
        at: why_unwanted(unit, channel.keywords, channel.exclude_keywords)
        for at, unit in enumerate(change.units)
    }
    if summary.held_back and not summary.irrelevant_because:
        # What is outside the subscription's goal stands behind no point.
        reasons = {at: reasons[at] for source in summary.sources for at in source.units}
    wanted = {at for at, reason in reasons.items() if reason is None}
    items = {at for source in summary.sources if source.kind == "item" for at in source.units}
    document = {at for at in reasons if at not in items and change.units[at].form != "item"}
    if wanted.isdisjoint(document):
        return wanted, wanted
    return wanted, wanted | {at for at in document if reasons[at] == "no keyword"}


def _points_of(summary: Summary) -> Iterator[_Point]:
    said = summary.response
    return map(_Point, said.key_points, said.content, said.url_list, summary.sources, count(1))


def _quoted(change: ChangeDetected, positions: Sequence[int]) -> Iterator[_Point]:
    """Points for units that the brief only counts, or tells together with unwanted ones."""
    if not positions:
        return
    units = [change.units[at] for at in positions]
    task = SummaryTask(units, page_title=change.source.title, language=change.summary.language)
    for point in _points_of(summarize(task, None, SystemClock())):
        behind = tuple(positions[at] for at in point.source.units)
        yield replace(point, source=replace(point.source, units=behind), number=None)


def _with_reason(point: _Point, keywords: Sequence[str], units: Sequence[ChangeUnit]) -> _Point:
    """The point with its keyword in sight."""
    if find(keywords, point.headline):
        return point
    texts = [point.content, *(text for at in point.source.units for text in texts_of(units[at]))]
    keyword, text = next((word, text) for text in texts if (word := find(keywords, text)))
    headline = f"[{keyword.strip('*')}] {point.headline}"
    content = headline if point.content == point.headline else point.content
    if text != point.content:
        content += f" (“{excerpt(keyword, text)}”)"
    return replace(point, headline=headline, content=content)


def _retold(
    change: ChangeDetected, points: Sequence[_Point], kept: Collection[int], channel: BaseChannel
) -> ChangeDetected:
    summary, said = change.summary, change.summary.response
    verdict, importance = said.verdict, said.importance
    if channel.keywords and not find(channel.keywords, verdict):
        verdict = points[0].headline
    if any(at not in kept for source in summary.sources for at in source.units):
        # Both may have come from a point that is now left out.
        verdict = points[0].headline
        highest = importance_of(max(point.source.importance for point in points))
        importance = min(importance, highest, key=IMPORTANCES.index)
    position = {at: index for index, at in enumerate(sorted(kept))}
    content = [point.content for point in points]
    response = said.model_copy(
        update={
            "key_points": [point.headline for point in points],
            "content": content,
            "url_list": [point.urls for point in points],
            "word_count": sum(map(str.isalnum, "".join(content))),
            "raw_response": None,
            "verdict": verdict,
            "importance": importance,
        }
    )
    sources = tuple(
        replace(point.source, units=tuple(position[at] for at in point.source.units))
        for point in points
    )
    held_back = _wanted_headlines(channel, summary.held_back)
    return replace(
        change,
        units=tuple(change.units[at] for at in position),
        summary=replace(summary, response=response, sources=sources, held_back=held_back),
        point_numbers=tuple(point.number for point in points),
    )
