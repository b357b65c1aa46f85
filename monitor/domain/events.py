"""What channels are told. These values are stored as JSON, like those in `changes`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from monitor.domain.changes import ChangeUnit, Notice
from monitor.domain.spots import Example
from monitor.domain.summary import Importance, Summary


@dataclass(frozen=True, slots=True)
class Source:
    """A subscription as readers see it. `url` may hold `${NAME}`, and then is no link."""

    name: str
    url: str
    tags: tuple[str, ...] = ()
    title: str | None = None
    """The page's own title."""
    site: str | None = None
    """For a page of a site, the site's address. `name` is then the site's, and `url` the page's."""


@dataclass(frozen=True, slots=True)
class StoryPage:
    """One of the pages of a site whose changes are told as one story."""

    change_id: int
    source: Source
    importance: Importance = "medium"
    """That of its own brief."""


@dataclass(frozen=True, slots=True)
class ChangeDetected:
    change_id: int
    source: Source
    at: datetime
    units: tuple[ChangeUnit, ...]
    summary: Summary
    notices: tuple[Notice, ...] = ()
    point_numbers: tuple[int | None, ...] = ()
    """Once a channel's filters have chosen the points: each one's number on the change's page."""
    pages: tuple[StoryPage, ...] = ()
    """If the story is of several."""
    lists_pages: bool = False
    """The pages came or went together, and `units` has one for each."""
    told_elsewhere: tuple[int, ...] = ()
    """The positions of the units that another story tells."""
    type: Literal["change.detected"] = "change.detected"


@dataclass(frozen=True, slots=True)
class SubscriptionFailing:
    """Checks keep failing, or with `stale` the page has not changed since `since`."""

    source: Source
    at: datetime
    since: datetime
    error: str
    failures: int
    stale: bool = False
    subscription_id: int = 0
    """0 in what an earlier release stored."""
    type: Literal["subscription.failing"] = "subscription.failing"


@dataclass(frozen=True, slots=True)
class SubscriptionRecovered:
    source: Source
    at: datetime
    since: datetime
    subscription_id: int = 0
    type: Literal["subscription.recovered"] = "subscription.recovered"


@dataclass(frozen=True, slots=True)
class HeldBack:
    """What a subscription's goal kept from the reader in one change."""

    change_id: int
    source: Source
    headlines: tuple[str, ...]


def held_back_from(changes: Iterable[ChangeDetected]) -> tuple[HeldBack, ...]:
    held = []
    for change in changes:
        summary, headlines = change.summary, change.summary.held_back
        if summary.irrelevant_because and not headlines:
            headlines = tuple(summary.response.key_points)
        if headlines:
            held.append(HeldBack(change.change_id, change.source, headlines))
    return tuple(held)


@dataclass(frozen=True, slots=True)
class Doubt:
    """A spot in which differences were set aside on a guess."""

    subscription_id: int
    source: Source
    spot: str
    moves: int
    """The checks that found it changed."""
    examples: tuple[Example, ...]
    """The most telling of its wordings."""
    example_count: int


@dataclass(frozen=True, slots=True)
class FullSite:
    """A site with more pages than it may watch."""

    source: Source
    max_pages: int
    waiting: int
    subscription_id: int = 0


@dataclass(frozen=True, slots=True)
class DigestReady:
    at: datetime
    since: datetime
    changes: tuple[ChangeDetected, ...]
    """Oldest first."""
    failing: tuple[SubscriptionFailing, ...] = ()
    ignored_count: int = 0
    """Differences that were ignored as noise."""
    irrelevant_count: int = 0
    """Changes that were held back as outside their subscription's goal."""
    held_back: tuple[HeldBack, ...] = ()
    """The headlines of those changes, and of what was held back from the others."""
    doubts: tuple[Doubt, ...] = ()
    """The first of `doubt_count`."""
    doubt_count: int = 0
    marked: dict[int, tuple[int, ...]] = field(default_factory=dict)
    """By change, the units that had been marked as noise. No channel is told those."""
    full_sites: tuple[FullSite, ...] = ()
    type: Literal["digest.ready"] = "digest.ready"


Event = ChangeDetected | SubscriptionFailing | SubscriptionRecovered | DigestReady
