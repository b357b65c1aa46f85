import feedparser
from lxml import html
from prometheus_client.parser import text_string_to_metric_families

from monitor.domain.changes import ChangeUnit
from tests.support.changes import brief, store_change
from tests.support.installation import page


def walk(site, path, **params):
    items = []
    while True:
        listed = site.get(path, limit=1, **params)
        items += listed["items"]
        if listed["next_cursor"] is None:
            return items
        params["cursor"] = listed["next_cursor"]


def test_a_subscription_is_made_edited_paused_and_removed(open_site, server):
    site = open_site(subscriptions=[{"name": "filed", "url": server.url(), "every": "2h"}])
    auth = {"username": "ann", "password": "hunter2-hunter2"}
    response = site.api.post("/subscriptions", json={"url": server.url("/a"), "auth": auth})
    made, path = response.json(), response.headers["location"].removeprefix("/api/v1")
    assert (made["source"], made["state"], made["withheld"]) == ("database", "new", ["auth"])
    edited = site.api.patch(path, json={"name": "mine", "every": "5m"}).json()
    assert edited["settings"] == {
        "name": "mine",
        "url": server.url("/a"),
        "every": "5m",
        "paused": False,
    }
    filed, mine = walk(site, "/subscriptions")
    assert (filed["source"], filed["settings"]["every"], mine) == ("file", "2h", edited)
    assert "hunter2" not in response.text + str(mine)

    site.post("/subscriptions/pause", ids=[filed["id"], mine["id"]])
    site.post("/subscriptions/check", ids=[mine["id"]])
    assert [one["state"] for one in walk(site, "/subscriptions")] == ["paused", "paused"]
    site.post("/subscriptions/resume", ids=[filed["id"]])
    site.post("/subscriptions/remove", 409, ids=[filed["id"], mine["id"]])
    assert site.api.delete(path).status_code == 204
    assert [one["name"] for one in walk(site, "/subscriptions")] == ["filed"]
    assert site.get(path)["state"] == "removed"


def test_every_error_has_one_shape(site):
    json = {"Content-Type": "application/json"}
    site.post("/subscriptions", 201, topic="ferries")
    failures = [
        (site.stranger.get("/api/v1/changes"), "unauthorized"),
        (site.api.get("/nothing"), "not_found"),
        (site.api.get("/changes/7"), "not_found"),
        (site.api.put("/changes"), "method_not_allowed"),
        (site.api.post("/subscriptions", json={"topic": "ferries"}), "conflict"),
        (site.api.get("/changes", params={"cursor": "x"}), "invalid"),
        (site.api.get(f"/changes/{2**64}"), "invalid"),
        (site.api.post("/subscriptions", content="{", headers=json), "invalid"),
        (site.api.post("/subscriptions", content='{"topic":"\\ud800"}', headers=json), "invalid"),
        (site.api.post("/subscriptions", content="[" * 100_000, headers=json), "bad_request"),
    ]
    for response, code in failures:
        error = response.json()["error"]
        assert (error["code"], set(error)) == (code, {"code", "message", "problems"})
    wrong = site.post("/subscriptions", 422, topic="x", evry="1h")["error"]["problems"]
    assert wrong == [{"key": "evry", "message": "unknown key; did you mean every?"}]
    for response, cause in [
        (site.api.get("/changes?tags=a"), "tags: unknown parameter; did you mean tag?"),
        (site.api.post("/ask", content='{"a":', headers=json), "not JSON at character 6"),
        (site.api.post("/ask", data={"question": "x"}), "Content-Type: application/json"),
        (site.api.post("/subscriptions", content='{"topic":"x"}'), "Content-Type: application"),
    ]:
        assert cause in response.json()["error"]["message"]


def test_changes_are_listed_searched_opened_and_marked(site, fill):
    fill(site)
    closed, cheaper = walk(site, "/changes", tag="sea")
    assert "north quay" in closed["points"][0]["content"]
    assert walk(site, "/changes", q="quay") == [closed]
    assert walk(site, "/changes", tag="land") == []
    change = site.get(f"/changes/{cheaper['id']}")
    assert [unit["new"] for unit in change["changes"]] == ["Month mooring costs $149."]
    assert [one["reason"] for one in change["ignored"]] == ["relative time"]
    assert (change["summary"]["method"], change["point_sources"]) == ("extract", [[0]])

    site.post("/changes/read", up_to=cheaper["id"])
    assert walk(site, "/changes", unread=True) == [closed]
    site.post("/changes/read", ids=[closed["id"]])
    site.post("/changes/unread", ids=[cheaper["id"]])
    assert walk(site, "/changes", unread=True) == [cheaper]
    assert site.get("/status")["unread"] == 1


def test_the_list_and_the_feed_carry_verdict_and_importance(site, server):
    site.post("/subscriptions", 201, name="quay", url=server.url())
    for level in ("high", "low", None):
        summary = level and brief(
            ("Fees", [0], "story"), verdict=f"It is {level}.", importance=level
        )
        store_change(site.scheduler.runtime, "quay", [ChangeUnit("added", new="Fees")], summary)
    listed = walk(site, "/changes", sort="importance")
    said = [(one["importance"], one["verdict"]) for one in listed]
    assert said == [("high", "It is high."), (None, None), ("low", "It is low.")]
    assert walk(site, "/changes", min_importance="high") == listed[:1]
    assert site.api.get("/changes?min_importance=urgent").status_code == 422
    site.post("/changes/read", up_to=3, min_importance="medium")
    assert walk(site, "/changes", unread=True) == listed[2:]

    (entry,) = feedparser.parse(
        site.api.get(f"{site.url}/feed.atom?min_importance=high").content
    ).entries
    assert (entry.title, entry.summary) == ("quay: It is high.", "It is high.")
    assert [(tag.scheme, tag.term) for tag in entry.tags] == [
        ("urn:subscription-monitor:importance", "high")
    ]


def test_history_is_compared_and_learned_from(site, fill):
    own = f"/subscriptions/{fill(site)}"
    checks = walk(site, f"{own}/checks")
    assert [check["status"] for check in checks] == ["changed", "changed", "noise", "baseline"]
    assert site.get(f"/checks/{checks[2]['id']}")["ignored"][0]["new"] == "Updated 5 minutes ago"
    assert site.get(own)["activity"][-1] == 2
    newest, *_, oldest = walk(site, f"{own}/snapshots")
    compared = site.get(f"{own}/comparison", old=oldest["id"], new=newest["id"])
    assert [unit["kind"] for unit in compared["changes"]] == ["changed", "added"]

    noise = site.post("/lessons", 201, kind="noise", change_id=checks[0]["change_id"])
    wanted = site.post("/lessons", 201, kind="report", check_id=checks[2]["id"], position=0)
    assert site.get(f"{own}/lessons")["items"] == [noise, wanted]
    site.api.delete(f"/lessons/{noise['id']}")
    assert site.get(f"{own}/lessons")["items"] == [wanted]


def test_prices_are_listed(site, server):
    made = site.post("/subscriptions", 201, url=server.url(), track={"Berths": "b"})
    for count in (12, 7):
        server["/"] = page(f"Free berths: <b>{count}</b>")
        site.installation.check()
    (series,) = site.get(f"/subscriptions/{made['id']}/prices")["items"]
    assert series["label"] == "Berths"
    assert [float(point["amount"]) for point in series["points"]] == [12, 7]


def test_deliveries_are_retried_and_the_digest_previewed(site, fill, server):
    fill(site)
    newer, older = walk(site, "/deliveries")
    assert "404" in older["error"]
    server["/nowhere"] = "thanks"
    site.post("/deliveries/retry", ids=[older["id"], newer["id"]])
    site.installation.check(due=True)
    assert len(walk(site, "/deliveries", state="sent")) == 2
    site.post("/deliveries/retry", 409, ids=[older["id"]])
    assert "north quay" in site.get("/digest")["html"]


def test_a_preview_shows_blocks_and_reaches_only_public_addresses(site, server):
    server["/"] = page("Berths are free.").replace(
        "</head>", '<link rel="alternate" type="application/atom+xml" href="/news.xml"></head>'
    )
    shown = site.post("/preview", 200, url=server.url(), select="p:last-child")
    assert [block["text"] for block in shown["blocks"]] == ["Berths are free."]
    assert shown["feeds"] == [server.url("/news.xml")]
    site.reconfigure(fetch={})
    assert "allow_private" in site.post("/preview", 424, url=server.url())["error"]["message"]
    assert len(server.requests) == 1


def test_the_feed_keeps_page_text_as_text(site, server):
    site.post("/subscriptions", 201, name="<b>A&B\uffff", url=server.url(), tags=['"sea"'])
    for added in ((), ("Closed &lt;script&gt;alert(1)&lt;/script&gt; ]]&gt; \x01 码头",)):
        server["/"] = page(*added)
        site.installation.check()
    token = site.get("/status")["read_only_token"]

    def read(**params):
        response = site.stranger.get("/feed.atom", params={"token": token, **params})
        return feedparser.parse(response.content, sanitize_html=False)

    feed = read(tag='"sea"')
    (entry,) = feed.entries
    assert (feed.version, feed.bozo) == ("atom10", False)
    assert (entry.author, entry.link) == ("<b>A&B", f"{site.url}/changes/1")
    content = html.fromstring(entry.content[0].value)
    assert "<script>alert(1)</script>" in content.text_content()
    assert content.xpath("//script") == []
    assert content.xpath("//a/@href") == [f"{entry.link}#point-1", server.url()]
    assert [one.id for one in read().entries] == [entry.id]
    assert read(tag="land").entries == []
    site.reconfigure(web={"password": "another"})
    assert site.stranger.get("/feed.atom", params={"token": token}).status_code == 401


def test_metrics_give_the_age_of_the_oldest_owed_work(site, clock):
    for topic in ("ferries", "tides"):
        site.post("/subscriptions", 201, topic=topic)
        clock.advance(seconds=45)
    families = text_string_to_metric_families(site.api.get(f"{site.url}/metrics").text)
    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }
    assert values["monitor_owed_work", "check"] == 2
    assert values["monitor_oldest_owed_work_age_seconds", "check"] == 90
    assert values["monitor_oldest_owed_work_age_seconds", "delivery"] == 0
    assert values[("monitor_scheduler_up",)] == 0
