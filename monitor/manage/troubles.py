"""What does not work right now, and keeps people from being told as they asked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from monitor.pipeline.deliver import receiver_of
from monitor.runtime.budget import model_target
from monitor.runtime.runtime import Runtime
from monitor.store.database import Transaction
from monitor.store.troubles import Failure, Target, Troubles


@dataclass(frozen=True, slots=True)
class Trouble:
    kind: Literal["file", "channel", "model"]
    name: str
    causes: Sequence[str]
    since: datetime | None = None
    recipients: Sequence[str] = ()
    """Of a mail channel: those that cannot be reached."""


def current_troubles(runtime: Runtime) -> list[Trouble]:
    """One for each channel and model that fails, unless it has been removed or replaced."""
    found: dict[Target, Trouble] = {}
    with runtime.database.read() as tx:
        for target, since, cause in _in_use(runtime, tx):
            whole = target._replace(recipient="")
            first = found.get(whole) or Trouble(target.kind, target.name, [cause], since)
            found[whole] = replace(
                first, recipients=[*first.recipients, *filter(None, [target.recipient])]
            )
    return list(found.values())


def clear_channel_trouble(runtime: Runtime, name: str) -> None:
    """For when a test message has reached all of its recipients. What waits is then sent now."""
    with runtime.database.write() as tx:
        tx.of(Troubles).end_for_channel(name)
        tx.deliveries.wake(name, runtime.clock.now())


def clear_model_trouble(runtime: Runtime) -> None:
    """For when the model, and its fallback if it has one, have passed a test."""
    with runtime.database.write() as tx:
        tx.of(Troubles).end_for_models()


def _in_use(runtime: Runtime, tx: Transaction) -> Iterator[Failure]:
    settings = runtime.settings
    for failure in tx.of(Troubles).recent(runtime.clock.now()):
        target = failure.target
        if target.kind == "model":
            is_used = target in _models(runtime)
        else:
            is_used = (
                target.name in settings.channels
                and target == receiver_of(settings, target.name, target.recipient)
                and not (
                    target.recipient and target.recipient in tx.channels.opted_out(target.name)
                )
            )
        if is_used:
            yield failure


def _models(runtime: Runtime) -> list[Target]:
    llm = runtime.settings.llm
    return [model_target(model) for model in (llm, llm and llm.fallback) if model]
