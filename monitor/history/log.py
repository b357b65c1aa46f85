"""The subscriptions and what their checks found, as commands list them."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from monitor.config.hints import unknown_name
from monitor.config.tokens import masked
from monitor.domain.changes import CheckResult
from monitor.domain.errors import no_such
from monitor.domain.summary import Summary
from monitor.history.period import ALWAYS, Period
from monitor.pipeline.sync.file import follows_file
from monitor.pipeline.sync.subscriptions import match_rows, new_row, revised_due_time
from monitor.runtime.runtime import Runtime
from monitor.store.changes import Change
from monitor.store.checks import LoggedCheck
from monitor.store.spots import DOUBTFUL, Spots, SpotScope
from monitor.store.subscriptions import SubscriptionState

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class HistoryItem:
    at: datetime
    result: CheckResult
    summary: Summary | None = None
    page_count: int = 1
    """More if it stands for several pages of a site."""


def _item(check: LoggedCheck, change: Change | None) -> HistoryItem:
    if change is None:
        return HistoryItem(check.at, result_of(check))
    result = replace(result_of(check), changes=change.units, notices=change.notices)
    return HistoryItem(check.at, result, change.summary)


def result_of(check: LoggedCheck) -> CheckResult:
    """Without the units and notices, which its change has."""
    return CheckResult(
        None,
        check.name,
        check.url,
        check.status,
        check.error,
        ignored=check.ignored,
        change_id=check.change_id,
        is_page=check.is_page,
    )


def list_subscriptions(runtime: Runtime, *, removed_too: bool = False) -> list[SubscriptionState]:
    with runtime.database.read() as tx:
        return tx.subscriptions.all(removed_too=removed_too)


def find_subscriptions(
    runtime: Runtime, names: Iterable[str], *, removed_too: bool = False
) -> list[SubscriptionState]:
    """Each by its name, else by its URL."""
    states = list_subscriptions(runtime, removed_too=removed_too)
    known = {state.url: state for state in states} | {state.name: state for state in states}
    found = {}
    for typed in names:
        name = masked(typed)
        if name != typed:
            # Its token tells it from others whose URLs are shown alike.
            entries = runtime.catalog.entries.items()
            name = next((own for own, entry in entries if entry.subscription.url == typed), name)
        if name not in known:
            raise unknown_name("subscription", name, known)
        found[known[name].id] = known[name]
    return list(found.values())


def subscriptions_to_check(
    runtime: Runtime, names: Sequence[str], *, due_only: bool
) -> list[SubscriptionState]:
    """Those named, or else all that are not paused."""
    now = runtime.clock.now()
    states = find_subscriptions(runtime, names) if names else list_subscriptions(runtime)
    if due_only:
        # A site's pages may be due though it is not, as after a round that was cut short.
        return [one for one in states if one.due_at and (one.due_at <= now or one.standing)]
    return [state for state in states if names or state.due_at]


def history(
    runtime: Runtime,
    name: str | None,
    limit: int,
    *,
    ignored: bool = False,
    doubtful: bool = False,
    period: Period = ALWAYS,
) -> list[HistoryItem]:
    """Newest first. With `doubtful`, the latest check for each wording of each doubtful spot."""
    own_id = find_subscriptions(runtime, [name], removed_too=True)[0].id if name else None
    with runtime.database.read() as tx:
        if doubtful:
            spots = tx.of(Spots).latest(SpotScope(DOUBTFUL, own_id), None)
            ids = {example.check_id for spot in spots for example in spot.examples}
            checks = [one for one in tx.checks.by_ids(list(ids)) if one.at in period][:limit]
        else:
            checks = tx.checks.latest(
                limit,
                subscription_id=own_id,
                ignored=ignored,
                since=period.since,
                until=period.until,
            )
        changes = tx.changes.by_ids([check.change_id for check in checks if check.change_id])
    by_id = {change.id: change for change in changes}
    return [_item(check, by_id.get(check.change_id or 0)) for check in checks]


def one_change(runtime: Runtime, change_id: int) -> HistoryItem:
    with runtime.database.read() as tx:
        check, change = tx.checks.of_change(change_id), tx.changes.get(change_id)
    if check is None or change is None:
        raise no_such("change", change_id)
    return _item(check, change)


def subscriptions_as_configured(runtime: Runtime) -> list[SubscriptionState]:
    """The removed ones too. One that has no row yet has the id 0."""
    with runtime.database.read() as tx:
        states = {state.id: state for state in tx.subscriptions.all(removed_too=True)}
        rows = [row for row in tx.subscriptions.identities() if not row.is_stored]
        entries = runtime.catalog.seen_by(tx)
    if not follows_file(runtime):
        log.warning("this is the database as it stands; it is not run with this file's entries")
        return list(states.values())
    now, in_file = runtime.clock.now(), runtime.catalog.in_file
    matches = match_rows(in_file, rows)
    shown = states | {row.id: states[row.id]._replace(active=False, due_at=None) for row in rows}
    new = []
    for name in in_file:
        entry, row = entries[name], matches.get(name)
        if row is not None:
            state = states[row.id]._replace(name=name, url=entry.url, active=True)
            state = state._replace(standing="site" if entry.subscription.site else None)
            if not row.active or row.schedule_key != entry.schedule_key:
                state = state._replace(due_at=revised_due_time(state, entry, now))
            shown[row.id] = state
        elif entry.stored is None:
            values = {**new_row(entry, now), "id": 0, "failures": 0}
            new.append(SubscriptionState._make(map(values.get, SubscriptionState._fields)))
    return [*shown.values(), *new]


def find_as_configured(runtime: Runtime, name: str) -> SubscriptionState | None:
    """Even if removed. `name` may be one that only the file has so far: None if it has no row."""
    for state in subscriptions_as_configured(runtime):
        if state.active and name in (state.name, state.url):
            with runtime.database.read() as tx:
                stored = tx.subscriptions.by_ids([state.id])
            if not stored or name == state.name:
                return next(iter(stored), None)
    return find_subscriptions(runtime, [name], removed_too=True)[0]
