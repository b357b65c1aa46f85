"""Recognises a page that only sends its reader on, with `<meta http-equiv="refresh">`."""

import re
from contextlib import suppress

from monitor.content.links import resolve, untracked
from monitor.content.page import width
from monitor.content.read.formats import html_markup
from monitor.content.read.html import base_of, parse, read_html
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError
from monitor.text.facts import has_word

_HEAD = 65536
_SIGN = re.compile(rb"""http-equiv\s*=\s*["']?refresh""")
_META = "meta[http-equiv=refresh i][content]"
_CONTENT = re.compile(
    r"\s*(\d{1,9}|(?=\.))[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.*)", re.I | re.S
)
_AT_ONCE, _SOON = 3, 30
"""In seconds. A later one may be a slide show or the end of a session, so its words decide."""
_NOTICE = 300


def refresh_target(document: Document) -> str | None:
    """Where it leads, if it is no page of its own."""
    if _SIGN.search(document.body[:_HEAD].lower()):
        with suppress(ContentError):
            return _target(html_markup(document, Rules()) or "", document.url)
    return None


def _target(markup: str, url: str) -> str | None:
    tree = parse(markup)
    for_all = tree.css_first(f"{_META}:not(noscript *)")
    meta = for_all or tree.css_first(_META)
    found = _CONTENT.match(meta.attrs.get("content") or "") if meta else None
    if not found:
        return None
    delay, written = int(found[1] or 0), found[2].strip()
    if written.startswith(("'", '"')):
        written = written[1:].partition(written[0])[0]
    target = resolve(base_of(tree, url), written) if written else None
    if target is None or untracked(target.partition("#")[0]) == untracked(url):
        return None
    if for_all and delay <= _AT_ONCE:
        return target
    # Unless a script leads there too, `noscript` leads to a page that only asks for scripts.
    scripts = [] if for_all else [script.text() for script in tree.css("script")]
    if scripts and not re.search(rf"""["'`]{re.escape(written)}["'`]""", " ".join(scripts)):
        return None
    text = " ".join(b.text for b in read_html(markup, url, Rules()).blocks if b.region == "main")
    is_stub = width(text) < _NOTICE and (delay <= _SOON or has_word(text, "redirects"))
    return target if is_stub else None
