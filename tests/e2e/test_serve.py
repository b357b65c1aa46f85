"""The whole path, through the real command: from the checkout, and as installed."""

import re
import signal
import threading
from datetime import timedelta
from pathlib import Path

import httpx
import pytest
from standardwebhooks.webhooks import Webhook

from tests.support.http import Reply
from tests.support.installation import page
from tests.support.mail import MailServer

ROOT = Path(__file__).parents[2]
SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"


def watch_and_be_told(installation, server):
    server["/page"] = page("Month mooring costs $199.")
    server["/hook"] = Reply("ok")
    with MailServer() as mail:
        installation.configure(
            smtp=mail.settings,
            web={"public_url": "https://monitor.example.test"},
            channels={
                "ops": {"type": "webhook", "url": server.url("/hook"), "secret": "${HOOK_SECRET}"},
                "morning": {"type": "email", "to": "me@example.test", "digest": "08:00"},
            },
            subscriptions=[{"name": "prices", "url": server.url("/page"), "every": "1s"}],
        )
        with installation.serving(env={"HOOK_SECRET": SECRET}) as process:
            server.wait_for("/page", 2)
            server["/page"] = page("Month mooring costs $149.")
            (request,) = server.wait_for("/hook")
            event = Webhook(SECRET).verify(request.body, dict(request.headers))
            assert event["data"]["changes"][0]["new"] == "Month mooring costs $149."

            make_it_morning(installation)
            (digest,) = mail.wait_for()
            assert "$149" in digest.text
            assert "$149" in digest.html
            assert httpx.get(f"{process.url}/healthz").status_code == 200

            link = re.search(r"/unsubscribe/[^>]+", digest.message["List-Unsubscribe"])[0]
            assert "me@example.test" in httpx.get(process.url + link).text
            assert not opted_out(installation)
            assert httpx.post(process.url + link + "x").status_code == 404
            httpx.post(process.url + link, data={"List-Unsubscribe": "One-Click"})
            assert opted_out(installation) == {"me@example.test"}

            process.send_signal(signal.SIGTERM)
            assert process.wait() == 0
            assert SECRET not in process.log()
            assert "Traceback" not in process.log()


def make_it_morning(installation):
    with installation.database() as database, database.write() as tx:
        slot = tx.channels.lock("morning").digest_due_at
        tx.channels.update("morning", digest_due_at=slot - timedelta(days=1))


def opted_out(installation):
    with installation.database() as database, database.read() as tx:
        return tx.channels.opted_out("morning")


def test_serve_notices_a_change_and_tells_every_channel(installation, server):
    watch_and_be_told(installation, server)


@pytest.mark.slow
def test_sigterm_hands_back_a_check_that_hangs(sqlite_installation, server):
    released = threading.Event()
    server["/page"] = lambda request: released.wait() and page("Fuel costs $2.")
    sqlite_installation.configure(subscriptions=[server.url("/page")], lease="1h")
    with sqlite_installation.serving() as process:
        server.wait_for("/page")
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 0
    released.set()
    assert "baseline" in sqlite_installation.run("check", "--due").stdout


def test_the_demo_tells_the_whole_story(sqlite_installation, tmp_path):
    shown = sqlite_installation.run("demo", "--folder", tmp_path / "demo").stdout
    for part in ("relative time", "North quay closes", "岸电改造", "$149", "signatures of 3"):
        assert part in shown
    assert "$149" in (tmp_path / "demo/digest.html").read_text("utf-8")


@pytest.mark.install
@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_when_installed(sqlite_installation, server, installed, source):
    if source == "git":
        installed.install(f"git+{ROOT.as_uri()}")
    sqlite_installation.command = [installed.bin / "monitor"]
    watch_and_be_told(sqlite_installation, server)
