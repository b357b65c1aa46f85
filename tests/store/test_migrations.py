from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from monitor.content.noise.patterns import Pattern
from monitor.content.noise.shapes import Slot
from monitor.domain.errors import StoreError
from monitor.store.database import Database
from monitor.store.lessons import Lessons
from monitor.store.migrate import HEAD, migrations_folder
from monitor.store.tables import lessons, metadata


def test_head_names_the_last_migration():
    assert ScriptDirectory(str(migrations_folder())).get_heads() == [HEAD]


def is_declared(name, kind, parents):
    """The search index differs between the databases, and has tests of its own."""
    return not (kind == "table" and name.startswith("search_"))


def test_the_migrations_build_the_declared_schema(database_url):
    with closing(Database(database_url)) as database, database.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_declared})
        assert compare_metadata(context, metadata) == []


def test_lessons_of_schema_0006_go_on_working(database_url, clock):
    slot = {"kind": "words", "room": 96, "facts": False}
    old = {"form": "spot", "stencil": [slot], "old": "Coil ropes", "new": "Wear a hat", "trail": []}
    lot = {"form": "edit", "stencil": ["~~$9~~ ~~Buy~~ ", slot], "old": "~~Buy~~", "new": None}
    keys = dict.fromkeys(
        ["name", "url", "host_key", "target_key", "settings_key", "schedule_key"], ""
    )
    with closing(Database(database_url, schema="0006")) as database, database.write() as tx:
        tx.subscriptions.add([{**keys, "active": True, "created_at": clock.now()}])
        row = {"subscription_id": 1, "created_at": clock.now(), "kind": "noise", "positions": [0]}
        row["patterns"] = [old, lot]
        tx.of(lambda connection: connection.execute(lessons.insert(), row))
    with closing(Database(database_url)) as database, database.read() as tx:
        (lesson,) = tx.of(Lessons).of_subscription(1)
    assert lesson.patterns == (
        Pattern("replaced", (Slot("words", 96),), "Coil ropes", "Wear a hat"),
        Pattern("edit", ("~~$9~~ ~~Buy~~ ", Slot("words", 96)), "~~Buy~~", None),
        Pattern(
            "edit", ("~~$9~~ Buy (unavailable) ", Slot("words", 96)), "Buy (unavailable)", None
        ),
    )


def test_starting_together_migrates_once(database_url):
    def key(_):
        with closing(Database(database_url)) as database, database.read() as tx:
            return tx.signing_key()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(key, range(4)))) == 1


def test_a_database_from_a_newer_release_is_refused(database_url):
    with closing(Database(database_url)) as database, database.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="written by a newer release"):
        Database(database_url)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    path = tmp_path / "notes.db"
    path.write_text("my notes " * 100)
    with pytest.raises(StoreError, match="not a database"):
        Database.in_file(path)
    assert path.read_text() == "my notes " * 100
