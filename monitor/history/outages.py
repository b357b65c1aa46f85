"""The periods in which pages were not checked, with those that many pages share as one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from monitor.pipeline.outages import GRACE, open_outages
from monitor.runtime.catalog import Entry
from monitor.runtime.runtime import Runtime
from monitor.store.outages import Cause, Outage, Outages
from monitor.store.subscriptions import SubscriptionState


class Part(NamedTuple):
    page: SubscriptionState
    """With the address that it had then."""
    outage: Outage
    is_seldom: bool = False
    """It stands for several `missed` outages in a row, with late checks between them."""


@dataclass(frozen=True, slots=True)
class Gap:
    """One event, as each page met it: a site that was down, or a stop of the service."""

    parts: list[Part]
    """The earliest first."""
    new_url: str | None = None
    """For a move."""

    @property
    def cause(self) -> Cause:
        return self.parts[0].outage.cause

    @property
    def pages(self) -> list[SubscriptionState]:
        return [part.page for part in self.parts]

    @property
    def started_at(self) -> datetime:
        return self.parts[0].outage.started_at

    @property
    def ended_at(self) -> datetime | None:
        """None while it goes on."""
        return max(filter(None, (part.outage.ended_at for part in self.parts)), default=None)

    @property
    def error(self) -> str:
        return self.parts[0].outage.error or ""

    @property
    def is_seldom(self) -> bool:
        return self.parts[0].is_seldom

    def by_name(self) -> dict[str, "Gap"]:
        own: dict[str, Gap] = {}
        for part in self.parts:
            own.setdefault(part.page.name, Gap([], self.new_url)).parts.append(part)
        return own


def unchecked(
    runtime: Runtime, states: Sequence[SubscriptionState], since: datetime, until: datetime
) -> list[Outage]:
    """The outages that reach into the period, oldest first, with those that still go on."""
    now, entries = runtime.clock.now(), runtime.catalog.entries
    ids = {state.id for state in states}
    with runtime.database.read() as tx:
        found = [one for one in tx.of(Outages).within(since, until) if one.subscription_id in ids]
    for state in states:
        found += open_outages(state, entries.get(state.name), now)
    found = [one for one in found if one.started_at <= until and (one.ended_at or now) >= since]
    return sorted(found, key=lambda one: one.started_at)


def as_it_was(page: SubscriptionState, moves: Sequence[Outage], at: datetime) -> SubscriptionState:
    """With the address that was watched then. `moves` are the page's own, oldest first."""
    move = next((one for one in moves if one.started_at > at), None)
    return page._replace(url=move.former_url or "") if move else page


def list_gaps(
    runtime: Runtime,
    states: Sequence[SubscriptionState],
    outages: Sequence[Outage],
    moves: Mapping[int, list[Outage]],
    until: datetime,
) -> list[Gap]:
    """Oldest first."""
    now, entries = runtime.clock.now(), runtime.catalog.entries
    by_page, alike, gaps = defaultdict(list), defaultdict(list), []
    for one in outages:
        by_page[one.subscription_id].append(one)
    for state in states:
        own, own_moves = by_page[state.id], moves.get(state.id, [])
        slack = _round(entries.get(state.name), now) if own else GRACE
        own = [one for one in own if not _repeats(one, by_page[state.site_id or 0], now)]
        for one, is_seldom in _with_late_checks(own, slack):
            # A failure is its subscription's own, but a stop of the service is common to all.
            owner = None if one.cause == "missed" else state.name
            why = state.standing if one.cause == "removed" else one.error
            part = Part(as_it_was(state, own_moves, one.started_at), one, is_seldom)
            alike[one.cause, owner, why, is_seldom, slack].append(part)
        for one in own_moves:
            if one.started_at <= until:
                part = Part(state._replace(url=one.former_url or ""), one)
                gaps.append(Gap([part], as_it_was(state, own_moves, one.started_at).url))
    for (*_, slack), parts in alike.items():
        gaps += map(Gap, _together(sorted(parts, key=lambda one: one.outage.started_at), slack))
    return sorted(gaps, key=lambda gap: gap.started_at)


def _repeats(one: Outage, of_site: Sequence[Outage], now: datetime) -> bool:
    """While a site as a whole fails or is removed, its pages go unchecked for that reason."""
    return any(
        site.started_at - GRACE <= one.started_at
        and (one.ended_at or now) <= (site.ended_at or now) + GRACE
        for site in of_site
    )


def _with_late_checks(outages: Sequence[Outage], slack: timedelta) -> Iterator[tuple[Outage, bool]]:
    """Checks that keep coming about equally late, as from a daily cron job, make one period."""
    runs: list[list[Outage]] = []
    for one in outages:
        if one.cause != "missed":
            yield one, False
        elif runs and _goes_on(runs[-1][-1], one, slack):
            runs[-1].append(one)
        else:
            runs.append([one])
    yield from ((run[0]._replace(ended_at=run[-1].ended_at), len(run) > 1) for run in runs)


def _goes_on(first: Outage, later: Outage, slack: timedelta) -> bool:
    if not (first.ended_at and later.ended_at) or later.started_at - first.ended_at > slack:
        return False
    return 2 / 3 <= (later.ended_at - later.started_at) / (first.ended_at - first.started_at) <= 1.5


def _round(entry: Entry | None, now: datetime) -> timedelta:
    """How far apart two pages on this schedule may be in meeting the same event."""
    if entry is None:
        return GRACE
    slot = entry.schedule.next_after(now)
    return max(GRACE, entry.schedule.next_after(slot) - slot)


def _together(parts: list[Part], slack: timedelta) -> Iterator[list[Part]]:
    """Those of different pages that began together, overlapped, and ended together."""
    begun: list[dict[int, Part]] = []
    for part in parts:
        while begun and part.outage.started_at - _first(begun[0]).started_at > slack:
            yield list(begun.pop(0).values())
        for group in begun:
            if part.page.id not in group and _ends_with(_first(group), part.outage, slack):
                group[part.page.id] = part
                break
        else:
            begun.append({part.page.id: part})
    yield from (list(group.values()) for group in begun)


def _first(group: dict[int, Part]) -> Outage:
    return next(iter(group.values())).outage


def _ends_with(first: Outage, later: Outage, slack: timedelta) -> bool:
    if first.ended_at is None or later.ended_at is None:
        return first.ended_at == later.ended_at
    overlaps = later.started_at <= first.ended_at + GRACE
    return overlaps and abs(later.ended_at - first.ended_at) <= slack
