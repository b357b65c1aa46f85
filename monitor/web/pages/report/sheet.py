"""A report as CSV: a row for each change, each period without checks, and each unchanged page."""

import codecs
import csv
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import zip_longest
from typing import IO

from monitor.domain.changes import ChangeUnit
from monitor.history.report import PageChange, Report
from monitor.text.translation import Translator
from monitor.web.pages.brief import points_of
from monitor.web.pages.redline import cells, redline
from monitor.web.pages.report.wording import limits_of, reason_for, remarks_on

_COLUMNS = (
    *("type", "subscription", "url", "time", "until", "change", "importance", "verdict", "brief"),
    *("redline", "reviewed_by", "reviewed_at", "flagged", "owner", "note", "same_as", "remark"),
    *("before_captured_at", "before_sha256", "after_captured_at", "after_sha256"),
)
_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
# A cell of Excel takes 32,767 UTF-16 units, and a character may be two.
_CELLFUL = re.compile(r".{1,16000}(?:\n|\Z)|.{16000}", re.DOTALL)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f]")
_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|[\t\n]")
_MONTHS = (
    "january|february|march|april|june|july|august|september|october|november|december"
    "|jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec"
)
# What a spreadsheet would read as a number, a date, an amount or a truth value, and rewrite.
_VALUE = re.compile(
    rf"(?=\D*\d)(?>[\d\s.,:/()%$€£¥￥+\-e年月日]|[ap]m\b|{_MONTHS})+|true|false",
    re.IGNORECASE,
)


class Sheet:
    def __init__(self, file: IO[bytes], t: Translator) -> None:
        self._t = t
        # Without the byte order mark, Excel reads the file in the system's own encoding.
        text = codecs.getwriter("utf-8-sig")(file, "replace")
        self._rows = csv.DictWriter(text, _COLUMNS, quoting=csv.QUOTE_ALL)
        self._rows.writeheader()

    def add_change(self, page: PageChange) -> None:
        item, summary, review = page.item, page.change.summary, page.item.review
        told: dict[str, str | datetime] = {}
        for side, capture in (("before", page.before), ("after", page.after)):
            if capture:
                told[f"{side}_captured_at"] = capture.captured_at
                told[f"{side}_sha256"] = capture.sha256
        if summary:
            told |= {"importance": summary.response.importance, "verdict": summary.response.verdict}
        if page.same_as:
            told["same_as"] = f"#{page.same_as}"
        else:
            points = points_of(summary, ()) if summary else []
            told["brief"] = "\n".join(
                f"{point.number}. {point.headline} {point.detail}".rstrip() for point in points
            )
            told["redline"] = "\n".join(map(_marked, page.change.units))
        self._add(
            type="change",
            subscription=item.name,
            url=item.source.url,
            time=item.at,
            change=f"#{item.id}",
            **told,
            reviewed_by=review.reviewed_by,
            reviewed_at=review.reviewed_at,
            flagged="yes" if review.flagged else "no",
            owner=review.owner,
            note=review.note,
            remark=" ".join(item.notices),
        )

    def finish(self, report: Report) -> None:
        since = report.only.period.since
        for end, limit in limits_of(self._t, report):
            self._add(type="not_known", time=since, until=min(end, report.until), remark=limit)
        for name, gap in (own for one in report.gaps for own in one.by_name().items()):
            self._add(
                type="address_changed" if gap.cause == "moved" else "not_checked",
                subscription=name,
                url="\n".join(page.url for page in gap.pages),
                time=gap.started_at,
                until=gap.ended_at or self._t.gettext("still going on"),
                remark=reason_for(self._t, gap),
            )
        for page in report.quiet_pages:
            self._add(
                type=page.finding,
                subscription=page.state.name,
                url=page.state.url,
                time=page.since,
                until=page.until,
                remark=remarks_on(self._t, page),
            )

    def _add(self, **values: str | datetime | None) -> None:
        """What is too long for its cell goes on in further rows."""
        cut = {key: _CELLFUL.findall(self._text(value)) for key, value in values.items() if value}
        again: dict[str, str] = {
            key: own[0] for key, own in cut.items() if key in ("subscription", "change")
        }
        for pieces in zip_longest(*cut.values()):
            row = {key: piece for key, piece in zip(cut, pieces, strict=True) if piece}
            row = {"type": "continued"} | again | row
            self._rows.writerow({key: _as_text(text) for key, text in row.items()})

    def _text(self, value: str | datetime) -> str:
        if isinstance(value, datetime):
            return value.astimezone(self._t.zone).isoformat(timespec="seconds")
        return _CONTROLS.sub(" ", value)


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) or _VALUE.fullmatch(cell.strip()) else cell


def _marked(unit: ChangeUnit) -> str:
    place = " › ".join(filter(None, (*unit.sections, unit.heading)))
    if unit.moved_from not in (None, place):
        place = f"{unit.moved_from} → {place}"
    text = " | ".join(_marked_cells(unit))
    return f"{place}: {text}" if place else text


def _marked_cells(unit: ChangeUnit) -> Iterator[str]:
    for name, old, new in cells(unit) or [("", unit.old or "", unit.new or "")]:
        text = "".join(_MARKS[mark].format(words) for mark, words in redline(old, new).runs)
        yield f"{name}: {text}" if name else text
