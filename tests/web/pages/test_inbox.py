from dataclasses import replace

import pytest

from monitor.domain.changes import ChangeUnit
from monitor.domain.errors import NotFoundError
from monitor.history import inbox, timeline
from monitor.history.inbox import InboxFilter
from tests.support.changes import brief, store_change


@pytest.fixture
def changes(installation, server, publish, clock):
    """Ids, oldest first: quay, ferry, quay, ferry, on four days."""
    installation.configure(
        subscriptions=[
            {"name": "quay", "url": server.url("/quay"), "tags": ["port"]},
            {"name": "ferry", "url": server.url("/ferry")},
            {"name": "100%_idle", "url": server.url("/idle"), "paused": True},
        ]
    )
    ids = []
    for price in (10, 20, 30):
        for name in ("quay", "ferry"):
            clock.advance(days=1)
            ids.append(publish(installation, name, f"A ticket costs ${price}.")["change_id"])
    return ids[2:]


def listed(runtime, limit=1, sort="newest", **only):
    ids, before = [], None
    while True:
        found = inbox.list_changes(
            runtime, InboxFilter(**only), sort=sort, before=before, limit=limit
        )
        ids += [item.id for item in found.items]
        if (before := found.next_cursor) is None:
            return ids


def test_changes_are_filtered_paged_and_marked(installation, changes):
    first, second, third, fourth = changes
    with installation.runtime() as runtime:
        ferry = inbox.one_item(runtime, second)
        assert "$20" in ferry.teaser.points[0].key_point
        assert listed(runtime) == listed(runtime, limit=4) == changes[::-1]
        assert listed(runtime, tag="port") == [third, first]
        assert listed(runtime, tag="none") == []
        assert listed(runtime, subscription_id=ferry.subscription_id) == [fourth, second]
        assert listed(runtime, query="ticket", tag="port") == [third, first]
        assert listed(runtime, query="30") == [fourth, third]

        assert inbox.mark_all_read(runtime, InboxFilter(tag="port"), up_to=second) == 1
        assert inbox.mark_read(runtime, [fourth, 999]) == 1
        assert listed(runtime, unread=True) == [third, second]
        inbox.mark_read(runtime, [first], read=False)
        assert inbox.count_unread(runtime) == 3

        opened = inbox.open_change(runtime, second).item
        assert opened.unread and inbox.neighbours(runtime, opened, InboxFilter()) == (third, first)
        with pytest.raises(NotFoundError):
            inbox.open_change(runtime, 999)

        retagged = [
            own.model_copy(update={"tags": ("all",)}) for own in runtime.settings.subscriptions
        ]
        later = replace(
            runtime, file_settings=runtime.settings.model_copy(update={"subscriptions": retagged})
        )
        assert listed(later, tag="all") == changes[::-1]


@pytest.mark.parametrize("is_large", [False, True])
def test_importance_sorts_and_filters_together_with_the_rest(
    installation, server, monkeypatch, is_large
):
    if is_large:
        monkeypatch.setattr("monitor.store.repository._MANY", 0)
        monkeypatch.setattr("monitor.history.inbox._FEW", 1)
    own = [
        {"name": name, "url": server.url(f"/{name}"), "tags": [name]} for name in ("quay", "ferry")
    ]
    installation.configure(subscriptions=own)
    with installation.runtime() as runtime:
        for name, level, text in [
            ("quay", "high", "fees"),
            ("quay", "low", "fees"),
            ("ferry", "medium", "fees"),
            ("ferry", "high", "tides"),
            ("quay", None, "tides"),
            ("ferry", "low", "fees"),
        ]:
            summary = level and brief((text, [0], "story"), importance=level)
            store_change(runtime, name, [ChangeUnit("added", new=text)], summary)
        for limit in (1, 2, 9):
            assert listed(runtime, limit, "importance") == [4, 1, 5, 3, 6, 2]
        assert listed(runtime, min_importance="medium") == [5, 4, 3, 1]
        assert listed(runtime, sort="importance", query="fees") == [1, 3, 6, 2]
        assert listed(runtime, sort="importance", tag="quay", min_importance="medium") == [1, 5]
        for only in ({}, {"query": "fee"}, {"tag": "quay"}, {"min_importance": "medium"}):
            for sort in ("newest", "importance"):
                ids = [None, *listed(runtime, 9, sort, **only), None]
                for above, own, below in zip(ids, ids[1:], ids[2:], strict=False):
                    item = inbox.one_item(runtime, own)
                    found = inbox.neighbours(runtime, item, InboxFilter(**only), sort)
                    assert found == (above, below)
        assert inbox.mark_all_read(runtime, InboxFilter(min_importance="high"), up_to=3) == 1
        assert listed(runtime, unread=True, min_importance="high") == [4]


def test_a_subscription_has_activity_a_timeline_and_versions(installation, changes):
    quay, ferry = installation.state("quay").id, installation.state("ferry").id
    with installation.runtime() as runtime:
        assert timeline.activity(runtime, [quay, ferry], days=4) == {
            quay: [1, 0, 1, 0],
            ferry: [0, 1, 0, 1],
        }
        recent = timeline.timeline(runtime, quay, limit=2)
        assert [moment.change.id for moment in recent.moments] == [changes[2], changes[0]]
        (rest,) = timeline.timeline(runtime, quay, before=recent.next_cursor).moments
        assert rest.check.status == "baseline"

        newest, _, oldest = timeline.list_snapshots(runtime, quay)
        (unit,) = timeline.compare_snapshots(runtime, quay, oldest.id, newest.id).changes
        assert (unit.old, unit.new) == ("A ticket costs $10.", "A ticket costs $30.")
        with pytest.raises(NotFoundError):
            timeline.compare_snapshots(runtime, ferry, oldest.id, newest.id)

        def names(**only):
            return [one.name for one in timeline.page_of_subscriptions(runtime, **only).states]

        assert timeline.page_of_subscriptions(runtime, limit=2).next_cursor == ferry
        assert names(after=ferry) == names(condition="paused") == names(query="%_") == ["100%_idle"]
        assert names(tag="port") == names(query="QUAY") == ["quay"]
        assert timeline.count_subscriptions(runtime)[None] == 3
