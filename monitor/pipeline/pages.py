"""A subscription's request, and its page as it is now."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from monitor.config.settings import Settings
from monitor.config.subscription import Subscription
from monitor.content.page import Page
from monitor.content.read.formats import extract
from monitor.content.read.shells import refuse_shell, with_advice
from monitor.domain.clock import SystemClock
from monitor.domain.document import Document, Screenshot
from monitor.domain.errors import ContentError, FetchError
from monitor.fetch.fetcher import Fetcher
from monitor.fetch.request import PageRequest
from monitor.runtime.runtime import Runtime, open_fetcher
from monitor.store.subscriptions import SubscriptionState


def page_request(subscription: Subscription, folder: Path) -> PageRequest:
    """`folder` is where the paths in the subscription start."""
    own = subscription
    if own.address is None:
        raise FetchError("a topic is searched for, and has no page to fetch")
    return PageRequest(
        url=own.address.resolve(),
        method=own.method,
        headers={name: value.resolve() for name, value in own.headers.items()},
        cookies={name: value.resolve() for name, value in own.cookies.items()},
        auth=(own.auth.username.resolve(), own.auth.password.resolve()) if own.auth else None,
        proxy=own.proxy and own.proxy.resolve(),
        body=own.body.resolve().encode() if own.body else None,
        timeout=own.timeout.total_seconds() if own.timeout else None,
        trusted=own.trusted,
        robots=own.robots,
        ca=own.authorities(folder),
    )


@dataclass(frozen=True, slots=True)
class Visited:
    document: Document | None
    """None if the server says that it is as before."""
    etag: str | None = None
    last_modified: str | None = None
    screenshot: Screenshot | None = None
    session: str | None = None
    """The browser's session, sealed, if it has changed."""
    refusals: str = ""
    """A sentence on what the address rules kept from the browser, to follow an error."""


def visit(
    runtime: Runtime, state: SubscriptionState, subscription: Subscription, *, if_changed: bool
) -> Visited:
    """Fetch or render the page for a check, once its host may be asked again."""
    request = page_request(subscription, runtime.settings.folder)
    runtime.spacing.wait_for_turn(state.host_key)
    if subscription.browser:
        from monitor.pipeline.rendering import render

        seen, session = render(runtime, state, subscription, request)
        return Visited(seen.document, None, None, seen.screenshot, session, seen.refusals)
    if if_changed:
        request = replace(request, etag=state.etag, last_modified=state.last_modified)
    fetched = runtime.fetcher.fetch(request)
    return Visited(fetched.document, fetched.etag, fetched.last_modified)


def load_page(runtime: Runtime, subscription: Subscription) -> Document:
    """The page as it is now, through the browser if need be. Nothing is stored."""
    request = page_request(subscription, runtime.settings.folder)
    if subscription.browser:
        from monitor.pipeline.rendering import shared_renderer, visit_of

        return shared_renderer(runtime).render(visit_of(subscription, request)).document
    return _fetch(runtime.fetcher, request)


def _fetch(fetcher: Fetcher, request: PageRequest) -> Document:
    document = fetcher.fetch(request).document
    assert document is not None, "the request was not conditional"
    return document


def preview(settings: Settings, subscription: Subscription) -> Page:
    """The blocks that a subscription's page yields now. Nothing is stored."""
    document, rules = _load(settings, subscription), subscription.rules()
    if not subscription.browser:
        refuse_shell(document, rules)
    try:
        return extract(document, rules)
    except ContentError as error:
        if subscription.browser:
            raise
        raise ContentError(with_advice(str(error), document, rules)) from None


def _load(settings: Settings, subscription: Subscription) -> Document:
    request = page_request(subscription, settings.folder)
    if subscription.browser:
        from monitor.pipeline.rendering import open_renderer, visit_of

        with closing(open_renderer(settings, SystemClock())) as renderer:
            return renderer.render(visit_of(subscription, request)).document
    with closing(open_fetcher(settings, SystemClock())) as fetcher:
        return _fetch(fetcher, request)
