"""A report as lines of text, for chat services and the plain twin of a mail."""

from collections.abc import Iterator
from dataclasses import dataclass

from monitor.notify.report import Link, Report, Row, Section
from monitor.notify.text import links_of
from monitor.text.translation import Translator


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    bold: bool = False
    url: str | None = None


Line = tuple[Span, ...]
_INDENT = "   "


@dataclass(frozen=True, slots=True)
class Paragraph:
    """Lines that belong in one message. `under` is repeated above them if they open a new one."""

    lines: tuple[Line, ...]
    under: Line = ()


def plain_line(line: Line) -> str:
    return "".join(span.url or span.text for span in line)


def plain_text(report: Report) -> str:
    lines = [line for paragraph in paragraphs(report) for line in paragraph.lines]
    return "\n".join([heading(report), *map(plain_line, lines)]) + "\n"


def heading(report: Report) -> str:
    return report.t.labelled(report.kind, report.title) if report.kind else report.title


def paragraphs(report: Report) -> Iterator[Paragraph]:
    """All that follows the heading."""
    t = report.t
    yield Paragraph(((Span(report.when), *_after(report.link)),))
    for section in report.sections:
        title = _title(section)
        opening = ((), title + _after(section.link)) if title else ((),)
        for index, row in enumerate(section.rows):
            lines = tuple(_row(row, t))
            yield Paragraph(lines, title) if index else Paragraph((*opening, *lines))
    closing: list[Line] = [(Span(text),) for text in report.closing]
    if url := report.unsubscribe_url:
        closing.append((Span(t.labelled(t.gettext("Unsubscribe"))), Span(url, url=url)))
    if closing:
        yield Paragraph(((), *closing))


def _title(section: Section) -> Line:
    flag = (Span(f" [{section.flag}]"),) if section.flag else ()
    return (Span(f"■ {section.title}", bold=True), *flag) if section.title else ()


def _after(*links: Link | None) -> Line:
    return tuple(
        span for link in links if link for span in (Span(" · "), Span(link.label, url=link.url))
    )


def _row(row: Row, t: Translator) -> Iterator[Line]:
    mark = {"point": "• ", "warning": "⚠ ", "page": "▸ "}.get(row.kind, "")
    source = t.labelled(row.source) if row.source else ""
    text = (Span(mark + source), Span(row.text, bold=bool(row.detail)))
    links = row.links or (links_of([row.url or ""]) if row.kind == "page" else ())
    ways = _after(*links, Link(row.command) if row.command else None)
    if row.detail:
        yield text
        yield Span(_INDENT + row.detail), *ways
    elif row.text:
        yield *text, *ways
    else:
        yield Span(t.labelled(t.gettext("Whole change"))), *_bare(ways[1:])
    yield from ((Span(_INDENT + quote),) for quote in row.quotes)
    for other in row.also:
        if other.headline:
            also = t.labelled(
                t.gettext("Similar in {name}", name=other.source.label), other.headline
            )
        else:
            also = t.gettext("Also in {name}", name=other.source.label)
        yield Span(_INDENT + also), *_after(*links_of([other.source.url or ""]))


def _bare(line: Line) -> Line:
    """Each link under its own address."""
    return tuple(Span(span.url or span.text, url=span.url) for span in line)
