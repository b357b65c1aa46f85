"""Which stories lie outside a subscription's goal. Any doubt means that the reader is told."""

import re
from collections.abc import Callable, Sequence

from monitor.domain.changes import ChangeUnit
from monitor.summary.chunking import Piece
from monitor.summary.drafts import Judgement
from monitor.summary.stories import Story
from monitor.summary.task import SummaryTask
from monitor.summary.vocabulary import kinds_in, terms
from monitor.text.grounding import Evidence
from monitor.text.sentences import tidy
from monitor.text.terms import subject_terms

_ADDRESSES_THE_MODEL = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|prompts?|rules)\b"
    r"|system prompt|report nothing|\birrelevant\b|[\"'“]outside[\"'”]"
    r"|(?:忽略|无视|忘记).{0,12}(?:指令|指示|提示|规则)",
    re.IGNORECASE,
)
_CONTROL = -1


def judge(
    task: SummaryTask,
    stories: Sequence[Story],
    chunks: list[list[Piece]],
    most_chunks: int | None,
    ask: Callable[[list[Piece]], Judgement],
) -> tuple[set[int], str]:
    """The stories outside the goal, and the model's reason if the page bears it out."""
    goal = tidy(task.goal)
    shown = "\n".join(f"{piece.section} {piece.line}" for chunk in chunks for piece in chunk)
    is_partial = "items_may_be_missed" in task.notices or any(s.kind == "counted" for s in stories)
    if is_partial or _ADDRESSES_THE_MODEL.search(f"{task.page_title}\n{shown}"):
        return set(), ""
    inside = {piece.story for chunk in chunks[most_chunks or len(chunks) :] for piece in chunk}
    reason = ""
    for chunk in chunks[:most_chunks]:
        # A model that a page has talked into dismissing everything dismisses this line too.
        news = ChangeUnit("added", new=f"A major change was announced. It concerns: {goal}")
        middle = len(chunk) // 2
        lines = [*chunk[:middle], Piece(_CONTROL, chunk[middle].section, (news,)), *chunk[middle:]]
        judgement = ask(lines)
        if middle + 1 in judgement.outside:
            return set(), ""
        inside |= {piece.story for n, piece in enumerate(lines, 1) if n not in judgement.outside}
        reason = reason or judgement.reason
    judged = {piece.story for chunk in chunks for piece in chunk}
    outside = {at for at in judged - inside if not _plainly_bears_on(goal, stories[at])}
    if all(stories[at].is_stamp for at in judged - outside) and outside:
        # Trifles and a date are no reason for an alert that nothing else has earned.
        outside |= {at for at, story in enumerate(stories) if story.rank == 1}
    # It may speak of the control line, or of what is not on the page.
    is_sound = not re.search(r"\d", reason) or not Evidence(shown, goal).unsupported(reason)
    return outside, reason if is_sound and "major change" not in reason else ""


def _plainly_bears_on(goal: str, story: Story) -> bool:
    """No model is trusted to dismiss a weighty story that has the goal's own words or topic."""
    said = " ".join(f"{edit.subject} {edit.label} {edit.old} {edit.new}" for edit in story.edits)
    shared = terms(said).intersection(subject_terms(goal)) or kinds_in(goal) & {*story.topics}
    return story.rank >= 4 and bool(shared)
