"""Reads what research is pointed at: a URL, a subscription or a file."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from monitor.config.hints import unknown_name
from monitor.config.subscription import Subscription
from monitor.config.tokens import has_mask, masked
from monitor.domain.errors import ContentError, UsageError
from monitor.domain.evidence import Evidence
from monitor.fetch.request import PageRequest
from monitor.history.pages import LONGEST_TEXT, ReadPage, read_document
from monitor.history.period import ALWAYS
from monitor.history.search import update_index
from monitor.research.inquiry import Inquiry
from monitor.research.recall import page_evidence, pages_about
from monitor.research.subject import subject_in
from monitor.runtime.files import file_document
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime
from monitor.runtime.spacing import HostSpacing, host_key
from monitor.store.page_texts import PageTexts
from monitor.store.site_pages import SitePages
from monitor.text.translation import Translator

_USUAL_DELAY, _VISIT_DELAY = timedelta(seconds=1), timedelta(milliseconds=10)
_PAGES_OF_A_SITE = 12


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def visit_spacing(runtime: Runtime) -> HostSpacing:
    """For a few pages that someone is waiting for, which are asked for together as a browser would.

    An operator who has raised the delay knows of a host that minds, so that delay is kept.
    """
    if timedelta() < runtime.spacing.delay <= _USUAL_DELAY:
        return HostSpacing(_VISIT_DELAY, runtime.clock)
    return runtime.spacing


def read_url(
    runtime: Runtime,
    url: str,
    *,
    trusted_origin: str | None = None,
    typed: bool = False,
    spacing: HostSpacing | None = None,
) -> ReadPage:
    """Raises FetchError or ContentError. No subscription's credentials are sent.

    A URL that a person `typed` is not bound by robots.txt, and its tokens are theirs to keep.
    """
    from monitor.fetch.urls import parse_url

    (spacing or runtime.spacing).wait_for_turn(host_key(str(parse_url(url))))
    request = PageRequest(url, trusted_origin=trusted_origin, robots=not typed)
    document = runtime.fetcher.fetch(request).document
    assert document is not None, "the request was not conditional"
    page = _within_limit(read_document(document))
    if not typed:
        return page
    hide = SecretMask.of_url(url).hide
    url, title, text, outlined = map(hide, (masked(page.url), page.title, page.text, page.outlined))
    return replace(page, url=url, title=title, text=text, outlined=outlined)


def subscription_named(runtime: Runtime, source: str) -> Subscription | None:
    entries = runtime.catalog.entries
    by_url = (
        one for one in entries.values() if source and source in (one.url, one.subscription.url)
    )
    entry = entries.get(source) or next(by_url, None)
    return entry.subscription if entry else None


def stored_page(runtime: Runtime, subscription: Subscription) -> Evidence | None:
    """The page as it was last checked."""
    with runtime.database.read() as tx:
        state = tx.subscriptions.named(subscription.name)
    return _stored(runtime, state.id) if state and state.baseline_id else None


def stored_site_page(runtime: Runtime, url: str) -> Evidence | None:
    """One of a site's watched pages, as it was last checked."""
    with runtime.database.read() as tx:
        page_id = tx.of(SitePages).watched_at(url)
    return _stored(runtime, page_id) if page_id else None


def _stored(runtime: Runtime, subscription_id: int) -> Evidence | None:
    update_index(runtime)
    with runtime.database.read() as tx:
        page = tx.of(PageTexts).of_subscription(subscription_id)
    return page and page_evidence(page, runtime.settings.zone)


def site_pages(runtime: Runtime, source: str, question: str, count: int) -> list[Evidence] | None:
    """None unless `source` is a site's name. A site has no text but that of its pages."""
    entry = runtime.catalog.entries.get(source)
    if entry is None or entry.subscription.site is None:
        return None
    with runtime.database.read() as tx:
        state = tx.subscriptions.named(source)
    if state:
        update_index(runtime)
        inquiry = Inquiry(subject_in(question), ALWAYS, {state.id: source})
        if pages := pages_about(
            runtime, inquiry, Translator(None, runtime.settings.zone), [], count
        ):
            return pages
    raise UsageError("none of its pages has been checked yet")


def check_source(runtime: Runtime, source: str, *, trusted: bool) -> None:
    """Refuse a wrong source before any work is done. Only the operator may name a file."""
    if is_url(source) or subscription_named(runtime, source) or (trusted and _is_file(source)):
        return
    raise unknown_name(
        "file or subscription" if trusted else "subscription", source, runtime.catalog.entries
    )


def read_source(runtime: Runtime, source: str, query: str, *, trusted: bool) -> list[Evidence]:
    """One document, or for a site those of its pages that bear most on `query`."""
    check_source(runtime, source, trusted=trusted)
    return site_pages(runtime, source, query, _PAGES_OF_A_SITE) or [_read(runtime, source, trusted)]


def _read(runtime: Runtime, source: str, trusted: bool) -> Evidence:
    subscription = subscription_named(runtime, source)
    if subscription and (not is_url(source) or has_mask(source)):
        return stored_page(runtime, subscription) or _unchecked(runtime, subscription)
    if is_url(source):
        origin = source if trusted else None
        page = read_url(runtime, source, trusted_origin=origin, typed=True)
        return Evidence(page.title or masked(source), page.url, page.outlined)
    page = _within_limit(read_document(file_document(Path(source))))
    if "\ufffd" in page.text and page.text.count("\ufffd") * 100 > len(page.text):
        raise ContentError("It is not UTF-8 text; save it as UTF-8.")
    return Evidence(source, "", page.outlined)


def _unchecked(runtime: Runtime, subscription: Subscription) -> Evidence:
    from monitor.pipeline.pages import preview

    if subscription.url is None:
        raise UsageError("it has not been checked yet")
    text = "\n".join(block.text for block in preview(runtime.settings, subscription).blocks)
    url = runtime.catalog.entries[subscription.name].url
    return Evidence(subscription.name, url, SecretMask(subscription).hide(text)[:LONGEST_TEXT])


def _is_file(source: str) -> bool:
    try:
        return Path(source).exists() and not Path(source).is_dir()
    except OSError:
        return False


def _within_limit(page: ReadPage) -> ReadPage:
    if len(page.text) > LONGEST_TEXT:
        raise ContentError(f"Its text is longer than the limit of {LONGEST_TEXT:,} characters.")
    return page
