"""What the HTML and the CSV of a report both say."""

from monitor.history.archive import Capture
from monitor.history.outages import Gap
from monitor.history.report import QuietPage
from monitor.text.translation import Translator


def capture_path(capture: Capture) -> str:
    return f"captures/{capture.file_name}"


def reason_for(t: Translator, gap: Gap) -> str:
    if gap.reason == "failed":
        return t.labelled(t.gettext("Could not be checked"), gap.error)
    if gap.reason == "seldom":
        return t.ngettext(
            "Checked less often than scheduled: only once in between.",
            "Checked less often than scheduled: only {n:,} times in between.",
            n=gap.late_checks,
        )
    if gap.reason == "removed":
        return t.gettext("No longer watched.")
    return t.gettext("No check ran: it was paused, or the service was not running.")


def remarks_on(t: Translator, page: QuietPage) -> str:
    """Whatever makes "no change" mean less than it seems to."""
    state, remarks = page.state, []
    if state.baseline_id is None:
        remarks.append(t.gettext("never read"))
    elif page.has_gap:
        remarks.append(t.gettext("not checked for part of the period"))
    if page.added_at:
        remarks.append(t.gettext("watched since {day}", day=t.day(page.added_at, year=True)))
    if state.standing == "gone":
        remarks.append(t.gettext("no longer there"))
    if not state.active or state.standing not in (None, "site", "watched", "gone"):
        remarks.append(t.gettext("no longer watched"))
    return " · ".join(remarks)
