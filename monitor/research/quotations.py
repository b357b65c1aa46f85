"""A recorded change as evidence: the edits that bear on a subject, or else its brief."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from monitor.domain.changes import page_notice
from monitor.domain.evidence import Evidence
from monitor.history.matches import labels_of, unit_text
from monitor.history.search import titled
from monitor.research.excerpts import coverage
from monitor.research.relevance import BESIDE, ENOUGH, IN_PLACE, Relevance
from monitor.research.subject import DIRECTIONS, OF_CHANGES, Subject, Term
from monitor.store.changes import Change
from monitor.summary.brief import quoted
from monitor.summary.edits import Edit, find_edits
from monitor.summary.excerpts import Span, differences, excerpt
from monitor.summary.quoting import place_of, quote
from monitor.summary.stories import Story, find_stories
from monitor.summary.weighing import NEWS, Scales, Weight
from monitor.text.sentences import width
from monitor.text.terms import content_terms, fold, index_terms
from monitor.text.translation import N_, Translator

_IN_SENTENCE, _SHARE_OF_BEST = 0.92, 0.85
# What sets apart two edits that hold the same words.
_AS_ASKED, _MATTERS, _TRIFLE, _NOT_AS_ASKED = 0.04, 0.03, 0.12, 0.25
_MOST_READ, _ROOM = 500, 360
_NOTICES = {
    "page_added": N_(" (new page)"),
    "page_gone": N_(" (page gone)"),
    "page_back": N_(" (page back)"),
}


class Searched(NamedTuple):
    """A change, with all that it can be found by, folded."""

    change: Change
    label: str
    texts: list[str]
    """One for each unit."""

    @classmethod
    def of(cls, change: Change) -> "Searched":
        units = enumerate(change.units)
        texts = [f"{fold(unit_text(unit))}\n{_written(change, at)}" for at, unit in units]
        return cls(change, fold(" ".join(labels_of(change.source))), texts)


class Bearing(NamedTuple):
    """An edit that bears on a subject."""

    edit: Edit
    score: float
    rank: float
    """The score, with a little for how much the edit matters."""
    words: str
    """Folded, with those of its place."""


def change_evidence(change: Change, lines: Sequence[str], t: Translator) -> Evidence:
    # Only the first links are shown to a model, so those of what is quoted lead.
    said = set(index_terms("\n".join(lines)))
    linked = {unit: content_terms(unit.new or unit.old or "") for unit in change.units if unit.urls}
    nearest = sorted(linked, key=lambda unit: -len(linked[unit] & said) / (len(linked[unit]) or 1))
    links = tuple(dict.fromkeys(url for unit in nearest for url in unit.urls))
    # In the title, as a quotation might pass for what the page says now.
    notice = t.if_known(_NOTICES.get(page_notice(change.notices) or "", ""))
    title = titled(change.source.name, change.source.title)
    return Evidence(
        title + notice,
        change.source.url or next(iter(links), ""),
        "\n".join(lines),
        change.at.astimezone(t.zone),
        links,
        change.id,
        change.source.name,
        brief=tuple(change.summary.response.key_points) if change.summary else (),
        name=page_label(change.source.name, title, is_of_a_site=bool(change.source.site)) + notice,
    )


def page_label(name: str, title: str, *, is_of_a_site: bool) -> str:
    """A subscription's name is enough, unless it is a URL or covers many pages."""
    return title if is_of_a_site or "://" in name else name


def brief_of(change: Change, t: Translator) -> list[str]:
    """Its headlines. Quoted ones are made again, if they are not in the reader's language."""
    summary = change.summary
    if summary is None or (summary.response.method == "extract" and summary.language != t.language):
        return [point.headline for point in quoted(find_stories(change.units, t), t)]
    return summary.response.key_points or [summary.response.verdict]


def best_unit(subject: Subject, searched: Searched) -> float:
    """A quick look at how well any of its edits may bear on the subject."""
    if sum(term.is_required for term in subject.terms) > 1:
        # Only the whole page shows whether they are rows, of which any will do.
        subject = replace(
            subject, terms=tuple(replace(t, is_required=False) for t in subject.terms)
        )
    relevance = Relevance(subject, searched.label, "\n".join(searched.texts))
    touched = filter(relevance.is_touched_by, searched.texts)
    return max((relevance.score((one, 1)) * relevance.closeness(one) for one in touched), default=0)


def relevance_of(subject: Subject, searched: Searched, page: str) -> Relevance:
    """`page` is its page's text, as of today."""
    is_listing = all(unit.form == "item" for unit in searched.change.units)
    lines = dict.fromkeys("\n".join([fold(page), *searched.texts]).splitlines())
    return Relevance(subject, searched.label, "\n".join(lines), is_listing=is_listing)


def edits_on(
    relevance: Relevance, searched: Searched, hints: frozenset[str], t: Translator, least: float
) -> list[Bearing]:
    """Best first."""
    change, texts = searched.change, searched.texts
    touched = {at for at, text in enumerate(texts) if relevance.is_touched_by(text)}
    # A sentence that only moved is no edit, which takes the other units to see.
    read = range(len(texts)) if len(texts) <= _MOST_READ else sorted(touched)[:_MOST_READ]
    edits = find_edits([(at, change.units[at]) for at in read], t) if touched else []
    scales, found = Scales(edits), []
    for edit in (one for one in edits if {one.position, one.came_from} & touched):
        said = fold(f"{edit.old}\n{edit.new}")
        place = f"{fold(_place(edit))}\n{_written(change, edit.position)}"
        words = f"{said}\n{place}"
        if not relevance.is_touched_by(words) or _is_in_another_cell(edit, relevance, words):
            continue
        fields = [(said, _IN_SENTENCE), (place, IN_PLACE), (texts[edit.position], BESIDE)]
        if relevance.score(*fields) >= least * _IN_SENTENCE:
            score = relevance.score((fold(_edited(edit)), 1), *fields)
            gain = _gain(edit, scales.weigh(edit).value, hints)
            found.append(
                Bearing(edit, score, score * relevance.closeness(said) * (1 + gain), words)
            )
    found.sort(key=lambda one: (one.score < ENOUGH, -one.rank))
    return [one for one in found if one.rank >= found[0].rank * _SHARE_OF_BEST]


def _is_in_another_cell(edit: Edit, relevance: Relevance, words: str) -> bool:
    """A row's price has not changed when its storage has. `words` are the edit's own."""
    if not (edit.is_record and edit.old and edit.new):
        return False
    columns = fold("\n".join(edit.unit.columns[1:]))
    asked = [one for one in relevance.telling if one.kind == "price" or one.share_of(columns)]
    return bool(asked) and not any(term.share_of(words) for term in asked)


def _gain(edit: Edit, weight: float, hints: frozenset[str]) -> float:
    kind = "added" if not edit.old else "removed" if not edit.new else None
    gain = _MATTERS * min(weight, 2) + _AS_ASKED * (kind in hints)
    has_scrolled_off = edit.is_whole_item and kind == "removed" and kind not in hints
    if weight < NEWS / 4 or has_scrolled_off:
        gain -= _TRIFLE
    return gain - _NOT_AS_ASKED * _is_not_as_asked(edit, kind, hints)


def _is_not_as_asked(edit: Edit, kind: str | None, hints: frozenset[str]) -> bool:
    """Such as a rise, for "What got cheaper?". It answers only if nothing else does."""
    if hints & DIRECTIONS:
        direction = _direction(edit)
        return direction not in hints and (edit.is_record or direction is not None)
    return edit.is_record and "change" not in hints and bool(hints & OF_CHANGES) and not kind


def _direction(edit: Edit) -> str | None:
    """Of the first number that differs."""
    was, now = (map(float, re.findall(r"\d+(?:\.\d+)?", fold(one))) for one in (edit.old, edit.new))
    pairs = zip(was, now, strict=False)
    return next(("rise" if new > old else "fall" for old, new in pairs if old != new), None)


def removals(change: Change, t: Translator) -> list[str]:
    """What it took away."""
    if page_notice(change.notices):
        return brief_of(change, t) if "page_gone" in change.notices else []
    edits = find_edits(list(enumerate(change.units))[:_MOST_READ], t)
    return [_as_in_a_brief(edit, _ROOM, t) for edit in edits if not edit.new]


def quotation(edit: Edit, relevance: Relevance, t: Translator) -> str:
    """As a brief would tell it, unless that leaves out the words that were asked about."""
    told = _as_in_a_brief(edit, _ROOM, t)
    cut = relevance.lacking(fold(told))
    if edit.old and edit.new and edit.old != edit.new:
        for one in differences(edit.old, edit.new):
            was, now = _focus(cut, edit.old, one.old), _focus(cut, edit.new, one.new)
            if was or now:
                old = excerpt(edit.old, _ROOM * 2 // 3, was or one.old)
                new = excerpt(edit.new, _ROOM * 2 // 3, now or one.new)
                text = t.gettext("now “{text}” Before: “{old}”", text=new, old=old)
                return t.labelled(place, text) if (place := place_of(edit)) else text
    elif edit.old != edit.new and (focus := _focus(cut, edit.text, (0, len(edit.text)))):
        text, unit = excerpt(edit.text, _ROOM, focus), replace(edit.unit, title=None, form="text")
        part = replace(edit, old=edit.old and text, new=edit.new and text, unit=unit)
        return _as_in_a_brief(part, 2 * _ROOM, t)
    return told


def edits_within(change: Change, terms: Sequence[str], room: int, t: Translator) -> list[str]:
    """In the page's order. If not all fit, those with `terms` are kept, and then the weightiest."""
    edits = [edit for story in find_stories(change.units, t) for edit in story.edits]
    edits.sort(key=lambda edit: -coverage(terms, f"{_place(edit)}\n{edit.old}\n{edit.new}"))
    kept = []
    for edit in edits:
        line = _as_in_a_brief(edit, 2 * _ROOM, t)
        if (room := room - width(line) - 1) < 0:
            break
        kept.append((edit.position, (edit.unit.new or edit.unit.old or "").find(edit.text), line))
    left = len(edits) - len(kept)
    return [line for *_, line in sorted(kept)] + [t.gettext("and {n:,} more", n=left)] * bool(left)


def _as_in_a_brief(edit: Edit, room: int, t: Translator) -> str:
    return quote(Story("clause", (edit,), (edit.position,), 0, (Weight(0),)), room, t)[1]


def _focus(terms: Sequence[Term], text: str, within: Span) -> Span | None:
    spans = filter(None, (term.span_in(text[slice(*within)]) for term in terms))
    return next(((within[0] + start, within[0] + end) for start, end in spans), None)


def _edited(edit: Edit) -> str:
    """The words that came or went."""
    if not (edit.old and edit.new):
        return edit.text
    found = differences(edit.old, edit.new)
    return "\n".join(f"{edit.old[slice(*one.old)]}\n{edit.new[slice(*one.new)]}" for one in found)


def _place(edit: Edit) -> str:
    unit = edit.unit
    place = (*unit.sections[-1:], unit.heading, unit.lead_in, unit.title, unit.moved_from)
    return "\n".join(filter(None, [*place, *unit.columns[:1], edit.subject, edit.label]))


def _written(change: Change, position: int) -> str:
    """What a model wrote of this unit, perhaps in other words or another language."""
    if change.summary is None or change.summary.response.method == "extract":
        return ""
    said = change.summary.response
    points = zip(change.summary.sources, said.key_points, said.content, strict=False)
    own = (
        f"{headline}\n{text}"
        for source, headline, text in points
        if source.kind != "rest" and not source.extracted and position in source.units
    )
    return fold("\n".join(own))
