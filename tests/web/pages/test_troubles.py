"""Banners, and why a delivery waits. Another runtime does the work, as a worker would."""

import html
import re
from datetime import timedelta

import pytest

from monitor.manage.channels import revive
from monitor.manage.settings import Edit, save
from monitor.manage.troubles import clear_channel_trouble, clear_model_trouble, current_troubles
from monitor.manage.waiting import Wait, why_waiting
from monitor.pipeline.deliver import deliver, receiver_of
from monitor.runtime.budget import model_target
from monitor.store.leases import Work
from monitor.store.troubles import Troubles
from tests.support.http import Reply
from tests.support.installation import eventually
from tests.support.mail import MailServer
from tests.support.model import ScriptedModel, api_error, faithful


@pytest.fixture
def hook(server):
    return {"type": "webhook", "url": server.url("/hook")}


@pytest.fixture
def change(server, publish):
    """Makes the page change, and runs all the work that follows."""
    prices = iter(range(20, 99))

    def change(installation, **sections):
        is_new = "subscriptions" not in installation.config
        watched = [{"name": "quay", "url": server.url("/quay")}]
        installation.configure(subscriptions=watched, **sections)
        for _ in range(1 + is_new):
            publish(installation, "quay", f"A night costs ${next(prices)}.")

    return change


def troubles(installation):
    with installation.runtime() as runtime:
        return [(one.name, one.since, *one.causes) for one in current_troubles(runtime)]


def test_a_receiver_is_in_trouble_from_its_first_failure_to_its_next_success(
    installation, server, hook, change, clock
):
    server["/hook"], began = Reply("", 503), clock.now()
    change(installation, channels={"ops": hook})
    clock.sleep(3600)
    server["/hook"] = Reply("", 410)
    change(installation)
    gone = "the receiver answered HTTP 410 Gone"
    assert troubles(installation) == [("ops", began, gone)]
    installation.configure(channels={"team": hook})
    assert troubles(installation) == [("team", began, gone)]
    server["/hook"] = "ok"
    change(installation)
    assert troubles(installation) == []


@pytest.mark.parametrize("end", ["removed", "replaced", "tested", "old"])
def test_trouble_does_not_outlive_its_cause(sqlite_installation, server, hook, change, clock, end):
    installation, model = sqlite_installation, ScriptedModel(server, api_error(401))
    server["/hook"] = Reply("", 410)
    change(installation, channels={"ops": hook}, llm=model.settings())
    assert {name for name, *_ in troubles(installation)} == {"ops", "scripted"}
    if end == "removed":
        installation.configure(channels={}, llm=None)
    elif end == "replaced":
        other = {**hook, "url": server.url("/other")}
        installation.configure(channels={"ops": other}, llm=model.settings(base_url=server.url()))
    elif end == "tested":
        with installation.runtime() as runtime:
            clear_channel_trouble(runtime, "ops")
            clear_model_trouble(runtime)
    else:
        clock.sleep(timedelta(days=8, seconds=1).total_seconds())
    assert troubles(installation) == []


def test_a_new_key_ends_the_trouble_but_a_new_filter_does_not(sqlite_installation, server, hook):
    sqlite_installation.configure(fetch={"allow_private": True})
    model = {"base_url": server.url(), "model": "m"}
    with sqlite_installation.runtime() as runtime:
        ops = save(runtime, Edit("llm", model), Edit("channel", {**hook, "name": "ops"}))
    with sqlite_installation.runtime() as runtime:
        with runtime.database.write() as tx:
            for target in (
                receiver_of(runtime.settings, "ops", None),
                model_target(runtime.settings.llm),
            ):
                tx.of(Troubles).note(target, "refused", runtime.clock.now())
        save(runtime, Edit("llm", {"api_key": "new"}), Edit("channel", {"keywords": "fee"}, ops))
        assert [one.name for one in current_troubles(runtime)] == ["ops"]
        save(runtime, Edit("channel", {"secret": "whsec_" + "a" * 32}, ops))
        assert current_troubles(runtime) == []


def test_one_recipient_who_is_reached_does_not_hide_one_who_is_not(sqlite_installation, change):
    with MailServer() as mail:
        mail.refused["ann@example.test"] = "550 No such user"
        channel = {"type": "email", "to": ["ann@example.test", "bob@example.test"]}
        change(sqlite_installation, smtp=mail.settings, channels={"legal": channel})
    assert len(mail.mails) == 1
    with sqlite_installation.runtime() as runtime:
        (trouble,) = current_troubles(runtime)
    assert trouble.recipients == ["ann@example.test"]
    assert trouble.causes[0].endswith("refused the recipient: 550 No such user")


def test_a_fallback_does_not_hide_the_model_that_fails(
    sqlite_installation, start_server, server, change, clock
):
    model, spare = ScriptedModel(server, api_error(401, "Bad key")), ScriptedModel(start_server())
    change(sqlite_installation, llm=model.settings(fallback=spare.settings(model="spare")))
    cause = "the API key was refused (HTTP 401: Bad key)"
    assert troubles(sqlite_installation) == [("scripted", clock.now(), cause)]
    model.default = faithful
    change(sqlite_installation)
    assert troubles(sqlite_installation) == []


def test_each_wait_has_its_reason(installation, server, hook, change, clock):
    def waits():
        with installation.runtime() as runtime:
            found = why_waiting(runtime, installation.deliveries())
        return [found[key] for key in sorted(found)]

    server["/hook"] = Reply("", 503)
    change(installation, channels={"ops": hook})
    change(installation)
    first, second = installation.deliveries()
    assert waits() == [Wait("back-off", one.due_at) for one in (first, second)]
    with installation.runtime() as runtime:
        revive(runtime, [first.id, second.id])
        assert waits() == [Wait("next"), Wait("behind")]
        clock.sleep(61)
        assert waits() == [Wait("no worker"), Wait("behind")]
        with runtime.leases.holding(Work.DELIVERY, first.id):
            assert waits() == [Wait("sending"), Wait("behind")]
        clock.sleep(runtime.settings.lease.total_seconds())
        server["/hook"] = Reply("", 429, {"Retry-After": "600"})
        deliver(runtime, first.id)
    assert waits() == [Wait("rate limit", clock.now() + timedelta(minutes=10))] * 2

    start = clock.now().replace(second=0, microsecond=0)
    end = start + timedelta(hours=2)
    installation.configure(channels={"ops": {**hook, "quiet_hours": f"{start:%H:%M}-{end:%H:%M}"}})
    clock.sleep(601)
    with installation.runtime() as runtime:
        deliver(runtime, first.id)
    assert waits() == [Wait("quiet hours", end)] * 2
    installation.configure(channels={})
    assert [wait.reason for wait in waits()] == ["channel gone"] * 2


def test_pages_show_the_trouble_until_a_retry_works(
    visit, sqlite_installation, server, hook, change
):
    server["/hook"] = Reply("no <b>such</b> hook", 410)
    change(sqlite_installation, channels={"a&b": hook})
    reader = visit(web={"password": "harbour-master"})
    for path in ("/login", "/static/missing.js"):
        assert "a&amp;b" not in reader.get(path).text
        assert "410 Gone" not in reader.get(path).text
    assert reader.get("/unsubscribe/wrong").status_code == 404
    reader.send_form("/login", password="harbour-master")
    for path in ("/", "/subscriptions", "/research", "/changes/99"):
        text = reader.get(path).text
        assert "HTTP 410 Gone: no &lt;b&gt;such" in text
        assert 'href="/settings/channel?name=a%26b"' in text
    assert "接收方返回 HTTP 410" in reader.get("/", headers={"Accept-Language": "zh"}).text

    server["/hook"] = "ok"
    reader.headers["HX-Request"] = "true"
    row = reader.send_form("/deliveries/retry", delivery=1, shown=[1]).text
    assert re.search(r'<li id="delivery-1"[^>]* hx-swap-oob', row)
    eventually(lambda: "state sent" in reader.get("/deliveries/rows?shown=1").text)
    # A second click, on a page that has not caught up.
    row = reader.send_form("/deliveries/retry", delivery=1, shown=[1]).text
    assert "state sent" in row
    assert "hx-trigger" not in row
    assert "not getting through" not in row


def test_the_digest_preview_follows_the_reader(visit, sqlite_installation, hook, change, not_soon):
    change(sqlite_installation, channels={"morning": {**hook, "digest": not_soon}})
    reader = visit()
    text = html.unescape(reader.get("/digest", headers={"Accept-Language": "zh"}).text)
    assert "订阅简报" in text
    assert 'href="./changes/1' in text
    assert "monitor history" not in text
    for theme, rule in (("dark", "all"), ("light", "not all"), ("auto", "(prefers-color")):
        reader.cookies["monitor_theme"] = theme
        assert f"@media {rule}" in reader.get("/digest.css").text


def test_errors_and_research_speak_the_readers_language(visit, sqlite_installation, server, change):
    change(sqlite_installation)
    server["/quay"] = Reply("")
    sqlite_installation.check("quay")
    reader = visit()
    reader.headers["Accept-Language"] = "zh"
    for path in ("/subscriptions", "/subscriptions/1"):
        assert "页面是空的。" in reader.get(path).text
    assert "The page is empty." in reader.get("/api/v1/subscriptions").text
    assert "没有编号为 99 的变化。" in reader.get("/changes/99").text
    answer = reader.send_form("/research", q="What does a night cost?").text
    assert "摘自原文" in answer
    assert '<a href="/changes/1">quay，' in answer and '<a href="/snapshots/2">quay，' in answer
    assert "<blockquote><p>A night costs $20. → A night costs $21.</p>" in answer
