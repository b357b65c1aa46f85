"""The tools that fetch pages and write to the database."""

import threading
from collections import Counter
from concurrent.futures import Future, wait
from dataclasses import replace
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from monitor.domain.changes import CheckResult
from monitor.domain.errors import InvalidEntryError
from monitor.domain.summary import IMPORTANCES
from monitor.domain.threads import in_background
from monitor.history import inbox
from monitor.history.log import HistoryItem, find_subscriptions
from monitor.history.stories import entries_of
from monitor.history.watched import watcher_of
from monitor.manage import subscribe
from monitor.mcp import wording
from monitor.mcp.access import Access
from monitor.mcp.reading import Name, Text
from monitor.mcp.replies import Reply, one_page
from monitor.mcp.wording import counted, joined, named, short, when
from monitor.runners.sweep import Sweep
from monitor.runtime.runtime import Runtime
from monitor.runtime.untrusted import checked_keys
from monitor.store.subscriptions import SubscriptionState

# Many clients give up on a call after a minute.
PATIENCE_SECONDS = 40
_SHORTEST_INTERVAL = timedelta(minutes=5)
_EARLIER = "This is the check that you started earlier; call again for a new one."
_SERVICE = "the user's `monitor serve` or next `monitor check`"
_MEANINGS = {
    "baseline": "This first copy is what later checks are compared with.",
    "unchanged": "The page is as at the last check.",
    "noise": "The page differs only in ways that are not reported.",
    "changed": "open_change has the exact edits.",
    "failed": "The page could not be read, so it is not known whether it changed.",
}


class Writing:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._checks: dict[int, Future[Reply]] = {}
        self._lock = threading.Lock()

    def subscribe(
        self,
        url: Annotated[Text, Field(description="A public http or https address.")],
        name: Annotated[Text, Field(description="A short name. Default: the URL.")] = "",
        every: Annotated[
            Text, Field(description="Such as 30m, 6h or 1d. Default: 1h, or 1d for a site.")
        ] = "",
        whole_site: Annotated[bool, Field(description="Watch every page under the URL.")] = False,
    ) -> Reply:
        """Start watching a page, feed or site, and take its first copy. The user's channels will
        be told of its changes. If it is already watched, or cannot be read, nothing is added.
        Subscribe only to what the user asked for: no tool undoes it."""
        keys = {"site" if whole_site else "url": url.strip(), "name": name, "every": every or None}
        with self._access.working() as runtime:
            _, own = checked_keys(runtime.settings, keys)
            if own.every and own.every < _SHORTEST_INTERVAL:
                raise InvalidEntryError([("every", "must be at least 5m")])
            if known := watcher_of(runtime, own):
                return _already_watched(runtime, known)
            subscribe.preview(runtime, keys)
            with self._lock:
                if known := watcher_of(runtime, own):
                    return _already_watched(runtime, known)
                state = subscribe.create(runtime, keys)
        first = self._checked(state, PATIENCE_SECONDS / 2)
        return replace(first, says=f"Subscribed. {first.says} Later checks are up to {_SERVICE}.")

    def check_now(self, subscription: Name) -> Reply:
        """Fetch one subscription's page or site now, and compare it with the last copy. Returns
        the verdict (baseline, unchanged, noise, changed or failed), and the brief of any change.
        A change is recorded; its alerts are sent later, by the user's service."""
        with self._access.working() as runtime:
            (state,) = find_subscriptions(runtime, [subscription.strip()])
            subscribe.require_checkable(runtime, state.id)
        return self._checked(state, PATIENCE_SECONDS)

    def _checked(self, state: SubscriptionState, seconds: float) -> Reply:
        """A check that takes too long goes on, and the next call gets its outcome."""
        with self._lock:
            if state.id not in self._checks:
                self._checks[state.id] = in_background(self._check, state)
                is_earlier = False
            else:
                is_earlier = self._checks[state.id].done()
            check = self._checks[state.id]
        if not wait([check], seconds).done:
            says = "The check is still running. Call check_now again to wait for it."
            return Reply(says, named(state.name, state.url))
        with self._lock:
            if self._checks.get(state.id) is check:
                del self._checks[state.id]
        reply = check.result()
        return replace(reply, says=f"{_EARLIER} {reply.says}") if is_earlier else reply

    def _check(self, state: SubscriptionState) -> Reply:
        results: list[CheckResult] = []
        with self._access.working() as runtime:
            only = inbox.InboxFilter(subscription_id=state.id)
            Sweep(runtime).run_only([state], lambda result, summary: results.append(result))
            statuses = Counter(one.status for one in results)
            if state.standing == "site" or len(results) != 1:
                tally = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
                says = f"Verdicts of its pages: {tally or 'none, as another process has them'}."
            else:
                says = f"Verdict: {results[0].status}. {_MEANINGS[results[0].status]}"
            if statuses["changed"]:
                says += f" No alert was sent from here; that is up to {_SERVICE}."
            elif last := inbox.list_changes(runtime, only, limit=1).items:
                # A running service may have found a change just before this check.
                zone = runtime.settings.zone
                says += f" Its latest change is {last[0].id}, of {when(last[0].at, zone)} ({zone})."
            now = runtime.clock.now()
            told = [one for one in results if one.status not in ("baseline", "unchanged")]
            entries = sorted(entries_of(runtime, [(now, one) for one in told]), key=_weight)
        data, following = one_page(entries, _outcome, None, above=[named(state.name, state.url)])
        return Reply(says, data, "There is more: see list_changes." if following else "")


def _already_watched(runtime: Runtime, name: str) -> Reply:
    (state,) = find_subscriptions(runtime, [name])
    row = wording.subscription_row(state, None, (), runtime.clock.now(), runtime.settings.zone)
    return Reply("This is already watched, so nothing was added or altered.", row)


def _weight(entry: HistoryItem) -> int:
    return -IMPORTANCES.index(entry.summary.response.importance) if entry.summary else 1


def _outcome(entry: HistoryItem) -> str:
    result, summary = entry.result, entry.summary
    pages = counted(entry.page_count, "page") if entry.page_count > 1 else short(result.url)
    where = result.is_page and pages
    if result.error:
        return joined("error", where, wording.cause(result.error))
    doubts = [wording.doubt(one) for one in result.ignored if one.doubtful]
    if result.change_id is None:
        reasons = short(", ".join(dict.fromkeys(one.reason for one in result.ignored)))
        return "\n".join([joined("ignored", where, reasons), *doubts])
    heading = joined(f"change {result.change_id}", summary and summary.response.importance, where)
    return "\n".join([heading, *wording.brief(summary, result.url)])
