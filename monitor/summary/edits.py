"""From change units to edits: each sentence or cell that came, went or was rewritten.

A sentence is followed across the whole change, so that one which only moved is no edit, and one
which was reworded elsewhere is a single edit.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rapidfuzz.distance import Prefix

from monitor.content.diff.numbering import split_number
from monitor.content.page import SEPARATOR
from monitor.domain.changes import ChangeUnit
from monitor.summary.cells import changed_cells, name_of, retold, split_label
from monitor.summary.vocabulary import FORCES, kinds_in, likeliest, size, terms
from monitor.text.sentences import clip, sentences, tidy, width
from monitor.text.translation import Translator

_RUN_IN = re.compile(r"([^.:。：,，;；]{2,60})(?:[.:] |[。：])(?=.{30})")
_LONGEST_RUN_IN = 6
_LONG_CLAUSE = 60
# The share of their terms that two sentences need to be one, reworded.
_ALIKE_IN_CLAUSE, _ALIKE_IN_SECTION, _ALIKE_ANYWHERE = 0.25, 0.35, 0.5
_RAREST_TERMS, _MOST_HOLDERS = 5, 8
_MOST_SENTENCES, _LONGEST_SENTENCE = 200, 3000


@dataclass(slots=True, eq=False)
class Edit:
    """`old` is empty for a new text, and `new` for a removed one."""

    old: str
    new: str
    position: int
    """Of its unit, in the change."""
    unit: ChangeUnit
    subject: str = ""
    """The name of its record, or the title that its clause opens with."""
    label: str = ""
    """Its column or field."""
    came_from: int | None = None
    """The position of `old`'s unit, if that is another."""

    @property
    def text(self) -> str:
        return self.new or self.old

    @property
    def order(self) -> tuple[int, int]:
        """Where it stands in the change."""
        whole = self.unit.new if self.new else self.unit.old
        return self.position, (whole or "").find(self.text)

    @property
    def is_record(self) -> bool:
        return self.unit.form != "text" or SEPARATOR in (self.unit.new or self.unit.old or "")

    @property
    def is_whole_item(self) -> bool:
        """A listing's item that came or went."""
        return self.unit.form == "item" and not (self.old and self.new)

    @property
    def is_move(self) -> bool:
        return self.old == self.new and bool(self.unit.moved_from)

    @property
    def gained(self) -> frozenset[str]:
        return terms(self.new) - terms(self.old)

    @property
    def lost(self) -> frozenset[str]:
        return terms(self.old) - terms(self.new)


def find_edits(units: Sequence[tuple[int, ChangeUnit]], t: Translator) -> list[Edit]:
    """In the order of their units. A unit that was only renumbered or laid out anew has none."""
    edits = [edit for position, unit in units for edit in _edits_of(position, unit, t)]
    loose = [e for e in edits if e.unit.form == "text" and not (e.old and e.new)]
    absorbed = set()
    for old, new in _pairs([e for e in loose if e.old], [e for e in loose if e.new]):
        new.old, new.came_from = old.old, None if old.position == new.position else old.position
        absorbed.add(old)
        if new.old == new.new and not _changed_sides(old, new):
            absorbed.add(new)
    return _paired_in_place([edit for edit in edits if edit not in absorbed])


def unnumbered(text: str | None, *, is_heading: bool = False) -> str:
    """Less its clause number. "2.5 GB" has none, though "2.5 Refunds" as a heading has."""
    text = tidy(text)
    if numbered := split_number(text):
        is_decimal = text.removesuffix(numbered.rest).strip()[-1].isdigit()
        rest = numbered.rest
        is_sentence = (
            width(rest) >= _LONG_CLAUSE // 2
            and rest.endswith((".", "。"))
            and not rest[:2].isupper()
        )
        is_clause = (width(rest) >= _LONG_CLAUSE or is_sentence) and not rest[0].islower()
        is_version = is_decimal and not numbered.rest[0].isalpha()
        if (is_heading or is_clause or not is_decimal) and not (
            is_version or numbered.rest.isdigit()
        ):
            return numbered.rest
    return text


def section_of(unit: ChangeUnit) -> str:
    own = (unit.new or unit.old) if unit.form == "heading" else unit.heading
    return unnumbered(own, is_heading=True).rstrip(":：.。* ")


def _edits_of(position: int, unit: ChangeUnit, t: Translator) -> Iterator[Edit]:
    old, new = tidy(unit.old), tidy(unit.new)
    if unit.moved_from and old.startswith(unit.moved_from + SEPARATOR):
        old, new = old.partition(SEPARATOR)[2], new.partition(SEPARATOR)[2] or new
    if old == new:
        yield Edit(told := retold(unit, new, t), told, position, unit)
    elif unit.form == "heading":
        old, new = (unnumbered(side, is_heading=True) for side in (old, new))
        yield from [Edit(old, new, position, unit)] if old != new else []
    elif unit.form == "text" and SEPARATOR not in new + old:
        is_clause = (unnumbered(old), unnumbered(new)) != (old, new)
        old, new = (unnumbered(side, is_heading=is_clause) for side in (old, new))
        yield from _sentence_edits(old, new, position, unit)
    elif old and new:
        name = name_of(unit, old, new)
        for label, was, now in changed_cells(unit, old, new, t):
            for edit in _sentence_edits(was, now, position, unit):
                # A record that was renamed too goes by its new name.
                renamed = tidy(unit.title) if unit.form == "row" and now != unit.title else ""
                edit.subject, edit.label = name or renamed, label or edit.label
                yield edit
    else:
        yield Edit(old and retold(unit, old, t), new and retold(unit, new, t), position, unit)


def _sentence_edits(old: str, new: str, position: int, unit: ChangeUnit) -> Iterator[Edit]:
    label, old, new = split_label(old, new)
    (was_titled, *was), (titled, *now) = _title_and_sentences(old), _title_and_sentences(new)
    subject = titled or was_titled
    if old and new and titled != was_titled:
        # What looked like a title may be a short sentence, and it may be the edit.
        was, now = _sentences(old), _sentences(new)
        subject = titled if was_titled else ""
    gone, come = Counter(was) - Counter(now), Counter(now) - Counter(was)
    if len(gone) == len(come) == 1 and len(old) > _LONGEST_SENTENCE:
        gone, come = (Counter([side]) for side in _around_the_edit(*gone, *come))
    for side, own in ((0, gone), (1, come)):
        for sentence in likeliest(list(filter(None, own)), _MOST_SENTENCES, str):
            sentence = clip(sentence, 2 * _LONGEST_SENTENCE)
            texts = ("", sentence) if side else (sentence, "")
            yield Edit(*texts, position, unit, subject, label)


def _around_the_edit(old: str, new: str) -> tuple[str, str]:
    """Of an endless sentence, the part where it first differs."""
    start = Prefix.similarity(old, new) - _LONGEST_SENTENCE // 2
    if start <= 0:
        return old, new
    start = max(old.find(" ", start, start + 40) + 1, start)
    return f"…{old[start:]}", f"…{new[start:]}"


def _title_and_sentences(text: str) -> list[str]:
    """First the title that the clause opens with, as in "Refunds. We…", or else nothing."""
    title = _RUN_IN.match(text)
    if not (title and _is_title(title)):
        title = None
    return [title[1] if title else "", *_sentences(text[title.end() if title else 0 :])]


def _sentences(text: str) -> list[str]:
    return [part.strip() for part in sentences(text) if part.strip("….·• ")]


def _is_title(opening: re.Match[str]) -> bool:
    text = opening[0]
    has_verb = re.search(r"\b(?:is|are|was|were|has|have|we|you)\b|\d|。", text, re.IGNORECASE)
    is_abbreviation = text.endswith(". ") and len(sentences(f"{text}A")) == 1
    words = opening[1].split()
    is_prose = text.endswith(". ") and sum(word.islower() for word in words if len(word) > 3) > 2
    is_long = size(terms(opening[1])) > _LONGEST_RUN_IN or is_prose
    return not (has_verb or is_abbreviation or is_long or kinds_in(text) & FORCES)


def _pairs(gone: list[Edit], come: list[Edit]) -> Iterator[tuple[Edit, Edit]]:
    """The likest first. To stay linear, only sentences that share a rare term are compared."""
    if not (gone and come):
        return
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for at, edit in enumerate(gone):
        for term in terms(edit.old):
            holders[term].append(at)
    scored = []
    for place, new in enumerate(come):
        shared = sorted((len(holders[term]), term) for term in terms(new.new) if term in holders)
        near = {at for _, term in shared[:_RAREST_TERMS] for at in holders[term][:_MOST_HOLDERS]}
        scored += [(-margin, place, at) for at in near if (margin := _likeness(gone[at], new)) >= 0]
    taken: set[Edit] = set()
    for _, place, at in sorted(scored):
        if taken.isdisjoint((gone[at], come[place])):
            taken.update((gone[at], come[place]))
            yield gone[at], come[place]


def _likeness(old: Edit, new: Edit) -> float:
    """How far it is above what these two need. Short lines are alike by chance."""
    was, now = terms(old.old), terms(new.new)
    share = 2 * len(was & now) / (len(was) + len(now))
    if old.position == new.position:
        return share - _ALIKE_IN_CLAUSE
    if old.old != new.new and size(was & now) < 3:
        return -1
    is_near = section_of(old.unit) == section_of(new.unit)
    return share - (_ALIKE_IN_SECTION if is_near else _ALIKE_ANYWHERE)


def _changed_sides(old: Edit, new: Edit) -> bool:
    """Whether a short line stands under something else now, which may be its whole meaning."""
    places = {(section_of(edit.unit), edit.unit.lead_in) for edit in (old, new)}
    if len(places) == 1 or width(new.new) >= _LONG_CLAUSE:
        return False
    new.unit = replace(new.unit, moved_from=old.unit.lead_in or old.unit.heading or "…")
    return True


def _paired_in_place(edits: list[Edit]) -> list[Edit]:
    """Where a block lost one sentence and gained one, the one replaced the other."""
    by_place: defaultdict[tuple[int, str], list[Edit]] = defaultdict(list)
    for edit in edits:
        if not (edit.old and edit.new):
            by_place[edit.position, edit.label].append(edit)
    replaced = set()
    for loose in by_place.values():
        gone, come = [e for e in loose if e.old], [e for e in loose if e.new]
        for old, new in zip(gone, come, strict=True) if len(gone) == len(come) else ():
            new.old = old.old
            replaced.add(old)
    return [edit for edit in edits if edit not in replaced]
