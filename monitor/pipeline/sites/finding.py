"""Asking a site for its addresses: in robots.txt, in sitemaps and in links."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta
from urllib.parse import urljoin

from monitor.config.secrets import EnvText, escape
from monitor.config.subscription import Subscription
from monitor.content.links import resolve
from monitor.content.site.addresses import scope_of, sitemap_at
from monitor.content.site.links import Links, read_sitemap
from monitor.domain.document import Document
from monitor.domain.sites import Address
from monitor.fetch.robots import Robots
from monitor.pipeline.pages import page_request
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime

MISSING = 404, 410
REFUSED = 400, 401, 402, 403, 405, 406, 451
TRIES = 3
"""Of an address that has never worked, before it is left for the next round."""
_LONGEST_CRAWL_DELAY = 30
_NO_CREDENTIALS: dict[str, object] = {"trusted": False, "auth": None, "headers": {}, "cookies": {}}


class Site:
    def __init__(self, runtime: Runtime, subscription: Subscription) -> None:
        assert subscription.site is not None
        self._runtime = runtime
        self._own = subscription
        self.scope = scope_of(subscription.site.resolve(), subscription.exclude_pages)
        self.disallowed: set[str] = set()
        """The keys of the pages that were named so far, but that robots.txt forbids."""

    def settings_for(self, url: str, *, is_sitemap: bool = False) -> Subscription:
        """The site's settings, as those of one page. Its credentials stay on its own server."""
        keys = {"url": EnvText(escape(url)), "robots": not is_sitemap}
        keys |= {"browser": False} if is_sitemap else {}
        own = {} if self.scope.is_own_server(url) else _NO_CREDENTIALS
        return self._own.model_copy(update=keys | own)

    def robots(self, url: str | None = None) -> Robots:
        """Raises FetchError if it cannot be had."""
        own = self.settings_for(url or self.scope.start.url)
        return self._runtime.fetcher.robots(page_request(own, self._runtime.settings.folder))

    def crawl_delay(self) -> timedelta:
        return timedelta(seconds=min(self.robots().crawl_delay, _LONGEST_CRAWL_DELAY))

    def first_addresses(self) -> list[Address]:
        robots, start = self.robots(), self.scope.start
        # A sitemap that robots.txt names is meant to be read, whatever else it forbids.
        named = [urljoin(start.url, one) for one in robots.sitemaps if resolve(start.url, one)]
        usual = [self.scope.folder_url + "sitemap.xml"]
        usual += [] if named else [urljoin(start.url, "/sitemap.xml")]
        return [start, *_sitemaps([*named, *filter(robots.allows, usual)])]

    def linked(self, links: Links, found_on: Address) -> list[Address]:
        urls = filter(None, (resolve(links.base, one) for one in sorted(links.written)))
        pages = {one.key: one for one in self._pages(urls, found_on)}.values()
        # A session gives a page one token at a time. Several side by side are ids.
        counts = Counter(one.family for one in pages if one.has_token)
        return [one._replace(family=None) if counts[one.family] > 2 else one for one in pages]

    def listed(self, sitemap: Document) -> list[Address]:
        """Raises ContentError if it is no sitemap."""
        urls, is_index = read_sitemap(sitemap)
        if not is_index:
            return [one._replace(family=None) for one in self._pages(urls, None)]
        allowed = filter(self.robots().allows, urls)
        # Should there be too many, those that bear the folder's name are the likeliest.
        return _sitemaps(sorted(allowed, key=lambda url: self.scope.folder_name not in url))

    def to_store(self, found: Iterable[Address]) -> tuple[Address, ...]:
        hide = SecretMask(self._own).hide
        return tuple(one._replace(url=hide(one.url)) for one in found)

    def _pages(self, urls: Iterable[str], found_on: Address | None) -> Iterator[Address]:
        robots = None
        for url in urls:
            if page := self.scope.page_at(url, found_on):
                robots = robots or self.robots()
                if robots.allows(page.url):
                    yield page
                else:
                    self.disallowed.add(page.key)


def _sitemaps(urls: Iterable[str]) -> list[Address]:
    return list(filter(None, map(sitemap_at, urls)))
