"""Keeps Apprise to public addresses. It opens its own sockets, so Python's audit hook checks."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from monitor.domain.errors import DeliveryError
from monitor.fetch.addresses import PRIVATE_ADDRESS, is_public

# Apprise hands its context on to its threads.
_refused: ContextVar[list[object] | None] = ContextVar("refused", default=None)


@contextmanager
def public_addresses_only(service: object) -> Iterator[None]:
    # Services that do not speak HTTP use threads of their own, or this machine's desktop and log.
    if "requests" not in vars(sys.modules[type(service).__module__]):
        raise DeliveryError(
            "this Apprise service may reach private addresses; to allow it, start the service with"
            " `monitor serve --allow-private`, or name the channel in the configuration file"
        )
    _start_listening()
    refused: list[object] = []
    token = _refused.set(refused)
    try:
        yield
    except DeliveryError:
        if refused:
            raise DeliveryError(PRIVATE_ADDRESS) from None
        raise
    finally:
        _refused.reset(token)


@cache
def _start_listening() -> None:
    sys.addaudithook(_check)


def _check(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.sendto") and (refused := _refused.get()) is not None:
        address = arguments[1]
        if not (isinstance(address, tuple) and is_public(address[0])):
            refused.append(address)
            raise PermissionError(PRIVATE_ADDRESS)
