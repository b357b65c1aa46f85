"""What is kept of a removed subscription, and deleting one with all that belongs to it."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, Table, bindparam, select

from monitor.store.repository import Repository, batches
from monitor.store.subscriptions import READ_AFRESH, Definitions
from monitor.store.tables import (
    browser_sessions,
    changes,
    deletions,
    messages,
    metadata,
    model_calls,
    subscriptions,
)

_c = subscriptions.c
_BATCH = 500
_DIGEST_LISTS = ("failing", "held_back", "doubts", "full_sites")


class Removals(Repository):
    def former_keys(self, ids: Sequence[int]) -> dict[int, dict[str, Any]]:
        """One that left the file, or was removed by an earlier release, has none."""
        return self._values(_c.former_keys, ids)

    def lacks(self, ids: Sequence[int]) -> dict[int, list[str]]:
        """For those that have any, the keys that are to be entered again."""
        return self._values(_c.lacks, ids)

    def _values(self, column: ColumnElement[Any], ids: Sequence[int]) -> dict[int, Any]:
        query = select(_c.id, column).where(column.is_not(None))
        found = (self._connection.execute(query.where(_c.id.in_(some))) for some in batches(ids))
        return {row[0]: row[1] for rows in found for row in rows}

    def forget_logins(self, ids: Sequence[int]) -> None:
        """The cookies that a browser was given are credentials too."""
        for some in batches(ids):
            is_theirs = browser_sessions.c.subscription_id.in_(_with_pages(some))
            self._connection.execute(browser_sessions.delete().where(is_theirs))

    def delete_mentions(self, ids: Sequence[int]) -> None:
        """Health alerts about them go, and stored digests lose their lines about them."""
        is_theirs, m = self._recognizer(ids), messages.c
        for some in batches(self._connection.scalars(select(m.id).order_by(m.id)).all()):
            alerts, query = [], select(m.id, m.event).where(m.id.in_(some))
            for row_id, event in self._connection.execute(query).all():
                if "source" in event:
                    alerts += [row_id] if is_theirs(event) else []
                elif (rest := _digest_without(event, is_theirs)) != event:
                    self._connection.execute(
                        messages.update().where(m.id == row_id), {"event": rest}
                    )
            self._connection.execute(messages.delete().where(m.id.in_(alerts)))

    def _recognizer(self, ids: Sequence[int]) -> Callable[[dict[str, Any]], bool]:
        """Of an alert, or a digest's line. Names and addresses can pass from one to another."""
        query = select(_c.id, _c.name, _c.url)
        found = (query.where(_c.id.in_(_with_pages(some))) for some in batches(ids))
        rows = [row for some in found for row in self._connection.execute(some)]
        doomed, known_as = {row.id for row in rows}, {(row.name, row.url) for row in rows}
        owner = select(changes.c.subscription_id).where(changes.c.id == bindparam("change_id"))

        def is_theirs(line: dict[str, Any]) -> bool:
            row_id = line.get("subscription_id")
            if "change_id" in line:
                row_id = self._connection.scalar(owner, {"change_id": line["change_id"]})
            if row_id:
                return row_id in doomed
            # An earlier release stored no id, or the change has been pruned.
            return (line["source"]["name"], line["source"]["url"]) in known_as

        return is_theirs

    def delete_some(self, ids: Sequence[int]) -> bool:
        """One batch of their rows, so that no writer waits long. False once nothing is left.

        The newest go first and the subscriptions last, so what an interruption leaves can still
        be read, restored or deleted. One that has been restored meanwhile is left alone.
        """
        removed = self._connection.scalars(select(_c.id).where(_c.id.in_(ids), ~_c.active)).all()
        rows = _with_pages(removed)
        read = rows.where(_c.baseline_id.is_not(None))
        self._connection.execute(
            subscriptions.update().where(_c.id.in_(read)), {"baseline_id": None, **READ_AFRESH}
        )
        for table in _history_tables():
            if self._delete(table, select(table.c.id).where(table.c.subscription_id.in_(rows))):
                return True
        # The tokens were spent all the same, and count towards the day's budget.
        calls = model_calls.update().where(model_calls.c.subscription_id.in_(rows))
        self._connection.execute(calls, {"subscription_id": None})
        if self._delete(subscriptions, select(_c.id).where(_c.site_id.in_(removed))):
            return True
        if removed:
            revision = Definitions(self._connection).next_revision()
            notes = [{"deleted_id": row_id, "revision": revision} for row_id in removed]
            self._connection.execute(deletions.insert(), notes)
            self._connection.execute(subscriptions.delete().where(_c.id.in_(removed)))
        return False

    def _delete(self, table: Table, rows: Select[Any]) -> bool:
        # "+ 0" keeps the database from walking the whole table backwards in search of them.
        ids = self._connection.scalars(rows.order_by((table.c.id + 0).desc()).limit(_BATCH)).all()
        if ids:
            self._connection.execute(table.delete().where(table.c.id.in_(ids)))
        return bool(ids)


def _with_pages(ids: Sequence[int]) -> Select[Any]:
    return select(_c.id).where(_c.id.in_(ids) | _c.site_id.in_(ids)).correlate(None)


def _history_tables() -> list[Table]:
    """A change takes its inbox row, review, deliveries and search terms with it, so it is first."""
    owned = (table for table in reversed(metadata.sorted_tables) if "subscription_id" in table.c)
    return [changes, *(table for table in owned if table not in (changes, model_calls))]


def _digest_without(
    event: dict[str, Any], is_theirs: Callable[[dict[str, Any]], bool]
) -> dict[str, Any]:
    rest: dict[str, Any] = event | {
        key: [line for line in event[key] if not is_theirs(line)]
        for key in _DIGEST_LISTS
        if key in event
    }
    if "doubt_count" in event:
        rest["doubt_count"] -= len(event["doubts"]) - len(rest["doubts"])
    return rest
