from urllib.parse import parse_qsl, urlsplit

from lxml import html

from monitor.domain.changes import ChangeUnit
from tests.support.changes import brief, store_change

FILTERS = {
    **{"q": "fee &", "tag": "port", "unread": "1", "min_importance": "medium"},
    **{"sort": "importance", "since": "7d", "reviewed": "no", "subscription": "1"},
}


def parameters(address):
    return dict(parse_qsl(urlsplit(str(address)).query))


def test_the_filters_go_along_from_the_inbox_to_a_change_and_back(
    sqlite_installation, server, visit
):
    own = {"name": "quay", "url": server.url(), "paused": True, "tags": ["port"]}
    sqlite_installation.configure(subscriptions=[own])
    with sqlite_installation.runtime() as runtime:
        for text, level in [("Fees", "high"), ("Tides", "high"), *[("Fees", "medium")] * 2]:
            summary = brief((text, [0], "story"), importance=level)
            store_change(runtime, "quay", [ChangeUnit("added", new=text)], summary)
    reader = visit()

    listed = html.fromstring(reader.get("/", params=FILTERS).text)
    links = listed.xpath("//article//a[not(@target)]/@href")
    assert len(links) == 9 and all(FILTERS.items() <= parameters(one).items() for one in links)
    opened = html.fromstring(reader.get(listed.xpath("//a[@class='headline']/@href")[0]).text)
    back, following = opened.xpath("//*[@class='toolbar quiet']/a/@href")
    assert [urlsplit(one).path for one in (back, following)] == ["/", "/changes/4"]
    assert parameters(back) == parameters(following) == FILTERS
    assert opened.xpath("//*[@class='toolbar quiet']//*[@name='back']/@value")[0] == back
    saved = reader.send_form(opened.xpath("//*[@id='review']/form/@action")[0], owner="Ann")
    assert parameters(saved.url) == FILTERS and "Owner: Ann" in saved.text


def test_a_row_shows_the_former_name_that_it_was_found_by(sqlite_installation, server, visit):
    own = {"name": "quay", "url": server.url(), "paused": True}
    sqlite_installation.configure(subscriptions=[own])
    with sqlite_installation.runtime() as runtime:
        store_change(
            runtime, "quay", [ChangeUnit("added", new="Fees")], brief(("Fees", [0], "story"))
        )
    reader = visit(subscriptions=[own | {"name": "Übersee"}])
    assert html.fromstring(reader.get("/?q=quay").text).xpath("//mark/text()") == ["quay"]
    assert "Übersee" in reader.get("/subscriptions?q=über").text
