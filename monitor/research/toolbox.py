"""The tools of an investigation. They change no subscription and notify no one.

Their docstrings are what the model reads.
"""

import base64
import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from typing import Any
from urllib.parse import urlencode

from monitor.config.llm import ApiAddress
from monitor.config.tokens import masked
from monitor.domain.errors import ConfigError, FetchError, MonitorError, UsageError
from monitor.domain.evidence import Evidence
from monitor.fetch.fetcher import Fetcher
from monitor.fetch.request import PageRequest
from monitor.llm.gateway import Gateway
from monitor.pipeline.topics import web_search
from monitor.research.answering import PIECES
from monitor.research.excerpts import excerpt
from monitor.research.facts import FactSearch
from monitor.research.inquiry import inquire, read_question
from monitor.research.quotations import change_evidence, edits_within
from monitor.research.recall import recall
from monitor.research.saving import write_new
from monitor.research.sources import (
    read_url,
    site_pages,
    stored_page,
    stored_site_page,
    subscription_named,
)
from monitor.research.tools import Tool
from monitor.runtime.runtime import Runtime
from monitor.text.links import find_urls
from monitor.text.terms import subject_terms
from monitor.text.translation import Translator

_LINES_OF_A_HIT, _PAGE_WIDTH, _MOST_HITS, _MOST_CHUNKS = 3, 6000, 10, 4
_PAGES_OF_A_SITE, _LAST_LINE = 3, 40
_IMAGE_SECONDS = 180
_IMAGE_SUFFIXES = {b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg", b"RIFF": ".webp", b"GIF8": ".gif"}


class Toolbox:
    def __init__(
        self,
        runtime: Runtime,
        question: str,
        gateway: Gateway,
        language: str | None,
        *,
        trusted: bool,
    ) -> None:
        self._runtime, self._language = runtime, language
        self._t = Translator(language, runtime.settings.zone)
        self._gateway = replace(gateway, max_chunks=_MOST_CHUNKS)
        self._question, self._terms = question, subject_terms(question)
        self._typed = {_key(url) for url in find_urls(question)}
        # The only URLs that may be read, each with the operator's URL whose trust it keeps. A
        # model that could compose a URL could be talked into sending the history to it.
        self._readable = {_key(url): (url, url if trusted else None) for url in find_urls(question)}
        self._found: dict[Evidence, None] = {}

    def tools(self) -> list[Tool[..., Any]]:
        settings = self._runtime.settings
        offered: list[Any] = [self.search_history, self.show_change]
        offered += [self.search_web] if settings.search else []
        offered += [self.read_page, self.extract_facts]
        offered += [self.generate_image] if settings.images else []
        return [Tool(method) for method in offered]

    def search_history(
        self, query: str, since: date | None = None, subscription: str | None = None
    ) -> list[Evidence]:
        """Search the recorded changes and pages by key words. An empty query lists the latest
        changes. `since` is YYYY-MM-DD; `subscription` is the name of one watched page or site."""
        start = datetime.combine(since, time()) if since else None
        inquiry = inquire(self._runtime, read_question(self._runtime, query, start, subscription))
        found = recall(self._runtime, inquiry, self._t, count=_MOST_HITS, lines=_LINES_OF_A_HIT)
        return self._admitted([*found.evidence, *found.unsure][:_MOST_HITS])

    def show_change(self, change_id: int) -> list[Evidence]:
        """The old and new text of one recorded change. If that ends in "and N more",
        search_history finds the rest by key words."""
        with self._runtime.database.read() as tx:
            change = tx.changes.get(change_id) if 0 < change_id < 2**63 else None
        if change is None:
            raise UsageError(f"there is no change {change_id}")
        lines = edits_within(change, self._terms, _PAGE_WIDTH - _LAST_LINE, self._t)
        return self._admitted([change_evidence(change, lines, self._t)])

    def search_web(self, query: str) -> list[Evidence]:
        """Search the web. Gives titles, URLs and snippets."""
        return self._admitted(web_search(self._runtime)(query)[:PIECES])

    def read_page(self, url: str) -> list[Evidence]:
        """Read a page. The URL must stand in the question, or be a `url` or one of the `links`
        that a search gave."""
        pages = self._pages(url, self._question)
        self._found |= dict.fromkeys(pages)
        return [self._cut(page) for page in pages]

    def extract_facts(self, query: str, urls: list[str] | None = None) -> list[Evidence]:
        """The facts that answer the query in the whole text of these pages, or without `urls` in
        all that has been found so far."""
        named = [page for url in (urls or [])[:PIECES] for page in self._pages(url, query)]
        pages = named or list(self._found)
        *_, last = FactSearch(query, pages, self._language).run(self._gateway)
        if last.data["error_message"] and not last.data["result"]:
            raise MonitorError(last.data["error_message"])
        return [
            replace(pages[item["document_index"] - 1], text=item["extracted_info"], links=())
            for item in last.data["result"]
        ]

    def generate_image(self, prompt: str) -> str:
        """Draw an image, if the question asks for one. Gives the path of its file."""
        settings = self._runtime.settings
        own = settings.images
        # Not a model that was set in the browser, which would be sent the file's key.
        server = own if own and own.base_url else self._runtime.file_settings.llm
        if own is None or server is None or server.base_url is None:
            raise ConfigError("images needs a base_url")
        key = own.api_key or server.api_key
        image, suffix = _drawn(
            self._runtime.fetcher,
            prompt,
            base_url=server.base_url.resolve().strip(),
            model=own.model,
            key=key and key.resolve().strip(),
        )
        today = self._runtime.clock.now().astimezone(settings.zone).date()
        return str(write_new(settings.folder / own.folder, f"{today} {prompt}", suffix, image))

    def _pages(self, source: str, question: str) -> list[Evidence]:
        pages = site_pages(self._runtime, source, question, _PAGES_OF_A_SITE)
        return pages or [self._read(source)]

    def _read(self, url: str) -> Evidence:
        """A watched page is read from its last check, which had its credentials."""
        watched = subscription_named(self._runtime, url)
        stored = watched and stored_page(self._runtime, watched)
        if stored := stored or stored_site_page(self._runtime, url):
            return stored
        if _key(url) not in self._readable:
            raise UsageError(
                "this URL was not read: it is not from the question, the history or a search result"
            )
        known, origin = self._readable[_key(url)]
        typed = _key(url) in self._typed
        page = read_url(self._runtime, known, trusted_origin=origin, typed=typed)
        now = self._runtime.clock.now().astimezone(self._runtime.settings.zone)
        return Evidence(page.title or page.url, page.url, page.outlined, now)

    def _admitted(self, found: Sequence[Evidence]) -> list[Evidence]:
        for piece in found:
            self._found[piece] = None
            own = subscription_named(self._runtime, piece.subscription or "")
            origin = own.address.resolve() if own and own.address and own.trusted else None
            for url in (piece.url, *piece.links):
                known, earlier = self._readable.get(_key(url), (url, None))
                self._readable[_key(url)] = known, earlier or origin
        return list(found)

    def _cut(self, piece: Evidence) -> Evidence:
        return replace(piece, text=excerpt(piece.text, self._terms, _PAGE_WIDTH))


def _key(url: str) -> str:
    """The model knows a URL of the question only with its token masked."""
    return masked(url.strip()).partition("#")[0].rstrip("/")


def _drawn(
    fetcher: Fetcher, prompt: str, *, base_url: str, model: str, key: str | None
) -> tuple[bytes, str]:
    """An image from an OpenAI-compatible endpoint, and its file's suffix. Raises FetchError."""
    address = ApiAddress.of(base_url)
    bearer = {"Authorization": f"Bearer {key}"} if key else {}
    request = PageRequest(
        f"{address.base}/images/generations?{urlencode(address.query)}".removesuffix("?"),
        "POST",
        {"Content-Type": "application/json", **bearer, **address.key_headers(key)},
        body=json.dumps({"model": model, "prompt": prompt, "n": 1}).encode(),
        timeout=_IMAGE_SECONDS,
        trusted=True,
    )
    try:
        first = json.loads(_body(fetcher, request))["data"][0]
        if first.get("b64_json"):
            image = base64.b64decode(first["b64_json"])
        else:
            image = _body(fetcher, PageRequest(first["url"], trusted_origin=base_url))
    except (ValueError, LookupError, TypeError, AttributeError):
        image = b""
    for start, suffix in _IMAGE_SUFFIXES.items():
        if image.startswith(start):
            return image, suffix
    raise FetchError("the image model's reply holds no image")


def _body(fetcher: Fetcher, request: PageRequest) -> bytes:
    document = fetcher.fetch(request).document
    return document.body if document else b""
