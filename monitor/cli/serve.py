"""Commands that keep running, and the migration before them."""

import logging
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import Config, TakeOver, config_file, is_set_up, opened_as_it_is
from monitor.cli.output import counted, say
from monitor.cli.process import log_with_times, stop_on_signals
from monitor.cli.setup import routing_notes
from monitor.domain.errors import UsageError, needs_extra

log = logging.getLogger(__name__)

DEFAULT_PORT = 8765


def serve(
    host: Annotated[str, typer.Option(help="Any but loopback needs a password.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = DEFAULT_PORT,
    allow_private: Annotated[
        bool,
        typer.Option(
            "--allow-private", help="Let what is set in the browser reach private addresses."
        ),
    ] = False,
    take_over: TakeOver = False,
    config: Config = None,
) -> None:
    """Run the service until it is stopped."""
    stopping = stop_on_signals()
    from monitor.domain.threads import wait_in_slices
    from monitor.web.service import running_service

    log_with_times()
    file = config_file(config, starts_afresh=True, allow_private=allow_private)
    with running_service(file, host, port, take_over=take_over) as service:
        runtime = service.scheduler.runtime
        entries = runtime.catalog.entries
        if not runtime.settings.has_file:
            folder = runtime.database.folder
            log.info("there is no %s; what you set in the browser is kept in %s", file.path, folder)
        log.info("watching %s; listening on %s", counted(len(entries), "subscription"), service.url)
        for note in routing_notes(runtime.settings, (one.subscription for one in entries.values())):
            log.warning("%s", note)
        service.announce_set_up()
        wait_in_slices(stopping.wait)
        log.info("stopping")


def mcp(
    folder: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Start in this folder: the one with monitor.yaml or monitor.db."
        ),
    ] = None,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Leave out the tools that write.")
    ] = False,
    allow_private: Annotated[
        bool, typer.Option("--allow-private", help="Let an agent's URLs reach private addresses.")
    ] = False,
    config: Config = None,
) -> None:
    """Serve an AI agent over the Model Context Protocol."""
    from contextlib import closing
    from importlib.util import find_spec

    from monitor.domain.threads import in_background, wait_in_slices

    if find_spec("mcp") is None:
        raise UsageError(needs_extra("this command", "mcp"))
    if folder is not None:
        try:
            os.chdir(folder.expanduser())
        except OSError as error:
            raise UsageError(f"cannot start in {folder}: {error.strerror}") from None
    elif not is_set_up(config):
        # A client chooses the folder, so a database that was made here would never be found.
        raise UsageError(
            f"there is no monitor.yaml or monitor.db in {Path.cwd()}; name their folder with"
            " --folder"
        )
    from monitor.mcp.access import Access
    from monitor.mcp.server import AgentServer

    file = config_file(config, starts_afresh=True, allow_private=allow_private)
    stopping = stop_on_signals()
    with closing(Access(file, opened_as_it_is)) as access:
        # On a thread, as no signal can end the SDK's wait for input.
        serving = in_background(AgentServer(access, read_only=read_only).run)
        serving.add_done_callback(lambda _: stopping.set())
        wait_in_slices(stopping.wait)
    if serving.done():
        serving.result()


def demo(
    folder: Annotated[
        Path | None, typer.Option(help="Where its files go. Default: a temporary folder.")
    ] = None,
) -> None:
    """See the service work on a bundled site."""
    from monitor.cli.demo import run_demo

    run_demo(folder, keep_serving=sys.stdout.isatty() and sys.stdin.isatty())


class Queue(StrEnum):
    checks = "checks"
    summaries = "summaries"
    deliveries = "deliveries"


def worker(
    queue: Annotated[
        list[Queue] | None, typer.Option(help="Take only this work; may be repeated.")
    ] = None,
    concurrency: Annotated[int, typer.Option(min=1, max=256, help="Processes.")] = 4,
    time_limit: Annotated[
        int | None,
        typer.Option(min=1, max=86400, metavar="SECONDS", help="Kill a task after this long."),
    ] = None,
    alive_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Touch it every 10 s, for a health check.")
    ] = None,
    config: Config = None,
) -> None:
    """Do the work that `serve` hands out when `broker` is set."""
    from monitor.runners.worker import run_worker

    log_with_times()
    raise typer.Exit(
        run_worker(
            config_file(config),
            queue or list(Queue),
            processes=concurrency,
            time_limit=time_limit,
            alive_file=alive_file,
        )
    )


def migrate(config: Config = None) -> None:
    """Create or upgrade the database's tables, and exit."""
    from monitor.pipeline.sync.tokens import mask_after_upgrade
    from monitor.runtime.runtime import open_runtime

    with open_runtime(config_file(config).load()) as runtime:
        mask_after_upgrade(runtime)
    say("The database is up to date.")
