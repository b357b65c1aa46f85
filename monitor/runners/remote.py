"""Hands due work to Celery workers: chooses what each lane may start, and packs it in messages."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice, takewhile
from typing import Any

from monitor.runners.broker import QUEUES, Broker, celery_app
from monitor.runtime.runtime import Runtime
from monitor.runtime.spacing import SharedSpacing
from monitor.store.backlog import Backlog, Due
from monitor.store.hosts import Hosts
from monitor.store.leases import Work
from monitor.store.sites import Sites

log = logging.getLogger(__name__)

Run = list[Due]
"""What one lane gives to one message."""

# What does not fit waits in the database, where the order can still be fair.
_LONGEST_QUEUE = 100
_LONGEST_RUN = 32
_TASKS_PER_LANE = {Work.CHECK: 2, Work.SUMMARY: 1, Work.DELIVERY: 1}
# A task has a thread for each check, or for each lane of summaries or deliveries.
_THREADS_PER_TASK = {Work.CHECK: 64, Work.SUMMARY: 4, Work.DELIVERY: 64}
# A check is sent only when its host's turn is this near, so no worker waits long for one.
_LOOK_AHEAD = timedelta(seconds=1)
# Every worker may be busy for this long.
_LONGEST_TASK = timedelta(minutes=5)
# From leaving the queue to the claim, with room for a process that has to open its database.
_TIME_TO_CLAIM = timedelta(seconds=3)
_LOSSES_WORTH_A_WARNING = 5


class RemoteDispatcher:
    def __init__(self, current: Callable[[], Runtime], broker: Broker | None = None) -> None:
        self._current = current
        runtime = current()
        self._broker = broker or Broker(celery_app(runtime.settings))
        self._sent = {work: _SentMessages(QUEUES[work]) for work in Work}
        runtime.spacing = SharedSpacing(runtime.spacing.delay, runtime.clock, runtime.database)

    @property
    def stuck_since(self) -> datetime | None:
        since = self._sent[Work.CHECK].standing_since
        return since and since + _LONGEST_TASK

    def close(self) -> None:
        self._broker.close()

    def dispatch(self) -> None:
        for work in Work:
            length = self._broker.length(work)
            self._sent[work].note_length(length, self._current().clock.now())
            if length < _LONGEST_QUEUE:
                self._top_up(work, length)

    def _top_up(self, work: Work, length: int) -> None:
        runtime, sent = self._current(), self._sent[work]
        now, delay_for = runtime.clock.now(), runtime.spacing.delay_for
        with runtime.database.read() as tx:
            fronts = tx.of(Backlog).fronts(work, now, _LONGEST_RUN * _TASKS_PER_LANE[work])
            free_at = {}
            if work is Work.CHECK and fronts:
                free_at = tx.of(Hosts).busy(now)
                runtime.spacing.asked = tx.of(Sites).crawl_delays()
        sent.review(fronts, length, now)
        ready = {
            lane: front
            for lane, front in fronts.items()
            if lane not in sent and _tasks_in(front, now) < _TASKS_PER_LANE[work]
        }
        if work is Work.DELIVERY:
            ready = _with_one_task_for_failing(fronts, ready)
        runs = (
            _next_run(front, now, _most_to_send(free_at.get(lane, now), now, delay_for(lane), work))
            for lane, front in ready.items()
        )
        for message in islice(_packed(work, filter(None, runs)), _LONGEST_QUEUE - length):
            self._broker.send(work, [[due.id for due in run] for run in message])
            sent.note_message(message)


@dataclass(slots=True)
class _Sent:
    first: Due
    message_number: int
    left_queue_at: datetime | None = None


class _SentMessages:
    """What was sent to one queue. A lane gets no more until that is claimed, or proves lost."""

    def __init__(self, queue: str) -> None:
        self._queue = queue
        self._unclaimed: dict[Any, _Sent] = {}
        self._losses: dict[Due, int] = {}
        self._count = 0
        self._taken = 0
        self.standing_since: datetime | None = None
        """Since when the queue has held messages of which no worker took one."""

    def __contains__(self, lane: object) -> bool:
        return lane in self._unclaimed

    def note_message(self, lanes: Sequence[Sequence[Due]]) -> None:
        self._count += 1
        for first, *_ in lanes:
            self._unclaimed[first.lane] = _Sent(first, self._count)

    def note_length(self, queue_length: int, now: datetime) -> None:
        taken, self._taken = self._taken, self._count - queue_length
        if not queue_length or self._taken > taken:
            self.standing_since = None
        else:
            self.standing_since = min(self.standing_since or now, now)

    def review(self, fronts: Mapping[Any, Sequence[Due]], queue_length: int, now: datetime) -> None:
        for lane, sent in list(self._unclaimed.items()):
            # The queue is first in, first out: while a message is in it, so are all later ones.
            if sent.left_queue_at is None and queue_length <= self._count - sent.message_number:
                sent.left_queue_at = now
            if sent.first not in fronts.get(lane, ()):
                del self._unclaimed[lane]
            elif sent.left_queue_at is not None and abs(now - sent.left_queue_at) >= _TIME_TO_CLAIM:
                del self._unclaimed[lane]
                self._note_loss(sent.first)
        self._losses = {
            due: count for due, count in self._losses.items() if due in fronts.get(due.lane, ())
        }

    def _note_loss(self, due: Due) -> None:
        self._losses[due] = self._losses.get(due, 0) + 1
        if self._losses[due] == _LOSSES_WORTH_A_WARNING:
            log.warning(
                "workers keep passing over id %d in the queue of %s;"
                " do they have the same configuration, database and key?",
                due.id,
                self._queue,
            )


def _is_held(due: Due, now: datetime) -> bool:
    return due.lease_until is not None and due.lease_until > now


def _tasks_in(front: Run, now: datetime) -> int:
    return len({due.lease_token for due in front if _is_held(due, now)})


def _with_one_task_for_failing(fronts: Mapping[Any, Run], ready: dict[Any, Run]) -> dict[Any, Run]:
    """However many channels hang, they share one process."""
    if any(front[0].failing for lane, front in fronts.items() if lane not in ready):
        return {lane: front for lane, front in ready.items() if not front[0].failing}
    return ready


def _most_to_send(free_at: datetime, now: datetime, delay: timedelta, work: Work) -> int:
    if work is not Work.CHECK or not delay:
        return _LONGEST_RUN
    return max(0, min((now + _LOOK_AHEAD - free_at) // delay + 1, _LONGEST_RUN))


def _next_run(front: Run, now: datetime, most: int) -> Run:
    free = [due for due in front if not _is_held(due, now)][:most]
    if free and _was_cut_short(free[0]):
        return free[:1]
    return list(takewhile(lambda due: not _was_cut_short(due), free))


def _was_cut_short(due: Due) -> bool:
    return due.lease_token is not None


def _packed(work: Work, runs: Iterable[Run]) -> Iterator[list[Run]]:
    """A task lasts as long as its slowest part, so lanes that are failing travel together.

    Work that was cut short travels alone: it may be what killed its process.
    """
    messages: list[list[Run]] = []
    filling: dict[bool, tuple[list[Run], int]] = {}
    for run in runs:
        if _was_cut_short(run[0]):
            messages.append([run])
            continue
        failing = any(due.failing for due in run)
        threads = len(run) if work is Work.CHECK else 1
        message, room = filling.get(failing, ([], 0))
        if threads > room:
            message, room = [], _THREADS_PER_TASK[work]
            messages.append(message)
        message.append(run)
        filling[failing] = message, room - threads
    return iter(messages)
