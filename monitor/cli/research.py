"""Commands that question the history and the web."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monitor.cli.options import (
    AsJson,
    Config,
    config_file,
    is_set_up,
    opened_for_research,
    opened_on_nothing,
    settings_if_any,
)
from monitor.cli.output import note, print_json, say
from monitor.domain.errors import MonitorError, UsageError

if TYPE_CHECKING:
    from monitor.research.events import Events
    from monitor.runtime.runtime import Runtime
    from monitor.text.translation import Translator


Question = Annotated[str | None, typer.Argument(help="Asked for on a terminal, if left out.")]


def ask(
    question: Question = None,
    web: Annotated[bool, typer.Option("--web", help="Search the web as well.")] = False,
    since: Annotated[
        str | None, typer.Option(help="A date such as 2026-01-31, or an age such as 7d.")
    ] = None,
    subscription: Annotated[str | None, typer.Option(help="Only this one's history.")] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Answer a question from the history, with references."""
    from monitor.history.period import parse_period
    from monitor.research import questions

    question = _given(question, "Question")
    with opened_for_research(config) as runtime:
        start = parse_period(since, None, now=runtime.clock.now(), zone=runtime.settings.zone).since
        events = questions.ask(runtime, question, web=web, since=start, subscription=subscription)
        t = _translator(runtime, question)
        result = _follow(events, t)
    if not as_json:
        _show_answer(result["answer"], result, t)
    _finish(result, as_json, t)


def facts(
    query: Question = None,
    sources: Annotated[
        list[str] | None,
        typer.Argument(help="Files, URLs or subscriptions. Default: the history."),
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Extract the facts that answer a query from documents."""
    from monitor.research import questions

    query = _given(query, "Query")
    with _opened_if_any(config) as runtime:
        events = questions.facts(runtime, query, sources or [], trusted=True)
        t = _translator(runtime, query)
        result = _follow(events, t, print_json if as_json else _show_fact)
    if not as_json and result["has_result"]:
        _say_if_quoted(result, t)
        cited = {item["document_index"] for item in result["result"]}
        _show_references([one for one in result["documents"] if one["index"] in cited], t)
    elif not as_json and not result["error_message"]:
        say(t.gettext("No fact in these sources answers the query."))
    _finish(result, as_json, t)


def discover(
    query: Question = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the pages read as text files.")
    ] = None,
    subscribe: Annotated[
        bool, typer.Option("--subscribe", help="Watch the pages of the ranking.")
    ] = False,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Search the web, and rank what the pages recommend."""
    from monitor.research import questions, saving

    query = _given(query, "Query")
    if save is not None and save.exists() and not save.is_dir():
        raise UsageError(f"--save: {save} is not a folder")
    with opened_for_research(config) as runtime:
        t = _translator(runtime, query)
        result = _follow(questions.discover(runtime, query), t)
        if as_json:
            print_json(result)
        else:
            _show_ranking(result, t)
        if save is not None:
            n = len(saving.save_pages(runtime, [one["url"] for one in result["sources"]], save))
            note(t.ngettext("Saved {n} page in {path}", "Saved {n} pages in {path}", n, path=save))
    if subscribe:
        for one in result["sources"]:
            if one["chosen"] and one["watched"]:
                note(t.gettext("Already watched: {url}", url=one["url"]))
        for name in saving.subscribe(config_file(config).path, result["sources"]):
            note(t.gettext("Subscribed to {name}", name=name))
    _finish(result, False, t)


def investigate(
    question: Question = None,
    max_steps: Annotated[int, typer.Option(min=1, max=100, help="Rounds of tool calls.")] = 10,
    timeout: Annotated[str, typer.Option(help="For the whole investigation.")] = "5m",
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Let the model search and read, step by step, until it can answer."""
    from monitor.research import questions
    from monitor.research.investigation import Bounds
    from monitor.text.messages import translated

    bounds = Bounds(max_steps, _duration(timeout, "--timeout").total_seconds())
    question = _given(question, "Question")
    with opened_for_research(config) as runtime:
        events = questions.investigate(runtime, question, trusted=True, bounds=bounds)
        t = _translator(runtime, question)
        result = _follow(events, t, partial(_show_step, t))
    if result["warning"]:
        # With the answer, so that a file that keeps the one has the other.
        (note if as_json else say)(translated(t, result["warning"]))
    if not as_json:
        _show_answer(result["FinalAnswer"], result, t)
    _finish(result, as_json, t)


def _given(text: str | None, label: str) -> str:
    if text is not None:
        # In an ASCII locale, the bytes of other characters arrive escaped.
        return text.encode(errors="surrogateescape").decode(errors="replace")
    if not sys.stdin.isatty():
        raise UsageError(f"give the {label.lower()} as an argument")
    return str(typer.prompt(label, err=True))


def _opened_if_any(config: Path | None) -> AbstractContextManager["Runtime"]:
    """Files and URLs can be read without an installation, and then leave no database behind."""
    if is_set_up(config):
        return opened_for_research(config)
    return opened_on_nothing(settings_if_any(config))


def _duration(text: str, option: str) -> timedelta:
    from monitor.config.times import parse_duration

    try:
        return parse_duration(text)
    except ValueError as error:
        raise UsageError(f"{option}: {error}") from None


def _follow(
    events: "Events", t: "Translator", show: Callable[[dict[str, Any]], None] | None = None
) -> dict[str, Any]:
    from monitor.cli.following import follow

    return follow(events, t, show)


def _finish(result: dict[str, Any], as_json: bool, t: "Translator") -> None:
    from monitor.text.messages import translated

    if as_json:
        print_json(result)
    if result["error_message"]:
        raise MonitorError(translated(t, result["error_message"]))


def _show_answer(text: str, result: dict[str, Any], t: "Translator") -> None:
    from monitor.cli.following import say_answer

    say_answer(text, result["method"])
    if result["references"] and result["method"] != "model":
        say("\n" + t.gettext("Quoted from the sources, or from the summaries of their changes."))
    _show_references(result["references"], t)


def _show_fact(item: dict[str, Any]) -> None:
    say(f"- {item['extracted_info']} [{item['document_index']}]")


def _show_step(t: "Translator", step: dict[str, Any]) -> None:
    from monitor.research.steps import finished
    from monitor.text.messages import translated

    if call := finished(step):
        doing, found = call
        count = t.ngettext("{n:,} result", "{n:,} results", len(found))
        if not found:
            count = t.gettext("nothing found")
        told = found[0] if found and isinstance(found[0], str) else count
        note(f"{translated(t, doing)} · {told}")


def _show_ranking(result: dict[str, Any], t: "Translator") -> None:
    watched = {one["url"]: one["watched"] for one in result["sources"]}
    for place, entry in enumerate(result["ranking"], 1):
        sites = t.ngettext("{n:,} site", "{n:,} sites", entry["sites"])
        say(f"{place}. {entry['name']} ({sites})")
        urls = (_with_watcher(url, watched[url], t) for url in entry["urls"])
        for line in filter(None, (entry["reason"], *urls)):
            say(f"   {line}")
    if result["ranking"]:
        _say_if_quoted(result, t)
    elif result["message"]:
        say(result["message"])


def _with_watcher(url: str, name: str | None, t: "Translator") -> str:
    if name == url:
        return t.gettext("{url} (watched)", url=url)
    return t.gettext("{url} (watched as {name})", url=url, name=name) if name else url


def _say_if_quoted(result: dict[str, Any], t: "Translator") -> None:
    if result["method"] == "extract":
        say(t.gettext("(Extracted from the sources, not written by a model.)"))
    elif result["method"] == "mixed":
        say(t.gettext("(Partly extracted from the sources, not written by a model.)"))


def _translator(runtime: "Runtime", question: str) -> "Translator":
    from monitor.research.model import language_of
    from monitor.text.translation import Translator

    return Translator(language_of(question, runtime.settings.language))


def _show_references(references: list[dict[str, Any]], t: "Translator") -> None:
    if references:
        say("\n" + t.gettext("References"))
    for one in references:
        parts = (f"[{one['index']}]", one["title"], one["date"] and f"({one['date']})", one["url"])
        say(" ".join(filter(None, parts)))


COMMANDS: dict[str, Callable[..., None]] = {
    "ask": ask,
    "facts": facts,
    "discover": discover,
    "investigate": investigate,
}
