import hashlib

from tests.support.installation import page


def test_show_and_history_go_by_date(monitor, sqlite_installation, server, clock, monkeypatch):
    monkeypatch.setenv("KEY", "a-secret-of-the-harbour")
    watched = {"name": "terms", "url": server.url(), "headers": {"X-Key": "${KEY}"}}
    sqlite_installation.configure(subscriptions=[watched])
    assert "not been checked" in monitor("show", "terms", status=2).err
    for price in (199, 149, 99):
        server["/"] = page(f"Mooring costs ${price}.", "Your key: a-secret-of-the-harbour")
        sqlite_installation.check()
        clock.advance(days=1)

    raw = monitor("show", "terms", "--at", "2026-01-06", "--raw").out
    assert raw == page("Mooring costs $149.", "Your key: ${KEY}")
    (found,) = monitor("show", "terms", "--at", "2026-01-06", "--json").rows
    assert found["sha256"] == hashlib.sha256(raw.encode()).hexdigest()
    assert (found["url"], found["captured_at"]) == (server.url(), "2026-01-06T09:00:00+00:00")
    shown = monitor("show", "terms", "--at", found["captured_at"]).out
    assert found["text"] in shown and "changed on this day: 09:00 (change 1)" in shown
    assert "$99" in monitor("show", "terms", "--url", server.url()).out
    assert "no capture that early" in monitor("show", "terms", "--at", "2026-01-04", status=2).err
    assert "has no page" in monitor("show", "terms", "--url", "/other", status=2).err

    period = ("--since", "2026-01-05T10:00", "--until", "2026-01-06")
    assert [row["change_id"] for row in monitor("history", "terms", *period, "--json").rows] == [1]
    assert "raise --limit" in monitor("history", "--since", "2026-01-05", "--limit", 2).err
