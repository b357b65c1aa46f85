"""Words for a source that fails, stands still, is back or has no room."""

from monitor.domain.events import FullSite, SubscriptionFailing, SubscriptionRecovered
from monitor.notify.briefs import name_of, page_of
from monitor.notify.report import Report, Row, Section
from monitor.notify.text import short
from monitor.text.messages import translated
from monitor.text.translation import Translator


def health_report(event: SubscriptionFailing | SubscriptionRecovered, t: Translator) -> Report:
    name = name_of(event.source)
    if isinstance(event, SubscriptionRecovered):
        title = t.gettext("{name} is back to normal", name=name)
        since = t.time(event.since, now=event.at)
        rows = [Row("text", t.gettext("The trouble that began on {since} is over.", since=since))]
    else:
        if event.stale:
            title = t.gettext("{name} has stopped changing", name=name)
            outlook = t.gettext("The page still loads, but its content may have moved elsewhere.")
        else:
            title = t.gettext("{name} cannot be checked", name=name)
            outlook = t.gettext("Checks go on, and you will be told when it works again.")
        trouble, *error = trouble_rows(event, t)
        rows = [Row("text", trouble.text), *error, Row("text", outlook)]
    sections, when = (Section("", tuple(rows)),), t.time_in_zone(event.at)
    return Report(t, title, "", title, when, sections, page_of(event.source))


def trouble_rows(event: SubscriptionFailing, t: Translator) -> list[Row]:
    since, page = t.time(event.since, now=event.at), page_of(event.source)
    if event.stale:
        text = t.gettext("No change since {since}.", since=since)
    else:
        text = t.ngettext(
            "{n} check has failed since {since}.",
            "{n} checks in a row have failed since {since}.",
            n=event.failures,
            since=since,
        )
    row = Row("point", text, name_of(event.source), links=(page,) if page else ())
    return [row] if event.stale else [row, Row("warning", short(translated(t, event.error), 300))]


def full_site_row(site: FullSite, t: Translator) -> Row:
    text = t.ngettext(
        "It is at its max_pages of {most:,}, so at least {n:,} more page is not watched.",
        "It is at its max_pages of {most:,}, so at least {n:,} more pages are not watched.",
        n=site.waiting,
        most=site.max_pages,
    )
    return Row("point", text, name_of(site.source))
