"""Ask, facts, discover and investigate, shown as they go and kept for coming back to."""

import json
from collections.abc import AsyncIterator, Callable, Generator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import anyio
from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import StreamingResponse
from markupsafe import Markup
from pydantic import BaseModel
from starlette.concurrency import iterate_in_threadpool, run_in_threadpool

from monitor.config.secrets import redact
from monitor.domain.errors import MonitorError, UsageError
from monitor.history.watched import watchers
from monitor.research.steps import finished
from monitor.runtime.runtime import Runtime
from monitor.text.links import find_urls
from monitor.web import auth
from monitor.web.deps import CurrentRuntime, runtime_of
from monitor.web.pages.rendering import fragment, go_to, is_partial, link, page, translator_of
from monitor.web.pages.text import host_of
from monitor.web.site import site_of

if TYPE_CHECKING:
    from monitor.research.events import Events

router = APIRouter()

Mode = Literal["ask", "facts", "discover", "investigate"]
Event = tuple[str, dict[str, Any]]

_LASTING = ("warning", "step", "result", "failure")
_ENDINGS = ("result", "failure")


class Question(BaseModel):
    mode: Mode = "ask"
    q: str = ""
    web: bool = False
    sources: str = ""


@router.get("/research")
def research_page(
    request: Request, runtime: CurrentRuntime, mode: Mode = "ask", answer: str = ""
) -> Response:
    """Any site can link here, so this only shows what is kept, and starts nothing."""
    kept = site_of(request).answers.get(auth.login_of(request), answer)
    if kept is None:
        return _page(request, runtime, Question(mode=mode), [("gone", {})] if answer else [])
    events = list(kept.events)
    if not any(kind in _ENDINGS for kind, _ in events):
        events.append(("unfinished", {}))
    return _page(request, runtime, Question(**kept.asked), events)


@router.post("/research")
def run(request: Request, runtime: CurrentRuntime, asked: Annotated[Question, Form()]) -> Response:
    """A script gets a line of JSON for each event; a plain form is sent to the answer's page."""
    try:
        started = _start(runtime, asked, translator_of(request).language)
    except UsageError as error:
        if is_partial(request):
            raise
        return _page(request, runtime, asked, [_failure(error)], 422)
    answers = site_of(request).answers
    answer = answers.begin(auth.login_of(request), asked.model_dump())
    events = _kept(started, partial(answers.add, answer))
    address = link("/research", mode=asked.mode, answer=answer.id)
    if is_partial(request):
        # The header asks nginx to pass each line on at once.
        lines, headers = _lines(request, asked.mode, address, events), {"X-Accel-Buffering": "no"}
        return StreamingResponse(_sent(lines), headers=headers, media_type="application/x-ndjson")
    for _ in events:
        pass
    return go_to(address)


def _page(
    request: Request, runtime: Runtime, asked: Question, events: list[Event], status: int = 200
) -> Response:
    return page(
        request,
        "research.html",
        status,
        asked=asked,
        findings=Markup("".join(_html(request, asked.mode, *event) for event in events)),
        has_model=runtime.settings.llm is not None,
        has_search=runtime.settings.search is not None,
    )


def _start(runtime: Runtime, asked: Question, reader: str) -> "Events":
    from monitor.research import questions

    if asked.mode == "ask":
        return questions.ask(runtime, asked.q, web=asked.web, reader=reader)
    if asked.mode == "facts":
        sources = list(filter(None, map(str.strip, asked.sources.splitlines())))
        return questions.facts(runtime, asked.q, sources, trusted=False)
    if asked.mode == "discover":
        return questions.discover(runtime, asked.q)
    return questions.investigate(runtime, asked.q, trusted=False)


def _failure(error: MonitorError) -> Event:
    return "failure", {"message": redact(str(error))}


def _kept(events: "Events", keep: Callable[[Event], None]) -> Generator[Event, None, None]:
    with closing(events):
        try:
            for event in events:
                if event.type in _LASTING:
                    keep(event)
                yield event
        except MonitorError as error:
            keep(_failure(error))
            yield _failure(error)


def _lines(
    request: Request, mode: Mode, address: str, events: Generator[Event, None, None]
) -> Generator[dict[str, str], None, None]:
    yield {"type": "address", "address": address}
    written = ""
    with closing(events):
        for kind, data in events:
            if kind == "text":
                written += data["text"]
            shown = {"text": written} if kind == "text" else data
            if html := _html(request, mode, kind, shown).strip():
                yield {"type": kind, "html": html}


async def _sent(lines: Generator[dict[str, str], None, None]) -> AsyncIterator[str]:
    try:
        async for line in iterate_in_threadpool(lines):
            yield json.dumps(line) + "\n"
    finally:
        # A reader who leaves stops the work, and with it the spending.
        with anyio.CancelScope(shield=True):
            await run_in_threadpool(lines.close)


def _html(request: Request, mode: Mode, kind: str, data: dict[str, Any]) -> str:
    from monitor.text.markdown import as_html, so_far

    shown: dict[str, Any] = {}
    if kind == "text":
        shown["written"] = Markup(as_html(so_far(data["text"])))
    elif kind == "step":
        shown["call"] = finished(data)
    elif kind == "result" and mode == "discover":
        shown["watchers"] = watchers(runtime_of(request), (one["url"] for one in data["sources"]))
    elif kind == "result" and mode != "facts":
        shown["written"] = _answer(data)
    return fragment(request, "parts/finding.html", mode=mode, kind=kind, data=data, **shown)


def _answer(result: dict[str, Any]) -> Markup:
    from monitor.text.markdown import as_html

    answer = result.get("answer") or result.get("FinalAnswer") or ""
    cited = {one["index"] for one in result["references"]}
    if result["method"] != "extract":
        # Sentences with an address that the evidence lacks have been left out already.
        return Markup(as_html(answer, list(filter(host_of, find_urls(answer))), cited))
    references = {str(one["index"]): one for one in result["references"]}
    return Markup().join(_paragraph(one, references) for one in answer.split("\n\n"))


def _paragraph(text: str, references: dict[str, dict[str, Any]]) -> Markup:
    """Of an answer that is made of quotations. Their heading leads to the change or the capture."""
    head, *lines = text.split("\n- ")
    name, _, number = head.removesuffix("]").rpartition(" [")
    if not (source := references.get(number)):
        return Markup('<p class="literal">{}</p>').format(text)
    if source["change_id"]:
        name = Markup('<a href="/changes/{}">{}</a>').format(source["change_id"], name)
    elif source["snapshot_id"]:
        name = Markup('<a href="/snapshots/{}">{}</a>').format(source["snapshot_id"], name)
    return Markup(
        '<section class="quoted"><p>{0} <a href="#source-{1}">[{1}]</a></p>'
        "<blockquote>{2}</blockquote></section>"
    ).format(name, number, Markup().join(Markup("<p>{}</p>").format(line) for line in lines))
