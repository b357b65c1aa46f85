"""The way in for fetching pages. The HTTP libraries are loaded by the first fetch."""

import threading
from typing import TYPE_CHECKING

from monitor.domain.clock import Clock
from monitor.fetch.request import Deadline, Fetched, PageRequest

if TYPE_CHECKING:
    from monitor.fetch.client import PageClient
    from monitor.fetch.robots import Robots


class Fetcher:
    """Thread-safe. Requests share idle connections and robots.txt rules, and nothing else."""

    def __init__(
        self,
        *,
        timeout: float,
        max_size: int,
        allow_private: bool,
        user_agent: str | None,
        proxy: str | None,
        clock: Clock,
    ) -> None:
        self._timeout = timeout
        self._max_size = max_size
        self._allow_private = allow_private
        self._user_agent = user_agent
        self._proxy = proxy
        self._clock = clock
        self._lock = threading.Lock()
        self._client: PageClient | None = None

    def fetch(self, request: PageRequest) -> Fetched:
        """Raises only FetchError, whose text holds no path, query or credential."""
        return (self._client or self._start()).fetch(request, self._deadline(request))

    def robots(self, request: PageRequest) -> "Robots":
        """What the robots.txt of the request's server says. Raises as `fetch` does."""
        return (self._client or self._start()).robots(request, self._deadline(request))

    def close(self) -> None:
        """Close idle connections. Fetches under way finish, and close theirs."""
        with self._lock:
            if self._client is not None:
                self._client.close()

    def _deadline(self, request: PageRequest) -> Deadline:
        return Deadline(self._timeout if request.timeout is None else request.timeout)

    def _start(self) -> "PageClient":
        with self._lock:
            from monitor.fetch.client import PageClient

            self._client = self._client or PageClient(
                max_size=self._max_size,
                allow_private=self._allow_private,
                user_agent=self._user_agent,
                proxy=self._proxy,
                clock=self._clock,
            )
            return self._client
