"""One change with all that stands behind it, its review, and teaching from it."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal
from urllib.parse import quote, unquote

from fastapi import APIRouter, Form, Query, Request, Response

from monitor.content.noise.lessons import standing_positions
from monitor.domain.changes import ChangeUnit
from monitor.domain.errors import ConflictError, no_such
from monitor.history import inbox
from monitor.history.inbox import screenshots_of_change
from monitor.history.matches import matching_units
from monitor.history.prices import ruled_by_prices
from monitor.history.timeline import open_check
from monitor.manage import lessons, reviews
from monitor.runtime.runtime import Runtime
from monitor.store.checks import LoggedCheck
from monitor.store.inbox import InboxItem
from monitor.text.translation import Translator
from monitor.web.deps import CurrentRuntime
from monitor.web.pages.brief import points_of
from monitor.web.pages.rendering import (
    Back,
    Id,
    Number,
    go_to,
    is_partial,
    link,
    one_page,
    page,
    translator_of,
)
from monitor.web.pages.view import CurrentView

router = APIRouter()

_UNITS, _UNITS_TO_PRINT = 100, 2000
_REVIEWER_COOKIE, _REVIEWER_KEPT = "monitor_reviewer", 365 * 86400

Action = Literal["save", "flag", "unflag", "review", "reopen"]
Typed = Annotated[str, Form()]


@router.get("/changes/{change_id}")
def change_page(
    request: Request,
    runtime: CurrentRuntime,
    change_id: Id,
    view: CurrentView,
    point: Annotated[int, Query(ge=0)] = 0,
    units: Number = 1,
    ignored: Number = 1,
    doubtful: Number = 1,
    show: str = "",
    long: bool = False,
) -> Response:
    """`point`, counted from 1, or else `show=matches` narrows the units. `long` is for printing."""
    opened = inbox.open_change(runtime, change_id)
    change, check = opened.change, opened.check
    points = points_of(change.summary, change.units) if change.summary else []
    chosen = points[point - 1] if 0 < point <= len(points) else None
    matching = matching_units(change.units, view.search) if view.search and not chosen else []
    only_matches = bool(matching) and show == "matches"
    behind = sorted(chosen.source.units) if chosen else matching if only_matches else None
    ruled_units = ruled_by_prices(runtime, check, change.units) if check else set()
    markable = [position for position in range(len(change.units)) if position not in ruled_units]
    return page(
        request,
        "change.html",
        opened=opened,
        **getattr(request.state, "refused_review", None) or _review_form(request, opened.item),
        points=points,
        chosen=chosen,
        match_count=len(matching),
        only_matches=only_matches,
        neighbours=inbox.neighbours(runtime, opened.item, view.only, view.sort),
        told_in={
            at: one for one in points if one.source.kind == "story" for at in one.source.units
        },
        units=one_page(change.units, units, behind, _UNITS_TO_PRINT if long else _UNITS),
        long=long,
        show_ignored=show == "ignored",
        ruled_units=ruled_units,
        markable_at_once=markable if 1 < len(markable) <= lessons.MOST_UNITS else [],
        pictures=screenshots_of_change(runtime, change_id),
        **_teaching(runtime, check, change.units, ignored, doubtful),
        **view.for_templates(),
    )


@router.post("/changes/{change_id}/review")
def save_review(
    request: Request,
    runtime: CurrentRuntime,
    change_id: Id,
    view: CurrentView,
    action: Annotated[Action, Form()] = "save",
    owner: Typed = "",
    note: Typed = "",
    reviewed_by: Typed = "",
    seen: Typed = "",
) -> Response:
    edit, t = reviews.Edit(owner=owner, note=note), translator_of(request)
    if action in ("flag", "unflag"):
        edit["flagged"] = action == "flag"
    elif action != "save":
        edit["reviewed"] = action == "review"
        edit["reviewed_by"] = reviewed_by if action == "review" else ""
    try:
        review = reviews.edit_review(runtime, change_id, edit, seen=seen or None)
    except reviews.TooLongError as error:
        status, problems = 422, [_too_long(t, key) for key, _ in error.problems]
    except ConflictError:
        again = t.gettext(
            "Someone else has just saved what stands above. Send yours again to replace it."
        )
        status, problems, seen = 409, [again], ""
    else:
        response = go_to(link(f"/changes/{change_id}", **view.carried))
        if action == "review" and review.reviewed_by:
            name = quote(review.reviewed_by)
            response.set_cookie(_REVIEWER_COOKIE, name, _REVIEWER_KEPT, httponly=True)
        return response
    typed = {"owner": owner, "note": note, "reviewed_by": reviewed_by, "seen": seen}
    request.state.refused_review = {"typed": typed, "problems": problems}
    refused = change_page(request, runtime, change_id, view)
    # The script shows only a page that came with 200.
    refused.status_code = 200 if is_partial(request) else status
    return refused


def _review_form(request: Request, item: InboxItem) -> dict[str, Any]:
    name = unquote(request.cookies.get(_REVIEWER_COOKIE, ""))
    typed = {"owner": item.review.owner or "", "note": item.review.note or "", "reviewed_by": name}
    return {"typed": typed, "problems": []}


def _too_long(t: Translator, key: str) -> str:
    if key == "note":
        return t.gettext("A note may have {n:,} characters at most.", n=reviews.LONGEST[key])
    return t.gettext("A name may have {n:,} characters at most.", n=reviews.LONGEST[key])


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
    request: Request,
    runtime: CurrentRuntime,
    check_id: Id,
    ignored: Number = 1,
    doubtful: Number = 1,
) -> Response:
    check = open_check(runtime, check_id)
    return page(
        request, "check.html", check=check, **_teaching(runtime, check, (), ignored, doubtful)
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


@router.post("/checks/{check_id}/noise")
def confirm_noise(
    runtime: CurrentRuntime, check_id: Id, position: Annotated[int, Form()], back: Back = "/"
) -> Response:
    lessons.confirm_noise(runtime, check_id, position)
    return go_to(back)


@router.post("/checks/{check_id}/report")
def always_report(
    runtime: CurrentRuntime, check_id: Id, position: Annotated[int, Form()], back: Back = "/"
) -> Response:
    lessons.always_report(runtime, check_id, position)
    return go_to(back)


@router.post("/lessons/{lesson_id}/undo")
def undo(
    runtime: CurrentRuntime,
    lesson_id: Id,
    position: Annotated[int | None, Form()] = None,
    back: Back = "/",
) -> Response:
    lessons.undo_lesson(runtime, lesson_id, position)
    return go_to(back)


def _teaching(
    runtime: Runtime,
    check: LoggedCheck | None,
    units: Sequence[ChangeUnit],
    ignored_page: int,
    doubtful_page: int,
) -> dict[str, Any]:
    """What a check set aside, and the lessons that were taught on it and still hold."""
    ignored = check.ignored if check else ()
    doubtful = [position for position, one in enumerate(ignored) if one.doubtful]
    plain = [position for position, one in enumerate(ignored) if not one.doubtful]
    every = lessons.list_lessons(runtime, check.subscription_id) if check else []
    return {
        "doubtful": one_page(ignored, doubtful_page, doubtful),
        "ignored": one_page(ignored, ignored_page, plain),
        "can_learn": check is not None and lessons.can_learn(runtime, check),
        "ruled_ignored": ruled_by_prices(runtime, check, ignored) if check else set(),
        "taught": {
            (lesson.kind, position): lesson
            for lesson in every
            if check and lesson.check_id == check.id
            for position in standing_positions(lesson, units, every)
        },
    }
