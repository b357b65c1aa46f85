"""The pages that a site shows within a few seconds. Nothing is stored."""

import heapq
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from monitor.config.secrets import redact
from monitor.config.subscription import Subscription
from monitor.config.tokens import masked
from monitor.content.read.formats import extract
from monitor.content.read.shells import refuse_shell
from monitor.content.site.addresses import FAR, is_above, is_folder, key_of
from monitor.content.site.choice import is_deep_in_series, rank
from monitor.content.site.links import links_in
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError, FetchError
from monitor.domain.sites import Address
from monitor.domain.threads import merged
from monitor.fetch.robots import DISALLOWED
from monitor.pipeline.pages import load_page
from monitor.pipeline.sites.finding import Site
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime
from monitor.runtime.spacing import HostSpacing, host_key

_SECONDS = 6
_PATIENCE = timedelta(seconds=10)
_MOST_LISTED = 10_001  # Enough to tell that there are more than any `max_pages`.


@dataclass(frozen=True, slots=True)
class SitePreview:
    title: str | None
    first_page: str
    urls: list[str]
    is_whole: bool
    """Otherwise the search was cut short, and there may be more."""
    max_pages: int
    disallowed: int
    """How many more pages were named, but are forbidden by robots.txt."""
    trouble: str | None
    """What is wrong with the first page, where a sitemap has named others."""


def preview_site(
    runtime: Runtime, subscription: Subscription, seconds: float = _SECONDS
) -> SitePreview:
    """`seconds` count from the first page. If no page is found, the error names the cause."""
    own = subscription.model_copy(update={"timeout": subscription.timeout or _PATIENCE})
    search, hide = _Search(runtime, own), SecretMask(own).hide
    title, trouble = search.first_page()
    is_late = False
    try:
        for _ in merged([search.go_on], deadline=time.monotonic() + seconds):
            if len(search.found) >= _MOST_LISTED:
                raise TimeoutError
    except TimeoutError:
        is_late = True
    # A request that is still under way may add to it, hence the copy.
    found = sorted(search.found.copy().values(), key=rank)[:_MOST_LISTED]
    cause = redact(hide(str(trouble))) if trouble else None
    if trouble and not found:
        raise type(trouble)(f"No page was found. {cause}")
    urls = sorted(masked(hide(one.url)) for one in found)
    return SitePreview(
        title=title and hide(title),
        first_page=hide(search.site.scope.start.url),
        urls=urls,
        is_whole=not (is_late or search.has_skipped),
        max_pages=own.max_pages,
        disallowed=len(search.site.disallowed),
        trouble=cause,
    )


class _Search:
    """An address is listed once it is named, and taken off again if it proves to be no page."""

    def __init__(self, runtime: Runtime, own: Subscription) -> None:
        self._runtime, self._own = runtime, own
        self.site = Site(runtime, own)
        self._asked_for = HostSpacing(self.site.crawl_delay(), runtime.clock)
        self._unread: list[tuple[object, Address]] = []
        self._seen: set[str] = set()
        self._families: set[str | None] = set()
        self.found: dict[str, Address] = {}
        self.has_skipped = False

    def first_page(self) -> tuple[str | None, FetchError | ContentError | None]:
        """Its title, or else why it cannot be watched."""
        start, *sitemaps = self.site.first_addresses()
        self._seen.add(start.key)
        self._add(sitemaps)
        try:
            return self._read_start(start), None
        except (FetchError, ContentError) as error:
            return None, error

    def go_on(self) -> Iterator[None]:
        """Yields before each request, which is where it can be stopped."""
        while self._unread:
            _, address = heapq.heappop(self._unread)
            self._wait_for_turn(address)
            yield
            try:
                self._read(address)
            except (FetchError, ContentError):
                self.found.pop(address.key, None)

    def _read_start(self, start: Address) -> str | None:
        scope, rules = self.site.scope, Rules(encoding=self._own.encoding)
        if not scope.holds(start.url):
            raise ContentError("The site's own address is excluded.")
        self._wait_for_turn(start)
        document = self._load(start)
        if not scope.covers(document.url):
            target = masked(document.url.partition("?")[0])
            raise ContentError(
                f"It leads to {target}, which is outside the site; watch that address instead."
            )
        self._seen.add(key_of(document.url))
        self._follow(document, start)
        if not self._own.browser:
            refuse_shell(document, rules)
        title = extract(document, rules).title
        self.found[start.key] = start
        return title

    def _read(self, address: Address) -> None:
        document = self._load(address)
        if address.is_sitemap:
            self._add(self.site.listed(document))
            return
        key = key_of(document.url)
        if key != address.key and (key in self._seen or is_above(document.url, address.url)):
            del self.found[address.key]
            return
        self._seen.add(key)
        self._follow(document, address)

    def _follow(self, document: Document, address: Address) -> None:
        with suppress(ContentError):
            self._add(self.site.linked(links_in(document, self._own.encoding), address))

    def _add(self, addresses: Iterable[Address]) -> None:
        known = set(self._families)
        for one in addresses:
            if one.key in self._seen:
                continue
            # A token that is new on each page may be a session's, which only a crawl can tell.
            if is_deep_in_series(one) or one.loops > FAR or (one.has_token and one.family in known):
                self.has_skipped = True
                continue
            self._seen.add(one.key)
            self._families.add(one.family)
            if not one.is_sitemap:
                self.found[one.key] = one
            # Time is short, so what names the most pages is read first.
            order = not one.is_sitemap, one.loops, not is_folder(one.url), rank(one)
            heapq.heappush(self._unread, (order, one))

    def _wait_for_turn(self, address: Address) -> None:
        for spacing in (self._asked_for, self._runtime.spacing):
            spacing.wait_for_turn(host_key(address.url))

    def _load(self, address: Address) -> Document:
        own = self.site.settings_for(address.url, is_sitemap=address.is_sitemap)
        if own.browser and not self.site.robots(address.url).allows(address.url):
            raise FetchError(DISALLOWED)
        return load_page(self._runtime, own)
