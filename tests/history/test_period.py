from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from monitor.domain.errors import InvalidEntryError
from monitor.history.period import Period, parse_moment, parse_period

HERE = {"now": datetime(2026, 3, 10, 20, tzinfo=UTC), "zone": ZoneInfo("Asia/Shanghai")}


def utc(text):
    return datetime.fromisoformat(f"2026-{text}Z")


def test_a_period_takes_in_all_of_the_day_minute_or_second_at_each_end():
    day = ("03-02 16:00", "03-03 15:59:59.999999")
    for text, (first, last) in {
        **dict.fromkeys(("2026-03-03", "2026/3/3", "20260303", "２０２６年3月3日"), day),
        **dict.fromkeys(("Tue 3 Mar 2026", "march 3, 2026", "2026年3月3号"), day),
        **dict.fromkeys(("3 Mar", "Tuesday last week", "上周二"), day),
        **dict.fromkeys(
            ("2026-03", "March", "this month"), ("02-28 16:00", "03-31 15:59:59.999999")
        ),
        **dict.fromkeys(("This week", "本周"), ("03-08 16:00", "03-15 15:59:59.999999")),
        "the last 7 days": ("03-03 20:00", "03-10 20:00"),
        "3 Mar 2026 09:00:00 UTC": ("03-03 09:00", "03-03 09:00:00.999999"),
        "2026年3月3日 09:00:00 UTC+5:30": ("03-03 03:30", "03-03 03:30:00.999999"),
        **dict.fromkeys(("yesterday", "last Tuesday"), ("03-09 16:00", "03-10 15:59:59.999999")),
        "2026-03-03 9:30": ("03-03 01:30", "03-03 01:30:59.999999"),
        "2026-03-03T09:30:05Z": ("03-03 09:30:05", "03-03 09:30:05.999999"),
        "2026-03-03T09:30:05.25-02:00": ("03-03 11:30:05.25", "03-03 11:30:05.25"),
        "2026-03-03T09:30:05 01:00": ("03-03 08:30:05", "03-03 08:30:05.999999"),
        **dict.fromkeys(("7d", "1 week ago", "7天前"), ("03-03 20:00", "03-03 20:00")),
    }.items():
        assert parse_period(text, text, **HERE) == Period(utc(first), utc(last)), text
        assert parse_moment(text, **HERE) == utc(last)
    assert parse_period("", None, **HERE) == Period()


def test_a_day_on_which_the_clocks_go_back_at_midnight_has_25_hours():
    day = parse_period(
        "2026-04-04", "2026-04-04", now=HERE["now"], zone=ZoneInfo("Chile/Continental")
    )
    assert round((day.until - day.since).total_seconds()) == 25 * 3600


def test_what_is_no_date_is_refused_with_the_cause():
    for since, until, cause in [
        *(
            (text, None, "since: expected a date")
            for text in ("3/4/2026", "13/4/26", "d", "before March", "last week or so", "31 June")
        ),
        (None, "2026-02-30", "until: there is no day 2026-02-30"),
        ("2026-03-03 25:00", None, "from 00:00 to 23:59"),
        ("0001-01-01", None, "the year"),
        ("3M", None, "minutes or months"),
        ("999y", None, "100 years"),
        ("1d", "2d", "later than until"),
    ]:
        with pytest.raises(InvalidEntryError, match=cause):
            parse_period(since, until, **HERE)
