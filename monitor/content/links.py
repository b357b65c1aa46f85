"""Where a link leads, and whether two links lead to the same place."""

import re
from functools import lru_cache
from urllib.parse import unquote, urljoin, urlsplit

_TRACKING = re.compile(
    r"(?:(?:utm|pk|mtm|mc|wt|hsa|itm|ga|oly|vero)[_.]\w+|__?hs\w+|_ga|_gl|\w*clid|[gw]braid|spm|scm"
    r"|igshid|mkt_tok|trk\w*|tracking_?id|cmpid|icid|ocid|xtor|ref_(?:src|url)|referr?er|srsltid"
    r"|\w*sess(?:ion)?_?(?:id|key|token)|cfid|cftoken|\w*nonce|_?[cx]srf\w*|request_?id"
    r"|x-(?:amz|goog|oss)-[\w-]+|signature|key-pair-id|cache_?bust\w*|nocache|__cf\w+|__[ct]\w+__.*"
    r")(?:=.*)?"
    # These names also serve as real ids, so the value decides.
    r"|(?:_|_?t|ts|time|timestamp|expires?|cb|rand|rnd|random)=(?:1\d{9}(?:\d{3})?|0\.\d+)"
    r"|(?:_|cb|rand|rnd|timestamp)=\w+"
    r"|(?:sid|oscsid|zenid|s|session|sig|token|auth|h)=(?=.*\d)(?=.*[a-z])[\w%.=-]{16,}"
    r"|(?:sid|session)=(?=.*\d)(?=.*[a-z])\w{6,}"
    r"|ref=\D*",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sid)=[^/?#]*|/\(S\(\w+\)\)", re.IGNORECASE)
_FILE = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|csv|zip|gz|od[ts]|exe|dmg|msi)(?:$|[?#])", re.I)


def resolve(base: str, href: str) -> str | None:
    """The absolute link, with every parameter it may need to work; None unless http(s)."""
    try:
        url = urljoin(base, href.strip())
    except ValueError:
        return None
    return url.replace(" ", "%20") if url[:8].lower().startswith(("http://", "https://")) else None


def untracked(href: str) -> str:
    """A link without its fragment and its tracking and session parameters."""
    if "#" in href and "#/" not in href and "#!" not in href:
        href = href.partition("#")[0]
    if ";" in href or "(" in href:
        href = _PATH_SESSION.sub("", href)
    if "?" not in href:
        return href
    path, _, query = href.partition("?")
    is_archive = path.endswith((".zip", ".gz"))  # Its `ref` names a branch or a tag.
    kept = sorted(
        pair
        for pair in query.split("&")
        if pair and (not _TRACKING.fullmatch(pair) or (is_archive and pair.startswith("ref=")))
    )
    return f"{path}?{'&'.join(kept)}" if kept else path


@lru_cache(maxsize=1024)
def link_identity(base: str, href: str) -> str:
    url = untracked(resolve(base, href) or href)
    return unquote(url.partition("://")[2] or url).removeprefix("www.").rstrip("/")


def is_file(href: str) -> bool:
    return _FILE.search(href) is not None


def is_same_site(url: str, other: str) -> bool:
    return urlsplit(url).hostname == urlsplit(other).hostname


def is_beneath(url: str, parent: str) -> bool:
    """Whether `url` is a subpage of `parent`. A site's front page has none."""
    path = urlsplit(parent).path.rstrip("/")
    return bool(path) and urlsplit(url).path.startswith(path + "/")
