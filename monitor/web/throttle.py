"""Slows down guessing."""

import math
import threading
from collections.abc import Hashable
from datetime import datetime, timedelta

from monitor.domain.errors import MonitorError

_WINDOW = timedelta(minutes=5)
# Bounds a guesser who has many addresses, and with that the memory used here.
_CLIENTS_WORTH = 20


class ThrottledError(MonitorError):
    def __init__(self, retry_after: int) -> None:
        super().__init__(f"too many wrong attempts; try again in {retry_after} seconds")
        self.retry_after = retry_after


class Throttle:
    def __init__(self, per_client: int) -> None:
        self._per_client = per_client
        self._failures: dict[tuple[str, Hashable], datetime] = {}
        self._lock = threading.Lock()

    def attempt(self, client: str, now: datetime, *, is_right: bool, guess: Hashable) -> bool:
        """Returns `is_right`, or raises whether it is right or not. Equal guesses count once."""
        with self._lock:
            # A failure lies ahead once the clock is set back, and must not last the longer for it.
            known = self._failures.items()
            recent = {key: min(at, now) for key, at in known if abs(now - at) < _WINDOW}
            own = [at for (who, _), at in recent.items() if who == client]
            self._failures = recent
            if len(own) >= self._per_client or len(recent) >= self._per_client * _CLIENTS_WORTH:
                oldest = min(own if len(own) >= self._per_client else recent.values())
                raise ThrottledError(math.ceil((oldest + _WINDOW - now).total_seconds()))
            if not is_right:
                recent.setdefault((client, guess), now)
        return is_right

    def forgive(self, client: str, guess: Hashable) -> None:
        with self._lock:
            self._failures.pop((client, guess), None)
