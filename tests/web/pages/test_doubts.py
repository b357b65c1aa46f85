import html
import re

from tests.support.spots import doubtful, set_aside

GAS = "<b>Gas leak</b>: leave the marina now"


def test_doubts_are_folded_in_the_inbox_and_what_was_learned_can_be_undone(
    visit, sqlite_installation, server, clock
):
    own = {"name": "prices", "url": server.url("/page"), "tags": ["sea"], "paused": True}
    reader = visit(subscriptions=[own])
    with sqlite_installation.runtime() as runtime:
        for text in ("Wear a hat", "Mind the gap", "Lock the gate", GAS):
            set_aside(runtime, doubtful(None, text, heading="Notices", urls=("javascript:x",)))
        set_aside(
            runtime,
            doubtful("Posted 1 min ago", "Posted 2 min ago", "age", doubtful=False),
            doubtful("Wind 4 knots", "Wind 9 knots", "wind", doubtful=False, learned=True),
        )

    inbox = reader.get("/").text
    assert '<details id="doubts" class="doubts">' in inbox and inbox.count("Always report") == 1
    assert html.escape(GAS) in inbox and "Notices" in inbox and "changed 4 times" in inbox
    assert not re.search("Posted|Wind|javascript:", inbox)
    whole = reader.get("/doubts?subscription=1&spot=notice").text
    assert [shown.count("This was noise") for shown in (inbox, whole)] == [3, 4]
    assert 'action="/checks/1/noise"' in whole and "more wording" not in whole
    for query, is_shown in {"tag=sea": True, "tag=land": False, "subscription=1": True}.items():
        assert ("Gas leak" in reader.get(f"/?{query}").text) == is_shown
    assert "计数" in reader.get("/", headers={"Accept-Language": "zh"}).text

    taught = reader.send_form("/checks/4/report", position=0, back="/?show=doubts").text
    assert 'class="doubts" open>' in taught and "Will be reported" in taught

    assert 'action="/checks/5/report"' in (own_page := reader.get("/subscriptions/1").text)
    assert "<ins>9</ins>" in own_page and "Will be reported" not in own_page
    (learned,) = reader.get("/api/v1/subscriptions/1/learned").json()["items"]
    place = {name: learned["examples"][0][name] for name in ("check_id", "position")}
    assert (place, learned["lesson_id"]) == ({"check_id": 5, "position": 1}, None)
    reader.send_form("/checks/5/report", position=1)
    assert "Will be reported" in reader.get("/subscriptions/1").text
    assert reader.get("/api/v1/subscriptions/1/learned").json()["items"][0]["lesson_id"] == 2

    (doubt,) = reader.get("/api/v1/doubts").json()["items"]
    assert (doubt["moves"], doubt["examples"][0]["new"]) == (4, GAS)
    flags = [reader.get(f"/api/v1/checks/{n}").json()["ignored"][0]["doubtful"] for n in (4, 5)]
    assert flags == [True, False]
