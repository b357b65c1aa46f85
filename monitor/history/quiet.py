"""What a report can say of a page without changes: only of the time in which it was read."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from monitor.history.archive import versions_at
from monitor.history.outages import as_it_was
from monitor.runtime.catalog import Entry
from monitor.runtime.runtime import Runtime
from monitor.store.archive import Archive
from monitor.store.outages import Outage
from monitor.store.report import Reporting
from monitor.store.subscriptions import SubscriptionState

EVER = datetime(1900, 1, 1, tzinfo=UTC)
_TICK = timedelta.resolution

Finding = Literal["no_change", "not_reported", "not_checked"]
_Span = tuple[datetime, datetime]


@dataclass(frozen=True, slots=True)
class QuietPage:
    state: SubscriptionState
    """With the address that it had then."""
    finding: Finding
    since: datetime | None
    until: datetime
    untold_at: datetime | None = None
    """When a difference was first set aside by a filter or on a guess."""
    has_gap: bool = False
    is_partly_watched: bool = False
    is_gone: bool = False


def quiet_pages(
    runtime: Runtime,
    pages: Sequence[SubscriptionState],
    outages: Sequence[Outage],
    moves: Mapping[int, list[Outage]],
    since: datetime,
    until: datetime,
) -> list[QuietPage]:
    """One for each address that a page had, unless outages take up all of its time."""
    entries, by_page, found = runtime.catalog.entries, defaultdict(list), []
    for one in outages:
        by_page[one.subscription_id].append(one)
    gone = _gone(runtime, pages, until)
    with runtime.database.read() as tx:
        reporting = tx.of(Reporting)
        first, in_period = reporting.first_captures(EVER), reporting.first_captures(since)
        untold = reporting.untold(since, until)
        for page in sorted(pages, key=lambda one: (one.name.casefold(), one.url)):
            entry, own, own_moves = entries.get(page.name), by_page[page.id], moves.get(page.id, [])
            if page.site_id and first.get(page.id, until) > until:
                continue
            for start, end in _stays(own_moves, since, until):
                first_read, differed = first.get(page.id), untold.get(page.id)
                if own_moves:
                    differed = reporting.untold(start, end, page.id).get(page.id)
                if start > since:
                    _, capture = tx.of(Archive).captures_around(page.id, start - _TICK)
                    first_read = capture.taken_at if capture else None
                checks = [first_read, in_period.get(page.id), differed, page.checked_at]
                last, state = min(end, page.checked_at or EVER), as_it_was(page, own_moves, start)
                if read := first_read and _read(max(start, first_read), last, own, checks, entry):
                    quiet = QuietPage(
                        state,
                        "not_reported" if differed else "no_change",
                        since=read[0][0],
                        until=read[-1][1],
                        untold_at=differed,
                        has_gap=len(read) > 1,
                        is_partly_watched=_has_selectors(entry),
                        is_gone=page.id in gone,
                    )
                    found.append(quiet)
                elif not (own or by_page[page.site_id or 0]):
                    begin = start if start > EVER else None
                    found.append(QuietPage(state, "not_checked", begin, end))
    return found


def _gone(runtime: Runtime, pages: Sequence[SubscriptionState], at: datetime) -> set[int]:
    """A page that is there today, and has not changed since, was there then."""
    of_sites = (one for one in pages if one.site_id)
    unsure = [one for one in of_sites if one.standing != "watched" or (one.changed_at or at) > at]
    return {one.page.id for one in versions_at(runtime, unsure, at) if one.gone_since}


def _has_selectors(entry: Entry | None) -> bool:
    return bool(entry and (entry.subscription.select or entry.subscription.exclude))


def _stays(moves: Sequence[Outage], since: datetime, until: datetime) -> Iterator[_Span]:
    """The period, cut wherever the address was changed."""
    for move in moves:
        if since < move.started_at <= until:
            yield since, move.started_at - _TICK
            since = move.started_at
    if since <= until:
        yield since, until


def _read(
    since: datetime,
    until: datetime,
    outages: Sequence[Outage],
    checks: Sequence[datetime | None],
    entry: Entry | None,
) -> list[_Span]:
    """The stretches between outages that hold a check: a known one, or one by the schedule."""
    stretches, known = [], sorted(filter(None, (*checks, *(one.ended_at for one in outages))))
    for one in outages:
        # Any other begins with a check that failed or did not run.
        end = one.started_at if one.cause == "removed" else one.started_at - _TICK
        stretches.append((since, min(end, until)))
        since = max(since, one.ended_at or until + _TICK)

    def holds_a_check(start: datetime, end: datetime) -> bool:
        if bisect_left(known, start) < bisect_right(known, end):
            return True
        return entry is None or entry.schedule.next_after(start - _TICK) <= end

    return [one for one in (*stretches, (since, until)) if one[0] <= one[1] and holds_a_check(*one)]
