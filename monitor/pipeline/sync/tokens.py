"""Takes credentials out of what was stored before they were masked.

A migration cannot: it needs the configuration file and the key.
"""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial, reduce
from typing import Any

from monitor.config.subscription import numbered
from monitor.config.tokens import masked
from monitor.runtime.catalog import Entry, Target
from monitor.runtime.masking import SecretMask, in_texts
from monitor.runtime.runtime import Runtime
from monitor.runtime.vault import VaultError, seal, unseal
from monitor.store.database import Transaction
from monitor.store.rewriting import Rewriting
from monitor.store.subscriptions import Definitions, Identity

log = logging.getLogger(__name__)


def mask_after_upgrade(runtime: Runtime) -> None:
    """For a command that migrates a database without running it. The key may not be here yet."""
    with runtime.database.write() as tx:
        tx.wait_for_others()
        _mask(runtime, tx)


def mask_stored(runtime: Runtime, tx: Transaction) -> None:
    _mask(runtime, tx)
    _seal_urls(runtime, tx)


def _mask(runtime: Runtime, tx: Transaction) -> None:
    rows = tx.subscriptions.identities()
    if earlier := [row for row in rows if Target.is_earlier(row.target_key)]:
        _mask_rows(runtime, tx, earlier)
        _mask_names(tx, rows)


def _mask_rows(runtime: Runtime, tx: Transaction, rows: list[Identity]) -> None:
    stored = map(runtime.catalog.stored_entry, tx.of(Definitions).stored())
    entries = defaultdict(list)
    for entry in (*runtime.catalog.in_file.values(), *stored):
        entries[entry.url].append(entry)
    rewriting, values = tx.of(Rewriting), {}
    by_url: dict[str, list[SecretMask]] = {}
    former_urls = rewriting.urls_of_changes()
    for row in rows:
        alike, urls = entries[masked(row.url)], {row.url, *former_urls[row.id]}
        own = (one for one in alike if _is_entry_of(row, one))
        secrets = [*(SecretMask(one.subscription) for one in own), *map(SecretMask.of_url, urls)]
        if secrets := [one for one in secrets if one.has_literals]:
            by_url |= dict.fromkeys(urls, secrets)
            rewriting.history(row.id, partial(_hidden, secrets))
            rewriting.pages(row.id, partial(reduce, lambda page, one: one.to_store(page), secrets))
        target = _target(row, alike)
        if target.page != row.target_key:
            rewriting.price_series(row.id, row.target_key, target.key)
        values[row.id] = {"url": masked(row.url), "target_key": target.key}
    tx.subscriptions.update_each(values)
    rewriting.events(partial(_hidden_in_event, by_url))
    rewriting.deliveries(partial(in_texts, masked))


def _is_entry_of(row: Identity, entry: Entry) -> bool:
    return entry.subscription.name == masked(row.name) or entry.target.exact == row.target_key


def _target(row: Identity, alike: Iterable[Entry]) -> Target:
    """The row does not hold its method and body. Its key tells whether an entry's are the same."""
    requests = {(one.subscription.method, one.subscription.body or "") for one in alike}
    targets = (Target.of(row.url, method, body) for method, body in [*requests, ("GET", "")])
    unknown = Target(row.target_key, row.target_key)
    return next((one for one in targets if one.exact == row.target_key), unknown)


def _hidden(secrets: list[SecretMask], value: Any) -> Any:
    def hide(text: str) -> str:
        return reduce(lambda text, one: one.hide(text), secrets, text)

    # Links that hold only the page's own tokens stay whole.
    return in_texts(lambda text: text if hide(text) == text else hide(masked(text)), value)


def _hidden_in_event(by_url: Mapping[str, list[SecretMask]], event: Any) -> Any:
    if "source" in event:
        url = event["source"]["url"]
        return _hidden(by_url.get(url) or [SecretMask.of_url(url)], event)
    parts = [key for key in ("changes", "failing", "doubts") if key in event]
    return event | {key: [_hidden_in_event(by_url, one) for one in event[key]] for key in parts}


def _mask_names(tx: Transaction, rows: list[Identity]) -> None:
    taken = {row.name for row in rows}
    for row in sorted(rows, key=lambda row: not row.active):
        if masked(row.name) != row.name:
            taken.add(name := numbered(masked(row.name), taken))
            tx.subscriptions.update(row.id, name=name, revision=tx.of(Definitions).next_revision())


def _seal_urls(runtime: Runtime, tx: Transaction) -> None:
    rows = tx.of(Definitions).stored()
    for row in rows:
        url = (row.keys or {}).get("url", "")
        if masked(url) == url:
            continue
        try:
            # If the key is lost, sealing would make another, and putting it back would not help.
            if sealed := next((text for one in rows for text in (one.sealed or {}).values()), None):
                unseal(runtime.settings, sealed)
            row = row._replace(
                keys={**(row.keys or {}), "url": masked(url)},
                sealed={"url": seal(runtime.settings, json.dumps(url)), **(row.sealed or {})},
            )
        except VaultError as error:
            log.warning("the tokens in stored URLs cannot be encrypted yet: %s", error)
            return
        tx.subscriptions.update(
            row.id,
            definition=row.keys,
            sealed=row.sealed,
            settings_key=runtime.catalog.stored_entry(row).settings_key,
            revision=tx.of(Definitions).next_revision(),
        )
