"""A check's two commits: the claim, and everything that the check found."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from monitor.domain.changes import CheckResult
from monitor.domain.errors import LeaseLostError
from monitor.pipeline.check import Claim, Finding
from monitor.pipeline.health import alert_for, tell_health
from monitor.pipeline.outages import ended_outages, record_outages
from monitor.pipeline.pacing import next_check, next_retry, next_try_of_page
from monitor.pipeline.routing import channels_owed
from monitor.pipeline.spots import record_spots
from monitor.runtime.runtime import Runtime
from monitor.store.browser import BrowserSessions, Screenshots
from monitor.store.database import Transaction
from monitor.store.leases import Work
from monitor.store.lessons import Lessons
from monitor.store.prices import Prices
from monitor.store.stories import Stories
from monitor.store.subscriptions import SubscriptionState
from monitor.text.links import own_title

log = logging.getLogger(__name__)

# The changes of a site's pages are told together when its round ends, or else after this long.
_LONGEST_HOLD = timedelta(minutes=30)
_STATE_COLUMNS = (
    *("title", "etag", "last_modified", "body_hash", "page_digest", "checked_at", "changed_at"),
    *("status", "error", "failures", "failing_since", "alert", "alerted_at", "due_at"),
)


def claim_checks(runtime: Runtime, ids: Sequence[int], *, early: bool = False) -> list[Claim]:
    """Claim those of `ids` that are free. Each claim must go on to `record` or be dropped."""
    claims, leases = [], []
    try:
        with runtime.database.write() as tx:
            leases = runtime.leases.claim(tx, Work.CHECK, ids, early=early)
            by_id = {lease.id: lease for lease in leases}
            now = runtime.clock.now()
            entries = runtime.catalog.seen_by(tx)
            for state in tx.subscriptions.by_ids(list(by_id)):
                entry = entries.get(state.name)
                # Otherwise another process has read a newer configuration than this one has.
                if entry is not None and entry.settings_key == state.settings_key:
                    claims.append(Claim(by_id.pop(state.id), state, entry, now, early))
            tx.leases(Work.CHECK).release(list(by_id.values()))
            runtime.leases.drop(by_id.values())
    except Exception:
        runtime.leases.drop(leases)
        raise
    return claims


def record(runtime: Runtime, findings: Sequence[Finding]) -> list[CheckResult]:
    """Commit findings. One whose lease was lost writes nothing and gives no result."""
    try:
        # Every writer locks rows in id order; in any other, this deadlocks with the heartbeat.
        in_order = sorted(findings, key=lambda finding: finding.claim.lease.id)
        states = [(finding, _next_state(runtime, finding)) for finding in in_order]
        quiet = [pair for pair in states if _is_quiet(*pair)]
        results = [_result(finding) for finding, _ in quiet]
        if quiet:
            with runtime.database.write() as tx:
                tx.leases(Work.CHECK).finish_each(
                    [(finding.claim.lease, _columns(state)) for finding, state in quiet]
                )
        eventful = [pair for pair in states if not _is_quiet(*pair)]
        if eventful:
            with runtime.database.write() as tx:
                if any(finding.on_site or finding.retry_after for finding, _ in eventful):
                    tx.wait_for_others()
                results += [
                    result for pair in eventful if (result := _record_one(runtime, tx, *pair))
                ]
    finally:
        runtime.leases.drop(finding.claim.lease for finding in findings)
    if on_sites := [one.claim for one in findings if _is_in_a_round(one)]:
        from monitor.pipeline.sites.rounds import go_on

        entries = {one.state.site_id or one.state.id: one.entry for one in on_sites}
        results += filter(None, (go_on(runtime, entries[one], one) for one in entries))
    return results


def _is_in_a_round(finding: Finding) -> bool:
    """A site that failed to begin a round has none to end, which would clear its failure."""
    standing = finding.claim.state.standing
    return finding.verdict.status != "failed" if standing == "site" else standing is not None


def _is_quiet(finding: Finding, state: SubscriptionState) -> bool:
    return (
        finding.verdict.status == "unchanged"
        and finding.snapshot is None
        and finding.memory is None
        and not (finding.verdict.prices or finding.screenshot or finding.session)
        and finding.on_site is None
        and state.alert == finding.claim.state.alert
        and not ended_outages(finding.claim.state, state, finding.claim.entry)
    )


def _next_state(runtime: Runtime, finding: Finding) -> SubscriptionState:
    before, entry, now = finding.claim.state, finding.claim.entry, runtime.clock.now()
    failures = before.failures + 1 if finding.verdict.status == "failed" else 0
    if before.standing == "site" and not failures:
        # It only starts a round. How the site is doing is known when that ends.
        return before._replace(due_at=next_check(entry, min(finding.claim.at, now)))
    if before.standing == "site" and before.status != "failed":
        before = before._replace(failing_since=None)  # That was one page's trouble.
    state = finding.seen._replace(
        checked_at=now,
        changed_at=now if finding.verdict.status in ("baseline", "changed") else before.changed_at,
        status=finding.verdict.status,
        error=finding.verdict.error,
        failures=failures,
        failing_since=(before.failing_since or now) if failures else None,
        due_at=_next_due(finding, failures, now),
    )
    if before.site_id:
        return state
    alert = alert_for(state, entry, now, runtime.settings.alert_after)
    return state if alert == before.alert else state._replace(alert=alert, alerted_at=now)


def _next_due(finding: Finding, failures: int, now: datetime) -> datetime | None:
    claim = finding.claim
    if claim.state.site_id:
        is_retried = failures and not (finding.on_site and finding.on_site.columns)
        return (
            next_try_of_page(claim.entry, now, failures, finding.retry_after)
            if is_retried
            else None
        )
    if failures:
        return next_retry(claim.entry, now, failures, finding.retry_after)
    return next_check(claim.entry, min(claim.at, now))


def _columns(state: SubscriptionState) -> dict[str, Any]:
    return {"attempts": 0, **{name: getattr(state, name) for name in _STATE_COLUMNS}}


def _record_one(
    runtime: Runtime, tx: Transaction, finding: Finding, state: SubscriptionState
) -> CheckResult | None:
    claim, now = finding.claim, runtime.clock.now()
    more: dict[str, Any] = {} if finding.memory is None else {"memory": finding.memory}
    more |= finding.on_site.columns if finding.on_site else {}
    try:
        tx.leases(Work.CHECK).finish(claim.lease, **_columns(state) | more)
    except LeaseLostError:
        log.info("the check of %s was taken over or its settings changed", state.name)
        return None
    if finding.snapshot is not None:
        state = state._replace(baseline_id=tx.snapshots.add(state.id, now, finding.snapshot))
        tx.subscriptions.update(state.id, baseline_id=state.baseline_id)
    change_id = _record_change(runtime, tx, finding, state, now)
    _record_tracking(tx, finding, state, now)
    if state.standing != "site":
        record_outages(tx, claim.state, state, claim.entry)
    if finding.verdict.is_untold or (more.get("standing") == "gone" and not change_id):
        tx.checks.add_untold(state.id, now)
    # An address that never gave a page has no history, so that it can be forgotten.
    has_history = not state.site_id or state.baseline_id or change_id
    if finding.verdict.status != "unchanged" and has_history and _is_told(finding):
        check_id = tx.checks.add(
            state.id,
            now,
            finding.verdict.status,
            error=finding.verdict.error,
            change_id=change_id,
            ignored=finding.verdict.ignored,
        )
        record_spots(runtime, tx, state, claim.entry, check_id, finding.verdict.ignored)
    tell_health(runtime, tx, claim.entry, claim.state, state, now)
    if state.standing:
        from monitor.pipeline.sites.rounds import take_in

        take_in(runtime, tx, finding, now)
    return _result(finding, change_id)


def _record_change(
    runtime: Runtime, tx: Transaction, finding: Finding, state: SubscriptionState, now: datetime
) -> int | None:
    if finding.verdict.status != "changed":
        return None
    entry, is_gone = finding.claim.entry, "page_gone" in finding.verdict.notices
    title = state.title
    if title and state.site_id:
        title = own_title(title, tx.of(Stories).other_titles(state.site_id, state.id))
    return tx.changes.add(
        state.id,
        entry.source(title, state.url if state.site_id else None),
        now,
        finding.verdict.changes,
        notices=finding.verdict.notices,
        channels=channels_owed(runtime.settings, tx, entry.subscription),
        snapshot_ids=(finding.claim.state.baseline_id, None if is_gone else state.baseline_id),
        due_at=now + _LONGEST_HOLD if state.site_id else now,
    )


def _record_tracking(
    tx: Transaction, finding: Finding, state: SubscriptionState, now: datetime
) -> None:
    claim = finding.claim
    if finding.verdict.prices:
        tx.of(Prices).add(state.id, claim.entry.target_key, now, finding.verdict.prices)
    if finding.session:
        tx.of(BrowserSessions).put(state.id, finding.session)
    for lesson in finding.verdict.lessons:
        tx.of(Lessons).revise(lesson, state.id)
    shots = tx.of(Screenshots)
    if finding.screenshot and state.baseline_id and not shots.has(state.baseline_id):
        shots.add(state.baseline_id, finding.screenshot)
        if finding.snapshot is not None and claim.state.baseline_id is not None:
            shots.drop_unless_shown(claim.state.baseline_id)


def _result(finding: Finding, change_id: int | None = None) -> CheckResult:
    state = finding.claim.state
    return CheckResult(
        state.id,
        state.name,
        state.url,
        finding.verdict.status,
        finding.verdict.error,
        finding.verdict.changes,
        finding.verdict.ignored,
        finding.verdict.notices,
        change_id,
        is_page=state.site_id is not None,
        is_told=_is_told(finding),
    )


def _is_told(finding: Finding) -> bool:
    return finding.on_site is None or finding.on_site.is_told
