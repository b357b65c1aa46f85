"""Chooses what a digest tells: the top stories, then further headlines while there is room.

Nothing is said twice, and what is left out is counted beside the way to the whole change.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from monitor.domain.changes import came_or_went, page_notice
from monitor.domain.events import ChangeDetected, DigestReady
from monitor.domain.summary import IMPORTANCES
from monitor.notify import briefs
from monitor.notify.briefs import Point, full_name, home_of, name_of, page_of
from monitor.notify.doubts import doubts_section
from monitor.notify.health import full_site_row, trouble_rows
from monitor.notify.report import Link, Report, Retelling, Row, Section
from monitor.notify.stories import own_words, stories_of
from monitor.notify.text import clip, short
from monitor.text.sentences import UNSPACED
from monitor.text.translation import Translator

# Three minutes' reading. A listing's items come on top of it, since none is left out.
_WORDS = 700
# What the title and closing take, and each change's name and count.
_FRAME_WORDS, _CHANGE_WORDS = 40, 14
# So few changes are told whole, if their briefs are of the usual length.
_FEW, _FEW_WORDS = 2, 800
_TOP = 3
_WORD = rf"[{UNSPACED}]{{1,2}}|[^\W{UNSPACED}][^\s{UNSPACED}]*"

Story = list[Point]
"""One point for each page that tells it. The first is shown."""


def digest_report(
    digest: DigestReady, t: Translator, public_url: str | None, details: bool
) -> Report:
    choice = _Choice(digest.changes, t, public_url, details)
    attention = [
        *(row for failing in digest.failing for row in trouble_rows(failing, t)),
        *(full_site_row(site, t) for site in digest.full_sites),
        *(Row("warning", text) for text in _said_once(digest, briefs.warnings_of, t)),
    ]
    sections = (
        *choice.sections(),
        briefs.held_back_section(digest.held_back, public_url, t),
        Section(t.gettext("Needs attention"), tuple(attention)),
        doubts_section(digest, public_url, t),
    )
    closing = _said_once(digest, lambda change, t: [briefs.note_of(change, t)], t)
    if ignored := digest.ignored_count:
        closing.append(
            t.ngettext(
                "{n} difference was ignored as noise.",
                "{n} differences were ignored as noise.",
                n=ignored,
            )
        )
    kind, title = t.pgettext("message", "Digest"), _title(digest, t)
    return Report(
        t,
        subject=f"{kind} {t.day(digest.at)} · {_news(digest, choice.stories, t)}",
        kind=kind,
        title=title,
        when=f"{t.time(digest.since, now=digest.at)} – {t.time_in_zone(digest.at)}",
        sections=tuple(section for section in sections if section.rows),
        closing=tuple(closing),
    )


def _title(digest: DigestReady, t: Translator) -> str:
    if (n := digest.doubt_count) and not digest.changes:
        return t.ngettext("{n:,} possible change", "{n:,} possible changes", n=n)
    if not digest.changes:
        return t.gettext("No changes")
    return t.ngettext(
        "{changes} from {n} source",
        "{changes} from {n} sources",
        n=len({change.source.name for change in digest.changes}),
        changes=t.ngettext("{n} change", "{n} changes", n=len(digest.changes)),
    )


def _news(digest: DigestReady, stories: list[Story], t: Translator) -> str:
    if stories:
        first = stories[0][0]
        change = first.change
        headline = (
            change.summary.response.verdict if page_notice(change.notices) else first.headline
        )
        news = t.labelled(full_name(change, t, 40), clip(headline, 120))
        more = len(digest.changes) - 1
        return t.gettext("{text} (+{n} more)", text=news, n=more) if more else news
    if n := len(digest.failing):
        return t.ngettext("{n} source needs attention", "{n} sources need attention", n=n)
    return _title(digest, t)


def _said_once(
    digest: DigestReady, remarks: Callable[[ChangeDetected, Translator], list[str]], t: Translator
) -> list[str]:
    """Each remark once, with the sources that it is about unless it is about them all."""
    about: dict[str, list[str]] = defaultdict(list)
    for change in digest.changes:
        for remark in filter(None, remarks(change, t)):
            about[remark].append(full_name(change, t))
    return [
        remark if len(names) == len(digest.changes) else t.labelled(_some_of(names, t), remark)
        for remark, names in about.items()
    ]


def _some_of(names: list[str], t: Translator) -> str:
    names = list(dict.fromkeys(names))
    text, more = ", ".join(names[:5]), len(names[5:])
    return t.gettext("{text} (+{n} more)", text=text, n=more) if more else text


def _words(*texts: str) -> int:
    """Two Chinese characters count as one."""
    return len(re.findall(_WORD, " ".join(texts)))


def _rank(story: Story) -> tuple[int, ...]:
    """The weightiest first. Among equals, pages take turns."""
    point = story[0]
    summary = point.change.summary
    return (
        -IMPORTANCES.index(summary.response.importance),
        -point.source.importance,
        -len(story),
        point.number,
        -sum(source.importance for source in summary.sources[:_TOP]),
        -len(point.change.units),
    )


def _points_of(change: ChangeDetected, public_url: str | None) -> list[Point]:
    """Of a new page, the name and the opening are enough here."""
    points = briefs.points_of(change, public_url)
    return points[:1] if came_or_went(change.notices) and not change.pages else points


def _page(point: Point) -> tuple[str, str]:
    """All the pages of a site bear its name."""
    source = point.change.source
    return source.name, source.url if source.site else ""


def _overtaken(points: Sequence[Point]) -> set[Point]:
    """Those whose new text a later change of the same page has replaced."""
    units = {point: [point.change.units[at] for at in point.source.units] for point in points}
    replaced_in = {
        (_page(point), unit.old): point.change.change_id
        for point in sorted(points, key=lambda point: point.change.change_id)
        for unit in units[point]
        if unit.old
    }
    return {
        point
        for point in points
        for unit in units[point]
        if replaced_in.get((_page(point), unit.new or ""), 0) > point.change.change_id
    }


class _Choice:
    """Which stories are told, where, and at what length."""

    def __init__(
        self,
        changes: Sequence[ChangeDetected],
        t: Translator,
        public_url: str | None,
        details: bool,
    ) -> None:
        self._t, self._public_url, self._details = t, public_url, details
        self._briefs = [(change, _points_of(change, public_url)) for change in changes]
        points = [point for _, own in self._briefs for point in own]
        self._is_short = len(changes) <= _FEW
        length = sum(_words(point.headline, point.detail) for point in points)
        self._is_whole = self._is_short and details and length <= _FEW_WORDS
        told = sorted((p for p in points if p.source.kind != "rest"), key=lambda p: _rank([p]))
        # Of two stories of one weight, that which a later change has overtaken does not lead.
        stale = _overtaken(told)
        self.stories = sorted(
            stories_of(told), key=lambda s: (_rank(s)[:2], s[0] in stale, _rank(s))
        )
        is_one_site = (
            all(one.source.site for one in changes)
            and len({one.source.name for one in changes}) == 1
        )
        self._top = [] if self._is_short or is_one_site else self._top_stories()
        self._shown = {story[0]: story for story in self._within_room()}
        self._told = {point for story in [*self._top, *self._shown.values()] for point in story}

    def _is_minor(self, change: ChangeDetected) -> bool:
        has_items = any(source.kind == "item" for source in change.summary.sources)
        return change.summary.response.importance == "low" and not (has_items or self._is_short)

    def _top_stories(self) -> list[Story]:
        """One for a source at most. An item needs more to stand out than being new."""
        top: dict[str, Story] = {}
        for story in self.stories:
            point = story[0]
            least = 4 if point.is_item and len(story) == 1 else 3
            stands_alone = not (self._is_minor(point.change) or page_notice(point.change.notices))
            if point.source.importance >= least and stands_alone:
                top.setdefault(point.change.source.name, story)
        return list(top.values())[:_TOP]

    def _within_room(self) -> Iterator[Story]:
        """Every item and each change's first headline; then further ones, by turns."""
        room = _WORDS - _FRAME_WORDS - sum(_words(row.text, row.detail) for row in self._top_rows())
        for change, points in self._briefs:
            if not all(point.is_item for point in points):
                room -= _CHANGE_WORDS + _words(briefs.verdict_of(change, points[:_TOP]))
        further = []
        for story in (story for story in self.stories if story not in self._top):
            point = story[0]
            if self._is_whole or point.is_item:
                yield story
            elif any(each.number == 0 for each in story):
                room -= _words(point.headline)
                yield story
            elif not self._is_minor(point.change):
                further.append(story)
        for story in sorted(further, key=lambda s: s[0].number - 2 * s[0].source.importance):
            room -= _words(story[0].headline)
            if room < 0:
                return
            yield story

    def sections(self) -> Iterator[Section]:
        t = self._t
        by_source: dict[str, list[tuple[ChangeDetected, list[Point]]]] = defaultdict(list)
        minor = []
        for change, points in self._briefs:
            if change.source.site or not self._is_minor(change):
                by_source[change.source.name].append((change, points))
            elif not points or points[0] in self._shown or len(points) > 1:
                minor.append(self._minor_row(change, points))
        order = [point.change.source.name for story in self.stories for point in story]
        pages = {
            name: self._source_section(by_source[name])
            for name in dict.fromkeys([*order, *by_source])
            if name in by_source
        }
        top = []
        for story, row in zip(self._top, self._top_rows(), strict=True):
            name = story[0].change.source.name
            if any(own.kind == "point" for own in pages[name].rows):
                top.append(row)
                continue
            # A page with no further headline needs no section for its count and its link.
            page = pages.pop(name)
            links = row.links or ((page.link,) if page.link else ())
            top += [replace(row, links=links), *(own for own in page.rows if own.kind != "page")]
        yield Section(t.gettext("What matters most"), tuple(top), "top")
        yield from pages.values()
        yield Section(t.gettext("Minor changes"), tuple(minor), "aside")

    def _top_rows(self) -> Iterator[Row]:
        for story in self._top:
            row = self._row(story, self._details and not story[0].only_quotes_more)
            change = story[0].change
            page = page_of(change.source) if change.source.site else None
            links = (page, *row.links) if page else row.links
            yield replace(row, source=full_name(change, self._t), links=links)

    def _row(self, story: Story, in_full: bool) -> Row:
        row = (briefs.full_row if in_full else briefs.short_row)(story[0], self._t)
        return replace(row, also=tuple(_retellings(story, self._t)))

    def _minor_row(self, change: ChangeDetected, points: list[Point]) -> Row:
        t, text = self._t, short(change.summary.response.verdict, 160)
        row = briefs.one_line_change(change.change_id, change.source, text, self._public_url, t)
        story = self._shown.get(points[0], []) if points else []
        return replace(row, also=tuple(_retellings(story, t)))

    def _source_section(self, own: list[tuple[ChangeDetected, list[Point]]]) -> Section:
        """A source's changes, in order of time."""
        source = own[-1][0].source
        if source.site:
            rows = list(self._site_rows(own))
        else:
            rows = [row for one, points in own for row in self._rows(one, points, len(own) > 1)]
        # What made the change important may have gone to the top.
        is_high = any(
            point in self._shown and (point.number == 0 or point.source.importance >= 4)
            for change, points in own
            if change.summary.response.importance == "high"
            for point in points
        )
        flag = self._t.gettext("Important") if is_high else ""
        return Section(name_of(source), tuple(rows), link=home_of(source), flag=flag)

    def _site_rows(self, own: list[tuple[ChangeDetected, list[Point]]]) -> Iterator[Row]:
        """Page by page, the weightiest first. Those that came or went share one heading."""
        t, pages = self._t, defaultdict(list)
        for change, points in own:
            page = "" if page_notice(change.notices) else change.source.url
            pages[change.change_id if change.pages else page].append((change, points))

        def weight(changes: list[tuple[ChangeDetected, list[Point]]]) -> int:
            return max(IMPORTANCES.index(one.summary.response.importance) for one, _ in changes)

        for changes in sorted(pages.values(), key=weight, reverse=True):
            latest = changes[-1][0]
            dated = len(changes) > 1 and not page_notice(latest.notices)
            rows = [row for change, points in changes for row in self._rows(change, points, dated)]
            if latest.lists_pages:
                yield Row("page", latest.summary.response.verdict)
            elif page_notice(latest.notices) and not latest.pages:
                yield Row("page", t.gettext("Pages that came or went"))
            elif rows:
                yield briefs.pages_row(latest, t)
            yield from rows

    def _rows(self, change: ChangeDetected, points: list[Point], dated: bool) -> Iterator[Row]:
        t = self._t
        told = [point for point in points if point in self._told]
        is_listing = all(point.is_item for point in told) and any(p.is_item for p in points)
        if not (is_listing or page_notice(change.notices)) and (
            verdict := briefs.verdict_of(change, told)
        ):
            yield Row("text", verdict)
        for point in points:
            if point in self._shown:
                is_page = point.is_item and page_notice(change.notices)
                in_full = self._details and not change.pages if is_page else self._is_whole
                yield self._row(self._shown[point], in_full)
            elif self._is_whole and point.source.kind == "rest":
                yield briefs.full_row(point, t)
        counts = [] if self._is_whole else _counts([p for p in points if p not in self._told], t)
        lacks_a_link = any(not (point.is_item or point.redline) for point in told)
        # A change that is all told at the top leaves nothing here to put a date on.
        needs_a_date = dated and not is_listing and any(point in self._shown for point in points)
        if counts or lacks_a_link or not points or needs_a_date:
            text = " · ".join([t.time(change.at), *counts] if dated else counts)
            yield briefs.whole_change(change.change_id, text, self._public_url, t)


def _retellings(story: Story, t: Translator) -> Iterator[Retelling]:
    for point in story[1:]:
        page = page_of(point.change.source)
        url = briefs.short_row(point, t).url or (page.url if page else None)
        yield Retelling(Link(full_name(point.change, t), url), own_words(point, story[0]))


def _counts(left_out: list[Point], t: Translator) -> list[str]:
    counts = []
    if n := sum(point.source.kind != "rest" for point in left_out):
        counts.append(t.ngettext("{n} more point", "{n} more points", n=n))
    return counts + [point.headline for point in left_out if point.source.kind == "rest"]
