"""Writes a report as HTML, as CSV, or as a ZIP of both with the captures."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from importlib.resources import files
from tempfile import TemporaryFile
from typing import IO, Literal
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from fastapi.responses import StreamingResponse

from monitor.history.archive import Capture
from monitor.history.inbox import InboxFilter
from monitor.history.report import PageChange, Report, plan_report, read_story
from monitor.runtime.runtime import Runtime
from monitor.store.report import ChangeHead
from monitor.text.translation import Translator
from monitor.web.pages.brief import points_of
from monitor.web.pages.rendering import in_language, templates
from monitor.web.pages.report.sheet import Sheet
from monitor.web.pages.report.wording import by_reason, capture_path, limits_of, remarks_on

Format = Literal["html", "csv", "zip"]
MEDIA_TYPES: dict[Format, str] = {
    "html": "text/html; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
    "zip": "application/zip",
}
_Read = Callable[[Sequence[ChangeHead]], Iterable[PageChange]]


def write_report(
    runtime: Runtime, report: Report, kind: Format, t: Translator, file: IO[bytes]
) -> None:
    """Each change is read once, written and dropped, so that its size bounds the memory."""
    read = partial(read_story, runtime)
    if kind == "html":
        _write_html(report, read, t, file)
    elif kind == "zip":
        _write_zip(report, read, t, file)
    else:
        sheet = Sheet(file, t)
        for story in (story for section in report.sections for story in section.stories):
            for page in read(story):
                sheet.add_change(page)
        sheet.finish(report)


def download(runtime: Runtime, only: InboxFilter, kind: Format, t: Translator) -> StreamingResponse:
    """It is written whole before it is sent, so that a failure is an error and no short file."""
    report = plan_report(runtime, only)
    file = TemporaryFile()  # noqa: SIM115 - it outlives this call
    try:
        write_report(runtime, report, kind, t, file)
    except BaseException:
        file.close()
        raise

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(partial(file.read, 1 << 18), b"")

    ends = (
        f"{end.astimezone(t.zone):%Y-%m-%d}" for end in (only.period.since, report.until) if end
    )
    headers = {
        "Content-Disposition": f'attachment; filename="report-{"-to-".join(ends)}.{kind}"',
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(chunks(), headers=headers, media_type=MEDIA_TYPES[kind])


def _write_html(
    report: Report, read: _Read, t: Translator, file: IO[bytes], *, has_captures: bool = False
) -> None:
    static = files("monitor.web") / "static"
    styles = [(static / f"{name}.css").read_text("utf-8") for name in ("base", "reading", "report")]
    parts = (
        templates()
        .get_template("report.html")
        .generate(
            in_language(t, report.made_at),
            report=report,
            read=read,
            zone=t.zone,
            styles=styles,
            prefer={"diff": "inline"},
            enumerate=enumerate,
            points_of=points_of,
            limits=limits_of(t, report),
            gaps=by_reason(t, report.gaps),
            remarks_on=partial(remarks_on, t),
            capture_path=capture_path if has_captures else None,
        )
    )
    file.writelines(part.encode(errors="replace") for part in parts)


def _write_zip(report: Report, read: _Read, t: Translator, file: IO[bytes]) -> None:
    sums: dict[str, str] = {}
    with (
        ZipFile(file, "w") as bundle,
        TemporaryFile() as html,
        TemporaryFile() as csv,
    ):
        sheet = Sheet(csv, t)

        def add(capture: Capture | None) -> None:
            if capture and (path := capture_path(capture)) not in sums:
                bundle.writestr(_member(path, capture.captured_at), capture.body)
                sums[path] = capture.sha256

        def read_for_all(story: Sequence[ChangeHead]) -> Iterator[PageChange]:
            """One reading serves all the files, so that they cannot disagree."""
            for page in read(story):
                sheet.add_change(page)
                add(page.before)
                add(page.after)
                yield page

        _write_html(report, read_for_all, t, html, has_captures=True)
        sheet.finish(report)
        for name, draft in (("report.html", html), ("report.csv", csv)):
            draft.seek(0)
            sums[name] = hashlib.file_digest(draft, "sha256").hexdigest()
            draft.seek(0)
            with bundle.open(_member(name, report.made_at), "w", force_zip64=True) as member:
                shutil.copyfileobj(draft, member)
        lines = "".join(f"{sums[name]}  {name}\n" for name in sorted(sums))
        bundle.writestr(_member("SHA256SUMS", report.made_at), lines)


def _member(name: str, made_at: datetime) -> ZipInfo:
    member = ZipInfo(name, made_at.astimezone().timetuple()[:6])
    member.compress_type, member.external_attr = ZIP_DEFLATED, 0o100644 << 16
    return member
