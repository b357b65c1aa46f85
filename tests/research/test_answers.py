"""What `ask` and `facts` make of one history, without a model."""

from contextlib import closing
from datetime import UTC, datetime

import pytest

from monitor.research import questions
from tests.support.clock import FakeClock
from tests.support.http import Server
from tests.support.installation import Installation

FILLER = (
    "subject to the rules of the harbour, the orders of its master, the state of the tide, " * 6
)
START = {
    "acme-terms": {
        "Refunds": "You can have a refund within 30 days.",
        "Disputes": "Disputes go to the courts of Dublin.",
        "Berths": f"A berth may be used, {FILLER}by vessels of up to 12 metres, {FILLER}all year.",
        "Lockers": "Lockers are free for members.",
    },
    "acme-privacy-policy": {"Retention": "We keep your data for 2 years."},
    "globex": {"Refunds": "There are no refunds on tickets.", "Cafe": "Coffee is $3."},
    "港务": {"泊位": "泊位费每月300元。", "停车": "访客可以免费停车两小时。"},
}
# In Shanghai, eight hours later. The questions are put on Thursday 17 December.
EDITS = [
    ("2026-03-20 02:00", "acme-terms", "Refunds", "You can have a refund within 14 days."),
    ("2026-11-10 02:00", "acme-terms", "Lockers", None),
    ("2026-11-30 17:00", "globex", "Cafe", "Coffee is $4."),
    ("2026-12-08 02:00", "acme-terms", "Berths", START["acme-terms"]["Berths"].replace("12", "9")),
    ("2026-12-15 17:00", "港务", "泊位", "泊位费每月350元。"),
    ("2026-12-16 17:00", "acme-terms", "Refunds", "You can have a refund within 7 days."),
]


def asked(runtime, question, **options):
    *_, (_, result) = questions.ask(runtime, question, **options)
    return result


def cited(result):
    return [one["title"].partition(":")[0] for one in result["references"] if one["change_id"]]


def html(name, sections):
    body = "".join(f"<h2>{title}</h2><p>{text}</p>" for title, text in sections.items() if text)
    return f"<html><head><title>{name}</title></head><body><main>{body}</main></body></html>"


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    clock, pages = FakeClock(), {name: dict(own) for name, own in START.items()}
    home = Installation(tmp_path_factory.mktemp("answers"), "sqlite:///monitor.db", clock)
    with closing(Server()) as server:
        paths = {name: f"/{number}" for number, name in enumerate(pages)}
        watched = [{"name": name, "url": server.url(path)} for name, path in paths.items()]
        home.configure(timezone="Asia/Shanghai", subscriptions=watched)
        for name, path in paths.items():
            server[path] = html(name, pages[name])
        home.check()
        for time, name, section, text in EDITS:
            clock.sleep((datetime.fromisoformat(f"{time}Z") - clock.now()).total_seconds())
            pages[name][section] = text
            server[paths[name]] = html(name, pages[name])
            assert home.check(name)[name]["status"] == "changed"
    clock.sleep((datetime(2026, 12, 17, 7, tzinfo=UTC) - clock.now()).total_seconds())
    with home.runtime() as runtime:
        yield runtime


def test_a_period_is_the_readers_and_is_shown(runtime):
    days = {
        "What changed today?": ["2026-12-17"],
        "Anything new yesterday?": ["2026-12-16"],
        "昨天有什么变化？": ["2026-12-16"],
        "What changed this week?": ["2026-12-16", "2026-12-17"],
        "What changed in November?": ["2026-11-10"],
        "Did Acme change its refunds in March?": ["2026-03-20"],
        "Acme 上周改了什么": ["2026-12-08"],
    }
    for question, wanted in days.items():
        references = asked(runtime, question)["references"]
        assert sorted(one["date"] for one in references) == wanted, question
    result = asked(runtime, "Did globex change in November?")
    assert result["answer"] == (
        "Period: 1 Nov 2026 to 30 Nov 2026 (Asia/Shanghai)\n\n"
        "No change was recorded.\nSearched: globex"
    )
    assert result["period"]["since"] == "2026-11-01T00:00:00+08:00"


def test_no_other_subject_or_page_answers(runtime):
    for question in [
        "Did Initech change its refund policy?",
        "did initech change refunds",
        "Has Initech's privacy policy changed?",
        "淘宝的退款规则改了吗？",
        "Did Globex change its refunds?",
        "Did Acme change anything about disputes?",
        "Did Acme's privacy policy change?",
        "Any refund changes last week?",
        "Did the price of tea go up?",
        "停车的规定变了吗？",
    ]:
        result = asked(runtime, question)
        assert result["references"] == [] and "[" not in result["answer"], question


def test_a_subject_is_found_in_other_words_and_the_latest_comes_first(runtime):
    for question in ["Has getting my money back changed at Acme?", "Acme 的退款期限变了吗？"]:
        references = asked(runtime, question)["references"]
        assert [one["date"] for one in references] == ["2026-12-17", "2026-03-20"], question
    assert "$3. → Coffee is $4." in asked(runtime, "Did coffee get more expensive?")["answer"]
    assert cited(asked(runtime, "泊位涨价了吗")) == ["港务"]


def test_a_name_after_to_or_about_may_still_be_the_pages_owner(runtime):
    for question in ["Any changes to Globex?", "Did anything happen to Globex's prices?"]:
        assert cited(asked(runtime, question)) == ["globex"], question


def test_a_question_can_leave_pages_out(runtime):
    for question in ["What changed this week, other than Acme?", "除了 Acme，这周还有什么变化？"]:
        assert cited(asked(runtime, question)) == ["港务"], question


def test_a_quotation_keeps_the_words_that_changed(runtime):
    answer = asked(runtime, "What changed about berths?")["answer"]
    assert "12 metres" in answer and "9 metres" in answer and len(answer) < 700


def test_the_archive_tells_what_a_page_said(runtime):
    for question, said in {
        "What did Acme's terms say about refunds in February?": "within 30 days",
        "What was the refund period at Acme in June?": "within 14 days",
        "What does Acme say about refunds?": "within 7 days",
        "What did Acme say about lockers in October?": "Lockers are free",
        "11月的时候泊位费是多少？": "300元",
    }.items():
        result = asked(runtime, question)
        assert said in result["answer"].split("\n- ")[1], question
        assert result["references"][0]["snapshot_id"]
    answer = asked(runtime, "What did it say in February?", subscription="globex")["answer"]
    assert "as captured on 5 Jan 2026" in answer and "Coffee is $3." in answer
    answer = asked(runtime, "What did globex say about refunds in 2024?")["answer"]
    assert "no capture that early" in answer and "tickets" not in answer


def test_facts_are_what_holds_now_or_at_the_time(runtime):
    def facts(query):
        events = questions.facts(runtime, query, [], trusted=False)
        return [data["extracted_info"] for kind, data in events if kind == "item"]

    assert facts("Acme refund period") == ["You can have a refund within 7 days."]
    assert facts("lockers") == []
    assert facts("lockers in October") == ["Lockers are free for members."]
