"""One subscription over time: its checks, its archive and its prices."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import Field

from monitor.domain.changes import CheckStatus
from monitor.history import archive, timeline
from monitor.history.as_json import version_json
from monitor.history.period import Period, parse_moment, parse_period
from monitor.history.prices import price_history
from monitor.web.api.changes import IgnoredDifference, Unit
from monitor.web.api.shapes import Id, Listing, Output, PathId, Text, When, Window, Words, listing
from monitor.web.deps import CurrentRuntime
from monitor.web.downloads import download_capture

router = APIRouter(tags=["history"])


def _period(runtime: CurrentRuntime, since: When = None, until: When = None) -> Period:
    return parse_period(since, until, now=runtime.clock.now(), zone=runtime.settings.zone)


Dates = Annotated[Period, Depends(_period)]


class _Checked(Output):
    id: int
    checked_at: datetime
    status: CheckStatus
    error: str | None
    change_id: int | None
    subscription_id: int
    url: str = Field(description="For a site, this and `subscription_id` are the page's.")


class CheckOutline(_Checked):
    ignored_count: int


class Check(_Checked):
    checked_at: datetime = Field(validation_alias="at")
    ignored: list[IgnoredDifference]


class Snapshot(Output):
    id: int
    taken_at: datetime
    content_type: str
    subscription_id: int
    url: str


class Version(Output):
    url: str
    captured_at: datetime
    sha256: str = Field(description="Of the bytes that `snapshots/ID/raw` gives.")
    text: Text
    snapshot_id: int
    replaced_at: datetime | None = Field(description="When a check next found other text.")
    confirmed_at: datetime | None = Field(description="For the latest capture, the last check.")
    uncertain: bool = Field(
        description="The page was not checked then, or a capture may be missing."
    )
    previous_change_id: int | None
    next_change_id: int | None


class Comparison(Output):
    old: Snapshot
    new: Snapshot
    changes: list[Unit]
    ignored: list[IgnoredDifference]


class PricePoint(Output):
    at: datetime
    amount: Decimal | None
    text: str
    in_stock: bool | None


class PriceSeries(Output):
    label: str
    currency: str | None
    points: list[PricePoint] = Field(description="Oldest first. Each holds until the next.")
    ended: bool = Field(description="The page no longer has it. These come last.")


@router.get("/subscriptions/{id}/checks")
def list_checks(
    runtime: CurrentRuntime, id: PathId, window: Window, period: Dates
) -> Listing[CheckOutline]:
    """Newest first. A check that found the page unchanged leaves no record."""
    page = timeline.timeline(runtime, id, before=window.cursor, limit=window.limit, period=period)
    checks = (CheckOutline.model_validate(moment.check) for moment in page.moments)
    return listing(checks, page.next_cursor)


@router.get("/checks/{id}")
def get_check(runtime: CurrentRuntime, id: PathId) -> Check:
    return Check.model_validate(timeline.open_check(runtime, id))


@router.get("/subscriptions/{id}/snapshots")
def list_snapshots(
    runtime: CurrentRuntime, id: PathId, window: Window, period: Dates
) -> Listing[Snapshot]:
    """Newest first."""
    timeline.one_subscription(runtime, id)
    rows = timeline.list_snapshots(
        runtime, id, before=window.cursor, limit=window.limit + 1, period=period
    )
    return window.cut(rows, Snapshot.model_validate)


@router.get("/subscriptions/{id}/archive")
def get_version(runtime: CurrentRuntime, id: PathId, at: When = None, url: Words = "") -> Version:
    """The page as it stood then; a date means its end. `url` picks a site's page."""
    page = archive.find_page(runtime, timeline.one_subscription(runtime, id), url)
    moment = parse_moment(at or "now", now=runtime.clock.now(), zone=runtime.settings.zone)
    version, capture = archive.capture_at(runtime, page, moment)
    text = archive.read_text(runtime, page, capture)
    return Version(**version_json(version, capture, text))


@router.get(
    "/snapshots/{id}/raw",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def download_snapshot(runtime: CurrentRuntime, id: PathId) -> Response:
    """The stored bytes."""
    return download_capture(archive.open_capture(runtime, id))


@router.get("/subscriptions/{id}/comparison")
def compare_snapshots(runtime: CurrentRuntime, id: PathId, old: Id, new: Id) -> Comparison:
    """Two snapshots, under the subscription's rules of today."""
    return Comparison.model_validate(timeline.compare_snapshots(runtime, id, old, new))


@router.get("/subscriptions/{id}/prices")
def list_prices(runtime: CurrentRuntime, id: PathId) -> Listing[PriceSeries]:
    timeline.one_subscription(runtime, id)
    return listing(map(PriceSeries.model_validate, price_history(runtime, id)))
