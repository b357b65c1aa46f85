"""One check, from top to bottom: fetch the page, and judge it against the baseline.

No result is written here. `record` stores the finding, in one commit.
"""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from monitor.config.secrets import redact
from monitor.config.subscription import Subscription
from monitor.content.areas.following import anchor_positions, follow
from monitor.content.assess import assess
from monitor.content.noise.lessons import Lesson
from monitor.content.read.fingerprint import exact_hash, fingerprint
from monitor.content.read.refresh import refresh_target
from monitor.content.verdict import Verdict
from monitor.domain.document import Document, Screenshot, Selectors
from monitor.domain.errors import ConfigError, ContentError, FetchError, StoreError
from monitor.domain.sites import Address
from monitor.pipeline.pages import Visited, visit
from monitor.runtime.catalog import Entry
from monitor.runtime.masking import SecretMask
from monitor.runtime.runtime import Runtime
from monitor.store.leases import Lease
from monitor.store.lessons import Lessons
from monitor.store.snapshots import Packed, Snapshot, pack
from monitor.store.subscriptions import SubscriptionState

log = logging.getLogger(__name__)

UNCHANGED = Verdict("unchanged")
# Python runs one thread at a time, so more would only hold more parsed pages in memory.
_readers = threading.Semaphore(2)
# Pages that are slow to read then delay the others by no more than this.
_PATIENCE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Claim:
    lease: Lease
    state: SubscriptionState
    entry: Entry
    at: datetime
    is_asked_for: bool = False
    """By a command, and not by the schedule."""


@dataclass(frozen=True, slots=True)
class OnSite:
    """What a check has found out about the site that it belongs to."""

    found: tuple[Address, ...] = ()
    columns: Mapping[str, Any] = field(default_factory=dict)
    """To set on the row that was checked."""
    is_told: bool = True
    is_dead: bool = False
    """There is no sitemap at this address."""
    address_of: int | None = None
    """This is the new address of that page, which is missing from its old one."""


@dataclass(frozen=True, slots=True)
class Finding:
    claim: Claim
    verdict: Verdict
    seen: SubscriptionState
    """The claim's state, with what the next fetch compares against."""
    memory: dict[str, Any] | None = None
    """None when it is as before."""
    snapshot: Packed | None = None
    retry_after: float | None = None
    screenshot: Screenshot | None = None
    session: str | None = None
    on_site: OnSite | None = None


def examine(runtime: Runtime, claim: Claim) -> Finding:
    """Any fault but the database's becomes a failed check, so that it shows and backs off."""
    try:
        state, subscription = claim.state, claim.entry.subscription
        if subscription.site is not None:
            from monitor.pipeline.sites.check import check_on_site

            return check_on_site(runtime, claim)
        if subscription.topic is not None:
            return _check_topic(runtime, claim)
        page = visit(runtime, state, subscription, if_changed=may_skip(state))
        return judge_visit(runtime, claim, subscription, page)
    except StoreError:
        raise
    except FetchError as error:
        return failure(claim, str(error), error.retry_after)
    except (ConfigError, ContentError) as error:
        return failure(claim, str(error))
    except Exception as error:
        with runtime.database.read() as tx:
            is_watched = any(one.active for one in tx.subscriptions.by_ids([claim.state.id]))
        # Otherwise its history may have been deleted under it, and nothing will be recorded.
        if is_watched:
            log.exception("the check of %s hit a bug", claim.state.name)
        return failure(claim, f"internal error: {error!r}")


def failure(claim: Claim, error: str, retry_after: float | None = None) -> Finding:
    verdict = Verdict("failed", error=redact(error))
    return Finding(claim, verdict, claim.state, retry_after=retry_after)


def may_skip(state: SubscriptionState) -> bool:
    """After a failure the page is judged in full, which resets what counts failures in a row."""
    return state.baseline_id is not None and not state.failures


def judge_visit(
    runtime: Runtime, claim: Claim, subscription: Subscription, page: Visited
) -> Finding:
    """Stops at the first sign that nothing is new: a 304, equal bytes, or equal cleaned markup."""
    state = claim.state
    known = (state.body_hash or "").split() if may_skip(state) else []
    seen = state._replace(etag=page.etag, last_modified=page.last_modified)
    unchanged = Finding(claim, UNCHANGED, seen, screenshot=page.screenshot, session=page.session)
    if page.document is None or (exact := exact_hash(page.document)) in known:
        return unchanged

    with _one_of_few_readers():
        # A tracked number may stand in a part that cleaning takes out.
        cleaned = exact if subscription.track else fingerprint(page.document, subscription.rules())
        seen = seen._replace(body_hash=f"{exact} {cleaned}")
        if cleaned in known:
            return replace(unchanged, seen=seen)
        baseline, memory, lessons = _recall(runtime, state)
        verdict, snapshot = _judge(claim, subscription, page.document, baseline, memory, lessons)

    learned = None if verdict.memory == memory else verdict.memory
    if verdict.status == "failed":
        return replace(failure(claim, f"{verdict.error}{page.refusals}"), memory=learned)
    seen = seen._replace(page_digest=verdict.digest, title=verdict.title or state.title)
    return replace(unchanged, verdict=verdict, seen=seen, memory=learned, snapshot=snapshot)


def _recall(
    runtime: Runtime, state: SubscriptionState
) -> tuple[Snapshot | None, dict[str, Any], list[Lesson]]:
    if state.baseline_id is None and not state.failures:
        return None, {}, []
    with runtime.database.read() as tx:
        baseline = tx.snapshots.get(state.baseline_id) if state.baseline_id else None
        lessons = tx.of(Lessons).in_force(state.id, state.site_id)
        return baseline, tx.subscriptions.memory(state.id), lessons


def _judge(
    claim: Claim,
    subscription: Subscription,
    fetched: Document,
    baseline: Snapshot | None,
    memory: dict[str, Any],
    lessons: list[Lesson],
) -> tuple[Verdict, Packed | None]:
    """The verdict, and the page as it is to be stored if it becomes the baseline."""
    digest = claim.state.page_digest
    mask, rules = SecretMask(subscription), subscription.rules()
    if baseline and baseline.document.url != fetched.url and refresh_target(baseline.document):
        baseline = None  # It only pointed to the page, which is now seen for the first time.
    old, new = baseline.document if baseline else None, mask.to_store(fetched)
    then = selectors_then(subscription, baseline) if baseline else None
    followed = follow(old, new, rules, then.followed if then else {})
    now = _selectors(subscription, followed)
    verdict = assess(
        mask.to_read(old) if old else None,
        mask.to_read(new),
        now.in_place_of(rules),
        memory,
        known_digest=digest if old else None,
        then=then,
        prices=subscription.price_rules(),
        lessons=lessons,
        hide=mask.hide,
        suggest_browser=not subscription.browser,
        now=claim.at,
        after_quiet=claim.state.status == "unchanged",
    )
    is_new = verdict.status != "failed" and (
        baseline is None
        or (new != old and (verdict.digest != digest or bool(verdict.prices)))
        or now != (baseline.selectors or Selectors())
    )
    return mask.hide_in(verdict), pack(new, baseline, now) if is_new else None


def _check_topic(runtime: Runtime, claim: Claim) -> Finding:
    from monitor.pipeline.topics import as_page, assess_results, search_topic

    state, subscription = claim.state, claim.entry.subscription
    topic = subscription.topic or ""
    hits = search_topic(runtime, topic)
    with runtime.database.read() as tx:
        memory = None if state.baseline_id is None else tx.subscriptions.memory(state.id)
    verdict = assess_results(hits, subscription, memory)
    if verdict.status == "unchanged":
        return Finding(claim, verdict, state)
    snapshot = pack(as_page(topic, list(hits.values())), None)
    return Finding(claim, verdict, state._replace(title=topic), verdict.memory, snapshot)


def selectors_then(subscription: Subscription, snapshot: Snapshot) -> Selectors | None:
    """What a snapshot was read with, as far as that can be told."""
    # Only what came through the pages, and so is not the operator's, can have been picked.
    if snapshot.selectors is not None or subscription.trusted:
        return snapshot.selectors
    anchors = anchor_positions(snapshot.document, subscription.rules())
    return _selectors(subscription, anchors) if anchors else None


def _selectors(own: Subscription, followed: dict[str, str]) -> Selectors:
    return Selectors(own.select, own.exclude, dict(own.track or {}), followed)


@contextmanager
def _one_of_few_readers() -> Iterator[None]:
    granted = _readers.acquire(timeout=_PATIENCE_SECONDS)
    try:
        yield
    finally:
        if granted:
            _readers.release()
