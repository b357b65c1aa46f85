# ruff: noqa: E501 - one case a line
"""What a page shows by other means than its running text."""

import json

import pytest

from monitor.content.assess import assess
from monitor.content.read.fingerprint import fingerprint
from monitor.content.read.formats import extract
from monitor.domain.document import Rules
from monitor.domain.errors import ContentError
from tests.content.pages import URL, document, edit, judge, page, reported, units

PROSE = "<h2>The harbour</h2>" + "".join(
    f"<p>Quay {name} has water, power and waste bins, and is lit from dusk until dawn.</p>"
    for name in "ABCDE"
)
NEWS = "<li><a href='/n/2'>Fuel berth reopens</a></li><li><a href='/n/1'>New crane arrives</a></li>"


def texts(body, **rules):
    return [block.text for block in extract(document(body), Rules(**rules)).blocks]


@pytest.mark.parametrize(
    ("template", "old", "new", "before", "after"),
    [
        ("<table><tr><th>Mon</th><td class='@'>09:00</td></tr></table>", "booked", "free", "Mon | 09:00 (booked)", "Mon | 09:00 (free)"),
        ("<table><tr><th>Mon</th><td class='@'></td><td>x</td></tr></table>", "taken", "is-free", "Mon | taken | x", "Mon | free | x"),
        ("<table><tr class='@'><td>Crane</td><td>11:00</td></tr></table>", "", "cancelled", "Crane | 11:00", "Crane | 11:00 (cancelled)"),
        ("<p>Storage <button @>Reserve</button></p>", "disabled", "", "Storage Reserve (unavailable)", "Storage Reserve"),
        ("<p>Storage <input type=submit value=Book @></p>", "", "disabled", "Storage Book", "Storage Book (unavailable)"),
        ("<p>Storage <a href=/b aria-disabled=@>Book</a></p>", "false", "true", "Storage Book", "Storage Book (unavailable)"),
        ("<select><option>S<option @>M</select>", "", "disabled", "S M", "S M (unavailable)"),
        ("<p><input type=radio> <label>S</label> <input type=radio @> <label>M</label></p>", "", "disabled", "S M", "S M (unavailable)"),
        ("<label><input type=checkbox @> Sailing</label>", "disabled", "", "Sailing (unavailable)", "Sailing"),
        ("<p>Sailing <input type=checkbox name=s @></p>", "disabled", "", "Sailing (unavailable)", "Sailing"),
        ("<ul><li><label><input type=checkbox disabled @> Paint</label></ul>", "", "checked", "☐ Paint", "☑ Paint"),
        ("<noscript>The map needs <a href=/js>JavaScript</a>. Dogs are @. Please enable it.</noscript>", "welcome", "banned", "Dogs are welcome.", "Dogs are banned."),
        ("<noscript>地图需要JavaScript。渡轮@出发。</noscript>", "10:00", "14:00", "渡轮10:00出发。", "渡轮14:00出发。"),
        ("<noscript>Enable JavaScript to buy for $@</noscript>", "12", "19", "Enable JavaScript to buy for $12", "Enable JavaScript to buy for $19"),
        ("<p>Size <span class='swatch @'>XL</span></p>", "", "swatch--soldOut", "Size XL", "Size XL (sold out)"),
        ("<p>Size <span class='@'>XL</span></p>", "Size_available__x7F2a", "not-available", "Size XL (available)", "Size XL (not available)"),
        ("<p>Court 1 <span data-available=@>18:00</span></p>", "false", "true", "Court 1 18:00 (not available)", "Court 1 18:00 (available)"),
        ("<p>Platz 1 <span data-status=@>18:00</span></p>", "belegt", "frei", "Platz 1 18:00 (belegt)", "Platz 1 18:00 (frei)"),
        ("<p>Lock gates <i class='dot status-@'></i></p>", "green", "red", "Lock gates (green)", "Lock gates (red)"),
        ("<ul><li class='product @'><a href=/p><h2>Boat hook</h2></a><p>€12</p></li></ul>", "instock", "outofstock", "Boat hook | €12 (instock)", "Boat hook | €12 (outofstock)"),
        ("<p>Oars: <b class='stock @</b></p>", "in-stock'>In stock", "out-of-stock'>Sold out", "Oars: In stock", "Oars: Sold out"),
        ("<p class='@'>Oar blade<script>a = 'sold out'</script></p>", "", "sold-out", "Oar blade", "Oar blade (sold out)"),
        ("<img src='/menu-@.png'>", "feb2026", "dec2026", "Picture: menu-feb2026", "Picture: menu-dec2026"),
        ("<p role=status>@</p>", "Loading dock: open", "Loading dock: shut", "Loading dock: open", "Loading dock: shut"),
        ("<div role=progressbar>The crane is @ funded.</div>", "75%", "80%", "The crane is 75% funded.", "The crane is 80% funded."),
        ("<p class='wheel-loader'>@</p>", "For hire", "For sale", "For hire", "For sale"),
        ("<p>Boat hook <span @>Sold out</span></p>", "hidden", "", "Boat hook", "Boat hook Sold out"),
        ("<noscript><p>The lock opens at @.</p></noscript>", "six", "ten", "The lock opens at six.", "The lock opens at ten."),
    ],
)  # fmt: skip
def test_a_state_is_told_in_words(template, old, new, before, after):
    assert units(edit(template, old, new)) == [("changed", before, after)]
    was, now = (fingerprint(document(page(template.replace("@", one)))) for one in (old, new))
    assert was != now


@pytest.mark.parametrize(
    ("template", "old", "new"),
    [
        ("<p class='@'>The fuel berth is there.</p>", "css-1x9k2ab w-full", "css-7qm03zd text-red"),
        ("<div class='accordion @'>Fees and dues</div>", "open", "closed"),
        ("<button data-state=@>Fees</button>", "open", "closed"),
        ("<button class='@'>Buy</button>", "btn", "btn disabled:opacity-50 hide-if-sold-out"),
        ("<p class='@'>Harbour Trust</p>", "legal", "rights-reserved"),
        ("<p><a class='@' href=/p>« Previous</a> <button class='@'>›</button></p>", "", "disabled"),
        ("<p>Tides</p>@", "", "<div role=status>Loading...</div>"),
        ("<p>Tides @</p>", "", "<span class='spinner-border'>Ładowanie…</span>"),
        ("<p>Tides</p>@", "", "<div aria-busy=true><p>Chargement des données…</p></div>"),
        ("<p>Weight@: 12 tonnes</p>", "", "\u2067\u200f\u2069"),
        ("<noscript>@</noscript>", "<img src='/px?id=1' width=1>", "<img src='/px?id=2' width=1>"),
        ("<noscript>@</noscript>", "", "<style>.a{}</style><iframe src='//t.example/ns'>x</iframe>"),
        ("<noscript>@</noscript>", "", "<h2>Sorry</h2><p>Bitte <a href=/js>JavaScript</a> aktivieren.</p>"),
        (f"<ul>{NEWS}</ul>@", "", f"<noscript><ul>{NEWS}</ul></noscript>"),
        ("<h2>Menu</h2><img src='@'>", "//a.cdn.example/menu.3fa9c1d2.png?v=1", "//b.cdn.example/menu.77d0e1ab.webp?v=2"),
        ("<h2>Menu</h2><img src='/2026/05/menu@.jpg'>", "-1024x768", "-scaled"),
        ("<h2>Menu</h2><img src='/_next/image?url=%2Fmenu.png&w=@'>", "640", "1080"),
        ("<h2>Menu</h2>@", "<img src=/menu.jpg>", "<img src='data:,' data-lazy-src=/menu.jpg><noscript><img src=/menu.jpg></noscript>"),
        ("<div class='hero'><img src='/@.jpg' alt='Our boats'></div>", "dawn", "dusk"),
        ("<h2>Views</h2><div class='swiper-slide'><img src='/@.jpg' alt='A view'></div>", "dawn", "dusk"),
        ("<img src='/@.jpg' alt='' width=1200>", "dawn", "dusk"),
        (f"<img src='/@.jpg' alt='Our boats' width=1200>{PROSE}", "dawn", "dusk"),
        ("<p>By Ann <img src='/@.jpg' alt='Ann'></p><img src='/@.gif' alt=x width=1>", "a", "b"),
        ("<h2>Offers</h2><a href='/shop'><img src='/@.jpg' alt='Shop'></a>", "a", "b"),
        (f"<h2>News</h2><ul>{NEWS.replace('<li>', '<li><img src=/@.jpg alt=Photo>')}</ul>", "a", "b"),
        ("<h2>Partners</h2><iframe src='https://ad.doubleclick.example/@' width=300></iframe>", "a", "b"),
        ("<h2>Find us</h2><iframe src='https://maps.example/embed?pb=!4v@'></iframe>", "1", "2"),
        ("<h2>Tour</h2><iframe src='https://video.example/embed/abc?si=@'></iframe>", "1", "2"),
    ],
)  # fmt: skip
def test_markup_that_says_nothing_new(template, old, new):
    assert edit(template, old, new).status in ("noise", "unchanged")


@pytest.mark.parametrize(
    ("template", "name", "link"),
    [
        ("<h2>Ferry</h2><img src='/@.png?v=2' alt='Sailings'>", "Picture: Sailings (@)", "/@.png?v=2"),
        ("<p>This week's menu:</p><p><img alt='' src='data:,' data-src='/@-800x600.jpg'></p>", "Picture: @", "/@-800x600.jpg"),
        ("<h2>本周菜单</h2><p><img srcset='/@.jpg 1x, /@@2x.jpg 2x'></p>", "Picture: @", "/@.jpg"),
        ("<p>See below.</p><object data='/@.pdf'>No viewer</object>", "Embedded: @.pdf", "/@.pdf"),
        ("<p>See below.</p><embed src='/@.pdf#toolbar=0'>", "Embedded: @.pdf", "/@.pdf#toolbar=0"),
        ("<iframe src='/viewer.html?file=/@.pdf'></iframe>", "Embedded: @.pdf", "/viewer.html?file=/@.pdf"),
        ("<h2>Last meeting</h2><iframe src='/embed/@?rel=0'></iframe>", "Embedded: embed/@", "/embed/@?rel=0"),
    ],
)  # fmt: skip
def test_a_picture_or_a_document_that_is_the_content(template, name, link):
    (unit,) = edit(PROSE + template + PROSE.replace("Quay", "Pier"), "summer", "winter").changes
    assert (unit.old, unit.new) == (name.replace("@", "summer"), name.replace("@", "winter"))
    assert unit.urls == ("https://harbour.example" + link.replace("@", "winter"),)


def test_a_file_of_the_same_name_in_another_month():
    verdict = edit("<img src='/uploads/2026/@/menu.jpg'>", "05", "06")
    assert units(verdict) == [("changed", "Picture: 2026/05/menu", "Picture: 2026/06/menu")]


def test_a_selected_picture_is_content_wherever_it_stands():
    body = page("", after="<footer><img id=flag src='/red.png' width=20></footer>")
    assert texts(body, select=("#flag",)) == ["Picture: red"]


def test_a_picture_is_not_deleted_when_text_joins_it():
    verdict = edit(f"{PROSE}<h2>Ferry</h2><img src=/a.png alt=Boat>@", "", "<p>She is new.</p>")
    assert units(verdict) == [("added", None, "She is new.")]


def test_a_listing_in_noscript_is_reported_once():
    item = "<li><a href='/n/3'>Slipway closed</a></li>"
    for template in ("<noscript>{0}<p>Best with JavaScript</p></noscript>", "{0}<noscript>{0}"):
        (unit,) = edit(template.format(f"<ul>@{NEWS}</ul>"), "", item).changes
        assert (unit.new, unit.urls) == ("Slipway closed", ("https://harbour.example/n/3",))


def test_hidden_figures_stay_within_sight_of_the_judge():
    body = page("<p>Berth <b hidden>€24</b></p><ul><li><h3><a href=/c>Crane</a></h3><p hidden>€90")
    blocks = extract(document(body), Rules()).blocks
    hidden = [block.text for block in blocks if block.region == "hidden"]
    assert hidden == ["€24 (hidden)", "Crane | €90 (hidden)"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<frameset><frame src=menu.html><frame src=news.html><noframes>Get frames</noframes></frameset>", f"{URL}menu.html or {URL}news.html$"),
        ("<body><iframe src='https://app.example/board' width=100%></iframe>", "https://app.example/board$"),
        ("<body><iframe src='/t' width=0></iframe><img src=/splash.png><script src=a.js></script>", "JavaScript"),
        ("<body><p role=status>Loading…</p><script src=a.js></script>", "JavaScript"),
    ],
)  # fmt: skip
def test_a_page_without_content_says_where_it_is(body, cause):
    with pytest.raises(ContentError, match=cause):
        texts(body)


def test_a_charset_header_that_comes_and_goes():
    def status(old, new):
        return assess(document(*old), document(*new), Rules(), {}).status

    latin, chinese = "text/html; charset=iso-8859-1", "<p>码头检修</p>".encode("gbk")
    assert status(["<p>Le café</p>"], ["<p>Le café</p><!-- -->", latin]) == "unchanged"
    assert status([chinese, latin], [chinese, "text/html; charset=gbk"]) == "unchanged"


WARNING = "<br />\n<b>Notice</b>: Undefined index in <b>feed.php</b><br />\n"
FEED = "<rss version='2.0'><channel><item><title>Crane@</title></item></channel></rss>"


@pytest.mark.parametrize(
    ("clean", "content_type", "dirt"),
    [
        (f"<?xml version='1.0'?>{FEED}", "application/rss+xml", "\0\x08\x01\x02"),
        (FEED, "text/html", "&#8;&#x1F;"),
        ("<?xml version='1.0'?><rates><a>1@</a></rates>", "text/xml", "\x0b"),
        ('{"a": "1@"}', "application/json", ""),
    ],
)
def test_warnings_and_control_characters_are_not_content(clean, content_type, dirt):
    old, new = clean.replace("@", ""), WARNING + clean.replace("@", dirt)
    assert judge(old, new, content_type=content_type).status == "unchanged"


def test_html_in_json_is_read_as_html():
    def verdict(shape, old, new):
        bodies = (json.dumps(shape).replace("@", one) for one in (old, new))
        return judge(*bodies, content_type="application/json")

    post = [{"id": 1, "title": {"rendered": "Q&amp;A"}, "body": "<p id=@>Fee: <b>€5</b></p>"}]
    assert verdict(post, "a", "b").status == "unchanged"
    (unit,) = verdict(post, "a", "a>No ").changes
    assert (unit.title, "<" in unit.new) == ("Q&A", False)
    (unit,) = verdict(
        {"html": f"<ul>@{NEWS}</ul>"}, "", "<li><a href=/n/3>Slipway shut</a>"
    ).changes
    assert (unit.new, unit.urls) == ("Slipway shut", ("https://harbour.example/n/3",))
    assert "a<b" in reported(verdict({"rule": "@"}, "a>b", "a<b"))


def test_columns_that_trade_places():
    old = "Fees,,\nplan,price,note\nDay,19,\nMonth,199,new"
    new = "Fees,,\nnote,plan,price\n,Day,19\nnew,Month,@"
    assert judge(old, new.replace("@", "199"), content_type="text/csv").status == "unchanged"
    verdict = judge(old, new.replace("@", "149"), content_type="text/csv")
    assert units(verdict) == [("changed", "new | Month | 199", "new | Month | 149")]
    swapped = old.replace("plan,price", "price,plan")
    assert judge(old, swapped, content_type="text/csv").status == "changed"
