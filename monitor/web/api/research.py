"""Questions to the history and the web. The caller is never taken for the operator."""

from datetime import date
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import Field

from monitor.web.api.shapes import Input, Output, Words
from monitor.web.api.streams import OR_AS_EVENTS, answer_with
from monitor.web.deps import CurrentRuntime

router = APIRouter(tags=["research"], responses=OR_AS_EVENTS)


class Question(Input):
    question: Words


class ScopedQuestion(Question):
    web: bool = Field(False, description="Search the web, too.")
    since: date | None = Field(None, ge=date(1970, 1, 1), lt=date(9999, 1, 1))
    subscription: Words | None = Field(None, description="A name.")


class Query(Input):
    query: Words


class QueryOfSources(Query):
    sources: list[Words] = Field([], description="URLs and subscriptions. Default: the history.")


class Reference(Output):
    index: int
    title: str
    url: str
    date: str | None
    change_id: int | None
    snapshot_id: int | None


class _Result(Output):
    method: str = Field(description="Who wrote it: `model`, `mixed` or `extract`.")
    error_message: str | None = Field(description="Null unless some of the work failed.")


class Answer(_Result):
    answer: str
    references: list[Reference]


class ExtractedItem(Output):
    query: str
    document_index: int
    extracted_info: str


class ExtractedOutput(_Result):
    result: list[ExtractedItem]
    has_result: bool
    documents: list[Reference]


class Ranked(Output):
    name: str
    reason: str
    urls: list[str]
    sites: int = Field(description="How many sites recommend it.")


class FoundSource(Output):
    title: str
    url: str
    feed: str | None
    chosen: bool = Field(description="Whether the ranking cites it.")
    watched: str | None = Field(description="The subscription that watches it already.")


class Discovery(_Result):
    queries: list[str]
    ranking: list[Ranked]
    sources: list[FoundSource]
    message: str | None = Field(description="Why the ranking is empty.")


class Investigation(_Result):
    steps: list[dict[str, Any]]
    FinalAnswer: str
    warning: str | None = Field(description="Null unless the answer rests on no source.")
    references: list[Reference]


@router.post("/ask", response_model=Answer)
def ask(runtime: CurrentRuntime, request: Request, body: ScopedQuestion) -> Response:
    from monitor.research import questions

    return answer_with(request, questions.ask(runtime, **dict(body)), Answer)


@router.post("/facts", response_model=ExtractedOutput)
def facts(runtime: CurrentRuntime, request: Request, body: QueryOfSources) -> Response:
    from monitor.research import questions

    events = questions.facts(runtime, body.query, body.sources, trusted=False)
    return answer_with(request, events, ExtractedOutput)


@router.post("/discover", response_model=Discovery)
def discover(runtime: CurrentRuntime, request: Request, body: Query) -> Response:
    from monitor.research import questions

    return answer_with(request, questions.discover(runtime, body.query), Discovery)


@router.post("/investigate", response_model=Investigation)
def investigate(runtime: CurrentRuntime, request: Request, body: Question) -> Response:
    from monitor.research import questions

    events = questions.investigate(runtime, body.question, trusted=False)
    return answer_with(request, events, Investigation)
