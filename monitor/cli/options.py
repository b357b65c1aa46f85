"""The options that commands share, and the set-up that follows from them."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.domain.errors import StoreError

if TYPE_CHECKING:
    from monitor.config.settings import Settings
    from monitor.config.subscription import Subscription
    from monitor.runtime.config_file import ConfigFile
    from monitor.runtime.runtime import Runtime

log = logging.getLogger(__name__)

Config = Annotated[
    Path | None,
    typer.Option(
        "--config",
        "-c",
        metavar="FILE",
        help="The configuration file. Default: $MONITOR_CONFIG, else ./monitor.yaml.",
    ),
]
TakeOver = Annotated[
    bool,
    typer.Option("--take-over", help="Use the database even if it is run with another file."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Limit = Annotated[int, typer.Option(min=1, max=10**9, help="The most entries to show.")]
Since = Annotated[
    str | None, typer.Option(metavar="D", help="From this date or time, or an age such as 7d.")
]
Until = Annotated[
    str | None, typer.Option(metavar="D", help="Up to this one. A date counts to its end.")
]
Select = Annotated[
    list[str] | None, typer.Option(help="Watch only this part: CSS, XPath or JSONPath.")
]
Exclude = Annotated[list[str] | None, typer.Option(help="Leave this part out.")]


def config_file(option: Path | None) -> "ConfigFile":
    from monitor.config.loader import config_path
    from monitor.runtime.config_file import ConfigFile

    return ConfigFile(config_path(option))


def settings_if_any(option: Path | None) -> "Settings":
    """For commands that work without a file. One that was named must still exist."""
    from monitor.config.settings import Settings

    file = config_file(option)
    if option is None and file.path == Path("monitor.yaml") and not file.path.exists():
        return Settings()
    return file.load()


def stored_subscriptions(settings: "Settings") -> list["Subscription"]:
    """Those added on the web, for commands that are of use without a database, and make none."""
    from monitor.runtime.runtime import open_runtime
    from monitor.store.database import Use
    from monitor.store.engine import NoDatabaseError

    try:
        with open_runtime(settings, use=Use.LOOK) as runtime:
            entries = runtime.catalog.entries.values()
            stored = [entry.subscription for entry in entries if entry.stored]
            return [own for own in stored if own.name not in runtime.catalog.in_file]
    except NoDatabaseError:
        return []
    except StoreError as error:
        log.warning("subscriptions added on the web are left out: %s", error)
        return []


@contextmanager
def opened_to_run(option: Path | None, *, take_over: bool = False) -> Iterator["Runtime"]:
    """The configuration and its database, in line with each other."""
    settings = config_file(option).load()

    from monitor.pipeline.sync.file import follow_file
    from monitor.runtime.runtime import open_runtime

    with open_runtime(settings) as runtime:
        follow_file(runtime, take_over=take_over)
        yield runtime


@contextmanager
def opened_to_look(option: Path | None) -> Iterator["Runtime"]:
    """The database as it is. Where there is none yet, an empty one stands in."""
    settings = config_file(option).load()

    from monitor.runtime.runtime import open_runtime
    from monitor.store.database import Use
    from monitor.store.engine import NoDatabaseError

    with ExitStack() as stack:
        try:
            runtime = stack.enter_context(open_runtime(settings, use=Use.LOOK))
        except NoDatabaseError as error:
            log.warning("%s", error)
            runtime = stack.enter_context(opened_on_nothing(settings))
        yield runtime


@contextmanager
def opened_for_research(option: Path | None) -> Iterator["Runtime"]:
    from monitor.runtime.runtime import open_runtime
    from monitor.store.database import Use

    with open_runtime(config_file(option).load(), use=Use.RESEARCH) as runtime:
        yield runtime


@contextmanager
def opened_on_nothing(settings: "Settings") -> Iterator["Runtime"]:
    """With an empty database that is thrown away afterwards."""
    from monitor.config.secrets import EnvText
    from monitor.runtime.runtime import open_runtime

    with TemporaryDirectory() as folder:
        database = EnvText(f"sqlite:///{Path(folder, 'empty.db')}")
        with open_runtime(settings.model_copy(update={"database": database})) as runtime:
            yield runtime
