"""Adding and editing: look at what a page or a site holds, choose among it, and save."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from monitor.config.secrets import redact
from monitor.config.subscription import Subscription
from monitor.content.areas.outline import outline
from monitor.content.page import CONTENT
from monitor.content.read.formats import extract
from monitor.content.site.folders import in_folders
from monitor.domain.errors import ConflictError, ContentError, FetchError, UsageError
from monitor.history.timeline import followed_selectors, one_subscription
from monitor.manage import subscribe
from monitor.pipeline.routing import channels_for
from monitor.runtime.runtime import Runtime
from monitor.runtime.untrusted import as_list, checked_keys
from monitor.web.deps import CurrentRuntime
from monitor.web.pages.rendering import LARGEST_ID, Id, fragment, go_to, is_partial, page

router = APIRouter()

_COMMAS = "[,，、]"
# Not the comma of "$5,000".
_BETWEEN_KEYWORDS = r"[，、]|(?<!\d),|,(?!\d)"
_KEYWORDS = ("keywords", "exclude_keywords")
_WHAT_IS_FETCHED = ("url", "site", "max_pages", "exclude_pages", "browser")


class Draft(BaseModel):
    """The form as it was filled in. A selector or a pattern comes from a tick or a typed line."""

    editing: int = Field(0, ge=0, le=LARGEST_ID)
    url: str = ""
    is_site: bool = False
    max_pages: str = ""
    exclude_pages: list[str] = []
    name: str = ""
    every: str = ""
    tags: str = ""
    goal: str = ""
    keywords: str = ""
    exclude_keywords: str = ""
    select: list[str] = []
    exclude: list[str] = []
    offered: list[str] = []
    """The channels that the form listed."""
    notify: list[str] = []
    follows_tags: bool = False
    """Nobody has chosen channels: they were ticked by the tags in `ticked_for`."""
    ticked_for: str = ""
    browser: bool = False

    @property
    def address(self) -> str:
        url = self.url.strip()
        return url if "://" in url or not url else f"https://{url}"

    def entry(self) -> dict[str, Any]:
        """As in the configuration file. None takes a key away."""
        most = self.max_pages.strip()
        of_site = {
            "site": self.address,
            "max_pages": int(most) if re.fullmatch("[1-9][0-9]{0,8}", most) else most,
            "exclude_pages": _split("\n", self.exclude_pages),
        }
        keys = {
            "url": None if self.is_site else self.address,
            **(of_site if self.is_site else dict.fromkeys(of_site)),
            "name": self.name.strip(),
            "every": self.every.strip(),
            "tags": _split(_COMMAS, [self.tags]),
            "goal": self.goal.strip(),
            "keywords": _split(_BETWEEN_KEYWORDS, [self.keywords]),
            "exclude_keywords": _split(_BETWEEN_KEYWORDS, [self.exclude_keywords]),
            "select": _split("\n", self.select),
            "exclude": _split("\n", self.exclude),
            "browser": self.browser,
        }
        # The form has no field for `cron`, so an interval takes its place.
        replaced = {"cron": None} if keys["every"] else {}
        return {key: value or None for key, value in keys.items()} | replaced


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
    name = state.name
    entry = runtime.catalog.entries.get(name)
    if entry is None or entry.stored is None:
        raise ConflictError(f"{name} is in the configuration file, or was removed")
    own, typed = entry.subscription, entry.stored.keys or {}
    followed = followed_selectors(runtime, subscription_id)
    draft = Draft(
        editing=subscription_id,
        url=typed.get("url") or typed.get("site", ""),
        is_site="site" in typed,
        max_pages=str(own.max_pages) if "max_pages" in typed else "",
        exclude_pages=as_list(typed.get("exclude_pages")),
        name=name,
        every=str(typed.get("every", "")),
        tags=", ".join(as_list(typed.get("tags"))),
        goal=typed.get("goal", ""),
        keywords=", ".join(as_list(typed.get("keywords"))),
        exclude_keywords=", ".join(as_list(typed.get("exclude_keywords"))),
        select=[followed.get(one, one) for one in as_list(typed.get("select"))],
        exclude=[followed.get(one, one) for one in as_list(typed.get("exclude"))],
        offered=[] if own.notify is None else [*runtime.settings.channels, *own.notify],
        notify=list(own.notify or ()),
        browser=own.browser,
    )
    return _form(request, runtime, draft)


@router.post("/add")
def preview(request: Request, runtime: CurrentRuntime, draft: Filled) -> Response:
    keys = draft.entry()
    try:
        whole = {key: keys[key] for key in _WHAT_IS_FETCHED} | {"select": None, "exclude": None}
        if draft.editing:
            # With what the form does not show: without its login, it would be another page.
            whole = subscribe.as_updated(runtime, draft.editing, whole)
            keys = subscribe.as_updated(runtime, draft.editing, keys)
        seen = subscribe.preview(runtime, whole)
    except (UsageError, FetchError, ContentError) as error:
        return _form(request, runtime, draft, problem=redact(str(error)))
    title = seen.page.title if isinstance(seen, subscribe.Preview) else seen.title
    name = draft.name or (title or "")[:100]
    draft = draft.model_copy(update={"url": draft.address, "name": name})
    if not isinstance(seen, subscribe.Preview):
        return _form(request, runtime, draft, found=seen, top=in_folders(seen.urls))
    problem, blocks = None, seen.page.blocks
    try:
        if keys["select"] or keys["exclude"]:
            blocks = extract(seen.document, checked_keys(runtime.settings, keys)[1].rules()).blocks
    except (UsageError, ContentError) as error:
        problem, blocks = str(error), ()
    return _form(
        request,
        runtime,
        draft,
        problem=problem,
        seen=seen.page,
        area=outline(seen.document, seen.page, seen.subscription.encoding),
        watched=[block.text for block in blocks if block.region in CONTENT],
    )


@router.post("/subscriptions")
def save(request: Request, runtime: CurrentRuntime, draft: Filled) -> Response:
    try:
        keys = draft.entry() | _notify(runtime, draft)
        if draft.editing:
            for key in _untouched_keywords(runtime, draft):
                del keys[key]
            state = subscribe.update(runtime, draft.editing, keys)
        else:
            state = subscribe.create(runtime, keys)
    except UsageError as error:
        return _form(request, runtime, draft, 422, problem=str(error))
    return go_to(f"/subscriptions/{state.id}")


@router.post("/subscriptions/found")
def follow(request: Request, runtime: CurrentRuntime, draft: Filled) -> Response:
    """The button beside a discovered source, where there is no field to change its name in."""
    state = subscribe.follow(runtime, draft.url.strip(), draft.name.strip())
    if is_partial(request):
        return HTMLResponse(fragment(request, "parts/subscribed.html", id=state.id))
    return go_to(f"/subscriptions/{state.id}")


def _form(
    request: Request, runtime: Runtime, draft: Draft, status: int = 200, **shown: Any
) -> Response:
    context = {"problem": None, "seen": None, "area": None, "watched": [], "found": None, **shown}
    if not draft.offered or (draft.follows_tags and _is_usual(runtime, draft, draft.ticked_for)):
        draft = draft.model_copy(
            update={"notify": _usual(runtime, draft.tags), "follows_tags": True}
        )
    else:
        draft = draft.model_copy(update={"follows_tags": False})
    tags = {name: channel.tags for name, channel in runtime.settings.channels.items()}
    # One that has left the configuration is listed too, or saving would drop it unseen.
    channels = tags | {name: None for name in draft.notify if name not in tags}
    context["usual_max_pages"] = Subscription.model_fields["max_pages"].default
    return page(
        request, "add.html", status, draft=draft, keys=draft.entry(), channels=channels, **context
    )


def _notify(runtime: Runtime, draft: Draft) -> dict[str, Any]:
    """The key that tells just the ticked channels. Without it, later channels are told too."""
    if not draft.offered:
        return {}
    if draft.editing:
        entry = runtime.catalog.entries.get(one_subscription(runtime, draft.editing).name)
        chosen = entry.subscription.notify if entry else None
        if chosen is not None and set(chosen) == set(draft.notify):
            return {}
    return {"notify": None if _is_usual(runtime, draft, draft.tags) else draft.notify}


def _untouched_keywords(runtime: Runtime, draft: Draft) -> list[str]:
    """These are not saved again, which would cut a keyword such as "Acme, Inc." in two."""
    entry = runtime.catalog.entries.get(one_subscription(runtime, draft.editing).name)
    typed = (entry.stored.keys if entry and entry.stored else None) or {}
    return [key for key in _KEYWORDS if getattr(draft, key) == ", ".join(as_list(typed.get(key)))]


def _usual(runtime: Runtime, tags: str) -> list[str]:
    """Who is told of a subscription with these tags that names no channels."""
    tagged = Subscription.model_construct(tags=tuple(_split(_COMMAS, [tags])))
    return channels_for(runtime.settings, tagged)


def _is_usual(runtime: Runtime, draft: Draft, tags: str) -> bool:
    return set(draft.notify) == set(_usual(runtime, tags)) & set(draft.offered)


def _split(separator: str, texts: list[str]) -> list[str]:
    parts = (part.strip() for text in texts for part in re.split(separator, text))
    return list(dict.fromkeys(filter(None, parts)))
