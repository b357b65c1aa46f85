"""The list of subscriptions, and each one's own page."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import Field

from monitor.history import timeline
from monitor.history.period import parse_period
from monitor.history.prices import price_history
from monitor.history.sites import crawls
from monitor.history.spots import list_doubts, list_learned
from monitor.history.tags import all_tags
from monitor.manage import subscribe
from monitor.manage.lessons import list_lessons
from monitor.store.overview import Condition
from monitor.web.deps import CurrentRuntime
from monitor.web.pages.charts import price_chart
from monitor.web.pages.rendering import (
    LARGEST_ID,
    Back,
    Id,
    Number,
    OptionalId,
    Words,
    go_to,
    page,
)
from monitor.web.pages.sites import site_parts

router = APIRouter()

Action = Literal["check", "pause", "resume", "remove"]
Ids = Annotated[list[Annotated[int, Field(ge=1, le=LARGEST_ID)]], Form(default_factory=list)]

_ACTIONS = {
    "check": subscribe.check_now,
    "pause": subscribe.pause,
    "resume": subscribe.resume,
    "remove": subscribe.remove,
}
_MOST_CHARTS = 12


@router.get("/subscriptions")
def list_page(
    request: Request,
    runtime: CurrentRuntime,
    after: OptionalId = None,
    tag: Words = "",
    condition: Condition | None = None,
    q: Words = "",
) -> Response:
    found = timeline.page_of_subscriptions(
        runtime, after=after, tag=tag or None, condition=condition, query=q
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
        kept={"tag": tag, "condition": condition, "q": q},
    )


@router.post("/subscriptions/act")
def act(
    runtime: CurrentRuntime, action: Annotated[Action, Form()], ids: Ids, back: Back = "/"
) -> Response:
    _ACTIONS[action](runtime, ids)
    return go_to(back)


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
