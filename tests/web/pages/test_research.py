"""The research page, as a browser without scripts uses it."""

import json
import re

from monitor.web.answers import Answers
from tests.research.web import Web
from tests.support.installation import page
from tests.support.model import ScriptedModel

PASSWORD = "harbour-master"


def test_an_answer_is_kept_until_its_reader_logs_out(visit, server):
    model = ScriptedModel(server, {"Thought": "Easy.", "FinalAnswer": "It is **calm**."})
    reader = visit(llm=model.settings(), web={"password": PASSWORD})
    reader.send_form("/login", password=PASSWORD)
    address = reader.send_form("/research", mode="investigate", q="How is the sea?").url
    again = reader.get(address, headers={"Accept-Language": "zh"})
    assert 'value="How is the sea?"' in again.text and "<strong>calm</strong>" in again.text
    assert "没有查阅到任何来源" in again.text and "Easy" not in again.text
    assert again.headers["Cache-Control"] == "no-store"

    reader.send_form("/logout")
    assert reader.get(address).url.path == "/login"
    reader.send_form("/login", password=PASSWORD)
    gone = reader.get(address).text
    assert "no longer kept" in gone and "How is the sea" not in gone
    assert len(model.calls) == 1


def test_kept_answers_have_a_limit_in_size():
    answers, kept = Answers(), []
    for millions in (4, 4, 4, 11):
        kept.append(answers.begin("login", {}))
        answers.add(kept[-1], ("result", {"answer": "x" * millions * 10**6}))
    assert [bool(answers.get("login", one.id)) for one in kept] == [False, True, True, False]


def test_markdown_is_shown_while_it_comes(visit, sqlite_installation, server, publish):
    sqlite_installation.configure(subscriptions=[{"name": "quay", "url": server.url("/quay")}])
    publish(sqlite_installation, "quay", "A night costs $25.")
    table = "| Kind of stay | Price now |\n|--------------|-----------|\n"
    reply = f"### 3. Prices\n\n{table}| A night | **$25** [1] |\n\n### 4. Again\n\n{table}"
    reader = visit(llm=ScriptedModel(server, reply).settings())
    reader.headers["HX-Request"] = "true"
    lines = reader.send_form("/research", q="What does a night cost?").text.splitlines()
    shown = [json.loads(line).get("html", "") for line in lines]
    assert not re.search(r"[|*]|##", "".join(shown))
    assert sum("<strong>$25</strong>" in html for html in shown) > 1
    assert shown[-1].count("<table>") == 2 and "<h3>3. Prices</h3>" in shown[-1]


def test_quotations_are_not_markdown(visit, sqlite_installation, server, publish):
    sqlite_installation.configure(subscriptions=[{"name": "quay", "url": server.url("/quay")}])
    publish(sqlite_installation, "quay", "A night costs $25** with *any* &lt;boat&gt;.")
    text = visit().send_form("/research", q="What does a night cost?").text
    assert "$25** with *any* &lt;boat&gt;" in text


def test_subscribe_watches_the_page_that_was_shown(visit, start_server):
    web = Web(start_server)
    feed = '<link rel="alternate" type="application/rss+xml" href="/feed">'
    url = web.publish("port", "/fees", "Mooring fees", page("Mooring fees are rising."), feed)
    reader = visit(search=web.settings)
    found = reader.send_form("/research", mode="discover", q="mooring fees")
    assert re.findall(r'name="url" value="(.*?)"', found.text) == [url]
    for name, spelled in (("Bell\a", url), ("Fees", url), ("More", f"{url}/?utm_source=x")):
        assert reader.send_form("/subscriptions/found", url=spelled, name=name).is_success
    assert [one["url"] for one in reader.get("/api/v1/subscriptions").json()["items"]] == [url]
    again = reader.get(found.url).text
    assert 'href="/subscriptions/1"' in again and 'name="url"' not in again
