"""A stored page as its headings, paragraphs, lists and tables. No markup of its own survives."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import Literal

from monitor.content.page import CONTENT, SEPARATOR, Block, Page, plain

_LISTED = ("entry", "step", "item")


@dataclass(frozen=True, slots=True)
class Part:
    kind: Literal["heading", "text", "list", "table"]
    blocks: Sequence[Block]
    rows: Sequence[list[list[str]]] = ()
    """For each of a table's blocks, the lines of each cell."""

    @property
    def has_header(self) -> bool:
        return len(self.rows) > 1 and _is_header(*self.blocks[:2])


@dataclass(frozen=True, slots=True)
class Stretch:
    """A run of the content, or of what stands around it, such as menus and footers."""

    is_content: bool
    parts: list[Part]


def outline(page: Page) -> list[Stretch]:
    """All of the page, in its order."""
    has_content = any(block.region in CONTENT for block in page.blocks)
    runs = groupby(page.blocks, lambda block: block.region in CONTENT or not has_content)
    return [Stretch(is_content, list(_parts(blocks))) for is_content, blocks in runs]


def as_text(page: Page) -> str:
    """In the manner of Markdown. What stands around the content takes one line for each run."""
    paragraphs = []
    for stretch in outline(page):
        if stretch.is_content:
            paragraphs += ["\n".join(_lines(part)) for part in stretch.parts]
        else:
            paragraphs.append(" · ".join(line for part in stretch.parts for line in _texts(part)))
    return "\n\n".join(paragraphs)


def as_statements(page: Page) -> str:
    """The content alone, a block to a line. Each cell has its column's name, to be quoted with."""
    parts = (part for stretch in outline(page) if stretch.is_content for part in stretch.parts)
    return "\n".join(
        line for part in parts for line in (_rows(part) if part.has_header else _lines(part))
    )


def _rows(table: Part) -> Iterator[str]:
    header, *rows = ([" · ".join(lines) for lines in row] for row in table.rows)
    for cells in rows:
        names = header if len(header) == len(cells) else [""] * len(cells)
        named = zip(names, cells, strict=True)
        yield SEPARATOR.join(f"{name}: {cell}" if name else cell for name, cell in named if cell)


def _texts(part: Part) -> list[str]:
    if part.rows:
        return [SEPARATOR.join(" · ".join(lines) for lines in row) for row in part.rows]
    return [block.text for block in part.blocks]


def _lines(part: Part) -> Iterator[str]:
    for block, text in zip(part.blocks, _texts(part), strict=True):
        if part.kind == "heading" and not text.startswith("#"):
            yield f"{'#' * (block.level or 1)} {text}"
        elif part.kind == "list":
            yield f"{'  ' * (block.nesting - 1)}- {text}"
        else:
            yield text


def _parts(blocks: Iterable[Block]) -> Iterator[Part]:
    for kind, run in groupby(blocks, _kind):
        if kind == "table":
            yield from _tables(run)
        elif kind == "list":
            yield Part(kind, list(run))
        else:
            yield from (Part(kind, [block]) for block in run)


def _kind(block: Block) -> Literal["heading", "text", "list", "table"]:
    if len(block.cells) > 1:
        return "table"
    if block.kind == "heading":
        return "heading"
    return "list" if block.kind in _LISTED else "text"


def _tables(blocks: Iterable[Block]) -> Iterator[Part]:
    # A row of long cells is several blocks, each of which has all the cells.
    rows = [list(same) for _, same in groupby(blocks, lambda block: id(block.cells))]
    table: list[list[Block]] = []
    for row, following in zip_longest(rows, rows[1:]):
        if table and following and _is_header(row[0], following[0]):
            yield _table(table)
            table = []
        table.append(row)
    yield _table(table)


def _table(rows: list[list[Block]]) -> Part:
    # Short lines that were read as one row, such as an address, are no table.
    if len(rows) == 1 and not rows[0][0].columns:
        return Part("text", rows[0])
    return Part("table", [row[0] for row in rows], [_cells(row) for row in rows])


def _cells(row: list[Block]) -> list[list[str]]:
    """A cell's text has its lines run together. The blocks still know where they part."""
    pieces = (plain(piece) for block in row for piece in block.marked.split(SEPARATOR))
    waiting, cells = deque(filter(None, pieces)), []
    for text in row[0].cells:
        lines, length = [], 0
        while waiting and length < len(text):
            lines.append(waiting.popleft())
            length += len(lines[-1]) + 1
        cells.append(lines if " ".join(lines) == text else [text])
    return cells


def _is_header(row: Block, following: Block) -> bool:
    return not row.columns and bool(following.columns) and following.columns[0] in row.cells
