"""Recommendations, ranked by how many independent sites make them. Code does the counting."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

from monitor.content.page import SEPARATOR
from monitor.history.pages import ReadPage
from monitor.research.excerpts import coverage, sentences_of
from monitor.research.outlines import Outline, Text
from monitor.research.picks import Picks, is_generic, name_key
from monitor.text import grounding
from monitor.text.markdown import as_line
from monitor.text.sentences import clip
from monitor.text.terms import subject_terms

_MOST_RECOMMENDED, _LONGEST_REASON = 20, 300
_SECOND_LEVELS = frozenset({"ac", "co", "com", "edu", "go", "gov", "ne", "net", "or", "org"})


@dataclass(frozen=True)
class Reading:
    page: ReadPage
    note: str | None = None
    """What a model made of the page."""

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.page)

    @cached_property
    def stated(self) -> grounding.Evidence:
        return grounding.Evidence(self.page.text)

    @cached_property
    def site(self) -> str:
        return site_of(self.page.url)


def site_of(url: str) -> str:
    """A domain with its subdomains is one site. Without a domain, each address and port is."""
    parts = urlsplit(url)
    labels = (parts.hostname or "").rstrip(".").split(".")
    if len(labels) == 1 or labels[-1].isdecimal():
        return parts.netloc
    is_shared = len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
    return ".".join(labels[-3 if is_shared else -2 :])


def checked_ranking(
    query: str, claimed: Iterable[dict[str, Any]], readings: Sequence[Reading]
) -> list[dict[str, Any]]:
    """A page counts for a thing only if it names it, whatever the model says."""
    picks = Picks(query, [(one.site, one.outline) for one in readings])
    found: dict[str, tuple[str, str, list[Reading]]] = {}
    for entry in claimed:
        name, reason = (as_line(str(entry.get(key) or "")) for key in ("name", "reason"))
        if not name or picks.is_section_title(name):
            continue
        cited = entry.get("urls")
        urls = cited if isinstance(cited, list) else [cited]
        naming = [one for one in readings if one.outline.whole.names(name)]
        backing = [
            one for one in naming if one.page.url in urls or Text(one.note or "").names(name)
        ]
        if naming:
            found.setdefault(name_key(name), (name, reason, []))[2].extend(backing or naming)
    entries = []
    for name, reason, backing in found.values():
        sound = reason if _is_borne_out(reason, backing) else ""
        entries.append(_entry(name, sound or _said_of(name, picks, backing), backing))
    return _ranked(entries)


def quoted_ranking(query: str, readings: Sequence[Reading]) -> list[dict[str, Any]]:
    """Without a model: what pages pick and other sites name too, or failing that the pages."""
    picks, shared = Picks(query, [(one.site, one.outline) for one in readings]), []
    for name in (pick.name for pick in picks.found.values() if pick.is_sure):
        naming = [one for one in readings if picks.is_named_in(name, one.outline)]
        if len({one.site for one in naming}) > 1:
            shared.append(_entry(name, _said_of(name, picks, naming), naming))
    return _ranked(shared or [_page_entry(query, one) for one in readings])


def _page_entry(query: str, reading: Reading) -> dict[str, Any]:
    terms, page = subject_terms(query), reading.page
    said = [one for one in sentences_of("\n".join(reading.outline.prose)) if one not in page.title]
    best = max(said, key=lambda sentence: coverage(terms, sentence), default="")
    # A manual's first page may be called no more than "Introduction".
    is_bare = is_generic(page.title, set())
    return _entry(f"{reading.site}: {page.title}" if is_bare else page.title, best, [reading])


def _is_borne_out(reason: str, backing: Sequence[Reading]) -> bool:
    """No more pages are read for their figures than it takes."""
    lacking = set(grounding.Evidence("").unsupported(reason))
    for one in backing:
        if lacking:
            lacking.intersection_update(one.stated.unsupported(reason))
    return not lacking


def _said_of(name: str, picks: Picks, naming: Sequence[Reading]) -> str:
    """The first whole sentence under its name, or else the first that has it."""
    pick = picks.found.get(name_key(name))
    under = (one for line in (pick.said if pick else ()) for one in sentences_of(line))
    lines = (line for one in naming for line in one.outline.prose if Text(line).names(name))
    about = (one for line in lines for one in sentences_of(line) if Text(one).names(name))
    whole = (one for one in under if one.endswith(tuple(".!。！")))
    return next((one for one in chain(whole, about) if SEPARATOR not in one), "")


def _entry(name: str, reason: str, backing: Sequence[Reading]) -> dict[str, Any]:
    return {
        "name": name,
        "reason": clip(reason, _LONGEST_REASON),
        "urls": list(dict.fromkeys(one.page.url for one in backing)),
        "sites": len({one.site for one in backing}),
    }


def _ranked(entries: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(entries, key=lambda entry: -entry["sites"])[:_MOST_RECOMMENDED]
