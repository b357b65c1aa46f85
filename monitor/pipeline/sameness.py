"""What is compared when a site's pages are said to have the same edit.

Only what would make no difference to anybody is overlooked: the trifles that a brief merely counts,
and the place of an edit that is made all over the site.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

from monitor.config.channels import BaseChannel
from monitor.domain.changes import ChangeUnit, edit_of
from monitor.domain.summary import importance_of
from monitor.summary.sites import place_names, placeless
from monitor.summary.stories import Story, find_stories
from monitor.summary.vocabulary import TOPICS, kinds_in, terms
from monitor.text.keywords import texts_of, why_unwanted
from monitor.text.terms import subject_terms
from monitor.text.translation import Translator

_REMEMBERED = 256
_MOST_PLACES = 5
"""Under more headings than these, an edit is part of the site's template."""


class Edits(NamedTuple):
    """A change's units by their positions, as hashes that are equal for the same edit."""

    all: dict[int, int]
    gist: frozenset[int]
    """The hashes of those that its brief tells."""


class Sameness:
    """Compares the changes of one site, for its channels and its goal."""

    def __init__(self, channels: Sequence[BaseChannel], goal: str | None) -> None:
        self._channels = [one for one in channels if one.keywords or one.exclude_keywords]
        self._goal = {*subject_terms(goal), *(kinds_in(goal) & TOPICS.keys())} if goal else set()
        self._places: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
        self._stories = lru_cache(_REMEMBERED)(self._find_stories)

    def meet(self, units: Sequence[ChangeUnit]) -> None:
        """Every change is met before any is read."""
        for unit in units:
            self._places[edit_of(unit)].add(place_names(unit))

    def read(self, units: tuple[ChangeUnit, ...]) -> Edits:
        stories = self._stories(units)
        dates = {at for story in stories if story.is_stamp for at in story.units}
        dates -= {at for story in stories if not story.is_stamp for at in story.units}
        weighty = {at for s in stories if s.rank > 2 or s.kind == "counted" for at in s.units}
        asked = {at for at, unit in enumerate(units) if self._is_asked_for(unit, at in dates)}
        # As in a brief, the lesser is told only when there is nothing else.
        told = weighty - dates or weighty | ({*range(len(units))} - dates)
        # Each page had a date of its own, and they now share one.
        hashes = {
            at: hash(unit.new or unit.old) if at in dates else self._hash(unit)
            for at, unit in enumerate(units)
            if at not in dates or at in told | asked
        }
        return Edits(hashes, frozenset(hashes[at] for at in told | asked))

    def _hash(self, unit: ChangeUnit) -> int:
        edit = edit_of(unit)
        is_template = not unit.in_main or len(self._places[edit]) > _MOST_PLACES
        if is_template and not self._place_matters(unit):
            return hash(edit)
        return hash((edit, place_names(unit)))

    def _place_matters(self, unit: ChangeUnit) -> bool:
        bare = placeless(unit)
        return bare != unit and self._reception(bare) != self._reception(unit)

    def _reception(self, unit: ChangeUnit) -> tuple[object, ...]:
        rank = max(story.rank for story in self._stories((unit,)))
        return importance_of(rank), self._filtered(unit), self._of_the_goal(unit)

    def _is_asked_for(self, unit: ChangeUnit, is_date: bool) -> bool:
        """Whether a filter or the goal singles it out."""
        usual = tuple("no keyword" if one.keywords else None for one in self._channels)
        return self._filtered(unit) != usual or (not is_date and bool(self._of_the_goal(unit)))

    def _filtered(self, unit: ChangeUnit) -> tuple[str | None, ...]:
        return tuple(why_unwanted(unit, c.keywords, c.exclude_keywords) for c in self._channels)

    def _of_the_goal(self, unit: ChangeUnit) -> set[str]:
        text = " | ".join(texts_of(unit)) if self._goal else ""
        return self._goal & {*terms(text), *kinds_in(text)}

    @staticmethod
    def _find_stories(units: tuple[ChangeUnit, ...]) -> list[Story]:
        return find_stories(units, Translator("en"))
