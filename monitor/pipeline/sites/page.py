"""The check of one page of a site: besides its edits, whether it has come, moved or gone."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from monitor.content.links import untracked
from monitor.content.noise.judge import compare
from monitor.content.noise.reasons import KEEPS_CHANGING
from monitor.content.page import Page
from monitor.content.read.fingerprint import exact_hash
from monitor.content.read.formats import decode, extract
from monitor.content.read.obstacles import check_wording
from monitor.content.site.addresses import is_above, key_of
from monitor.content.site.files import as_replaced, is_textless
from monitor.content.site.links import links_in
from monitor.content.site.sameness import is_a_version_of, says_the_same
from monitor.content.verdict import Verdict
from monitor.domain.changes import ChangeUnit, Ignored, Notice
from monitor.domain.document import Document, Rules, Selectors
from monitor.domain.errors import ContentError, FetchError, NoSuchPageError, ObstacleError
from monitor.domain.sites import Address, Standing
from monitor.fetch.robots import DISALLOWED
from monitor.pipeline.check import UNCHANGED, Claim, Finding, OnSite, failure, judge_visit, may_skip
from monitor.pipeline.pages import Visited, visit
from monitor.pipeline.sites.contents import is_more_of_a_list, without_own_links
from monitor.pipeline.sites.finding import MISSING, REFUSED, TRIES, Site
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime
from monitor.store.sites import Sites
from monitor.store.snapshots import pack
from monitor.store.subscriptions import READ_AFRESH, SubscriptionState

_OUTAGE_DAYS = 3
_BRIEF_OUTAGE = timedelta(hours=1)
_NO_PAGE = Page(None, ())


class PageCheck:
    def __init__(self, runtime: Runtime, claim: Claim, site: Site, url: str) -> None:
        self._runtime = runtime
        self._site = site
        self._own = site.settings_for(url)
        self._claim = claim
        self._state = state = claim.state
        self._address = Address(url, "", state.family, state.loops or 0)
        self._site_id = state.site_id or 0
        self._is_unread = state.baseline_id is None

    def run(self) -> Finding:
        state, url = self._state, self._address.url
        try:
            if self._own.browser and not self._site.robots(url).allows(url):
                raise FetchError(DISALLOWED, status=FetchError.DISALLOWED)
            page = visit(self._runtime, state, self._own, if_changed=may_skip(state))
        except FetchError as error:
            return self._unreachable(error)
        document, leads_to = page.document, state.leads_to
        if document:
            is_here = document.url == url or key_of(document.url) == key_of(url)
            leads_to = None if is_here else key_of(document.url)
            if leads_to not in (None, state.leads_to) and (astray := self._led_astray(document)):
                return astray
        finding = self._judged(page)
        if document and finding.verdict.status == "failed":
            return self._unreadable(finding, document)
        if document and self._is_unread:
            return self._first_reading(finding, document, leads_to)
        columns: dict[str, Any] = {} if leads_to == state.leads_to else {"leads_to": leads_to}
        if state.standing == "gone":
            columns["standing"] = "watched"
            finding = _with_notice(finding, "page_back", finding.verdict.changes)
        # With equal cleaned markup, the links are the same too.
        was_read = _cleaned(finding.seen.body_hash) != _cleaned(state.body_hash)
        found = self._new_links(document) if document and was_read else ()
        if found or columns:
            finding = replace(finding, on_site=OnSite(found, columns))
        return without_own_links(self._runtime, self._site, finding)

    def _judged(self, page: Visited) -> Finding:
        own = self._own
        if page.document and (own.select or own.exclude) and self._format(page.document) != "HTML":
            # They are written for the site's HTML, and must not keep its PDFs from being read.
            self._own = own.model_copy(update={"select": (), "exclude": ()})
        finding = judge_visit(self._runtime, self._claim, self._own, page)
        if page.document and finding.verdict.status == "failed":
            is_a_file = is_textless(page.document, own.encoding)
            return self._by_its_bytes(finding, page, page.document) if is_a_file else finding
        if page.document and finding.verdict.status == "baseline" and not self._is_unread:
            return self._after_a_file(finding, page.document)
        return finding

    def _new_links(self, document: Document) -> tuple[Address, ...]:
        """After a change of settings, the old links too: more of them may be wanted now."""
        links = links_in(document, self._own.encoding)
        before = links_in(self._baseline(self._state), self._own.encoding)
        is_afresh = not self._state.body_hash
        if links.base == before.base and links.written <= before.written and not is_afresh:
            return ()
        known = {one.key for one in self._site.linked(before, self._address)}
        found = self._site.linked(links, self._address)
        news = (one._replace(is_news=one.key not in known) for one in found)
        return self._site.to_store(one for one in news if one.is_news or is_afresh)

    # Files without text.

    def _by_its_bytes(self, failed: Finding, page: Visited, document: Document) -> Finding:
        state, mask = self._state, SecretMask(self._own)
        old = None if self._is_unread else self._baseline(state)
        if old and state.error != failed.verdict.error and not is_textless(old, self._own.encoding):
            return failed  # It had text, so this may be an upload that is not finished.
        seen = state._replace(
            etag=page.etag,
            last_modified=page.last_modified,
            body_hash=exact_hash(document),
            page_digest=None,
        )
        if old and old.body == document.body:
            return Finding(self._claim, UNCHANGED, seen)
        verdict = self._replaced(old, document) if old else Verdict("baseline")
        if old and self._is_made_anew(document):
            (unit,) = verdict.changes
            doubt = Ignored(KEEPS_CHANGING, unit.old, unit.new, doubtful=True, urls=unit.urls)
            verdict = Verdict("noise", ignored=(doubt,))
        snapshot = pack(mask.to_store(document), None, Selectors())
        return Finding(self._claim, verdict, seen, snapshot=snapshot)

    def _is_made_anew(self, document: Document) -> bool:
        """Some servers stamp each copy that they send."""
        with suppress(FetchError):
            again = visit(self._runtime, self._state, self._own, if_changed=False).document
            if again and again.content_type == document.content_type:
                return again.body != document.body
        return False

    def _after_a_file(self, finding: Finding, document: Document) -> Finding:
        """There was no text to compare with, but that must not hide the change."""
        old = self._baseline(self._state)
        if not is_textless(old, self._own.encoding):
            return finding
        if self._format(document) != "PDF" and not self._state.failures:
            return failure(self._claim, "The site sent a page in place of the file.")
        return replace(finding, verdict=self._replaced(old, document))

    def _replaced(self, old: Document, new: Document) -> Verdict:
        return SecretMask(self._own).hide_in(Verdict("changed", (as_replaced(old, new),)))

    # Pages that come.

    def _first_reading(self, finding: Finding, document: Document, leads_to: str | None) -> Finding:
        if self._format(document) == "feed":
            return self._left_out("It is a feed; the pages that it names are watched instead.")
        if known := self._as_a_known_page(document):
            return known
        is_news = self._is_news()
        on_site = OnSite(self._links(document, is_news), {"leads_to": leads_to, "is_news": False})
        finding = replace(finding, on_site=on_site)
        if self._state.standing == "waiting":
            # Its links are taken once there is room for it.
            finding = replace(finding, seen=finding.seen._replace(**READ_AFRESH))
        units = self._as_a_whole(document, is_gone=False) if is_news else None
        return finding if units is None else _with_notice(finding, "page_added", units)

    def _is_news(self) -> bool:
        """Nothing is, until a round has read the site."""
        if not self._state.is_news:
            return False
        with self._runtime.database.read() as tx:
            return tx.subscriptions.by_ids([self._site_id])[0].changed_at is not None

    def _links(self, document: Document, is_news: bool) -> tuple[Address, ...]:
        if self._state.standing == "waiting":
            return ()
        # A page that was fetched before has given its links already, so any other is new.
        is_news = is_news or self._state.body_hash is not None
        found = self._site.linked(links_in(document, self._own.encoding), self._address)
        return self._site.to_store(one._replace(is_news=is_news) for one in found)

    def _as_a_known_page(self, document: Document) -> Finding | None:
        """None unless this is another address of a page that is watched already."""
        url, family = self._address.url, self._address.family or ""
        page = self._whole(document) if "?" in url else None
        # A page's word for its own address is taken only where that lacks the query.
        named = page.address if page and page.address == url.partition("?")[0] else None
        with self._runtime.database.read() as tx:
            sites, own = tx.of(Sites), self._state.id
            leading_here = sites.page_at(self._site_id, key_of(url), own)
            called = sites.page_at(self._site_id, key_of(named), own) if named else None
            alike = sites.lone_page(self._site_id, family) if self._address.has_token else None
            twin_id = leading_here or called or alike
            twin = tx.subscriptions.by_ids([twin_id])[0] if twin_id else None
        if twin is None or twin.baseline_id is None:
            return None
        before = self._baseline(twin)
        old, new = self._whole(before), page or self._whole(document)
        is_same = before.body == document.body or bool(old and new and says_the_same(old, new))
        is_a_version = is_same or bool(old and new and is_a_version_of(old, new))
        if twin.failures and is_a_version and not called and self._state.changed_at is None:
            return self._untold(OnSite(is_told=False, address_of=twin.id))
        if leading_here or (called and is_a_version) or is_same:
            found = self._links(document, False) if called else ()
            # Should it ever say something else, it is a new page.
            return self._untold(replace(_standing("copy", is_news=True), found=found))
        return None

    def _unreadable(self, failed: Finding, document: Document) -> Finding:
        """A new page is news even if it needs a browser to be read. An error page is not."""
        cause, is_a_page = failed.verdict.error or "", True
        try:
            check_wording(extract(document, Rules(encoding=self._own.encoding)), None)
        except NoSuchPageError:
            return self._missing(cause)
        except ContentError as error:
            is_a_page = not isinstance(error, ObstacleError)
        if not self._is_unread:
            return failed
        is_news = is_a_page and self._is_news()
        on_site = replace(_standing("left_out"), found=self._links(document, is_news))
        failed = replace(failed, seen=self._state._replace(body_hash="unread"), on_site=on_site)
        if not is_news:
            return failed
        told = OnSite(on_site.found, {"standing": "left_out", "is_news": False})
        return _with_notice(replace(failed, on_site=told), "page_added", ())

    def _as_a_whole(self, document: Document, *, is_gone: bool) -> tuple[ChangeUnit, ...] | None:
        """The page's own text as added or deleted. None if that is not to be told."""
        rules = replace(self._own.rules(), noise=False)
        try:
            page = extract(document, rules)
        except ContentError:
            return ()
        main = tuple(block for block in page.blocks if block.region == "main")
        page = replace(page, blocks=main or page.blocks)
        found = compare(page, _NO_PAGE, rules) if is_gone else compare(_NO_PAGE, page, rules)
        is_filtered = (rules.only or rules.keywords or rules.exclude_keywords) and not found.changes
        if is_filtered or is_more_of_a_list(self._site, self._address.url, found.changes):
            return None
        return SecretMask(self._own).hide_in(Verdict("changed", found.changes)).changes

    # Pages that go.

    def _led_astray(self, document: Document) -> Finding | None:
        """A redirect is followed as to the same page, unless it is to a different one."""
        url, scope = self._address.url, self._site.scope
        shown = SecretMask(self._own).hide(untracked(document.url).partition("?")[0])
        is_upwards, is_outside = is_above(document.url, url), not scope.covers(document.url)
        if url == scope.start.url and is_outside and (self._is_unread or not is_upwards):
            cause = f"It leads to {shown}, which is outside the site; watch that address instead."
            return self._left_out(cause) if self._is_unread else failure(self._claim, cause)
        with self._runtime.database.read() as tx:
            other = tx.of(Sites).page_at(self._site_id, key_of(document.url), self._state.id)
        if not (other or is_upwards):
            if self._is_unread:
                return None
            old, new = self._whole(self._baseline(self._state)), self._whole(document)
            if not (old and new) or is_a_version_of(old, new):
                return None
        return self._missing(f"It leads to {shown}.")

    def _unreachable(self, error: FetchError) -> Finding:
        state = self._state
        if error.status in MISSING:
            return self._missing(str(error))
        is_refused = error.status in (*REFUSED, FetchError.DISALLOWED)
        is_closed = error.status in REFUSED
        if self._is_unread and is_closed and not state.failures:
            # Once may be a busy server's doing, so it is asked again in this round.
            again = OnSite((), {"due_at": self._claim.at}, is_told=False)
            return replace(failure(self._claim, str(error), error.retry_after), on_site=again)
        if self._is_unread and (is_refused or state.failures + 1 >= TRIES):
            # A page that opens after that was not public before.
            return self._left_out(str(error), is_news=is_closed or state.is_news)
        if state.standing == "gone":
            return self._untold(OnSite(is_told=False))
        failed = failure(self._claim, str(error), error.retry_after)
        if error.status == FetchError.DISALLOWED:
            # It is said once that the page can no longer be watched.
            is_told = state.error != failed.verdict.error
            return replace(failed, on_site=OnSite((), {"standing": "left_out"}, is_told))
        return failed

    def _missing(self, cause: str) -> Finding:
        state, failed = self._state, failure(self._claim, cause)
        if self._is_unread:
            return self._left_out(cause, is_news=True)
        if state.standing == "gone":
            return self._untold(OnSite(is_told=False))
        # New settings clear the hash and begin a round, which may come right after the last.
        missing_for = self._claim.at - (state.failing_since or self._claim.at)
        is_early = state.body_hash is None and missing_for < _BRIEF_OUTAGE
        failed = replace(failed, seen=state._replace(body_hash=state.body_hash or ""))
        if not state.failures and (self._address.has_token or state.leads_to):
            # It is likely to turn up at another address before the round is over.
            return replace(failed, on_site=OnSite(is_told=False))
        is_repeated = state.failures and state.error == failed.verdict.error
        if not is_repeated or is_early or self._is_an_outage():
            return failed
        units = self._as_a_whole(self._baseline(state), is_gone=True)
        gone = Finding(self._claim, UNCHANGED, state, on_site=OnSite((), {"standing": "gone"}))
        return gone if units is None else _with_notice(gone, "page_gone", units)

    def _is_an_outage(self) -> bool:
        """When nearly all of a site is missing, it is given some days to come back."""
        if (self._claim.at - (self._state.failing_since or self._claim.at)).days >= _OUTAGE_DAYS:
            return False
        with self._runtime.database.read() as tx:
            health = tx.of(Sites).health(self._site_id)
        return 5 * health.failing > 4 * health.readable

    def _left_out(self, cause: str, **columns: Any) -> Finding:
        return replace(failure(self._claim, cause), on_site=_standing("left_out", **columns))

    def _untold(self, on_site: OnSite) -> Finding:
        return Finding(self._claim, UNCHANGED, self._state, on_site=on_site)

    # Reading.

    def _format(self, document: Document) -> str:
        with suppress(ContentError):
            return decode(document, document.body, self._own.rules())[0]
        return ""

    def _whole(self, document: Document) -> Page | None:
        with suppress(ContentError):
            return extract(document, Rules(encoding=self._own.encoding))
        return None

    def _baseline(self, page: SubscriptionState) -> Document:
        with self._runtime.database.read() as tx:
            snapshot = tx.snapshots.get(page.baseline_id or 0)
        assert snapshot is not None, "a baseline is never pruned"
        return SecretMask(self._own).to_read(snapshot.document)


def _standing(standing: Standing, **columns: Any) -> OnSite:
    return OnSite((), {"standing": standing, **columns}, is_told=False)


def _with_notice(finding: Finding, notice: Notice, units: tuple[ChangeUnit, ...]) -> Finding:
    verdict = replace(finding.verdict, status="changed", changes=units, notices=(notice,))
    return replace(finding, verdict=verdict)


def _cleaned(body_hash: str | None) -> str:
    return (body_hash or "").rpartition(" ")[2]
