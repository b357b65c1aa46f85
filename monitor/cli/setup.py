"""Commands that write and try the configuration."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.options import Config, Exclude, Select, config_file, with_all_stored, with_stored
from monitor.cli.output import counted, say
from monitor.domain.clock import SystemClock
from monitor.domain.errors import MonitorError

if TYPE_CHECKING:
    from monitor.config.settings import Settings
    from monitor.config.subscription import Subscription


def init(config: Config = None) -> None:
    """Write a starter configuration file."""
    from monitor.config.editing import write_starter

    path = config_file(config).path
    write_starter(path)
    say(f"Wrote {path}. Next: `monitor add URL`, then `monitor serve`.")


def add(
    url: str,
    site: Annotated[bool, typer.Option("--site", help="Watch every page under the URL.")] = False,
    name: Annotated[str | None, typer.Option(help="Default: the URL.")] = None,
    every: Annotated[str | None, typer.Option(help="Such as 30m. Default: 1h; a site, 1d.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="A tag, for routing.")] = None,
    notify: Annotated[list[str] | None, typer.Option(help="A channel. Default: all.")] = None,
    goal: Annotated[str | None, typer.Option(help="Which changes matter, in plain words.")] = None,
    select: Select = None,
    exclude: Exclude = None,
    keyword: Annotated[
        list[str] | None, typer.Option(help="Report only what holds one of these.")
    ] = None,
    exclude_keyword: Annotated[
        list[str] | None, typer.Option(help="Do not report what holds this word.")
    ] = None,
    config: Config = None,
) -> None:
    """Add a page or a site to the configuration file."""
    from monitor.config.editing import add_subscriptions
    from monitor.runtime.config_file import rule_problems

    keys = {"name": name, "site" if site else "url": url, "every": every, "tags": tag}
    keys |= {"notify": notify, "goal": goal, "select": select, "exclude": exclude}
    keys |= {"keywords": keyword, "exclude_keywords": exclude_keyword}
    path = config_file(config).path
    entry = {key: value for key, value in keys.items() if value}
    added = add_subscriptions(path, [entry], check=rule_problems)
    already = f"That is in {path} already, and was left as it is. Edit the file to change it."
    say(f"Added {added[0]} to {path}." if added else already)


def validate(
    live: Annotated[
        bool, typer.Option("--live", help="Also ask the model, and send each channel a test.")
    ] = False,
    config: Config = None,
) -> None:
    """Check the configuration file."""
    file = config_file(config)
    settings = file.load()
    for own in settings.subscriptions:
        own.authorities(settings.folder)
    subscriptions = counted(len(settings.subscriptions), "subscription")
    channels = len(settings.channels)
    if settings.has_file:
        say(f"{file.path} is valid: {subscriptions}, {counted(channels, 'channel')}.")
    else:
        say(f"There is no {file.path}, and none is needed.")
    settings, stored = with_all_stored(settings)
    more = {"more subscription": len(stored), "more channel": len(settings.channels) - channels}
    if held := [counted(count, noun) for noun, count in more.items() if count]:
        say(f"The database holds {' and '.join(held)}, added on the web.")
    everything = [*settings.subscriptions, *stored]
    if settings.llm is None and any(own.goal or own.follow_links for own in everything):
        say("Note: `goal` and `follow_links` do nothing without an `llm` section.")
    for note in routing_notes(settings, everything):
        say(f"Note: {note}")
    if not live:
        return
    from monitor.manage.channels import send_test_message
    from monitor.runtime.runtime import open_gateway

    clock = SystemClock()
    tests: dict[str, Callable[[], None]] = {}
    if gateway := open_gateway(settings, clock):
        tests["model"] = gateway.probe
    for name in settings.channels:
        tests[f"channel {name}"] = partial(send_test_message, settings, name, clock)
    passed = [_passes(label, test) for label, test in tests.items()]
    if not all(passed):
        raise typer.Exit(1)


def routing_notes(settings: "Settings", subscriptions: Iterable["Subscription"]) -> Iterator[str]:
    """A mistyped tag is valid, and would silence a subscription without a word."""
    from monitor.pipeline.routing import channels_for

    for own in subscriptions:
        channels = channels_for(settings, own)
        if settings.channels and own.notify is None and not channels:
            yield f"{own.name} shares a tag with no channel, so nobody is told of its changes."
        for name in channels:
            if name not in settings.channels:
                yield f"{own.name} notifies {name}, which is not a channel."


def _passes(label: str, test: Callable[[], None]) -> bool:
    from monitor.config.secrets import redact

    try:
        test()
    except MonitorError as error:
        say(f"{label}: failed: {redact(str(error))}")
        return False
    say(f"{label}: ok")
    return True


def try_channel(name: str, config: Config = None) -> None:
    """Send a channel a realistic test message."""
    from monitor.manage.channels import send_test_message

    send_test_message(with_stored(config_file(config).load()), name, SystemClock())
    say(f"Sent a test message to {name}.")


def password(config: Config = None) -> None:
    """Set the web pages' password, as when it was forgotten."""
    from monitor.manage.logins import set_password
    from monitor.runtime.runtime import open_runtime
    from monitor.store.database import Use

    settings = config_file(config).load()
    if sys.stdin.isatty():
        new = typer.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        new = sys.stdin.readline()
    with open_runtime(settings, use=Use.RESEARCH) as runtime:
        set_password(runtime, new)
    say("The password is set. Everyone must log in again.")
