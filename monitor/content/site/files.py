"""Files whose text cannot be read, such as scans. Only their bytes can be compared."""

import hashlib

from monitor.content.read.formats import decode, extract
from monitor.domain.changes import ChangeUnit
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError, ObstacleError
from monitor.text.links import page_name

_NO_DOCUMENT = "image/", "audio/", "video/", "font/"


def is_textless(document: Document, encoding: str | None) -> bool:
    """A PDF without text, or a document in a format that is not read. Never a web page."""
    if not document.body.strip() or document.content_type.lower().startswith(_NO_DOCUMENT):
        return False
    rules = Rules(encoding=encoding)
    try:
        # What is packed with gzip can be read, though it cannot be decoded as it is.
        is_packed = document.body.startswith(b"\x1f\x8b")
        if not is_packed and decode(document, document.body, rules)[0] == "PDF":
            extract(document, rules)
    except ContentError as error:
        return not isinstance(error, ObstacleError)
    return False


def as_replaced(old: Document, new: Document) -> ChangeUnit:
    return ChangeUnit("changed", _described(old), _described(new), (new.url,), form="file")


def _described(document: Document) -> str:
    """Without words, so that it suits a reader of any language."""
    name = page_name(document.url.partition("?")[0])
    digest = hashlib.sha256(document.body).hexdigest()[:12]
    return f"{name} ({len(document.body):,} B, SHA-256 {digest})"
