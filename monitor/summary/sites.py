"""Briefs for a site: pages that came or went, and pages that share an edit with others."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from monitor.domain.changes import ChangeUnit, Notice, Shared, edit_of, page_notice
from monitor.domain.events import ChangeDetected, StoryPage
from monitor.domain.summary import IMPORTANCES, PointSource, Summary, importance_of, letters_in
from monitor.summary import brief
from monitor.summary.edits import unnumbered
from monitor.summary.excerpts import excerpt
from monitor.summary.quoting import place_of
from monitor.summary.stories import Story, find_stories
from monitor.summary.task import SummaryTask
from monitor.text.links import URL, page_name
from monitor.text.sentences import clip, sentences, tidy, width
from monitor.text.translation import Translator

_MOST_PAGES = 20
# Widths, in letters.
_NAME, _OPENING, _SENTENCE, _QUOTE = 100, 240, 60, 220

Write = Callable[[SummaryTask], Summary]
"""Gives the usual brief of a task's units."""


class _Point(NamedTuple):
    headline: str
    content: str
    urls: list[str]
    source: PointSource


def of_whole_page(task: SummaryTask, write: Write, t: Translator, *, has_model: bool) -> Summary:
    """It opens with what became of the page. The text of one that came or went is no edit."""
    notice, links = page_notice(task.notices), [task.page_url] if task.page_url else []
    headline = _headline(notice, clip(page_name(task.page_url or "", task.page_title), _NAME), t)
    if notice == "page_back":
        # Whoever was told that it had gone is told of its return, whatever the goal.
        edits = write(replace(task, goal=None))
        if task.page_count > 1:
            headline, links = many_pages(notice, task.page_count, t), []
        state = "" if task.units else t.gettext("Its text is unchanged.")
        first = _Point(
            headline, _dashed(headline, state, t), links, PointSource((), 3, True, "item")
        )
        verdict = _dashed(headline, edits.response.verdict, t)
        return _retold(edits, [first, *_points(edits)], verdict)

    main = [at for at, unit in enumerate(task.units) if unit.in_main]
    units = [_as_prose(task.units[at]) for at in main]
    asks = has_model and notice == "page_added"
    written = write(replace(task, units=units if asks else ()))
    points = [point for point in _points(written, main) if not point.source.extracted]
    opening, stories = _opening(task.units), find_stories(units, t)
    ranks = [point.source.importance for point in points]
    # A long page has a weighty sentence by chance, so it takes more than it does in an edit.
    is_long = sum(brief.word_count(unit.new or "") for unit in units) > brief.MOST_WORDS
    rank = max([3, *(ranks or (story.rank - is_long for story in stories))])
    points = (points or _weightiest(stories, main, opening, links, t))[
        : brief.MOST_POINTS_OF_A_PAGE
    ]
    if notice == "page_gone":
        opening, points = opening and t.gettext("It said: “{text}”", text=opening), []
    elif not task.units:
        opening = t.gettext("It has no text that could be read.")
    whole = PointSource(tuple(range(len(task.units))), rank, True, "item")
    points = [
        p._replace(source=replace(p.source, importance=min(p.source.importance, rank)))
        for p in points
    ]
    first = _Point(headline, _dashed(headline, opening, t), links, whole)
    method = "extract" if all(point.source.extracted for point in points) else "mixed"
    return _retold(replace(written, held_back=()), [first, *points], headline, method=method)


def of_a_file(task: SummaryTask, plain: Summary, t: Translator) -> Summary:
    name = clip(page_name(task.page_url or ""), _NAME)
    headline = t.gettext("File changed: {name}", name=name)
    content = _dashed(headline, t.gettext("Its text could not be compared."), t)
    point = _Point(headline, content, [*task.units[0].urls], PointSource((0,), 3, True, "item"))
    return _retold(plain, [point], headline)


def _headline(notice: Notice | None, name: str, t: Translator) -> str:
    if notice == "page_added":
        return t.gettext("New page: {name}", name=name)
    if notice == "page_gone":
        return t.gettext("Page gone: {name}", name=name)
    return t.gettext("Page is back: {name}", name=name)


def many_pages(notice: Notice | None, n: int, t: Translator) -> str:
    if notice == "page_added":
        return t.ngettext("{n:,} new page", "{n:,} new pages", n=n)
    if notice == "page_gone":
        return t.ngettext("{n:,} page is gone", "{n:,} pages are gone", n=n)
    if notice == "page_back":
        return t.ngettext("{n:,} page is back", "{n:,} pages are back", n=n)
    return t.gettext("The same edit on {n:,} pages", n=n)


def _dashed(headline: str, text: str, t: Translator) -> str:
    return t.gettext("{title} — {text}", title=headline, text=text) if text else headline


def _as_prose(unit: ChangeUnit) -> ChangeUnit:
    """What a page says. Its lists are no news item by item."""
    form = "text" if unit.form == "item" else unit.form
    return replace(unit, kind="added", old=None, new=unit.new or unit.old, form=form)


def _opening(units: Sequence[ChangeUnit]) -> str:
    """The first sentences of the main text, past any headings, dates and bylines."""
    body = [unit for unit in units if unit.in_main and unit.form != "heading"] or units
    texts = [tidy(URL.sub("…", (unit.new or unit.old or "")[:2000])) for unit in body[:20]]
    start = next((at for at, text in enumerate(texts) if _is_prose(text)), None)
    first, *others = sentences(" · ".join(texts) if start is None else texts[start])
    for sentence in others:
        if width(first + sentence) > _OPENING:
            break
        first += sentence
    return clip(first.strip(), _OPENING)


def _is_prose(text: str) -> bool:
    return width(text) >= _SENTENCE and len(sentences(f"{text} ")) > 1


def _weightiest(
    stories: Sequence[Story],
    positions: Sequence[int],
    said: str,
    links: list[str],
    t: Translator,
) -> list[_Point]:
    points = []
    for story in [one for one in stories if one.rank > 3][: brief.MOST_POINTS_OF_A_PAGE]:
        text, place = excerpt(URL.sub("…", story.lead.text), _QUOTE), place_of(story.lead)
        text = t.labelled(place, text) if place and place != text else text
        source = PointSource(tuple(positions[at] for at in story.units), story.rank, True)
        if story.lead.text[:_SENTENCE] not in said or story.rank > 4:
            points.append(_Point(text, text, links, source))
    return points


def as_item(change: ChangeDetected) -> ChangeUnit:
    """A whole page as one unit: its gist on the first line, and then all of its text."""
    source, units, notices = change.source, change.units, change.notices
    weighty = [
        point.headline for point in _points(change.summary)[1:2] if point.source.importance > 3
    ]
    gist = tidy(weighty[0]) if weighty else _opening(units) if units else ""
    text = "\n".join([gist, *(unit.new or unit.old or "" for unit in units)])
    name = clip(page_name(source.url, source.title), _NAME)
    if "page_gone" in notices:
        return ChangeUnit("deleted", text, None, (source.url,), title=name, form="item")
    return ChangeUnit("added", None, text, (source.url,), title=name, form="item")


def told_together(
    first: ChangeDetected, pages: Sequence[StoryPage], items: Sequence[ChangeUnit]
) -> ChangeDetected:
    """Many pages that came or went, with one unit each. The weightiest are named."""
    t, n, notice = Translator(first.summary.language), len(pages), page_notice(first.notices)
    verdict = many_pages(notice, n, t)
    ranks = [IMPORTANCES.index(page.importance) + 2 for page in pages]
    titles = Counter(item.title for item in items)
    order, points = sorted(range(n), key=lambda at: -ranks[at]), []
    for at in order[:_MOST_PAGES]:
        item = items[at]
        opening = (item.new or "").partition("\n")[0]
        name, source = item.title or "", PointSource((at,), ranks[at], True, "item")
        if titles[name] > 1:
            name += f" ({clip(page_name(item.urls[0]), _NAME)})"
        points.append(_Point(name, _dashed(name, opening, t), [*item.urls], source))
    if rest := tuple(order[_MOST_PAGES:]):
        text = t.ngettext("{n:,} more page", "{n:,} more pages", n=len(rest))
        points.append(_Point(text, text, [], PointSource(rest, 1, True, "rest")))
    summary = replace(first.summary, irrelevant_because=None, held_back=())
    return replace(
        first,
        units=tuple(items),
        summary=_retold(summary, points, verdict, method="extract", raw_response=None),
        point_numbers=(None,) * len(points),
        pages=tuple(pages),
        lists_pages=True,
    )


def with_own_edit_first(task: SummaryTask, write: Write, t: Translator) -> Summary:
    """What only this page has gets a brief to itself, so that nothing shared can crowd it out."""
    told, common = task.shared.told, task.shared.untold
    own = sorted({*range(len(task.units))} - {*told, *common})
    parts = [
        (write(replace(task, units=[task.units[at] for at in some], shared=Shared())), some)
        for some in (own, common)
        if some
    ]
    wanted = [part for part in parts if not part[0].irrelevant_because] or parts[:1]
    wanted.sort(key=lambda part: -IMPORTANCES.index(part[0].response.importance))
    points = [point for summary, some in wanted for point in _points(summary, some)]
    for at, point in enumerate(points):
        if point.source.kind == "story" and point.source.units[0] in common:
            marked = (t.gettext("On other pages too: {text}", text=text) for text in point[:2])
            points[at] = point._replace(headline=next(marked), content=next(marked))
    points.sort(key=lambda point: point.source.kind == "rest")
    leading = wanted[0][0]
    verdict = leading.response.verdict
    if told:
        stories = find_stories([placeless(task.units[at]) for at in told], t)
        headline = t.gettext("Also changed as on other pages")
        text = t.labelled(headline, brief.verdict(stories, brief.quoted(stories, t), t))
        links = [task.page_url] if task.page_url else []
        points.append(_Point(headline, text, links, PointSource(told, 1, True, "rest")))
        if leading.response.importance == "low" and stories[0].rank > 2:
            verdict = text  # Its own would say that only trifles changed.
    failed = next(
        (one.response for one, _ in parts if one.response.error_message), leading.response
    )
    methods = {one.response.method for one, _ in wanted}
    return _retold(
        replace(leading, held_back=tuple(text for one, _ in parts for text in one.held_back)),
        points,
        verdict,
        status=failed.status,
        error_message=failed.error_message,
        method=methods.pop() if len(methods) == 1 else "mixed",
    )


def as_on_all(units: Sequence[ChangeUnit], others: Sequence[ChangeUnit]) -> list[ChangeUnit]:
    """These units without the places and links that the same edits do not have on another page."""
    theirs, common = {edit_of(unit): unit for unit in others}, []
    for unit in units:
        other = theirs.get(edit_of(unit), unit)
        if place_names(unit) != place_names(other):
            unit = placeless(unit)
        urls = tuple(url for url in unit.urls if url in other.urls)
        common.append(replace(unit, urls=urls))
    return common


def with_own_marked(summary: Summary, own: Collection[int], page: str, t: Translator) -> Summary:
    """A story's brief names its first page where it quotes what not all of the others have."""
    points, said = _points(summary), summary.response
    verdict, page = said.verdict, clip(page, _NAME)
    for at, point in enumerate(points):
        if point.source.units and all(unit in own for unit in point.source.units):
            headline, content = (
                t.gettext("{text} (on “{page}”)", text=text, page=page) for text in point[:2]
            )
            verdict = headline if verdict == point.headline else verdict
            headline = point.headline if point.source.kind == "rest" else headline
            points[at] = point._replace(headline=headline, content=content)
    return _retold(summary, points, verdict, importance=said.importance)


def borrowed(summary: Summary, units: Sequence[ChangeUnit], task: SummaryTask) -> Summary | None:
    """The brief of `units`, for the same edit on another page; unless it would be wrong there."""
    positions = {edit_of(unit): at for at, unit in enumerate(task.units)}
    if positions.keys() != {*map(edit_of, units)}:
        return None
    moved = [positions[edit_of(unit)] for unit in units]
    said = " ".join([summary.response.verdict, *summary.response.content])
    for unit, at in zip(units, moved, strict=True):
        if any(name in said for name in {*place_names(unit)} - {*place_names(task.units[at])}):
            return None
    page = [task.page_url] if task.page_url else []
    points = [
        point._replace(urls=brief.links(task.units, point.source.units) or page)
        for point in _points(summary, moved)
    ]
    return _retold(summary, points, summary.response.verdict, raw_response=None)


def placeless(unit: ChangeUnit) -> ChangeUnit:
    return replace(unit, heading=None, sections=(), lead_in=edit_of(unit).lead_in)


def place_names(unit: ChangeUnit) -> tuple[str, ...]:
    """Without clause numbers, which differ from page to page."""
    headings = (unnumbered(one, is_heading=True) for one in (*unit.sections, unit.heading))
    return tuple(filter(None, (*headings, unit.lead_in)))


def _points(summary: Summary, positions: Sequence[int] | None = None) -> list[_Point]:
    """`positions` says where the summary's units stand in the whole change."""
    said, sources = summary.response, summary.sources
    if positions is not None:
        sources = tuple(
            replace(one, units=tuple(positions[at] for at in one.units)) for one in sources
        )
    return list(map(_Point, said.key_points, said.content, said.url_list, sources))


def _retold(summary: Summary, points: Sequence[_Point], verdict: str, **more: Any) -> Summary:
    said = {
        "key_points": [point.headline for point in points],
        "content": [point.content for point in points],
        "url_list": [point.urls for point in points],
        "word_count": letters_in(point.content for point in points),
        "verdict": verdict,
        "importance": importance_of(max(point.source.importance for point in points)),
    }
    response = summary.response.model_copy(update=said | more)
    return replace(summary, response=response, sources=tuple(point.source for point in points))
