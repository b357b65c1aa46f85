"""What the service says in its own words, in the reader's language.

English stands in the source. Every other language has a gettext catalogue in `translations/`,
which `make translations` keeps in step with the source.
"""

from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from string import Formatter
from typing import Any, NamedTuple


class Language(NamedTuple):
    own_name: str
    html_tag: str


LANGUAGES = {"en": Language("English", "en"), "zh": Language("中文", "zh-Hans")}
CATALOGUES = Path(__file__).with_name("translations")


def N_(phrase: str) -> str:
    """Puts a phrase into the catalogue that is translated later."""
    return phrase


@cache
def _catalogue(language: str) -> NullTranslations:
    if language == "en":
        return NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = BytesIO()
    with (CATALOGUES / f"{language}.po").open("rb") as file:
        write_mo(compiled, read_po(file))
    return GNUTranslations(BytesIO(compiled.getvalue()))


class Translator(Formatter):
    """Phrases, numbers and times in one language; in English, if there is no catalogue for it.

    A phrase is a format string, so it must be a literal: any other text goes in as a value. The
    result is plain text, which a template escapes. English never loads Babel, which is slow.
    """

    def __init__(self, language: str | None, zone: tzinfo = UTC) -> None:
        code = (language or "").lower().partition("-")[0]
        self.language = code if code in LANGUAGES else "en"
        self.html_tag = LANGUAGES[self.language].html_tag
        self.zone = zone
        self._catalogue = _catalogue(self.language)

    def gettext(self, phrase: str, /, **values: object) -> str:
        return self.format(self._catalogue.gettext(phrase), **values)

    def ngettext(self, singular: str, plural: str, /, n: int, **values: object) -> str:
        return self.format(self._catalogue.ngettext(singular, plural, n), n=n, **values)

    def pgettext(self, context: str, phrase: str, /, **values: object) -> str:
        return self.format(self._catalogue.pgettext(context, phrase), **values)

    def for_templates(self) -> dict[str, Callable[..., str]]:
        """Under the names that pybabel looks for."""
        return {"_": self.gettext, "ngettext": self.ngettext, "pgettext": self.pgettext}

    def format_field(self, value: Any, format_spec: str) -> str:
        return self.number(value) if format_spec == "," else format(value, format_spec)

    def labelled(self, label: str, text: str = "") -> str:
        return self.gettext("{label}: {text}", label=label, text=text)

    def if_known(self, stored: str) -> str:
        """A stored phrase that may hold a setting's value, and so is no format string."""
        return stored and self._catalogue.gettext(stored)

    def number(self, number: int) -> str:
        if self.language == "en":
            return f"{number:,}"
        from babel.numbers import format_decimal

        return format_decimal(number, locale=self.language)

    def day(self, moment: datetime, *, weekday: bool = False, year: bool = False) -> str:
        patterns = (
            # Translators: a Unicode date pattern: d day, M month, y year, E weekday.
            (self.pgettext("date", "d MMM"), self.pgettext("date", "d MMM y")),
            (self.pgettext("date", "E d MMM"), self.pgettext("date", "E d MMM y")),
        )
        pattern, day = patterns[weekday][year], moment.astimezone(self.zone).date()
        if self.language == "en":
            # Not strftime's names, which follow the machine's locale.
            fields = dict(zip(("E", "MMM", "d", "time", "y"), day.ctime().split(), strict=True))
            return " ".join(fields[name] for name in pattern.split())
        from babel.dates import format_date

        return format_date(day, pattern, self.language)

    def clock(self, moment: datetime, *, seconds: bool = False) -> str:
        return moment.astimezone(self.zone).strftime("%H:%M:%S" if seconds else "%H:%M")

    def time(self, moment: datetime, *, now: datetime | None = None) -> str:
        """The year is given only where it is long before `now`."""
        is_old = now is not None and (now - moment).days > 300
        return f"{self.day(moment, year=is_old)} {self.clock(moment)}"

    def time_in_zone(self, moment: datetime) -> str:
        return f"{self.time(moment)} {self._offset(moment)}"

    def exact_time(self, moment: datetime) -> str:
        day, clock = self.day(moment, year=True), self.clock(moment, seconds=True)
        return f"{day} {clock} {self._offset(moment)}"

    def _offset(self, moment: datetime) -> str:
        # Abbreviations are ambiguous: CST is both China's and Chicago's.
        offset = f"{moment.astimezone(self.zone):%z}"
        hours, minutes = int(offset[1:3]), offset[3:5]
        shift = f"{offset[0]}{hours}:{minutes}".removesuffix(":00").removesuffix("+0")
        return f"UTC{shift}"
