"""Any page as it stood at some time, and what the stored copy proves."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal
from urllib.parse import urljoin

from monitor.config.hints import did_you_mean
from monitor.config.tokens import masked
from monitor.content.page import Page
from monitor.content.read.formats import read
from monitor.content.site.addresses import key_of
from monitor.content.site.files import is_textless
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError, NotFoundError, UsageError, no_such
from monitor.history.outline import as_text
from monitor.history.period import whole_day
from monitor.pipeline.outages import open_outages
from monitor.runtime.catalog import Entry
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime
from monitor.store.archive import Archive, CaptureMark, ChangeMark, Step
from monitor.store.database import Transaction
from monitor.store.outages import Outage, Outages
from monitor.store.report import Reporting
from monitor.store.subscriptions import SubscriptionState
from monitor.text.translation import Translator

Missing = Literal["too_early", "gone", "pruned"]

_MOST_LISTED = 200


@dataclass(frozen=True, slots=True)
class Capture:
    """A snapshot as evidence."""

    id: int
    subscription_id: int
    url: str
    """The one that answered, after redirects."""
    captured_at: datetime
    content_type: str
    body: bytes
    """As stored, and so with any secret masked."""

    @property
    def document(self) -> Document:
        return Document(self.url, self.body, self.content_type)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.body).hexdigest()

    @property
    def file_name(self) -> str:
        """Unique, and plain ASCII. Its ending lets no browser or spreadsheet run the content."""
        address = re.split(r"[?#]", self.url.partition("://")[2])[0]
        words = re.findall(r"[a-z0-9]+", re.sub(r"%\w\w", " ", address.lower()))
        stem = "-".join(words)[:80].rstrip("-") or "page"
        if self.body[:1024].lstrip().startswith(b"%PDF-"):
            ending = "pdf"
        elif self.body.startswith(b"\x1f\x8b"):
            ending = "gz"
        else:
            ending = "html.txt" if "html" in self.content_type.lower() else "txt"
        return f"{stem}-{self.captured_at.astimezone(UTC):%Y%m%dT%H%M%SZ}-{self.id}.{ending}"


def read_capture(tx: Transaction, snapshot_id: int) -> Capture | None:
    """None once it has been pruned."""
    outline, snapshot = tx.snapshots.outline(snapshot_id), tx.snapshots.get(snapshot_id)
    if outline is None or snapshot is None:
        return None
    return Capture(
        snapshot_id,
        outline.subscription_id,
        masked(outline.url),
        outline.taken_at,
        outline.content_type,
        snapshot.document.body,
    )


@dataclass(frozen=True, slots=True)
class Version:
    """What is known of one page at one moment."""

    page: SubscriptionState
    at: datetime
    capture_id: int | None
    """None exactly when `missing` says why."""
    missing: Missing | None
    earlier: CaptureMark | None
    """The last capture up to `at` that is kept. It is the answer unless that is missing."""
    later: CaptureMark | None
    change_before: ChangeMark | None
    change_after: ChangeMark | None
    outage: Outage | None
    """The one that `at` lies in."""
    gone_since: datetime | None
    moved_at: datetime | None
    """When another address was first put in the place of the one that `earlier` is from."""

    @property
    def replaced_at(self) -> datetime | None:
        """When a check next found the page different or gone, if one has."""
        pruned_from = self.earlier and self.earlier.pruned_from
        change = self.change_after and self.change_after.at
        ends = (pruned_from, self.later and self.later.taken_at, change)
        return min((end for end in ends if end), default=None)

    @property
    def may_be_outdated(self) -> bool:
        """An earlier release may have pruned a later capture, though not one of a change."""
        return bool(self.earlier and self.earlier.may_have_gap)

    @property
    def is_uncertain(self) -> bool:
        """Whether there is a known reason why the page may have differed at `at`."""
        has_moved = self.moved_at is not None and self.moved_at < self.at
        return self.may_be_outdated or self.outage is not None or has_moved

    @property
    def confirmed_at(self) -> datetime | None:
        """For the latest capture, the last check, unless that failed."""
        is_latest = self.capture_id == self.page.baseline_id and self.replaced_at is None
        was_found = not self.page.failures and self.page.standing != "gone"
        return self.page.checked_at if is_latest and was_found else None


def open_capture(runtime: Runtime, snapshot_id: int) -> Capture:
    with runtime.database.read() as tx:
        capture = read_capture(tx, snapshot_id)
    if capture is None:
        raise no_such("snapshot", snapshot_id)
    return capture


def read_page(runtime: Runtime, state: SubscriptionState, capture: Capture) -> Page:
    """The whole page, whatever the selectors are or were. Raises ContentError."""
    entry = runtime.catalog.entries.get(state.name)
    page = read(capture.document, Rules(encoding=entry.subscription.encoding if entry else None))
    return SecretMask(entry.subscription).hide_in_page(page) if entry else page


def read_text(runtime: Runtime, state: SubscriptionState, capture: Capture) -> str:
    """Empty for a file that is watched by its bytes."""
    try:
        return as_text(read_page(runtime, state, capture))
    except ContentError:
        if is_textless(capture.document, None):
            return ""
        raise


def find_page(runtime: Runtime, state: SubscriptionState, url: str | None) -> SubscriptionState:
    """The subscription itself, or the page of a site that has this address or path."""
    is_site = state.standing == "site"
    if not (url or is_site):
        return state
    pages = {page.url: page for page in pages_of(runtime, state)}
    wanted = masked(url or state.url).strip()
    with suppress(ValueError):
        wanted = urljoin(state.url, wanted)
        # A page that has moved is also found by where it leads.
        alike = {page.leads_to: page for page in pages.values()}
        alike |= {key_of(address): page for address, page in pages.items()}
        if page := pages.get(wanted) or alike.get(key_of(wanted)):
            return page
    if not url:
        raise UsageError(f"{state.name} is a site; give the url of one of its pages")
    raise NotFoundError(f"{state.name} has no page {wanted}{did_you_mean(wanted, pages)}")


def pages_of(runtime: Runtime, state: SubscriptionState) -> list[SubscriptionState]:
    """By address. Any subscription but a site is its own one page."""
    if state.standing != "site":
        return [state]
    with runtime.database.read() as tx:
        return sorted(tx.subscriptions.pages_of(state.id), key=lambda page: page.url)


def versions_at(
    runtime: Runtime, pages: Iterable[SubscriptionState], at: datetime
) -> list[Version]:
    entries, now = runtime.catalog.entries, runtime.clock.now()
    with runtime.database.read() as tx:
        return [_version(tx, page, entries.get(page.name), at, now) for page in pages]


def capture_at(runtime: Runtime, page: SubscriptionState, at: datetime) -> tuple[Version, Capture]:
    """Raises NotFoundError, which says why there is none."""
    (version,) = versions_at(runtime, [page], at)
    if version.capture_id is None:
        raise NotFoundError(why_missing(version, Translator("en", runtime.settings.zone)))
    return version, open_capture(runtime, version.capture_id)


def changes_on_the_day(runtime: Runtime, page: SubscriptionState, at: datetime) -> list[ChangeMark]:
    zone = runtime.settings.zone
    return changes_between(runtime, page, *whole_day(at.astimezone(zone).date(), zone))


def changes_between(
    runtime: Runtime, page: SubscriptionState, first: datetime, last: datetime
) -> list[ChangeMark]:
    """Oldest first. Of very many, the latest."""
    with runtime.database.read() as tx:
        return tx.of(Archive).changes(page.id, first, last, _MOST_LISTED, newest_first=True)[::-1]


def pruned_before(runtime: Runtime, since: datetime) -> datetime | None:
    """Set if `since` lies further back than changes are kept, or once were."""
    with runtime.database.read() as tx:
        pruned = tx.of(Reporting).limits().pruned_before
    kept = runtime.settings.retention.changes
    end = max(pruned or since, runtime.clock.now() - kept if kept else since)
    return end if end > since else None


def captured_by(runtime: Runtime, moment: datetime) -> set[int]:
    """The ids of the subscriptions that have a capture from then or earlier."""
    with runtime.database.read() as tx:
        return tx.of(Archive).captured_by(moment)


def changed_between(
    runtime: Runtime,
    site: SubscriptionState,
    pages: Iterable[SubscriptionState],
    first: datetime,
    last: datetime,
) -> list[SubscriptionState]:
    with runtime.database.read() as tx:
        changed = tx.of(Archive).pages_changed(site.id, first + timedelta.resolution, last)
    return [page for page in pages if page.id in changed]


def steps_to(runtime: Runtime, snapshot_ids: Sequence[int]) -> dict[int, Step]:
    with runtime.database.read() as tx:
        return tx.of(Archive).steps_to(snapshot_ids)


def why_missing(version: Version, t: Translator) -> str:
    if version.gone_since:
        return t.gettext(
            "The page was gone then. That was recorded on {time}.",
            time=t.exact_time(version.gone_since),
        )
    if version.missing == "pruned":
        return t.gettext("The capture that stood then has been pruned.")
    if version.later is None:
        return t.gettext("This page has not been captured yet.")
    return t.gettext(
        "There is no capture that early. The earliest is from {time}.",
        time=t.exact_time(version.later.taken_at),
    )


def what_it_proves(version: Version, t: Translator) -> str:
    """Until when the capture is known to have stood."""
    if version.may_be_outdated:
        return t.gettext(
            "A later capture may have been pruned, so the page may have differed by then."
        )
    outage, moved_at = version.outage, version.moved_at
    if outage and outage.ended_at:
        return t.gettext(
            "No check read the page from {start} to {end}, so it may have differed then.",
            start=t.exact_time(outage.started_at),
            end=t.exact_time(outage.ended_at),
        )
    if moved_at and not outage:
        return t.gettext(
            "It had this text at every check from then until {time}, when the address was changed.",
            time=t.exact_time(moved_at),
        )
    if version.replaced_at and not outage:
        return t.gettext(
            "It had this text at every check from then until {time}, when it differed.",
            time=t.exact_time(version.replaced_at),
        )
    if version.confirmed_at:
        return t.gettext(
            "It had this text at the last check, on {time}. Nothing later is known.",
            time=t.exact_time(version.confirmed_at),
        )
    if since := version.page.failing_since:
        return t.gettext("Every check has failed since {time}.", time=t.exact_time(since))
    return t.gettext("Nothing later is known.")


def _version(
    tx: Transaction, page: SubscriptionState, entry: Entry | None, at: datetime, now: datetime
) -> Version:
    archive = tx.of(Archive)
    earlier, later = archive.captures_around(page.id, at)
    before = next(iter(archive.changes(page.id, None, at, 1, newest_first=True)), None)
    after = next(iter(archive.changes(page.id, at + timedelta.resolution, None, 1)), None)
    missing: Missing | None = None
    if gone_since := _gone_since(tx, page, before, after, at):
        missing = "gone"
    elif earlier is None:
        missing = "pruned" if before and before.notices != ["page_added"] else "too_early"
    elif _was_replaced(earlier, before, at):
        missing = "pruned"
    capture_id = earlier.id if earlier and not missing else None
    outages = tx.of(Outages)
    latest = (one._replace(ended_at=None) for one in open_outages(page, entry, now))
    around = [*outages.at(page.id, at), *(one for one in latest if one.started_at <= at)]
    # A page that is no longer watched was still read by its last check.
    outage = next((one for one in around if one.cause != "removed" or one.started_at < at), None)
    moves = outages.moves(earlier.taken_at + timedelta.resolution, page.id) if earlier else []
    ends = (one.started_at for one in moves if not later or one.started_at <= later.taken_at)
    moved_at = next(ends, None)
    return Version(
        page, at, capture_id, missing, earlier, later, before, after, outage, gone_since, moved_at
    )


def _gone_since(
    tx: Transaction,
    page: SubscriptionState,
    before: ChangeMark | None,
    after: ChangeMark | None,
    at: datetime,
) -> datetime | None:
    if before and "page_gone" in before.notices:
        return before.at
    if not ("page_back" in after.notices if after else page.standing == "gone"):
        return None
    # The change was filtered out, or has been pruned. The page went as its last failures ended.
    since = tx.of(Outages).last_failure(page.id, after.at if after else None) or page.changed_at
    return since if since and since <= at else None


def _was_replaced(capture: CaptureMark, change: ChangeMark | None, at: datetime) -> bool:
    if capture.pruned_from and capture.pruned_from <= at:
        return True
    # Earlier releases left no mark where they pruned, but a change outlives its capture.
    return bool(change and change.at > capture.taken_at and change.new_snapshot_id != capture.id)
