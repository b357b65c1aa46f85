"""Changes as something to read: listed, searched, opened, and marked as read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from monitor.domain.document import BeforeAndAfter
from monitor.domain.errors import no_such
from monitor.domain.events import StoryPage
from monitor.domain.summary import IMPORTANCES, Importance
from monitor.history.period import ALWAYS, Period
from monitor.history.tags import names_tagged
from monitor.runtime.runtime import Runtime
from monitor.store.browser import Screenshots
from monitor.store.changes import Change
from monitor.store.checks import LoggedCheck
from monitor.store.database import Transaction
from monitor.store.inbox import Inbox, InboxItem, Scope
from monitor.store.repository import batches
from monitor.store.reviews import Reviews
from monitor.store.stories import Stories
from monitor.text.query import Query

Sort = Literal["newest", "importance"]
_Find = Callable[[Transaction, Scope, int], list[int]]

MOST_COUNTED = 1000
_AT_ONCE, _FEW = 5000, 300
_MOST_OWNERS = 200
# Sorted by importance, a cursor is the importance's number times this, plus the change's id.
_IDS = 10**14


@dataclass(frozen=True, slots=True)
class InboxFilter:
    tag: str | None = None
    """As subscriptions are tagged today."""
    subscription_id: int | None = None
    unread: bool = False
    query: str = ""
    min_importance: Importance = "low"
    period: Period = ALWAYS
    flagged: bool | None = None
    reviewed: bool | None = None
    owner: str | None = None
    names: tuple[str, ...] = ()
    """These subscriptions, along with any that have the tag."""
    every_page: bool = False
    """Each change of a story that spans a site's pages, and not only its first."""

    @property
    def importances(self) -> tuple[Importance, ...]:
        return IMPORTANCES[IMPORTANCES.index(self.min_importance) :]


@dataclass(frozen=True, slots=True)
class InboxPage:
    items: list[InboxItem]
    next_cursor: int | None
    """The `before` of the next page, if there is one."""


@dataclass(frozen=True, slots=True)
class OpenedChange:
    item: InboxItem
    change: Change
    check: LoggedCheck | None
    """Holds what was ignored."""
    story: tuple[StoryPage, ...]
    """The pages of a site that are told together with it."""


def list_changes(
    runtime: Runtime,
    only: InboxFilter,
    *,
    sort: Sort = "newest",
    before: int | None = None,
    limit: int = 30,
) -> InboxPage:
    """The items are small whatever the size of their changes."""
    cursors = _cursors(runtime, only, sort, before, limit + 1)
    ids = [cursor % _IDS for cursor in cursors[:limit]]
    with runtime.database.read() as tx:
        items = sorted(tx.of(Inbox).items(ids), key=lambda item: ids.index(item.id))
    return InboxPage(items, cursors[limit - 1] if len(cursors) > limit else None)


def count_changes(runtime: Runtime, only: InboxFilter) -> int:
    """One more than `MOST_COUNTED` stands for any larger number."""
    return len(_cursors(runtime, only, "newest", None, MOST_COUNTED + 1))


def newest_id(runtime: Runtime, only: InboxFilter) -> int | None:
    return next(iter(_cursors(runtime, only, "newest", None, 1)), None)


def one_item(runtime: Runtime, change_id: int) -> InboxItem:
    with runtime.database.read() as tx:
        items = tx.of(Inbox).items([change_id])
    if not items:
        raise no_such("change", change_id)
    return items[0]


def open_change(runtime: Runtime, change_id: int) -> OpenedChange:
    """This does not mark it as read."""
    with runtime.database.read() as tx:
        items, change = tx.of(Inbox).items([change_id]), tx.changes.get(change_id)
        if change is None or not items:
            raise no_such("change", change_id)
        check = tx.checks.of_change(change_id)
        return OpenedChange(items[0], change, check, tx.of(Stories).pages_beside(change))


def cursor_of(item: InboxItem, sort: Sort) -> int:
    """The `before` of the page that follows it."""
    if sort == "newest":
        return item.id
    return item.id + IMPORTANCES.index(item.teaser.importance if item.teaser else "medium") * _IDS


def neighbours(
    runtime: Runtime, item: InboxItem, only: InboxFilter, sort: Sort = "newest"
) -> tuple[int | None, int | None]:
    """The changes above and below it in a list, even if it has left that list by being read."""
    place = cursor_of(item, sort)
    above, below = (_cursors(runtime, only, sort, place, 1, backwards=b) for b in (True, False))
    return above[0] % _IDS if above else None, below[0] % _IDS if below else None


def count_unread(runtime: Runtime) -> int:
    """Counting stops at `MOST_COUNTED`."""
    with runtime.database.read() as tx:
        return tx.of(Inbox).count_unread(MOST_COUNTED)


def mark_read(runtime: Runtime, change_ids: Sequence[int], *, read: bool = True) -> int:
    """Returns how many of these changes exist."""
    with runtime.database.write() as tx:
        inbox = tx.of(Inbox)
        return sum(inbox.set_unread(batch, not read) for batch in batches(sorted(set(change_ids))))


def mark_all_read(runtime: Runtime, only: InboxFilter, *, up_to: int | None = None) -> int:
    """`up_to` is the newest change that the reader saw: what came since stays unread."""
    found = all_ids(runtime, replace(only, unread=True), None if up_to is None else up_to + 1)
    return sum(mark_read(runtime, ids) for ids in found)


def all_ids(runtime: Runtime, only: InboxFilter, before: int | None = None) -> Iterator[list[int]]:
    """Newest first, some thousands at a time."""
    while ids := _cursors(runtime, only, "newest", before, _AT_ONCE):
        yield ids
        before = ids[-1]


def names_within(runtime: Runtime, only: InboxFilter) -> list[str] | None:
    """None if neither names nor a tag narrow it."""
    tagged = names_tagged(runtime, only.tag)
    return [*only.names, *(tagged or ())] if only.names else tagged


def list_owners(runtime: Runtime) -> Sequence[str]:
    with runtime.database.read() as tx:
        return tx.of(Reviews).owners(_MOST_OWNERS)


def _cursors(
    runtime: Runtime,
    only: InboxFilter,
    sort: Sort,
    start: int | None,
    limit: int,
    *,
    backwards: bool = False,
) -> list[int]:
    """Those that follow the cursor `start` in the list, or precede it; the nearest first."""
    if sort == "newest":
        groups = [(0, only.importances)]
    else:
        groups = [(IMPORTANCES.index(one) * _IDS, (one,)) for one in only.importances]
    scope, cursors = _scope(runtime, only), list[int]()
    find: _Find = _in_inbox
    if only.query.strip():
        if not scope.words:
            return []
        from monitor.history.search import find_without_indexing, index_changes

        if runtime.database.is_read_only:
            find = partial(find_without_indexing, Query(only.query))
        else:
            index_changes(runtime)
    with runtime.database.read() as tx:
        ids = partial(_ids, find, tx)
        # A search that finds few has to read all its words' rows: once, not for each importance.
        if scope.words and len(groups) > 1 and len(few := ids(scope, scope, _FEW)) < _FEW:
            scope = Scope(ids=few, every_page=True)
        for base, importances in groups if backwards else reversed(groups):
            edge = None if start is None else min(max(start - base, 0), _IDS)
            if len(cursors) == limit or edge == (_IDS if backwards else 0):
                continue
            part = replace(scope, after=edge) if backwards else replace(scope, before=edge)
            if sort == "importance":
                part = replace(part, importances=importances)
            cursors += [base + one for one in ids(scope, part, limit - len(cursors))]
    return cursors


def _scope(runtime: Runtime, only: InboxFilter) -> Scope:
    return Scope(
        only.subscription_id,
        names_within(runtime, only),
        unread=only.unread,
        importances=None if only.importances == IMPORTANCES else only.importances,
        since=only.period.since,
        until=only.period.until,
        flagged=only.flagged,
        reviewed=only.reviewed,
        owner=only.owner,
        every_page=only.every_page,
        words=Query(only.query).words,
    )


def _in_inbox(tx: Transaction, scope: Scope, limit: int) -> list[int]:
    return tx.of(Inbox).ids(scope, limit)


def _ids(find: _Find, tx: Transaction, whole: Scope, part: Scope, limit: int) -> list[int]:
    """A search finds any page of a story, but lists it only if `whole` lacks the story's first."""
    if not part.words or part.every_page or part.unread:
        return find(tx, part, limit)
    found: list[int] = []
    wanted = limit
    while matches := find(tx, part, wanted):
        firsts = tx.of(Stories).firsts(matches)
        told = set(firsts.values())
        if told:
            among = replace(whole, ids=sorted(told), after=min(told) - 1, before=max(told) + 1)
            told = set(find(tx, among, len(told)))
        found += [one for one in matches if firsts.get(one) not in told]
        if len(found) >= limit or len(matches) < wanted:
            break
        edge = matches[-1]
        part = replace(part, before=edge) if part.after is None else replace(part, after=edge)
        wanted = min(wanted * 8, _AT_ONCE)
    return found[:limit]


def screenshots_of_change(runtime: Runtime, change_id: int) -> BeforeAndAfter:
    """Either is None if it was never taken, or has been pruned with its snapshot."""
    with runtime.database.read() as tx:
        return tx.of(Screenshots).of_change(change_id)
