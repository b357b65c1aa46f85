"""Noise and changes that look like each other, side by side."""

# ruff: noqa: E501 - one case a line
import pytest

from tests.content.pages import edit, history, judge, kinds, page, reasons, reported, units

POST = "<article><h2><a href='/a'>The bridge reopens</a></h2><div>@</div></article>"
LINE = "<p>@</p>"
TITLES = ["Market moves", "Bins collected late", "School wins a prize", "New trees", "Pool shuts"]


@pytest.mark.parametrize(
    ("template", "old", "new"),
    [
        (POST, "half an hour ago", "1 hour, 5 minutes ago"),
        (POST, "Yesterday at 09:12", "2 days ago"),
        (POST, "昨天 09:12", "前天"),
        (POST, "hace 5 minutos", "hace una hora"),
        (POST, "<time datetime='2026-01-05'>5m</time>", "<time datetime='2026-01-05'>2h</time>"),
        (POST, "👍 20", "👍 33"),
        (POST, "张三 3分钟前 12阅读 1评论", "张三 2小时前 1.2万阅读 30评论"),
        (POST, "$50 · 12 views", "$50 · 100 views"),
        ("<p>发布于@ 来源：交通局</p>", "5分钟前", "1小时前"),
        ("<p>发布时间：2026-01-05 阅读 @</p>", "12", "130"),
        ("<p>您是第@位访问者</p>", "10234", "10299"),
        ("<p>All times are UTC. The time now is @.</p>", "09:12 AM", "01:40 PM"),
        ("<p>Page loaded in @ queries</p>", "0.31 seconds, 12", "0.27 seconds, 14"),
        ("<p># generated 2026-01-05 @ by web-1</p>", "09:12:44", "10:12:44"),
        ("<p>Next post: @</p>", "<a href='/a'>Pool shuts</a>", "<a href='/b'>New trees</a>"),
        ("<p><a href='/a'>Pool shuts</a> @</p>", "<span>New</span>", ""),
        (LINE, "req_id=Xk29Lm0Pq", "req_id=Zt77Ab1Cd"),
        (LINE, "2025 © Valley", "2026 © Valley"),
        (LINE, "The café is open.", "The cafe\u0301 is open."),
        (LINE, "The bridge is open. The park is shut.", "The bridge is open.</p><p>The park is shut."),
        ("<div class='@'><a href='/a'>Moorings</a><br><a href='/b'>Ferries</a></div>", "menu", "x7f"),
        ("@", "", "<div>本网站使用Cookie以改善您的体验。<a href='#'>同意</a></div>"),
    ],
)  # fmt: skip
def test_noise(template, old, new):
    assert edit(template, old, new).status in ("noise", "unchanged")


@pytest.mark.parametrize(
    ("template", "old", "new"),
    [
        ("<p>The Copyright Act @ applies.</p>", "1988", "2026"),
        ("<p>(c) @ onwards, fees double.</p>", "2025", "2026"),
        ("<p>Now: @</p>", "$12", "$9"),
        ("<p>Printed on @</p>", "5 March 2026", "9 March 2026"),
        ("<p>Hull leads on @ points by default</p>", "12", "15"),
        ("<p>Limit: 10@ cells</p>", "6", "<sup>6</sup>"),
        ("<p>退票：开车@</p>", "2小时前", "48小时前"),
        ("<p>チェックイン：出発の@</p>", "30分前", "60分前"),
        ("<p>Departs in <time datetime='2026-01-05'>@</time></p>", "5m", "25m"),
        ("<h3>Basic</h3><p>$5</p><ul><li>@ page views</li><li>Support</li></ul>", "10,000", "5,000"),
        ("<table><tr><td>Basic</td><td>@ views</td><td>$5</td></tr></table>", "1,000", "5,000"),
        ("<p>The plan allows the following. @ queries</p>", "100", "50"),
        (POST, "Yesterday at 09:12", "Yesterday at 10:12"),
        ("<p>Send your form by the time below.</p><p>@</p>", "2026-03-01 23:59", "2026-03-15 23:59"),
        ("<h2>High tide</h2><p>At the north quay.</p><p>@</p>", "5 May 2026 06:42", "6 May 2026 07:31"),
        ("<p>The record stands as follows.</p><p>@</p>", "2:03:59", "2:01:39"),
        ("<h2>Firmware</h2><p>Timestamp: @</p>", "2026-01-05 09:13:27", "2026-02-11 22:41:03"),
        ("<p>Related: the east gate is @ to lorries</p>", "open", "closed"),
        ("<table><tr><td>Coffee</td><td>@</td></tr><tr><td>Tea</td><td>Iced</td></tr></table>", "Hot", ""),
        ("<p><input type=checkbox disabled @> Bridge repaired</p>", "", "checked"),
    ],
)  # fmt: skip
def test_change(template, old, new):
    assert kinds(edit(template, old, new)) == ["changed"]


def numbered(labels, *indexes):
    return "".join(f"<p>{labels[at]}{TITLES[index]}</p>" for at, index in enumerate(indexes))


@pytest.mark.parametrize(
    "labels",
    [
        ("(a) ", "(b) ", "(c) "),
        ("i. ", "ii. ", "iii. "),
        ("4.1 ", "4.2 ", "4.3 "),
        ("第一条 ", "第二条 ", "第三条 "),
    ],
)
def test_a_new_clause_renumbers_the_others_quietly(labels):
    verdict = edit("@", numbered(labels, 0, 1), numbered(labels, 2, 0, 1))
    assert (kinds(verdict), reasons(verdict)) == (["added"], {"renumbered"})
    assert edit("@", numbered(labels, 0, 1), numbered(labels, 1, 0)).status == "changed"


@pytest.mark.parametrize(
    "labels",
    [("2025: ", "2026: ", "2027: "), ("1. Mai ", "2. Mai ", "3. Mai "), ("1 ", "2 ", "3 ")],
)
def test_years_dates_and_amounts_are_not_numbering(labels):
    verdict = edit("@", numbered(labels, 0, 1), numbered(labels, 2, 0, 1))
    assert labels[2] + TITLES[1] in reported(verdict)


def listing(item, *numbers, name="news"):
    items = (item.format(n=n, title=TITLES[n], slug="edcba"[n]) for n in numbers)
    return page(f"<div class={name}>{''.join(items)}</div>")


ITEMS = [
    "<p><a href='/n/{n}'>{title}</a></p>",
    "<p><span>[2026-01-1{n}] [Town hall]</span> <a href='/{slug}'>{title}</a></p>",
    "<p><a href='/{slug}'>{title}</a> 1{n} March 2026</p>",
    "<article id='post-{n}'><h3>{title}</h3><p>Summary {slug}.</p></article>",
]


@pytest.mark.parametrize("item", ITEMS)
def test_the_newest_item_does_not_scroll_off(item):
    withdrawn = judge(listing(item, 3, 2, 1), listing(item, 2, 1, 0))
    assert [unit.title for unit in withdrawn.changes if unit.kind == "deleted"] == [TITLES[3]]
    assert kinds(judge(listing(item, 0, 1, 2), listing(item, 1, 2, 3))) == ["added"]


@pytest.mark.parametrize("item", ITEMS)
def test_a_listing_is_followed_through_new_class_names(item):
    assert kinds(judge(listing(item, 3, 2, 1), listing(item, 4, 3, 2, name="zq"))) == ["added"]


def test_an_author_is_not_the_title():
    item = "<li><p><a href='/member/{n}'>someone_with_a_long_name</a></p><a href='/t/{n}'>求助</a></li>"
    (unit,) = judge(listing(item, 1, 0), listing(item, 2, 1, 0)).changes
    assert (unit.title, unit.urls[0]) == ("求助", "https://harbour.example/t/2")


def test_a_heading_is_given_only_where_it_adds_something():
    assert edit(LINE, "No fires.", "No dogs.").changes[0].heading is None
    assert units(edit("<h2>Pro</h2><p>Now only @</p>", "$9", "$7")) == [
        ("changed", "Pro | Now only $9", "Pro | Now only $7")
    ]


@pytest.mark.parametrize("reply", ["<html><h1>Please sign in</h1>", '{"code": 4, "message": "No"}'])
def test_data_that_gives_way_to_something_else_fails_at_first(reply):
    verdicts = history('{"fee": 5}', *[reply] * 3, content_type="application/json")
    assert [verdict.status for verdict in verdicts] == ["failed", "failed", "changed"]


def test_records_are_matched_by_their_only_id():
    old, new = (f'[{{"product_id": {n}, "price": 2}}]' for n in (1, 2))
    assert kinds(judge(old, new, content_type="application/json")) == ["added", "deleted"]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("$10<sup>1</sup> a month", "$10¹ a month"),
        ("<b>$10</b><sup><a href='#note'>2</a></sup> a month", "$10² a month"),
        ("10<sup>-6</sup> of 101<sub>2</sub>", "10⁻⁶ of 101₂"),
        ("On the 1<sup>st</sup>", "On the 1st"),
        ("<span>$10</span><span>12 left</span>", "$10 12 left"),
        ("<i>1</i><i>2</i><i>7</i> berths", "127 berths"),
    ],
)
def test_numbers_that_only_markup_parts_do_not_become_one(markup, text):
    assert units(edit("@", "", f"<p>Now: {markup}</p>")) == [("added", None, f"Now: {text}")]


def test_posts_without_links_scroll_off_but_the_rows_of_a_status_board_do_not():
    def posts(stamp, *numbers):
        items = (f"<li><h4>{TITLES[n]}</h4><p>{stamp.format(9 - n)}</p></li>" for n in numbers)
        return page(f"<ul>{''.join(items)}</ul>")

    for stamp, expected in [
        ("{} hours ago", ["added"]),
        ("2 hours ago", ["added", "deleted"]),
        ("Checked {} minutes ago", ["added", "deleted"]),
    ]:
        assert kinds(judge(posts(stamp, 3, 2, 1), posts(stamp, 4, 3, 2))) == expected


def test_a_bare_time_is_a_clock_only_where_nothing_introduces_it():
    def status(before="", after="", times=("2026-01-05 09:12:44", "2026-01-05 10:41:02"), **rules):
        pages = (page("", before.replace("@", time), after.replace("@", time)) for time in times)
        return judge(*pages, **rules).status

    assert status("<div>@</div>") == "noise"
    assert status(after="<footer><p>Run by the harbour board.</p><p>@</p></footer>") == "noise"
    assert status(after="<aside><p>The dam burst.</p><p>@</p></aside>") == "changed"
    assert status("<div>@</div>", times=("2026-03-01 23:59", "2026-03-15 23:59")) == "changed"
    assert status("<div id=t>@</div>", select=("#t",)) == "changed"


@pytest.mark.parametrize(
    ("title", "heading", "expected"),
    [
        ("Changelog", "Pilot 3.{}", {"added"}),
        ("Notices", "2026-01-1{}", {"added"}),
        ("Supported versions", "Pilot 3.{}", {"added", "deleted"}),
        ("Plan changes", "Berth ${}9.99", {"added", "deleted"}),
    ],
)
def test_sections_scroll_off_only_in_a_log(title, heading, expected):
    def sections(*numbers):
        parts = (f"<h2>{heading.format(n)}</h2><p>{TITLES[n]}.</p>" for n in numbers)
        return page("".join(parts), title=title)

    assert set(kinds(judge(sections(3, 2, 1), sections(4, 3, 2)))) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Showing 1-20 of 1,0@ results", ["added"]),
        ("Page 1 of 6 (1@ items)", ["added"]),
        ("共1@条 第1/6页", ["added"]),
        ("3 items for $@", ["added", "changed"]),
        ("@ items for $9", ["added", "changed"]),
        ("3 items in @ days", ["added", "changed"]),
    ],
)
def test_a_new_item_explains_a_pager_and_nothing_else(line, expected):
    old, new = (f"<p>{line.replace('@', number)}</p>" for number in ("50", "51"))
    assert kinds(edit("@", old, f"{new}<h2>Closed on Monday</h2>")) == expected


def test_an_address_is_reported_where_it_is_the_subject():
    old, new = (f"<p>Your IP address is {ip}</p>" for ip in ("203.0.113.5", "198.51.100.7"))
    assert judge(*(page(one, title="What is my IP") for one in (old, new))).status == "changed"
    assert judge(old, new).status == "changed"
    assert judge(page(old), page(new)).status == "noise"
