"""The tools that only look. Their docstrings and descriptions are what a model reads."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from monitor.config.hints import unknown_name
from monitor.domain.errors import InvalidEntryError, NotFoundError
from monitor.domain.summary import IMPORTANCES, Importance
from monitor.history import archive, inbox
from monitor.history.log import find_as_configured, subscriptions_as_configured
from monitor.history.matches import excerpts, matching_units
from monitor.history.period import parse_moment, parse_period
from monitor.history.sites import crawls
from monitor.history.tags import all_tags, names_tagged
from monitor.mcp import wording
from monitor.mcp.access import Access
from monitor.mcp.replies import ROOM, Reply, more, one_page, position
from monitor.mcp.wording import counted, health, joined, short, when
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime
from monitor.store.subscriptions import SubscriptionState
from monitor.text.query import Query
from monitor.text.sentences import split_to_fit, width
from monitor.text.translation import Translator

_PASSAGE = 800
_UNSEEN = ("failing", "overdue", "paused", "new")
_DATES = "2026-01-31, 2026-01 (a month), 2026-01-31T14:30, today, yesterday, or an age such as 7d"

Text = Annotated[str, Field(max_length=2000)]
Name = Annotated[Text, Field(description="A subscription's name or URL.")]
OnlyName = Annotated[Text, Field(description="Only this subscription, by name or URL.")]
Tag = Annotated[Text, Field(description="Only subscriptions with this tag.")]
Since = Annotated[Text, Field(description=f"From the start of: {_DATES}.")]
Until = Annotated[Text, Field(description="To the end of this. Same forms as since.")]
Limit = Annotated[int, Field(ge=1, le=50, description="The most changes to return.")]
Cursor = Annotated[
    str, Field(coerce_numbers_to_str=True, description="From the last reply, for its next page.")
]


class Reading:
    def __init__(self, access: Access) -> None:
        self._access = access

    def list_subscriptions(
        self,
        contains: Annotated[Text, Field(description="Part of a name, URL or tag.")] = "",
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
            if part := contains.strip().casefold():
                chosen = [s for s in chosen if part in joined(s.name, s.url, *tags(s)).casefold()]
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
        if find:
            says += f" Edits with those words: {len(chosen):,} of {len(units):,}."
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
            state = _subscription(runtime, subscription)
            if state.standing == "site" and not url:
                return _pages_of_site(runtime, state, moment, find, cursor)
            page = archive.find_page(runtime, state, url)
            (version,) = archive.versions_at(runtime, [page], moment)
            says = f"As of {t.exact_time(moment)}:"
            if version.capture_id is None:
                return Reply(f"{says} no copy. {archive.why_missing(version, t)}")
            capture = archive.open_capture(runtime, version.capture_id)
            text = archive.read_text(runtime, page, capture)
            # A secret that the markup spelt in some other way only shows once it is text.
            if entry := runtime.catalog.entries.get(page.name):
                text = SecretMask(entry.subscription).hide(text)
        says += f" captured {t.exact_time(capture.captured_at)}."
        says += f" {archive.what_it_proves(version, t)}"
        if position(cursor) == (0, 0):
            says += _changes_around(version) + f" SHA-256 {capture.sha256}."
        lines = [line for line in text.splitlines() if line]
        if not lines:
            says += f" It is a file of {len(capture.body):,} bytes with no text."
        elif find:
            lines, found = _passages(lines, _words(find, "find"))
            says += f" {found}"
        else:
            says += f" The text has {len(text):,} characters."
        data, following = one_page(lines, str, cursor, above=[short(capture.url)])
        # The page may change before the next call, and "now" with it.
        pinned = moment.astimezone(t.zone).isoformat(timespec="seconds")
        return Reply(says, data, more(following, at=pinned))


def _subscription(runtime: Runtime, name: str) -> SubscriptionState:
    if (state := find_as_configured(runtime, name.strip())) is None:
        raise NotFoundError("this subscription has not been checked yet")
    return state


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
    return inbox.InboxFilter(
        tag=tag or None,
        subscription_id=_subscription(runtime, name).id if name else None,
        query=query,
        min_importance=least,
        period=parse_period(since, until, now=runtime.clock.now(), zone=runtime.settings.zone),
    )


def _changes(
    runtime: Runtime, only: inbox.InboxFilter, sort: inbox.Sort, limit: int, cursor: str
) -> Reply:
    zone, before = runtime.settings.zone, position(cursor)[0] or None
    page = inbox.list_changes(runtime, only, sort=sort, before=before, limit=limit)
    found = excerpts(runtime, page.items, Query(only.query), headlines=0) if only.query else {}
    rows = [wording.change_row(item, found.get(item.id), zone) for item in page.items]
    following = page.next_cursor
    while len(rows) > 1 and sum(width(row) + 1 for row in rows) > ROOM:
        rows.pop()
        following = inbox.cursor_of(page.items[len(rows) - 1], sort)
    says = counted(len(rows), "change") if rows else "No changes"
    says += " with all those words" * bool(only.query)
    says += f" of {only.min_importance} importance or more" * (only.min_importance != "low")
    says += f" {wording.period_line(only.period, runtime.clock.now(), zone)}."
    if not before:
        says += _blind_spots(runtime, only)
    return Reply(says, "\n".join(rows), more(following))


def _blind_spots(runtime: Runtime, only: inbox.InboxFilter) -> str:
    """Why a change may be missing from a list."""
    says, tagged = "", set(names_tagged(runtime, only.tag) or ())
    if only.period.since and (end := archive.pruned_before(runtime, only.period.since)):
        says += f" Changes before {when(end, runtime.settings.zone)} are no longer kept."
    within = (
        one
        for one in subscriptions_as_configured(runtime)
        if only.subscription_id in (None, one.id) and (not only.tag or one.name in tagged)
    )
    if tally := _tally(within, runtime.clock.now(), _UNSEEN):
        says += f" Subscriptions that may have unseen changes: {tally}."
    return says


def _changes_around(version: archive.Version) -> str:
    marks = {"previous": version.change_before, "next": version.change_after}
    return "".join(f" The {side} change is {one.id}." for side, one in marks.items() if one)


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
    which = "those words" if most == len(query.words) else "only some of those words"
    return shown, f"Passages with {which}: {len(chosen):,}."


def _pages_of_site(
    runtime: Runtime, site: SubscriptionState, at: datetime, find: str, cursor: str
) -> Reply:
    t, part = Translator("en", runtime.settings.zone), find.strip().casefold()
    every = archive.pages_of(runtime, site)
    pages = [one for one in every if part in joined(one.url, one.title).casefold()]

    def row(page: SubscriptionState) -> str:
        (version,) = archive.versions_at(runtime, [page], at)
        missing = version.missing and archive.why_missing(version, t)
        return joined(page.url, short(page.title, 100), missing)

    data, following = one_page(pages, row, cursor)
    says = (
        f"As of {t.exact_time(at)}: this is a site, with {counted(len(every), 'page')} on record."
    )
    says += f" Matching: {len(pages):,}." * bool(part)
    return Reply(f"{says} Give one as url to read it.", data, more(following))
