"""What readers teach a subscription about noise."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Body
from pydantic import Discriminator, Field, Tag

from monitor.content.noise.lessons import LessonKind
from monitor.history.timeline import one_subscription
from monitor.manage import lessons
from monitor.web.api.shapes import Id, Input, Listing, Output, PathId, listing
from monitor.web.deps import CurrentRuntime

router = APIRouter(tags=["lessons"])


class Example(Output):
    old: str | None
    new: str | None


class Lesson(Output):
    id: int
    subscription_id: int
    created_at: datetime
    kind: LessonKind
    check_id: int | None
    examples: list[Example] = Field(validation_alias="patterns")


class ThisWasNoise(Input):
    kind: Literal["noise"]
    change_id: Id
    positions: list[int] | None = Field(
        None, min_length=1, description="In the change's `changes`, from 0. Default: all."
    )


class ThisDoubtWasNoise(Input):
    kind: Literal["noise"]
    check_id: Id
    position: int = Field(description="In the check's `ignored`, from 0.")


class AlwaysReportThis(Input):
    kind: Literal["report"]
    check_id: Id
    position: int = Field(description="In the check's `ignored`, from 0.")


def _button(body: object) -> str | None:
    if not isinstance(body, dict):
        return None
    kind = body.get("kind")
    return "doubt" if kind == "noise" and "check_id" in body else str(kind)


_Teaching = Annotated[
    Annotated[ThisWasNoise, Tag("noise")]
    | Annotated[ThisDoubtWasNoise, Tag("doubt")]
    | Annotated[AlwaysReportThis, Tag("report")],
    Discriminator(
        _button, custom_error_type="kind", custom_error_message="kind must be noise or report"
    ),
]


@router.get("/subscriptions/{id}/lessons")
def list_lessons(runtime: CurrentRuntime, id: PathId) -> Listing[Lesson]:
    """Oldest first."""
    one_subscription(runtime, id)
    return listing(map(Lesson.model_validate, lessons.list_lessons(runtime, id)))


@router.post("/lessons", status_code=201)
def teach_lesson(runtime: CurrentRuntime, body: Annotated[_Teaching, Body()]) -> Lesson:
    """Where two lessons disagree, the later wins."""
    if isinstance(body, ThisDoubtWasNoise):
        return Lesson.model_validate(lessons.confirm_noise(runtime, body.check_id, body.position))
    if isinstance(body, ThisWasNoise):
        return Lesson.model_validate(lessons.mark_noise(runtime, body.change_id, body.positions))
    return Lesson.model_validate(lessons.always_report(runtime, body.check_id, body.position))


@router.delete("/lessons/{id}", status_code=204)
def undo_lesson(runtime: CurrentRuntime, id: PathId, position: int | None = None) -> None:
    """With `position`, only that one of the differences that it was taught on."""
    lessons.undo_lesson(runtime, id, position)
