"""Real PostgreSQL, Redis, schedulers and Celery workers."""

import os
import signal
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from monitor.manage.settings import Edit, save
from tests.durability.audit import audit
from tests.scale.redis_server import PASSWORD
from tests.support.http import Reply
from tests.support.installation import eventually
from tests.support.model import PATH

pytestmark = pytest.mark.workers


@contextmanager
def working(harbour, *options):
    with harbour.start("worker", "--concurrency", 1, *options) as worker:
        worker.wait_for_log("ready for")
        try:
            yield worker
        finally:
            signal_all(worker, signal.SIGKILL)


def signal_all(worker, number):
    """The worker and its pool, as when their machine dies or freezes."""
    if worker.status is None:
        pool = Path(f"/proc/{worker.pid}/task/{worker.pid}/children").read_text().split()
        for pid in (worker.pid, *map(int, pool)):
            with suppress(ProcessLookupError):
                os.kill(pid, number)


class Trap:
    """Holds the next request to a path, and so shows that a worker is in the middle of it."""

    def __init__(self, server, path):
        self.sprung, self.released = threading.Event(), threading.Event()
        self._route = server.routes[path]
        server[path] = self._answer

    def _answer(self, request):
        reply = self._route(request) if callable(self._route) else self._route
        if not self.sprung.is_set():
            self.sprung.set()
            self.released.wait(60)
        return reply


def has_baselines(harbour, count):
    return sum(bool(row.baseline_id) for row in harbour.rows("subscriptions")) == count


def test_nothing_is_lost_or_doubled_whatever_fails(harbour, redis):
    pages = ["tides", "berths", "fuel"]
    harbour.watch(*pages, channels=["hook", "daily"], every="1h", lease="2s")

    def publish(*names):
        for name in names:
            harbour.publish(name)
        harbour.bring_checks_due()

    def settle():
        eventually(lambda: harbour.is_settled)

    with ExitStack() as running:
        schedulers = [running.enter_context(harbour.serve())]

        # Redis is flushed while it holds the only offer of the first checks.
        eventually(lambda: redis.length("checks"))
        redis.client.flushall()
        first = running.enter_context(working(harbour))
        eventually(lambda: has_baselines(harbour, 3))

        # A worker is frozen past its lease, with a changed page on its way to it.
        trap = Trap(harbour.server, "/pages/tides")
        publish("tides")
        assert trap.sprung.wait(60)
        signal_all(first, signal.SIGSTOP)
        trap.released.set()
        second = running.enter_context(working(harbour))
        settle()
        signal_all(first, signal.SIGCONT)
        first.wait_for_log("the check of tides was taken over")

        # Two schedulers offer the same work to two workers, and Redis is flushed under them.
        schedulers.append(running.enter_context(harbour.serve()))
        schedulers[1].wait_for_log("listening on")
        for _ in range(2):
            redis.client.flushall()
            publish(*pages)
            settle()

        # A worker is killed in the middle of a summary.
        os.kill(second.pid, signal.SIGTERM)
        assert second.wait() == 0
        trap = Trap(harbour.server, PATH)
        publish("fuel")
        assert trap.sprung.wait(60)
        signal_all(first, signal.SIGKILL)
        trap.released.set()
        third = running.enter_context(working(harbour))
        settle()

        harbour.bring_digests_due()
        harbour.server.wait_for("/daily")
        settle()
    counts = audit(harbour)
    assert (counts["notices"], counts["changes"], counts["hook repeats"]) == (8, 8, 0)
    assert not any(PASSWORD in one.log for one in (*schedulers, first, second, third))
    assert not any("changed" in scheduler.log for scheduler in schedulers)


def test_a_check_that_always_hits_the_time_limit_is_shown_as_failed(harbour):
    harbour.watch("stuck", channels=["hook"], every="1h", lease="0.5s", llm=None)
    ended = threading.Event()
    harbour.server["/pages/stuck"] = lambda request: ended.wait(60) and Reply("late")
    with working(harbour, "--time-limit", 1) as worker, harbour.serve():
        eventually(lambda: any(row.failures for row in harbour.rows("subscriptions")))
    ended.set()
    (stuck,) = harbour.rows("subscriptions")
    assert "time limit" in stuck.error
    assert worker.log.count("Hard time limit") >= 3


def test_workers_follow_edits_and_outlive_their_broker(harbour, redis):
    harbour.watch("tides", channels=["daily"], every="1h", llm=None)
    trap = Trap(harbour.server, "/pages/tides")
    with working(harbour) as worker, harbour.serve() as serve:
        assert trap.sprung.wait(60)
        redis.stop()
        trap.released.set()
        serve.wait_for_log("the broker failed")
        eventually(lambda: has_baselines(harbour, 1))
        harbour.watch("tides", "fuel", channels=["hook"], every="1h", llm=None)
        redis.start()
        eventually(lambda: has_baselines(harbour, 2))
        harbour.publish("fuel")
        harbour.bring_checks_due()
        harbour.server.wait_for("/hook")
        assert "the broker works again" in serve.log
    assert PASSWORD not in serve.log + worker.log


@pytest.mark.parametrize("command", [["worker"], ["serve", "--port", 0]])
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"database": "sqlite:///monitor.db"}, "needs PostgreSQL"),
        ({"broker": f"redis://:{PASSWORD}/x@127.0.0.1:1/0"}, "percent-encoded"),
        ({"broker": "amqp://127.0.0.1:1"}, "expected redis://"),
    ],
)
def test_a_wrong_setting_is_named(harbour, command, settings, message):
    harbour.installation.configure(**settings)
    log = harbour.run(*command, status=2).log
    assert message in log
    assert PASSWORD not in log


def test_a_worker_names_a_missing_broker_and_a_wrong_password(harbour, redis):
    harbour.installation.configure(broker=None)
    assert "needs `broker`" in harbour.run("worker", status=2).log
    harbour.installation.configure(broker=redis.url.replace("4471", "1744"))
    log = harbour.run("worker", status=1).log
    assert "the broker failed" in log
    assert "brine" not in log


def test_a_busy_worker_leaves_messages_for_others(harbour, redis):
    harbour.watch("tides", channels=["hook"], every="1h", llm=None)
    trap = Trap(harbour.server, "/pages/tides")
    with working(harbour), harbour.serve():
        assert trap.sprung.wait(60)
        harbour.watch("tides", "fuel", channels=["hook"], every="1h", llm=None)
        eventually(lambda: redis.length("checks"))
        with working(harbour):
            eventually(lambda: has_baselines(harbour, 1))
        trap.released.set()
        eventually(lambda: has_baselines(harbour, 2))


def test_a_running_worker_takes_up_what_is_set_in_the_browser(harbour):
    server, fetch = harbour.server, {"per_host_delay": "0s", "allow_private": True}
    harbour.watch("news", channels=["daily"], llm=None, lease="10s", fetch=fetch)
    server["/edited"] = {}
    with harbour.serve(), working(harbour), harbour.installation.runtime() as runtime:
        server.wait_for("/pages/news", 2)
        hook = Edit("channel", {"name": "ops", "type": "webhook", "url": server.url("/hook")})
        channel_id = save(runtime, Edit("llm", harbour.model.settings()), hook)
        harbour.publish("news")
        (first,) = server.wait_for("/hook")
        eventually(lambda: harbour.rows("deliveries")[0].state == "sent")
        save(runtime, Edit("channel", {"name": "pager", "url": server.url("/edited")}, channel_id))
        harbour.publish("news")
        server.wait_for("/edited")
    assert "Model headline" in first.json()["data"]["summary"]["key_points"]
    assert len(server.received("/hook")) == 1
