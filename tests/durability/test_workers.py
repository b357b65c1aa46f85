"""Several processes on one database."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import pytest
from sqlalchemy import event, text

from monitor.domain.errors import StoreError
from monitor.pipeline.check import examine
from monitor.pipeline.record import claim_checks, record
from monitor.store import database
from monitor.store.leases import Work
from tests.durability.audit import audit, repeats
from tests.durability.launcher import AtCommit
from tests.support.installation import eventually
from tests.support.model import PATH

only_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


@pytest.mark.slow
def test_check_and_serve_together_send_nothing_twice(harbour):
    pages = [f"page-{number}" for number in range(6)]
    harbour.watch(*pages, channels=["hook", "daily", "mail"], lease="60s")
    harbour.run("check")
    with harbour.serve() as serve:
        serve.wait_for_log("listening on")
        for _ in range(2):
            for name in pages:
                harbour.publish(name)
            harbour.bring_digests_due()
            with ExitStack() as running:
                rivals = ["check", "check", "digest"]
                for rival in [running.enter_context(harbour.start(name)) for name in rivals]:
                    assert rival.wait() == 0, rival.log
        eventually(lambda: harbour.is_settled)
        harbour.run("digest")
        eventually(lambda: harbour.is_settled)
    assert "error" not in serve.log
    assert repeats(audit(harbour)) == {}


@pytest.mark.parametrize("work", ["check", "summary", "delivery"])
def test_a_worker_paused_past_its_lease_writes_and_sends_nothing(harbour, work):
    def everything():
        names = ("subscriptions", "snapshots", "checks", "changes", "deliveries", "digest_items")
        return [harbour.rows(name) for name in names], len(harbour.server.received("/hook"))

    harbour.watch("tides", channels=["hook", "daily"], every="1h", llm=None)
    harbour.run("check")
    harbour.publish("tides")
    harbour.bring_checks_due()
    pause = AtCommit("after", f"{work} claim", signal.SIGSTOP)
    with harbour.start("check", "--due", fault=pause) as sleeper:
        with sleeper.paused():
            harbour.run("check")
            assert harbour.is_settled
            before = everything()
        assert sleeper.wait() == 0
    assert everything() == before
    assert "taken over" in sleeper.log


def test_the_heartbeat_keeps_work_that_outlasts_its_lease(harbour):
    installation, clock, kept = harbour.installation, harbour.installation.clock, []
    harbour.watch("tides", channels=["hook"], llm=None, lease="0.2s")
    installation.check()
    harbour.watch("tides", channels=["hook"], lease="0.2s")
    harbour.publish("tides")

    def slowly(work, route):
        def answer(request):
            for _ in range(3):
                clock.advance(seconds=0.15)
                soon = clock.now() + timedelta(seconds=0.15)
                eventually(lambda soon=soon: harbour.rows(work.value)[0].lease_until > soon, 20)
                with rival.leases.holding(work, 1, early=True) as lease:
                    kept.append((work, lease is None))
            return route(request) if callable(route) else route

        return answer

    paths = {Work.CHECK: "/pages/tides", Work.SUMMARY: PATH, Work.DELIVERY: "/hook"}
    for work, path in paths.items():
        harbour.server[path] = slowly(work, harbour.server.routes[path])
    with installation.runtime() as rival:
        assert installation.check()["tides"]["status"] == "changed"

    assert kept == [(work, True) for work in paths for _ in range(3)]
    assert repeats(audit(harbour)) == {}


def is_blocking_another(connection):
    query = "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    return connection.scalar(text(query))


@only_postgresql
@pytest.mark.parametrize("rival", ["heartbeat", "claim", "restart"])
def test_a_batch_of_checks_does_not_deadlock(harbour, rival):
    """The batch finishes in one order, and its rows come due and lie on disk in another."""
    harbour.watch("tides", "berths", channels=["hook"], every="1h", llm=None, lease="60s")
    clock = harbour.installation.clock
    with harbour.installation.runtime() as runtime, ThreadPoolExecutor() as threads:
        claims = {claim.state.id: claim for claim in claim_checks(runtime, [1, 2])}
        findings = [examine(runtime, claims[number]) for number in (2, 1)]
        with runtime.database.write() as tx:
            tx.subscriptions.update(1, due_at=clock.now() + timedelta(seconds=1))
        clock.advance(seconds=61)

        def restart():
            with runtime.database.write() as tx:
                tx.subscriptions.reschedule({2: clock.now(), 1: clock.now()})

        rivals = {
            "heartbeat": runtime.leases.renew,
            "claim": lambda: claim_checks(runtime, [2, 1]),
            "restart": restart,
        }
        started = []

        @event.listens_for(runtime.database.engine, "before_cursor_execute")
        def after_the_first_row(connection, cursor, statement, *rest):
            if statement.startswith("INSERT INTO checks") and not started:
                started.append(threads.submit(rivals[rival]))
                eventually(lambda: is_blocking_another(connection))

        assert len(record(runtime, findings)) == 2
        assert not started[0].result()


@only_postgresql
def test_a_worker_frozen_inside_a_transaction_loses_its_locks(harbour, monkeypatch):
    monkeypatch.setattr(database, "_LONGEST_SILENCE", "300ms")
    harbour.watch("tides", channels=["hook"], llm=None)
    locked, thaw = threading.Event(), threading.Event()

    def frozen():
        with runtime.database.write() as tx:
            tx.subscriptions.update(1, title="from the frozen worker")
            locked.set()
            thaw.wait(20)

    with harbour.installation.runtime() as runtime, ThreadPoolExecutor() as threads:
        worker = threads.submit(frozen)
        locked.wait()
        harbour.bring_checks_due()
        harbour.run("check")
        thaw.set()
        with pytest.raises(StoreError):
            worker.result()
    assert harbour.rows("subscriptions")[0].title == "Harbour notices"
