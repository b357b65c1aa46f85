"""Gathers the changes of a site's pages into stories, so that each is told once.

A story is the same edit on several pages, or many pages that came or went together.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from monitor.domain.changes import Shared, edit_of, page_notice
from monitor.domain.events import ChangeDetected, DigestReady, Event
from monitor.runtime.runtime import Runtime
from monitor.store.database import Transaction
from monitor.store.repository import batches
from monitor.store.stories import PageChange, Place, Stories

MOST_PAGES_TOLD_SINGLY = 5
"""Of those that came together, and of those that went."""
_OPEN_FOR = timedelta(days=2)
_one_at_a_time = threading.Lock()


@dataclass(eq=False)
class _Story:
    changes: list[PageChange]
    edits: list[int]
    """A hash for each unit of the first change."""
    pages: set[int] = field(default_factory=set)

    @property
    def first(self) -> PageChange:
        return self.changes[0]


def gather(runtime: Runtime, change_ids: Sequence[int]) -> dict[int, int]:
    """For those that were found on a site, the first change of their story.

    One pass places all that a site has waiting, whether due or not, and the next finds it done.
    """
    while True:
        with runtime.database.read() as tx:
            stories = tx.of(Stories)
            found = stories.of_sites(change_ids)
            if all(one.is_placed for one in found):
                return {one.id: stories.first_of(one.id) for one in found}
        with _one_at_a_time:
            for site_id in {one.site_id for one in found if not one.is_placed}:
                with runtime.database.read() as tx:
                    places = _places(runtime, tx, site_id)
                with runtime.database.write() as tx:
                    tx.of(Stories).place(places)


def _places(runtime: Runtime, tx: Transaction, site_id: int) -> list[Place]:
    waiting = tx.of(Stories).unplaced(site_id)
    earlier = tx.of(Stories).begun_since(site_id, runtime.clock.now() - _OPEN_FOR)
    new = {one.id for one in waiting}
    edited = [one for one in earlier if one.id not in new] + waiting
    stories = _same_edits(tx, [one for one in edited if not page_notice(one.notices)])
    places = [*_whole_pages(waiting), *_with_what_is_shared(stories)]
    return [place for place in places if place.change_id in new]


def _whole_pages(waiting: Sequence[PageChange]) -> Iterator[Place]:
    """Each says something else, so none joins a story that may have been told already."""
    alike = defaultdict(list)
    for one in waiting:
        if notice := page_notice(one.notices):
            alike[notice, *one.channels].append(one.id)
    for first, *others in alike.values():
        yield Place(first)
        same_as = first if len(others) >= MOST_PAGES_TOLD_SINGLY else None
        yield from (Place(other, same_as) for other in others)


def _same_edits(tx: Transaction, changes: Sequence[PageChange]) -> list[_Story]:
    """The stories that are still open, and the new ones."""
    by_id, further_pages = {one.id: one for one in changes}, defaultdict(set)
    for first, page in tx.of(Stories).page_ids([one.id for one in changes if one.is_placed]):
        further_pages[first].add(page)
    stories: list[_Story] = []
    latest: dict[object, _Story] = {}
    for change in (one for some in batches(list(by_id)) for one in tx.changes.by_ids(some)):
        one, edits = by_id[change.id], [hash(edit_of(unit)) for unit in change.units]
        # In a later round, "Sold out" on one more page is news. One more new footer is not.
        if not one.is_current and any(unit.in_main for unit in change.units):
            continue
        key = frozenset(edits), *one.notices, *one.channels
        story = latest.get(key)
        if story is None or one.is_placed or one.page_id in story.pages:
            story = latest[key] = _Story([], edits, further_pages[one.id])
            stories.append(story)
        story.changes.append(one)
        story.pages.add(one.page_id)
    return stories


def _with_what_is_shared(stories: Sequence[_Story]) -> Iterator[Place]:
    """An edit that several stories have is told by the smallest, and the others point to it."""
    spread = Counter(edit for story in stories for edit in set(story.edits))
    tellers: dict[object, _Story] = {}
    for story in sorted(stories, key=lambda one: (not one.first.is_placed, len(one.edits))):
        first, edits = story.first, set(story.edits)
        told = {
            edit: teller
            for edit in edits
            if (teller := tellers.get((edit, *first.channels)))
            and first.page_id not in teller.pages
        }
        held = [one for one, n in Counter(told.values()).items() if n >= len(one.edits)]
        whole = max(held, key=lambda one: (len(one.pages), one.first.id), default=None)
        if len(told) == len(edits):
            told = {}  # It has nothing of its own to lead with, so it says it all.
        common = {edit for edit in edits - told.keys() if spread[edit] > 1}
        if len(common) + len(told) == len(edits):
            common = set()
        tellers |= {(edit, *first.channels): story for edit in edits - told.keys()}
        shared = Shared(
            tuple(at for at, edit in enumerate(story.edits) if edit in told),
            tuple(at for at, edit in enumerate(story.edits) if edit in common),
        )
        includes = whole.first.id if whole else None
        yield Place(first.id, None, includes, shared)
        yield from (Place(one.id, first.id, includes) for one in story.changes[1:])


def with_pages(tx: Transaction, event: Event) -> Event:
    """The event as it is told: each of a site's changes stands for its whole story."""
    if isinstance(event, DigestReady):
        return replace(event, changes=tuple(story_of(tx, one) for one in event.changes))
    return story_of(tx, event) if isinstance(event, ChangeDetected) else event


def story_of(tx: Transaction, first: ChangeDetected) -> ChangeDetected:
    pages = tx.of(Stories).pages(first.change_id) if first.source.site else ()
    if not (pages and page_notice(first.notices)):
        return replace(first, pages=pages)
    from monitor.summary.sites import as_item, told_together

    ranked, items = [], []
    for some in batches(pages):
        changes = {one.id: one for one in tx.changes.by_ids([page.change_id for page in some])}
        for page in (page for page in some if page.change_id in changes):
            change = changes[page.change_id]
            summary = first.summary if change.id == first.change_id else change.summary
            # What nobody has judged yet, no channel's threshold may hide.
            ranked.append(
                replace(page, importance=summary.response.importance if summary else "high")
            )
            items.append(as_item(replace(change, summary=summary or first.summary).event()))
    return told_together(first, ranked, items)
