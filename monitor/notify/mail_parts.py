"""A report as HTML, in mails that Gmail does not clip: by less detail first, then by more mails."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from monitor.notify.channel import Envelope, Part
from monitor.notify.compose import compose
from monitor.notify.lines import plain_text
from monitor.notify.report import Report, Row

# Gmail clips near 102 KB. This stays below that even once base64 has made it a third larger.
HTML_LIMIT = 72_000
_NUMBERING = 100
# No row takes fewer than 40 bytes.
_MOST_ROWS = HTML_LIMIT // 40
# A row, with the position of its section.
_Placed = tuple[int, Row]


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("monitor.notify"),
        autoescape=True,
        trim_blocks=True,
        undefined=StrictUndefined,
        auto_reload=False,
    )
    return environment.get_template("mail.html")


def render_html(report: Report) -> str:
    return _template().render(report.t.for_templates(), report=report, t=report.t)


def render_digest_html(envelope: Envelope) -> str:
    """One page in full detail, however many mails it would take."""
    return render_html(compose(envelope))


def mail_parts(envelope: Envelope) -> list[Part]:
    for details in (True, False):
        report = compose(envelope, details=details)
        if _size(report) <= HTML_LIMIT:
            return [_part(report)]
    pages = list(_pages(report))
    return [_part(_numbered(page, number, len(pages))) for number, page in enumerate(pages, 1)]


def _size(report: Report) -> int:
    return len(render_html(report).encode())


def _part(report: Report) -> Part:
    return Part(plain_text(report), report.subject, render_html(report))


def _numbered(page: Report, number: int, total: int) -> Report:
    return replace(
        page,
        subject=page.t.gettext("{text} ({n}/{total})", text=page.subject, n=number, total=total),
        title=page.t.gettext("{text} ({n}/{total})", text=page.title, n=number, total=total),
        closing=page.closing if number == total else (),
    )


def _pages(report: Report) -> Iterator[Report]:
    rows = [(n, row) for n, section in enumerate(report.sections) for row in section.rows]
    while rows:
        count = _fitting(report, rows[:_MOST_ROWS])
        yield _holding(report, rows[:count])
        rows = rows[count:]


def _fitting(report: Report, rows: list[_Placed]) -> int:
    counts = range(1, len(rows) + 1)
    room = HTML_LIMIT - _NUMBERING
    return bisect_right(counts, room, key=lambda n: _size(_holding(report, rows[:n]))) or 1


def _holding(report: Report, rows: list[_Placed]) -> Report:
    sections = (
        replace(report.sections[n], rows=tuple(row for _, row in own))
        for n, own in groupby(rows, lambda placed: placed[0])
    )
    return replace(report, sections=tuple(sections))
