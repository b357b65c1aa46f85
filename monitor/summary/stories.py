"""Groups a change's edits into stories, and ranks them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from monitor.domain.changes import ChangeUnit
from monitor.summary.edits import Edit, find_edits, section_of, unnumbered
from monitor.summary.signals import companies, turn_of
from monitor.summary.vocabulary import (
    TOPICS,
    amounts_only_in,
    figures,
    kinds_in,
    leans_back,
    likeliest,
    size,
    terms,
)
from monitor.summary.weighing import NEWS, Scales, Weight, rank_of
from monitor.text.sentences import width
from monitor.text.translation import Translator

Kind = Literal["clause", "list", "repeat", "item", "layout", "counted"]
"""`list`: lines that came or went together. `repeat`: one edit made in many places.
`counted`: a unit of a change too large to weigh whole."""

_REPEATED = _FEW_STORIES = 3
_LONGEST_RENAMING, _SHORT_LINE, _MOST_LINES = 12, 70, 12
_MANY_RECORDS = 5
_MOST_WEIGHED, _RANKED_WITH_CARE = 2000, 40
_OPENING, _LEANING = 1.5, 0.85


@dataclass(frozen=True, slots=True, eq=False)
class Story:
    kind: Kind
    edits: tuple[Edit, ...]
    """The weightiest first."""
    units: tuple[int, ...]
    weight: float
    weights: tuple[Weight, ...]
    """One for each edit."""

    @property
    def lead(self) -> Edit:
        return self.edits[0]

    @property
    def rank(self) -> int:
        return rank_of(self.weight)

    @property
    def is_stamp(self) -> bool:
        return all(weight.is_stamp for weight in self.weights)

    @property
    def topics(self) -> tuple[str, ...]:
        return max(self.weights, key=lambda weight: weight.value).topics


def find_stories(units: Sequence[ChangeUnit], t: Translator) -> list[Story]:
    """The weightiest first."""
    weighed = likeliest(
        range(len(units)), _MOST_WEIGHED, lambda at: units[at].new or units[at].old or ""
    )
    edits = find_edits([(at, units[at]) for at in weighed], t)
    scales = Scales(edits)
    repeats = _repeats(edits)
    stories = [_story("repeat", same, scales) for same in repeats]
    repeated = {edit for same in repeats for edit in same}
    renamings = [same[0].gained | same[0].lost for same in repeats if _is_renaming(same[0])]
    explained = frozenset().union(*renamings)
    for run in _runs([edit for edit in edits if edit not in repeated]):
        unit = run[0].unit
        if unit.form == "item" and unit.kind == "added" and unit.in_main:
            stories.append(_story("item", run, scales))
        else:
            is_list = run[0].position != run[-1].position and all(_is_short(e.unit, 2) for e in run)
            stories.append(_story("list" if is_list else "clause", run, scales, explained))
    others = [
        _unweighed("counted", at, units[at]) for at in sorted({*range(len(units))} - {*weighed})
    ]
    if units and not stories:
        return [replace(_unweighed("layout", 0, units[0]), units=tuple(weighed)), *others]
    stories = _with_their_headings(stories)
    if sum(story.rank > 3 for story in stories) <= _FEW_STORIES:
        stories = [part for story in stories for part in _matters_of(story)]
    return _ranked(stories) + others


def _unweighed(kind: Kind, position: int, unit: ChangeUnit) -> Story:
    edit = Edit(unit.old or "", unit.new or "", position, unit)
    return Story(kind, (edit,), (position,), 0, (Weight(0),))


def _story(
    kind: Kind, edits: list[Edit], scales: Scales, explained: frozenset[str] = frozenset()
) -> Story:
    weights = {edit: scales.weigh(edit, explained) for edit in edits}
    best, *others = sorted((weight.value for weight in weights.values()), reverse=True)
    # More to say adds a little, but many trifles do not make a matter.
    weight = best + min(0.1 * sum(others), 0.2 * best)
    if (
        kind == "repeat"
        and not any(one.turn == "reversal" for one in weights.values())
        and _is_renaming(edits[0])
    ):
        # A term that is renamed throughout is not about whatever its sentences are.
        weight = min(weight, others[len(others) // 2], 2 * NEWS)
    if kind != "list" and not edits[0].is_whole_item:
        lead = max(edits, key=lambda edit: weights[edit].value * _as_lead(edit, edit is edits[0]))
        edits = sorted(edits, key=lambda edit: (edit is not lead, -weights[edit].value))
        weight = max(weight * _LEANING, min(weight, NEWS)) if leans_back(lead.text) else weight
    elif kind == "list" and edits[1].unit.lead_in != (edits[0].unit.new or edits[0].unit.old):
        edits = sorted(edits, key=lambda edit: -max(rank_of(weights[edit].value), 3))
    positions = [p for edit in edits for p in (edit.position, edit.came_from) if p is not None]
    units = tuple(dict.fromkeys(positions))
    return Story(kind, tuple(edits), units, weight, tuple(map(weights.__getitem__, edits)))


def _as_lead(edit: Edit, is_first: bool) -> float:
    """A story opens best with what holds now, in a sentence that stands alone."""
    # A new clause's first sentence says what the others are about.
    fitness = _OPENING if is_first and not (edit.old and edit.new) else 1
    return fitness * (1 if edit.new else 0.6) * (0.5 if leans_back(edit.text) else 1)


def _repeats(edits: list[Edit]) -> list[list[Edit]]:
    """Edits that swap the same few words, and sentences that came or went in several places."""
    alike: defaultdict[object, list[Edit]] = defaultdict(list)
    for edit in edits:
        if (firms := firms_swapped(edit)) and not edit.is_record:
            alike[tuple(map(terms, firms))].append(edit)
        elif _is_renaming(edit):
            alike[edit.lost, edit.gained].append(edit)
        elif edit.is_record and edit.old and edit.new and edit.subject:
            alike[edit.label, edit.old, edit.new].append(edit)
        elif width(edit.text) > _SHORT_LINE and edit.unit.form == "text":
            alike[edit.old, edit.new].append(edit)
    repeats = [
        same
        for same in alike.values()
        if len({edit.position for edit in same})
        >= (_MANY_RECORDS if same[0].is_record and not _is_renaming(same[0]) else _REPEATED)
        or (len(same) > 1 and len({(edit.subject, edit.old, edit.new) for edit in same}) == 1)
    ]
    # The new name may stand in a sentence already, which then only loses the old one.
    for same in sorted(repeats, key=len, reverse=True)[:_RANKED_WITH_CARE]:
        lost, gained = (same[0].lost, same[0].gained) if same else (frozenset(), frozenset())
        rest = alike.get((lost, frozenset()), [])
        if (
            lost
            and gained
            and _is_renaming(same[0])
            and all(gained <= terms(edit.new) for edit in rest)
        ):
            same += rest
            rest.clear()
    return [same for same in repeats if same]


def firms_swapped(edit: Edit) -> tuple[str, ...]:
    """The one company that gave way to another, and that other, if no rule changed with them."""
    was, now = companies(edit.old), companies(edit.new)
    amounts = amounts_only_in(edit.old, edit.new) or amounts_only_in(edit.new, edit.old)
    is_same_rule = (kinds_in(edit.old) ^ kinds_in(edit.new)).isdisjoint({"negation", "limit"})
    is_swap = len(was - now) == len(now - was) == 1
    return (*(was - now), *(now - was)) if is_swap and is_same_rule and not amounts else ()


def _is_renaming(edit: Edit) -> bool:
    """Whether it swaps a few words in a way that is the same fact wherever it is made."""
    if not (edit.old and edit.new and 0 < size(edit.gained | edit.lost) <= _LONGEST_RENAMING):
        return False
    if companies(edit.old) != companies(edit.new):
        return True
    changed = kinds_in(edit.old) ^ kinds_in(edit.new)
    is_same_rule = turn_of(edit) in (None, "subject") and not changed & TOPICS.keys()
    return is_same_rule and not edit.is_record and figures(edit.old) == figures(edit.new)


def _runs(edits: list[Edit]) -> Iterator[list[Edit]]:
    """Each unit's edits. Short lines that came or went together under one heading are joined."""
    run: list[Edit] = []
    for _, group in groupby(edits, lambda edit: edit.position):
        own = list(group)
        if run and not (len(run) < _MOST_LINES and _continues(run, own)):
            yield run
            run = []
        run += own
    if run:
        yield run


def _continues(run: list[Edit], own: list[Edit]) -> bool:
    first, above, unit = run[0].unit, run[-1].unit, own[0].unit
    if own[0].position != run[-1].position + 1 or not unit.kind == above.kind != "changed":
        return False
    if any((edit.old and edit.new) or edit.unit.form != "text" for edit in (*run, *own)):
        return False
    if unit.lead_in and unit.lead_in == (first.new or first.old):
        return _is_short(unit, 2)
    place = section_of(unit), unit.lead_in
    are_short = _is_short(unit) and (_is_short(above) or len(run) == 1)
    return (
        (are_short or leans_back(own[0].text))
        and any(place)
        and place == (section_of(above), above.lead_in)
    )


def _is_short(unit: ChangeUnit, lines: int = 1) -> bool:
    return width(unit.new or unit.old or "") <= lines * _SHORT_LINE


def _with_their_headings(stories: list[Story]) -> list[Story]:
    """A heading that came or went with its section is part of that section's main story."""
    main: dict[str, Story] = {}
    for story in sorted(stories, key=lambda story: story.weight):
        if story.lead.unit.form != "heading" and story.kind != "item" and story.lead.unit.heading:
            main[section_of(story.lead.unit)] = story
    headings: defaultdict[Story, list[int]] = defaultdict(list)
    kept = []
    for story in stories:
        unit = story.lead.unit
        name = unnumbered(story.lead.text[:200], is_heading=True).rstrip(":：.。* ")
        if len(story.edits) == 1 and unit.kind != "changed" and main.get(name, story) is not story:
            headings[main[name]] += story.units
        else:
            kept.append(story)
    return [replace(s, units=(*s.units, *headings[s])) if s in headings else s for s in kept]


def _matters_of(story: Story) -> list[Story]:
    """A weighty exception to what a clause grants gets a headline of its own."""
    exceptions = [
        edit
        for edit, weight in zip(story.edits[1:], story.weights[1:], strict=True)
        if rank_of(weight.value) > 3
        and "negation" in kinds_in(edit.new) - kinds_in(story.lead.text)
    ]
    if not exceptions or story.kind != "clause":
        return [story]
    at = story.edits.index(min(exceptions, key=lambda edit: edit.order))
    edits, weights = list(story.edits), list(story.weights)
    edit, weight = edits.pop(at), weights.pop(at)
    second = Story("clause", (edit,), (edit.position,), min(weight.value, story.weight), (weight,))
    return [replace(story, edits=tuple(edits), weights=tuple(weights)), second]


def _ranked(stories: list[Story]) -> list[Story]:
    """Within a rank, a story gives way if those before it are about much the same."""
    stories = sorted(stories, key=lambda story: (-story.weight, story.lead.position))
    if all(story.lead.is_whole_item for story in stories):
        return stories
    waiting, rest = stories[:_RANKED_WITH_CARE], stories[_RANKED_WITH_CARE:]
    ranked: list[Story] = []
    told: set[str] = set()
    seen: Counter[str] = Counter()

    def worth(story: Story) -> tuple[int, float]:
        said = terms(story.lead.text)
        known = len(said & told) / len(said) if said else 0
        freshness = 0.8 ** seen[section_of(story.lead.unit)] * (1 - 0.4 * known)
        repeats = sum(seen[one] for one in story.topics[:1])
        return min(story.rank, 4), story.weight * freshness * 0.92**repeats

    while waiting:
        story = max(waiting, key=worth)
        waiting.remove(story)
        ranked.append(story)
        told |= terms(story.lead.text)
        seen.update(filter(None, [section_of(story.lead.unit), *story.topics[:1]]))
    return ranked + rest
