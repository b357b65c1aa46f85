"""The history as evidence for a question: recorded changes, and pages as they stood."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from itertools import islice
from typing import NamedTuple

from monitor.domain.evidence import Evidence
from monitor.history import inbox
from monitor.history.archive import versions_at, why_missing
from monitor.history.period import ALWAYS
from monitor.history.search import snapshot_text
from monitor.research.excerpts import excerpt
from monitor.research.inquiry import Inquiry
from monitor.research.passages import passages, passages_on
from monitor.research.quotations import (
    Searched,
    best_unit,
    brief_of,
    change_evidence,
    edits_on,
    page_label,
    quotation,
    relevance_of,
    removals,
)
from monitor.research.relevance import ENOUGH, Relevance
from monitor.research.subject import OF_CHANGES, Term
from monitor.runtime.runtime import Runtime
from monitor.store.changes import Change
from monitor.store.database import Transaction
from monitor.store.page_texts import Baseline, PageText, PageTexts
from monitor.store.search import Indexed, Scope, SearchIndex
from monitor.text.sentences import clip
from monitor.text.terms import fold, query_terms
from monitor.text.translation import Translator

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
    recalled, subject = Recalled(), inquiry.subject
    has_no_words = not (subject.terms or subject.hints or inquiry.pages or inquiry.period != ALWAYS)
    if inquiry.pages == {} or has_no_words:
        return recalled
    if _is_for_all_changes(runtime, inquiry):
        if inquiry.wants == "text":
            recalled.gaps.append(t.gettext("To see what a page said, name it in the question."))
        changes, recalled.total = _overview(runtime, inquiry, count)
        recalled.evidence = [change_evidence(one, brief_of(one, t)[:lines], t) for one in changes]
        return recalled
    found = _found(runtime, inquiry, t, recalled.gaps, lines)
    best = next((one for one in found if one.is_sure), None)
    for one in found:
        is_answer = best and one.is_sure and one.score >= best.score * _SHARE_OF_BEST
        (recalled.evidence if is_answer else recalled.unsure).append(one.evidence)
    del recalled.evidence[count:], recalled.unsure[count:]
    if best:
        recalled.lacking = [term.typed for term in best.lacking if _is_worth_naming(term)]
    return recalled


def _is_for_all_changes(runtime: Runtime, inquiry: Inquiry) -> bool:
    if inquiry.subject.terms or "removed" in inquiry.subject.hints:
        return False
    # In "What does it say?", "it" cannot be any of many pages.
    return inquiry.wants != "text" or len(inquiry.pages or runtime.catalog.entries) > _PAGES_READ


def _is_complete(found: _Found) -> bool:
    return all(term.kind == "light" or term.is_aside for term in found.lacking)


def _is_worth_naming(term: Term) -> bool:
    """Unlisted Chinese may be pieces of several words."""
    return term.kind != "light" and not term.is_aside and len(term.pairs) <= 1


def _found(
    runtime: Runtime, inquiry: Inquiry, t: Translator, gaps: list[str], lines: int
) -> list[_Found]:
    """Edits and passages, in the order in which they answer."""
    wants, hints, changed, said = inquiry.wants, inquiry.subject.hints, [], []
    if wants != "text" or inquiry.period.since:
        changed = _ranked(_changes(runtime, inquiry, t, lines))
    is_told = inquiry.asks_what_happened and any(one.is_sure for one in changed)
    if wants != "changes" and not is_told:
        pages = _pages(runtime, inquiry, t, gaps, _PAGES_READ)
        found = ((page, _said(inquiry, page, t, lines)) for page in pages)
        said = _ranked([_named(runtime, page, one, t) for page, one in found if one])
    if inquiry.asks_what_happened:
        said = [one._replace(is_sure=one.is_sure and _is_complete(one)) for one in said]
    if wants == "text":
        if inquiry.period == ALWAYS and not any(one.is_sure for one in said):
            # What a page no longer says is in its changes.
            changed = [
                one for one in _ranked(_changes(runtime, inquiry, t, lines)) if not one.lacking
            ]
        return said + changed
    if "state" in hints and "anew" not in hints:
        return _ranked(said + changed, pages_first=True)
    # Unless it asks what holds, a question is more likely about what is new.
    return changed + said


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
        found.append(replace(page_evidence(page, t.zone), text=text))
    return found


def _pages(
    runtime: Runtime, inquiry: Inquiry, t: Translator, gaps: list[str], count: int
) -> list[PageText]:
    """The likeliest first, as they stood at the period's end."""
    scope, moment = Scope(subscriptions=inquiry.scope.subscriptions), inquiry.period.until
    with runtime.database.read() as tx:
        pages = list(
            tx.of(PageTexts).by_ids(_candidates(tx, "page_texts", inquiry, scope)).values()
        )
        merits = {page: _merit(inquiry, page) for page in pages}
        pages.sort(key=lambda page: -merits[page])
        ids = [page.subscription_id for page in pages if page.subscription_id]
        if moment is not None:
            # What a page no longer says is in its changes.
            later = _candidates(tx, "changes", inquiry, replace(scope, since=moment))[: count // 2]
            ids[count // 2 : count // 2] = [one.subscription_id for one in tx.changes.by_ids(later)]
        states = {state.id: state for state in tx.subscriptions.by_ids(list(set(ids)))}
    if moment is None or moment >= runtime.clock.now():
        gone = {state.id for state in states.values() if state.standing in ("gone", "site")}
        return [page for page in pages if page.subscription_id not in gone][:count]
    # The reader is told of a missing capture only where it might have answered.
    likeliest = [page.subscription_id for page in pages[:1] if merits[page] >= ENOUGH]
    found: list[PageText] = []
    for version in versions_at(runtime, [states[one] for one in dict.fromkeys(ids)], moment):
        state = version.page
        if version.capture_id is None:
            if state.id in likeliest or (inquiry.pages and not state.site_id):
                name = state.url if state.site_id else state.name
                gaps.append(t.labelled(name, why_missing(version, t)))
        elif len(found) < count and version.earlier:
            taken = Baseline(state.id, state.name, state.url, version.earlier.taken_at)
            found += filter(None, [snapshot_text(runtime, version.capture_id, taken)])
    return found


def page_evidence(page: PageText, zone: tzinfo) -> Evidence:
    at = page.read_at.astimezone(zone)
    return Evidence(page.title, page.url, page.text, at, snapshot_id=page.snapshot_id)


def _overview(runtime: Runtime, inquiry: Inquiry, count: int) -> tuple[list[Change], int]:
    """The first changes as the inbox would list them, and how many there are."""
    only = inbox.InboxFilter(
        names=tuple((inquiry.pages or {}).values()),
        period=inquiry.period,
        min_importance="high" if "important" in inquiry.subject.hints else "low",
    )
    sort: inbox.Sort = "importance" if inquiry.is_by_importance else "newest"
    ids = [item.id for item in inbox.list_changes(runtime, only, sort=sort, limit=count).items]
    with runtime.database.read() as tx:
        changes = sorted(tx.changes.by_ids(ids), key=lambda one: ids.index(one.id))
    return changes, inbox.count_changes(runtime, only)


def _changes(runtime: Runtime, inquiry: Inquiry, t: Translator, lines: int) -> list[_Found]:
    def promise(one: Searched) -> tuple[float, datetime]:
        is_owned = one.change.subscription_id in inquiry.owned
        return (best_unit(inquiry.subject, one) + is_owned) // _ALIKE, one.change.at

    with runtime.database.read() as tx:
        changes = tx.changes.by_ids(_candidates(tx, "changes", inquiry, inquiry.scope))
        best = sorted(map(Searched.of, changes), key=promise, reverse=True)[:_CHANGES_READ]
        pages = {one.change.subscription_id for one in best}
        texts = {one: page.text for one in pages if (page := tx.of(PageTexts).of_subscription(one))}
    found = (
        _edited(inquiry, one, texts.get(one.change.subscription_id, ""), t, lines) for one in best
    )
    return list(filter(None, found))


def _edited(
    inquiry: Inquiry, searched: Searched, page: str, t: Translator, lines: int
) -> _Found | None:
    """Its edits on the subject, or else its brief."""
    subject, change = inquiry.subject, searched.change
    relevance = relevance_of(subject, searched, page)
    edits = edits_on(relevance, searched, subject.hints, t, _WORTH_READING)[:lines]
    # The question asks for any change of this page.
    is_meant = relevance.is_of_the_whole_page or not subject.terms
    is_meant |= inquiry.pages is not None and subject.is_vague
    if edits and (edits[0].score >= ENOUGH or not is_meant):
        told = dict.fromkeys(quotation(one.edit, relevance, t) for one in edits)
        lacking = relevance.lacking("\n".join(one.words for one in edits))
        evidence = change_evidence(change, list(told), t)
        return _Found(edits[0].rank, edits[0].score >= ENOUGH, evidence, lacking)
    if not (is_meant or inquiry.pages):
        return None
    is_for_removals = is_meant and subject.hints & OF_CHANGES == {"removed"}
    brief = removals(change, t) if is_for_removals else brief_of(change, t)
    evidence = change_evidence(change, brief[:lines], t)
    return _Found(_BY_LABEL * is_meant, is_meant, evidence) if brief else None


def _said(inquiry: Inquiry, page: PageText, t: Translator, lines: int) -> _Found | None:
    """What it says on the subject, or else how it begins."""
    relevance = Relevance(inquiry.subject, fold(page.title), fold(page.text))
    found = passages_on(relevance, page.text, _WORTH_READING)[:lines]
    if found:
        score, rank, shown = found[0].score, found[0].rank, [one.passage for one in found]
    elif inquiry.pages or not inquiry.subject.terms:
        score = rank = 0 if inquiry.subject.terms else 1
        shown = list(islice(passages(page.text), lines))
    else:
        return None
    text = "\n".join(clip(one.told(relevance), _LONGEST_LINE) for one in shown)
    evidence, lacking = (
        replace(page_evidence(page, t.zone), text=text),
        relevance.lacking(fold(text)),
    )
    return _Found(rank, score >= ENOUGH, evidence, lacking) if text else None


def _named(runtime: Runtime, page: PageText, found: _Found, t: Translator) -> _Found:
    with runtime.database.read() as tx:
        states = tx.subscriptions.by_ids([page.subscription_id] if page.subscription_id else [])
    if not states:
        return found
    name = page_label(states[0].name, page.title, is_of_a_site=bool(states[0].site_id))
    if states[0].name not in runtime.catalog.entries:
        name += t.gettext(" (no longer watched)")
    return found._replace(evidence=replace(found.evidence, name=name))


def _ranked(found: list[_Found], *, pages_first: bool = False) -> list[_Found]:
    """Of those that answer about as well, the newest come first."""
    best = max((one.score for one in found), default=0)

    def rank(one: _Found) -> tuple[bool, int, float]:
        at, is_page = one.evidence.at, one.evidence.change_id is None
        behind = best - one.score - _ALIKE * (pages_first and is_page)
        return not one.is_sure, math.floor(behind / _ALIKE), -at.timestamp() if at else 0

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
