"""What a difference's place says of it at first sight: Changed, doubtful or noise."""

# ruff: noqa: E501 - one case a line
import pytest

from tests.content.pages import answers, history, judge, kinds, page

TEXT = (
    "<p>Every boat must be insured for as long as it stays in the harbour or on its slipway.</p>"
    * 9
)
MENU = "".join(
    f"<div><a href='/{name}'>{name}</a></div>" for name in ("Home", "Fees", "Tides", "Jobs", "Help")
)
STORY = "<li><a href='/n/1'>Nowy dźwig stanął wczoraj w porcie</a> <span>@</span></li>"
PLACES = {
    "main": page("@"),
    "header": page("", before="<header>@</header>"),
    "aside": page("", after="<aside>@</aside>"),
    "footer": page("", after="<footer><a href='/'>Home</a>@</footer>"),
    # No element of these says what it holds.
    "above": f"<title>Rules - Port</title><div>@</div><div><div>Rules</div>{TEXT}</div>",
    "after": f"<div><h1>Rules</h1>{TEXT}</div><div>@</div><div>{MENU}<p>© Port</p></div>",
    "below": f"<div><h1>Rules</h1>{TEXT}</div><div>{MENU}@<p>© Port</p></div>",
}


@pytest.mark.parametrize(
    ("place", "template", "old", "new", "expected"),
    [
        ("footer", "<p>Frakt @ kr</p>", "49", "99", "C"),
        ("footer", "<p>APR @%</p>", "19.9", "29.9", "C"),
        ("footer", "<p>@</p>", "All systems operational", "Major outage", "C"),
        ("footer", "<p><a href='/status'>@</a></p>", "Wszystko działa", "Poważna awaria", "d"),
        ("footer", "<p>Call 01482 @</p>", "300 300", "300 301", "d"),
        ("footer", "@", "", "<p><a href='/jobs'>Jobs</a></p>", "n"),
        ("header", "<p>@ <a href='/join'>Sign up</a></p>", "Winter offer ends soon!", "Try our new planner.", "d"),
        ("header", "@", "", "<p>The harbour is closed by ice. <a href='/ice'>More</a></p>", "C"),
        ("aside", "<ul><li><a href='/a'>Tides</a></li>@</ul>", "", "<li><a href='/b'>Winter rules</a></li>", "C"),
        ("aside", "<ul><li><a href='/a'>Tides</a> (@)</li></ul>", "12", "13", "d"),
        ("above", "<a href='/@'>Try the @ today, at no cost to you</a>", "planner", "radio", "d"),
        ("above", "<div class=bar><p>@</p><a href='/go'>See it in action today and tomorrow</a></div>", "We raised money.", "See how work happens.", "d"),
        ("header", "<a href='/a'>Fees</a>@<div><a href='/b'>Help</a></div>", "", "<div>Sign in</div>", "n"),
        ("above", "<p>@</p>", "Biuro jest dziś czynne", "Biuro jest dziś nieczynne", "C"),
        ("after", "@", "", "<p>Fully booked</p>", "C"),
        ("after", "@", "", "<a href='/apply'>Apply now</a>", "C"),
        ("after", "<h2>Vendors</h2><ul><li><a href='/a'>Ace</a></li><li><a href='/b'>Bay</a></li><li><a href='/@'>@</a></li></ul>", "Cove", "Dune", "C"),
        ("main", "@", "", "<p>Ładowanie…</p>", "d"),
        ("main", "<p>12 January 2027, @ local time</p>", "18:00", "20:45", "C"),
        ("main", "<ul><li>@ queries/second</li></ul>", "100", "20", "C"),
        ("main", "<p>Ask us to erase it in some cases, like (@) when it is no longer needed.</p>", "1", "8", "C"),
        ("main", "<h3>@ Comments</h3>", "12", "17", "d"),
        ("main", "<p>发布日期：2026-12-01 责任编辑：李四 浏览量：@</p>", "1212", "1217", "n"),
        ("after", "<div class=footer><p>Sailing course</p>@</div>", "", "<p>Fully booked</p>", "d"),
        ("main", "<div class=cookie-card><p>Oat cookies. @</p><button>OK</button></div>", "With milk.", "With nuts.", "C"),
        ("below", "@", "", "<div><a href='/press'>Press</a></div>", "n"),
        ("main", "<table><tr><td>Physiotherapy</td><td>@ visits</td></tr></table>", "12", "6", "C"),
        ("main", "<table><tr><td>Physiotherapy</td><td>@ visits</td></tr></table>", "6", "12", "C"),
        ("main", "<h3>Physiotherapy</h3><p>@ visits</p>", "6", "12", "C"),
        ("main", f"<ul>{STORY}</ul>", "112 odsłon", "187 odsłon", "d"),
        ("main", f"<ul>{STORY}</ul>", "Gordon House, Barrow Street, Dublin 4, Ireland", "Gordon House, Barrow Street, Dublin 11, Ireland", "C"),
        ("main", f"<ul>{STORY}</ul>", "5 miejsc", "2 miejsca", "C"),
        ("main", f"<ul>{STORY}</ul>", "4900:-", "5125:-", "C"),
        ("main", f"<ul>{STORY}</ul>", "3 hours ago", "Anna Nowak", "d"),
        ("main", "<div style='display:none'><p>Zapisy: @</p></div>", "zamknięte", "otwarte", "d"),
        ("main", "<p><a href='https://@.harbour.example/n/1'>Tides</a></p>", "web1", "web2", "d"),
        ("main", "<p><a href='https://www.@.example/n/1'>Tides</a></p>", "harbour", "casino", "C"),
        ("main", "<h2>More from our range</h2><ul><li><a href='/1'>Rope</a></li><li><a href='/2'>Hook</a></li>@</ul>", "", "<li><a href='/3'>Cable</a></li>", "d"),
    ],
)  # fmt: skip
def test_at_first_sight(place, template, old, new, expected):
    bodies = (PLACES[place].replace("@", template.replace("@", text)) for text in (old, new))
    assert answers(history(*bodies)) == expected


def test_a_site_s_name_in_its_masthead_is_not_the_page_s_title():
    bodies = (
        f"<header><h1>Port</h1></header>{'<p>The official source</p>' * (n % 2)}<h1>Rules</h1>{TEXT}"
        for n in range(5)
    )
    assert answers(history(*bodies)) == "CCdd"


def test_a_keyword_outranks_a_guess():
    old, new = (
        page("", before=f"<header>{text} <a href='/a'>More</a></header>")
        for text in ("Try it.", "Dredging starts.")
    )
    assert [
        answers(history(old, new, keywords=words)) for words in ((), ("dredging",), ("ice",))
    ] == ["d", "C", "n"]


def test_ages_are_known_in_the_language_that_a_page_declares():
    old, new = (page(f"<p>{age}</p>") for age in ("5 minut temu", "2 godziny temu"))
    assert (
        answers(history(*(one.replace("<html>", "<html lang=pl-PL>") for one in (old, new)))) == "n"
    )


def story(n, more=""):
    return f"<li><h3><a href='/n/{n}'>The story of harbour boat {'abcdefg'[n]}</a></h3>{more}</li>"


def front_page(top, listed, related=()):
    boxes = f"<ul class=top>{story(top, '<p>Its summary.</p>')}</ul><ul class=all>{''.join(map(story, listed))}</ul>"
    return page(boxes, after=f"<ul class=related>{''.join(map(story, related))}</ul>")


def test_an_item_that_moves_between_a_teaser_and_the_list_is_not_new():
    assert judge(front_page(0, [1, 2]), front_page(1, [0, 2])).status == "noise"
    assert judge(front_page(0, [1, 2], [3, 4]), front_page(0, [3, 1, 2], [5, 4])).status == "noise"


def test_an_item_that_came_quietly_in_a_teaser_is_new_when_it_is_listed():
    steps = (
        front_page(0, [1, 2], [4, 5]),
        front_page(0, [1, 2], [3, 5]),
        front_page(0, [3, 1, 2], [4, 5]),
    )
    assert answers(history(*steps)) == "nC"


def test_an_item_that_leaves_a_hot_list_was_not_deleted():
    old, new = (
        page(f"<ol>{''.join(map(story, order))}</ol>") for order in ([0, 1, 2, 3], [3, 4, 0, 2])
    )
    assert kinds(judge(old, new)) == ["added"]
