"""Results for people: colours, word diffs and tables."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from itertools import zip_longest
from zoneinfo import ZoneInfo

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from monitor.cli.output import counted, printable
from monitor.domain.changes import ChangeUnit, CheckResult, Ignored, came_or_went, is_of_a_file
from monitor.domain.events import StoryPage
from monitor.domain.summary import IMPORTANCES, Summary

_COLOURS = {
    "changed": "yellow",
    "baseline": "cyan",
    "failed": "red",
    "failing": "red",
    "stale": "yellow",
    "pending": "yellow",
    "sent": "green",
    "ok": "green",
}
_WRITERS = {
    "model": "Summary by the model",
    "mixed": "Summary partly by the model, partly quoted from the page",
    "extract": "Quoted from the page; no model wrote this",
}
_UNITS_SHOWN = 30


@cache
def console() -> Console:
    return Console(highlight=False, markup=False, emoji=False)


def text(content: object, style: str = "") -> Text:
    return Text(printable("" if content is None else str(content)), style)


def badge(status: str) -> Text:
    return text(status, _COLOURS.get(status, "dim"))


def when(moment: datetime | None, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}" if moment else ""


def line(*parts: Text | str, indent: int = 0) -> None:
    """Piped output is never wrapped, so that it can be searched."""
    whole = Text.assemble(*(text(part) if isinstance(part, str) else part for part in parts))
    if console().is_terminal and indent:
        console().print(Padding(whole, (0, 0, 0, indent), expand=False))
    else:
        console().print(" " * indent, whole, sep="", soft_wrap=True)


def link(url: str, indent: int) -> None:
    console().print(" " * indent, text(url, "blue"), sep="", soft_wrap=True)


def table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], notes: Iterable[str | None] = ()
) -> None:
    """No cell is folded, so put the longest last. A row's note goes under it, unless piped."""
    grid = [[text(header, "bold") for header in headers]]
    grid += [[cell if isinstance(cell, Text) else text(cell) for cell in row] for row in rows]
    widths = [max(cell.cell_len for cell in column) for column in zip(*grid, strict=True)]
    for row, note in zip_longest(grid, [None, *notes]):
        for cell, width in zip(row[:-1], widths, strict=False):
            cell.pad_right(width + 2 - cell.cell_len)
        if note and console().is_terminal:
            line(*row)
            line(text(note, "dim"), indent=widths[0] + 2)
        else:
            line(*row, f"  {note}" if note else "")


def show_result(
    result: CheckResult,
    summary: Summary | None,
    *,
    prefix: str = "",
    whole: bool = False,
    page_count: int = 1,
) -> None:
    notes = [result.error] if result.error else []
    if result.change_id:
        notes.append(f"change {result.change_id}")
    if result.ignored:
        doubtful = sum(one.doubtful for one in result.ignored)
        share = f" ({doubtful} doubtful)" if doubtful else ""
        notes.append(f"{counted(len(result.ignored), 'difference')} ignored{share}")
    status = badge(result.status)
    status.pad_right(10 - len(result.status))
    note = text(f"  {', '.join(notes)}" if notes else "", "" if result.error else "dim")
    pages = counted(page_count, "page") if page_count > 1 else result.url
    page = f"  {pages}" if result.is_page else ""
    line(text(prefix, "dim"), status, text(result.name, "bold"), page, note)
    if summary is not None:
        url = result.url if result.changes or page_count == 1 else None
        _show_summary(summary, url, is_of_a_file(result.changes))
    if "items_may_be_missed" in result.notices:
        line(
            text("A whole listing turned over, so items may have been missed.", "yellow"), indent=2
        )
    # After a brief, a few units add their exact words. Many would bury it.
    units = result.changes if whole else _not_quoted(result.changes, summary)
    if came_or_went(result.notices):
        for unit in units if whole else ():
            line(unit.new or unit.old or "", indent=2)
        units = ()
    shown = units if whole or len(units) <= _UNITS_SHOWN else ()
    for unit in shown:
        _show_unit(unit, with_links=whole)
    if hidden := len(units) - len(shown):
        where = f"monitor history --change {result.change_id}"
        line(text(f"{counted(hidden, 'edit')} in full: {where}", "dim"), indent=2)
    if result.changes or summary:
        line()


def show_pages(pages: Sequence[StoryPage]) -> None:
    """Those of a story, the weightiest first."""
    line(text(f"Told together, as one story of {counted(len(pages), 'page')}:", "bold"), indent=2)
    for page in sorted(pages, key=lambda one: -IMPORTANCES.index(one.importance)):
        line(f"change {page.change_id:<6} {page.importance:<7} {page.source.url}", indent=4)


def _not_quoted(units: Sequence[ChangeUnit], summary: Summary | None) -> Sequence[ChangeUnit]:
    """An extract already shows an added or deleted unit. An edit's word diff says more."""
    sources = summary.sources if summary else ()
    quoted = {one.units[0] for one in sources if one.extracted and len(one.units) == 1}
    return [unit for at, unit in enumerate(units) if unit.kind == "changed" or at not in quoted]


def show_ignored(ignored: Iterable[Ignored]) -> None:
    for one in ignored:
        mark = text("doubtful, " if one.doubtful else "", "yellow")
        heading = text(f"{one.heading} › " if one.heading else "", "dim")
        line(
            mark, text(f"{one.reason}: ", "cyan"), _difference(one.old, one.new, heading), indent=2
        )


def _show_summary(summary: Summary, page_url: str | None, is_file: bool) -> None:
    response = summary.response
    if not response.verdict.startswith(tuple(point[:60] for point in response.key_points[:1])):
        line(text(response.verdict, "bold"), indent=2)
    quoted = {at for at, source in enumerate(summary.sources) if source.extracted}
    points = zip(response.key_points, response.content, response.url_list, strict=True)
    for at, (headline, content, urls) in enumerate(points):
        says_all = at in quoted or content.startswith(headline)
        line("• ", content if says_all else headline, indent=2)
        if not says_all:
            line(content, indent=4)
        for url in [url for url in urls if url != page_url][:3]:
            link(url, indent=4)
    writer = "Only the file's bytes were compared" if is_file else _WRITERS[response.method]
    line(text(f"({writer}; {response.importance} importance)", "dim"), indent=2)
    if response.error_message:
        line(text(response.error_message, "yellow"), indent=2)
    if summary.irrelevant_because:
        line(text(f"Not sent, as outside the goal: {summary.irrelevant_because}", "cyan"), indent=2)
    for headline in () if summary.irrelevant_because else summary.held_back:
        line(text(f"Outside the goal: {headline}", "cyan"), indent=2)


def _show_unit(unit: ChangeUnit, *, with_links: bool) -> None:
    heading = text(f"{unit.heading} › " if unit.heading else "", "dim")
    line(_difference(unit.old, unit.new, heading), indent=2)
    for url in unit.urls if with_links or unit.old == unit.new else ():
        link(url, indent=4)


def _difference(old: str | None, new: str | None, lead: Text | str = "") -> Text:
    if old is None:
        return Text.assemble(("+ ", "green"), lead, text(new, "green"))
    if new is None:
        return Text.assemble(("- ", "red"), lead, text(old, "red"))
    from monitor.content.diff.words import word_diff

    if console().is_terminal and console().color_system and not console().no_color:
        forms = {"same": ("{}", ""), "removed": ("{}", "red strike"), "added": ("{}", "bold green")}
    else:
        forms = {"same": ("{}", ""), "removed": ("[-{}-]", ""), "added": ("{{+{}+}}", "")}
    words = (text(forms[kind][0].format(run), forms[kind][1]) for kind, run in word_diff(old, new))
    return Text.assemble(("~ ", "yellow"), lead, *words)
