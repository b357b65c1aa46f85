"""What is doubtful, and what was learned from a page's history."""

from dataclasses import asdict
from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from monitor.history import spots
from monitor.history.timeline import one_subscription
from monitor.web.api.shapes import Id, Listing, Output, PathId, Text, Window, Words, listing
from monitor.web.deps import CurrentRuntime

router = APIRouter(tags=["lessons"])


class SpotExample(Output):
    reason: str
    old: Text | None
    new: Text | None
    doubtful: bool
    heading: Text | None
    urls: list[Text]
    at: datetime
    check_id: int
    position: int = Field(description="With `check_id`, what a `report` lesson is taught on.")
    page_url: Text | None = Field(description="On a site, the page on which it was last found.")


class Spot(Output):
    subscription_id: int
    since: datetime
    moves: int = Field(description="The checks that found it changed, from `since` on.")
    examples: list[SpotExample] = Field(description="Newest first. Long texts are cut short.")
    lesson_id: int | None = Field(description="The `report` lesson that has overruled it.")


@router.get("/doubts")
def list_doubts(
    runtime: CurrentRuntime,
    window: Window,
    tag: Words | None = None,
    subscription_id: Id | None = None,
) -> Listing[Spot]:
    """Spots whose differences were set aside on a guess, the last to move first."""
    skip, limit = window.cursor or 0, window.limit
    page = spots.list_doubts(
        runtime, limit=limit, skip=skip, tag=tag, subscription_id=subscription_id
    )
    return listing(map(_spot, page.spots), page.next_skip)


@router.get("/subscriptions/{id}/learned")
def list_learned(runtime: CurrentRuntime, id: PathId) -> Listing[Spot]:
    """Spots that the page's history speaks against. A `report` lesson undoes one."""
    one_subscription(runtime, id)
    return listing(map(_spot, spots.list_learned(runtime, id)))


def _spot(shown: spots.ShownSpot) -> Spot:
    spot = shown.spot
    examples = [
        SpotExample(
            **asdict(one.difference),
            at=one.at,
            check_id=one.check_id,
            position=one.position,
            page_url=one.page_url,
        )
        for one in spot.examples
    ]
    return Spot(
        subscription_id=spot.subscription_id,
        since=spot.since,
        moves=spot.moves,
        examples=examples,
        lesson_id=shown.lesson.id if shown.lesson else None,
    )
