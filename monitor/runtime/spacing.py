"""Keeps requests to one host apart."""

import hashlib
import threading
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from monitor.domain.clock import Clock
from monitor.store.database import Database

_HOSTS_KEPT = 20_000


def host_key(url: str) -> str:
    """Stands for a host and port. It is a hash because the URL may come from a secret."""
    host = urlsplit(url).netloc.rpartition("@")[2].lower()
    return hashlib.sha256(host.encode(errors="replace")).hexdigest()[:16]


class HostSpacing:
    def __init__(self, delay: timedelta, clock: Clock) -> None:
        self.delay = delay
        self.asked: dict[str, timedelta] = {}
        """By host, the `Crawl-delay` of a site that is watched."""
        self._clock = clock
        self._free_at: dict[str, datetime] = {}
        self._booked_at = clock.now()
        self._lock = threading.Lock()

    def delay_for(self, key: str) -> timedelta:
        return max(self.delay, self.asked.get(key, self.delay))

    def wait_for_turn(self, key: str) -> None:
        if not self.delay_for(key):
            return
        wait = self._book(key) - self._clock.now()
        if wait > timedelta():
            self._clock.sleep(wait.total_seconds())

    def _book(self, key: str) -> datetime:
        with self._lock:
            now = self._clock.now()
            if now < self._booked_at:
                step = self._booked_at - now  # The clock was set back.
                self._free_at = {host: at - step for host, at in self._free_at.items()}
            self._booked_at = now
            if len(self._free_at) > _HOSTS_KEPT:
                self._free_at = {host: at for host, at in self._free_at.items() if at > now}
            turn = max(now, self._free_at.get(key, now))
            self._free_at[key] = turn + self.delay_for(key)
        return turn


class SharedSpacing(HostSpacing):
    """Books turns in the database, so that the spacing holds across processes."""

    def __init__(self, delay: timedelta, clock: Clock, database: Database) -> None:
        super().__init__(delay, clock)
        self._database = database

    def _book(self, key: str) -> datetime:
        from monitor.store.hosts import Hosts

        with self._database.write() as tx:
            return tx.of(Hosts).book(key, self._clock.now(), self.delay_for(key))
