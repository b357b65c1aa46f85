"""POST to a channel's webhook. The HTTP libraries are loaded by the first call."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from monitor.domain.clock import SystemClock
from monitor.fetch.request import Deadline

if TYPE_CHECKING:
    from monitor.fetch.transport import Transport

_REPLY_SIZE = 64 * 1024


@dataclass(frozen=True, slots=True)
class PostReply:
    status: int
    headers: Mapping[str, str]
    """Names are matched in any case."""
    body: bytes
    """Cut at 64 KiB: a long reply does not undo a delivery."""
    retry_after: float | None


def post(
    url: str, *, content: bytes, headers: Mapping[str, str], timeout: float, public_only: bool
) -> PostReply:
    """Any status of the receiver's is a reply. Redirects are not followed. `timeout` covers it all.

    Raises FetchError, which names the host and the cause but not the path: that is often the key.
    """
    from monitor.fetch.decoding import read_start
    from monitor.fetch.failures import bot_blocker, refusal, reported_for, retry_after
    from monitor.fetch.headers import USER_AGENT, auth_in, build_request, fields
    from monitor.fetch.urls import parse_url, without_userinfo

    transport = _transport(os.getpid())
    target = parse_url(url)
    deadline = Deadline(timeout)
    with reported_for(target, deadline):
        defaults = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "identity"}
        sent = fields(defaults) | auth_in(target) | fields(headers)
        request = build_request("POST", without_userinfo(target), sent, content)
        with transport.send(request, deadline, proxy=None, public_only=public_only) as response:
            now = SystemClock().now()
            if bot_blocker(response.status_code, response.headers):
                step = "exempt this URL in the receiver's firewall"
                raise refusal(response.status_code, response.headers, now, step)
            body = read_start(response, _REPLY_SIZE, deadline)
    wait = retry_after(response.headers, now)
    return PostReply(response.status_code, response.headers, body, wait)


@cache
def _transport(process: int) -> "Transport":
    """One for each process: a forked worker must not write to its parent's sockets."""
    from monitor.fetch.transport import Transport

    return Transport(allow_private=False)
