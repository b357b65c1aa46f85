"""A site in the browser, the API and the commands that list and preview."""

import html
import re

import pytest
import yaml

from monitor.config.subscription import Subscription
from monitor.content.site.addresses import Scope, pattern_for
from monitor.content.site.folders import in_folders
from monitor.pipeline.sites.preview import preview_site
from tests.cli.conftest import monitor  # noqa: F401
from tests.support.browser import application
from tests.support.http import Reply
from tests.support.sites import policy, sitemap
from tests.web.pages.conftest import Reader

PAGES = ["terms", "terms/annex", "old/a", "old/b", "%E6%9D%A1%E6%AC%BE"]


@pytest.fixture
def legal(server):
    server["/robots.txt"] = "User-agent: *\nDisallow: /legal/drafts"
    server["/sitemap.xml"] = sitemap([server.url("/legal/orphan")])
    server["/legal/"] = policy("Legal", links=[*PAGES, "broken", "drafts/a", "/blog"])
    for name in (*PAGES, "orphan"):
        server[f"/legal/{name}"] = policy(f"&lt;b&gt;{name}")
    return server.url("/legal/")


@pytest.fixture
def open_reader(open_site):
    with Reader(follow_redirects=True, trust_env=False, verify=False, timeout=60) as reader:

        def start(*installation):
            site = open_site(*installation, web={})
            reader.base_url = site.url
            return site, reader

        yield start


def ticks(response):
    return set(map(html.unescape, re.findall(r'"exclude_pages" value="([^"]*)"', response.text)))


def test_a_site_is_previewed_added_and_looked_after(open_reader, installation, legal, server):
    site, reader = open_reader(installation)
    form = {"url": legal, "is_site": "true", "max_pages": "4"}
    seen = reader.send_form("/add", **form)
    for said in ("7 pages were found", "robots.txt keeps 1 more", "Only the 4 pages"):
        assert said in seen.text
    assert {"/legal/old/", "/legal/old/a$", "/legal/条款$", "/legal/orphan$"} <= ticks(seen)
    assert "/legal/$" not in ticks(seen)
    assert not server.received("/legal/drafts/a") + server.received("/blog")
    assert site.get("/subscriptions")["items"] == []

    form |= {"name": "vendor", "exclude_pages": ["/legal/old/", "*.pdf\n"]}
    refused = reader.send_form("/subscriptions", **form | {"max_pages": "many"})
    assert refused.status_code == 422
    assert 'value="many"' in refused.text and "/legal/old/\n*.pdf<" in refused.text
    path = reader.send_form("/subscriptions", **form).url.path
    assert "first crawl is going on" in reader.get("/subscriptions").text
    installation.lines()
    assert "at its limit" in reader.get("/subscriptions").text
    others = reader.get(path, params={"unwatched": 1}).text
    assert "no room for it" in others and "HTTP 404" in others

    own = site.api.patch(path, json={"max_pages": 50}).json()
    installation.lines()
    server["/legal/terms"] = policy("Terms", "Fees are due at once.")
    installation.lines()
    (row,) = site.get("/subscriptions")["items"]
    assert (row["site"]["watched"], row["site"]["at_max_pages"]) == (5, False)
    assert row["activity"][-1] == 1
    assert 'monitor_subscriptions{state="ok"} 1.0' in reader.get("/metrics").text
    listed = reader.get(path).text
    names = re.findall(r'id="open-\d+"[^>]*>([^<]*)', listed)
    assert names[0] == "terms" and len(names) == 5 and "<b>" not in listed
    assert re.findall(r'id="open-\d+"[^>]*>([^<]*)', reader.get(path + "?q=条款").text) == ["条款"]

    first = site.get(f"{path}/pages", limit=3, standing="watched")
    rest = site.get(f"{path}/pages", cursor=first["next_cursor"], standing="watched")
    (terms,) = (one for one in first["items"] + rest["items"] if one["changed_at"])
    below = f"/subscriptions/{terms['id']}"
    shown = reader.get(below).text
    assert "Fees are due" in shown and f'href="{path}#pages"' in shown and "Pause" not in shown
    before = site.get(below), site.get(path)
    for action in ("pause", "resume", "check", "remove"):
        site.post(f"/subscriptions/{action}", 409, ids=[own["id"], terms["id"]])
    assert site.api.patch(below, json={"every": "1m"}).status_code == 409
    assert reader.send_form("/subscriptions", editing=terms["id"], url=legal).status_code >= 400
    assert (site.get(below), site.get(path)) == before
    assert (before[0]["state"], before[0]["site_id"]) == ("ok", own["id"])

    site.post("/subscriptions/pause", ids=[own["id"]])
    reader.send_form(f"{path}/exclude", pattern="/legal/terms$")
    assert site.get(f"{path}/pages", standing="excluded")["items"][0]["id"] == terms["id"]
    assert site.get(path)["site"]["watched"] == 4
    assert reader.send_form(f"{path}/exclude", pattern="*").status_code == 422
    reader.send_form(f"{path}/include", pattern="/legal/old/")
    assert "*.pdf\n/legal/terms$<" in reader.get(f"{below}/edit").text


def test_a_stored_site_moves_to_the_file_with_its_pages(open_reader, legal, monitor):  # noqa: F811
    site, reader = open_reader()
    config = ("--config", site.installation.path)
    keys = {"name": "vendor", "site": legal, "max_pages": 3, "exclude_pages": ["/legal/old/a$"]}
    found = site.post("/preview", 200, **keys)["site"]
    path = f"/subscriptions/{site.post('/subscriptions', 201, **keys)['id']}"
    assert monitor("preview", "vendor", *config).out.split() == found["urls"]
    site.installation.lines()
    assert "site, 3 pages: at max_pages" in monitor("list", *config).out

    site.reconfigure(**yaml.safe_load(monitor("export", *config).out))
    assert {line["status"] for line in site.installation.lines()} == {"unchanged"}
    (row,) = monitor("list", "--json", *config).rows
    assert (site.get(path)["source"], row["site"]["watched"]) == ("file", 3)
    line = html.unescape(reader.get(path, params={"pattern": "*.pdf"}).text)
    assert 'exclude_pages: ["/legal/old/a$", "*.pdf"]' in line
    assert reader.send_form(f"{path}/exclude", pattern="*.pdf").status_code == 409


def test_a_preview_that_finds_nothing_names_the_cause(site, server):
    server["/robots.txt"] = "User-agent: *\nDisallow: /closed"
    server["/moved/"], server["/new/"] = Reply("", 301, {"Location": "/new/"}), policy("New")
    server["/app/"] = application("show('Terms')")
    causes = {"/closed/": "robots.txt", "/moved/": server.url("/new/"), "/app/": "JavaScript"}
    for folder, cause in causes.items():
        refused = site.api.post("/preview", json={"site": server.url(folder)})
        assert cause in refused.json()["error"]["message"]
    site.reconfigure(fetch={"allow_private": False})
    server.requests.clear()
    site.post("/preview", 424, site=server.url("/new/"))
    assert server.requests == []


def test_a_preview_keeps_its_distance_and_its_time(sqlite_installation, legal, server, clock):
    server["/robots.txt"] = "User-agent: *\nCrawl-delay: 5"
    with sqlite_installation.runtime() as runtime:
        hurried = preview_site(runtime, Subscription(site=legal), seconds=0)
        assert legal + "terms" in hurried.urls and not hurried.is_whole
        assert not server.received("/legal/terms")
        start, asked = clock.now(), len(server.requests)
        assert preview_site(runtime, Subscription(site=legal)).is_whole
    assert (clock.now() - start).seconds >= 5 * (len(server.requests) - asked - 1)


def test_the_pattern_for_a_page_excludes_no_other():
    paths = ["a", "a/b", "a?p=", "a?p=2", "a.pdf", "%CC%F5", "50%25", "[x]", "b/index.php?p=1"]
    urls = [f"https://acme.example/{path}" for path in paths]
    for url in urls:
        scope = Scope("https://acme.example/", [pattern_for(url)])
        assert [one for one in urls if not scope.holds(one)] == [url]
    assert not Scope("https://acme.example/", ["/a/index.html$"]).holds("https://acme.example/a/")


def test_folders_with_little_in_them_are_not_folders():
    paths = ["", "news/2026/a/", "news/2026/b/", "help/only?to=x/y"]
    top = in_folders(f"https://acme.example/en/{path}" for path in paths)
    assert (top.path, top.count, len(top.urls)) == ("/en/", 4, 2)
    assert [(one.path, one.count, one.folders) for one in top.folders] == [
        ("/en/news/2026/", 2, [])
    ]
