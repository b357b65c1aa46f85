"""A site's pages, which are rows of `subscriptions` that bear the site's name."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _add_pages()
    _add_stories()


def _add_pages() -> None:
    with op.batch_alter_table(
        "subscriptions",
        # SQLite's constraint has no name. This gives it the one that PostgreSQL chose.
        naming_convention={"uq": "%(table_name)s_%(column_0_name)s_key"},
        table_kwargs={"sqlite_autoincrement": True},
    ) as table:
        table.drop_constraint("subscriptions_name_key", type_="unique")
        table.add_column(sa.Column("site_id", ID))
        table.add_column(sa.Column("standing", sa.Text()))
        table.add_column(sa.Column("is_news", sa.Boolean()))
        table.add_column(sa.Column("loops", sa.Integer()))
        table.add_column(sa.Column("family", sa.Text()))
        table.add_column(sa.Column("text_hash", sa.Text()))
        table.create_foreign_key("subscriptions_site_id_fkey", "subscriptions", ["site_id"], ["id"])
    is_own, is_page = sa.text("site_id IS NULL"), sa.text("site_id IS NOT NULL")
    for name, columns, where in (
        ("ux_subscriptions_name", ["name"], is_own),
        ("ux_subscriptions_page", ["site_id", "target_key"], is_page),
    ):
        op.create_index(
            name, "subscriptions", columns, unique=True, sqlite_where=where, postgresql_where=where
        )
    op.create_index("ix_subscriptions_name", "subscriptions", ["name"])
    op.create_index("ix_subscriptions_site", "subscriptions", ["site_id", "due_at"])


def _add_stories() -> None:
    for name in ("same_as", "includes"):
        op.add_column("changes", sa.Column(name, ID))
        op.create_index(f"ix_changes_{name}", "changes", [name])
    op.add_column("changes", sa.Column("shared", sa.JSON(none_as_null=True)))
    op.add_column("inbox_items", sa.Column("folded", sa.Boolean()))
    with op.batch_alter_table("lessons", table_kwargs={"sqlite_autoincrement": True}) as table:
        table.add_column(sa.Column("copy_of", ID))
        table.create_foreign_key(
            "lessons_copy_of_fkey", "lessons", ["copy_of"], ["id"], ondelete="CASCADE"
        )
    op.create_index("ix_lessons_copy_of", "lessons", ["copy_of"])
