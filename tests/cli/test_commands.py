import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from monitor.manage import subscribe
from tests.support.http import Reply
from tests.support.installation import page
from tests.support.model import ScriptedModel, api_error


@pytest.fixture
def changed(monitor, sqlite_installation, server):
    """One baseline, with a change that the next check will find."""
    server["/page"] = page("Month mooring costs $199.", "Posted 2 minutes ago")
    server["/hook"] = server["/digest"] = Reply("ok")
    sqlite_installation.configure(
        channels={
            "ops": {"type": "webhook", "url": server.url("/hook")},
            "morning": {"type": "webhook", "url": server.url("/digest"), "digest": "08:00"},
        },
        subscriptions=[{"name": "[b]prices", "url": server.url("/page")}],
    )
    monitor("check")
    server["/page"] = page("Month mooring costs $149.", "Posted 9 minutes ago")
    return sqlite_installation


def test_from_init_to_a_first_check(monitor, server, tmp_path):
    server["/page"] = page("Fuel costs $2.")
    assert "monitor init" in monitor("check", status=2).err
    monitor("init")
    starter = (tmp_path / "monitor.yaml").read_text("utf-8")
    monitor("init", status=2)
    monitor("add", server.url("/page"), "--name", "燃油", "--every", "2 hours")
    assert "already" in monitor("add", server.url("/page")).out

    assert starter.splitlines()[0] in (tmp_path / "monitor.yaml").read_text("utf-8")
    assert "1 subscription," in monitor("validate").out
    assert [row["state"] for row in monitor("list", "--json").rows] == ["new"]
    assert monitor("check", "燃油", "--json").rows[0]["status"] == "baseline"
    assert "ok" in monitor("list").out.splitlines()[1].split()


def test_check_and_history_show_the_words_that_changed(monitor, changed):
    assert "Month mooring costs [-$199-]{+$149+}" in monitor("check").out
    assert "[b]prices" in monitor("history").out
    assert "[-$199-]{+$149+}" in monitor("history", "--change", 1).out
    assert "relative time: ~ Posted [-2-]{+9+}" in monitor("history", "[b]prices", "--ignored").out
    assert [row["status"] for row in monitor("history", "--json").rows] == ["changed", "baseline"]


def test_page_text_cannot_drive_the_terminal(monitor, changed, server):
    server["/page"] = page("Month mooring \x1b]0;owned\x07 costs [red]$149[/red] \x9b2J.")
    shown = monitor("check").out
    assert "[red]" in shown
    assert not {"\x1b", "\x07", "\x9b"} & set(shown)


def test_digest_previews_then_sends_once(monitor, changed, server, tmp_path):
    monitor("check")
    monitor("digest", "--preview", "digest.html")
    assert "$149" in (tmp_path / "digest.html").read_text("utf-8")
    assert monitor("digest").out == "morning: 1 change\n"
    assert monitor("digest").out == "morning: nothing new\n"
    assert len(server.received("/digest")) == 1


def test_a_failed_delivery_is_listed_and_retried(monitor, changed, server):
    server["/hook"] = Reply("gone", 410)
    assert "410" in monitor("check", status=1).err
    assert "410" in monitor("deliveries", "--state", "failed").out
    server["/hook"] = Reply("ok")
    assert [row["state"] for row in monitor("deliveries", "--retry", "--json").rows] == ["sent"]


def test_live_validation_tries_the_model_and_every_channel(monitor, changed, server):
    changed.configure(llm=ScriptedModel(server, {"ok": True}).settings())
    server["/digest"] = Reply("no", 500)
    lines = monitor("validate", "--live", status=1).out.splitlines()
    assert lines[1:3] == ["model: ok", "channel ops: ok"]
    assert lines[3].startswith("channel morning: failed")
    monitor("test-channel", "ops")
    assert len(server.received("/hook")) == 2


def test_validate_names_a_subscription_that_reaches_nobody(monitor, sqlite_installation, server):
    sqlite_installation.configure(
        channels={"ops": {"type": "webhook", "url": server.url("/hook"), "tags": ["legal"]}},
        subscriptions=[
            {"name": "heard", "url": server.url("/a"), "tags": ["legal"]},
            {"name": "mistyped", "url": server.url("/b"), "tags": ["legl"]},
            {"name": "silenced", "url": server.url("/c"), "notify": []},
        ],
    )
    _, note = monitor("validate").out.splitlines()
    assert note.startswith("Note: mistyped shares a tag with no channel")


def test_validate_covers_subscriptions_added_on_the_web(monitor, sqlite_installation, server):
    own = sqlite_installation
    own.configure(channels={"ops": {"type": "webhook", "url": server.url("/hook")}})
    monitor("validate")
    assert not (own.folder / "monitor.db").exists()
    with own.runtime() as runtime:
        subscribe.create(runtime, {"name": "fuel", "url": server.url("/a"), "notify": "ops"})
    own.configure(channels={})
    assert monitor("validate").out.splitlines()[1:] == [
        "The database holds 1 more subscription, added on the web.",
        "Note: fuel notifies ops, which is not a channel.",
    ]


def test_preview_knows_subscriptions_added_on_the_web(monitor, sqlite_installation, server):
    server["/a"] = '<p class="price">Fuel costs $2.</p><p>Open daily.</p>'
    sqlite_installation.configure(fetch={"allow_private": True})
    with sqlite_installation.runtime() as runtime:
        subscribe.create(runtime, {"name": "fuel", "url": server.url("/a"), "select": ".price"})
    shown = monitor("preview", "fuel").out
    assert "Fuel costs $2." in shown
    assert "Open daily." not in shown


def test_backup_and_restore(monitor, changed):
    monitor("check")
    monitor("backup", "copy.db")
    changed.configure(database="sqlite:///new/monitor.db")
    assert monitor("restore", "copy.db").out == "Restored 1 subscription and 1 change.\n"
    assert monitor("check", "--json").rows[0]["status"] == "unchanged"


def test_restore_needs_no_file(monitor, changed, monkeypatch):
    monitor("check")
    monitor("backup", "copy.db")
    (changed.folder / "empty").mkdir()
    monkeypatch.chdir(changed.folder / "empty")
    monkeypatch.delenv("MONITOR_CONFIG", raising=False)
    assert monitor("restore", "../copy.db").out == "Restored 1 subscription and 1 change.\n"


def test_restore_leaves_another_programs_database_alone(monitor, sqlite_installation, tmp_path):
    other = tmp_path / "other.db"
    with closing(sqlite3.connect(other)) as connection:
        connection.execute("CREATE TABLE recipes (name)")
    before = other.read_bytes()
    assert "not a Subscription Monitor database" in monitor("restore", other, status=2).err
    assert other.read_bytes() == before


def test_a_subscription_is_found_by_its_url_as_written(monitor, sqlite_installation, server):
    server["/page"] = page("Fuel costs $2.")
    url = f"http://me:hunter22@127.0.0.1:{server.port}/page"
    sqlite_installation.configure(subscriptions=[url])
    assert monitor("check", url, "--json").rows[0]["status"] == "baseline"


def test_a_dead_channel_is_reported_once_however_much_it_is_owed(monitor, changed, server):
    server["/hook"] = Reply("down", 500)
    monitor("check", status=1)
    server["/page"] = page("Month mooring costs $99.")
    (warning,) = monitor("check", status=1).err.splitlines()
    assert "HTTP 500" in warning
    assert "and 1 more" in warning


def test_preview_lists_blocks_and_stores_nothing(monitor, server, tmp_path):
    server["/page"] = page("<a id=chart href='/chart.pdf'>Download the chart</a>")
    (row,) = monitor("preview", server.url("/page"), "--select", "#chart", "--json").rows
    assert (row["text"], row["urls"]) == ("Download the chart", [server.url("/chart.pdf")])
    assert "Download the chart" in monitor("preview", server.url("/page")).out
    assert "404" in monitor("preview", server.url("/none"), status=1).err
    assert not list(tmp_path.iterdir())


def test_diff_needs_no_configuration_or_database(monitor, tmp_path):
    (tmp_path / "old.html").write_text(page("Fuel costs $2."))
    (tmp_path / "new.html").write_text(page("Fuel costs $2.", "<a href='n/1'>A crane has come</a>"))
    (tmp_path / "empty.html").write_text("")
    (row,) = monitor("diff", "old.html", "new.html", "--url", "https://a.test/x/", "--json").rows
    assert row["changes"][0]["urls"] == row["summary"]["url_list"][0] == ["https://a.test/x/n/1"]
    assert "unchanged" in monitor("diff", "old.html", "old.html").out
    assert "empty.html" in monitor("diff", "empty.html", "old.html", status=1).out
    assert len(list(tmp_path.iterdir())) == 3


def test_summarize_reads_standard_input(monitor):
    (row,) = monitor("summarize", "-", stdin="\ufeffAdded: '渡轮票价涨至25元'\r\n".encode()).rows
    assert row["method"] == "extract"
    assert "渡轮票价涨至25元" in row["content"][0]


def test_summarize_uses_and_meters_the_configured_model(monitor, sqlite_installation, server):
    model = ScriptedModel(server)
    sqlite_installation.configure(llm=model.settings(max_retries=0))
    diff = b"Added: 'The ferry costs $25'"
    assert monitor("summarize", "-", stdin=diff).rows[0]["method"] == "model"
    assert "Today: 120 tokens" in monitor("usage").out
    model.default = api_error(500)
    assert monitor("summarize", "-", stdin=diff, status=1).rows[0]["status"] == "error"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["check", "[b]price"], "did you mean [b]prices?"),
        (["test-channel", "opps"], "did you mean ops?"),
        (["--config", "other.yaml", "list"], "other.yaml"),
        (["list", "--config", "other.yaml"], "other.yaml"),
        (["add", "ftp://a.test/"], "http"),
        (["add", "https://a.test/", "--every", "often"], "every"),
        (["add", "https://a.test/", "--notify", "opps"], "cannot add https://a.test/: notify"),
        (["add", "https://a.test/", "--select", "[["], "cannot add https://a.test/: select"),
        (["preview", "[b]price"], "did you mean [b]prices?"),
        (["restore", "monitor.yaml"], "monitor.yaml cannot be restored"),
        (["diff", "a", "b"], "No such file"),
        (["diff", "monitor.yaml", "monitor.yaml", "--select", "p[["], "select"),
        (["summarize", "."], "directory"),
        (["history", "--change", "7"], "no change 7"),
        (["deliveries", "7", "--retry"], "no delivery 7"),
        (["digest", "--preview", "no/such/folder.html"], "cannot write"),
        (["backup", "no/such/folder.db"], "cannot write"),
        (["password"], "at least 8"),
    ],
)
def test_a_mistake_gets_a_message_and_status_2(monitor, changed, args, message):
    done = monitor(*args, status=2)
    assert message in done.err
    assert done.out == ""


def test_the_command_starts_without_the_heavy_libraries():
    code = "import sys, monitor.cli.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "monitor.cli.check" in loaded.split()
    assert not {"sqlalchemy", "pydantic", "httpx", "langchain_core", "rich"} & set(loaded.split())
