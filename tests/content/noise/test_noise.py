# ruff: noqa: E501 - one case a line
"""Differences that raise no alert."""

import pytest

from monitor.content.noise.small_print import only_time_differs
from tests.content.pages import edit, judge, page, reasons

ITEM = "<ul><li><a href='/n/1'>Fuel berth reopens</a> <span>@</span></li></ul>"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("just now", "a minute ago"),
        ("5m ago", "2h ago"),
        ("Updated about an hour ago", "Updated 1 hour 5 min ago"),
        ("Posted 23 hours ago by Ann", "Posted yesterday by Ann"),
        ("Posted by Ann 3 minutes ago", "Posted by Ann 2 days ago"),
        ("6 days ago", "last week"),
        ("Today at 09:12", "Yesterday at 09:12"),
        ("23 hours ago", "5 Jan 2026"),
        ("Last checked: 12 seconds ago", "Last checked: less than a minute ago"),
        ("刚刚", "半小时前"),
        ("发布于 3分钟前", "发布于 昨天"),
        ("23小时前", "昨天 09:12"),
        ("5 分鐘前", "1 小時前"),
        ("3天前更新", "1个月前更新"),
        ("vor 5 Minuten", "vor einer Stunde"),
        ("vor 2 Std.", "gestern"),
        ("Aktualisiert vor 2 Tagen", "Aktualisiert vor 3 Wochen"),
        ("il y a 5 minutes", "il y a une heure"),
        ("Publié il y a 3 heures", "Publié hier"),
        ("Mis à jour il y a 2 jours", "Mis à jour il y a 1 mois"),
        ("hace 5 minutos", "hace un día"),
        ("Publicado hace 2 horas", "Publicado ayer"),
        ("5分前", "3時間前"),
        ("たった今", "2日前"),
        ("5 минут назад", "2 часа назад"),
        ("3분 전", "1시간 전"),
    ],
)
@pytest.mark.parametrize("template", [ITEM, "<p>Dredging starts soon.</p><p>@</p>"])
def test_relative_times(template, old, new):
    verdict = edit(template, old, new)
    assert (verdict.status, reasons(verdict)) == ("noise", {"relative time"})


@pytest.mark.parametrize(
    ("template", "old", "new", "reason"),
    [
        ("<p>Dredging starts soon. Posted @.</p>", "5 minutes ago", "an hour ago", "relative time"),
        ("<p>Dredging starts soon (@)</p>", "5 minutes ago", "1 hour ago", "relative time"),
        ("<p>Posted <time>@</time> by Ann</p>", "5 minutes ago", "yesterday", "relative time"),
        ("<p>Dredging starts at the north quay <time>@</time></p>", "1 hour ago", "2 days ago", "relative time"),
        ("<p>Dredging starts at the north quay, posted @</p>", "1 hour ago", "2 days ago", "relative time"),
        ("<p>码头检修，发布于@</p>", "3分钟前", "2小时前", "relative time"),
        ("<p>Server time: @</p>", "09:12:44 UTC", "10:40:02 UTC", "page clock"),
        ("<p>Current time: <b>@</b></p>", "9:12 AM", "10:40 AM", "page clock"),
        ("<p>Current time: <span>@</span></p>", "Monday, 5 January 2026 09:12", "Tuesday, 6 January 2026 10:00", "page clock"),
        ("<p>Generated at @</p>", "2026-01-05T09:12:44Z", "2026-01-05T10:00:00Z", "page clock"),
        ("<p>Generated on @</p>", "Mon Jan  5 09:12:44 UTC 2026", "Mon Jan  5 10:00:01 UTC 2026", "page clock"),
        ("<p>Page rendered in @ seconds (12 queries).</p>", "0.031", "0.2", "page clock"),
        ("<p>Last updated: @</p>", "2026-01-05 09:12:44", "2026-01-05 09:17:44", "page clock"),
        ("<p>当前时间：@</p>", "2026年1月5日 09:12:44", "2026年1月5日 10:00:00", "page clock"),
        ("<div id='clock'>@</div>", "09:12:44", "09:17:02", "page clock"),
        (ITEM, "1,204 views", "1.3K views", "counter"),
        (ITEM, "No comments", "1 comment", "counter"),
        (ITEM, "Comments (3)", "Comments (4)", "counter"),
        (ITEM, "12 likes · 3 shares", "15 likes · 4 shares", "counter"),
        (ITEM, "<b>12</b> replies, <i>40</i> views", "<b>13</b> replies, <i>55</i> views", "counter"),
        (ITEM, "<i class='fa fa-eye'></i> 12", "<i class='fa fa-eye'></i> 99", "counter"),
        (ITEM, "3 Kommentare", "4 Kommentare", "counter"),
        (ITEM, "3条评论", "14条评论", "counter"),
        ("<p>Views: @</p>", "120", "134", "counter"),
        ("<p>This page has been viewed @ times.</p>", "120", "134", "counter"),
        ("<p>来源：港务局 浏览次数：@</p>", "120", "134", "counter"),
        ("<p>发布时间：2026-01-05 阅读：<span>@</span>次</p>", "120", "134", "counter"),
        ("<p>@ people are viewing this right now</p>", "12", "7", "counter"),
        ("<p>Visitors today: @</p>", "120", "134", "counter"),
        ("<p>Visitor count: @</p>", "120", "134", "counter"),
        ("<p>Viewed by @ people</p>", "120", "134", "counter"),
        ("<p>@ people like this</p>", "120", "134", "counter"),
        ("<p>网站访问量：@</p>", "120", "134", "counter"),
        ("<p>今日访问 @ 人次</p>", "120", "134", "counter"),
        ("<p>@人已读</p>", "120", "134", "counter"),
        ("<p>@ points by ann 2 hours ago</p>", "12", "40", "counter"),
        ("<p>Printed on 5 January 2026 at @</p>", "09:12", "10:41", "page clock"),
        ("<p>Your IP: @</p>", "203.0.113.5", "2001:db8::7", "request id"),
        ("<p>Request @-1b4d-4e8a-9c21-aa00bb11cc22</p>", "7f3a9c2e", "0b1c9c2e", "request id"),
        ("<p>(C) @ Harbour Trust</p>", "2025", "2026", "copyright year"),
        ("<p>Harbour Trust, @. All rights reserved.</p>", "2025", "2026", "copyright year"),
        ("<p>Request ID: @</p>", "8a1f00c2-d9e3", "77b0c1aa-0042", "request id"),
        ("<p>Trace id <code>@</code></p>", "8a1f00c2d9e3", "deadbeefcafe", "request id"),
        ("<p>Copyright 2001-@ Harbour Trust</p>", "2025", "2026", "copyright year"),
        ("<p>© Harbour Trust @. All rights reserved.</p>", "2025", "2026", "copyright year"),
        ("<div style='display:none'>@</div>", "web-12", "web-7", "hidden text"),
        ("<div class='ad-slot'>@</div>", "<a href='/a'>Boats from $99</a>", "Cheap rope", "advert or widget"),
        ("@", "<p>One. Two.</p>", "<p>One.</p><p>Two.</p>", "layout"),
        ("@", "<p>Fees are due.</p><p>Dogs on leads.</p>", "<p>Dogs on leads.</p><p>Fees are due.</p>", "reordered"),
    ],
)  # fmt: skip
def test_volatile_text(template, old, new, reason):
    verdict = edit(template, old, new)
    assert (verdict.status, reasons(verdict)) == ("noise", {reason})


@pytest.mark.parametrize(
    ("template", "old", "new"),
    [
        ("<script>var nonce='@'</script><input type=hidden value='@'>", "a1", "b2"),
        ("<p class='css-@'>Open<span hidden>@</span></p>", "a1", "b2"),
        ("<p><a href='/a;jsessionid=@?x=1'>Tides</a></p>", "AB12", "CD34"),
        ("<p><a href='/a?PHPSESSID=@&fbclid=@#@'>Tides</a></p>", "ab12", "cd34"),
        ("<p><a href='/a?@'>Tides</a></p>", "x=1&y=2", "y=2&x=1"),
        ("<p><a href='@'>Tides</a></p>", "tides", "https://harbour.example/notices/tides"),
        ("<p>Fuel <img src='/a.png?v=@'></p>", "1", "2"),
        ("@", "<p>Fuel berth</p>", "<div><section><span>Fuel</span> berth</section></div>"),
    ],
)
def test_markup(template, old, new):
    assert edit(template, old, new).status in ("unchanged", "noise")


def links(*numbers):
    return "".join(f"<li><a href='/s/{n}'>Another story, number {n}</a></li>" for n in numbers)


@pytest.mark.parametrize(
    ("template", "old", "new", "reason"),
    [
        ("<nav><a href='/@'>@</a></nav>", "Shop", "Jobs", "navigation"),
        ("<ul class='main-menu'><li><a href='/@'>@</a></li></ul>", "Shop", "Jobs", "navigation"),
        ("<header><a href='/@'>@</a></header>", "Shop", "Jobs", "navigation"),
        ("<footer><p>@</p></footer>", "Made in Hull", "Follow us", "footer"),
        ("<div id='footer'>build @</div>", "4f3a2c1", "99e0b1d", "footer"),
        ("@", "", "<div id='cookie-banner'>We use cookies to improve this site.</div>", "cookie banner"),
        ("@", "<div><p>We use cookies.</p><button>Accept</button></div>", "", "cookie banner"),
        ("@", "", "<div role='dialog' aria-label='Cookie consent'>This site uses cookies. <a href='/c'>More</a></div>", "cookie banner"),
        ("<aside><ul>@</ul></aside>", links(1, 2), links(3, 4), "rotating links"),
        ("<aside><h3>Related articles</h3><ul>@</ul></aside>", links(1, 2), links(3, 1), "related links"),
    ],
)  # fmt: skip
def test_furniture(template, old, new, reason):
    verdict = judge(*(page("", after=template.replace("@", text)) for text in (old, new)))
    assert (verdict.status, reasons(verdict)) == ("noise", {reason})


@pytest.mark.parametrize(
    "template",
    [
        "<div class='related-posts'><ul>@</ul></div>",
        "<section><h2>You may also like</h2><ul>@</ul></section>",
        "<h3>相关阅读</h3><ul>@</ul>",
        "<aside><h2>Most read</h2><ol>@</ol></aside>",
        "<aside><h2>More from the harbour</h2><ul>@</ul></aside>",
    ],
)
def test_related_boxes_inside_the_content(template):
    assert edit(template, links(1, 2, 3), links(4, 2, 5)).status == "noise"


def test_forum_columns_and_scores():
    table = (
        "<table><tr><th>Topic</th><th>Replies</th><th>Views</th></tr>"
        "<tr><td><a href='/t/1'>Best antifouling paint</a></td><td>@</td><td>1@</td></tr></table>"
    )
    assert edit(table, "3", "4").status == "noise"
    assert (
        edit(ITEM, "12 points by ann 1 hour ago", "40 points by ann 2 hours ago").status == "noise"
    )


def test_old_dates_that_all_slip_by_a_day_show_another_time_zone():
    dates = "<p>{} March 2021</p><p>{} June 2022</p><p>{} May 2023</p><p>{} May 2019</p>"
    verdict = judge(page(dates.format(3, 9, 20, 1)), page(dates.format(4, 10, 21, 2)))
    assert (verdict.status, reasons(verdict)) == ("noise", {"time zone"})


def test_a_limit_in_json_is_no_counter():
    old, new = (f'{{"plan": "pro", "pageviews": {limit}}}' for limit in (100_000, 50_000))
    assert judge(old, new, content_type="application/json").status == "changed"


def test_noise_off_reports_everything():
    assert edit(ITEM, "1 hour ago", "2 hours ago", noise=False).status == "changed"
    assert edit("<ul>@</ul>", links(1, 2), links(2, 1), noise=False).status == "changed"
    assert edit("<nav>@</nav>", "Shop", "Jobs", noise=False).status == "changed"
    assert len(edit("<ul>@</ul>", links(2, 1), links(3, 2), noise=False).changes) == 2


def test_only_time_differs():
    assert only_time_differs("Lock repaired | 2 hours ago", "Lock repaired | 3 hours ago")
    assert only_time_differs("港口发布冬季航行安全提示 刚刚", "港口发布冬季航行安全提示 2 分钟前")
    assert only_time_differs(
        "Lock gates repaired at last 2 hours ago", "Lock gates repaired at last 3 hours ago"
    )
    assert not only_time_differs("Reply within 30 days", "Reply within 14 days")
    assert not only_time_differs("3 views", "4 views")
    assert not only_time_differs("same", "same")
