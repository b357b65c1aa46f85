"""Whether a model's numbers, prices, dates and links stand in the text that it was given."""

import re
from collections.abc import Collection
from decimal import Decimal

from monitor.text.conversions import amounts_of, implied_amounts
from monitor.text.dates import Day, find_weekdays, take_dates
from monitor.text.links import URL, bare_addresses, find_urls
from monitor.text.numbers import Quantity, Value, find_quantities, implied_values, normalize
from monitor.text.terms import in_digits

_FULL_HOUR = re.compile(r"(?<=\d):00(?!\d)")
_TWELVE_HOUR = re.compile(r"(?<![\d:])(\d\d?)(?::\d\d)? ?([ap])\.?m\b")
_ROUNDING_ERROR = Decimal("0.05")
_ABBREVIATED_WEEKDAY = re.compile(r"\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:s|rs)?\b")
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


class Evidence:
    """What a source states. `background` bears out numbers and dates, but not links."""

    def __init__(self, source: str, background: str = "") -> None:
        self._urls = {url.rstrip("/") for url in find_urls(source)}
        addresses = bare_addresses(source)
        self._addresses = {*addresses, *addresses.values()}
        self._addresses |= {address.removeprefix("www.") for address in self._addresses}
        text = _prose(f"{source}\n{background}")
        self._days = {day for date in take_dates(text, loose=True)[0] for day in date.readings}
        self._weekdays = {
            *find_weekdays(text),
            *map(_WEEKDAYS.index, _ABBREVIATED_WEEKDAY.findall(text)),
        }
        self._measures: dict[Value, set[str | None]] = {}
        self._has_percentages = bool(re.search("%|percent|百分|率", text, re.IGNORECASE))
        self._amounts = set(implied_amounts(text.lower()))
        self._hours = {(match[1], match[2]) for match in _TWELVE_HOUR.finditer(text.lower())}
        for quantity in find_quantities(text.lower()):
            self._amounts |= amounts_of(quantity)
            for value in quantity.values:
                self._measures.setdefault(value, set()).add(quantity.measure)
        for value in implied_values(text.lower()):
            self._measures.setdefault(value, {None})

    def unsupported(self, claim: str, counts: Collection[int] = ()) -> list[str]:
        """What `claim` states and the source does not, as the claim writes it.

        `counts` say how many things the source holds, which a claim may count for itself.
        """
        found = [url for url in find_urls(claim) if url.rstrip("/") not in self._urls]
        text = _prose(claim)
        found += [address for address in bare_addresses(text) if address not in self._addresses]
        found += [name for day, name in find_weekdays(text).items() if day not in self._weekdays]
        dates, text = take_dates(text)
        found += [date.text for date in dates if not any(map(self._has_day, date.readings))]
        text = _FULL_HOUR.sub("", text.lower())
        found += [time[0] for time in _TWELVE_HOUR.finditer(text) if self._is_other_half(time)]
        for quantity in find_quantities(text):
            is_count = not quantity.measure and not quantity.values.isdisjoint(counts)
            if not (quantity.incidental or is_count or self._has_quantity(quantity)):
                found.append(quantity.text)
        return list(dict.fromkeys(found))

    def _is_other_half(self, time: re.Match[str]) -> bool:
        """Whether the source gives this hour only with the other of a.m. and p.m."""
        halves = {half for hour, half in self._hours if hour == time[1]}
        return bool(halves) and time[2] not in halves

    def _has_day(self, claimed: Day) -> bool:
        return any(
            claimed.month == known.month
            and claimed.day in (None, known.day)
            and (
                claimed.year in (None, known.year)
                or (known.year is None and Decimal(claimed.year or 0) in self._measures)
            )
            for known in self._days
        )

    def _has_quantity(self, claimed: Quantity) -> bool:
        if amounts_of(claimed) & self._amounts:
            return True
        if claimed.measure == "percent" and not self._has_percentages:
            return False
        values = [value for value in claimed.values if value in self._measures]
        if not values and claimed.rounded_to:
            values = [value for value in self._measures if _rounds_to(value, claimed)]
        # A table may give the currency in its header, so a bare number bears out any.
        return any(
            claimed.measure is None or self._measures[value] & {None, claimed.measure}
            for value in values
        )


def stated_numbers(text: str) -> list[frozenset[Value]]:
    """The possible values of each number in `text`. A date gives its year, month and day."""
    dates, text = take_dates(_prose(text))
    numbers = [
        frozenset[Value](Decimal(part) for part in parts if part)
        for date in dates
        for parts in zip(*date.readings, strict=True)
    ]
    quantities = find_quantities(_FULL_HOUR.sub("", text.lower()))
    numbers += [quantity.values for quantity in quantities if not quantity.incidental]
    return [values for values in numbers if values]


def _prose(text: str) -> str:
    return in_digits(normalize(URL.sub(" ", text) if "://" in text else text))


def _rounds_to(known: Value, claimed: Quantity) -> bool:
    """23,612,345 may be called 23.6 million; 1.4 million may not be called 1 million."""
    return isinstance(known, Decimal) and any(
        abs(known - value) <= min((claimed.rounded_to or Decimal(0)) / 2, known * _ROUNDING_ERROR)
        for value in claimed.values
        if isinstance(value, Decimal)
    )
