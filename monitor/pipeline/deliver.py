"""Sends one delivery from the outbox, and records how that went."""

import logging
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from monitor.config.secrets import redact
from monitor.config.settings import Settings
from monitor.domain.errors import DeliveryError, LeaseLostError, MonitorError, StoreError
from monitor.domain.events import Event
from monitor.pipeline.channel_filters import event_for
from monitor.pipeline.routing import (
    TIME_TO_RETURN,
    channel_zone,
    configured_name,
    envelope_for,
    recipients,
)
from monitor.pipeline.stories import with_pages
from monitor.pipeline.sync.channels import target_key
from monitor.pipeline.unsubscribe import unsubscribe_token
from monitor.runtime.runtime import Runtime
from monitor.store.channels import ChannelState
from monitor.store.deliveries import Delivery
from monitor.store.leases import Lease, Work
from monitor.store.troubles import Target, Troubles

log = logging.getLogger(__name__)

GIVE_UP_AFTER = timedelta(days=3)
_FIRST_RETRY = timedelta(seconds=5)
_SLOWEST_RETRY = timedelta(hours=1)
_LONGEST_RETRY_AFTER = timedelta(days=1)
# A rate limit that ends sooner than this is waited out; a longer one puts the delivery back.
_LONGEST_WAIT = timedelta(seconds=90)
# How long a process takes to read a new version of the file, as another one has already.
_TIME_TO_RELOAD = timedelta(seconds=5)
_NO_RECIPIENT = "the recipient left the channel; this goes to whoever takes their place"

Outcome = Literal[
    "sent", "cancelled", "waiting", "quiet hours", "rate limited", "will retry", "failed"
]


@dataclass(frozen=True, slots=True)
class Attempt:
    delivery: Delivery
    outcome: Outcome
    error: str | None = None

    @property
    def went_wrong(self) -> bool:
        return self.outcome in ("rate limited", "will retry", "failed")

    def __str__(self) -> str:
        one = self.delivery
        what = " of ".join(filter(None, [one.event_type, one.subject]))
        where = f"{one.channel} ({one.recipient})" if one.recipient else one.channel
        return ": ".join(filter(None, [f"{what} to {where}", self.outcome, self.error]))


def deliver(runtime: Runtime, delivery_id: int, *, early: bool = False) -> Attempt | None:
    """None if the delivery is not owed, or another worker has it. `early` skips back-off."""
    return _with_claim(runtime, delivery_id, early, _Sending.run)


def count_as_failed(runtime: Runtime, delivery_id: int, cause: str) -> Attempt | None:
    """Record an attempt that could not record itself, so that it shows and backs off."""
    return _with_claim(runtime, delivery_id, False, lambda one: one.fail(DeliveryError(cause)))


def receiver_of(settings: Settings, name: str, recipient: str | None) -> Target:
    channel, smtp = settings.channels[name], settings.smtp
    server = f" {smtp.host}:{smtp.port}" if channel.type == "email" and smtp else ""
    return Target("channel", name, target_key(channel) + server, _address(recipient) or "")


def _with_claim(
    runtime: Runtime, delivery_id: int, early: bool, act: Callable[["_Sending"], Attempt]
) -> Attempt | None:
    with runtime.leases.holding(Work.DELIVERY, delivery_id, early=early) as lease:
        if lease is not None:
            with runtime.database.read() as tx:
                delivery = tx.deliveries.get(delivery_id)
                assert delivery is not None, "owed deliveries are never pruned"
                name = configured_name(runtime.settings, tx, delivery.channel)
            return act(_Sending(runtime, lease, delivery._replace(channel=name)))
    return None


@dataclass(frozen=True, slots=True)
class _Sending:
    runtime: Runtime
    lease: Lease
    delivery: Delivery

    def run(self) -> Attempt:
        try:
            return self._send()
        except (StoreError, LeaseLostError):
            raise
        except DeliveryError as error:
            return self.fail(error)
        except MonitorError as error:
            return self.fail(DeliveryError(str(error)))
        except Exception as error:
            log.exception("delivery %d hit a bug", self.delivery.id)
            return self.fail(DeliveryError(f"internal error: {type(error).__name__}"))

    def _send(self) -> Attempt:
        runtime, delivery, name = self.runtime, self.delivery, self.delivery.channel
        with runtime.database.read() as tx:
            stored = tx.channels.all().get(tx.channels.current_name(name))
            opted_out = tx.channels.opted_out(tx.channels.current_name(name))
            event = with_pages(tx, tx.deliveries.event_of(delivery))
            key = tx.signing_key()
        if name not in runtime.settings.channels:
            return self._without_channel(stored, event)
        channel = runtime.channel(name)
        if delivery.recipient and delivery.recipient.casefold() in opted_out:
            return self._end("cancelled", "the recipient unsubscribed")
        told = event_for(runtime.settings.channels[name], event)
        if told is None:
            return self._end("cancelled", "the channel's filters leave this out")
        if _address(delivery.recipient) not in map(_address, channel.recipients()):
            return self._readdress(stored)
        token = delivery.recipient and unsubscribe_token(key, name, delivery.recipient)
        envelope = envelope_for(
            runtime.settings, name, delivery.uid, told, delivery.recipient, token
        )
        parts = channel.parts(envelope)
        # New settings can split a message into fewer parts than were sent; then start again.
        first = delivery.parts_sent if delivery.parts_sent < len(parts) else 0
        for index in range(first, len(parts)):
            if held := self._wait_for_turn(timedelta(seconds=channel.spacing)):
                return held
            with runtime.database.read() as tx:
                tx.leases(Work.DELIVERY).confirm(self.lease)
            self._pause_channel(channel.send(envelope, parts[index], index))
            if index + 1 < len(parts):
                with runtime.database.write() as tx:
                    tx.leases(Work.DELIVERY).write(self.lease, parts_sent=index + 1)
        return self._end("sent", None, tells_of_receiver=True, parts_sent=len(parts))

    def _without_channel(self, stored: ChannelState | None, event: Event) -> Attempt:
        now, cause = self.runtime.clock.now(), "the channel is no longer in the configuration"
        if stored is None or (stored.left_at is None and stored.tags is None):
            return self._end("failed", cause)
        if stored.left_at is None:
            return self._wait(now + _TIME_TO_RELOAD, "this process has not read the channel yet")
        deadline = stored.left_at + TIME_TO_RETURN
        if now < deadline:
            return self._wait(deadline, f"{cause}; this goes out if it is put back")
        entry = self.runtime.catalog.entries.get(self.delivery.subject or "")
        is_named = entry is not None and stored.name in (entry.subscription.notify or ())
        if stored.left_at < event.at < deadline and self.delivery.subject and not is_named:
            return self._end("cancelled", "the channel had been removed before this happened")
        return self._end("failed", cause)

    def _readdress(self, stored: ChannelState | None) -> Attempt:
        """What is owed belongs to the channel: it goes to those of its recipients who lack it."""
        runtime, delivery, name = self.runtime, self.delivery, self.delivery.channel
        now = runtime.clock.now()
        if stored is None or stored.target_key != target_key(runtime.settings.channels[name]):
            return self._wait(now + _TIME_TO_RELOAD, "the channel's recipients are being changed")
        with runtime.database.write() as tx:
            tx.channels.lock(stored.name)
            copies = tx.deliveries.copies_of(delivery, stored.name)
            served = {_address(one.recipient) for one in copies if one.state != "cancelled"}
            heirs = [one for one in recipients(runtime, tx, name) if _address(one) not in served]
            if heirs:
                tx.leases(Work.DELIVERY).write(self.lease, recipient=heirs[0], parts_sent=0)
                for heir in heirs[1:]:
                    tx.deliveries.add_copy(delivery, heir, now)
        if not heirs:
            if delivery.error != _NO_RECIPIENT:
                return self._wait(now + TIME_TO_RETURN, _NO_RECIPIENT)
            if delivery.due_at and delivery.due_at > now:
                return self._wait(delivery.due_at, _NO_RECIPIENT)
            return self._end("cancelled", "the recipient left the channel")
        return replace(self, delivery=delivery._replace(recipient=heirs[0], parts_sent=0)).run()

    def _wait(self, until: datetime, cause: str) -> Attempt:
        return self._finish("waiting", cause, due_at=until, attempts=self.delivery.attempts - 1)

    def _wait_for_turn(self, spacing: timedelta) -> Attempt | None:
        """The turn is booked in the database, so that a rate limit holds across processes."""
        settings, name = self.runtime.settings, self.delivery.channel
        quiet_hours = settings.channels[name].quiet_hours
        with self.runtime.database.write() as tx:
            now = self.runtime.clock.now()
            turn = max(now, tx.channels.lock(name).next_send_at or now)
            release = quiet_hours and quiet_hours.release_at(turn, channel_zone(settings, name))
            if release or turn - now > _LONGEST_WAIT:
                untried = self.delivery.attempts - 1
                tx.leases(Work.DELIVERY).finish(
                    self.lease, due_at=release or turn, attempts=untried
                )
                return Attempt(self.delivery, "quiet hours" if release else "rate limited")
            if spacing:
                tx.channels.update(name, next_send_at=turn + spacing)
        if turn > now:
            self.runtime.clock.sleep((turn - now).total_seconds())
        return None

    def _pause_channel(self, seconds: float | None) -> datetime:
        until = self.runtime.clock.now()
        if seconds:
            until += timedelta(seconds=min(seconds, _LONGEST_RETRY_AFTER.total_seconds()))
            with self.runtime.database.write() as tx:
                booked = tx.channels.lock(self.delivery.channel).next_send_at
                tx.channels.update(self.delivery.channel, next_send_at=max(until, booked or until))
        return until

    def fail(self, error: DeliveryError) -> Attempt:
        delivery, now, cause = self.delivery, self.runtime.clock.now(), redact(str(error))
        # Age counts from the first failure, so that our own downtime uses none of it.
        since = delivery.failing_since or now
        if error.permanent:
            return self._end("failed", cause, tells_of_receiver=True)
        if now - since >= GIVE_UP_AFTER:
            cause = f"gave up after {GIVE_UP_AFTER.days} days: {cause}"
            return self._end("failed", cause, tells_of_receiver=True)
        back_off = min(_FIRST_RETRY * 2 ** min(delivery.attempts - 1, 20), _SLOWEST_RETRY)
        due_at = max(
            now + back_off * random.uniform(0.8, 1), self._pause_channel(error.retry_after)
        )
        # A receiver that asks once for a pause is only busy.
        is_busy = bool(error.retry_after) and delivery.failing_since is None
        return self._finish(
            "will retry", cause, tells_of_receiver=not is_busy, due_at=due_at, failing_since=since
        )

    def _end(self, outcome: Outcome, error: str | None, **values: Any) -> Attempt:
        now = self.runtime.clock.now()
        return self._finish(outcome, error, state=outcome, due_at=None, finished_at=now, **values)

    def _finish(
        self, outcome: Outcome, error: str | None, *, tells_of_receiver: bool = False, **values: Any
    ) -> Attempt:
        settings, name = self.runtime.settings, self.delivery.channel
        with self.runtime.database.write() as tx:
            tx.leases(Work.DELIVERY).finish(self.lease, error=error, **values)
            if tells_of_receiver and name in settings.channels:
                receiver = receiver_of(settings, name, self.delivery.recipient)
                tx.of(Troubles).note(receiver, error, self.runtime.clock.now())
        return Attempt(self.delivery, outcome, error)


def _address(recipient: str | None) -> str | None:
    return recipient and recipient.casefold()
