"""The state of each channel: its next digest, its rate limit, and who has opted out."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import select

from monitor.store.repository import Repository
from monitor.store.tables import (
    changes,
    channels,
    deliveries,
    digest_items,
    opt_outs,
    spots,
    troubles,
)


class ChannelState(NamedTuple):
    id: int
    name: str
    schedule_key: str | None
    digest_due_at: datetime | None
    digest_since: datetime
    next_send_at: datetime | None
    target_key: str | None
    renamed_to: str | None
    """A former name keeps its row, because links in mail already sent hold that name."""
    tags: list[str] | None
    """As the file last had them. None once nothing is routed here any more."""
    left_at: datetime | None
    """Since when it has been missing from the file."""


_c = channels.c
_STATES = select(*(_c[name] for name in ChannelState._fields))
_INHERITED = ("schedule_key", "digest_due_at", "digest_since", "next_send_at")


class Channels(Repository):
    def all(self) -> dict[str, ChannelState]:
        return {row.name: ChannelState(*row) for row in self._connection.execute(_STATES)}

    def lock(self, name: str) -> ChannelState:
        """Read a channel, and keep other writers from it until this transaction ends."""
        query = _STATES.where(_c.name == name).with_for_update()
        return ChannelState(*self._connection.execute(query).one())

    def with_digest_due(self, now: datetime) -> list[str]:
        query = select(_c.name).where(_c.digest_due_at <= now, _c.left_at.is_(None))
        return list(self._connection.scalars(query))

    def add(self, name: str, now: datetime) -> None:
        self._insert(channels, name=name, digest_since=now)

    def update(self, name: str, **values: Any) -> None:
        self._connection.execute(channels.update().where(_c.name == name), values)

    def current_name(self, name: str) -> str:
        return self._connection.scalar(select(_c.renamed_to).where(_c.name == name)) or name

    def rename(self, old: str, new: str) -> None:
        """`new`, which has a row, goes on where `old` stands."""
        state = self.lock(old)
        self.update(new, **{key: getattr(state, key) for key in _INHERITED})
        former = (_c.name == old) | (_c.renamed_to == old)
        self._connection.execute(channels.update().where(former), {"renamed_to": new})
        trouble = troubles.c.kind == "channel"
        self._connection.execute(troubles.delete().where(trouble, troubles.c.name == new))
        self._connection.execute(
            troubles.update().where(trouble, troubles.c.name == old), {"name": new}
        )

    def forward(self, old: str, new: str) -> None:
        """File under `new` all that `old` is still owed, and who has opted out of it."""
        unsent = deliveries.c.state.in_(("pending", "failed"))
        self._connection.execute(
            deliveries.update().where(unsent, deliveries.c.channel == old), {"channel": new}
        )
        items = digest_items.c
        pending = items.message_id.is_(None) & (items.channel == old)
        has_already = select(items.change_id).where(items.channel == new).correlate(None)
        self._connection.execute(
            digest_items.delete().where(pending, items.change_id.in_(has_already))
        )
        self._connection.execute(digest_items.update().where(pending), {"channel": new})
        self._connection.execute(spots.update().where(spots.c.channel == old), {"channel": new})
        unsummarized = select(changes.c.id, changes.c.channels).where(changes.c.due_at.is_not(None))
        for change_id, names in self._connection.execute(unsummarized).all():
            if old in names:
                renamed = dict.fromkeys(new if name == old else name for name in names)
                self._connection.execute(
                    changes.update().where(changes.c.id == change_id), {"channels": list(renamed)}
                )
        for recipient in self.opted_out(old):
            self.set_opted_out(old, recipient, False)
            self.set_opted_out(new, recipient, True)

    def opted_out(self, name: str) -> set[str]:
        """Casefolded: an address is the same however it is capitalized."""
        return {recipient.casefold() for recipient in self._opt_outs(name).values()}

    def _opt_outs(self, name: str) -> dict[int, str]:
        query = select(opt_outs.c.id, opt_outs.c.recipient).where(opt_outs.c.channel == name)
        return {row.id: row.recipient for row in self._connection.execute(query)}

    def set_opted_out(self, name: str, recipient: str, opted_out: bool) -> None:
        rows = self._opt_outs(name).items()
        ids = [row_id for row_id, address in rows if address.casefold() == recipient.casefold()]
        self._connection.execute(opt_outs.delete().where(opt_outs.c.id.in_(ids)))
        if opted_out:
            self._insert(opt_outs, channel=name, recipient=recipient)
