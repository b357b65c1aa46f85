"""Channels that refuse or hang, beside one that works."""

import socket
import threading
from contextlib import contextmanager

import pytest

from tests.support.http import Reply
from tests.support.installation import eventually

DEAD = ("closed", "erring", "hanging")


@contextmanager
def dead_channels(harbour):
    """They come first in the configuration. Yields a function that mends them all."""
    server, answer = harbour.server, threading.Event()
    server["/erring"] = Reply("", 503)
    server["/hanging"] = lambda request: {"waited": answer.wait()}
    server["/closed"] = {}

    def point_at(**urls):
        for name in DEAD:
            url = urls.get(name, server.url(f"/{name}"))
            harbour.channels[name] = {"type": "webhook", "url": url}
        harbour.watch("tides", "berths", channels=[*DEAD, "hook"], llm=None, lease="60s")

    def mend():
        server["/erring"] = {}
        point_at()
        answer.set()

    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        point_at(closed=f"http://127.0.0.1:{never_listening.getsockname()[1]}/")
        harbour.run("check")
        try:
            yield mend
        finally:
            answer.set()


def deliveries(harbour, channel):
    return [row for row in harbour.rows("deliveries") if row.channel == channel]


def wait_until_only_the_healthy_one_has(harbour, count):
    def errors(channel):
        return [bool(row.error) for row in deliveries(harbour, channel)]

    eventually(lambda: [row.state for row in deliveries(harbour, "hook")] == ["sent"] * count)
    eventually(lambda: errors("closed") == errors("erring") == [True] * count)
    harbour.server.wait_for("/hanging")
    # Its first request has not even timed out, so nothing can have waited for it.
    assert errors("hanging") == [False] * count
    assert len(harbour.server.received("/hanging")) == 1


def assert_each_channel_got_each_change(harbour, count):
    for name in (*DEAD, "hook"):
        ids = [request.headers["webhook-id"] for request in harbour.server.received(f"/{name}")]
        assert set(ids) == {row.uid for row in deliveries(harbour, name)}
        assert len(set(ids) if name == "erring" else ids) == count


@pytest.mark.slow
def test_serve_keeps_sending_to_the_healthy_channel(sqlite_harbour):
    harbour = sqlite_harbour
    with dead_channels(harbour) as mend, harbour.serve():
        for count, name in enumerate(("tides", "berths"), 1):
            harbour.publish(name)
            wait_until_only_the_healthy_one_has(harbour, count)
        mend()
        harbour.run("check")
        eventually(lambda: harbour.is_settled)
    assert_each_channel_got_each_change(harbour, 2)


def test_check_sends_to_the_healthy_channel_first_time_and_never_again(harbour):
    with dead_channels(harbour) as mend:
        harbour.publish("tides")
        harbour.publish("berths")
        with harbour.start("check") as check:
            wait_until_only_the_healthy_one_has(harbour, 2)
            mend()
            assert check.wait() == 1
        harbour.run("check")
    assert_each_channel_got_each_change(harbour, 2)
