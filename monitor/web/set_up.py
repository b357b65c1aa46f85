"""The one-time link that sets the first password of a service that strangers can reach."""

import logging
import secrets
import threading

from monitor.manage.logins import same_secret

log = logging.getLogger(__name__)


class SetUpLink:
    """It is kept only in memory and in the log, so a restart makes a new one."""

    def __init__(self, own_url: str) -> None:
        self._own_url = own_url
        self._path: str | None = None
        self._lock = threading.Lock()

    def announce(self, public_url: str) -> None:
        with self._lock:
            if self._path is None:
                self._path = f"/setup/{secrets.token_urlsafe(24)}"
                link = (public_url or self._own_url) + self._path
                log.warning("there is no password yet; to set one, open %s", link)

    def opens(self, path: str) -> bool:
        own = self._path
        return own is not None and same_secret(path, own)

    def end(self) -> None:
        self._path = None
