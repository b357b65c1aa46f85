"""Who may ask for what. A route is private unless it is named here."""

from urllib.parse import quote

from fastapi import HTTPException, Request

from monitor.web import auth, origins
from monitor.web.errors import is_for_programs
from monitor.web.site import site_of

_PUBLIC = ("/healthz", "/openapi.json")
# An unsubscribe link carries its own signature, and mail services post to it from anywhere.
_PUBLIC_FOLDERS = ("/static/", "/unsubscribe/")
_READ_ONLY = ("/feed.atom", "/metrics")
_LOGIN = "/login"


def check_host(request: Request) -> None:
    if not origins.has_known_host(request):
        raise HTTPException(
            400,
            "this host name is not known. Open the service by its IP address, and give its address"
            " under Settings; or put the name in web.public_url or web.allowed_hosts",
        )
    request.state.has_known_host = True


def is_public(path: str) -> bool:
    return path in _PUBLIC or path.startswith(_PUBLIC_FOLDERS)


def admit(request: Request) -> bool:
    """Raise unless the request may go on. Returns whether it must also bring a CSRF token."""
    path = request.scope["path"]
    if origins.is_from_another_site(request) and not origins.is_followed_link(request):
        raise HTTPException(403, "requests from other sites' pages are refused")
    writes = request.method not in ("GET", "HEAD")
    if auth.is_open(request):
        request.state.is_let_in = True
        # Browsers name the origin of every write, so one that names none is from a program.
        return writes and ("origin" in request.headers or not is_for_programs(request))
    if token := _token(request):
        if not auth.accepts_token(request, token, read_only_too=path in _READ_ONLY):
            raise _unauthorized("the token is not valid")
        return False
    set_up = site_of(request).set_up
    if auth.login_secret(request) is None:
        if set_up.opens(path):
            return writes
        request.state.awaits_set_up = True
        set_up.announce(origins.public_url(request))
        raise HTTPException(
            403, "this service has no password yet; open the set-up link that is in its log"
        )
    set_up.end()
    if path == _LOGIN:
        # Tabs that open at once each get a cookie, and only the last is kept. The browser has
        # vouched for the form's origin, and the password is proof enough.
        return writes and "origin" not in request.headers
    if not auth.is_logged_in(request):
        raise _ask_to_log_in(request)
    request.state.is_let_in = True
    return writes


def _token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return token.strip()
    # Feed readers cannot send headers.
    return request.query_params.get("token", "") if request.scope["path"] in _READ_ONLY else ""


def _unauthorized(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _ask_to_log_in(request: Request) -> HTTPException:
    if is_for_programs(request):
        return _unauthorized("send the header `Authorization: Bearer TOKEN`")
    if "hx-request" in request.headers:
        return HTTPException(401, "log in first", {"HX-Redirect": _LOGIN})
    here = quote(request.scope["path"])
    if query := request.scope["query_string"].decode("latin-1"):
        here += f"?{query}"
    back = f"?next={quote(here, safe='')}" if request.method == "GET" and here != "/" else ""
    return HTTPException(303, "log in first", {"Location": _LOGIN + back})
