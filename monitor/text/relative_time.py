"""Phrases such as "3 hours ago", built from the CLDR's locale data on first use."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from monitor.text.facts import on_first_use
from monitor.text.vocabulary import one_of, words

if TYPE_CHECKING:
    from babel import Locale

_UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
_SHORT_AGE = re.compile(r"\s*\d{1,2} ?(?:[smhdwy]|min|mo)\s*")


class Ages(NamedTuple):
    """Regular expressions. The last two also describe the present, as in "closed today"."""

    elapsed: str
    """Such as "2 days ago"."""
    day: str
    """Such as "yesterday"."""
    period: str
    """Such as "this week"."""


def is_short_age(text: str) -> bool:
    """Such as "5m". Only the markup around it can tell this from a length or a duration."""
    return _SHORT_AGE.fullmatch(text) is not None


@lru_cache(maxsize=256)
def locale_of(language: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(language)
    except (UnknownLocaleError, ValueError):
        return None


@lru_cache(maxsize=32)
def calendar_words(language: str) -> str:
    """A regular expression for the months and weekdays of the vocabulary and of `language`."""
    names = set(words("months"))
    for locale in filter(None, map(locale_of, ("en", language))):
        for kind in (locale.months, locale.days):
            names.update(*(kind["format"][size].values() for size in ("wide", "abbreviated")))
    return _any_of({name.lower().rstrip(".") for name in names if not name[0].isdigit()})


@lru_cache(maxsize=32)
def duration_words(language: str) -> str:
    """The same for seconds, minutes, hours and days."""
    names = set(words("durations"))
    for locale in filter(None, map(locale_of, ("en", language))):
        for unit in _UNITS[:4]:
            for forms in locale._data["unit_patterns"].get(f"duration-{unit}", {}).values():
                names |= {form.replace("{0}", "").strip(" .\xa0") for form in forms.values()}
    return _any_of(names - {""})


def ages(language: str = "") -> Ages:
    """In the vocabulary's locales, and in `language`."""
    is_new = language not in words("locales") and locale_of(language) is not None
    return _ages(language if is_new else "")


@on_first_use
def _ages(language: str) -> Ages:
    templates, days, periods = set(), set(), set()
    for locale in filter(None, map(locale_of, words("locales") | {language})):
        fields = locale._data["date_fields"]
        for unit in _UNITS:
            for field in (fields.get(unit + form, {}) for form in ("", "-short", "-narrow")):
                templates |= set(field.get("past", {}).values())
                named = field.get("relative", {}) if unit in _UNITS[3:] else {}
                days |= {named[offset] for offset in (0, -1, -2) if offset in named}
                if unit != "day" and 0 in named:
                    periods.add(named[0])
    endings: dict[str, set[str]] = {}
    for template in templates:
        before, slot, after = template.partition("{0}")
        if slot and not before.startswith("-"):
            endings.setdefault(before.strip(), set()).add(after.strip())
    amount = rf"(?:{one_of('hedges')} ?)?(?:\d{{1,3}}\+?|{one_of('amounts')}{{1,2}})"
    elapsed = [
        one_of("ages"),
        rf"(?:{amount} ?{one_of('units')}\.?,? ?(?:and )?){{1,3}}{one_of('ago')}",
        *(
            f"{_any_of({before})} ?{amount} ?{_any_of(afters)}".removeprefix("(?:) ?")
            for before, afters in sorted(endings.items(), reverse=True)
        ),
    ]
    return Ages("|".join(elapsed), _any_of(days - periods), _any_of(periods))


def _any_of(phrases: set[str]) -> str:
    ordered = sorted((" ".join(p.split()) for p in phrases), key=lambda p: (-len(p), p))
    escaped = (re.escape(p).replace("’", "['’]").replace(r"\.", r"\.?") for p in ordered)
    return f"(?:{'|'.join(escaped)})" if ordered else "(?!)"
