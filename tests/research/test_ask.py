import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.domain.changes import ChangeUnit
from monitor.domain.evidence import Evidence
from monitor.research.citations import CheckedAnswer
from tests.research.test_answers import asked, cited
from tests.research.test_search import record
from tests.research.web import hit, record_prices
from tests.support.changes import brief, find, store_change
from tests.support.http import Reply
from tests.support.installation import page
from tests.support.model import Says, api_error

QUESTION = "When did the mooring price change, and to what?"
PIECES = [
    Evidence("Fees", "https://a.example/", "Mooring is $149.", datetime(2026, 1, 6, tzinfo=UTC)),
    Evidence("泊位", "https://b.example/", "泊位费为300元。"),
]


@pytest.fixture
def asking(home, server):
    record_prices(home, server)
    return home


def checked(*parts):
    answer = CheckedAnswer(PIECES, "")
    streamed = "".join(map(answer.feed, parts)) + answer.finish()
    assert streamed == answer.text
    return streamed


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("It is $149 [1][9]. See [0].", "It is $149 [1]. See."),
        ("Both [1, 2, 7] and [1-9].", "Both [1][2] and [1][2]."),
        ("泊位费为300元【2】。另收50元[2]。", "泊位费为300元[2]。"),
        ("It is $99. [2] It is $149. [1] [8]", "It is $149. [1]"),
        ("It is $149 [2].", "It is $149 [2][1]."),
        ("It fell on Jan. 6 [1]. It rose on Jan. 9 [1].", "It fell on Jan. 6 [1]."),
        ("1. It is $149 [1].\n2. Pay at https://evil.example/pay [1].", "1. It is $149 [1].\n"),
    ],
)
def test_an_answer_is_held_to_its_evidence(written, shown):
    assert checked(written) == checked(*written) == shown


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["[", "]", "1", "9", "[9]", "[1]", ". ", "。", "\n", "a", " "])))
def test_no_citation_points_nowhere(parts):
    assert "[9]" not in checked(*parts)


def test_an_edit_that_the_brief_leaves_out_is_found_and_quoted_in_its_place(
    sqlite_installation, server, monitor
):
    sqlite_installation.configure(subscriptions=[{"name": "terms", "url": server.url()}])
    units = [
        ChangeUnit("changed", f"Rule {n} may apply.", f"Rule {n} applies.") for n in range(300)
    ]
    units[200] = ChangeUnit("added", new="Power banks", lead_in="These are prohibited:")
    summary = brief(("Rule 0 applies", [0], "story"), ("299 more", range(1, 300), "rest"))
    with sqlite_installation.runtime() as runtime:
        change_id = store_change(runtime, "terms", units, summary)
        for query in ("power banks", "prohibited", "rule 299"):
            assert find(runtime, query) == [change_id]
    assert "“These are prohibited”: Power banks" in monitor("ask", "What is prohibited?").out


def test_the_answer_streams_and_ends_with_its_references(asking, model, monitor, server):
    model.default = "It fell to $149 on 6 January [1][9]. It will be $99 soon [1]."
    run = monitor("ask", QUESTION)
    url = server.url("/pricing")
    assert run.out == (
        "It fell to $149 on 6 January [1].\n\n"
        f"References\n[1] pricing: Harbour notices (2026-01-06) {url}\n"
    )
    assert "left out" in run.err
    [call] = model.calls
    assert call.body["stream"]
    assert call.prompt.endswith(f"Today is {datetime.now(UTC):%A %F}.\nQuestion: {QUESTION}")
    assert "costs $199. → A month of mooring costs $149." in call.prompt
    assert "scripted" in monitor("usage").out


def test_a_kind_of_change_is_found_though_no_page_names_it(home, server):
    record_prices(home, server, name="berths")
    news = {"name": "news", "url": server.url("/news")}
    home.configure(llm=None, subscriptions=[*home.config["subscriptions"], news])
    for said in ("The crane is idle.", "The crane is at work."):
        server["/news"] = page(said)
        home.check("news")
    cases = {
        "Did any prices go up?": {"berths"},
        "最近有涨价吗？": {"berths"},
        "价格什么时候变的，变成多少？": {"berths"},
        "Any updates on my pages?": {"berths", "news"},
        "最近有什么更新？": {"berths", "news"},
        "What changed on news?": {"news"},
        "What is the price of bananas?": set(),
    }
    with home.runtime() as runtime:
        for question, names in cases.items():
            assert set(cited(asked(runtime, question))) == names, question


def test_the_newest_evidence_stands_nearest_the_question(home, server, web, model, monitor):
    record_prices(home, server, [f"${price}" for price in range(101, 111)])
    web.results = [hit(f"https://a.example/{n}", content=f"Mooring {n}") for n in range(9)]
    [result] = monitor("ask", QUESTION, "--web", "--json").rows
    dates = [one["date"] for one in result["references"]]
    assert dates == [None] * 3 + ["2026-01-11", "2026-01-12", "2026-01-13", "2026-01-14"]
    assert [one["index"] for one in result["references"]] == [1, 2, 3, 4, 5, 6, 7]


def test_without_a_model_the_history_is_quoted(asking, monitor):
    asking.configure(llm=None, search=None)
    [result] = monitor("ask", QUESTION, "--json").rows
    assert result["method"] == "extract"
    assert result["answer"] == (
        "pricing, changed on 6 Jan 2026 09:00 [1]\n"
        "- A month of mooring costs $199. → A month of mooring costs $149."
    )
    assert "search" in monitor("ask", QUESTION, "--web", status=2).err


def test_without_evidence_the_model_is_not_asked(asking, model, monitor):
    assert monitor("ask", "Who won the cup?").out.startswith("Nothing in the history answers this.")
    assert monitor("ask", "谁赢了比赛？").out.startswith("没有")
    assert not model.calls


def test_a_model_that_finds_no_answer_is_not_quoted(asking, model, monitor):
    model.default = "**NOTHING.**"
    [result] = monitor("ask", "Did pricing change anything on dogs?", "--json").rows
    assert result["answer"].startswith("No recorded change answers this.\nSearched: pricing\n")
    assert (result["references"], len(model.calls)) == ([], 1)


@pytest.mark.parametrize("listed", [0, 5000])
def test_filters_narrow_the_evidence(asking, server, monitor, monkeypatch, listed):
    monkeypatch.setattr("monitor.store.repository._MANY", listed)
    record_prices(asking, server, ["$20", "$30"], name="rival")
    asking.configure(llm=None)

    def titles(question, *options):
        [result] = monitor("ask", question, "--json", *options).rows
        return {one["title"].partition(":")[0] for one in result["references"]}

    assert titles("mooring") == titles("What changed?") == {"pricing", "rival"}
    assert titles("mooring", "--since", "2026-01-07") == {"rival"}
    assert titles("mooring", "--subscription", "pricing") == {"pricing"}
    assert titles("mooring", "--since", "1s") == set()
    assert "pricing" in monitor("ask", "x", "--subscription", "pricng", status=2).err
    assert "2026-01-31" in monitor("ask", "x", "--since", "soon", status=2).err


@pytest.mark.parametrize(
    ("reply", "kept", "cause"),
    [
        (Says("It is $149 [1]. It was $19", None), "It is $149 [1].", "broke off"),
        ("Mooring is now at $149 [1]. " * 9, "Mooring is now at $149 [1].", "repeating itself"),
        (api_error(500), "pricing, changed on", "HTTP 500"),
    ],
)
def test_a_failing_model_is_reported(asking, model, monitor, reply, kept, cause):
    model.default = reply
    run = monitor("ask", QUESTION, "--json", status=1)
    assert run.rows[0]["answer"].startswith(kept)
    assert "It was" not in run.out
    assert cause in run.err


def test_a_failing_search_leaves_the_history(asking, web, model, monitor):
    web.server["/search"] = Reply("", 503)
    model.default = "It is $149 [1]."
    run = monitor("ask", QUESTION, "--web", status=1)
    assert run.out.startswith("It is $149 [1].")
    assert "HTTP 503" in run.err


def test_the_question_is_asked_for_only_on_a_terminal(asking, monitor, monkeypatch):
    assert "give the question" in monitor("ask", status=2).err
    assert "empty" in monitor("ask", " ", status=2).err
    assert "2,000" in monitor("ask", "x" * 2001, status=2).err
    from monitor.cli import research

    class Terminal:
        stderr = sys.stderr
        stdin = type("Input", (), {"isatty": lambda: True})

    monkeypatch.setattr(research, "sys", Terminal)
    assert "Nothing in the history" in monitor("ask", stdin=b"cups?\n").out


def test_an_old_change_is_found_under_many_that_share_its_words(installation, server):
    installation.configure(subscriptions=[{"name": "harbour", "url": server.url()}])
    with installation.runtime() as runtime:
        english, chinese, *_ = record(
            runtime,
            "Mooring price: $149",
            "泊位价格调整为300元",
            *["Mooring 泊位", "Price 价格"] * 210,
        )
        for question, wanted in [(QUESTION, english), ("泊位的价格是什么时候变的？", chinese)]:
            assert asked(runtime, question)["references"][0]["change_id"] == wanted
