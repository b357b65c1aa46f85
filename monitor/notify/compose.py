"""Turns an event into the report that mail and chat both show."""

import re
from collections import Counter
from dataclasses import replace

from monitor.domain.changes import page_notice
from monitor.domain.events import ChangeDetected, DigestReady, Event, Source
from monitor.notify import briefs
from monitor.notify.channel import Envelope
from monitor.notify.digest import digest_report
from monitor.notify.health import health_report
from monitor.notify.report import Report, Row, Section
from monitor.notify.text import clip
from monitor.text.translation import Translator


def compose(envelope: Envelope, *, details: bool = True) -> Report:
    """Without `details`, a point is only its headline and an item's link."""
    event = envelope.event
    t = Translator(envelope.language or _language_of(event), envelope.zone)
    if isinstance(event, ChangeDetected):
        report = _alert(event, t, envelope.public_url, details)
    elif isinstance(event, DigestReady):
        report = digest_report(event, t, envelope.public_url, details)
    else:
        report = health_report(event, t)
    closing = report.closing
    if not details:
        closing += (t.gettext("Details are left out to keep this message short."),)
    return replace(report, closing=closing, unsubscribe_url=envelope.unsubscribe_url)


def _language_of(event: Event) -> str:
    if isinstance(event, ChangeDetected):
        return event.summary.language
    if isinstance(event, DigestReady):
        votes = Counter(_language_of(item)[:2] for item in event.changes or event.failing)
        votes = votes or Counter(_language_of_name(doubt.source) for doubt in event.doubts)
        return next((code for code in votes if votes[code] * 2 > votes.total()), "en")
    return _language_of_name(event.source)


def _language_of_name(source: Source) -> str:
    name = f"{source.name} {source.title or ''}"
    japanese = re.search("[\u3040-\u30ff]", name)
    return "zh" if re.search("[\u4e00-\u9fff]", name) and not japanese else "en"


def _alert(change: ChangeDetected, t: Translator, public_url: str | None, details: bool) -> Report:
    points = briefs.points_of(change, public_url)
    rows = [
        *([briefs.pages_row(change, t)] if change.pages and not change.lists_pages else []),
        Row("text", briefs.verdict_of(change, points)),
        *(briefs.full_row(point, t) if details else briefs.short_row(point, t) for point in points),
        *(Row("warning", warning) for warning in briefs.warnings_of(change, t)),
        Row("note", briefs.note_of(change, t)),
        briefs.whole_change(change.change_id, _held_back(change, t), public_url, t),
    ]
    news = clip(points[0].headline, 120) if points else t.gettext("Change detected")
    if page_notice(change.notices):
        news = clip(change.summary.response.verdict, 120)
    elif more := sum(point.source.kind != "rest" for point in points[1:]):
        news = t.gettext("{text} (+{n} more)", text=news, n=more)
    importance = change.summary.response.importance
    kinds = {
        "high": t.pgettext("message", "High importance"),
        "medium": t.pgettext("message", "Medium importance"),
        "low": t.pgettext("message", "Low importance"),
    }
    return Report(
        t,
        subject=t.labelled(briefs.full_name(change, t, 40), news),
        kind=kinds[importance],
        title=briefs.full_name(change, t),
        when=t.time_in_zone(change.at),
        sections=(Section("", tuple(row for row in rows if row.text or row.links or row.command)),),
        link=briefs.home_of(change.source) if change.pages else briefs.page_of(change.source),
        urgent=importance == "high",
    )


def _held_back(change: ChangeDetected, t: Translator) -> str:
    """Only a count: to list them would undo the goal."""
    if n := len(change.summary.held_back):
        return t.ngettext(
            "{n} headline was held back as outside the goal",
            "{n} headlines were held back as outside the goal",
            n=n,
        )
    return ""
