"""The history as evidence for a question."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from monitor.content.page import SEPARATOR
from monitor.domain.changes import ChangeUnit
from monitor.domain.evidence import Evidence
from monitor.history.log import find_subscriptions
from monitor.history.search import titled, update_index
from monitor.research.excerpts import coverage, excerpt
from monitor.runtime.runtime import Runtime
from monitor.store.changes import Change
from monitor.store.database import Transaction
from monitor.store.page_texts import PageText, PageTexts
from monitor.store.search import Indexed, Scope, SearchIndex
from monitor.text.terms import broad_subject, subject_terms

_MOST_TERMS = 12
_ROWS_PER_TERM = 200
_MOST_PAGES, _PAGES_COMPARED = 3, 40
# A piece that matches far less than the best one is a distraction.
_SHARE_OF_BEST = 0.25
_NOTICES = {"page_added": " (new page)", "page_gone": " (page gone)", "page_back": " (page back)"}
_MONEY = re.compile(r"[$€£¥￥₹₩] ?\d|\d ?[€元]|\b(?:USD|EUR|GBP|CNY|RMB)\b")


def scope_of(runtime: Runtime, since: datetime | None, subscription: str | None) -> Scope:
    """A time without a zone is in the configured one."""
    named = find_subscriptions(runtime, [subscription], removed_too=True) if subscription else []
    if since is not None and since.tzinfo is None:
        since = since.replace(tzinfo=runtime.settings.zone)
    return Scope(since, named[0].id if named else None)


def recall(
    runtime: Runtime, question: str, scope: Scope, *, count: int, room: int
) -> list[Evidence]:
    """The changes and pages that bear most on `question`, best first, each cut to `room`.

    A question without a subject, such as "What changed?" or "Any price changes?", gets the latest.
    """
    update_index(runtime)
    names_one = any(word in runtime.catalog.entries for word in re.findall(r"\w+", question))
    broad = None if names_one else broad_subject(question)
    terms = subject_terms(question)[:_MOST_TERMS]
    with runtime.database.read() as tx:
        index = tx.of(SearchIndex)
        changes = _scores(index, "changes", terms, scope, count)
        pages = _best_pages(tx, terms, scope, _MOST_PAGES)
        if broad:
            changes = _latest(tx, scope, count, of_prices=broad == "prices") | changes
        if not (changes or pages) and (not terms or scope.subscription_id is not None):
            changes = dict.fromkeys(index.find("changes", [], scope, count), 1.0)
            if scope.subscription_id is not None:
                pages = dict.fromkeys(index.find("page_texts", [], scope, 1), 1.0)
        found = _loaded(runtime, tx, changes, pages)
    found.sort(key=lambda pair: (pair[0], pair[1].at), reverse=True)
    best = [piece for score, piece in found if score >= found[0][0] * _SHARE_OF_BEST][:count]
    return [_cut(piece, terms, room) for piece in best]


def pages_about(
    runtime: Runtime, site_id: int, question: str, *, count: int, room: int
) -> list[Evidence]:
    """A site's pages that bear most on `question`, best first, each cut to `room`.

    Others make up the number, since a model also finds what is said in other words.
    """
    update_index(runtime)
    terms, scope = subject_terms(question)[:_MOST_TERMS], Scope(subscription_id=site_id)
    with runtime.database.read() as tx:
        ids = [*_best_pages(tx, terms, scope, count)]
        ids += tx.of(SearchIndex).find("page_texts", [], scope, _PAGES_COMPARED)
        texts = _still_there(tx, ids)
    best = [texts[row] for row in dict.fromkeys(ids) if row in texts][:count]
    return [_cut(page_evidence(runtime, page), terms, room) for page in best]


def change_evidence(runtime: Runtime, change: Change) -> Evidence:
    links = tuple(dict.fromkeys(url for unit in change.units for url in unit.urls))
    # In the title, as an excerpt of the text might pass for what the page says now.
    notice = "".join(_NOTICES.get(one, "") for one in change.notices)
    return Evidence(
        titled(change.source.name, change.source.title) + notice,
        change.source.url or next(iter(links), ""),
        "\n".join(map(_line, change.units)),
        change.at.astimezone(runtime.settings.zone),
        links,
        change.id,
        change.source.name,
    )


def page_evidence(runtime: Runtime, page: PageText) -> Evidence:
    return Evidence(page.title, page.url, page.text, page.read_at.astimezone(runtime.settings.zone))


def _latest(tx: Transaction, scope: Scope, count: int, *, of_prices: bool) -> dict[int, float]:
    ids = tx.of(SearchIndex).find("changes", [], scope, _ROWS_PER_TERM if of_prices else count)
    if of_prices:
        changes = tx.changes.by_ids(ids)
        ids = [one.id for one in changes if any(_MONEY.search(_line(u)) for u in one.units)]
    return dict.fromkeys(sorted(ids)[-count:], 1.0)


def _best_pages(
    tx: Transaction, terms: Sequence[str], scope: Scope, count: int
) -> dict[int, float]:
    """Many pages of a site hold every term somewhere. The best have them in one line."""
    scores = _scores(tx.of(SearchIndex), "page_texts", terms, scope, _PAGES_COMPARED)
    texts = _still_there(tx, [*scores])

    def merit(row: int) -> float:
        title, lines = texts[row].title, texts[row].text.splitlines()
        in_a_line = max((coverage(terms, line) for line in lines), default=0)
        return scores[row] * (1 + in_a_line + coverage(terms, title) / 2)

    rows = [row for row in scores if row in texts]
    best = sorted(rows, key=merit, reverse=True)[:count] if len(rows) > 1 else rows
    return {row: scores[row] for row in best}


def _still_there(tx: Transaction, ids: Sequence[int]) -> dict[int, PageText]:
    """What a page said before it left its site is in that change, and no longer holds."""
    texts = tx.of(PageTexts).by_ids(ids)
    states = tx.subscriptions.by_ids([one.subscription_id or 0 for one in texts.values()])
    gone = {state.id for state in states if state.standing in ("gone", "site")}
    return {row: page for row, page in texts.items() if page.subscription_id not in gone}


def _scores(
    index: SearchIndex, kind: Indexed, terms: Sequence[str], scope: Scope, count: int
) -> dict[int, float]:
    """The best rows, each with the share of the terms that it holds; rarer terms count more.

    Ranking in the database would score every row that has a common word. Here each term gives
    only its newest rows, and older ones are reached by asking for the rarest terms together.
    """
    newest = {term: index.find(kind, [term], scope, _ROWS_PER_TERM) for term in terms}
    weights = {term: _weight(rows) for term, rows in newest.items()}
    present = sorted((term for term in terms if newest[term]), key=lambda term: -weights[term])
    held: dict[int, set[str]] = {}
    for term in present:
        for row_id in newest[term]:
            held.setdefault(row_id, set()).add(term)
    common = [term for term in present if len(newest[term]) == _ROWS_PER_TERM]
    if common:
        for size in {len(present), len(present) - 1, 2} - {0, 1}:
            for row_id in index.find(kind, present[:size], scope, count):
                held.setdefault(row_id, set()).update(present[:size])
    total = sum(weights.values())
    scores = {row: math.fsum(map(weights.__getitem__, own)) / total for row, own in held.items()}
    return dict(sorted(scores.items(), key=lambda pair: (pair[1], pair[0]), reverse=True)[:count])


def _weight(newest: Sequence[int]) -> float:
    """Where a term's rows were cut short, their spread tells how common it is."""
    if len(newest) == _ROWS_PER_TERM:
        return min(1 + math.log((newest[0] - newest[-1] + 1) / len(newest)) / 4, 2.0)
    return 2 + math.log(_ROWS_PER_TERM / len(newest)) / 4 if newest else 2.0


def _loaded(
    runtime: Runtime, tx: Transaction, changes: dict[int, float], pages: dict[int, float]
) -> list[tuple[float, Evidence]]:
    found = [
        (changes[one.id], change_evidence(runtime, one)) for one in tx.changes.by_ids([*changes])
    ]
    texts = tx.of(PageTexts).by_ids([*pages])
    return found + [(pages[row], page_evidence(runtime, page)) for row, page in texts.items()]


def _cut(piece: Evidence, terms: Sequence[str], room: int) -> Evidence:
    return replace(piece, text=excerpt(piece.text, terms, room))


def _line(unit: ChangeUnit) -> str:
    text = unit.new or unit.old or ""
    place = [
        unit.heading and f"under {unit.heading}",
        unit.lead_in and f"in the list “{unit.lead_in}”",
        unit.title and unit.title not in text and f"of {unit.title}",
        any(unit.columns) and f"columns {SEPARATOR.join(unit.columns)}",
        unit.moved_from and f"moved from {unit.moved_from}",
    ]
    said = "; ".join(part for part in place if part)
    where = f" ({said})" if said else ""
    if unit.kind == "changed":
        return f"Changed{where}: {unit.old} → {unit.new}"
    return f"{unit.kind.title()}{where}: {text}"
