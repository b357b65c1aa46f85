"""Subscriptions that are kept in the database, and what may be done to any subscription."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from monitor.config.subscription import Subscription, name_of, numbered
from monitor.config.tokens import has_mask, masked, unmasked
from monitor.domain.document import Document
from monitor.domain.errors import ConflictError, InvalidEntryError, UsageError
from monitor.history.watched import Watcher, watchers
from monitor.manage.outcome import IN_FILE, IN_OTHER_FILE, LACKS_CREDENTIALS, NAME_TAKEN, Outcome
from monitor.pipeline.sync.subscriptions import (
    NOT_HELD,
    match_rows,
    move_aside,
    new_row,
    revised_due_time,
    revised_row,
)
from monitor.runtime.catalog import Entry
from monitor.runtime.runtime import Runtime
from monitor.runtime.untrusted import (
    Keys,
    as_list,
    checked_keys,
    origin,
    split_credentials,
    unsealed_keys,
)
from monitor.runtime.vault import seal, unseal
from monitor.store.database import Transaction
from monitor.store.removals import Removals
from monitor.store.sites import Sites
from monitor.store.subscriptions import (
    READ_AFRESH,
    Definition,
    Definitions,
    Identity,
    SubscriptionState,
)

if TYPE_CHECKING:
    from monitor.content.page import Page
    from monitor.pipeline.sites.preview import SitePreview


@dataclass(frozen=True, slots=True)
class Preview:
    subscription: Subscription
    document: Document
    page: "Page"


def create(runtime: Runtime, given: Mapping[str, Any]) -> SubscriptionState:
    """If one that was removed watched the same, its history goes on."""
    entry = _entry(runtime, given)
    with editing(runtime) as tx:
        entry = _apart_from_namesakes(runtime, tx, entry)
        name = entry.subscription.name
        _need_free(runtime, tx, name)
        _add(runtime, tx, {name: entry})
        state = tx.subscriptions.named(name)
    assert state is not None
    return state


def create_all(runtime: Runtime, given: Iterable[Mapping[str, Any]]) -> Outcome:
    """As `create`, in one commit. Those whose name is taken are left out."""
    outcome, entries = Outcome(partly=True), [_entry(runtime, keys) for keys in given]
    with editing(runtime) as tx:
        taken = {
            *runtime.catalog.in_file,
            *(r.name for r in tx.subscriptions.identities() if r.active),
        }
        new: dict[str, Entry] = {}
        for entry in entries:
            if (name := entry.subscription.name) in taken or name in new:
                outcome.refuse(name, NAME_TAKEN)
            else:
                new[name] = entry
        _add(runtime, tx, new)
    outcome.done = list(new)
    return outcome


def _add(runtime: Runtime, tx: Transaction, entries: Mapping[str, Entry]) -> None:
    """A removed subscription gives up its name, and keeps its history under another."""
    now, removed = runtime.clock.now(), tx.subscriptions.removed()
    matches = match_rows(entries, removed)
    in_the_way = [row for row in removed if row.name in entries and matches.get(row.name) != row]
    move_aside(tx, in_the_way, [*runtime.catalog.in_file, *entries])
    revision, rows = tx.of(Definitions).next_revision(), []
    for name, entry in entries.items():
        stored = stored_columns(entry, revision)
        if row := matches.get(name):
            tx.subscriptions.update(row.id, **revised_row(tx, row, entry, now) | stored)
        else:
            rows.append(new_row(entry, now) | stored)
    tx.subscriptions.add(rows)


def follow(runtime: Runtime, url: str, title: str) -> Watcher:
    """Watch a page that was found, unless it is watched. If its title won't do, it goes by URL."""
    keys, own = checked_keys(runtime.settings, {"url": url})
    page = own.url.resolve() if own.url else url
    for name in (title, masked(name_of(keys))):
        if watcher := watchers(runtime, [page]).get(page):
            return watcher
        with suppress(ConflictError, InvalidEntryError):
            state = create(runtime, {"url": url, "name": name})
            return Watcher(state.name, state.id)
    if watcher := watchers(runtime, [page]).get(page):
        return watcher
    raise ConflictError(f"there is already a subscription named {title or masked(url)}")


def update(runtime: Runtime, subscription_id: int, given: Mapping[str, Any]) -> SubscriptionState:
    """Replace the keys that are given. None takes a key away."""
    return _revise(runtime, _definition(runtime, subscription_id), given)


def exclude_pages(runtime: Runtime, site_id: int, pattern: str) -> None:
    """Add a pattern to a stored site's `exclude_pages`."""
    from monitor.content.site.addresses import Scope

    before, pattern = _definition(runtime, site_id), pattern.strip()
    site, patterns = _site_and_patterns(before)
    if not pattern:
        raise UsageError("type a pattern, such as /drafts/ or *.pdf")
    if not Scope(site, [pattern]).holds(site):
        raise UsageError(f"{pattern} would exclude the site's own address")
    if pattern not in patterns:
        _revise(runtime, before, {"exclude_pages": [*patterns, pattern]})


def include_pages(runtime: Runtime, site_id: int, pattern: str) -> None:
    """Take a pattern out of a stored site's `exclude_pages`."""
    before = _definition(runtime, site_id)
    _, patterns = _site_and_patterns(before)
    if pattern in patterns:
        _revise(runtime, before, {"exclude_pages": [p for p in patterns if p != pattern] or None})


def _site_and_patterns(row: Definition) -> tuple[str, list[str]]:
    keys = row.keys or {}
    if "site" not in keys:
        raise ConflictError(f"{row.name} is not a site, and has no pages")
    return keys["site"], [one.strip() for one in as_list(keys.get("exclude_pages"))]


def _revise(runtime: Runtime, before: Definition, given: Mapping[str, Any]) -> SubscriptionState:
    entry = _entry(runtime, _merged(runtime, before, given))
    name = entry.subscription.name
    with editing(runtime) as tx:
        if _definitions(tx, [before.id], Outcome(partly=False)) != [before]:
            raise ConflictError(f"{before.name} was changed meanwhile; try again")
        if name != before.name and (holder := _need_free(runtime, tx, name)):
            move_aside(tx, [holder], runtime.catalog.in_file)
        lacks = [
            key for key in tx.of(Removals).lacks([before.id]).get(before.id, ()) if key not in given
        ]
        if lacks and not entry.subscription.paused:
            raise InvalidEntryError((key, "enter it again, or take it away") for key in lacks)
        row = tx.subscriptions.identity(before.name)
        assert row is not None
        if lacks and entry.url == row.url:
            values = with_same_target(row, entry)
        else:
            values = revised_row(tx, row, entry, runtime.clock.now())
        values |= stored_columns(entry, tx.of(Definitions).next_revision())
        tx.subscriptions.update(row.id, **values | {"lacks": lacks or None})
        if entry.subscription.site:
            from monitor.pipeline.sites.rounds import set_aside_excluded

            # At once, as the next round of a paused site may be far off.
            set_aside_excluded(runtime, tx, entry, row.id)
        return tx.subscriptions.by_ids([row.id])[0]


def as_updated(runtime: Runtime, subscription_id: int, given: Mapping[str, Any]) -> Keys:
    """The whole entry as `update` would leave it. It holds credentials, and must not be shown."""
    return _merged(runtime, _definition(runtime, subscription_id), given)


def removable(runtime: Runtime, ids: Sequence[int]) -> Outcome:
    """What `remove` would do."""
    outcome = Outcome(partly=True)
    with runtime.database.read() as tx:
        outcome.done = [row.name for row in _definitions(tx, ids, outcome)]
    return outcome


def remove(runtime: Runtime, ids: Sequence[int], *, partly: bool = False) -> Outcome:
    """Their history and settings stay, so that they can be restored. Their credentials go."""
    outcome = Outcome(partly)
    gone = dict.fromkeys(("definition", "sealed", "paused", "due_at")) | NOT_HELD
    with editing(runtime) as tx:
        rows, lacking = _definitions(tx, ids, outcome), tx.of(Removals).lacks(ids)
        shared = {**gone, "active": False, "revision": tx.of(Definitions).next_revision()}
        values = {}
        for row in rows:
            shown, not_yet_sealed = split_credentials(row.keys or {})
            lacks = sorted({*(row.sealed or ()), *not_yet_sealed, *lacking.get(row.id, ())})
            former = {**shown, "paused": bool(row.paused)}
            values[row.id] = {**shared, "former_keys": former, "lacks": lacks or None}
        tx.subscriptions.update_each(values)
        tx.of(Removals).forget_logins(list(values))
    outcome.done = [row.name for row in rows]
    return outcome


def pause(runtime: Runtime, ids: Sequence[int], *, partly: bool = False) -> Outcome:
    return _set_paused(runtime, ids, True, Outcome(partly))


def resume(runtime: Runtime, ids: Sequence[int], *, partly: bool = False) -> Outcome:
    return _set_paused(runtime, ids, False, Outcome(partly))


def check_now(runtime: Runtime, ids: Sequence[int], *, partly: bool = False) -> Outcome:
    """Make them due. One that is paused is checked once, and stays paused."""
    now, outcome = runtime.clock.now(), Outcome(partly)
    with editing(runtime) as tx:
        states = _ready(tx, ids, outcome)
        tx.subscriptions.reschedule({one.id: min(one.due_at or now, now) for one in states})
    outcome.done = [state.name for state in states]
    return outcome


def require_checkable(runtime: Runtime, subscription_id: int) -> None:
    """Raises if `check_now` would, or if this process lacks the key to its credentials."""
    with runtime.database.read() as tx:
        (state,) = _ready(tx, [subscription_id], Outcome(partly=False))
        entry = runtime.catalog.seen_by(tx).get(state.name)
    for value in entry.subscription.headers.values() if entry else ():
        value.resolve()


def preview(runtime: Runtime, given: Mapping[str, Any]) -> "Preview | SitePreview":
    """What an entry would watch. Nothing is stored."""
    from monitor.content.read.formats import extract
    from monitor.pipeline.pages import load_page
    from monitor.pipeline.sites.preview import preview_site
    from monitor.runtime.masking import SecretMask

    _, own = checked_keys(runtime.settings, given)
    if own.site:
        return preview_site(runtime, own)
    if own.url is None:
        raise InvalidEntryError([("url", "a preview needs a url or a site")])
    document = SecretMask(own).to_store(load_page(runtime, own))
    return Preview(own, document, extract(document, own.rules()))


@contextmanager
def editing(runtime: Runtime) -> Iterator[Transaction]:
    with runtime.database.write() as tx:
        tx.wait_for_others()
        yield tx
        tx.of(Sites).follow_settings()


def _entry(runtime: Runtime, given: Mapping[str, Any]) -> Entry:
    keys, own = checked_keys(runtime.settings, given)
    # These two have columns of their own.
    shown, secret = split_credentials(
        {k: v for k, v in keys.items() if k not in ("name", "paused")}
    )
    sealed = {key: seal(runtime.settings, json.dumps(value)) for key, value in secret.items()}
    draft = Definition(0, own.name, shown, sealed, own.paused, 0)
    return Entry(own, own.schedule(runtime.settings.zone), draft)


def stored_columns(entry: Entry, revision: int) -> dict[str, Any]:
    assert entry.stored is not None
    return {
        "definition": entry.stored.keys,
        "sealed": entry.stored.sealed,
        "paused": entry.subscription.paused,
        "former_keys": None,
        "revision": revision,
    }


def with_same_target(row: Identity, entry: Entry) -> dict[str, Any]:
    """The columns to set, keeping the baseline: a body that is lacking makes it no other page."""
    return entry.identity | READ_AFRESH | {"target_key": row.target_key}


def _merged(runtime: Runtime, before: Definition, given: Mapping[str, Any]) -> Keys:
    old, new = before.keys or {}, {**(before.keys or {}), **given}
    old_url, url = (keys.get("url") or keys.get("site") for keys in (old, new))
    is_masked = isinstance(url, str) and url == new.get("url") and has_mask(url)
    replaced = set(given) - ({"url"} if is_masked else set())
    kept = {key: text for key, text in (before.sealed or {}).items() if key not in replaced}
    if (kept or is_masked) and origin(url) != origin(old_url):
        cause = "was entered for another site; enter it again, or take it away"
        raise InvalidEntryError((key, cause) for key in kept or ["url"])
    keys = unsealed_keys(before._replace(sealed=kept), partial(unseal, runtime.settings))
    merged = {**keys, "paused": before.paused, **given}
    if is_masked:
        merged["url"] = unmasked(str(url), keys.get("url", ""))
    return merged


def _apart_from_namesakes(runtime: Runtime, tx: Transaction, entry: Entry) -> Entry:
    """URLs that differ only in a token have the same default name, so later ones are numbered."""
    own = entry.subscription
    if own.name != entry.url or not has_mask(entry.url):
        return entry
    live = {row.name: row.target_key for row in tx.subscriptions.identities() if row.active}
    same = (n for n, key in live.items() if key == entry.target_key and n.startswith(own.name))
    name = next(same, None) or numbered(own.name, {*live, *runtime.catalog.in_file})
    return replace(entry, subscription=own.model_copy(update={"name": name}))


def _need_free(runtime: Runtime, tx: Transaction, name: str) -> Identity | None:
    """Returns the removed subscription that has the name, if one does."""
    holder = tx.subscriptions.identity(name)
    if name in runtime.catalog.in_file or (holder and holder.active):
        raise ConflictError(f"there is already a subscription named {name}")
    return holder


def _ready(tx: Transaction, ids: Sequence[int], outcome: Outcome) -> list[SubscriptionState]:
    """Without its credentials one would see a login page, and report that as a change."""
    states, lacking = outcome.find(tx, ids), tx.of(Removals).lacks(ids)
    for state in states:
        if state.id in lacking:
            outcome.refuse(state.name, LACKS_CREDENTIALS)
    return [state for state in states if state.id not in lacking]


def _definition(runtime: Runtime, subscription_id: int) -> Definition:
    with runtime.database.read() as tx:
        return _definitions(tx, [subscription_id], Outcome(partly=False))[0]


def _definitions(tx: Transaction, ids: Sequence[int], outcome: Outcome) -> list[Definition]:
    states, stored = outcome.find(tx, ids), tx.of(Definitions).by_ids(ids)
    for state in states:
        if state.id not in stored:
            outcome.refuse(state.name, IN_FILE)
    return [stored[state.id] for state in states if state.id in stored]


def _set_paused(runtime: Runtime, ids: Sequence[int], paused: bool, outcome: Outcome) -> Outcome:
    now, values = runtime.clock.now(), {}
    with editing(runtime) as tx:
        entries = runtime.catalog.seen_by(tx)
        revision = tx.of(Definitions).next_revision()
        for state in outcome.find(tx, ids) if paused else _ready(tx, ids, outcome):
            if (entry := entries.get(state.name)) is None:
                outcome.refuse(state.name, IN_OTHER_FILE)
                continue
            outcome.done.append(state.name)
            if entry.subscription.paused == paused:
                continue
            entry, written = entry.with_paused(paused), runtime.catalog.in_file.get(state.name)
            values[state.id] = {
                "paused": None if written and written.subscription.paused == paused else paused,
                "revision": revision,
                "schedule_key": entry.schedule_key,
                "due_at": revised_due_time(state, entry, now),
                **NOT_HELD,
            }
        tx.subscriptions.update_each(values)
    return outcome
