"""A site's pages, beneath the site's own page, and the patterns that exclude some."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response

from monitor.config.secrets import escape, redact
from monitor.content.site.addresses import key_of, path_of, scope_of
from monitor.history import sites, timeline
from monitor.manage import subscribe
from monitor.runtime.runtime import Runtime
from monitor.store.subscriptions import SubscriptionState
from monitor.web.deps import CurrentRuntime
from monitor.web.pages.rendering import Back, Id, go_to

router = APIRouter()

Pattern = Annotated[str, Form(max_length=4000)]


@router.post("/subscriptions/{subscription_id}/exclude")
def exclude(
    runtime: CurrentRuntime, subscription_id: Id, pattern: Pattern = "", back: Back = "/"
) -> Response:
    subscribe.exclude_pages(runtime, subscription_id, pattern)
    return go_to(back)


@router.post("/subscriptions/{subscription_id}/include")
def include(
    runtime: CurrentRuntime, subscription_id: Id, pattern: Pattern = "", back: Back = "/"
) -> Response:
    subscribe.include_pages(runtime, subscription_id, pattern)
    return go_to(back)


def site_parts(
    runtime: Runtime, state: SubscriptionState, unwatched: bool, q: str, number: int, pattern: str
) -> dict[str, Any]:
    """What the page of a site, or of one of its pages, shows beyond that of any subscription."""
    site = timeline.one_subscription(runtime, state.site_id) if state.site_id else state
    entry = runtime.catalog.entries.get(site.name) if site.active else None
    patterns = [*entry.subscription.exclude_pages] if entry else []
    if entry and not entry.stored:
        # The file's `${NAME}` has been expanded in them.
        patterns = [redact(one) for one in patterns]
    wanted = json.dumps([*dict.fromkeys([*patterns, escape(pattern.strip())])], ensure_ascii=False)
    parts = {
        "site": site,
        "crawl": sites.crawls(runtime, [site]).get(site.name),
        "folder": path_of(scope_of(site.url, ()).folder_url),
        "patterns": patterns,
        "line_to_add": pattern.strip() and f"exclude_pages: {wanted}",
        # Without the first page, no new page would be found by its links.
        "is_first_page": lambda url: key_of(url) == key_of(site.url),
    }
    if state.site_id:
        return parts
    standings = sites.NOT_WATCHED if unwatched else sites.WATCHED
    listed = sites.list_pages(runtime, site.id, standings, q, number)
    return parts | {"listed": listed, "kept": {"unwatched": int(unwatched), "q": q}}
