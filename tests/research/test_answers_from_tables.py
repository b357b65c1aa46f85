"""What `ask` and `facts` make of prices, stock and lists, without a model."""

from contextlib import closing
from datetime import date

import pytest

from monitor.domain.errors import UsageError
from monitor.research import questions
from monitor.research.subject import subject_in
from tests.research.test_answers import asked
from tests.support.clock import FakeClock
from tests.support.http import Server
from tests.support.installation import Installation

PLANS, STOCK = "Plan,Price,Storage", "Product,Price,Availability"
# The first of each is from 5 January. Then a page changes every 30 days, in this order.
VERSIONS = [
    ("nimbus-pricing", [PLANS, "Pro,$20,100 GB", "Team,$45,1 TB", "Solo,$5,1 GB"]),
    ("shop", [STOCK, "Kettle,€49,In stock", "Toaster,€35,In stock"]),
    ("nimbus-pricing", [PLANS, "Pro,$25,100 GB", "Team,$45,1 TB", "Solo,$5,1 GB"]),
    ("nimbus-pricing", [PLANS, "Pro,$25,200 GB", "Team,$45,1 TB", "Solo,$5,1 GB"]),
    ("shop", [STOCK, "Kettle,€49,Sold out", "Toaster,€29,In stock"]),
    ("nimbus-pricing", [PLANS, "Pro,$25,200 GB", "Team,$45,1 TB"]),
]


def table(header, *rows):
    head = "".join(f"<th>{cell}</th>" for cell in header.split(","))
    body = "".join(f"<tr><td>{row.replace(',', '</td><td>')}</td></tr>" for row in rows)
    return f"<main><table><tr>{head}</tr>{body}</table></main>"


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    clock = FakeClock()
    home = Installation(tmp_path_factory.mktemp("tables"), "sqlite:///monitor.db", clock)
    with closing(Server()) as server:
        paths = {"nimbus-pricing": "/1", "shop": "/2"}
        watched = [{"name": name, "url": server.url(path)} for name, path in paths.items()]
        home.configure(subscriptions=[{**watched[0], "tags": ["rivals"]}, watched[1]])
        for number, (name, rows) in enumerate(VERSIONS):
            clock.advance(days=30 * (number > 1))
            server[paths[name]] = table(*rows)
            home.check(name)
    with home.runtime() as runtime:
        yield runtime


def quoted(runtime, question):
    lines = asked(runtime, question)["answer"].splitlines()
    return [line[2:] for line in lines if line.startswith("- ")]


def test_only_the_row_column_and_direction_that_were_asked_for_answer(runtime):
    rise, fall = "Pro › Price: $20 → $25", "Toaster › Price: €35 → €29"
    for question, wanted in {
        "When did the Pro plan price go up?": [rise],
        "Did the Pro or Team price change?": [rise],
        "Any price increases this year?": [rise],
        "What got cheaper?": [fall],
        "My cousin keeps nagging, did the toaster price change?": [fall],
        "did the team plan price change": [],
        "Did the Pro price change in March?": [],
        "Is the blender in stock?": [],
        "茶涨价了吗": [],
        "🙂": [],
    }.items():
        assert quoted(runtime, question) == wanted, question
    [removed] = quoted(runtime, "What was removed?")
    assert "Solo" in removed


def test_what_holds_is_answered_from_the_page_first(runtime):
    for question, said in {
        "Is the kettle available?": "Product: Kettle | Price: €49 | Availability: Sold out",
        "Was the kettle in stock on 1 March?": "Availability: In stock",
        "How much did Pro cost in January?": "Price: $20",
        "Does Nimbus have a Team plan?": "Plan: Team",
    }.items():
        assert said in quoted(runtime, question)[0], question
    assert "Toaster" not in asked(runtime, "What is sold out?")["answer"]
    answer = asked(runtime, "Has Nimbus got a Team plan?")["answer"]
    assert answer.startswith("This is what the pages say.")
    assert "\nnimbus-pricing, as captured on 5 May 2026 [1]\n" in answer
    assert "no capture that early" in asked(runtime, "What was the Team price in 2024?")["answer"]


def test_pages_are_chosen_by_tag_or_address(runtime):
    def names(question):
        return {one["title"].partition(":")[0] for one in asked(runtime, question)["references"]}

    assert names("Any changes tagged rivals?") == names("rivals 标签有变化吗") == {"nimbus-pricing"}
    assert names(f"What changed at {runtime.catalog.entries['shop'].url}?") == {"shop"}
    assert "nimbus-pricing" in names("Did anything other than the shop change?")


def test_a_period_that_ends_before_since_is_refused(runtime):
    with pytest.raises(UsageError, match="before `since`"):
        questions.ask(runtime, "What changed in February?", since=date(2026, 4, 1))


def test_a_name_is_not_part_of_another_and_a_character_not_a_word_of_its_own():
    [term] = subject_in("vendor7").terms
    assert (term.names("vendor7-terms"), term.names("vendor70-terms")) == (1, 0)
    assert "added" not in subject_in("维新路停车").hints


def test_facts_read_markdown_tables_and_wrapped_lines(runtime, tmp_path):
    file = tmp_path / "handbook.md"
    file.write_text(
        "| Item | Limit |\n|---|---|\n| Hotel | $150 |\n| Meals | $40 |\n\n"
        "Either side may end the contract with\n**three months** of written notice.\n"
    )
    for query, fact in {
        "hotel limit": "Item: Hotel | Limit: $150",
        "notice period": "Either side may end the contract with three months of written notice.",
    }.items():
        *_, (_, result) = questions.facts(runtime, query, [str(file)], trusted=True)
        assert [one["extracted_info"] for one in result["result"]] == [fact]
