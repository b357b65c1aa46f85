# ruff: noqa: E501 - one case a line
import pytest

from tests.content.pages import doubts, edit, history, judge, kinds, page, units

TITLES = [
    "Parking rules reviewed",
    "Seal spotted near the pier",
    "Lock gates repaired",
    "Regatta dates confirmed",
    "Winter storage now bookable",
    "New crane arrives on Monday",
    "Fuel berth reopens at last",
]
LAYOUTS = {
    "list": ("<ul>@</ul>", "<li><a href='/n/{n}'>{title}</a> <span>2026-01-0{n}</span></li>"),
    "ranking": ("<ol>@</ol>", "<li><a href='/n/{n}'>{title}</a></li>"),
    "cards": (
        "<div>@</div>",
        "<div class='c'><a href='/n/{n}'><img src=x></a><h3><a href='/n/{n}'>{title}</a></h3>"
        "<p>Summary {n}.</p><ul><li><a href='/tag/a'>port</a></li><li><a href='/tag/b'>sea</a></li></ul></div>",
    ),
    "linked cards": ("<div>@</div>", "<a href='/n/{n}'><h3>{title}</h3><p>Summary {n}.</p></a>"),
    "read more": ("@", "<article><h2>{title}</h2><p>Summary {n}.</p><a href='/n/{n}'>Read more</a></article>"),
    "inline read more": ("@", "<article><h2>{title}</h2><p>The summary of story {n} is here. <a href='/n/{n}'>More</a></p></article>"),
    "flat": ("@", "<h2><a href='/n/{n}'>{title}</a></h2><p>Summary {n}.</p>"),
    "terms": ("<dl>@</dl>", "<dt><a href='/n/{n}'>{title}</a></dt><dd>Summary {n}.</dd>"),
    "rows": ("<table>@</table>", "<tr><td>2026-01-0{n}</td><td><a href='/n/{n}'>{title}</a></td></tr>"),
    "two rows": (
        "<table>@</table>",
        "<tr class='t'><td><a href='/n/{n}'>{title}</a></td></tr>"
        "<tr><td>{n} points by <a href='/u/{n}'>ann</a> | <a href='/c/{n}'>3 comments</a></td></tr>",
    ),
    "breaks": ("<div>@</div>", "<a href='/n/{n}'>{title}</a> (2026-01-0{n})<br>"),
    "paragraphs": ("@", "<p>2026-01-0{n} <a href='/n/{n}'>{title}</a></p>"),
}  # fmt: skip


@pytest.fixture(params=LAYOUTS)
def listing(request):
    frame, item = LAYOUTS[request.param]

    def build(*numbers):
        return page(frame.replace("@", "".join(item.format(n=n, title=TITLES[n]) for n in numbers)))

    return build


@pytest.mark.parametrize(
    ("old", "new"),
    [((3, 2, 1), (4, 3, 2)), ((1, 2, 3), (2, 3, 4)), ((0, 3, 2, 1), (0, 4, 3, 2)), ((3,), (4, 3))],
    ids=["top", "bottom", "pinned", "second"],
)
def test_a_new_item_is_one_unit(listing, old, new):
    (unit,) = judge(listing(*old), listing(*new)).changes
    assert (unit.kind, unit.title) == ("added", TITLES[4])
    assert unit.urls[0] == "https://harbour.example/n/4"


def test_an_edited_item_is_one_unit(listing):
    (unit,) = judge(listing(3, 2, 1), listing(3, 2, 1).replace(TITLES[2], "All change")).changes
    assert unit.kind == "changed"
    assert TITLES[2] in unit.old
    assert "All change" in unit.new


@pytest.mark.parametrize("left", [(3, 1), (3, 2), (2, 1)])
def test_an_item_removed_with_nothing_added_is_deleted(listing, left):
    assert kinds(judge(listing(3, 2, 1), listing(*left))) == ["deleted"]


def test_a_removal_from_the_middle_beside_a_new_item(listing):
    verdict = judge(listing(3, 2, 1), listing(4, 3, 1))
    if "comments" in listing(3):  # Such a list may rank its posts.
        assert (kinds(verdict), doubts(verdict)) == (["added"], {"left a changing list"})
    else:
        assert kinds(verdict) == ["added", "deleted"]


def test_no_more_scroll_off_than_arrived(listing):
    assert kinds(judge(listing(4, 3, 2, 1), listing(5, 4, 3))) == ["added", "deleted"]


def test_reordering(listing):
    assert judge(listing(3, 2, 1), listing(1, 3, 2)).status == "noise"


def test_turnover(listing):
    verdict = judge(listing(3, 2, 1), listing(6, 5, 4))
    assert kinds(verdict) == ["added"] * 3
    assert verdict.notices == ("items_may_be_missed",)


def test_stale_and_fresh_copies_alert_once_each(listing):
    _, back, *rest = history(*[listing(3, 2, 1), listing(4, 3, 2)] * 3)
    assert kinds(back) == ["deleted"]
    assert all(one.status == "noise" and "comes and goes" in doubts(one) for one in rest)


def test_clauses_do_not_scroll_off():
    a, b, c = (f"<li>{text}</li>" for text in ("No fires.", "Dogs on leads.", "We keep no data."))
    assert kinds(edit("<ul>@</ul>", b + c, a + b)) == ["added", "deleted"]


def test_dated_entries_without_links_scroll_off():
    a, b, c = (f"<tr><td>2026-01-0{n}</td><td>{TITLES[n]}</td></tr>" for n in (3, 2, 1))
    assert kinds(edit("<table>@</table>", b + c, a + b)) == ["added"]


def test_an_arrival_in_one_listing_pushes_nothing_off_another():
    lists = "<h2>News</h2><ul>{}</ul><h2>Jobs</h2><ul>{}</ul>"
    a, b, c, d = (f"<li><a href='/n/{n}'>{TITLES[n]}</a></li>" for n in range(4))
    verdict = judge(page(lists.format(b, c + d)), page(lists.format(a + b, c)))
    assert kinds(verdict) == ["added", "deleted"]


@pytest.mark.parametrize("title", ["Weekly update", "Release 1.4.{}"])
def test_items_with_like_titles_are_told_apart_by_link(title):
    a, b, c = (f"<li><a href='/n/{n}'>{title.format(n)}</a></li>" for n in (3, 2, 1))
    assert kinds(edit("<ul>@</ul>", b + c, a + b)) == ["added"]


def test_the_cited_link_keeps_what_it_needs_to_work():
    verdict = edit("<ul>@</ul>", "", "<li><a href='../a b?id=1&signature=x'>Tides</a></li>")
    assert units(verdict) == [("added", None, "Tides")]
    assert verdict.changes[0].urls == ("https://harbour.example/a%20b?id=1&signature=x",)


def test_only_web_links_are_cited():
    links = (
        "<p><a href='javascript:x()'>a</a> <a href='http://['>b</a> <a href='mailto:a'>c</a></p>"
    )
    assert edit("@", "", links).changes[0].urls == ()
