"""One request and the redirects after it: what each hop is sent, and how far it is trusted."""

from hashlib import sha256
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from monitor.fetch import headers
from monitor.fetch.failures import RequestError, http_date
from monitor.fetch.headers import Fields
from monitor.fetch.request import PageRequest
from monitor.fetch.urls import (
    may_carry_credentials,
    parse_url,
    redirect_target,
    same_service,
    without_userinfo,
)

_MARK = "@url:"
_LONGEST = 1000
_MOST_REDIRECTS = 20
_BYTE_FOR_BYTE = "latin-1"


def mark_of(url: httpx.URL, first: httpx.URL) -> str:
    return "" if url == first else f"{_MARK}{sha256(str(url).encode()).hexdigest()[:12]} "


def conditions(page: PageRequest, mark: str) -> Fields:
    stored = {b"If-None-Match": page.etag, b"If-Modified-Since": page.last_modified}
    found: Fields = {}
    for name, value in stored.items():
        if value and value.startswith(mark):
            validator = value.removeprefix(mark)
            if _is_plain(validator) and not validator.startswith(_MARK):
                found[name.lower()] = (name, validator.encode())
    return found


def validators_of(headers: httpx.Headers, mark: str) -> tuple[str | None, str | None]:
    etag, last_modified = headers.get("etag", ""), headers.get("last-modified", "")
    if last_modified:
        modified, served = http_date(last_modified), http_date(headers.get("date", ""))
        # Dates count whole seconds: a page this fresh can change again under the same date.
        if modified is None or (served is not None and (served - modified).total_seconds() <= 1):
            last_modified = ""
    return (
        mark + etag if _is_plain(etag) else None,
        mark + last_modified if _is_plain(last_modified) else None,
    )


def _is_plain(validator: str) -> bool:
    return 0 < len(validator) <= _LONGEST and validator.isascii() and validator.isprintable()


class Chain:
    """`url` is the hop to request next."""

    def __init__(self, page: PageRequest, defaults: Fields) -> None:
        self.page = page
        self._written = parse_url(page.url)
        self._first = self.url = without_userinfo(self._written)
        self._trusted = [self._first] if page.trusted else []
        if page.trusted_origin:
            self._trusted.append(parse_url(page.trusted_origin))
        self._defaults = defaults
        self._method = page.method.upper()
        self._body = page.body
        self._jar: httpx.Cookies | None = None
        self._redirects = 0
        self._has_left = False
        self.is_conditional = False

    @property
    def trusted_url(self) -> httpx.URL | None:
        """The operator's URL whose trust this hop keeps."""
        return next((named for named in self._trusted if same_service(named, self.url)), None)

    @property
    def mark(self) -> str:
        return mark_of(self.url, self._first) if self._redirects else ""

    @property
    def withheld_credentials(self) -> bool:
        page = self.page
        return self._has_left and any(
            (page.auth, page.cookies, page.headers, self._written.userinfo)
        )

    def request(self) -> httpx.Request:
        sent = dict(self._defaults)
        cookies: list[bytes] = []
        if not self._has_left:
            sent |= self._own_headers()
            if b"cookie" in sent:
                cookies = [pair.strip() for pair in sent[b"cookie"][1].split(b";")]
            cookies += headers.cookie_pairs(self.page.cookies)
        if cookies := self._with_chain_cookies(cookies):
            sent[b"cookie"] = (b"Cookie", b"; ".join(cookies))
        asked = conditions(self.page, self.mark) if self._method == "GET" else {}
        self.is_conditional = bool(asked)
        return headers.build_request(self._method, self.url, sent | asked, self._body)

    def follow(self, response: httpx.Response, location: bytes) -> None:
        """`response` is a redirect, or a page that refreshes to `location`."""
        self._redirects += 1
        if self._redirects > _MOST_REDIRECTS:
            raise RequestError(f"redirect loop (more than {_MOST_REDIRECTS} redirects)")
        target = redirect_target(self.url, location)
        status = response.status_code
        if (
            response.is_success
            or status == 303
            or (status in (301, 302) and self._method == "POST")
        ):
            self._method, self._body = "GET", None
        # For good: another host must not choose a path to be requested with our credentials.
        self._has_left = self._has_left or not may_carry_credentials(self.url, target)
        if self._body and self._has_left:
            # Without its body the request would be answered with some other page.
            raise RequestError(
                f"it redirects to {target.scheme}://{target.netloc.decode()}, "
                "where the request's body is not sent; use the new URL"
            )
        if "set-cookie" in response.headers:
            self._jar = self._jar or _new_jar()
            response.headers.encoding = _BYTE_FOR_BYTE
            self._jar.extract_cookies(response)
        self.url = target

    def _own_headers(self) -> Fields:
        page = self.page
        own = headers.basic_auth(*page.auth) if page.auth else headers.auth_in(self._written)
        own |= headers.fields(page.headers)
        if page.body and self._body is None:
            return {key: line for key, line in own.items() if not key.startswith(b"content-")}
        return own

    def _with_chain_cookies(self, configured: list[bytes]) -> list[bytes]:
        """Cookies set along the way replace configured ones of the same name."""
        if self._jar is None:
            return list(filter(None, configured))
        probe = httpx.Request("GET", self.url, stream=httpx.ByteStream(b""))
        probe.headers.encoding = _BYTE_FOR_BYTE
        self._jar.set_cookie_header(probe)
        fresh = probe.headers.get("cookie", "").encode(_BYTE_FOR_BYTE).split(b"; ")
        replaced = {pair.partition(b"=")[0] for pair in fresh}
        kept = [pair for pair in configured if pair.partition(b"=")[0] not in replaced]
        return list(filter(None, kept + fresh))


def _new_jar() -> httpx.Cookies:
    # By default a cookie without a Domain would also go to subdomains.
    policy = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
    return httpx.Cookies(CookieJar(policy))
