"""Compares two versions of a page, for `monitor diff` and for `monitor.compare`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel

from monitor.config.llm import DEFAULT_TOKEN_LIMIT
from monitor.config.secrets import escape
from monitor.config.subscription import Subscription
from monitor.content.assess import assess
from monitor.content.memory import Memory
from monitor.content.read.formats import extract
from monitor.content.versions import LOSS_CHECKS, without_countdown
from monitor.domain.changes import ChangeKind, CheckResult, CheckStatus, Form, Notice
from monitor.domain.clock import SystemClock
from monitor.domain.document import Document
from monitor.domain.errors import ContentError, UsageError
from monitor.domain.summary import Summary, SummaryResponse
from monitor.history.as_json import check_json
from monitor.runtime.config_file import subscription_of
from monitor.runtime.files import within_limit
from monitor.summary.summarizer import summarize
from monitor.summary.task import SummaryTask

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

_ADDRESS = re.compile(r"https?://\S+|[^\s<>]+\.(?:html?|json|xml|rss|pdf|txt|md|csv)", re.I)
_LONGEST_ADDRESS = 2000


class Change(BaseModel):
    """One block that was added, changed or deleted, and its place on the page."""

    kind: ChangeKind
    old: str | None
    new: str | None
    urls: list[str]
    heading: str | None
    sections: list[str]
    lead_in: str | None
    title: str | None
    form: Form
    columns: list[str]
    moved_from: str | None


class IgnoredDifference(BaseModel):
    reason: str
    old: str | None
    new: str | None
    doubtful: bool


class Comparison(BaseModel):
    """What `monitor diff --json` prints. `model_dump()` and `model_dump_json()` give it as such."""

    name: str
    url: str | None
    status: CheckStatus
    error: str | None
    changes: list[Change]
    ignored: list[IgnoredDifference]
    summary: SummaryResponse | None
    """None unless the status is `changed`."""
    change_id: int | None
    notices: list[Notice]
    irrelevant_because: str | None

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        """In full, it can be as long as the page."""
        yield "status", self.status
        if self.error:
            yield "error", self.error
        if self.summary:
            yield "verdict", self.summary.verdict
        for name in ("changes", "ignored"):
            if count := len(getattr(self, name)):
                yield f"len({name})", count


class Version(NamedTuple):
    name: str
    """As results and errors call it."""
    document: Document


def compare(
    old: bytes | str,
    new: bytes | str,
    url: str | None = None,
    *,
    select: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    content_type: str | None = None,
    encoding: str | None = None,
    language: str | None = None,
    allow_loss: bool = False,
    llm: BaseChatModel | None = None,
) -> Comparison:
    """Say what changed between two versions of a page, given as their bytes or their text.

    `url` is not fetched; it makes the page's links whole. `encoding` applies only to bytes.
    `language` is the brief's. With `llm`, a LangChain chat model, that model writes the brief.
    `allow_loss` compares a new page that has lost most of its text, or its format.

    A page that cannot be read gives the status `failed`. A wrong call raises `TypeError` or
    `UsageError`.
    """
    if llm is not None and not hasattr(llm, "invoke"):
        raise TypeError(f"llm must be a LangChain chat model, not {type(llm).__name__}")
    options = options_of(url, select=select, exclude=exclude, encoding=encoding, language=language)
    before, after = (
        Version(name, Document(url or "", _body(page, name), content_type or ""))
        for name, page in (("old", old), ("new", new))
    )
    found = compare_versions(before, after, options, allow_loss=allow_loss, llm=llm)
    return Comparison.model_validate(check_json(*found))


def options_of(url: str | None, **keys: object) -> Subscription:
    """The URL is text, and no `${NAME}` in it is looked up."""
    return subscription_of(url=escape(url) if isinstance(url, str) else url, **keys)


def _body(page: object, name: str) -> bytes:
    if isinstance(page, bytes | bytearray | memoryview):
        return within_limit(bytes(page), name)
    if not isinstance(page, str):
        raise TypeError(
            f"{name} must be the page's bytes or text, such as path.read_bytes() or"
            f" response.content, not {type(page).__name__}"
        )
    if len(page) < _LONGEST_ADDRESS and _ADDRESS.fullmatch(page):
        raise UsageError(
            f"{name} looks like a URL or a file's name, but must be the page itself;"
            " if this is all that the page says, pass it as bytes"
        )
    if page.startswith("%PDF-"):
        raise UsageError(f"{name} is a PDF that was decoded as text; pass its bytes")
    # The byte order mark outranks whatever encoding the text declares or the caller names.
    return within_limit(page.removeprefix("\ufeff").encode("utf-8-sig", "backslashreplace"), name)


def compare_versions(
    old: Version,
    new: Version,
    options: Subscription,
    *,
    allow_loss: bool = False,
    llm: BaseChatModel | None = None,
) -> tuple[CheckResult, Summary | None]:
    url, rules = new.document.url or None, options.rules()
    failed = CheckResult(None, new.name, url, "failed")
    memory = Memory(shrunk=LOSS_CHECKS if allow_loss else 0).dump()
    verdict = assess(old.document, new.document, rules, memory, prices=options.price_rules())
    if verdict.error:
        cause = without_countdown(verdict.error)
        if cause != verdict.error:
            cause += " If that is real, use --allow-loss, or allow_loss=True in Python."
        return replace(failed, error=f"{new.name}: {cause}"), None
    if verdict.status == "baseline":
        try:
            extract(old.document, rules)
        except ContentError as error:
            return replace(failed, error=f"{old.name}: {error}"), None
    result = CheckResult(
        None, new.name, url, verdict.status, None, verdict.changes, verdict.ignored, verdict.notices
    )
    if verdict.status != "changed":
        return result, None
    task = SummaryTask(
        verdict.changes, url, verdict.title, options.language, notices=verdict.notices
    )
    if llm is None:
        return result, summarize(task, None, SystemClock())
    from monitor.research.model import own_gateway

    return result, summarize(task, own_gateway(llm, DEFAULT_TOKEN_LIMIT), SystemClock())
