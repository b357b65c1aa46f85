"""Digests take the items that are pending, not a span of time, so a late one is never skipped."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from monitor.config.hints import unknown_name
from monitor.config.settings import Settings
from monitor.content.noise.lessons import standing_positions
from monitor.domain.events import DigestReady, FullSite, held_back_from
from monitor.pipeline.channel_filters import UNFILTERED, digest_for
from monitor.pipeline.doubts import as_told, doubts_of, is_news, still_doubtful
from monitor.pipeline.health import failing_event
from monitor.pipeline.routing import channels_for, collects, is_digest, targets
from monitor.pipeline.stories import story_of
from monitor.runtime.catalog import Entry
from monitor.runtime.runtime import Runtime
from monitor.store.changes import Change
from monitor.store.channels import ChannelState
from monitor.store.database import Transaction
from monitor.store.lessons import Lessons
from monitor.store.sites import Sites
from monitor.store.spots import ListedSpot, Spots


def chosen_digest_channels(settings: Settings, only: str | None = None) -> list[str]:
    names = [name for name in settings.channels if is_digest(settings, name)]
    if only is not None and only not in names:
        raise unknown_name("digest channel", only, names)
    return [only] if only else names


def close_ended_digests(runtime: Runtime, tx: Transaction) -> None:
    """What is pending for a channel that is no longer a digest goes out as a last one."""
    for name in sorted(
        {*tx.digests.channels_with_pending(), *tx.of(Spots).channels_with_pending()}
    ):
        if not collects(runtime.settings, tx, name):
            _compose(runtime, tx, tx.channels.lock(name))


def compose_due_digests(runtime: Runtime) -> None:
    """However many slots were missed, one digest catches up."""
    now = runtime.clock.now()
    with runtime.database.read() as tx:
        due = tx.channels.with_digest_due(now)
    for name in due:
        key, slot = next_slot(runtime.settings, name, now)
        with runtime.database.write() as tx:
            state = tx.channels.lock(name)
            if state.digest_due_at and state.digest_due_at <= now and state.schedule_key == key:
                _compose(runtime, tx, state)
                tx.channels.update(name, digest_due_at=slot)


def compose_now(runtime: Runtime, name: str) -> DigestReady | None:
    """The digest that is now owed, or None if there was nothing to say. Its slots stay as set."""
    with runtime.database.write() as tx:
        return _compose(runtime, tx, tx.channels.lock(name))


def next_digest(runtime: Runtime, name: str) -> DigestReady:
    """What a digest would hold if it were sent now."""
    with runtime.database.read() as tx:
        # One that no check has met yet has nothing pending.
        state = tx.channels.all().get(name)
        since = state.digest_since if state else runtime.clock.now()
        digest, _, _ = _gather(runtime, tx, name, since, tx.of(Spots).pending(name, lock=False))
    return digest_for(runtime.settings.channels[name], digest)


def next_slot(settings: Settings, name: str, now: datetime) -> tuple[str | None, datetime | None]:
    channel = settings.channels.get(name)
    if channel is None or channel.digest is None:
        return None, None
    zone = channel.timezone or settings.zone
    return f"{channel.digest} ({zone})", channel.digest.next_after(now, zone)


def digest_of(
    tx: Transaction,
    entries: Mapping[str, Entry],
    since: datetime,
    now: datetime,
    changes: Sequence[Change],
    spots: Sequence[ListedSpot],
) -> DigestReady:
    """A digest of these changes and doubtful spots, which says nothing yet of the checks."""
    marked = _marked_as_noise(tx, changes)
    noise = {one.id for one in changes if len(marked.get(one.id, ())) == len(one.units) > 0}
    spots = still_doubtful(tx, spots)
    events = [story_of(tx, change.event()) for change in changes if change.id not in noise]
    relevant = tuple(event for event in events if not event.summary.irrelevant_because)
    return DigestReady(
        at=now,
        since=min([since, *(event.at for event in relevant), *(spot.since for spot in spots)]),
        changes=relevant,
        irrelevant_count=len(events) - len(relevant),
        held_back=held_back_from(events),
        doubts=doubts_of(spots, entries, now),
        doubt_count=len(spots),
        marked=marked,
    )


def _marked_as_noise(tx: Transaction, changes: Sequence[Change]) -> dict[int, tuple[int, ...]]:
    taught, marked = tx.digests.noise_lessons([change.id for change in changes]), {}
    for change in (change for change in changes if change.id in taught):
        lessons = tx.of(Lessons).of_subscription(change.subscription_id)
        own = (lesson for lesson in lessons if lesson.id in taught[change.id])
        positions = {at for one in own for at in standing_positions(one, change.units, lessons)}
        marked[change.id] = tuple(at for at in range(len(change.units)) if at in positions)
    return marked


def _compose(runtime: Runtime, tx: Transaction, state: ChannelState) -> DigestReady | None:
    spots = tx.of(Spots).pending(state.name, lock=True)
    digest, change_ids, newly_failing = _gather(runtime, tx, state.name, state.digest_since, spots)
    told, channel = digest_for(UNFILTERED, digest), runtime.settings.channels.get(state.name)
    # A spot that only does again what the reader was told waits for company, if any can come.
    is_last = not collects(runtime.settings, tx, state.name)
    has_doubts = any(is_last or is_news(spot, digest.at) for spot in still_doubtful(tx, spots))
    has_news = told.changes or told.held_back or newly_failing or has_doubts
    if not (has_news or (channel and channel.digest and channel.send_empty)):
        return None
    message_id = tx.deliveries.add(digest, targets(runtime, tx, [state.name]), digest.at)
    assert message_id is not None
    tx.digests.take(state.name, change_ids, message_id)
    tx.of(Spots).take([as_told(spot, digest.at) for spot in spots])
    tx.channels.update(state.name, digest_since=digest.at)
    return told


def _gather(
    runtime: Runtime, tx: Transaction, channel: str, since: datetime, spots: Sequence[ListedSpot]
) -> tuple[DigestReady, list[int], bool]:
    """The digest, the items it takes, and whether a source has begun to fail since the last."""
    now, entries = runtime.clock.now(), runtime.catalog.seen_by(tx)
    routed = {
        name: entry
        for name, entry in entries.items()
        if channel in channels_for(runtime.settings, entry.subscription)
    }
    change_ids = tx.digests.pending(channel)
    unwell = [own for own in tx.subscriptions.unwell() if own.name in routed]
    ignored = tx.checks.ignored_counts(since, now)
    digest = replace(
        digest_of(tx, entries, since, now, tx.changes.by_ids(change_ids), spots),
        failing=tuple(failing_event(own, routed[own.name], now) for own in unwell),
        full_sites=tuple(_full_sites(tx, routed)),
        ignored_count=sum(count for name, count in ignored.items() if name in routed),
    )
    newly_failing = any(own.alert and own.alerted_at and own.alerted_at > since for own in unwell)
    return digest, change_ids, newly_failing


def _full_sites(tx: Transaction, entries: Mapping[str, Entry]) -> Iterator[FullSite]:
    names = (name for name, entry in entries.items() if entry.subscription.site)
    sites = [site for site in map(tx.subscriptions.named, names) if site and site.due_at]
    counts = tx.of(Sites).counts([site.id for site in sites])
    for site in sites:
        entry = entries[site.name]
        if waiting := counts[site.id]["waiting"]:
            yield FullSite(entry.source(None), entry.subscription.max_pages, waiting, site.id)
