"""The period that a question or a phrase names, in English or Chinese, by the reader's calendar."""

import calendar
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from monitor.history.period import Period
from monitor.text.numbers import han_value
from monitor.text.translation import Translator

Span = tuple[datetime, datetime]
"""In the reader's zone. The end does not belong to it."""
Parts = dict[str, str]
"""The named groups of one of `_FORMS`, in lower case."""

_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_WEEKDAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_COUNTS = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_UNITS = {"分钟": "minute", "小时": "hour", "天": "day", "日": "day", "周": "week", "星期": "week"}
_UNITS |= {"礼拜": "week", "月": "month", "季度": "quarter", "年": "year", "h": "hour", "d": "day"}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_BACK = {"last": 1, "previous": 1, "yesterday": 1, "over": 1, "昨": 1, "去": 1}
_BACK |= {"day before yesterday": 2, "before last": 2, "前": 2}
_HOURS = {
    "morning|早上?|上午|凌晨": (0, 12),
    "afternoon|noon|下午": (12, 18),
    "evening|night|晚上?|夜里?": (18, 30),
}
# Where each part of a longer time begins and ends, as a share of it.
_PARTS = {
    "early|beginning|start|初|上旬": (0, 1 / 3),
    "middle|mid|中旬": (1 / 3, 2 / 3),
    "late|end|底|末|下旬": (2 / 3, 1),
    "first half|上半[月年]?": (0, 1 / 2),
    "second half|下半[月年]?": (1 / 2, 1),
}
_WEEKS = ("first week|第一周", "second week|第二周", "third week|第三周", "fourth week|第四周")
_LAST_WEEK = "(?:last|final) week|最后一周"

_HAN = r"\d{1,4}|[〇零一二两三四五六七八九十]{1,4}"
_COUNT = rf"\d{{1,4}}|{_COUNTS}|an?|(?:a )?(?:few|couple(?: of)?)|several"
_UNIT = "minute|hour|day|week|fortnight|month|quarter|year"
_HAN_UNIT = "|".join(unit for unit in _UNITS if not unit.isascii())
_MONTH = rf"(?P<month>{_MONTHS}|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec)\b\.?"
_YEAR = r"(?:,? (?:of )?(?:(?P<year>(?:19|20)\d\d)|(?P<back>this|last) year))?"
_HAN_YEAR = r"(?:(?P<year>\d{4}|[〇零一二三四五六七八九]{4}) ?年 ?|(?P<back>[今去前])年的?)?"
_TO = r"(?:[-–—~到至]|to|and|until|till|through)"
_ORDINAL = "(?:st|nd|rd|th)"
_DAY = rf"(?:the )?(?P<day>\d\d?){_ORDINAL}?(?: ?{_TO} ?(?:the )?(?P<through>\d\d?){_ORDINAL}?)?"
_HAN_DAY = rf"(?P<day>{_HAN}) ?(?:[日号]|(?={_TO}))(?:{_TO}(?P<through>{_HAN})[日号])?"
_WEEKDAY = rf"(?P<weekday>{_WEEKDAYS}|weekend)"
_HOUR = rf"(?: ?(?P<hours>{'|'.join(_HOURS)}))?"
_ANY_PART = "|".join([*_PARTS, *_WEEKS, _LAST_WEEK])
_PART = rf"(?:(?:the )?(?P<part>{_ANY_PART})(?: of | in |[ -]))?"
_HAN_PART = rf"(?:的?(?P<part>{_ANY_PART}))?"
_PREPOSITIONS = "in|on|of|since|during|from|between|and|to|before|after|until|till|through|by"
_INTRODUCED = "(?:" + "|".join(rf"(?<=\b{one} )" for one in _PREPOSITIONS.split("|")) + ")"
# Not within a word or a number. Chinese has no such edges.
_START, _END = r"(?:(?<![a-z\d$.])|(?![a-z\d]))", r"(?:(?![a-z\d%])|(?<![a-z\d]))"

# What stands before and after the name of a time.
_LEAD = re.compile(
    r"(?:\b(?:(?:back |with)?in|on|at|during|over|for|from|between|as of|around"
    r"|(?P<since>since|(?:than|compared (?:to|with))(?: in| on)?)"
    r"|(?P<after>after)|(?P<before>before|prior to)|(?P<until>until|till|up to|by)) (?:the )?"
    r"|(?P<to>\b(?:to|effective|dated) |(?:改|变|推迟|提前|延期?|调整)[到为成至])"
    r"|(?P<up_to>截[至止]到?)|(?P<than>比)|自?从|在)?\s*$",
    re.IGNORECASE | re.ASCII,
)
_TRAIL = re.compile(
    r"['’]s| ?(?:前后|左右|(?P<since>以来|至今|到现在|开始|起|onwards?|(?:until|to) now)"
    r"|(?P<after>[以之]?后)|(?P<before>[以之]?前)|[以之]?内|期间|之间|那[天周次]|当天|的?时候?|里)?"
)


class _Named(NamedTuple):
    start: int
    end: int
    span: Span
    is_date: bool


def take_period(question: str, now: datetime) -> tuple[Period, str]:
    """The period, and the rest of the question. `now` is in the reader's zone.

    A week begins on Monday. A date without a year is the latest that has begun. Several times
    make one period, from the first to the last.
    """
    spans: list[Span] = []
    starts, ends, rest, end = [], [], "", 0
    for named in _joined(list(_named_times(question, now)), question):
        lead, trail = _LEAD.search(question[end : named.start]), _TRAIL.match(question, named.end)
        assert lead and trail, "both match an empty text"
        relation, (first, last) = lead.lastgroup or trail.lastgroup, named.span
        # "Moved to 15 March", or a time to come, tells what the page says and not when it did so.
        is_to_come = first > now and relation not in ("before", "until", "up_to")
        if is_to_come or (relation == "to" and named.is_date):
            continue
        if relation in ("since", "than", "after"):
            starts.append(last if relation == "after" and named.is_date else first)
        elif relation in ("before", "until", "up_to"):
            ends.append(first if relation == "before" else last)
        else:
            spans.append(named.span)
        rest, end = f"{rest}{question[end : end + lead.start()]} ", trail.end()
    if spans:
        starts.append(min(first for first, _ in spans))
        ends.append(max(last for _, last in spans))
    since, until = max(starts, default=None), min(ends, default=None)
    if until is None or (since is not None and since <= now < until):
        return Period(since), rest + question[end:]
    return Period(since, until - timedelta.resolution), rest + question[end:]


def span_named(phrase: str, now: datetime) -> Span | None:
    """The one time that all of `phrase` names. Unlike a question, it may not hold 3/4."""
    # Some names, such as "may", are known only after a preposition.
    text = "in " + re.sub(r"(?i)^(?:in|on) ", "", phrase)
    times = [] if "/" in phrase else list(_named_times(text, now))
    is_whole = times and text[: times[0].start] in ("in ", "in the ") and times[0].end == len(text)
    return times[0].span if is_whole else None


def in_words(period: Period, now: datetime, t: Translator) -> str:
    """Empty for all time."""

    def told(moment: datetime, is_whole_day: bool) -> str:
        return t.day(moment, year=True) + ("" if is_whole_day else f" {t.clock(moment)}")

    first, last = period.since, period.until or now
    ends_a_day = period.until is None or t.clock(last + timedelta.resolution) == "00:00"
    end = told(last if ends_a_day else last + timedelta.resolution, ends_a_day)
    if first is None:
        return t.gettext("Until {end} ({zone})", end=end, zone=t.zone) if period.until else ""
    start = told(first, t.clock(first) == "00:00")
    if start == end or first > last:
        return t.gettext("{day} ({zone})", day=start, zone=t.zone)
    return t.gettext("{start} to {end} ({zone})", start=start, end=end, zone=t.zone)


def _named_times(question: str, now: datetime) -> Iterator[_Named]:
    """In their order. Of two that overlap, the first and longest."""
    found = [
        (match, read)
        for read, patterns in _FORMS.items()
        for pattern in patterns
        for match in re.finditer(f"(?ai){_START}(?:{pattern}){_END}", question)
    ]
    end = 0
    for match, read in sorted(found, key=lambda one: (one[0].start(), -one[0].end())):
        if match.start() >= end:
            end = match.end()
            parts = {key: value.lower() for key, value in match.groupdict().items() if value}
            try:
                span = _narrowed(read(parts, now), parts)
            except (ValueError, OverflowError):
                continue  # "Form 2025-99" and "31 June" name no time.
            yield _Named(match.start(), end, span, read in (_date, _in_figures, _day_of_week))


def _joined(times: list[_Named], question: str) -> list[_Named]:
    """The two ends of a range become one."""
    for first, second in pairwise(times):
        if re.fullmatch(rf"(?i) ?{_TO} ?(?:the )?", question[first.end : second.start]):
            (start, _), (other, end) = first.span, second.span
            if start >= end and first.is_date and second.is_date:
                # In "from March to May", asked in April, the May is this year's.
                end = _shifted(end, 12)
            span = (start, end) if start < end else (other, first.span[1])
            whole = _Named(first.start, second.end, span, second.is_date)
            return [whole if one is first else one for one in times if one is not second]
    return times


def _count(written: str) -> int:
    if written.isdecimal():
        return int(written)
    if re.fullmatch(_HAN, written):
        return han_value(written.replace("〇", "零"))
    for names in (_COUNTS, _MONTHS, _WEEKDAYS):
        for number, name in enumerate(names.split("|"), 1):
            if len(written) > 2 and name.startswith(written):
                return number
    return 1 if written in ("a", "an") else 2 if "couple" in written else 3


def _unit(parts: Parts) -> str:
    return _UNITS.get(parts["unit"], parts["unit"])


def _back(parts: Parts) -> int:
    """How many days, weeks or years before this one."""
    return _BACK.get(word := parts.get("back", ""), word.count("上"))


def _shifted(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    day = min(moment.day, calendar.monthrange(year, month + 1)[1])
    return moment.replace(year=year, month=month + 1, day=day)


def _earlier(moment: datetime, count: int, unit: str) -> datetime:
    if unit in _MONTHS_IN:
        return _shifted(moment, -count * _MONTHS_IN[unit])
    return moment - timedelta(
        **{"weeks": 2 * count} if unit == "fortnight" else {f"{unit}s": count}
    )


def _whole(moment: datetime, unit: str) -> Span:
    """The hour, day, week, month, quarter or year that `moment` lies in."""
    if not 1900 <= moment.year < 9000:
        raise ValueError
    start = moment.replace(minute=0, second=0, microsecond=0)
    if unit in ("minute", "hour"):
        return start, start + timedelta(hours=1)
    start = start.replace(hour=0)
    if unit in _MONTHS_IN:
        start = _shifted(start.replace(day=1), -((start.month - 1) % _MONTHS_IN[unit]))
    elif unit != "day":
        start, unit = start - timedelta(days=start.weekday()), "week"
    return start, _earlier(start, -1, unit)


def _narrowed(span: Span, parts: Parts) -> Span:
    """To a part of the day, or of a longer time."""
    start, days = span[0], (span[1] - span[0]).days
    for words, (first, last) in _HOURS.items():
        if re.fullmatch(words, parts.get("hours", "")):
            return start + timedelta(hours=first), start + timedelta(hours=last)
    in_days = {words: (round(days * a), round(days * b)) for words, (a, b) in _PARTS.items()}
    in_days |= {words: (7 * n, 7 * n + 7) for n, words in enumerate(_WEEKS)}
    for words, (first, last) in {**in_days, _LAST_WEEK: (days - 7, days)}.items():
        if 0 <= first < last <= days and re.fullmatch(words, parts.get("part", "")):
            return start + timedelta(days=first), start + timedelta(days=last)
    return span


def _by_calendar(parts: Parts, now: datetime) -> Span:
    unit = _unit(parts) if "unit" in parts else "day"
    return _whole(_earlier(now, _back(parts), unit), unit)


def _rolling(parts: Parts, now: datetime) -> Span:
    unit, count = _unit(parts), _count(parts.get("count", "1"))
    if "half" in parts:
        unit, count = ("month", 6) if unit == "year" else ("day", 15)
    return max(_earlier(now, count, unit), now.replace(1900, 1, 1)), now + timedelta.resolution


def _ago(parts: Parts, now: datetime) -> Span:
    if re.search("few|couple|several|几", parts["count"]):
        return _rolling({**parts, "count": "7"}, now)
    moment = _earlier(now, _count(parts["count"]), _unit(parts))
    return _whole(moment, "day" if "today" in parts else _unit(parts))


def _day_of_week(parts: Parts, now: datetime) -> Span:
    name = parts["weekday"]
    is_weekend = name in ("weekend", "末")
    day = 5 if is_weekend else 6 if name in "日天" else _count(name) - 1
    back = (now.weekday() - day) % 7
    if "in_week" in parts or "上" in parts.get("back", ""):
        back = now.weekday() - day + 7 * _back(parts)
    elif _back(parts) and back <= is_weekend:
        back += 7
    start, end = _whole(now - timedelta(days=back), "day")
    return start, end + timedelta(days=is_weekend)


def _date(parts: Parts, now: datetime) -> Span:
    unit = next((unit for unit in ("day", "month", "quarter") if unit in parts), "year")
    month = _count(parts["quarter"]) * 3 if "quarter" in parts else _count(parts.get("month", "1"))
    day = _count(parts.get("day", "1"))
    if "year" in parts or "back" in parts:
        months = [(_count(parts["year"]) if "year" in parts else now.year - _back(parts), month)]
    elif unit == "day" and "month" not in parts:
        months = [(one.year, one.month) for one in (_shifted(now, -back) for back in range(3))]
    else:
        months = [(now.year - back, month) for back in range(9)]
    for year, month in months:
        with suppress(ValueError):
            start, end = _whole(datetime(year, month, day, tzinfo=now.tzinfo), unit)
            if len(months) == 1 or (end if "last" in parts else start) <= now:
                return start, end + timedelta(days=max(_count(parts.get("through", "0")) - day, 0))
    raise ValueError


def _in_figures(parts: Parts, now: datetime) -> Span:
    """Of the two ways to read 5/3, the later that has come."""
    spans = []
    for month, day in ((parts["a"], parts["b"]), (parts["b"], parts["a"])):
        with suppress(ValueError):
            spans.append(_date({**parts, "month": month, "day": day}, now))
    return max(spans, key=lambda span: (span[0] <= now, span))


_FORMS: dict[Callable[[Parts, datetime], Span], tuple[str, ...]] = {
    _by_calendar: (
        rf"(?:earlier |the )?(?P<back>today|(?:day before )?yesterday){_HOUR}",
        r"(?<=since )(?:midnight|(?P<hours>noon))|tonight",
        rf"(?=[上下]半[月年]){_HAN_PART}(?<=(?P<unit>[月年]))",
        r"(?P<back>over)(?P<hours>night)(?! [a-z])",
        r"(?P<back>this|last) (?P<hours>morning|afternoon|evening|night)",
        rf"(?:earlier |{_PART})(?P<back>this|last|previous) (?P<unit>week|month|quarter|year)",
        rf"(?:the )?(?P<unit>{_UNIT}) (?P<back>before last)",
        rf"(?<![目之以当提])(?P<back>[今昨前])(?:[天日]|(?=[早晚夜])){_HOUR}",
        r"(?P<back>这一?|本|(?<![以线网早晚])上{1,2}一?)个?(?P<unit>周|星期|礼拜|月|季度)"
        rf"{_HAN_PART}(?<!周末)",
        rf"(?<![目之以当提])(?P<back>[今去前])(?P<unit>年){_HAN_PART}",
    ),
    _rolling: (
        rf"(?:(?:the |this )?past|the last|last(?= hour| fortnight)) (?P<unit>{_UNIT})",
        rf"(?:the |these )?(?:past|last) (?P<count>{_COUNT}) ?(?P<unit>{_UNIT}|h|d)s?",
        rf"(?:最?近|过去|这|前(?=[几两]))的? ?(?:(?P<count>{_HAN}|几)|(?P<half>半)) ?个?"
        rf"(?P<unit>{_HAN_UNIT})(?<!这一周)(?<!这一个月)",
    ),
    _ago: (
        rf"(?P<count>{_COUNT}) (?P<unit>{_UNIT})s? ago(?P<today> today)?",
        rf"(?<![月\d])(?P<count>{_HAN}|几) ?(?:个(?=月)|个?(?![月日]))(?P<unit>{_HAN_UNIT})"
        r"(?<!\d{4}年)[以之]?前",
    ),
    _day_of_week: (
        rf"(?:(?P<back>this|last) (?:past )?|{_INTRODUCED}(?:the )?|over the ){_WEEKDAY}{_HOUR}",
        rf"{_WEEKDAY} (?:of )?(?P<back>this|last) (?P<in_week>week)",
        r"(?P<back>这|本|上{1,2})?个?(?<![每\d一两])(?:周|星期|礼拜)"
        rf"(?P<weekday>[一二三四五六日天末])(?![次度个共直些]){_HOUR}",
    ),
    _date: (
        r"(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?",
        rf"{_MONTH} {_DAY}{_YEAR}",
        rf"{_DAY} (?:of )?{_MONTH}{_YEAR}",
        rf"{_MONTH} (?P<year>(?:19|20)\d\d)",
        # Alone, these may be other words.
        rf"{_PART}(?:(?P<last>last) |this )?(?:{_INTRODUCED}|(?<=early )|(?<=late )|(?<=last )"
        rf"|(?!(?:march|[a-z]{{3}})\b)){_MONTH}{_YEAR}",
        rf"{_INTRODUCED}the (?P<day>\d\d?){_ORDINAL}(?! (?:party|time|version))",
        rf"{_INTRODUCED}(?P<year>(?:19|20)\d\d)",
        rf"q(?P<quarter>[1-4]){_YEAR}",
        rf"{_HAN_YEAR}第?(?P<quarter>[1-4一二三四])季度",
        rf"{_HAN_YEAR}(?P<month>{_HAN}) ?月份?(?: ?{_HAN_DAY}{_HOUR}|{_HAN_PART})",
        rf"(?<![第月])(?P<day>{_HAN}) ?号(?=[那当以之至到有发改变]|\s*$)",
        r"(?P<year>(?:19|20)\d\d) ?年(?!度)",
    ),
    _in_figures: (rf"{_INTRODUCED}(?P<a>\d\d?)/(?P<b>\d\d?)(?:/(?P<year>\d{{4}}))?",),
}
