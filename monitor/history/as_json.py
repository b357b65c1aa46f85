"""Results as the JSON that scripts read. Add fields as needed; rename none."""

from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

from monitor.domain.changes import CheckResult, ignored_json, unit_json
from monitor.domain.summary import Summary

if TYPE_CHECKING:
    from monitor.history.archive import Capture, Version
    from monitor.history.log import HistoryItem
    from monitor.history.sites import Crawl
    from monitor.store.deliveries import Delivery
    from monitor.store.subscriptions import SubscriptionState

Json = dict[str, Any]


def check_json(result: CheckResult, summary: Summary | None) -> Json:
    return {
        "name": result.name,
        "url": result.url,
        "status": result.status,
        "error": result.error,
        "changes": [unit_json(unit) for unit in result.changes],
        "ignored": [ignored_json(one) for one in result.ignored],
        "summary": summary and summary.response.model_dump(),
        "change_id": result.change_id,
        "notices": list(result.notices),
        "irrelevant_because": summary and summary.irrelevant_because,
    }


def history_json(item: "HistoryItem") -> Json:
    return {"checked_at": _time(item.at), **check_json(item.result, item.summary)}


def version_json(version: "Version", capture: "Capture", text: str) -> Json:
    return {
        "url": capture.url,
        "captured_at": _time(capture.captured_at),
        "sha256": capture.sha256,
        "text": text,
        "snapshot_id": capture.id,
        "replaced_at": _time(version.replaced_at),
        "confirmed_at": _time(version.confirmed_at),
        "uncertain": version.is_uncertain,
        "previous_change_id": version.change_before and version.change_before.id,
        "next_change_id": version.change_after and version.change_after.id,
    }


def subscription_json(state: "SubscriptionState", crawl: "Crawl | None" = None) -> Json:
    return {
        "name": state.name,
        "url": state.url,
        "state": subscription_condition(state),
        "status": state.status,
        "error": state.error,
        "failures": state.failures,
        "checked_at": _time(state.checked_at),
        "changed_at": _time(state.changed_at),
        "next_check_at": _time(state.due_at),
        "site": crawl and asdict(crawl),
    }


def subscription_condition(state: "SubscriptionState") -> str:
    if not state.active:
        return "removed"
    # A site's page is due only during a round.
    if state.due_at is None and not state.site_id:
        return "paused"
    if state.failures:
        return "failing"
    return state.alert or ("ok" if state.checked_at else "new")


def delivery_json(delivery: "Delivery") -> Json:
    return {
        "id": delivery.id,
        "message_id": delivery.uid,
        "channel": delivery.channel,
        "recipient": delivery.recipient,
        "type": delivery.event_type,
        "subscription": delivery.subject,
        "change_id": delivery.change_id,
        "state": delivery.state,
        "attempts": delivery.attempts,
        "error": delivery.error,
        "created_at": _time(delivery.created_at),
        "next_attempt_at": _time(delivery.due_at),
        "finished_at": _time(delivery.finished_at),
    }


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None
