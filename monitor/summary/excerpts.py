"""Cuts a long sentence down to the words that matter, without turning its meaning."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

from monitor.content.diff.words import word_diff
from monitor.summary.vocabulary import (
    FIGURE,
    FORCES,
    TOPICS,
    cues,
    figures,
    kinds_in,
    leans_back,
    size,
    terms,
)
from monitor.text.facts import DATE, pattern
from monitor.text.links import URL
from monitor.text.sentences import UNSPACED, width

Span = tuple[int, int]

# After a mark, around a remark in brackets, and before a word that opens a condition.
_CLAUSE_BREAK = re.compile(
    r"(?<=[,;:.] )(?!(?:LLC|Inc|Ltd|L\.L\.C)\b)|(?<=[，；：。])"
    r"|(?=[(（][^()（）]{12})|(?<=[^()（）]{12}[)）])(?![,.;，。；])"
    r"|(?<= )(?=(?:unless|except|provided that|including|only (?:if|when|where)) )",
    re.IGNORECASE,
)
_PHRASE_BREAK = re.compile(
    r"(?<= )(?=(?:to|for|of|in|on|at|by|with|within|from|through|under|that|which|as|and|or|if) )"
    r"|(?<=、)",
    re.IGNORECASE,
)
_SUBORDINATE = re.compile(
    r"(?:if|when|where|unless|as|while|although|though|even|in order|to the extent)\b"
    r"|如|若|当|为了|[(（]",
    re.IGNORECASE,
)
_TURN = re.compile(r"(?:but|provided|however|if|unless|except)\b|但|如|若", re.IGNORECASE)
_EXCEPTION = re.compile(
    r"(?:unless|except|with the exception|only (?:if|when|where))\b|除非|前提是", re.IGNORECASE
)
# Widths, in letters.
_SHORT_GAP, _SHORT_CLAUSE, _SHORT_PHRASE, _LONG_PHRASE = 12, 22, 14, 56
_SHORT_OMISSION = 24
_SLACK = 1.15
_READ_AROUND = 1500


@dataclass(frozen=True, slots=True)
class Difference:
    """One run of words that differs, by its place in the old and the new text."""

    old: Span
    new: Span


def differences(old: str, new: str) -> list[Difference]:
    """The most telling first. A figure, date or link is taken whole: "30 days", not "30"."""
    found: list[Difference] = []
    was = now = 0
    gap = None
    for mark, text in word_diff(old, new):
        ends = was + len(text) * (mark != "added"), now + len(text) * (mark != "removed")
        if mark == "same":
            gap = text
        elif found and (
            gap is None or (width(gap) <= _SHORT_GAP and not re.search("[,;:.，；：。]", gap))
        ):
            found[-1] = Difference((found[-1].old[0], ends[0]), (found[-1].new[0], ends[1]))
        else:
            found.append(Difference((was, ends[0]), (now, ends[1])))
        gap = gap if mark == "same" else None
        was, now = ends
    gained, lost = terms(new) - terms(old), terms(old) - terms(new)

    def worth(one: Difference) -> float:
        removed, added = old[slice(*one.old)], new[slice(*one.new)]
        is_same = terms(added) == terms(removed) and figures(added) == figures(removed)
        said = _worth(added, gained) + 0.7 * _worth(removed, lost)
        has_news = terms(added) & gained or terms(removed) & lost
        return said * (1 if has_news and not is_same else 0.3 if not is_same else 0.1)

    wholes = _wholes(old), _wholes(new)
    for at, one in enumerate(found):
        # A minus that came or went belongs to the figure beside it, on both sides.
        reach = (_whole(one.old, wholes[0]), _whole(one.new, wholes[1])) != (one.old, one.new)
        found[at] = Difference(_whole(one.old, wholes[0], reach), _whole(one.new, wholes[1], reach))
    return sorted(found, key=worth, reverse=True)


def excerpt(text: str, room: int, focus: Span | None = None) -> str:
    """About `room` letters that hold `focus`, or else the most telling words.

    Whole phrases are kept, with their verb, any "not" before them and any "unless" after them.
    """
    if width(text) <= room * _SLACK:
        return text
    focus = focus and (min(focus[0], len(text) - 1), focus[1])
    start = max(focus[0] - _READ_AROUND, 0) if focus else 0
    phrases = _phrases(text, start, (focus[0] if focus else 0) + _READ_AROUND)
    kept = _grown(phrases, _seeds(phrases, room, focus), room)
    told, end = "", 0
    for phrase in (phrases[at] for at in sorted(kept)):
        if phrase.start > end:
            told = f"{_open_ended(told)} … " if told else "…"
        told, end = told + phrase.text, phrase.start + len(phrase.text)
    told = re.sub("^…(?:and|but|so) ", "…", told.strip())
    return told if end == len(text) else f"{_open_ended(told)}…"


class _Phrase(NamedTuple):
    text: str
    start: int
    clause: int


def _phrases(text: str, start: int, end: int) -> list[_Phrase]:
    phrases = []
    for number, clause in enumerate(_merged(_CLAUSE_BREAK.split(text[start:end]), _SHORT_CLAUSE)):
        for phrase in _merged(_PHRASE_BREAK.split(clause), _SHORT_PHRASE):
            words = re.findall(rf"[^\s{UNSPACED}]{{1,200}}\s*|.", phrase, re.DOTALL)
            for part in (
                [phrase] if width(phrase) <= _LONG_PHRASE else _merged(words, _SHORT_CLAUSE)
            ):
                phrases.append(_Phrase(part, start, number))
                start += len(part)
    return phrases


def _merged(parts: list[str], least: int) -> list[str]:
    """A scrap joins the part before it: "provide, maintain, and improve" is one."""
    merged = [""]
    for part in parts:
        is_scrap = width(part) < least and width(merged[-1]) < 2 * least
        if width(merged[-1]) < least // 2 or is_scrap:
            merged[-1] += part
        else:
            merged.append(part)
    return [part for part in merged if part]


def _seeds(phrases: list[_Phrase], room: int, focus: Span | None) -> list[int]:
    """What must be kept."""
    said = [kinds_in(phrase.text) for phrase in phrases]
    openings = {phrase.clause: phrase.text for phrase in reversed(phrases)}
    main = [
        at for at, p in enumerate(phrases) if not _SUBORDINATE.match(openings[p.clause].strip())
    ]
    verbs = [at for at in main if said[at] & {"duty", "permission"}]
    if focus:
        seeds = [at for at, p in enumerate(phrases) if p.start + len(p.text) > focus[0]] or [
            len(phrases) - 1
        ]
        spent = list(accumulate(width(phrases[at].text) for at in seeds))
        seeds = seeds[:1] + [
            at
            for at, total in zip(seeds[1:], spent[1:], strict=True)
            if phrases[at].start < focus[1] and total <= room * 2 // 3
        ]
        verbs = [at for at in verbs if at <= seeds[0]][-1:]
    else:
        seeds = (verbs or main or [0])[:1]
        # What follows "but" or "provided that" would be misread without its condition.
        reach = takewhile(
            lambda at: not _TURN.match(phrases[at].text), range(seeds[0] + 1, len(phrases))
        )
        worths = {at: _worth(phrases[at].text, frozenset()) for at in (seeds[0], *reach)}
        amounts = [at for at in worths if any(one.unit for one in figures(phrases[at].text))]
        seeds += amounts[:1] or [
            at for at in [max(worths, key=worths.__getitem__)] if worths[at] > 1.4
        ]
    last = phrases[max(seeds)].clause
    denials = [
        at for at in main if (not verbs or phrases[at].clause <= last) and "negation" in said[at]
    ]
    # A verb that opens its phrase has its subject at the start of the sentence.
    if verbs and cues(phrases[verbs[0]].text)[0].start < 2:
        seeds.append(main[0])
    exceptions = [
        at for at, p in enumerate(phrases) if at > max(seeds) and _EXCEPTION.match(p.text)
    ]
    kept = [*verbs[:1], *seeds, *denials[-1:], *exceptions[:1]]
    # "It will do so" needs what came before, and a promise needs its "if".
    needs_opening = leans_back(phrases[min(kept)].text) or _TURN.match(phrases[0].text)
    return [*kept, 0] if needs_opening and not phrases[0].start else kept


def _grown(phrases: list[_Phrase], seeds: list[int], room: int) -> set[int]:
    """First the rest of the seeds' clauses, then whole clauses beside them."""
    kept = set(seeds)

    def add(more: Iterable[int]) -> bool:
        wider = kept.union(more)
        fits = sum(width(phrases[at].text) for at in wider) <= room * _SLACK
        kept.update(wider if fits else ())
        return fits

    clauses = defaultdict(list)
    for at, phrase in enumerate(phrases):
        clauses[phrase.clause].append(at)
    ways = []
    for seed in dict.fromkeys(seeds):
        own = clauses[phrases[seed].clause]
        ways += [deque(at for at in own[::-1] if at < seed), deque(at for at in own if at > seed)]
    while ways := [way for way in ways if way and add([way.popleft()])]:
        pass
    whole = [number for number, own in clauses.items() if kept.issuperset(own)]
    for step in (1, -1):
        for number in whole:
            while (number := number + step) in clauses:
                if not (add(clauses[number]) or phrases[clauses[number][0]].text[0] in "(（"):
                    break
    # A short gap reads worse than the words that it saves.
    for before, after in pairwise([-1, *sorted(kept), len(phrases)]):
        if sum(width(phrase.text) for phrase in phrases[before + 1 : after]) <= _SHORT_OMISSION:
            kept.update(range(before + 1, after))
    # Room that is left over goes to what follows.
    while sum(width(phrases[at].text) for at in kept) < room * 0.7 and max(kept) + 1 < len(phrases):
        kept.add(max(kept) + 1)
    return kept


def _open_ended(text: str) -> str:
    return text.rstrip(" ,;:.，；：、。")


def _worth(words: str, fresh: frozenset[str]) -> float:
    kinds = kinds_in(words)
    stakes = sum(TOPICS[kind][0] for kind in kinds & TOPICS.keys()) + 0.6 * len(
        kinds & {*FORCES, "opposites"}
    )
    amounts = sum(1.5 if figure.unit else 0.3 for figure in figures(words))
    return stakes + min(amounts, 3) + 0.3 * min(size(terms(words) & fresh), 8)


def _wholes(text: str) -> list[Span]:
    kinds = (URL, pattern(DATE), FIGURE) if any(map(str.isdigit, text)) else (URL,)
    return [match.span() for kind in kinds for match in kind.finditer(text)]


def _whole(span: Span, wholes: list[Span], reach: bool = False) -> Span:
    """With `reach`, an empty span takes in the whole that starts at it."""
    start, end = span
    for first, last in wholes:
        if (first < end and start < last) or (reach and span == (first, first)):
            start, end = min(start, first), max(end, last)
    return start, end
