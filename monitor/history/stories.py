"""Results as a person reads them: what a site's pages have in common is one entry."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import datetime

from monitor.domain.changes import CheckResult
from monitor.domain.events import StoryPage
from monitor.history.log import HistoryItem, find_subscriptions, one_change, result_of
from monitor.history.period import Period
from monitor.pipeline.stories import story_of
from monitor.runtime.runtime import Runtime
from monitor.store.database import Transaction
from monitor.store.stories import Stories

Dated = tuple[datetime, CheckResult]


def entries_of(runtime: Runtime, results: Sequence[Dated]) -> list[HistoryItem]:
    with runtime.database.read() as tx:
        return [_entry(tx, alike) for alike in _grouped(tx, results)]


def latest_entries(
    runtime: Runtime, name: str | None, limit: int, period: Period
) -> list[HistoryItem]:
    """Newest first."""
    own_id = find_subscriptions(runtime, [name], removed_too=True)[0].id if name else None
    wanted = limit
    with runtime.database.read() as tx:
        while True:
            checks = tx.checks.latest(
                wanted, subscription_id=own_id, since=period.since, until=period.until
            )
            groups = _grouped(tx, [(check.at, result_of(check)) for check in checks])
            if len(groups) >= limit or len(checks) < wanted:
                return [_entry(tx, alike) for alike in groups[:limit]]
            wanted *= 8


def whole_change(runtime: Runtime, change_id: int) -> tuple[HistoryItem, tuple[StoryPage, ...]]:
    """One page's own change, and the pages of its story."""
    item = one_change(runtime, change_id)
    with runtime.database.read() as tx:
        change = tx.changes.get(change_id)
        return item, tx.of(Stories).pages_beside(change) if change else ()


def _grouped(tx: Transaction, results: Sequence[Dated]) -> list[list[Dated]]:
    firsts = tx.of(Stories).firsts([one.change_id for _, one in results if one.change_id])
    groups: defaultdict[Hashable, list[Dated]] = defaultdict(list)
    for number, (at, one) in enumerate(results):
        if one.change_id:
            key: Hashable = firsts.get(one.change_id, one.change_id)
        elif one.is_page and not one.error:
            key = one.name, one.status, at.date()
        else:
            key = (number,)
        groups[key].append((at, one))
    return list(groups.values())


def _entry(tx: Transaction, alike: Sequence[Dated]) -> HistoryItem:
    at, result = alike[0]
    count = len({one.url for _, one in alike})
    if result.change_id is None:
        if count > 1:
            ignored = dict.fromkeys(each for _, one in alike for each in one.ignored)
            result = replace(result, ignored=tuple(ignored))
        return HistoryItem(at, result, None, count)
    first_id = tx.of(Stories).first_of(result.change_id)
    result = next((one for _, one in alike if one.change_id == first_id), result)
    change = tx.changes.get(first_id)
    if change is None:
        return HistoryItem(at, result, None, count)
    result = replace(result, change_id=first_id, changes=change.units, notices=change.notices)
    if change.summary is None:
        return HistoryItem(at, result, None, count)
    story = story_of(tx, change.event())
    result = replace(result, changes=() if story.lists_pages else change.units)
    return HistoryItem(at, result, story.summary, len(story.pages) or 1)
