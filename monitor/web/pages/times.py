"""Times as a page shows them: measured from now."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from babel.dates import get_day_names

from monitor.config.times import parse_digest_times
from monitor.text.translation import Translator

_DAY, _HOUR, _MINUTE = timedelta(days=1), timedelta(hours=1), timedelta(minutes=1)


@dataclass(frozen=True, slots=True)
class Times:
    t: Translator
    now: datetime

    def day(self, moment: datetime) -> str:
        day, today = (when.astimezone(self.t.zone).date() for when in (moment, self.now))
        if day == today:
            return self.t.gettext("Today")
        if day == today - _DAY:
            return self.t.gettext("Yesterday")
        return self.t.day(moment, weekday=True, year=day.year != today.year)

    def date(self, moment: datetime) -> str:
        return self.t.day(moment)

    def clock(self, moment: datetime) -> str:
        return self.t.clock(moment)

    def when(self, moment: datetime, *, seconds: bool = False) -> str:
        return f"{self.day(moment)} {self.t.clock(moment, seconds=seconds)}"

    def date_and_clock(self, moment: datetime) -> str:
        """Never "Today", for a page that may be printed."""
        return f"{self.t.day(moment, year=True)} {self.t.clock(moment)}"

    def exact(self, moment: datetime) -> str:
        return self.t.exact_time(moment)

    def iso_day(self, moment: datetime) -> str:
        return moment.astimezone(self.t.zone).date().isoformat()

    def ago(self, moment: datetime) -> str:
        if self.now - moment < _MINUTE:
            return self.t.gettext("just now")
        return self.t.gettext("{span} ago", span=self._span(self.now - moment))

    def until(self, moment: datetime) -> str:
        if moment - self.now < timedelta(seconds=1):
            return self.t.gettext("due now")
        return self.t.gettext("in {span}", span=self._span(moment - self.now))

    def every(self, interval: timedelta) -> str:
        """Exactly, in the largest unit that divides it."""
        unit = next((one for one in (_DAY, _HOUR, _MINUTE) if not interval % one), None)
        count = interval // unit if unit else round(interval.total_seconds())
        if unit == _DAY:
            return self.t.ngettext("every day", "every {n:,} days", n=count)
        if unit == _HOUR:
            return self.t.ngettext("every hour", "every {n:,} hours", n=count)
        if unit == _MINUTE:
            return self.t.ngettext("every minute", "every {n:,} minutes", n=count)
        return self.t.ngettext("every second", "every {n:,} seconds", n=count)

    def weekly(self, typed: object) -> str:
        """A digest's times, in whichever language they were written."""
        try:
            slots = parse_digest_times(typed).slots
        except ValueError:
            return str(typed)
        names = get_day_names("abbreviated", locale=self.t.language)
        groups = {(*range(7),): self.t.gettext("daily"), (*range(5),): self.t.gettext("weekdays")}
        parts = []
        for at in sorted({at for _, at in slots}):
            days = tuple(sorted(day for day, other in slots if other == at))
            parts.append(f"{groups.get(days) or '/'.join(names[day] for day in days)} {at:%H:%M}")
        return self.t.pgettext("in a message", "; ").join(parts)

    def _span(self, length: timedelta) -> str:
        if length >= _DAY:
            return self.t.ngettext("{n:,} day", "{n:,} days", n=round(length / _DAY))
        if length >= _HOUR:
            return self.t.gettext("{n} h", n=round(length / _HOUR))
        if length >= _MINUTE:
            return self.t.gettext("{n} min", n=round(length / _MINUTE))
        return self.t.gettext("{n} s", n=round(length.total_seconds()))
