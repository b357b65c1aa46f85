"""Parts a line into its figures and the words around them, in any language."""

import re
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from monitor.text.dates import take_dates
from monitor.text.facts import TIME, has_date, pattern
from monitor.text.relative_time import calendar_words, duration_words
from monitor.text.sentences import UNSPACED

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_TOKEN = r"\b(?=[\w-]{0,64}\d[a-z]{1,64}\d)[a-z\d-]{7,128}\b"
_TO_THE_SECOND = r"\d:\d\d:(?!00)\d\d"
_ODD_MINUTE = r"(?<![\d:+-])\d\d?[:h時时](?!59)\d[^05\D]"
_WORD_ENDS = rf"(?![^\W\d_{UNSPACED}])"
# It follows the number before it: "1 odsłona", "5 odsłon".
_ENDING = re.compile(rf"^( ?[^\W{UNSPACED}]{{2}})[^\W{UNSPACED}]+")
_LETTERS = re.compile(rf"[^\W\d_{UNSPACED}]+|[{UNSPACED}]{{2}}")


class Figures(NamedTuple):
    frame: str
    """The words, with "#" for each number, date, duration or random id."""
    values: tuple[str, ...]

    @property
    def numbers(self) -> tuple[int, ...]:
        """Without their separators, so fit only to be held against others of the same form."""
        found = _NUMBER.findall(" ".join(self.values))
        return tuple(int(re.sub(r"\D", "", number)[:18]) for number in found)


def figures_of(text: str, language: str) -> Figures:
    parts = _figure(language).split(text.lower())
    words = [parts[0], *(_ENDING.sub(r"\1", part) for part in parts[2::2])]
    return Figures("#".join(words), tuple(parts[1::2]))


@lru_cache(maxsize=32)
def _figure(language: str) -> re.Pattern[str]:
    calendar = calendar_words(language)
    name = rf"(?:{calendar}|{duration_words(language)}|[ap]\.?m|st|nd|rd|th|t|[年月日]){_WORD_ENDS}"
    opening = rf"(?:\b{calendar}[., ]{{1,3}}){{0,2}}(?:(?<!\w)[-+−▲▼↑↓] ?)?"
    return pattern(rf"({_TOKEN}|{opening}\d+(?:[-+−.,:/ ]{{0,2}}(?:\d+|{name}))*+)")


def is_token(value: str) -> bool:
    return pattern(_TOKEN).fullmatch(value) is not None and not has_time(value)


def has_time(text: str) -> bool:
    return pattern(TIME).search(text) is not None


def is_moment(value: str, language: str) -> bool:
    is_named = pattern(rf"\b{calendar_words(language)}\b").search(value) is not None
    return is_named or has_date(value) or has_time(value)


def is_ahead(value: str, today: date | None) -> bool:
    """Whether it is a date that has yet to come, in every time zone and however it is read."""
    if today is None or not (years := re.findall(r"\b20\d\d", value)):
        return False
    latest = today + timedelta(days=1)
    days = [day for mention in take_dates(value.title())[0] for day in mention.readings]
    is_later = all((d.year or 0, d.month, d.day or 1) > latest.timetuple()[:3] for d in days)
    return is_later if days else int(years[0]) > latest.year


def is_odd_time(text: str) -> bool:
    """A time of day that nobody would schedule."""
    return pattern(f"{_TO_THE_SECOND}|{_ODD_MINUTE}").search(text) is not None


def units_of_time(value: str, language: str) -> int:
    """How many it has: two in "3 days 4 hours"."""
    return len(pattern(rf"\d ?{duration_words(language)}{_WORD_ENDS}|:\d\d").findall(value))


def count_words(text: str) -> int:
    return len(_LETTERS.findall(text[:400]))
