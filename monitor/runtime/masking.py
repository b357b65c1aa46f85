"""Keeps a subscription's secrets out of what is stored of its page."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

from monitor.config.browser import actions_of
from monitor.config.credentials import SHORTEST_ECHO, literal_credentials
from monitor.config.secrets import EnvText, Redactor, escape, names_a_site, references
from monitor.config.subscription import Subscription
from monitor.content.page import Page
from monitor.content.verdict import Verdict
from monitor.domain.changes import ChangeUnit, Ignored
from monitor.domain.document import Document
from monitor.domain.errors import ConfigError


class SecretMask:
    """Pages can echo what they were sent. What is stored holds `${NAME}` or `${hidden:NAME}`."""

    def __init__(self, subscription: Subscription) -> None:
        own = subscription
        address = own.site or own.url
        sent = [address, own.proxy, own.body, *own.headers.values(), *own.cookies.values()]
        if own.auth:
            sent += [own.auth.username, own.auth.password]
        sent += [action.value or action.goto for action in actions_of(own.steps)]
        names = {name for text in sent if text for name in references(text)}
        if names and address:
            names = {name for name in names if not names_a_site(name, address.resolve())}
        literals = _readable_credentials(own)
        self.has_literals = bool(literals)
        self._redactor: Redactor | None = None
        if names or literals:
            self._redactor = Redactor(names, shortest=SHORTEST_ECHO, literals=literals)

    @classmethod
    def of_url(cls, url: str) -> Self:
        """For a page that is read once, with no credentials but those in its URL."""
        return cls(Subscription.model_construct(url=EnvText(escape(url))))

    def to_store(self, document: Document) -> Document:
        return _rewritten(document, self._redactor.hide) if self._redactor else document

    def to_read(self, stored: Document) -> Document:
        """Restores today's values, so that a rotated secret is no change."""
        return _rewritten(stored, self._redactor.restore) if self._redactor else stored

    def hide(self, text: str) -> str:
        return self._redactor.hide(text) if self._redactor else text

    def restore(self, text: str) -> str:
        return self._redactor.restore(text) if self._redactor else text

    def hide_in(self, verdict: Verdict) -> Verdict:
        if self._redactor is None:
            return verdict
        return replace(
            verdict,
            changes=tuple(map(self._hide_in_unit, verdict.changes)),
            ignored=tuple(map(self._hide_in_ignored, verdict.ignored)),
            title=self._deep(verdict.title),
            error=self._deep(verdict.error),
            memory=self._deep(verdict.memory),
            prices=tuple(
                replace(one, name=self.hide(one.name), text=self.hide(one.text))
                for one in verdict.prices
            ),
        )

    def hide_in_page(self, page: Page) -> Page:
        """A secret that the markup spelt in some other way only shows once it is text."""
        if self._redactor is None:
            return page
        keys = ("text", "marked", "heading", "title", "bold", "anchors")
        # The blocks of one row are known by their sharing its cells.
        cells = {id(block.cells): self._deep(block.cells) for block in page.blocks}
        blocks = (
            replace(
                block,
                cells=cells[id(block.cells)],
                columns=tuple(map(self.hide, block.columns)),
                **{key: self._deep(getattr(block, key)) for key in keys},
            )
            for block in page.blocks
        )
        return replace(page, title=self._deep(page.title), blocks=tuple(blocks))

    def _hide_in_unit(self, unit: ChangeUnit) -> ChangeUnit:
        keys = ("old", "new", "heading", "title", "lead_in", "moved_from", "marked_heading")
        texts = {key: self._deep(getattr(unit, key)) for key in keys}
        texts |= {key: tuple(self._deep(getattr(unit, key))) for key in ("sections", "columns")}
        return replace(unit, urls=self._hide_in_links(unit.urls), **texts)

    def _hide_in_ignored(self, one: Ignored) -> Ignored:
        texts = {key: self._deep(getattr(one, key)) for key in ("old", "new", "heading")}
        return replace(one, urls=self._hide_in_links(one.urls), **texts)

    def _hide_in_links(self, urls: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(url for url in map(self.hide, urls) if url.startswith("http"))

    def _deep(self, value: Any) -> Any:
        return in_texts(self.hide, value)


def in_texts(rewrite: Callable[[str], str], value: Any) -> Any:
    """`value`, which is like JSON, with each of its texts rewritten."""
    if isinstance(value, dict):
        return {in_texts(rewrite, key): in_texts(rewrite, inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [in_texts(rewrite, inner) for inner in value]
    return rewrite(value) if isinstance(value, str) else value


def _readable_credentials(subscription: Subscription) -> dict[str, str]:
    try:
        return literal_credentials(subscription)
    except ConfigError:
        # Their key is lost, so they are not sent either.
        return {}


def _rewritten(document: Document, rewrite: Callable[[str], str]) -> Document:
    body = rewrite(document.body.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    return replace(document, url=rewrite(document.url), body=body)
