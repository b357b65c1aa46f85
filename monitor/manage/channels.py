"""Lets the operator see deliveries, send the failed ones again, and try a channel out."""

import uuid
from collections.abc import Collection, Sequence
from datetime import datetime

from monitor.config.hints import unknown_name
from monitor.config.settings import Settings
from monitor.domain.changes import ChangeUnit
from monitor.domain.clock import Clock
from monitor.domain.errors import ConflictError, DeliveryError, NotFoundError
from monitor.domain.events import ChangeDetected, Source
from monitor.domain.summary import PointSource, Summary, SummaryResponse, letters_in
from monitor.notify.registry import open_channel
from monitor.pipeline.routing import envelope_for
from monitor.runtime.runtime import Runtime
from monitor.store.deliveries import Delivery, DeliveryState
from monitor.text.translation import Translator


def list_deliveries(
    runtime: Runtime,
    *,
    limit: int | None = None,
    state: DeliveryState | None = None,
    ids: Collection[int] | None = None,
    before: int | None = None,
) -> list[Delivery]:
    """Newest first."""
    with runtime.database.read() as tx:
        if ids is not None:
            return tx.deliveries.by_ids(ids)
        return tx.deliveries.latest(limit, state, before=before)


def revive(runtime: Runtime, ids: Sequence[int] = ()) -> list[Delivery]:
    """Make the given deliveries, or else all that have failed, due now under their old ids."""
    with runtime.database.write() as tx:
        chosen = [] if ids else tx.deliveries.latest(None, "failed")[::-1]
        for delivery_id in ids:
            delivery = tx.deliveries.get(delivery_id)
            if delivery is None:
                raise NotFoundError(f"there is no delivery {delivery_id}")
            if delivery.state in ("sent", "cancelled"):
                raise ConflictError(f"delivery {delivery_id} was {delivery.state} already")
            chosen.append(delivery)
        tx.deliveries.revive([delivery.id for delivery in chosen], runtime.clock.now())
    return chosen


def send_test_message(settings: Settings, name: str, clock: Clock) -> None:
    """Every recipient is tried; the error names those that were refused."""
    if name not in settings.channels:
        raise unknown_name("channel", name, settings.channels)
    own = settings.channels[name]
    channel = open_channel(own, settings.smtp, clock)
    event = sample_event(clock.now(), own.language or settings.language)
    failures = []
    for recipient in channel.recipients():
        envelope = envelope_for(settings, name, f"msg_{uuid.uuid4().hex}", event, recipient)
        try:
            for index, part in enumerate(channel.parts(envelope)):
                clock.sleep(channel.spacing if index else 0)
                channel.send(envelope, part, index)
        except DeliveryError as error:
            failures.append(f"{recipient}: {error}" if recipient else str(error))
    if failures:
        raise DeliveryError("; ".join(failures))


def sample_event(now: datetime, language: str | None) -> ChangeDetected:
    """A made-up change. Its id is 0, which no recorded change has."""
    t = Translator(language)
    page, article = "https://example.com/pricing", "https://example.com/news/shore-power"
    units = (
        ChangeUnit("changed", t.gettext("Month mooring | $199"), t.gettext("Month mooring | $149")),
        ChangeUnit("added", None, t.gettext("Shore power opens at berth 4 on 1 March"), (article,)),
    )
    content = [
        t.gettext("A month's mooring now costs $149, down from $199."),
        t.gettext("Ships can connect from 1 March."),
    ]
    response = SummaryResponse(
        content=content,
        key_points=[
            t.gettext("Monthly mooring drops to $149"),
            t.gettext("Shore power comes to berth 4"),
        ],
        url_list=[[page], [article]],
        word_count=letters_in(content),
        generated_at=now.isoformat(),
        verdict=t.gettext("Mooring gets cheaper, and ships can soon plug in."),
    )
    summary = Summary(response, (PointSource((0,)), PointSource((1,), kind="item")), t.language)
    source = Source(t.gettext("Test message (sample data)"), page)
    return ChangeDetected(0, source, now, units, summary)
