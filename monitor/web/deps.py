"""What routes ask for."""

from typing import Annotated

from fastapi import Depends, Request

from monitor.runtime.runtime import Runtime
from monitor.web.auth import csrf_token
from monitor.web.site import site_of

__all__ = ["CurrentRuntime", "csrf_token", "refreshed_runtime", "runtime_of"]


def runtime_of(request: Request) -> Runtime:
    return site_of(request).scheduler.runtime


def refreshed_runtime(request: Request) -> Runtime:
    """Call it after editing the settings, so that the next request finds them."""
    site_of(request).scheduler.refresh()
    return runtime_of(request)


async def _current_runtime(request: Request) -> Runtime:
    # FastAPI would spend a thread on a plain function.
    return runtime_of(request)


CurrentRuntime = Annotated[Runtime, Depends(_current_runtime)]
