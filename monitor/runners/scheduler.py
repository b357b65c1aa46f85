"""The running service: APScheduler ticks, and each tick hands out the work that is due."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from datetime import UTC, datetime, timedelta
from typing import Any

from apscheduler.jobstores.memory import MemoryJobStore
from apscheduler.schedulers.background import BackgroundScheduler

from monitor.domain.errors import ConfigError, StoreError
from monitor.domain.threads import in_background, wait_in_slices
from monitor.manage.logins import SecretWatch
from monitor.pipeline.digest import compose_due_digests
from monitor.pipeline.pacing import spread_overdue
from monitor.pipeline.prune import prune
from monitor.pipeline.sync.clock import CLOCK_TOLERANCE, catch_up_with_clock, note_time
from monitor.pipeline.sync.file import follow_file, was_overruled
from monitor.runners.broker import BrokerError
from monitor.runners.loop import Loop
from monitor.runners.reloading import reloaded
from monitor.runners.remote import RemoteDispatcher
from monitor.runners.steps import ErrorLog, Steps
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import Runtime
from monitor.store.installation import Followed
from monitor.store.leases import Leases, Owed, Work

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.5
_UPKEEP_SECONDS = 600
_PULSE = timedelta(seconds=10)
_STALLED_AFTER = timedelta(seconds=30)
_GRACE_SECONDS = 3
_BACKLOG_READ_PER_SECOND = 500
# A due time is committed a moment after it is chosen.
_OVERLAP = timedelta(seconds=1)


class _LocalDispatcher:
    """Hands due work to a loop in this process, as `RemoteDispatcher` does to the workers."""

    def __init__(self, current: Callable[[], Runtime], errors: ErrorLog) -> None:
        self._current = current
        self._loop = Loop(current, Steps(errors))
        self._looked_at = self._next_full_look = current().clock.now()

    @property
    def stuck_since(self) -> datetime | None:
        return self._loop.stuck_since

    def run(self) -> None:
        self._loop.run(until_stopped=True)

    def close(self) -> None:
        self._loop.stop()

    def dispatch(self) -> None:
        runtime = self._current()
        now = runtime.clock.now()
        with runtime.database.read() as tx:
            self._loop.add(Work.CHECK, self._due_checks(tx.leases(Work.CHECK), now))
            for work in (Work.SUMMARY, Work.DELIVERY):
                self._loop.add(work, tx.leases(work).due(now))

    def _due_checks(self, leases: Leases, now: datetime) -> list[Owed]:
        """The loop holds on to a backlog, so the longer that is, the less often it is read."""
        since, self._looked_at = self._looked_at - _OVERLAP, now
        if since <= now < self._next_full_look:
            return leases.newly_due(since, now)
        due = leases.due(now)
        self._next_full_look = now + timedelta(seconds=len(due) // _BACKLOG_READ_PER_SECOND)
        return due


class _SteadyJobs(MemoryJobStore):  # type: ignore[misc]
    """APScheduler goes by the wall clock: set back a day, it would not tick for a day."""

    def get_due_jobs(self, now: datetime) -> Any:
        for job in self.get_all_jobs():
            if abs(job.next_run_time - now) > 2 * job.trigger.interval:
                job.modify(next_run_time=now)
        return super().get_due_jobs(now)


class _SteadyTimer(BackgroundScheduler):  # type: ignore[misc]
    def _process_jobs(self) -> float:
        """How long to sleep. The clock may be set back while that is being worked out."""
        seconds: float | None = super()._process_jobs()
        return _TICK_SECONDS if seconds is None else min(seconds, _TICK_SECONDS)


class Scheduler:
    def __init__(self, runtime: Runtime, config_file: ConfigFile | None = None) -> None:
        self.runtime = runtime
        """Replaced whenever the file or the stored settings change."""
        self.config_file = config_file
        self.secrets = SecretWatch(lambda: self.runtime)
        self._needs_sync = False
        self._reloading = threading.Lock()
        self._errors = ErrorLog()
        self._dispatcher = (
            RemoteDispatcher(lambda: self.runtime)
            if runtime.settings.broker
            else _LocalDispatcher(lambda: self.runtime, self._errors)
        )
        self._jobs: dict[str, Future[None]] = {}
        self._timer = _SteadyTimer(timezone=UTC, jobstores={"default": _SteadyJobs()})
        self._followed: Followed | None = None
        self._latest = self._pulsed_at = self._wrote_at = runtime.clock.now()
        self._ticked_at = self._latest - _STALLED_AFTER
        self._last_error: Exception | None = None

    @property
    def is_healthy(self) -> bool:
        """Whether ticks succeed, the database takes writes, and checks get done."""
        now = self.runtime.clock.now()
        recent = all(abs(now - at) < _STALLED_AFTER for at in (self._ticked_at, self._wrote_at))
        return recent and now - (self._dispatcher.stuck_since or now) < _STALLED_AFTER

    def start(self, *, take_over: bool = False) -> None:
        self._followed = follow_file(self.runtime, take_over=take_over)
        self.refresh()
        spread_overdue(self.runtime)
        if isinstance(self._dispatcher, _LocalDispatcher):
            self._start_job("loop", self._dispatcher.run)
        self._start_job("prune", prune, self.runtime)
        self.tick()
        options = {"coalesce": True, "misfire_grace_time": None}
        self._timer.add_job(self.tick, "interval", seconds=_TICK_SECONDS, **options)
        self._timer.add_job(self._upkeep, "interval", seconds=_UPKEEP_SECONDS, **options)
        self._timer.start()

    def stop(self) -> None:
        """Start nothing new, and give running work a moment. What is left stays owed."""
        deadline = time.monotonic() + _GRACE_SECONDS
        self._timer.shutdown()
        self._dispatcher.close()
        jobs = list(self._jobs.values())
        wait_in_slices(
            lambda seconds: not wait(jobs, seconds).not_done, deadline - time.monotonic()
        )

    def tick(self) -> None:
        try:
            self._reload()
            self.secrets.catch_up()
            self._watch_clock()
            self._sync()
            self._start_digests()
            self._dispatcher.dispatch()
        except (StoreError, BrokerError, ConfigError) as error:
            self._errors.add(error)
            self._last_error = error
            return
        if self._last_error:
            server = "broker" if isinstance(self._last_error, BrokerError) else "database"
            log.info("the %s works again", server)
            self._errors.clear()
        self._last_error = None
        self._ticked_at = self.runtime.clock.now()

    def _start_job(self, name: str, job: Callable[..., object], *arguments: object) -> None:
        """On a thread of its own, unless the last one of this name is still running."""
        if name not in self._jobs or self._jobs[name].done():
            self._jobs[name] = in_background(self._errors.run, job, *arguments)

    def refresh(self) -> None:
        """Take up the stored settings. After an edit, that must not wait for the next tick."""
        with self._reloading:
            if (runtime := self.runtime.refreshed()) is not self.runtime:
                self.runtime, self._needs_sync = runtime, True

    def _reload(self) -> None:
        with self._reloading:
            if self.config_file and (runtime := reloaded(self.runtime, self.config_file)):
                self.runtime, self._needs_sync = runtime, True
                count = len(runtime.settings.subscriptions)
                log.info("reloaded the configuration: %d subscriptions", count)
        self.refresh()

    def _watch_clock(self) -> None:
        now = self.runtime.clock.now()
        if self._latest - now > CLOCK_TOLERANCE:
            catch_up_with_clock(self.runtime, self._latest)
            spread_overdue(self.runtime)
            self._latest = now
        self._latest = max(self._latest, now)
        if abs(now - self._pulsed_at) >= _PULSE:
            self._pulsed_at = now
            self._start_job("pulse", self._pulse)

    def _pulse(self) -> None:
        """A tick only reads, which a locked or full database still allows."""
        note_time(self.runtime)
        self._wrote_at = self.runtime.clock.now()
        if self._followed and was_overruled(self.runtime, self._followed):
            self._needs_sync = True

    def _sync(self) -> None:
        if self._needs_sync:
            runtime = self.runtime
            self._followed = follow_file(runtime)
            with self._reloading:
                self._needs_sync = runtime is not self.runtime

    def _start_digests(self) -> None:
        with self.runtime.database.read() as tx:
            due = tx.channels.with_digest_due(self.runtime.clock.now())
        if due:
            self._start_job("digests", compose_due_digests, self.runtime)

    def _upkeep(self) -> None:
        # A sync also ends the wait for a channel that has left the file.
        self._needs_sync = True
        self._start_job("prune", prune, self.runtime)
        self._start_job("index", self._update_index)

    def _update_index(self) -> None:
        """Seldom, so that a page which changes often is read once. A search catches up itself."""
        from monitor.history.search import update_index

        update_index(self.runtime)
