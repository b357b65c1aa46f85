"""A page that comes or goes is told once, and not again as a line of the site's contents."""

from dataclasses import replace

from monitor.content.assess import assess
from monitor.content.noise.reasons import TOLD_AS_A_PAGE
from monitor.content.site.addresses import key_of
from monitor.domain.changes import ChangeUnit, CheckStatus, Ignored
from monitor.domain.errors import FetchError
from monitor.pipeline.check import Finding
from monitor.pipeline.pages import visit
from monitor.pipeline.sites.finding import MISSING, Site
from monitor.runtime.runtime import Runtime
from monitor.store.sites import Sites

_MOST_ASKED = 4


def without_links_to_news(runtime: Runtime, site: Site, finding: Finding) -> Finding:
    """Each such page is asked for, since its line is quiet only if the page itself will be told."""
    verdict = finding.verdict
    links = [unit for unit in verdict.changes if _is_a_bare_link(unit)]
    own = finding.claim.entry.subscription
    is_filtered = own.only or own.keywords or own.exclude_keywords or not own.noise
    if len(links) > _MOST_ASKED or verdict.notices or is_filtered:
        return finding
    told = [unit for unit in links if _will_be_told(runtime, site, finding, unit)]
    if not told:
        return finding
    rest = tuple(unit for unit in verdict.changes if unit not in told)
    ignored = (*verdict.ignored, *(Ignored(TOLD_AS_A_PAGE, one.old, one.new) for one in told))
    status: CheckStatus = "changed" if rest else "noise"
    return replace(finding, verdict=replace(verdict, status=status, changes=rest, ignored=ignored))


def _is_a_bare_link(unit: ChangeUnit) -> bool:
    return unit.kind != "changed" and len(unit.urls) == 1 and unit.title == (unit.new or unit.old)


def _will_be_told(runtime: Runtime, site: Site, finding: Finding, link: ChangeUnit) -> bool:
    state, own, key = finding.claim.state, site.settings_for(link.urls[0]), key_of(link.urls[0])
    with runtime.database.read() as tx:
        site_id, sites = state.site_id or 0, tx.of(Sites)
        ids = [site_id, *(row.id for row in sites.known(site_id, [key]))]
        whole, page, *_ = *tx.subscriptions.by_ids(ids), None
        counts = sites.counts([site_id])[site_id]
    assert whole is not None
    if link.kind == "deleted":
        is_owed = bool(page and page.baseline_id and page.standing in ("watched", "gone"))
    else:
        has_room = counts["watched"] + counts["waiting"] + _MOST_ASKED <= own.max_pages
        is_new = page is None or (page.is_news and page.standing == "waiting")
        is_owed = bool(whole.changed_at and has_room and is_new and key in _plain_news(finding))
    if not is_owed:
        return False
    try:
        document = visit(runtime, state, own, if_changed=False).document
        if link.kind == "deleted" or document is None or key_of(document.url) != key:
            return False
        return assess(None, document, own.rules(), {}, suggest_browser=True).status == "baseline"
    except FetchError as error:
        return link.kind == "deleted" and error.status in MISSING


def _plain_news(finding: Finding) -> set[str]:
    found = finding.on_site.found if finding.on_site else ()
    return {one.key for one in found if one.is_news and one.family is None}
