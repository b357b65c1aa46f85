"""Finds small print: the ages, clocks, counts and ids that change by themselves.

A line is cut into fields at element edges, separators and sentence ends. Small print is a run of
fields with no words but the vocabulary's, so a time or a number in a clause is always compared.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import groupby, pairwise
from typing import NamedTuple

from monitor.content.noise.reasons import (
    COPYRIGHT,
    COUNT,
    LAST_REPLY,
    PAGE_CLOCK,
    RELATIVE_TIME,
    REQUEST_ID,
)
from monitor.content.page import AGE, CLOCK, CLOSE, COUNTER, OPEN, TOKEN, plain, width
from monitor.text.facts import DATE, TIME, has_obligation, has_schedule, has_word, pattern
from monitor.text.relative_time import ages
from monitor.text.sentences import UNSPACED
from monitor.text.vocabulary import any_word, one_of, words

_LISTS = (
    *("stamps", "refreshed", "clocks", "timers", "seconds", "counts", "audiences", "scores"),
    *("zero", "no_count", "by", "fillers"),
)
_LONGEST_FIELD, _LONGEST_NAME, _LONGEST_PHRASE = 100, 24, 5
_UNKNOWN = frozenset[str]()
_MOMENTS = frozenset({"date", "time"})
_LINKS = frozenset({"fillers", "by", "day"})
_LABELS = frozenset({"counts", "audiences"})
_SAYS_SOMETHING = _MOMENTS | {"number", "name", "by", "period", "zero", "audiences"}
_WORD = rf"[^\W\d{UNSPACED}]+(?:['’][^\W\d{UNSPACED}]+)?|[^\s\ufe0f.,:：;/#!?+\"“”'’-]"
_NUMBER = r"\d[\d.,]{0,15}(?<![.,])(?: \d{3}\b){0,4}(?: ?(?:(?:k|m|w|mil|tsd|mio)\b|[万千亿]))?\+?"
_NAME = re.compile(r"[:： ]*\S+(?: \S+)?")
_DIGIT = re.compile(r"\d")
_BETWEEN_DIGITS = re.compile(r" (?=\d)(?<=\d )")
_MARKS = {COUNTER: COUNT, CLOCK: PAGE_CLOCK, TOKEN: REQUEST_ID, AGE: RELATIVE_TIME}
_MARKED = re.compile(f"([{COUNTER}{CLOCK}{TOKEN}{AGE}])([^{CLOSE}]*)")
_IN_SENTENCE = (
    rf"(?:(?<=\w)|(?=[^{CLOSE}]{{0,30}}{CLOSE} {one_of('ago')}))"
    rf"( ?){OPEN}([^{OPEN}{CLOSE}]*){CLOSE}"
    rf"(?= ?(?!{any_word('by')})(?-i:[a-z.,。，{UNSPACED}]))"
)
_EDGES = (
    rf"[{OPEN}{CLOSE}|•·()（）\[\]【】][\s{OPEN}{CLOSE}|•·]*| (?:[-–—/] |(?<=[.!?;,] )"
    r"(?:(?<=[^\W\d]{4}[.!?;] )|(?<=[^\W\d]{4}, )(?!\d)|(?<=\d{4}\. )|(?<=ago[.,] |utc[.,] )))"
)
# As in "like (1) when", these brackets part no fields.
_ENUMERATOR = re.compile(r"\((\d\d?)\)(?= [a-z])")
_WIDE_STOPS = re.compile("[。，；]")
_GAP = rf"[:：#= {OPEN}{CLOSE}]*"
_YEARS = rf"(?:19|20)\d\d(?: ?[-–—] ?{OPEN}?(?:20)?\d\d)?"
# A label and its value, with the lists of labels, which are much quicker to look for.
_LABELLED = (
    (
        REQUEST_ID,
        ("request_ids", "long_ids"),
        rf"(?<!\w )(?:{any_word('request_ids')}{_GAP}(?=[\w.:-]{{0,64}}(?:\d|[a-f]{{8}}))"
        rf"[\w.:-]{{4,}}|{any_word('long_ids')}{_GAP}[\da-f-]{{12,}})",
    ),
    (LAST_REPLY, ("repliers",), rf"{any_word('repliers')}{_GAP}[\w.@-]+"),
    (
        COPYRIGHT,
        ("copyright",),
        rf"{one_of('copyright')}(?! (?:act|law|directive|regulation|rule|order))[ ©{OPEN}{CLOSE}]*"
        rf"(?:(?<!\) )(?-i:[A-Z&{UNSPACED}])[^\d\s|©{OPEN}]{{0,20}} (?:(?-i:[A-Z&])\S* ){{0,3}})?"
        rf"(?:\(c\) ?)?{_YEARS}(?:(?<!\) \d{{4}})|(?! (?-i:[a-z])))"
        rf"|(?<!\S){_YEARS}(?=[.,]? ?{one_of('copyright')})",
    ),
)
# Chinese bylines part their fields only by spaces.
_WIDE_COUNT = (
    rf"(?<!\w){one_of('counts')}(?:人?[次数量])*：[ {OPEN}{COUNTER}]*{_NUMBER}[ {CLOSE}]*[次人条]?"
)


@dataclass(frozen=True, slots=True)
class Masked:
    """A text, parted into what it says and its small print."""

    key: str
    """What it says, without spacing or separators."""
    small_print: tuple[tuple[str, str], ...]
    """Each piece: the reason, and its text."""
    fields: tuple[str, ...]
    """What it says, field by field."""
    moments: tuple[str, ...] = ()
    """Those of `fields` that are only a date or a time of day."""

    def pieces(self, reason: str) -> list[str]:
        return [text for kind, text in self.small_print if kind == reason]


@dataclass(frozen=True, slots=True)
class _Token:
    text: str
    kinds: frozenset[str]
    """A kind of value, or the lists that have this phrase. Empty for any other word."""
    start: int


class _Field(NamedTuple):
    text: str
    lead: str
    """Its start, as far as its last word that small print cannot have."""
    tail: tuple[_Token, ...]


def squeezed(text: str) -> str:
    """Spacing matters only between digits, and the shape of a quotation mark not at all."""
    if not text.isascii():
        text = text.replace("’", "'").replace("‘", "'").replace("“", '"').replace("”", '"')
    return _BETWEEN_DIGITS.sub("\0", text).replace(" ", "").replace("\0", " ")


def mask(marked: str, language: str = "", *, scores: bool = False) -> Masked:
    """`scores`: whether points and votes are counts too, even with no age or count beside them."""
    lines = " ".join(marked.split()).split("|")
    parts = [_cut(line, language, False) for line in lines]
    if scores or any(part.pieces(RELATIVE_TIME) or part.pieces(COUNT) for part in parts):
        parts = [
            _cut(line, language, True) if any(map(_DIGIT.search, part.fields)) else part
            for line, part in zip(lines, parts, strict=True)
        ]
    for at in range(1, len(parts)):
        above = parts[at - 1].fields
        if len(lines) == 2 and above and _opens_a_term(above[-1]) and parts[at].small_print:
            parts[at] = Masked("", (), (plain(lines[at]),))
    fields = tuple(field for part in parts for field in part.fields)
    return Masked(
        squeezed(" ".join(fields)),
        tuple(piece for part in parts for piece in part.small_print),
        fields,
        tuple(moment for part in parts for moment in part.moments),
    )


def _opens_a_term(field: str) -> bool:
    """After "Cancel by:" or "Next sailing:", a time is what the line is there to say."""
    is_label = field.endswith((":", "："))
    return width(field) <= _LONGEST_NAME and (has_schedule if is_label else has_obligation)(field)


def _cut(line: str, language: str, scores: bool) -> Masked:
    # The two versions of an item share most of their lines, and items share their stamps.
    return (_read_line if len(line) <= 1000 else _read_line.__wrapped__)(line, language, scores)


@lru_cache(maxsize=2048)
def _read_line(line: str, language: str, scores: bool) -> Masked:
    found: list[tuple[str, str]] = []
    line = _without_labelled(line, found)
    is_marked = bool(found)
    if OPEN in line:
        line = pattern(_IN_SENTENCE).sub(r"\1\2", line)
    if "(" in line:
        line = _ENUMERATOR.sub(r"<\1>", line)
    if not line.isascii():
        line = _WIDE_STOPS.sub(rf"\g<0>{CLOSE}", line)
    said: list[str] = []
    moments: list[str] = []
    texts = (text for text in map(plain, pattern(_EDGES).split(line)) if text.strip(" .,:：;"))
    for run in _runs([_read_field(text, language) for text in texts]):
        tokens = [token for field in run for token in field.tail]
        kinds = {kind for token in tokens for kind in token.kinds}
        reasons = {} if said and _opens_a_term(said[-1]) else _reasons(run, tokens, kinds, scores)
        is_dated = bool(kinds & {"age", "day", *_MOMENTS}) or run[-1].text.endswith((":", "："))
        if not (tokens and (reasons or is_marked or is_dated)):
            said += [field.text for field in run]
            continue
        for reason, places in groupby(range(len(tokens)), reasons.get):
            if reason:
                found.append((reason, " ".join(tokens[at].text for at in places)))
        # Without a time, "Published" says how far something has come.
        kept = _SAYS_SOMETHING | {"age", "day"} | (set() if is_dated else {"stamps"})
        rest = [
            token for at, token in enumerate(tokens) if at not in reasons and token.kinds & kept
        ]
        said += filter(None, [run[0].lead, *(token.text for token in rest)])
        moments += [token.text for token in rest if token.kinds & _MOMENTS]
    return Masked("", tuple(found), tuple(said), tuple(moments))


def _without_labelled(line: str, found: list[tuple[str, str]]) -> str:
    """Take out what its label or its markup gives away, wherever it stands."""

    def take(reason: str, match: re.Match[str]) -> str:
        found.append((reason, plain(match[0])))
        return CLOSE + (re.sub(r"[\d–—-]", "", match[0]) if reason == COPYRIGHT else "")

    lower = line.lower()
    for reason, lists, rule in _LABELLED:
        if any(label in lower for label in words(*lists)):
            line = pattern(rule).sub(partial(take, reason), line)
    if "：" in line:
        line = pattern(_WIDE_COUNT).sub(partial(take, COUNT), line)
    found += [(_MARKS[mark], plain(text)) for mark, text in _MARKED.findall(line)]
    return _MARKED.sub(CLOSE, line)


def _runs(fields: list[_Field]) -> Iterator[list[_Field]]:
    """A field without small print stands alone. Others run on until one opens with other words."""
    run: list[_Field] = []
    for field in fields:
        if run and (field.lead or not run[-1].tail):
            yield run
            run = []
        run.append(field)
    if run:
        yield run


def _reasons(
    run: list[_Field], tokens: list[_Token], kinds: set[str], scores: bool
) -> dict[int, str]:
    """Which of a run's tokens change by themselves, and why."""
    is_timed = any("number" in a.kinds and "seconds" in b.kinds for a, b in pairwise(tokens))
    if is_timed and kinds & {"timers", "clocks"}:
        return dict.fromkeys(range(len(tokens)), PAGE_CLOCK)
    # In "18:00 local time", the label only names the zone.
    openers = [token for token in tokens if token.kinds & {"clocks", *_MOMENTS}]
    is_clock = (openers and "clocks" in openers[0].kinds) or {"refreshed", "time"} <= kinds
    aged = {"age", "day", *(["period"] if kinds & {"stamps", "refreshed"} else [])}
    reasons = dict.fromkeys(
        _counts(run, tokens, _LABELS | {"scores"} if scores else _LABELS), COUNT
    )
    for at, token in enumerate(tokens):
        is_year = token.text.isdigit() and len(token.text) == 4 and at not in reasons
        if token.kinds & aged:
            reasons[at] = RELATIVE_TIME
        elif is_clock and (token.kinds & _MOMENTS or is_year):
            reasons[at] = PAGE_CLOCK
        elif "no_count" in token.kinds:
            reasons[at] = COUNT
    return reasons


def _counts(run: list[_Field], tokens: list[_Token], labels: frozenset[str]) -> set[int]:
    """Each label takes one number beside it, from its own field if it can."""
    owners = [index for index, field in enumerate(run) for _ in field.tail]
    numbers = {at for at, token in enumerate(tokens) if token.kinds & {"number", "zero"}}
    named = {at for at, token in enumerate(tokens) if token.kinds & labels}
    places = [at for at, token in enumerate(tokens) if at in named or not token.kinds & _LINKS]
    taken: set[int] = set()
    for pair in sorted(pairwise(places), key=lambda pair: owners[pair[0]] != owners[pair[1]]):
        if numbers.intersection(pair) and named.intersection(pair) and taken.isdisjoint(pair):
            taken.update(range(pair[0], pair[1] + 1))
    return taken


@lru_cache(maxsize=2048)
def _read_field(text: str, language: str) -> _Field:
    tokens = list(_tokens(text, language)) if len(text) <= _LONGEST_FIELD else []
    start = max((at for at, token in enumerate(tokens, 1) if not token.kinds), default=0)
    tail = tuple(tokens[start:])
    lead = text[: tail[0].start] if start and tail else ""
    if not tail or (lead and not _ends_in_a_stamp(text, lead, tail)):
        return _Field(text, text, ())
    return _Field(text, lead.strip(), tail)


def _ends_in_a_stamp(text: str, lead: str, tail: tuple[_Token, ...]) -> bool:
    """Whether an age dates the words before it, rather than being a term of their clause."""
    age = next((token for token in tail if "age" in token.kinds), None)
    if age is None or text.endswith((".", "。", ";", "；")) or has_obligation(text):
        return False
    if any(token.kinds & {"stamps", "refreshed"} for token in tail):
        return True
    if lead[-1].isalpha():  # In "起飞30分钟前", the time counts back from an event.
        return False
    is_name = width(lead) <= _LONGEST_NAME and (" " not in lead.strip() or ":" in lead)
    return is_name or has_word(age.text, "recent")


def _tokens(text: str, language: str) -> Iterator[_Token]:
    found = list(_scanner(language).finditer(text))
    spelled = [match[0].lower().replace("’", "'") for match in found]
    at, name_ends = 0, 0
    while at < len(found):
        match, (size, lists) = found[at], _phrase_at(spelled, at)
        # A value outranks a word that is spelled like it, but not a phrase that starts with it.
        kinds = frozenset([match.lastgroup]) if match.lastgroup and size == 1 else lists
        end = found[at + size - 1].end()
        if not kinds and end <= name_ends:
            kinds = frozenset({"name"})
        elif "by" in kinds and (name := _NAME.match(text, end)):
            name_ends = name.end()
        elif not kinds & {"fillers"}:
            name_ends = 0
        yield _Token(text[match.start() : end], kinds, match.start())
        at += size


def _phrase_at(spelled: list[str], start: int) -> tuple[int, frozenset[str]]:
    """The number of words in the longest phrase that starts here, and the lists that have it."""
    longest, text, phrases = (1, _UNKNOWN), "", _phrases()
    for size, word in enumerate(spelled[start : start + _LONGEST_PHRASE], 1):
        text += word
        if text not in phrases:
            break
        longest = (size, phrases[text]) if phrases[text] else longest
    return longest


@lru_cache(maxsize=32)
def _scanner(language: str) -> re.Pattern[str]:
    elapsed, day, period = ages(language)
    # "3月5日前" is a deadline, not "5 days ago".
    relative = rf"(?<![a-z\d月年.:/-])(?:(?P<age>{elapsed})|(?P<period>{period})|(?P<day>{day}))"
    values = rf"(?P<date>{DATE})|(?P<time>t?{TIME})|(?P<number>{_NUMBER})"
    return pattern(rf"{relative}(?![a-z])|{values}|{_WORD}")


@cache
def _phrases() -> dict[str, frozenset[str]]:
    """The lists that have each phrase, spelled without spaces. Its beginnings are in none."""
    found: dict[str, frozenset[str]] = {}
    for name in _LISTS:
        for phrase in (phrase.replace(" ", "") for phrase in words(name)):
            for end in range(1, len(phrase)):
                found.setdefault(phrase[:end], _UNKNOWN)
            found[phrase] = found.get(phrase, _UNKNOWN) | {name}
    return found


def why_alike(old: Masked, new: Masked) -> list[str] | None:
    """The reasons why two texts differ in nothing that matters, or None if they do differ."""
    if old.key != new.key:
        return [RELATIVE_TIME] if _has_aged(old, new) else None
    differing = set(old.small_print) ^ set(new.small_print) or old.small_print
    return sorted({reason for reason, _ in differing})


def _has_aged(old: Masked, new: Masked) -> bool:
    """Sites show "New" or "5 hours ago" at first, and later the time of day, or the date."""
    was, now = ([f for f in side.fields if f not in side.moments] for side in (old, new))
    if old.moments == new.moments:
        return bool(now) and now == [f for f in was if f.lower().strip("!") not in words("badges")]
    is_later = {*old.moments} < {*new.moments} or (new.pieces(RELATIVE_TIME) and not new.moments)
    return was == now and bool(old.pieces(RELATIVE_TIME) and is_later)


def only_time_differs(old: str, new: str) -> bool:
    """Whether nothing but a relative time or a page clock differs."""
    reasons = why_alike(mask(old), mask(new)) if old != new else None
    return bool(reasons) and set(reasons or ()) <= {RELATIVE_TIME, PAGE_CLOCK}
