"""The state of each subscription, and the settings of those that were made on the web."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, SQLColumnExpression, bindparam, func, literal, null, select

from monitor.domain.changes import CheckStatus
from monitor.domain.sites import Standing
from monitor.store.repository import Repository, batches
from monitor.store.tables import deletions, subscriptions

Alert = Literal["failing", "stale"]
READ_AFRESH: dict[str, Any] = dict.fromkeys(("etag", "last_modified", "body_hash", "page_digest"))


class Identity(NamedTuple):
    """What tells whether a row still matches its entry in the configuration."""

    id: int
    name: str
    url: str
    active: bool
    host_key: str
    target_key: str
    settings_key: str
    schedule_key: str
    paused: bool | None
    """Set by a pause or resume, where that overrules the file."""
    is_stored: bool
    """Whether its settings are in the database."""


class SubscriptionState(NamedTuple):
    id: int
    name: str
    url: str
    active: bool
    host_key: str
    settings_key: str
    baseline_id: int | None
    title: str | None
    etag: str | None
    last_modified: str | None
    body_hash: str | None
    page_digest: str | None
    checked_at: datetime | None
    changed_at: datetime | None
    """When the page last changed, or was first seen."""
    status: CheckStatus | None
    error: str | None
    failures: int
    failing_since: datetime | None
    alert: Alert | None
    """What the channels were last told, if it was not that all is well."""
    alerted_at: datetime | None
    due_at: datetime | None
    site_id: int | None = None
    """Set for a page of a site. Its `name` is the site's."""
    standing: Standing | None = None
    """None unless it is a site, or was found on one."""
    is_news: bool | None = None
    """Whether the reader is to be told once the page is found to be there."""
    loops: int | None = None
    family: str | None = None
    """These two are as in `Address`."""
    leads_to: str | None = None
    """The key of the address that a site's page redirects to."""


_c = subscriptions.c
IS_OWN = _c.site_id.is_(None)
"""Leaves out the pages of sites."""
_IDENTITIES = (
    select(*(_c[name] for name in Identity._fields[:-1]), _c.definition.is_not(None))
    .where(IS_OWN)
    .order_by(_c.id)
)
_STATES = select(*(_c[name] for name in SubscriptionState._fields)).order_by(_c.id)
_MEMORY = select(_c.memory).where(_c.id == bindparam("row_id"))
_UPDATE = subscriptions.update().where(_c.id == bindparam("row_id"))


def belongs_to(column: SQLColumnExpression[int], *ids: int) -> ColumnElement[bool]:
    """Whether `column` names one of these subscriptions or, if that is a site, any of its pages."""
    own = subscriptions.alias().c
    return column.in_(select(own.id).where(own.id.in_(ids) | own.site_id.in_(ids)))


def owner_of(subscription_id: int) -> ColumnElement[int]:
    """Its site if it is a page of one, or else itself."""
    own = subscriptions.alias().c
    query = select(func.coalesce(own.site_id, own.id)).where(own.id == subscription_id)
    return query.scalar_subquery()


class Subscriptions(Repository):
    def identities(self) -> list[Identity]:
        return [Identity._make(row) for row in self._connection.execute(_IDENTITIES)]

    def removed(self) -> list[Identity]:
        rows = self._connection.execute(_IDENTITIES.where(~_c.active))
        return [Identity._make(row) for row in rows]

    def identity(self, name: str) -> Identity | None:
        row = self._connection.execute(_IDENTITIES.where(_c.name == name)).first()
        return Identity._make(row) if row else None

    def by_ids(self, ids: Sequence[int]) -> list[SubscriptionState]:
        return [state for batch in batches(ids) for state in self._states(_c.id.in_(batch))]

    def named(self, name: str) -> SubscriptionState | None:
        return next(iter(self._states(IS_OWN, _c.name == name)), None)

    def all(self, *, removed_too: bool = False) -> list[SubscriptionState]:
        return self._states(IS_OWN) if removed_too else self._states(IS_OWN, _c.active)

    def pages_of(self, site_id: int) -> list[SubscriptionState]:
        """Those that have a history: they were read at some time."""
        return self._states(_c.site_id == site_id, _c.baseline_id.is_not(None))

    def unwell(self) -> list[SubscriptionState]:
        """Those that are being watched, and are stale or failed their last check."""
        is_unwell = _c.alert.is_not(None) | (_c.failures > 0)
        return self._states(IS_OWN, _c.due_at.is_not(None), is_unwell)

    def overdue(self, now: datetime) -> list[SubscriptionState]:
        return self._states(IS_OWN, _c.due_at <= now, _c.checked_at.is_not(None))

    def memory(self, subscription_id: int) -> dict[str, Any]:
        return self._connection.scalar(_MEMORY, {"row_id": subscription_id}) or {}

    def add(self, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self._connection.execute(subscriptions.insert(), rows)

    def update(self, subscription_id: int, **values: Any) -> None:
        self._connection.execute(_UPDATE, {"row_id": subscription_id, **values})

    def update_each(self, values: Mapping[int, Mapping[str, Any]]) -> None:
        """Set the same columns on many rows."""
        if values:
            self._connection.execute(
                _UPDATE,
                # In id order, like every writer of many rows, so that none can deadlock.
                [{"row_id": row_id, **values[row_id]} for row_id in sorted(values)],
            )

    def reschedule(self, due_times: Mapping[int, datetime]) -> None:
        self.update_each({row_id: {"due_at": due_at} for row_id, due_at in due_times.items()})

    def _states(self, *conditions: ColumnElement[bool]) -> list[SubscriptionState]:
        rows = self._connection.execute(_STATES.where(*conditions))
        return [SubscriptionState(*row) for row in rows]


class Definition(NamedTuple):
    id: int
    name: str
    keys: dict[str, Any] | None
    """As they were entered, less credentials. None unless the subscription is stored here."""
    sealed: dict[str, str] | None
    """Each key that holds credentials, as encrypted JSON."""
    paused: bool | None
    revision: int


_ROWS = select(_c.id, _c.name, _c.definition, _c.sealed, _c.paused, _c.revision)


_gone = deletions.c
_DELETED = select(_gone.deleted_id, literal(""), null(), null(), null(), _gone.revision)
_SINCE = (
    _ROWS.where(_c.revision > bindparam("seen"))
    .union_all(_DELETED.where(_gone.revision > bindparam("seen")))
    .order_by("revision")
)


class Definitions(Repository):
    def since(self, revision: int) -> list[Definition]:
        return [Definition(*row) for row in self._connection.execute(_SINCE, {"seen": revision})]

    def stored(self) -> list[Definition]:
        query = _ROWS.where(_c.revision > 0, _c.definition.is_not(None)).order_by(_c.id)
        return [Definition(*row) for row in self._connection.execute(query)]

    def by_ids(self, ids: Sequence[int]) -> dict[int, Definition]:
        """Those of them that are stored."""
        query = _ROWS.where(_c.definition.is_not(None))
        found = (self._connection.execute(query.where(_c.id.in_(some))) for some in batches(ids))
        return {row.id: Definition(*row) for rows in found for row in rows}

    def next_revision(self) -> int:
        """Call `wait_for_others` first, so that revisions are committed in order."""
        latest = (select(func.max(table.revision)) for table in (_c, _gone))
        return max(self._connection.scalar(query) or 0 for query in latest) + 1
