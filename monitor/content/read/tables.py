"""What is known of a table while its rows are read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from monitor.content.page import Block, width
from monitor.text.facts import has_price, is_bare_value

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_WIDEST = 100
_SHARED_CELLS, _SHARED_TEXT = 12, 300
"""The most that a row takes over from those above, so that a small page stays small."""


class Cell(NamedTuple):
    lines: list[Block]
    rows: int = 1
    columns: int = 1

    @property
    def text(self) -> str:
        return " ".join([line.text for line in self.lines])


@dataclass(slots=True)
class Table:
    has_spans: bool = False
    counters: set[int] = field(default_factory=set)
    """The columns that hold view or reply counts."""
    _header: tuple[str, ...] = ()
    _rows: int = 0
    _from_above: dict[int, Cell] = field(default_factory=dict)
    """By column, the cells that reach down into the next row."""

    def cells_of(self, row: "LexborNode", contents: list[list[Block]]) -> list[Cell]:
        """The next row's cells, with those that it shares with the rows above."""
        nodes = [node for node in row.iter() if node.tag in ("td", "th")] if self.has_spans else []
        if len(nodes) != len(contents):
            return [Cell(lines) for lines in contents]
        own = [
            Cell(lines, _span(node, "rowspan"), min(_span(node, "colspan"), _WIDEST))
            for node, lines in zip(nodes[::-1], contents[::-1], strict=True)
        ]
        above, self._from_above = self._from_above, {}
        cells, column, room = [], 0, _SHARED_TEXT
        while own or column in above:
            cell = above.get(column) or own.pop()
            if cell.rows > 1 and len(self._from_above) < _SHARED_CELLS:
                shared = Cell(_shared(cell, room), cell.rows - 1, cell.columns)
                self._from_above[column], room = shared, room - len(shared.text)
            cells.append(cell)
            column += cell.columns
        return cells

    def columns_of(self, cells: Sequence[Cell], *, is_marked: bool) -> tuple[str, ...]:
        """Note the next row. `is_marked`: the markup sets it off from the others."""
        texts = [cell.text for cell in cells]
        if sum(map(bool, texts)) < 2 and not (is_marked and any(texts[1:])):
            return ()
        self._rows += 1
        if self._rows == 1 and (is_marked or are_names(texts)):
            self._header = _by_column(cells)
            return ()
        if not self.has_spans:
            return self._header if len(self._header) == len(cells) else ()
        if sum(cell.columns for cell in cells) != len(self._header):
            return ()
        if self._rows == 2 and is_marked and len(set(self._header)) < len(self._header):
            tiers = zip(self._header, _by_column(cells), strict=True)
            self._header = tuple(" ".join(dict.fromkeys(names)).strip() for names in tiers)
            return ()
        names, column = [], 0
        for cell in cells:
            names.append(self._header[column])
            column += cell.columns
        return tuple(names)


def _span(cell: "LexborNode", name: str) -> int:
    digits = (cell.attrs.get(name) or "").strip()[:5]
    return max(1, int(digits)) if digits.isdecimal() else 1


def _shared(cell: Cell, room: int) -> list[Block]:
    """Its words alone, for the rows below. A long cell lays the page out, and names no row."""
    if not 0 < len(cell.text) <= room or len(cell.lines) > 3:
        return []
    return [
        Block(line.text, line.marked, (), line.base, location=line.location, bold=line.bold)
        for line in cell.lines
    ]


def _by_column(cells: Sequence[Cell]) -> tuple[str, ...]:
    return tuple(cell.text for cell in cells for _ in range(cell.columns))


def are_names(cells: Sequence[str]) -> bool:
    """Whether a first row names the columns. Two cells are as likely a label and its value."""
    if len(cells) < 3 or not all(cells[1:]) or len(set(cells)) < len(cells):
        return False
    return not any(width(cell) > 60 or is_bare_value(cell) or has_price(cell) for cell in cells)
