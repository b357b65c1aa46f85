import pytest

from monitor.domain.errors import FetchError
from monitor.fetch.post import post
from tests.fetch.wire import always, ok, once
from tests.support.http import Reply

CHUNKS = b"\r\n\r\n5\r\nhello\r\n0\r\n\r\n"
SLOPPY = [
    ok(b"hello", b"X Powered By: PHP"),
    ok(b"hello", b"Server : nginx"),
    ok(b"hello", b"a line with no colon", b" and its continuation"),
    ok(b"hello", b": no name"),
    ok(b"hello", "名字: 值".encode("gbk")),
    ok(b"hello", b"X-Id: a\x00b\x0b\x0cc\x7f"),
    ok(b"hello", b"X-A: 1\rX-B: 2"),
    ok(b"hello", b"HTTP/1.1 200 OK"),
    ok(b"hello", b"Transfer-Encoding: identity"),
    b"HTTP/1.1 200 OK\r\n indented: 1\r\nContent-Length : 5\r\n\r\nhello",
    b"HTTP/1.1 200 OK\nBad Name: 1\nContent-Length: 5\n\nhello",
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nTransfer-Encoding: Chunked" + CHUNKS,
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding : chunked" + CHUNKS,
    b"HTTP/1.1 103 Early Hints\r\nBad Name: 1\r\n\r\n" + ok(b"hello", b"Bad Name: 2"),
    b"\r\n\r\n" + ok(),
    ok().replace(b"HTTP/1.1 200 OK", b"http/1.1  200OK\x00"),
    ok(b"hello", b"Content-Security-Policy: " + b"a" * 200_000),
]


@pytest.mark.parametrize("reply", SLOPPY, ids=range(len(SLOPPY)))
def test_what_browsers_accept_is_a_page(reply, wire, fetch):
    site = wire(always(reply))
    assert [fetch(site.origin).document.body for _ in range(2)] == [b"hello"] * 2
    assert site.connections == 1


def test_the_other_headers_and_the_body_are_kept_as_they_came(wire, tls, fetch):
    body = b"HTTP/1.1 200 OK\r\nBad Name: \x00\r\n\r\n"
    reply = ok(body, b"Bad Name: 1", b'ETag : "1"', b"Content-Type: text/html;", b"\tcharset=gbk")

    def byte_by_byte(peer):
        peer.read_request()
        for byte in reply:
            peer.send(bytes([byte]))  # a TLS record each, and so a read each

    fetched = fetch(wire(byte_by_byte, tls).origin)
    assert (fetched.document.body, fetched.etag) == (body, '"1"')
    assert fetched.document.content_type == "text/html; charset=gbk"


@pytest.mark.parametrize(
    "line",
    [
        b"Content-Length: 4",
        b"Content-Length : 4",
        b"Content-Length\x00: 4",
        b"Content-Length: five",
        b"X: 1\rContent-Length: 4",
        b"Transfer-Encoding : chunked",
        b"Transfer-Encoding: gzip, chunked",
        b"X: " + b"a" * 300_000,
    ],
    ids=lambda line: line[:30],
)
def test_a_reply_whose_end_is_in_doubt_is_refused(line, wire, failure):
    site = wire(once(ok(b"0\r\n\r\n", line)))
    assert "not valid HTTP" in failure(site.origin)


def test_surplus_after_the_last_chunk_is_not_the_next_reply(wire, fetch):
    site = wire(always(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked" + CHUNKS + ok(b"stale")))
    assert [fetch(site.origin).document.body for _ in range(2)] == [b"hello"] * 2


def test_a_receivers_sloppy_header_does_not_undo_a_delivery(wire):
    site = wire(always(ok(b"ok", b"Bad Name: 1")))
    assert post(site.origin, content=b"{}", headers={}, timeout=20, public_only=False).body == b"ok"


@pytest.mark.parametrize(
    ("status", "header", "value", "name"),
    [
        (403, "cf-mitigated", "challenge", "Cloudflare"),
        (202, "x-amzn-waf-action", "challenge", "AWS WAF"),
        (405, "x-amzn-waf-action", "captcha", "AWS WAF"),
        (429, "x-vercel-mitigated", "challenge", "Vercel"),
        (403, "x-dd-b", "1", "DataDome"),
    ],
)
def test_a_bot_block_is_named_and_is_neither_page_nor_delivery(
    status, header, value, name, server, fetch
):
    server["/"] = Reply("Just a moment", status, {header: value, "Retry-After": "60"})
    with pytest.raises(FetchError, match=f"{name} blocks automated.*browser: true") as caught:
        fetch(server.url())
    assert caught.value.retry_after == 60
    with pytest.raises(FetchError, match=f"{name} blocks automated.*exempt"):
        post(server.url(), content=b"{}", headers={}, timeout=20, public_only=False)
