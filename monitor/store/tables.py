"""The schema. A change here needs a new migration, and `HEAD` in `migrate` moved to it."""

import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

# SQLite numbers rows by itself only for a plain INTEGER key.
Id = BigInteger().with_variant(Integer, "sqlite")
metadata = MetaData()
Json = JSON(none_as_null=True)
search_queue = sa.table(
    "search_queue", *map(sa.column, ("id", "changes", "snapshots", "page_texts"))
)
"""Each row names one row of the table that its column is named after."""


class UtcTime(TypeDecorator[datetime]):
    """SQLite drops offsets without converting, so times are stored as naive UTC everywhere."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class AnyText(TypeDecorator[str]):
    """Text from outside, which may hold what the databases refuse: NUL and lone surrogates."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _encodable(value).replace("\0", "")


def dump_json(value: Any) -> str:
    return _encodable(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def table(name: str, *parts: Any) -> Table:
    # Without AUTOINCREMENT, SQLite would give a pruned row's id to a new one.
    return Table(
        name, metadata, Column("id", Id, primary_key=True), *parts, sqlite_autoincrement=True
    )


def _owed_work() -> list[Column[Any]]:
    """The columns that `leases` works on. A null `due_at` means that nothing is owed."""
    return [
        Column("due_at", UtcTime, index=True),
        Column("lease_token", Text),
        Column("lease_until", UtcTime),
        Column("attempts", Integer, nullable=False, default=0),
    ]


def link(
    name: str, target: str, *, nullable: bool = False, ondelete: str | None = None
) -> Column[Any]:
    key = ForeignKey(f"{target}.id", ondelete=ondelete)
    return Column(name, Id, key, nullable=nullable, index=True)


def _unique_where(name: str, condition: str, *columns: str) -> Index:
    where = sa.text(condition)
    return Index(name, *columns, unique=True, sqlite_where=where, postgresql_where=where)


# Each page of a site is a row too. It bears the site's name, and so has the site's settings.
subscriptions = table(
    "subscriptions",
    Column("name", AnyText, nullable=False, index=True),
    Column("url", AnyText, nullable=False),
    Column("active", Boolean, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("host_key", Text, nullable=False),
    Column("target_key", Text, nullable=False),
    Column("settings_key", Text, nullable=False),
    Column("schedule_key", Text, nullable=False),
    Column("baseline_id", Id),
    Column("title", AnyText),
    Column("etag", AnyText),
    Column("last_modified", AnyText),
    Column("body_hash", Text),
    Column("page_digest", Text),
    Column("memory", Json),
    Column("checked_at", UtcTime),
    Column("changed_at", UtcTime),
    Column("status", Text),
    Column("error", AnyText),
    Column("failures", Integer, nullable=False, default=0),
    Column("failing_since", UtcTime),
    Column("alert", Text),
    Column("alerted_at", UtcTime),
    Column("definition", Json),
    Column("sealed", Json),
    Column("paused", Boolean),
    Column("revision", Integer, index=True),
    *_owed_work(),
    Column("site_id", Id, ForeignKey("subscriptions.id")),
    Column("standing", Text),
    Column("is_news", Boolean),
    Column("loops", Integer),
    Column("family", Text),
    Column("leads_to", Text),
    Column("crawl_delay", sa.Float),
    # What `definition` and `paused` were when it was removed.
    Column("former_keys", Json),
    # The keys whose credentials went when it was removed, until they are entered again.
    Column("lacks", Json),
    _unique_where("ux_subscriptions_name", "site_id IS NULL", "name"),
    _unique_where("ux_subscriptions_page", "site_id IS NOT NULL", "site_id", "target_key"),
    *(
        Index(f"ix_subscriptions_site_{name}", "site_id", name)
        for name in ("due_at", "family", "leads_to")
    ),
    Index("ix_subscriptions_site_standing", "site_id", "standing", "loops"),
)


# Tells running processes to forget a subscription, and keeps its revision from being used again.
deletions = table(
    "deletions",
    Column("deleted_id", Id, nullable=False),
    Column("revision", Integer, nullable=False, index=True),
)


snapshots = table(
    "snapshots",
    link("subscription_id", "subscriptions"),
    Column("taken_at", UtcTime, nullable=False),
    Column("url", AnyText, nullable=False),
    Column("content_type", AnyText, nullable=False),
    link("keyframe_id", "snapshots", nullable=True),
    Column("body", LargeBinary, nullable=False),
    Column("selectors", Json),
    # The page's first capture, or the last of a day. Null until it is old enough to be pruned.
    Column("is_daily", Boolean),
    # When the next capture was taken, if that one has been pruned.
    Column("pruned_from", UtcTime),
    # A release that kept no `pruned_from` may have pruned the next capture.
    Column("may_have_gap", Boolean),
    Index("ix_snapshots_time", "subscription_id", "taken_at"),
    Index("ix_snapshots_age", "is_daily", "taken_at"),
)


changes = table(
    "changes",
    link("subscription_id", "subscriptions"),
    Column("detected_at", UtcTime, nullable=False),
    link("old_snapshot_id", "snapshots", nullable=True, ondelete="SET NULL"),
    link("new_snapshot_id", "snapshots", nullable=True, ondelete="SET NULL"),
    *_owed_work(),
    Column("source", Json, nullable=False),
    Column("channels", Json, nullable=False),
    Column("notices", Json, nullable=False),
    Column("summary", Json),
    Column("progress", Json),
    Column("units", Json, nullable=False),
    # For the pages of a site. Each names the first change of a story.
    Column("same_as", Id, index=True),
    Column("includes", Id, index=True),
    Column("shared", Json),
    Index("ix_changes_time", "detected_at", "id"),
)


checks = table(
    "checks",
    link("subscription_id", "subscriptions"),
    Column("checked_at", UtcTime, nullable=False, index=True),
    Column("status", Text, nullable=False),
    Column("error", AnyText),
    link("change_id", "changes", nullable=True, ondelete="CASCADE"),
    Column("ignored_count", Integer, nullable=False),
    Column("ignored", Json, nullable=False),
)


channels = table(
    "channels",
    Column("name", AnyText, nullable=False, unique=True),
    Column("schedule_key", Text),
    Column("digest_due_at", UtcTime),
    Column("digest_since", UtcTime, nullable=False),
    Column("next_send_at", UtcTime),
    Column("target_key", Text),
    Column("renamed_to", AnyText),
    Column("tags", Json),
    Column("left_at", UtcTime),
)


# What is set in the browser. Only a channel has a name; each other section is one row.
settings = table(
    "settings",
    Column("section", Text, nullable=False),
    Column("name", AnyText, nullable=False),
    Column("definition", Json, nullable=False),
    Column("sealed", Json, nullable=False),
    Index("ux_settings_section_name", "section", "name", unique=True),
)


messages = table(
    "messages",
    Column("created_at", UtcTime, nullable=False),
    Column("event", Json, nullable=False),
)


digest_items = table(
    "digest_items",
    Column("channel", AnyText, nullable=False),
    link("change_id", "changes", ondelete="CASCADE"),
    link("message_id", "messages", nullable=True, ondelete="CASCADE"),
    Index("ux_digest_items_channel_change", "channel", "change_id", unique=True),
)


deliveries = table(
    "deliveries",
    Column("uid", Text, nullable=False),
    Column("channel", AnyText, nullable=False),
    Column("recipient", AnyText),
    Column("event_type", Text, nullable=False),
    Column("subject", AnyText),
    link("change_id", "changes", nullable=True, ondelete="CASCADE"),
    link("message_id", "messages", nullable=True, ondelete="CASCADE"),
    Column("state", Text, nullable=False, index=True),
    Column("created_at", UtcTime, nullable=False),
    Column("failing_since", UtcTime),
    Column("finished_at", UtcTime),
    Column("parts_sent", Integer, nullable=False, default=0),
    Column("error", AnyText),
    *_owed_work(),
)


troubles = table(
    "troubles",
    Column("kind", Text, nullable=False),
    Column("name", AnyText, nullable=False),
    Column("address_key", Text, nullable=False),
    Column("recipient", AnyText, nullable=False),
    Column("since", UtcTime, nullable=False),
    Column("failed_at", UtcTime, nullable=False),
    Column("cause", AnyText, nullable=False),
    Index("ux_troubles_target", "kind", "name", "address_key", "recipient", unique=True),
)


opt_outs = table(
    "opt_outs",
    Column("channel", AnyText, nullable=False),
    Column("recipient", AnyText, nullable=False),
    Index("ux_opt_outs_channel_recipient", "channel", "recipient", unique=True),
)


model_calls = table(
    "model_calls",
    Column("called_at", UtcTime, nullable=False, index=True),
    Column("model", AnyText, nullable=False),
    Column("purpose", Text, nullable=False),
    link("subscription_id", "subscriptions", nullable=True),
    Column("prompt_tokens", Integer, nullable=False),
    Column("completion_tokens", Integer, nullable=False),
)


logins = table(
    "logins",
    Column("digest", Text, nullable=False, unique=True),
    Column("expires_at", UtcTime, nullable=False),
)


installation = table(
    "installation",
    Column("signing_key", Text, nullable=False),
    Column("access", Json),
    Column("follows", Json),
    Column("latest_time", UtcTime),
    # Changes and outages from before this may have been pruned, whatever the setting is now.
    Column("pruned_before", UtcTime),
    # The last check by a release that recorded no outages.
    Column("unrecorded_until", UtcTime),
)


# One small row for each change, so that a list never reads a change's units or whole summary.
inbox_items = table(
    "inbox_items",
    Column("change_id", Id, ForeignKey("changes.id", ondelete="CASCADE"), nullable=False),
    Column("subscription_id", Id, ForeignKey("subscriptions.id"), nullable=False),
    Column("detected_at", UtcTime, nullable=False),
    Column("unread", Boolean, nullable=False),
    Column("unit_count", Integer, nullable=False),
    Column("teaser", Json),
    Column("importance", Text, nullable=False, server_default="medium"),
    Column("folded", Boolean),
    Index("ux_inbox_items_change", "change_id", unique=True),
    Index("ix_inbox_items_unread", "unread", "change_id"),
    Index("ix_inbox_items_subscription", "subscription_id", "change_id", "unread", "importance"),
    Index("ix_inbox_items_importance", "importance", "change_id", "unread", "subscription_id"),
    Index("ix_inbox_items_activity", "subscription_id", "detected_at"),
)


reviews = table(
    "reviews",
    Column("change_id", Id, ForeignKey("changes.id", ondelete="CASCADE"), nullable=False),
    Column("flagged", Boolean, nullable=False),
    Column("owner", AnyText, index=True),
    Column("reviewed_at", UtcTime),
    Column("reviewed_by", AnyText),
    Column("note", AnyText),
    Index("ux_reviews_change", "change_id", unique=True),
    Index("ix_reviews_flagged", "flagged", "change_id"),
)


outages = table(
    "outages",
    Column(
        "subscription_id", Id, ForeignKey("subscriptions.id", ondelete="CASCADE"), nullable=False
    ),
    Column("cause", Text, nullable=False),
    Column("started_at", UtcTime, nullable=False),
    Column("ended_at", UtcTime, nullable=False, index=True),
    Column("error", AnyText),
    Column("former_url", AnyText),
    Index("ix_outages_subscription", "subscription_id", "ended_at"),
)


# The checks that found a difference and told none, though it was not surely noise. Unlike the log
# of checks, these are kept as long as changes are.
untold_checks = table(
    "untold_checks",
    link("subscription_id", "subscriptions", ondelete="CASCADE"),
    Column("checked_at", UtcTime, nullable=False, index=True),
)


lessons = table(
    "lessons",
    link("subscription_id", "subscriptions"),
    Column("created_at", UtcTime, nullable=False),
    Column("kind", Text, nullable=False),
    link("check_id", "checks", nullable=True, ondelete="SET NULL"),
    Column("positions", Json, nullable=False),
    Column("patterns", Json, nullable=False),
    # A site's lesson, as it has followed its block on one page.
    link("copy_of", "lessons", nullable=True, ondelete="CASCADE"),
)


# A row is one spot in one list. `examples` is last, so that SQLite can count without reading it.
spots = table(
    "spots",
    Column("subscription_id", Id, ForeignKey("subscriptions.id"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("channel", AnyText, index=True),
    Column("key", Text, nullable=False),
    # A lesson is taught on a check, so what readers see goes with it. A digest's row has none.
    link("check_id", "checks", nullable=True, ondelete="CASCADE"),
    Column("since", UtcTime, nullable=False),
    Column("moved_at", UtcTime, nullable=False),
    Column("moves", Integer, nullable=False),
    Column("told", Json, nullable=False),
    Column("examples", Json, nullable=False),
    Index("ix_spots_subscription", "subscription_id", "kind", "moved_at"),
    Index("ix_spots_latest", "kind", "moved_at"),
)


price_points = table(
    "price_points",
    link("subscription_id", "subscriptions", ondelete="CASCADE"),
    Column("read_at", UtcTime, nullable=False),
    Column("series", Text, nullable=False),
    Column("label", AnyText, nullable=False),
    # SQLite has no exact decimal type.
    Column("amount", Text),
    Column("currency", AnyText),
    Column("text", AnyText, nullable=False),
    Column("in_stock", Boolean),
)


screenshots = table(
    "screenshots",
    link("snapshot_id", "snapshots", ondelete="CASCADE"),
    Column("media_type", Text, nullable=False),
    Column("image", LargeBinary, nullable=False),
)


browser_sessions = table(
    "browser_sessions",
    link("subscription_id", "subscriptions", ondelete="CASCADE"),
    Column("sealed", Text, nullable=False),
)


page_texts = table(
    "page_texts",
    # Both are null for a page that `discover` read.
    link("subscription_id", "subscriptions", nullable=True, ondelete="CASCADE"),
    link("snapshot_id", "snapshots", nullable=True, ondelete="CASCADE"),
    sa.Column("read_at", UtcTime, nullable=False),
    sa.Column("url", AnyText, nullable=False),
    sa.Column("title", AnyText, nullable=False),
    sa.Column("text", AnyText, nullable=False),
)


def index_of(indexed: sa.Table) -> sa.TableClause:
    """An FTS5 table in SQLite; a table with a GIN index on a `tsvector` in PostgreSQL."""
    return sa.table(f"search_{indexed.name}", sa.column("rowid"), sa.column("terms"))


host_turns = table(
    "host_turns",
    Column("host_key", Text, nullable=False, unique=True),
    Column("free_at", UtcTime, nullable=False, index=True),
)


token_reservations = table(
    "token_reservations",
    Column("tokens", Integer, nullable=False),
    Column("expires_at", UtcTime, nullable=False),
)
