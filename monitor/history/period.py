"""Dates, times and ages, as people give them to look into the history."""

import calendar
import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from monitor.config.times import parse_duration
from monitor.domain.errors import InvalidEntryError
from monitor.text.dates import take_dates

_EXPECTED = "expected a date such as 2026-01-31, a time such as 2026-01-31T14:30, or 7d"
_CLOCK = re.compile(
    r"(?:t|,? (?:at )?|(?<=[日号]))(?P<hour>\d\d?)"
    r"(?P<rest>:\d\d(?P<second>:\d\d(?P<fraction>[.,]\d+)?)?)(?: ?(?P<utc>z|utc))?"
    r"(?:(?: ?(?P<sign>[+-])| )(?P<offset>\d\d?)(?::?(?P<minutes>\d\d))?)?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?:周|星期)[一二三四五六日]")


@dataclass(frozen=True, slots=True)
class Period:
    """Both ends belong to it. None leaves an end open."""

    since: datetime | None = None
    until: datetime | None = None

    def __contains__(self, moment: datetime) -> bool:
        return (self.since or moment) <= moment <= (self.until or moment)


ALWAYS = Period()


def parse_period(since: str | None, until: str | None, *, now: datetime, zone: tzinfo) -> Period:
    """From the start of what `since` names to the end of what `until` names. Blank is open."""
    start = parse_span(since, now=now, zone=zone, key="since")[0] if since else None
    end = parse_moment(until, now=now, zone=zone, key="until") if until else None
    if start and end and start > end:
        raise InvalidEntryError([("since", "is later than until, so the period is empty")])
    return Period(start, end)


def parse_moment(text: str, *, now: datetime, zone: tzinfo, key: str = "at") -> datetime:
    """The end of what `text` names. `key` is what an error calls the input."""
    return parse_span(text, now=now, zone=zone, key=key)[1]


def parse_span(text: str, *, now: datetime, zone: tzinfo, key: str) -> tuple[datetime, datetime]:
    """The first and last moment of a day, a minute or a second, in UTC.

    So a time that is copied from a list, without its seconds, still takes in its own entry.
    """
    try:
        first, last = _span(unicodedata.normalize("NFKC", text).strip(), now, zone)
        return first.astimezone(UTC), last.astimezone(UTC)
    except ValueError as error:
        raise InvalidEntryError([(key, str(error))]) from None


def whole_day(day: date, zone: tzinfo) -> tuple[datetime, datetime]:
    # Where clocks go back at midnight, the last hour comes twice.
    last = time.max.replace(fold=1)
    return datetime.combine(day, time.min, zone), datetime.combine(day, last, zone)


def _span(text: str, now: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
    word = re.sub(r"^(\d{4})(\d\d)(\d\d)\b", r"\1-\2-\3", _WEEKDAY.sub("", text.lower()))
    clock = _CLOCK.search(word)
    if days := _days(word[: clock.start()] if clock else word):
        if clock is None:
            return whole_day(days[0], zone)[0], whole_day(days[1], zone)[1]
        if days[0] == days[1]:
            return _time_span(days[0], clock, zone)
    try:
        moment = now if word == "now" else now - _age(text)
    except ValueError:
        from monitor.history.period_words import span_named

        if not (named := span_named(text, now.astimezone(zone))):
            raise
        return named[0], named[1].astimezone(UTC) - timedelta.resolution
    return moment, moment


def _days(text: str) -> tuple[date, date] | None:
    """The first and last day of the one day or month that all of `text` names, with its year."""
    if not re.search(r"\d{4}", text):
        return None
    # In running text, "may" and "march" are months only with a capital.
    mentions, rest = take_dates(text.replace("ma", "Ma"), loose=True)
    if len(mentions) != 1 or rest.strip(" ;") or len(mentions[0].readings) != 1:
        return None
    ((year, month, day),) = mentions[0].readings
    if not (year and 1900 <= year < 9999 and str(year) in text):
        raise ValueError("the year must be from 1900 to 9998")
    last = calendar.monthrange(year, month)[1]
    if day is not None and not 1 <= day <= last:
        raise ValueError(f"there is no day {year}-{month:02}-{day:02}")
    return date(year, month, day or 1), date(year, month, day or last)


def _time_span(on: date, written: re.Match[str], zone: tzinfo) -> tuple[datetime, datetime]:
    offset = "Z" if written["utc"] else ""
    if written["offset"]:
        # In a URL, a + that was not escaped arrives as a space.
        offset = f"{written['sign'] or '+'}{written['offset']:0>2}:{written['minutes'] or '00'}"
    try:
        clock = time.fromisoformat(f"{written['hour']:0>2}{written['rest']}{offset}")
    except ValueError:
        raise ValueError("a time of day or an offset runs from 00:00 to 23:59") from None
    first = datetime.combine(on, clock, clock.tzinfo or zone)
    if written["fraction"]:
        return first, first
    second = first.second if written["second"] else 59
    return first, first.replace(second=second, microsecond=999_999)


def _age(text: str) -> timedelta:
    # A bare number is far likelier a year or a slip than so many seconds.
    if not re.fullmatch(r"\d.*[^\W\d]", text):
        raise ValueError(_EXPECTED)
    try:
        return parse_duration(text.removesuffix(" ago").removesuffix("前"))
    except ValueError as error:
        raise ValueError(_EXPECTED if str(error).startswith("expected") else error) from None
