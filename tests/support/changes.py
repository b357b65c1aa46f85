"""Stores a change with the summary that a test gives it."""

from monitor.domain.events import Source
from monitor.domain.summary import PointSource, Summary, SummaryResponse
from monitor.history.inbox import InboxFilter, list_changes
from monitor.store.leases import Work


def brief(*points, verdict="", importance="medium", held_back=()):
    """Each point is its headline, the positions of its units, and its kind."""
    headlines = [headline for headline, _, _ in points]
    response = SummaryResponse(
        content=headlines,
        key_points=headlines,
        url_list=[[] for _ in points],
        word_count=0,
        generated_at="",
        method="extract",
        verdict=verdict,
        importance=importance,
    )
    sources = tuple(PointSource(tuple(units), kind=kind) for _, units, kind in points)
    return Summary(response, sources, held_back=held_back)


def find(runtime, query, limit=1000, before=None):
    """The ids that a search of the inbox lists."""
    found = list_changes(runtime, InboxFilter(query=query), before=before, limit=limit)
    return [item.id for item in found.items]


def store_change(runtime, name, units, summary=None):
    with runtime.database.write() as tx:
        own = tx.subscriptions.named(name)
        change_id = tx.changes.add(
            own.id,
            Source(name, own.url),
            runtime.clock.now(),
            units,
            notices=[],
            channels=[],
            snapshot_ids=(None, None),
        )
    if summary:
        with (
            runtime.leases.holding(Work.SUMMARY, change_id) as lease,
            runtime.database.write() as tx,
        ):
            tx.changes.save_summary(lease, summary)
    return change_id
