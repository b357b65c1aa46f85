"""Changes, and whether they have been read and reviewed."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal, cast

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from monitor.domain.changes import ChangeKind, Form, Notice
from monitor.domain.errors import NotFoundError
from monitor.domain.summary import Importance, SummaryResponse
from monitor.history import inbox
from monitor.history.inbox import screenshots_of_change
from monitor.history.period import parse_period
from monitor.manage import reviews
from monitor.store.inbox import InboxItem
from monitor.text.translation import Translator
from monitor.web.api.shapes import (
    Id,
    Ids,
    Input,
    Listing,
    Output,
    PathId,
    Text,
    When,
    Window,
    Words,
    listing,
)
from monitor.web.deps import CurrentRuntime
from monitor.web.pages.report.files import MEDIA_TYPES, Format, download

router = APIRouter(tags=["changes"])


class Unit(Output):
    kind: ChangeKind
    old: Text | None
    new: Text | None
    urls: list[Text]
    heading: Text | None
    sections: list[Text] = Field(description="The headings above `heading`, the outermost first.")
    lead_in: Text | None = Field(description="The sentence that introduces its list.")
    title: Text | None = Field(description="An item's headline, or a record's name.")
    form: Form
    columns: list[Text] = Field(description="A row's column names.")
    moved_from: Text | None


class IgnoredDifference(Output):
    reason: str
    old: Text | None
    new: Text | None
    doubtful: bool = Field(description="It was set aside on a guess, and so is shown to readers.")


class Source(Output):
    id: int
    name: str
    url: str = Field(description="For a site, the page's.")
    tags: list[str]
    page_id: int | None = Field(description="For a site, the page's id.")


class Review(Output):
    flagged: bool
    owner: Text | None
    note: Text | None
    reviewed_at: datetime | None = Field(description="Null until it is marked as reviewed.")
    reviewed_by: Text | None


class ReviewEdit(Input):
    """Keys that are left out stay as they are. Null or an empty text removes a text."""

    flagged: bool = False
    owner: Text | None = Field(None, max_length=reviews.LONGEST["owner"])
    note: Text | None = Field(None, max_length=reviews.LONGEST["note"])
    reviewed: bool = Field(False, description="True records the time, and marks it as read.")
    reviewed_by: Text | None = Field(
        None, max_length=reviews.LONGEST["reviewed_by"], description="Goes with `reviewed: true`."
    )


class Point(Output):
    key_point: str
    content: str
    urls: list[str]


class ChangeOutline(Output):
    id: int
    subscription: Source
    detected_at: datetime
    unread: bool
    verdict: str | None = Field(description="Null until summarized.")
    importance: Importance | None = Field(description="Null until summarized.")
    points: list[Point] = Field(description="The first few, cut short. Empty until summarized.")
    total_points: int
    total_changes: int
    notices: list[Notice]
    total_pages: int = Field(description="More than 1 if it tells of several pages of a site.")
    irrelevant_because: str | None
    review: Review


class StoryPage(Output):
    change_id: int
    url: str
    title: Text | None


class Change(ChangeOutline):
    same_as: int | None = Field(description="The first change of its story, if that is another.")
    pages: list[StoryPage] = Field(description="A site's pages that are told together with it.")
    check_id: int | None
    changes: list[Unit]
    ignored: list[IgnoredDifference]
    summary: SummaryResponse | None
    point_sources: list[list[int]] = Field(
        description="For each key point of `summary`, its positions in `changes`, from 0."
    )
    held_back: list[str] = Field(description="The headlines of what was outside the goal.")


class Everything(Input):
    tag: Words | None = None
    subscription_id: Id | None = None
    q: Words = ""
    min_importance: Importance = "low"
    since: Words | None = None
    until: Words | None = None
    flagged: bool | None = None
    reviewed: bool | None = None
    owner: Words | None = None
    up_to: Id = Field(description="The newest change to mark.")


def _filter(
    runtime: CurrentRuntime,
    *,
    tag: Words | None = None,
    subscription_id: Id | None = None,
    unread: Annotated[bool, Query(description="Only those that are unread.")] = False,
    q: Annotated[Words, Query(description="Words to search for.")] = "",
    min_importance: Importance = "low",
    since: When = None,
    until: When = None,
    flagged: bool | None = None,
    reviewed: bool | None = None,
    owner: Words | None = None,
) -> inbox.InboxFilter:
    period = parse_period(since, until, now=runtime.clock.now(), zone=runtime.settings.zone)
    return inbox.InboxFilter(
        tag, subscription_id, unread, q, min_importance, period, flagged, reviewed, owner
    )


Filter = Annotated[inbox.InboxFilter, Depends(_filter)]


@router.get("/changes")
def list_changes(
    runtime: CurrentRuntime, window: Window, only: Filter, sort: inbox.Sort = "newest"
) -> Listing[ChangeOutline]:
    """Newest first, also within each importance. One that has no summary yet counts as medium."""
    page = inbox.list_changes(runtime, only, sort=sort, before=window.cursor, limit=window.limit)
    return listing(map(_outline, page.items), page.next_cursor)


@router.get("/changes/{id}")
def get_change(runtime: CurrentRuntime, id: PathId) -> Change:
    """This does not mark it as read."""
    opened = inbox.open_change(runtime, id)
    check, summary = opened.check, opened.change.summary
    return Change(
        **dict(_outline(opened.item)),
        same_as=opened.change.same_as,
        pages=[
            StoryPage(change_id=one.change_id, url=one.source.url, title=one.source.title)
            for one in opened.story
        ],
        check_id=check.id if check else None,
        changes=[Unit.model_validate(unit) for unit in opened.change.units],
        ignored=[IgnoredDifference.model_validate(one) for one in (check.ignored if check else ())],
        summary=summary.response if summary else None,
        point_sources=[list(source.units) for source in (summary.sources if summary else ())],
        held_back=list(summary.held_back if summary else ()),
    )


@router.patch("/changes/{id}/review")
def edit_review(runtime: CurrentRuntime, id: PathId, body: ReviewEdit) -> Review:
    given = {key: "" if new is None else new for key, new in body if key in body.model_fields_set}
    return Review.model_validate(reviews.edit_review(runtime, id, cast(reviews.Edit, given)))


@router.get(
    "/changes/{id}/screenshots/{side}",
    response_class=Response,
    responses={200: {"content": {"image/*": {}}}},
)
def get_screenshot(
    runtime: CurrentRuntime, id: PathId, side: Literal["before", "after"]
) -> Response:
    pictures = screenshots_of_change(runtime, id)
    picture = pictures.before if side == "before" else pictures.after
    if picture is None:
        raise NotFoundError(f"there is no screenshot from {side} change {id}")
    return Response(picture.image, media_type=picture.media_type)


@router.get(
    "/report",
    response_class=Response,
    responses={200: {"content": {kind.partition(";")[0]: {} for kind in MEDIA_TYPES.values()}}},
)
def get_report(
    runtime: CurrentRuntime,
    only: Filter,
    name: Annotated[list[Words] | None, Query(description="A subscription. May repeat.")] = None,
    format: Format = "html",
    language: Annotated[Words | None, Query(description="Default: the configured one.")] = None,
) -> Response:
    """One file with the changes that these filters let through, and the periods without checks."""
    t = Translator(language or runtime.settings.language, runtime.settings.zone)
    return download(runtime, replace(only, names=tuple(name or ())), format, t)


@router.post("/changes/read", status_code=204)
def mark_read(runtime: CurrentRuntime, body: Ids | Everything) -> None:
    """Marks those with these ids, or all that a list with these filters holds."""
    if isinstance(body, Ids):
        inbox.mark_read(runtime, body.ids)
    else:
        only = _filter(runtime, **body.model_dump(exclude={"up_to"}))
        inbox.mark_all_read(runtime, only, up_to=body.up_to)


@router.post("/changes/unread", status_code=204)
def mark_unread(runtime: CurrentRuntime, body: Ids) -> None:
    inbox.mark_read(runtime, body.ids, read=False)


def _outline(item: InboxItem) -> ChangeOutline:
    source, teaser = item.source, item.teaser
    return ChangeOutline(
        id=item.id,
        subscription=Source(
            id=item.subscription_id,
            name=item.name,
            url=source.url,
            tags=list(source.tags),
            page_id=item.page_id,
        ),
        detected_at=item.at,
        unread=item.unread,
        verdict=teaser.verdict if teaser else None,
        importance=teaser.importance if teaser else None,
        points=[Point.model_validate(point) for point in (teaser.points if teaser else ())],
        total_points=teaser.point_count if teaser else 0,
        total_changes=item.unit_count,
        notices=list(item.notices),
        total_pages=(teaser and teaser.page_count) or 1,
        irrelevant_because=teaser.irrelevant_because if teaser else None,
        review=Review.model_validate(item.review),
    )
