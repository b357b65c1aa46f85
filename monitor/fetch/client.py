"""Follows a request to its last reply, and decides whether that is the page."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import httpx

from monitor.content.read.refresh import refresh_target
from monitor.domain.clock import Clock
from monitor.domain.document import Document
from monitor.domain.errors import FetchError
from monitor.fetch import headers
from monitor.fetch.chain import Chain, validators_of
from monitor.fetch.decoding import ACCEPT_ENCODING, GZIP_MAGIC, decode, read_body, read_start
from monitor.fetch.failures import RequestError, bot_blocker, refusal, reported_for, status_text
from monitor.fetch.request import Deadline, Fetched, PageRequest
from monitor.fetch.robots import DISALLOWED, ROBOTS_SIZE, Robots, RobotsCache
from monitor.fetch.transport import Transport, location_of

T = TypeVar("T")

_SMALL_BODY = 4096
_PAST_A_BLOCKER = (
    "watch the site's feed or API, try browser: true, or ask its owner to let this service in"
)


class PageClient:
    def __init__(
        self,
        *,
        max_size: int,
        allow_private: bool,
        user_agent: str | None,
        proxy: str | None,
        clock: Clock,
    ) -> None:
        self._max_size = max_size
        self._allow_private = allow_private
        self._proxy = proxy
        self._clock = clock
        self._user_agent = user_agent or headers.USER_AGENT
        try:
            self._defaults = headers.fields(
                {
                    "User-Agent": self._user_agent,
                    "Accept": "*/*",
                    "Accept-Encoding": ACCEPT_ENCODING,
                }
            )
        except RequestError as error:
            raise FetchError(str(error)) from None
        self._robots = RobotsCache(clock)
        self._transport = Transport(allow_private=allow_private)

    def fetch(self, page: PageRequest, deadline: Deadline) -> Fetched:
        return self._follow(page, deadline, self._read_page)

    def robots(self, page: PageRequest, deadline: Deadline) -> Robots:
        chain = Chain(page, self._defaults)
        with reported_for(chain.url, deadline):
            return self._robots_for(chain, deadline)

    def close(self) -> None:
        self._transport.close()

    def _follow(
        self,
        page: PageRequest,
        deadline: Deadline,
        read: Callable[[Chain, httpx.Response, Deadline], T],
    ) -> T:
        chain = Chain(page, self._defaults)
        proxy = page.proxy or self._proxy
        while True:
            with reported_for(chain.url, deadline):
                request = chain.request()
                if page.robots and not self._robots_for(chain, deadline).allows(str(chain.url)):
                    raise RequestError(DISALLOWED, status=FetchError.DISALLOWED)
                public_only = not self._allow_private and chain.trusted_url is None
                with self._transport.send(
                    request, deadline, proxy=proxy, public_only=public_only, ca=page.ca
                ) as response:
                    if (location := location_of(response)) is None:
                        result = read(chain, response, deadline)
                        if (target := _refresh_of(result)) is None:
                            return result
                        chain.follow(response, target.encode())
                    else:
                        chain.follow(response, location)
                        _discard_body(response)

    def _read_page(self, chain: Chain, response: httpx.Response, deadline: Deadline) -> Fetched:
        status = response.status_code
        if bot_blocker(status, response.headers):
            raise self._refusal(response)
        if status == 304 and chain.is_conditional:
            _drain(response)
            return Fetched(None, chain.page.etag, chain.page.last_modified)
        if status == 304 or (status == 206 and "range" not in response.request.headers):
            raise RequestError(f"{status_text(status)}, which was not asked for")
        if status in (401, 403) and chain.withheld_credentials:
            raise RequestError(
                f"{status_text(status)}, after a redirect that credentials and headers do not "
                "follow; use the URL that it leads to"
            )
        if not response.is_success:
            raise self._refusal(response)
        body = read_body(response, self._max_size, deadline)
        content_type = response.headers.get("content-type", "")
        if body.startswith(GZIP_MAGIC):  # a file such as sitemap.xml.gz
            body = decode([body], ["gzip"], self._max_size, deadline)
            content_type = "" if "gzip" in content_type else content_type
        document = Document(str(chain.url), body, content_type)
        return Fetched(document, *validators_of(response.headers, chain.mark))

    def _refusal(self, response: httpx.Response) -> RequestError:
        return refusal(response.status_code, response.headers, self._clock.now(), _PAST_A_BLOCKER)

    def _robots_for(self, chain: Chain, deadline: Deadline) -> Robots:
        url, named = chain.url, chain.trusted_url
        request = PageRequest(
            f"{url.scheme}://{url.netloc.decode()}/robots.txt",
            proxy=chain.page.proxy,
            ca=chain.page.ca,
            trusted_origin=str(named) if named else None,
        )
        site = (request.url, request.proxy, request.ca, named is None)
        try:
            return self._robots.rules(
                site,
                lambda: Robots(
                    self._follow(request, deadline, self._read_robots), self._user_agent
                ),
                patience=deadline.left() / 2,
            )
        except FetchError as error:
            text = f"{error} (while reading robots.txt)"
            raise FetchError(text, retry_after=error.retry_after) from None

    def _read_robots(self, chain: Chain, response: httpx.Response, deadline: Deadline) -> bytes:
        if response.is_success:
            return read_start(response, ROBOTS_SIZE, deadline)
        if response.is_server_error or response.status_code == 429:
            raise self._refusal(response)
        _discard_body(response)
        return b""


def _refresh_of(result: object) -> str | None:
    document = result.document if isinstance(result, Fetched) else None
    return refresh_target(document) if document else None


def _discard_body(response: httpx.Response) -> None:
    """Read a small body to keep the connection. For any other, a new connection costs less."""
    length = response.headers.get("content-length", "")
    is_chunked = "transfer-encoding" in response.headers
    if not is_chunked and length.isdecimal() and int(length) <= _SMALL_BODY:
        _drain(response)


def _drain(response: httpx.Response) -> None:
    with suppress(RequestError):
        for _ in response.iter_raw():
            pass
