"""Commands that do the service's work once, and exit."""

import logging
import signal
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.options import (
    CHANGED,
    AsJson,
    Config,
    ExitCode,
    TakeOver,
    opened_to_look,
    opened_to_run,
)
from monitor.cli.output import counted, print_json, say
from monitor.domain.errors import UsageError

if TYPE_CHECKING:
    from monitor.domain.changes import CheckResult
    from monitor.domain.summary import Summary
    from monitor.pipeline.deliver import Attempt
    from monitor.runners.sweep import Sweep
    from monitor.runtime.runtime import Runtime

log = logging.getLogger(__name__)

_LONG_SWEEP = 5


def check(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Default: all but the paused.")
    ] = None,
    due: Annotated[bool, typer.Option("--due", help="Do only what is due; for cron.")] = False,
    exit_code: ExitCode = False,
    as_json: AsJson = False,
    take_over: TakeOver = False,
    config: Config = None,
) -> None:
    """Check now, and send what is owed."""
    from monitor.history.as_json import check_json
    from monitor.history.log import one_change, subscriptions_to_check
    from monitor.runners.sweep import Sweep

    _hand_back_work_on_sigterm()
    statuses: Counter[str] = Counter()
    of_pages: list[CheckResult] = []
    with opened_to_run(config, take_over=take_over) as runtime:
        chosen = subscriptions_to_check(runtime, names or [], due_only=due)
        if not runtime.catalog.entries:
            log.info("There are no subscriptions yet. Add one with `monitor add URL`.")
        sweep = Sweep(runtime, due_only=due)
        has_sites = any(state.standing for state in chosen)
        with _progress(None if has_sites else len(chosen), as_json) as advance:

            def report(result: "CheckResult", summary: "Summary | None") -> None:
                statuses[result.status] += 1
                if as_json:
                    print_json(check_json(result, summary))
                elif result.error or not result.is_page:
                    from monitor.cli.show import show_result

                    show_result(result, summary)
                elif result.status not in ("baseline", "unchanged"):
                    of_pages.append(result)
                advance()

            sweep.run(chosen, report)
            # A script that goes by the status would otherwise never hear of these.
            for change_id in sweep.left_over if exit_code else ():
                item = one_change(runtime, change_id)
                report(item.result, item.summary)
        if of_pages:
            _show_by_story(runtime, of_pages)
    if statuses and (len(chosen) > 1 or has_sites) and not as_json:
        log.info("%s", ", ".join(f"{count} {status}" for status, count in statuses.most_common()))
    finish_sweep(sweep)
    if exit_code and statuses["changed"]:
        raise typer.Exit(CHANGED)


def _show_by_story(runtime: "Runtime", results: list["CheckResult"]) -> None:
    from monitor.cli.show import show_result
    from monitor.history.stories import entries_of

    now = runtime.clock.now()
    for entry in entries_of(runtime, [(now, result) for result in results]):
        show_result(entry.result, entry.summary, page_count=entry.page_count)


def digest(
    preview: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Only write the first digest channel's HTML here."),
    ] = None,
    channel: Annotated[str | None, typer.Option(metavar="NAME", help="Only this one.")] = None,
    config: Config = None,
) -> None:
    """Send each digest channel what it has pending."""
    from monitor.pipeline.digest import chosen_digest_channels, compose_now
    from monitor.runners.sweep import Sweep

    if preview is not None:
        with opened_to_look(config) as runtime:
            _write_preview(runtime, chosen_digest_channels(runtime.settings, channel), preview)
        return
    _hand_back_work_on_sigterm()
    with opened_to_run(config) as runtime:
        names = chosen_digest_channels(runtime.settings, channel)
        if not names:
            log.info('No channel is a digest. Give one a time, such as `digest: "08:00"`.')
        for name in names:
            composed = compose_now(runtime, name)
            holds = counted(len(composed.changes), "change") if composed else "nothing new"
            if composed and composed.doubt_count:
                holds += f", {counted(composed.doubt_count, 'doubtful spot')}"
            say(f"{name}: {holds}")
        sweep = Sweep(runtime)
        sweep.send(channels=names)
    finish_sweep(sweep)


def _write_preview(runtime: "Runtime", names: list[str], path: Path) -> None:
    from monitor.history.digest import preview_digest

    html = preview_digest(runtime, names[0] if names else None)
    try:
        path.write_text(html, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    say(f"Wrote {path}")


def finish_sweep(sweep: "Sweep") -> None:
    """Say how the deliveries went, and exit with 1 if any work failed."""
    sent = sum(attempt.outcome == "sent" for attempt in sweep.attempts)
    if sent:
        log.info("sent %s", counted(sent, "message"))
    alike: dict[object, list[Attempt]] = defaultdict(list)
    for one in sweep.attempts:
        if one.outcome != "sent":
            alike[one.delivery.channel, one.delivery.recipient, one.outcome, one.error].append(one)
    for first, *others in alike.values():
        more = f" (and {len(others)} more like it; see `monitor deliveries`)" if others else ""
        log.log(logging.WARNING if first.went_wrong else logging.INFO, "%s%s", first, more)
    if sweep.went_wrong:
        raise typer.Exit(1)


def _hand_back_work_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))


@contextmanager
def _progress(total: int | None, as_json: bool) -> Iterator[Callable[[], None]]:
    is_short = total is not None and total < _LONG_SWEEP
    if is_short or not sys.stderr.isatty() or (as_json and sys.stdout.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    from monitor.cli.show import console

    with Progress(
        "Checking",
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        # Results on the same terminal stay clear of the bar only if one console draws both.
        console=console() if sys.stdout.isatty() else Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        task = progress.add_task("", total=total)
        yield lambda: progress.advance(task)
