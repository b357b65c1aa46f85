"""What the HTML and the CSV of a report both say."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from monitor.history.archive import Capture
from monitor.history.outages import Gap
from monitor.history.quiet import QuietPage
from monitor.history.report import Report
from monitor.text.messages import translated
from monitor.text.translation import Translator


def capture_path(capture: Capture) -> str:
    return f"captures/{capture.file_name}"


def limits_of(t: Translator, report: Report) -> Iterator[tuple[datetime, str]]:
    """Until when the record is not whole, and why."""
    if end := report.pruned_before:
        yield (
            end,
            t.gettext(
                "Changes from before {day} are no longer kept, so nothing is said about that time.",
                day=t.exact_time(end),
            ),
        )
    if end := report.unrecorded_until:
        yield (
            end,
            t.gettext(
                "An earlier release ran until {day}. It recorded only some periods without checks.",
                day=t.exact_time(end),
            ),
        )


def reason_for(t: Translator, gap: Gap) -> str:
    if gap.cause == "failed":
        return t.labelled(t.gettext("Could not be checked"), translated(t, gap.error))
    if gap.cause == "moved":
        return t.gettext(
            "The address was changed to {url}. The two were not compared.", url=gap.new_url
        )
    if gap.is_seldom:
        return t.gettext("Checked less often than scheduled.")
    if gap.cause == "missed":
        return t.gettext("No check ran: it was paused or left out, or the service was not running.")
    if gap.pages[0].standing == "excluded":
        return t.gettext("No longer watched: it is excluded, or outside the site's address.")
    if gap.pages[0].standing == "waiting":
        return t.gettext("No longer watched: the site has more pages than max_pages.")
    return t.gettext("No longer watched.")


def by_reason(t: Translator, gaps: list[Gap]) -> list[tuple[str, list[Gap]]]:
    """What befell the same pages again and again is said once."""
    alike = defaultdict(list)
    for gap in gaps:
        alike[reason_for(t, gap), frozenset((one.id, one.url) for one in gap.pages)].append(gap)
    return [(reason, some) for (reason, _), some in alike.items()]


def remarks_on(t: Translator, page: QuietPage) -> str:
    """Whatever makes "no change" mean less than it seems to."""
    if page.finding == "not_checked":
        return t.gettext("no check is known to have read it in this time")
    remarks = []
    if page.untold_at:
        remarks.append(
            t.gettext(
                "first on {day}: left out by a filter, or taken for noise",
                day=t.day(page.untold_at, year=True),
            )
        )
    if page.has_gap:
        remarks.append(t.gettext("not checked for part of this time"))
    if page.is_partly_watched:
        remarks.append(t.gettext("only a part of the page is watched"))
    if page.is_gone:
        remarks.append(t.gettext("no longer there"))
    return " · ".join(remarks)
