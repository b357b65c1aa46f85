"""Subscriptions: listed, added, edited, paused and tried out."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query, Response
from pydantic import Field, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue

from monitor.config.subscription import Subscription
from monitor.domain.changes import CheckStatus
from monitor.history import sites, timeline
from monitor.history.as_json import subscription_json
from monitor.manage import removed, subscribe
from monitor.manage.export import shown_settings
from monitor.runtime.runtime import Runtime
from monitor.runtime.untrusted import OPERATOR_KEYS
from monitor.store.overview import Condition
from monitor.store.subscriptions import SubscriptionState
from monitor.web.api.shapes import Ids, Listing, Output, PathId, Text, Window, Words, listing
from monitor.web.deps import CurrentRuntime

router = APIRouter(tags=["subscriptions"])
_MOST_BLOCKS = 2000


class _DescribedAsEntry:
    """Only described: validating it here would expand `${NAME}`."""

    @staticmethod
    def __get_pydantic_json_schema__(_: Any, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        full = handler.resolve_ref_schema(handler(Subscription.__pydantic_core_schema__))
        keys = {key: one for key, one in full["properties"].items() if key not in OPERATOR_KEYS}
        return {"type": "object", "properties": keys, "additionalProperties": False}


PageStanding = Literal["watched", "gone", "waiting", "left_out", "endless", "copy", "excluded"]
_EXAMPLE = {"name": "pricing", "url": "https://example.com/pricing", "every": "30m"}

EntryKeys = Annotated[dict[str, Any], Body(examples=[_EXAMPLE]), _DescribedAsEntry]


class Crawl(Output):
    watched: int = Field(description="How many of its pages are watched.")
    not_watched: int = Field(description="How many other addresses its list of pages has.")
    max_pages: int | None = Field(description="Null once it is removed.")
    at_max_pages: bool = Field(description="More pages were found than there is room for.")
    first_crawl: bool = Field(description="The first crawl is not finished.")
    under_way: bool = Field(description="Its pages are being checked, or are due.")


class SitePage(Output):
    id: int = Field(description="Opens its history, as a subscription's id does.")
    url: str
    title: str | None
    standing: PageStanding
    error: str | None
    checked_at: datetime | None
    changed_at: datetime | None = Field(description="Null if it has not changed.")


class Watched(Output):
    id: int
    name: str
    url: str = Field(description="Empty for a topic.")
    title: str | None
    source: Literal["file", "database"] | None = Field(description="Null once it is removed.")
    state: Literal["new", "ok", "failing", "stale", "paused", "removed"]
    status: CheckStatus | None = Field(description="Of the last check.")
    error: str | None
    failures: int
    checked_at: datetime | None
    changed_at: datetime | None
    next_check_at: datetime | None
    activity: list[int] = Field(description="Changes on each of the last 30 days; today is last.")
    settings: dict[str, Any] = Field(description="The entry's keys, less those in `withheld`.")
    withheld: list[str] = Field(description="Keys that are set, but may hold credentials.")
    lacks: list[str] = Field(description="Keys whose credentials went when it was removed.")
    site: Crawl | None = Field(description="Null unless it is a site.")
    site_id: int | None = Field(description="For a page of a site, which has the site's settings.")


class Block(Output):
    text: Text
    heading: Text | None
    region: str
    links: list[Text]


class FoundPages(Output):
    urls: list[Text]
    is_whole: bool = Field(description="False if the search was cut short.")
    max_pages: int
    disallowed: int = Field(description="How many more pages robots.txt forbids.")
    trouble: Text | None = Field(description="Why the first page cannot be watched.")


class Preview(Output):
    title: Text | None
    feeds: list[Text]
    blocks: list[Block] = Field(description=f"The first {_MOST_BLOCKS}.")
    block_count: int
    site: FoundPages | None = Field(None, description="For a site, in place of blocks.")


@router.get("/subscriptions")
def list_subscriptions(
    runtime: CurrentRuntime,
    window: Window,
    tag: Words | None = None,
    state: Condition | None = None,
    q: Annotated[Words, Query(description="Words of the name or URL.")] = "",
) -> Listing[Watched]:
    """Oldest first. Those that were removed are listed only under `state=removed`."""
    page = timeline.page_of_subscriptions(
        runtime, after=window.cursor, limit=window.limit, tag=tag, condition=state, query=q
    )
    return listing(_shown(runtime, page.states), page.next_cursor)


@router.post("/subscriptions", status_code=201)
def create_subscription(runtime: CurrentRuntime, keys: EntryKeys, response: Response) -> Watched:
    """Takes the keys of a configuration entry, but for `proxy` and `trusted`."""
    state = subscribe.create(runtime, keys)
    response.headers["Location"] = f"/api/v1/subscriptions/{state.id}"
    return _shown(runtime, [state])[0]


@router.get("/subscriptions/{id}")
def get_subscription(runtime: CurrentRuntime, id: PathId) -> Watched:
    return _shown(runtime, [timeline.one_subscription(runtime, id)])[0]


@router.get("/subscriptions/{id}/pages")
def list_pages(
    runtime: CurrentRuntime,
    id: PathId,
    window: Window,
    standing: PageStanding | None = None,
    q: Annotated[Words, Query(description="Words of the title or URL.")] = "",
) -> Listing[SitePage]:
    """A site's pages, and the addresses on it that are not watched. Oldest first."""
    standings = (standing,) if standing else (*sites.WATCHED, *sites.NOT_WATCHED)
    found = sites.pages_after(runtime, id, standings, q, window.cursor, window.limit + 1)
    return window.cut(found, SitePage.model_validate)


@router.patch("/subscriptions/{id}")
def update_subscription(runtime: CurrentRuntime, id: PathId, keys: EntryKeys) -> Watched:
    """Replaces the keys that are given. Null takes a key away."""
    return _shown(runtime, [subscribe.update(runtime, id, keys)])[0]


@router.delete("/subscriptions/{id}", status_code=204)
def remove_subscription(runtime: CurrentRuntime, id: PathId) -> None:
    """Its history and settings are kept, but not its credentials."""
    subscribe.remove(runtime, [id])


@router.post("/subscriptions/remove", status_code=204)
def remove_subscriptions(runtime: CurrentRuntime, body: Ids) -> None:
    subscribe.remove(runtime, body.ids)


@router.post("/subscriptions/restore", status_code=204)
def restore_subscriptions(runtime: CurrentRuntime, body: Ids) -> None:
    """One that `lacks` credentials, or has only its name and address left, comes back paused."""
    removed.restore(runtime, body.ids)


@router.post("/subscriptions/delete", status_code=204)
def delete_subscriptions(runtime: CurrentRuntime, body: Ids) -> None:
    """Deletes removed subscriptions and their history, for good."""
    removed.delete(runtime, body.ids)


@router.post("/subscriptions/pause", status_code=204)
def pause_subscriptions(runtime: CurrentRuntime, body: Ids) -> None:
    subscribe.pause(runtime, body.ids)


@router.post("/subscriptions/resume", status_code=204)
def resume_subscriptions(runtime: CurrentRuntime, body: Ids) -> None:
    subscribe.resume(runtime, body.ids)


@router.post("/subscriptions/check", status_code=204)
def check_subscriptions(runtime: CurrentRuntime, body: Ids) -> None:
    """Makes them due, and does not wait. `checked_at` tells when a check is done."""
    subscribe.check_now(runtime, body.ids)


@router.post("/preview")
def preview(runtime: CurrentRuntime, keys: EntryKeys) -> Preview:
    """Shows the blocks or the pages that an entry would watch. Nothing is stored."""
    seen = subscribe.preview(runtime, keys)
    if not isinstance(seen, subscribe.Preview):
        found = FoundPages.model_validate(seen)
        return Preview(title=seen.title, feeds=[], blocks=[], block_count=0, site=found)
    page = seen.page
    return Preview(
        title=page.title,
        feeds=list(page.feeds),
        blocks=[Block.model_validate(block) for block in page.blocks[:_MOST_BLOCKS]],
        block_count=len(page.blocks),
        site=None,
    )


def _shown(runtime: Runtime, states: Sequence[SubscriptionState]) -> list[Watched]:
    entries, shown = runtime.catalog.entries, []
    activity = timeline.activity(runtime, [state.id for state in states])
    crawls = sites.crawls(runtime, states)
    lacks = removed.lacks(runtime, [state.id for state in states])
    for state in states:
        entry = entries.get(state.name) if state.active else None
        settings, withheld = shown_settings(entry) if entry else ({}, [])
        fields = subscription_json(state, crawls.get(state.name))
        if entry and entry.subscription.paused:
            # It may be due all the same, for one check on request.
            fields["state"] = "paused"
        shown.append(
            Watched(
                **fields,
                id=state.id,
                site_id=state.site_id,
                title=state.title,
                source=("database" if entry.stored else "file") if entry else None,
                activity=activity[state.id],
                settings=settings,
                withheld=withheld,
                lacks=lacks.get(state.id, []),
            )
        )
    return shown
