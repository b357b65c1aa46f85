"""What a summary is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from monitor.domain.changes import ChangeUnit, Notice, Shared


@dataclass(frozen=True, slots=True)
class SummaryTask:
    units: Sequence[ChangeUnit]
    page_url: str | None = None
    """The link of a point whose units have none."""
    page_title: str | None = None
    language: str | None = None
    """A language code; by default, the language of the units."""
    instructions: str | None = None
    goal: str | None = None
    recent_points: Sequence[str] = ()
    """Key points of the subscription's earlier changes, the oldest first."""
    articles: Mapping[str, str] = field(default_factory=dict)
    """The text behind some of the units' links."""
    notices: Sequence[Notice] = ()
    shared: Shared = field(default_factory=Shared)
    page_count: int = 1
    """How many of a site's pages have these units."""

    def article_of(self, unit: ChangeUnit) -> str:
        return next((self.articles[url] for url in unit.urls if self.articles.get(url)), "")


class Checkpoint(Protocol):
    """Keeps finished chunks across a restart. The state can be written as JSON."""

    def load(self) -> dict[str, Any] | None: ...

    def save(self, state: dict[str, Any]) -> None: ...
