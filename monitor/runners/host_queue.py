"""Checks that wait to start, taken from each host in turn so that none starves another."""

from collections import Counter, deque
from collections.abc import Callable
from datetime import datetime, timedelta


class HostQueue:
    """Not thread-safe. A check stays known from `add` until `done`, and is not added twice."""

    def __init__(self, total_limit: int, host_limit: int) -> None:
        self._total_limit = total_limit
        self._host_limit = host_limit
        self._host_of: dict[int, str] = {}
        self._waiting: dict[str, deque[int]] = {}
        self._running: Counter[str] = Counter()
        self._free_at: dict[str, datetime] = {}

    def __len__(self) -> int:
        return len(self._host_of)

    @property
    def running(self) -> int:
        return self._running.total()

    def add(self, check_id: int, host: str) -> None:
        if check_id not in self._host_of:
            self._host_of[check_id] = host
            self._waiting.setdefault(host, deque()).append(check_id)

    def take(self, now: datetime, delay_for: Callable[[str], timedelta]) -> list[int]:
        """The checks that may start now."""
        # The clock may have been set back, or the delay shortened.
        turns = ((host, min(at, now + delay_for(host))) for host, at in self._free_at.items())
        self._free_at = {host: at for host, at in turns if at > now}
        room = self._total_limit - self.running
        taken: list[int] = []
        ready = deque(host for host in self._waiting if room and self._may_start(host))
        while ready and len(taken) < room:
            host = ready.popleft()
            waiting = self._waiting.pop(host)
            taken.append(waiting.popleft())
            self._running[host] += 1
            if delay := delay_for(host):
                self._free_at[host] = now + delay
            if waiting:
                self._waiting[host] = waiting
                if self._may_start(host):
                    ready.append(host)
        return taken

    def done(self, check_id: int) -> None:
        host = self._host_of.pop(check_id)
        self._running[host] -= 1
        if not self._running[host]:
            del self._running[host]

    def give_back(self, check_id: int) -> None:
        """It did not start after all, so its host's turn is still to be had."""
        self._free_at.pop(self._host_of[check_id], None)
        self.done(check_id)

    def next_turn(self) -> datetime | None:
        """When spacing next lets a waiting check start."""
        return min(
            (at for host, at in self._free_at.items() if host in self._waiting), default=None
        )

    def _may_start(self, host: str) -> bool:
        return host not in self._free_at and self._running[host] < self._host_limit
