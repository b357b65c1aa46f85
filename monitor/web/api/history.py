"""One subscription over time: its checks, old versions and prices."""

from datetime import datetime
from decimal import Decimal

from fastapi import APIRouter
from pydantic import Field

from monitor.domain.changes import CheckStatus
from monitor.history import timeline
from monitor.history.prices import price_history
from monitor.web.api.changes import IgnoredDifference, Unit
from monitor.web.api.shapes import Id, Listing, Output, PathId, Window, listing
from monitor.web.deps import CurrentRuntime

router = APIRouter(tags=["history"])


class _Checked(Output):
    id: int
    checked_at: datetime
    status: CheckStatus
    error: str | None
    change_id: int | None


class CheckOutline(_Checked):
    ignored_count: int


class Check(_Checked):
    checked_at: datetime = Field(validation_alias="at")
    subscription_id: int
    ignored: list[IgnoredDifference]


class Snapshot(Output):
    id: int
    taken_at: datetime
    content_type: str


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


@router.get("/subscriptions/{id}/checks")
def list_checks(runtime: CurrentRuntime, id: PathId, window: Window) -> Listing[CheckOutline]:
    """Newest first. A check that found the page unchanged leaves no record."""
    page = timeline.timeline(runtime, id, before=window.cursor, limit=window.limit)
    checks = (CheckOutline.model_validate(moment.check) for moment in page.moments)
    return listing(checks, page.next_cursor)


@router.get("/checks/{id}")
def get_check(runtime: CurrentRuntime, id: PathId) -> Check:
    return Check.model_validate(timeline.open_check(runtime, id))


@router.get("/subscriptions/{id}/snapshots")
def list_snapshots(runtime: CurrentRuntime, id: PathId, window: Window) -> Listing[Snapshot]:
    """Newest first."""
    timeline.one_subscription(runtime, id)
    rows = timeline.list_snapshots(runtime, id, before=window.cursor, limit=window.limit + 1)
    return window.cut(rows, Snapshot.model_validate)


@router.get("/subscriptions/{id}/comparison")
def compare_snapshots(runtime: CurrentRuntime, id: PathId, old: Id, new: Id) -> Comparison:
    """Two snapshots, under the subscription's rules of today."""
    return Comparison.model_validate(timeline.compare_snapshots(runtime, id, old, new))


@router.get("/subscriptions/{id}/prices")
def list_prices(runtime: CurrentRuntime, id: PathId) -> Listing[PriceSeries]:
    timeline.one_subscription(runtime, id)
    return listing(map(PriceSeries.model_validate, price_history(runtime, id)))
