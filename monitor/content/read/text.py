"""Reads plain text, CSV and PDF."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace

from monitor.content.page import SEPARATOR, Block, Page, plain, width
from monitor.content.read.limits import MAX_BLOCKS, PDF_SECONDS, run_isolated, too_many_blocks
from monitor.domain.errors import ContentError
from monitor.text.facts import is_bare_value

_URL = re.compile(r"https?://[!#-&(-;=?-{}~]*[\w/=]", re.ASCII)
_PAGE_NUMBER = re.compile(r"page \d+(?: of \d+)?|- \d+ -|第 ?\d+ ?页.{0,8}", re.IGNORECASE)


def _line(text: str, url: str) -> Block:
    anchors = [(link, link) for link in _URL.findall(text)] if "://" in text else ()
    return Block(text, text, anchors, url)


def _check_length(text: str) -> None:
    if text.count("\n") > 2 * MAX_BLOCKS:
        raise too_many_blocks()


def read_text(text: str, url: str) -> Page:
    _check_length(text)
    blocks, heading = [], None
    for line in filter(None, map(plain, text.splitlines())):
        block = _line(line, url)
        block.heading = heading
        if re.fullmatch(r"#{1,6} .+|\[[^\]]+\]", line):
            block.kind, heading = "heading", line.lstrip("# ")
            block.level = len(line) - len(line.lstrip("#")) or 1
        blocks.append(block)
    return Page(None, tuple(blocks))


def read_csv(text: str, url: str) -> Page:
    _check_length(text)
    text = re.sub(r"\Asep=.\r?\n", "", text)
    sample = text[:20_000].splitlines()[:50]
    delimiter = max("\t;,|", key=lambda mark: _agreement(sample, mark))
    try:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        rows = [[plain(cell) for cell in row] for row in reader]
    except csv.Error as error:
        raise ContentError(f"The CSV cannot be read: {error}.") from None
    return Page(None, _table(rows, url))


def with_columns_of(old: Page, new: Page) -> Page:
    """A CSV with its columns in the order of a later version, if they have only traded places."""
    if not old.format == new.format == "CSV" or not (old.blocks and new.blocks):
        return old
    was, now = (page.blocks[-1].columns for page in (old, new))
    if was == now or sorted(was) != sorted(now):
        return old
    # Columns of the same name keep their order.
    places = dict(zip(*(sorted(range(len(n)), key=n.__getitem__) for n in (now, was)), strict=True))
    rows = []
    for block in old.blocks:
        cells = [*block.cells, *[""] * (len(was) - len(block.cells))]
        if block.columns or tuple(cells) == was:
            cells[: len(was)] = [cells[places[at]] for at in range(len(was))]
        rows.append(cells)
    return replace(old, blocks=_table(rows, old.blocks[0].base))


def _table(rows: list[list[str]], url: str) -> tuple[Block, ...]:
    blocks, header, names = [], None, tuple[str, ...]()
    # A title, or a note such as "Exported, 5 May", may stand above the header.
    fullest = max((sum(map(bool, row)) for row in rows[:50]), default=0)
    for row in filter(any, rows):
        block = _line(SEPARATOR.join(row).rstrip(" |"), url)
        block.kind, block.identity, block.heading = "row", row[0], header
        block.cells, block.columns = row, names
        if header is None and sum(map(bool, row)) > max(1, fullest / 2):
            header = block.text
            names = () if all(map(is_bare_value, row[1:])) and len(row) < 3 else tuple(row)
        blocks.append(block)
    return tuple(blocks)


def _agreement(lines: list[str], delimiter: str) -> int:
    """How many lines this delimiter cuts into the same number of cells."""
    counts = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1)
    return max(counts.values(), default=0)


def read_pdf(body: bytes, url: str) -> Page:
    text = run_isolated(pdf_text, body.decode("latin-1"), seconds=PDF_SECONDS, what="The PDF")
    lines = [line for line in map(plain, text.splitlines()) if not _PAGE_NUMBER.fullmatch(line)]
    if not any(lines):
        raise ContentError("The PDF has no text; it may be a scan.")
    full = 0.75 * max(map(width, lines))
    paragraphs: list[list[str]] = []
    wrapped = False
    for line in filter(None, lines):
        if wrapped and not (line[0].isupper() or line[0].isdigit()):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
        wrapped = width(line) >= full and not line.endswith((".", "。", ":", "：", "!", "?"))
    return Page(None, tuple(_line(" ".join(parts), url) for parts in paragraphs))


def pdf_text(body: str) -> str:
    import pypdfium2

    try:
        pages = pypdfium2.PdfDocument(body.encode("latin-1"))
        return "\n".join(page.get_textpage().get_text_bounded() for page in pages)
    except pypdfium2.PdfiumError as error:
        raise ContentError(f"The PDF cannot be read: {error}") from None
