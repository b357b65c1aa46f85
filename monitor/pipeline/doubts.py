"""Which doubtful spots a digest names, and whether they alone are worth sending it for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from monitor.domain.events import Doubt
from monitor.domain.spots import FAMILIAR_FOR, Example, most_telling_first
from monitor.runtime.catalog import Entry
from monitor.store.database import Transaction
from monitor.store.spots import ListedSpot, Spots

_MOST_DOUBTS, _MOST_EXAMPLES, _MOST_TOLD = 30, 10, 200


def doubts_of(
    spots: Sequence[ListedSpot], entries: Mapping[str, Entry], now: datetime
) -> tuple[Doubt, ...]:
    """News first, and words before figures. Among equals, subscriptions take turns."""
    turns: Counter[int] = Counter()
    ranked = []
    for spot in spots:
        examples = sorted(most_telling_first(spot.examples), key=lambda e: _is_told(spot, e, now))
        weight = _is_told(spot, examples[0], now), examples[0].only_figures
        ranked.append((weight, spot, examples))
    doubts = []
    for weight, spot, examples in sorted(ranked, key=lambda one: one[0]):
        entry = entries.get(spot.source.name)
        source = entry.source(spot.source.title) if entry else spot.source
        shown = tuple(examples[:_MOST_EXAMPLES])
        doubt = Doubt(spot.subscription_id, source, spot.key, spot.moves, shown, len(examples))
        turns[spot.subscription_id] += 1
        doubts.append(((weight, turns[spot.subscription_id]), doubt))
    return tuple(doubt for _, doubt in sorted(doubts, key=lambda one: one[0])[:_MOST_DOUBTS])


def still_doubtful(tx: Transaction, spots: Sequence[ListedSpot]) -> list[ListedSpot]:
    """Without the wordings that a reader has since marked as noise."""
    confirmed, left = tx.of(Spots).confirmed(spots), []
    for spot in spots:
        noise = {_gist(one) for one in spot.examples if (one.check_id, one.position) in confirmed}
        if examples := tuple(one for one in spot.examples if _gist(one) not in noise):
            left.append(replace(spot, examples=examples))
    return left


def is_news(spot: ListedSpot, now: datetime) -> bool:
    return not all(_is_told(spot, example, now) for example in spot.examples)


def as_told(spot: ListedSpot, now: datetime) -> ListedSpot:
    told = {**spot.told, **dict.fromkeys(map(_gist, spot.examples), now)}
    return replace(spot, told=dict(sorted(told.items(), key=lambda one: one[1])[-_MOST_TOLD:]))


def _is_told(spot: ListedSpot, example: Example, now: datetime) -> bool:
    told_at = spot.told.get(_gist(example))
    return told_at is not None and now - told_at < FAMILIAR_FOR


def _gist(example: Example) -> str:
    """Whoever knows that a spot's figures move learns nothing from their moving on another item."""
    return "figures" if example.only_figures else example.wording
