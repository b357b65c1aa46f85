"""The list of subscriptions, and each one's own page."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel, Field

from monitor.history import timeline
from monitor.history.period import parse_period
from monitor.history.prices import price_history
from monitor.history.sites import crawls
from monitor.history.spots import list_doubts, list_learned
from monitor.history.tags import all_tags
from monitor.manage import removed, subscribe
from monitor.manage.lessons import list_lessons
from monitor.runtime.runtime import Runtime
from monitor.store.overview import Condition
from monitor.web.deps import CurrentRuntime
from monitor.web.pages.charts import price_chart
from monitor.web.pages.rendering import (
    LARGEST_ID,
    Id,
    Number,
    OptionalId,
    Words,
    go_to,
    link,
    page,
)
from monitor.web.pages.sites import site_parts

router = APIRouter()

Action = Literal["check", "pause", "resume", "remove", "restore", "delete"]

_ACTIONS = {
    "check": subscribe.check_now,
    "pause": subscribe.pause,
    "resume": subscribe.resume,
    "remove": subscribe.remove,
    "restore": removed.restore,
    "delete": removed.delete,
}
_ASKED_FIRST = {"remove": subscribe.removable, "delete": removed.deletable}
_MOST_CHARTS = 12


class View(BaseModel):
    """Which part of the list is shown."""

    tag: Words = ""
    condition: Condition | None = None
    q: Words = ""
    after: OptionalId = None

    def matches(self, runtime: Runtime) -> list[int]:
        return timeline.matching_ids(
            runtime, tag=self.tag or None, condition=self.condition, query=self.q
        )


class Order(View):
    action: Action
    ids: list[Annotated[int, Field(ge=1, le=LARGEST_ID)]] = []
    matching: bool = False
    """In place of `ids`: all that the view has, on any page."""
    confirmed: str = Field("", pattern=r"^([0-9]{1,18}( [0-9]{1,18})*)?$")
    """The ids that the reader was asked about. One that has come to match since is spared."""
    back: str = ""


@router.get("/subscriptions")
def list_page(
    request: Request, runtime: CurrentRuntime, view: Annotated[View, Query()]
) -> Response:
    return _list(request, runtime, view)


@router.post("/subscriptions/act")
def act(request: Request, runtime: CurrentRuntime, order: Annotated[Order, Form()]) -> Response:
    ids = [int(one) for one in order.confirmed.split()]
    if not ids:
        ids = order.matches(runtime) if order.matching else order.ids
        if (foresee := _ASKED_FIRST.get(order.action)) and (outcome := foresee(runtime, ids)).done:
            return page(
                request, "confirm.html", order=order, ids=ids, outcome=outcome, here=_path(order)
            )
        if foresee:
            return _list(request, runtime, order, action=order.action, outcome=outcome)
    outcome = _ACTIONS[order.action](runtime, ids, partly=True)
    # A subscription's own page shows by itself what was done.
    is_plain = not (outcome.left or outcome.bare or order.action == "delete")
    if is_plain and order.back.startswith("/subscriptions/"):
        return go_to(order.back)
    return _list(request, runtime, order, action=order.action, outcome=outcome)


def _path(view: View) -> str:
    return link("/subscriptions", **view.model_dump(include=set(View.model_fields)))


def _list(request: Request, runtime: Runtime, view: View, **told: Any) -> Response:
    found = timeline.page_of_subscriptions(
        runtime, after=view.after, tag=view.tag or None, condition=view.condition, query=view.q
    )
    return page(
        request,
        "subscriptions.html",
        found=found,
        activity=timeline.activity(runtime, [state.id for state in found.states]),
        crawls=crawls(runtime, found.states),
        counts=timeline.count_subscriptions(runtime),
        in_file=runtime.catalog.in_file,
        tags=all_tags(runtime),
        view=view,
        kept={"tag": view.tag, "condition": view.condition, "q": view.q},
        here=_path(view),
        **told,
    )


@router.get("/subscriptions/{subscription_id}")
def subscription_page(
    request: Request,
    runtime: CurrentRuntime,
    subscription_id: Id,
    before: OptionalId = None,
    noise: bool = False,
    since: Words = "",
    until: Words = "",
    unwatched: bool = False,
    q: Words = "",
    pages: Number = 1,
    pattern: Annotated[str, Query(max_length=4000)] = "",
) -> Response:
    period = parse_period(since, until, now=runtime.clock.now(), zone=runtime.settings.zone)
    state = timeline.one_subscription(runtime, subscription_id)
    if state.standing == "sitemap":
        return go_to(f"/subscriptions/{state.site_id}")
    of_site = site_parts(runtime, state, unwatched, q, pages, pattern) if state.standing else {}
    histories = [series for series in price_history(runtime, subscription_id) if series.points]
    drawn_to = state.checked_at or runtime.clock.now()
    return page(
        request,
        "subscription.html",
        state=state,
        entry=runtime.catalog.entries.get(state.name) if state.active else None,
        activity=timeline.activity(runtime, [subscription_id])[subscription_id],
        timeline=timeline.timeline(
            runtime, subscription_id, before=before, noise=noise, period=period
        ),
        lacks=removed.lacks(runtime, [subscription_id]).get(subscription_id),
        noise=noise,
        period=period,
        dates={"since": since, "until": until},
        lessons=list_lessons(runtime, subscription_id),
        learned=list_learned(runtime, subscription_id),
        doubt_count=list_doubts(runtime, limit=0, subscription_id=subscription_id).total,
        charts=[price_chart(series, drawn_to) for series in histories[:_MOST_CHARTS]],
        uncharted=len(histories[_MOST_CHARTS:]),
        **of_site,
    )
