"""What a document says on a subject: its sentences and rows, each with the place it stands in."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from monitor.content.page import SEPARATOR
from monitor.research.excerpts import sentences_of
from monitor.research.relevance import BESIDE, ENOUGH, IN_PLACE, Relevance
from monitor.summary.edits import unnumbered
from monitor.summary.vocabulary import figures
from monitor.text.sentences import clip, clip_start, width
from monitor.text.terms import fold

_SHARE_OF_BEST, _ABOVE = 0.85, 0.7
# What sets apart two passages that hold the same words.
_HAS_FIGURE, _UNDER_ITS_HEADING, _FRAGMENT = 0.05, 0.08, 0.15
# Widths, in letters.
_TITLE, _LONGEST_ROW = 80, 800
_MARK = re.compile(r"(#{1,6}) +|\s*[-*•·] +")
_UNMARKED = 7
_BOLD = re.compile(r"\*\*(\S[^*]*)\*\*")
_WRAPPED = range(30, 121)
_UNFINISHED = re.compile(r" (?:an?|the|of|to|in|on|at|by|for|with|within|from|than|and|or|is|are)$")


class Passage(NamedTuple):
    text: str
    paragraph: str
    headings: tuple[str, ...]
    """The outermost first."""
    lead_in: str
    """What introduces its list, or the title that its paragraph opens with."""
    depth: int
    """How many passages lie between it and its heading."""
    is_under_the_title: bool

    def told(self, relevance: Relevance) -> str:
        """With its place, unless it is a whole sentence that holds the subject by itself."""
        lacking, is_whole = relevance.lacking(fold(self.text)), is_statement(self.text)

        def supplies(title: str) -> bool:
            return any(term.share_of(fold(title)) for term in lacking)

        place = [clip(one, _TITLE) for one in self.headings[-2:] if supplies(one)]
        is_lead = self.lead_in.endswith((":", "："))
        if self.lead_in and (is_lead or not is_whole or supplies(self.lead_in)):
            place.append(clip_start(self.lead_in.rstrip(":：.。 "), 3 * _TITLE))
        elif self.headings and not (is_whole or self._is_a_whole_row):
            place.append(clip(self.headings[-1], _TITLE))
        joint = ": " if self.text.isascii() or (place and place[-1].isascii()) else "："
        return joint.join(filter(None, [" › ".join(dict.fromkeys(place)), self.text]))

    @property
    def _is_a_whole_row(self) -> bool:
        """It has its columns' names, or stands under nothing but the page's title."""
        return SEPARATOR in self.text and (": " in self.text or self.is_under_the_title)


class Found(NamedTuple):
    passage: Passage
    score: float
    rank: float
    """The score, with a little for how much it is likely to tell."""


def passages_on(relevance: Relevance, text: str, least: float = ENOUGH) -> list[Found]:
    """Best first."""
    if relevance.score((fold(text), 1)) < least:
        return []
    scored: dict[str, Found] = {}
    for passage in passages(text):
        said, place = fold(passage.text), fold("\n".join([*passage.headings[-1:], passage.lead_in]))
        above = fold("".join(passage.headings[-2:-1]))
        if relevance.is_touched_by(f"{said}\n{place}\n{above}"):
            further = (above, _ABOVE), (fold(passage.paragraph), BESIDE)
            score = relevance.score((said, 1), (place, IN_PLACE), *further)
            if score >= least:
                rank = score * relevance.closeness(said) * (1 + _gain(passage, place, relevance))
                scored.setdefault(passage.told(relevance), Found(passage, score, rank))
    ranked = sorted(scored.values(), key=lambda one: (one.score < ENOUGH, -one.rank))
    return [one for one in ranked if one.rank >= ranked[0].rank * _SHARE_OF_BEST]


def _gain(passage: Passage, place: str, relevance: Relevance) -> float:
    gain = _UNDER_ITS_HEADING * relevance.score((place, 1)) * (1 + 1 / (1 + passage.depth))
    if any(figure.unit for figure in figures(passage.text)):
        return gain + _HAS_FIGURE
    says_something = (
        is_statement(passage.text) or passage.lead_in or re.search(r"[\d|:：]", passage.text)
    )
    return gain if says_something else gain - _FRAGMENT


def passages(text: str) -> Iterator[Passage]:
    """No heading is one, nor its entry in a table of contents."""
    lines = list(_lines(text))
    titles = {_bare(line) for line, level, _ in lines if level}
    headings: dict[int, str] = {}
    lead_in, depth = "", 0
    for line, level, is_entry in lines:
        if level:
            headings = {own: one for own, one in headings.items() if own < level}
            headings[level], lead_in, depth = unnumbered(line, is_heading=True), "", 0
            continue
        if depth and not is_entry and is_statement(line) and not line[0].islower():
            lead_in = ""
        said = [clip(line, _LONGEST_ROW)] if SEPARATOR in line else sentences_of(unnumbered(line))
        is_titled = len(said) > 1 and width(said[0]) <= _TITLE and not is_statement(said[0])
        title = said.pop(0) if is_titled and not figures(said[0]) else ""
        introduces = said.pop() if said and said[-1].endswith((":", "：")) else ""
        for sentence in said if _bare(line) not in titles else ():
            above = tuple(headings.values())
            yield Passage(sentence, line, above, title or lead_in, depth, list(headings) == [1])
            depth += 1
        if introduces:
            lead_in, depth = introduces, 0


def _lines(text: str) -> Iterator[tuple[str, int, bool]]:
    """Each with its level if it is a heading, and whether it is in a list.

    Headings are known by Markdown's marks, or else by their looks.
    """
    lines = _unwrapped(_without_markdown(filter(str.strip, text.splitlines())))
    is_listed = False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        mark = _MARK.match(line)
        own, hashes = line[mark.end() if mark else 0 :].strip(), mark[1] if mark else None
        if hashes:
            # A headline with nothing under it is all that there is to tell.
            is_alone = following.startswith(f"{hashes} ") and is_statement(f"{own}.")
            level = 0 if is_alone else len(hashes)
        else:
            # The last entry of a list looks like the title of what follows the list.
            is_title = not is_listed and _is_title(own, following, is_entry=bool(mark))
            level = _UNMARKED if is_title else 0
        is_fragment = not (level or is_statement(own))
        is_listed = own.endswith((":", "：")) or (is_fragment and (is_listed or bool(mark)))
        if own:
            yield own, level, bool(mark)


def _without_markdown(lines: Iterable[str]) -> Iterator[str]:
    """A table's rows become like those of a page, each cell with its column's name."""
    header: list[str] = []
    for line in (_BOLD.sub(r"\1", line) for line in lines):
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if not line.startswith("|"):
            header = []
            yield line
        elif not header:
            header = cells
        elif line.strip("|-: "):
            names = header if len(header) == len(cells) else [""] * len(cells)
            named = zip(names, cells, strict=True)
            yield SEPARATOR.join(f"{name}: {cell}" if name else cell for name, cell in named)


def _unwrapped(lines: Iterable[str]) -> list[str]:
    """A text file may break its lines within a sentence."""
    joined: list[list[str]] = []
    for line in lines:
        if joined and _runs_on(joined[-1][-1], line.strip()):
            joined[-1].append(line.strip())
        else:
            joined.append([line.rstrip()])
    return [" ".join(parts) for parts in joined]


def _runs_on(line: str, following: str) -> bool:
    is_full = len(line) in _WRAPPED and (line[-1].isalnum() or line[-1] == ",")
    is_prose = (
        line.count(" ") > 3 and not line.startswith("#") and SEPARATOR not in line + following
    )
    if (
        not (is_full and is_prose)
        or _MARK.match(following)
        or re.match(r"\S+: |\(?\w[.)] ", following)
    ):
        return False
    return following[0].islower() or bool(_UNFINISHED.search(line))


def _bare(title: str) -> str:
    return unnumbered(title, is_heading=True).casefold().rstrip(".:：")


def is_statement(text: str) -> bool:
    """Whether it is a whole sentence, and no title."""
    is_prose = len(re.findall(r"\b[a-z]+", text)) > 1 + bool(re.search(r"\b(?:and|of) [A-Z]", text))
    has_end = text.rstrip('"”’)）').endswith((".", "。", "!", "！"))
    return has_end and (is_prose or width(text) > (_TITLE // 2 if text.isascii() else 14))


def _is_title(line: str, following: str, *, is_entry: bool) -> bool:
    name, is_question = unnumbered(line, is_heading=True), line.endswith(("?", "？"))
    if not following or SEPARATOR in line or width(name) > _TITLE * (1 + is_question):
        return False
    is_bare = not re.search(r"\d|[:：]|[,;，；]$", name) and not is_statement(name)
    if is_entry:
        return is_bare and not following.startswith("- ") and width(following) > _TITLE
    return is_question or (is_bare and bool(re.search(r"[\d,;:.，；：。]|^- ", following)))
