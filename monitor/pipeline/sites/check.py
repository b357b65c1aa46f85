"""The check of a site, and of one of its sitemaps. Nothing is written here."""

from typing import Any

from monitor.content.read.fingerprint import exact_hash
from monitor.domain.errors import ContentError, FetchError
from monitor.pipeline.check import UNCHANGED, Claim, Finding, OnSite, failure
from monitor.pipeline.pages import visit
from monitor.pipeline.sites.finding import MISSING, REFUSED, TRIES, Site
from monitor.pipeline.sites.page import PageCheck
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime
from monitor.store.sites import Sites
from monitor.store.subscriptions import READ_AFRESH

_PATIENCE = 10
"""How many checks a sitemap that has worked is waited for."""


def check_on_site(runtime: Runtime, claim: Claim) -> Finding:
    state, site = claim.state, Site(runtime, claim.entry.subscription)
    if state.standing == "site" or state.host_key not in runtime.spacing.asked:
        runtime.spacing.asked[state.host_key] = site.crawl_delay()
    if state.standing == "site":
        return _check_site(runtime, claim, site)
    url = SecretMask(claim.entry.subscription).restore(state.url)
    if state.standing == "sitemap":
        return _check_sitemap(runtime, claim, site, url)
    return PageCheck(runtime, claim, site, url).run()


def _check_site(runtime: Runtime, claim: Claim, site: Site) -> Finding:
    """What a site's first sitemap lists may have been there all along. Not so for a further one."""
    with runtime.database.read() as tx:
        is_mapped = tx.of(Sites).has_read_a_sitemap(claim.state.id)
    named = set(site.robots().sitemaps) if is_mapped and claim.state.body_hash else ()
    found = (one._replace(is_news=one.url in named) for one in site.first_addresses())
    columns = {"crawl_delay": site.crawl_delay().total_seconds(), "body_hash": site.robots().digest}
    on_site = OnSite(site.to_store(found), columns, is_told=False)
    return Finding(claim, UNCHANGED, claim.state, on_site=on_site)


def _check_sitemap(runtime: Runtime, claim: Claim, site: Site, url: str) -> Finding:
    """An address is news if the sitemap lacked it last time, or is new itself."""
    state, own = claim.state, site.settings_for(url, is_sitemap=True)
    try:
        fetched = visit(runtime, state, own, if_changed=True)
        seen = state._replace(etag=fetched.etag, last_modified=fetched.last_modified)
        if fetched.document is None or (digest := exact_hash(fetched.document)) == state.body_hash:
            return Finding(claim, UNCHANGED, seen, on_site=OnSite(is_told=False))
        listed = site.listed(fetched.document)
    except (FetchError, ContentError) as error:
        return _unread_sitemap(claim, _memory(runtime, claim), error)
    memory = _memory(runtime, claim)
    is_news, before = bool(memory or state.is_news), set(memory.get("listed", ()))
    found = [
        one._replace(is_news=is_news and one.key not in before)
        for one in listed
        if state.body_hash is None or one.key not in before
    ]
    # An index is read each time, so that a sitemap which was missing is asked for again.
    is_index = any(one.is_sitemap for one in listed)
    seen = state._replace(**READ_AFRESH) if is_index else seen._replace(body_hash=digest)
    on_site = OnSite(site.to_store(found), is_told=False)
    return Finding(claim, UNCHANGED, seen, {"listed": [one.key for one in listed]}, on_site=on_site)


def _unread_sitemap(
    claim: Claim, memory: dict[str, Any], error: FetchError | ContentError
) -> Finding:
    state = claim.state
    status = error.status if isinstance(error, FetchError) else None
    is_refused = isinstance(error, ContentError) or status in REFUSED
    is_given_up = (
        is_refused and state.failures >= _PATIENCE
        if memory
        else is_refused or status in MISSING or state.failures + 1 >= TRIES
    )
    if status not in MISSING and not is_given_up:
        return failure(claim, str(error), getattr(error, "retry_after", None))
    # What it listed is kept for a while, to tell what is new should it come back.
    missing = memory.get("missing", 0) + 1
    on_site = OnSite(is_told=False, is_dead=is_given_up or missing > _PATIENCE)
    seen = state._replace(**READ_AFRESH)
    return Finding(claim, UNCHANGED, seen, memory | {"missing": missing}, on_site=on_site)


def _memory(runtime: Runtime, claim: Claim) -> dict[str, Any]:
    with runtime.database.read() as tx:
        return tx.subscriptions.memory(claim.state.id)
