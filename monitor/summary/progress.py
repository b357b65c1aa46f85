"""How far the model has got with one change, and what it is reminded of."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from monitor.llm.prompt import clip_tokens, estimate_tokens
from monitor.summary.chunking import Piece, Room
from monitor.summary.task import SummaryTask
from monitor.text.sentences import clip

_CONDENSED_WIDTH = 60
_COUNT_TOKENS = 10


@dataclass(frozen=True, slots=True)
class Note:
    """A point that the model wrote, and that passed the checks."""

    headline: str
    text: str
    stories: tuple[int, ...]
    importance: int

    @property
    def line(self) -> str:
        return self.text if self.headline in self.text else f"{self.headline}: {self.text}"


class Progress(BaseModel):
    fingerprint: str
    room: Room
    """Smaller than planned once the model has refused a prompt as too long."""
    outside: set[int] | None = None
    """The stories that do not bear on the goal, once that is judged."""
    reason: str = ""
    chunks_done: int = 0
    notes: list[Note] = []
    verdicts: list[str] = []
    """One for each reply."""
    unread: set[int] = set()
    """Stories on which the model failed, or was not asked."""
    failures: list[str] = []
    passed_over: str | None = None
    """Why the model was not asked about everything."""
    last_reply: str | None = None

    @classmethod
    def resume(
        cls, saved: dict[str, Any] | None, task: SummaryTask, pieces: list[Piece], room: Room
    ) -> Self:
        """The saved progress if it is for these very stories and wishes; else a fresh start."""
        identity = ascii((pieces, room, task.language, task.goal, task.instructions))
        fingerprint = hashlib.sha256(identity.encode()).hexdigest()
        if saved and saved.get("fingerprint") == fingerprint:
            try:
                return cls.model_validate(saved)
            except ValidationError:
                pass
        return cls(fingerprint=fingerprint, room=room)


def recall(notes: Sequence[Note], room: int) -> str:
    """The latest notes whole, earlier ones by their headlines, and the earliest as a number."""
    lines: list[str] = []
    room -= _COUNT_TOKENS
    whole_room = room // 2
    for note in reversed(notes):
        line = f"- {note.line}"
        if not lines:
            line = clip_tokens(line, whole_room - 1)
        whole_room -= estimate_tokens(line) + 1
        if whole_room < 0:
            line = f"- {clip(note.headline, _CONDENSED_WIDTH)}"
        room -= estimate_tokens(line) + 1
        if room < 0:
            break
        lines.append(line)
    if lines and len(lines) < len(notes):
        lines.append(f"- (+{len(notes) - len(lines)})")
    return "\n".join(reversed(lines))
