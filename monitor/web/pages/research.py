"""Ask, facts, discover and investigate, shown as they go."""

import json
import re
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

import anyio
from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import StreamingResponse
from markupsafe import Markup
from pydantic import BaseModel
from starlette.concurrency import iterate_in_threadpool, run_in_threadpool

from monitor.config.secrets import redact
from monitor.domain.errors import MonitorError, UsageError
from monitor.runtime.runtime import Runtime
from monitor.text.messages import worded
from monitor.web.deps import CurrentRuntime
from monitor.web.pages.evidence import relabelled
from monitor.web.pages.rendering import fragment, is_partial, page, translator_of

if TYPE_CHECKING:
    from monitor.research.events import Events

router = APIRouter()

Mode = Literal["ask", "facts", "discover", "investigate"]


class Question(BaseModel):
    mode: Mode = "ask"
    q: str = ""
    web: bool = False
    sources: str = ""


@router.get("/research")
def research_page(request: Request, runtime: CurrentRuntime, mode: Mode = "ask") -> Response:
    return _page(request, runtime, Question(mode=mode), "")


@router.post("/research")
def run(request: Request, runtime: CurrentRuntime, asked: Annotated[Question, Form()]) -> Response:
    """A script gets a line of JSON for each event; a plain form gets the page at the end."""
    try:
        events = _start(runtime, asked)
    except UsageError as error:
        if is_partial(request):
            raise
        html = _html(request, asked.mode, "failure", {"message": redact(str(error))})
        return _page(request, runtime, asked, Markup(html), 422)
    if is_partial(request):
        # The header asks nginx to pass each line on at once.
        lines, headers = _lines(request, asked.mode, events), {"X-Accel-Buffering": "no"}
        return StreamingResponse(lines, headers=headers, media_type="application/x-ndjson")
    lasting = (event for event in events if event.type in ("warning", "step", "result"))
    html = "".join(_html(request, asked.mode, *event) for event in lasting)
    return _page(request, runtime, asked, Markup(html))


def _page(
    request: Request, runtime: Runtime, asked: Question, findings: str, status: int = 200
) -> Response:
    return page(
        request,
        "research.html",
        status,
        asked=asked,
        findings=findings,
        has_model=runtime.settings.llm is not None,
        has_search=runtime.settings.search is not None,
    )


def _start(runtime: Runtime, asked: Question) -> "Events":
    from monitor.research import questions

    if asked.mode == "ask":
        return questions.ask(runtime, asked.q, web=asked.web)
    if asked.mode == "facts":
        sources = list(filter(None, map(str.strip, asked.sources.splitlines())))
        return questions.facts(runtime, asked.q, sources, trusted=False)
    if asked.mode == "discover":
        return questions.discover(runtime, asked.q)
    return questions.investigate(runtime, asked.q, trusted=False)


async def _lines(request: Request, mode: Mode, events: "Events") -> AsyncIterator[str]:
    def line(kind: str, data: dict[str, Any]) -> str:
        shown = data if kind == "text" else {"html": _html(request, mode, kind, data)}
        return json.dumps({"type": kind, **shown}) + "\n"

    try:
        async for event in iterate_in_threadpool(events):
            yield line(*event)
    except MonitorError as error:
        yield line("failure", {"message": redact(str(error))})
    finally:
        # A reader who leaves stops the work, and with it the spending.
        with anyio.CancelScope(shield=True):
            await run_in_threadpool(events.close)


def _html(request: Request, mode: Mode, kind: str, data: dict[str, Any]) -> str:
    answer = data.get("answer") or data.get("FinalAnswer") or ""
    if data.get("method") == "extract":
        # The line above the quotations is the service's own, and came in the question's language.
        t = translator_of(request)
        opening, newline, quotations = answer.partition("\n")
        answer = worded(t, opening) + newline + relabelled(t, quotations)
    # Text and the numbers that it cites, in turns.
    pieces = re.split(r"\[(\d{1,3})\]", answer)
    return fragment(request, "parts/finding.html", mode=mode, kind=kind, data=data, pieces=pieces)
