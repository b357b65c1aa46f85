"""A page as it stood on a date, the list of its versions, and two of them compared."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from fastapi import APIRouter, Request, Response

from monitor.domain.errors import ContentError, UsageError
from monitor.history import archive, timeline
from monitor.history.archive import Capture, Version
from monitor.history.outages import unchecked
from monitor.history.outline import outline
from monitor.history.period import parse_moment, parse_period
from monitor.runtime.runtime import Runtime
from monitor.store.subscriptions import SubscriptionState
from monitor.web.deps import CurrentRuntime
from monitor.web.downloads import download_capture
from monitor.web.pages.rendering import Id, Number, OptionalId, Words, one_page, page

router = APIRouter()

_VERSIONS, _UNITS = 100, 2000


@dataclass(frozen=True, slots=True)
class Shown:
    version: Version
    capture: Capture | None
    is_dated: bool
    """It was asked for by its date, not as one capture."""


@router.get("/subscriptions/{subscription_id}/archive")
def archive_page(
    request: Request,
    runtime: CurrentRuntime,
    subscription_id: Id,
    at: Words = "",
    url: Words = "",
    q: Words = "",
    pages: Number = 1,
) -> Response:
    state = timeline.one_subscription(runtime, subscription_id)
    moment = _moment(runtime, at, "at")
    if state.standing == "site" and not url:
        return _site_page(request, runtime, state, moment, moment, q, pages, {"at": at})
    shown = _on_date(runtime, archive.find_page(runtime, state, url), moment)
    return _version_page(request, runtime, shown)


@router.get("/snapshots/{snapshot_id}")
def snapshot_page(request: Request, runtime: CurrentRuntime, snapshot_id: Id) -> Response:
    return _version_page(request, runtime, _by_id(runtime, snapshot_id))


@router.get("/snapshots/{snapshot_id}/raw")
def download(runtime: CurrentRuntime, snapshot_id: Id) -> Response:
    return download_capture(archive.open_capture(runtime, snapshot_id))


@router.get("/subscriptions/{subscription_id}/versions")
def versions_page(
    request: Request,
    runtime: CurrentRuntime,
    subscription_id: Id,
    since: Words = "",
    until: Words = "",
    before: OptionalId = None,
) -> Response:
    period = parse_period(since, until, now=runtime.clock.now(), zone=runtime.settings.zone)
    state = timeline.one_subscription(runtime, subscription_id)
    found = timeline.list_snapshots(
        runtime, subscription_id, before=before, limit=_VERSIONS + 1, period=period
    )
    shown = found[:_VERSIONS]
    return page(
        request,
        "versions.html",
        state=state,
        snapshots=shown,
        steps=archive.steps_to(runtime, [one.id for one in shown]),
        period=period,
        kept={"since": since, "until": until},
        next_cursor=shown[-1].id if len(found) > _VERSIONS else None,
    )


@router.get("/subscriptions/{subscription_id}/compare")
def compare_page(
    request: Request,
    runtime: CurrentRuntime,
    subscription_id: Id,
    old: OptionalId = None,
    new: OptionalId = None,
    old_at: Words = "",
    new_at: Words = "",
    q: Words = "",
    pages: Number = 1,
    units: Number = 1,
    ignored: Number = 1,
) -> Response:
    """Each side is a snapshot's id, or else a date."""
    state = timeline.one_subscription(runtime, subscription_id)
    kept = {"old": old, "new": new, "old_at": old_at, "new_at": new_at}
    if old and new:
        sides = [_by_id(runtime, old), _by_id(runtime, new)]
    elif old_at:
        first, last = sorted(_moment(runtime, str(kept[key]), key) for key in ("old_at", "new_at"))
        if state.standing == "site":
            return _site_page(request, runtime, state, first, last, q, pages, kept)
        sides = [_on_date(runtime, state, first), _on_date(runtime, state, last)]
    else:
        raise UsageError("choose two dates to compare")
    before, after = (side.capture for side in sides)
    first, last = sorted(side.version.at for side in sides)
    found = None
    if before and after:
        found = timeline.compare_snapshots(runtime, subscription_id, before.id, after.id)
    return page(
        request,
        "compare.html",
        state=sides[1].version.page,
        sides=sides,
        between=archive.changes_between(
            runtime, sides[1].version.page, first + timedelta.resolution, last
        ),
        kept=kept,
        units=found and one_page(found.changes, units, size=_UNITS),
        ignored=found and one_page(found.ignored, ignored),
    )


def _moment(runtime: Runtime, text: str, key: str) -> datetime:
    now, zone = runtime.clock.now(), runtime.settings.zone
    return parse_moment(text or "now", now=now, zone=zone, key=key)


def _on_date(runtime: Runtime, state: SubscriptionState, at: datetime) -> Shown:
    (version,) = archive.versions_at(runtime, [state], at)
    capture = archive.open_capture(runtime, version.capture_id) if version.capture_id else None
    return Shown(version, capture, is_dated=True)


def _by_id(runtime: Runtime, snapshot_id: int) -> Shown:
    capture = archive.open_capture(runtime, snapshot_id)
    state = timeline.one_subscription(runtime, capture.subscription_id)
    (version,) = archive.versions_at(runtime, [state], capture.captured_at)
    return Shown(version, capture, is_dated=False)


def _version_page(request: Request, runtime: Runtime, shown: Shown) -> Response:
    state, read = shown.version.page, None
    if shown.capture:
        with suppress(ContentError):
            read = archive.read_page(runtime, state, shown.capture)
    return page(
        request,
        "archive.html",
        state=state,
        shown=shown,
        that_day=archive.changes_on_the_day(runtime, state, shown.version.at),
        read=read,
        stretches=outline(read) if read else [],
    )


def _site_page(
    request: Request,
    runtime: Runtime,
    site: SubscriptionState,
    first: datetime,
    last: datetime,
    query: str,
    number: int,
    kept: dict[str, Any],
) -> Response:
    """A site's pages as they stood at one moment, or those that differ between two."""
    is_comparison = "old_at" in kept
    states = [one for one in archive.pages_of(runtime, site) if _matches(one, query)]
    not_read = 0
    if is_comparison:
        moment = min(last, runtime.clock.now())
        missed = {one.subscription_id for one in unchecked(runtime, states, moment, moment)}
        states = archive.changed_between(runtime, site, states, first, last)
        not_read = len(missed - {one.id for one in states})
    listed = one_page(states, number)
    return page(
        request,
        "archive_site.html",
        state=site,
        first=first,
        last=last,
        is_comparison=is_comparison,
        pruned_before=is_comparison and archive.pruned_before(runtime, first),
        not_read=not_read,
        listed=listed,
        versions=archive.versions_at(runtime, [state for _, state in listed.rows], last),
        query=query,
        kept=kept,
    )


def _matches(state: SubscriptionState, query: str) -> bool:
    return query.strip().casefold() in f"{state.url} {state.title or ''}".casefold()
