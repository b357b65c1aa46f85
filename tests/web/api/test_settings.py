"""Channels in the API, the settings forms without scripts, and the first password."""

import re

from tests.support.http import Reply
from tests.support.model import ScriptedModel, api_error
from tests.web.api.conftest import TOKEN


def send_form(client, path, **fields):
    csrf = re.search(r'name="csrf" value="(\w+)"', client.get(path).text)[1]
    return client.post(path, data={"csrf": csrf, **fields})


def test_channels_are_added_edited_tried_and_removed(open_site, server):
    site = open_site(channels={"filed": {"type": "slack", "url": server.url("/s3cr3t")}})
    server["/s3cr3t"] = Reply("no such team", 404)
    keys = {"name": "ops", "type": "Webhook", "url": server.url("/s3cr3t"), "digest": "08:00"}
    made = site.post("/channels", 201, **keys)
    path = f"/channels/{made['id']}"

    assert made["settings"] == keys | {"type": "webhook", "url": server.url("/***")}
    assert (made["source"], made["withheld"]) == ("database", ["url"])
    assert "no such team" in site.post(f"{path}/test", 424)["error"]["message"]
    site.post("/channels", 409, **keys)
    problems = site.post("/channels", 422, name="b", type="slack", urll="x")["error"]["problems"]
    assert [one["key"] for one in problems] == ["url", "urll"]

    edited = site.api.patch(path, json=made["settings"] | {"name": "pager", "digest": None}).json()
    assert (edited["id"], edited["name"]) == (made["id"], "pager")
    assert "digest" not in edited["settings"]
    server["/s3cr3t"] = "ok"
    site.post(f"{path}/test")
    filed, _ = listed = site.get("/channels")["items"]
    assert "s3cr3t" not in str(listed)
    assert site.api.delete(f"/channels/{filed['id']}").status_code == 409
    assert site.api.delete(path).status_code == 204
    assert site.get("/status")["channels"] == ["filed"]


def test_a_form_keeps_what_was_typed_and_what_it_does_not_show(open_site, server):
    site = open_site(web={})
    browser, server["/s3cr3t"] = site.client(), "ok"
    keys = {"type": "webhook", "url": server.url("/s3cr3t"), "keywords": ["Acme, Inc."]}
    made = browser.post("/api/v1/channels", json={"name": "<b>", **keys}).json()
    page = browser.get("/settings/channel", params={"name": "<b>"}).text
    assert "s3cr3t" not in page and "<b>" not in page
    typed = {"csrf": re.search(r'name="csrf" value="(\w+)"', page)[1], "name": "ops", "url": ""}
    typed |= {"keywords": "Acme, Inc.", "min_importance": "high"}

    again = browser.post(f"/settings/channel?id={made['id']}", data=typed | {"digest": "soon"})
    assert again.status_code == 422
    assert 'value="soon"' in again.text and '<option value="high" selected' in again.text
    assert "expected a time" in again.text
    browser.post(f"/settings/channel?id={made['id']}", data=typed)
    saved = site.scheduler.runtime.settings.channels["ops"]
    assert (saved.url, saved.keywords, saved.min_importance) == (
        keys["url"],
        ("Acme, Inc.",),
        "high",
    )


def test_odd_values_are_refused_or_leave_the_pages_whole(open_site, server):
    site = open_site(web={})
    browser, server["/hook"] = site.client(), "ok"
    hook = {"name": "ops", "type": "webhook", "url": server.url("/hook")}
    for keys in (
        hook | {"template": "{{" + "(" * 3000},
        hook | {"template": "{% for a in b %}" * 30 + "{% endfor %}" * 30},
        hook | {"type": "telegram", "token": " ", "chat_id": 1},
        {"name": "ops", "type": "email", "to": "(" * 3000},
    ):
        assert browser.post("/api/v1/channels", json=keys).status_code == 422
    assert (
        "no valid host" in send_form(browser, "/settings/general", public_url="http://监..a").text
    )

    made = browser.post("/api/v1/channels", json=hook | {"tags": 2026, "send_empty": True}).json()
    listing = browser.get("/settings")
    assert listing.status_code == 200 and "2026" in listing.text
    button = {"csrf": re.search(r'name="csrf" value="(\w+)"', listing.text)[1], "action": "test"}
    tried = browser.post(f"/settings/channel?id={made['id']}", data=button).text
    assert "The test was sent" in tried and "Press Save" not in tried


def test_the_models_test_gives_the_cause_and_saves_nothing(open_site, server):
    site = open_site(web={})
    browser, model = site.client(), ScriptedModel(server, lambda call: {"ok": True})
    model.script(api_error(401, "Bad key"))
    typed = model.settings()
    assert (
        "the API key was refused"
        in send_form(browser, "/settings/model", action="test", **typed).text
    )
    assert (
        "The model answered" in send_form(browser, "/settings/model", action="test", **typed).text
    )
    assert site.scheduler.runtime.settings.llm is None
    send_form(browser, "/settings/model", **typed)
    assert site.scheduler.runtime.settings.llm.model == "scripted"
    assert typed["api_key"] not in browser.get("/settings/model").text


def test_only_the_link_in_the_log_sets_the_first_password(open_site, caplog):
    site = open_site(is_loopback=False, web={})
    owner, typed = site.client(), {"new": "correct horse", "again": "correct horse"}
    for path in ("/", "/login", "/settings/password", "/setup/guess", "/api/v1/channels"):
        assert site.stranger.get(path).status_code == 403
        assert site.stranger.post(path, data=typed).status_code == 403
    (link,) = re.findall(r"/setup/\S+", caplog.text)

    assert "at least 8" in send_form(owner, link, new="short", again="short").text
    assert send_form(owner, link, **typed).status_code == 303
    assert owner.get("/").status_code == 200
    assert site.stranger.get(link).headers["location"].startswith("/login")
    assert owner.get(link).headers["location"] == "/"
    removal = send_form(owner, "/settings/password", current="correct horse", action="remove")
    assert "needs a password" in removal.text

    (stored,) = site.scheduler.runtime.stored
    assert send_form(site.stranger, "/login", password=stored.shown["hash"]).status_code == 401
    assert send_form(site.stranger, "/login", password="correct horse").status_code == 303


def test_a_new_password_needs_the_old_one_and_logs_the_others_out(open_site):
    site = open_site(web={})
    first, second = site.client(), site.client()
    elsewhere = send_form(first, "/settings/general", public_url="https://monitor.test")
    assert "set a password first" in elsewhere.text
    send_form(first, "/settings/password", new="first one", again="first one")
    send_form(second, "/login", password="first one")
    typed = {"new": "second one", "again": "second one"}

    assert send_form(first, "/settings/password", current="guess", **typed).status_code == 422
    assert second.get("/").status_code == 200
    send_form(first, "/settings/password", current="first one", **typed)
    assert [one.get("/").status_code for one in (first, second)] == [200, 303]

    site.reconfigure(web={"password": "from the file", "api_token": TOKEN})
    assert send_form(second, "/login", password="second one").status_code == 401
