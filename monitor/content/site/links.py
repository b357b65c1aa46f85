"""The addresses that a page or a sitemap names."""

import re
from string import punctuation
from typing import NamedTuple
from urllib.parse import quote

from monitor.content.links import resolve
from monitor.content.read.formats import decode, encoding_of, html_markup
from monitor.content.read.html import base_of, parse
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError

_LINKS = {"a": "href", "area": "href", "frame": "src", "iframe": "src", "embed": "src"}
_LINKS["object"] = "data"
_SELECTOR = ", ".join(f"{tag}[{attribute}]" for tag, attribute in _LINKS.items())
_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[[^<]*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#\w+);)")


class Links(NamedTuple):
    base: str = ""
    written: frozenset[str] = frozenset()
    """Not resolved yet, as most are the same as last time."""


def links_in(document: Document, encoding: str | None = None) -> Links:
    try:
        tree = parse(html_markup(document, Rules(encoding=encoding)) or "")
    except ContentError:
        return Links()
    hrefs = (node.attrs.get(_LINKS[node.tag or "a"]) or "" for node in tree.css(_SELECTOR))
    written = {href.partition("#")[0] for href in hrefs} - {""}
    if in_script := {one for one in written if not one.partition("?")[2].isascii()}:
        # A browser sends a query in the page's own encoding.
        used = encoding_of(document, Rules(encoding=encoding))
        used = "utf-8" if used.startswith(("utf-16", "utf-32")) else used
        written -= in_script
        for path, _, query in (one.partition("?") for one in in_script):
            written.add(f"{path}?{quote(query, punctuation, used, 'xmlcharrefreplace')}")
    return Links(base_of(tree, document.url), frozenset(written))


class Sitemap(NamedTuple):
    urls: list[str]
    is_index: bool = False


def read_sitemap(document: Document) -> Sitemap:
    """XML, a feed or a line for each address, as sitemaps.org allows."""
    from lxml import etree

    text = decode(document, document.body, Rules())[1].strip()
    if text.lower().startswith(("http://", "https://")):
        return Sitemap(text.split())
    # Sitemaps that are written by hand often leave `&` bare, and a lenient parser would drop it.
    text = _BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text)
    parser = etree.XMLParser(recover=True, resolve_entities=False, encoding="utf-8")
    root = etree.fromstring(text.encode(errors="replace"), parser) if "<" in text else None
    kind = "" if root is None else re.split("[}:]", str(root.tag))[-1]
    if root is None or kind not in ("urlset", "sitemapindex", "rss", "feed"):
        raise ContentError("It is not a sitemap.")
    place = ".//{*}link" if kind in ("rss", "feed") else "*/{*}loc"
    written = [one.get("href") or one.text for one in root.iterfind(place)]
    urls = (resolve(document.url, one) for one in written if one)
    return Sitemap(list(filter(None, urls)), kind == "sitemapindex")
