"""Subscriptions, changes and edits in few words. A page's text never starts a line of a list."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, tzinfo

from monitor.content.diff.words import word_diff
from monitor.domain.changes import ChangeUnit, Ignored, Notice
from monitor.domain.summary import Summary
from monitor.history.as_json import subscription_condition
from monitor.history.matches import Excerpt
from monitor.history.period import ALWAYS, Period
from monitor.history.sites import Crawl
from monitor.mcp.replies import ROOM
from monitor.store.inbox import InboxItem
from monitor.store.subscriptions import SubscriptionState
from monitor.text.query import Query
from monitor.text.sentences import clip, clip_start, tidy, width

# Widths, in letters. A name is never cut, as it has to be given back.
_NAME, _LINK, _SENTENCE, _POINT, _PLACE, _CONTEXT = 500, 300, 300, 500, 120, 100
_OVERDUE = timedelta(hours=1)
_NOTICES: dict[Notice, str] = {
    "items_may_be_missed": "a whole listing turned over, so items may have been missed",
    "page_added": "new page",
    "page_gone": "page gone",
    "page_back": "page back",
}


def short(text: str | None, room: int = _SENTENCE) -> str:
    return clip(tidy((text or "")[: 4 * room]), room)


def cause(error: str, room: int = _SENTENCE) -> str:
    """Refusals of private addresses are worded for `serve`, whose option this process lacks."""
    both = "--allow-private on both `monitor mcp` and `monitor serve`"
    return short(error.replace("`monitor serve --allow-private`", both), room)


def joined(*parts: object) -> str:
    return " | ".join(str(part) for part in parts if part)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def when(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}"


def period_line(period: Period, now: datetime, zone: tzinfo) -> str:
    start = when(period.since, zone) if period.since else "the beginning"
    end = when(period.until, zone) if period.until else "now"
    span = "at any time" if period == ALWAYS else f"from {start} to {end}"
    return f"{span} ({zone}; now is {now.astimezone(zone):%a} {when(now, zone)})"


def named(name: str, url: str | None) -> str:
    return joined(name[:_NAME], url != name and short(url, _LINK))


def health(state: SubscriptionState, now: datetime) -> str:
    """An agent cannot see that the service is not running, and would take silence for no news."""
    condition = subscription_condition(state)
    is_late = state.due_at is not None and now - state.due_at > _OVERDUE
    return "overdue" if is_late and condition in ("ok", "stale") else condition


def subscription_row(
    state: SubscriptionState, crawl: Crawl | None, tags: Sequence[str], now: datetime, zone: tzinfo
) -> str:
    since = state.failing_since and f" since {when(state.failing_since, zone)}"
    row = joined(
        health(state, now) + (since or ""),
        named(state.name, state.url),
        crawl and f"site of {counted(crawl.watched, 'page')}" + " so far" * crawl.first_crawl,
        crawl and crawl.at_max_pages and "at max_pages, and more were found",
        tags and f"tags: {short(', '.join(tags), _PLACE)}",
        state.checked_at and f"checked {when(state.checked_at, zone)}",
    )
    return f"{row}\n  error: {cause(state.error)}" if state.error else row


def change_heading(item: InboxItem, zone: tzinfo, *, with_link: bool = False) -> str:
    teaser = item.teaser
    return joined(
        f"change {item.id}",
        when(item.at, zone),
        teaser and teaser.importance,
        named(item.name, item.source.url if with_link or item.page_id else None),
        *(_NOTICES[notice] for notice in item.notices),
        counted(item.unit_count, "edit"),
        teaser and teaser.page_count > 1 and f"told with {teaser.page_count - 1:,} more pages",
    )


def change_row(item: InboxItem, excerpt: Excerpt | None, zone: tzinfo) -> str:
    verdict = short(item.teaser.verdict) if item.teaser else "(The brief is not written yet.)"
    lines = [change_heading(item, zone), f"  {verdict}"]
    if excerpt:
        label = "found in removed text" if excerpt.is_removed else "found"
        has_place = excerpt.heading and not excerpt.text.startswith(excerpt.heading)
        place = f"{short(excerpt.heading)} › " if has_place else ""
        lines.append(f"  {label}: {place}{short(excerpt.text)}")
    return "\n".join(lines)


def brief(summary: Summary | None, page_url: str | None) -> list[str]:
    if summary is None:
        return ["The brief is not written yet."]
    said, room = summary.response, ROOM // 2
    writer = "quoted from the page" if said.method == "extract" else "written with a model"
    lines = [f"Brief ({writer}):"]
    if not said.verdict.startswith(tuple(point[:60] for point in said.key_points[:1])):
        lines.append(f"  {short(said.verdict)}")
    if summary.irrelevant_because:
        lines.append(f"  Outside the goal: {short(summary.irrelevant_because)}")
    for number, point in enumerate(_points(summary, page_url)):
        room -= width(point)
        if room < 0:
            return [*lines, f"  ({counted(len(said.content) - number, 'more point')} left out)"]
        lines.append(point)
    return lines


def _points(summary: Summary, page_url: str | None) -> Iterator[str]:
    said = summary.response
    quoted = {at for at, source in enumerate(summary.sources) if source.extracted}
    for at, (headline, content) in enumerate(zip(said.key_points, said.content, strict=True)):
        says_all = at in quoted or content.startswith(headline)
        text = short(content if says_all else f"{headline}: {content}", _POINT)
        yield f"  • {joined(text, _link(said.url_list[at], page_url))}"


def _link(urls: Sequence[str], page_url: str | None) -> str:
    """The first that leads away from the page."""
    away = (url for url in urls if url.partition("#")[0] != page_url)
    return short(next(away, None), _LINK)


def edit(number: int, unit: ChangeUnit, page_url: str | None, sought: Query | None = None) -> str:
    text = unit.new or unit.old or ""
    record = unit.title if unit.title and unit.title not in text else None
    names = (one for one in (unit.heading, record) if one and not text.startswith(one))
    place = " › ".join(short(one, _PLACE) for one in names)
    label = joined(
        f"{number}. {unit.kind}",
        place,
        unit.moved_from and f"moved from {short(unit.moved_from, _PLACE)}",
        unit.columns and f"columns: {short(', '.join(unit.columns))}",
        (unit.form == "item" or unit.old == unit.new) and _link(unit.urls, page_url),
    )
    return f"{label}\n  {_difference(unit.old, unit.new, sought)}"


def doubt(one: Ignored) -> str:
    label = joined("doubtful, not reported", short(one.reason), short(one.heading, _PLACE))
    return f"{label}\n  {_difference(one.old, one.new)}"


def _difference(old: str | None, new: str | None, sought: Query | None = None) -> str:
    """Every word that changed, and only so many of the others as give it a meaning."""
    if old is None or new is None:
        return tidy(old or new)
    old, new = tidy(old), tidy(new)
    runs, parts = word_diff(old, new), []
    kept = [len(text) for mark, text in runs if mark == "same"]
    if len(kept) > 3 and 2 * sum(kept) < min(len(old), len(new)):
        # A rewriting shares only stray words, which would cut both texts into scraps.
        return f"[-{old}-]\n  {{+{new}+}}"
    for at, (mark, text) in enumerate(runs):
        if mark != "same":
            parts.append(f"[-{text}-]" if mark == "removed" else f"{{+{text}+}}")
        elif width(text) <= 3 * _CONTEXT or (sought and len(text) < ROOM and sought.found_in(text)):
            parts.append(text)
        else:
            start = clip(text, _CONTEXT).removesuffix("…") if at or len(runs) == 1 else ""
            end = clip_start(text, _CONTEXT).removeprefix("…") if at < len(runs) - 1 else ""
            parts.append(f"{start} … {end}")
    return "".join(parts).strip()
