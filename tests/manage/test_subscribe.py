import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.config.loader import parse_text, settings_from
from monitor.config.secrets import EnvText
from monitor.config.subscription import Subscription
from monitor.domain.errors import ConflictError, InvalidEntryError, NotFoundError
from monitor.history.log import history
from monitor.manage import subscribe
from monitor.manage.export import export
from monitor.pipeline.digest import next_digest
from monitor.pipeline.pacing import next_check
from monitor.runtime.untrusted import checked_keys
from monitor.runtime.vault import VaultError, seal, unseal
from tests.support.installation import page

SECRET = "s3cret-from-the-environment"
AUTH = {"username": "ann", "password": "hunter2-hunter2"}
URL = "http://127.0.0.1:1/"
"""For entries that are never checked."""


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.delenv("MONITOR_SECRET_KEY", raising=False)
    monkeypatch.setenv("CANARY", SECRET)


@pytest.fixture
def own(sqlite_installation):
    sqlite_installation.configure(fetch={"per_host_delay": "0s", "allow_private": True})
    return sqlite_installation


@pytest.fixture
def runtime(own):
    with own.runtime() as runtime:
        yield runtime


def test_a_running_process_sees_what_another_stores(installation, server):
    hook = {"type": "webhook", "url": server.url("/hook")}
    installation.configure(
        fetch={"per_host_delay": "0s", "allow_private": True},
        channels={"now": {**hook, "tags": ["sea"]}, "daily": {**hook, "digest": "08:00"}},
    )
    server["/"], server["/hook"] = page(), "thanks"
    with installation.runtime() as worker, installation.runtime() as web:
        assert not worker.catalog.entries
        made = subscribe.create(web, {"name": "quay", "url": server.url(), "tags": "sea"})
        assert worker.catalog.entries["quay"].settings_key == made.settings_key
        installation.check()
        server["/"] = page("The north quay is closed.")
        assert installation.check()["quay"]["status"] == "changed"
        assert server.received("/hook")[0].json()["data"]["subscription"]["name"] == "quay"
        assert len(next_digest(worker, "daily").changes) == 1

        subscribe.update(web, made.id, {"name": "pier", "goal": "closures"})
        assert list(worker.catalog.entries) == ["pier"]
        assert worker.catalog.entries["pier"].subscription.goal == "closures"
        assert installation.check()["pier"]["status"] == "unchanged"
        subscribe.remove(web, [made.id])
        assert not worker.catalog.entries
        assert installation.check() == {}
        assert len(history(web, "pier", 9)) == 2
        assert subscribe.create(web, {"name": "pier", "url": server.url()}).id == made.id


def test_it_reaches_only_public_addresses(own, runtime, server):
    subscribe.create(runtime, {"name": "inside", "url": server.url()})
    own.configure(fetch={})
    assert "allow_private" in own.check()["inside"]["error"]
    assert server.requests == []


def test_no_key_expands_a_variable(runtime):
    def resolved(value):
        if isinstance(value, dict | list | tuple):
            return [resolved(one) for one in (value.items() if isinstance(value, dict) else value)]
        if hasattr(value, "model_fields_set"):
            return resolved(dict(value))
        return value.resolve() if isinstance(value, EnvText) else str(value)

    accepted = set()
    for text in ("${CANARY}", "$${CANARY}", "${UNSET}", "a=${CANARY}", URL + "${CANARY}"):
        step = {"fill": text, "value": text}
        shapes = [text, [text], {"a": text}, {text: "a"}, {"username": text}, {"below": text}]
        shapes += [[step], [{"goto": text}], [{"if_shown": "a", "then": [step]}]]
        for key in Subscription.model_fields:
            for value in shapes:
                try:
                    _, own = checked_keys(runtime.settings, {"url": URL, key: value})
                except InvalidEntryError as error:
                    assert SECRET not in str(error)
                    assert "is not set" not in str(error)
                else:
                    assert SECRET not in repr(resolved(own)), (key, value)
                    accepted.add(key)
    assert accepted >= {"url", "goal", "tags", "headers", "cookies", "auth", "body", "steps"}


def test_references_are_sent_as_typed_and_credentials_are_sealed(own, runtime, server):
    server["/"] = page()
    keys = {"headers": {"X-Key": "${CANARY}"}, "body": {"${CANARY}": "$${a}"}, "auth": AUTH}
    subscribe.create(runtime, {"url": server.url(), **keys})
    subscribe.create(runtime, {"url": server.url("/b").replace("//", "//ann:hunter2@")})
    own.check()
    (request,) = server.received("/")
    assert (request.headers["X-Key"], request.json()) == ("${CANARY}", keys["body"])
    assert all(one.headers["Authorization"].startswith("Basic ") for one in server.requests)
    stored = b"".join(path.read_bytes() for path in own.folder.glob("monitor.db*"))
    assert b"hunter2" not in stored
    assert b"CANARY" not in stored
    assert (own.folder / "monitor.key").stat().st_mode & 0o777 == 0o600


def test_a_lost_key_fails_only_those_that_need_it(own, runtime, server):
    server["/"] = page()
    locked = subscribe.create(runtime, {"name": "locked", "url": server.url(), "auth": AUTH})
    subscribe.create(runtime, {"name": "plain", "url": server.url()})
    key = (own.folder / "monitor.key").rename(own.folder / "elsewhere")
    results = own.check()
    assert "key is missing; restore monitor.key" in results["locked"]["error"]
    assert (results["plain"]["status"], len(server.requests)) == ("baseline", 1)
    key.rename(own.folder / "monitor.key")
    assert own.check()["locked"]["status"] == "baseline"

    (own.folder / "monitor.key").write_text("another key")
    with pytest.raises(VaultError, match="is not the one"):
        subscribe.update(runtime, locked.id, {"every": "2h"})
    subscribe.update(runtime, locked.id, {"auth": AUTH})
    assert own.check()["locked"]["status"] == "unchanged"


def test_the_key_may_move_from_its_file_to_the_environment(own, runtime, monkeypatch):
    sealed, path = seal(runtime.settings, "码头"), own.folder / "monitor.key"
    key = path.read_text().strip()
    path.write_text(f"\ufeff{key}\r\n", "utf-8")
    assert unseal(runtime.settings, sealed) == "码头"
    path.unlink()
    monkeypatch.setenv("MONITOR_SECRET_KEY", key)
    assert (
        unseal(runtime.settings, seal(runtime.settings, "")) + unseal(runtime.settings, sealed)
        == "码头"
    )
    assert not path.exists()


def test_credentials_do_not_follow_a_new_site(runtime):
    made = subscribe.create(runtime, {"name": "a", "url": URL, "auth": AUTH})
    subscribe.update(runtime, made.id, {"url": URL + "other"})
    with pytest.raises(InvalidEntryError, match="auth: was entered for another site"):
        subscribe.update(runtime, made.id, {"url": "http://127.0.0.1:2/"})
    assert runtime.catalog.entries["a"].subscription.auth.password == AUTH["password"]

    made = subscribe.create(runtime, {"name": "b", "url": "http://ann:pass@127.0.0.1:1/"})
    subscribe.update(runtime, made.id, {"url": made.url, "every": "2h"})
    assert runtime.catalog.entries["b"].subscription.url == "http://ann:pass@127.0.0.1:1/"
    subscribe.update(runtime, made.id, {"url": f"{made.url}moved"})
    assert runtime.catalog.entries["b"].subscription.url == "http://ann:pass@127.0.0.1:1/moved"
    with pytest.raises(InvalidEntryError, match="url: was entered for another site"):
        subscribe.update(runtime, made.id, {"url": "http://ann:***@127.0.0.1:2/"})
    subscribe.update(runtime, made.id, {"url": "http://ann:new@127.0.0.1:2/"})
    assert runtime.catalog.entries["b"].subscription.url == "http://ann:new@127.0.0.1:2/"


def test_bad_entries_are_refused_whole(runtime):
    for keys, problem in [
        ({"proxy": URL}, "proxy: can only be set in the configuration file"),
        ({"trusted": True}, "trusted: can only be set"),
        ({"notify": "ops"}, "notify: no channel is named ops"),
        ({"select": "p:::"}, "select: "),
        ({"url": "file:///notes.txt"}, "url: expected a URL that starts with http"),
        ({"name": "n" * 501}, "at most 500"),
        ({"goal": "g" * 70_000}, "larger than 64 KB"),
        ({"goal": "a\0"}, "NUL"),
        ({"body": json.loads("[" * 30 + "]" * 30)}, "nested"),
    ]:
        with pytest.raises(InvalidEntryError, match=problem):
            subscribe.create(runtime, {"url": URL, **keys})
    assert not runtime.catalog.entries


TEXTS = st.text(max_size=8) | st.sampled_from(
    ["9" * 30 + "d", "36500d", "0 0 31 2 *", "@daily", "UTC", "zh", "${a}", "null", "a=1", "\ufdd0"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["username", "below", "fill", "value", "wait", "then"]) | TEXTS, inner
        )
    ),
    max_leaves=4,
)


def test_any_entry_is_refused_or_is_scheduled_and_exported(own, runtime):
    @settings(max_examples=int(os.environ.get("MONITOR_FUZZ_EXAMPLES", 3)) * 50)
    @given(st.sampled_from(list(Subscription.model_fields)), VALUES)
    def try_entry(key, value):
        try:
            made = subscribe.create(runtime, {"url": URL, key: value})
        except InvalidEntryError:
            return
        entry = runtime.catalog.entries[made.name]
        next_check(entry, own.clock.now())
        exported = export(runtime)
        subscribe.remove(runtime, [made.id])
        (loaded,) = settings_from(parse_text(exported.text, own.path), own.path).subscriptions
        assert exported.withheld or loaded.rules() == entry.subscription.rules()
        assert (loaded.name, loaded.trusted) == (made.name, False)

    try_entry()


def test_one_of_the_file_is_paused_and_checked_but_not_edited(own, server):
    server["/"] = page()
    own.configure(subscriptions=[{"name": "filed", "url": server.url()}])
    ids = [own.state("filed").id]
    with own.runtime() as runtime:
        with pytest.raises(ConflictError, match="edit it there"):
            subscribe.update(runtime, ids[0], {"every": "2h"})
        with pytest.raises(ConflictError, match="already"):
            subscribe.create(runtime, {"name": "filed", "url": URL})
        with pytest.raises(NotFoundError):
            subscribe.pause(runtime, [*ids, 99])
        assert own.state("filed").due_at
        subscribe.pause(runtime, ids)
        assert own.check() == {}
        subscribe.check_now(runtime, ids)
        assert own.check(due=True)["filed"]["status"] == "baseline"
    entry = {"name": "renamed", "url": server.url()}
    own.configure(subscriptions=[entry])
    own.check("renamed")
    assert own.state("renamed").due_at is None

    own.configure(subscriptions=[{**entry, "paused": True}])
    assert own.state("renamed").due_at is None
    own.configure(subscriptions=[entry])
    assert own.state("renamed").due_at


def test_a_name_that_the_file_gave_up_can_be_stored(own):
    own.configure(subscriptions=[{"name": "a", "url": URL}])
    with own.runtime() as runtime:
        stored = subscribe.create(runtime, {"name": "b", "url": URL + "b"})
        subscribe.pause(runtime, [own.state("a").id])
        subscribe.resume(runtime, [own.state("a").id])
        assert list(runtime.catalog.entries) == ["a", "b"]
        own.configure(subscriptions=[{"name": "c", "url": URL}])
        with own.runtime() as later:
            subscribe.update(later, stored.id, {"name": "a"})
        assert runtime.catalog.entries["a"].url == URL + "b"


def test_the_file_takes_over_the_same_page_and_displaces_another(own, runtime):
    same = subscribe.create(runtime, {"name": "same", "url": URL + "a"})
    other = subscribe.create(runtime, {"name": "other", "url": URL + "b"})
    own.configure(subscriptions=[{"name": "same", "url": URL + "a"}, {"name": "other", "url": URL}])
    with own.runtime() as later:
        stored = {name: bool(entry.stored) for name, entry in later.catalog.entries.items()}
    assert stored == {"same": False, "other": False, "other (2)": True}
    assert (own.state("same").id, own.state("other (2)").id) == (same.id, other.id)
    assert own.state("other").url == URL


def test_a_new_time_zone_moves_a_stored_cron(own, runtime, server):
    server["/"] = page()
    subscribe.create(runtime, {"name": "daily", "url": server.url(), "cron": "0 12 * * *"})
    own.check()
    own.configure(timezone="Asia/Shanghai")
    assert own.state("daily").due_at.hour == 4


def test_an_export_loads_means_the_same_and_holds_no_secret(own):
    own.configure(
        subscriptions=[
            URL + "bare",
            {"url": URL + "env", "goal": "${CANARY}", "body": {"k": "${CANARY}", "n": 1, "s": "1"}},
            {"url": URL + "literal", "auth": AUTH, "headers": {"Accept": "text/html"}},
        ]
    )
    with own.runtime() as runtime:
        goal = "no\n# ${CANARY}: \x1b 价格"
        subscribe.create(runtime, {"url": URL + "${CANARY}", "goal": goal, "when": {"below": 1e-7}})
        subscribe.create(runtime, {"name": "null", "url": URL, "cookies": "id=hunter2"})
        before = dict(runtime.catalog.entries)
    done = own.run("export", env={"LC_ALL": "C"})
    assert "hunter2" not in done.stdout + done.stderr
    assert SECRET not in done.stdout
    assert "null is written as paused, without the credentials in cookies" in done.stderr

    own.path.write_text(done.stdout, "utf-8")
    with own.runtime() as runtime:
        after = runtime.catalog.entries
        assert list(after) == list(before)
        for name, entry in after.items():
            assert entry.stored is None
            assert entry.target_key == before[name].target_key
            assert entry.subscription.trusted == (before[name].stored is None)
            if name in ("null", URL + "literal"):
                assert entry.subscription.paused
            else:
                assert entry.subscription == before[name].subscription
        assert export(runtime).withheld == {}
