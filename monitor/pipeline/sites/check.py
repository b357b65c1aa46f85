"""The check of a site, of one of its sitemaps, or of one of its pages. Nothing is written here."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from monitor.content.links import untracked
from monitor.content.noise.judge import compare
from monitor.content.page import Page
from monitor.content.read.fingerprint import exact_hash
from monitor.content.read.formats import decode, extract
from monitor.content.read.obstacles import check_wording
from monitor.content.site.addresses import is_above, key_of
from monitor.content.site.links import links_in
from monitor.content.verdict import Verdict
from monitor.domain.changes import ChangeUnit, Notice
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError, FetchError, ObstacleError
from monitor.domain.sites import Address, Standing
from monitor.fetch.robots import DISALLOWED
from monitor.pipeline.check import UNCHANGED, Claim, Finding, OnSite, failure, judge_visit, may_skip
from monitor.pipeline.pages import Visited, visit
from monitor.pipeline.sites.contents import without_links_to_news
from monitor.pipeline.sites.finding import MISSING, Site
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime
from monitor.store.sites import Sites
from monitor.store.subscriptions import READ_AFRESH

_TRIES = 3
_ROUNDS_OF_PATIENCE = 10
_OUTAGE_DAYS = 3
_REFUSED = 400, 401, 402, 403, 405, 406, 451
_UNTOLD = OnSite(is_told=False)
_NO_PAGE = Page(None, ())


def check_on_site(runtime: Runtime, claim: Claim) -> Finding:
    site = Site(runtime, claim.entry.subscription)
    if claim.state.standing == "site":
        found, delay = _hidden(claim, site.first_addresses()), site.crawl_delay()
        runtime.spacing.asked[claim.state.host_key] = delay
        on_site = OnSite(found, {"crawl_delay": delay.total_seconds()}, is_told=False)
        return Finding(claim, UNCHANGED, claim.state, on_site=on_site)
    url = SecretMask(claim.entry.subscription).restore(claim.state.url)
    if claim.state.host_key not in runtime.spacing.asked:
        runtime.spacing.asked[claim.state.host_key] = site.crawl_delay()
    if claim.state.standing == "sitemap":
        return _check_sitemap(runtime, claim, site, url)
    return _PageCheck(runtime, claim, site, url).run()


def _check_sitemap(runtime: Runtime, claim: Claim, site: Site, url: str) -> Finding:
    """An address is news if the sitemap lacked it last time, or is new itself."""
    state, own = claim.state, site.settings_for(url, is_sitemap=True)
    try:
        fetched = visit(runtime, state, own, if_changed=True)
        seen = state._replace(etag=fetched.etag, last_modified=fetched.last_modified)
        if fetched.document is None or (digest := exact_hash(fetched.document)) == state.body_hash:
            return Finding(claim, UNCHANGED, seen, on_site=_UNTOLD)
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
    on_site = OnSite(_hidden(claim, found), is_told=False)
    return Finding(claim, UNCHANGED, seen, {"listed": [one.key for one in listed]}, on_site=on_site)


def _unread_sitemap(
    claim: Claim, memory: dict[str, Any], error: FetchError | ContentError
) -> Finding:
    state = claim.state
    is_out = isinstance(error, FetchError) and error.status not in MISSING + _REFUSED
    if is_out and (memory or state.failures + 1 < _TRIES):
        return failure(claim, str(error), getattr(error, "retry_after", None))
    # What it listed is kept for a while, to tell what is new should it come back.
    missing = memory.get("missing", 0) + 1
    on_site = OnSite(is_told=False, is_dead=not memory or missing > _ROUNDS_OF_PATIENCE)
    seen = state._replace(**READ_AFRESH)
    return Finding(claim, UNCHANGED, seen, memory | {"missing": missing}, on_site=on_site)


def _memory(runtime: Runtime, claim: Claim) -> dict[str, Any]:
    with runtime.database.read() as tx:
        return tx.subscriptions.memory(claim.state.id)


class _PageCheck:
    def __init__(self, runtime: Runtime, claim: Claim, site: Site, url: str) -> None:
        self._runtime = runtime
        self._site = site
        self._url = url
        self._own = site.settings_for(url)
        self._claim = claim
        self._state = claim.state
        self._site_id = claim.state.site_id or 0
        self._is_unread = claim.state.baseline_id is None

    def run(self) -> Finding:
        try:
            if self._own.browser and not self._site.robots(self._url).allows(self._url):
                raise FetchError(DISALLOWED, status=FetchError.DISALLOWED)
            page = visit(self._runtime, self._state, self._own, if_changed=may_skip(self._state))
        except FetchError as error:
            return self._unreachable(error)
        leads_to = self._leads_to(page.document)
        has_moved = self._is_unread or leads_to not in (None, self._state.leads_to)
        if has_moved and page.document and (cause := self._why_no_page(page.document.url)):
            return self._missing(cause)
        finding = self._judged(page)
        if self._is_unread:
            return self._first_reading(finding, page, leads_to)
        columns: dict[str, Any] = {} if leads_to == self._state.leads_to else {"leads_to": leads_to}
        if finding.verdict.status == "failed":
            return finding
        if self._state.standing == "gone":
            columns["standing"] = "watched"
            finding = _with_notice(finding, "page_back", finding.verdict.changes)
        # With equal cleaned markup, which leaves the memory unread, the links are the same too.
        was_read = _cleaned(finding.seen.body_hash) != _cleaned(self._state.body_hash)
        found = self._new_links(page.document) if page.document and was_read else ()
        if found or columns:
            finding = replace(finding, on_site=OnSite(found, columns))
        is_edited = finding.verdict.status == "changed"
        return without_links_to_news(self._runtime, self._site, finding) if is_edited else finding

    def _judged(self, page: Visited) -> Finding:
        own = self._own
        if page.document and (own.select or own.exclude) and self._format(page.document) != "HTML":
            # They are written for the site's HTML, and must not keep its PDFs from being read.
            self._own = own.model_copy(update={"select": (), "exclude": ()})
        return judge_visit(self._runtime, self._claim, self._own, page)

    def _format(self, document: Document) -> str:
        with suppress(ContentError):
            return decode(document, document.body, self._own.rules())[0]
        return ""

    # Pages that come.

    def _first_reading(self, finding: Finding, page: Visited, leads_to: str | None) -> Finding:
        assert page.document is not None, "the request was not conditional"
        document, state = page.document, self._state
        if self._format(document) == "feed":
            return self._left_out("It is a feed; the pages that it names are watched instead.")
        is_news = bool(state.is_news) and self._was_crawled()
        # One that could not be read before has given its links already, so any other is new.
        found = self._links(document, is_news=is_news or state.body_hash is not None)
        if finding.verdict.status == "failed":
            seen = state._replace(body_hash="unread")
            left = replace(self._left_out(finding.verdict.error or "", found), seen=seen)
            return self._new_but_unread(left, document) if is_news else left
        if self._is_copy(document):
            return Finding(self._claim, UNCHANGED, state, on_site=_standing("copy"))
        finding = replace(finding, on_site=OnSite(found, {"leads_to": leads_to, "is_news": False}))
        units = self._as_a_whole(document, is_gone=False) if is_news else None
        return finding if units is None else _with_notice(finding, "page_added", units)

    def _new_but_unread(self, left_out: Finding, document: Document) -> Finding:
        """Such as a scanned PDF. That it has come is news, though it cannot be watched."""
        try:
            check_wording(extract(document, Rules(encoding=self._own.encoding)), None)
        except ObstacleError:
            return left_out
        except ContentError:
            pass
        assert left_out.on_site is not None
        on_site = OnSite(left_out.on_site.found, {"standing": "left_out", "is_news": False})
        return _with_notice(replace(left_out, on_site=on_site), "page_added", ())

    def _was_crawled(self) -> bool:
        with self._runtime.database.read() as tx:
            return tx.subscriptions.by_ids([self._site_id])[0].changed_at is not None

    def _is_copy(self, document: Document) -> bool:
        """Whether the one watched page with the same address, but for a token, says the same."""
        if not self._address().has_token:
            return False
        with self._runtime.database.read() as tx:
            baselines = tx.of(Sites).baselines_in(self._site_id, self._state.family or "", 2)
            twin = tx.snapshots.get(baselines[0]) if len(baselines) == 1 else None
        rules = replace(self._own.rules(), only=(), keywords=(), exclude_keywords=(), noise=True)
        with suppress(ContentError):
            if twin:
                old = extract(SecretMask(self._own).to_read(twin.document), rules)
                return not compare(old, extract(document, rules), rules).changes
        return False

    def _as_a_whole(self, document: Document, *, is_gone: bool) -> tuple[ChangeUnit, ...] | None:
        """The page's own text as added or deleted. None if the site's filters leave all out."""
        rules, mask = replace(self._own.rules(), noise=False), SecretMask(self._own)
        try:
            page = extract(document, rules)
        except ContentError:
            return ()
        main = tuple(block for block in page.blocks if block.region == "main")
        page = replace(page, blocks=main or page.blocks)
        found = compare(page, _NO_PAGE, rules) if is_gone else compare(_NO_PAGE, page, rules)
        is_filtered = rules.only or rules.keywords or rules.exclude_keywords
        units = mask.hide_in(Verdict("changed", found.changes)).changes
        return None if is_filtered and not units else units

    def _new_links(self, document: Document) -> tuple[Address, ...]:
        """After a change of settings, the old links too: more of them may be wanted now."""
        links, old = links_in(document, self._own.encoding), self._baseline()
        before = links_in(old, self._own.encoding)
        is_afresh = self._state.body_hash is None
        if links.base == before.base and links.written <= before.written and not is_afresh:
            return ()
        known = {one.key for one in self._site.linked(before, self._address())}
        found = self._site.linked(links, self._address())
        news = (one._replace(is_news=one.key not in known) for one in found)
        return _hidden(self._claim, [one for one in news if one.is_news or is_afresh])

    def _links(self, document: Document, *, is_news: bool) -> tuple[Address, ...]:
        found = self._site.linked(links_in(document, self._own.encoding), self._address())
        return _hidden(self._claim, [one._replace(is_news=is_news) for one in found])

    # Pages that go.

    def _leads_to(self, document: Document | None) -> str | None:
        if document is None:
            return self._state.leads_to
        is_here = document.url == self._url or key_of(document.url) == key_of(self._url)
        return None if is_here else key_of(document.url)

    def _why_no_page(self, url: str) -> str | None:
        """A redirect is followed as to the same page, unless it leads to another of the site's."""
        with self._runtime.database.read() as tx:
            other = tx.of(Sites).page_at(self._site_id, key_of(url), self._state.id)
        is_start = self._is_unread and self._url == self._site.scope.start.url
        shown = SecretMask(self._own).hide(untracked(url).partition("?")[0])
        if is_start and not self._site.scope.covers(url):
            return f"It leads to {shown}, which is outside the site; watch that address instead."
        if other and key_of(url) == key_of(self._url):
            return f"It is watched as {other}, which leads here."
        return f"It leads to {shown}." if other or is_above(url, self._url) else None

    def _unreachable(self, error: FetchError) -> Finding:
        state = self._state
        if error.status in MISSING:
            return self._missing(str(error))
        is_refused = error.status in (*_REFUSED, FetchError.DISALLOWED)
        if self._is_unread and (is_refused or state.failures + 1 >= _TRIES):
            return self._left_out(str(error))
        if state.standing == "gone":
            return Finding(self._claim, UNCHANGED, state, on_site=_UNTOLD)
        failed = failure(self._claim, str(error), error.retry_after)
        if error.status == FetchError.DISALLOWED:
            # It is said once that the page can no longer be watched.
            is_told = state.error != failed.verdict.error
            return replace(failed, on_site=OnSite((), {"standing": "left_out"}, is_told))
        return failed

    def _missing(self, cause: str) -> Finding:
        state, failed = self._state, failure(self._claim, cause)
        if self._is_unread:
            return replace(failed, on_site=_standing("left_out", is_news=True))
        if state.standing == "gone":
            return Finding(self._claim, UNCHANGED, state, on_site=_UNTOLD)
        if not state.failures or state.error != failed.verdict.error or self._is_an_outage():
            return failed
        units = self._as_a_whole(self._baseline(), is_gone=True)
        gone = Finding(self._claim, UNCHANGED, state, on_site=OnSite((), {"standing": "gone"}))
        return gone if units is None else _with_notice(gone, "page_gone", units)

    def _is_an_outage(self) -> bool:
        """When nearly all of a site is missing, it is given some days to come back."""
        if (self._claim.at - (self._state.failing_since or self._claim.at)).days >= _OUTAGE_DAYS:
            return False
        with self._runtime.database.read() as tx:
            health = tx.of(Sites).health(self._site_id)
        return 5 * health.failing > 4 * health.readable

    def _left_out(self, cause: str, found: tuple[Address, ...] = ()) -> Finding:
        on_site = replace(_standing("left_out"), found=found)
        return replace(failure(self._claim, cause), on_site=on_site)

    def _address(self) -> Address:
        return Address(self._url, "", self._state.family, self._state.loops or 0)

    def _baseline(self) -> Document:
        with self._runtime.database.read() as tx:
            snapshot = tx.snapshots.get(self._state.baseline_id or 0)
        assert snapshot is not None, "a baseline is never pruned"
        return SecretMask(self._own).to_read(snapshot.document)


def _standing(standing: Standing, **columns: Any) -> OnSite:
    return OnSite((), {"standing": standing, **columns}, is_told=False)


def _with_notice(finding: Finding, notice: Notice, units: tuple[ChangeUnit, ...]) -> Finding:
    verdict = replace(finding.verdict, status="changed", changes=units, notices=(notice,))
    return replace(finding, verdict=verdict)


def _cleaned(body_hash: str | None) -> str:
    return (body_hash or "").rpartition(" ")[2]


def _hidden(claim: Claim, found: list[Address]) -> tuple[Address, ...]:
    hide = SecretMask(claim.entry.subscription).hide
    return tuple(one._replace(url=hide(one.url)) for one in found)
