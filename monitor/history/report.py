"""A period's record for an auditor: what changed, what did not, and when nobody could tell."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from monitor.config.hints import unknown_name
from monitor.domain.changes import edit_of, page_notice
from monitor.domain.errors import InvalidEntryError
from monitor.history.archive import Capture, pruned_before, read_capture
from monitor.history.inbox import InboxFilter, all_ids, names_within
from monitor.history.log import find_subscriptions
from monitor.history.outages import Gap, list_gaps, unchecked
from monitor.history.quiet import EVER, QuietPage, quiet_pages
from monitor.history.tags import all_tags
from monitor.history.timeline import one_subscription
from monitor.runtime.runtime import Runtime
from monitor.store.changes import Change
from monitor.store.inbox import Inbox, InboxItem
from monitor.store.outages import Outages
from monitor.store.report import ChangeHead, Reporting
from monitor.store.subscriptions import SubscriptionState


@dataclass(frozen=True, slots=True)
class Section:
    """A subscription that changed in the period."""

    name: str
    heads: list[ChangeHead]
    """The changes that the filter lets through, oldest first."""
    total: int

    @property
    def stories(self) -> list[list[ChangeHead]]:
        """Each is one edit, with a change for every page that it was made on."""
        stories = defaultdict(list)
        for head in self.heads:
            # Pages that came or went together are told together, but each says something else.
            stories[head.id if page_notice(head.notices) else head.same_as or head.id].append(head)
        return list(stories.values())


@dataclass(frozen=True, slots=True)
class Report:
    only: InboxFilter
    subject: SubscriptionState | None
    made_at: datetime
    until: datetime
    pruned_before: datetime | None
    """Set if the period reaches back further than changes are kept."""
    unrecorded_until: datetime | None
    """Set if it reaches back to a release that recorded no outages."""
    sections: list[Section]
    gaps: list[Gap]
    quiet_pages: list[QuietPage]

    @property
    def heads(self) -> list[ChangeHead]:
        return [head for section in self.sections for head in section.heads]


@dataclass(frozen=True, slots=True)
class PageChange:
    item: InboxItem
    same_as: int | None
    """An earlier change in the report that gives its brief and redline."""
    change: Change
    before: Capture | None
    after: Capture | None


def plan_report(runtime: Runtime, only: InboxFilter) -> Report:
    """It holds a few numbers for each change. `read_story` reads the changes themselves."""
    if only.tag is not None and only.tag not in (tags := all_tags(runtime)):
        raise unknown_name("tag", only.tag, tags)
    if only.names:
        named = find_subscriptions(runtime, only.names, removed_too=True)
        only = replace(only, names=tuple(state.name for state in named))
    subject = one_subscription(runtime, only.subscription_id) if only.subscription_id else None
    now, names = runtime.clock.now(), names_within(runtime, only)
    since, until = only.period.since or EVER, min(only.period.until or now, now)
    if since > now:
        raise InvalidEntryError([("since", "is in the future, so there is nothing to report")])
    listed = replace(only, period=replace(only.period, until=until), every_page=True)
    ids = sorted(change_id for some in all_ids(runtime, listed) for change_id in some)
    with runtime.database.read() as tx:
        reporting = tx.of(Reporting)
        heads, counts = reporting.heads(ids), reporting.change_counts(since, until)
        added_at = reporting.added_at(only.subscription_id, names)
        states = tx.subscriptions.by_ids(list(added_at))
        unrecorded, moves = reporting.limits().unrecorded_until, defaultdict(list)
        for move in tx.of(Outages).moves(since):
            moves[move.subscription_id].append(move)
    is_chosen = names is not None or subject is not None
    watched = [
        state
        for state in states
        if added_at[state.id] <= until
        and (state.active or is_chosen or (state.checked_at or EVER) > since)
    ]
    outages, pruned = unchecked(runtime, watched, since, until), pruned_before(runtime, since)
    gaps = list_gaps(runtime, watched, outages, moves, until)
    pages = [one for one in _pages(watched) if one.id not in counts]
    quiet = quiet_pages(runtime, pages, outages, moves, pruned or since, until)
    unrecorded = unrecorded if unrecorded and unrecorded > (pruned or since) else None
    sections = _sections(states, heads, counts)
    return Report(only, subject, now, until, pruned, unrecorded, sections, gaps, quiet)


def _pages(states: Sequence[SubscriptionState]) -> list[SubscriptionState]:
    """A site is named through its pages, unless it has none."""
    of_sites = [one for one in states if one.site_id and one.baseline_id]
    sites = {one.site_id for one in of_sites}
    return of_sites + [one for one in states if not one.site_id and one.id not in sites]


def _sections(
    states: Sequence[SubscriptionState], heads: list[ChangeHead], counts: dict[int, int]
) -> list[Section]:
    names, totals, listed = {one.id: one.name for one in states}, Counter[str](), defaultdict(list)
    for own in names.keys() & counts.keys():
        totals[names[own]] += counts[own]
    for head in sorted(heads):
        listed[names[head.subscription_id]].append(head)
    return [Section(name, listed[name], totals[name]) for name in sorted(totals, key=str.casefold)]


def read_story(runtime: Runtime, story: Sequence[ChangeHead]) -> Iterator[PageChange]:
    """One at a time, as captures are large. A change that was pruned meanwhile is left out."""
    told, told_id = None, None
    for head in story:
        with runtime.database.read() as tx:
            items, change = tx.of(Inbox).items([head.id]), tx.changes.get(head.id)
            sides = (head.old_snapshot_id, head.new_snapshot_id)
            before, after = (read_capture(tx, side) if side else None for side in sides)
        if items and change:
            # The pages of a story may differ in trifles, and an auditor is shown those too.
            if (edits := {*map(edit_of, change.units)}) != told:
                told, told_id = edits, None
            yield PageChange(items[0], told_id, change, before, after)
            told_id = told_id or head.id
