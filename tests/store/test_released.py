"""Each file in released/ is a backup that a release wrote, named by its schema. Never remake one.

It holds a baseline, one change that is still owed to a webhook, and its pending digest item.
"""

import gzip
import re
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from monitor.history.log import history
from monitor.manage.backups import restore
from monitor.manage.logins import is_password
from monitor.runners.scheduler import Scheduler
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import open_runtime
from monitor.web.service import create_app
from tests.support.http import Reply
from tests.support.installation import page

RELEASED = Path(__file__).parent / "released"
BACKUPS = sorted(RELEASED.glob("*.db.gz"))


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.name)
def test_a_released_database_goes_on_working(backup, sqlite_installation, server, monkeypatch):
    own = sqlite_installation
    (own.folder / "monitor.db").write_bytes(gzip.decompress(backup.read_bytes()))
    monkeypatch.setenv("SITE", server.origin)
    server["/page"] = page("Month mooring costs $139.", "Posted 9 minutes ago")
    server["/hook"] = server["/digest"] = Reply("ok")
    own.configure(
        channels={
            "hook": {"type": "webhook", "url": server.url("/hook")},
            "morning": {"type": "webhook", "url": server.url("/digest"), "digest": "08:00"},
        },
        subscriptions=[{"name": "prices", "url": "${SITE}/page"}],
    )
    own.clock.advance(days=1)

    assert own.check()["prices"]["changes"][0]["old"] == "Month mooring costs $149."
    sent = [request.json()["data"] for request in server.received("/hook")]
    assert [one["changes"][0]["new"][-4:] for one in sent] == ["149.", "139."]
    assert len(server.received("/digest")[0].json()["data"]["changes"]) == 2
    with own.runtime() as runtime:
        assert history(runtime, "prices", 9)[1].result.ignored[0].reason == "relative time"


def test_a_change_of_schema_0006_opens_everywhere_and_is_found(installation):
    backup = installation.folder / "backup.db"
    backup.write_bytes(gzip.decompress((RELEASED / "0006.db.gz").read_bytes()))
    headline = "Month mooring costs $199. → Month mooring costs $149."
    with open_runtime(ConfigFile(installation.path).load(), installation.clock) as runtime:
        restore(runtime, backup)
        client = TestClient(create_app(Scheduler(runtime)), "http://localhost")
        for path in (
            "/",
            "/?q=mooring&sort=importance",
            "/changes/1",
            "/subscriptions/1",
            "/feed.atom",
        ):
            assert headline in re.sub("</?mark>", "", client.get(path).text), path
        assert "<ins>$149</ins>" in client.get("/changes/1?point=1").text
        (found,) = client.get("/api/v1/changes?q=199&min_importance=medium").json()["items"]
        opened = client.get("/api/v1/changes/1").json()
    for one in (found, opened, opened["summary"]):
        assert (one["verdict"], one["importance"]) == (headline, "medium")


def test_settings_of_schema_0011_open_with_their_key(sqlite_installation, monkeypatch):
    own = sqlite_installation
    (own.folder / "monitor.db").write_bytes(gzip.decompress((RELEASED / "0011.db.gz").read_bytes()))
    monkeypatch.setenv("MONITOR_SECRET_KEY", "the key of the sample")
    own.configure(timezone=None)
    with open_runtime(ConfigFile(own.path).load(), own.clock) as runtime:
        settings = runtime.settings
    assert settings.channels["legal"].url == "https://chat.invalid/T0/s3cr3t"
    assert (settings.smtp.password.resolve(), settings.zone.key) == ("pa${ss}", "Asia/Shanghai")
    assert is_password("correct horse", settings.web.password)
