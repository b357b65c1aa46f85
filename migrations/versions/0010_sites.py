"""A site's pages, which are rows of `subscriptions` that bear the site's name."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _add_pages()
    _add_archive()
    _add_stories()
    _add_reviews()
    _add_outages()
    _add_untold_checks()


def _add_archive() -> None:
    op.add_column("snapshots", sa.Column("is_daily", sa.Boolean()))
    op.add_column("snapshots", sa.Column("pruned_from", sa.DateTime()))
    op.add_column("snapshots", sa.Column("may_have_gap", sa.Boolean()))
    op.create_index("ix_snapshots_time", "snapshots", ["subscription_id", "taken_at"])
    op.create_index("ix_snapshots_age", "snapshots", ["is_daily", "taken_at"])
    # Pruning left no trace but missing ids. One may have been the next capture of this page,
    # unless a change leads straight from this capture to the next that is kept.
    op.execute(
        """
        UPDATE snapshots SET may_have_gap = TRUE WHERE id IN (
            SELECT id FROM (
                SELECT id, missing, lead(id) OVER page AS next_id,
                    lead(missing) OVER page AS next_missing
                FROM (
                    SELECT id, subscription_id, id - row_number() OVER (ORDER BY id) AS missing
                    FROM snapshots
                ) AS counted
                WINDOW page AS (PARTITION BY subscription_id ORDER BY id)
            ) AS pairs
            WHERE next_missing > missing AND NOT EXISTS (
                SELECT 1 FROM changes WHERE old_snapshot_id = pairs.id AND new_snapshot_id = next_id
            )
        )
        """
    )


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
        table.add_column(sa.Column("leads_to", sa.Text()))
        table.add_column(sa.Column("crawl_delay", sa.Float()))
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
    for columns in (["due_at"], ["family"], ["leads_to"], ["standing", "loops"]):
        name = f"ix_subscriptions_site_{columns[0]}"
        op.create_index(name, "subscriptions", ["site_id", *columns])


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


def _add_reviews() -> None:
    op.create_table(
        "reviews",
        sa.Column("id", ID, primary_key=True),
        sa.Column("change_id", ID, sa.ForeignKey("changes.id", ondelete="CASCADE"), nullable=False),
        sa.Column("flagged", sa.Boolean(), nullable=False),
        sa.Column("owner", sa.Text(), index=True),
        sa.Column("reviewed_at", sa.DateTime()),
        sa.Column("reviewed_by", sa.Text()),
        sa.Column("note", sa.Text()),
        sqlite_autoincrement=True,
    )
    op.create_index("ux_reviews_change", "reviews", ["change_id"], unique=True)
    op.create_index("ix_reviews_flagged", "reviews", ["flagged", "change_id"])


def _add_outages() -> None:
    subscription = sa.ForeignKey("subscriptions.id", ondelete="CASCADE")
    outages = op.create_table(
        "outages",
        sa.Column("id", ID, primary_key=True),
        sa.Column("subscription_id", ID, subscription, nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("ended_at", sa.DateTime(), nullable=False, index=True),
        sa.Column("error", sa.Text()),
        sa.Column("former_url", sa.Text()),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_outages_subscription", "outages", ["subscription_id", "ended_at"])
    op.bulk_insert(outages, list(_logged_outages()))
    for name in ("pruned_before", "unrecorded_until"):
        op.add_column("installation", sa.Column(name, sa.DateTime()))
    op.execute(
        "UPDATE installation SET unrecorded_until = (SELECT max(checked_at) FROM subscriptions)"
    )


def _add_untold_checks() -> None:
    subscription = sa.ForeignKey("subscriptions.id", ondelete="CASCADE")
    op.create_table(
        "untold_checks",
        sa.Column("id", ID, primary_key=True),
        sa.Column("subscription_id", ID, subscription, nullable=False, index=True),
        sa.Column("checked_at", sa.DateTime(), nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    # Why a capture was no change is not known any more, so each of them counts.
    op.execute(
        """
        INSERT INTO untold_checks (subscription_id, checked_at)
        SELECT subscription_id, taken_at FROM snapshots
        WHERE id NOT IN (SELECT min(id) FROM snapshots GROUP BY subscription_id)
            AND NOT EXISTS (SELECT 1 FROM changes WHERE new_snapshot_id = snapshots.id)
        """
    )


def _logged_outages() -> Iterator[dict[str, Any]]:
    """The runs of failed checks, except those that still go on.

    A good check that found nothing new was not logged. So a run is taken to last while checks
    follow as retries do (within an hour, or after twice the wait before), or as scheduled.
    """
    query = sa.text(
        "SELECT c.subscription_id, c.checked_at, c.status, c.error, s.schedule_key"
        " FROM checks c JOIN subscriptions s ON s.id = c.subscription_id"
        " WHERE (s.failing_since IS NULL OR c.checked_at < s.failing_since)"
        " AND s.id IN (SELECT subscription_id FROM checks WHERE status = 'failed')"
        " ORDER BY c.subscription_id, c.id"
    ).columns(checked_at=sa.DateTime())
    run: dict[str, Any] = {}
    wait = timedelta()
    for own, at, status, error, schedule in op.get_bind().execute(query):
        longest = max(timedelta(hours=1), 2 * wait, _interval(schedule)) * 1.1
        if run and run["subscription_id"] == own and at - run["ended_at"] <= longest:
            wait = at - run["ended_at"]
            run |= {"ended_at": at, "error": error or run["error"]}
            if status == "failed":
                continue
        if run:
            yield run
        run, wait = {}, timedelta()
        if status == "failed":
            run = {"subscription_id": own, "cause": "failed", "error": error}
            run |= {"started_at": at, "ended_at": at}
    if run:
        yield run


def _interval(schedule: str) -> timedelta:
    """Of "every 1d12h". Any other schedule is taken to be daily."""
    if not schedule.startswith("every "):
        return timedelta(days=1)
    units = {"d": "days", "h": "hours"}
    return timedelta(**{units[unit]: int(n) for n, unit in re.findall(r"(\d+)([dh])", schedule)})
