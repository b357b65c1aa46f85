import httpx
import pytest

from monitor.fetch.request import PageRequest
from monitor.fetch.urls import may_carry_credentials
from tests.fetch.wire import always, ok, redirect
from tests.support.http import Reply

CREDENTIALS = {"auth": ("a", "b"), "cookies": {"id": "1"}, "headers": {"X-Key": "k"}}


def credentials_in(request):
    return [name for name in ("Authorization", "Cookie", "X-Key") if name in request.headers]


@pytest.mark.parametrize(
    ("method", "status", "becomes"),
    [
        *[("POST", status, "GET") for status in (301, 302, 303)],
        *[("POST", status, "POST") for status in (307, 308)],
        ("PUT", 302, "PUT"),
        ("PUT", 303, "GET"),
    ],
)
def test_method_rules(method, status, becomes, server, fetch):
    server["/a/b"] = redirect("../c", status)
    server["/c"] = "hello"
    fetched = fetch(server.url("/a/b"), method=method, body=b"q", headers={"Content-Type": "a/b"})
    last = server.requests[-1]
    assert fetched.document.url == server.url("/c")
    expected = (b"", None) if becomes == "GET" else (b"q", "a/b")
    assert (last.method, last.body, last.headers["Content-Type"]) == (becomes, *expected)


def test_credentials_end_at_the_first_other_host(server, public_server, fetch):
    server["/"] = redirect("/own")
    server["/own"] = redirect(public_server.url(), **{"Set-Cookie": "session=1"})
    public_server["/"] = redirect(server.url("/back"))
    server["/back"] = "hello"
    fetch(server.url(), **CREDENTIALS)
    assert credentials_in(server.received("/own")[0]) == ["Authorization", "Cookie", "X-Key"]
    assert credentials_in(public_server.requests[0]) == []
    [back] = server.received("/back")
    assert (credentials_in(back), back.headers["Cookie"]) == (["Cookie"], "session=1")


def test_a_refusal_says_that_credentials_were_left_behind(server, public_server, failure):
    server["/"] = redirect(public_server.url())
    public_server["/"] = Reply("", 401)
    assert "credentials and headers do not follow" in failure(server.url(), **CREDENTIALS)


def test_a_body_is_not_sent_to_another_host(server, public_server, failure):
    server["/"] = redirect(public_server.url(), 307)
    assert "body is not sent" in failure(server.url(), method="POST", body=b"password")
    assert not public_server.requests


def test_credentials_do_not_go_down_to_http(server, wire, tls, make_fetcher):
    server["/"] = "hello"
    site = wire(always(f"HTTP/1.1 302 Go\r\nLocation: {server.url()}\r\n\r\n".encode()), tls)
    make_fetcher(allow_private=True).fetch(PageRequest(site.origin, **CREDENTIALS))
    assert credentials_in(server.requests[0]) == []


@pytest.mark.parametrize(
    ("named", "target", "allowed"),
    [
        ("http://a.test", "http://A.test:80/x", True),
        ("http://a.test", "https://a.test", True),
        ("https://a.test", "http://a.test", False),
        ("https://a.test", "http://a.test:443", False),
        ("http://a.test:8080", "https://a.test", False),
        ("https://a.test", "https://www.a.test", False),
    ],
)
def test_where_credentials_may_go(named, target, allowed):
    assert may_carry_credentials(httpx.URL(named), httpx.URL(target)) == allowed


def test_cookies_last_for_one_chain(server, fetch):
    def gate(request):
        if "pass=new" in request.headers["Cookie"]:
            return "inside"
        return redirect("/", **{"Set-Cookie": "pass=new; Path=/"})

    server["/"] = gate
    for _ in range(2):
        assert fetch(server.url(), cookies={"pass": "old", "b": "2"}).document.body == b"inside"
    sent = [request.headers["Cookie"] for request in server.requests]
    assert sent == ["pass=old; b=2", "b=2; pass=new"] * 2


@pytest.mark.parametrize(("scope", "cookie"), [("", None), ("; Domain=site.test", "a=1")])
def test_a_cookie_reaches_a_subdomain_only_if_set_so(scope, cookie, server, dns, make_fetcher):
    dns["www.site.test"] = ["127.0.0.1"]
    target = f"http://www.site.test:{server.port}/in"
    server["/"] = redirect(target, **{"Set-Cookie": "a=1" + scope})
    server["/in"] = "hello"
    make_fetcher(allow_private=True).fetch(PageRequest(f"http://site.test:{server.port}/"))
    assert server.requests[-1].headers["Cookie"] == cookie


def test_a_loop(server, failure):
    server["/"] = redirect("/")
    assert "redirect loop" in failure(server.url())
    assert len(server.requests) == 21


@pytest.mark.parametrize("location", ["file:///secret", "javascript:secret()", "http://[secret"])
def test_only_web_urls_are_followed(location, server, failure):
    server["/"] = redirect(location)
    assert failure(server.url()).endswith("redirects to something that is not an http or https URL")


@pytest.mark.parametrize(("encoding", "path"), [("utf-8", b"/%E6%96%B0"), ("gbk", b"/%D0%C2")])
def test_raw_bytes_in_a_redirect_go_back_as_they_came(encoding, path, wire, fetch):
    def script(peer):
        peer.read_request()
        lines = "Location: /新\r\nSet-Cookie: city=京\r\nContent-Length: 0".encode(encoding)
        peer.send(b"HTTP/1.1 302 Go\r\n" + lines + b"\r\n\r\n")
        always(ok())(peer)

    site = wire(script)
    fetch(site.origin)
    assert site.heads[1].split()[1] == path
    assert "Cookie: city=京\r\n".encode(encoding) in site.heads[1]


NOSCRIPT = "<noscript>{}</noscript>"


def refresh(content, body="Redirecting", wrap="{}"):
    meta = wrap.format(f'<meta http-equiv="Refresh" content="{content}">')
    return f"<html><head>{meta}</head><body><p>{body}</p></body></html>"


@pytest.mark.parametrize(
    ("stub", "is_followed"),
    [
        (refresh("0; url=now"), True),
        (refresh("0.5,URL = 'now'", "Real content. " * 40), True),
        (refresh("10;now"), True),
        (refresh("10; url=now", "Real content. " * 40), False),
        (refresh("900; url=now", "Queue: 4"), False),
        (refresh("60; url=now", "This site has moved."), True),
        (refresh("0"), False),
        (refresh("0; url=/?t=1767000000#top"), False),
        (refresh("0; url=app://open"), False),
        (refresh("0; url=now", "正在跳转", NOSCRIPT + "<script>location='now'</script>"), True),
        (refresh("0; url=now", "Closed", NOSCRIPT + "<script>start()</script>"), False),
        (refresh("0; url=now", "Real content. " * 40, NOSCRIPT), False),
        (refresh("0; url=now", wrap="<!-- {} -->"), False),
    ],
    ids=range(13),
)
def test_which_refreshes_are_redirects(stub, is_followed, server, fetch):
    server["/"], server["/now"] = stub, "hello"
    fetched = fetch(server.url(), method="POST", body=b"q")
    assert fetched.document.url == server.url("/now" if is_followed else "/")
    assert server.requests[-1].method == ("GET" if is_followed else "POST")


def test_a_refresh_is_held_to_the_rules_of_redirects(
    server, public_server, start_server, fetch, failure
):
    server["/out"], public_server["/"] = refresh(f"0;url={public_server.url()}"), "hello"
    fetch(server.url("/out"), **CREDENTIALS)
    assert credentials_in(public_server.requests[0]) == []

    private = start_server()
    server["/in"] = refresh(f"0;url={private.url()}")
    assert "private" in failure(server.url("/in"))
    assert not private.requests

    server["/a"], server["/b"] = refresh("0;url=b"), refresh("0;url=a")
    assert "redirect loop" in failure(server.url("/a"))
    server["/robots.txt"] = "User-agent: *\nDisallow: /b"
    assert "robots.txt" in failure(server.url("/a"), robots=True)
