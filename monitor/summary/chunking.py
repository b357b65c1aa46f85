"""Spells stories out for a model, and cuts them into chunks that fit its context."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from monitor.domain.changes import ChangeUnit
from monitor.llm.prompt import clip_tokens, estimate_tokens
from monitor.summary.brief import MOST_ITEMS
from monitor.summary.diff_text import spell
from monitor.summary.edits import Edit
from monitor.summary.excerpts import differences, excerpt
from monitor.summary.stories import Story
from monitor.summary.task import SummaryTask
from monitor.text.sentences import HEADLINE, SUBJECT, clip, split_to_fit, tidy

SMALLEST_WHOLE_LIMIT = 2000
"""Under this, a limit leaves no room for the instructions, and bounds only the diff text."""

# The lowest cap on a reply that providers are known to set is 4,096.
_LONGEST_REPLY, _SHORTEST_REPLY = 4000, 400
_LONGEST_MEMORY = 1500
_LONGEST_ARTICLE = 1200
_SMALLEST_CHUNK = 30
_MOST_PIECES = 250
# A piece's number, in the prompt and in the schema.
_TOKENS_PER_PIECE = 6
_TOKENS_PER_ITEM, _SPELLING_TOKENS = 80, 12
# Widths, in letters.
_SHORT_BLOCK, _CONTEXT, _ITEM = 300, 160, 600


@dataclass(frozen=True, slots=True)
class Room:
    """Tokens for each part of one call that varies."""

    diff: int
    memory: int
    reply: int

    @classmethod
    def within(cls, limit: int, fixed: int) -> Self:
        """`fixed` is the size of a prompt with neither changes nor memory."""
        whole = max(limit, SMALLEST_WHOLE_LIMIT)
        reply, memory = min(whole // 4, _LONGEST_REPLY), min(whole // 10, _LONGEST_MEMORY)
        return cls(min(limit, max(whole - fixed - reply - memory, _SMALLEST_CHUNK)), memory, reply)

    def halved(self, refused: int) -> Self | None:
        """The room to try after a chunk of `refused` tokens was too long for the model."""
        smaller = replace(
            self,
            diff=max(refused // 2 + _TOKENS_PER_PIECE, _SMALLEST_CHUNK * 4),
            memory=self.memory // 2,
            reply=max(self.reply // 2, _SHORTEST_REPLY),
        )
        return smaller if smaller.diff < refused or smaller.reply < self.reply else None


@dataclass(frozen=True, slots=True)
class Piece:
    """A story, or a part of one that is too large, as a model sees it."""

    story: int
    """Its place among the stories."""
    section: str
    shown: tuple[ChangeUnit, ...]
    remarks: str = ""
    is_item: bool = False

    @property
    def line(self) -> str:
        return " ".join(map(spell, self.shown)) + self.remarks

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.line) + _TOKENS_PER_PIECE


def pieces_of(task: SummaryTask, stories: Sequence[Story]) -> list[Piece]:
    """In the page's order. Edits that change no word of substance are left out, if others do."""
    items = [at for at, story in enumerate(stories) if story.kind == "item"][:MOST_ITEMS]
    edits = [at for at, story in enumerate(stories) if story.kind not in ("item", "counted")]
    if items or any(stories[at].rank > 1 for at in edits):
        edits = [at for at in edits if stories[at].rank > 1 or stories[at].is_stamp]
    in_order = sorted(items + edits, key=lambda at: stories[at].lead.position)
    return [_piece(at, stories[at], task) for at in in_order]


def pack(pieces: Iterable[Piece], room: Room) -> list[list[Piece]]:
    """Chunks that fit `room`, in order. Only a story larger than that is split."""
    chunks: list[list[Piece]] = []
    free = reply = 0
    section = None
    for piece in (part for whole in pieces for part in _fitted(whole, room.diff)):
        heading = estimate_tokens(piece.section) + 3 if piece.section else 0
        free -= piece.tokens + heading * (piece.section != section)
        reply -= _TOKENS_PER_ITEM * piece.is_item
        if not chunks or min(free, reply) < 0 or len(chunks[-1]) >= _MOST_PIECES:
            chunks.append([])
            free, reply = room.diff - piece.tokens - heading, room.reply - 2 * _TOKENS_PER_ITEM
        chunks[-1].append(piece)
        section = piece.section
    return chunks


def _piece(at: int, story: Story, task: SummaryTask) -> Piece:
    lead, unit = story.lead, story.lead.unit
    edits = [lead] if story.kind == "repeat" else sorted(story.edits, key=lambda edit: edit.order)
    whole = tidy(unit.new or unit.old)
    remarks = {"list": unit.lead_in, "moved from": unit.moved_from}
    if story.kind == "item":
        shown = [ChangeUnit("added", new=clip(lead.new, _ITEM))]
        remarks["linked article"] = clip_tokens(tidy(task.article_of(unit)), _LONGEST_ARTICLE)
    elif story.kind != "list" and lead.came_from is None and len(whole) <= _SHORT_BLOCK:
        shown = [unit]
        remarks["columns"] = " | ".join(unit.columns)
        remarks["of"] = "" if tidy(unit.title) in whole else unit.title
    else:
        shown = _as_units(edits)
        remarks["of"] = " › ".join(filter(None, [lead.subject, lead.label]))
        if unit.kind == "changed" and not (lead.subject or whole.startswith(edits[0].text)):
            remarks["its paragraph begins"] = clip(whole, _CONTEXT)
    if unit.kind == "changed" and unit.old == unit.new and not unit.moved_from:
        remarks["only its link changed to"] = " ".join(unit.urls[:1])
    if story.kind == "repeat":
        places = "; ".join(dict.fromkeys(edit.subject for edit in story.edits if edit.subject))
        count = len({edit.position for edit in story.edits})
        remarks[f"the same edit in {count} places"] = clip(places, _SHORT_BLOCK) or "…"
    if not unit.in_main:
        remarks["where"] = "outside the main text"
    said = "".join(
        f" ({name}: {tidy(text) if name == 'linked article' else clip(tidy(text), _SHORT_BLOCK)})"
        for name, text in remarks.items()
        if text
    )
    names = dict.fromkeys(clip(tidy(name), SUBJECT) for name in (*unit.sections, unit.heading))
    section = " › ".join(filter(None, list(names)[-3:]))
    is_item = story.kind == "item"
    return Piece(at, clip(section, HEADLINE), tuple(shown), " (new item)" * is_item + said, is_item)


def _as_units(edits: Sequence[Edit]) -> list[ChangeUnit]:
    """Sentences that came or went one after another are one text."""
    units: list[ChangeUnit] = []
    for above, edit in zip([None, *edits], edits, strict=False):
        if edit.old and edit.new:
            units.append(ChangeUnit("changed", edit.old, edit.new))
        elif above and above.position == edit.position and units[-1].kind == _kind(edit).kind:
            last = units.pop()
            units.append(_kind(edit, f"{last.new or last.old} "))
        else:
            units.append(_kind(edit))
    return units


def _kind(edit: Edit, before: str = "") -> ChangeUnit:
    text = before + edit.text
    return ChangeUnit("added", new=text) if edit.new else ChangeUnit("deleted", old=text)


def _fitted(piece: Piece, room: int) -> Iterator[Piece]:
    if piece.tokens <= room:
        yield piece
        return
    text = piece.tokens - estimate_tokens(piece.remarks)
    piece = replace(piece, remarks=clip_tokens(piece.remarks, max(room - text, room // 4)))
    if piece.tokens <= room:
        yield piece
        return
    room = max(room - _TOKENS_PER_PIECE - _SPELLING_TOKENS - estimate_tokens(piece.remarks), 4)
    for unit in piece.shown:
        yield from (replace(piece, shown=(part,)) for part in _parts(unit, room))


def _parts(unit: ChangeUnit, room: int) -> Iterator[ChangeUnit]:
    """Of a changed text, the words around each edit; of another, all."""
    old, new = tidy(unit.old), tidy(unit.new)
    if estimate_tokens(old + new) <= room:
        yield unit
    elif old and new and old != new:
        for one in differences(old, new):
            was, now = excerpt(old, room, one.old), excerpt(new, room, one.new)
            yield ChangeUnit("changed", clip_tokens(was, room // 2), clip_tokens(now, room // 2))
    else:
        for part in split_to_fit(new or old, room, estimate_tokens):
            yield ChangeUnit("added", new=part) if new else ChangeUnit("deleted", old=part)
