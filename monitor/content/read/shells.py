"""Recognises the empty frame that a JavaScript application serves, or a script's redirect."""

import re

from monitor.content.page import Block, width
from monitor.content.read.formats import extract
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError
from monitor.text.facts import has_word

ADVICE = "The page seems to be drawn by JavaScript; set browser: true."

_MOUNT = re.compile(rb"""id=["']?(?:root|app|__next|__nuxt|___gatsby)["'\s>]""")
_LEAVES = re.compile(rb"\blocation(?:\.href)?\s*=|\blocation\.(?:replace|assign)\(")
_SHORT, _SMALL = 200, 32768


def is_shell(document: Document, rules: Rules) -> bool:
    """Whether it has scripts, and no words of its own but those that ask the reader to wait."""
    body = document.body
    may_be_stub = len(body) < _SMALL and (b"<noscript" in body or _LEAVES.search(body))
    if b"<script" not in body or not (may_be_stub or _MOUNT.search(body) or b"<app-root" in body):
        return False
    try:
        blocks = extract(document, Rules(encoding=rules.encoding)).blocks
    except ContentError as error:
        return "JavaScript" in str(error)
    main = [block for block in blocks if block.region == "main" and not block.source]
    text = " ".join(block.text for block in main)
    return width(text) < _SHORT and (has_word(text, "redirects") or all(map(_only_waits, main)))


def _only_waits(block: Block) -> bool:
    is_notice = "/noscript" in block.location and not any(map(str.isdigit, block.text))
    return is_notice or has_word(block.text, "waits", "scripts")


def refuse_shell(document: Document, rules: Rules) -> None:
    if is_shell(document, rules):
        raise ContentError(ADVICE)


def with_advice(error: str, document: Document, rules: Rules) -> str:
    """`error`, and what to do about it if it comes from reading a page without a browser."""
    if "browser: true" not in error and (
        "javascript" in error.lower() or is_shell(document, rules)
    ):
        return f"{error} {ADVICE}"
    return error
