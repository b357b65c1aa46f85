"""Which doubtful spots a digest names, and whether they alone are worth sending it for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from monitor.domain.events import Doubt
from monitor.domain.spots import FAMILIAR_FOR, Example
from monitor.runtime.catalog import Entry
from monitor.store.database import Transaction
from monitor.store.spots import ListedSpot, Spots
from monitor.text.facts import has_alarm

_MOST_DOUBTS, _MOST_EXAMPLES, _MOST_TOLD = 30, 25, 200


def most_telling_first(examples: Sequence[Example]) -> list[Example]:
    """Words before figures. Of those an alarm, then what showed once, then the odd one out."""
    from rapidfuzz.fuzz import ratio

    texts = [one.difference.new for one in examples if not one.only_figures]

    def rank(one: Example) -> tuple[float, ...]:
        new = "" if one.only_figures else one.difference.new or ""
        likeness = sum(ratio(new, other or "") for other in texts) if new else 0
        return one.only_figures, not _has_alarm(one), not new, one.moves, round(likeness)

    return sorted(examples, key=rank)


def _has_alarm(example: Example) -> bool:
    new = example.difference.new or ""
    return not example.only_figures and has_alarm(new)


def doubts_of(
    spots: Sequence[ListedSpot], entries: Mapping[str, Entry], now: datetime
) -> tuple[Doubt, ...]:
    """News first; then alarms, other words, figures. Among equals, subscriptions take turns."""
    turns: Counter[int] = Counter()
    ranked = []
    for spot in spots:
        examples = sorted(most_telling_first(spot.examples), key=lambda e: _is_told(spot, e, now))
        lead = examples[0]
        weight = _is_told(spot, lead, now), lead.only_figures, not _has_alarm(lead)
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
