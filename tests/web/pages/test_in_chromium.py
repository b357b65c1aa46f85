"""The pages as people use them."""

import html
import json
import threading

import pytest

from monitor.domain.changes import ChangeUnit
from monitor.manage.reviews import edit_review
from tests.support.changes import brief, store_change
from tests.support.http import Reply
from tests.support.installation import page
from tests.support.model import ScriptedModel

PAYLOAD = (
    "\"'></textarea></title></template><script>pwned=1</script><img src=x onerror=pwned=1>"
    "<b id=pwned hx-get=/pwned hx-trigger=load>{{7*191}}"
)


def notices(boats, price, visitors):
    return (
        "<title>Harbour</title><main><h1>Harbour notices</h1>"
        f"<p>Boats in port: {boats}</p><p>A night costs ${price}.</p>"
        f'<p class="guests">We have had {visitors} guests.</p></main>'
        f"<aside><p>Wind force {visitors}</p></aside>"
    )


def test_from_an_empty_installation_to_a_taught_subscription(serve, server, tab, expect):
    def check(*edition):
        server["/"] = notices(*edition)
        tab.goto(f"{url}/subscriptions/1?noise=1")
        count = tab.locator(".moment").count()
        tab.get_by_role("button", name="Check now").click()
        expect(tab.locator(".moment")).to_have_count(count + 1)

    server["/"] = notices(12, 19, 1)
    url = serve(web={"password": "correct horse"})
    tab.goto(url)
    tab.get_by_label("Password").fill("correct horse")
    tab.keyboard.press("Enter")
    tab.get_by_label("Address", exact=True).fill(server.url("/"))
    tab.keyboard.press("Enter")
    tab.locator(".areas").get_by_text("A night costs $19.").click()
    tab.get_by_role("region", name="p.guests").get_by_label("Leave out").check()
    tab.get_by_role("button", name="Subscribe").click()
    expect(tab.locator(".settings code")).to_contain_text(["area:main", "area:p.guests"])
    expect(tab.get_by_text("First look")).to_be_visible()

    check(15, 25, 2)
    tab.keyboard.type("gi")
    expect(tab.locator("#unread")).to_have_text("1")
    expect(tab.locator(".story")).to_contain_text("$25")
    tab.wait_for_load_state()
    tab.keyboard.type("jm")
    expect(tab.locator("#unread")).to_be_empty()
    tab.keyboard.type("m")
    expect(tab.locator("#unread")).to_have_text("1")
    tab.keyboard.type("o")
    expect(tab.locator("#teachable del")).to_have_text(["12", "$19"])
    expect(tab.locator("#teachable ins")).to_have_text(["15", "$25"])
    expect(tab.locator("#unread")).to_be_empty()
    tab.keyboard.type("s")
    expect(tab.locator("#teachable .split p").first).to_have_text("Boats in port: 12")
    tab.locator("#teachable .unit", has_text="Boats").get_by_role(
        "button", name="This was noise"
    ).click()
    expect(tab.get_by_role("button", name="Undo")).to_be_focused()
    tab.locator(".points li", has_text="$25").get_by_text("difference").click()
    expect(tab.locator(".points ins:visible")).to_contain_text(["$25"])

    check(9, 25, 3)
    tab.get_by_text("1 ignored").click()
    expect(tab.locator(".unit .kind")).to_have_text("marked as noise")
    tab.get_by_role("button", name="Always report this").click()
    expect(tab.get_by_text("Will be reported")).to_be_visible()
    tab.get_by_role("button", name="Log out").click()
    expect(tab.get_by_label("Password")).to_be_visible()


@pytest.mark.slow
def test_a_link_to_a_point_opens_its_redline(
    serve, sqlite_installation, server, chromium, tab, expect
):
    sqlite_installation.configure(
        subscriptions=[{"name": "quay", "url": server.url(), "paused": True}]
    )
    clause = "Boats must be insured. " * 20 + "Masts are unstepped. " + "Dogs are leashed. " * 20
    units = [ChangeUnit("changed", f"{clause}Pay $19.", f"{clause}Pay $25.")]
    with sqlite_installation.runtime() as runtime:
        store_change(runtime, "quay", units, brief(*[("Fees rise", [0], "story")] * 9))
    url = f"{serve()}/changes/1"
    tab.goto(f"{url}#point-2")
    expect(tab.locator("#point-2 ins")).to_be_in_viewport()
    tab.locator("#point-2").focus()
    tab.keyboard.type("jo")
    expect(tab.locator("#point-3 ins")).to_be_visible()

    with chromium.new_context(java_script_enabled=False) as context:
        plain = context.new_page()
        plain.goto(f"{url}#point-9")
        plain.locator("#point-9 .behind").click()
        assert "Masts" not in plain.inner_text("#teachable")
        plain.locator("#teachable .fold").click()
        assert "Masts" in plain.inner_text("#teachable")
    tab.emulate_media(media="print")
    printed = tab.inner_text("#teachable")
    assert "Masts" in printed and "This was noise" not in printed


@pytest.mark.slow
def test_back_shows_the_answer_again(serve, sqlite_installation, server, publish, tab, expect):
    def is_shown(question, answer):
        expect(tab.locator(".answer strong")).to_have_text(answer)
        expect(tab.get_by_role("searchbox")).to_have_value(question)

    sqlite_installation.configure(subscriptions=[{"name": "quay", "url": server.url("/quay")}])
    for price in (19, 25):
        publish(sqlite_installation, "quay", f"A night costs ${price}.")
    model = ScriptedModel(server)
    asked = [("What did a night cost?", "$19"), ("What does a night cost?", "$25")]
    tab.goto(f"{serve(llm=model.settings())}/research")
    for question, answer in asked:
        model.script(f"A night: **{answer}** [1][2].")
        tab.get_by_role("searchbox").fill(question)
        tab.keyboard.press("Enter")
        is_shown(question, answer)
    tab.locator("#findings a[href^='/changes/']").first.click()
    tab.wait_for_url("**/changes/*")
    tab.go_back()
    is_shown(*asked[1])
    tab.go_back()
    is_shown(*asked[0])
    tab.reload()
    is_shown(*asked[0])
    assert len(model.calls) == 2


@pytest.mark.slow
def test_an_answer_is_shown_as_it_comes(serve, sqlite_installation, server, publish, tab, expect):
    sqlite_installation.configure(subscriptions=[{"name": "quay", "url": server.url("/quay")}])
    for price in (19, 25):
        publish(sqlite_installation, "quay", f"A night costs ${price}.")
    may_answer = threading.Event()
    model = ScriptedModel(server, lambda call: may_answer.wait(60) and "A night costs $25 [1].")
    tab.goto(f"{serve(llm=model.settings())}/research")
    tab.get_by_role("searchbox").fill("What does a night cost?")
    tab.keyboard.press("Enter")
    expect(tab.locator(".progress").last).to_be_visible()
    may_answer.set()
    expect(tab.locator("#findings")).to_have_attribute("aria-busy", "false")
    expect(tab.locator(".answer")).to_have_text("A night costs $25 [1].")
    expect(tab.locator("#source-1")).to_contain_text("quay")

    search = {"tool": "search_history", "parameters": {"query": "night"}}
    model.script(
        {"Thought": f"Look it up. {PAYLOAD}", "Action": [search, {"tool": PAYLOAD}]},
        {"Thought": "Found.", "FinalAnswer": "A night costs $25 [1]."},
    )
    tab.get_by_role("link", name="Investigate").click()
    tab.get_by_role("searchbox").fill("What does a night cost?")
    tab.get_by_role("button", name="Investigate").click()
    expect(tab.locator(".answer")).to_have_text("A night costs $25 [1].")
    expect(tab.locator(".step")).to_have_count(1)
    expect(tab.locator("#findings")).not_to_contain_text("Look it up")
    found = tab.locator(".step", has_text="Searching the history for “night”").locator("blockquote")
    expect(found.first.locator(".name")).to_contain_text("quay")
    expect(found.first.locator("p")).to_contain_text("$25")
    assert tab.evaluate("typeof pwned") == "undefined"


@pytest.mark.slow
def test_script_payloads_stay_text_in_every_view(
    serve, sqlite_installation, server, tab, expect, not_soon
):
    def hostile(edition):
        text = html.escape(PAYLOAD)
        offer = {"@type": "Offer", "price": edition + 1, "priceCurrency": "EUR"}
        product = json.dumps({"@type": "Product", "name": PAYLOAD, "offers": offer})
        product = product.replace("<", r"\u003c")
        return page(
            f"harbour {text} costs ${edition}",
            f"<span>{text}</span> <span>{edition + 2} minutes ago</span>",
            f'<a href="javascript:pwned={edition}">harbour rules {edition}</a>',
            f'<a href="/{edition}{text}">harbour map {edition}</a>',
            f'<span class="{text}" onclick="pwned=1">harbour</span><script>pwned=1</script>',
            f'<script type="application/ld+json">{product}</script>',
        ).replace("Harbour notices", text)

    def is_inert():
        assert tab.evaluate("typeof pwned") == "undefined", tab.url
        assert tab.locator("#pwned, img[src=x], [onclick], body script").count() == 0, tab.url
        assert "1337" not in tab.inner_text("main"), tab.url
        assert "<script>pwned=1" in "".join(tab.locator("main, .card").all_inner_texts()), tab.url
        links = tab.locator("a").evaluate_all("links => links.map(link => link.protocol)")
        assert set(links) == {"http:"}, tab.url

    server["/hook"] = Reply(PAYLOAD, 410)
    server["/search"] = {
        "results": [{"url": server.url("/?new"), "title": PAYLOAD, "content": PAYLOAD}]
    }
    hook = {"type": "webhook", "url": server.url("/hook")}
    sqlite_installation.configure(
        channels={"ops": hook, "morning": {**hook, "digest": not_soon}},
        subscriptions=[{"name": PAYLOAD, "url": server.url("/"), "tags": [PAYLOAD]}],
    )
    for edition in (0, 1):
        server["/"] = hostile(edition)
        sqlite_installation.check()
    url = serve(search={"provider": "searxng", "url": server.origin})
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto(f"{url}/changes/1")
    tab.get_by_role("button", name="All of this was noise").click()
    expect(tab.locator("#noise-all")).to_have_text("Undo")
    for path in (
        *("/", "/?q=harbour", "/changes/1?show=ignored", "/checks/2", "/subscriptions"),
        *("/subscriptions/1", "/subscriptions/1/compare?old=1&new=2", "/deliveries", "/digest"),
        *("/subscriptions/1/archive", "/subscriptions/1/versions"),
    ):
        tab.goto(url + path)
        is_inert()
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
    tab.goto(f"{url}/add?url={server.url('/')}")
    tab.get_by_role("button", name="Preview").click()
    expect(tab.locator(".areas")).to_be_visible()
    is_inert()
    for mode in ("ask", "facts", "discover"):
        tab.goto(f"{url}/research?mode={mode}")
        tab.get_by_role("searchbox").fill("harbour costs")
        tab.keyboard.press("Enter")
        expect(tab.locator("#findings")).to_have_attribute("aria-busy", "false")
        is_inert()
    tab.get_by_role("button", name="Subscribe").click()
    expect(tab.get_by_role("link", name="Subscribed")).to_be_visible()


@pytest.mark.slow
def test_a_change_is_reviewed_by_keyboard(serve, sqlite_installation, server, tab, expect):
    sqlite_installation.configure(
        subscriptions=[{"name": "quay", "url": server.url(), "paused": True}]
    )
    with sqlite_installation.runtime() as runtime:
        said = brief(("The quay is shut.", [0], "story"))
        store_change(runtime, "quay", [ChangeUnit("added", new="The quay is shut.")], said)
        tab.goto(f"{serve()}/changes/1")
        tab.keyboard.press("f")
        expect(tab.locator(".standing")).to_contain_text("Flagged")
        edit_review(runtime, 1, {"owner": "Legal"})
    tab.keyboard.press("c")
    tab.keyboard.insert_text(PAYLOAD)
    for name, problem in [("x" * 101, "100 characters"), ("法务部", "Someone else")]:
        tab.get_by_label("Your name").fill(name)
        tab.keyboard.press("Enter")
        expect(tab.locator("#review [role=alert]")).to_contain_text(problem)
        expect(tab.locator("#review-note")).to_have_value(PAYLOAD)
    for key in ("Escape", "r", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator(".standing")).to_contain_text("Reviewed by 法务部 on")
    expect(tab.locator(".remark")).to_have_text(PAYLOAD)

    tab.goto(tab.url.replace("changes/1", "?flagged=1&reviewed=yes&since=7d"))
    expect(tab.locator(".story .reviewed")).to_have_text("✓ 法务部")
    with tab.expect_download() as download:
        tab.get_by_role("button", name="CSV").click()
    assert "法务部" in download.value.path().read_text("utf-8")


def test_a_retried_row_shows_its_outcome(tab, expect, serve, sqlite_installation, server, publish):
    server["/hook"] = Reply("", 410)
    sqlite_installation.configure(
        channels={"ops": {"type": "webhook", "url": server.url("/hook")}},
        subscriptions=[{"name": "quay", "url": server.url("/quay")}],
    )
    for price in (19, 25):
        publish(sqlite_installation, "quay", f"A night costs ${price}.")
    tab.goto(f"{serve()}/deliveries?state=failed")
    expect(tab.locator("#troubles")).to_contain_text("Messages to ops are not getting through.")
    server["/hook"] = "ok"
    tab.get_by_role("button", name="Retry", exact=True).press("Enter")
    expect(tab.locator("#delivery-1 .state")).to_have_text("sent")
    expect(tab.locator("#delivery-1 .fate")).to_be_focused()
    expect(tab.locator("#troubles aside")).to_have_count(0)
