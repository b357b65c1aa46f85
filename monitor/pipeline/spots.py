"""Files what a check set aside on a guess or from the page's history, spot by spot."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from monitor.content.memory import fingerprint
from monitor.domain.changes import Ignored
from monitor.domain.spots import MOST_PAGES, Example
from monitor.pipeline.channel_filters import UNFILTERED, wants_doubt
from monitor.pipeline.routing import channels_owed, collects
from monitor.runtime.catalog import Entry
from monitor.runtime.runtime import Runtime
from monitor.store.database import Transaction
from monitor.store.spots import DOUBTFUL, LEARNED, ListedSpot, SpotList, Spots, SpotScope
from monitor.store.subscriptions import SubscriptionState
from monitor.text.sentences import clip, clip_to_difference

# In each list of a subscription, and in each spot. The log of checks has the rest.
MOST_SPOTS, MOST_WORDINGS = 100, 50
_LONGEST_TEXT, _MOST_URLS = 400, 3
_FIGURE = re.compile(r"\d+(?:[.,:'\s]\d+)*")

_Shown = dict[str, list[tuple[int, Ignored]]]
"""By spot, the differences with their positions."""


def record_spots(
    runtime: Runtime,
    tx: Transaction,
    page: SubscriptionState,
    entry: Entry,
    check_id: int,
    ignored: Sequence[Ignored],
) -> None:
    """The pages of a site share its lists, so what they all have is one row."""
    shown: _Shown = defaultdict(list)
    for position, one in enumerate(ignored):
        if one.doubtful or one.learned:
            shown[_key(one)].append((position, one))
    if not shown:
        return
    now, spots, moved = runtime.clock.now(), tx.of(Spots), {}
    subscription_id = page.site_id or page.id
    if page.site_id:
        shown = _under_known_keys(spots, page.site_id, shown)
    for listed_in, wants in _lists(runtime, tx, entry, any(one.doubtful for one in ignored)):
        wanted = ((key, [pair for pair in own if wants(pair[1])]) for key, own in shown.items())
        for key, own in [pair for pair in wanted if pair[1]][:MOST_SPOTS]:
            moved[listed_in, key] = [_example(one, page, now, check_id, at) for at, one in own]
    stored = spots.lock(subscription_id, list({key for _, key in moved}))
    known = {(spot.listed_in, spot.key): spot for spot in stored}
    settled = _settled(stored, moved)
    known |= {(spot.listed_in, spot.key): spot for spot in settled}
    spots.take([spot for spot in settled if not spot.examples])
    spots.save([spot for spot in settled if spot.examples])
    new = {
        place: ListedSpot(subscription_id, entry.source(None), *place, now)
        for place in moved
        if place not in known
    }
    known |= new
    spots.save([_moved(known[place], examples) for place, examples in moved.items()])
    for listed_in in {listed_in for listed_in, _ in new}:
        spots.keep_latest(subscription_id, listed_in, MOST_SPOTS)


def _under_known_keys(spots: Spots, site_id: int, shown: _Shown) -> _Shown:
    """A banner has other neighbours on each page, so there it is known by its wording."""
    unknown = shown.keys() - spots.lock_keys(site_id)
    lists = (SpotScope(listed_in, site_id) for listed_in in (LEARNED, DOUBTFUL) if unknown)
    known = (spot for scope in lists for spot in spots.latest(scope, None))
    keys = {example.wording: spot.key for spot in known for example in spot.examples}
    merged: _Shown = defaultdict(list)
    for key, own in shown.items():
        same = (keys.get(wording_of(one)[0]) for _, one in own if key in unknown)
        merged[next(filter(None, same), key)] += own
    return merged


def _settled(
    stored: Sequence[ListedSpot], moved: Mapping[tuple[SpotList, str], Sequence[Example]]
) -> list[ListedSpot]:
    """The spots with doubts about figures that history is now sure of, without those doubts."""
    settled = []
    for spot in (spot for spot in stored if spot.listed_in != LEARNED):
        found = moved.get((LEARNED, spot.key), ())
        sure = {one.wording for one in found if one.only_figures and not one.difference.doubtful}
        left = tuple(one for one in spot.examples if one.wording not in sure)
        if left != spot.examples:
            settled.append(replace(spot, examples=left, moves=spot.moves if left else 0))
    return settled


def _lists(
    runtime: Runtime, tx: Transaction, entry: Entry, has_doubts: bool
) -> Iterator[tuple[SpotList, Callable[[Ignored], bool]]]:
    """Each list, and which differences it takes. As for a change, the channels are fixed now."""
    yield LEARNED, lambda one: one.learned
    yield DOUBTFUL, lambda one: one.doubtful
    settings = runtime.settings
    for name in channels_owed(settings, tx, entry.subscription) if has_doubts else ():
        if collects(settings, tx, name):
            wants = partial(wants_doubt, settings.channels.get(name, UNFILTERED))
            yield SpotList("digest", tx.channels.current_name(name)), wants


def _key(difference: Ignored) -> str:
    if difference.spot:
        return difference.spot[0]
    return fingerprint(f"{difference.reason}\n{difference.heading}")


def wording_of(difference: Ignored) -> tuple[str, bool]:
    """Its hash, and whether only figures differ."""
    said, says = (_FIGURE.sub("#", text or "") for text in (difference.old, difference.new))
    only_figures = said == says and difference.old != difference.new
    return fingerprint(f"{only_figures} {bool(says)} {says or said}"), only_figures


def _example(
    difference: Ignored, page: SubscriptionState, now: datetime, check_id: int, position: int
) -> Example:
    old, new = clip_to_difference(difference.old, difference.new, _LONGEST_TEXT)
    heading = difference.heading and clip(difference.heading, _LONGEST_TEXT)
    short = replace(
        difference, old=old, new=new, heading=heading, urls=difference.urls[:_MOST_URLS]
    )
    example = Example(short, now, check_id, position, *wording_of(difference))
    return replace(example, page_url=page.url, page_ids=(page.id,)) if page.site_id else example


def _moved(spot: ListedSpot, found: Sequence[Example]) -> ListedSpot:
    """The spot after one more check that found it changed."""
    earlier = {one.wording: one for one in spot.examples}
    examples: dict[str, Example] = {}
    for one in found:
        if before := earlier.get(one.wording):
            pages = tuple(dict.fromkeys([*before.page_ids, *one.page_ids]))[:MOST_PAGES]
            one = replace(one, moves=before.moves + 1, page_ids=pages)
            # A digest tells how far a figure has come since the last one.
            start = before.difference.old
            goes_on = one.only_figures and one.page_url == before.page_url
            if spot.listed_in.channel and goes_on and start != one.difference.new:
                one = replace(one, difference=replace(one.difference, old=start))
        examples.setdefault(one.wording, one)
    latest, *others = (examples | {k: v for k, v in earlier.items() if k not in examples}).values()
    # A counter on many items must not push out a text that showed only once.
    room = 0 if spot.listed_in == LEARNED else MOST_WORDINGS - 1
    kept = {one.wording for one in sorted(others, key=lambda one: one.only_figures)[:room]}
    return replace(
        spot,
        since=spot.since if spot.moves else latest.at,
        moves=spot.moves + 1,
        examples=(latest, *(one for one in others if one.wording in kept)),
    )
