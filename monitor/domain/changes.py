"""What differs between two versions of a page, and what one check came to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

ChangeKind = Literal["added", "changed", "deleted"]
CheckStatus = Literal["baseline", "unchanged", "noise", "changed", "failed"]
Notice = Literal["items_may_be_missed", "page_added", "page_gone", "page_back"]
"""The last three are for a page of a site, which as a whole came, went, or came again."""
Form = Literal["text", "heading", "row", "item", "file"]
"""`row`: of a table, or any other record with cells. `item`: a listing's or a feed's news.

`file`: the name, size and hash of a file whose text cannot be read.
"""
Spot = tuple[str, ...]
"""Hashes that name a place on a page. Differences that share one are in the same place.

The first stays the same for as long as the page's history follows that place.
"""


@dataclass(frozen=True, slots=True)
class ChangeUnit:
    """One block or item that was added, changed or deleted. `old` and `new` are whole."""

    kind: ChangeKind
    old: str | None = None
    new: str | None = None
    urls: tuple[str, ...] = ()
    """Absolute http(s) links, the most relevant first."""
    heading: str | None = None
    """The heading that the block stands under."""
    title: str | None = None
    """An item's own headline, or the name of the record that the block is or belongs to."""
    form: Form = "text"
    sections: tuple[str, ...] = ()
    """The headings above `heading`, the outermost first, without the page's title."""
    lead_in: str | None = None
    """The sentence that introduces its list."""
    columns: tuple[str, ...] = ()
    """A row's column names, one for each of its cells."""
    moved_from: str | None = None
    """The heading or lead-in that it stood under before, if it moved."""
    in_main: bool = True
    """False beside or around the page's main content."""
    marked_heading: str | None = None
    """The nearest heading that the markup names, or "", where that is not `heading`."""
    spot: Spot = field(default=(), compare=False)


@dataclass(frozen=True, slots=True)
class Ignored:
    """A difference that was not reported, and why."""

    reason: str
    old: str | None = None
    new: str | None = None
    doubtful: bool = False
    """It was set aside on a guess, and so is shown to the reader."""
    learned: bool = False
    """The reason is something that the page's own history showed."""
    heading: str | None = field(default=None, compare=False)
    urls: tuple[str, ...] = field(default=(), compare=False)
    """With `heading`, given only where it is doubtful or learned."""
    spot: Spot = field(default=(), compare=False)


class Edit(NamedTuple):
    """What a unit does, wherever it stands."""

    kind: ChangeKind
    old: str | None
    new: str | None
    lead_in: str | None
    moved_from: str | None
    urls: tuple[str, ...]
    in_main: bool
    names: tuple[str | None, ...]
    """Of its record and columns."""


def edit_of(unit: ChangeUnit) -> Edit:
    # What stands above a footer differs from page to page, and gives it no meaning.
    lead_in, urls = unit.lead_in if unit.in_main else None, unit.urls * (unit.old == unit.new)
    names = unit.title, *unit.columns
    return Edit(unit.kind, unit.old, unit.new, lead_in, unit.moved_from, urls, unit.in_main, names)


@dataclass(frozen=True, slots=True)
class Shared:
    """The positions of a change's units that other pages of its site have too."""

    told: tuple[int, ...] = ()
    """Another story tells these."""
    untold: tuple[int, ...] = ()
    """No page has only these, so this change tells them, after its own."""


def page_notice(notices: Iterable[Notice]) -> Notice | None:
    return next((one for one in notices if one != "items_may_be_missed"), None)


def came_or_went(notices: Iterable[Notice]) -> bool:
    """Then the change's units are the page's whole text, and no edits."""
    return page_notice(notices) in ("page_added", "page_gone")


def is_of_a_file(units: Sequence[ChangeUnit]) -> bool:
    """Then only bytes were compared, and nothing can be quoted."""
    return len(units) == 1 and units[0].form == "file"


def is_whole_page(notices: Sequence[Notice], units: Sequence[ChangeUnit]) -> bool:
    """Whether all the news is that the page came, went or is back."""
    return came_or_went(notices) or ("page_back" in notices and not units)


def unit_json(unit: ChangeUnit) -> dict[str, Any]:
    """As results and webhooks show it."""
    return {
        "kind": unit.kind,
        "old": unit.old,
        "new": unit.new,
        "urls": list(unit.urls),
        "heading": unit.heading,
        "sections": list(unit.sections),
        "lead_in": unit.lead_in,
        "title": unit.title,
        "form": unit.form,
        "columns": list(unit.columns),
        "moved_from": unit.moved_from,
    }


def ignored_json(one: Ignored) -> dict[str, Any]:
    return {"reason": one.reason, "old": one.old, "new": one.new, "doubtful": one.doubtful}


@dataclass(frozen=True, slots=True)
class CheckResult:
    subscription_id: int | None
    name: str
    url: str | None
    status: CheckStatus
    error: str | None = None
    changes: tuple[ChangeUnit, ...] = ()
    ignored: tuple[Ignored, ...] = ()
    notices: tuple[Notice, ...] = ()
    change_id: int | None = None
    is_page: bool = False
    """It is of one page of a site, which `name` names."""
    is_told: bool = True
    """False for the steps by which a site's pages are found."""


@dataclass(frozen=True, slots=True)
class Differences:
    changes: tuple[ChangeUnit, ...] = ()
    ignored: tuple[Ignored, ...] = ()
    notices: tuple[Notice, ...] = ()

    @property
    def status(self) -> CheckStatus:
        return "changed" if self.changes else "noise" if self.ignored else "unchanged"
