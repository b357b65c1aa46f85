"""What is known of a table while its rows are read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from monitor.content.page import width
from monitor.text.facts import has_price, is_bare_value


@dataclass(slots=True)
class Table:
    counters: set[int] = field(default_factory=set)
    """The columns that hold view or reply counts."""
    header: tuple[str, ...] = ()
    rows: int = 0

    def columns_of(self, cells: Sequence[str], *, is_marked: bool) -> tuple[str, ...]:
        """Note the next row. `is_marked`: the markup sets it off from the others."""
        if sum(map(bool, cells)) < 2 and not (is_marked and any(cells[1:])):
            return ()
        self.rows += 1
        if self.rows == 1 and (is_marked or are_names(cells)):
            self.header = tuple(cells)
            return ()
        return self.header if len(self.header) == len(cells) else ()


def are_names(cells: Sequence[str]) -> bool:
    """Whether a first row names the columns. Two cells are as likely a label and its value."""
    if len(cells) < 3 or not all(cells[1:]) or len(set(cells)) < len(cells):
        return False
    return not any(width(cell) > 60 or is_bare_value(cell) or has_price(cell) for cell in cells)
