"""Renders a subscription's page, and keeps its login from one check to the next."""

from __future__ import annotations

import hashlib
import json
import logging
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from monitor.browser.visit import LoggedOutError, Rendered, Visit
from monitor.config.browser import actions_of
from monitor.config.settings import Settings
from monitor.config.subscription import Subscription
from monitor.domain.clock import Clock
from monitor.domain.errors import ConfigError, needs_extra
from monitor.fetch.request import PageRequest
from monitor.runtime.runtime import Runtime
from monitor.runtime.vault import VaultError, seal, unseal
from monitor.store.browser import BrowserSessions
from monitor.store.subscriptions import SubscriptionState

if TYPE_CHECKING:
    from monitor.browser.renderer import Renderer

log = logging.getLogger(__name__)


def open_renderer(settings: Settings, clock: Clock) -> Renderer:
    try:
        from monitor.browser.renderer import Options, Renderer
    except ModuleNotFoundError as error:
        if not (error.name or "").startswith("playwright"):
            raise
        raise ConfigError(needs_extra("browser: true", "browser")) from None
    browser, fetch = settings.browser, settings.fetch
    executable = browser.executable
    if executable and "/" in executable:
        executable = str(settings.folder / executable)
    options = Options(
        executable=executable,
        endpoint=browser.url and browser.url.resolve(),
        pages=browser.pages,
        timeout=browser.timeout.total_seconds(),
        max_size=fetch.max_size,
        allow_private=fetch.allow_private,
        user_agent=fetch.user_agent and fetch.user_agent.resolve(),
        proxy=fetch.proxy and fetch.proxy.resolve(),
    )
    return Renderer(options, clock)


def shared_renderer(runtime: Runtime) -> Renderer:
    settings = runtime.settings
    key = (settings.browser, settings.fetch)
    return runtime.resources.get(key, lambda: open_renderer(settings, runtime.clock))


def visit_of(subscription: Subscription, request: PageRequest) -> Visit:
    return Visit(request, subscription.steps, subscription.wait_for)


def render(
    runtime: Runtime, state: SubscriptionState, subscription: Subscription, request: PageRequest
) -> tuple[Rendered, str | None]:
    """The page, and the sealed session to store if it has changed."""
    visit = replace(visit_of(subscription, request), screenshot=subscription.screenshot)
    renderer = shared_renderer(runtime)
    # Steps that are taken every time expect the page as a stranger finds it, so a condition that
    # only closes a banner is no reason to keep anything.
    has_login = any(action.fill or action.goto for step in visit.steps for action in step.then)
    if not has_login and not visit.may_only_log_in():
        return renderer.render(visit), None
    visit, login = replace(visit, keeps_session=has_login), _login_key(visit)
    # The session itself may be why checks keep failing.
    kept = _stored_login(runtime, state.id, login) if state.failures < 2 else {}
    try:
        rendered = renderer.render(
            replace(visit, session=kept.get("session"), landing=kept.get("landing"))
        )
    except LoggedOutError:
        rendered = renderer.render(visit)
    now = {"login": login, "session": rendered.session, "landing": rendered.landing}
    is_new = now != kept and bool(kept or rendered.session)
    return rendered, seal(runtime.settings, json.dumps(now)) if is_new else None


def _login_key(visit: Visit) -> str:
    """A session must not outlive the site or the account that it was made for."""
    typed = [action.value.resolve() for action in actions_of(visit.steps) if action.value]
    shape = [visit.wait_for, [len(step.then) for step in visit.steps]]
    parts = [visit.named_urls(), typed, visit.request.cookies, visit.request.headers, shape]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _stored_login(runtime: Runtime, subscription_id: int, login: str) -> dict[str, Any]:
    with runtime.database.read() as tx:
        sealed = tx.of(BrowserSessions).get(subscription_id)
    try:
        stored = json.loads(unseal(runtime.settings, sealed)) if sealed else {}
    except VaultError:
        log.warning("a stored browser session cannot be read with this key; logging in again")
        return {}
    return stored if stored.get("login") == login else {}
