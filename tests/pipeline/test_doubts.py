from contextlib import ExitStack
from itertools import pairwise

import pytest

from monitor.history.digest import preview_digest
from monitor.history.log import history
from monitor.history.spots import list_doubts, list_learned
from monitor.manage.lessons import always_report, confirm_noise, mark_noise, undo_lesson
from monitor.notify.compose import compose
from monitor.notify.lines import plain_text
from monitor.pipeline import spots
from monitor.pipeline.digest import compose_now, next_digest
from monitor.pipeline.prune import prune
from monitor.pipeline.routing import envelope_for
from monitor.runtime.masking import in_texts
from monitor.store.rewriting import Rewriting
from monitor.text.sentences import clip_to_difference
from tests.support.installation import page
from tests.support.spots import doubtful, set_aside

GAS = "Gas leak: leave the marina now"
only_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def start(installation, site):
    """Gives a runtime with these digest channels, or else with one called `morning`."""
    with ExitStack() as stack:

        def start(channels=None, **sections):
            digest = {"type": "webhook", "url": site.url("/digest"), "digest": "08:00"}
            installation.configure(
                channels={k: digest | v for k, v in (channels or {"morning": {}}).items()},
                subscriptions=[{"name": "prices", "url": site.url("/page"), "tags": ["sea"]}],
                **sections,
            )
            return stack.enter_context(installation.runtime())

        yield start


def bids(step, items=range(30)):
    lots = (f"Lot {'ABCDEFGH'[n % 8] * (1 + n // 8)}" for n in items)
    return [doubtful(f"{lot} | {step} bids", f"{lot} | {step + 1} bids", "bids") for lot in lots]


def rotate(runtime, *texts):
    for old, new in pairwise(texts):
        set_aside(runtime, doubtful(old, new, reason="comes and goes", heading="Notices"))


def said(digest):
    return digest and [one.difference.new for doubt in digest.doubts for one in doubt.examples]


def as_text(runtime, digest):
    return plain_text(compose(envelope_for(runtime.settings, "morning", "id", digest)))


def test_a_spot_is_named_once_and_keeps_its_rare_wording(start, installation, site):
    runtime = start(web={"public_url": "https://watch.example"})
    rotate(runtime, "Coil ropes", "Wear a hat", "Coil ropes", GAS, "Wear a hat", "Coil ropes")
    for step in range(3):
        set_aside(runtime, *bids(step), doubtful("1 min ago", "2 min ago", "age", doubtful=False))
    assert GAS in preview_digest(runtime, "morning") and GAS in preview_digest(runtime, None)
    digest = compose_now(runtime, "morning")
    assert as_text(runtime, digest).splitlines()[3:11] == [
        "■ Possibly noise",
        "These were set aside on a guess, so no alert was sent.",
        f"• prices: Notices · comes and goes · changed 5 times · {site.url('/page')}"
        " · https://watch.example/doubts?subscription=1&spot=notice",
        f"   {GAS}",
        "   Coil ropes",
        "   Wear a hat",
        f"• prices: counter · changed 3 times · {site.url('/page')}"
        " · https://watch.example/doubts?subscription=1&spot=bids",
        "   Lot A | 0 bids → Lot A | 3 bids (+29 more)",
    ]
    installation.check(due=True)
    (sent,) = (request.json()["data"] for request in site.received("/digest"))
    counts = [(one["moves"], one["total_examples"]) for one in sent["doubts"]]
    assert (counts, sent["total_doubts"]) == ([(5, 3), (3, 30)], 2)
    assert sent["doubts"][0]["examples"][0].items() >= {"new": GAS, "heading": "Notices"}.items()
    assert compose_now(runtime, "morning") is None


@only_sqlite
def test_bids_become_doubtful_and_are_changes_again_once_that_is_undone(start, installation, site):
    def check(step):
        lots = enumerate(["Berth 14, north quay", "Berth 9, inner basin", "Dry stand 2"], 1)
        rows = (
            f"<li><a href='/{n}'>{lot}</a> <span>{n * step} bids</span></li>" for n, lot in lots
        )
        site["/page"] = page(f"<ul>{''.join(rows)}</ul>")
        return installation.check()["prices"]

    runtime = start()
    *_, last = map(check, range(2, 8))
    assert (last["status"], {one["doubtful"] for one in last["ignored"]}) == ("noise", {True})
    (doubt,) = next_digest(runtime, "morning").doubts
    assert doubt.moves > 1 and doubt.example_count == 3
    shown = installation.run("history", "--doubtful").stdout
    assert "(3 doubtful)" in shown and "doubtful, counter: ~ Dry stand 2" in shown

    (learned,) = list_learned(runtime, 1)
    always_report(runtime, learned.latest.check_id, learned.latest.position)
    assert len(check(8)["changes"]) == 3


@only_sqlite
def test_a_counter_alone_is_worth_one_digest_a_week_and_new_words_one_at_once(start, clock):
    runtime, moves = start(), {}
    for day in range(11):
        set_aside(runtime, *bids(day, range(day, day + 3)))
        if day == 9:
            rotate(runtime, "Coil ropes", GAS)
        if digest := compose_now(runtime, "morning"):
            moves[day] = [doubt.moves for doubt in digest.doubts]
        clock.advance(days=1)
    assert moves == {0: [1], 7: [7], 9: [1, 2]}


@only_sqlite
def test_a_digest_quotes_every_wording_with_alarms_and_the_odd_one_first(start):
    runtime = start()
    tips = [f"Keep a {thing} on board" for thing in ("torch", "hat", "map", "knife", "flag")]
    odd = "Everyone is to leave the marina now"
    rotate(runtime, "Coil ropes", odd, "Keep a hatch closed", *tips)
    for spot in range(9):
        set_aside(runtime, doubtful("Coil ropes", "Mind the swans", str(spot)))
    digest = compose_now(runtime, "morning")
    assert said(digest)[:2] == ["Keep a hatch closed", odd]
    text = as_text(runtime, digest)
    assert [text.count(one) for one in (odd, *tips, "Mind the swans")] == [1] * 6 + [9]


def test_figures_that_history_becomes_sure_of_leave_the_doubts_and_words_stay(start):
    runtime = start()
    set_aside(runtime, doubtful("Coil ropes", GAS, "mixed"))
    for minute, is_doubtful in enumerate([True, True, False, False]):
        texts = f"Time: 09:1{minute}", f"Time: 09:1{minute + 1}"
        flags = {"doubtful": is_doubtful, "learned": True}
        set_aside(runtime, *(doubtful(*texts, spot, **flags) for spot in ("clock", "mixed")))
    doubts = list_doubts(runtime, limit=9)
    assert (doubts.total, [len(one.spot.examples) for one in doubts.spots]) == (1, [1])
    assert said(compose_now(runtime, "morning")) == [GAS]


def test_a_doubt_that_a_reader_confirms_leaves_the_digest(start):
    runtime = start()
    set_aside(runtime, doubtful("Coil ropes", GAS, "bids"), *bids(1, range(3)))
    lesson = confirm_noise(runtime, 1, 2)
    assert said(next_digest(runtime, "morning")) == [GAS]
    undo_lesson(runtime, lesson.id)
    lesson = confirm_noise(runtime, 1, 0)
    assert [*list_doubts(runtime, limit=1).spots[0].confirmations.values()] == [lesson]
    assert said(compose_now(runtime, "morning")) == [f"Lot {lot} | 2 bids" for lot in "ABC"]


@only_sqlite
def test_each_digest_gets_what_is_routed_to_it_in_its_own_time(start):
    channels = {
        "all": {},
        "later": {"tags": ["sea"]},
        "land": {"tags": ["land"]},
        "urgent": {"min_importance": "high"},
        "gas": {"keywords": ["gas"]},
        "calm": {"exclude_keywords": ["gas"]},
        "instant": {"digest": None},
    }
    runtime = start(channels)
    rotate(runtime, "Coil ropes", "Wear a hat")
    assert said(compose_now(runtime, "all")) == ["Wear a hat"]
    rotate(runtime, "Wear a hat", GAS)
    assert {name: said(compose_now(runtime, name)) for name in channels} == {
        **dict.fromkeys(["land", "urgent", "instant"]),
        "all": [GAS],
        "later": [GAS, "Wear a hat"],
        "gas": [GAS],
        "calm": ["Wear a hat"],
    }


@only_sqlite
def test_doubts_follow_a_renamed_channel_and_go_out_when_its_digests_end(start, installation, site):
    rotate(start(), "Coil ropes", GAS)
    assert said(next_digest(start({"dawn": {}}), "dawn")) == [GAS]
    start({"dawn": {"digest": None}})
    installation.check(due=True)
    (sent,) = site.received("/digest")
    assert sent.json()["data"]["doubts"][0]["examples"][0]["new"] == GAS


def test_the_lists_are_bounded_and_the_digest_is_short(start, monkeypatch):
    monkeypatch.setattr(spots, "MOST_SPOTS", 12)
    monkeypatch.setattr(spots, "MOST_WORDINGS", 5)
    runtime = start()
    for turn in range(2):
        set_aside(runtime, *(doubtful("1", "2", f"{turn}-{n}", learned=True) for n in range(20)))
    set_aside(runtime, doubtful("Coil ropes", GAS, "bids"))
    set_aside(runtime, *bids(1))
    doubts = list_doubts(runtime, limit=1)
    assert (doubts.total, len(list_learned(runtime, 1))) == (12, 12)
    kept = [one.difference.new for one in doubts.spots[0].spot.examples]
    assert len(kept) == 5 and GAS in kept
    text = as_text(runtime, compose_now(runtime, "morning"))
    assert text.count("•") == 8 and "4 more spots · monitor history --doubtful\n" in text
    newest, older = (one.result.ignored for one in history(runtime, "prices", 2, doubtful=True))
    assert (newest, older[0].new) == (tuple(bids(1)), GAS)


def test_pruning_leaves_no_row_that_cannot_be_undone_and_takes_nothing_owed(start, clock):
    runtime = start(retention={"logs": "2d"})
    for text in (GAS, "Wear a hat"):
        set_aside(runtime, doubtful("Coil ropes", text, learned=True))
        clock.advance(hours=36)
    prune(runtime)
    (shown,) = list_doubts(runtime, limit=9).spots
    assert [one.difference.new for one in shown.spot.examples] == ["Wear a hat"]
    (learned,) = list_learned(runtime, 1)
    lesson = always_report(runtime, learned.latest.check_id, learned.latest.position)
    assert (learned.lesson, list_learned(runtime, 1)[0].lesson) == (None, lesson)

    clock.advance(days=30)
    prune(runtime)
    assert (list_doubts(runtime, limit=9).total, list_learned(runtime, 1)) == (0, [])
    assert said(compose_now(runtime, "morning")) == [GAS, "Wear a hat"]


@only_sqlite
def test_a_secret_is_rewritten_wherever_a_doubt_is_kept(start):
    runtime = start()
    secret = {"heading": "For s3cret", "urls": ("https://a.example/s3cret",), "learned": True}
    set_aside(runtime, doubtful("Key s3cret, 1", "Key s3cret, 2", **secret))
    with runtime.database.write() as tx:
        tx.of(Rewriting).history(1, lambda v: in_texts(lambda s: s.replace("s3cret", "***"), v))
    for kept in (
        list_doubts(runtime, limit=9),
        list_learned(runtime, 1),
        next_digest(runtime, "morning"),
        history(runtime, None, 9, ignored=True),
    ):
        assert "For ***" in repr(kept) and "s3cret" not in repr(kept)


@pytest.mark.parametrize(
    ("filler", "old", "new"),
    [("Some words. ", "12 visits", "6 visits"), ("港口通知", "开放", "关闭"), ("x", "1", "2")],
)
def test_a_long_text_is_cut_to_where_it_differs(filler, old, new):
    was, now = clip_to_difference(filler * 200 + old, filler * 200 + new, 60)
    assert was.endswith(old) and now.endswith(new) and max(len(was), len(now)) <= 61


def test_what_was_marked_as_noise_leaves_the_digest_until_that_is_undone(start, installation, site):
    runtime = start()
    for price, depth in (("$199", "4 m"), ("$149", "3 m")):
        site["/page"] = page(f"Month mooring costs {price}.", f"The channel is {depth} deep.")
        change_id = installation.check()["prices"]["change_id"]

    whole = mark_noise(runtime, change_id)
    assert compose_now(runtime, "morning") is None
    assert "$149" not in preview_digest(runtime, None)
    undo_lesson(runtime, whole.id)
    assert "3 m" in preview_digest(runtime, "morning")

    mark_noise(runtime, change_id, [1])
    assert "3 m" not in preview_digest(runtime, "morning")
    compose_now(runtime, "morning")
    installation.check(due=True)
    (sent,) = (request.body.decode() for request in site.received("/digest"))
    assert "$149" in sent and "3 m" not in sent
