"""Who a request is from: a browser that has logged in, or the holder of a token."""

import re
import secrets

from starlette.requests import Request

from monitor.config.secrets import EnvText
from monitor.manage import logins
from monitor.manage.logins import same_secret
from monitor.web.origins import is_local
from monitor.web.site import site_of

COOKIE = "monitor_session"
# The cookie is BROWSER.LOGIN. Forms are tied to the first part, which logging in or out leaves.
_BROWSER = re.compile(r"[A-Za-z0-9_-]{43}")


def is_open(request: Request) -> bool:
    """With no secret set, the service belongs to whoever is at this machine."""
    web = site_of(request).scheduler.runtime.settings.web
    return web.password is None and web.api_token is None and is_local(request)


def _login_setting(request: Request) -> EnvText | None:
    site = site_of(request)
    web = site.scheduler.runtime.settings.web
    return web.password or (web.api_token if site.is_loopback else None)


def login_secret(request: Request) -> str | None:
    """What logins are tied to. None if there is no logging in."""
    secret = _login_setting(request)
    return secret.resolve().strip() if secret else None


def is_password(request: Request, given: str) -> bool:
    """Raises ThrottledError."""
    site, secret, guess = site_of(request), _login_setting(request), object()
    now = site.scheduler.runtime.clock.now()
    # It counts as wrong until it is known to be right, since finding that out is slow.
    site.passwords.attempt(_client(request), now, is_right=False, guess=guess)
    if is_right := secret is not None and logins.is_password(given, secret):
        site.passwords.forgive(_client(request), guess)
    return is_right


def log_in(request: Request) -> None:
    """The response gets its cookie."""
    scheduler = site_of(request).scheduler
    scheduler.secrets.catch_up()
    if secret := login_secret(request):
        log_out(request)
        logins.start_login(scheduler.runtime, _cookie(request), secret)


def log_out(request: Request) -> None:
    if secret := login_secret(request):
        logins.end_login(site_of(request).scheduler.runtime, _cookie(request), secret)
    site_of(request).answers.forget(login_of(request))
    request.state.new_cookie = f"{_browser(request)}.{secrets.token_urlsafe(32)}"


def login_of(request: Request) -> str:
    """The same for one browser's requests, until it logs in or out."""
    return f"{_browser(request)}.{_cookie(request).partition('.')[2]}"


def is_logged_in(request: Request) -> bool:
    secret, cookie = login_secret(request), request.cookies.get(COOKIE)
    if not (secret and cookie):
        return False
    scheduler = site_of(request).scheduler
    scheduler.secrets.catch_up()
    return logins.is_logged_in(scheduler.runtime, cookie, secret)


def accepts_token(request: Request, given: str, *, read_only_too: bool) -> bool:
    site = site_of(request)
    runtime = site.scheduler.runtime
    token = runtime.settings.web.api_token
    is_right = token is not None and same_secret(given, token.resolve().strip())
    if not is_right and read_only_too and (token or login_secret(request) or is_open(request)):
        is_right = same_secret(given, read_only_token(request))
    # A script that repeats an old token is not guessing, and must not lock out its neighbours.
    now = runtime.clock.now()
    return site.tokens.attempt(_client(request), now, is_right=is_right, guess=hash(given))


def read_only_token(request: Request) -> str:
    """Opens the feeds and the metrics. It changes when the password or the API token does."""
    site = site_of(request)
    site.scheduler.secrets.catch_up()
    runtime = site.scheduler.runtime
    web, key = runtime.settings.web, site.signing_key + logins.generation(runtime)
    both = [secret.resolve() if secret else "" for secret in (web.password, web.api_token)]
    return logins.keyed_digest(key, "\0".join(["read-only", *both]))[:40]


def csrf_token(request: Request) -> str:
    """For the form field `csrf` or the header `X-CSRF-Token`."""
    return logins.keyed_digest(site_of(request).signing_key, f"csrf:{_browser(request)}")


def _cookie(request: Request) -> str:
    return getattr(request.state, "new_cookie", "") or request.cookies.get(COOKIE, "")


def _browser(request: Request) -> str:
    browser = _cookie(request).partition(".")[0]
    if not _BROWSER.fullmatch(browser):
        browser = request.state.new_cookie = secrets.token_urlsafe(32)
    return browser


def _client(request: Request) -> str:
    return request.client.host if request.client else ""
