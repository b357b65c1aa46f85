"""One change with all that stands behind it, and teaching from it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response

from monitor.content.noise.lessons import Lesson
from monitor.domain.errors import no_such
from monitor.history import inbox
from monitor.history.inbox import screenshots_of_change
from monitor.history.prices import ruled_by_prices
from monitor.history.search import matching_units
from monitor.history.timeline import open_check
from monitor.manage import lessons
from monitor.web.deps import CurrentRuntime
from monitor.web.pages.brief import points_of
from monitor.web.pages.rendering import Back, Id, Number, Words, go_to, one_page, page

router = APIRouter()

_UNITS, _UNITS_TO_PRINT = 100, 2000


@router.get("/changes/{change_id}")
def change_page(
    request: Request,
    runtime: CurrentRuntime,
    change_id: Id,
    point: Annotated[int, Query(ge=0)] = 0,
    units: Number = 1,
    ignored: Number = 1,
    show: str = "",
    long: bool = False,
    q: Words = "",
) -> Response:
    """`point`, counted from 1, or else the search `q` narrows the units. `long` is for printing."""
    opened = inbox.open_change(runtime, change_id)
    change, check = opened.change, opened.check
    points = points_of(change.summary, change.units) if change.summary else []
    chosen = points[point - 1] if 0 < point <= len(points) else None
    matching = matching_units(change.units, q) if q and not chosen else []
    behind = sorted(chosen.source.units) if chosen else matching or None
    ruled_units = ruled_by_prices(runtime, check, change.units) if check else set()
    markable = [position for position in range(len(change.units)) if position not in ruled_units]
    return page(
        request,
        "change.html",
        opened=opened,
        points=points,
        chosen=chosen,
        query=q if matching else "",
        told_in={
            at: one for one in points if one.source.kind == "story" for at in one.source.units
        },
        units=one_page(change.units, units, behind, _UNITS_TO_PRINT if long else _UNITS),
        long=long,
        ignored=one_page(check.ignored if check else (), ignored),
        show_ignored=show == "ignored",
        taught=_by_position(opened.lessons),
        ruled_units=ruled_units,
        ruled_ignored=ruled_by_prices(runtime, check, check.ignored) if check else set(),
        markable_at_once=markable if 1 < len(markable) <= lessons.MOST_UNITS else [],
        pictures=screenshots_of_change(runtime, change_id),
    )


@router.get("/changes/{change_id}/screenshots/{side}")
def screenshot(
    runtime: CurrentRuntime, change_id: Id, side: Literal["before", "after"]
) -> Response:
    picture = getattr(screenshots_of_change(runtime, change_id), side)
    if picture is None:
        raise no_such("screenshot of change", change_id)
    return Response(picture.image, media_type=picture.media_type)


@router.get("/checks/{check_id}")
def check_page(
    request: Request, runtime: CurrentRuntime, check_id: Id, ignored: Number = 1
) -> Response:
    check, taught = open_check(runtime, check_id)
    return page(
        request,
        "check.html",
        check=check,
        ignored=one_page(check.ignored, ignored),
        taught=_by_position(taught),
        ruled_ignored=ruled_by_prices(runtime, check, check.ignored),
    )


@router.post("/changes/{change_id}/noise")
def mark_noise(
    runtime: CurrentRuntime,
    change_id: Id,
    position: Annotated[int | None, Form()] = None,
    back: Back = "/",
) -> Response:
    lessons.mark_noise(runtime, change_id, None if position is None else [position])
    return go_to(back)


@router.post("/checks/{check_id}/report")
def always_report(
    runtime: CurrentRuntime, check_id: Id, position: Annotated[int, Form()], back: Back = "/"
) -> Response:
    lessons.always_report(runtime, check_id, position)
    return go_to(back)


@router.post("/lessons/{lesson_id}/undo")
def undo(runtime: CurrentRuntime, lesson_id: Id, back: Back = "/") -> Response:
    lessons.undo_lesson(runtime, lesson_id)
    return go_to(back)


def _by_position(taught: list[Lesson]) -> dict[tuple[str, int], Lesson]:
    return {(lesson.kind, position): lesson for lesson in taught for position in lesson.positions}
