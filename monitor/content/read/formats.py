"""Bytes to blocks, whatever the format."""

import hashlib
import re
import zlib
from contextlib import suppress
from dataclasses import replace

from monitor.content.links import untracked
from monitor.content.page import CONTENT, Page
from monitor.content.read import obstacles
from monitor.content.read.html import read_html
from monitor.content.read.limits import MAX_BLOCKS, MAX_BYTES, too_deep, too_many_blocks
from monitor.content.read.selectors import ALL_EXCLUDED, selectors_of
from monitor.content.read.structured import read_feed, read_json, read_xml
from monitor.content.read.text import read_csv, read_pdf, read_text
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError

_ROOT = re.compile(
    r"(?:\s*(?:<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?>))*+\s*<(?:\w+:)?([\w-]+)",
    re.S | re.I,
)
_HTML_ROOTS = re.compile(r"html|head|body|div|p|h[1-6]|table|ul|meta|script|main|section", re.I)
_XML_START = re.compile(
    r"<(?:\?xml\s|(?:rss|feed|rdf:RDF|urlset|sitemapindex)\s+(?:version|xmlns))"
)
_XML_ENDS = ("</rss>", "</feed>", "</rdf:RDF>", "</urlset>", "</sitemapindex>")
_PAGE_START = re.compile(r"<(?:html|body|!doctype|!\[CDATA)", re.IGNORECASE)
_NOT_XML = re.compile(
    r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?:[0-8bcefBCEF]|1[\da-fA-F]));"
)
"""Control characters, as they get pasted into a post. XML forbids them."""
_TAG = re.compile(r"</[a-z][\w-]*>|<(?:br|p|li|img|td)(?:\s|/?>)", re.IGNORECASE)
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{"\]\d-])')


def extract(document: Document, rules: Rules) -> Page:
    """The page's blocks under these rules. Raises ContentError, which names the cause."""
    page = read(document, rules)
    if page.faults:
        raise ContentError(page.faults[0].message)
    return page


def read(document: Document, rules: Rules) -> Page:
    """As `extract`, but a selector that finds nothing to watch is only noted in `faults`."""
    try:
        body = _unpacked(document.body)
        page_format, text = decode(document, body, rules)
        page = whole = _read(page_format, text, body, document.url, Rules())
        obstacles.check_title(whole)
        if not whole.blocks and page_format in ("HTML", "text", "CSV") and not rules.select:
            raise ContentError("The page has no text; it may need JavaScript to show any.")
        if rules.select or rules.exclude:
            page = _read(page_format, text, body, document.url, rules)
    except RecursionError:
        raise too_deep() from None
    if len(whole.blocks) > MAX_BLOCKS:
        raise too_many_blocks()
    if rules.exclude and not rules.select and _is_only_furniture(page, whole):
        page = replace(page, faults=(*page.faults, ALL_EXCLUDED))
    digest = _digest(page) if page is whole else _digest(page, whole)
    return replace(page, digest=digest, format=page_format)


def html_markup(document: Document, rules: Rules) -> str | None:
    """None unless it is HTML."""
    page_format, text = decode(document, _unpacked(document.body), rules)
    return text if page_format == "HTML" else None


def _is_only_furniture(rest: Page, whole: Page) -> bool:
    """With the content gone, a menu may pass for it, so the whole page says what is what."""
    content = {block.text for block in whole.blocks if block.region in CONTENT}
    furniture = {block.text for block in whole.blocks} - content
    left = (block.text for block in rest.blocks if block.region in CONTENT)
    return bool(content) and furniture.issuperset(left)


def _unpacked(body: bytes) -> bytes:
    if body.startswith(b"\x1f\x8b"):  # A file such as sitemap.xml.gz.
        inflater = zlib.decompressobj(wbits=31)
        try:
            body = inflater.decompress(body, MAX_BYTES + 1)
        except zlib.error as error:
            raise ContentError(f"The gzip file cannot be read: {error}.") from None
        if not inflater.eof and len(body) <= MAX_BYTES:
            raise ContentError("The gzip file is cut off before its end.")
    if len(body) > MAX_BYTES:
        raise ContentError(f"The page is larger than {MAX_BYTES >> 20} MB, which is the limit.")
    return body


def decode(document: Document, body: bytes, rules: Rules) -> tuple[str, str]:
    if body[:1024].lstrip().startswith(b"%PDF-"):
        return "PDF", ""
    _, text = _text(body, document, rules.encoding)
    if not text or text.isspace():
        raise ContentError("The page is empty.")
    media_type = document.content_type.partition(";")[0].strip().lower()
    text = _without_warnings(text, media_type)
    page_format = _format(media_type, text, document.url.partition("?")[0].lower())
    if page_format in ("feed", "XML"):
        return page_format, _NOT_XML.sub("", text)
    if len(re.findall("[\0-\x08\x0e-\x1a]", text[:1024])) > 2:
        raise ContentError(f"The content ({media_type or 'no type'}) is not text, HTML or PDF.")
    return page_format, text


def _text(body: bytes, document: Document, encoding: str | None) -> tuple[str, str]:
    """The encoding, and the text."""
    # Headers are often wrong, and text in another encoding is next to never valid UTF-8.
    if not encoding and not body.isascii():
        with suppress(UnicodeDecodeError):
            return "utf-8", body.decode("utf-8-sig")
    from w3lib.encoding import html_to_unicode

    content_type = f"text/html; charset={encoding}" if encoding else document.content_type
    return html_to_unicode(content_type, body, url=document.url)


def encoding_of(document: Document, rules: Rules) -> str:
    return _text(_unpacked(document.body), document, rules.encoding)[0]


def _without_warnings(text: str, media_type: str) -> str:
    """A server's script may print its warnings before the document."""
    head = text[:8192]
    start = _XML_START.search(head) if "<" in head else None
    if start and start.start() and not _PAGE_START.search(head, 0, start.start()):
        is_declared = "xml" in media_type and start[0].startswith("<?")
        if is_declared or text[-200:].rstrip().endswith(_XML_ENDS):
            return text[start.start() :]
    if "json" in media_type and not head.lstrip().startswith(("{", "[")):
        line = re.search(r"^[{\[]", head, re.MULTILINE)
        if line and _is_json(text[line.start() :]):
            return text[line.start() :]
    return text


def _format(media_type: str, text: str, path: str) -> str:
    """The content decides where it can, since servers often mislabel it."""
    if root := _ROOT.match(text[:8192]):
        if root[1] in ("rss", "feed", "RDF"):
            return "feed"
        if "html" in media_type or _HTML_ROOTS.fullmatch(root[1]):
            return "XML" if root[1] in ("urlset", "sitemapindex") else "HTML"
        if "xml" in media_type or path.endswith(".xml") or text.lstrip().startswith("<?xml"):
            return "XML"
    if media_type.endswith(("ndjson", "jsonl")):
        return "text"
    if "json" in media_type or path.endswith(".json"):
        return "JSON"
    if _JSON_START.match(text) and _is_json(text):
        return "JSON"
    if "csv" in media_type or "tab-separated" in media_type or path.endswith((".csv", ".tsv")):
        return "CSV"
    if not media_type:
        # Read as HTML, plain text would lose its lines, and words such as <me@example.com>.
        return "HTML" if _TAG.search(text) and not path.endswith((".txt", ".md")) else "text"
    return "HTML" if "html" in media_type and "<" in text else "text"


def _is_json(text: str) -> bool:
    import json

    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _read(page_format: str, text: str, body: bytes, url: str, rules: Rules) -> Page:
    readers = {"HTML": read_html, "JSON": read_json, "XML": read_xml, "feed": read_feed}
    if page_format in readers:
        return readers[page_format](text, url, rules)
    selectors_of(rules.select + rules.exclude, page_format)
    if page_format == "PDF":
        return read_pdf(body, url)
    return read_csv(text, url) if page_format == "CSV" else read_text(text, url)


def _digest(*pages: Page) -> str:
    parts: list[str] = []
    for page in pages:
        base = ""
        for block in page.blocks:
            parts += (block.region, block.text)
            for href, _ in block.anchors:
                base = block.base
                parts.append(untracked(href))
        parts.append(untracked(base))
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()
