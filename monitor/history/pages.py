"""Reading a page for what it says."""

from dataclasses import dataclass

from monitor.content.page import CONTENT, Block
from monitor.content.read.formats import extract
from monitor.domain.document import Document, Rules
from monitor.history.outline import as_statements

LONGEST_TEXT = 2_000_000


@dataclass(frozen=True, slots=True)
class ReadPage:
    title: str
    url: str
    text: str
    blocks: tuple[Block, ...] = ()
    """Its main content."""
    feed: str | None = None
    outlined: str = ""
    """`text`, with its headings, lists and columns marked."""


def read_document(document: Document, encoding: str | None = None) -> ReadPage:
    """Raises ContentError."""
    page = extract(document, Rules(encoding=encoding))
    blocks = [block for block in page.blocks if block.region in CONTENT] or page.blocks
    text = "\n".join(block.text for block in blocks)
    main = tuple(block for block in blocks if block.region == "main")
    feed = next(iter(page.feeds), None)
    return ReadPage(page.title or "", document.url, text, main, feed, as_statements(page))
