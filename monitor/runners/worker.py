"""A Celery worker. Its pool is of processes, the only kind whose time limits can stop anything."""

import logging
import threading
import time
import warnings
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from monitor.config.settings import Settings
from monitor.domain.errors import UsageError
from monitor.domain.threads import in_background
from monitor.pipeline.check import Claim, Finding, failure
from monitor.pipeline.deliver import count_as_failed
from monitor.pipeline.summarize import summarize_change
from monitor.pipeline.sync.file import require_own_file
from monitor.runners.broker import QUEUES, Broker, Message, celery_app, celery_name
from monitor.runners.loop import Loop
from monitor.runners.reloading import reloaded
from monitor.runners.steps import ErrorLog, Steps, log_attempt
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import Runtime, open_runtime
from monitor.runtime.spacing import SharedSpacing
from monitor.store.backlog import Backlog
from monitor.store.leases import Owed, Work

log = logging.getLogger(__name__)

TIME_LIMITS = {Work.CHECK: 5 * 60, Work.SUMMARY: 30 * 60, Work.DELIVERY: 10 * 60}
_RELOAD_SECONDS = 0.5
_ALIVE_SECONDS = 10
_MOST_TRIES = 3
_CUT_SHORT = "it keeps being cut short, by the worker's time limit or by its death"
# After this a task starts nothing more, and what is left of its lanes goes in a new message.
_TIME_SLICE_SECONDS = 5


def run_message(
    current: Callable[[], Runtime], errors: ErrorLog, work: Work, message: Message
) -> None:
    runtime = current()
    # The sender has spaced the checks. In lanes of their own, they are all claimed at once.
    owed = [
        Owed(row_id, row_id if work is Work.CHECK else lane)
        for lane, ids in enumerate(message)
        for row_id in ids
    ]
    with runtime.database.read() as tx:
        tries = tx.of(Backlog).abandoned(work, [one.id for one in owed], runtime.clock.now())
    for row_id in tries:
        log.warning("%s %d was cut short last time", work.name.lower(), row_id)
    hopeless = {row_id for row_id, count in tries.items() if count >= _MOST_TRIES}
    loop = Loop(current, _WorkerSteps(errors, hopeless))
    loop.add(work, owed)
    loop.run()


class _WorkerSteps(Steps):
    """Work that keeps killing its process is given up, in a way that shows."""

    def __init__(self, errors: ErrorLog, hopeless: set[int]) -> None:
        super().__init__(errors)
        self._hopeless = hopeless
        self._slice_ends = time.monotonic() + _TIME_SLICE_SECONDS

    def examine(self, runtime: Runtime, claim: Claim) -> Finding:
        if claim.state.id in self._hopeless:
            return failure(claim, _CUT_SHORT)
        return super().examine(runtime, claim)

    def summarize(self, runtime: Runtime, change_id: int) -> bool:
        if change_id in self._hopeless:
            log.error("summarizing change %d without the model: %s", change_id, _CUT_SHORT)
            summarize_change(runtime, change_id, given_up=f"The model failed: {_CUT_SHORT}.")
            return False
        return super().summarize(runtime, change_id) and time.monotonic() < self._slice_ends

    def deliver(self, runtime: Runtime, delivery_id: int) -> bool:
        if delivery_id in self._hopeless:
            log_attempt(count_as_failed(runtime, delivery_id, _CUT_SHORT))
            return False
        return super().deliver(runtime, delivery_id) and time.monotonic() < self._slice_ends


class _Process:
    """Opens nothing before its first task, as connections and threads do not survive a fork.

    It never hands its leases back: one that runs out is the sign of work that was cut short.
    """

    def __init__(self, config_file: ConfigFile, settings: Settings) -> None:
        self._config_file = config_file
        self._settings = settings
        self._kept_open = ExitStack()
        self._runtime: Runtime | None = None
        self._reloading = threading.Lock()
        self._errors = ErrorLog()

    def run(self, work: Work, message: Message) -> None:
        self._errors.run(self._run, work, message)

    def _run(self, work: Work, message: Message) -> None:
        self._current()
        with self._reloading:
            self._runtime = self._current().refreshed()
        run_message(self._current, self._errors, work, message)

    def _current(self) -> Runtime:
        if self._runtime is None:
            runtime = self._kept_open.enter_context(open_runtime(self._settings))
            runtime.spacing = SharedSpacing(runtime.spacing.delay, runtime.clock, runtime.database)
            self._runtime = runtime
            # The file may have been edited before the fork. An edit counts when seen twice.
            self._reload()
            self._reload()
            in_background(self._follow_edits)
        return self._runtime

    def _reload(self) -> None:
        with self._reloading:
            self._runtime = reloaded(self._current(), self._config_file) or self._runtime

    def _follow_edits(self) -> None:
        while True:
            time.sleep(_RELOAD_SECONDS)
            self._errors.run(self._reload)


def run_worker(
    config_file: ConfigFile,
    queues: Collection[str],
    *,
    processes: int,
    time_limit: float | None,
    alive_file: Path | None,
) -> int:
    """Until SIGTERM or Ctrl-C. Returns the exit status."""
    settings = config_file.load()
    app = celery_app(settings)
    # A wrong address or password is said now, not retried for ever.
    with open_runtime(settings) as runtime:
        require_own_file(runtime)
    with closing(Broker(app)) as broker:
        broker.length(Work.CHECK)
    if alive_file:
        app.steps["consumer"].add(_touching(alive_file))
    process = _Process(config_file, settings)
    for work in Work:
        _add_task(app, process, work, time_limit or TIME_LIMITS[work])
    kinds = [work for work in Work if QUEUES[work] in queues]
    _take_over_logging(", ".join(QUEUES[work] for work in kinds))
    worker = app.Worker(
        queues=[celery_name(work) for work in kinds],
        pool_cls="prefork",
        concurrency=processes,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    return int(worker.exitcode or 0)


def _take_over_logging(queues: str) -> None:
    from celery import signals
    from celery.exceptions import SecurityWarning

    # With a receiver here, Celery leaves logging to our handler, which hides secrets.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_ready.connect(lambda **_: log.info("ready for %s", queues), weak=False)
    # Its advice to root names an option that this command does not have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    # Losing Redis is no bug, even in the middle of an acknowledgement.
    logging.getLogger("celery.worker.request").addFilter(_without_traceback)
    # A time limit is logged twice: in a line, and as a traceback that says no more.
    logging.getLogger("celery.worker.request").addFilter(
        lambda record: "TimeLimitExceeded" not in record.getMessage()
    )


def _without_traceback(record: logging.LogRecord) -> bool:
    record.exc_info = None
    return True


def _add_task(app: Any, process: _Process, work: Work, time_limit: float) -> None:
    def task(message: Message) -> None:
        process.run(work, message)

    app.task(task, name=celery_name(work), time_limit=time_limit, shared=False)


def _touching(file: Path) -> type:
    """A part of Celery's consumer, so it runs only while the worker has its broker."""
    from celery.bootsteps import StartStopStep

    try:
        file.touch()
        file.unlink()
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from None

    class Alive(StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.consumer.tasks:Tasks",)
        timer: Any = None

        def start(self, consumer: Any) -> None:
            file.touch()
            self.timer = consumer.timer.call_repeatedly(_ALIVE_SECONDS, file.touch)

        def stop(self, consumer: Any) -> None:
            if self.timer:
                self.timer.cancel()

    return Alive
