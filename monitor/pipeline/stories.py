"""Gathers the changes of a site's pages into stories, so that each is told once.

A story is the same edit on several pages, or many pages that came or went together.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import TYPE_CHECKING

from monitor.domain.changes import Shared, is_whole_page, page_notice
from monitor.domain.events import ChangeDetected, DigestReady, Event
from monitor.runtime.runtime import Runtime
from monitor.store.changes import Change
from monitor.store.database import Transaction
from monitor.store.repository import batches
from monitor.store.stories import PageChange, Place, Stories

if TYPE_CHECKING:
    from monitor.pipeline.sameness import Edits

MOST_PAGES_TOLD_SINGLY = 5
"""Of those that came together, and of those that went."""
_OPEN_FOR = timedelta(days=2)
_one_at_a_time = threading.Lock()


@dataclass(eq=False)
class _Story:
    changes: list[PageChange]
    edits: "Edits"
    """Those of the first change."""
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
    from monitor.pipeline.sameness import Sameness

    waiting = {one.id: one for one in tx.of(Stories).unplaced(site_id)}
    earlier = tx.of(Stories).begun_since(site_id, runtime.clock.now() - _OPEN_FOR)
    # A page that has changed again may have taken its edit back.
    known = {one.id: one for one in earlier if one.is_latest and not page_notice(one.notices)}
    known |= waiting
    (site,) = tx.subscriptions.by_ids([site_id])
    entry = runtime.catalog.seen_by(tx).get(site.name)
    names = {name for one in waiting.values() for name in one.channels}
    channels = [one for name, one in runtime.settings.channels.items() if name in names]
    sameness = Sameness(channels, entry.subscription.goal if entry else None)
    whole, edited = [], []
    for change in _read(tx, list(known)):
        if is_whole_page(change.notices, change.units):
            whole.append(known[change.id])
        # In a later round, "Sold out" on one more page is news. One more new footer is not.
        elif known[change.id].is_current or not any(unit.in_main for unit in change.units):
            sameness.meet(change.units)
            edited.append(change.id)
    stories = _same_edits(tx, [(known[c.id], sameness.read(c.units)) for c in _read(tx, edited)])
    places = [*_whole_pages(whole), *_with_what_is_shared(stories)]
    return [place for place in places if place.change_id in waiting]


def _read(tx: Transaction, change_ids: Sequence[int]) -> Iterator[Change]:
    """Some at a time, as all of a site's may not fit in memory."""
    return (one for some in batches(change_ids) for one in tx.changes.by_ids(some))


def _whole_pages(changes: Sequence[PageChange]) -> Iterator[Place]:
    """Each says something else, so none joins a story that may have been told already."""
    alike = defaultdict(list)
    for one in changes:
        alike[page_notice(one.notices), *one.channels].append(one.id)
    for first, *others in alike.values():
        yield Place(first)
        same_as = first if len(others) >= MOST_PAGES_TOLD_SINGLY else None
        yield from (Place(other, same_as) for other in others)


def _same_edits(tx: Transaction, changes: Sequence[tuple[PageChange, "Edits"]]) -> list[_Story]:
    """The stories that are still open, and the new ones."""
    further_pages = defaultdict(set)
    for first, page in tx.of(Stories).page_ids([one.id for one, _ in changes if one.is_placed]):
        further_pages[first].add(page)
    stories: list[_Story] = []
    latest: dict[object, _Story] = {}
    for one, edits in changes:
        key = edits.gist, *one.notices, *one.channels
        story = latest.get(key)
        if story is None or one.is_placed or one.page_id in story.pages:
            story = latest[key] = _Story([], edits, further_pages[one.id])
            stories.append(story)
        story.changes.append(one)
        story.pages.add(one.page_id)
    return stories


def _with_what_is_shared(stories: Sequence[_Story]) -> Iterator[Place]:
    """An edit that several stories have is told by the smallest, and the others point to it."""
    spread = Counter(edit for story in stories for edit in story.edits.gist)
    tellers: dict[object, _Story] = {}
    for story in sorted(stories, key=lambda one: (not one.first.is_placed, len(one.edits.gist))):
        first, (edits, gist) = story.first, story.edits
        audience = page_notice(first.notices), *first.channels
        told = {
            edit: teller
            for edit in edits.values()
            if (teller := tellers.get((edit, audience))) and first.page_id not in teller.pages
        }
        held = [one for one, n in Counter(told.values()).items() if n >= len(one.edits.gist)]
        whole = max(held, key=lambda one: (len(one.pages), one.first.id), default=None)
        if gist <= told.keys():
            told = {}  # It has nothing of its own to lead with, so it says it all.
        own = gist - told.keys()
        common = {edit for edit in own if spread[edit] > 1}
        if common == own:
            common = set()
        tellers |= {(edit, audience): story for edit in own}
        shared = Shared(
            tuple(at for at, edit in edits.items() if edit in told),
            tuple(at for at, edit in edits.items() if edit in common),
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
    if not (pages and is_whole_page(first.notices, first.units)):
        return replace(first, pages=pages)
    from monitor.summary.sites import as_item, told_together

    by_id = {page.change_id: page for page in pages}
    ranked, items = [], []
    for change in _read(tx, list(by_id)):
        summary = change.summary or (first.summary if change.id == first.change_id else None)
        # What nobody has judged yet, no channel's threshold may hide.
        importance = summary.response.importance if summary else "high"
        ranked.append(replace(by_id[change.id], importance=importance))
        items.append(as_item(replace(change, summary=summary or first.summary).event()))
    return told_together(first, ranked, items)
