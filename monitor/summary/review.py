"""Holds each point that a model wrote against the stories that it cites.

A point is passed or refused, and never moved to other stories.
"""

import calendar
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

from monitor.domain.changes import ChangeUnit
from monitor.summary.brief import word_count
from monitor.summary.contradictions import contradictions
from monitor.summary.drafts import Draft, Reply
from monitor.summary.edits import section_of
from monitor.summary.progress import Note
from monitor.summary.signals import companies
from monitor.summary.stories import Story
from monitor.summary.task import SummaryTask
from monitor.summary.vocabulary import figures, kinds_in, names, roots, size, terms
from monitor.text.grounding import Evidence, stated_numbers
from monitor.text.language import is_chinese, needs_translation
from monitor.text.sentences import HEADLINE, clip
from monitor.text.terms import fold

_CITATION = re.compile(r" ?\[\d{1,3}(?:, ?\d{1,3})*\]")
_FOLLOW_UP = re.compile(r"follow|earlier|previous|后续|此前|之前", re.IGNORECASE)
_NO_CHANGE = re.compile(
    r"\bno (?:\w+ )?(?:change|update|difference)|\bnothing\b|\bunchanged\b|\bnot changed\b"
    r"|(?:没有|无|未)[^，。]{0,4}(?:变化|更新|变动|改动)",
    re.IGNORECASE,
)
# They have a capital, and name nobody.
_COMMON = " ".join(["added changed deleted", *calendar.month_name, *calendar.day_name])
_ONLY_MINOR = re.compile(
    r"\b(?:only|just) .{0,20}(?:minor|wording|cosmetic)|[仅只].{0,6}措辞", re.IGNORECASE
)
_DOER = re.compile(r"\b([A-Z]\w*[^\Ws])(?: [A-Z]+)? (?:may|will|shall|does|reserves)\b")
_TITLES_END = re.compile(r" [-–|\\] (\w+)$")
_MOST_NEAR, _DATING = 3, 200
_ALIKE, _FEW_WORDS, _VERDICT_WORDS = 4, 8, range(3, 46)


@dataclass(frozen=True, slots=True)
class Finding:
    """A point that may be used, or the faults for which it may not; or neither, if it is void."""

    stories: tuple[int, ...]
    note: Note | None = None
    faults: tuple[str, ...] = ()


class Reviewer:
    def __init__(self, task: SummaryTask, stories: Sequence[Story]) -> None:
        self._task, self._stories = task, stories
        # Any point may say from when the change holds.
        lines = (f"{e.subject} {e.label} {e.new}" for story in stories for e in story.edits)
        stamps = (x for x in lines if len(x) < _DATING and kinds_in(x) & {"edited", "effective"})
        self._page = "\n".join([task.page_title or "", *stamps])
        texts = (text for unit in task.units for text in _texts_of(unit))
        around = [
            _COMMON,
            task.page_url or "",
            self._page,
            *task.articles.values(),
            *task.recent_points,
        ]
        self._owners = _owners(task)
        self._about = cache(_about)
        self._words = set(re.findall(r"\w+", fold(" ".join([*texts, *around]))))

    def review(self, reply: Reply, lines: Sequence[tuple[int, ...]]) -> list[Finding]:
        """`lines` holds the stories behind each numbered line of the prompt."""
        drafts = {draft.text: draft for draft in reply.drafts[: 2 * len(lines) + 2]}
        return [self._finding(draft, lines) for draft in drafts.values()]

    def verdict(self, reply: Reply, notes: Sequence[Note]) -> str:
        """The reply's verdict, if it passes."""
        stories = [self._stories[at] for note in notes for at in note.stories]
        verdict = _CITATION.sub("", reply.verdict)
        denies_news = (_NO_CHANGE.search(verdict) or _ONLY_MINOR.search(verdict)) and any(
            story.rank > 3 for story in stories
        )
        if not stories or word_count(verdict) not in _VERDICT_WORDS or denies_news:
            return ""
        return "" if self._faults([verdict], stories) else verdict

    def _finding(self, draft: Draft, lines: Sequence[tuple[int, ...]]) -> Finding:
        parts = [_CITATION.sub("", part).strip() for part in (draft.headline, draft.text)]
        said = roots(claim := "\n".join(parts))
        shown = list(dict.fromkeys(at for line in lines for at in line))
        cited = [at for n in draft.cited if 0 < n <= len(lines) for at in lines[n - 1]]
        shared = {at: size(said & self._about(self._stories[at])) for at in shown}
        likest = sorted(shared, key=lambda at: -shared[at])
        cited = list(dict.fromkeys(cited)) or likest[:1]
        # Its figures may come from a line that it did not cite.
        near = [self._stories[at] for at in likest[:_MOST_NEAR] if shared[at] >= _ALIKE]
        faults = self._faults(parts, [self._stories[at] for at in cited], near)
        told = self._told(claim, cited)
        if faults or not (told and all(parts)):
            return Finding(tuple(cited), faults=tuple(faults))
        if roots(parts[0]) <= roots(f"{self._task.page_title} change update"):
            parts[0] = clip(parts[1], HEADLINE)  # It names only the page.
        return Finding(tuple(cited), Note(parts[0], parts[1], tuple(told), draft.importance))

    def _told(self, claim: str, cited: list[int]) -> list[int]:
        """Those that it speaks of. A model may cite a story and say nothing about it."""
        said = roots(claim)
        about = {at: self._about(self._stories[at]) for at in cited}
        holders = Counter(root for found in about.values() for root in found)
        told = []
        for at in cited:
            story, shared = self._stories[at], said & about[at]
            changed = roots(" ".join(t for e in story.edits for t in e.gained | e.lost))
            own = {root for root in about[at] if holders[root] == 1}
            is_record = story.lead.unit.form != "text" or size(about[at]) <= _FEW_WORDS
            if self._is_translated(claim, story):
                tells = self._translates(claim, story)
            elif (is_record and own and not own & said) or (changed and not changed & said):
                tells = False
            else:
                enough = 2 if size(changed) <= _ALIKE else 3
                tells = (
                    size(shared) >= min(enough, size(about[at]) / 2) or size(said & changed) >= 2
                )
            told += [at] * (tells and _has_new_value(claim, story))
        return told

    def _translates(self, claim: str, story: Story) -> bool:
        """By a figure or a topic that they share. Lesser news is taken on trust, if asked for."""
        text = " ".join(edit.text for edit in story.edits)
        shared = {*stated_numbers(claim)} & {*stated_numbers(text)} or kinds_in(claim) & {
            *story.topics
        }
        is_trusted = self._task.language and (
            story.kind == "item" or story.rank <= 3 or not story.topics
        )
        return bool(shared or is_trusted) and not _NO_CHANGE.search(claim)

    def _is_translated(self, claim: str, story: Story) -> bool:
        """Words cannot be compared across languages, but figures can."""
        text = story.lead.text
        return is_chinese(text) != is_chinese(claim) or (
            self._task.language != "zh" and needs_translation(text, self._task.language)
        )

    def _faults(
        self, parts: list[str], stories: list[Story], near: Sequence[Story] = ()
    ) -> list[str]:
        task, claim = self._task, "\n".join(parts)
        source = [task.page_url or "", *map(self._source, stories)]
        background = [self._page, *(task.article_of(story.lead.unit) for story in stories)]
        if _FOLLOW_UP.search(claim):
            background += task.recent_points
        background += (edit.new for story in near for edit in story.edits)
        edits = [edit for story in stories for edit in story.edits]
        counts = {len(stories), len(edits), len({edit.position for edit in edits})}
        faults = Evidence("\n".join(source), "\n".join(background)).unsupported(claim, counts)
        cited = fold(" ".join([*source, self._page]))
        faults += sorted(
            firm
            for firm in companies(claim)
            if firm.isascii() and fold(firm.split()[-1]) not in cited
        )
        is_known = is_chinese(claim) or not needs_translation(claim, "en")
        compare_words = is_known and not any(self._is_translated(claim, one) for one in stories)
        for part in parts if compare_words else ():
            faults += self._unknown_names(part)
        return faults + contradictions(parts, edits, self._owners, compare_words=compare_words)

    def _unknown_names(self, text: str) -> list[str]:
        """A name may be shortened, or stand for the initials of others: EU, US."""
        found = [name for name in names(text) if len(name) > 4 or not name.isupper()]
        if len(found) > max(len(text.split()) // 2, 2):
            return []  # It is in title case.
        unknown = [name for name in found if fold(name) not in self._words]
        return sorted(n for n in unknown if not any(fold(n)[:4] in word for word in self._words))

    def _source(self, story: Story) -> str:
        units = (self._task.units[position] for position in story.units)
        return "\n".join(text for unit in units for text in _texts_of(unit))


def _owners(task: SummaryTask) -> frozenset[str]:
    """The names of a page's owner: in its address or title, or doing things in its text."""
    text = " ".join((unit.new or unit.old or "")[:2000] for unit in task.units[:500])
    doers = Counter(_DOER.findall(text))
    named = [name for name, _ in doers.most_common() if not kinds_in(name) and terms(name)][:1]
    site = urlsplit(task.page_url or "").hostname or ""
    titled = _TITLES_END.findall(task.page_title or "")
    return frozenset(name.lower() for name in [*named, *site.split(".")[-2:-1], *titled])


def _texts_of(unit: ChangeUnit) -> Iterator[str]:
    place = (unit.title, unit.lead_in, unit.heading, unit.moved_from, *unit.sections, *unit.columns)
    return filter(None, (unit.old, unit.new, *place, *unit.urls))


def _about(story: Story) -> frozenset[str]:
    texts = (f"{e.subject} {e.label} {e.old} {e.new}" for e in story.edits)
    found = roots(" ".join(texts))
    return found | roots(section_of(story.lead.unit)) if size(found) <= _FEW_WORDS else found


def _has_new_value(claim: str, story: Story) -> bool:
    """A price or a period that changed is not told without its new figure."""
    lead = story.lead
    new = [one for one in figures(lead.new) - figures(lead.old) if one.unit]
    if not (lead.old and len(new) == 1 and figures(lead.old) - figures(lead.new)):
        return True
    stated = {value for values in stated_numbers(claim) for value in values}
    fresh = [v for v in stated_numbers(lead.new) if v not in stated_numbers(lead.old)]
    return not fresh or any(values & stated for values in fresh)
