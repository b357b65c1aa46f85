"""Channels, the mail server, the model and the general settings."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from monitor.config.llm import PRESETS
from monitor.config.settings import Settings
from monitor.config.subscription import numbered
from monitor.domain.errors import InvalidEntryError, MonitorError, NotFoundError, StoreError
from monitor.manage import settings
from monitor.manage.channels import send_test_message
from monitor.manage.settings import Edit, Shown
from monitor.manage.troubles import clear_channel_trouble, clear_model_trouble
from monitor.runtime.runtime import Runtime
from monitor.store.settings import Section
from monitor.web import auth
from monitor.web.deps import CurrentRuntime, refreshed_runtime, runtime_of
from monitor.web.origins import is_elsewhere
from monitor.web.pages.rendering import OptionalId, Words, go_to, page, translator_of
from monitor.web.pages.settings import fields
from monitor.web.pages.settings.fields import Field, edits_in, texts_of
from monitor.web.pages.settings.forms import Form, Outcome, Typed, leave_for

router = APIRouter(prefix="/settings")

Kind = Annotated[str, Query(alias="type", max_length=20)]


@router.get("")
def channels_page(request: Request, runtime: CurrentRuntime, saved: OptionalId = None) -> Response:
    return page(
        request,
        "settings/channels.html",
        channels=settings.list_channels(runtime),
        kinds=fields.CHANNEL_NAMES,
        saved=saved,
        outcome=None,
        own_url=None if runtime.settings.web.public_url else str(request.base_url).rstrip("/"),
    )


@router.get("/channels/new")
def new_channel_page(request: Request, runtime: CurrentRuntime, kind: Kind = "") -> Response:
    if kind not in fields.CHANNELS:
        return go_to("/settings")
    form = _channel_form(runtime, kind, None)
    name = translator_of(request).gettext(fields.CHANNEL_NAMES[kind])
    start = texts_of(form.fields, None) | {"name": numbered(name, runtime.settings.channels)}
    return form.show(request, start)


@router.get("/channel")
def channel_page(request: Request, runtime: CurrentRuntime, name: Words = "") -> Response:
    shown = next((one for one in settings.list_channels(runtime) if one.name == name), None)
    if shown is None:
        raise NotFoundError(f"no channel is named {name}")
    return _channel_form(runtime, shown.keys["type"], shown).show(request)


@router.post("/channel")
def edit_channel(
    request: Request, runtime: CurrentRuntime, typed: Typed, id: OptionalId = None, kind: Kind = ""
) -> Response:
    shown = None if id is None else settings.one_channel(runtime, id)
    kind = shown.keys["type"] if shown else kind
    if kind not in fields.CHANNELS:
        return go_to("/settings")
    form = _channel_form(runtime, kind, shown)

    def edits() -> list[Edit]:
        given = edits_in(fields.CHANNELS[kind], shown, typed) | ({} if shown else {"type": kind})
        found = [Edit("channel", given, id)] if given else []
        if form.context["mail_fields"] and "host" in typed:
            return [Edit("smtp", edits_in(fields.MAIL, None, typed)), *found]
        return found

    def test(edited: Settings) -> None:
        name = " ".join(typed.get("name", "").split()) or (shown.name if shown else "")
        send_test_message(_for_reader(request, edited), name, runtime.clock)
        if edited is runtime.settings:
            clear_channel_trouble(runtime, name)

    return _act(request, form, typed, edits, test, Edit("channel", {}, id), "/settings")


def _for_reader(request: Request, edited: Settings) -> Settings:
    """A test is about no page, whose language it could follow."""
    language = edited.language or translator_of(request).language
    return edited.model_copy(update={"language": language})


def _channel_form(runtime: Runtime, kind: str, shown: Shown | None) -> Form:
    """The first email channel brings its mail server along."""
    mail = fields.MAIL if kind == "email" and runtime.settings.smtp is None else ()
    context = {"kind": kind, "kinds": fields.CHANNEL_NAMES, "mail_fields": mail}
    return Form("settings/channel.html", (*fields.CHANNELS[kind], *mail), shown, context)


@router.get("/mail")
def mail_page(request: Request, runtime: CurrentRuntime) -> Response:
    return _mail_form(runtime).show(request)


@router.post("/mail")
def edit_mail(request: Request, runtime: CurrentRuntime, typed: Typed) -> Response:
    form = _mail_form(runtime)
    edits = partial(_section_edits, "smtp", fields.MAIL, form.shown, typed)

    def test(edited: Settings) -> None:
        settings.try_mail_server(runtime, _for_reader(request, edited), typed.get("to", ""))

    return _act(request, form, typed, edits, test, Edit("smtp", {}), "/settings/mail")


def _mail_form(runtime: Runtime) -> Form:
    shown = settings.one_section(runtime, "smtp")
    return Form("settings/mail.html", (*fields.MAIL, fields.TEST_RECIPIENT), shown)


@router.get("/model")
def model_page(request: Request, runtime: CurrentRuntime) -> Response:
    return _model_form(runtime).show(request)


@router.post("/model")
def edit_model(request: Request, runtime: CurrentRuntime, typed: Typed) -> Response:
    form = _model_form(runtime)
    edits = partial(_section_edits, "llm", fields.MODEL, form.shown, typed)

    def test(edited: Settings) -> None:
        settings.try_model(runtime, edited)
        if edited is runtime.settings:
            clear_model_trouble(runtime)

    return _act(request, form, typed, edits, test, Edit("llm", {}), "/settings/model")


def _model_form(runtime: Runtime) -> Form:
    defaults = {
        name: {"base_url": one.base_url, "model": one.model, "max_token_limit": one.token_limit}
        for name, one in PRESETS.items()
    }
    shown = settings.one_section(runtime, "llm")
    return Form("settings/model.html", fields.MODEL, shown, {"defaults": defaults})


@router.get("/general")
def general_page(request: Request, runtime: CurrentRuntime) -> Response:
    return _general_form(runtime).show(request)


@router.post("/general")
def edit_general(request: Request, runtime: CurrentRuntime, typed: Typed) -> Response:
    form = _general_form(runtime)

    def edits() -> list[Edit]:
        edit = Edit("general", edits_in(form.fields, form.shown, typed))
        url = settings.as_edited(runtime, edit).web.link_base
        if is_elsewhere(url) and auth.login_secret(request) is None:
            cause = "set a password first, since others can then reach the service"
            raise InvalidEntryError([("public_url", cause)])
        return [edit]

    return _act(request, form, typed, edits, None, Edit("general", {}), "/settings/general")


def _general_form(runtime: Runtime) -> Form:
    locked = settings.general_in_file(runtime)
    return Form(
        "settings/general.html",
        tuple(one for one in fields.GENERAL if one.key not in locked),
        settings.one_section(runtime, "general"),
        {"locked": Shown(locked), "locked_fields": fields.GENERAL},
    )


def _section_edits(
    section: Section, own: tuple[Field, ...], shown: Shown | None, typed: Typed
) -> list[Edit]:
    """Empty if nothing was changed, so that a test is then of what is saved."""
    given = edits_in(own, shown, typed)
    return [Edit(section, given)] if given or not shown else []


def _act(
    request: Request,
    form: Form,
    typed: Typed,
    edits: Callable[[], list[Edit]],
    test: Callable[[Settings], None] | None,
    whole: Edit,
    back: str,
) -> Response:
    """Do what the pressed button says. A test is of what is typed, and saves nothing."""
    runtime, action, t = runtime_of(request), typed.get("action"), translator_of(request)
    try:
        if action == "test" and test:
            test(settings.as_edited(runtime, *(unsaved := edits())))
            is_model = whole.section == "llm"
            done = [
                t.gettext("The model answered.") if is_model else t.gettext("The test was sent.")
            ]
            done += [t.gettext("Press Save to keep these settings.")] if unsaved else []
            return form.show(request, typed, Outcome(" ".join(done)))
        if action == "remove":
            settings.remove(runtime, whole.section, whole.channel_id)
        else:
            changed = edits()
            saved = settings.save(runtime, *changed) if changed else whole.channel_id or 0
            back += f"?saved={saved}"
    except StoreError:
        raise
    except MonitorError as error:
        return form.refuse(request, typed, error)
    refreshed_runtime(request)
    return leave_for(request, back)
