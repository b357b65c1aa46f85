from pathlib import Path

from lxml import html

from monitor.config.subscription import Subscription
from monitor.runtime.untrusted import OPERATOR_KEYS
from monitor.web.pages.draft import Draft

BACKUP = Path(__file__).parents[2] / "manage/importers/fixtures/changedetection-backup.zip"


def fields(response, action):
    """What a browser would send, were the form left as it is."""
    (form,) = html.fromstring(response.text).xpath(f"//form[@action='{action}']")
    sent = {}
    for name, value in form.form_values():
        sent.setdefault(name, []).append(value.replace("\n", "\r\n"))
    return sent


def words(response):
    return " ".join(html.fromstring(response.text).xpath("//main")[0].text_content().split())


def test_all_that_match_are_removed_restored_and_deleted(visit, server):
    reader = visit(subscriptions=[{"name": "quay filed", "url": server.url(), "paused": True}])
    for name in ["pier", *(f"quay {n}" for n in range(51))]:
        entry = {"name": name, "url": server.url(), "paused": True}
        reader.post("/api/v1/subscriptions", json=entry)
    assert "Select all 52 that match" in reader.get("/subscriptions?q=quay").text

    def act(action, **chosen):
        return reader.send_form("/subscriptions/act", action=action, **chosen)

    asked = act("remove", matching="true", q="quay")
    assert "Stop watching 51 subscriptions?" in asked.text
    reader.post("/api/v1/subscriptions", json={**entry, "name": "quay, added meanwhile"})
    told = words(act("remove", **fields(asked, "/subscriptions/act")))
    assert "51 subscriptions were removed." in told and "All 3 " in told
    assert "1 left out (in the configuration file; edit it there): quay filed" in told

    assert reader.post("/api/v1/subscriptions/restore", json={"ids": [3]}).status_code == 204
    assert reader.post("/api/v1/subscriptions/delete", json={"ids": [3, 4]}).status_code == 409
    asked = act("delete", matching="true", condition="removed")
    assert reader.get("/subscriptions/4").status_code == 200
    reader.headers["Accept-Language"] = "zh"
    assert "已删除 50 个订阅" in act("delete", **fields(asked, "/subscriptions/act")).text
    assert reader.get("/subscriptions/4").status_code == 404


def test_the_form_has_every_key():
    typed = Draft(username="a", headers="a: b", cookies="a=1", body="a", steps="- wait: 1s")
    elsewhere = {*OPERATOR_KEYS, "paused", "notify"}
    assert set(typed.entry()) == set(Subscription.model_fields) - elsewhere


def test_a_form_saves_only_what_was_edited_and_keeps_what_was_typed(visit, server):
    reader = visit()
    entry = {
        **{"name": "rates", "url": server.url(), "paused": True, "cron": "@daily", "noise": False},
        **{"track": {"Yen": "p:first-child"}, "when": {"below": 1.5}, "ignore": ["a ", " b"]},
        **{"instructions": "Be\nbrief", "tags": ["a, b"], "only": "added", "follow_links": 2},
    }
    secrets = {"headers": {"X-Key": "hunter2"}, "cookies": "a=hunter2"}
    reader.post("/api/v1/subscriptions", json=entry | secrets)
    shown = reader.get("/subscriptions/1/edit")
    assert "hunter2" not in shown.text and 'href="/settings"' in shown.text
    form = fields(shown, "/add")

    def saved(**edits):
        assert reader.post("/subscriptions", data=form | edits).status_code == 200
        found = reader.get("/api/v1/subscriptions/1").json()
        return found["settings"], found["withheld"]

    assert saved() == (entry, ["headers", "cookies"])
    edits = {
        **{"track_labels": ["Yen", "", "Euro"], "track_selectors": ["p", "", "#eur"]},
        **{"forget": ["cookies"], "username": ["ann"], "password": ["s3same"], "above": ["1,5"]},
    }
    refused = reader.post("/subscriptions", data=form | edits)
    assert html.fromstring(refused.text).xpath("//*[@aria-invalid]/@name") == ["above"]
    form = fields(refused, "/add")
    changed = {"track": {"Yen": "p", "Euro": "#eur"}, "when": {"below": "1.5", "above": "2"}}
    assert saved(above="2") == (entry | changed, ["auth", "headers"])


def test_an_import_is_shown_first_and_is_not_trusted(visit, server, monkeypatch):
    monkeypatch.setenv("BERTH", "7")
    reader, url = visit(), server.url("/${BERTH}")
    jobs = f"name: quay\nurl: {url}\nproxy: {server.url()}\ncookies: {{a: b}}\n---\ncommand: ls"
    shown = reader.send_form("/import", pasted=jobs, every="2h")
    assert "can only be set in the configuration file" in shown.text
    assert "1 cannot be taken: line 6It is a shell command" in words(shown)
    assert reader.get("/api/v1/subscriptions").json()["items"] == []
    form = fields(shown, "/import/add")
    assert "1 subscription was added" in reader.post("/import/add", data=form).text
    assert "Nothing was changed" in reader.post("/import/add", data=form).text
    (made,) = reader.get("/api/v1/subscriptions").json()["items"]
    assert made["settings"] == {"name": "quay", "url": url, "every": "2h", "paused": True}
    assert made["withheld"] == ["cookies"]
    assert "1 already there" in reader.send_form("/import", pasted=jobs).text
    assert reader.send_form("/import/add", parcel="x").status_code == 422

    def upload(name, content):
        return reader.post("/import", data={"csrf": form["csrf"]}, files={"file": (name, content)})

    assert "subscriptions will be added" in upload("b.zip", BACKUP.read_bytes()).text
    assert "a.csv is not UTF-8 text" in upload("a.csv", b"\xff" * 2**21).text
    assert "more than 16 MB" in upload("a.txt", b" " * (2**24 + 1)).text
