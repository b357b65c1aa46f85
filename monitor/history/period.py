"""Dates, times and ages, as people give them to look into the history."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from monitor.config.times import parse_duration
from monitor.domain.errors import InvalidEntryError

_EXPECTED = "expected a date such as 2026-01-31, a time such as 2026-01-31T14:30, or 7d"
_WRITTEN = re.compile(
    r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?"
    r"(?:[t ]?(?<!\d)(?P<hour>\d\d?)(?P<rest>:\d\d(?P<second>:\d\d(?P<fraction>[.,]\d+)?)?)"
    r"(?: ?(?P<utc>z|utc)|(?: ?(?P<sign>[+-])| )(?P<offset>\d\d(?::?\d\d)?))?)?"
)
_DAYS_AGO = {"today": 0, "今天": 0, "yesterday": 1, "昨天": 1}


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
    word = text.lower()
    if word in _DAYS_AGO:
        return whole_day(now.astimezone(zone).date() - timedelta(days=_DAYS_AGO[word]), zone)
    if written := _WRITTEN.fullmatch(re.sub(r"^(\d{4})(\d\d)(\d\d)\b", r"\1-\2-\3", word)):
        return _written_span(written, zone)
    moment = now if word == "now" else now - _age(text)
    return moment, moment


def _written_span(written: re.Match[str], zone: tzinfo) -> tuple[datetime, datetime]:
    year, month, day = (int(written[part]) for part in ("year", "month", "day"))
    if not 1900 <= year < 9999:
        raise ValueError("the year must be from 1900 to 9998")
    try:
        on = date(year, month, day)
    except ValueError:
        raise ValueError(f"there is no day {year}-{month:02}-{day:02}") from None
    if not written["hour"]:
        return whole_day(on, zone)
    # In a URL, a + that was not escaped arrives as a space.
    offset = f"{written['sign'] or '+'}{written['offset']}" if written["offset"] else ""
    try:
        clock = time.fromisoformat(f"{written['hour']:0>2}{written['rest']}{offset}")
    except ValueError:
        raise ValueError("a time of day or an offset runs from 00:00 to 23:59") from None
    first = datetime.combine(on, clock, UTC if written["utc"] else clock.tzinfo or zone)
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
