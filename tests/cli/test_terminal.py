"""What the command draws on a terminal 80 columns wide."""

import os
import re
import subprocess

import pytest

from tests.support.http import Reply
from tests.support.installation import MONITOR, page

pty = pytest.importorskip("pty")


def on_a_terminal(installation, *args):
    """The lines that stay on the screen."""
    ours, theirs = pty.openpty()
    env = {"TERM": "xterm", "COLUMNS": "80", "PYTHONUTF8": "1"}
    drawn = b""
    with subprocess.Popen(
        [*MONITOR, *args], cwd=installation.folder, env=env, stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as screen:
            try:
                while chunk := screen.read(4096):
                    drawn += chunk
            except OSError:  # How Linux says that the other end has closed.
                pass
    kept = (row.rpartition("\x1b[2K")[2] for row in drawn.decode().splitlines())
    return [re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", row).rstrip() for row in kept]


def test_results_stay_clear_of_the_progress_bar(sqlite_installation, server):
    server["/page"] = page("Fuel costs $2.")
    sqlite_installation.configure(subscriptions=[server.url(f"/page?{n}") for n in range(5)])
    rows = on_a_terminal(sqlite_installation, "check")
    assert any("Checking" in row for row in rows)
    assert sum(row.startswith("baseline ") for row in rows) == 5


@pytest.mark.slow
def test_tables_cut_no_name_or_cause(sqlite_installation, server):
    url = server.url("/harbour/notices")
    server["/harbour/notices"] = Reply("no", 404)
    server["/hook"] = Reply("no", 500)
    hook = {"type": "webhook", "url": server.url("/hook")}
    sqlite_installation.configure(alert_after=1, subscriptions=[url], channels={"ops": hook})
    sqlite_installation.check()

    _, row, note = on_a_terminal(sqlite_installation, "list")
    assert row.endswith(url)
    assert note.endswith("HTTP 404 Not Found")
    _, row, note, *_ = on_a_terminal(sqlite_installation, "deliveries")
    assert row.endswith(f"subscription.failing · {url}")
    assert "HTTP 500" in note
