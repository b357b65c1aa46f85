"""The one place that says whether a difference is a change, doubtful, or noise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from monitor.content.diff.units import Wording
from monitor.content.memory import Memory
from monitor.content.noise.calendars import passed_time
from monitor.content.noise.difference import Difference
from monitor.content.noise.history import RUNS_BY_ITSELF, History
from monitor.content.noise.lessons import MARKED_AS_NOISE, Lesson, consult
from monitor.content.noise.pairs import Pairs
from monitor.content.noise.patterns import Taught
from monitor.content.noise.plain_forms import plain_form
from monitor.content.noise.reasons import IGNORE_PATTERN, UNLIKE_THE_LESSON, Sign
from monitor.content.noise.structure import Structure
from monitor.content.page import Page
from monitor.content.verdict import filtered
from monitor.domain.changes import ChangeUnit, Differences, Ignored
from monitor.domain.document import Rules
from monitor.text.keywords import why_unwanted


@dataclass(slots=True)
class Evidence:
    """All that is known of one difference. Those who gather it decide nothing."""

    taught: Taught | None = None
    left_out: str | None = None
    """The subscription's rule that leaves it out."""
    has_a_keyword: bool = False
    """The words that came or went have one of the subscription's keywords."""
    says_the_same: str | None = None
    """Why it is no news at all: only the layout, the order or the numbering differs."""
    edits_a_fact: bool = False
    """A price, rate, deadline or state anywhere, or a figure of a main table or sentence."""
    history: Sign | None = None
    structure: Sign | None = None
    vocabulary: Sign | None = None


class Decision(NamedTuple):
    answer: Literal["change", "doubtful", "noise"]
    reason: str | None = None
    learned: bool = False


def decide(evidence: Evidence) -> Decision:
    """Weighs the evidence, strongest first. What nothing speaks against is a change."""
    history, structure, vocabulary = evidence.history, evidence.structure, evidence.vocabulary

    # The user has the last word.
    if evidence.taught == "report":
        return Decision("change")
    if evidence.left_out:
        return Decision("noise", evidence.left_out)
    if evidence.taught == "noise":
        return Decision("noise", MARKED_AS_NOISE)
    if evidence.taught == "unlike" and not evidence.has_a_keyword:
        return Decision("doubtful", UNLIKE_THE_LESSON)

    if evidence.says_the_same:
        return Decision("noise", evidence.says_the_same)

    # No guess hides a fact. But the figures of a clock or a ticker are no edits.
    if evidence.edits_a_fact and not (history and history.reason in RUNS_BY_ITSELF):
        return Decision("change")

    for sign in (vocabulary, structure):
        if sign and sign.is_sure:
            return Decision("noise", sign.reason)
    if history and history.is_sure:
        return Decision("noise", history.reason, learned=True)
    guess = history or structure or vocabulary
    if guess and not evidence.has_a_keyword:
        return Decision("doubtful", guess.reason, learned=guess is history)
    return Decision("change")


def compare(old: Page, new: Page, rules: Rules) -> Differences:
    """Two pages by themselves, without history or lessons."""
    return judge(old, new, rules, History(Memory()))[0]


def judge(
    old: Page,
    new: Page,
    rules: Rules,
    history: History,
    lessons: Sequence[Lesson] = (),
    hide: Callable[[str], str] = str,
) -> tuple[Differences, tuple[Lesson, ...]]:
    """The differences, and the lessons that have changed by them. `history` learns from them."""
    pairs = Pairs(old, new, rules, history)
    differences = pairs.differences()
    wording = Wording(old, new, pairs.matching.contexts)
    evidence = _gather(differences, pairs, rules, history)
    first = [decide(one) for one in evidence]

    # Lessons and keywords go by a difference's wording, which plain noise seldom needs.
    units = {
        at: _worded(differences[at], wording)
        for at, decision in enumerate(first)
        if lessons or decision.answer != "noise" or decision.learned
    }
    revised: tuple[Lesson, ...] = ()
    if lessons:
        taught, revised = consult(lessons, [*units.values()], [one.reason for one in first], hide)
        for one, said in zip(evidence, taught, strict=True):
            one.taught = said

    changes, ignored = [], []
    for at, (difference, one) in enumerate(zip(differences, evidence, strict=True)):
        if first[at].answer != "noise":
            one.left_out = filtered(units[at], rules)
        decision = decide(one)
        history.note_answer(difference, is_told=decision.answer != "noise")
        if decision.answer == "change":
            changes.append(units[at])
        else:
            ignored.append(_ignored(difference, decision, units.get(at)))
    notices = pairs.notices if changes else ()
    return Differences(tuple(changes), tuple(ignored), notices), revised


def _gather(
    differences: list[Difference], pairs: Pairs, rules: Rules, history: History
) -> list[Evidence]:
    structure = Structure(pairs, differences)
    passed = passed_time(differences, pairs.matching.new, history.today)
    found = [
        Evidence(left_out=IGNORE_PATTERN if one.is_ignored else None, says_the_same=one.same)
        for one in differences
    ]
    open_to_doubt = [
        (difference, evidence)
        for difference, evidence in zip(differences, found, strict=True)
        if rules.noise and not (evidence.left_out or evidence.says_the_same)
    ]
    for difference, evidence in open_to_doubt:
        difference.small_print = plain_form(difference)
        evidence.vocabulary = passed.get(difference) or difference.small_print
        evidence.has_a_keyword = _has_a_keyword(difference, rules)
    history.learn([difference for difference, _ in open_to_doubt])
    for difference, evidence in open_to_doubt:
        evidence.structure = structure.sign(difference)
        evidence.history = history.sign(difference)
        if evidence.vocabulary or evidence.structure or evidence.history:
            # Small print holds no fact. For the rest it matters only here, and is slow to find.
            evidence.edits_a_fact = not evidence.vocabulary and difference.edits_a_fact
            difference.join_its_list()
    return found


def _has_a_keyword(difference: Difference, rules: Rules) -> bool:
    if not rules.keywords or difference.figures or difference.counts:
        return False
    old, new = map(" ".join, difference.edited)
    return not why_unwanted(ChangeUnit("changed", old, new), rules.keywords, ())


def _worded(difference: Difference, wording: Wording) -> ChangeUnit:
    unit = replace(wording.unit(difference.old, difference.new), spot=difference.spot)
    if numbered := difference.numbered:
        return replace(unit, old=numbered[0], new=numbered[1])
    return unit


def _ignored(difference: Difference, decision: Decision, unit: ChangeUnit | None) -> Ignored:
    is_doubtful, reason = decision.answer == "doubtful", decision.reason or ""
    if unit is None:
        old, new = (block.text if block else None for block in (difference.old, difference.new))
        return Ignored(reason, old, new, spot=difference.spot)
    heading, urls = (unit.heading, unit.urls) if is_doubtful or decision.learned else (None, ())
    return Ignored(
        reason, unit.old, unit.new, is_doubtful, decision.learned, heading, urls, unit.spot
    )
