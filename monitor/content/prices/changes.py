"""Adds changes of price and stock to a page's differences, under the user's conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple

from monitor.content.page import SEPARATOR
from monitor.content.prices.amounts import write_percent_change
from monitor.content.prices.conditions import (
    Known,
    changed_currency,
    dump_known,
    filled,
    has_crossed,
    has_dropped,
    highest,
    load_known,
    reason_held_back,
)
from monitor.content.prices.echoes import amounts_in, echoes
from monitor.content.prices.offers import names_overlap
from monitor.content.prices.readings import read_prices, track_key
from monitor.content.read.formats import read
from monitor.content.read.selectors import IgnorePatterns
from monitor.content.verdict import filtered
from monitor.domain.changes import ChangeUnit, Differences, Ignored
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError
from monitor.domain.prices import PriceRules, Reading


class Priced(NamedTuple):
    found: Differences
    known: dict[str, Any]
    """What to remember of each price."""
    unlisted: list[str]
    """The keys in `known` that the page no longer has."""
    points: tuple[Reading, ...] = ()
    """The readings that are new to the history."""


def apply_prices(
    found: Differences,
    previous: Document | None,
    current: Document,
    rules: Rules,
    wanted: PriceRules | None,
    known: dict[str, Any],
    tracked_then: Mapping[str, str] | None,
) -> Priced:
    """`found` is what differs in the text. `tracked_then` is the `track` of `previous`.

    Raises ContentError if the page lacks a number that is asked for.
    """
    if wanted is None:
        return Priced(found, known, [*known])
    readings = read_prices(current, rules, wanted)
    _require(readings, wanted)
    if not readings:
        return Priced(found, known, [*known])
    return _Judgement(found, previous, current, rules, wanted).of(readings, known, tracked_then)


def _require(readings: Sequence[Reading], wanted: PriceRules) -> None:
    """Conditions hold everything else back, so one that can never fire must not go unnoticed."""
    if wanted.limits_amounts and all(
        one.amount is None and one.in_stock is not False for one in readings
    ):
        raise ContentError(
            "The page states no price for `when` to compare; point `track` at the number, "
            "or set browser: true if JavaScript draws it."
        )
    if wanted.back_in_stock and all(one.in_stock is None for one in readings):
        raise ContentError(
            "The page does not state its stock in schema.org or Open Graph markup, which "
            "back_in_stock needs; `select` the words that say it instead."
        )


class _Judgement:
    def __init__(
        self,
        found: Differences,
        previous: Document | None,
        current: Document,
        rules: Rules,
        wanted: PriceRules,
    ) -> None:
        self._notices, self._previous, self._current = found.notices, previous, current
        self._rules, self._wanted = rules, wanted
        self._visible, self._ignored = list(found.changes), list(found.ignored)
        self._reported: list[ChangeUnit] = []
        self._held: list[Ignored] = []
        self._amounts_in = cache(amounts_in)

    def of(
        self,
        readings: Sequence[Reading],
        stored: Mapping[str, Any],
        tracked_then: Mapping[str, str] | None,
    ) -> Priced:
        known, points = load_known(stored), []
        self._follow_renaming(readings, known)
        replaced = self._follow_track(known, tracked_then)
        for reading in readings:
            was = known.pop(reading.key, None)
            new = filled(reading, was.last if was else None)
            if was is None or new.key in replaced or _values(was.last) != _values(new):
                points.append(new)
                was = Known(new, self._weigh(was, new))
            known[new.key] = was
        if self._wanted.has_conditions:
            self._hold_back(self._visible, reason_held_back(self._wanted))
            self._visible = []
            self._ignored = [replace(one, doubtful=False, learned=False) for one in self._ignored]
        changes, ignored = (*self._reported, *self._visible), (*self._held, *self._ignored)
        found = Differences(changes, ignored, self._notices if self._visible else ())
        kept, listed = dump_known(known), {one.key for one in readings}
        return Priced(found, kept, [key for key in kept if key not in listed], tuple(points))

    def _follow_renaming(self, readings: Sequence[Reading], known: dict[str, Known]) -> None:
        """A page's only offer is still itself under a longer name, a new SKU or other markup."""
        if self._previous is None or self._wanted.track or len(readings) != 1:
            return
        (new,) = readings
        is_latest = new.key == next(reversed(known), None)
        if is_latest or len(self._before) != 1 or new.key in self._before:
            return
        (old,) = self._before.values()
        if not (old.product and new.product) or names_overlap(old.product, new.product):
            self._before[new.key] = old
            if old.key in known:
                known[new.key] = known.pop(old.key)

    def _follow_track(self, known: dict[str, Known], then: Mapping[str, str] | None) -> set[str]:
        """A selector that replaces a vanished one goes on from its number. Returns their keys."""
        keys = {label: track_key(selector) for label, selector in self._wanted.track}
        if then is None:
            numbers = [key for key, one in known.items() if one.last.amount is not None]
            earlier = dict(zip(reversed(keys), reversed(numbers), strict=False))
        else:
            earlier = {
                label: track_key(selector)
                for label, selector in then.items()
                if keys.get(label) != track_key(selector)
                and not self._read(self._current, ((label, selector),))
            }
        replaced = set()
        for label, key in keys.items() if self._previous else ():
            old = earlier.get(label)
            if old in known and old not in keys.values() and key not in self._before:
                known[key] = known.pop(old)
                replaced.add(key)
        return replaced

    @cached_property
    def _before(self) -> dict[str, Reading]:
        """Read afresh, so that a new selector or release raises no alert."""
        assert self._previous is not None
        track = self._wanted.track
        found = self._read(self._previous, track)
        # One selector that finds nothing there says nothing against the others.
        found = found or [one for own in track for one in self._read(self._previous, (own,))]
        return {one.key: one for one in found}

    def _read(self, document: Document, track: tuple[tuple[str, str], ...]) -> list[Reading]:
        try:
            return read_prices(document, self._rules, replace(self._wanted, track=track))
        except ContentError:
            return []

    def _weigh(self, was: Known | None, new: Reading) -> Reading:
        """Report the reading or hold it back. Returns the peak that drops are measured from."""
        if self._previous is None:
            return new
        old = filled(self._before.get(new.key, Reading(new.key)), was.last if was else None)
        peak = was.peak if was and _values(was.last) == _values(old) else old
        dropped = has_dropped(peak, new, self._wanted)
        fires = dropped or has_crossed(old, new, self._wanted)
        start = replace(old, amount=peak.amount, text=peak.text) if dropped else old
        if units := _units(start, new, announce=fires):
            self._settle(units, old, new, fires)
        return new if dropped else highest(peak, new)

    def _settle(self, units: list[ChangeUnit], old: Reading, new: Reading, fires: bool) -> None:
        repeated = echoes(self._visible, old, new, self._amounts_in)
        self._visible = [unit for unit in self._visible if unit not in repeated]
        dismissed = echoes(self._ignored, old, new, self._amounts_in)
        self._ignored = [one for one in self._ignored if one not in dismissed]
        if self._wanted.has_conditions:
            reason = None if fires else reason_held_back(self._wanted)
        elif self._wanted.track or repeated:
            reason = None
        else:
            reason = self._reason_unwatched(new)
        links = [new.url, *(url for unit in repeated for url in unit.urls)]
        urls = tuple(dict.fromkeys(filter(None, links)))
        for unit in units:
            if cause := reason or filtered(unit, self._rules):
                self._hold_back([unit], cause)
            else:
                self._reported.append(replace(unit, urls=urls))

    def _reason_unwatched(self, new: Reading) -> str | None:
        """Offers are read unasked, so they yield to rules that put the price out of sight."""
        rules = self._rules
        is_narrowed = rules.select or rules.exclude or rules.ignore
        if not is_narrowed or new.amount in self._amounts_in(self._watched):
            return None
        if rules.select:
            return "outside select"
        return "excluded or ignored" if new.amount in self._amounts_in(self._whole) else None

    @cached_property
    def _watched(self) -> str:
        patterns = IgnorePatterns(self._rules.ignore)
        blocks = read(self._current, self._rules).blocks
        return "\n".join(patterns.strip(block.text) for block in blocks)

    @cached_property
    def _whole(self) -> str:
        blocks = read(self._current, Rules(encoding=self._rules.encoding)).blocks
        return "\n".join(block.text for block in blocks)

    def _hold_back(self, units: Sequence[ChangeUnit], reason: str) -> None:
        self._held += [Ignored(reason, unit.old, unit.new) for unit in units]


def _values(reading: Reading) -> tuple[object, ...]:
    return reading.amount, reading.currency, reading.in_stock


def _units(old: Reading, new: Reading, *, announce: bool) -> list[ChangeUnit]:
    """`announce`: also word a price that has none before it."""
    pairs: list[tuple[str | None, str]] = []
    price = f"{new.label}: {new.text}"
    if old.amount is not None and new.amount is not None:
        if changed_currency(old, new):
            pairs.append((f"{new.label}: {old.text}", price))
        elif old.amount != new.amount:
            # A share of a percentage would be taken for a difference in points.
            share = "" if "%" in new.text else write_percent_change(old.amount, new.amount)
            pairs.append((f"{new.label}: {old.text}", price + share))
    elif announce and new.amount is not None:
        pairs.append((None, price))
    if old.in_stock is not None and old.in_stock != new.in_stock:
        pairs.append(
            ("Out of stock", "Back in stock") if new.in_stock else ("In stock", "Out of stock")
        )
    name = f"{new.name}{SEPARATOR}" if new.name else ""
    return [
        ChangeUnit("changed" if was else "added", was and name + was, name + now, (), new.product)
        for was, now in pairs
    ]
