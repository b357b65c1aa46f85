"""Chooses what a brief tells, counts the rest, and gives the verdict."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from monitor.domain.changes import ChangeUnit
from monitor.summary.edits import section_of, unnumbered
from monitor.summary.quoting import as_name, quote
from monitor.summary.stories import Story
from monitor.summary.task import SummaryTask
from monitor.summary.vocabulary import TOPICS, size, terms
from monitor.text.links import URL
from monitor.text.sentences import HEADLINE, UNSPACED, clip, tidy, width
from monitor.text.translation import Translator

MOST_POINTS, MOST_WORDS, MOST_ITEMS = 7, 350, 200
MOST_POINTS_OF_A_PAGE = 3
"""For one that is new as a whole."""

_MOST_TRIFLES, _MOST_SECTIONS, _MOST_TOPICS = 3, 3, 3
_CLOSING_WORDS, _VERDICT_WORDS = 32, 38
_BROAD, _SCRAP, _MOST_LINKS = 20, 8, 20
# Letters for a quotation.
_ROOM, _SMALL_ROOM = 400, 260


@dataclass(frozen=True, slots=True)
class Point:
    headline: str
    text: str
    stories: tuple[Story, ...]
    rank: int
    is_quoted: bool = False

    @property
    def units(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(unit for story in self.stories for unit in story.units))

    @property
    def is_item(self) -> bool:
        return all(story.kind == "item" for story in self.stories)


def quoted(stories: Sequence[Story], t: Translator) -> list[Point]:
    """The points of a brief without a model."""
    points: list[Point] = []
    for story in worth_telling(stories):
        point = quotation(story, t, story.rank)
        if story.kind == "item" or all(point.text != other.text for other in points):
            points.append(point)
    if points and all(story.is_stamp for story in stories):
        text = t.gettext("Only a date line changed. {text}", text=points[0].headline)
        return [replace(points[0], headline=text, text=text, stories=tuple(stories))]
    return points


def quotation(story: Story, t: Translator, rank: int, room: int = _ROOM) -> Point:
    return Point(*quote(story, room, t), (story,), rank, is_quoted=True)


def headlines(stories: Sequence[Story], t: Translator) -> tuple[str, ...]:
    news = [story for story in stories if story.rank > 2] or stories[:_MOST_TRIFLES]
    return tuple(quote(story, _SMALL_ROOM, t)[0] for story in news[:MOST_ITEMS])


def links(units: Sequence[ChangeUnit], positions: Iterable[int]) -> list[str]:
    return list(dict.fromkeys(url for at in positions for url in units[at].urls))[:_MOST_LINKS]


def with_article(point: Point, task: SummaryTask, t: Translator) -> Point:
    """A quoted item goes on with the opening of the article behind it."""
    article = point.is_quoted and point.is_item and task.article_of(point.stories[0].lead.unit)
    if not article:
        return point
    opening = clip(tidy(URL.sub("…", article[:2000])), _SMALL_ROOM)
    return replace(point, text=t.gettext("{title} — {text}", title=point.headline, text=opening))


def worth_telling(stories: Sequence[Story]) -> list[Story]:
    """What a brief without a model tells. Trifles are told only when there is nothing else."""
    items = [story for story in stories if story.kind == "item"][:MOST_ITEMS]
    edits = [story for story in stories if story.kind not in ("item", "counted")]
    news = [story for story in edits if _is_news(story, bool(items))]
    if len(news) > _MOST_TRIFLES and news[0].rank > 3:
        news = [story for story in news if not _is_scrap(story)]
    if not (news or items):
        dated = [story for story in edits if story.rank > 2]
        news = dated or [story for story in edits if not story.is_stamp][:_MOST_TRIFLES] or edits
    chosen = {*items, *news[:MOST_POINTS]}
    return [story for story in stories if story in chosen]


def fitted(points: Sequence[Point], t: Translator) -> list[Point]:
    """Within the caps, from the last point up: quotations get shorter, then only their headlines
    are left, and then points go. Items are free.
    """
    edits = [point for point in points if not point.is_item][:MOST_POINTS]
    told = dict(zip(edits, edits, strict=True))
    quotes = [point for point in reversed(edits[1:]) if point.is_quoted]
    for point in quotes:
        if _words(told.values()) > MOST_WORDS - _CLOSING_WORDS:
            told[point] = quotation(point.stories[0], t, point.rank, _SMALL_ROOM)
    for point in quotes[:-1]:
        if _words(told.values()) > MOST_WORDS - _CLOSING_WORDS:
            told[point] = replace(point, text=point.headline)
    while len(told) > 1 and _words(told.values()) > MOST_WORDS - _CLOSING_WORDS:
        told.popitem()
    return [told.get(point, point) for point in points if point.is_item or point in told]


def closing(rest: Sequence[Story], t: Translator) -> Point:
    """One point that counts what is not told, and says where it lies."""
    others = [story for story in rest if not story.is_stamp]
    n = len(others)
    if not others:
        headline = t.gettext("A date line changed too")
        dated = quote(max(rest, key=lambda story: story.weight), _SMALL_ROOM, t)[0]
        text = t.labelled(headline, clip(dated, HEADLINE))
        return Point(headline, text, tuple(rest), 1, is_quoted=True)
    if all(story.lead.unit.form == "item" and not story.lead.new for story in others):
        headline, others = (
            t.ngettext("{n:,} item left the list", "{n:,} items left the list", n=n),
            [],
        )
    elif all(s.rank <= 2 and s.lead.old and s.lead.new and s.kind != "counted" for s in others):
        headline = t.ngettext("{n:,} more change of wording", "{n:,} more changes of wording", n=n)
    else:
        headline = t.ngettext("{n:,} more change", "{n:,} more changes", n=n)
    named = [pair for pair in Counter(_sections(others)).most_common() if pair[0]][:_MOST_SECTIONS]
    parts = [t.gettext("{n:,} in “{section}”", n=count, section=name) for name, count in named]
    if elsewhere := n - sum(count for _, count in named):
        parts.append(t.gettext("{n:,} elsewhere", n=elsewhere))
    text = t.labelled(headline, t.pgettext("in a list", ", ").join(parts)) if named else headline
    if len(parts) == len(named) == 1:
        text = t.gettext("{changes}, in “{section}”", changes=headline, section=named[0][0])
    return Point(headline, text, tuple(rest), 1, is_quoted=True)


def verdict(stories: Sequence[Story], points: Sequence[Point], t: Translator) -> str:
    """One sentence on the whole change. With a single piece of news, that is its headline."""
    first = points[0].headline
    while word_count(first) > _VERDICT_WORDS:
        first = clip(first, width(first) * 4 // 5)
    items = sum(story.kind == "item" for story in stories)
    edits = [story for story in stories if story.kind != "item" and _is_news(story, bool(items))]
    weighty = (
        point.stories[0]
        for point in points
        if point.rank > 3 and not point.is_item and points[0].is_quoted
    )
    topics = dict.fromkeys(TOPICS[name][1] for story in weighty for name in story.topics[:1])
    if len(edits) > 1 and len(topics) > 1:
        *others, last = map(t.gettext, list(topics)[:_MOST_TOPICS])
        opening = t.pgettext("of words", ", ").join(others)
        listed = t.gettext("{first} and {last}", first=opening, last=last)
        if len(edits) > _BROAD:
            return t.gettext("A broad revision, mainly about {topics}.", topics=listed)
        return t.gettext("The changes concern {topics}.", topics=listed)
    if items > 1 and points[0].is_item:
        title = clip(tidy(points[0].stories[0].lead.unit.title) or first, HEADLINE)
        return t.gettext("{n:,} new items, among them “{title}”.", n=items, title=title)
    if items + len(edits) > 1:
        more = sum(not story.is_stamp for story in stories) - 1
        return t.ngettext(
            "{text} (and {n:,} more change)", "{text} (and {n:,} more changes)", n=more, text=first
        )
    if (
        points[0].rank <= 2
        and sum(not s.is_stamp for s in stories) > 1
        and stories[-1].kind != "counted"
    ):
        return t.gettext("Only wording, links or layout changed.")
    return first if word_count(first) >= 3 else t.gettext("One change: {text}", text=first)


def _is_news(story: Story, among_items: bool) -> bool:
    """Items leave a listing because new ones came."""
    is_displaced = among_items and story.lead.is_whole_item
    return story.rank > (3 if is_displaced else 2) and not story.is_stamp


def _is_scrap(story: Story) -> bool:
    """A few words about nothing of consequence, such as one line of an address."""
    is_short = max(size(terms(f"{edit.old} {edit.new}")) for edit in story.edits) <= _SCRAP
    is_bare = not (story.lead.is_record or story.lead.label or story.lead.unit.lead_in)
    return story.rank == 3 and is_short and is_bare and not story.topics


def _sections(stories: Sequence[Story]) -> list[str]:
    """The outermost heading of each, less any that all of them stand under."""
    paths = [[*story.lead.unit.sections, section_of(story.lead.unit)] for story in stories]
    names = {name: as_name(unnumbered(name, is_heading=True)) for name in {*chain(*paths)}}
    paths = [[names[name] for name in path] for path in paths]
    while len({path[0] for path in paths if path[0]}) == 1 and any(path[1:] for path in paths):
        paths = [path[1:] or [""] for path in paths]
    return [path[0] for path in paths]


def word_count(text: str) -> int:
    """Two Chinese characters count as one."""
    return len(re.findall(rf"[{UNSPACED}]{{1,2}}|[^\s\w]*[^\W{UNSPACED}][^\s{UNSPACED}]*", text))


def _words(points: Iterable[Point]) -> int:
    return sum(word_count(f"{point.headline} {point.text}") for point in points)
