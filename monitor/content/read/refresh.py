"""Recognises a page that only sends its reader on, with `<meta http-equiv="refresh">`."""

import re
from contextlib import suppress

from monitor.content.links import resolve, untracked
from monitor.content.page import main_width
from monitor.content.read.formats import html_markup
from monitor.content.read.html import base_of, parse, read_html
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError

_HEAD = 65536
_SIGN = re.compile(rb"""http-equiv\s*=\s*["']?refresh""")
_CONTENT = re.compile(
    r"\s*(\d{1,9}|(?=\.))[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.*)", re.I | re.S
)
_AT_ONCE, _SOON = 3, 30
"""In seconds. Later than that, it is a slide show or the end of a session."""
_NOTICE = 300


def refresh_target(document: Document) -> str | None:
    """Where it leads, if it is no page of its own."""
    if _SIGN.search(document.body[:_HEAD].lower()):
        with suppress(ContentError):
            return _target(html_markup(document, Rules()) or "", document.url)
    return None


def _target(markup: str, url: str) -> str | None:
    tree = parse(markup)
    meta = tree.css_first("meta[http-equiv=refresh i][content]:not(noscript *)")
    found = _CONTENT.match(meta.attrs.get("content") or "") if meta else None
    if not found or (delay := int(found[1] or 0)) > _SOON:
        return None
    written = found[2].strip()
    if written.startswith(("'", '"')):
        written = written[1:].partition(written[0])[0]
    target = resolve(base_of(tree, url), written) if written else None
    if target is None or untracked(target.partition("#")[0]) == untracked(url):
        return None
    is_stub = delay <= _AT_ONCE or main_width(read_html(markup, url, Rules())) < _NOTICE
    return target if is_stub else None
