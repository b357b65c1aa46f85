import shutil
from dataclasses import replace

import pytest
from selectolax.lexbor import LexborHTMLParser

from monitor.domain.changes import ChangeUnit
from monitor.domain.events import Source, held_back_from
from monitor.notify.compose import compose
from monitor.notify.lines import plain_text
from monitor.notify.mail_parts import render_digest_html
from monitor.notify.text import clip
from tests.notify.events import (
    Told,
    change,
    chinese_digest,
    digest,
    edit,
    english_digest,
    envelope,
    failing,
    item,
    rest,
)
from tests.support.needs import absent


def page(event, **more):
    return LexborHTMLParser(render_digest_html(envelope(event, **more)))


def texts(page, selector):
    return [node.text() for node in page.css(selector)]


def text(event, **more):
    return plain_text(compose(envelope(event, **more)))


def revision(n, stories=7, importance=4):
    """A brief of the greatest length."""
    points = [
        edit(
            f"Clause {n}-{p} " + f"head{p} " * 15,
            f"old {n}",
            f"new {n}",
            "quoted " * 28,
            importance,
        )
        for p in range(stories)
    ]
    return change(*points, rest(), name=f"Vendor {n}", id=n + 1, verdict="verdict " * 14)


def test_it_opens_with_what_matters_and_ends_with_trouble_and_noise():
    event = english_digest()
    event = replace(event, changes=event.changes[::-1])
    shown, story = page(event), "Shore power becomes mandatory for cruise ships in 2027"
    assert texts(shown, ".top .headline") == [
        f"Port authority {story}",
        "Marina prices and terms Monthly mooring drops to $149",
    ]
    assert compose(envelope(event)).subject == f"Digest 5 Jan · Port authority: {story} (+2 more)"
    assert texts(shown, "h2")[-1] == "Needs attention"
    assert not shown.css(".flag")
    assert "41 differences were ignored" in shown.css_first(".foot").text()
    for said in ("becomes mandatory", "drops to $149", "must plug in"):
        assert shown.body.text().count(said) == text(event).count(said) == 1


def test_ten_revisions_take_three_minutes_and_the_rest_is_counted():
    shown = page(digest(*map(revision, range(10))), public_url="https://m.example")
    body = shown.body.text(separator=" ")
    assert 600 < sum(word[0].isalnum() for word in body.split()) <= 720
    assert len(shown.css(".detail")) == 3
    assert len(shown.css(".flag")) == len(shown.css(".main"))
    for n, section in enumerate(shown.css(".main")):
        assert body.count(f"Clause {n}-0") == 1
        note = section.css_first(".note")
        assert note.text().startswith(
            f"{7 - body.count(f'Clause {n}-')} more points · 1 more change"
        )
        assert note.css_first("a").attributes["href"] == f"https://m.example/changes/{n + 1}"


def test_two_revisions_are_told_whole_unless_they_have_hundreds_of_points():
    shown = page(digest(revision(0), revision(1)))
    assert len(shown.css(".detail")) == 14
    assert shown.body.text().count("1 more change") == 2
    assert len(text(digest(revision(0, stories=201))).split()) < 800


def test_a_minor_change_takes_one_line():
    shown = text(digest(revision(0), revision(1), revision(2, importance=2)))
    (line,) = (line for line in shown.splitlines() if "Vendor 2" in line)
    assert line.endswith("verdict · monitor history --change 3")
    assert "Clause 2-" not in shown


def test_every_item_keeps_its_line_and_link_and_costs_a_revision_nothing():
    urls = [f"https://a.example/{n}" for n in range(200)]
    listing = change(*(item(f"Item {url[18:]}", url, "Its teaser.", 2) for url in urls))
    revisions = [revision(n) for n in range(3)]
    shown = text(digest(listing, *revisions))
    assert [line for line in shown.splitlines() if "Item" in line] == [
        f"• Item {n} · {url}" for n, url in enumerate(urls)
    ]
    assert shown.count("Clause") == 21


def test_one_busy_source_does_not_take_every_top_story():
    busy = (change(item(f"Busy {n}", importance=5)) for n in range(5))
    shown = page(
        digest(*busy, change(item("Quiet", "https://b.example/1", importance=4), name="b"))
    )
    assert texts(shown, ".top .headline") == ["Harbour news Busy 0", "b Quiet b.example\xa0›"]


def test_the_latest_price_leads_and_leaves_no_empty_row():
    steps = [("$19", "$21"), ("$21", "$25"), ("Hat", "Cap")]
    edits = [edit(f"Now {new}", old, new, "", 4 if "$" in new else 3) for old, new in steps]
    event = digest(*(change(one, id=n) for n, one in enumerate(edits, 1)))
    shown = page(event, public_url="https://m.example")
    assert "$25" in shown.css_first(".top .headline").text()
    assert len(shown.css(".main .note")) == len(shown.css(".main .point")) == 2


def test_changes_are_grouped_by_subscription_in_order_of_time():
    event = digest(*(change(item(f"P{n}"), name=name) for n, name in enumerate("aba")))
    assert [texts(own, ".headline") for own in page(event).css(".main")] == [["P0", "P2"], ["P1"]]


def test_an_alert_says_its_headline_once():
    event = change(edit("Refunds: 30 days → 14 days", "30 days", "14 days"))
    assert text(event).count("14 days") == page(event).body.text().count("14 days") == 1


@pytest.mark.parametrize("said", ["3 more changes: 2 in “Fees”", "3 more changes, in “Fees”"])
def test_an_alert_closes_with_the_whole_count(said):
    closing = replace(rest("3 more changes"), text=said)
    assert said in text(change(item("x"), closing)).splitlines()


def test_a_verdict_is_left_out_only_where_it_repeats_a_headline():
    point = edit("Refunds end", "Refunds are given.", "")
    assert "prices double" in text(change(point, verdict="Refunds end and prices double."))
    quoted = change(point, verdict="Refunds end (and 2 more changes)", method="extract")
    assert text(quoted).count("Refunds end") == 1


def test_a_quoted_top_story_is_said_once_with_its_redline_and_its_count():
    point = edit("Fees: now “$9”", "$5", "$9", "Now: “The fee is $9.”", 5)
    others = (change(item("x"), name=name) for name in "ab")
    event = digest(change(point, rest(), method="extract"), *others)
    top = text(event, public_url="https://m.example").split("■ ")[1]
    assert top.strip().splitlines() == [
        "What matters most",
        "• Harbour news: Fees: now “$9” · https://m.example/changes/7#point-1",
        "1 more change · https://m.example/changes/7",
    ]
    assert "■ Harbour news" not in text(event)


def test_what_the_goal_held_back_is_listed_by_headline_and_bounded():
    partly = change(item("Ferry times"), held_back=("Regatta results",))
    wholly = change(item("Seal spotted"), name="Nature", id=8)
    wholly = replace(wholly, summary=replace(wholly.summary, irrelevant_because="No ferries."))
    shown = text(digest(partly, held_back=held_back_from([partly, wholly])))
    assert "• Harbour news: Regatta results · monitor history --change 7" in shown
    assert "• Nature: Seal spotted · monitor history --change 8" in shown
    assert "Regatta" not in text(partly)
    assert "1 headline was held back" in text(partly)

    shown = text(digest(*[change(item("Ferry times"), held_back=("Regatta",) * 30)] * 10))
    assert (shown.count("Regatta"), shown.count("(+24 more)")) == (60, 10)


def test_page_text_and_links_stay_inert():
    markup = '<script>x</script><img src=x>"'
    urls = ("javascript:x", 'https://me:pw@a.example/"><b>', "https://a.example/${KEY}", "http://[")
    told = Told(markup, ChangeUnit("changed", markup, markup + "!", urls), markup * 2, kind="item")
    event = digest(change(told, name=markup, url="${SITE}/x"), failing=(failing(markup, markup),))
    shown = page(event)
    assert not shown.css("script, img, b")
    assert texts(shown, ".headline")[0].startswith(markup)
    assert [node.attributes["href"] for node in shown.css("a")] == [
        "https://a.example/%22%3E%3Cb%3E",
        "https://tides.example/",
    ]


def test_the_language_follows_the_content_unless_it_is_set():
    assert text(chinese_digest()).startswith("订阅简报")
    assert text(chinese_digest(), language="de").startswith("Digest")
    assert text(english_digest(), language="zh-CN").startswith("订阅简报")
    assert text(failing("潮汐表")).startswith("潮汐表 无法检查")


@pytest.mark.parametrize(
    ("zone", "when"),
    [
        ("UTC", "5 Jan 08:00 UTC "),
        ("Asia/Kolkata", "5 Jan 13:30 UTC+5:30 "),
        ("Pacific/Honolulu", "4 Jan 22:00 UTC-10 "),
    ],
)
def test_times_are_in_the_channels_zone(zone, when):
    assert when in text(change(item("x")), zone=zone)


def test_the_way_to_the_whole_change():
    event = change(item("x"))
    assert "monitor history --change 7" in text(event)
    assert "https://m.example/x/changes/7" in text(event, public_url="https://m.example/x/")


@pytest.mark.parametrize(
    ("response", "said"),
    [
        ({"method": "extract"}, "Extract: quoted"),
        ({"method": "mixed"}, "Some points are extracts"),
        ({"method": "extract", "error_message": "budget spent"}, "Cause: budget spent"),
        ({"method": "extract", "status": "error"}, "The model failed, so"),
        ({"method": "mixed", "status": "error"}, "The model failed on a part"),
    ],
)
def test_who_wrote_the_summary_is_said(response, said):
    event = change(item("x"), **response)
    for each in (event, digest(event), digest(event, change(item("y"), name="b"))):
        assert text(each).count(said) == page(each).body.text().count(said) == 1


def test_a_subscription_named_by_its_url_shows_its_title_and_no_password():
    url = "https://me:hunter2@a.example/news"
    event = change(item("x"), name=url, url=url)
    assert "hunter2" not in text(event)
    titled = replace(event, source=Source(url, url, title="Port news"))
    assert compose(envelope(titled)).subject == "Port news: x"


def test_clipping_cuts_no_number_in_half():
    assert clip("It costs $1,490,000 now", 16) == "It costs…"
    assert clip("价格为1490000元", 8) == "价格为…"


@pytest.mark.slow
def test_nothing_overflows_a_phone_and_dark_mode_is_dark():
    executable = shutil.which("chromium")
    if not executable:
        absent("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    long = change(edit("W" * 200, "a" * 300, "b" * 300), name="N" * 80, id=1234567)
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=quiet)
        tab = browser.new_page(viewport={"width": 320, "height": 600}, color_scheme="dark")
        for event in (english_digest(), chinese_digest(), digest(long), long):
            tab.set_content(render_digest_html(envelope(event)))
            assert tab.evaluate("document.documentElement.scrollWidth") == 320
        colour = tab.evaluate("getComputedStyle(document.querySelector('.card')).backgroundColor")
        browser.close()
    assert colour == "rgb(27, 31, 39)"
