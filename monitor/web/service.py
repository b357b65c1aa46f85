"""The whole service in one process: the scheduler, and the routes behind their guard."""

import ipaddress
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from monitor.domain.errors import MonitorError, UsageError
from monitor.manage.logins import signing_key
from monitor.runners.scheduler import Scheduler
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import open_runtime
from monitor.web import feed, monitoring, pages
from monitor.web.api import routes
from monitor.web.errors import error_response
from monitor.web.guard import Guard
from monitor.web.origins import is_elsewhere
from monitor.web.set_up import SetUpLink
from monitor.web.site import Site
from monitor.web.unsubscribe import unsubscribe_routes

_GRACE_SECONDS = 2


def create_app(
    scheduler: Scheduler, host: str = "127.0.0.1", *, is_loopback: bool = True, url: str = ""
) -> FastAPI:
    app = FastAPI(
        title="Subscription Monitor",
        version="1",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    key = signing_key(scheduler.runtime)
    app.state.site = Site(scheduler, key, host, is_loopback, SetUpLink(url))
    app.add_middleware(Guard)
    for kind in (HTTPException, RequestValidationError, MonitorError):
        app.add_exception_handler(kind, error_response)

    app.include_router(unsubscribe_routes(scheduler))
    for part in (monitoring, routes, feed):
        app.include_router(part.router)
    app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("monitor.web", "static")]), "static")
    return app


@dataclass(frozen=True, slots=True)
class Service:
    site: Site
    url: str

    @property
    def scheduler(self) -> Scheduler:
        return self.site.scheduler

    def announce_set_up(self) -> None:
        """If nobody could get in otherwise."""
        web = self.scheduler.runtime.settings.web
        is_open = self.site.is_loopback and (web.api_token or not is_elsewhere(web.link_base))
        if not (web.password or is_open):
            self.site.set_up.announce(web.link_base)


@contextmanager
def running_service(
    config_file: ConfigFile, host: str, port: int, *, take_over: bool = False
) -> Iterator[Service]:
    settings = config_file.load()
    with _listen(host, port) as listener, open_runtime(settings) as runtime:
        scheduler = Scheduler(runtime, config_file)
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        # No browser opens "every address".
        url = _url("localhost" if bound.is_unspecified else host, port)
        app = create_app(scheduler, host, is_loopback=bound.is_loopback, url=url)
        server = uvicorn.Server(
            uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                server_header=False,
                ws="none",
                timeout_graceful_shutdown=_GRACE_SECONDS,
            )
        )
        thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
        scheduler.start(take_over=take_over)
        thread.start()
        try:
            yield Service(app.state.site, _url(host, port))
        finally:
            server.should_exit = True
            scheduler.stop()
            thread.join(_GRACE_SECONDS + 1)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server((str(address[0]), port), family=family)
    except (OSError, UnicodeError) as error:
        raise UsageError(f"cannot listen on {host} port {port}: {error}") from None


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
