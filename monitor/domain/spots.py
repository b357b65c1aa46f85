"""Places on a page whose differences were set aside, and which readers are shown all the same."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from monitor.domain.changes import Ignored

FAMILIAR_FOR = timedelta(days=7)
"""For this long after a digest has told a doubtful difference, its like is no news."""
MOST_PAGES = 100


@dataclass(frozen=True, slots=True)
class Example:
    """The latest difference of one wording in a spot. It is stored as JSON."""

    difference: Ignored
    """Long texts are cut to the part that differs."""
    at: datetime
    check_id: int
    position: int
    """Among that check's ignored differences."""
    wording: str
    """A hash, which is the same for differences that are alike but for their figures."""
    only_figures: bool
    moves: int = 1
    page_url: str | None = None
    """On a site, where it was last found."""
    page_ids: tuple[int, ...] = ()
    """On a site, the first `MOST_PAGES` on which it was found."""


def pages_with(examples: Iterable[Example]) -> int:
    """On how many pages of a site. Counting stops at `MOST_PAGES`."""
    return min(len({page for one in examples for page in one.page_ids}), MOST_PAGES)
