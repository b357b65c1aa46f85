from random import Random

import pytest

from monitor.domain.errors import UsageError
from monitor.history.log import history
from monitor.manage.backups import back_up, restore
from monitor.manage.channels import revive
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import open_runtime
from tests.support.http import Reply
from tests.support.installation import Installation, page

SHORT = {"snapshots": "1d", "logs": "1d", "changes": "1d"}


def recorded(installation):
    with installation.runtime() as runtime:
        return [item.result.status for item in history(runtime, None, 100)]


def test_old_records_are_pruned_and_the_baseline_stays(watching, reprice, clock):
    watching.configure(retention=SHORT)
    for price in (149, 139):
        reprice(price)
        watching.check()
    clock.advance(days=2)
    watching.check()
    assert recorded(watching) == watching.deliveries() == []

    reprice(129)
    assert "$139" in watching.check()["prices"]["changes"][0]["old"]


def test_changes_are_kept_by_default(watching, reprice, clock):
    reprice(149)
    watching.check()
    clock.advance(days=400)
    watching.check()
    assert recorded(watching) == ["changed"]


@pytest.mark.parametrize(
    ("retention", "kept"),
    [
        ({}, [True, True, True, True]),
        ({"logs": "1d", "changes": "2y"}, [True, True, True, True]),
        ({"snapshots": "90d"}, [False, False, False, True]),
        ({"changes": "1y"}, [False, False, False, True]),
    ],
)
def test_a_change_keeps_its_pages_unless_a_limit_is_set(watching, site, clock, retention, kept):
    watching.configure(retention=retention)
    baselines = [watching.state("prices").baseline_id]
    for seed in range(3):
        # Too unlike each other to share a keyframe, which would be kept for that reason.
        site["/page"] = page(f"Notice {Random(seed).randbytes(2000).hex()}")
        watching.check()
        baselines.append(watching.state("prices").baseline_id)
    clock.advance(days=400)
    watching.check()
    with watching.runtime() as runtime, runtime.database.read() as tx:
        assert [tx.snapshots.get(one) is not None for one in baselines] == kept


@pytest.mark.parametrize("digest", [None, "08:00", "Sun 08:00"])
def test_what_is_owed_or_failed_is_never_pruned(watching, site, reprice, clock, digest):
    hook = {"type": "webhook", "url": site.url("/hook"), "digest": digest}
    watching.configure(retention=SHORT, channels={"hook": hook})
    site["/hook"] = Reply("gone", 410)
    reprice(149)
    for _ in range(5):
        watching.check()
        clock.advance(days=2)

    site["/hook"] = Reply("ok")
    site.requests.clear()
    with watching.runtime() as runtime:
        revive(runtime)
    watching.check()
    assert b"$149" in site.received("/hook")[0].body


def test_a_backup_restores_whole_and_goes_on_working(
    sqlite_installation, database_url, site, reprice, tmp_path, clock
):
    old = sqlite_installation
    old.configure(
        database="sqlite:///old.db",
        channels={"hook": {"type": "webhook", "url": site.url("/hook")}},
        subscriptions=[{"name": "prices", "url": site.url("/page")}],
    )
    old.check()
    site["/hook"] = Reply("down", 500)
    reprice(149)
    old.check()
    with old.runtime() as runtime:
        back_up(runtime, tmp_path / "backup.db")
        with pytest.raises(UsageError, match="exists already"):
            back_up(runtime, tmp_path / "backup.db")

    new = Installation(tmp_path, database_url, clock)
    new.configure(**{**old.config, "database": database_url})
    with open_runtime(ConfigFile(new.path).load(), clock) as runtime:
        restore(runtime, tmp_path / "backup.db")
        with pytest.raises(UsageError, match="not empty"):
            restore(runtime, tmp_path / "backup.db")
        back_up(runtime, tmp_path / "again.db")
    site["/hook"] = Reply("ok")
    reprice(139)
    assert "$149" in new.check()["prices"]["changes"][0]["old"]
    first, again, second = (one.headers["webhook-id"] for one in site.received("/hook"))
    assert first == again != second
