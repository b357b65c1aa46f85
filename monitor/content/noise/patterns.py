"""What one example teaches, and whether a later difference is like it.

Patterns that hide are narrow and those that report are wide, as a missed change costs more than
a false alert. They are stored as JSON: a new field needs a default, and none may be renamed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from monitor.content.memory import fingerprint
from monitor.content.noise.shapes import (
    Shape,
    Slot,
    clauses,
    fits,
    fixed_clauses,
    has_figures,
    is_anchored,
    is_free,
    keeps_frame,
    kinds_of_fact,
    moves_same_figures,
    room,
    shape_of_edit,
    shape_of_text,
    without_figures,
)
from monitor.content.page import SEPARATOR, width
from monitor.domain.changes import ChangeUnit, Spot
from monitor.text.facts import terms

Taught = Literal["report", "noise", "unlike"]
"""`unlike`: it stands where noise was marked, but is not like what was marked."""
_Form = Literal["edit", "replaced", "field", "presence", "ignored"]
_EXAMPLE, _ALIKE = 300, 60


@dataclass(frozen=True, slots=True)
class Pattern:
    form: _Form
    """`edit` or `replaced`: one block changes. `field`: one count does, in any listing item.
    `presence`: a block comes or goes. `ignored`: a difference is to be reported after all."""
    shape: Shape
    old: str | None
    new: str | None
    """With `old`, the start of the example."""
    heading: str | None = None
    reason: str | None = None
    """For `ignored`, why the example was."""
    trail: tuple[str, ...] = ()
    """Ends in hashes of what the block says now: without its label, and with it.

    Empty while that is not known.
    """
    spot: Spot = ()
    marked: tuple[str, ...] = ()
    """Hashes of the clauses that the reader called noise."""
    on_any_page: bool = False
    """It was taught for a whole site, and has yet to be found on this page."""


def noise_pattern(unit: ChangeUnit) -> Pattern:
    old, new = unit.old or "", unit.new or ""
    is_item = unit.title and (unit.form == "item" or not (unit.form == "row" or unit.columns))
    if not (old and new):
        # Linked items that differ only in a number are different items: "Notice 14", "Notice 15".
        return pattern_of("presence", (old or new,) if is_item else shape_of_text(old or new), unit)
    if is_item and (field := _edited_field(old, new)) and not terms(" ".join(field)):
        shape = shape_of_edit(*field)
        is_count = all(part.kind == "number" for part in shape if isinstance(part, Slot))
        if is_count and is_anchored(shape) and unit.title not in field:
            return pattern_of("field", shape, unit)
    shape = shape_of_edit(old, new)
    return pattern_of("edit" if is_anchored(shape) else "replaced", shape, unit)


def pattern_of(form: _Form, shape: Shape, unit: ChangeUnit) -> Pattern:
    old, new = (text and text[:_EXAMPLE] for text in (unit.old, unit.new))
    trail = trail_of(unit.new or "")
    return Pattern(form, shape, old, new, heading_of(unit), trail=trail, spot=unit.spot)


def trail_of(text: str) -> tuple[str, ...]:
    return fingerprint(_without_label(text)), fingerprint(text)


def _without_label(text: str) -> str:
    """A short value is quoted with the line before it as its label, but not at every check."""
    return text.partition(SEPARATOR)[2] or text


def covers(pattern: Pattern, unit: ChangeUnit) -> bool:
    """Whether its own words show it to be the same noise, wherever it stands under the heading."""
    old, new, shape = unit.old or "", unit.new or "", pattern.shape
    if not is_under(pattern.heading, unit) or bool(old and new) == (pattern.form == "presence"):
        return False
    if pattern.form == "presence":
        return fits(shape, old or new)
    sides = _edited_field(old, new) if pattern.form == "field" else (old, new)
    if sides is None or is_free(shape) or not is_anchored(shape):
        return False
    return all(fits(shape, side) for side in sides)


def likeness(pattern: Pattern, old: str, new: str) -> Taught | None:
    """For a difference of the pattern's own block. None leaves it to be reported."""
    shape = pattern.shape
    if not is_free(shape):
        return "noise" if old and new and moves_same_figures(shape, old, new) else None
    if old and new and _edits_what_stayed(pattern, old, new):
        return None
    was, now = clauses(old), clauses(new)
    come, gone = list(set(now) - set(was)), list(set(was) - set(now))
    examples = [pattern.old or "", pattern.new or ""]
    one, other = (set(clauses(example)) for example in examples)
    moved = sorted(one ^ other if old and new else one | other)
    usual = kinds_of_fact(" ".join(clause for clause in moved if was_marked(pattern, [clause])))
    if was_marked(pattern, come if new else gone):
        return "noise" if kinds_of_fact(" ".join(sorted(gone))) <= usual else "unlike"
    if not keeps_frame(shape, new or old):
        return None
    # Where whole lines took turns, one that stays and is touched up is no longer taking a turn.
    if old and new and are_alike(old, new) and not (is_anchored(shape) or are_alike(*examples)):
        return None
    widest = max(room(shape), (3 if is_anchored(shape) else 6) * max(map(width, examples)))
    is_usual = width(new) <= widest and kinds_of_fact(" ".join(sorted(come))) <= usual
    return "unlike" if is_usual else None


def _edits_what_stayed(pattern: Pattern, old: str, new: str) -> bool:
    """Whether a label, a sentence, a price or a figure changed that in the example did not."""
    if without_figures(old) == without_figures(new) and not has_figures(pattern.shape):
        return True
    stayed = terms(pattern.old or "")
    if stayed and stayed == terms(pattern.new or "") and terms(old) != terms(new):
        return True
    fixed = set(map(without_figures, fixed_clauses(pattern.shape)))
    return any(without_figures(one) in fixed for one in set(clauses(old)) - set(clauses(new)))


def was_marked(pattern: Pattern, found: Sequence[str]) -> bool:
    examples = [*clauses(pattern.old or ""), *clauses(pattern.new or "")]
    marked = pattern.marked or clause_hashes(pattern, examples)
    return bool(found) and set(clause_hashes(pattern, found)) <= set(marked)


def clause_hashes(pattern: Pattern, found: Iterable[str]) -> tuple[str, ...]:
    """Figures count, unless they moved in the example."""
    keys = map(without_figures, found) if has_figures(pattern.shape) else found
    return tuple(dict.fromkeys(map(fingerprint, keys)))


def wants(pattern: Pattern, unit: ChangeUnit, *reasons: str | None) -> bool:
    """Whether "Always report this" asks for a difference: in its spot, or of its kind anywhere."""
    if unit.old == unit.new and pattern.old != pattern.new:
        return False  # It only moved, or changed its markup.
    texts = [text for text in (unit.old, unit.new) if text]
    texts += [_without_label(text) for text in texts if SEPARATOR in text]
    if share_a_place(pattern.spot, unit.spot):
        return True
    if is_anchored(pattern.shape) and any(fits(pattern.shape, text) for text in texts):
        return True
    given = {one for reason in reasons if reason for one in reason.split(", ")}
    has_its_reason = not given.isdisjoint((pattern.reason or "").split(", "))
    if has_its_reason and not (pattern.old and pattern.new):
        return (not unit.old, not unit.new) == (not pattern.old, not pattern.new)
    # A pattern that knows no spot has only its words to go by, as the reason may be another now.
    is_eligible = has_its_reason or (bool(given) and not pattern.spot)
    return is_eligible and any(are_alike(pattern.new or pattern.old or "", text) for text in texts)


def are_alike(one: str, other: str) -> bool:
    from rapidfuzz.fuzz import ratio

    return ratio(without_figures(one[:_EXAMPLE]), without_figures(other[:_EXAMPLE])) >= _ALIKE


def share_a_place(one: Spot, other: Spot) -> bool:
    return not set(one).isdisjoint(other)


def is_under(heading: str | None, unit: ChangeUnit) -> bool:
    """A stored pattern may know a CSV's header row as its heading."""
    if heading and unit.columns and not heading_of(unit):
        names = SEPARATOR.join(unit.columns)
        return f"{heading}{SEPARATOR}".startswith(names + SEPARATOR)
    return heading in (heading_of(unit), unit.heading)


def heading_of(unit: ChangeUnit) -> str | None:
    """The heading that the markup names. An implied one is a guess, and may be the noise itself."""
    return unit.heading if unit.marked_heading is None else unit.marked_heading or None


def _edited_field(old: str, new: str) -> tuple[str, str] | None:
    """If the two differ in just one field, that field of each."""
    was, now = old.split(SEPARATOR), new.split(SEPARATOR)
    edited = [pair for pair in zip(was, now, strict=False) if pair[0] != pair[1]]
    return edited[0] if len(was) == len(now) > 1 and len(edited) == 1 else None
