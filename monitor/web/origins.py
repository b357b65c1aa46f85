"""Where a request says that it is going, and where a browser says that it comes from."""

import ipaddress
import re
from urllib.parse import urlsplit

from starlette.requests import Request

from monitor.web.site import site_of

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(?::\d{1,5})?")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def public_url(request: Request) -> str:
    return site_of(request).scheduler.runtime.settings.web.link_base


def has_known_host(request: Request) -> bool:
    """DNS rebinding needs a name of the attacker's own, so any plain address is safe."""
    site, host = site_of(request), _host(request)
    allowed = site.scheduler.runtime.settings.web.allowed_hosts
    names = ("localhost", site.host.lower(), _public_host(request), *allowed)
    return bool(host) and (host in names or _address(host) is not None)


def is_local(request: Request) -> bool:
    """Whether nothing suggests that another machine could have sent this."""
    return (
        site_of(request).is_loopback
        and _is_loopback(_host(request))
        # A proxy need not announce itself, but a public address means that there is one.
        and not is_elsewhere(public_url(request))
        and not any(name in request.headers for name in _PROXY_HEADERS)
    )


def is_elsewhere(url: str) -> bool:
    """Whether a public address names another machine than the reader's own."""
    return not _is_loopback(urlsplit(url).hostname or "localhost")


def is_https(request: Request) -> bool:
    is_public = _host(request) == _public_host(request)
    scheme = urlsplit(public_url(request)).scheme if is_public else request.scope["scheme"]
    return bool(scheme == "https")


def is_from_another_site(request: Request) -> bool:
    """Another port of this host is another site, too."""
    if relation := request.headers.get("sec-fetch-site"):
        return relation not in ("same-origin", "none")
    if origin := request.headers.get("origin"):
        own = (request.headers["host"].lower(), urlsplit(public_url(request)).netloc.lower())
        return origin.lower().partition("://")[2] not in filter(None, own)
    return False


def is_followed_link(request: Request) -> bool:
    return request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"


def _host(request: Request) -> str:
    match = _HOST.fullmatch(request.headers.get("host", "").lower())
    return (match[1] or match[2]).removesuffix(".") if match else ""


def _public_host(request: Request) -> str:
    host = urlsplit(public_url(request)).hostname or ""
    return host if host.isascii() else host.encode("idna").decode()


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"
