"""The options that commands share, and the set-up that follows from them."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from monitor.domain.errors import StoreError

if TYPE_CHECKING:
    from monitor.config.settings import Settings
    from monitor.config.subscription import Subscription
    from monitor.runtime.config_file import ConfigFile
    from monitor.runtime.runtime import Runtime

log = logging.getLogger(__name__)

T = TypeVar("T")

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
CHANGED = 3
ExitCode = Annotated[
    bool,
    typer.Option("--exit-code", help=f"Exit with {CHANGED} on a change, if nothing failed."),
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


def config_file(
    option: Path | None, *, starts_afresh: bool = False, allow_private: bool = False
) -> "ConfigFile":
    """Only `serve` and `restore` start without a file. Other commands can then use the database.

    A file that was named must exist, except in a container, whose image names one.
    """
    from monitor.config.loader import config_path
    from monitor.config.settings import Settings
    from monitor.runtime.config_file import ConfigFile

    path = config_path(option)
    is_named = option or (os.environ.get("MONITOR_CONFIG") and not os.environ.get("MONITOR_DATA"))
    is_optional = not (is_named or path.exists()) and (
        starts_afresh or Settings().in_folder(path.parent).data_file("monitor.db").exists()
    )
    return ConfigFile(path, is_optional=is_optional, allow_private=allow_private)


def is_set_up(option: Path | None) -> bool:
    """Whether there is a file, one that should be there, or a database without one."""
    file = config_file(option)
    is_usual = option is None and file.path == Path("monitor.yaml")
    return not is_usual or file.path.exists() or file.is_optional


def settings_if_any(option: Path | None) -> "Settings":
    """For commands that work where nothing is set up."""
    from monitor.config.settings import Settings

    return config_file(option).load() if is_set_up(option) else Settings()


def with_stored(settings: "Settings") -> "Settings":
    """With the settings that were made on the web."""
    return _looked_up(settings, lambda runtime: runtime.settings, settings)


def with_all_stored(settings: "Settings") -> tuple["Settings", list["Subscription"]]:
    """`with_stored`, and the subscriptions that were added on the web."""

    def read(runtime: "Runtime") -> tuple["Settings", list["Subscription"]]:
        stored = (one.subscription for one in runtime.catalog.entries.values() if one.stored)
        return runtime.settings, [own for own in stored if own.name not in runtime.catalog.in_file]

    return _looked_up(settings, read, (settings, list["Subscription"]()))


def _looked_up(settings: "Settings", read: Callable[["Runtime"], T], otherwise: T) -> T:
    """For commands that are of use without a database, and make none."""
    from monitor.runtime.runtime import open_runtime
    from monitor.store.database import Use
    from monitor.store.engine import NoDatabaseError

    try:
        with open_runtime(settings, use=Use.LOOK) as runtime:
            return read(runtime)
    except NoDatabaseError:
        return otherwise
    except StoreError as error:
        log.warning("what was added on the web is left out: %s", error)
        return otherwise


@contextmanager
def opened_to_run(option: Path | None, *, take_over: bool = False) -> Iterator["Runtime"]:
    """The configuration and its database, in line with each other."""
    settings = config_file(option).load()

    from monitor.pipeline.sync.file import follow_file
    from monitor.runtime.runtime import open_runtime

    with open_runtime(settings) as runtime:
        follow_file(runtime, take_over=take_over)
        yield runtime.refreshed()


def opened_to_look(option: Path | None) -> AbstractContextManager["Runtime"]:
    return opened_as_it_is(config_file(option).load())


@contextmanager
def opened_as_it_is(settings: "Settings") -> Iterator["Runtime"]:
    """The database cannot be written. Where there is none yet, an empty one stands in."""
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
