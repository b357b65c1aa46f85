"""Questions to the history and the web: ask, facts, discover and investigate.

Each checks its arguments at once, raising UsageError, and then gives `ResearchEvent`s that end
with one `result`. A failure of a model, a search or a page is in that result's `error_message`.
Closing the iterator stops the work. Without `trusted`, the caller is not the operator: no file is
read, and its URLs may reach only public addresses.
"""

from collections.abc import Sequence
from contextlib import closing
from datetime import date, datetime, time
from functools import partial
from typing import Any

from monitor.config.tokens import masked
from monitor.domain.errors import ConfigError, FetchError, MonitorError, UsageError
from monitor.domain.evidence import Evidence
from monitor.domain.threads import concurrently
from monitor.fetch.websearch import WebSearch
from monitor.history.period import ALWAYS
from monitor.history.watched import watchers
from monitor.llm.gateway import Gateway
from monitor.pipeline.topics import web_search
from monitor.research.answering import LINES, PIECES, answer
from monitor.research.discovery import Discovery
from monitor.research.events import Events, ResearchEvent, progress, warning
from monitor.research.facts import FactSearch
from monitor.research.inquiry import Asked, inquire, read_question
from monitor.research.investigation import Bounds, Investigation
from monitor.research.model import language_of
from monitor.research.recall import pages_about, recall
from monitor.research.saving import archive
from monitor.research.sources import check_source, read_source, read_url, visit_spacing
from monitor.research.subject import subject_in
from monitor.research.toolbox import Toolbox
from monitor.research.tools import Tool
from monitor.runtime.budget import StoredMeter
from monitor.runtime.runtime import Runtime
from monitor.text.sentences import tidy
from monitor.text.translation import Translator

__all__ = ["ResearchEvent", "ask", "discover", "facts", "investigate"]

LONGEST_QUERY = 2000
MOST_SOURCES = 100
_SOURCES_AT_ONCE = 8


def ask(
    runtime: Runtime,
    question: str,
    *,
    web: bool = False,
    since: datetime | date | None = None,
    subscription: str | None = None,
    reader: str | None = None,
) -> Events:
    """`reader` is the language to quote in, if neither the settings nor the question tell."""
    if since is not None and not isinstance(since, datetime):
        since = datetime.combine(since, time())
    question, search = checked_query(question), web_search(runtime) if web else None
    asked = read_question(runtime, question, since, subscription)
    return _ask(runtime, question, asked, search, _translator(runtime, question, reader))


def facts(runtime: Runtime, query: str, sources: Sequence[str], *, trusted: bool) -> Events:
    """Without sources, the documents are what the history has on the query."""
    query = checked_query(query)
    if len(sources) > MOST_SOURCES:
        raise UsageError(f"give at most {MOST_SOURCES} sources")
    for source in sources:
        check_source(runtime, source, trusted=trusted)
    return _facts(runtime, query, sources, trusted)


def discover(runtime: Runtime, query: str) -> Events:
    query = checked_query(query)
    return Discovery(
        query,
        web_search(runtime),
        partial(read_url, runtime, spacing=visit_spacing(runtime)),
        partial(archive, runtime),
        partial(watchers, runtime),
        _metered(runtime),
        language_of(query, runtime.settings.language),
    ).run()


def investigate(
    runtime: Runtime,
    question: str,
    *,
    trusted: bool,
    bounds: Bounds | None = None,
    tools: Sequence[Tool[..., Any]] = (),
) -> Events:
    typed, question, gateway = question, checked_query(question), _metered(runtime)
    if gateway is None:
        raise ConfigError("investigate needs a model: add `llm` to the configuration, or use ask")
    language = language_of(question, runtime.settings.language)
    run = Investigation(
        question, gateway, bounds or Bounds(), today=_now(runtime).date(), language=language
    )
    toolbox = Toolbox(runtime, tidy(typed), run.gateway, language, trusted=trusted)
    return run.run([*toolbox.tools(), *tools])


def checked_query(text: str) -> str:
    if len(text) > LONGEST_QUERY:
        raise UsageError(f"the question is longer than the limit of {LONGEST_QUERY:,} characters")
    if not tidy(text):
        raise UsageError("the question is empty")
    return masked(tidy(text))


def _ask(
    runtime: Runtime,
    question: str,
    asked: Asked,
    search: WebSearch | None,
    t: Translator,
) -> Events:
    yield progress("Searching the history")
    inquiry, errors = inquire(runtime, asked), []
    recalled = recall(runtime, inquiry, t, count=PIECES, lines=LINES)
    if search is not None:
        yield progress("Searching the web")
        try:
            hits = search(question)
        except FetchError as error:
            hits, errors = [], [str(error)]
        # The search has judged what they are about. One without a date may be of any time.
        hits = [hit for hit in hits if hit.at is None or hit.at in inquiry.period]
        sure = [hit for hit in hits if hit.at or inquiry.period == ALWAYS]
        recalled.evidence, recalled.total = _in_turns(recalled.evidence, sure)[:PIECES], None
        recalled.unsure = _in_turns(recalled.unsure, [hit for hit in hits if hit not in sure])
    language, now = language_of(question, runtime.settings.language), _now(runtime)
    gateway = _metered(runtime)
    yield from answer(
        question, inquiry, recalled, gateway, t, now=now, language=language, errors=errors
    )


def _in_turns(first: list[Evidence], second: list[Evidence]) -> list[Evidence]:
    ranked = [*enumerate(first), *enumerate(second)]
    return [piece for _, piece in sorted(ranked, key=lambda pair: pair[0])]


def _facts(runtime: Runtime, query: str, sources: Sequence[str], trusted: bool) -> Events:
    yield progress("Reading the sources" if sources else "Searching the history")
    errors, t = [], _translator(runtime, query, None)
    if sources:
        # One that cannot be read stays, empty, so that the others keep their numbers.
        documents = [Evidence(masked(source), "", "") for source in sources]
        calls = [partial(read_source, runtime, one, query, trusted=trusted) for one in sources]
        further: dict[int, list[Evidence]] = {}
        for at, outcome in concurrently(calls, workers=_SOURCES_AT_ONCE):
            if isinstance(outcome, MonitorError):
                errors.append(f"Could not read {documents[at].title}: {str(outcome).rstrip('.')}.")
            else:
                documents[at], *further[at] = outcome
        documents += [page for at in sorted(further) for page in further[at]]
        subject = subject_in(query)
    else:
        inquiry, gaps = inquire(runtime, read_question(runtime, query)), list[str]()
        documents, subject = pages_about(runtime, inquiry, t, gaps, PIECES), inquiry.subject
        yield from map(warning, gaps)
    language = language_of(query, runtime.settings.language)
    search = FactSearch(query, documents, language, subject=subject)
    with closing(search.run(_metered(runtime), errors)) as events:
        for event in events:
            if event.type == "result":
                event.data["documents"] = [one.reference(n) for n, one in enumerate(documents, 1)]
            yield event


def _translator(runtime: Runtime, question: str, reader: str | None) -> Translator:
    settings = runtime.settings
    return Translator(language_of(question, settings.language) or reader, settings.zone)


def _metered(runtime: Runtime) -> Gateway | None:
    return runtime.gateway and runtime.gateway.with_meter(StoredMeter(runtime))


def _now(runtime: Runtime) -> datetime:
    return runtime.clock.now().astimezone(runtime.settings.zone)
