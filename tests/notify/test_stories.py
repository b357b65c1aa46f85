from pathlib import Path

import pytest

from monitor.domain.changes import ChangeUnit
from tests.notify.events import Told, change, digest, edit, item, rest
from tests.notify.test_digest import page, text, texts

LINES = Path(__file__).with_name("pairs.txt").read_text("utf-8").splitlines()
CLAUSE = "You may end this agreement at any time by giving {} written notice to the harbour office."
TRAINING = "我们可能会将您输入的内容用于{}。"


def pairs(mark):
    return [line[2:].split(" | ") for line in LINES if line.startswith(mark)]


def told_by_two(first, second, links=("https://a.example/1", "https://b.example/2")):
    return digest(change(item(first, links[0]), name="A"), change(item(second, links[1]), name="B"))


def is_one_story(event):
    return len(page(event).css(".point")) == 1


def edited_on_two_pages(*edits):
    return digest(
        *(
            change(edit(f"The writer's words for page {n}", old, new), name=f"Page {n}", id=n)
            for n, (old, new) in enumerate(edits, 1)
        )
    )


def test_most_rewordings_are_one_story():
    same = pairs("=")
    assert sum(is_one_story(told_by_two(*pair)) for pair in same) >= 0.6 * len(same)


def test_no_two_stories_are_joined():
    assert [pair for pair in pairs("!") if is_one_story(told_by_two(*pair))] == []


def test_a_headline_in_other_words_stays_in_sight():
    first, second = "Drayton opens battery plant in Ohio", "Fire at Drayton battery plant in Ohio"
    event = told_by_two(first, second)
    assert f"Similar in B: {second}" in text(event)
    assert texts(page(event), ".also") == [f"Similar in B: {second}"]
    assert texts(page(told_by_two(first, first.upper())), ".also") == ["Also in: B"]


def test_one_article_is_one_story_but_a_front_page_is_none():
    links = ("https://a.example/1", "http://m.a.example/1/?utm_source=b")
    assert is_one_story(told_by_two("Fees", "Dues", links))
    assert not is_one_story(told_by_two("Fees", "Dues", ("https://a.example/",) * 2))


def test_a_story_from_very_many_sources_keeps_every_link():
    title, urls = "Oslo raises port fees by 5%", [f"https://s{n}.example/a" for n in range(50)]
    shown = page(digest(*(change(item(title, url), name=url[8:]) for url in urls)))
    assert len(shown.css(".point")) == 3
    assert [node.attributes["href"] for node in shown.css(".point a")] == urls


def test_one_headline_over_other_dates_is_two_stories():
    title = "Planned maintenance of the booking system"
    first = change(item(title, "https://a.example/1", "On 3 March."), name="A")
    second = change(item(title, "https://b.example/1", "On 9 April."), name="B")
    assert not is_one_story(digest(first, second))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (CLAUSE.format("30 days’"), CLAUSE.format("60 days’")),
        (TRAINING.format("改进服务"), TRAINING.format("改进服务和训练模型")),
        (CLAUSE.format("30 days’"), ""),
    ],
)
def test_the_same_edit_on_two_pages_appears_once_with_both_redlines(old, new):
    event = edited_on_two_pages((old, new), (f"Guests pay too. {old}", f"Guests pay too. {new}"))
    shown = page(event, public_url="https://m.example")
    assert [node.attributes["href"] for node in shown.css(".point a")] == [
        f"https://m.example/changes/{n}#point-1" for n in (1, 2)
    ]
    assert texts(shown, ".also") == ["Also in: Page 2"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("30 days’", "90 days’"),
        ("14 days’", "60 days’"),
        ("60 days’", "30 days’"),
        ("30 days’", "60 business days’"),
        ("30 days’", "not 60 days’"),
    ],
)
def test_another_edit_to_the_same_clause_stays_apart(old, new):
    first = CLAUSE.format("30 days’"), CLAUSE.format("60 days’")
    assert not is_one_story(edited_on_two_pages(first, (CLAUSE.format(old), CLAUSE.format(new))))


def test_a_page_whose_story_is_told_elsewhere_keeps_its_warning_and_its_count():
    point = edit("Notice doubles", CLAUSE.format("30 days’"), CLAUSE.format("60 days’"))
    other = change(point, rest(), name="B", id=8, notices=("items_may_be_missed",))
    shown = text(digest(change(point, name="A"), other, change(item("x"), name="C")))
    assert shown.count("Notice doubles") == 1
    assert "1 more change · monitor history --change 8" in shown
    assert "B: Items may have been missed" in shown


@pytest.mark.parametrize(("other", "is_one"), [("You may:", True), ("You must not:", False)])
def test_one_line_under_another_lead_in_stays_apart(other, is_one):
    line = "moor a boat at the fuel berth overnight"
    pages = (
        change(Told(f"{n}", ChangeUnit("added", new=line, lead_in=lead_in)), name=f"Page {n}", id=n)
        for n, lead_in in enumerate(["You may:", other], 1)
    )
    assert is_one_story(digest(*pages)) == is_one
