"""Each cause of failure in plain words.

Libraries quote URLs, headers and servers' replies in their errors, so their text is not passed on.
"""

import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpcore
import httpx

from monitor.domain.errors import FetchError
from monitor.fetch.request import Deadline

NOT_HTTP = "the reply is not valid HTTP"

_LONGEST_RETRY_AFTER = 7 * 24 * 3600.0

_CAUSES: tuple[tuple[type[Exception], str], ...] = (
    (socket.gaierror, "the name could not be resolved (DNS)"),
    (ConnectionRefusedError, "connection refused"),
    (ConnectionError, "the connection was cut"),
    (ssl.SSLEOFError, "the connection was closed during the TLS handshake"),
    (httpcore.LocalProtocolError, "the method or a header cannot be sent"),
)
_TOO_OLD = "the site must turn on TLS 1.2 or later, with a cipher that browsers offer"
_NOT_TLS = "this port does not speak TLS, so try http://"
_TLS_STEPS = {
    "WRONG_VERSION_NUMBER": _NOT_TLS,
    "RECORD_LAYER_FAILURE": _NOT_TLS,
    "UNSUPPORTED_PROTOCOL": _TOO_OLD,
    "TLSV1_ALERT_PROTOCOL_VERSION": _TOO_OLD,
    "SSLV3_ALERT_HANDSHAKE_FAILURE": f"{_TOO_OLD}, and ask for no client certificate",
    "TLSV13_ALERT_CERTIFICATE_REQUIRED": "the site wants a client certificate, and none can be set",
    "TLSV1_UNRECOGNIZED_NAME": "the server has no site of this name, so check the URL",
}
# Each sets its header only on a reply of its own making.
_BOT_BLOCKERS = {
    "cf-mitigated": "Cloudflare",
    "x-amzn-waf-action": "AWS WAF",
    "x-vercel-mitigated": "Vercel",
    "x-dd-b": "DataDome",
}


class RequestError(Exception):
    """A cause that is safe to show. `reported_for` adds the host."""

    def __init__(
        self, cause: str, *, retry_after: float | None = None, status: int | None = None
    ) -> None:
        super().__init__(cause)
        self.retry_after = retry_after
        self.status = status


@contextmanager
def reported_for(url: httpx.URL, deadline: Deadline) -> Iterator[None]:
    """Turn whatever goes wrong in talking to `url` into a FetchError."""
    try:
        yield
    except (RequestError, OSError, httpcore.ProtocolError, httpcore.ProxyError) as error:
        wait, status = (
            (error.retry_after, error.status) if isinstance(error, RequestError) else (None, None)
        )
        cause = f"timed out after {deadline.seconds:g} s" if _ran_out(error) else cause_of(error)
        raise FetchError(
            f"{url.netloc.decode()}: {cause}", retry_after=wait, status=status
        ) from None


def _ran_out(error: Exception) -> bool:
    # With an errno it is the kernel that gave up, before the deadline.
    return isinstance(error, TimeoutError) and error.errno is None


def cause_of(error: Exception) -> str:
    for kind, cause in _CAUSES:
        if isinstance(error, kind):
            return cause
    match error:
        case RequestError():
            return str(error)
        case ssl.SSLError():
            reason = getattr(error, "reason", None) or "no reason given"
            cause = f"TLS failed ({reason.lower().replace('_', ' ')})"
            return f"{cause}; {_TLS_STEPS[reason]}" if reason in _TLS_STEPS else cause
        case OSError():
            return (error.strerror or "timed out").lower()
        case httpcore.ProxyError():
            code = str(error)[:3]
            detail = status_text(int(code)) if code.isdecimal() else str(error).rstrip(".")
            return f"the proxy refused the request ({detail})"
    if str(error).startswith("Server disconnected"):
        return "the connection was closed without a reply"
    return NOT_HTTP


def bot_blocker(status: int, headers: Mapping[str, str]) -> str | None:
    """Who answered in the site's place. AWS's challenge is a 202, which would pass for the page."""
    if status == 200:
        return None
    return next((name for header, name in _BOT_BLOCKERS.items() if header in headers), None)


def refusal(
    status: int, headers: Mapping[str, str], now: datetime, way_past_blocker: str
) -> RequestError:
    cause = status_text(status)
    if name := bot_blocker(status, headers):
        cause = f"{name} blocks automated visits here ({cause}); {way_past_blocker}"
    return RequestError(cause, retry_after=retry_after(headers, now), status=status)


def status_text(status: int) -> str:
    return f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".rstrip()


def http_date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def retry_after(headers: Mapping[str, str], now: datetime) -> float | None:
    """The wait that a reply asks for, in seconds."""
    text = headers.get("retry-after", "").strip()
    if text.replace(".", "", 1).isdecimal():
        seconds = float(text)
    elif until := http_date(text):
        # Against the server's own clock, which may differ from ours.
        seconds = (until - (http_date(headers.get("date", "")) or now)).total_seconds()
    else:
        return None
    return min(max(seconds, 0.0), _LONGEST_RETRY_AFTER)
