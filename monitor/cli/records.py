"""Commands that show what the database holds."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, astuple, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.check import finish_sweep
from monitor.cli.options import AsJson, Config, Limit, Since, Until, opened_to_look, opened_to_run
from monitor.cli.output import counted, print_json, say, write_bytes
from monitor.domain.errors import UsageError

log = logging.getLogger(__name__)

if TYPE_CHECKING:
    from monitor.domain.events import StoryPage
    from monitor.history.sites import Crawl

_LARGEST_ID = 2**63 - 1


class State(StrEnum):
    pending = "pending"
    sent = "sent"
    failed = "failed"
    cancelled = "cancelled"


def list_(
    removed: Annotated[bool, typer.Option("--all", help="Include removed ones.")] = False,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Show the subscriptions and their health."""
    from monitor.cli.show import badge, table, when
    from monitor.history.as_json import subscription_condition, subscription_json
    from monitor.history.log import subscriptions_as_configured
    from monitor.history.sites import crawls

    with opened_to_look(config) as runtime:
        states = [one for one in subscriptions_as_configured(runtime) if one.active or removed]
        zone, sites = runtime.settings.zone, crawls(runtime, states)
    if as_json:
        for state in states:
            print_json(subscription_json(state, sites.get(state.name)))
    elif not states:
        say("There are no subscriptions yet. Add one with `monitor add URL`.")
    else:
        table(
            ["State", "Checked", "Next", "Name"],
            (
                [
                    badge(subscription_condition(state)),
                    when(state.checked_at, zone),
                    when(state.due_at, zone),
                    state.name,
                ]
                for state in states
            ),
            (
                _joined(None if s.url == s.name else s.url, _of_site(sites.get(s.name)), s.error)
                for s in states
            ),
        )


def _of_site(crawl: "Crawl | None") -> str | None:
    if crawl is None:
        return None
    pages = counted(crawl.watched, "page")
    if crawl.first_crawl:
        return f"site, first crawl not finished: {pages} found so far"
    return f"site, {pages}" + (": at max_pages, and more were found" if crawl.at_max_pages else "")


def history(
    name: Annotated[str | None, typer.Argument(help="One subscription, even if removed.")] = None,
    ignored: Annotated[
        bool, typer.Option("--ignored", help="Show what was ignored as noise, and why.")
    ] = False,
    doubtful: Annotated[
        bool, typer.Option("--doubtful", help="Show what was set aside on a guess.")
    ] = False,
    change: Annotated[
        int | None, typer.Option(metavar="ID", min=1, max=_LARGEST_ID, help="One change, whole.")
    ] = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 20,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Show past changes and failures, newest first."""
    from monitor.cli.show import show_ignored, show_pages, show_result, when
    from monitor.history import log as records
    from monitor.history import stories
    from monitor.history.as_json import history_json
    from monitor.history.period import parse_period

    with opened_to_look(config) as runtime:
        zone = runtime.settings.zone
        period = parse_period(since, until, now=runtime.clock.now(), zone=zone)
        pages: Sequence[StoryPage] = ()
        if change is not None:
            item, pages = stories.whole_change(runtime, change)
            items = [item]
        elif (state := records.find_as_configured(runtime, name) if name else None) or not name:
            own = state.name if state else None
            if as_json or ignored or doubtful:
                items = records.history(
                    runtime, own, limit + 1, ignored=ignored, doubtful=doubtful, period=period
                )
            else:
                items = stories.latest_entries(runtime, own, limit + 1, period)
        else:
            items = []
    if (since or until) and len(items) > limit:
        log.warning("only the newest %d of this period are shown; raise --limit for more", limit)
    if not items and not as_json:
        nothing = "Nothing has been ignored." if ignored else "Nothing has been recorded yet."
        nothing = "Nothing is doubtful." if doubtful else nothing
        say("There is nothing to show for this period." if since or until else nothing)
    for item in items[:limit]:
        prefix = f"{when(item.at, zone)}  "
        if as_json:
            print_json(history_json(item))
            continue
        if ignored or doubtful:
            show_result(replace(item.result, changes=()), None, prefix=prefix)
        else:
            whole, count = change is not None, item.page_count
            show_result(item.result, item.summary, prefix=prefix, whole=whole, page_count=count)
        if ignored or doubtful or change is not None:
            show_ignored(one for one in item.result.ignored if one.doubtful or not doubtful)
        if pages:
            show_pages(pages)


def show(
    name: Annotated[str, typer.Argument(help="A subscription, even if removed.")],
    url: Annotated[
        str | None, typer.Option(metavar="U", help="For a site: the page's address or path.")
    ] = None,
    at: Annotated[
        str, typer.Option(metavar="D", help="A date, which means its end, a time, or 7d.")
    ] = "now",
    raw: Annotated[bool, typer.Option("--raw", help="Write the stored bytes.")] = False,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Show a page as it stood at some time."""
    from monitor.history import archive
    from monitor.history.as_json import version_json
    from monitor.history.log import find_as_configured
    from monitor.history.period import parse_moment
    from monitor.text.translation import Translator

    if raw and as_json:
        raise UsageError("give either --raw or --json")
    with opened_to_look(config) as runtime:
        t = Translator("en", runtime.settings.zone)
        moment = parse_moment(at, now=runtime.clock.now(), zone=t.zone)
        if (state := find_as_configured(runtime, name)) is None:
            raise UsageError("this subscription has not been checked yet")
        page = archive.find_page(runtime, state, url)
        version, capture = archive.capture_at(runtime, page, moment)
        text = "" if raw else archive.read_text(runtime, page, capture)
        that_day = archive.changes_on_the_day(runtime, page, moment)
    proves = archive.what_it_proves(version, t)
    if version.is_uncertain and (raw or as_json):
        log.warning("%s", proves)
    if raw:
        write_bytes(capture.body)
    elif as_json:
        print_json(version_json(version, capture, text))
    else:
        say(f"{capture.url}\nCaptured {t.exact_time(capture.captured_at)}. {proves}")
        if that_day:
            changes = ", ".join(f"{t.clock(one.at)} (change {one.id})" for one in that_day)
            say(f"The page changed on this day: {changes}.")
        text = text or f"A file of {len(capture.body):,} bytes with no text; --raw writes it."
        say(f"SHA-256 {capture.sha256}\n\n{text}")


def deliveries(
    ids: Annotated[
        list[int] | None,
        typer.Argument(metavar="[ID]...", min=1, max=_LARGEST_ID, help="With --retry: only these."),
    ] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Send the failed ones again.")] = False,
    state: Annotated[State | None, typer.Option(help="Show only those in this state.")] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Show the outbox, or retry what failed."""
    from monitor.cli.show import badge, table, when
    from monitor.history.as_json import delivery_json
    from monitor.manage.channels import list_deliveries, revive
    from monitor.runners.sweep import Sweep

    if ids and not retry:
        raise UsageError("to send those deliveries again, add --retry")
    with (opened_to_run if retry else opened_to_look)(config) as runtime:
        zone, sweep = runtime.settings.zone, Sweep(runtime)
        if retry:
            revived = {delivery.id for delivery in revive(runtime, ids or [])}
            sweep.send(ids=revived)
            rows = list_deliveries(runtime, ids=revived)
        else:
            rows = list_deliveries(runtime, limit=limit, state=state.value if state else None)
    if as_json:
        for row in rows:
            print_json(delivery_json(row))
    elif not rows:
        say("No delivery has failed." if retry else "There are no deliveries to show.")
    else:
        table(
            ["ID", "State", "Created", "Channel", "Message"],
            (
                [
                    row.id,
                    badge(row.state),
                    when(row.created_at, zone),
                    row.channel,
                    _joined(row.event_type, row.subject or row.recipient),
                ]
                for row in rows
            ),
            (
                _joined(
                    row.subject and row.recipient and f"to {row.recipient}",
                    f"next try {when(row.due_at, zone)}" if row.due_at else None,
                    row.error,
                )
                for row in rows
            ),
        )
    finish_sweep(sweep)


def usage(
    days: Annotated[int, typer.Option(min=1, max=36_500, help="How many days back.")] = 30,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Show the model's token use."""
    from monitor.cli.show import table
    from monitor.history.figures import usage_by_day
    from monitor.runtime.budget import StoredMeter

    with opened_to_look(config) as runtime:
        rows, today = usage_by_day(runtime, days), StoredMeter(runtime).spent_today()
        budget = runtime.settings.llm and runtime.settings.llm.daily_token_budget
    if as_json:
        for row in rows:
            print_json(asdict(row))
        return
    if rows:
        headers = ["Day", "Model", "Subscription", "Calls", "Prompt tokens", "Reply tokens"]
        table(headers, map(astuple, rows))
    say(f"Today: {counted(today, 'token')}" + (f" of a budget of {budget}" if budget else ""))


def _joined(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))
