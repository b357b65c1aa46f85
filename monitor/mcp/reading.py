"""The tools that only look. Their docstrings and descriptions are what a model reads."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from monitor.config.hints import unknown_name
from monitor.domain.errors import InvalidEntryError, NotFoundError, UsageError
from monitor.domain.summary import IMPORTANCES, Importance
from monitor.history import archive, inbox
from monitor.history.log import find_as_configured, subscriptions_as_configured
from monitor.history.matches import excerpts, matching_units, unit_text
from monitor.history.period import parse_moment, parse_period
from monitor.history.sites import crawls
from monitor.history.tags import all_tags, names_tagged
from monitor.history.watched import watchers
from monitor.mcp import wording
from monitor.mcp.access import Access
from monitor.mcp.replies import ROOM, Reply, bad_cursor, more, one_page, position
from monitor.mcp.wording import counted, health, joined, short, when
from monitor.runtime.runtime import Runtime
from monitor.store.subscriptions import SubscriptionState
from monitor.text.query import Query
from monitor.text.sentences import split_to_fit, width
from monitor.text.translation import Translator

_PASSAGE = 800
_MOST_ROWS = 100
_UNSEEN = ("failing", "overdue", "paused", "new")
_DATES = "2026-01-31, 2026-01, 2026-01-31T14:30, 7d (ago), or words: yesterday, last week, March"

Text = Annotated[str, Field(max_length=2000)]
Name = Annotated[Text, Field(description="A subscription's name or URL.")]
OnlyName = Annotated[
    Text, Field(description="A name or URL, or a part such as acme for all that have it.")
]
Tag = Annotated[Text, Field(description="Only subscriptions with this tag.")]
Since = Annotated[Text, Field(description=f"From the start of: {_DATES}.")]
Until = Annotated[
    Text, Field(description="To the end of this. For last week alone, give it here and as since.")
]
Limit = Annotated[int, Field(ge=1, description="The most changes in one reply.")]
Cursor = Annotated[
    str, Field(coerce_numbers_to_str=True, description="From the last reply, for its next page.")
]


class Reading:
    def __init__(self, access: Access) -> None:
        self._access = access

    def list_subscriptions(
        self,
        contains: Annotated[Text, Field(description="Words in its name, URL or tags.")] = "",
        state: Literal["any", "ok", "failing", "overdue", "stale", "paused", "new"] = "any",
        cursor: Cursor = "",
    ) -> Reply:
        """List the watched pages and sites, with their health. One that is failing, paused, new
        (never checked) or overdue (the service may not be running) may have changes that nobody
        has seen. Stale means that it has not changed for longer than expected."""
        with self._access.looking() as runtime:
            entries, now, zone = runtime.catalog.entries, runtime.clock.now(), runtime.settings.zone

            def tags(one: SubscriptionState) -> tuple[str, ...]:
                return entries[one.name].subscription.tags if one.name in entries else ()

            every = [one for one in subscriptions_as_configured(runtime) if one.active]
            chosen = [one for one in every if state in ("any", health(one, now))]
            chosen = [one for one in chosen if _has(contains, one.name, one.url, *tags(one))]
            data, following = one_page(
                sorted(chosen, key=lambda one: one.name.casefold()),
                lambda one: wording.subscription_row(
                    one, crawls(runtime, [one]).get(one.name), tags(one), now, zone
                ),
                cursor,
            )
        tally = _tally(every, now, (*_UNSEEN, "stale"))
        says = counted(len(every), "subscription") + (f" ({tally})." if tally else ".")
        if len(chosen) < len(every):
            says += f" Matching: {len(chosen):,}."
        return Reply(f"{says} Times are in {zone}." if data else says, data, more(following))

    def list_changes(
        self,
        since: Since = "",
        until: Until = "",
        min_importance: Importance = "low",
        subscription: OnlyName = "",
        tag: Tag = "",
        sort: inbox.Sort = "newest",
        limit: Limit = 20,
        cursor: Cursor = "",
    ) -> Reply:
        """List what changed in a period: each change's id, time, importance and verdict. Importance
        is high if someone may need to act (rights, money, data use, deadlines, availability),
        medium for other news, and low for wording and layout. Use open_change for the details."""
        with self._access.looking() as runtime:
            only = _filter(runtime, "", since, until, min_importance, subscription, tag)
            return _changes(runtime, only, sort, limit, cursor)

    def search_changes(
        self,
        query: Annotated[Text, Field(description="A few keywords in the pages' own language.")],
        since: Since = "",
        until: Until = "",
        min_importance: Importance = "low",
        subscription: OnlyName = "",
        tag: Tag = "",
        limit: Limit = 10,
        cursor: Cursor = "",
    ) -> Reply:
        """Find the changes whose edits, brief or subscription hold every word of the query, newest
        first, each with an excerpt. A word also finds longer ones that begin with it, unless it is
        in quotes. Text that never changed is not searched: for that, use open_page with find."""
        _words(query, "query")
        with self._access.looking() as runtime:
            only = _filter(runtime, query, since, until, min_importance, subscription, tag)
            return _changes(runtime, only, "newest", limit, cursor)

    def open_change(
        self,
        change_id: Annotated[int, Field(ge=1, lt=2**63)],
        find: Annotated[Text, Field(description="Only the edits with these keywords.")] = "",
        cursor: Cursor = "",
    ) -> Reply:
        """Read one change: its brief, then each edit in the page's exact words. In changed text,
        [-this-] was removed, {+this+} was added, and … stands for unchanged words."""
        with self._access.looking() as runtime:
            opened, zone = inbox.open_change(runtime, change_id), runtime.settings.zone
        units, url = opened.change.units, opened.change.source.url
        sought = _words(find, "find") if find else None
        chosen = matching_units(units, sought) if sought else range(len(units))
        entries: list[Callable[[], str]] = [
            partial(wording.edit, at + 1, units[at], url, sought) for at in chosen
        ]
        above = [wording.change_heading(opened.item, zone, with_link=True)]
        says = f"Change {change_id}. Times are in {zone}."
        if sought:
            found = sought.found_in(unit_text(units[chosen[0]])) if chosen else sought.words
            says += f" Edits with {_which(len(found), sought)}: {len(chosen):,} of {len(units):,}."
        else:
            ignored = opened.check.ignored if opened.check else ()
            entries += [partial(wording.doubt, one) for one in ignored if one.doubtful]
            entries += [
                partial(joined, f"told with change {one.change_id}", one.importance, one.source.url)
                for one in sorted(opened.story, key=lambda one: -IMPORTANCES.index(one.importance))
                if one.change_id != change_id
            ]
            if position(cursor) == (0, 0):
                above += [*wording.brief(opened.change.summary, url), "Edits:"]
        data, following = one_page(entries, lambda worded: worded(), cursor, above=above)
        return Reply(says, data, more(following))

    def open_page(
        self,
        subscription: Name,
        at: Annotated[Text, Field(description=f"As of the end of: {_DATES}.")] = "now",
        url: Annotated[Text, Field(description="For a site: one page's address or path.")] = "",
        find: Annotated[Text, Field(description="Only the passages with these keywords.")] = "",
        cursor: Cursor = "",
    ) -> Reply:
        """Read a watched page as it stood at some time, from the archive; nothing is fetched. The
        reply says when the copy was captured and what it proves. Pages are long, so give find if
        you can. For a site without url, it lists the site's pages, and find looks in their
        addresses and titles."""
        with self._access.looking() as runtime:
            t = Translator("en", runtime.settings.zone)
            moment = parse_moment(at or "now", now=runtime.clock.now(), zone=t.zone)
            try:
                state = _subscription(runtime, subscription)
            except UsageError:
                # Lists show the addresses of a site's pages, which are no subscriptions.
                if not (name := _watcher_of(runtime, subscription)):
                    raise
                state, url = _subscription(runtime, name), subscription
            if state.standing == "site" and not url:
                return _pages_of_site(runtime, state, moment, find, cursor)
            page = archive.find_page(runtime, state, url)
            (version,) = archive.versions_at(runtime, [page], moment)
            says = f"As of {t.exact_time(moment)}:"
            if version.capture_id is None:
                return Reply(f"{says} no copy. {archive.why_missing(version, t)}")
            capture = archive.open_capture(runtime, version.capture_id)
            text = archive.read_text(runtime, page, capture)
        says += f" captured {t.exact_time(capture.captured_at)}."
        says += f" {archive.what_it_proves(version, t)}"
        if position(cursor) == (0, 0):
            says += _changes_around(version)
        lines = [line for line in text.splitlines() if line]
        if not lines:
            says += f" It is a file of {len(capture.body):,} bytes with no text."
        elif find:
            lines, count = _passages(lines, _words(find, "find"))
            says += f" {count}"
        else:
            says += f" The text has {len(text):,} characters."
        data, following = one_page(lines, str, cursor, above=[short(capture.url or page.name)])
        # The page may change before the next call, and "now" with it.
        pinned = moment.astimezone(t.zone).isoformat(timespec="seconds")
        return Reply(says, data, more(following, at=pinned))


def _subscription(runtime: Runtime, name: str) -> SubscriptionState:
    if (state := find_as_configured(runtime, name.strip())) is None:
        raise NotFoundError("this subscription has not been checked yet")
    return state


def _watcher_of(runtime: Runtime, url: str) -> str | None:
    try:
        return watchers(runtime, [url])[url].name
    except (KeyError, ValueError):
        return None


def _has(words: str, *texts: str | None) -> bool:
    whole = joined(*texts).casefold()
    return all(word in whole for word in words.casefold().split())


def _names(runtime: Runtime, name: str) -> list[str]:
    """The one that is meant, or else all that have it as a part."""
    try:
        return [_subscription(runtime, name).name]
    except UsageError:
        every = subscriptions_as_configured(runtime)
        if not (names := [one.name for one in every if _has(name, one.name, one.url)]):
            raise
        return names


def _which(found: int, query: Query) -> str:
    return "those words" if found == len(query.words) else "only some of those words"


def _words(text: str, key: str) -> Query:
    if not (query := Query(text)).words:
        raise InvalidEntryError([(key, "give at least one word or number")])
    return query


def _tally(states: Iterable[SubscriptionState], now: datetime, kinds: Sequence[str]) -> str:
    counts = Counter(health(one, now) for one in states)
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in kinds if counts[kind])


def _filter(
    runtime: Runtime, query: str, since: str, until: str, least: Importance, name: str, tag: str
) -> inbox.InboxFilter:
    if tag and tag not in all_tags(runtime):
        raise unknown_name("tag", tag, all_tags(runtime))
    names = names_tagged(runtime, tag or None)
    if name.strip():
        names = [one for one in _names(runtime, name) if names is None or one in names]
        if not names:
            raise InvalidEntryError([("tag", "that subscription does not have it")])
    return inbox.InboxFilter(
        names=tuple(names or ()),
        query=query,
        min_importance=least,
        period=parse_period(since, until, now=runtime.clock.now(), zone=runtime.settings.zone),
    )


def _changes(
    runtime: Runtime, only: inbox.InboxFilter, sort: inbox.Sort, limit: int, cursor: str
) -> Reply:
    zone, before = runtime.settings.zone, position(cursor)[0] or None
    page = inbox.list_changes(runtime, only, sort=sort, before=before, limit=min(limit, _MOST_ROWS))
    found = excerpts(runtime, page.items, Query(only.query), headlines=0) if only.query else {}
    rows = [wording.change_row(item, found.get(item.id), zone) for item in page.items]
    following = page.next_cursor
    while len(rows) > 1 and sum(width(row) + 1 for row in rows) > ROOM:
        rows.pop()
        following = inbox.cursor_of(page.items[len(rows) - 1], sort)
    if before and not rows:
        raise bad_cursor()
    # A bare number would be taken for the total.
    says = "The next " if before else "The first " if following else ""
    says += counted(len(rows), "change") if rows else "No changes"
    says += f" in {counted(len(only.names), 'subscription')}" * (len(only.names) > 1)
    says += " with all those words" * bool(only.query)
    says += f" of {' or '.join(only.importances)} importance" * (only.min_importance != "low")
    says += f" {wording.period_line(only.period, runtime.clock.now(), zone)}."
    says += " Try fewer words." * (not rows and len(Query(only.query).words) > 1)
    if not before:
        says += _blind_spots(runtime, only)
    return Reply(says, "\n".join(rows), more(following))


def _blind_spots(runtime: Runtime, only: inbox.InboxFilter) -> str:
    """Why a change may be missing from a list."""
    says, since, names = "", only.period.since, set(only.names)
    within = [one for one in subscriptions_as_configured(runtime) if not names or one.name in names]
    if since and (end := archive.pruned_before(runtime, since)):
        says += f" Changes before {when(end, runtime.settings.zone)} are no longer kept."
    captured = archive.captured_by(runtime, since) if since else set()
    if since and (late := sum(one.active and one.id not in captured for one in within)):
        says += f" Subscriptions whose copies do not go back that far: {late:,}."
    if tally := _tally(within, runtime.clock.now(), _UNSEEN):
        says += f" Subscriptions that may have unseen changes: {tally}."
    return says


def _changes_around(version: archive.Version) -> str:
    marks = {"before": version.change_before, "after": version.change_after}
    return "".join(f" Change {one.id} came {side} it." for side, one in marks.items() if one)


def _passages(lines: Sequence[str], query: Query) -> tuple[list[str], str]:
    """Those with the most of the words, each under its heading. A heading brings its section."""
    heading, scored = "", []
    for line in lines:
        if line.startswith("#") and len(line) < _PASSAGE:
            heading = line
            continue
        in_heading = query.found_in(heading)
        for part in split_to_fit(line, _PASSAGE, len) if len(line) > _PASSAGE else [line]:
            scored.append((len(in_heading | query.found_in(part)), heading, part))
    most = max((count for count, _, _ in scored), default=0)
    if not most:
        return [], "No passage has any of those words."
    chosen, shown, last = [(h, part) for count, h, part in scored if count == most], [], ""
    for heading, part in chosen:
        shown.append(part if heading == last else f"{heading}\n{part}")
        last = heading
    return shown, f"Passages with {_which(most, query)}: {len(chosen):,}."


def _pages_of_site(
    runtime: Runtime, site: SubscriptionState, at: datetime, find: str, cursor: str
) -> Reply:
    t, every = Translator("en", runtime.settings.zone), archive.pages_of(runtime, site)
    pages = [one for one in every if _has(find, one.url, one.title)]

    def row(page: SubscriptionState) -> str:
        (version,) = archive.versions_at(runtime, [page], at)
        missing = version.missing and archive.why_missing(version, t)
        return joined(page.url, short(page.title, 100), missing)

    data, following = one_page(pages, row, cursor)
    says = (
        f"As of {t.exact_time(at)}: this is a site, with {counted(len(every), 'page')} on record."
    )
    says += f" Matching: {len(pages):,}." * bool(find)
    return Reply(f"{says} Give one as url to read it.", data, more(following))
