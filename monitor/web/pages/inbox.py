"""The front page: the news itself."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from monitor.domain.summary import Importance
from monitor.history import inbox
from monitor.history.inbox import InboxFilter
from monitor.history.period import ALWAYS, parse_period
from monitor.history.spots import list_doubts
from monitor.history.tags import all_tags
from monitor.history.timeline import count_subscriptions, one_subscription
from monitor.web import auth
from monitor.web.deps import CurrentRuntime
from monitor.web.pages.rendering import (
    Back,
    Id,
    OptionalId,
    Words,
    go_to,
    is_partial,
    link,
    page,
    translator_of,
)
from monitor.web.pages.report.files import Format, download

router = APIRouter()

_DOUBTS_FOLDED, _DOUBTS_A_PAGE = 10, 20


async def _filter(
    runtime: CurrentRuntime,
    tag: Words = "",
    subscription: OptionalId = None,
    unread: bool = False,
    q: Words = "",
    min_importance: Importance = "low",
    since: Words = "",
    until: Words = "",
    flagged: bool = False,
    reviewed: Literal["", "yes", "no"] = "",
    owner: Words = "",
) -> InboxFilter:
    return InboxFilter(
        tag or None,
        subscription,
        unread,
        q.strip(),
        min_importance,
        parse_period(since, until, now=runtime.clock.now(), zone=runtime.settings.zone),
        flagged or None,
        reviewed == "yes" if reviewed else None,
        owner or None,
    )


Filter = Annotated[InboxFilter, Depends(_filter)]


@router.get("/")
def front_page(
    request: Request,
    runtime: CurrentRuntime,
    only: Filter,
    sort: inbox.Sort = "newest",
    before: OptionalId = None,
    show: str = "",
) -> Response:
    chosen = one_subscription(runtime, only.subscription_id) if only.subscription_id else None
    token = None if auth.is_open(request) else auth.read_only_token(request)
    # Asked first, so that "Mark all as read" leaves out what arrives after the list is made.
    newest = inbox.newest_id(runtime, only) if sort == "importance" else None
    found = inbox.list_changes(runtime, only, sort=sort, before=before)
    least = None if only.min_importance == "low" else only.min_importance
    doubts = None
    is_sifted = only.period != ALWAYS or only.flagged or only.owner or only.reviewed is not None
    if not (before or only.query or least == "high" or is_sifted):
        doubts = list_doubts(
            runtime,
            limit=_DOUBTS_FOLDED,
            tag=only.tag,
            subscription_id=only.subscription_id,
            only_recent=True,
        )
    return page(
        request,
        "inbox.html",
        doubts=doubts,
        show_doubts=show == "doubts",
        found=found,
        up_to=newest or max((item.id for item in found.items), default=None),
        sort=sort,
        least=least,
        only=only,
        before=before,
        chosen=chosen,
        sifted={key: request.query_params.get(key) for key in ("since", "until", "reviewed")},
        is_sifted=is_sifted,
        owners=inbox.list_owners(runtime),
        tags=all_tags(runtime),
        counts=count_subscriptions(runtime),
        feed=link("/feed.atom", tag=only.tag, min_importance=least, token=token),
    )


@router.get("/report")
def download_report(
    request: Request, runtime: CurrentRuntime, only: Filter, format: Format = "html"
) -> Response:
    return download(runtime, only, format, translator_of(request))


@router.get("/doubts")
def doubts_page(
    request: Request,
    runtime: CurrentRuntime,
    tag: Words = "",
    subscription: OptionalId = None,
    spot: Words = "",
    skip: OptionalId = None,
) -> Response:
    doubts = list_doubts(
        runtime,
        limit=_DOUBTS_A_PAGE,
        skip=skip or 0,
        tag=tag or None,
        subscription_id=subscription,
        key=spot or None,
    )
    kept = {"tag": tag, "subscription": subscription, "spot": spot}
    return page(request, "doubts.html", doubts=doubts, kept=kept)


@router.post("/read")
def mark_all_read(
    runtime: CurrentRuntime, only: Filter, up_to: OptionalId = None, back: Back = "/"
) -> Response:
    inbox.mark_all_read(runtime, only, up_to=up_to)
    return go_to(back)


@router.post("/changes/{change_id}/read")
def mark_read(
    request: Request,
    runtime: CurrentRuntime,
    change_id: Id,
    read: Annotated[bool, Form()],
    back: Back = "/",
) -> Response:
    inbox.mark_read(runtime, [change_id], read=read)
    if not is_partial(request):
        return go_to(back)
    return page(request, "parts/read.html", item=inbox.one_item(runtime, change_id))
