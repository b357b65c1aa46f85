"""Whether a page is watched already, however its address is written."""

from collections.abc import Iterable
from typing import NamedTuple

from monitor.config.subscription import Subscription
from monitor.content.site.addresses import key_of, scope_of
from monitor.runtime.runtime import Runtime
from monitor.store.database import Transaction
from monitor.store.site_pages import SitePages


class Watcher(NamedTuple):
    name: str
    id: int | None
    """None for an entry of the file that has not been run yet."""


def watchers(runtime: Runtime, urls: Iterable[str]) -> dict[str, Watcher]:
    """The subscription for each of `urls` that has one: its own, or else its site's."""
    keys, found = {url: key_of(url) for url in urls}, dict[str, Watcher]()
    listed = [entry.subscription for entry in runtime.catalog.entries.values()] if keys else []
    with runtime.database.read() as tx:
        landed = tx.snapshots.latest_urls() if keys else {}
        for own in sorted(listed, key=lambda own: own.site is not None):
            if own.site:
                scope = scope_of(own.site.resolve(), tuple(own.exclude_pages))
                held = [url for url in keys if scope.page_at(url)]
            else:
                # Its own address may redirect to the page.
                both = (own.url and own.url.resolve(), own.url and landed.get(own.name))
                known = {key_of(url) for url in both if url and own.method == "GET"}
                held = [url for url in keys if keys[url] in known]
            if not held:
                continue
            state = tx.subscriptions.named(own.name)
            # A site may not reach every page under its address. Until it is crawled, none can tell.
            reached = _pages_of(tx, state.id, own.max_pages) if state and own.site else None
            for url in held:
                if not reached or keys[url] in reached:
                    found.setdefault(url, Watcher(own.name, state.id if state else None))
    return found


def watcher_of(runtime: Runtime, wanted: Subscription) -> str | None:
    """The name of the subscription that makes `wanted` needless. For a site, only the same site."""
    if not wanted.site:
        urls = [wanted.url.resolve()] if wanted.url else []
        return next((one.name for one in watchers(runtime, urls).values()), None)
    key = key_of(wanted.site.resolve())
    listed = (entry.subscription for entry in runtime.catalog.entries.values())
    return next(
        (own.name for own in listed if own.site and key_of(own.site.resolve()) == key), None
    )


def _pages_of(tx: Transaction, site_id: int, most: int) -> set[str]:
    return {key_of(page.url) for page in tx.of(SitePages).after(site_id, ["watched"], "", 0, most)}
