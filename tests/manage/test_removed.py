import json

import pytest
from sqlalchemy import func, select

from monitor.domain.errors import ConflictError, InvalidEntryError
from monitor.history.search import update_index
from monitor.manage import outcome, removed, subscribe
from monitor.pipeline.check import examine
from monitor.pipeline.deliver import deliver
from monitor.pipeline.digest import compose_now
from monitor.pipeline.record import claim_checks, record
from monitor.store import removals
from monitor.store.tables import changes, index_of, messages, metadata, page_texts
from tests.support.http import Reply
from tests.support.installation import page

OPEN = {"per_host_delay": "0s", "allow_private": True}


def test_it_comes_back_with_its_settings_but_not_its_credentials(installation, server):
    installation.configure(fetch=OPEN)
    server["/"] = page("A night costs $19.")
    with installation.runtime() as runtime:
        plain = subscribe.create(runtime, {"name": "plain", "url": server.url(), "every": "2h"})
        keys = {"name": "posted", "url": server.url(), "body": "q=1", "tags": ["sea"]}
        ids = [plain.id, subscribe.create(runtime, keys).id]
        installation.check()
        subscribe.remove(runtime, ids)
        done = removed.restore(runtime, ids)
        assert [(state.name, keys) for state, keys in done.lacking] == [("posted", ["body"])]
        entries = runtime.catalog.entries
        assert entries["plain"].stored.keys == {"url": server.url(), "every": "2h"}
        own = entries["posted"].subscription
        assert (own.tags, own.body, own.paused) == (("sea",), None, True)

        assert subscribe.resume(runtime, ids, partly=True).left == {
            outcome.LACKS_CREDENTIALS: ["posted"]
        }
        with pytest.raises(InvalidEntryError, match="body: enter it again"):
            subscribe.update(runtime, ids[1], {"paused": False})
        subscribe.update(runtime, ids[1], {"every": "3h"})
        subscribe.update(runtime, ids[1], {"body": "q=1"})
        subscribe.resume(runtime, ids)
    server["/"] = page("A night costs $25.")
    assert [line["status"] for line in installation.lines()] == ["changed", "changed"]


def test_one_that_left_the_file_has_only_its_name_and_address(sqlite_installation, monkeypatch):
    monkeypatch.setenv("BERTH", "7")
    filed = [
        {"name": "site", "site": "https://a.test/", "every": "2h"},
        {"name": "variable", "url": "https://a.test/${BERTH}"},
        {"name": "token", "url": "https://ann:hunter2@a.test/"},
    ]
    sqlite_installation.configure(subscriptions=filed)
    sqlite_installation.state("site")
    sqlite_installation.configure(subscriptions=[{"url": "https://b.test/"}])
    with sqlite_installation.runtime() as runtime:
        with pytest.raises(ConflictError, match="variable is without an address"):
            removed.restore(runtime, [1, 2, 3])
        assert len(runtime.catalog.entries) == 1
        done = removed.restore(runtime, [1, 2, 3], partly=True)
        assert (done.done, done.left) == (["site", "token"], {outcome.NO_ADDRESS: ["variable"]})
        assert removed.lacks(runtime, [1, 3]) == {3: ["url"]}
        site = runtime.catalog.entries["site"]
        assert (site.stored.keys, site.subscription.paused) == ({"site": "https://a.test/"}, True)


def test_deleting_leaves_no_row_of_it_and_every_row_of_another(installation, server, monkeypatch):
    monkeypatch.setattr(removals, "_BATCH", 1)
    hook = {"type": "webhook", "url": server.url("/hook")}
    installation.configure(
        fetch=OPEN, alert_after=1, channels={"now": hook, "daily": {**hook, "digest": "08:00"}}
    )
    server["/hook"], server["/down"] = "ok", Reply("", 500)

    def publish(price):
        server["/doomed/"] = page(f"Doomed costs ${price}.", '<a href="/doomed/a">Rates</a>')
        server["/doomed/a"] = page(f"Doomed berths cost ${price}.")
        server["/spared"] = page(f"Spared costs ${price}.")
        installation.check()

    with installation.runtime() as web, installation.runtime() as worker:
        subscribe.create(web, {"name": "spared", "url": server.url("/spared")})
        ids = [
            subscribe.create(web, {"name": "doomed", "site": server.url("/doomed/")}).id,
            subscribe.create(web, {"name": "doomed too", "url": server.url("/down")}).id,
        ]
        for price in (19, 25):
            publish(price)
        compose_now(web, "daily")
        update_index(web)
        assert len(worker.catalog.entries) == 3
        with pytest.raises(ConflictError, match="not removed"):
            removed.delete(web, ids)
        subscribe.remove(web, ids)
        assert removed.delete(web, ids).done == ["doomed", "doomed too"]

        # The worker did not look between the removal and the deletion.
        subscribe.create(web, {"name": "later", "url": server.url("/spared"), "paused": True})
        assert list(worker.catalog.entries) == ["spared", "later"]
        with web.database.engine.connect() as connection:
            for table in metadata.sorted_tables:
                assert "doomed" not in str(connection.execute(table.select()).all()).lower(), table
            for table in (changes, page_texts):
                counts = [select(func.count()).select_from(t) for t in (table, index_of(table))]
                assert connection.scalar(counts[0]) == connection.scalar(counts[1]) > 0
            (digest,) = connection.scalars(select(messages.c.event))
            assert digest["type"] == "digest.ready"
        with web.database.write() as tx:
            tokens = {"prompt_tokens": 5, "completion_tokens": 2}
            tx.usage.add(web.clock.now(), model="m", purpose="p", subscription_id=ids[0], **tokens)
    publish(30)
    told = json.dumps([one.json() for one in server.received("/hook")[-2:]])
    assert "$30" in told and "oomed" not in told


def test_an_alert_goes_with_its_subscription_whoever_has_its_name_now(sqlite_installation, server):
    hook = {"type": "webhook", "url": server.url("/hook")}
    sqlite_installation.configure(fetch=OPEN, alert_after=1, channels={"now": hook})
    with sqlite_installation.runtime() as runtime:
        ids = [subscribe.create(runtime, {"name": n, "url": server.url()}).id for n in "ab"]
        sqlite_installation.check()
        for row_id, name in [(ids[0], "c"), (ids[1], "a")]:
            subscribe.update(runtime, row_id, {"name": name})
        subscribe.remove(runtime, ids[1:])
        removed.delete(runtime, ids[1:])
        with runtime.database.read() as tx:
            assert [one.subject for one in tx.deliveries.latest(None)] == ["a"]


def test_a_digest_with_nothing_left_in_it_is_not_sent(sqlite_installation, server):
    daily = {"type": "webhook", "url": server.url("/hook"), "digest": "08:00"}
    sqlite_installation.configure(fetch=OPEN, channels={"daily": daily})
    with sqlite_installation.runtime() as runtime:
        ids = [subscribe.create(runtime, {"url": server.url()}).id]
        for price in (19, 25):
            server["/"] = page(f"A night costs ${price}.")
            sqlite_installation.check()
        assert compose_now(runtime, "daily").changes
        subscribe.remove(runtime, ids)
        removed.delete(runtime, ids)
        assert deliver(runtime, 1).outcome == "cancelled"


def test_a_site_may_be_deleted_while_a_page_is_being_read(sqlite_installation, server, caplog):
    sqlite_installation.configure(fetch=OPEN)
    server["/s/"] = page("A night costs $19.")
    with sqlite_installation.runtime() as runtime:
        site = subscribe.create(runtime, {"site": server.url("/s/")})
        sqlite_installation.check()
        with runtime.database.write() as tx:
            (state,) = tx.subscriptions.pages_of(site.id)
            tx.subscriptions.reschedule({state.id: runtime.clock.now()})
        (claim,) = claim_checks(runtime, [state.id])
        subscribe.remove(runtime, [site.id])
        removed.delete(runtime, [site.id])
        server["/s/"] = page("A night costs $25.")
        assert record(runtime, [examine(runtime, claim)]) == []
    assert "hit a bug" not in caplog.text
