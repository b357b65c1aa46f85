"""What a channel with `min_importance`, `keywords` or `exclude_keywords` is told of a change.

The stored change stays whole. The filters are applied when a message becomes owed, and again when
it is sent, since the channel may have been missing from the file the first time. Units that a
reader has marked as noise leave a digest in the same way as those with an excluded keyword.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

from monitor.config.channels import BaseChannel
from monitor.content.noise.lessons import as_unit
from monitor.domain.changes import ChangeUnit, Ignored, is_whole_page
from monitor.domain.events import ChangeDetected, DigestReady, Event, held_back_from
from monitor.domain.summary import IMPORTANCES, Importance, PointSource, importance_of, letters_in
from monitor.summary import brief, sites
from monitor.summary.stories import Story, find_stories
from monitor.text.keywords import excerpt, find, texts_of, why_unwanted
from monitor.text.links import page_name
from monitor.text.translation import Translator

UNFILTERED = BaseChannel()


@dataclass(frozen=True, slots=True)
class _Point:
    headline: str
    content: str
    urls: list[str]
    source: PointSource
    number: int | None = None
    """From 1, in the stored brief. A point that was quoted for this channel has none."""


def event_for(channel: BaseChannel, event: Event) -> Event | None:
    """None if the filters leave nothing to say. Health alerts always pass."""
    if isinstance(event, ChangeDetected):
        return change_for(channel, event)
    if isinstance(event, DigestReady):
        # Its subscriptions may also have been deleted while it waited.
        digest = digest_for(channel, event)
        has_news = digest.changes or digest.held_back or digest.failing or digest.doubt_count
        return digest if has_news or channel.send_empty else None
    return event


def digest_for(channel: BaseChannel, digest: DigestReady) -> DigestReady:
    changes = (
        change_for(channel, one, digest.marked.get(one.change_id, ())) for one in digest.changes
    )
    held = (
        replace(one, headlines=_wanted_headlines(channel, one.headlines))
        for one in digest.held_back
    )
    return replace(
        digest,
        changes=tuple(filter(None, changes)),
        held_back=tuple(one for one in held if one.headlines),
        marked={},
    )


def _wanted_headlines(channel: BaseChannel, headlines: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        headline
        for headline in headlines
        if (not channel.keywords or find(channel.keywords, headline))
        and not find(channel.exclude_keywords, headline, whole_words=True)
    )


def is_owed(channel: BaseChannel, change: ChangeDetected) -> bool:
    """A digest also lists what a goal held back, even if it wants nothing else of the change."""
    if change_for(channel, change):
        return True
    held = held_back_from([change]) if channel.digest and _is_important(channel, change) else ()
    return any(_wanted_headlines(channel, one.headlines) for one in held)


def wants_doubt(channel: BaseChannel, difference: Ignored) -> bool:
    """Like a change that has no summary yet, a doubtful difference is of medium importance."""
    if not difference.doubtful or channel.min_importance == "high":
        return False
    return why_unwanted(as_unit(difference), channel.keywords, channel.exclude_keywords) is None


def change_for(
    channel: BaseChannel, change: ChangeDetected, marked: Collection[int] = ()
) -> ChangeDetected | None:
    is_narrowed = channel.keywords or channel.exclude_keywords or marked
    told: ChangeDetected | None = change
    if is_narrowed and (change.lists_pages or is_whole_page(change.notices, change.units)):
        told = _pages_wanted(channel, change)
    elif is_narrowed:
        told = _narrowed(channel, change, marked)
    return told if told and _is_important(channel, told) else None


def _pages_wanted(channel: BaseChannel, change: ChangeDetected) -> ChangeDetected | None:
    """A page that came or went is told whole or not at all. Only its name can exclude it."""
    items = change.units if change.pages else [sites.as_item(change)]
    kept = [at for at, item in enumerate(items) if _wants_page(channel, item)]
    if not (kept and change.pages):
        return change if kept else None
    return sites.told_together(
        change, [change.pages[at] for at in kept], [items[at] for at in kept]
    )


def _wants_page(channel: BaseChannel, item: ChangeUnit) -> bool:
    is_excluded = find(channel.exclude_keywords, item.title or "", whole_words=True)
    return not (is_excluded or why_unwanted(item, channel.keywords, ()))


def _wants_return(channel: BaseChannel, change: ChangeDetected) -> bool:
    """Whether it is told that pages are back, even if it wants none of their edits."""
    sources = [page.source for page in change.pages] or [change.source]
    names = (ChangeUnit("added", title=page_name(one.url, one.title)) for one in sources)
    return "page_back" in change.notices and any(_wants_page(channel, one) for one in names)


def _is_important(channel: BaseChannel, change: ChangeDetected) -> bool:
    return _is_enough(channel, change.summary.response.importance)


def _is_enough(channel: BaseChannel, importance: Importance) -> bool:
    return IMPORTANCES.index(importance) >= IMPORTANCES.index(channel.min_importance)


def _narrowed(
    channel: BaseChannel, change: ChangeDetected, marked: Collection[int]
) -> ChangeDetected | None:
    wanted, kept = _chosen_units(channel, change, marked)
    heard = _heard_elsewhere(channel, change, wanted, kept)
    wanted -= heard
    if not (wanted or _wants_return(channel, change)):
        return None
    said, sources = change.summary.response, change.summary.sources
    points = list(map(_Point, said.key_points, said.content, said.url_list, sources, count(1)))
    stored = [point for point in points if point.source.kind != "rest"]
    told = [point for point in stored if kept.issuperset(point.source.units)]
    # A count is enough for what merely was not excluded, but a keyword's match must be seen.
    owed = wanted if channel.keywords or not told else wanted & _units(stored)
    owed = owed | (kept.intersection(change.told_elsewhere) - heard)
    told += _quoted(change, kept - _units(told), owed, is_told=bool(owed & _units(told)))
    told.sort(key=lambda point: (wanted.isdisjoint(point.source.units), -point.source.importance))
    # A match that is a trifle borrows no importance from the rest of its document.
    matching = [p for p in told if not (p.source.units and wanted.isdisjoint(p.source.units))]
    is_news = any(point.source.importance > 2 for point in matching)
    highest = max((point.source.importance for point in (told if is_news else matching)), default=1)
    stories = [point for point in told if point.source.kind == "story"][: brief.MOST_POINTS]
    told = [
        _with_reason(point, channel.keywords, change.units)
        for point in told
        if point.source.kind == "item" or point in stories
    ]
    if _units(told) == _units(stored) and kept >= _units(points):
        told += points[len(stored) :]
    else:
        told += _counted(change, kept - _units(told))
    return _retold(change, told, kept, channel, highest) if told else change


def _heard_elsewhere(
    channel: BaseChannel, change: ChangeDetected, wanted: set[int], kept: set[int]
) -> set[int]:
    """The units that another story tells, if that story gets through the channel's filters."""
    shared = kept.intersection(change.told_elsewhere)
    if wanted.isdisjoint(shared):
        return set()
    rank = max(story.rank for story in _stories(change, shared, Translator("en")))
    return shared if _is_enough(channel, importance_of(rank)) else set()


def _chosen_units(
    channel: BaseChannel, change: ChangeDetected, marked: Collection[int]
) -> tuple[set[int], set[int]]:
    """The units that the channel asks for, and those together with the rest of their document."""
    summary = change.summary
    reasons = {
        at: why_unwanted(unit, channel.keywords, channel.exclude_keywords)
        for at, unit in enumerate(change.units)
    }
    if summary.held_back and not summary.irrelevant_because:
        # What is outside the subscription's goal stands behind no point.
        reasons = {at: reasons[at] for source in summary.sources for at in source.units}
    reasons = {at: reason for at, reason in reasons.items() if at not in marked}
    wanted = {at for at, reason in reasons.items() if reason is None}
    items = {at for source in summary.sources if source.kind == "item" for at in source.units}
    document = {at for at in reasons if at not in items and change.units[at].form != "item"}
    if wanted.isdisjoint(document):
        return wanted, wanted
    return wanted, wanted | {at for at in document if reasons[at] == "no keyword"}


def _units(points: Iterable[_Point]) -> set[int]:
    return {at for point in points for at in point.source.units}


def _stories(change: ChangeDetected, positions: set[int], t: Translator) -> list[Story]:
    """Those of some units, which keep their positions in the whole change."""
    ordered = sorted(positions)
    found = find_stories([change.units[at] for at in ordered], t) if ordered else []
    return [replace(story, units=tuple(ordered[at] for at in story.units)) for story in found]


def _quoted(
    change: ChangeDetected, untold: set[int], owed: set[int], *, is_told: bool
) -> list[_Point]:
    """Points for owed units that the brief only counts, or tells together with unwanted ones."""
    if owed.isdisjoint(untold):
        return []
    t, points = Translator(change.summary.language), []
    ranks = {at: one.importance for one in change.summary.sources[::-1] for at in one.units}
    stories = [story for story in _stories(change, untold, t) if owed.intersection(story.units)]
    for story in brief.worth_telling(stories):
        # A model may have seen more in it than a quotation shows.
        rank = max(story.rank, *(ranks.get(at, 1) for at in story.units))
        if rank > 2 or story.kind == "item" or not is_told:
            point = brief.quotation(story, t, rank)
            source = PointSource(story.units, rank, True, "item" if point.is_item else "story")
            urls = brief.links(change.units, story.units)
            points.append(_Point(point.headline, point.text, urls, source))
    return points


def _counted(change: ChangeDetected, untold: set[int]) -> list[_Point]:
    t = Translator(change.summary.language)
    if not (stories := _stories(change, untold, t)):
        return []
    point = brief.closing(stories, t)
    return [_Point(point.headline, point.text, [], PointSource(point.units, 1, True, "rest"))]


def _with_reason(point: _Point, keywords: Sequence[str], units: Sequence[ChangeUnit]) -> _Point:
    """The point with its keyword in sight, if it has one."""
    texts = [point.content, *(text for at in point.source.units for text in texts_of(units[at]))]
    found = next(((word, text) for text in texts if (word := find(keywords, text))), None)
    if found is None or find(keywords, point.headline):
        return point
    keyword, text = found
    headline = f"[{keyword.strip('*')}] {point.headline}"
    content = headline if point.content == point.headline else point.content
    if text != point.content:
        content += f" (“{excerpt(keyword, text)}”)"
    return replace(point, headline=headline, content=content)


def _retold(
    change: ChangeDetected,
    points: Sequence[_Point],
    kept: Collection[int],
    channel: BaseChannel,
    highest: int,
) -> ChangeDetected:
    summary, said = change.summary, change.summary.response
    verdict = said.verdict
    if channel.keywords and not find(channel.keywords, verdict):
        verdict = points[0].headline
    if any(at not in kept for source in summary.sources for at in source.units):
        # It may have come from a point that is now left out.
        verdict = points[0].headline
    # The stored importance leaves out what another story tells.
    most = "high" if change.told_elsewhere else said.importance
    importance = min(most, importance_of(highest), key=IMPORTANCES.index)
    position = {at: index for index, at in enumerate(sorted(kept))}
    content = [point.content for point in points]
    response = said.model_copy(
        update={
            "key_points": [point.headline for point in points],
            "content": content,
            "url_list": [point.urls for point in points],
            "word_count": letters_in(content),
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
        told_elsewhere=(),
    )
