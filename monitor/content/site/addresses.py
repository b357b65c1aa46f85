"""Which addresses belong to a site, which are the same page, and which may have no end."""

import fnmatch
import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import SplitResult, quote, unquote, urlsplit

from monitor.content.links import untracked
from monitor.domain.sites import SERIES, Address

FAR = 12
"""So many `loops` take twelve numbered pages in a row, or two steps in a calendar or a search."""
_SERIES_STEP = FAR // 2
_LONGEST_URL, _DEEPEST, _MOST_REPEATS = 2000, 15, 2

_INDEX = re.compile(r"/(?:index|default)\.(?:s?html?|php|aspx?|jsp)$", re.I)
_PAGE_FILE = re.compile(r"/[^/]+\.(?:[sx]?html?|php|aspx?|jsp|cfm|pdf|txt|md)$", re.I)
_NO_PAGE = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|css|m?js|map|woff2?|[ot]tf|eot|mp[34]|m4[av]"
    r"|webm|mov|avi|wav|ogg|zip|t?gz|bz2|xz|7z|rar|tar|exe|dmg|msi|apk|iso|deb|rpm|jar|whl|ics"
    r"|xml|rss|atom)$",
    re.I,
)
# With a login's cookie, a visit there would end the session.
_SIGN_OUT = re.compile(r"[/=](?:log|sign)[-_]?(?:out|off)(?:\.\w+)?(?:$|[/?&])", re.I)
_TOKEN = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    # A word with a number after it, as in premium2024, is a name.
    r"|(?<![a-z\d])(?![g-z][a-z]*\d+\b|[a-f]+[g-z][a-z]*\d+\b)(?=[a-z]*\d)[a-z\d]{8,}"
    r"|(?<==)(?=[a-z_-]*\d)[\w-]{16,}|(?<=[?&])(?:sid|sess\w*|visit\w*|token)=[^&]*",
    re.I | re.A,
)
_DATE = re.compile(r"(?<=[/_-])(?:19|2\d)\d\d(?:[01]\d(?:[0-3]\d)?)?(?![a-z\d]).*", re.I)
_DATE_VALUE = re.compile(r"(?<==)(?:19|2\d)\d\d(?:-?[01]\d(?:-?[0-3]\d)?)?(?![^&])")
_PAGE_NUMBER = re.compile(r"(?:[/?&](?:paged?|pg|start|offset)[-=/]?|/(?:index|list)_)\d+\b", re.I)


class Scope:
    """The pages under a site's address, less those that the user has excluded."""

    def __init__(self, site: str, excluded: Iterable[str] = ()) -> None:
        self._own = urlsplit(site.strip())
        self._host = _host(self._own)
        self._folder = _PAGE_FILE.sub("", unquote(self._own.path)).rstrip("/") + "/"
        patterns = [_as_regex(pattern) for pattern in excluded]
        self._excluded = re.compile("|".join(patterns), re.I) if patterns else None
        self.start = address_of(self._own)
        self.folder_url = address_of(self._own._replace(path=self._folder, query="")).url
        self.folder_name = self._folder.split("/")[-2]

    def holds(self, url: str) -> bool:
        parts = _split(url)
        if parts is None:
            return False
        path = unquote(parts.path)
        if _host(parts) != self._host or not f"{path}/".startswith(self._folder):
            return False
        whole = f"{path}?{unquote(parts.query)}" if parts.query else path
        return ".." not in path.split("/") and not (self._excluded and self._excluded.match(whole))

    def covers(self, url: str) -> bool:
        """As `holds`, whatever is excluded."""
        return scope_of(self._own.geturl(), ()).holds(url)

    def is_own_server(self, url: str) -> bool:
        """Its twin with or without `www.` has the same pages, but may have another owner."""
        parts = urlsplit(url)
        is_as_safe = parts.scheme in (self._own.scheme, "https")
        return is_as_safe and parts.netloc.lower() == self._own.netloc.lower()

    def page_at(self, url: str, found_on: Address | None = None) -> Address | None:
        """None unless it is a page to watch."""
        found = _page_at(self, url.partition("#")[0])
        if found is None or found_on is None:
            return found
        is_alike = _shape(found.url) == _shape(found_on.url)
        is_open = _is_open_ended(found.url)
        if (is_alike and is_open) or _narrows(found.url, found_on.url):
            return found._replace(
                family=found.family or SERIES, loops=found_on.loops + _SERIES_STEP
            )
        is_a_step = is_alike or (is_open and _is_open_ended(found_on.url))
        return found._replace(loops=found_on.loops + is_a_step)


@lru_cache(maxsize=4096)  # Most of a page's links are those of every page.
def _page_at(scope: Scope, url: str) -> Address | None:
    if not scope.holds(url) or not _may_be_a_page(parts := urlsplit(url.strip())):
        return None
    if parts.scheme == "http" and scope.start.url.startswith("https:"):
        parts = parts._replace(scheme="https", netloc=urlsplit(scope.start.url).netloc)
    return address_of(parts)


@lru_cache(maxsize=256)
def scope_of(site: str, excluded: tuple[str, ...]) -> Scope:
    return Scope(site, excluded)


def address_of(parts: SplitResult) -> Address:
    # Braces are quoted too, so that no link can pass for the `${NAME}` of a secret.
    path, query = (quote(part, "%/:=&?~+!$,;'@()*[]", errors="replace") for part in parts[2:4])
    server = parts.netloc.rpartition("@")[2]
    url = untracked(f"{parts.scheme}://{server}{path or '/'}{'?' * bool(query)}{query}")
    return Address(url, key_of(url), _family(url))


def sitemap_at(url: str) -> Address | None:
    parts = _split(url)
    return address_of(parts)._replace(family=None, is_sitemap=True) if parts else None


def key_of(url: str) -> str:
    return hashlib.sha256(_identity(url).encode(errors="replace")).hexdigest()[:24]


def is_above(url: str, other: str) -> bool:
    """Whether `url` is the page of a folder that holds `other`."""
    return _identity(other).startswith(_identity(url) + "/")


def without_last_filter(url: str, found_on: str) -> str | None:
    """The key of /shop/wool, for a link from /shop/red to /shop/red/wool.

    Should that be a page too, then these folders are filters that can be combined.
    """
    folder, _, name = url.rstrip("/").rpartition("/")
    if folder != found_on.rstrip("/") or folder.count("/") < 3:
        return None
    return key_of(f"{folder.rpartition('/')[0]}/{name}")


def is_numbered_like(url: str, other: str) -> bool:
    return url != other and _shape(url) == _shape(other) and not _is_open_ended(url)


def is_folder(url: str) -> bool:
    return _INDEX.sub("/", url).endswith("/")


def path_of(url: str) -> str:
    """With its query, and in its own script where that still means the same."""
    written = "/" + url.partition("://")[2].partition("/")[2]
    plain = unquote(written)
    is_same = all(plain.count(mark) == written.count(mark) for mark in "/?\ufffd")
    return plain if is_same and plain.strip().isprintable() and "%" not in plain else written


def pattern_for(url: str) -> str:
    """Excludes this page, and none beneath it. A secret in its address has only its name."""
    return re.sub(r"\$\{[^}]*\}", "*", path_of(url)) + "$"


def _identity(url: str) -> str:
    parts = urlsplit(untracked(url))
    # Bytes that are not UTF-8, as in a path in GBK, must stay apart.
    path, query = (unquote(part, errors="backslashreplace") for part in parts[2:4])
    return f"{_host(parts)}{_INDEX.sub('', path).rstrip('/')}{'?' * bool(query)}{query}"


def without_tokens(text: str) -> str:
    return _TOKEN.sub("*", text)


def is_a_later_part(url: str) -> bool:
    """Whether it is the second or a later page of a list."""
    return _PAGE_NUMBER.search(url) is not None


def _family(url: str) -> str | None:
    parts = urlsplit(url)
    undated = f"{_DATE.sub('', parts.path)}?{_DATE_VALUE.sub('', parts.query)}"
    if not _TOKEN.search(undated):
        return None
    return key_of(f"//{parts.netloc}{without_tokens(f'{parts.path}?{parts.query}')}")


def _is_open_ended(url: str) -> bool:
    return "?" in url or _DATE.search(urlsplit(url).path) is not None


@lru_cache(maxsize=4096)
def _shape(url: str) -> str:
    """Alike for addresses that differ only in numbers and dates."""
    path, query = map(unquote, urlsplit(url)[2:4])
    query = re.sub(r"=[^&]*", "", query) if _DATE_VALUE.search(query) else query
    return re.sub(r"-?\d+", "#", _TOKEN.sub("#", f"{_DATE.sub('#', path).rstrip('/')}?{query}"))


def _narrows(url: str, other: str) -> bool:
    """Whether it only adds words to the end of `other`, as one more filter in a search does."""
    (folder, words), (other_folder, other_words) = _ending(url), _ending(other)
    return folder == other_folder and bool(other_words) and words > other_words


@lru_cache(maxsize=4096)
def _ending(url: str) -> tuple[str, Counter[str]]:
    path, query = map(unquote, urlsplit(url)[2:4])
    folder, _, name = path.rstrip("/").rpartition("/")
    return folder, Counter(re.findall(r"[^\W_]+", f"{name} {query}"))


def _split(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts if is_valid and len(url) <= _LONGEST_URL else None


def _host(parts: SplitResult) -> str:
    return _plain_host(parts.netloc)


@lru_cache(maxsize=1024)
def _plain_host(netloc: str) -> str:
    host = re.sub(r"^(?:.*@)?(?:www\.)?|:(?:80|443)$", "", netloc.lower())
    return host if host.isascii() else ".".join(map(_ascii_label, host.split(".")))


def _ascii_label(label: str) -> str:
    return label if label.isascii() else f"xn--{label.encode('punycode').decode()}"


def _may_be_a_page(parts: SplitResult) -> bool:
    """A relative link on a page that answers at any depth gives /a/b/a/b/a/b."""
    folders = [name for name in parts.path.split("/") if name]
    repeats = Counter(name for name in folders if not name.isdecimal())
    return not (
        len(folders) > _DEEPEST
        or max(repeats.values(), default=0) > _MOST_REPEATS
        or _NO_PAGE.search(parts.path)
        or _SIGN_OUT.search(f"{parts.path}?{parts.query}")
    )


def _as_regex(pattern: str) -> str:
    """`*` is anything. It starts at any folder, and covers what is beneath unless it ends in $."""
    written = re.sub(r"(?i)^https?://[^/]*", "", pattern.strip())
    path = unquote(written.removesuffix("$")).rstrip("/")
    literal = re.sub(r"[?\[]", r"[\g<0>]", path)
    start = "" if path[:1] in "/*" else "*" if path[0] == "?" else "*/"
    ends = ["*"] if path.endswith("=") else ["", "/*", "[?&]*"]
    if written.endswith("$"):
        # Each way to write the address of a folder's page.
        bare = _INDEX.sub("", literal)
        literal, ends = bare, ["", "/", "/index.html", literal.removeprefix(bare)]
    return "|".join(fnmatch.translate(f"{start}{literal}{end}") for end in ends)
