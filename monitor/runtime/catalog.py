"""Every subscription, from the file or the database, and the keys that tell which changed."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from monitor.config.settings import Settings
from monitor.config.subscription import Subscription
from monitor.config.tokens import in_body, in_urls, masked, without_logins, without_password
from monitor.domain.errors import UsageError
from monitor.domain.events import Source
from monitor.domain.schedule import Cron, Interval
from monitor.runtime.spacing import host_key
from monitor.runtime.untrusted import stand_in, unsealed_keys, untrusted_subscription
from monitor.store.database import Database, Transaction
from monitor.store.subscriptions import Definition, Definitions


class Target(NamedTuple):
    """What a subscription watches. It is stored, so its recipe must stay the same."""

    page: str
    """Leaves out the tokens in the URL and the body, so that it outlasts a new token."""
    exact: str
    """With them, as two tokens may open two accounts."""

    @classmethod
    def of(cls, url: str, method: str, body: str, topic: str = "") -> "Target":
        page = [without_logins(url, in_urls), method, without_logins(body, in_body), topic]
        exact = [without_password(url), method, body, topic]
        return cls(_hash("\n".join(page)), _hash("\n".join(exact)))

    @classmethod
    def from_key(cls, key: str) -> "Target":
        page, _, exact = key.partition(":")
        return cls(page, exact or page)

    @staticmethod
    def is_earlier(key: str) -> bool:
        """Whether the key is `exact` alone, as it was stored before tokens were masked."""
        return ":" not in key

    @property
    def key(self) -> str:
        return f"{self.page}:{self.exact}"

    def shares_baseline_with(self, other: "Target") -> bool:
        return self.page == other.page or self.exact == other.exact


@dataclass(frozen=True)
class Entry:
    subscription: Subscription
    schedule: Interval | Cron
    stored: Definition | None = None
    """None for an entry of the configuration file."""

    @cached_property
    def url(self) -> str:
        """As it is stored and shown: `${NAME}` unexpanded, and credentials masked."""
        return masked(str(self.subscription.address or ""))

    @cached_property
    def host_key(self) -> str:
        url = self.subscription.address
        return host_key(url.resolve() if url else "")

    @cached_property
    def target(self) -> Target:
        own = self.subscription
        method = "SITE" if own.site else own.method
        return Target.of(own.address or "", method, own.body or "", own.topic or "")

    @property
    def target_key(self) -> str:
        return self.target.key

    @cached_property
    def settings_key(self) -> str:
        """When this changes, the page is read afresh. A new recipe costs only that."""
        if self.stored:
            # Of the sealed form, which tells a guesser nothing and needs no key.
            return _hash(json.dumps([self.stored.keys, self.stored.sealed], sort_keys=True))
        own = self.subscription
        keys = sorted(own.model_fields_set - {"paused"})
        return _hash(repr([(key, getattr(own, key)) for key in keys]))

    @property
    def schedule_key(self) -> str:
        return "paused" if self.subscription.paused else str(self.schedule)

    @property
    def identity(self) -> dict[str, Any]:
        """The columns of its row that follow from its settings."""
        return {
            "name": self.subscription.name,
            "url": self.url,
            "active": True,
            "host_key": self.host_key,
            "target_key": self.target_key,
            "settings_key": self.settings_key,
            "schedule_key": self.schedule_key,
        }

    def with_paused(self, paused: bool | None) -> "Entry":
        if paused is None or paused == self.subscription.paused:
            return self
        return replace(self, subscription=self.subscription.model_copy(update={"paused": paused}))

    def source(self, title: str | None, page: str | None = None) -> Source:
        """`page` is the address of one of a site's pages."""
        own = self.subscription
        return Source(own.name, page or self.url, own.tags, title, self.url if page else None)


class Catalog:
    """Keeps up with what any process stores, for one indexed query a look."""

    def __init__(
        self, settings: Settings, database: Database, unseal: Callable[[str], str]
    ) -> None:
        self._zone = zone = settings.zone
        self._database = database
        self._unseal = unseal
        self.in_file = {own.name: Entry(own, own.schedule(zone)) for own in settings.subscriptions}
        self._lock = threading.Lock()
        self._revision = 0
        self._rows: dict[int, Definition] = {}
        self._built: dict[int, Entry] = {}
        self._entries: Mapping[str, Entry] = self.in_file

    @property
    def entries(self) -> Mapping[str, Entry]:
        """By name, as they are now. Take it once before a loop."""
        with self._database.read() as tx:
            return self.seen_by(tx)

    def seen_by(self, tx: Transaction) -> Mapping[str, Entry]:
        """`entries`, within a transaction that has not itself revised a definition."""
        revised = tx.of(Definitions).since(self._revision)
        with self._lock:
            if revised := [row for row in revised if row.revision > self._revision]:
                self._revision = max(row.revision for row in revised)
                self._rows |= {row.id: row for row in revised}
                # A row that overrules nothing may since have been renamed without a revision.
                rows = (row for row in self._rows.values() if row.keys or row.paused is not None)
                self._entries = _Entries(self, {row.name: row for row in rows})
            return self._entries

    def stored_entry(self, row: Definition) -> Entry:
        built = self._built.get(row.id)
        if built is not None and built.stored is row:
            return built
        try:
            own = untrusted_subscription(unsealed_keys(row, self._unseal))
        except UsageError as error:
            # Not remembered, so that putting the key back is all that it takes.
            own = stand_in(row, str(error))
            return Entry(own, own.schedule(self._zone), row).with_paused(row.paused)
        entry = Entry(own, own.schedule(self._zone), row).with_paused(row.paused)
        self._built[row.id] = entry
        return entry


class _Entries(Mapping[str, Entry]):
    """A stored entry is decrypted and validated only when it is asked for."""

    def __init__(self, catalog: Catalog, rows: Mapping[str, Definition]) -> None:
        self._catalog = catalog
        self._rows = rows

    def __getitem__(self, name: str) -> Entry:
        row = self._rows.get(name)
        if row is not None and row.keys is not None:
            return self._catalog.stored_entry(row)
        return self._catalog.in_file[name].with_paused(row.paused if row else None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    @cached_property
    def _names(self) -> dict[str, None]:
        stored = (name for name, row in self._rows.items() if row.keys is not None)
        return dict.fromkeys([*self._catalog.in_file, *stored])


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
