"""Reads the articles behind new items, for `follow_links`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote, urlsplit

from monitor.config.credentials import url_credentials
from monitor.config.secrets import Redactor
from monitor.config.subscription import Subscription
from monitor.content.read.formats import extract
from monitor.domain.changes import ChangeUnit
from monitor.domain.document import Rules
from monitor.domain.errors import ContentError, FetchError
from monitor.fetch.request import PageRequest
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime
from monitor.runtime.spacing import host_key

log = logging.getLogger(__name__)

_LONGEST_ARTICLE = 4000


def read_articles(
    runtime: Runtime, subscription: Subscription, units: Sequence[ChangeUnit]
) -> dict[str, str]:
    """Text by link. An article that cannot be read leaves its item with just the headline."""
    links = dict.fromkeys(unit.urls[0] for unit in units if unit.kind == "added" and unit.urls)
    # The service picks these pages, so robots.txt binds and no credentials are sent.
    request = PageRequest(
        url="",
        proxy=subscription.proxy and subscription.proxy.resolve(),
        trusted_origin=subscription.address.resolve()
        if subscription.address and subscription.trusted
        else None,
        robots=True,
    )
    articles, hide = {}, SecretMask(subscription).hide
    for link in list(links)[: subscription.follow_links]:
        try:
            articles[link] = hide(_read(runtime, replace(request, url=_whole(link, subscription))))
        except (FetchError, ContentError) as error:
            log.info("%s: could not read %s: %s", subscription.name, link, error)
    return articles


def _whole(link: str, subscription: Subscription) -> str:
    """A link that repeats the token of the page's URL needs it, but no other site may have it."""
    url = subscription.address.resolve() if subscription.address else ""
    if urlsplit(link)[:2] != urlsplit(url)[:2]:
        return link
    tokens = {stand_in: quote(value, "=%") for stand_in, value in url_credentials(url).items()}
    return Redactor((), literals=tokens).restore(link)


def _read(runtime: Runtime, request: PageRequest) -> str:
    runtime.spacing.wait_for_turn(host_key(request.url))
    document = runtime.fetcher.fetch(request).document
    assert document is not None, "the request was not conditional"
    blocks = extract(document, Rules()).blocks
    text = "\n".join(block.text for block in blocks if block.region == "main")
    if len(text) <= _LONGEST_ARTICLE:
        return text
    # Cut after a whole block or sentence, so that no half of a number can be quoted.
    end = max(text.rfind(mark, 0, _LONGEST_ARTICLE) for mark in ("\n", ". ", "。"))
    return text[: end + 1 if end > 0 else _LONGEST_ARTICLE]
