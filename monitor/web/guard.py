"""Stands before every route: admits the request, bounds it, and marks the response as strict."""

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.manage.logins import LIFETIME, same_secret
from monitor.web import auth
from monitor.web.access import admit, check_host, is_public
from monitor.web.errors import error_response
from monitor.web.origins import is_https

MAX_BODY = 1024 * 1024
MAX_UPLOAD = 16 * MAX_BODY

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        scope.setdefault("state", {})
        request, started = Request(scope, receive), False

        async def send_marked(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                _mark(request, MutableHeaders(scope=message))
            await send(message)

        try:
            check_host(request)
            # The health check must answer even when every thread is busy.
            is_private = not is_public(scope["path"])
            needs_csrf_token = is_private and await run_in_threadpool(admit, request)
            body = await _bounded_body(request)
            if needs_csrf_token:
                await _check_csrf_token(Request(scope, _replaying(body, receive)))
            await self._app(scope, _replaying(body, receive), send_marked)
        except ClientDisconnect:
            return
        except Exception as error:
            if started:
                raise
            response = await run_in_threadpool(error_response, request, error)
            await response(scope, receive, send_marked)


async def _bounded_body(request: Request) -> bytes:
    # The form around a file takes a little room too.
    limit = MAX_UPLOAD + 4096 if request.scope["path"] == "/import" else MAX_BODY
    too_large = HTTPException(413, f"the request is larger than {limit // 1024**2} MB")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


async def _check_csrf_token(request: Request) -> None:
    given = request.headers.get("x-csrf-token")
    if given is None:
        async with request.form(max_fields=MAX_BODY) as form:
            given = str(form.get("csrf", ""))
    if not same_secret(given, auth.csrf_token(request)):
        raise HTTPException(403, "this form has expired; reload the page and try again")


def _mark(request: Request, headers: MutableHeaders) -> None:
    headers.update(_HEADERS)
    is_static = request.scope["path"].startswith("/static/")
    headers.setdefault("Cache-Control", "no-cache" if is_static else "no-store")
    if cookie := getattr(request.state, "new_cookie", None):
        flags = "HttpOnly; SameSite=Lax" + ("; Secure" if is_https(request) else "")
        age = int(LIFETIME.total_seconds())
        headers.append("Set-Cookie", f"{auth.COOKIE}={cookie}; Path=/; Max-Age={age}; {flags}")
