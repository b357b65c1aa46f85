"""The periods in which pages were not checked, with those that many pages share as one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from monitor.pipeline.outages import GRACE, open_outages
from monitor.runtime.catalog import Entry
from monitor.runtime.runtime import Runtime
from monitor.store.outages import Outage, Outages
from monitor.store.subscriptions import SubscriptionState

Reason = Literal["failed", "missed", "seldom", "removed"]
"""`seldom`: checks ran, each long after it was due. `removed`: it is no longer watched."""


@dataclass(frozen=True, slots=True)
class Gap:
    """One event, as each page met it: a site that was down, or a stop of the service."""

    reason: Reason
    parts: list[tuple[SubscriptionState, Outage]]
    """The earliest first."""

    @property
    def pages(self) -> list[SubscriptionState]:
        return [page for page, _ in self.parts]

    @property
    def started_at(self) -> datetime:
        return self.parts[0][1].started_at

    @property
    def ended_at(self) -> datetime | None:
        """None while it goes on."""
        return max((one.ended_at for _, one in self.parts if one.ended_at), default=None)

    @property
    def error(self) -> str:
        return Counter(one.error or "" for _, one in self.parts).most_common(1)[0][0]

    @property
    def late_checks(self) -> int:
        return min(one.late_checks for _, one in self.parts)

    def by_name(self) -> dict[str, "Gap"]:
        own: dict[str, Gap] = {}
        for page, outage in self.parts:
            own.setdefault(page.name, Gap(self.reason, [])).parts.append((page, outage))
        return own


def list_gaps(
    runtime: Runtime, states: Sequence[SubscriptionState], since: datetime, until: datetime
) -> list[Gap]:
    """Those that reach into the period, oldest first."""
    now, entries = runtime.clock.now(), runtime.catalog.entries
    by_id = {state.id: state for state in states}
    with runtime.database.read() as tx:
        outages = [
            one for one in tx.of(Outages).within(since, until) if one.subscription_id in by_id
        ]
    for state in states:
        outages += _latest(state, entries.get(state.name), now)
    outages = [one for one in outages if one.started_at <= until and (one.ended_at or now) >= since]
    alike = defaultdict(list)
    for one in sorted(_unrepeated(outages, by_id, now), key=lambda one: one.started_at):
        state = by_id[one.subscription_id]
        reason, entry = _reason(one, state), entries.get(state.name)
        # A failure is its subscription's own, but a stop of the service is common to all.
        owner = state.name if reason in ("failed", "removed") else None
        alike[reason, owner, _round(entry, now)].append(one)
    gaps = [
        Gap(reason, [(by_id[one.subscription_id], one) for one in together])
        for (reason, _, slack), some in alike.items()
        for together in _together(some, slack)
    ]
    return sorted(gaps, key=lambda gap: gap.started_at)


def _latest(state: SubscriptionState, entry: Entry | None, now: datetime) -> list[Outage]:
    """Those that no check has ended, and that are therefore not stored."""
    if state.active and entry:
        return open_outages(state, entry, now)
    last = state.checked_at
    if state.active or last is None or state.site_id:
        return []
    unwatched = Outage(state.id, "missed", last, None)
    if state.failing_since is None:
        return [unwatched]
    return [Outage(state.id, "failed", state.failing_since, last, state.error), unwatched]


def _reason(outage: Outage, state: SubscriptionState) -> Reason:
    if outage.ended_at is None and not state.active:
        return "removed"
    return "seldom" if outage.late_checks else outage.cause


def _unrepeated(
    outages: list[Outage], states: Mapping[int, SubscriptionState], now: datetime
) -> list[Outage]:
    """While a site as a whole fails, its pages go unchecked for that reason and no other."""
    failures = defaultdict(list)
    for one in outages:
        if one.cause == "failed":
            failures[one.subscription_id].append(one)
    return [
        one
        for one in outages
        if not any(
            site.started_at - GRACE <= one.started_at
            and (one.ended_at or now) <= (site.ended_at or now) + GRACE
            for site in failures[states[one.subscription_id].site_id or 0]
        )
    ]


def _round(entry: Entry | None, now: datetime) -> timedelta:
    """How far apart two pages on this schedule may be in meeting the same event."""
    if entry is None:
        return GRACE
    slot = entry.schedule.next_after(now)
    return max(GRACE, entry.schedule.next_after(slot) - slot)


def _together(outages: list[Outage], slack: timedelta) -> Iterator[list[Outage]]:
    """Those of different pages that began together, overlapped, and ended together."""
    begun: list[dict[int, Outage]] = []
    for one in outages:
        while begun and one.started_at - _first(begun[0]).started_at > slack:
            yield list(begun.pop(0).values())
        for group in begun:
            if one.subscription_id not in group and _ends_with(_first(group), one, slack):
                group[one.subscription_id] = one
                break
        else:
            begun.append({one.subscription_id: one})
    yield from (list(group.values()) for group in begun)


def _first(group: dict[int, Outage]) -> Outage:
    return next(iter(group.values()))


def _ends_with(first: Outage, later: Outage, slack: timedelta) -> bool:
    if first.ended_at is None or later.ended_at is None:
        return first.ended_at == later.ended_at
    overlaps = later.started_at <= first.ended_at + GRACE
    return overlaps and abs(later.ended_at - first.ended_at) <= slack
