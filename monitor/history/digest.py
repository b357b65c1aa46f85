"""The next digest as a page, without sending it or taking its items."""

from datetime import timedelta

from monitor.domain.events import DigestReady, held_back_from
from monitor.notify.mail_parts import render_digest_html
from monitor.pipeline.digest import next_digest
from monitor.pipeline.routing import envelope_for
from monitor.runtime.runtime import Runtime


def preview_digest(runtime: Runtime, channel: str | None) -> str:
    """With no digest channel, this shows what a daily one would have held."""
    digest = next_digest(runtime, channel) if channel else _last_day(runtime)
    return render_digest_html(envelope_for(runtime.settings, channel, "preview", digest))


def _last_day(runtime: Runtime) -> DigestReady:
    now = runtime.clock.now()
    since = now - timedelta(days=1)
    with runtime.database.read() as tx:
        events = [change.event() for change in tx.changes.summarized_since(since)]
        ignored = sum(tx.checks.ignored_counts(since, now).values())
    relevant = tuple(event for event in events if not event.summary.irrelevant_because)
    irrelevant = len(events) - len(relevant)
    return DigestReady(now, since, relevant, (), ignored, irrelevant, held_back_from(events))
