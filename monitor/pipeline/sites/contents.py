"""A page that comes or goes is told once, and not again as a link on the site's other pages."""

import re
from collections.abc import Iterable
from dataclasses import replace

from monitor.content.assess import assess
from monitor.content.noise.reasons import REQUEST_ID, SCROLLED_OFF, TOLD_AS_A_PAGE
from monitor.content.site.addresses import FAR, is_a_later_part, key_of, without_tokens
from monitor.content.site.choice import gives_way
from monitor.domain.changes import ChangeUnit, Ignored
from monitor.domain.errors import FetchError
from monitor.pipeline.check import Finding
from monitor.pipeline.pages import visit
from monitor.pipeline.sites.finding import MISSING, Site
from monitor.runtime.runtime import Runtime
from monitor.store.sites import Sites

_MOST_ASKED = 4
# Where only its links differ, a block is worded with them at its end.
_RELINKED = re.compile(r"(.*) \(([^\s/?]*[/?]\S*(?:, \S+)*)\)", re.S)


def without_own_links(runtime: Runtime, site: Site, finding: Finding) -> Finding:
    verdict, own = finding.verdict, finding.claim.entry.subscription
    if verdict.status != "changed" or "page_back" in verdict.notices or not own.noise:
        return finding
    reasons = {unit: _why_quiet(site, finding.claim.state.url, unit) for unit in verdict.changes}
    links = [unit for unit, reason in reasons.items() if not reason and _is_a_bare_link(unit)]
    if len(links) <= _MOST_ASKED and not (own.only or own.keywords or own.exclude_keywords):
        # Each is asked for, since its link is quiet only if the page itself will be told.
        told = (unit for unit in links if _will_be_told(runtime, site, finding, unit))
        reasons |= dict.fromkeys(told, TOLD_AS_A_PAGE)
    quiet = [Ignored(why, one.old, one.new) for one in verdict.changes if (why := reasons[one])]
    rest = tuple(unit for unit in verdict.changes if not reasons[unit])
    verdict = replace(verdict, changes=rest, ignored=(*verdict.ignored, *quiet))
    return replace(
        finding, verdict=verdict if rest else replace(verdict, status="noise", notices=())
    )


def is_more_of_a_list(site: Site, url: str, units: Iterable[ChangeUnit]) -> bool:
    """Whether a page that came or went is only the last page of a list that grew or shrank."""
    texts = [unit for unit in units if unit.form != "heading"]
    return 2 * sum(_why_quiet(site, url, unit) == SCROLLED_OFF for unit in texts) >= max(
        len(texts), 1
    )


def _why_quiet(site: Site, url: str, unit: ChangeUnit) -> str | None:
    """The pages that these links lead to are watched, so a new one is not missed."""
    if not unit.urls or not site.scope.holds(unit.urls[0]):
        return None
    if unit.kind != "changed":
        return SCROLLED_OFF if unit.form == "item" and is_a_later_part(url) else None
    old, new = (_RELINKED.fullmatch(text or "") for text in (unit.old, unit.new))
    is_a_token = (
        old and new and old[1] == new[1] and without_tokens(old[2]) == without_tokens(new[2])
    )
    return REQUEST_ID if is_a_token and all(map(site.scope.holds, unit.urls)) else None


def _is_a_bare_link(unit: ChangeUnit) -> bool:
    return unit.kind != "changed" and len(unit.urls) == 1 and unit.title == (unit.new or unit.old)


def _will_be_told(runtime: Runtime, site: Site, finding: Finding, link: ChangeUnit) -> bool:
    state, own, key = finding.claim.state, site.settings_for(link.urls[0]), key_of(link.urls[0])
    with runtime.database.read() as tx:
        site_id, sites = state.site_id or 0, tx.of(Sites)
        ids = [site_id, *(row.id for row in sites.known(site_id, [key]))]
        whole, page, *_ = *tx.subscriptions.by_ids(ids), None
        crowding = sites.crowding(site_id, FAR)
    assert whole is not None
    if link.kind == "deleted":
        is_owed = bool(page and page.baseline_id and page.standing in ("watched", "gone"))
    else:
        has_room = crowding + _MOST_ASKED <= own.max_pages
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
    return {one.key for one in found if one.is_news and not (one.family or gives_way(one))}
