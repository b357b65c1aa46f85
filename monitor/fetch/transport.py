"""Sends one request with httpx.Client, less what would be shared, logged or followed."""

import logging
import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache, partial

import httpcore
import httpx

from monitor.fetch.addresses import PRIVATE_ADDRESS, is_public
from monitor.fetch.certificates import CertificateError, Issuers, with_next_issuer
from monitor.fetch.decoding import read_body
from monitor.fetch.failures import RequestError, reported_for, status_text
from monitor.fetch.headers import USER_AGENT, build_request, fields
from monitor.fetch.pool import Pools, Route
from monitor.fetch.proxies import proxy_for
from monitor.fetch.request import Deadline
from monitor.fetch.resolver import resolve
from monitor.fetch.sockets import Exchange, exchange
from monitor.fetch.urls import parse_url, port_of, redirect_target, without_userinfo

_MOST_HANDSHAKES = 5
_MOST_ISSUER_HOPS = 3
_ISSUER_SIZE = 64 * 1024

# httpx logs each URL whole, and a path or query is often a key.
logging.getLogger("httpx").addFilter(lambda record: exchange.get(None) is None)


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        pass


class _Client(httpx.Client):
    """The stock client's one jar would hold the cookies of all subscriptions."""

    cookies = _NoCookies()  # type: ignore[override]


def _set_location_aside(response: httpx.Response) -> None:
    """httpx prepares a redirect even if it does not follow it, and fails on odd ones."""
    if response.has_redirect_location:
        places = (value for name, value in response.headers.raw if name.lower() == b"location")
        response.extensions["location"] = next(places)
        del response.headers["location"]


def location_of(response: httpx.Response) -> bytes | None:
    """Where a redirect leads. None for any other reply."""
    return response.extensions.get("location")


class Transport:
    """Thread-safe. `allow_private` is for the URLs that certificates name."""

    def __init__(self, *, allow_private: bool) -> None:
        self._allow_private = allow_private
        self._pools = Pools()
        self._client = _Client(
            transport=self._pools,
            event_hooks={"response": [_set_location_aside]},
            trust_env=False,
        )
        # For each site alone, so that no site can spoil the chain of another.
        self._known_issuers = lru_cache(maxsize=1024)(lambda route: list[str]())

    @contextmanager
    def send(
        self,
        request: httpx.Request,
        deadline: Deadline,
        *,
        proxy: str | None,
        public_only: bool,
        ca: str | None = None,
    ) -> Iterator[httpx.Response]:
        """Yields the response with its body unread, and its connection is kept if it gets read."""
        route = _route(request.url, deadline, proxy, public_only, ca)
        known = self._known_issuers(route) if route.scheme == b"https" else []
        remembered = issuers = Issuers(known)
        with ExitStack() as stack:
            for handshakes in range(1, _MOST_HANDSHAKES + 1):
                try:
                    sending = self._send(request, route._replace(issuers=issuers), deadline)
                    response = stack.enter_context(sending)
                    break
                except CertificateError as error:
                    if remembered:  # the site may have a new certificate
                        remembered = issuers = ()
                    elif error.lacks_issuer and handshakes < _MOST_HANDSHAKES:
                        download = partial(self._download_issuer, deadline=deadline, proxy=proxy)
                        issuers = with_next_issuer(error, issuers, download)
                    else:
                        raise
            known[:] = issuers
            yield response

    def close(self) -> None:
        """Not the client, which would refuse the next hop of a fetch that is under way."""
        self._pools.close()

    @contextmanager
    def _send(
        self, request: httpx.Request, route: Route, deadline: Deadline
    ) -> Iterator[httpx.Response]:
        token = exchange.set(Exchange(deadline))
        try:
            response = self._try_kept_connection(request, route)
            if response is None:
                exchange.set(Exchange(deadline))
                request.extensions["route"] = route._replace(apart=object())
                response = self._client.send(request, stream=True)
            with closing(response):
                yield response
        finally:
            exchange.reset(token)

    def _try_kept_connection(self, request: httpx.Request, route: Route) -> httpx.Response | None:
        """None if the server closed an idle connection just as it was reused: no failure."""
        request.extensions["route"] = route
        try:
            response = self._client.send(request, stream=True)
        except (OSError, httpcore.RemoteProtocolError) as error:
            if isinstance(error, TimeoutError) or not exchange.get().reused:
                raise
            return None
        if exchange.get().reused and response.status_code == httpx.codes.REQUEST_TIMEOUT:
            response.close()
            return None
        return response

    def _download_issuer(self, written: str, deadline: Deadline, proxy: str | None) -> bytes:
        """Its URL is a stranger's. Half the time is left for the page, or for naming the cause."""
        url, deadline = without_userinfo(parse_url(written)), Deadline(deadline.left() / 2)
        hops = 0
        while True:
            hops += 1
            with reported_for(url, deadline):
                request = build_request("GET", url, fields({"User-Agent": USER_AGENT}), None)
                route = _route(url, deadline, proxy, not self._allow_private, None)
                with self._send(request, route, deadline) as response:
                    if response.is_success:
                        return read_body(response, _ISSUER_SIZE, deadline)
                    if not (location := location_of(response)) or hops == _MOST_ISSUER_HOPS:
                        raise RequestError(status_text(response.status_code))
                    url = redirect_target(url, location)


def _route(
    url: httpx.URL, deadline: Deadline, proxy: str | None, public_only: bool, ca: str | None
) -> Route:
    via = proxy_for(url, proxy)
    if via is not None and public_only:
        check_for_proxy(url.raw_host.decode(), deadline)
    return Route(url.raw_scheme, url.raw_host, port_of(url), via, public_only, ca)


def check_for_proxy(host: str, deadline: Deadline) -> None:
    """The proxy picks the address, so all that the name has must be public."""
    try:
        addresses = resolve(host, deadline)
    except socket.gaierror:
        raise RequestError(
            "the name could not be resolved (DNS), so it may be a private address; "
            "`monitor serve --allow-private` or fetch.allow_private: true leaves that to the proxy"
        ) from None
    if not all(map(is_public, addresses)):
        raise RequestError(PRIVATE_ADDRESS)
