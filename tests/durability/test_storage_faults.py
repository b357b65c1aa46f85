"""A full disk, a database that goes away, and backups."""

import threading
from contextlib import ExitStack, closing

import pytest

from monitor.store.database import Database
from tests.durability.audit import audit, repeats
from tests.durability.harbour import open_harbour, rows
from tests.durability.launcher import PauseAt
from tests.durability.machines import OwnPostgresql, filled, open_folder, small_disk
from tests.support.installation import Installation, eventually

HISTORY = ("snapshots", "checks", "changes", "digest_items", "deliveries")


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_serve_outlasts_a_full_disk(kind, tmp_path, clock):
    with ExitStack() as stack:
        disk = stack.enter_context(small_disk())
        url = f"sqlite:///{disk}/monitor.db"
        if kind == "postgresql":
            url = stack.enter_context(OwnPostgresql(disk)).url
        harbour = stack.enter_context(open_harbour(Installation(tmp_path, url, clock)))
        harbour.watch("tides", "berths", channels=["hook"], llm=None)
        harbour.run("check")
        serve = stack.enter_context(harbour.serve())
        serve.wait_for_log("listening on")
        with filled(disk):
            harbour.publish("tides")
            harbour.publish("berths")
            cause = "disk is full" if kind == "sqlite" else "No space left"
            serve.wait_for_log(cause)
            assert cause in harbour.run("check", status=1).log
            assert not harbour.server.received("/hook")
        eventually(lambda: harbour.is_settled)
        assert repeats(audit(harbour)) == {}


@pytest.mark.slow
def test_serve_outlasts_a_database_crash_during_a_send(tmp_path, clock):
    with ExitStack() as stack:
        postgresql = stack.enter_context(OwnPostgresql(stack.enter_context(open_folder())))
        harbour = stack.enter_context(open_harbour(Installation(tmp_path, postgresql.url, clock)))
        harbour.watch("tides", "berths", channels=["hook"], llm=None)
        harbour.run("check")
        crashed = threading.Event()
        harbour.server["/hook"] = lambda request: {"waited": crashed.wait(60)}
        harbour.publish("tides")
        serve = stack.enter_context(harbour.serve())
        harbour.server.wait_for("/hook")

        postgresql.crash()
        crashed.set()
        harbour.publish("berths")
        serve.wait_for_log("error: the database failed")
        assert "the database failed" in harbour.run("check", status=1).log
        postgresql.start()

        eventually(lambda: harbour.is_settled)
        assert serve.status is None
        counts = audit(harbour)
        assert counts["changes"] == 2
        assert repeats(counts) == {"hook repeats": 1}


def history_in(path):
    with closing(Database.in_file(path)) as copy:
        with copy.engine.connect() as connection:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        return {table: rows(copy, table) for table in HISTORY}


@pytest.mark.slow
def test_a_backup_holds_one_moment_while_serve_writes(harbour, tmp_path):
    harbour.watch("tides", channels=["hook", "daily"], llm=None)
    harbour.run("check")
    harbour.publish("tides")
    with harbour.serve():
        eventually(lambda: harbour.is_settled)
        at_the_start = {table: harbour.rows(table) for table in HISTORY}
        halfway = PauseAt(r"FROM changes ORDER BY changes\.id")
        with harbour.start("backup", tmp_path / "copy.db", fault=halfway) as backup:
            with backup.paused():
                harbour.publish("tides")
                eventually(lambda: harbour.is_settled)
                assert not (tmp_path / "copy.db").exists()
            assert backup.wait() == 0, backup.log
    assert len(harbour.rows("changes")) == 2
    assert history_in(tmp_path / "copy.db") == at_the_start


@pytest.mark.slow
def test_a_backup_to_a_disk_that_fills_is_whole_or_absent(sqlite_harbour, tmp_path):
    harbour = sqlite_harbour
    harbour.watch("tides", channels=["hook"], llm=None)
    harbour.publish("tides", 3)
    harbour.run("check")
    harbour.run("backup", tmp_path / "roomy.db")
    size, history = (tmp_path / "roomy.db").stat().st_size, history_in(tmp_path / "roomy.db")
    with harbour.database.write() as tx:
        tx.subscriptions.update(1, memory={"bulk": "x" * 8 * size})
    statuses = []
    with small_disk() as disk:
        # SQLite needs room for the copy twice: in its log, and then in the file.
        for copies in (0.5, 1.5, 2.5):
            with filled(disk, int(copies * 9 * size)), harbour.start("backup", disk / "b") as run:
                statuses.append(run.wait())
            if run.status:
                assert not list(disk.iterdir())
            else:
                assert history_in(disk / "b") == history
                (disk / "b").unlink()
    assert (statuses[0], statuses[-1]) == (1, 0)
