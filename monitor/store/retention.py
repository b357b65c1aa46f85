"""Deletes old rows, and never what is still owed or still needed to read something kept.

Each call deletes at most one batch and returns its size, so that no writer waits long.
"""

from datetime import datetime

from sqlalchemy import ColumnElement, Table, exists, select

from monitor.domain.spots import FAMILIAR_FOR
from monitor.store.repository import Repository
from monitor.store.tables import (
    changes,
    checks,
    deliveries,
    digest_items,
    messages,
    model_calls,
    outages,
    snapshots,
    spots,
    subscriptions,
)

_BATCH = 500
_UNSENT = deliveries.c.state.in_(("pending", "failed"))


class Retention(Repository):
    def prune_snapshots(self, before: datetime, *, keep_evidence: bool = False) -> int:
        deltas = snapshots.alias()
        is_baseline = exists().where(
            subscriptions.c.id == snapshots.c.subscription_id,
            subscriptions.c.baseline_id == snapshots.c.id,
        )
        is_keyframe_in_use = exists().where(deltas.c.keyframe_id == snapshots.c.id)
        needless = [snapshots.c.taken_at < before, ~is_baseline, ~is_keyframe_in_use]
        if keep_evidence:
            sides = (changes.c.old_snapshot_id, changes.c.new_snapshot_id)
            needless += [~exists().where(side == snapshots.c.id) for side in sides]
        return self._delete(snapshots, *needless)

    def prune_logs(self, before: datetime) -> int:
        message_is_owed = exists().where(deliveries.c.message_id == messages.c.id, _UNSENT)
        return (
            self._delete(checks, checks.c.checked_at < before, checks.c.change_id.is_(None))
            + self._delete(deliveries, deliveries.c.finished_at < before, ~_UNSENT)
            + self._delete(messages, messages.c.created_at < before, ~message_is_owed)
            + self._delete(spots, spots.c.moved_at < before, spots.c.channel.is_(None))
            + self._delete(spots, spots.c.moved_at < before - FAMILIAR_FOR, spots.c.moves == 0)
        )

    def prune_model_calls(self, before: datetime) -> int:
        return self._delete(model_calls, model_calls.c.called_at < before)

    def prune_outages(self, before: datetime) -> int:
        return self._delete(outages, outages.c.ended_at < before)

    def prune_changes(self, before: datetime) -> int:
        is_item = digest_items.c.change_id == changes.c.id
        return self._delete(
            changes,
            changes.c.detected_at < before,
            changes.c.due_at.is_(None),
            ~exists().where(deliveries.c.change_id == changes.c.id, _UNSENT),
            ~exists().where(is_item, digest_items.c.message_id.is_(None)),
            ~exists().where(is_item, deliveries.c.message_id == digest_items.c.message_id, _UNSENT),
        )

    def _delete(self, table: Table, *conditions: ColumnElement[bool]) -> int:
        ids = list(self._connection.scalars(select(table.c.id).where(*conditions).limit(_BATCH)))
        if ids:
            self._connection.execute(table.delete().where(table.c.id.in_(ids)))
        return len(ids)
