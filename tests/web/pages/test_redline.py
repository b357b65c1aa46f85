import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html

from monitor.domain.changes import ChangeUnit
from monitor.web.pages.brief import beyond
from monitor.web.pages.redline import cells, folded, redline
from monitor.web.pages.text import labelled
from tests.support.changes import brief, store_change

WORDS = st.lists(st.sampled_from(["the ", "of ", "berth ", "$5", ". ", " | ", "泊", "位"])).map(
    "".join
)


@pytest.fixture
def read(sqlite_installation, server, visit):
    """Stores a change, and gives a function that opens a path and parses the page."""

    def read(units, summary):
        own = {"name": "terms", "url": server.url(), "paused": True}
        sqlite_installation.configure(subscriptions=[own])
        with sqlite_installation.runtime() as runtime:
            store_change(runtime, "terms", units, summary)
        reader = visit()
        return lambda path: html.fromstring(reader.get(path).raise_for_status().text)

    return read


def texts(tree, path):
    return [" ".join(one.text_content().split()) for one in tree.xpath(path)]


@settings(max_examples=60)
@given(WORDS, WORDS)
def test_a_redline_spells_both_texts(old, new):
    runs = redline(old, new).runs
    assert "".join(text for mark, text in runs if mark != "added") == old
    assert "".join(text for mark, text in runs if mark != "removed") == new


def test_edits_read_as_phrases_and_a_rewritten_clause_as_old_and_new():
    start = "If you end this agreement before its term is over, "
    edited = redline(
        f"{start}we repay half of the down payment.", f"{start}you forfeit all of the fees."
    )
    assert edited.runs[1:3] == [
        ("removed", "we repay half of the down payment"),
        ("added", "you forfeit all of the fees"),
    ]
    figures = redline("Pay $5 within 30 days.", "Pay $9 within 14 days.")
    assert [text for mark, text in figures.runs if mark == "added"] == ["$9", "14"]
    rewritten = redline(
        "Any dispute shall be heard by the courts of the county in which the harbour lies.",
        "You and we agree to settle claims by binding arbitration in the city of Rotterdam.",
    )
    assert [one.is_rewritten for one in (edited, figures, rewritten)] == [False, False, True]


@pytest.mark.parametrize("text", ["several words " * 100, "没有空格" * 300, "x" * 900])
@pytest.mark.parametrize("edges", [(True, False), (False, False), (False, True)])
def test_folding_hides_most_of_a_long_run_and_loses_nothing(text, edges):
    start, middle, end = folded(text, *edges)
    assert start + middle + end == text and len(start + end) < 270


def test_cells_get_their_names_only_when_they_line_up():
    row = ChangeUnit("changed", "Acme | | EEA", "Acme | Mail | Ireland", columns=("A", "B", "C"))
    assert cells(row) == [("A", "Acme", "Acme"), ("B", "", "Mail"), ("C", "EEA", "Ireland")]
    assert cells(ChangeUnit("added", new="Acme | Mail | Post | EEA", columns=row.columns)) == []


def test_the_page_has_the_brief_and_then_each_clause_in_its_place(read):
    banned = {"sections": ("Cargo",), "heading": "Safety", "lead_in": "You may not carry:"}
    units = [
        ChangeUnit("added", new="Power banks", **banned),
        ChangeUnit("changed", "Flares", "Flares", moved_from="You may carry:", **banned),
        ChangeUnit(
            "changed", "Acme | EEA", "Acme | Ireland", heading="Vendors", columns=("Name", "Place")
        ),
    ]
    summary = brief(
        ("Power banks and flares are banned", [1, 0], "story"),
        verdict="More cargo is banned.",
        importance="high",
        held_back=("Acme moves to Ireland",),
    )
    page = read(units, summary)("/changes/1")
    assert texts(page, "//*[@class='importance high' or @class='verdict']") == [
        "High",
        "More cargo is banned.",
    ]
    assert texts(page, "//details[@class='held-back'][not(@open)]//li") == ["Acme moves to Ireland"]
    shown = "//h3 | {0}//*[@class='lead-in' or @class='kind'] | {0}//dt | {0}//ins"
    own = "//*[@id='point-1']/details"
    cargo = [
        "Cargo › Safety",
        "You may not carry:",
        "added",
        "Power banks",
        "Moved from “You may carry:”",
    ]
    assert texts(page, own + shown.format(own)) == cargo
    whole = "//*[@id='teachable']"
    assert texts(page, whole + shown.format(whole)) == [
        *cargo,
        "Vendors",
        "changed",
        "Name",
        "Place",
        "Ireland",
    ]


def test_every_point_opens_its_own_units_wherever_they_lie(read):
    units = [ChangeUnit("added", new=f"Rule {n}") for n in range(2500)]
    get = read(
        units,
        brief(
            ("Far apart", [2499, 3, 1200], "story"),
            ("Everywhere", range(10, 2400, 20), "story"),
            *((f"Item {n}", [n], "item") for n in range(2400, 2460)),
        ),
    )
    page = get("/changes/1")
    assert texts(page, "//*[@id='point-1']//ins") == ["Rule 3", "Rule 1200", "Rule 2499"]

    def follow(page, path):
        return get(page.xpath(f"{path}/@href")[0])

    listed = "//*[@id='teachable']//ins"
    assert texts(follow(page, "//*[@id='point-62']//a"), listed) == ["Rule 2459"]
    first = follow(page, "//*[@id='point-2']//a")
    second = follow(first, "//nav[@class='more']/a")
    everywhere = [f"Rule {n}" for n in range(10, 2400, 20)]
    assert texts(first, listed) + texts(second, listed) == everywhere
    assert texts(follow(first, "//a[contains(., 'printing')]"), listed) == everywhere


def test_a_search_leads_to_the_edits_that_match(read):
    units = [ChangeUnit("added", new=f"Rule {n}") for n in range(300)]
    units[150] = ChangeUnit("added", new="Power tools")
    units[250] = ChangeUnit("added", new="Power banks", lead_in="These are prohibited:")
    get = read(units, brief(("Rule 0", [0], "story"), importance="low"))

    def matches(query):
        (path,) = get(f"/?q={query}").xpath("//a[. = 'Show the matches']/@href")
        return texts(get(path), "//*[@id='teachable']//ins")

    assert matches("power prohib") == ["Power banks"]
    assert matches("tools banks") == ["Power tools", "Power banks"]
    assert matches("rule 29") == ["Rule 29"]
    assert len(matches("terms")) == 100, "only its name matches, so nothing is narrowed"


def test_hits_are_marked_and_text_stays_text(read):
    long = "The parties agree to this. " * 20
    units = [
        ChangeUnit("added", new="<b>Fees</b> rise"),
        ChangeUnit("deleted", f"{long}<i>Arbitration</i> is binding. {long}", heading="Disputes"),
        ChangeUnit("changed", f"{long}Cafés. {long}泊位价钱", f"{long}Cafés. {long}泊位价格"),
    ]
    get = read(units, brief(("<b>Fees</b> rise", [0], "story")))

    listed = get("/?q=fee+arbitr")
    assert texts(listed, "//a[@class='headline']/mark") == ["Fees"]
    (excerpt,) = texts(listed, "//*[@class='excerpt']/del")
    assert "this. <i>Arbitration</i> is binding." in excerpt and len(excerpt) < 230
    assert texts(listed, "//*[@class='excerpt']//mark") == ["Arbitration"]
    assert not get("/?q=fees").xpath("//*[@class='excerpt']"), "the headline shows it"
    opened = get("/changes/1?q=fee+cafe+位价格")
    marks = texts(opened, "//*[@id='teachable']//mark")
    assert marks[:2] == ["Fees", "Cafés"] and "".join(marks[2:]).endswith("价格")
    assert not opened.xpath("//label[@class='fold']/following-sibling::span[1]//mark")
    assert "<b>Fees</b> rise" in texts(opened, "//ins")


def test_the_inbox_opens_the_rest_by_its_closing_point(read):
    units = [ChangeUnit("added", new=text) for text in ("Fees", "Typo")]
    get = read(units, brief(("Fees rise", [0], "story"), ("1 more change", [1], "rest")))
    (path,) = get("/").xpath("//a[. = '1 more change']/@href")
    assert texts(get(path), "//*[@id='teachable']//ins") == ["Typo"]


@pytest.mark.parametrize(
    ("text", "headline", "added"),
    [
        ("Fees rise.", "Fees rise", ""),
        ("9 more changes: 5 in “Fees”", "9 more changes", "5 in “Fees”"),
        ("新增：灯浮——东航道", "新增：灯浮", "东航道"),
        ("It costs $5.50 now", "It costs $5", "It costs $5.50 now"),
    ],
)
def test_a_point_does_not_repeat_its_headline(text, headline, added):
    assert beyond(text, headline) == added


def test_a_verdict_that_opens_with_the_first_headline_is_not_echoed_in_the_inbox(read):
    long = "Berth fees are due on the first day of each month, and are never refunded to anyone."
    points = [(long, [0], "story"), ("Fuel is dearer", [0], "story")]
    get = read([ChangeUnit("added", new=long)], brief(*points, verdict=f"{long[:70]}… (and more)"))
    assert texts(get("/"), "//article//li") == ["Fuel is dearer"]


def test_links_to_one_host_are_told_apart():
    urls = ["https://a.test/terms", "javascript:x", "https://www.a.test/legal/fees/"]
    assert [label for _, label in labelled(urls)] == ["a.test", "/fees"]
