"""Events as webhook JSON, kept within a size that receivers accept."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

from monitor.config.tokens import masked
from monitor.domain.changes import ignored_json, unit_json
from monitor.domain.events import (
    ChangeDetected,
    DigestReady,
    Doubt,
    Event,
    HeldBack,
    Source,
    StoryPage,
    SubscriptionFailing,
    SubscriptionRecovered,
)
from monitor.notify.doubts import doubt_url
from monitor.notify.text import change_url, clip, linkable

Json = dict[str, Any]

BODY_LIMIT = 256 * 1024
# Room for the fields around the changes.
_ROOM = BODY_LIMIT - 1024
# Ever shorter forms of a change: the most units, and the longest text.
_CUTS = ((1000, 4000), (200, 1000), (50, 500), (10, 500), (0, 500))
_HELD_HEADLINES, _HELD_LETTERS = 100, 200
_PAGES, _LONGEST_PAGE_URL = 50, 2000


def to_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    # Half a surrogate pair, which a JSON page can hold, has no UTF-8 form.
    return text.encode(errors="replace").decode()


def payloads(event: Event, public_url: str | None) -> list[tuple[Event, Json]]:
    """Each body, with the share of the event that it holds. Only a digest takes several."""
    shares: list[tuple[Event, Json]]
    if isinstance(event, ChangeDetected):
        shares = [(event, _fitted(event, public_url))]
    elif isinstance(event, DigestReady):
        shares = [*_digests(event, public_url)]
    else:
        shares = [(event, _health(event))]
    return [
        (share, {"type": event.type, "timestamp": event.at.isoformat(), "data": data})
        for share, data in shares
    ]


def _size(value: object) -> int:
    return len(to_json(value).encode())


def _source(source: Source) -> Json:
    return {
        "name": clip(masked(source.name), 8000),
        "url": clip(masked(source.url), 8000),
        "tags": list(source.tags),
        **({"site": clip(masked(source.site), 8000)} if source.site else {}),
    }


def _health(event: SubscriptionFailing | SubscriptionRecovered) -> Json:
    data = {"subscription": _source(event.source), "since": event.since.isoformat()}
    if isinstance(event, SubscriptionRecovered):
        return data
    error = clip(event.error, 2000)
    return {**data, "error": error, "failures": event.failures, "stale": event.stale}


def _change(
    change: ChangeDetected, public_url: str | None, cut: tuple[int, int] | None = None
) -> Json:
    whole: Json = {
        "changes": [unit_json(unit) for unit in change.units],
        "summary": change.summary.response.model_dump(),
        "held_back": list(change.summary.held_back),
    }
    shown = whole
    if cut:
        shown = {
            "changes": _clipped(whole["changes"][: cut[0]], cut[1]),
            "summary": _clipped(whole["summary"], cut[1]),
            "held_back": _headlines(change.summary.held_back),
        }
    return {
        "id": change.change_id,
        "url": change_url(public_url, change.change_id),
        "detected_at": change.at.isoformat(),
        "subscription": _source(change.source),
        **shown,
        **(_pages(change) if change.source.site else {}),
        "notices": list(change.notices),
        "total_changes": len(change.units),
        "truncated": shown != whole,
    }


def _pages(change: ChangeDetected) -> Json:
    pages = change.pages or (StoryPage(change.change_id, change.source),)
    listed = [
        {
            "change_id": page.change_id,
            "url": clip(masked(page.source.url), _LONGEST_PAGE_URL),
            "title": page.source.title and clip(page.source.title, _HELD_LETTERS),
        }
        for page in pages[:_PAGES]
    ]
    return {"pages": listed, "total_pages": len(pages)}


def _held_back(held: HeldBack, public_url: str | None) -> Json:
    return {
        "id": held.change_id,
        "url": change_url(public_url, held.change_id),
        "subscription": _source(held.source),
        "headlines": _headlines(held.headlines),
        "total_headlines": len(held.headlines),
    }


def _doubt(doubt: Doubt, public_url: str | None) -> Json:
    return {
        "url": doubt_url(public_url, doubt),
        "subscription": _source(doubt.source),
        "moves": doubt.moves,
        "examples": [
            {
                **ignored_json(one.difference),
                "heading": one.difference.heading,
                "urls": [url for url in one.difference.urls if linkable(url)],
                "at": one.at.isoformat(),
                "check_id": one.check_id,
                "position": one.position,
                **({"page_url": one.page_url} if one.page_url else {}),
            }
            for one in doubt.examples
        ],
        "total_examples": doubt.example_count,
    }


def _headlines(headlines: tuple[str, ...]) -> list[str]:
    return [clip(headline, _HELD_LETTERS) for headline in headlines[:_HELD_HEADLINES]]


def _clipped(value: Any, longest: int) -> Any:
    """Shortens every text. Links stay whole, since half a link is of no use, but become few."""
    if isinstance(value, dict):
        clipped = {key: _clipped(item, longest) for key, item in value.items()}
        if "urls" in value:
            clipped["urls"] = value["urls"][:10]
        if "url_list" in value:
            clipped["url_list"] = [urls[:10] for urls in value["url_list"]]
        return clipped
    if isinstance(value, list):
        return [_clipped(item, longest) for item in value]
    return clip(value, longest) if isinstance(value, str) else value


def _fitted(
    change: ChangeDetected,
    public_url: str | None,
    cuts: tuple[tuple[int, int] | None, ...] = (None, *_CUTS),
) -> Json:
    for cut in cuts:
        data = _change(change, public_url, cut)
        if _size(data) <= _ROOM:
            return data
    summary = data["summary"]
    while _size(data) > _ROOM and summary["content"]:
        kept = len(summary["content"]) * 3 // 4
        for name in ("content", "key_points", "url_list"):
            summary[name] = summary[name][:kept]
    return {**data, "truncated": True}


def _digests(digest: DigestReady, public_url: str | None) -> Iterator[tuple[DigestReady, Json]]:
    failing = [_health(event) for event in digest.failing]
    held = [_held_back(each, public_url) for each in digest.held_back]
    doubts = [_doubt(doubt, public_url) for doubt in digest.doubts]
    full = [
        {"subscription": _source(one.source), "max_pages": one.max_pages, "waiting": one.waiting}
        for one in digest.full_sites
    ]
    for cut in (None, *_CUTS):
        changes = [_change(change, public_url, cut) for change in digest.changes]
        if _size([changes, failing, held]) <= _ROOM:
            break
    else:
        changes = [_fitted(change, public_url, _CUTS[-2:]) for change in digest.changes]
    ranges = list(_ranges([_size(item) + 1 for item in changes + failing + held + doubts + full]))
    unnamed = digest.doubt_count - len(doubts)
    for number, (start, end) in enumerate(ranges, 1):
        troubles, aside, doubted, filled = (
            slice(max(start - before, 0), max(end - before, 0))
            for before in accumulate(map(len, (changes, failing, held, doubts)))
        )
        share = replace(
            digest,
            changes=digest.changes[start:end],
            failing=digest.failing[troubles],
            held_back=digest.held_back[aside],
            doubts=digest.doubts[doubted],
            full_sites=digest.full_sites[filled],
            doubt_count=len(doubts[doubted]) + (unnamed if number == len(ranges) else 0),
        )
        data = {
            "since": digest.since.isoformat(),
            "changes": changes[start:end],
            "failing": failing[troubles],
            "held_back": held[aside],
            "doubts": doubts[doubted],
            "total_doubts": digest.doubt_count,
            **({"full_sites": full[filled]} if full else {}),
            "ignored_count": digest.ignored_count,
            "irrelevant_count": digest.irrelevant_count,
            "part": number,
            "parts": len(ranges),
        }
        yield share, data


def _ranges(sizes: list[int]) -> Iterator[tuple[int, int]]:
    start = used = 0
    for index, size in enumerate(sizes):
        if used and used + size > _ROOM:
            yield start, index
            start, used = index, 0
        used += size
    yield start, len(sizes)
