"""Taking a change through the model: the goal, then chunk by chunk, then one merge."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from monitor.llm.errors import (
    BudgetSpentError,
    ContentFilteredError,
    ContextOverflowError,
    CutOffError,
    ModelError,
    SetupError,
)
from monitor.llm.gateway import Gateway
from monitor.llm.prompt import Prompt, estimate_tokens
from monitor.summary.chunking import Piece, pack, pieces_of
from monitor.summary.drafts import Reply, read_judgement, read_reply
from monitor.summary.goal import judge
from monitor.summary.progress import Note, Progress, recall
from monitor.summary.prompts import Prompts
from monitor.summary.review import Finding, Reviewer
from monitor.summary.stories import Story
from monitor.summary.task import Checkpoint, SummaryTask

T = TypeVar("T")

# A model that fails this often in a row is down; the notification should not wait for it.
_MOST_FAILURES_IN_A_ROW = 3
_MOST_NOTES_MERGED, _TOKENS_PER_NOTE = 60, 6


class Reading:
    """One change being read. A failure of the model is noted in the progress, never raised."""

    def __init__(
        self,
        task: SummaryTask,
        stories: Sequence[Story],
        language: str,
        gateway: Gateway,
        checkpoint: Checkpoint | None,
    ) -> None:
        self._task, self._stories = task, stories
        self._gateway, self._checkpoint = gateway, checkpoint
        self._prompts = Prompts(task, language, gateway.token_limit)
        self._reviewer = Reviewer(task, stories)
        self._pieces = pieces_of(task, stories)
        saved = checkpoint.load() if checkpoint else None
        self._progress = Progress.resume(saved, task, self._pieces, self._prompts.room)
        self._failures_in_a_row = 0
        self._stopped = False

    def run(self) -> Progress:
        progress, cap = self._progress, self._gateway.max_chunks
        if progress.outside is None:
            progress.outside = self._outside_the_goal()
        wanted = (piece for piece in self._pieces if piece.story not in progress.outside)
        chunks = pack(wanted, self._prompts.room)
        for chunk in chunks[progress.chunks_done : cap]:
            self._read(chunk)
            if self._stopped:
                break
            progress.chunks_done += 1
            if self._checkpoint:
                self._checkpoint.save(progress.model_dump(mode="json"))
        for chunk in chunks[progress.chunks_done :]:
            self._skip(chunk)
        if not self._stopped and progress.chunks_done < len(chunks):
            progress.passed_over = (
                f"The model read {cap} of this change's {len(chunks)} chunks (max_chunks)."
            )
        if len(progress.verdicts) > 1:
            progress.verdicts = []
            self._merge()
        return progress

    def _outside_the_goal(self) -> set[int]:
        if not self._prompts.goal:
            return set()
        room = self._prompts.room
        try:
            outside, self._progress.reason = judge(
                self._task,
                self._stories,
                pack(self._pieces, room),
                self._gateway.max_chunks,
                lambda pieces: self._ask(self._prompts.judge(pieces, room.reply), read_judgement),
            )
        except ModelError as error:
            self._note_failure(error)
            return set()
        return outside

    def _read(self, pieces: list[Piece]) -> None:
        for chunk in pack(pieces, self._progress.room):
            # An overflow in the previous part may have left less room.
            if len(pack(chunk, self._progress.room)) > 1:
                self._read(chunk)
            elif self._stopped:
                self._skip(chunk)
            else:
                self._read_fitting(chunk)

    def _read_fitting(self, pieces: list[Piece]) -> None:
        try:
            reply = self._ask_about(pieces)
        except ModelError as error:
            if not self._retry_smaller(pieces, error):
                self._note_failure(error)
                self._skip(pieces)
            return
        findings = self._repaired(pieces, self._reviewer.review(reply, _lines(pieces)))
        notes = [finding.note for finding in findings if finding.note]
        told = {story for note in notes for story in note.stories}
        refused = {story for one in findings if not one.note for story in one.stories}
        self._progress.unread |= refused - told if notes else {piece.story for piece in pieces}
        self._progress.notes += notes
        self._progress.verdicts.append(self._reviewer.verdict(reply, notes))

    def _ask_about(self, pieces: list[Piece]) -> Reply:
        room, prompts = self._progress.room, self._prompts
        memory = recall(self._progress.notes, room.memory)
        try:
            prompt = prompts.chunk(pieces, memory, room.reply)
            return self._ask(prompt, read_reply, divisible=len(pieces) > 1)
        except ContentFilteredError:
            # A quotation of filtered text may be among the earlier checks' points.
            if not prompts.recalls_earlier_checks:
                raise
            prompt = prompts.chunk(pieces, None, room.reply)
            return self._ask(prompt, read_reply, divisible=len(pieces) > 1)

    def _retry_smaller(self, pieces: list[Piece], error: ModelError) -> bool:
        if isinstance(error, CutOffError) and len(pieces) > 1:
            parts = [pieces[: len(pieces) // 2], pieces[len(pieces) // 2 :]]
        elif isinstance(error, ContextOverflowError) and (
            smaller := self._progress.room.halved(sum(piece.tokens for piece in pieces))
        ):
            self._progress.room, parts = smaller, [pieces]
        else:
            return False
        for part in parts:
            self._read(part)
        return True

    def _repaired(self, pieces: list[Piece], findings: list[Finding]) -> list[Finding]:
        """One attempt, for all of a chunk's faulty points. A mended one keeps its place."""
        faulty = {story for finding in findings if finding.faults for story in finding.stories}
        if not (pieces := [piece for piece in pieces if piece.story in faulty]):
            return findings
        faults = list(dict.fromkeys(fault for finding in findings for fault in finding.faults))
        prompt = self._prompts.repair(pieces, faults, self._progress.room)
        try:
            reply = self._ask(prompt, read_reply, once=True)
        except ModelError as error:
            self._note_failure(error)
            return findings
        mended = [one for one in self._reviewer.review(reply, _lines(pieces)) if one.note]
        for at, finding in enumerate(findings):
            same = (one for one in mended if finding.faults and {*one.stories} & {*finding.stories})
            if first := next(same, None):
                mended.remove(first)
                findings[at] = first
        return findings

    def _merge(self) -> None:
        """The model chooses among its weightiest notes. Those that it passes over come after."""
        progress = self._progress
        edits = [note for note in progress.notes if self._stories[note.stories[0]].kind != "item"]
        free, notes = progress.room.diff + progress.room.memory, []
        for note in sorted(edits, key=lambda note: -note.importance)[:_MOST_NOTES_MERGED]:
            free -= estimate_tokens(note.line) + _TOKENS_PER_NOTE
            notes += [note] * (free >= 0)
        if self._stopped or len(notes) < 2:
            return
        prompt = self._prompts.merge([note.line for note in notes], progress.room.reply)
        try:
            reply = self._ask(prompt, read_reply)
        except ModelError as error:
            self._note_failure(error)
            return
        chosen: list[Note] = []
        for finding in self._reviewer.review(reply, [note.stories for note in notes]):
            own = [note for note in notes if {*note.stories} <= {*finding.stories}]
            chosen += [finding.note] if finding.note else own
        told = {story for note in chosen for story in note.stories}
        lowest = min((note.importance for note in chosen), default=5)
        progress.notes = chosen + [
            replace(note, importance=min(note.importance, lowest)) if note in notes else note
            for note in progress.notes
            if told.isdisjoint(note.stories)
        ]
        progress.verdicts = [self._reviewer.verdict(reply, progress.notes)]

    def _ask(
        self,
        prompt: Prompt,
        parse: Callable[[Any], T],
        *,
        divisible: bool = False,
        once: bool = False,
    ) -> T:
        gateway = replace(self._gateway, max_retries=0) if once else self._gateway
        try:
            answer = gateway.ask_json(prompt, parse, divisible=divisible)
        except ModelError as error:
            if error.reply is not None:
                self._progress.last_reply = error.reply
            raise
        self._progress.last_reply = answer.reply
        self._failures_in_a_row = 0
        return answer.value

    def _note_failure(self, error: ModelError) -> None:
        if isinstance(error, BudgetSpentError):
            self._progress.passed_over = str(error)
        elif str(error) not in self._progress.failures:
            self._progress.failures.append(str(error))
        self._failures_in_a_row += not isinstance(error, ContentFilteredError)
        self._stopped = (
            isinstance(error, BudgetSpentError | SetupError)
            or self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW
        )

    def _skip(self, pieces: list[Piece]) -> None:
        self._progress.unread |= {piece.story for piece in pieces}


def _lines(pieces: Sequence[Piece]) -> list[tuple[int, ...]]:
    return [(piece.story,) for piece in pieces]
