"""Figures, dates and companies that a point has in the wrong place."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from monitor.summary.edits import Edit, section_of
from monitor.summary.vocabulary import COMPANY, FIGURE, kinds_in, prose, roots, size
from monitor.text.dates import take_dates
from monitor.text.grounding import stated_numbers

_CLAUSE = re.compile(r"[,;:.] |[，；。]| (?:and|but|while|whereas|so) ")
_AS_OLD = re.compile(
    r"(?:\b(?:was|were|from|previously|formerly|instead of|rather than|replac(?:es|ing)|not)"
    r"(?: (?!to\b|now\b|by\b|with\b)[\w-]+){0,2}? \(?|(?:从|由|原为|原|此前为?|而非) ?)$",
    re.IGNORECASE,
)
_GIVES_WAY = re.compile(r" ?(?:→|->)|(?: [\w-]+){0,3} (?:replaced (?:by|with)|becomes)\b")
_ARROW = re.compile(r" ?(?:→|->|to |改为|变为|调整为)")
_NUMBER, _MINUS = re.compile(r"\d+"), re.compile(r"(?<![A-Za-z\d)])[-−][$€£¥]?(\d+)")
_BELOW = re.compile("minus|below|negative|down|off|less|fell|drop|零下|负|降", re.IGNORECASE)
_REACH = 40


class _Value(NamedTuple):
    kind: str
    value: Hashable
    start: int
    end: int


def confuses_old_and_new(claim: str, edits: Sequence[Edit]) -> bool:
    """Whether it has an edit the wrong way round, or gives the old value alone as if it held."""
    as_old, as_new = set[Hashable](), set[Hashable]()
    for kind, value, start, end in _values(claim):
        is_old = bool(_AS_OLD.search(claim[max(start - _REACH, 0) : start]))
        if kind == "date" and claim[:start].lower().endswith("from "):
            is_old = bool(_ARROW.match(claim, end))  # Else it is the day from which a rule holds.
        (as_old if is_old or _GIVES_WAY.match(claim, end) else as_new).add(value)
    if _turns_the_direction(claim, edits):
        return True
    stands = _of(None, *{edit.unit.new or "" for edit in edits})
    is_past = kinds_in(claim) & {"past", "negation"}
    everything = " ".join(e.old for e in edits), " ".join(e.new for e in edits)
    for old, new in [*((edit.old, edit.new) for edit in edits), everything]:
        for kind in ("figure", "date", "company"):
            gone, come = _of(kind, old) - _of(kind, new), _of(kind, new) - _of(kind, old)
            stale = gone & as_new - as_old
            is_untold = come and not come & as_new
            if (
                stale
                and is_untold
                and (come & as_old or (stale - stands and (kind == "date" or not is_past)))
            ):
                return True
    return False


def _turns_the_direction(claim: str, edits: Sequence[Edit]) -> bool:
    """Whether it loses a minus, or has the one amount that changed rise where it fell."""
    old, new = " ".join(edit.old for edit in edits), " ".join(edit.new for edit in edits)
    negative = {*_MINUS.findall(new)} - {*_NUMBER.findall(_MINUS.sub("", f"{old} {new}"))}
    if negative & {*_NUMBER.findall(_MINUS.sub("", claim))} and not _BELOW.search(claim):
        return True
    ways = kinds_in(claim) & {"rise", "fall"}
    gone, come = _of("figure", old) - _of("figure", new), _of("figure", new) - _of("figure", old)
    if _MINUS.findall(old) != _MINUS.findall(new):
        return False
    if not (len(ways) == len(gone) == len(come) == 1 and come <= _of("figure", claim)):
        return False
    was, now = gone.pop(), come.pop()
    return isinstance(was, Decimal) and isinstance(now, Decimal) and (now > was) != ("rise" in ways)


def swaps_values(claim: str, edits: Sequence[Edit]) -> bool:
    """Whether two values each stand beside the words that the page has beside the other."""
    known: defaultdict[Hashable, frozenset[str]] = defaultdict(frozenset)
    for edit in edits:
        place = f"{edit.subject} {edit.label}"
        place += f" {section_of(edit.unit)}" * (size(roots(edit.text)) < 4)
        for text in (edit.old, edit.new):
            for value, words in _settings(text):
                known[value.value] |= words | roots(place)
    for (one, by_one), (other, by_other) in combinations(_settings(claim), 2):
        its, others = known[one.value] - known[other.value], known[other.value] - known[one.value]
        pulls = (
            size(by_one & others) - size(by_one & its),
            size(by_other & its) - size(by_other & others),
        )
        if one.kind == other.kind and min(pulls) > 0:
            return True
    return False


def _settings(text: str) -> Iterator[tuple[_Value, frozenset[str]]]:
    """Each value, with the words of its clause."""
    text = prose(text)
    breaks = [0, *(match.end() for match in _CLAUSE.finditer(text)), len(text)]
    for value in _values(text):
        start = max(at for at in breaks if at <= value.start)
        end = min(at for at in breaks if at >= value.end)
        words = roots(f"{text[start : value.start]} {text[value.end : end]}")
        yield value, frozenset(word for word in words if not word.isdigit())


def _of(kind: str | None, *texts: str) -> set[Hashable]:
    return {one.value for text in texts for one in _values(prose(text)) if kind in (None, one.kind)}


@lru_cache(maxsize=1024)
def _values(text: str) -> list[_Value]:
    found = [_Value("company", match[0], *match.span()) for match in re.finditer(COMPANY, text)]
    for date in take_dates(text)[0]:
        for match in re.finditer(re.escape(date.text), text):
            found += [
                _Value("date", (day.month, day.day, day.year), *match.span())
                for day in date.readings
            ]
    for match in FIGURE.finditer(text):
        if not any(one.start <= match.start() < one.end for one in found if one.kind == "date"):
            values = (value for values in stated_numbers(match[0]) for value in values)
            found += [_Value("figure", value, *match.span()) for value in values]
    return found
