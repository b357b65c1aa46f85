"""robots.txt, remembered for each site."""

import hashlib
import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from datetime import datetime, timedelta

from monitor.domain.clock import Clock

ROBOTS_SIZE = 512 * 1024  # RFC 9309 asks for at least 500 KiB
_KEPT_FOR = timedelta(hours=24)
_MOST_SITES = 1024
_RULE = re.compile(rb"(?i)(?:allow|user-agent)\s*:[^\r\n#]*")
DISALLOWED = "robots.txt does not allow this page to be fetched"


class Robots:
    """What a robots.txt says to one user agent."""

    def __init__(self, text: bytes, user_agent: str) -> None:
        from protego import Protego

        self._rules = Protego.parse(text.decode("utf-8-sig", errors="replace"))
        self._user_agent = user_agent
        self.digest = hashlib.sha256(b"".join(_RULE.findall(text))).hexdigest()[:32]
        """Changes with what is allowed."""
        self.sitemaps = list(self._rules.sitemaps)
        delay = self._rules.crawl_delay(user_agent) or 0
        self.crawl_delay = delay if delay > 0 else 0

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, self._user_agent)


class RobotsCache:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._changed = threading.Condition()
        self._sites: OrderedDict[Hashable, tuple[datetime, Robots]] = OrderedDict()
        self._downloading: set[Hashable] = set()

    def rules(self, site: Hashable, download: Callable[[], Robots], patience: float) -> Robots:
        """Callers for one site share a download, unless it takes over `patience` seconds.

        A failed one is not remembered.
        """
        now = self._clock.now()
        with self._changed:
            self._changed.wait_for(lambda: site not in self._downloading, patience)
            if site in self._sites and now < self._sites[site][0]:
                self._sites.move_to_end(site)
                return self._sites[site][1]
            self._downloading.add(site)
        try:
            rules = download()
            with self._changed:
                self._sites[site] = (now + _KEPT_FOR, rules)
                if len(self._sites) > _MOST_SITES:
                    self._sites.popitem(last=False)
            return rules
        finally:
            with self._changed:
                self._downloading.discard(site)
                self._changed.notify_all()
