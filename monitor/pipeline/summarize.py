"""Writes the summary that a change is owed, and owes it on to the channels."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from monitor.config.subscription import Subscription
from monitor.domain.changes import edit_of, is_whole_page, page_notice
from monitor.domain.errors import LeaseLostError, StoreError
from monitor.domain.summary import Summary, teaser_of
from monitor.pipeline.routing import channels_wanting, collects, targets
from monitor.pipeline.stories import gather, story_of
from monitor.runtime.budget import StoredMeter
from monitor.runtime.runtime import Runtime
from monitor.store.changes import Change
from monitor.store.database import Transaction
from monitor.store.leases import Lease, Work
from monitor.store.repository import batches
from monitor.store.stories import Stories
from monitor.summary.sites import as_on_all, borrowed, with_own_marked
from monitor.summary.summarizer import only_counted, summarize
from monitor.summary.task import SummaryTask
from monitor.text.links import page_name
from monitor.text.translation import Translator

log = logging.getLogger(__name__)

_REMEMBERED_POINTS = 5


@dataclass(frozen=True, slots=True)
class _StoredCheckpoint:
    runtime: Runtime
    lease: Lease
    progress: dict[str, Any]

    def load(self) -> dict[str, Any] | None:
        return self.progress.get("agent")

    def save(self, state: dict[str, Any]) -> None:
        self.progress["agent"] = state
        with self.runtime.database.write() as tx:
            tx.changes.save_progress(self.lease, self.progress)


def summarize_change(
    runtime: Runtime, change_id: int, *, given_up: str | None = None
) -> Summary | None:
    """None if the summary is not owed, or another worker has it.

    `given_up` says why the model is not to be asked again.
    """
    first_id = gather(runtime, [change_id]).get(change_id)
    if first_id is None:
        return _summarize_one(runtime, change_id, given_up)
    with runtime.database.read() as tx:
        first, change = tx.changes.get(first_id), tx.changes.get(change_id)
    if first is None or change is None or change.summary:
        return change.summary if change else None
    # Pages that came or went are told by their own summaries; the same edit, by the first's.
    are_whole = is_whole_page(first.notices, first.units)
    written = _summarize_followers(runtime, first) if are_whole else {}
    if summary := first.summary or _summarize_one(runtime, first_id, given_up):
        written |= _summarize_followers(runtime, replace(first, summary=summary))
    return summary if change_id == first_id else written.get(change_id)


def _summarize_one(runtime: Runtime, change_id: int, given_up: str | None) -> Summary | None:
    with runtime.leases.holding(Work.SUMMARY, change_id, early=True) as lease:
        if lease is not None:
            with runtime.database.read() as tx:
                ((change, own),) = _with_settings(runtime, tx, [change_id])
            summary = _write(runtime, lease, change, own, given_up)
            _publish(runtime, [(lease, replace(change, summary=summary))])
            if summary.response.error_message:
                log.warning("%s: %s", change.source.name, summary.response.error_message)
            return summary
    return None


def _summarize_followers(runtime: Runtime, first: Change) -> dict[int, Summary]:
    """No model is asked, and no channel is told."""
    with runtime.database.read() as tx:
        owed = tx.of(Stories).followers(first.id, only_owed=True)
    written: dict[int, Summary] = {}
    for some in batches(owed):
        with runtime.leases.holding_all(Work.SUMMARY, some) as held:
            leases = {lease.id: lease for lease in held}
            with runtime.database.read() as tx:
                changes = _with_settings(runtime, tx, list(leases))
            summaries = {one.id: _following(runtime, first, one, own) for one, own in changes}
            with runtime.database.write() as tx:
                for change_id, summary in summaries.items():
                    tx.changes.save_summary(leases[change_id], summary)
            written |= summaries
    return written


def _following(
    runtime: Runtime, first: Change, change: Change, own: Subscription | None
) -> Summary:
    task = _task(runtime, change, own)
    if first.summary is None or page_notice(first.notices):
        return _quoted(runtime, task)
    return borrowed(first.summary, first.units, task) or _quoted(runtime, task)


def extract_together(runtime: Runtime, change_ids: Sequence[int]) -> dict[int, Summary]:
    """Summarize those that are free without a model. That is quick, so they share their commits.

    A site's changes are left to be told story by story.
    """
    with runtime.database.read() as tx:
        of_sites = {one.id for one in tx.of(Stories).of_sites(change_ids)}
    with runtime.leases.holding_all(Work.SUMMARY, [*{*change_ids} - of_sites]) as held:
        leases = {lease.id: lease for lease in held}
        with runtime.database.read() as tx:
            changes = _with_settings(runtime, tx, list(leases))
        summaries = {
            change.id: _quoted(runtime, _task(runtime, change, own)) for change, own in changes
        }
        _publish(runtime, [(leases[c.id], replace(c, summary=summaries[c.id])) for c, _ in changes])
        return summaries
    return {}


def _with_settings(
    runtime: Runtime, tx: Transaction, ids: Sequence[int]
) -> list[tuple[Change, Subscription | None]]:
    """A subscription that was removed has no settings."""
    changes, entries = tx.changes.by_ids(ids), runtime.catalog.seen_by(tx)
    states = tx.subscriptions.by_ids([change.subscription_id for change in changes])
    own = {s.id: entry.subscription for s in states if (entry := entries.get(s.name))}
    return [(change, own.get(change.subscription_id)) for change in changes]


def _task(runtime: Runtime, change: Change, own: Subscription | None) -> SummaryTask:
    url = change.source.url
    return SummaryTask(
        units=change.units,
        page_url=url if url.startswith("http") and "${" not in url and "*@" not in url else None,
        page_title=change.source.title,
        language=(own and own.language) or runtime.settings.language,
        instructions=own.instructions if own else None,
        goal=own.goal if own else None,
        notices=change.notices,
        shared=change.shared,
    )


def _write(
    runtime: Runtime, lease: Lease, change: Change, own: Subscription | None, given_up: str | None
) -> Summary:
    """The brief of a story's first change speaks for all of its pages."""
    task = _task(runtime, change, own)
    with runtime.database.read() as tx:
        pages = tx.of(Stories).pages(change.id) if change.source.site else ()
    if not pages:
        return _brief(runtime, lease, change, own, task, given_up)
    if is_whole_page(change.notices, change.units):
        return _quoted(runtime, task)
    units, on_all = task.units, {*map(edit_of, task.units)}
    with runtime.database.read() as tx:
        for some in batches([page.change_id for page in pages[1:]]):
            for other in tx.changes.by_ids(some):
                units = as_on_all(units, other.units)
                on_all.intersection_update(map(edit_of, other.units))
    task = replace(task, units=units, page_title=None, page_count=len(pages))
    summary = _brief(runtime, lease, change, own, task, given_up)
    only_here = {at for at, unit in enumerate(change.units) if edit_of(unit) not in on_all}
    name = page_name(change.source.url, change.source.title)
    return with_own_marked(summary, only_here, name, Translator(summary.language))


def _brief(
    runtime: Runtime,
    lease: Lease,
    change: Change,
    own: Subscription | None,
    task: SummaryTask,
    given_up: str | None,
) -> Summary:
    if runtime.settings.llm is None:
        return _quoted(runtime, task)
    if given_up:
        return _in_place_of_the_model(runtime, task, given_up)
    try:
        return _ask_the_model(runtime, lease, change, own, task)
    except (StoreError, LeaseLostError):
        raise
    except Exception as error:
        # Retrying would fail the same way for ever, and the change would never go out.
        log.exception("the summary of %s hit a bug", change.source.name)
        return _in_place_of_the_model(runtime, task, f"Internal error: {type(error).__name__}.")


def _quoted(runtime: Runtime, task: SummaryTask) -> Summary:
    try:
        return summarize(task, None, runtime.clock)
    except Exception as error:
        log.exception("a summary hit a bug")
        return only_counted(task, f"Internal error: {type(error).__name__}.", runtime.clock)


def _in_place_of_the_model(runtime: Runtime, task: SummaryTask, cause: str) -> Summary:
    extract = _quoted(runtime, task)
    failed = {"status": "error", "error_message": cause}
    return replace(extract, response=extract.response.model_copy(update=failed))


def _ask_the_model(
    runtime: Runtime, lease: Lease, change: Change, own: Subscription | None, task: SummaryTask
) -> Summary:
    # The articles are kept with the notes, so that a resumed summary has the same chunks.
    progress = dict(change.progress)
    if own and own.follow_links and "articles" not in progress and not page_notice(change.notices):
        from monitor.pipeline.articles import read_articles

        progress["articles"] = read_articles(runtime, own, change.units)
    with runtime.database.read() as tx:
        recent = tx.changes.recent_key_points(change, _REMEMBERED_POINTS)
    return summarize(
        replace(task, recent_points=recent, articles=progress.get("articles", {})),
        runtime.gateway,
        runtime.clock,
        checkpoint=_StoredCheckpoint(runtime, lease, progress),
        meter=StoredMeter(runtime, change.subscription_id),
    )


def _publish(runtime: Runtime, summarized: Sequence[tuple[Lease, Change]]) -> None:
    # Filters read every unit, which other writers should not wait for.
    with runtime.database.read() as tx:
        told = {change.id: story_of(tx, change.event()) for _, change in summarized}
    owed = [channels_wanting(runtime.settings, one.channels, told[one.id]) for _, one in summarized]
    with runtime.database.write() as tx:
        for (lease, change), channels in zip(summarized, owed, strict=True):
            _publish_one(runtime, tx, lease, change, channels)
            if change.source.site:
                tx.of(Stories).show(change.id, teaser_of(told[change.id].summary))


def _publish_one(
    runtime: Runtime, tx: Transaction, lease: Lease, change: Change, channels: Sequence[str]
) -> None:
    event = change.event()
    digests = [name for name in channels if collects(runtime.settings, tx, name)]
    instant = [name for name in channels if name not in digests]
    tx.changes.save_summary(lease, event.summary)
    for name in dict.fromkeys(map(tx.channels.current_name, digests)):
        tx.digests.add_item(name, change.id)
    if not event.summary.irrelevant_because:
        tx.deliveries.add(event, targets(runtime, tx, instant), runtime.clock.now())
