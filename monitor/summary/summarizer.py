"""From change units to a brief: group them into stories, rank those, and write the first few."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from monitor.domain.changes import ChangeUnit, is_of_a_file, page_notice
from monitor.domain.clock import Clock
from monitor.domain.summary import PointSource, Summary, SummaryResponse, importance_of, letters_in
from monitor.llm.prompt import Meter
from monitor.summary import brief, sites
from monitor.summary.brief import Point
from monitor.summary.stories import Story, find_stories
from monitor.summary.task import Checkpoint, SummaryTask
from monitor.text.language import template_language
from monitor.text.translation import Translator

if TYPE_CHECKING:
    from monitor.llm.gateway import Gateway
    from monitor.summary.progress import Progress

_MOST_FAILURES_NAMED = 3
_NOTHING_PASSED = "None of the model's points matched the change."
# So many of the weightiest stories are told even if the model passes over them.
_INSURED = 3


def summarize(
    task: SummaryTask,
    gateway: "Gateway | None",
    clock: Clock,
    *,
    checkpoint: Checkpoint | None = None,
    meter: Meter | None = None,
) -> Summary:
    """Whatever the model does or fails to do, the weightiest stories are told."""
    language = task.language or template_language(
        task.units or [ChangeUnit("added", new=task.page_title)]
    )

    def write(part: SummaryTask) -> Summary:
        if is_of_a_file(part.units):
            # A model could only guess, and might find a hash to be outside the goal.
            plain = _brief(part, language, None, clock, None, None)
            return sites.of_a_file(part, plain, Translator(language))
        if part.shared.told or part.shared.untold:
            return sites.with_own_edit_first(part, write, Translator(language))
        return _brief(part, language, gateway, clock, checkpoint, meter)

    if page_notice(task.notices):
        return sites.of_whole_page(task, write, Translator(language), has_model=bool(gateway))
    return write(task)


def _brief(
    task: SummaryTask,
    language: str,
    gateway: "Gateway | None",
    clock: Clock,
    checkpoint: Checkpoint | None,
    meter: Meter | None,
) -> Summary:
    t = Translator(language)
    stories = find_stories(task.units, t)
    if gateway is None or not stories:
        return _summary(task, stories, brief.quoted(stories, t), "", t, clock.now())

    # The checks compile many patterns, which a service without a model should not pay for.
    from monitor.summary.reading import Reading

    progress = Reading(task, stories, language, gateway.with_meter(meter), checkpoint).run()
    outside = [stories[at] for at in sorted(progress.outside or ())]
    wanted = [story for at, story in enumerate(stories) if at not in (progress.outside or ())]
    failures = progress.failures[:_MOST_FAILURES_NAMED]
    if wanted and not (progress.notes or failures or progress.passed_over):
        failures = [_NOTHING_PASSED]
    points = _chosen(stories, wanted, progress, t) if progress.notes else None
    verdict = "".join(progress.verdicts) if points and not progress.unread else ""
    points = points or brief.quoted(wanted or stories, t)
    summary = _summary(task, wanted or stories, points, verdict, t, clock.now())
    outcome = {
        "status": "error" if failures else "success",
        "error_message": " ".join(filter(None, [*failures, progress.passed_over])) or None,
        "raw_response": progress.last_reply,
    }
    reason = progress.reason or t.gettext("The model judged this change to be outside the goal.")
    return replace(
        summary,
        response=summary.response.model_copy(update=outcome),
        irrelevant_because=None if wanted else reason,
        held_back=brief.headlines(outside, t),
    )


def only_counted(task: SummaryTask, cause: str, clock: Clock) -> Summary:
    """The least that tells of a change, for when no brief can be written."""
    t = Translator(task.language or "en")
    text = t.ngettext("{n:,} difference", "{n:,} differences", n=len(task.units))
    response = SummaryResponse(
        content=[text],
        key_points=[text],
        url_list=[_links(task, ())],
        word_count=letters_in([text]),
        generated_at=clock.now().isoformat(timespec="seconds"),
        method="extract",
        status="error",
        error_message=cause,
        # Nobody has judged it, so no channel's threshold may hide it.
        importance="high",
    )
    return Summary(response, (PointSource(tuple(range(len(task.units))), 4, True),), t.language)


def _chosen(
    stories: Sequence[Story], wanted: list[Story], progress: "Progress", t: Translator
) -> list[Point]:
    """The model's points, and quotations of what it could not read or should not have left out."""
    points = []
    for note in progress.notes:
        own = tuple(stories[at] for at in note.stories)
        rank = max(note.importance, *map(_least_rank, own))
        if all(story.is_stamp for story in own):
            rank = own[0].rank if all(story.is_stamp for story in wanted) else 1
        points.append(Point(note.headline, note.text, own, rank))
    told = {story for point in points for story in point.stories}
    news = [story for story in wanted if story.kind != "item" and story.rank > 2]
    weighty = [story for story in news[:_INSURED] if story.rank > 3 or len(news) <= _INSURED]
    owed = {*weighty, *(stories[at] for at in progress.unread)}
    for story in brief.worth_telling([story for story in wanted if story not in told]):
        if story.kind == "item" or (story in owed and story.rank > 2):
            points.append(brief.quotation(story, t, rank=min(story.rank, 4)))
    return sorted(points, key=lambda point: -point.rank)


def _least_rank(story: Story) -> int:
    """A page may have talked the model into playing it down."""
    is_plain = story.weights[0].turn in ("amount", "reversal")
    return min(story.rank, 4) if is_plain else story.rank - 1


def _summary(
    task: SummaryTask,
    stories: Sequence[Story],
    points: list[Point],
    verdict: str,
    t: Translator,
    now: datetime,
) -> Summary:
    points = [brief.with_article(point, task, t) for point in brief.fitted(points, t)]
    method = _method(points)
    if points and (points[0].is_quoted or not verdict):
        verdict = brief.verdict(stories, points, t)
    sources = [
        PointSource(p.units, p.rank, p.is_quoted, "item" if p.is_item else "story") for p in points
    ]
    links = [_links(task, point.units) for point in points]
    told = {story for point in points for story in point.stories}
    if rest := [story for story in stories if story not in told]:
        points.append(brief.closing(rest, t))
        sources.append(PointSource(points[-1].units, 1, True, "rest"))
        links.append(_links(task, ()))
    response = SummaryResponse(
        content=[point.text for point in points],
        key_points=[point.headline for point in points],
        url_list=links,
        word_count=letters_in(point.text for point in points),
        generated_at=now.isoformat(timespec="seconds"),
        method=method,
        verdict=verdict,
        importance=importance_of(max((point.rank for point in points), default=1)),
    )
    return Summary(response, tuple(sources), t.language)


def _links(task: SummaryTask, units: Sequence[int]) -> list[str]:
    return brief.links(task.units, units) or ([task.page_url] if task.page_url else [])


def _method(points: Sequence[Point]) -> Literal["model", "mixed", "extract"]:
    if all(point.is_quoted for point in points):
        return "extract"
    return "mixed" if any(point.is_quoted for point in points) else "model"
