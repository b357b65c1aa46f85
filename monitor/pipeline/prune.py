"""Pruning, backups and copies."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from monitor.runtime.runtime import Runtime
from monitor.store.retention import Retention

# The daily budget is counted from the model's calls.
_SHORTEST_USAGE_LOG = timedelta(days=2)


def prune(runtime: Runtime) -> None:
    keep, now = runtime.settings.retention, runtime.clock.now()
    steps: list[tuple[Callable[[Retention, datetime], int], timedelta | None]] = [
        (Retention.prune_coverage, keep.changes),
        (Retention.prune_changes, keep.changes),
        (Retention.prune_logs, keep.logs),
        (Retention.prune_model_calls, keep.logs and max(keep.logs, _SHORTEST_USAGE_LOG)),
    ]
    if keep.keeps_evidence and keep.snapshots:
        # The archive can then tell what a page said on any day, for as long as it has the changes.
        spare = partial(Retention.prune_snapshots, keep_evidence=True)
        steps += [
            (partial(Retention.mark_daily, zone=runtime.settings.zone), keep.snapshots),
            (partial(spare, daily=False), keep.snapshots),
            (partial(spare, daily=True), keep.changes and max(keep.changes, keep.snapshots)),
        ]
    else:
        steps.append((Retention.prune_snapshots, keep.snapshots))
    for step, age in steps:
        while age is not None:
            with runtime.database.write() as tx:
                if not step(tx.retention, now - age):
                    break
    if runtime.settings.broker:
        from monitor.store.hosts import Hosts

        with runtime.database.write() as tx:
            tx.of(Hosts).forget(now)
