"""Finds the points of a digest that tell one story: the same news, or the same edit."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from monitor.domain.changes import page_notice
from monitor.notify.briefs import Point
from monitor.notify.likeness import Wording, alike, wording_of
from monitor.text.sentences import sentences

# A headline may be put in other words. In a clause, nearly every word counts.
_SAME_NEWS, _SAME_EDIT = 0.6, 0.9
_LONGEST_EDIT = 3000
# One story must fit in one message. Further tellings make a second.
_MOST_TELLINGS = 20
_NEAREST = 10
_TRACKING = re.compile(r"utm_.*|fbclid|gclid|mc_[ce]id|spm|wt_mc")


@dataclass(frozen=True, slots=True, eq=False)
class _Telling:
    point: Point
    said: Wording
    """An item's headline, or all that a point says of an edit."""
    article: str = ""
    figures: frozenset[str] = frozenset()
    """Those of an item's teaser, which tell two notices under one headline apart."""
    edit: tuple[Wording, Wording] | None = None
    """The sentences that went, and those that came."""


def stories_of(points: Sequence[Point]) -> list[list[Point]]:
    """Each point once, in order, but beside the first that tells its story on another page."""
    tellings = _tellings(points)
    spread = Counter(term for telling in tellings for term in _terms(telling))
    stories: list[list[_Telling]] = []
    by_key: dict[str, list[int]] = defaultdict(list)
    for telling in tellings:
        # Texts that are alike share one of their rarer terms, so only those are looked up.
        terms = sorted(_terms(telling), key=lambda term: (spread[term], term))
        keys = [*terms[: len(terms) // 2 + 1], *filter(None, [telling.article])]
        hits = Counter(n for key in keys for n in by_key[key][-50:])
        near = sorted({*by_key[telling.article], *(n for n, _ in hits.most_common(_NEAREST))})
        if story := next((stories[n] for n in near if _belongs(telling, stories[n])), None):
            story.append(telling)
            continue
        for key in keys:
            by_key[key].append(len(stories))
        stories.append([telling])
    return [[telling.point for telling in story] for story in stories]


def own_words(point: Point, shown: Point) -> str:
    """An item's headline, unless the shown one has the same terms: a wrong match hides nothing."""
    terms, shown_terms = (wording_of(each.headline).places.keys() for each in (point, shown))
    return point.headline if point.is_item and terms != shown_terms else ""


def _terms(telling: _Telling) -> set[str]:
    return {term for text in telling.edit or [telling.said] for term in text.places}


def _belongs(telling: _Telling, story: list[_Telling]) -> bool:
    return len(story) < _MOST_TELLINGS and all(_same(telling, other) for other in story)


def _same(one: _Telling, other: _Telling) -> bool:
    if one.point.change.source.name == other.point.change.source.name:
        return False
    # Two sites that each gain a "Privacy policy" do not tell one story.
    if page_notice(one.point.change.notices) or page_notice(other.point.change.notices):
        return False
    if one.edit and other.edit:
        is_same = _place(one.point) == _place(other.point) and _same_edit(one.edit, other.edit)
        return is_same or alike(one.said, other.said, 1)
    if one.article and one.article == other.article:
        return True
    if one.figures and other.figures and one.figures.isdisjoint(other.figures):
        return False
    return not (one.edit or other.edit) and alike(one.said, other.said, _SAME_NEWS)


def _same_edit(one: tuple[Wording, Wording], other: tuple[Wording, Wording]) -> bool:
    """The same terms came and went, in sentences that are alike."""
    (old, new), (other_old, other_new) = one, other
    edited = old.places.keys() ^ new.places.keys()
    sides = [(a, b) for a, b in zip(one, other, strict=True) if a.places or b.places]
    return (
        bool(edited)
        and edited == other_old.places.keys() ^ other_new.places.keys()
        and all(alike(a, b, _SAME_EDIT) for a, b in sides)
    )


def _place(point: Point) -> set[str]:
    """One line means the opposite under "You may" and under "You must not"."""
    units = (point.change.units[n] for n in point.source.units[:1])
    words = " ".join(f"{unit.heading or ''} {unit.lead_in or ''}" for unit in units)
    return set(re.findall(r"[^\W\d]+", words.casefold()))


def _tellings(points: Sequence[Point]) -> list[_Telling]:
    # A link that one source gives for several items, such as "Buy", identifies none of them.
    uses = Counter((point.change.source.name, _article(point)) for point in points)
    tellings = []
    for point in points:
        if point.is_item:
            said, article = wording_of(point.headline), _article(point)
            article = article if uses[point.change.source.name, article] == 1 else ""
            figures = frozenset(() if said.figures else wording_of(point.detail).figures)
            tellings.append(_Telling(point, said, article, figures))
        else:
            said = wording_of(f"{point.headline} {point.detail}")
            tellings.append(_Telling(point, said, edit=_edit(point)))
    return tellings


def _edit(point: Point) -> tuple[Wording, Wording]:
    units = [point.change.units[n] for n in point.source.units]
    old = dict.fromkeys(s.strip() for unit in units for s in sentences(unit.old or ""))
    new = dict.fromkeys(s.strip() for unit in units for s in sentences(unit.new or ""))
    went, came = (" ".join(s for s in a if s not in b) for a, b in ((old, new), (new, old)))
    if len(went) + len(came) > _LONGEST_EDIT:
        went = came = ""
    return wording_of(went), wording_of(came)


def _article(point: Point) -> str:
    """What identifies the page behind an item's link; nothing for a site's front page."""
    parts = urlsplit(point.links[0].url or "" if point.links else "")
    query = sorted(pair for pair in parse_qsl(parts.query) if not _TRACKING.fullmatch(pair[0]))
    path = parts.path.rstrip("/").removesuffix("/amp")
    host = re.sub(r"^(?:www|m|amp)\.", "", parts.netloc.lower())
    return f"{host}{path}?{query}#{parts.fragment}" if path or query else ""
