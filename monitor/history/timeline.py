"""Subscriptions over time: how lively each is, what its checks found, and its old versions."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from monitor.content.areas.rereading import reread
from monitor.content.noise.judge import compare
from monitor.content.page import Page
from monitor.content.prices.changes import apply_prices
from monitor.content.read.formats import extract, read
from monitor.content.site.files import as_replaced, is_textless
from monitor.content.verdict import Verdict
from monitor.domain.changes import ChangeUnit, Differences, Ignored
from monitor.domain.document import Rules, Selectors
from monitor.domain.errors import ContentError, NotFoundError, no_such
from monitor.domain.prices import PriceRules
from monitor.history.period import ALWAYS, Period
from monitor.history.tags import names_tagged
from monitor.pipeline.check import selectors_then
from monitor.runtime.budget import start_of_day
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime
from monitor.store.checks import CheckOutline, LoggedCheck
from monitor.store.inbox import Inbox, InboxItem
from monitor.store.overview import Condition, Overview
from monitor.store.snapshots import Snapshot, SnapshotOutline
from monitor.store.subscriptions import SubscriptionState

ACTIVITY_DAYS = 30


@dataclass(frozen=True, slots=True)
class SubscriptionPage:
    states: list[SubscriptionState]
    next_cursor: int | None
    """The `after` of the next page, if there is one."""
    total: int
    """On all pages."""


@dataclass(frozen=True, slots=True)
class Moment:
    check: CheckOutline
    change: InboxItem | None


@dataclass(frozen=True, slots=True)
class Timeline:
    moments: list[Moment]
    next_cursor: int | None
    """The `before` of the next page, if there is one."""


@dataclass(frozen=True, slots=True)
class Comparison:
    old: SnapshotOutline
    new: SnapshotOutline
    changes: tuple[ChangeUnit, ...]
    ignored: tuple[Ignored, ...]


def page_of_subscriptions(
    runtime: Runtime,
    *,
    after: int | None = None,
    limit: int = 50,
    tag: str | None = None,
    condition: Condition | None = None,
    query: str = "",
) -> SubscriptionPage:
    """In the order in which they were added. `query` looks in names and URLs."""
    ids = matching_ids(runtime, tag=tag, condition=condition, query=query)
    rest = ids[bisect_right(ids, after or 0) :]
    with runtime.database.read() as tx:
        states = tx.subscriptions.by_ids(rest[:limit])
    return SubscriptionPage(states, rest[limit - 1] if len(rest) > limit else None, len(ids))


def matching_ids(
    runtime: Runtime, *, tag: str | None, condition: Condition | None, query: str
) -> list[int]:
    """All that `page_of_subscriptions` would list, on any page."""
    names = names_tagged(runtime, tag)
    with runtime.database.read() as tx:
        return tx.of(Overview).ids(names=names, condition=condition, text=query)


def count_subscriptions(runtime: Runtime) -> dict[Condition | None, int]:
    """Under None stand all that are not removed."""
    with runtime.database.read() as tx:
        return tx.of(Overview).counts()


def one_subscription(runtime: Runtime, subscription_id: int) -> SubscriptionState:
    with runtime.database.read() as tx:
        states = tx.subscriptions.by_ids([subscription_id])
    if not states:
        raise no_such("subscription", subscription_id)
    return states[0]


def activity(
    runtime: Runtime, subscription_ids: Sequence[int], days: int = ACTIVITY_DAYS
) -> dict[int, list[int]]:
    """For each subscription, its changes on each of the last days. Today comes last."""
    starts = [start_of_day(runtime, ago) for ago in reversed(range(days))]
    with runtime.database.read() as tx:
        totals = tx.of(Overview).changes_since(subscription_ids, starts)
    return {
        own: [since - after for since, after in pairwise([*totals.get(own, [0] * days), 0])]
        for own in subscription_ids
    }


def timeline(
    runtime: Runtime,
    subscription_id: int,
    *,
    before: int | None = None,
    limit: int = 30,
    noise: bool = True,
    period: Period = ALWAYS,
) -> Timeline:
    """The checks that found something, newest first; without `noise`, something else than that."""
    one_subscription(runtime, subscription_id)
    with runtime.database.read() as tx:
        found = tx.checks.outlines(
            subscription_id,
            limit + 1,
            before=before,
            noise=noise,
            since=period.since,
            until=period.until,
        )
        checks = found[:limit]
        items = tx.of(Inbox).items([check.change_id for check in checks if check.change_id])
    by_id = {item.id: item for item in items}
    moments = [Moment(check, by_id.get(check.change_id or 0)) for check in checks]
    return Timeline(moments, checks[-1].id if len(found) > limit else None)


def open_check(runtime: Runtime, check_id: int) -> LoggedCheck:
    """A check with all that it ignored."""
    with runtime.database.read() as tx:
        check = tx.checks.get(check_id)
        if check is None:
            raise no_such("check", check_id)
        return check


def list_snapshots(
    runtime: Runtime,
    subscription_id: int,
    *,
    before: int | None = None,
    limit: int = 200,
    period: Period = ALWAYS,
) -> list[SnapshotOutline]:
    """Newest first."""
    with runtime.database.read() as tx:
        return tx.snapshots.outlines(
            subscription_id, limit, before=before, since=period.since, until=period.until
        )


def compare_snapshots(
    runtime: Runtime, subscription_id: int, old_id: int, new_id: int
) -> Comparison:
    """Under the subscription's rules of today, and where its selectors fail, those of the time."""
    entry = runtime.catalog.entries.get(one_subscription(runtime, subscription_id).name)
    rules = entry.subscription.rules() if entry else Rules()
    outlines, snapshots = [], []
    with runtime.database.read() as tx:
        for snapshot_id in (old_id, new_id):
            outline = tx.snapshots.outline(snapshot_id)
            snapshot = tx.snapshots.get(snapshot_id)
            if snapshot is None or outline is None:
                raise no_such("snapshot", snapshot_id)
            outlines.append(outline)
            snapshots.append(snapshot)
        for page_state in tx.subscriptions.by_ids([one.subscription_id for one in outlines]):
            if subscription_id not in (page_state.id, page_state.site_id):
                raise NotFoundError(f"subscription {subscription_id} does not have both snapshots")
    old, new = snapshots
    if any(is_textless(one.document, rules.encoding) for one in snapshots):
        is_same = old.document.body == new.document.body
        units = () if is_same else (as_replaced(old.document, new.document),)
        return Comparison(outlines[0], outlines[1], units, ())
    rules, page = _as_watched(new, rules)
    then = old.selectors.in_place_of(rules) if old.selectors else None
    unfiltered = replace(rules, only=(), keywords=(), exclude_keywords=())
    found = compare(*reread(old.document, then, new.document, page, rules), unfiltered)
    wanted = entry.subscription.price_rules() if entry else PriceRules()
    found = _with_prices(found, old, new, unfiltered, wanted)
    told = Verdict(found.status, found.changes, found.ignored)
    told = SecretMask(entry.subscription).hide_in(told) if entry else told
    return Comparison(outlines[0], outlines[1], told.changes, told.ignored)


def _with_prices(
    found: Differences, old: Snapshot, new: Snapshot, rules: Rules, today: PriceRules
) -> Differences:
    """Without the conditions of `when`, which only choose what is sent."""
    then = tuple(new.selectors.track.items()) if new.selectors else ()
    for track in (today.track, then):
        with suppress(ContentError):
            wanted = PriceRules(today.offers, track)
            return apply_prices(found, old.document, new.document, rules, wanted, {}, None).found
    return found


def _as_watched(snapshot: Snapshot, today: Rules) -> tuple[Rules, Page]:
    then = snapshot.selectors or Selectors()
    with suppress(ContentError):
        rules = replace(then, select=today.select, exclude=today.exclude).in_place_of(today)
        return rules, extract(snapshot.document, rules)
    rules = then.in_place_of(today)
    return rules, read(snapshot.document, rules)


def followed_selectors(runtime: Runtime, subscription_id: int) -> dict[str, str]:
    """For each selector whose area has had to be followed, the one that finds it now."""
    state = one_subscription(runtime, subscription_id)
    entry = runtime.catalog.entries.get(state.name)
    with runtime.database.read() as tx:
        baseline = tx.snapshots.get(state.baseline_id) if state.baseline_id else None
    then = selectors_then(entry.subscription, baseline) if entry and baseline else None
    return then.followed if then else {}
