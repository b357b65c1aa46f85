from dataclasses import replace
from urllib.parse import parse_qs

import pytest
from standardwebhooks import Webhook

from monitor.domain.changes import ChangeUnit
from monitor.domain.clock import SystemClock
from monitor.domain.errors import DeliveryError
from monitor.domain.events import SubscriptionRecovered
from tests.notify.events import (
    NOW,
    change,
    channel,
    deliver,
    digest,
    edit,
    english_digest,
    envelope,
    failing,
    item,
    many_changes,
)
from tests.support.http import Reply

SECRET = "whsec_c2VjcmV0LXNlY3JldC1zZWNyZXQtMTIz"
PRICE = change(edit("Cheaper", "月费 | $199", "月费 | $149"))
CAP = 256 * 1024


@pytest.fixture
def send(server):
    server["/hook"] = b""

    def send(event, public_url=None, **settings):
        server.requests.clear()
        settings = {"url": server.url("/hook"), **settings}
        opened = channel(type="webhook", clock=SystemClock(), **settings)
        deliver(opened, envelope(event, public_url=public_url))
        return list(server.requests)

    return send


def test_a_change_is_signed_and_has_the_documented_shape(send, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET + "\n")
    monkeypatch.setenv("HOOK_TOKEN", "t0ken")
    (request,) = send(PRICE, secret="${HOOK_SECRET}", headers={"X-Key": "Bearer ${HOOK_TOKEN}"})
    body = Webhook(SECRET).verify(request.body, dict(request.headers))
    assert (body["type"], body["timestamp"]) == ("change.detected", "2026-01-05T08:00:00+00:00")
    assert body["data"]["subscription"]["name"] == "Harbour news"
    assert body["data"]["changes"] == [
        {"kind": "changed", "old": "月费 | $199", "new": "月费 | $149", "urls": [], "heading": None}
        | {"sections": [], "lead_in": None, "title": None, "form": "text"}
        | {"columns": [], "moved_from": None}
    ]
    assert body["data"]["summary"] == PRICE.summary.response.model_dump()
    assert body["data"]["truncated"] is False
    assert request.headers["X-Key"] == "Bearer t0ken"


def test_the_id_is_sent_without_a_secret_too(send):
    (request,) = send(PRICE)
    assert request.headers["webhook-id"] == "msg_1"
    assert "webhook-signature" not in request.headers


def test_the_other_events(send):
    data = send(failing())[0].json()["data"]
    assert (data["failures"], data["stale"], "503" in data["error"]) == (9, False, True)
    recovered = SubscriptionRecovered(failing().source, NOW, NOW)
    assert send(recovered)[0].json()["type"] == "subscription.recovered"
    data = send(english_digest())[0].json()["data"]
    assert [change["id"] for change in data["changes"]] == [7, 8, 9]
    assert data["changes"][2]["notices"] == ["items_may_be_missed"]
    assert (len(data["failing"]), data["ignored_count"], data["parts"]) == (1, 41, 1)


def test_a_password_in_the_page_url_and_half_a_surrogate_do_not_travel(send):
    event = change(item("a \ud83d b", "https://a.example/1"), url="https://me:hunter2@a.example/")
    (request,) = send(event)
    assert b"hunter2" not in request.body
    assert request.json()["data"]["changes"][0]["new"] == "a ? b"


@pytest.mark.parametrize(
    "event",
    [
        replace(PRICE, units=(ChangeUnit("added", None, "字" * 500_000),)),
        replace(PRICE, units=(ChangeUnit("added", None, "row " * 20),) * 9000),
        replace(PRICE, units=(ChangeUnit("added", None, "x", ("https://a.example/",) * 20_000),)),
        change(*(item(f"{n} " + "字" * 400) for n in range(300))),
    ],
    ids=["long text", "many units", "many links", "many points"],
)
def test_a_large_change_is_cut_flagged_and_linked(send, event):
    (request,) = send(event, public_url="https://monitor.example/")
    data = request.json()["data"]
    assert len(request.body) <= CAP
    assert (data["truncated"], data["total_changes"]) == (True, len(event.units))
    assert data["url"] == "https://monitor.example/changes/7"
    summary = data["summary"]
    assert len(summary["content"]) == len(summary["key_points"]) == len(summary["url_list"]) > 0
    assert summary["importance"] == "medium"
    assert summary["verdict"] == event.summary.response.verdict


def test_what_the_goal_held_back_is_listed_within_the_size(send):
    event = change(item("Ferry times"), held_back=("Regatta", *["字" * 300] * 2000))
    (request,) = send(event)
    data = request.json()["data"]
    assert (data["held_back"][0], data["truncated"]) == ("Regatta", True)
    assert len(request.body) <= CAP

    requests = send(digest(*(replace(event, change_id=n) for n in range(1, 9))))
    held = [each for request in requests for each in request.json()["data"]["held_back"]]
    assert [(each["id"], each["total_headlines"]) for each in held] == [
        (n, 2001) for n in range(1, 9)
    ]
    assert max(len(request.body) for request in requests) <= CAP


def test_a_large_digest_loses_detail_before_it_is_split(send):
    (request,) = send(digest(*many_changes(40, "word " * 1000)))
    assert len(request.body) <= CAP
    assert [change["truncated"] for change in request.json()["data"]["changes"]] == [True] * 40


def test_a_larger_digest_holds_every_change_once_under_distinct_ids(send):
    requests = send(digest(*many_changes(700), failing=(failing(),) * 3))
    parts = [request.json()["data"] for request in requests]
    assert len({request.headers["webhook-id"] for request in requests}) == parts[0]["parts"] > 1
    assert max(len(request.body) for request in requests) <= CAP
    assert [change["id"] for part in parts for change in part["changes"]] == [*range(1, 701)]
    assert sum(len(part["failing"]) for part in parts) == 3


@pytest.mark.parametrize(
    ("status", "secret", "permanent"),
    [
        *((status, None, False) for status in (302, 401, 403, 404, 408, 429, 500, 503)),
        *((status, None, True) for status in (400, 410, 413, 422)),
        (400, SECRET, False),
    ],
)
def test_which_answers_are_permanent(send, server, status, secret, permanent):
    server["/hook"] = Reply(b"", status, {"Retry-After": 120, "Location": "/other"})
    with pytest.raises(DeliveryError, match=str(status)) as caught:
        send(PRICE, secret=secret)
    assert (caught.value.permanent, caught.value.retry_after) == (permanent, 120)
    assert len(server.requests) == 1


def test_an_echoed_request_shows_no_secret(send, server):
    server["/t0ps3cret"] = lambda r: Reply(
        f"{r.target} {r.headers['x-key']} abcdefgh1".encode(), 401
    )
    with pytest.raises(DeliveryError) as caught:
        send(PRICE, url=server.url("/t0ps3cret?k=qu3ry"), headers={"X-Key": "Bearer abcdefgh1"})
    assert str(caught.value) == "the receiver answered HTTP 401 Unauthorized: ***?*** *** ***"


def test_a_receiver_that_is_down_is_retried(send, server):
    server.close()
    with pytest.raises(DeliveryError) as caught:
        send(PRICE, url=server.url("/t0ps3cret"))
    assert not caught.value.permanent
    assert "t0ps3cret" not in str(caught.value)


def test_an_empty_secret_never_means_unsigned(send, server, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", "")
    with pytest.raises(DeliveryError, match=r"HOOK_SECRET\} is empty"):
        send(PRICE, secret="${HOOK_SECRET}")
    assert not server.requests


def test_a_template_escapes_page_text_for_its_format(send):
    text = 'a", "admin": true & <b>\\ {{ 7*7 }}'
    event, value = change(item(text)), "{{ data.summary.key_points[0] }}"
    template = f'{{"a": "{value}", "b": {{{{ title | tojson }}}}, "c": {{{{ data.notices }}}}}}'
    (request,) = send(event, template=template, secret=SECRET)
    body = Webhook(SECRET).verify(request.body, dict(request.headers))
    assert body == {"a": text, "b": f"Harbour news: {text}", "c": []}
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    (request,) = send(event, template=f"a={value}", headers=form)
    assert parse_qs(request.body.decode()) == {"a": [text]}
    (request,) = send(event, template=value, headers={"content-type": "text/xml"})
    assert b"<" not in request.body
    (request,) = send(failing(), template="{{ text }}", headers={"Content-Type": "text/plain"})
    assert request.body.startswith(b"Tide tables cannot be checked\n")


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ('"{{ data.nope }}"', "nope"),
        ('"{{ title.__class__ }}"', "unsafe"),
        ("{{ title }}", "set a Content-Type header"),
    ],
)
def test_a_broken_template_names_its_fault_and_is_retried(send, template, cause):
    with pytest.raises(DeliveryError, match=cause) as caught:
        send(PRICE, template=template)
    assert not caught.value.permanent
