"""Credentials that are typed in, and not given as `${NAME}`."""

import gzip
import json
from pathlib import Path

import pytest

from monitor.domain.errors import ConflictError, InvalidEntryError
from monitor.history.log import find_subscriptions, history
from monitor.history.prices import price_history
from monitor.manage import subscribe
from monitor.manage.backups import restore
from monitor.manage.export import export
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import open_runtime
from tests.pipeline.test_secrets import everything_stored
from tests.support.accounts import account
from tests.support.changes import find
from tests.support.installation import page
from tests.support.model import ScriptedModel

FETCH = {"per_host_delay": "0s", "allow_private": True}


@pytest.fixture
def own(sqlite_installation, site):
    site["/page"] = account(199)
    sqlite_installation.configure(fetch=FETCH)
    return sqlite_installation


@pytest.fixture
def url(site):
    return site.url("/page?api_key={}").format


def statuses(installation):
    return {name: result["status"] for name, result in installation.check().items()}


def amounts(runtime, name):
    (state,) = find_subscriptions(runtime, [name], removed_too=True)
    return [[int(p.amount) for p in one.points] for one in price_history(runtime, state.id)]


def test_a_new_token_keeps_the_baseline_and_the_prices(own, site, url):
    own.configure(subscriptions=[url("s3cr3t-one")])
    own.check()
    own.configure(subscriptions=[url("s3cr3t%2Ftwo")])
    assert statuses(own) == {url("***"): "unchanged"}
    site["/page"] = account(149)
    assert statuses(own) == {url("***"): "changed"}
    with own.runtime() as runtime:
        assert amounts(runtime, url("***")) == [[199, 149]]
    assert "s3cr3t" not in everything_stored(own)


def test_two_tokens_are_two_subscriptions_each_with_its_history(own, url):
    ann, bob = url("s3cr3t-ann"), url("s3cr3t-bob")

    def ids(*urls):
        own.configure(subscriptions=list(urls))
        with own.runtime() as runtime:
            return [state.id for state in find_subscriptions(runtime, urls)]

    first, second = ids(ann, bob)
    assert list(statuses(own).values()) == ["baseline"] * 2
    assert ids(bob, ann) == [second, first]
    assert ids(bob) == [second]
    assert ids(ann, bob) == [first, second]
    with own.runtime() as runtime:
        third = subscribe.create(runtime, {"url": url("s3cr3t-cy")})
        assert third.name == url("*** (3)")
        with pytest.raises(ConflictError):
            subscribe.create(runtime, {"url": url("s3cr3t-cy")})
    assert ids(ann, bob, url("s3cr3t-di"), url("s3cr3t-ed"))[2] != third.id


def test_an_edit_keeps_the_token_behind_its_mask(own, site, url):
    with own.runtime() as runtime:
        made = subscribe.create(runtime, {"name": "n", "url": url("s3cr3t-one")})
        own.check()
        subscribe.update(runtime, made.id, {"url": url("s3cr3t-two")})
        assert statuses(own) == {"n": "unchanged"}
        subscribe.update(runtime, made.id, {"url": made.url.replace("?", "?page=2&")})
        assert statuses(own) == {"n": "baseline"}
        assert site.requests[-1].target == "/page?page=2&api_key=s3cr3t-two"
        for edited, problem in [
            ("http://127.0.0.1:1/?api_key=***", "another site"),
            (site.url("/page?secret=***"), "token again"),
        ]:
            with pytest.raises(InvalidEntryError, match=problem):
                subscribe.update(runtime, made.id, {"url": edited})
        with pytest.raises(InvalidEntryError, match="token again"):
            subscribe.create(runtime, {"url": made.url})


def test_a_short_token_stays_out_of_links(own, site, url):
    own.configure(subscriptions=[{"name": "n", "url": url("k3y")}])
    site["/page"] = page()
    own.check()
    site["/page"] = page("<a href='#crane'>The crane has arrived</a>")
    assert "k3y" not in json.dumps(own.check()) + everything_stored(own)


def test_an_article_is_read_with_the_token_only_from_its_own_site(own, site, url, start_server):
    model, other = ScriptedModel(site), start_server()
    own.configure(
        subscriptions=[{"url": url("s3cr3t-one"), "follow_links": 2}],
        llm={"base_url": model.base_url, "model": "scripted"},
    )
    site["/page"], site["/item"] = page(), account(5)
    own.check()
    site["/page"] = page(
        "<a href='/item?api_key=s3cr3t-one'>The crane has arrived</a>",
        f"<a href='{other.url('/item?k=${hidden:api_key}')}'>A stranger sells rope</a>",
    )
    own.check()
    assert site.received("/item")[0].target == "/item?api_key=s3cr3t-one"
    assert "costs $5" in model.calls[0].prompt
    assert "s3cr3t" not in model.calls[0].prompt + other.received("/item")[0].target


def test_the_files_headers_cookies_and_body_are_hidden_too(own, site, monkeypatch):
    def serve(price, version, header=None):
        secrets = [f"s3cr3t{place}{version}x" for place in range(4)]
        entry = {"name": "n", "url": site.url("/page"), "cookies": {"session": secrets[0]}}
        entry["headers"] = {"X-Api-Key": header or secrets[1], "Cookie": f"l=en; t={secrets[2]}"}
        entry["body"] = {"q": "mooring", "password": secrets[3]}
        own.configure(subscriptions=[entry])
        site["/page"] = page(f"For mooring, {' and '.join(secrets)} pay ${price}.")
        return own.check()["n"]

    serve(199, 1)
    assert serve(199, 2)["status"] == "unchanged"
    monkeypatch.setenv("moved", "s3cr3t12x")
    assert serve(149, 2, "${moved}")["changes"][0]["old"] == (
        "For mooring, ${hidden:session} and ${moved} and ${hidden:t} and ${hidden:password}"
        " pay $199."
    )
    assert "s3cr3t" not in everything_stored(own)


def test_a_token_that_moves_to_a_variable_loses_no_change(own, site, monkeypatch):
    monkeypatch.setenv("KEY", "s3cr3t-one")
    for token, price in (("s3cr3t-one", 199), ("${KEY}", 149)):
        own.configure(subscriptions=[site.url(f"/page?api_key={token}")])
        site["/page"] = page(f"Mooring costs ${price}.")
        (result,) = own.check().values()
    assert result["status"] == "changed"


def test_another_value_of_a_vague_name_is_another_page(own, site):
    for key in ("B08N5WRWNW", "B07XJ8C8F5"):
        own.configure(subscriptions=[site.url(f"/page?key={key}")])
        site["/page"] = page(f"Product {key[-1]} is on sale.")
        assert [result["status"] for result in own.check().values()] == ["baseline"]


def test_an_export_leaves_out_what_stands_beside_a_reference(own, site, monkeypatch):
    monkeypatch.setenv("WHO", "ann")
    body = {"url": site.url("/a"), "body": {"user": "${WHO}", "password": "s3cr3t"}}
    steps = {"url": site.url("/b"), "steps": [{"goto": "/login?token=s3cr3t"}]}
    own.configure(subscriptions=[body, steps])
    with own.runtime() as runtime:
        exported = export(runtime)
    assert list(exported.withheld.values()) == [["body"], ["steps"]]
    assert "s3cr3t" not in exported.text


def test_what_a_release_stored_is_masked_and_goes_on(installation, site, monkeypatch):
    """The release wrote the file: prices of 199 and 149, with every message still owed."""
    own, url = installation, "http://harbour.test/page?api_key={}".format
    backup = own.folder / "backup.db"
    backup.write_bytes(gzip.decompress(Path(__file__).with_name("tokens-0006.db.gz").read_bytes()))
    monkeypatch.setenv("MONITOR_SECRET_KEY", "the key of this test")
    hooks = {name: {"type": "webhook", "url": site.url(f"/{name}")} for name in ("hook", "digest")}
    posted = {"name": "posted", "url": url("s3cr3t-new"), "body": "berth=7&password=s3cr3t-body"}
    entries = [url("s3cr3t-bob-9052"), url("s3cr3t-ann-4417"), posted]
    own.configure(
        fetch={**FETCH, "proxy": site.origin},
        channels={"hook": hooks["hook"], "morning": {**hooks["digest"], "digest": "08:00"}},
        subscriptions=entries,
    )
    with open_runtime(ConfigFile(own.path).load(), own.clock) as runtime:
        restore(runtime, backup)
        assert "s3cr3t" not in str(history(runtime, None, 99)) + export(runtime).text
    site["/page"] = account(139)
    own.clock.advance(days=1, hours=2)

    results = own.check()
    assert len(results) == 5
    for result in results.values():
        assert [unit["old"] for unit in result["changes"]] == ["Price: $149.00"]
    asked = {request.target.rpartition("=")[2] for request in site.received("/page")}
    assert asked == {f"s3cr3t-{n}" for n in ("ann-4417", "bob-9052", "new", "web-6203", "login-5")}
    assert (len(site.received("/hook")), len(site.received("/digest"))) == (12, 1)
    own.configure(subscriptions=[*entries, {"name": "back", "url": url("s3cr3t-gone-77")}])
    with own.runtime() as runtime:
        for name in results:
            assert amounts(runtime, name) == [[199, 149, 139]]
        assert find_subscriptions(runtime, [url("s3cr3t-ann-4417")])[0].id == 1
        assert len(history(runtime, "back", 9)) == 2
        assert find(runtime, "s3cr3t") == []
    sent = [request.body.decode() for request in site.requests if request.path != "/page"]
    assert "s3cr3t" not in "".join(sent) + everything_stored(own)
