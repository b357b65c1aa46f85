"""The next digest as a page, without sending it or taking its items."""

from dataclasses import replace
from datetime import timedelta

from monitor.domain.events import DigestReady
from monitor.notify.mail_parts import render_digest_html
from monitor.pipeline.channel_filters import UNFILTERED, digest_for
from monitor.pipeline.digest import digest_of, next_digest
from monitor.pipeline.routing import envelope_for
from monitor.runtime.runtime import Runtime
from monitor.store.spots import DOUBTFUL, Spots, SpotScope


def preview_digest(
    runtime: Runtime,
    channel: str | None,
    *,
    language: str | None = None,
    links_to: str | None = None,
) -> str:
    """With no digest channel, this shows what a daily one would have held.

    `language` and `links_to` take the place of the channel's language and of `web.public_url`.
    """
    digest = next_digest(runtime, channel) if channel else _last_day(runtime)
    mail = envelope_for(runtime.settings, channel, "preview", digest)
    return render_digest_html(
        replace(mail, language=language or mail.language, public_url=links_to or mail.public_url)
    )


def _last_day(runtime: Runtime) -> DigestReady:
    now = runtime.clock.now()
    since = now - timedelta(days=1)
    with runtime.database.read() as tx:
        changes = tx.changes.summarized_since(since)
        spots = tx.of(Spots).latest(SpotScope(DOUBTFUL, moved_after=since), None)
        digest = digest_of(tx, runtime.catalog.entries, since, now, changes, spots)
        ignored = sum(tx.checks.ignored_counts(since, now).values())
    return digest_for(UNFILTERED, replace(digest, since=since, ignored_count=ignored))
