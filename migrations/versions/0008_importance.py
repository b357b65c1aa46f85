"""A change's importance, by which the inbox sorts and filters."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    # A summary that was stored without an importance reads as medium too.
    importance = sa.Column("importance", sa.Text, nullable=False, server_default="medium")
    op.add_column("inbox_items", importance)
    op.create_index(
        "ix_inbox_items_importance",
        "inbox_items",
        ["importance", "change_id", "unread", "subscription_id"],
    )
    op.drop_index("ix_inbox_items_subscription", "inbox_items")
    op.create_index(
        "ix_inbox_items_subscription",
        "inbox_items",
        ["subscription_id", "change_id", "unread", "importance"],
    )
