"""Adding and editing: look at what a page or a site holds, choose among it, and save."""

import re
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse

from monitor.config.secrets import redact
from monitor.config.subscription import Subscription
from monitor.content.areas.outline import outline
from monitor.content.page import CONTENT
from monitor.content.read.formats import extract
from monitor.content.site.folders import in_folders
from monitor.domain.errors import (
    ConflictError,
    ContentError,
    FetchError,
    InvalidEntryError,
    UsageError,
)
from monitor.history.timeline import followed_selectors, one_subscription
from monitor.manage import removed, subscribe
from monitor.manage.export import shown_settings
from monitor.pipeline.routing import channels_for
from monitor.runtime.catalog import Entry
from monitor.runtime.runtime import Runtime
from monitor.runtime.untrusted import CREDENTIAL_KEYS, Keys, checked_keys
from monitor.web.deps import CurrentRuntime
from monitor.web.pages.draft import Draft
from monitor.web.pages.rendering import Id, fragment, go_to, is_partial, page

router = APIRouter()

# A preview shows the whole page first, so that a wrong selector can be put right beside it.
_WHOLE_PAGE = dict.fromkeys(("select", "exclude"))
# A mistake in any other key need not stop a preview.
_WHAT_IS_FETCHED = (
    *("url", "site", "max_pages", "exclude_pages", "browser", "wait_for", "method", "timeout"),
    *("encoding", "ca", "robots", *CREDENTIAL_KEYS),
)

Filled = Annotated[Draft, Form()]


@router.get("/add")
def add_page(request: Request, runtime: CurrentRuntime, url: str = "") -> Response:
    """Any site can link here, so nothing is fetched until the reader asks."""
    return _form(request, runtime, Draft(url=url))


@router.get("/subscriptions/{subscription_id}/edit")
def edit_page(request: Request, runtime: CurrentRuntime, subscription_id: Id) -> Response:
    state = one_subscription(runtime, subscription_id)
    if state.site_id:
        return go_to(f"/subscriptions/{state.site_id}/edit")
    own, followed = _stored(runtime, subscription_id), followed_selectors(runtime, subscription_id)
    draft, notify = _shown(own), own.subscription.notify
    fields = {
        "editing": subscription_id,
        "select": [followed.get(one, one) for one in draft.select],
        "exclude": [followed.get(one, one) for one in draft.exclude],
        "offered": [] if notify is None else [*runtime.settings.channels, *notify],
        "notify": list(notify or ()),
    }
    return _form(request, runtime, draft.model_copy(update=fields))


@router.post("/add")
def preview(request: Request, runtime: CurrentRuntime, draft: Filled) -> Response:
    try:
        keys = _given(runtime, draft)
        whole = {key: keys[key] for key in _WHAT_IS_FETCHED if key in keys} | _WHOLE_PAGE
        if draft.editing:
            # With what the form does not show: without its login, it would be another page.
            whole = subscribe.as_updated(runtime, draft.editing, whole)
            keys = subscribe.as_updated(runtime, draft.editing, keys)
        seen = subscribe.preview(runtime, whole)
    except (UsageError, FetchError, ContentError) as error:
        return _form(request, runtime, draft, error=error)
    title = seen.page.title if isinstance(seen, subscribe.Preview) else seen.title
    name = draft.name or (title or "")[:100]
    draft = draft.model_copy(update={"url": draft.address, "name": name})
    if not isinstance(seen, subscribe.Preview):
        return _form(request, runtime, draft, found=seen, top=in_folders(seen.urls))
    fault, blocks = None, seen.page.blocks
    try:
        if keys.get("select") or keys.get("exclude"):
            blocks = extract(seen.document, checked_keys(runtime.settings, keys)[1].rules()).blocks
    except (UsageError, ContentError) as error:
        fault, blocks = error, ()
    return _form(
        request,
        runtime,
        draft,
        error=fault,
        seen=seen.page,
        area=outline(seen.document, seen.page, seen.subscription.encoding),
        watched=[block.text for block in blocks if block.region in CONTENT],
    )


@router.post("/subscriptions")
def save(request: Request, runtime: CurrentRuntime, draft: Filled) -> Response:
    try:
        keys = _given(runtime, draft) | _notify(runtime, draft)
        if draft.editing:
            state = subscribe.update(runtime, draft.editing, keys)
        else:
            state = subscribe.create(runtime, keys)
    except UsageError as error:
        return _form(request, runtime, draft, 422, error=error)
    return go_to(f"/subscriptions/{state.id}")


@router.post("/subscriptions/found")
def follow(request: Request, runtime: CurrentRuntime, draft: Filled) -> Response:
    """The button beside a discovered source, where there is no field to change its name in."""
    watcher = subscribe.follow(runtime, draft.url.strip(), draft.name.strip())
    if is_partial(request):
        return HTMLResponse(fragment(request, "parts/subscribed.html", watcher=watcher))
    return go_to(f"/subscriptions/{watcher.id}" if watcher.id else "/subscriptions")


def _form(
    request: Request, runtime: Runtime, draft: Draft, status: int = 200, **shown: Any
) -> Response:
    context = {"error": None, "seen": None, "area": None, "watched": [], "found": None, **shown}
    if not draft.offered or (draft.follows_tags and _is_usual(runtime, draft, draft.ticked_for)):
        draft = draft.model_copy(
            update={"notify": _usual(runtime, draft.tags), "follows_tags": True}
        )
    else:
        draft = draft.model_copy(update={"follows_tags": False})
    tags = {name: channel.tags for name, channel in runtime.settings.channels.items()}
    # One that has left the configuration is listed too, or saving would drop it unseen.
    channels = tags | {name: None for name in draft.notify if name not in tags}
    error = context.pop("error")
    problems = [("", str(error))] if error else []
    if isinstance(error, InvalidEntryError):
        problems = error.problems
    return page(
        request,
        "add.html",
        status,
        draft=draft,
        filled=[name for name, value in draft if value],
        problems=[(_field_of(key), redact(text)) for key, text in problems],
        sealed=_sealed(runtime, draft),
        lacks=_lacks(runtime, draft),
        channels=channels,
        usual_max_pages=Subscription.model_fields["max_pages"].default,
        **context,
    )


def _field_of(key: str) -> str:
    return "url" if key == "site" else re.split(r"\W", key.removeprefix("when."))[0]


def _notify(runtime: Runtime, draft: Draft) -> dict[str, Any]:
    """The key that tells just the ticked channels. Without it, later channels are told too."""
    if not draft.offered:
        return {}
    if draft.editing:
        chosen = _stored(runtime, draft.editing).subscription.notify
        if chosen is not None and set(chosen) == set(draft.notify):
            return {}
    return {"notify": None if _is_usual(runtime, draft, draft.tags) else draft.notify}


def _stored(runtime: Runtime, subscription_id: int) -> Entry:
    name = one_subscription(runtime, subscription_id).name
    entry = runtime.catalog.entries.get(name)
    if entry is None or entry.stored is None:
        raise ConflictError(f"{name} is in the configuration file, or was removed")
    return entry


def _shown(entry: Entry) -> Draft:
    return Draft.of(shown_settings(entry)[0], entry.subscription)


def _given(runtime: Runtime, draft: Draft) -> Keys:
    """The keys to create it with, or those to replace."""
    if not draft.editing:
        return draft.entry()
    done_without = dict.fromkeys(set(_lacks(runtime, draft)) - {"url"})
    edits = draft.edits(_shown(_stored(runtime, draft.editing)))
    return done_without | edits


def _lacks(runtime: Runtime, draft: Draft) -> list[str]:
    return removed.lacks(runtime, [draft.editing]).get(draft.editing, [])


def _sealed(runtime: Runtime, draft: Draft) -> list[str]:
    # If it was removed meanwhile, the form must still come back with what was typed.
    with suppress(UsageError):
        return shown_settings(_stored(runtime, draft.editing))[1]
    return []


def _usual(runtime: Runtime, tags: str) -> list[str]:
    """Who is told of a subscription with these tags that names no channels."""
    tagged = Subscription.model_construct(tags=tuple(Draft(tags=tags).items("tags")))
    return channels_for(runtime.settings, tagged)


def _is_usual(runtime: Runtime, draft: Draft, tags: str) -> bool:
    return set(draft.notify) == set(_usual(runtime, tags)) & set(draft.offered)
