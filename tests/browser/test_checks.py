import os
import signal
import threading
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs

import pytest

from monitor.browser.visit import Visit
from monitor.config.browser import Step
from monitor.config.subscription import Subscription
from monitor.history.inbox import screenshots_of_change
from monitor.pipeline.pages import page_request
from monitor.store.browser import Screenshots
from tests.support.browser import application
from tests.support.http import Reply

PASSWORD, TOKEN = "correct-horse-7", "session-4f9a1c77"
FORM = (
    "<form method=post action=/login><input id=user name=user><input id=pw name=pw type=password>"
)
LOGIN = [
    {"fill": "#user", "value": "ada"},
    {"fill": "#pw", "value": "${PORTAL_PASSWORD}"},
    {"click": "/html/body/main/form/button"},
]


def portal(server, notices):
    def login(request):
        if parse_qs(request.body.decode()) != {"user": ["ada"], "pw": [PASSWORD]}:
            return Reply("wrong", 403)
        return Reply("", 303, {"Location": "/", "Set-Cookie": f"sid={TOKEN}; HttpOnly"})

    def listed(request):
        if request.headers["Cookie"] != f"sid={TOKEN}":
            return Reply(f"{FORM}<button id=send>Log in</button></form>", 401)
        return f"<h1>Notices</h1><p>Your key is {PASSWORD}.</p>" + "".join(
            f"<p class=notice>{notice}</p>" for notice in notices
        )

    server["/"] = application("fetch('/notices').then(reply => reply.text()).then(show)")
    server["/login"], server["/notices"] = login, listed


def test_logs_in_once_and_detects_a_change_with_its_pictures(installed, server, monkeypatch):
    monkeypatch.setenv("PORTAL_PASSWORD", PASSWORD)
    notices = ["Berth 4 is open."]
    portal(server, notices)
    keys = {"steps": [{"if_shown": "#pw", "then": LOGIN}], "wait_for": ".notice"}
    installed.configure(
        subscriptions=[{"name": "portal", "url": server.url(), "screenshot": True, **keys}]
    )
    assert installed.check()["portal"]["status"] == "baseline"

    notices.append("The north lock closes on Friday.")
    result = installed.check()["portal"]

    assert [unit["new"] for unit in result["changes"]] == ["The north lock closes on Friday."]
    assert len(server.received("/login")) == 1
    with installed.runtime() as runtime:
        before, after = screenshots_of_change(runtime, 1)
        with runtime.database.read() as tx:
            stored = tx.snapshots.get(tx.subscriptions.named("portal").baseline_id).document.body
    assert before.image[:3] == after.image[:3] == b"\xff\xd8\xff"
    assert (before.media_type, before.image != after.image) == ("image/jpeg", True)
    assert b"Your key is ${PORTAL_PASSWORD}." in stored
    assert not any(TOKEN.encode() in f.read_bytes() for f in installed.folder.glob("monitor.db*"))

    (installed.folder / "monitor.key").unlink()
    assert installed.check()["portal"]["status"] == "unchanged"
    assert len(server.received("/login")) == 2


@pytest.mark.slow
def test_plain_steps_that_only_log_in_are_taken_when_the_site_asks(installed, server, monkeypatch):
    monkeypatch.setenv("PORTAL_PASSWORD", PASSWORD)
    portal(server, ["Berth 4 is open."])
    steps = [{"if_shown": "#banner", "then": [{"click": "#banner"}]}, *LOGIN]
    installed.configure(
        subscriptions=[
            {"name": "portal", "url": server.url(), "steps": steps, "wait_for": ".notice"}
        ]
    )

    def check():
        return installed.check()["portal"]["status"], len(server.received("/login"))

    assert [check(), check()] == [("baseline", 1), ("unchanged", 1)]
    monkeypatch.setitem(globals(), "TOKEN", "the-first-has-run-out")
    assert check() == ("unchanged", 2)


def test_no_login_is_kept_that_could_run_out_unnoticed(renderer, server):
    server["/"] = "<p class=notice>Members see more.</p><input id=pw type=password>"
    login = (Step(fill="#pw", value="typed"), Step(press="Enter"))
    visit = Visit(page_request(Subscription(url=server.url()), Path()), login, ".notice")

    assert visit.may_only_log_in()
    assert renderer.render(visit).session is None
    assert not replace(visit, steps=(*login, Step(click="#archive"))).may_only_log_in()


@pytest.mark.slow
def test_a_hung_page_and_a_killed_browser_each_cost_one_check(installed, server, renderer):
    released = threading.Event()

    def check(page, **keys):
        server["/"] = page
        installed.configure(
            subscriptions=[{"name": "berths", "url": server.url(), "browser": True, **keys}]
        )
        return installed.check()["berths"]

    def showing(state):
        return application(f"show('<p>Berth 4 is {state}.</p>')")

    def kill(request):
        os.kill(renderer.chromium.pid, signal.SIGKILL)
        released.wait(60)

    hung = check(application("while (true) {}"), timeout="1s")
    assert "timed out after 1 s while opening the page" in hung["error"]
    assert check(showing("open"))["status"] == "baseline"

    killed = check(kill)
    released.set()
    assert "the browser was lost" in killed["error"]
    (unit,) = check(showing("closed"))["changes"]
    assert (unit["old"], unit["new"]) == ("Berth 4 is open.", "Berth 4 is closed.")


@pytest.mark.slow
def test_noise_does_not_pile_up_screenshots(installed, server):
    installed.configure(subscriptions=[{"name": "b", "url": server.url(), "screenshot": True}])
    for minutes in (2, 9):
        server["/"] = application(f"show('<p>Berth 4 is open.</p><p>{minutes} minutes ago</p>')")
        status = installed.check()["b"]["status"]

    assert status == "noise"
    with installed.database() as database, database.read() as tx:
        assert [tx.of(Screenshots).has(snapshot) for snapshot in (1, 2)] == [False, True]
