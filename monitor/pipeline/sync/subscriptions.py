"""Brings the database into line with the configuration. History is never deleted here."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from monitor.config.subscription import numbered
from monitor.config.tokens import without_password
from monitor.domain.schedule import Interval
from monitor.pipeline.sync.channels import make_way_for_file, sync_channels
from monitor.pipeline.sync.tokens import mask_stored
from monitor.runtime.catalog import Entry, Target
from monitor.runtime.runtime import Runtime
from monitor.store.database import Transaction
from monitor.store.outages import Outage, Outages
from monitor.store.sites import Sites
from monitor.store.subscriptions import READ_AFRESH, Definitions, Identity, SubscriptionState

log = logging.getLogger(__name__)

# Voiding the lease stops a check that began under the old settings from writing.
NOT_HELD = {"lease_token": None, "lease_until": None}
_NEW_BASELINE = {"baseline_id": None, "memory": None, "title": None, "changed_at": None}


def sync(runtime: Runtime) -> None:
    now = runtime.clock.now()
    with runtime.database.write() as tx:
        tx.wait_for_others()
        moved = make_way_for_file(runtime.refreshed(tx), tx)
        # An edit in the browser may have come since this process last looked.
        runtime = runtime.refreshed(tx)
        # Digests read the catalog, which must not learn of a revision that may be rolled back.
        follow_channels(runtime, tx, sync_channels(runtime, tx, {}) | moved)
        mask_stored(runtime, tx)
        _sync_stored(runtime, tx, now)
        _sync_file(tx, runtime.catalog.in_file, now)
        tx.of(Sites).follow_settings()


def follow_channels(runtime: Runtime, tx: Transaction, renamed: Mapping[str, str]) -> None:
    """Whoever renames a channel edits the file's `notify` keys, but not the stored ones."""
    for old, new in renamed.items():
        log.info("the channel %s is now %s", old, new)
    for row in tx.of(Definitions).stored() if renamed else ():
        notify = runtime.catalog.stored_entry(row).subscription.notify or ()
        if renamed.keys() & set(notify):
            keys = {**(row.keys or {}), "notify": [renamed.get(name, name) for name in notify]}
            entry = runtime.catalog.stored_entry(row._replace(keys=keys))
            _redefine(tx, row.id, definition=keys, settings_key=entry.settings_key, **NOT_HELD)


def _sync_stored(runtime: Runtime, tx: Transaction, now: datetime) -> None:
    """Of the file, only its names and its time zone bear on stored subscriptions."""
    catalog = runtime.catalog
    for row in tx.of(Definitions).stored():
        rival = catalog.in_file.get(row.name)
        if rival is None and "cron" not in (row.keys or {}):
            continue
        entry, identity = catalog.stored_entry(row), tx.subscriptions.identity(row.name)
        assert identity is not None
        if rival is not None and _takes_over(rival, entry):
            log.info("%s has moved to the configuration file", row.name)
            _redefine(tx, row.id, definition=None, sealed=None, paused=None)
        elif rival is not None:
            (name,) = move_aside(tx, [identity], catalog.in_file)
            log.warning("the file has taken the name %s; the stored one is now %s", row.name, name)
        elif entry.schedule_key != identity.schedule_key:
            (state,) = tx.subscriptions.by_ids([row.id])
            due_at = revised_due_time(state, entry, now)
            tx.subscriptions.update(row.id, schedule_key=entry.schedule_key, due_at=due_at)


def _takes_over(written: Entry, stored: Entry) -> bool:
    """With another token it may be another account's page. An export has only the mask."""
    urls = [without_password(one.subscription.address or "") for one in (written, stored)]
    is_same_kind = bool(written.subscription.site) == bool(stored.subscription.site)
    return (
        is_same_kind and written.url == stored.url and (urls[0] == urls[1] or written.url in urls)
    )


def move_aside(tx: Transaction, rows: list[Identity], reserved: Iterable[str]) -> list[str]:
    """Free these rows' names for other subscriptions. Returns their new ones."""
    taken = {*reserved, *(row.name for row in tx.subscriptions.identities())} if rows else set()
    names = []
    for row in rows:
        names.append(numbered(row.name, taken))
        taken.add(names[-1])
        _redefine(tx, row.id, name=names[-1], **NOT_HELD)
    return names


def _redefine(tx: Transaction, row_id: int, **values: Any) -> None:
    tx.subscriptions.update(row_id, revision=tx.of(Definitions).next_revision(), **values)


def _sync_file(tx: Transaction, entries: Mapping[str, Entry], now: datetime) -> None:
    rows = [row for row in tx.subscriptions.identities() if not row.is_stored]
    matches = match_rows(entries, rows)
    kept = {row.id for row in matches.values()}
    for row in rows:
        if row.active and row.id not in kept:
            tx.subscriptions.update(row.id, active=False, due_at=None, **NOT_HELD)
    owners = {name: row.id for name, row in matches.items()}
    move_aside(tx, [r for r in rows if r.name in entries and owners.get(r.name) != r.id], entries)
    new_rows = []
    for name, entry in entries.items():
        if name in matches:
            _follow_file(tx, matches[name], entry, now)
        else:
            new_rows.append(new_row(entry, now))
    tx.subscriptions.add(new_rows)


def _follow_file(tx: Transaction, row: Identity, entry: Entry, now: datetime) -> None:
    # Once the file agrees with a pause or resume, the file decides again.
    paused = None if row.paused == entry.subscription.paused else row.paused
    entry = entry.with_paused(paused)
    if any(getattr(row, key) != value for key, value in entry.identity.items()):
        tx.subscriptions.update(row.id, **revised_row(tx, row, entry, now))
    if row.paused is not None and (paused is None or row.name != entry.subscription.name):
        _redefine(tx, row.id, paused=paused)


def match_rows(entries: Mapping[str, Entry], rows: list[Identity]) -> dict[str, Identity]:
    """Each entry's row. History follows the URL, and a name only where a live URL was edited."""
    matches: dict[str, Identity] = {}

    def pair(candidates: list[Identity], likeness: Callable[[str, Target], object]) -> None:
        taken, spare = {row.id for row in matches.values()}, defaultdict(list)
        for row in candidates:
            if row.id not in taken:
                spare[likeness(row.name, Target.from_key(row.target_key))].append(row)
        for name, entry in entries.items():
            if name not in matches and (alike := spare.get(likeness(name, entry.target))):
                matches[name] = alike.pop()

    live, removed = ([row for row in rows if row.active == state] for state in (True, False))
    pair(live, lambda name, target: (name, target.exact))
    pair(live, lambda _, target: target.exact)
    pair(live, lambda name, _: name)
    pair(removed, lambda name, target: (name, target.exact))
    pair(removed, lambda _, target: target.exact)
    pair(live, lambda _, target: target.page)
    return matches


def _own_columns(entry: Entry) -> dict[str, Any]:
    return {**entry.identity, "standing": "site" if entry.subscription.site else None}


def new_row(entry: Entry, now: datetime) -> dict[str, Any]:
    due_at = None if entry.subscription.paused else now
    return {**_own_columns(entry), "created_at": now, "due_at": due_at}


def revised_row(tx: Transaction, row: Identity, entry: Entry, now: datetime) -> dict[str, Any]:
    """The columns to set, for `row` to follow `entry`. A change of its address is noted."""
    (state,) = tx.subscriptions.by_ids([row.id])
    values = {**_own_columns(entry), **NOT_HELD, "former_keys": None, "lacks": None}
    if row.settings_key != entry.settings_key:
        values |= READ_AFRESH
    if not entry.target.shares_baseline_with(Target.from_key(row.target_key)):
        values |= _NEW_BASELINE
        if state.checked_at:
            tx.of(Outages).add(Outage(row.id, "moved", now, now, former_url=row.url))
        state = state._replace(baseline_id=None)
    same_schedule = row.schedule_key == entry.schedule_key
    return {**values, "due_at": revised_due_time(state, entry, now, same_schedule=same_schedule)}


def revised_due_time(
    state: SubscriptionState, entry: Entry, now: datetime, *, same_schedule: bool = False
) -> datetime | None:
    if entry.subscription.paused:
        return None
    if state.baseline_id is None or state.checked_at is None or state.failures:
        return now
    if state.due_at is not None and same_schedule:
        return state.due_at
    start = state.checked_at if isinstance(entry.schedule, Interval) else now
    return entry.schedule.next_after(start)
