"""The list of commands."""

from collections.abc import Callable
from typing import Annotated

import typer

from monitor.cli import check, data, files, importing, records, report, research, serve, setup
from monitor.cli.options import Config

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

COMMANDS: dict[str, Callable[..., None]] = {
    "init": setup.init,
    "add": setup.add,
    "import": importing.import_,
    "export": data.export,
    "validate": setup.validate,
    "test-channel": setup.try_channel,
    "password": setup.password,
    "serve": serve.serve,
    "worker": serve.worker,
    "mcp": serve.mcp,
    "migrate": serve.migrate,
    "check": check.check,
    "digest": check.digest,
    "list": records.list_,
    "history": records.history,
    "report": report.report,
    "show": records.show,
    "deliveries": records.deliveries,
    "usage": records.usage,
    **research.COMMANDS,
    "preview": files.preview,
    "diff": files.diff,
    "summarize": files.summarize,
    "backup": data.backup,
    "restore": data.restore,
    "demo": serve.demo,
}
for name, command in COMMANDS.items():
    app.command(name)(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"monitor {version('subscription-monitor')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    config: Config = None,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Watch web pages, and be told what changed in plain words, with links."""
    if config is not None:
        context.default_map = {name: {"config": config} for name in COMMANDS}
