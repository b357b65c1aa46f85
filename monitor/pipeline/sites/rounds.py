"""A round over a site: its start, the addresses that it finds, and its end.

The pages that are watched already are checked first. Each time none is left, more are taken from
those that wait. All of it is in the database, so any process can go on where another was killed.
"""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from monitor.content.site.addresses import FAR, is_numbered_like, without_last_filter
from monitor.content.site.choice import choose, gives_way, rank
from monitor.domain.changes import CheckResult, CheckStatus
from monitor.domain.sites import Address, Family
from monitor.pipeline.check import Claim, Finding
from monitor.pipeline.health import alert_for, tell_health
from monitor.pipeline.outages import record_outages
from monitor.pipeline.pacing import after_pause, next_retry
from monitor.pipeline.sites.finding import Site
from monitor.runtime.catalog import Entry
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime
from monitor.store.database import Transaction
from monitor.store.sites import Row, Sites
from monitor.store.subscriptions import READ_AFRESH, SubscriptionState

log = logging.getLogger(__name__)

_AFTER_THIS_ROUND = timedelta(minutes=1)
_MOST_SITEMAPS = 100
_MOST_WAITING = 20_000
_EXAMPLES_OF_ENDLESS = 20
_PREVIOUS_AND_NEXT = 2


def take_in(runtime: Runtime, tx: Transaction, finding: Finding, now: datetime) -> None:
    """What one check means for its site, in the commit that records the check."""
    claim, on_site, sites = finding.claim, finding.on_site, tx.of(Sites)
    site_id = claim.state.site_id or claim.state.id
    if finding.retry_after:
        sites.postpone(site_id, now, after_pause(now, finding.retry_after))
    if on_site is None:
        if claim.state.id == site_id:
            # The site is out. A page's retry would end a round, and take it to be well.
            sites.call_off(site_id)
        return
    if on_site.is_dead:
        sites.forget([claim.state.id])
    elif on_site.address_of:
        _move(tx, on_site.address_of, claim.state, now)
    elif claim.state.id == site_id:
        if claim.state.body_hash not in (None, on_site.columns["body_hash"]):
            # robots.txt has changed, and may now allow links that were passed over.
            sites.read_afresh(site_id)
        # Were a long round begun again each time, it would never get to the new pages.
        if sites.is_under_way(site_id, now) and not claim.is_asked_for:
            tx.subscriptions.update(site_id, due_at=now + _AFTER_THIS_ROUND)
            return
        _start_round(runtime, tx, claim.entry, site_id)
    found: Sequence[Address] = on_site.found
    if found and claim.state.standing not in ("site", "sitemap"):
        found = _weighed_links(sites, site_id, claim, found)
    if found:
        _note_addresses(tx, claim.entry, site_id, found, now)


def _weighed_links(
    sites: Sites, site_id: int, claim: Claim, links: Sequence[Address]
) -> Sequence[Address]:
    """A page's links, in the light of what else is known of the site."""
    shorter = {one: key for one in links if (key := without_last_filter(one.url, claim.state.url))}
    known = {row.address.key for row in sites.known(site_id, list(shorter.values()))}
    steps = {one for one, key in shorter.items() if key in known}
    steps |= {one for one in links if is_numbered_like(one.url, claim.state.url)}
    if len(steps) > _PREVIOUS_AND_NEXT:
        # Pages that branch so would fill the room long before a row of them grew long.
        far = (claim.state.loops or 0) + FAR
        links = [one._replace(loops=far) if one in steps else one for one in links]
    most = claim.entry.subscription.max_pages
    if any(one.is_news for one in links) and sites.crowding(site_id, FAR) >= most:
        # So much of the site is unknown that a new link most likely leads to an old page.
        return [one for one in links if not one.is_news]
    return links


def _move(tx: Transaction, page_id: int, new: SubscriptionState, now: datetime) -> None:
    """The page keeps its history, and is checked there at once."""
    sites = tx.of(Sites)
    key = sites.key_of(new.id)
    sites.forget([new.id])
    well = dict.fromkeys(("error", "failing_since", "leads_to")) | READ_AFRESH
    tx.subscriptions.update(page_id, url=new.url, target_key=key, failures=0, due_at=now, **well)


def _start_round(runtime: Runtime, tx: Transaction, entry: Entry, site_id: int) -> None:
    sites, own = tx.of(Sites), entry.subscription
    owed, gone, again = (list[int]() for _ in range(3))
    rows = set_aside_excluded(runtime, tx, entry, site_id)
    families = sites.families(site_id, [row.address for row in rows if row.standing == "copy"])
    for row in rows:
        # A copy is looked at again, unless it is one of a session's.
        family = families.get(row.address.family or "", Family())
        is_open = row.standing == "copy" and not family.is_a_session
        if row.standing in ("left_out", "endless", "excluded") or is_open:
            again.append(row.id)
        elif row.standing in ("sitemap", "watched", "gone"):
            (gone if row.standing == "gone" else owed).append(row.id)
    sites.set_standing(again, "waiting")
    sites.make_due([*owed, *gone[: own.max_pages]], runtime.clock.now())
    _make_room(sites, site_id, sites.count(site_id, "watched") - own.max_pages)


def set_aside_excluded(runtime: Runtime, tx: Transaction, entry: Entry, site_id: int) -> list[Row]:
    """Returns the site's other rows."""
    sites, own = tx.of(Sites), entry.subscription
    scope, restore = Site(runtime, own).scope, SecretMask(own).restore
    kept, excluded = [], []
    for row in sites.rows(site_id):
        if row.standing == "sitemap" or scope.holds(restore(row.address.url)):
            kept.append(row)
        elif row.standing != "excluded":
            excluded.append(row.id)
    sites.forget(excluded)
    sites.set_standing(excluded, "excluded", due_at=None)
    return kept


def _note_addresses(
    tx: Transaction, entry: Entry, site_id: int, found: Sequence[Address], now: datetime
) -> None:
    """Sitemaps are read at once. Pages wait for their turn."""
    sites, new = tx.of(Sites), {one.key: one for one in reversed(found)}
    for row in sites.known(site_id, list(new)):
        one, known = new.pop(row.address.key), row.address
        is_nearer = one.loops < known.loops or (known.has_token and one.family is None)
        if row.standing in ("waiting", "endless", "copy") and is_nearer:
            tx.subscriptions.update(row.id, standing="waiting", loops=one.loops, family=one.family)
    if not new:
        return
    families = sites.families(site_id, new.values())
    # One fresh address is enough for a page whose session may have run out.
    sessions = {name for name, one in families.items() if one.is_a_session and one.waiting}
    pages = [one for one in new.values() if not one.is_sitemap and one.family not in sessions]
    maps = [one for one in reversed(new.values()) if one.is_sitemap]
    room = max(_MOST_WAITING - sites.count(site_id, "waiting"), 0) if pages else 0
    room_for_maps = max(_MOST_SITEMAPS - sites.count(site_id, "sitemap"), 0) if maps else 0
    if len(maps) > room_for_maps:
        log.warning("%s: only %d of its sitemaps are read", entry.subscription.name, _MOST_SITEMAPS)
    best = sorted(pages, key=_news_first)[: min(room, 3 * entry.subscription.max_pages)]
    tx.subscriptions.add(
        [
            {
                **entry.identity,
                "url": one.url,
                "target_key": one.key,
                "created_at": now,
                "due_at": now if one.is_sitemap else None,
                "site_id": site_id,
                "standing": "sitemap" if one.is_sitemap else "waiting",
                "is_news": one.is_news,
                "loops": one.loops,
                "family": one.family,
            }
            for one in (*maps[:room_for_maps], *best)
        ]
    )


def _is_to_be_told(address: Address) -> bool:
    return address.is_news and not gives_way(address)


def _news_first(address: Address) -> tuple[object, ...]:
    return not _is_to_be_told(address), *rank(address)


def go_on(runtime: Runtime, entry: Entry, site_id: int) -> CheckResult | None:
    """Once nothing of the site is due, take more pages, or end the round. A result is a failure."""
    with runtime.database.read() as tx:
        if tx.of(Sites).is_under_way(site_id, runtime.clock.now()):
            return None
    with runtime.database.write() as tx:
        tx.wait_for_others()
        now, site = runtime.clock.now(), next(iter(tx.subscriptions.by_ids([site_id])), None)
        if site is None:  # It was deleted while its pages were being read.
            return None
        is_current = site.active and site.settings_key == entry.settings_key
        if not is_current or tx.of(Sites).is_under_way(site_id, now):
            return None
        if _take_waiting(tx.of(Sites), site, entry.subscription.max_pages, now):
            return None
        tx.of(Sites).release_changes(site_id, now)
        return _end_round(runtime, tx, entry, site, now)


def _take_waiting(sites: Sites, site: SubscriptionState, max_pages: int, now: datetime) -> bool:
    site_id = site.id
    ids = {row.address: row.id for row in sites.rows(site_id, "waiting")}
    watched = sites.count(site_id, "watched")
    far, deep_in_series = sites.count_far(site_id, FAR)
    choice = choose(
        list(ids),
        sites.families(site_id, ids),
        max_pages,
        watched=watched,
        far=far,
        deep_in_series=deep_in_series,
    )
    _make_room(sites, site_id, watched + len(choice.read) - max_pages)
    sites.set_standing([ids[one] for one in choice.read], "watched", due_at=now)
    sites.set_standing([ids[one] for one in choice.endless], "endless")
    sites.set_standing([ids[one] for one in choice.copies], "copy")
    waiting = sorted(choice.waiting, key=_news_first)
    news = [ids[one] for one in waiting if _is_to_be_told(one)]
    # A new page that finds no room is read once all the same, so that it is told.
    last_round = site.checked_at
    unread = sites.not_checked_since(news, last_round) if last_round and not choice.read else []
    sites.make_due(unread, now)
    surplus = (ids[one] for one in waiting[max(2 * max_pages, len(news)) :])
    sites.forget([*(ids[one] for one in choice.copies), *surplus])
    if choice.endless:
        endless = sorted(sites.rows(site_id, "endless"), key=lambda row: rank(row.address))
        sites.forget([row.id for row in endless[_EXAMPLES_OF_ENDLESS:]])
    return bool(choice.read or unread)


def _make_room(sites: Sites, site_id: int, count: int) -> None:
    if count > 0:
        by_rank = sorted(sites.rows(site_id, "watched"), key=lambda row: rank(row.address))
        sites.set_standing([row.id for row in by_rank[-count:]], "waiting", due_at=None)


def _end_round(
    runtime: Runtime, tx: Transaction, entry: Entry, before: SubscriptionState, now: datetime
) -> CheckResult | None:
    """The site is as well as the worst of its pages. A link that never worked is no page."""
    sites = tx.of(Sites)
    health = sites.health(before.id)
    worst = sites.worst(before.id, of_unread=not health.readable)
    changed_at = health.changed_at if health.readable else before.changed_at
    status: CheckStatus = "unchanged" if changed_at == before.changed_at else "changed"
    site = before._replace(
        checked_at=now,
        changed_at=changed_at,
        status="baseline" if before.changed_at is None else status,
        error=None,
        failures=0,
        failing_since=None,
    )
    if not health.readable:
        cause = f"{worst.url}: {worst.error}" if worst else "none was found"
        site = site._replace(
            status="failed",
            error=f"No page can be read. {cause}",
            failures=before.failures + 1,
            failing_since=before.failing_since or now,
            due_at=next_retry(entry, now, before.failures + 1, None),
        )
    elif worst:
        others = f" (and {health.failing - 1} more pages)" if health.failing > 1 else ""
        error = f"{worst.url}{others}: {worst.error}"
        site = site._replace(error=error, failures=worst.failures, failing_since=worst.since)
    if (alert := alert_for(site, entry, now, runtime.settings.alert_after)) != before.alert:
        site = site._replace(alert=alert, alerted_at=now)
    changed = {key: value for key, value in site._asdict().items() if value != getattr(before, key)}
    tx.subscriptions.update(site.id, **changed | {"checked_at": now})
    record_outages(tx, before, site._replace(failures=0) if health.readable else site, entry)
    tell_health(runtime, tx, entry, before, site, now)
    _log_pages(sites, site, entry.subscription.max_pages, is_new=before.changed_at is None)
    return (
        None if health.readable else CheckResult(site.id, site.name, site.url, "failed", site.error)
    )


def _log_pages(sites: Sites, site: SubscriptionState, max_pages: int, *, is_new: bool) -> None:
    counts = sites.counts([site.id])[site.id]
    if counts["waiting"]:
        log.warning(
            "%s is at max_pages (%d), and more pages were found; raise it, or use exclude_pages",
            site.name,
            max_pages,
        )
    if is_new and counts["left_out"] and counts["watched"]:
        log.info(
            "%s: links that cannot be read, and are left out: %d", site.name, counts["left_out"]
        )
    if is_new and counts["endless"]:
        log.info("%s: a calendar or a search is not followed to its end", site.name)
