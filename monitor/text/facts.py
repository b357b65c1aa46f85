"""Signs that a text states something people act on. No noise rule may hide these."""

import re
import threading
from collections.abc import Callable, Hashable
from functools import cache
from typing import TypeVar

from monitor.text.vocabulary import any_word, one_of

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_FIGURE = r"(?<![\d.,])\d[\d.,]*+"
_CURRENCY = rf"(?:[$£¥￥฿\u20a0-\u20c0]|{any_word('currencies')})"
_MONEY = rf"{_CURRENCY}\.? ?\d[\d.,]*|{_FIGURE}(?:[-–] ?| )?{_CURRENCY}"
_MONTH = rf"{one_of('months')}(?![a-zéû])\.?"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|(?:\d{4} ?年 ?)?\d\d? ?月 ?\d\d? ?日"
    rf"|\d\d?(?:st|nd|rd|th|\.)? (?:de )?{_MONTH}(?:,? (?:de )?\d{{4}})?"
    rf"|\b{_MONTH} \d\d?(?:st|nd|rd|th)?\b(?:,? \d{{4}})?)"
)
TIME = (
    r"\d\d?(?:[:h]\d\d(?::\d\d(?:[.,]\d+)?)?|[時时]\d\d?分)(?: ?[ap]\.?m\b\.?)?"
    r"(?: ?(?:z\b|[+-]\d\d:?\d\d|utc|(?-i:[A-Z]{1,3}T\b)))?"
)
_STATUS = any_word("states", "troubles")
_TERMS = (
    rf"{_MONEY}|{_FIGURE} ?[%‰]|\b(?:version:? ?|v)\d+(?:\.\d+)+"
    rf"|\d\d?(?:[:.]\d\d)? ?(?:[ap]m)? ?(?:[–—-]|{one_of('ranges')}) ?\d\d?(?:[:.]\d\d| ?[ap]m)"
    rf"|\b\d+ {one_of('periods')}\b(?! {one_of('ago')})"
)
_DIGIT = re.compile(r"\d")


def on_first_use(build: Callable[[K], V]) -> Callable[[K], V]:
    """`cache`, for what is slow to compile: checks that start together wait for one of them."""
    lock, cached = threading.Lock(), cache(build)

    @cache
    def get(key: K) -> V:
        with lock:
            return cached(key)

    return get


@on_first_use
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


def has_date(text: str) -> bool:
    return pattern(DATE).search(text[:500]) is not None


def is_date(text: str) -> bool:
    return pattern(DATE).fullmatch(text) is not None


def day_of(text: str) -> tuple[int, ...]:
    """Year, month and day of the first date that is written unambiguously; else nothing."""
    found = pattern(DATE).search(text[:500])
    numbers = [int(number) for number in re.findall(r"\d+", found[0])] if found else []
    if len(numbers) == 3 and numbers[0] > 31:
        return tuple(numbers)
    name = re.search(r"[a-z]{3}", found[0].lower()) if found else None
    if name and name[0] in _MONTHS and len(numbers) == 2:
        return numbers[1], _MONTHS.index(name[0]) + 1, numbers[0]
    return ()


def has_price(text: str) -> bool:
    return bool(_DIGIT.search(text) and pattern(_MONEY).search(text))


def is_zone_shift(old: list[str], new: list[str]) -> bool:
    """Whether dates from several years all slipped by one day, as when shown in another zone.

    Nobody revises years of history by a day; a season's timetable may be, and is not covered.
    """
    years = {year for text in old for year in re.findall(r"\d{4}", text)}
    if len(old) != len(new) or len(old) < 4 or len(years) < 3:
        return False
    steps = set()
    for before, after in zip(old, new, strict=True):
        pairs = zip(re.findall(r"\d+", before), re.findall(r"\d+", after), strict=False)
        moved = [int(b) - int(a) for a, b in pairs if a != b]
        if any(27 <= abs(step) <= 30 for step in moved):
            continue  # Across the end of a month.
        if len(moved) != 1 or re.findall(r"\d{4}", before) != re.findall(r"\d{4}", after):
            return False
        steps.add(moved[0])
    return steps in ({1}, {-1})


def has_status(text: str) -> bool:
    return pattern(_STATUS).search(text) is not None


def has_word(text: str, *lists: str) -> bool:
    """Whether it has a phrase from one of the vocabulary's lists."""
    return pattern(any_word(*lists)).search(text) is not None


def has_obligation(text: str) -> bool:
    return has_word(text, "obligations")


def has_schedule(text: str) -> bool:
    """Whether it speaks of something still to happen."""
    return has_word(text, "schedules", "obligations")


def has_event(text: str) -> bool:
    """Whether it speaks of something to happen, or of the latest time that something did."""
    return has_word(text, "schedules", "obligations", "events")


def has_alarm(text: str) -> bool:
    return has_word(text, "troubles", "alarms")


def states(text: str) -> list[str]:
    """The states that it names, and its negations."""
    return pattern(any_word("states", "troubles", "negations")).findall(text.lower())


def terms(text: str) -> list[str]:
    """The prices, rates, versions, opening hours, periods and deadlines in a text."""
    text = text[:2000]
    found: list[str] = pattern(_TERMS).findall(text)
    return found + (pattern(DATE).findall(text) if has_obligation(text) else [])


def is_bare_value(text: str) -> bool:
    """A number or a state that means nothing without the label before it."""
    value = rf"(?:from )?[^\w]{{0,3}}\d[\d\W]*\w{{0,8}}(?: ?(?:/|per) ?\w+)?|{_STATUS}"
    return len(text) <= 24 and pattern(value).fullmatch(text) is not None
