import re
from contextlib import closing
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from lxml import html

from monitor.domain.changes import ChangeUnit
from monitor.domain.document import Screenshot
from monitor.domain.prices import PricePoint, PriceSeries
from monitor.store.browser import Screenshots
from monitor.web.pages.charts import price_chart
from monitor.web.pages.text import host_of
from tests.support.changes import brief, store_change
from tests.support.http import Reply, Server
from tests.support.installation import eventually, page
from tests.support.model import ScriptedModel


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "//a.example", "https://${HOST}/", "http://u:***@a/", "http://["]
)
def test_only_working_http_addresses_become_links(url):
    assert host_of(url) is None


def test_a_price_is_drawn_as_steps_with_gaps():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    points = [
        PricePoint(start + timedelta(days=day), amount, "", amount is not None)
        for day, amount in enumerate([Decimal(20), Decimal(10), None, Decimal(15)])
    ]
    chart = price_chart(PriceSeries("Price", "EUR", tuple(points)), start + timedelta(days=4))
    assert chart.line == "M0.0 6.0H144.0L144.0 114.0H288.0M432.0 60.0H600.0"
    assert chart.sold_out.startswith("M288.0 0H432.0")
    assert price_chart(PriceSeries("Price", None, (points[0],)), start).line == "M0.0 60.0H600.0"


def test_the_language_follows_the_browser_until_one_is_chosen(visit):
    reader = visit()
    reader.headers["Accept-Language"] = "fr, zh-CN;q=0.8, en;q=0.5"
    assert "你想关注什么" in reader.get("/").text
    chosen = reader.send_form("/preferences", choice="language=en", back="//elsewhere.example")
    assert chosen.history[0].headers["location"] == "/"
    assert "keep an eye on" in chosen.text


def test_a_huge_change_is_shown_a_page_at_a_time(visit, sqlite_installation, server, publish):
    sqlite_installation.configure(subscriptions=[{"name": "big", "url": server.url("/big")}])
    publish(sqlite_installation, "big")
    rules = [f"Rule {number} binds berth {number}." for number in range(450)]
    path = f"/changes/{publish(sqlite_installation, 'big', *rules)['change_id']}"
    reader = visit()
    assert len(reader.get("/").text) < 15_000
    assert reader.get(path).text.partition('id="differences"')[2].count("<ins>") == 100
    assert "Rule 449 binds" in reader.get(path, params={"units": 99}).text
    assert "at most 100" in reader.send_form(f"{path}/noise").text.lower()
    assert "Mark as read" in reader.get("/").text, "a GET marks nothing"

    assert "You are up to date" in reader.send_form("/read", back="/?unread=1").text
    for wrong in ("/changes/99", "/checks/99", "/subscriptions/99", f"{path}/screenshots/after"):
        assert reader.get(wrong).status_code == 404
    for wrong in (f"/changes/{10**30}", "/?before=x", "/?q=%00", "/subscriptions/1/compare"):
        assert reader.get(wrong).status_code == 422


def test_a_subscription_is_edited_paused_and_removed(visit, server):
    server["/"] = page("A night costs $19.")
    hook = {"type": "webhook", "url": server.url("/hook")}
    reader = visit(
        channels={"ops": hook, "team": hook},
        subscriptions=[{"name": "filed", "url": server.url("/")}],
    )
    assert "From the configuration file" in reader.get("/subscriptions/1").text
    assert reader.get("/subscriptions/1/edit").status_code == 409

    form = {"url": server.url("/"), "name": "mine", "offered": ["ops", "team"], "notify": ["team"]}
    refused = reader.send_form("/subscriptions", **form, every="often", tags="a，b")
    assert refused.status_code == 422
    assert 'value="a，b"' in refused.text and ">Check every</a>: expected" in refused.text
    assert "matches nothing" in reader.send_form("/add", **form, select="#gone").text
    assert reader.send_form("/subscriptions", **form, select="main\r\nh1").url.path.endswith("/2")
    editing = reader.get("/subscriptions/2/edit").text
    assert 'value="team" checked' in editing and 'value="ops" checked' not in editing
    assert "main\nh1</textarea>" in editing
    assert (
        "every 5 minutes" in reader.send_form("/subscriptions", **form, editing=2, every="5m").text
    )

    def act(action, **chosen):
        return reader.send_form("/subscriptions/act", action=action, **chosen)

    assert "Paused 2" in act("pause", ids=[1, 2]).text
    assert "Removed 1" in act("remove", confirmed="2").text
    assert "mine" in reader.get("/subscriptions/2").text


def test_the_ticked_channels_are_those_that_are_told(visit, server):
    server["/"] = page("A night costs $19.")
    hook = {"type": "webhook", "url": server.url("/hook")}
    reader = visit(channels={"ops": hook, "law": {**hook, "tags": ["legal"]}})

    def ticked(response):
        return re.findall(r'name="notify" value="(\w+)"[^>]* checked', response.text)

    def save(name, notify, **fields):
        form = {"url": server.url("/"), "name": name, "offered": ["ops", "law"], **fields}
        number = reader.send_form("/subscriptions", **form, notify=notify).url.path.split("/")[-1]
        assert ticked(reader.get(f"/subscriptions/{number}/edit")) == notify
        return reader.get(f"/api/v1/subscriptions/{number}").json()["settings"].get("notify")

    assert ticked(reader.send_form("/add", url=server.url("/"))) == ["ops"]
    untouched = {
        "offered": ["ops", "law"],
        "notify": ["ops"],
        "follows_tags": "true",
        "tags": "legal",
    }
    assert ticked(reader.send_form("/add", url=server.url("/"), **untouched)) == ["ops", "law"]
    assert save("all", ["ops", "law"]) == ["ops", "law"]
    assert save("all", ["ops", "law"], editing=1, tags="legal") == ["ops", "law"]
    assert save("usual", ["ops"]) is None
    assert save("usual", ["ops"], editing=2) is None
    assert save("tagged", ["ops", "law"], tags="legal") is None
    assert save("nobody", []) == []
    assert save("nobody", [], editing=4, offered=[]) == []


def test_editing_keeps_what_the_form_does_not_show(visit, server):
    server["/"] = lambda asked: page("Welcome" if "X-Key" in asked.headers else "Log in")
    reader, url = visit(), server.url("/").replace("//", "//ann:hunter2@")
    entry = {"url": url, "headers": {"X-Key": "hunter2"}, "cron": "0 8 * * *", "paused": True}
    form = {"editing": 1, "url": reader.post("/api/v1/subscriptions", json=entry).json()["url"]}
    shown = reader.send_form("/add", **form, select="p").text
    assert "Welcome" in shown and "hunter2" not in shown
    with closing(Server()) as other:
        refused = reader.send_form("/add", editing=1, url=other.url("/")).text
        assert "entered for another site" in refused and other.requests == []
    form["cron"] = entry["cron"]
    assert "0 8 * * *" in reader.send_form("/subscriptions", **form).text
    assert "every 5 minutes" in reader.send_form("/subscriptions", **form, every="5m").text

    found = [
        reader.send_form("/subscriptions/found", url=server.url(path), name="News").url.path
        for path in ("/a", "/b", "/a", "/b")
    ]
    assert found == ["/subscriptions/2", "/subscriptions/3"] * 2


def test_keywords_are_edited_in_the_form(visit, server):
    reader = visit()
    entry = {"url": server.url(), "keywords": ["Acme, Inc."], "paused": True}
    reader.post("/api/v1/subscriptions", json=entry)
    assert 'name="keywords" value="Acme, Inc."' in reader.get("/subscriptions/1/edit").text

    def save(**fields):
        reader.send_form("/subscriptions", editing=1, url=server.url(), **fields)
        saved = reader.get("/api/v1/subscriptions/1").json()["settings"]
        return saved.get("keywords"), saved.get("exclude_keywords")

    both = save(keywords="Acme, Inc.", exclude_keywords="advert,$5,000，广告")
    assert both == (["Acme, Inc."], ["advert", "$5,000", "广告"])
    assert save(keywords="fee") == (["fee"], None)


def test_the_inbox_keeps_its_order_and_filter_and_marks_what_they_hold(
    visit, sqlite_installation, server
):
    sqlite_installation.configure(
        subscriptions=[{"name": "quay", "url": server.url(), "paused": True}]
    )
    with sqlite_installation.runtime() as runtime:
        for level in ("high", *["medium"] * 30, "low"):
            points = [("Fees rise", [0], "story"), ("Fuel is dearer", [0], "story")]
            summary = brief(*points, verdict=f"A {level} matter.", importance=level)
            store_change(runtime, "quay", [ChangeUnit("added", new="Fees rise")], summary)
    reader = visit()

    def stories(response):
        return html.fromstring(response.text).xpath("//article")

    low, medium, *_ = stories(reader.get("/"))
    assert "A low matter." in low.text_content() and "Fees rise" not in low.text_content()
    assert medium.xpath(".//li/a/@href") == ["/changes/31#point-1", "/changes/31#point-2"]

    first = reader.get("/?sort=importance&min_importance=medium")
    assert "A high matter." in stories(first)[0].text_content()
    tree = html.fromstring(first.text)
    (last,) = stories(reader.get(tree.xpath("//nav[@class='more']/a/@href")[0]))
    assert last.xpath(".//a[@class='headline']/@href")[0].startswith("/changes/2?")
    left = reader.send_form(tree.xpath("//form[@class='end']/@action")[0], back="/?unread=1")
    assert ["A low matter." in one.text_content() for one in stories(left)] == [True]


def test_a_preview_keeps_to_the_address_rules(visit, server):
    shown = visit(fetch={}).send_form("/add", url=server.url("/")).text
    assert "allow_private" in shown
    assert server.requests == []


def test_deliveries_are_retried_and_usage_is_shown(
    visit, sqlite_installation, server, publish, not_soon
):
    server["/hook"] = Reply("", 410)
    hook = {"type": "webhook", "url": server.url("/hook")}
    sqlite_installation.configure(
        llm=ScriptedModel(server).settings(),
        channels={"ops": hook, "morning": {**hook, "digest": not_soon}},
        subscriptions=[{"name": "quay", "url": server.url("/quay")}],
    )
    for price in (19, 25):
        publish(sqlite_installation, "quay", f"A night costs ${price}.")
    reader = visit()
    assert "410" in reader.get("/deliveries?state=failed").text
    server["/hook"] = "ok"
    reader.send_form("/deliveries/retry")
    eventually(lambda: "quay" in reader.get("/deliveries?state=sent").text)
    assert "$25" in reader.get("/digest?channel=morning").text
    assert re.search(r"quay</td><td>1</td><td>120<", reader.get("/usage").text)
    assert "$25" in reader.send_form("/research", mode="facts", q="night", sources="").text


def test_screenshots_stand_side_by_side(visit, sqlite_installation, server, publish):
    sqlite_installation.configure(subscriptions=[{"name": "quay", "url": server.url("/quay")}])
    for price in (19, 25):
        publish(sqlite_installation, "quay", f"A night costs ${price}.")
    with sqlite_installation.runtime() as runtime, runtime.database.write() as tx:
        for snapshot_id, image in enumerate([b"old", b"new"], 1):
            tx.of(Screenshots).add(snapshot_id, Screenshot(image, "image/jpeg"))
    reader = visit()
    sources = re.findall(r'<img src="(/changes/[^"]+)"', reader.get("/changes/1").text)
    assert [reader.get(source).content for source in sources] == [b"old", b"new"]
