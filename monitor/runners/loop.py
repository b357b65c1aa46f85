"""The work loop of `serve`, `check` and the workers: start work, wait, commit what has finished.

Checks are claimed and committed in batches, by the loop's own thread; other threads fetch.
Summaries and deliveries go in lanes, one for each subscription or channel. Lanes run side by
side, and the work in each one in order.
"""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from monitor.domain.errors import StoreError
from monitor.domain.threads import wait_in_slices
from monitor.pipeline.check import Claim, Finding
from monitor.pipeline.record import claim_checks, record
from monitor.runners.host_queue import HostQueue
from monitor.runners.steps import Steps
from monitor.runtime.runtime import Runtime
from monitor.store.leases import Owed, Work

_AT_ONCE = {Work.CHECK: 128, Work.SUMMARY: 8, Work.DELIVERY: 256}
# Most of a check is waiting. One host can take only half, so a slow one leaves room for the rest.
_AT_ONCE_PER_HOST = 64
# Long enough for a batch to gather, too short for anyone to notice.
_GATHER_SECONDS = 0.02
_RETRY_SECONDS = 1
_TIME_TO_RECOVER = timedelta(seconds=30)


class _Refused(NamedTuple):
    """Findings that the database would not take."""

    findings: list[Finding]
    since: datetime
    next_try: float


class Loop:
    """Runs once. `add`, `stop` and `stuck_since` may be used from any thread."""

    def __init__(self, current: Callable[[], Runtime], steps: Steps) -> None:
        self._current = current
        self._steps = steps
        self._pools = {work: ThreadPoolExecutor(_AT_ONCE[work], work.name.lower()) for work in Work}
        self._added: deque[tuple[Work, list[Owed]]] = deque()
        self._hosts = HostQueue(_AT_ONCE[Work.CHECK], _AT_ONCE_PER_HOST)
        self._checks: dict[Future[Finding], Claim] = {}
        self._lanes: dict[tuple[Work, Any], Future[None]] = {}
        self._refused: deque[_Refused] = deque()
        self._wakeup = threading.Event()
        self._stopping = False
        self._writing_since: datetime | None = None
        self._failing: tuple[datetime, datetime] | None = None

    def add(self, work: Work, owed: list[Owed]) -> None:
        """Work that is already under way, or that cannot be claimed, is passed over."""
        if owed:
            self._added.append((work, owed))
            self._wakeup.set()

    def run(self, *, until_stopped: bool = False) -> None:
        """Until nothing is left, or with `until_stopped` until `stop`."""
        try:
            while True:
                if not self._stopping:
                    self._take_added()
                    self._start_checks()
                more_to_come = until_stopped or self._hosts or self._refused
                if not (self._checks or self._lanes or (more_to_come and not self._stopping)):
                    return
                self._wait(expect_more=until_stopped)
                self._finish_lanes()
                self._finish_checks()
        finally:
            # Should the loop die of a bug, the health check must show it.
            self._stopping, self._writing_since = True, self._current().clock.now()
            for pool in self._pools.values():
                pool.shutdown(wait=False, cancel_futures=True)

    def stop(self) -> None:
        """Start nothing more. `run` returns when the work under way has finished."""
        self._stopping = True
        self._wakeup.set()

    @property
    def stuck_since(self) -> datetime | None:
        """Since when claims or results have hung or been refused, as on a locked or full disk."""
        runtime = self._current()
        if failing := self._failing:
            first, last = failing
            if abs(runtime.clock.now() - last) < runtime.settings.lease + _TIME_TO_RECOVER:
                return first
        return self._writing_since

    def _take_added(self) -> None:
        while self._added:
            work, owed = self._added.popleft()
            if work is Work.CHECK:
                for one in owed:
                    self._hosts.add(one.id, one.lane)
                continue
            lanes = defaultdict(list)
            for one in owed:
                lanes[work, one.lane].append(one.id)
            for lane, ids in lanes.items():
                if lane not in self._lanes:
                    self._lanes[lane] = self._submit(work, self._drain, work, ids)

    def _drain(self, work: Work, ids: list[int]) -> None:
        step = self._steps.summarize if work is Work.SUMMARY else self._steps.deliver
        for row_id in ids:
            if self._stopping or not step(self._current(), row_id):
                return

    def _start_checks(self) -> None:
        runtime = self._current()
        ids = self._hosts.take(runtime.clock.now(), runtime.spacing.delay_for)
        if not ids:
            return
        claims = []
        with self._writing():
            claims = claim_checks(runtime, ids, early=self._steps.early)
        for claim in claims:
            self._checks[self._submit(Work.CHECK, self._steps.examine, runtime, claim)] = claim
        for unclaimed in set(ids) - {claim.state.id for claim in claims}:
            self._hosts.give_back(unclaimed)
            self._wakeup.set()

    def _submit(self, work: Work, task: Callable[..., Any], *arguments: object) -> Future[Any]:
        try:
            future = self._pools[work].submit(task, *arguments)
        except RuntimeError as error:  # No thread could be started. The work stays owed.
            future = Future()
            future.set_exception(error)
        future.add_done_callback(lambda _: self._wakeup.set())
        return future

    def _wait(self, *, expect_more: bool) -> None:
        """Until something has finished, or more may start."""
        runtime, seconds = self._current(), float(_RETRY_SECONDS)
        if host_is_free_at := self._hosts.next_turn():
            longest = max(runtime.spacing.delay, timedelta(seconds=_RETRY_SECONDS))
            gap = min(host_is_free_at - runtime.clock.now(), longest)
            if not (expect_more or self._checks):
                runtime.clock.sleep(max(gap.total_seconds(), 0))
                return
            seconds = min(seconds, gap.total_seconds())
        wait_in_slices(self._wakeup.wait, seconds)
        if not all(future.done() for future in self._checks):
            time.sleep(_GATHER_SECONDS)
        self._wakeup.clear()

    def _finish_lanes(self) -> None:
        for lane in [lane for lane, future in self._lanes.items() if future.done()]:
            if error := self._lanes.pop(lane).exception():
                self._steps.failed(error)

    def _finish_checks(self) -> None:
        runtime, findings = self._current(), []
        for future in [future for future in self._checks if future.done()]:
            claim = self._checks.pop(future)
            self._hosts.done(claim.state.id)
            if error := future.exception():
                runtime.leases.drop([claim.lease])
                self._steps.failed(error)
            else:
                findings.append(future.result())
        if findings:
            self._commit(findings, runtime.clock.now())
        # Each batch is tried alone, so one that can never be stored holds up no other.
        now = time.monotonic()
        while self._refused and self._refused[0].next_try <= now:
            refused = self._refused.popleft()
            if abs(runtime.clock.now() - refused.since) < runtime.settings.lease:
                self._commit(refused.findings, refused.since)

    def _commit(self, findings: list[Finding], since: datetime) -> None:
        results = []
        with self._writing():
            try:
                results = record(self._current(), findings)
            except StoreError:
                self._refused.append(_Refused(findings, since, time.monotonic() + _RETRY_SECONDS))
                raise
        for result in results:
            self._failing = None
            self._steps.checked(result)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        clock = self._current().clock
        self._writing_since = clock.now()
        try:
            yield
        except Exception as error:
            self._failing = self.stuck_since or clock.now(), clock.now()
            self._steps.could_not_write(error)
        finally:
            self._writing_since = None
