"""What the loop does with one piece of work, and with its outcome."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from monitor.domain.changes import CheckResult
from monitor.domain.errors import MonitorError
from monitor.pipeline.check import Claim, Finding, examine
from monitor.runtime.runtime import Runtime

if TYPE_CHECKING:
    from monitor.pipeline.deliver import Attempt

log = logging.getLogger(__name__)

_FORGET_AFTER_SECONDS = 120


class ErrorLog:
    """An error that keeps coming, as on a full disk, is logged once."""

    def __init__(self) -> None:
        self._last_seen: dict[str, float] = {}

    def add(self, error: BaseException) -> None:
        now = time.monotonic()
        recent = {
            text: at for text, at in self._last_seen.items() if now - at < _FORGET_AFTER_SECONDS
        }
        self._last_seen = {**recent, repr(error): now}
        if repr(error) in recent:
            return
        if isinstance(error, MonitorError):
            log.error("%s", error)
        else:
            log.error("unexpected error", exc_info=error)

    def clear(self) -> None:
        self._last_seen = {}

    def run(self, task: Callable[..., object], *arguments: object) -> None:
        try:
            task(*arguments)
        except Exception as error:
            self.add(error)


class Steps:
    """As `serve` takes them. `check` and the workers override some.

    Summaries and channels are imported late, as most runs of `check` need neither.
    """

    early = False
    """Whether to claim checks that are not due yet."""

    def __init__(self, errors: ErrorLog) -> None:
        self.errors = errors

    def examine(self, runtime: Runtime, claim: Claim) -> Finding:
        return examine(runtime, claim)

    def checked(self, result: CheckResult) -> None:
        if not result.is_told:
            return
        name = f"{result.name} ({result.url})" if result.is_page else result.name
        if result.status == "failed":
            log.warning("%s: failed: %s", name, result.error)
        elif result.status != "unchanged" and not (result.is_page and result.status == "baseline"):
            log.info("%s: %s", name, result.status)

    def summarize(self, runtime: Runtime, change_id: int) -> bool:
        """Whether its lane may go on. It must wait if another process has the summary."""
        from monitor.pipeline.summarize import summarize_change

        return summarize_change(runtime, change_id) is not None

    def deliver(self, runtime: Runtime, delivery_id: int) -> bool:
        """Whether its lane may go on. It must wait if another process has the delivery."""
        from monitor.pipeline.deliver import deliver

        attempt = deliver(runtime, delivery_id)
        log_attempt(attempt)
        return attempt is not None

    def failed(self, error: BaseException) -> None:
        """A step raised. Its work comes due again when its lease ends."""
        self.errors.add(error)

    def could_not_write(self, error: Exception) -> None:
        """Checks could not be claimed or committed. The loop goes on unless this raises."""
        self.errors.add(error)


def log_attempt(attempt: "Attempt | None") -> None:
    if attempt:
        log.log(logging.WARNING if attempt.went_wrong else logging.INFO, "%s", attempt)
