"""The spots of a page that are doubtful, or that its history has shown to be noise."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# With a figure in it, it is more likely a price that the page strikes out.
BUTTON = re.compile(r"~~([^\W\d][^~\d]{0,39})(?<! )~~")


def upgrade() -> None:
    op.create_table(
        "spots",
        sa.Column("id", ID, primary_key=True),
        sa.Column("subscription_id", ID, sa.ForeignKey("subscriptions.id"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text()),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("check_id", ID, sa.ForeignKey("checks.id", ondelete="CASCADE")),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("moved_at", sa.DateTime(), nullable=False),
        sa.Column("moves", sa.Integer(), nullable=False),
        sa.Column("told", sa.JSON(), nullable=False),
        sa.Column("examples", sa.JSON(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_spots_subscription", "spots", ["subscription_id", "kind", "moved_at"])
    op.create_index("ix_spots_latest", "spots", ["kind", "moved_at"])
    op.create_index("ix_spots_channel", "spots", ["channel"])
    op.create_index("ix_spots_check_id", "spots", ["check_id"])
    # A 304 for a page that only refreshes to another would keep it from ever being followed.
    op.execute("UPDATE subscriptions SET etag = NULL, last_modified = NULL")
    _reword_lessons()


def _reword_lessons() -> None:
    """Lessons quote a disabled button as it is read, which was `~~Reserve~~`."""
    lessons = sa.table("lessons", sa.column("id"), sa.column("patterns", sa.JSON))
    connection = op.get_bind()
    for lesson_id, patterns in connection.execute(sa.select(lessons)).all():
        # Struck-out words are still read that way, so the pattern as it was stays too.
        if more := [new for old in patterns if (new := _reworded(old)) != old]:
            update = lessons.update().where(lessons.c.id == lesson_id)
            connection.execute(update, {"patterns": patterns + more})


def _reworded(value: object) -> object:
    if isinstance(value, dict):
        return {key: _reworded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_reworded(inner) for inner in value]
    return BUTTON.sub(r"\1 (unavailable)", value) if isinstance(value, str) else value
