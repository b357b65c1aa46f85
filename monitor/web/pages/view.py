"""The inbox as the reader has narrowed and sorted it. It travels in the address of each link."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Depends

from monitor.domain.summary import Importance
from monitor.history.inbox import InboxFilter, Sort
from monitor.history.period import parse_period
from monitor.text.query import Query
from monitor.web.deps import CurrentRuntime
from monitor.web.pages.rendering import OptionalId, Words


@dataclass(frozen=True, slots=True)
class View:
    only: InboxFilter
    sort: Sort
    before: int | None
    kept: dict[str, object]
    """The parameters of its first page. `link` leaves out those that are empty."""

    @property
    def carried(self) -> dict[str, object]:
        """The parameters that lead back to the very page."""
        return {**self.kept, "before": self.before}

    @property
    def search(self) -> Query | None:
        return Query(self.only.query) if self.only.query else None

    def for_templates(self) -> dict[str, Any]:
        return {"kept": self.kept, "carried": self.carried, "search": self.search}


async def _view(
    runtime: CurrentRuntime,
    tag: Words = "",
    subscription: OptionalId = None,
    unread: bool = False,
    q: Words = "",
    min_importance: Importance = "low",
    since: Words = "",
    until: Words = "",
    flagged: bool = False,
    reviewed: Literal["", "yes", "no"] = "",
    owner: Words = "",
    sort: Sort = "newest",
    before: OptionalId = None,
) -> View:
    only = InboxFilter(
        tag or None,
        subscription,
        unread,
        q.strip(),
        min_importance,
        parse_period(since, until, now=runtime.clock.now(), zone=runtime.settings.zone),
        flagged or None,
        reviewed == "yes" if reviewed else None,
        owner or None,
    )
    kept: dict[str, object] = {
        "tag": tag,
        "subscription": subscription,
        "unread": int(unread),
        "q": only.query,
        "min_importance": None if min_importance == "low" else min_importance,
        "sort": None if sort == "newest" else sort,
        "flagged": int(flagged),
        "owner": owner,
        "since": since,
        "until": until,
        "reviewed": reviewed,
    }
    return View(only, sort, before, kept)


CurrentView = Annotated[View, Depends(_view)]
