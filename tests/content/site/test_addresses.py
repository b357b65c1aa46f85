import pytest

from monitor.content.site.addresses import Scope, key_of
from monitor.content.site.choice import is_deep_in_series
from monitor.content.site.links import links_in, read_sitemap
from monitor.domain.document import Document
from monitor.domain.errors import ContentError

HOST = "https://acme.example"


@pytest.mark.parametrize("site", ["/legal", "/legal/", "/legal/index.html", "/legal/terms.php?a=1"])
def test_a_site_covers_its_folder(site):
    scope = Scope(HOST + site)
    inside = [f"{HOST}/legal", f"{HOST}/legal/a/b.pdf", "http://www.ACME.example/%6Cegal/a"]
    outside = [f"{HOST}/legal-aid", f"{HOST}/legal/%2E%2E/admin", f"{HOST}:8443/legal/"]
    outside += [f"{HOST}.net/legal/", f"{HOST}@other.example/legal/", "http://[/", "ftp://a/legal/"]
    assert list(filter(scope.page_at, inside + outside)) == inside
    assert scope.page_at(inside[-1]).url == f"{HOST}/%6Cegal/a"


def test_the_ways_to_write_an_address_are_one_page():
    alike = ["/条款/", "/%E6%9D%A1%E6%AC%BE", "/条款/index.html#top", "/条款?utm_source=mail"]
    others = ["/条款?page=2", "/%CC%F5%BF%EE", "/%CC%F5%BF%EF"]
    assert len({key_of(HOST + path) for path in alike}) == 1
    assert len({key_of(HOST + path) for path in alike + others}) == 4


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [
        ("/legal/old", ["old", "old/a.PDF", "old?print=1"]),
        (f"{HOST}/legal/old/", ["old", "old/a.PDF", "old?print=1"]),
        ("*.pdf", ["old/a.PDF"]),
        ("?print=", ["old?print=1"]),
        ("条款", ["zh/%E6%9D%A1%E6%AC%BE"]),
        ("[draft]", ["[draft]"]),
    ],
)
def test_patterns_leave_pages_out(pattern, excluded):
    pages = ["old", "older", "old/a.PDF", "old?print=1", "zh/%E6%9D%A1%E6%AC%BE", "[draft]", "d"]
    scope = Scope(f"{HOST}/legal/", [pattern])
    assert [page for page in pages if not scope.holds(f"{HOST}/legal/{page}")] == excluded


def test_links_start_at_the_base_and_include_frames():
    markup = b'<base href="/legal/"><a href="a#b"><img></a><a href="#c">c</a><iframe src="d.pdf">'
    assert links_in(Document(HOST, markup, "text/html")) == (f"{HOST}/legal/", {"a", "d.pdf"})


@pytest.mark.parametrize(
    "body",
    [
        "\n<?xml version='1.0'?><urlset><url><loc>\n {}?a&amp;b </loc></url></urlset>",
        "<urlset><url><loc>{}?a&b</loc><image><loc>/logo</loc></image></url>",
        "<urlset><url><loc><![CDATA[{}?a&b]]></loc></url></urlset>",
        "<rss><channel><item><link>{}?a&amp;b</link></item></channel></rss>",
        "\ufeff{}?a&b\r\n\r\n",
    ],
)
def test_sitemaps_as_sites_write_them(body):
    for encoding in ("utf-8", "utf-16"):
        text = body.format(f"{HOST}/条款")
        written = (text.removeprefix("\ufeff") if encoding == "utf-16" else text).encode(encoding)
        assert read_sitemap(Document(HOST, written)).urls == [f"{HOST}/条款?a&b"]


def test_a_page_in_place_of_a_sitemap_is_none():
    with pytest.raises(ContentError, match="not a sitemap"):
        read_sitemap(Document(HOST, b"<html><a href='/a'>Not found</a></html>", "text/html"))


def test_a_query_is_sent_in_the_encoding_of_its_page():
    markup = '<meta charset="gbk"><a href="政策.asp?type=政策">政策</a>'.encode("gbk")
    assert links_in(Document(HOST, markup, "text/html")).written == {"政策.asp?type=%D5%FE%B2%DF"}


@pytest.mark.parametrize(
    ("path", "is_endless"),
    [
        ("/ /?m=law /list.php?cat=1 /list.php?cat=1&page=2 /show.php?id=520", False),
        ("/wiki?title=Home /wiki?title=Rules /wiki?title=Fees", False),
        ("/days/2026/may /days/2026/june /days/2026/july", True),
        ("/?month=may&year=2026 /?month=june&year=2026 /?month=july&year=2026", True),
        ("/all /all?tint=red /all?tint=red&size=s", True),
        ("/all/red /all/red+wool /all/red+wool+xl", True),
    ],
)
def test_only_steps_in_a_calendar_or_a_search_are_limited(path, is_endless):
    address = None
    for link in path.split():
        address = Scope(HOST).page_at(HOST + link, address)
    assert is_deep_in_series(address) == is_endless
