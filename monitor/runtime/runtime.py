"""What every use case works with: one version of the settings, the database and the clients."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from monitor.config.settings import Settings
from monitor.domain.clock import Clock, SystemClock
from monitor.runtime.catalog import Catalog
from monitor.runtime.leases import LeaseKeeper
from monitor.runtime.spacing import HostSpacing
from monitor.runtime.stored import Stored, merged, read_stored
from monitor.runtime.vault import unseal
from monitor.store.database import Database, Transaction, Use

if TYPE_CHECKING:
    from monitor.fetch.fetcher import Fetcher
    from monitor.llm.gateway import Gateway
    from monitor.notify.channel import Channel


class _Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T", bound=_Closable)


class Resources:
    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._made:
                self._made[key] = make()
            resource: T = self._made[key]
        return resource

    def close(self) -> None:
        with self._lock:
            while self._made:
                self._made.popitem()[1].close()


@dataclass
class Runtime:
    file_settings: Settings
    database: Database
    clock: Clock
    leases: LeaseKeeper
    spacing: HostSpacing
    resources: Resources = field(default_factory=Resources)
    stored: tuple[Stored, ...] = ()

    @cached_property
    def settings(self) -> Settings:
        """The file's, and beneath them those that were made in the browser."""
        return merged(self.file_settings, self.stored)

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.settings, self.database, partial(unseal, self.settings))

    @cached_property
    def fetcher(self) -> Fetcher:
        settings = self.settings
        return self.resources.get(settings.fetch, lambda: open_fetcher(settings, self.clock))

    @cached_property
    def gateway(self) -> Gateway | None:
        # Threads must share what it learns, and from Python 3.12 cached_property takes no lock.
        opened = open_gateway(self.settings, self.clock)
        first: Gateway | None = vars(self).setdefault("gateway", opened)
        return first

    def channel(self, name: str) -> Channel:
        from monitor.notify.registry import open_channel

        return open_channel(self.settings.channels[name], self.settings.smtp, self.clock)

    def reconfigured(self, settings: Settings) -> Runtime:
        """The runtime for a new version of the file. Work under way keeps this one."""
        self.spacing.delay = settings.fetch.per_host_delay
        return replace(self, file_settings=settings)

    def refreshed(self, tx: Transaction | None = None) -> Runtime:
        """The runtime for the stored settings as they are now: this one, if they are the same."""
        with nullcontext(tx) if tx else self.database.read() as reading:
            stored = read_stored(self.file_settings, reading)
        return self if stored == self.stored else replace(self, stored=stored)


def open_fetcher(settings: Settings, clock: Clock) -> Fetcher:
    from monitor.fetch.fetcher import Fetcher

    fetch = settings.fetch
    return Fetcher(
        timeout=fetch.timeout.total_seconds(),
        max_size=fetch.max_size,
        allow_private=fetch.allow_private,
        user_agent=fetch.user_agent and fetch.user_agent.resolve(),
        proxy=fetch.proxy and fetch.proxy.resolve(),
        clock=clock,
    )


def open_gateway(settings: Settings, clock: Clock) -> Gateway | None:
    if settings.llm is None:
        return None
    from monitor.llm.gateway import Gateway

    return Gateway.from_settings(settings.llm, clock)


@contextmanager
def open_runtime(
    settings: Settings, clock: Clock | None = None, use: Use = Use.RUN
) -> Iterator[Runtime]:
    """Open the database. Leaving gives up all unfinished work."""
    clock = clock or SystemClock()
    database = Database(settings.database_url(), use)
    leases = LeaseKeeper(database, clock, settings.lease)
    runtime = Runtime(
        settings, database, clock, leases, HostSpacing(settings.fetch.per_host_delay, clock)
    )
    try:
        # A backup is made of an older schema too, which has no settings.
        yield runtime if use is Use.COPY else runtime.refreshed()
    finally:
        leases.close()
        runtime.resources.close()
        database.close()
