"""The history as evidence for a question: recorded changes, and pages as they stood."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from monitor.domain.evidence import Evidence
from monitor.domain.summary import IMPORTANCES
from monitor.history.archive import versions_at, why_missing
from monitor.history.matches import labels_of
from monitor.history.search import snapshot_text
from monitor.research.excerpts import excerpt
from monitor.research.inquiry import Inquiry
from monitor.research.passages import passages, passages_on
from monitor.research.quotations import (
    best_unit,
    brief_of,
    change_evidence,
    edits_on,
    quotation,
    relevance_of,
)
from monitor.research.relevance import ENOUGH, Relevance
from monitor.research.subject import Term
from monitor.runtime.runtime import Runtime
from monitor.store import inbox
from monitor.store.changes import Change
from monitor.store.database import Transaction
from monitor.store.page_texts import Baseline, PageText, PageTexts
from monitor.store.search import Indexed, Scope, SearchIndex
from monitor.text.sentences import clip
from monitor.text.terms import fold, query_terms
from monitor.text.translation import Translator

MOST_COUNTED = 1000

_ROWS_PER_TERM, _COMPARED, _CHANGES_READ, _PAGES_READ = 200, 60, 20, 8
# A model can tell what bears on a question from what only shares a word with it.
_WORTH_READING, _SHOWN_TO_A_MODEL = 0.3, 8000
_SHARE_OF_BEST, _ALIKE, _BY_LABEL, _LONGEST_LINE = 0.85, 0.06, 0.7, 500


@dataclass
class Recalled:
    evidence: list[Evidence] = field(default_factory=list)
    """Best first. Each line of a text is one quotation."""
    unsure: list[Evidence] = field(default_factory=list)
    """Of the right pages and time, but without enough of the question's words."""
    total: int | None = None
    """How many changes there were, if all were asked for."""
    lacking: list[str] = field(default_factory=list)
    """The question's words that the best piece does not have."""
    gaps: list[str] = field(default_factory=list)
    """Why a page cannot be shown as it stood."""


class _Found(NamedTuple):
    score: float
    is_sure: bool
    evidence: Evidence
    lacking: Sequence[Term] = ()


def recall(
    runtime: Runtime, inquiry: Inquiry, t: Translator, *, count: int, lines: int
) -> Recalled:
    """At most `count` pieces, of `lines` quotations each."""
    recalled, wants = Recalled(), inquiry.wants
    if inquiry.pages is not None and not inquiry.pages:
        return recalled
    if not inquiry.subject.terms and (wants != "text" or _is_too_wide(runtime, inquiry)):
        changes, recalled.total = _overview(runtime, inquiry, count)
        recalled.evidence = [change_evidence(one, brief_of(one, t)[:lines], t) for one in changes]
        return recalled
    changed = (
        [] if wants == "text" and not inquiry.period.since else _changes(runtime, inquiry, t, lines)
    )
    pages = [] if wants == "changes" else _pages(runtime, inquiry, t, recalled.gaps, _PAGES_READ)
    said = [one for page in pages if (one := _said(inquiry, page, t, lines))]
    # Unless it asks what holds, a question is more likely about what is new.
    hints = inquiry.subject.hints
    groups = [[*changed, *said]] if "state" in hints and "anew" not in hints else [changed, said]
    found = [
        one for own in ([said, changed] if wants == "text" else groups) for one in _ranked(own)
    ]
    answers = [one for one in found if one.is_sure]
    recalled.lacking = [
        term.typed
        for one in answers[:1]
        for term in one.lacking
        if term.kind != "light" and not term.pairs
    ]
    best = max((one.score for one in answers[:1]), default=math.inf)
    for one in found:
        is_answer = one.is_sure and one.score >= best * _SHARE_OF_BEST
        (recalled.evidence if is_answer else recalled.unsure).append(one.evidence)
    recalled.evidence, recalled.unsure = recalled.evidence[:count], recalled.unsure[:count]
    return recalled


def pages_about(
    runtime: Runtime, inquiry: Inquiry, t: Translator, gaps: list[str], count: int
) -> list[Evidence]:
    """The pages that bear most on the subject, as they stood at the period's end.

    `gaps` is told of those that were asked for, and have no capture of that time.
    """
    terms = [term for one in inquiry.subject.terms for term in query_terms(" ".join(one.spellings))]
    found = []
    for page in _pages(runtime, inquiry, t, gaps, count):
        text = excerpt(page.text, terms, _SHOWN_TO_A_MODEL) if runtime.gateway else page.text
        found.append(replace(page_evidence(page, t), text=text))
    return found


def _pages(
    runtime: Runtime, inquiry: Inquiry, t: Translator, gaps: list[str], count: int
) -> list[PageText]:
    scope, moment = Scope(subscriptions=inquiry.scope.subscriptions), inquiry.period.until
    with runtime.database.read() as tx:
        rows = _candidates(tx, "page_texts", inquiry, scope)
        pages = sorted(
            tx.of(PageTexts).by_ids(rows).values(), key=lambda page: -_merit(inquiry, page)
        )
        ids = [page.subscription_id for page in pages if page.subscription_id]
        if moment is not None:
            # What a page no longer says is in its changes.
            later = _candidates(tx, "changes", inquiry, replace(scope, since=moment))[: count // 2]
            ids[count // 2 : count // 2] = [one.subscription_id for one in tx.changes.by_ids(later)]
        states = {state.id: state for state in tx.subscriptions.by_ids(list(set(ids)))}
    if moment is None or moment >= runtime.clock.now():
        gone = {state.id for state in states.values() if state.standing in ("gone", "site")}
        return [page for page in pages if page.subscription_id not in gone][:count]
    found: list[PageText] = []
    for version in versions_at(runtime, [states[one] for one in dict.fromkeys(ids)], moment):
        page = version.page
        if version.capture_id is None:
            gaps += [t.labelled(page.name, why_missing(version, t))] * bool(inquiry.pages)
        elif len(found) < count and version.earlier:
            taken = Baseline(page.id, page.name, page.url, version.earlier.taken_at)
            found += filter(None, [snapshot_text(runtime, version.capture_id, taken)])
    return found


def page_evidence(page: PageText, t: Translator) -> Evidence:
    at = page.read_at.astimezone(t.zone)
    return Evidence(page.title, page.url, page.text, at, snapshot_id=page.snapshot_id)


def _is_too_wide(runtime: Runtime, inquiry: Inquiry) -> bool:
    """Whether "it" could be any of many pages."""
    return len(inquiry.pages or runtime.catalog.entries) > _PAGES_READ


def _overview(runtime: Runtime, inquiry: Inquiry, count: int) -> tuple[list[Change], int]:
    period, hints = inquiry.period, inquiry.subject.hints
    names = inquiry.pages and list(inquiry.pages.values())
    scope = inbox.Scope(names=names or None, since=period.since, until=period.until)
    scope = replace(scope, importances=["high"]) if "important" in hints else scope
    with runtime.database.read() as tx:
        listed = tx.of(inbox.Inbox)
        every = ids = listed.ids(scope, MOST_COUNTED + 1)
        if inquiry.is_by_importance:
            levels = (replace(scope, importances=[level]) for level in IMPORTANCES[::-1])
            ids = [one for level in levels for one in listed.ids(level, count)]
        changes = {one.id: one for one in tx.changes.by_ids(ids[:count])}
    return [changes[one] for one in ids[:count] if one in changes], len(every)


def _changes(runtime: Runtime, inquiry: Inquiry, t: Translator, lines: int) -> list[_Found]:
    subject = inquiry.subject
    with runtime.database.read() as tx:
        changes = tx.changes.by_ids(_candidates(tx, "changes", inquiry, inquiry.scope))
        labels = {one.id: fold(" ".join(labels_of(one.source))) for one in changes}
        promise = {one.id: best_unit(subject, one, labels[one.id]) for one in changes}
        promise |= {
            one.id: promise[one.id] + 1 for one in changes if one.subscription_id in inquiry.owned
        }
        changes.sort(key=lambda one: (promise[one.id] // _ALIKE, one.at), reverse=True)
        del changes[_CHANGES_READ:]
        pages = {one.subscription_id for one in changes}
        texts = {one: page.text for one in pages if (page := tx.of(PageTexts).of_subscription(one))}
    found = []
    for change in changes:
        relevance = relevance_of(
            subject, change, labels[change.id], texts.get(change.subscription_id, "")
        )
        edits = edits_on(relevance, change, subject.hints, t, _WORTH_READING)
        is_meant = relevance.is_of_the_whole_page or (
            inquiry.pages is not None and subject.is_vague
        )
        if edits and (edits[0].score >= ENOUGH or not is_meant):
            told = dict.fromkeys(quotation(one.edit, relevance, t) for one in edits[:lines])
            lacking = relevance.lacking("\n".join(one.words for one in edits[:lines]))
            evidence = change_evidence(change, list(told), t)
            found.append(_Found(edits[0].rank, edits[0].score >= ENOUGH, evidence, lacking))
        elif is_meant or inquiry.pages:
            evidence = change_evidence(change, brief_of(change, t)[:lines], t)
            found.append(_Found(_BY_LABEL * is_meant, is_meant, evidence))
    return found


def _said(inquiry: Inquiry, page: PageText, t: Translator, lines: int) -> _Found | None:
    """What it says on the subject, or else how it begins."""
    relevance = Relevance(inquiry.subject, fold(page.title), fold(page.text))
    found = passages_on(relevance, page.text, _WORTH_READING)[:lines]
    score, rank = found[0][1:] if found else (float(not inquiry.subject.terms),) * 2
    opening = islice(passages(page.text), lines * bool(inquiry.pages or score))
    shown = [one.passage for one in found] or opening
    text = "\n".join(clip(one.told(relevance), _LONGEST_LINE) for one in shown)
    evidence, lacking = replace(page_evidence(page, t), text=text), relevance.lacking(fold(text))
    return _Found(rank, score >= ENOUGH, evidence, lacking) if text else None


def _ranked(found: list[_Found]) -> list[_Found]:
    """Of those that answer about as well, changes come first, and then the newest."""
    best = max((one.score for one in found), default=0)

    def rank(one: _Found) -> tuple[bool, int, bool, float]:
        at = one.evidence.at
        return (
            not one.is_sure,
            int((best - one.score) / _ALIKE),
            one.evidence.change_id is None,
            -at.timestamp() if at else 0,
        )

    return sorted(found, key=rank)


def _merit(inquiry: Inquiry, page: PageText) -> float:
    """Many pages hold every term somewhere. The best have them in one line."""
    text = fold(page.text)
    relevance = Relevance(inquiry.subject, fold(page.title), text)
    lines = filter(relevance.is_touched_by, text.splitlines())
    return max((relevance.score((line, 1)) for line in lines), default=0)


def _candidates(tx: Transaction, kind: Indexed, inquiry: Inquiry, scope: Scope) -> list[int]:
    """The rows that are worth reading, the likeliest first. Rarer terms count more.

    Ranking in the database would score every row that has a common word. Here each term gives
    only its newest rows, and older ones are reached by asking for the rarest terms together.
    """
    index, terms = tx.of(SearchIndex), inquiry.subject.terms
    newest = {term: index.find(kind, [term.index_terms], scope, _ROWS_PER_TERM) for term in terms}
    weights = {term: term.weight * _rarity(rows) for term, rows in newest.items() if rows}
    scores: dict[int, float] = {}
    for term, weight in weights.items():
        scores |= {row: scores.get(row, 0) + weight for row in newest[term]}
    if any(len(rows) == _ROWS_PER_TERM for rows in newest.values()):
        rarest = sorted(weights, key=lambda term: -weights[term])
        for some in (rarest[:size] for size in {len(rarest), len(rarest) - 1, 2} - {0, 1}):
            for row in index.find(kind, [term.index_terms for term in some], scope, _COMPARED):
                scores[row] = max(scores.get(row, 0), sum(weights[term] for term in some))
    rows = sorted(scores, key=lambda row: (scores[row], row), reverse=True)[:_COMPARED]
    for phrase in (term.pairs for term in terms if term.pairs[1:]):
        rows += index.find(kind, [[phrase]], scope, _CHANGES_READ)
    # The index knows neither amounts of money nor whose a page is.
    if kind == "changes" and any(term.kind == "price" for term in terms):
        rows += index.find(kind, [], scope, _ROWS_PER_TERM)
    if scope.subscriptions or not terms:
        rows += index.find(kind, [], scope, _CHANGES_READ)
    elif inquiry.owned:
        rows += index.find(kind, [], replace(scope, subscriptions=inquiry.owned), _CHANGES_READ)
    return list(dict.fromkeys(rows))


def _rarity(newest: Sequence[int]) -> float:
    """Where a term's rows were cut short, their spread tells how common it is."""
    if len(newest) == _ROWS_PER_TERM:
        return min(1 + math.log((newest[0] - newest[-1] + 1) / len(newest)) / 4, 2.0)
    return 2 + math.log(_ROWS_PER_TERM / len(newest)) / 4
