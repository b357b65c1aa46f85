"""What was sent, what the next digest holds, and what the model cost."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup
from pydantic import Field

from monitor.config.hints import unknown_name
from monitor.domain.errors import ConflictError
from monitor.history.figures import usage_by_day
from monitor.manage import channels
from monitor.manage.waiting import why_waiting
from monitor.pipeline.routing import is_digest
from monitor.runtime.budget import start_of_day
from monitor.runtime.runtime import Runtime
from monitor.store.deliveries import Delivery, DeliveryState
from monitor.web.deps import CurrentRuntime
from monitor.web.pages.rendering import (
    LARGEST_ID,
    Back,
    OptionalId,
    Words,
    fragment,
    go_to,
    is_partial,
    page,
    preference,
    translator_of,
)

router = APIRouter()

_SHOWN, _DAYS, _TOP = 50, 30, 20
_LONGEST_LOOK_AWAY = 15
_WHEN_DARK = "(prefers-color-scheme:dark)"
_Ids = tuple[Annotated[int, Field(ge=1, le=LARGEST_ID)], ...]


@router.get("/deliveries")
def deliveries_page(
    request: Request,
    runtime: CurrentRuntime,
    state: DeliveryState | None = None,
    before: OptionalId = None,
) -> Response:
    found = channels.list_deliveries(runtime, limit=_SHOWN + 1, state=state, before=before)
    return page(
        request,
        "deliveries.html",
        **_rows(runtime, found[:_SHOWN]),
        older=found[_SHOWN - 1].id if len(found) > _SHOWN else None,
        state=state,
        has_failed=bool(channels.list_deliveries(runtime, limit=1, state="failed")),
    )


@router.get("/deliveries/rows")
def rows(
    request: Request, runtime: CurrentRuntime, shown: Annotated[_Ids, Query(max_length=_SHOWN)] = ()
) -> Response:
    """The rows stay where they are, even those that the page's filter would now leave out."""
    found = channels.list_deliveries(runtime, ids=shown)
    html = fragment(request, "parts/redrawn_deliveries.html", **_rows(runtime, found))
    return HTMLResponse(html)


@router.post("/deliveries/retry")
def retry(
    request: Request,
    runtime: CurrentRuntime,
    delivery: Annotated[int | None, Form(ge=1, le=LARGEST_ID)] = None,
    shown: Annotated[_Ids, Form(max_length=_SHOWN)] = (),
    back: Back = "/deliveries",
) -> Response:
    # If it was sent in the meantime, its row says so.
    with suppress(ConflictError):
        channels.revive(runtime, [delivery] if delivery else [])
    return rows(request, runtime, shown) if is_partial(request) else go_to(back)


def _rows(runtime: Runtime, deliveries: Sequence[Delivery]) -> dict[str, Any]:
    now, waits = runtime.clock.now(), why_waiting(runtime, deliveries)
    soonest = min((wait.until or now for wait in waits.values()), default=now)
    seconds = min(max(math.ceil((soonest - now).total_seconds()), 1), _LONGEST_LOOK_AWAY)
    return {"deliveries": deliveries, "waits": waits, "look_again_in": seconds}


@router.get("/digest")
def digest_page(request: Request, runtime: CurrentRuntime, channel: Words = "") -> Response:
    from monitor.history.digest import preview_digest

    channels = [name for name in runtime.settings.channels if is_digest(runtime.settings, name)]
    if channel and channel not in channels:
        raise unknown_name("digest channel", channel, channels)
    chosen = channel or next(iter(channels), None)
    html = preview_digest(runtime, chosen, language=translator_of(request).language, links_to=".")
    # The mail's own template wrote this, and escaped all text in it.
    body = html.partition("<body>")[2].rpartition("</body>")[0]
    return page(request, "digest.html", channels=channels, chosen=chosen, mail=Markup(body))


@router.get("/digest.css")
def digest_style(request: Request) -> Response:
    """A mail has this inline, which the content security policy forbids here."""
    style = (files("monitor.notify") / "templates" / "mail.css").read_text("utf-8")
    # A mail follows the system's theme. Here, the one that the reader has chosen comes first.
    when_dark = {"dark": "all", "light": "not all"}.get(preference(request, "theme"), _WHEN_DARK)
    return Response(style.replace(_WHEN_DARK, when_dark), media_type="text/css")


@router.get("/usage")
def usage_page(request: Request, runtime: CurrentRuntime) -> Response:
    rows = usage_by_day(runtime, _DAYS)
    by_day, by_user, calls = Counter[str](), Counter[str | None](), Counter[str | None]()
    for row in rows:
        by_day[row.day] += row.prompt_tokens + row.completion_tokens
        by_user[row.subscription] += row.prompt_tokens + row.completion_tokens
        calls[row.subscription] += row.calls
    starts = [start_of_day(runtime, ago) for ago in reversed(range(_DAYS))]
    return page(
        request,
        "usage.html",
        llm=runtime.settings.llm,
        days=[(start, by_day[start.date().isoformat()]) for start in starts],
        users=[(name, calls[name], tokens) for name, tokens in by_user.most_common(_TOP)],
        calls=calls.total(),
        tokens=by_day.total(),
    )
