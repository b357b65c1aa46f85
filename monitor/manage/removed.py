"""What may be done to a removed subscription: restoring it, and deleting it with its history."""

from collections.abc import Sequence

from monitor.config.tokens import has_mask
from monitor.domain.errors import InvalidEntryError
from monitor.manage.outcome import NAME_TAKEN, NO_ADDRESS, Outcome
from monitor.manage.subscribe import editing, stored_columns, with_same_target
from monitor.pipeline.sync.subscriptions import revised_due_time
from monitor.runtime.catalog import Entry
from monitor.runtime.runtime import Runtime
from monitor.runtime.untrusted import Keys, untrusted_subscription
from monitor.store.database import Transaction
from monitor.store.removals import Removals
from monitor.store.repository import batches
from monitor.store.subscriptions import Definition, Definitions, SubscriptionState


def restore(runtime: Runtime, ids: Sequence[int], *, partly: bool = False) -> Outcome:
    """One that lacks credentials or settings comes back paused: it might see a login page."""
    outcome, now, values = Outcome(partly), runtime.clock.now(), {}
    with editing(runtime) as tx:
        former, lacking = tx.of(Removals).former_keys(ids), tx.of(Removals).lacks(ids)
        rows = {row.id: row for row in tx.subscriptions.removed()}
        revision = tx.of(Definitions).next_revision()
        for state in outcome.find(tx, ids, removed=True):
            lacks = lacking.get(state.id) or (["url"] if has_mask(state.url) else [])
            entry = _as_restored(runtime, tx, state, former.get(state.id))
            if entry is None or state.name in runtime.catalog.in_file:
                outcome.refuse(state.name, NAME_TAKEN if entry else NO_ADDRESS)
                continue
            if lacks or state.id not in former:
                entry = entry.with_paused(True)
            values[state.id] = {
                **with_same_target(rows[state.id], entry),
                **stored_columns(entry, revision),
                "lacks": lacks or None,
                "due_at": revised_due_time(state, entry, now),
            }
            outcome.done.append(state.name)
            outcome.lacking += [(state, lacks)] if lacks else []
            outcome.bare += [] if state.id in former else [state]
        tx.subscriptions.update_each(values)
    return outcome


def deletable(runtime: Runtime, ids: Sequence[int]) -> Outcome:
    """What `delete` would do."""
    outcome = Outcome(partly=True)
    with runtime.database.read() as tx:
        outcome.done = [state.name for state in outcome.find(tx, ids, removed=True)]
    return outcome


def delete(runtime: Runtime, ids: Sequence[int], *, partly: bool = False) -> Outcome:
    """For good. A summary or a delivery that is under way loses its lease, and records nothing."""
    outcome = Outcome(partly)
    with runtime.database.write() as tx:
        states = outcome.find(tx, ids, removed=True)
        doomed = [state.id for state in states]
        tx.of(Removals).delete_mentions(doomed)
    for some in batches(doomed):
        while _delete_some(runtime, some):
            pass
    with runtime.database.read() as tx:
        restored = {state.id for state in tx.subscriptions.by_ids(doomed)}
    outcome.done = [state.name for state in states if state.id not in restored]
    return outcome


def lacks(runtime: Runtime, ids: Sequence[int]) -> dict[int, list[str]]:
    """For those that have any, the keys whose credentials are to be entered again."""
    with runtime.database.read() as tx:
        return tx.of(Removals).lacks(ids)


def _delete_some(runtime: Runtime, ids: Sequence[int]) -> bool:
    with runtime.database.write() as tx:
        tx.wait_for_others()
        return tx.of(Removals).delete_some(ids)


def _as_restored(
    runtime: Runtime, tx: Transaction, state: SubscriptionState, former: Keys | None
) -> Entry | None:
    if former is None and "${" in state.url:
        return None  # Only the file may read a variable.
    keys = former or {"site" if state.standing == "site" else "url": state.url}
    try:
        own = untrusted_subscription({**keys, "name": state.name})
    except InvalidEntryError:
        return None
    keys = {key: value for key, value in keys.items() if key != "paused"}
    if own.notify:
        keys["notify"] = [tx.channels.current_name(name) for name in own.notify]
    stored = Definition(state.id, state.name, keys, {}, own.paused, 0)
    return Entry(own, own.schedule(runtime.settings.zone), stored)
