"""SIGKILL, on each side of each commit and at random."""

import signal

import pytest

from tests.durability.audit import audit, repeats
from tests.durability.harbour import MANY
from tests.durability.launcher import AtCommit
from tests.durability.storm import storm


def kill(harbour, side, commit):
    harbour.run("check", fault=AtCommit(side, commit), status=-signal.SIGKILL)


def kill_around(harbour, commit, observe):
    """What `observe` sees after a kill just before the commit, and after one just after it."""
    seen = []
    for side in ("before", "after"):
        kill(harbour, side, commit)
        seen.append(observe())
        harbour.note_finished_chunks()
    return seen


def test_a_change_is_recorded_and_summarized_once(harbour):
    """Each process takes up what the last one left, and dies one step further on."""
    harbour.watch("long", channels=["hook", "daily"])
    kill(harbour, "before", "schema")
    kill(harbour, "after", "schema")
    harbour.run("check")
    harbour.publish("long", MANY)
    (baseline,) = harbour.rows("subscriptions")

    def claims(table):
        return lambda: [(row.attempts, bool(row.lease_token)) for row in harbour.rows(table)]

    def count(*tables):
        return tuple(len(harbour.rows(table)) for table in tables)

    def check():
        (row,) = harbour.rows("subscriptions")
        moved = {getattr(row, c) != getattr(baseline, c) for c in ("etag", "baseline_id", "due_at")}
        return moved, count("snapshots", "changes")

    def notes():
        (change,) = harbour.rows("changes")
        return change.progress and change.progress["agent"]["chunks_done"], len(harbour.model.calls)

    def summary():
        (change,) = harbour.rows("changes")
        return bool(change.summary), count("deliveries", "digest_items")

    def digest():
        (item,) = harbour.rows("digest_items")
        return bool(item.message_id), count("messages", "deliveries")

    unclaimed_then_claimed = [[(0, False)], [(1, True)]]
    assert kill_around(harbour, "check claim", claims("subscriptions")) == unclaimed_then_claimed
    assert kill_around(harbour, "check", check) == [({False}, (1, 0)), ({True}, (2, 1))]
    assert kill_around(harbour, "summary claim", claims("changes")) == unclaimed_then_claimed
    assert kill_around(harbour, "chunk", notes) == [(None, 1), (1, 2)]
    assert kill_around(harbour, "summary", summary) == [(False, (0, 0)), (True, (1, 1))]
    harbour.bring_digests_due()
    assert kill_around(harbour, "digest", digest) == [(False, (0, 1)), (True, (1, 2))]
    harbour.run("check")

    counts = audit(harbour)
    assert counts["chunks"] > 2
    assert repeats(counts) == {"chunk repeats": 1}


def test_a_webhook_is_sent_again_only_if_its_outcome_was_not_stored(harbour):
    harbour.watch("tides", channels=["hook"], llm=None)
    harbour.run("check")
    harbour.publish("tides")

    def observe():
        (delivery,) = harbour.rows("deliveries")
        return delivery.state, delivery.attempts, len(harbour.server.received("/hook"))

    assert kill_around(harbour, "delivery claim", observe) == [("pending", 0, 0), ("pending", 1, 0)]
    assert kill_around(harbour, "outcome", observe) == [("pending", 2, 1), ("sent", 3, 2)]
    harbour.run("check")

    assert repeats(audit(harbour)) == {"hook repeats": 1}


def test_a_message_in_parts_resumes_at_the_part_that_was_not_stored(harbour):
    harbour.watch("long", channels=["chat"])
    harbour.run("check")
    harbour.publish("long", MANY)

    def observe():
        (delivery,) = harbour.rows("deliveries")
        return delivery.parts_sent, len(harbour.server.received("/chat"))

    assert kill_around(harbour, "part", observe) == [(0, 1), (1, 2)]
    harbour.run("check")

    assert repeats(audit(harbour)) == {"chat repeats": 1}


@pytest.mark.slow
def test_random_kills_lose_nothing(harbour):
    assert storm(harbour, kills=5)["notices"] > MANY
