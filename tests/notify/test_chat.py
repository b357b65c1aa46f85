import re
import sys
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.domain.errors import DeliveryError
from monitor.domain.events import SubscriptionRecovered
from monitor.manage.channels import sample_event
from tests.notify import services
from tests.notify.events import (
    NOW,
    change,
    channel,
    chinese_digest,
    deliver,
    digest,
    edit,
    english_digest,
    envelope,
    failing,
    item,
    many_changes,
)
from tests.notify.services import KEY, DingTalk, Discord, Feishu, Slack, Telegram, WeCom
from tests.support.http import Reply

NATIVE = [Slack, Discord, Telegram, Feishu, DingTalk, WeCom]


@pytest.fixture(params=[*NATIVE, services.Apprise], ids=lambda kind: kind.__name__)
def service(request, server, clock):
    return request.param(server, clock)


def read(service, event, **more):
    """Sends as the outbox does, keeping the channel's spacing."""
    opened, sent = service.open(), envelope(event, **more)
    service.shown.clear()
    for index, part in enumerate(opened.parts(sent)):
        opened.send(sent, part, index)
        service.clock.sleep(opened.spacing)
    return "\n".join(service.shown)


def refusal(opened):
    with pytest.raises(DeliveryError) as caught:
        deliver(opened, envelope(sample_event(NOW, "en")))
    return caught.value


def test_every_event_is_told_in_both_languages(service):
    recovered = SubscriptionRecovered(failing().source, NOW, NOW - timedelta(hours=9))
    for event, english, chinese in [
        (sample_event(NOW, "en"), "Medium importance: Test message", "一般：Test message"),
        (failing(), "9 checks in a row have failed since 4 Jan 23:00", "连续 9 次检查失败"),
        (failing(stale=True), "has stopped changing", "长时间没有变化"),
        (recovered, "Tide tables is back to normal", "已恢复正常"),
        (english_digest(), "Items may have been missed", "可能有遗漏"),
        (english_digest(), "Extract: quoted from the page", "原文摘录"),
        (chinese_digest(), "The model failed", "模型调用失败"),
        (digest(), "No changes", "没有变化"),
    ]:
        assert english in read(service, event, language="en")
        assert chinese in read(service, event, language="zh")


def test_an_alert_has_its_importance_verdict_and_redlines(service):
    points = edit("Fees double", "$5", "$10", "They were $5.", 5), edit("Venue moves", "A", "B")
    event = change(*points, verdict="The terms get worse.")
    text = read(service, event, public_url="https://m.example")
    for said in ("High importance", "The terms get worse.", "Fees double", "They were $5."):
        assert text.count(said) == 1
    for n in (1, 2):
        assert f"https://m.example/changes/7#point-{n}" in service.links


def test_a_long_digest_keeps_every_point_and_link_within_size_and_rate(service):
    # These two need more to fill a second message.
    count = 340 if type(service).__name__ in ("DingTalk", "Apprise") else 130
    text = read(service, digest(*many_changes(count, "港口新规😀" * 40)))
    assert len(service.shown) > 1
    assert f"(2/{len(service.shown)})" in service.shown[1].splitlines()[0]
    for n, p in ((n, p) for n in range(count) for p in range(2)):
        assert f"Notice N{n}x{p}E" in text
        assert f"https://s{n % 40}.example/{n}/{p}" in service.links


def test_messages_are_split_between_points(server, clock):
    service = WeCom(server, clock)
    points = [
        item(f"Title {n}.", f"https://a.example/{n}", f"Body {n}." + "长" * 150) for n in range(8)
    ]
    read(service, digest(change(*points)))
    assert len(service.shown) > 1
    for n in range(8):
        (message,) = (text for text in service.shown if f"Body {n}." in text)
        assert f"• Title {n}." in message
        assert f"https://a.example/{n}" in message
        assert "■ Harbour news" in message


def test_one_point_larger_than_a_message_is_continued(service):
    read(service, change(item("Long", "https://a.example/" + "p" * 1900, "字*" * 550)))
    assert "".join(service.shown).count("字") == 550


def test_page_text_stays_text(service):
    text = (
        '@everyone <!channel> <@all> <at user_id="all">x</at> *b* [go](http://a.example) <b>&amp;'
    )
    shown = read(service, change(edit(text, "cc @ann", "cc @everyone"), name="@here _x_"))
    assert text in shown.replace("\u200b", "")
    assert not re.search(r"@\w|<[!@a-z/]|\]\(", shown)


def test_a_retry_sees_the_same_parts(service):
    sent = envelope(digest(*many_changes(30)))
    first = service.open().parts(sent)
    service.clock.advance(hours=1)
    assert service.open().parts(sent) == first


def test_errors_do_not_hold_the_key(service):
    service.server[service.path] = lambda request: Reply(f"No {request.target}".encode(), 404)
    error = refusal(service.open())
    assert "404" in str(error)
    assert KEY not in str(error)
    assert "sign=" not in str(error) or "sign=***" in str(error)
    assert not error.permanent


@pytest.mark.parametrize(
    ("kind", "wait"),
    [(Slack, 30), (Discord, 1.5), (Telegram, 17), (Feishu, 60), (DingTalk, 600), (WeCom, 60)],
)
def test_a_rate_limit_says_how_long_to_wait(kind, wait, server, clock):
    service = kind(server, clock)
    service.per_minute = 0
    error = refusal(service.open())
    assert (error.retry_after, error.permanent) == (wait, False)


@pytest.mark.parametrize(
    ("kind", "wrong", "cause"),
    [
        (Feishu, {"secret": "other"}, "19021"),
        (DingTalk, {"secret": "other"}, "310000"),
        (Telegram, {"chat_id": 5}, "chat not found"),
        (Feishu, {"secret": "${NOT_SET_ANYWHERE}"}, "NOT_SET_ANYWHERE is not set"),
    ],
)
def test_what_the_operator_can_mend_is_retried(kind, wrong, cause, server, clock):
    error = refusal(kind(server, clock).open(**wrong))
    assert cause in str(error)
    assert not error.permanent


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        (Slack, Reply(b"channel_is_archived", 410)),
        (Discord, Reply({"code": 50035}, 400)),
        (Telegram, Reply({"ok": False, "description": "can't parse entities"}, 400)),
        (DingTalk, Reply({"errcode": 430102, "errmsg": "unsuitable text"})),
        (WeCom, Reply({"errcode": 40058, "errmsg": "invalid"})),
    ],
)
def test_a_refused_message_is_permanent(kind, reply, server, clock):
    service = kind(server, clock)
    server[service.path] = reply
    assert refusal(service.open()).permanent


@pytest.mark.parametrize("kind", [Telegram, Feishu, DingTalk, WeCom])
def test_a_login_page_under_200_is_no_delivery(kind, server, clock):
    service = kind(server, clock)
    server[service.path] = "<h1>Sign in</h1>"
    assert "check the url" in str(refusal(service.open()))


def test_discord_passes_on_an_emptied_bucket_and_keeps_the_thread(server, clock):
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset-After": 1.25}
    server["/hook"] = Reply({}, headers=headers)
    opened = channel(type="discord", url=server.url("/hook?thread_id=9"))
    assert deliver(opened, envelope(failing())) == [1.25]
    assert server.requests[0].target == "/hook?thread_id=9&wait=true"


def test_dingtalk_retries_carry_the_same_uuid(server, clock):
    service = DingTalk(server, clock)
    read(service, failing())
    read(service, failing())
    first, second = (request.json()["msgUuid"] for request in server.requests)
    assert first == second


def test_apprise_says_what_it_lacks(monkeypatch):
    error = refusal(channel(type="apprise", url=f"nosuchservice://{KEY}"))
    assert "does not understand" in str(error)
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert "pip install" in str(refusal(channel(type="apprise", url="nosuchservice://x")))


def test_a_post_url_of_changedetection_gets_the_text(server):
    server["/in"] = "ok"
    url = f"post://ann:pw@127.0.0.1:{server.port}/in?topic=a%26b&+X-Token=s3cret%20word"
    deliver(
        channel(type="apprise", url=url),
        envelope(change(item("泊位 4 opens", "https://a.example"))),
    )
    (request,) = server.requests
    assert (request.method, request.target) == ("POST", "/in?topic=a%26b")
    assert request.headers["X-Token"] == "s3cret word"
    assert request.headers["Authorization"] == "Basic YW5uOnB3"
    assert "泊位 4 opens" in request.body.decode()

    server["/in"] = Reply("s3cret word is wrong", 401)
    error = str(refusal(channel(type="apprise", url=url)))
    assert "401" in error
    assert "s3cret" not in error


@pytest.mark.parametrize(
    "url",
    ["put://{}/", "post://{}/?+content-type=application/json", "post://{}/{{{{watch_uuid}}}}"],
)
def test_other_urls_of_changedetection_name_their_replacement(server, url):
    error = refusal(channel(type="apprise", url=url.format(f"127.0.0.1:{server.port}")))
    assert "type webhook" in str(error)
    assert (error.permanent, server.requests) == (False, [])


@pytest.mark.parametrize(
    ("url", "kind", "ending"),
    [
        ("dingtalk://SEC12@abc123/", "DingTalk", "access_token=abc123"),
        ("wecombot://abc-123", "WeCom", "key=abc-123"),
        ("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=abc-123", "WeCom", "key=abc-123"),
        ("feishu://abc-123/?verify=yes", "Feishu", "/hook/abc-123"),
    ],
)
def test_apprise_urls_of_robots_that_refuse_under_200_open_our_own_channel(url, kind, ending):
    opened = channel(type="apprise", url=url)
    assert type(opened).__name__ == kind
    assert opened.settings.url.endswith(ending)
    assert getattr(opened.settings, "secret", None) == ("SEC12" if "@" in url else None)


AWKWARD = st.lists(
    st.tuples(st.text('a 字😀*_\\<>&"@[]()-#\n\x00`:/', max_size=6), st.integers(1, 120)),
    max_size=3,
).map(lambda runs: "".join(text * times for text, times in runs))


@pytest.mark.parametrize("kind", NATIVE)
@settings(max_examples=20)
@given(name=AWKWARD, headline=AWKWARD, old=AWKWARD, new=AWKWARD)
def test_any_text_is_accepted(kind, server, clock, name, headline, old, new):
    service = kind(server, clock)
    points = edit(headline, old, new, new), item("The end", f"https://a.example/{old}", old)
    assert "The end" in read(service, digest(change(*points, name=name)))
