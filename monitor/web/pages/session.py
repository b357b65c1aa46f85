"""Logging in and out, and what a reader prefers."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse

from monitor.web import auth
from monitor.web.pages.rendering import PREFERENCES, Back, fragment, go_to, translator_of
from monitor.web.throttle import ThrottledError

router = APIRouter()

_YEAR = 365 * 24 * 3600


@router.get("/login")
def login_page(request: Request, next: str = "/") -> Response:
    if auth.login_secret(request) is None or auth.is_logged_in(request):
        return go_to(next)
    return HTMLResponse(fragment(request, "login.html", back=next, problem=None))


@router.post("/login")
def log_in(request: Request, password: Annotated[str, Form()] = "", back: Back = "/") -> Response:
    t = translator_of(request)
    try:
        if auth.login_secret(request) is None or auth.is_password(request, password):
            auth.log_in(request)
            return go_to(back)
        status, problem, headers = 401, t.gettext("That is not the password."), {}
    except ThrottledError as error:
        status, headers = 429, {"Retry-After": str(error.retry_after)}
        problem = t.gettext("Too many attempts. Try again in {n:,} seconds.", n=error.retry_after)
    html = fragment(request, "login.html", back=back, problem=problem)
    return HTMLResponse(html, status, headers)


@router.post("/logout")
def log_out(request: Request) -> Response:
    auth.log_out(request)
    return go_to("/login")


@router.post("/preferences")
def prefer(choice: Annotated[str, Form()], back: Back = "/") -> Response:
    name, _, value = choice.partition("=")
    response = go_to(back)
    if value in PREFERENCES.get(name, ()):
        response.set_cookie(f"monitor_{name}", value, _YEAR, httponly=True)
    return response
