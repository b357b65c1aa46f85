"""Settings that are made in the browser."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _add_settings()
    _add_troubles()
    _add_removals()
    _index_names_and_whole_words()
    _index_ids_by_time()


def _add_settings() -> None:
    op.create_table(
        "settings",
        sa.Column("id", ID, primary_key=True),
        sa.Column("section", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.Column("sealed", sa.JSON(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ux_settings_section_name", "settings", ["section", "name"], unique=True)


def _add_removals() -> None:
    op.add_column("subscriptions", sa.Column("former_keys", sa.JSON()))
    op.add_column("subscriptions", sa.Column("lacks", sa.JSON()))
    op.create_table(
        "deletions",
        sa.Column("id", ID, primary_key=True),
        sa.Column("deleted_id", ID, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False, index=True),
        sqlite_autoincrement=True,
    )


def _add_troubles() -> None:
    target = ["kind", "name", "address_key", "recipient"]
    op.create_table(
        "troubles",
        sa.Column("id", ID, primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in target),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("failed_at", sa.DateTime(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ux_troubles_target", "troubles", target, unique=True)


def _index_names_and_whole_words() -> None:
    """A change is found by its subscription's name of today, so a new name queues it again."""
    queue = "INSERT INTO search_queue (changes) SELECT id FROM changes"
    event = "AFTER UPDATE OF name ON subscriptions FOR EACH ROW WHEN (OLD.name <> NEW.name)"
    action = f"BEGIN {queue} WHERE subscription_id = NEW.id;"
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"CREATE TRIGGER queue_renamed {event} {action} END")
        # It stores nothing: it is a view of the index, in the order of the terms.
        op.execute("CREATE VIRTUAL TABLE search_words USING fts5vocab(search_changes, instance)")
    else:
        op.execute(
            "CREATE FUNCTION queue_renamed() RETURNS trigger LANGUAGE plpgsql AS"
            f" $$ {action} RETURN NULL; END $$"
        )
        op.execute(f"CREATE TRIGGER queue_renamed {event} EXECUTE FUNCTION queue_renamed()")
    op.execute(f"{queue} ORDER BY id")


def _index_ids_by_time() -> None:
    """So that PostgreSQL finds the ids of a span of dates without reading the changes."""
    op.drop_index("ix_changes_detected_at", "changes")
    op.create_index("ix_changes_time", "changes", ["detected_at", "id"])
