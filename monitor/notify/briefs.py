"""One change's brief, as the rows that alerts and digests are made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from monitor.domain.changes import Notice, is_of_a_file, page_notice
from monitor.domain.events import ChangeDetected, HeldBack, Source
from monitor.domain.summary import PointSource, SummaryResponse
from monitor.notify.report import Link, Row, Section
from monitor.notify.text import change_url, clip, linkable, links_of, one_line, short, shown_name
from monitor.text.links import page_name
from monitor.text.messages import translated
from monitor.text.terms import query_terms
from monitor.text.translation import Translator

_HEADLINE, _DETAIL, _LINKS = 300, 1200, 3
_REPEATED, _START = 0.8, 40
_PAGE, _PAGES_NAMED = 60, 3
_HELD_HEADLINES, _HELD_LETTERS = 60, 100


@dataclass(frozen=True, slots=True, eq=False)
class Point:
    change: ChangeDetected
    number: int
    """From 0."""
    source: PointSource
    headline: str
    detail: str
    """What the point says beyond its headline."""
    links: tuple[Link, ...]
    """Without the watched page itself, unless that came or went."""
    redline: str | None

    @property
    def is_item(self) -> bool:
        return self.source.kind == "item"

    @property
    def only_quotes_more(self) -> bool:
        """The detail is the passage from which the headline was cut."""
        return self.source.extracted and not self.is_item


def name_of(source: Source) -> str:
    """The subscription's. For a site's page, that is the site's."""
    return shown_name(source.name, None if source.site else source.title)


def name_with_pages(
    source: Source, notices: Sequence[Notice], page_count: int, t: Translator, room: int = 80
) -> str:
    """With the page of a site that was edited. One that came or went is named by its brief."""
    names = [name_of(source)]
    if source.site and not page_notice(notices):
        several = t.ngettext("{n:,} page", "{n:,} pages", n=page_count)
        names.append(several if page_count else _page_name(source))
    return " › ".join(clip(name, room) for name in names)


def full_name(change: ChangeDetected, t: Translator, room: int = 80) -> str:
    return name_with_pages(change.source, change.notices, len(change.pages), t, room)


def _page_name(source: Source, *, by_title: bool = True) -> str:
    return short(page_name(source.url, source.title if by_title else None), _PAGE)


def pages_row(change: ChangeDetected, t: Translator) -> Row:
    """Names the page that was edited, or the first few."""
    if not change.pages:
        return Row("page", _page_name(change.source), url=linkable(change.source.url))
    sources = [page.source for page in change.pages[:_PAGES_NAMED]]
    # Some sites give all their pages one title.
    has_titles = len({one.title for one in sources}) == len(sources)
    links = tuple(
        Link(_page_name(one, by_title=has_titles), url)
        for one in sources
        if (url := linkable(one.url))
    )
    if len(change.pages) > len(links):
        text = t.gettext("The same edit on {n:,} pages, among them", n=len(change.pages))
    else:
        text = t.gettext("The same edit on {n:,} pages", n=len(change.pages))
    return Row("page", text, links=links)


def page_of(source: Source) -> Link | None:
    return next(iter(links_of([source.url])), None)


def home_of(source: Source) -> Link | None:
    """For a site's page, the site."""
    return next(iter(links_of([source.site or source.url])), None)


def points_of(change: ChangeDetected, public_url: str | None) -> list[Point]:
    said, whole = change.summary.response, change_url(public_url, change.change_id)
    on_page = change.point_numbers or range(1, len(said.key_points) + 1)
    points = []
    for number, source in enumerate(change.summary.sources):
        headline, text = one_line(said.key_points[number]), one_line(said.content[number])
        is_page = source.kind == "item" and page_notice(change.notices)
        urls = [url for url in said.url_list[number] if is_page or url != change.source.url]
        links = links_of(urls[:_LINKS])
        if is_page:
            links = tuple(
                replace(one, label=short(page_name(one.url or ""), _PAGE)) for one in links
            )
        points.append(
            Point(
                change,
                number,
                source,
                short(headline or text, _HEADLINE),
                short(_beyond(headline, text), _DETAIL),
                links,
                f"{whole}#point-{on_page[number]}" if whole and on_page[number] else whole,
            )
        )
    return points


def _beyond(headline: str, text: str) -> str:
    if not headline or text.rstrip(".。") in headline:
        return ""
    rest = text.removeprefix(headline)
    if rest != text and rest.startswith((". ", "。", ": ", "：", " — ", "——", " | ", " · ")):
        return rest[1:].lstrip(" —|·")
    return text


def _repeats(verdict: str, point: Point) -> bool:
    # Without a model, a verdict may be the start of a headline with a count.
    if point.source.extracted and point.headline[:_START] in verdict:
        return True
    terms = set(query_terms(verdict))
    return len(terms.intersection(query_terms(point.headline))) >= len(terms) * _REPEATED


def verdict_of(change: ChangeDetected, points: Sequence[Point]) -> str:
    """Nothing where it would say a headline twice."""
    verdict = short(change.summary.response.verdict, _HEADLINE)
    if page_notice(change.notices):
        return verdict if change.lists_pages else ""
    return "" if any(_repeats(verdict, point) for point in points) else verdict


def full_row(point: Point, t: Translator) -> Row:
    redline = () if point.is_item and page_notice(point.change.notices) else _redline(point, t)
    if point.source.kind == "rest":
        text = t.labelled(point.headline, point.detail) if point.detail else point.headline
        return Row("text", point.detail if point.headline in point.detail else text, links=redline)
    if point.only_quotes_more:
        text = short(one_line(point.change.summary.response.content[point.number]), _DETAIL)
        return Row("point", text, links=point.links + redline)
    return Row("point", point.headline, detail=point.detail, links=point.links + redline)


def short_row(point: Point, t: Translator) -> Row:
    if point.is_item and point.links:
        return Row("point", point.headline, url=point.links[0].url, links=point.links[:1])
    return Row("point", point.headline, url=point.redline, links=_redline(point, t))


def _redline(point: Point, t: Translator) -> tuple[Link, ...]:
    return (Link(t.gettext("Redline"), point.redline),) if point.redline else ()


def whole_change(change_id: int, text: str, public_url: str | None, t: Translator) -> Row:
    """A note, and the way to all of the change."""
    if url := change_url(public_url, change_id):
        return Row("note", text, links=(Link(t.gettext("Whole change"), url),))
    return Row("note", text, command=f"monitor history --change {change_id}" if change_id else "")


def warnings_of(change: ChangeDetected, t: Translator) -> list[str]:
    response, warnings = change.summary.response, []
    if response.status == "error":
        warnings.append(_authorship(response, t))
    if "items_may_be_missed" in change.notices:
        warnings.append(
            t.gettext(
                "Items may have been missed: some could have come and gone between two checks."
            )
        )
    return warnings


def note_of(change: ChangeDetected, t: Translator) -> str:
    """Who wrote the brief, unless a model did or a warning says it."""
    response = change.summary.response
    is_unsaid = response.status == "error" or is_of_a_file(change.units)
    return "" if is_unsaid else _authorship(response, t)


def _authorship(response: SummaryResponse, t: Translator) -> str:
    if response.status == "error" and response.method == "extract":
        text = t.gettext("The model failed, so this is an extract, quoted from the page.")
    elif response.status == "error":
        text = t.gettext(
            "The model failed on a part of this change; "
            "that part is an extract, quoted from the page."
        )
    elif response.method == "extract":
        text = t.gettext("Extract: quoted from the page, not written by a model.")
    elif response.method == "mixed":
        text = t.gettext("Some points are extracts, quoted from the page.")
    else:
        return ""
    if response.error_message:
        return t.gettext(
            "{text} Cause: {cause}",
            text=text,
            cause=short(translated(t, response.error_message), 160),
        )
    return text


def held_back_section(held: Sequence[HeldBack], public_url: str | None, t: Translator) -> Section:
    """One row for each change. Where there are very many headlines, the last are counted."""
    rows = []
    for each in held:
        shown = each.headlines[: max(_HELD_HEADLINES // len(held), 1)]
        text = " · ".join(short(headline, _HELD_LETTERS) for headline in shown)
        if more := len(each.headlines) - len(shown):
            text = t.gettext("{text} (+{n} more)", text=text, n=more)
        rows.append(one_line_change(each.change_id, each.source, text, public_url, t))
    return Section(t.gettext("Held back as outside the goal"), tuple(rows), "aside")


def one_line_change(
    change_id: int, source: Source, text: str, public_url: str | None, t: Translator
) -> Row:
    way = whole_change(change_id, "", public_url, t)
    url = change_url(public_url, change_id)
    name = name_of(source)
    if source.site:
        name += f" › {_page_name(source)}"
    return Row("point", text, name, url=url, links=way.links, command=way.command)
