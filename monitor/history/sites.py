"""How far each site's crawl has got, and which of its addresses are watched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from monitor.domain.errors import no_such
from monitor.domain.sites import Standing
from monitor.runtime.runtime import Runtime
from monitor.store.site_pages import SitePage, SitePages
from monitor.store.sites import Sites
from monitor.store.subscriptions import SubscriptionState

WATCHED: tuple[Standing, ...] = ("watched",)
NOT_WATCHED: tuple[Standing, ...] = ("gone", "left_out", "excluded", "waiting", "endless", "copy")
_SCREEN = 20


@dataclass(frozen=True, slots=True)
class Crawl:
    watched: int
    not_watched: int
    max_pages: int | None
    """None once the site is removed."""
    at_max_pages: bool
    first_crawl: bool
    under_way: bool


@dataclass(frozen=True, slots=True)
class PageList:
    pages: list[SitePage]
    number: int
    last: int


def crawls(runtime: Runtime, states: Sequence[SubscriptionState]) -> Mapping[str, Crawl]:
    """Of the sites among `states`, by name. One that only the file has so far has no id."""
    now, found = runtime.clock.now(), {}
    sites = [state for state in states if state.standing == "site"]
    if not sites:
        return {}
    with runtime.database.read() as tx:
        entries, counts = runtime.catalog.seen_by(tx), tx.of(Sites).counts([s.id for s in sites])
        for site in sites:
            entry, own = entries.get(site.name) if site.active else None, counts[site.id]
            most = entry.subscription.max_pages if entry else None
            is_due = site.due_at is not None and site.due_at <= now
            under_way = is_due or tx.of(Sites).is_under_way(site.id, now)
            is_first = under_way and site.changed_at is None
            # Addresses also wait while a round goes on, or when a pause has cut it short.
            is_full = bool(most and own["waiting"] and own["watched"] >= most) and not is_first
            others = sum(own[standing] for standing in NOT_WATCHED)
            found[site.name] = Crawl(own["watched"], others, most, is_full, is_first, under_way)
    return found


def list_pages(
    runtime: Runtime, site_id: int, standings: Sequence[Standing], query: str, number: int
) -> PageList:
    """One screen of them, or the last. `query` looks in addresses and titles."""
    with runtime.database.read() as tx:
        total = tx.of(SitePages).count(site_id, standings, query)
        last = max(1, -(-total // _SCREEN))
        offset = (min(number, last) - 1) * _SCREEN
        pages = tx.of(SitePages).by_interest(site_id, standings, query, offset, _SCREEN)
    return PageList(pages, min(number, last), last)


def pages_after(
    runtime: Runtime,
    site_id: int,
    standings: Sequence[Standing],
    query: str,
    after: int | None,
    limit: int,
) -> list[SitePage]:
    with runtime.database.read() as tx:
        if not any(one.standing == "site" for one in tx.subscriptions.by_ids([site_id])):
            raise no_such("site", site_id)
        return tx.of(SitePages).after(site_id, standings, query, after or 0, limit)
