"""The work loop run until nothing is left, for the commands that do the work once and exit."""

import logging
from collections import Counter
from collections.abc import Callable, Container, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from monitor.domain.changes import CheckResult
from monitor.domain.summary import Summary
from monitor.pipeline.digest import compose_due_digests
from monitor.pipeline.prune import prune
from monitor.runners.loop import Loop
from monitor.runners.steps import ErrorLog, Steps
from monitor.runtime.runtime import Runtime
from monitor.store.leases import Owed, Work
from monitor.store.sites import Sites
from monitor.store.stories import Stories
from monitor.store.subscriptions import SubscriptionState

if TYPE_CHECKING:
    from monitor.pipeline.deliver import Attempt

log = logging.getLogger(__name__)

_EXTRACTS_AT_ONCE = 32
# A running server can be quicker to claim a check, time after time.
_ROUNDS = 10
# A site may ask for a pause in mid-round. After a longer one, a later run goes on.
_SHORT_WAIT = timedelta(minutes=1)

Report = Callable[[CheckResult, Summary | None], None]


class Sweep(Steps):
    """With `due_only`, it keeps to back-off, and waits for no work that another process holds."""

    def __init__(self, runtime: Runtime, *, due_only: bool = False) -> None:
        super().__init__(ErrorLog())
        self.early = not due_only
        self.went_wrong = False
        self.attempts: list[Attempt] = []
        self._runtime = runtime
        self._report: Report = lambda result, summary: None
        self._unchecked: dict[int, SubscriptionState] = {}
        self._checks_done = 0
        self._changed: dict[int, CheckResult] = {}
        self._summaries: dict[int, Summary] = {}

    def run(self, subscriptions: Sequence[SubscriptionState], report: Report) -> None:
        """Check, summarize and deliver. A change is reported once it has its summary."""
        self._check_all(subscriptions, report)
        if self._runtime.settings.llm is None:
            self._extract_in_batches()
        self._report_changes(self._owed(Work.SUMMARY))
        compose_due_digests(self._runtime)
        self.send()
        prune(self._runtime)

    def run_only(self, subscriptions: Sequence[SubscriptionState], report: Report) -> None:
        """Check and summarize these. Their messages, and all other work, stay owed."""
        self._check_all(subscriptions, report)
        owed = self._owed(Work.SUMMARY)
        lanes = {one.lane for one in owed if one.id in self._changed}
        self._report_changes([one for one in owed if one.lane in lanes])

    @property
    def left_over(self) -> list[int]:
        """The changes that `run` summarized for an earlier run, which ended before it could."""
        return sorted(self._summaries.keys() - self._changed.keys())

    def send(
        self, *, channels: Container[str] | None = None, ids: Container[int] | None = None
    ) -> None:
        """Try each owed delivery once, or only those of these channels or with these ids."""
        owed = [
            one
            for one in self._owed(Work.DELIVERY)
            if (channels is None or one.lane in channels) and (ids is None or one.id in ids)
        ]
        self._run_loop(Work.DELIVERY, owed)

    def _run_loop(self, work: Work, owed: list[Owed]) -> None:
        loop = Loop(lambda: self._runtime, self)
        loop.add(work, owed)
        loop.run()

    def _owed(self, work: Work) -> list[Owed]:
        with self._runtime.database.read() as tx:
            leases = tx.leases(work)
            return leases.owed() if self.early else leases.due(self._runtime.clock.now())

    def _check_all(self, subscriptions: Sequence[SubscriptionState], report: Report) -> None:
        self._report = report
        self._check(subscriptions)
        if site_ids := [state.id for state in subscriptions if state.standing == "site"]:
            self._check_pages(site_ids)

    def _report_changes(self, summaries_owed: list[Owed]) -> None:
        self._run_loop(Work.SUMMARY, summaries_owed)
        for change_id, result in self._changed.items():
            summary = self._summaries.pop(change_id, None) or self._summary_of(change_id)
            self._report(result, summary)

    def _check(self, subscriptions: Sequence[SubscriptionState]) -> None:
        left = self._unchecked = {state.id: state for state in subscriptions}
        for _ in range(_ROUNDS):
            self._run_loop(Work.CHECK, [Owed(state.id, state.host_key) for state in left.values()])
            if not self.early:
                return
            for row_id in left:
                self._runtime.leases.wait_until_free(Work.CHECK, row_id, outwait_the_living=True)
        for state in list(left.values()):
            error = "another process holds this check, or has read a different configuration"
            self.checked(CheckResult(state.id, state.name, state.url, "failed", error))

    def _check_pages(self, site_ids: list[int]) -> None:
        """Until the sites' rounds are over. Each turn may find more pages for the next."""
        runtime, idle = self._runtime, 0
        while idle < _ROUNDS:
            with runtime.database.read() as tx:
                now = runtime.clock.now()
                due = tx.of(Sites).due(site_ids, now)
                if not due and not tx.of(Sites).due(site_ids, now + _SHORT_WAIT):
                    return
            if not due:
                runtime.clock.sleep(1)
                continue
            before = self._checks_done
            self._run_loop(Work.CHECK, due)
            idle = 0 if self._checks_done > before else idle + 1
            if idle and not self.early:
                return
            for one in due if idle else ():
                runtime.leases.wait_until_free(Work.CHECK, one.id, outwait_the_living=True)
        log.warning("another process is checking the site's other pages")

    def _extract_in_batches(self) -> None:
        """What this passes over stays owed, such as changes that must keep their order."""
        owed = self._owed(Work.SUMMARY)
        counts = Counter(one.lane for one in owed)
        ids = [one.id for one in owed if counts[one.lane] == 1]
        for start in range(0, len(ids), _EXTRACTS_AT_ONCE):
            self.errors.run(self._extract, ids[start : start + _EXTRACTS_AT_ONCE])

    def _extract(self, change_ids: list[int]) -> None:
        from monitor.pipeline.summarize import extract_together

        self._summaries |= extract_together(self._runtime, change_ids)

    def _summary_of(self, change_id: int) -> Summary | None:
        """A running server may have been quicker to claim the summary; then it is waited for."""
        for _ in range(2):
            with self._runtime.database.read() as tx:
                change = tx.changes.get(change_id)
            if change is not None and change.summary is not None:
                self.went_wrong |= change.summary.response.status == "error"
                return change.summary
            self.summarize(self._runtime, change_id, insist=True)
        return None

    # The loop's steps.

    def checked(self, result: CheckResult) -> None:
        self._unchecked.pop(result.subscription_id or 0, None)
        self._checks_done += 1
        if not result.is_told:
            return
        self.went_wrong |= result.status == "failed"
        if result.change_id is None:
            self._report(result, None)
        else:
            self._changed[result.change_id] = result

    def summarize(self, runtime: Runtime, change_id: int, *, insist: bool = False) -> bool:
        from monitor.pipeline.summarize import summarize_change

        summary = summarize_change(runtime, change_id)
        while summary is None and (insist or self.early):
            with runtime.database.read() as tx:
                first = tx.leases(Work.SUMMARY).find(tx.of(Stories).first_of(change_id))
            # A site's change waits for the first of its story.
            awaited = first.id if first else change_id
            if not runtime.leases.wait_until_free(Work.SUMMARY, awaited, outwait_the_living=insist):
                break
            summary = summarize_change(runtime, change_id)
        if summary is not None:
            self._summaries[change_id] = summary
            if summary.response.status == "error":
                self.went_wrong = True
        return True

    def deliver(self, runtime: Runtime, delivery_id: int) -> bool:
        from monitor.pipeline.deliver import deliver

        attempt = deliver(runtime, delivery_id, early=self.early)
        if (
            not attempt
            and self.early
            and runtime.leases.wait_until_free(Work.DELIVERY, delivery_id)
        ):
            attempt = deliver(runtime, delivery_id, early=True)
        if attempt is not None:
            self.attempts.append(attempt)
            if attempt.went_wrong:
                self.went_wrong = True
        return True

    def failed(self, error: BaseException) -> None:
        super().failed(error)
        self.went_wrong = True

    def could_not_write(self, error: Exception) -> None:
        raise error
