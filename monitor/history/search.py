"""Keeps the search index up to date."""

import logging
import sys
from collections.abc import Iterator
from dataclasses import replace

from monitor.domain.errors import ContentError, UsageError
from monitor.history.matches import labels_of, unit_text
from monitor.history.pages import LONGEST_TEXT, read_document
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime
from monitor.store.changes import Change
from monitor.store.database import Transaction
from monitor.store.inbox import Inbox, Scope
from monitor.store.page_texts import Baseline, PageText, PageTexts
from monitor.store.repository import batches
from monitor.store.search import Indexed, Queued, SearchIndex
from monitor.text.query import Query
from monitor.text.terms import index_terms

log = logging.getLogger(__name__)

_BATCH: dict[Queued, int] = {"changes": 400, "snapshots": 20, "page_texts": 20}


def index_changes(runtime: Runtime) -> None:
    """All that a search of the inbox needs."""
    _index(runtime, "changes")


def update_index(runtime: Runtime) -> None:
    """Take in all that is queued, a short transaction at a time. Any process may call this."""
    index_changes(runtime)
    _read_snapshots(runtime)
    _index(runtime, "page_texts")


def find_without_indexing(query: Query, tx: Transaction, scope: Scope, limit: int) -> list[int]:
    """As `Inbox.ids`, for a reader that cannot write: what the index lacks is read through."""
    inbox, is_newest_first = tx.of(Inbox), scope.after is None
    if not scope.words:
        return inbox.ids(scope, limit)
    # First, so that a change which another process indexes meanwhile is found one way or the other.
    queued = set(tx.of(SearchIndex).waiting("changes", after=0, limit=sys.maxsize).values())
    indexed, read = inbox.ids(scope, limit), list[int]()
    if scope.ids is not None:
        queued &= set(scope.ids)
    for batch in batches(sorted(queued, reverse=is_newest_first)):
        ids = inbox.ids(replace(scope, words=(), ids=batch, every_page=True), len(batch))
        texts = _texts(tx, "changes", ids).items()
        read += [one for one, text in texts if len(query.found_in(text)) == len(query.words)]
        if len(read) >= limit:
            break
    return sorted({*indexed, *read}, reverse=is_newest_first)[:limit]


def _change_text(change: Change, name_today: str) -> str:
    """All that a change can be found by."""
    parts = [name_today, *labels_of(change.source)]
    if change.summary and change.summary.response.method != "extract":
        said = change.summary.response
        parts += [said.verdict, *said.key_points, *said.content]
    return "\n".join(filter(None, [*parts, *map(unit_text, change.units)]))


def _batches(runtime: Runtime, kind: Queued) -> Iterator[dict[int, int]]:
    after = 0
    while True:
        with runtime.database.read() as tx:
            waiting = tx.of(SearchIndex).waiting(kind, after=after, limit=_BATCH[kind])
        if not waiting:
            return
        yield waiting
        after = max(waiting)


def _index(runtime: Runtime, kind: Indexed) -> None:
    for waiting in _batches(runtime, kind):
        with runtime.database.read() as tx:
            texts = _texts(tx, kind, list(set(waiting.values())))
        terms = {row: index_terms(text, whole_too=kind == "changes") for row, text in texts.items()}
        with runtime.database.write() as tx:
            index = tx.of(SearchIndex)
            index.put(kind, {row_id: terms[row_id] for row_id in index.take(kind, waiting)})


def _texts(tx: Transaction, kind: Indexed, ids: list[int]) -> dict[int, str]:
    if kind == "changes":
        changes = tx.changes.by_ids(ids)
        states = tx.subscriptions.by_ids(list({change.subscription_id for change in changes}))
        names = {state.id: state.name for state in states}
        return {one.id: _change_text(one, names.get(one.subscription_id, "")) for one in changes}
    pages = tx.of(PageTexts).by_ids(ids)
    return {row_id: f"{page.title}\n{page.text}" for row_id, page in pages.items()}


def _read_snapshots(runtime: Runtime) -> None:
    """Only the latest of each page: what earlier ones said is in the changes."""
    for waiting in _batches(runtime, "snapshots"):
        with runtime.database.read() as tx:
            latest = tx.of(PageTexts).baselines_among(list(waiting.values()))
        pages = {row_id: snapshot_text(runtime, row_id, own) for row_id, own in latest.items()}
        with runtime.database.write() as tx:
            for row_id in sorted(tx.of(SearchIndex).take("snapshots", waiting)):
                if page := pages.get(row_id):
                    tx.of(PageTexts).put(page)


def snapshot_text(runtime: Runtime, snapshot_id: int, baseline: Baseline) -> PageText | None:
    """None if it has been pruned, or cannot be read."""
    with runtime.database.read() as tx:
        snapshot = tx.snapshots.get(snapshot_id)
    if snapshot is None:
        return None
    entry = runtime.catalog.entries.get(baseline.name)
    try:
        page = read_document(snapshot.document, entry.subscription.encoding if entry else None)
        # A secret that the markup spelt in some other way only shows once it is text.
        hide = SecretMask(entry.subscription).hide if entry else str
    except (ContentError, UsageError) as error:
        log.info("%s cannot be searched: %s", baseline.name, error)
        return None
    return PageText(
        baseline.url,
        titled(baseline.name, hide(page.title)),
        hide(page.outlined)[:LONGEST_TEXT],
        baseline.taken_at,
        baseline.subscription_id,
        snapshot_id,
    )


def titled(name: str, title: str | None) -> str:
    """A subscription's name, unless that is only its URL, and its page's title."""
    if not title or title == name:
        return name
    return title if "://" in name else f"{name}: {title}"
