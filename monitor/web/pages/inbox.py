"""The front page: the news itself."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from monitor.history import inbox
from monitor.history.matches import excerpts
from monitor.history.period import ALWAYS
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
from monitor.web.pages.view import CurrentView

router = APIRouter()

_DOUBTS_FOLDED, _DOUBTS_A_PAGE = 10, 20


@router.get("/")
def front_page(
    request: Request,
    runtime: CurrentRuntime,
    view: CurrentView,
    show: str = "",
) -> Response:
    only, sort, before, search = view.only, view.sort, view.before, view.search
    chosen = one_subscription(runtime, only.subscription_id) if only.subscription_id else None
    token = None if auth.is_open(request) else auth.read_only_token(request)
    # Asked first, so that "Mark all as read" leaves out what arrives after the list is made.
    as_important = inbox.InboxFilter(min_importance=only.min_importance)
    newest = inbox.newest_id(runtime, as_important) if sort == "importance" else None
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
        least=least,
        only=only,
        before=before,
        chosen=chosen,
        excerpts=excerpts(runtime, found.items, search) if search else {},
        is_sifted=is_sifted,
        owners=inbox.list_owners(runtime),
        tags=all_tags(runtime),
        counts=count_subscriptions(runtime),
        feed=link("/feed.atom", tag=only.tag, min_importance=least, token=token),
        **view.for_templates(),
    )


@router.get("/report")
def download_report(
    request: Request, runtime: CurrentRuntime, view: CurrentView, format: Format = "html"
) -> Response:
    return download(runtime, view.only, format, translator_of(request))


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
    runtime: CurrentRuntime, view: CurrentView, up_to: OptionalId = None, back: Back = "/"
) -> Response:
    inbox.mark_all_read(runtime, view.only, up_to=up_to)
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
