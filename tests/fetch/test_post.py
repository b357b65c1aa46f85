import gzip

import pytest

from monitor.domain.errors import FetchError
from monitor.fetch.post import post
from tests.fetch.wire import always, ok, once, redirect
from tests.support.http import Reply


def send(url, timeout=20):
    return post(url, content=b"{}", headers={"Webhook-Id": "1"}, timeout=timeout, public_only=False)


def test_any_status_is_a_reply(server):
    server["/hook"] = Reply(b"later", 429, {"Retry-After": "3"})
    reply = send(server.url("/hook"))
    assert (reply.status, reply.body, reply.retry_after) == (429, b"later", 3)
    assert reply.headers["RETRY-after"] == "3"
    [sent] = server.requests
    assert (sent.method, sent.body, sent.headers["Webhook-Id"]) == ("POST", b"{}", "1")


def test_redirects_are_not_followed(server):
    server["/"] = redirect("/other", 307)
    assert send(server.url()).status == 307
    assert len(server.requests) == 1


def test_a_long_reply_is_cut(server):
    server["/plain"] = bytes(5_000_000)
    server["/gzip"] = Reply(gzip.compress(bytes(5_000_000)), headers={"Content-Encoding": "gzip"})
    assert send(server.url("/plain")).body == send(server.url("/gzip")).body == bytes(65536)


def test_a_failure_names_the_host_and_not_the_key(wire):
    site = wire(lambda peer: (once(b"HTTP/1.1 200 OK\r\n\r\n")(peer), peer.drip()))
    with pytest.raises(FetchError) as caught:
        send(f"http://me:secret@127.0.0.1:{site.port}/secret?key=secret", timeout=0.1)
    assert str(caught.value) == f"127.0.0.1:{site.port}: timed out after 0.1 s"


def test_connections_are_kept(wire):
    site = wire(always(ok()))
    assert [send(site.origin).status for _ in range(3)] == [200] * 3
    assert site.connections == 1


def test_a_connection_closed_as_it_is_reused(wire):
    site = wire(lambda peer: (once(ok())(peer), peer.socket.recv(1)))
    assert [send(site.origin).status for _ in range(3)] == [200] * 3
    assert len(site.heads) == 3


def test_a_204_with_a_body_causes_no_repeat(wire):
    site = wire(always(b"HTTP/1.1 204 No Content\r\nContent-Length: 2\r\n\r\nok"))
    assert [send(site.origin).status for _ in range(3)] == [204] * 3
    assert len(site.heads) == 3
