"""Setting the password: under Settings, or through the set-up link."""

from fastapi import APIRouter, Request, Response

from monitor.domain.errors import InvalidEntryError, UsageError
from monitor.manage.logins import set_password
from monitor.runtime.runtime import Runtime
from monitor.text.translation import N_
from monitor.web import auth
from monitor.web.deps import CurrentRuntime, refreshed_runtime
from monitor.web.origins import is_local
from monitor.web.pages.rendering import go_to
from monitor.web.pages.settings.fields import Field
from monitor.web.pages.settings.forms import Form, Typed, leave_for
from monitor.web.site import site_of
from monitor.web.throttle import ThrottledError

router = APIRouter()

_CURRENT = Field("current", N_("Current password"), "password", is_required=True)
_NEW = (
    Field(
        "new", N_("New password"), "password", hint=N_("At least 8 characters."), is_required=True
    ),
    Field("again", N_("The same again"), "password", is_required=True),
)
_SET_UP = Form("settings/set_up.html", _NEW)


@router.get("/settings/password")
def password_page(request: Request, runtime: CurrentRuntime) -> Response:
    return _form(request, runtime).show(request)


@router.post("/settings/password")
def change_password(request: Request, runtime: CurrentRuntime, typed: Typed) -> Response:
    form, has_one = _form(request, runtime), runtime.settings.web.password is not None
    try:
        if has_one and not auth.is_password(request, typed.get("current", "")):
            raise InvalidEntryError([("current", "that is not the password")])
        if typed.get("action") != "remove":
            set_password(runtime, _new(typed), is_first=not has_one)
        elif is_local(request):
            set_password(runtime, None)
        else:
            raise UsageError("a service that others can reach needs a password")
    except (UsageError, ThrottledError) as error:
        return form.refuse(request, {}, error)
    return _go_on(request, "/settings/password?saved=0")


def _form(request: Request, runtime: Runtime) -> Form:
    has_one = runtime.settings.web.password is not None
    context = {
        "has_one": has_one,
        "is_in_file": runtime.file_settings.web.password is not None,
        "is_local": is_local(request),
    }
    return Form("settings/password.html", (_CURRENT, *_NEW) if has_one else _NEW, None, context)


@router.get("/setup/{token}")
def set_up_page(request: Request) -> Response:
    return _SET_UP.show(request) if _is_set_up_link(request) else go_to("/")


@router.post("/setup/{token}")
def set_up(request: Request, runtime: CurrentRuntime, typed: Typed) -> Response:
    if not _is_set_up_link(request):
        return go_to("/")
    try:
        set_password(runtime, _new(typed), is_first=True)
    except UsageError as error:
        return _SET_UP.refuse(request, {}, error)
    site_of(request).set_up.end()
    return _go_on(request, "/")


def _is_set_up_link(request: Request) -> bool:
    return site_of(request).set_up.opens(request.scope["path"])


def _new(typed: Typed) -> str:
    if typed.get("new", "").strip() != typed.get("again", "").strip():
        raise UsageError("the two passwords differ")
    return typed.get("new", "")


def _go_on(request: Request, path: str) -> Response:
    """A new password ends every login, and this browser gets another."""
    refreshed_runtime(request)
    auth.log_in(request)
    return leave_for(request, path)
