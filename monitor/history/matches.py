"""Which edits of a change a search has found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from monitor.domain.changes import ChangeUnit
from monitor.domain.events import Source
from monitor.runtime.runtime import Runtime
from monitor.store.inbox import Inbox, InboxItem
from monitor.text.links import page_name
from monitor.text.query import Query, Word
from monitor.text.sentences import clip, clip_start

# A list reads no more than this of each change, in characters, however large the change is.
_MOST_READ = 300_000
_HEADLINES = 3
# Widths, in letters.
_HEADING, _EXCERPT = 70, 220


@dataclass(frozen=True, slots=True)
class Excerpt:
    heading: str | None
    text: str
    is_removed: bool
    """The words are those that the page had before."""


def unit_text(unit: ChangeUnit) -> str:
    return "\n".join(filter(None, [*_place(unit), unit.old, unit.new]))


def labels_of(source: Source) -> list[str]:
    """What a change is found by, besides what it says."""
    labels = (source.name, source.title, source.site and page_name(source.url), *source.tags)
    return [one for one in labels if one]


def matching_units(units: Sequence[ChangeUnit], query: Query) -> list[int]:
    """The positions of the units that hold every word of `query`, or else of those with any."""
    counts = [len(query.found_in(unit_text(unit))) for unit in units]
    least = len(query.words) if len(query.words) in counts else 1
    return [position for position, count in enumerate(counts) if count and count >= least]


def excerpts(
    runtime: Runtime, items: Sequence[InboxItem], query: Query, *, headlines: int = _HEADLINES
) -> dict[int, Excerpt]:
    """By id, for the changes whose row, with so many headlines, would not show why it was found."""
    words = set(query.words)
    missing = {item.id: words - query.found_in(_in_its_row(item, headlines)) for item in items}
    found = {}
    with runtime.database.read() as tx:
        unexplained = [change_id for change_id, words in missing.items() if words]
        for change_id, units in tx.of(Inbox).first_units(unexplained, _MOST_READ):
            if excerpt := _excerpt(units, query, missing[change_id]):
                found[change_id] = excerpt
    for item in (one for one in items if missing[one.id] and one.id not in found):
        # It was found by its page's title or address, a tag, or a former name.
        labels = (ChangeUnit("added", new=one) for one in labels_of(item.source))
        if excerpt := _excerpt(labels, query, missing[item.id]):
            found[item.id] = excerpt
    return found


def _place(unit: ChangeUnit) -> list[str | None]:
    return [*unit.sections, unit.heading, unit.lead_in, unit.moved_from, unit.title, *unit.columns]


def _in_its_row(item: InboxItem, headline_count: int) -> str:
    if item.teaser is None:
        return item.name
    headlines = (point.key_point for point in item.teaser.points[:headline_count])
    return "\n".join([item.name, item.teaser.verdict, *headlines])


def _excerpt(units: Iterable[ChangeUnit], query: Query, wanted: set[Word]) -> Excerpt | None:
    """From the first unit with the most of the wanted words."""
    best, most = None, 0
    for unit in units:
        if (count := len(query.found_in(unit_text(unit)) & wanted)) > most:
            best, most = unit, count
        if most == len(wanted):
            break
    if best is None:
        return None
    sides = [side for side in (best.new, best.old) if side] or [""]
    side = max(sides, key=lambda text: len(query.found_in(text) & wanted))
    absent = wanted - query.found_in(side)
    places = (one for one in _place(best) if one and query.found_in(one) & absent)
    heading = next(places, best.heading)
    return Excerpt(
        heading and _around_hit(heading, query, wanted, _HEADING),
        _around_hit(side, query, wanted, _EXCERPT),
        is_removed=side != best.new,
    )


def _around_hit(text: str, query: Query, wanted: set[Word], room: int) -> str:
    starts = (start for start, end in query.spans(text) if query.found_in(text[start:end]) & wanted)
    at = next(starts, 0)
    return clip(clip_start(text[:at], room // 3) + text[at:], room)
