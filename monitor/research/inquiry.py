"""A question as the history is searched for it: of which pages, at what time, and about what."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from typing import Literal, NamedTuple

from monitor.domain.errors import UsageError
from monitor.history.log import find_subscriptions
from monitor.history.period import Period
from monitor.history.period_words import take_period
from monitor.history.search import update_index
from monitor.research.subject import DIRECTIONS, OF_CHANGES, Subject, Term, subject_in
from monitor.research.vocabulary import names_a_kind
from monitor.runtime.runtime import Runtime
from monitor.store.database import Transaction
from monitor.store.page_texts import PageTexts
from monitor.store.search import Scope, SearchIndex
from monitor.store.subscriptions import SubscriptionState
from monitor.text.links import find_urls
from monitor.text.terms import fold

_PAGES_COMPARED = 40
_BEFORE_A_PAGE = r"\b(?:on|in|to|at|did|does|has) |\b(?:on|in) the |^"
# What "anything but prices" names is not what it asks for.
_EXCEPTED = re.compile(
    r"(?i)\b(?:(?:other than|besides|except(?: for)?|apart from|aside from|anything but)"
    r" (?:the )?([\w-]+))|除了([^，,]{1,12}?)(?:[以之]?外|[，,]|(?=还))"
)
_ALSO_SUBJECTS = ("terms", "条款")


@dataclass(frozen=True)
class Inquiry:
    subject: Subject
    """Less the words that chose the pages."""
    period: Period
    pages: Mapping[int, str] | None = None
    """The names of the subscriptions that are meant, by their ids. None is all."""
    owned: Sequence[int] = ()
    """The pages that only their text shows to belong to a name in the question."""
    unwatched: str | None = None
    """Whose page was asked for, if no such page is watched."""

    @property
    def scope(self) -> Scope:
        return Scope(
            self.period.since, self.period.until, None if self.pages is None else tuple(self.pages)
        )

    @property
    def wants(self) -> Literal["changes", "text", "either"]:
        """`text` is what pages say, or said at the time."""
        hints, is_dated = self.subject.hints, self.period != Period()
        if "saying" in hints and "change" not in hints:
            if not hints & OF_CHANGES:
                return "text"
            return "changes" if "event" in hints else "either"
        if hints & OF_CHANGES or not self.subject.terms:
            return "changes"
        if hints & DIRECTIONS and (is_dated or ("event" in hints and "state" not in hints)):
            return "changes"
        if is_dated:
            return "text" if "state" in hints else "changes"
        return "either"

    @property
    def asks_what_happened(self) -> bool:
        """If so, what a page says is only the next best answer."""
        hints = self.subject.hints
        return self.wants == "either" and "event" in hints and "state" not in hints

    @property
    def is_by_importance(self) -> bool:
        """How changes are listed when all are asked for. Otherwise the latest come first."""
        return self.period != Period() and not self.subject.hints & {"latest", "important"}


class Asked(NamedTuple):
    period: Period
    words: str
    """The question, less its period."""
    only: Sequence[SubscriptionState]
    """The subscription that was given beside it, if any."""


class _Labels(NamedTuple):
    state: SubscriptionState
    chosen: str
    """What the user called it, and its host."""
    whole: str
    """With its title and path."""


@dataclass
class _Choice:
    pages: list[_Labels]
    is_narrowed: bool
    terms: list[Term] = field(default_factory=list)
    """Those that have narrowed it."""

    def narrow(self, terms: list[Term], pages: list[_Labels]) -> None:
        if pages:
            self.pages, self.is_narrowed, self.terms = pages, True, [*self.terms, *terms]


def read_question(
    runtime: Runtime, question: str, since: datetime | None = None, subscription: str | None = None
) -> Asked:
    """Raises UsageError. `since` and `subscription` narrow it. A naive time is the reader's."""
    zone = runtime.settings.zone
    period, words = take_period(question, runtime.clock.now().astimezone(zone))
    if since is not None:
        since = since if since.tzinfo else since.replace(tzinfo=zone)
        if period.until and period.until < since:
            raise UsageError("the question names a time before `since`; leave out one of them")
        period = replace(period, since=max(since, period.since or since))
    only = find_subscriptions(runtime, [subscription], removed_too=True) if subscription else []
    return Asked(period, words, only)


def inquire(runtime: Runtime, asked: Asked) -> Inquiry:
    """This may take a while, as it first brings the index up to date."""
    period, rest, only = asked
    update_index(runtime)
    with runtime.database.read() as tx:
        states = only or tx.subscriptions.all(removed_too=True)
        inquiry = _read(runtime, tx, _EXCEPTED.sub(" ", rest), period, states, bool(only))
        excepted = (found[1] or found[2] for found in _EXCEPTED.finditer(rest))
        others = [_read(runtime, tx, name, period, states, False).pages for name in excepted]
    if left_out := {page for pages in others for page in pages or ()}:
        pages = {one.id: one.name for one in states} if inquiry.pages is None else inquiry.pages
        return replace(inquiry, pages={one: pages[one] for one in pages if one not in left_out})
    return inquiry


def _read(
    runtime: Runtime,
    tx: Transaction,
    question: str,
    period: Period,
    states: Sequence[SubscriptionState],
    are_chosen: bool,
) -> Inquiry:
    tagged, rest = _tagged(runtime, states, question)
    linked, rest = _linked(tagged or states, rest)
    spelled, rest = _spelled_out(tagged or states, rest)
    meant, inquiry = [*linked, *spelled] or tagged, Inquiry(subject_in(rest), period)
    return _of_pages(tx, inquiry, meant or states, is_narrowed=are_chosen or bool(meant))


def _tagged(
    runtime: Runtime, states: Sequence[SubscriptionState], question: str
) -> tuple[list[SubscriptionState], str]:
    """The subscriptions with a tag that the question names as one, and the rest of it."""
    tags = {name: entry.subscription.tags for name, entry in runtime.catalog.entries.items()}
    named, folded = set(), question.casefold()
    for tag in {tag for own in tags.values() for tag in own if tag.casefold() in folded}:
        word = rf"[\"'“「]?{re.escape(tag)}[\"'”」]?"
        before = rf"(?:\btag(?:ged|s)?(?: as| with|:)? ?|#|标签[为是:：]?){word}(?![\w-])"
        after = rf"(?<![\w-]){word} ?(?:tag\b|标签|pages\b|subscriptions\b)"
        question, count = re.subn(f"(?ai){before}|{after}", " ", question)
        if count:
            named.add(tag)
    return [state for state in states if named.intersection(tags.get(state.name, ()))], question


def _linked(
    states: Sequence[SubscriptionState], question: str
) -> tuple[list[SubscriptionState], str]:
    """The subscriptions whose addresses are in the question, and the rest of it."""
    found = []
    for url in find_urls(question):
        if own := [state for state in states if state.url.rstrip("/") == url.rstrip("/")]:
            found += own
            question = question.replace(url, " ")
    return found, question


def _spelled_out(
    states: Sequence[SubscriptionState], question: str
) -> tuple[list[SubscriptionState], str]:
    """The subscriptions that the question calls by their exact names, and the rest of it."""
    found, folded = [], question.casefold()
    named = [state for state in states if state.name.casefold() in folded]
    for state in sorted(named, key=lambda state: -len(state.name)):
        # An everyday word, such as "news", is a name only where a page is expected.
        lead = _BEFORE_A_PAGE if state.name.isalpha() and state.name.isascii() else ""
        pattern = rf"(?ai)({lead})(?<![\w-]){re.escape(state.name)}(?![\w-])"
        question, count = re.subn(pattern, r"\1 ", question)
        if count:
            found.append(state)
    return found, question


def _of_pages(
    tx: Transaction, inquiry: Inquiry, states: Sequence[SubscriptionState], *, is_narrowed: bool
) -> Inquiry:
    """Narrows it to the pages that its names, and then its kinds of page, stand for."""
    terms = [term for term in inquiry.subject.terms if not term.is_mentioned]
    choice = _Choice([_labels(state) for state in states if terms or is_narrowed], is_narrowed)
    choice.narrow(*_best_named(terms, choice.pages))
    texts = {t: _texts_with(tx, t) for t in terms if t.is_name and t not in choice.terms}
    owned = {t: [page for page, text in own.items() if t.owns(text)] for t, own in texts.items()}
    kinds, labels = [t for t in terms if t.kind == "page"], [t for t in terms if t.is_label]
    # As "Acme" is in "Acme's privacy policy".
    before = next((one for one, after in pairwise(terms) if after in (kinds or labels)[:1]), None)
    if before in owned and not choice.is_narrowed:
        choice.narrow([before], [one for one in choice.pages if one.state.id in owned[before]])
        if kinds and not choice.is_narrowed and (before.is_required or before.pairs):
            return replace(inquiry, pages={}, unwatched=before.typed)
    # "Payment terms" are no kind of page.
    if kinds and (choice.is_narrowed or not before or kinds[0].spellings[0] not in _ALSO_SUBJECTS):
        _of_kind(choice, kinds, None if before in choice.terms else before)
    for label in (term for term in labels if term not in choice.terms):
        # One of an owner's pages may be called by words that are not its own.
        otherwise = choice.pages if choice.is_narrowed else []
        choice.narrow([label], _fitting(label, choice.pages) or otherwise)

    def is_a_name(term: Term) -> bool:
        """A word shows it by having a page or a row of its own, or by standing before a page."""
        has_a_row = any(map(term.names_a_row, texts.get(term, {}).values()))
        return term in owned and bool(owned[term] or has_a_row or term == before)

    left = (term for term in inquiry.subject.terms if term not in choice.terms)
    terms = [replace(term, is_required=True) if is_a_name(term) else term for term in left]
    names = {one.state.id: one.state.name for one in choice.pages}
    return replace(
        inquiry,
        subject=replace(inquiry.subject, terms=tuple(terms)),
        pages=names if choice.is_narrowed else None,
        owned=[page for own in owned.values() for page in own],
    )


def _labels(state: SubscriptionState) -> _Labels:
    host, _, path = state.url.partition("://")[2].partition("/")
    chosen = fold(f"{state.name.partition('://')[0]} | {host.rpartition('.')[0]}")
    return _Labels(state, chosen, f"{chosen} | {fold(state.title or '')} | {path.lower()}")


def _best_named(
    terms: Sequence[Term], pages: Iterable[_Labels]
) -> tuple[list[Term], list[_Labels]]:
    """The terms that name pages, and those pages. "Acme Cloud" is not meant by "Globex Cloud"."""
    words = [t for t in terms if t.kind == "word" and not t.typed.isdecimal() and t.typed[1:]]
    # Everyday words make a name only together, as in "Highway 1".
    pairs = {
        pair: re.compile(
            rf"\b{re.escape(fold(pair[0].typed))}[ ._-]?{re.escape(fold(pair[1].typed))}\b"
        )
        for pair in pairwise(terms)
        if "page" not in (pair[0].kind, pair[1].kind)
    }
    by_terms: dict[frozenset[Term], list[_Labels]] = {}
    for one in pages:
        own = [t for t in words if t.names(one.whole if t.is_name else one.chosen)]
        own += [term for pair, name in pairs.items() if name.search(one.chosen) for term in pair]
        if own:
            by_terms.setdefault(frozenset(own), []).append(one)
    best = [own for own in by_terms if not any(own < other for other in by_terms)]
    # Beside a sure name, a word that happens to be in another page's name is only a word.
    best = [own for own in best if any(term.is_required for term in own)] or best
    return [term for own in best for term in own], [one for own in best for one in by_terms[own]]


def _of_kind(choice: _Choice, kinds: list[Term], before: Term | None) -> None:
    """`before` is as in "developer terms"."""
    if before:
        choice.narrow([before], _fitting(before, choice.pages))
    pages = choice.pages
    # Which of a site's pages is meant shows only in their own titles.
    if not any(one.state.standing == "site" for one in pages):
        # A page that has been singled out is the one that is meant, unless it is of another kind.
        is_meant = before in choice.terms or (len(pages) == 1 and not names_a_kind(pages[0].whole))
        fitting = [one for kind in kinds for one in _fitting(kind, pages)]
        choice.narrow(kinds, fitting or (pages if is_meant else []))


def _fitting(term: Term, pages: list[_Labels]) -> list[_Labels]:
    """A page's name outweighs its title, which may name several kinds, or a whole site."""
    fitting = (one for one in pages if term.share_of(one.whole))
    is_kind = term.kind == "page"
    return [
        o for o in fitting if term.share_of(o.chosen) or not (is_kind and names_a_kind(o.chosen))
    ]


def _texts_with(tx: Transaction, name: Term) -> dict[int, str]:
    """Folded, by their subscriptions."""
    rows = tx.of(SearchIndex).find("page_texts", [name.index_terms], Scope(), _PAGES_COMPARED)
    pages = tx.of(PageTexts).by_ids(rows).values()
    return {one.subscription_id: fold(one.text) for one in pages if one.subscription_id}
