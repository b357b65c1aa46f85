"""The command that writes a report."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import Config, Until, opened_to_look
from monitor.cli.output import counted, say
from monitor.domain.errors import UsageError


def report(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Default: all subscriptions.")
    ] = None,
    *,
    since: Annotated[str, typer.Option(metavar="D", help="A date, a time, or an age such as 90d.")],
    until: Until = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Ends in .html, .csv or .zip.")
    ],
    tag: Annotated[str | None, typer.Option(help="The subscriptions with this tag.")] = None,
    config: Config = None,
) -> None:
    """Write a period's changes, reviews and outages to one file."""
    from monitor.config.editing import replacing
    from monitor.history.inbox import InboxFilter
    from monitor.history.period import parse_period
    from monitor.history.report import plan_report
    from monitor.text.translation import Translator
    from monitor.web.pages.report.files import MEDIA_TYPES, write_report
    from monitor.web.pages.report.wording import limits_of

    kind = next((kind for kind in MEDIA_TYPES if output.suffix.lower() == f".{kind}"), None)
    if kind is None:
        raise UsageError(f"{output}: the name must end in .html, .csv or .zip")
    with opened_to_look(config) as runtime:
        t = Translator(runtime.settings.language, runtime.settings.zone)
        period = parse_period(since, until, now=runtime.clock.now(), zone=t.zone)
        planned = plan_report(runtime, InboxFilter(tag, period=period, names=tuple(names or ())))
        try:
            with replacing(output.resolve()) as file:
                write_report(runtime, planned, kind, t, file)
        except OSError as error:
            raise UsageError(f"cannot write {output}: {error.strerror}") from None
    for _, limit in limits_of(t, planned):
        say(limit)
    changes, gaps = counted(len(planned.heads), "change"), counted(len(planned.gaps), "period")
    say(f"Wrote {output}: {changes}, and {gaps} without checks.")
