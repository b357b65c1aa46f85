"""Every error that is shown to a user as a message rather than a traceback."""

from collections.abc import Iterable


class MonitorError(Exception):
    """The root. Its text is a whole sentence that names the cause."""


class UsageError(MonitorError):
    """A wrong call: an unknown name, an unreadable file."""


class ConfigError(UsageError):
    """The configuration cannot be used."""


class FetchError(MonitorError):
    """A page could not be fetched."""

    DISALLOWED = 0
    """In place of a status: robots.txt forbids the request."""

    def __init__(
        self, message: str, *, retry_after: float | None = None, status: int | None = None
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.status = status


class ContentError(MonitorError):
    """What was fetched cannot be read, or is not the page that was asked for."""


class ObstacleError(ContentError):
    """A site sent an error, a login or a challenge in place of the page."""


class NoSuchPageError(ObstacleError):
    """The error says that there is no such page, whatever its HTTP status."""


class DeliveryError(MonitorError):
    """A channel did not take a message. `permanent` means that a retry cannot help."""

    def __init__(
        self, message: str, *, permanent: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.permanent = permanent
        self.retry_after = retry_after


class StoreError(MonitorError):
    """The database cannot be read or written."""


class LeaseLostError(MonitorError):
    """Another worker has taken this work over, so nothing was written."""


class NotFoundError(UsageError):
    """Nothing has that id."""


class ConflictError(UsageError):
    """The call is well formed, but the present state does not allow it."""


class InvalidEntryError(UsageError):
    """`problems` holds (key, problem); the key is empty for a fault of the whole entry."""

    def __init__(self, problems: Iterable[tuple[str, str]]) -> None:
        self.problems = list(problems)
        lines = (f"{key}: {text}" if key else text for key, text in self.problems)
        super().__init__("; ".join(lines))


def needs_extra(what: str, extra: str) -> str:
    """The package is not on PyPI, where its name would fetch someone else's."""
    return f'{what} needs the `{extra}` extra; in the source folder, run pip install ".[{extra}]"'


def no_such(kind: str, record_id: int) -> NotFoundError:
    return NotFoundError(f"there is no {kind} {record_id}")
