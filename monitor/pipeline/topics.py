"""A topic's check: search, and tell which results were never seen before."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from monitor.config.subscription import Subscription
from monitor.content.memory import fingerprint
from monitor.content.verdict import Verdict
from monitor.domain.changes import ChangeUnit, Differences, Ignored
from monitor.domain.document import Document
from monitor.domain.errors import ConfigError
from monitor.domain.evidence import Evidence
from monitor.fetch.websearch import WebSearch, page_identity
from monitor.runtime.runtime import Runtime
from monitor.runtime.spacing import host_key
from monitor.text.keywords import why_unwanted

_MOST_REMEMBERED = 20_000


def web_search(runtime: Runtime) -> WebSearch:
    if runtime.settings.search is None:
        raise ConfigError("searching the web needs a `search` section in the configuration file")
    return WebSearch(runtime.settings.search, runtime.fetcher)


def search_topic(runtime: Runtime, topic: str) -> dict[str, Evidence]:
    """The results, by a hash of their page. Raises FetchError or ConfigError, as a fetch does."""
    search = web_search(runtime)
    runtime.spacing.wait_for_turn(host_key(search.settings.url or "//search"))
    return {fingerprint(page_identity(hit.url)): hit for hit in search(topic)}


def assess_results(
    hits: Mapping[str, Evidence], subscription: Subscription, memory: Mapping[str, Any] | None
) -> Verdict:
    """`memory` is None at the first search."""
    seen: list[str] = memory.get("results", []) if memory else []
    known = set(seen)
    found = _judged([hit for key, hit in hits.items() if key not in known], subscription)
    # Those still being returned go last, so that they are the last to be forgotten.
    results = [*(key for key in seen if key not in hits), *hits][-_MOST_REMEMBERED:]
    if memory is None:
        return Verdict("baseline", memory={"results": results})
    return Verdict(found.status, found.changes, found.ignored, memory={"results": results})


def _judged(new: Sequence[Evidence], subscription: Subscription) -> Differences:
    changes, ignored = [], []
    for hit in new:
        text = f"{hit.title} | {hit.text}"
        unit = ChangeUnit("added", new=text, urls=(hit.url,), title=hit.title, form="item")
        if reason := why_unwanted(unit, subscription.keywords, subscription.exclude_keywords):
            ignored.append(Ignored(reason, new=text))
        else:
            changes.append(unit)
    return Differences(tuple(changes), tuple(ignored))


def as_page(topic: str, hits: Sequence[Evidence]) -> Document:
    items = "".join(
        f'<li><a href="{escape(hit.url)}">{escape(hit.title)}</a> <p>{escape(hit.text)}</p></li>'
        for hit in hits
    )
    markup = f"<html><body><main><h1>{escape(topic)}</h1><ul>{items}</ul></main></body></html>"
    return Document("", markup.encode(errors="replace"), "text/html; charset=utf-8")
