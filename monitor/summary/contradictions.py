"""Ways in which a point can use a page's own words and figures, and still say the opposite."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import combinations

from monitor.summary.edits import Edit
from monitor.summary.excerpts import differences
from monitor.summary.vocabulary import FIGURE, cues, kinds_in, names, prose, roots, size
from monitor.text.grounding import stated_numbers
from monitor.text.numbers import Value
from monitor.text.sentences import sentences

_CLAUSE = re.compile(r"[,;:] |[()（），；：。]| (?:and|but|while|whereas|so) ")
_AS_OLD = re.compile(
    r"(?:\b(?:was|were|from|previously|formerly|instead of|rather than|replac(?:es|ing)|not)"
    r"(?: (?!to\b|now\b|by\b|with\b)[\w-]+){0,2}? |(?:从|由|原为|原|此前为?|而非) ?)$",
    re.IGNORECASE,
)
_ARROW = re.compile(r" ?(?:→|->)")
_OPPOSES = {"negation", "denial"}
_REACH = 40


def contradictions(
    parts: Sequence[str], edits: Sequence[Edit], *, compare_words: bool
) -> list[str]:
    """The sentences of `parts`, a headline and its text, that the edits speak against."""
    found = [part for part in parts if _confuses_old_and_new(part, edits)]
    if compare_words:
        found += [part for part in parts if _swaps_figures(part, edits)]
        said = [one.strip() for part in parts for one in sentences(part)]
        found += [one for one in said if _turns_a_not(one, edits) or _swaps_parties(one, edits)]
        found += parts[-1:] if _revives(" ".join(parts), edits) else []
    return list(dict.fromkeys(found))


@lru_cache(maxsize=1024)
def _values(text: str) -> list[tuple[Value, int, int]]:
    """Each figure and name, with its place."""
    found: list[tuple[Value, int, int]] = []
    for match in FIGURE.finditer(text):
        found += [(v, *match.span()) for values in stated_numbers(match[0]) for v in values]
    own = names(f"- {text}")
    return found + [(m[0], *m.span()) for m in re.finditer(r"\w+", text) if m[0] in own]


def _confuses_old_and_new(claim: str, edits: Sequence[Edit]) -> bool:
    """ "From $149 to $199" when it went the other way, or the old value alone as if it held."""
    replaced = [edit for edit in edits if edit.old and edit.new]
    old, new = (
        {value for text in side for value, _, _ in _values(prose(text))}
        for side in ({edit.old for edit in edits}, {edit.unit.new or "" for edit in edits})
    )
    as_old, as_new = set[Value](), set[Value]()
    for value, start, end in _values(claim):
        is_old = _AS_OLD.search(claim[max(start - _REACH, 0) : start]) or _ARROW.match(claim, end)
        (as_old if is_old else as_new).add(value)
    for edit in replaced:
        # A name is known to have replaced another only if it took its place.
        is_named = _only(str, edit.old, new) and _only(str, edit.new, old)
        swaps = differences(edit.old, edit.new) if is_named else []
        pairs = [(str, edit.old[slice(*one.old)], edit.new[slice(*one.new)]) for one in swaps]
        for kind, was, now in [(Decimal, edit.old, edit.new), *pairs]:
            gone, come = _only(kind, was, new), _only(kind, now, old)
            if come and gone & as_new - as_old and not come & as_new - as_old:
                is_told_as_past = kinds_in(claim) & {"past", "negation"} or kind is str
                if come & as_old or not is_told_as_past:
                    return True
    return False


def _only(kind: type, text: str, others: set[Value]) -> set[Value]:
    return {value for value, _, _ in _values(prose(text)) if isinstance(value, kind)} - others


def _settings(text: str, subject: str = "") -> Iterator[tuple[Value, str, frozenset[str]]]:
    """Each figure with its unit, and the words of its clause."""
    for clause in _CLAUSE.split(prose(text)):
        words = roots(f"{subject} {FIGURE.sub(' ', clause)}")
        for match in FIGURE.finditer(clause):
            unit = f"{match['sign'] or ''}{match['unit'] or ''}".strip(" -")
            yield from ((v, unit, words) for values in stated_numbers(match[0]) for v in values)


def _swaps_figures(claim: str, edits: Sequence[Edit]) -> bool:
    """Two figures, each beside the words that the page has beside the other."""
    known: defaultdict[Value, frozenset[str]] = defaultdict(frozenset)
    for edit in edits:
        for text in (edit.old, edit.new):
            for value, _, words in _settings(text, f"{edit.subject} {edit.label}"):
                known[value] |= words
    for (one, unit, by_one), (other, its, by_other) in combinations(_settings(claim), 2):
        only_one, only_other = known[one] - known[other], known[other] - known[one]
        margins = (
            size(by_one & only_other) - size(by_one & only_one),
            size(by_other & only_one) - size(by_other & only_other),
        )
        if (
            bool(unit) == bool(its)
            and min(margins) >= 0
            and max(margins) > 0
            and by_one != by_other
        ):
            return True
    return False


def _denied(text: str) -> frozenset[str]:
    """The first word of substance after each "not"."""
    found: set[str] = set()
    for cue in cues(text):
        if cue.kind == "negation":
            rest = _CLAUSE.split(text[cue.end : cue.end + _REACH])[0]
            words = rest.replace("-", " ").split() if rest.isascii() else [rest[:2]]
            found |= next(filter(None, (roots(w) for w in words if w != "longer")), frozenset())
    return frozenset(found)


def _affirmed(text: str) -> frozenset[str]:
    """The words that no "not", or word of its kind, stands before in their sentence."""
    found: frozenset[str] = frozenset()
    for sentence in sentences(text):
        ends = [cue.start for cue in cues(sentence) if cue.kind in _OPPOSES]
        found |= roots(sentence[: min(ends, default=len(sentence))])
    return found


def _turns_a_not(claim: str, edits: Sequence[Edit]) -> bool:
    kinds, said = kinds_in(claim), roots(claim)
    now = [f"{edit.unit.lead_in or ''} {edit.new}".replace(": ", " ") for edit in edits if edit.new]
    before = [edit.old for edit in edits if edit.old]
    affirmed = frozenset().union(*map(_affirmed, now))
    denied = frozenset().union(*map(_denied, now))
    if not kinds & {*_OPPOSES, "past"}:
        return bool(said & denied - affirmed)
    # A "not" that the page does not have.
    for word in _denied(claim) & affirmed - denied:
        holders = [text for text in now if word in roots(text)]
        was_so = "past" in kinds and any(word in roots(text) for text in before)
        if not (was_so or any(kinds_in(text) & {*_OPPOSES, "limit"} for text in holders)):
            return True
    return False


def _deeds(text: str) -> set[tuple[bool, str]]:
    """Each verb that follows "may" or "must", and whether the reader is the one who does it."""
    found = set()
    for clause in _CLAUSE.split(text):
        for cue in cues(clause):
            actor = clause[: cue.start].split()[-3:] if clause.isascii() else [clause[: cue.start]]
            actor = [word for word in actor if word not in ("now", "also", "still")][-1:]
            is_passive = clause[cue.end :].startswith((" be ", " not be ", " now be "))
            if cue.kind in ("duty", "permission") and actor and not is_passive:
                who = kinds_in(actor[0]) & {"reader", "owner"} or actor[0][:1].isupper()
                rest = clause[cue.end :].split() if clause.isascii() else [clause[cue.end :][:2]]
                words = (roots(word) for word in rest if word not in ("now", "not", "no", "longer"))
                verb = next(filter(None, words), ())
                found |= {(who == {"reader"}, root) for root in verb if who}
    return found


def _swaps_parties(claim: str, edits: Sequence[Edit]) -> bool:
    """ "You may end the contract" where the page says "we may"."""
    texts = [
        f"{e.unit.lead_in or ''} {t}".replace(": ", " ") for e in edits for t in (e.old, e.new)
    ]
    known = set().union(*map(_deeds, texts))
    return any((not who, verb) in known for who, verb in _deeds(claim) - known)


def _revives(claim: str, edits: Sequence[Edit]) -> bool:
    """Text that was removed, told as if it stood."""
    return not any(edit.new for edit in edits) and not kinds_in(claim) & {*_OPPOSES, "past"}
