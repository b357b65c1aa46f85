"""What a form says when it is refused, and how it words what it holds."""

from datetime import timedelta

import pytest

from monitor.text.translation import Translator
from monitor.web.pages.times import Times
from tests.support.installation import page


def test_a_refused_form_names_its_fields_as_the_reader_sees_them(visit, server):
    reader = visit()
    reader.headers["Accept-Language"] = "zh"
    text = reader.send_form("/subscriptions", url=server.url(), every="often", below="cheap").text
    assert 'autofocus><a href="#field-every">检查间隔</a>：应为时长' in text
    assert '<a href="#field-below">低于</a>：应为纯数字' in text
    assert 'value="cheap" placeholder="" id="field-below" aria-invalid="true"' in text

    asked = reader.send_form("/research", mode="facts", q="fees", sources="no such")
    assert asked.status_code == 422
    assert 'value="fees"' in asked.text and ">no such</textarea>" in asked.text


@pytest.mark.parametrize(
    ("language", "intervals", "digest"),
    [
        ("en", ["every day", "every 90 minutes"], "daily 07:00; weekdays 08:00; Sat/Sun 09:30"),
        ("zh", ["每 1 天", "每 90 分钟"], "每天 07:00；工作日 08:00；周六/周日 09:30"),
    ],
)
def test_schedules_are_in_the_reader_s_language(clock, language, intervals, digest):
    times = Times(Translator(language), clock.now())
    assert [times.every(timedelta(hours=hours)) for hours in (24, 1.5)] == intervals
    assert times.weekly(["7:00", "工作日 8:00", "Sat,Sun 9:30"]) == digest


@pytest.mark.slow
def test_on_a_small_phone_nothing_is_out_of_reach(serve, server, tab, expect):
    server["/"] = page(*(f"<section><p>Berth {n} is free.</p></section>" for n in range(40)))
    url = serve()
    tab.set_viewport_size({"width": 320, "height": 568})
    tab.goto(f"{url}/add?url={server.url()}")
    tab.get_by_role("button", name="Preview").click()
    expect(tab.get_by_role("button", name="Subscribe")).to_be_in_viewport()
    tab.get_by_label("Name", exact=True).press("Enter")
    expect(tab).to_have_url(f"{url}/subscriptions/1")

    tab.goto(f"{url}/subscriptions")
    tab.get_by_label("Select all on this page").check()
    tab.get_by_role("button", name="Pause").click()
    assert tab.get_by_text("1 subscription is paused.").bounding_box()["width"] > 250

    tab.goto(f"{url}/settings/channels/new?type=email")
    for name in ("Settings", "Password"):
        expect(tab.get_by_role("link", name=name)).to_be_in_viewport(ratio=1)
    tab.get_by_label("Server", exact=True).fill("127.0.0.1")
    tab.get_by_label("Send to").fill("ada")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert").first).to_be_in_viewport()
