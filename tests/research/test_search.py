from concurrent.futures import ThreadPoolExecutor

import pytest

from monitor.domain.changes import ChangeUnit
from monitor.domain.events import Source
from monitor.history.search import update_index
from monitor.manage.backups import back_up, restore
from monitor.pipeline.prune import prune
from monitor.store.page_texts import PageTexts
from monitor.store.search import Scope, SearchIndex
from tests.support.changes import find
from tests.support.installation import Installation, page
from tests.support.model import ScriptedModel, point, points


def add_change(runtime, tx, text):
    return tx.changes.add(
        tx.subscriptions.named("harbour").id,
        Source("harbour", "http://127.0.0.1/"),
        runtime.clock.now(),
        [ChangeUnit("added", new=text)],
        notices=[],
        channels=[],
        snapshot_ids=(None, None),
    )


def record(runtime, *texts):
    with runtime.database.write() as tx:
        return [add_change(runtime, tx, text) for text in texts]


@pytest.fixture
def harbour(installation, server):
    installation.configure(subscriptions=[{"name": "harbour", "url": server.url()}])
    return installation


def test_words_are_found_as_people_type_them(harbour):
    with harbour.runtime() as runtime:
        english, chinese, german = record(
            runtime,
            "Mooring prices rise to $1,490",
            "深圳港泊位价格上调，iPhone15除外",
            "Gebühr für Cafés",
        )
        expected = {
            english: ["PRICING moor", "1490", "$1,490", "price", "ｍｏｏｒｉｎｇ", "moori pri"],
            chinese: ["价格", "泊", "深圳 上调", "泊位价格", "iphone 15", "iph 泊位"],
            german: ["gebuhr", "cafe", "geb", '"cafe"'],
        }
        for change_id, queries in expected.items():
            assert {query: find(runtime, query) for query in queries} == {
                query: [change_id] for query in queries
            }
        for query in [
            "149",
            "格价",
            "mooring 价格",
            '"moo"',
            "mo",
            '"',
            "a* OR NOT (b:c) & !'\\ %s \0\ud800",
        ]:
            assert find(runtime, query) == []
        assert find(runtime, "harbour", limit=2) == [german, chinese]
        assert find(runtime, "harbour", before=chinese) == [english]


def test_a_prefix_may_reach_into_an_ending_but_a_stem_is_no_prefix(harbour):
    with harbour.runtime() as runtime:
        pricing, policies, rather, log = record(runtime, "Pricing", "policies", "rather", "logs")
        expected = {"prici": [pricing], "policie": [policies], "policy": [policies]}
        expected |= {"rates": [], "rat": [rather], "login": [], "log": [log]}
        many = record(runtime, *(f"con{a}{b}x" for a in "abcdefg" for b in "abcdefg"))
        expected |= {"con": many[::-1], "cona": many[6::-1], "zzz": []}
        assert {query: find(runtime, query) for query in expected} == expected


def test_changes_are_found_by_the_name_of_today_and_of_their_time(harbour):
    with harbour.runtime() as runtime:
        ids = record(runtime, "Fees rise")
        assert find(runtime, "marina") == []
        with runtime.database.write() as tx:
            tx.subscriptions.update(tx.subscriptions.named("harbour").id, name="Marina")
        assert find(runtime, "marin fees") == find(runtime, "harbour") == ids


def test_a_change_with_more_terms_than_the_index_takes_is_still_found(harbour):
    with harbour.runtime() as runtime:
        ids = record(runtime, "berth " + " ".join(f"{n:040}" for n in range(30_000)), "…")
        assert find(runtime, "berth") == ids[:1]


def test_rival_processes_index_everything_once(harbour):
    with harbour.runtime() as runtime:
        ids = record(runtime, *(f"berth {n}" for n in range(450)))

    def search(_):
        with harbour.runtime() as runtime:
            return find(runtime, "berth")

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(search, range(3))) == [ids[::-1]] * 3


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_change_committed_after_a_later_one_is_not_skipped(harbour):
    with harbour.runtime() as runtime:
        with runtime.database.write() as slow:
            early = add_change(runtime, slow, "berth one")
            [late] = record(runtime, "berth two")
            assert find(runtime, "berth") == [late]
        assert find(runtime, "berth") == [late, early]


def test_summaries_are_searched_and_pruned_changes_are_not(harbour, server, clock):
    model = ScriptedModel(server, points(point([1], "泊位关闭")))
    harbour.configure(llm=model.settings(), language="zh", retention={"changes": "1d"})
    server["/"] = page("Berths are open.")
    harbour.check()
    with harbour.runtime() as runtime:
        ids = record(runtime, "The berth is closed")
        assert (find(runtime, "closed"), find(runtime, "泊位")) == (ids, [])
    harbour.check()
    with harbour.runtime() as runtime:
        assert find(runtime, "泊位") == ids
        clock.advance(days=2)
        prune(runtime)
        assert find(runtime, "closed") == []


def test_the_index_is_built_again_after_a_restore(harbour, server, tmp_path):
    (tmp_path / "old").mkdir()
    old = Installation(tmp_path / "old", "sqlite:///monitor.db", harbour.clock)
    old.configure(subscriptions=harbour.config["subscriptions"])
    server["/"] = page("Dredging starts soon.")
    old.check()
    with old.runtime() as runtime:
        ids = record(runtime, "泊位价格")
        update_index(runtime)
        back_up(runtime, tmp_path / "backup.db")
    harbour.configure(subscriptions=[])
    with harbour.runtime() as runtime:
        restore(runtime, tmp_path / "backup.db")
        update_index(runtime)
        assert find(runtime, "价格") == ids
        with runtime.database.read() as tx:
            assert len(tx.of(SearchIndex).find("page_texts", [[["dredg"]]], Scope(), 9)) == 1


def test_only_the_latest_text_is_kept_and_it_holds_no_secret(installation, server, monkeypatch):
    monkeypatch.setenv("KEY", "opensesame")
    entry = {"name": "harbour", "url": server.url("/?key=${KEY}")}
    installation.configure(subscriptions=[entry])
    for text in ("Dredging starts.", "Signed in with opensesame, or &#111;pensesame."):
        server["/"] = page(text)
        installation.check()
        with installation.runtime() as runtime:
            update_index(runtime)
    with installation.runtime() as runtime, runtime.database.read() as tx:
        [stored] = tx.of(PageTexts).by_ids(range(9)).values()
        assert stored.text.endswith("Signed in with ${KEY}, or ${KEY}.")
        assert stored.url == entry["url"]
        assert find(runtime, "opensesame") == []
        for term in ("dredg", "opensesam"):
            assert tx.of(SearchIndex).find("page_texts", [[[term]]], Scope(), 9) == []
