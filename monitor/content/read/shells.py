"""Recognises the empty frame that a JavaScript application serves before it has run."""

import re

from monitor.content.page import width
from monitor.content.read.formats import extract
from monitor.content.read.states import says
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError

ADVICE = "The page seems to be drawn by JavaScript; set browser: true."

_MOUNT = re.compile(rb"""id=["']?(?:root|app|__next|__nuxt|___gatsby)["'\s>]""")
_SHORT = 200


def is_shell(document: Document, rules: Rules) -> bool:
    """Whether it has scripts, and no words of its own but those that ask the reader to wait."""
    body = document.body
    if b"<script" not in body or not (_MOUNT.search(body) or b"<app-root" in body):
        return False
    try:
        blocks = extract(document, Rules(encoding=rules.encoding)).blocks
    except ContentError as error:
        return "JavaScript" in str(error)
    main = [block.text for block in blocks if block.region == "main" and not block.source]
    return sum(map(width, main)) < _SHORT and all(says(text, "waits", "scripts") for text in main)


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
