"""Deletes old rows, and never what is still owed or still needed to read something kept.

Each call deletes at most one batch and returns its size, so that no writer waits long.
"""

from datetime import datetime, tzinfo

from sqlalchemy import ColumnElement, Table, bindparam, exists, func, select

from monitor.domain.spots import FAMILIAR_FOR
from monitor.store.repository import Repository
from monitor.store.tables import (
    changes,
    checks,
    deliveries,
    digest_items,
    installation,
    messages,
    model_calls,
    outages,
    snapshots,
    spots,
    subscriptions,
    untold_checks,
)

_BATCH = 500
_other = snapshots.alias()
_UNSENT = deliveries.c.state.in_(("pending", "failed"))


class Retention(Repository):
    def mark_daily(self, before: datetime, *, zone: tzinfo) -> int:
        """Note once, of each old capture, whether it is its page's first or the last of a day."""
        c, other = snapshots.c, _other.c
        of_page = other.subscription_id == c.subscription_id
        following = select(other.taken_at).where(of_page, other.id > c.id).order_by(other.id)
        query = select(
            c.id,
            c.taken_at,
            following.limit(1).scalar_subquery(),
            ~exists().where(of_page, other.id < c.id),
        ).where(c.is_daily.is_(None), c.taken_at < before)
        marks = []
        for row_id, taken_at, next_at, is_first in self._connection.execute(query.limit(_BATCH)):
            day = taken_at.astimezone(zone).date()
            is_last = next_at is None or next_at.astimezone(zone).date() != day
            marks.append({"row_id": row_id, "is_daily": is_first or is_last})
        if marks:
            self._connection.execute(snapshots.update().where(c.id == bindparam("row_id")), marks)
        return len(marks)

    def prune_snapshots(
        self, before: datetime, *, keep_evidence: bool = False, daily: bool | None = None
    ) -> int:
        """With `daily`, only those that `mark_daily` has marked so."""
        is_baseline = exists().where(
            subscriptions.c.id == snapshots.c.subscription_id,
            subscriptions.c.baseline_id == snapshots.c.id,
        )
        is_keyframe_in_use = exists().where(_other.c.keyframe_id == snapshots.c.id)
        needless = [snapshots.c.taken_at < before, ~is_baseline, ~is_keyframe_in_use]
        if keep_evidence:
            sides = (changes.c.old_snapshot_id, changes.c.new_snapshot_id)
            needless += [~exists().where(side == snapshots.c.id) for side in sides]
        if daily is not None:
            needless.append(snapshots.c.is_daily == daily)
        return self._delete_snapshots(needless)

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

    def prune_coverage(self, before: datetime) -> int:
        """What a report needs beside changes. It must know from when on the record is whole."""
        mark = installation.c.pruned_before
        is_later = mark.is_(None) | (mark < before)
        self._connection.execute(installation.update().where(is_later), {mark.name: before})
        untold = self._delete(untold_checks, untold_checks.c.checked_at < before)
        return untold + self._delete(outages, outages.c.ended_at < before)

    def prune_changes(self, before: datetime) -> int:
        """The first change of a story outlasts those that it tells."""
        is_item, other = digest_items.c.change_id == changes.c.id, changes.alias().c
        return self._delete(
            changes,
            changes.c.detected_at < before,
            changes.c.due_at.is_(None),
            ~exists().where(other.same_as == changes.c.id),
            ~exists().where(other.includes == changes.c.id),
            ~exists().where(deliveries.c.change_id == changes.c.id, _UNSENT),
            ~exists().where(is_item, digest_items.c.message_id.is_(None)),
            ~exists().where(is_item, deliveries.c.message_id == digest_items.c.message_id, _UNSENT),
        )

    def _delete_snapshots(self, conditions: list[ColumnElement[bool]]) -> int:
        """The capture before each notes the gap, so that it never passes for the deleted one."""
        c, other = snapshots.c, _other.c
        query = select(c.id, c.subscription_id, c.taken_at).where(*conditions).limit(_BATCH)
        rows = self._connection.execute(query).all()
        if not rows:
            return 0
        self._connection.execute(snapshots.delete().where(c.id.in_([row.id for row in rows])))
        previous = select(func.max(other.id)).where(
            other.subscription_id == bindparam("page"), other.id < bindparam("deleted")
        )
        at = bindparam("at", type_=c.taken_at.type)
        note = snapshots.update().where(
            c.id == previous.scalar_subquery(), c.pruned_from.is_(None) | (c.pruned_from > at)
        )
        gaps = [{"deleted": row_id, "page": page, "at": when} for row_id, page, when in rows]
        self._connection.execute(note.values(pruned_from=at), gaps)
        return len(rows)

    def _delete(self, table: Table, *conditions: ColumnElement[bool]) -> int:
        ids = list(self._connection.scalars(select(table.c.id).where(*conditions).limit(_BATCH)))
        if ids:
            self._connection.execute(table.delete().where(table.c.id.in_(ids)))
        return len(ids)
