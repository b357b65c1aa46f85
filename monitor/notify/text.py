"""Makes text and links from pages fit to show."""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote, unquote, urlsplit

from monitor.config.tokens import has_mask, masked
from monitor.notify.report import Link

# Control characters, lone surrogates, and overrides that would reverse the text after them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\u202a-\u202e]")
_LAST_WORD = re.compile(r"[A-Za-zÀ-ɏ\d$€£¥.,'’]{1,30}$")
_LONGEST_URL = 2000


def one_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub("", text).split())


def clip(text: str, limit: int) -> str:
    """At most `limit` characters. A word or number is left out rather than cut in half."""
    if len(text) <= limit:
        return text
    kept = text[: limit - 1]
    if _LAST_WORD.match(text[limit - 1]):
        kept = _LAST_WORD.sub("", kept) or kept
    return kept.rstrip() + "…"


def short(text: str, limit: int) -> str:
    return clip(one_line(text), limit)


def linkable(url: str) -> str | None:
    """`url` with nothing in it that could end a link early, or None where it is no web link."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname or "${" in url:
        return None
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    if has_mask(url):
        return None
    url = quote(url, safe="%/:?#[]@!$&'()*+,;=", errors="replace")
    return url if len(url) <= _LONGEST_URL else None


def site_of(url: str) -> str:
    return re.sub(r"[^\w.:-]", "", urlsplit(url).hostname or "").removeprefix("www.")


def links_of(urls: Iterable[str]) -> tuple[Link, ...]:
    """Labelled by their site, and where they share one, by the end of their path too."""
    usable = list(dict.fromkeys(filter(None, map(linkable, urls))))
    sites = Counter(map(site_of, usable))
    links = []
    for url in usable:
        label, ending = site_of(url), urlsplit(url).path.rstrip("/").rpartition("/")[2]
        if sites[label] > 1 and ending:
            label += "/" + short(unquote(ending), 28)
        links.append(Link(label[:120], url))
    return tuple(links)


def change_url(public_url: str | None, change_id: int) -> str | None:
    """A sample has no id, and so no page."""
    return f"{public_url.rstrip('/')}/changes/{change_id}" if public_url and change_id else None


def shown_name(name: str, title: str | None) -> str:
    """A subscription's name. One that is only a URL gives way to its page's title."""
    if not name.startswith(("http://", "https://")):
        return short(name, 80)
    return short(title or masked(name).partition("://")[2].rstrip("/"), 80)
