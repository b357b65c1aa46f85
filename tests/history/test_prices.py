from datetime import timedelta
from decimal import Decimal

from monitor import compare
from monitor.domain.document import Screenshot
from monitor.history.inbox import screenshots_of_change
from monitor.history.prices import price_history
from monitor.store.browser import Screenshots
from tests.support.shop import offer, product, shop


def history(installation):
    with installation.runtime() as runtime:
        found = price_history(runtime, installation.state("kettle").id)
    return [(one.currency, [point.amount for point in one.points]) for one in found]


def test_each_new_value_is_a_point_even_if_held_back(installation, server):
    installation.configure(
        subscriptions=[{"name": "kettle", "url": server.url(), "when": {"below": 45}}]
    )
    results = []
    for number, price in enumerate([("50.10",), ("50.1",), (48,), (40,), (40,), (38, "EUR")]):
        server["/"] = product(offer(*price)) + f"<!-- {number} -->"
        results.append(installation.check()["kettle"])

    statuses = ["baseline", "unchanged", "noise", "changed", "unchanged", "changed"]
    assert [result["status"] for result in results] == statuses
    assert results[3]["changes"][0]["old"] == "Price: $48.00"
    assert history(installation) == [("EUR", [38]), ("USD", [Decimal("50.1"), 48, 40])]


def test_a_series_ends_when_its_offer_leaves_the_page(sqlite_installation, server):
    sqlite_installation.configure(subscriptions=[{"name": "kettle", "url": server.url()}])
    ended = []
    for markup in (product(offer(50, sku="a")), product(offer(50, sku="b")), shop()) * 2:
        server["/"] = markup
        sqlite_installation.check()
        with sqlite_installation.runtime() as runtime:
            ended.append([one.ended for one in price_history(runtime, 1)])
    assert ended[:3] == [[False], [False], [True]], "a new SKU is the same offer"
    assert ended[3].count(False) == ended[4].count(False) == 1


def test_a_new_selector_raises_no_alert(sqlite_installation, server):
    server["/"] = product(offer(50), "<p id=a>$50</p><p id=b>$7</p>")
    for keys in ({}, {"track": "#a"}, {"track": "#b", "when": {"below": 10}}):
        entry = {"name": "kettle", "url": server.url(), **keys}
        sqlite_installation.configure(subscriptions=[entry])
        assert sqlite_installation.check()["kettle"]["changes"] == []


def test_screenshots_are_pruned_with_their_snapshots(installation, server, clock):
    installation.configure(subscriptions=[{"name": "kettle", "url": server.url()}])
    for price in (50, 40):
        server["/"] = product(offer(price))
        installation.check()
    shots = Screenshot(b"\x00old", "image/jpeg"), Screenshot(b"\x00new", "image/jpeg")
    with installation.runtime() as runtime:
        with runtime.database.write() as tx:
            for snapshot_id, shot in enumerate(shots, 1):
                tx.of(Screenshots).add(snapshot_id, shot)
        assert screenshots_of_change(runtime, 1) == shots
    server["/"] = product(offer(30))
    installation.check()
    with installation.runtime() as runtime:
        with runtime.database.write() as tx:
            assert tx.retention.prune_snapshots(clock.now() + timedelta(days=1))
        assert screenshots_of_change(runtime, 1).after is None


def test_two_pages_are_compared_by_their_offers_too():
    result = compare(product(offer(50)), product(offer(40)))

    assert [unit.new for unit in result.changes] == ["Price: $40.00 (−20.0%)"]
    assert "$40.00" in result.summary.content[0]
