"""What a channel's filters make of a change and its brief."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from monitor.config.channels import BaseChannel
from monitor.domain.changes import ChangeUnit
from monitor.domain.events import ChangeDetected, DigestReady, HeldBack, Source
from monitor.domain.summary import PointSource, Summary, SummaryResponse, importance_of
from monitor.notify.briefs import points_of
from monitor.pipeline.channel_filters import change_for, event_for, is_owed


def change(units, *points):
    """Each point is its headline, then its source's units, rank and kind."""
    headlines = [point[0] for point in points]
    response = SummaryResponse(
        content=headlines,
        key_points=headlines,
        url_list=[[] for _ in points],
        word_count=0,
        generated_at="",
        importance=importance_of(points[0][2]),
    )
    sources = tuple(PointSource(behind, rank, kind=kind) for _, behind, rank, kind in points)
    at = datetime(2026, 1, 5, tzinfo=UTC)
    source = Source("terms", "https://a.test/")
    return ChangeDetected(1, source, at, tuple(units), Summary(response, sources))


TITLES = ("Port closed for a week", "Dredging starts in May", "Webinar on dredging")
LISTING = change(
    [ChangeUnit("added", new=title, title=title, form="item") for title in TITLES],
    *((title, (at,), 4 - at, "item") for at, title in enumerate(TITLES)),
)
TERMS = change(
    [
        ChangeUnit("changed", "Write to Kiel.", "Write to Oslo.", heading="Arbitration"),
        ChangeUnit("changed", "The fee is $5.", "The fee is $9."),
        ChangeUnit("changed", "Logs are kept a while.", "Logs are kept for a while."),
    ],
    ("The fee rises to $9", (1,), 5, "story"),
    ("2 other edits", (0, 2), 1, "rest"),
)
LOGS = change(
    [TERMS.units[1], ChangeUnit("changed", "Logs are kept, a while.", "Logs are kept a while.")],
    ("The fee rises to $9", (0,), 5, "story"),
    ("1 other edit", (1,), 1, "rest"),
)


def told(original, **filters):
    return change_for(BaseChannel(**filters), original)


def test_without_filters_the_change_is_told_as_it_is():
    assert told(TERMS) is TERMS


def test_a_listing_is_cut_down_to_its_matching_items():
    cut = told(LISTING, keywords="dredg", exclude_keywords="webinar")
    said = cut.summary.response
    assert said.key_points == [said.verdict] == [unit.new for unit in cut.units] == [TITLES[1]]
    assert (said.importance, cut.summary.sources[0].units) == ("medium", (0,))


@pytest.mark.parametrize(
    ("original", "filters"),
    [
        (LISTING, {"keywords": "ferry"}),
        (LISTING, {"keywords": "dredging", "min_importance": "HIGH"}),
        (LOGS, {"keywords": "logs", "min_importance": "medium"}),
        (TERMS, {"keywords": "fee", "exclude_keywords": "fee"}),
    ],
)
def test_nothing_is_told_when_nothing_remains(original, filters):
    assert told(original, **filters) is None


def test_a_match_that_the_brief_only_counts_leads_the_whole_brief():
    shown = told(TERMS, keywords="arbitration", min_importance="high")
    said = shown.summary.response
    assert "arbitration" in said.verdict.lower()
    assert "Oslo" in said.content[0]
    assert said.key_points[1] == "The fee rises to $9"
    assert [source.units for source in shown.summary.sources] == [(0,), (1,), (2,)]
    assert shown.units == TERMS.units


def test_a_chosen_point_still_links_to_its_own_redline():
    shown = told(TERMS, keywords="arbitration")
    links = [point.redline for point in points_of(shown, "https://m.test")]
    assert links == [f"https://m.test/changes/1{end}" for end in ("", "#point-1", "")]


def test_a_digest_lists_only_the_held_back_headlines_that_its_channel_wants():
    digest = DigestReady(TERMS.at, TERMS.at, (), held_back=(HeldBack(1, TERMS.source, TITLES),))
    shown = event_for(BaseChannel(keywords="dredging", exclude_keywords="webinar"), digest)
    assert shown.held_back[0].headlines == (TITLES[1],)
    assert event_for(BaseChannel(keywords="ferry"), digest) is None


def test_a_keyword_that_the_point_does_not_show_is_quoted():
    clause = "The fee is ${}. It covers arbitration. Pay by card."
    unit = ChangeUnit("changed", clause.format(5), clause.format(9))
    said = told(change([unit], ("Fee: $9", (0,), 4, "story")), keywords="arbitration")
    assert said.summary.response.content == ["[arbitration] Fee: $9 (“It covers arbitration.”)"]


def test_an_excluded_story_takes_its_verdict_and_importance_with_it():
    shown = told(TERMS, exclude_keywords="fee")
    assert "fee" not in shown.summary.response.model_dump_json()
    assert len(shown.units) == 2
    assert shown.summary.response.importance != "high"


def test_a_point_about_wanted_and_unwanted_items_is_told_afresh():
    together = change(LISTING.units, ("Port closed, and dredging starts", (0, 1, 2), 4, "story"))
    (headline,) = told(together, keywords="May").summary.response.key_points
    assert TITLES[1] in headline


def test_a_keyword_does_not_bring_back_what_the_goal_held_back():
    partly = change(LISTING.units, (TITLES[0], (0,), 4, "item"))
    partly = replace(partly, summary=replace(partly.summary, held_back=TITLES[1:]))
    assert told(partly, keywords="dredging") is None
    assert told(partly, keywords="port, webinar").summary.held_back == TITLES[2:]


def test_a_digest_is_owed_a_held_back_headline_that_it_wants():
    partly = change(LISTING.units, (TITLES[0], (0,), 4, "item"))
    partly = replace(partly, summary=replace(partly.summary, held_back=TITLES[1:]))
    assert is_owed(BaseChannel(keywords="dredging", exclude_keywords="web", digest="8:00"), partly)
    assert not is_owed(BaseChannel(keywords="dredging"), partly)


def test_a_story_that_is_told_afresh_keeps_its_importance():
    together = change(LISTING.units, ("Dredging closes the port", (1, 2), 5, "story"))
    assert told(together, exclude_keywords="webinar", min_importance="high")


NAMES = ("Anchors", "Berths", "Cranes", "Diesel", "Escorts", "Ferries", "Gates", "Hoists", "Ice")
FEES = change(
    [
        ChangeUnit("changed", f"{name} cost ${at}.", f"{name} cost ${at + 20}.", heading=name)
        for at, name in enumerate(NAMES)
    ],
    *((f"{name} cost more", (at,), 4, "story") for at, name in enumerate(NAMES[:7])),
    ("2 more changes: 1 in Hoists, 1 in Ice", (7, 8), 1, "rest"),
)


@pytest.mark.parametrize(
    ("filters", "first", "counted"),
    [({"keywords": "ice"}, "Ice", {6, 7}), ({"exclude_keywords": "ice"}, "Anchors", {7})],
)
def test_a_filtered_brief_is_still_short_and_counts_the_rest(filters, first, counted):
    summary = told(FEES, **filters).summary
    assert first in summary.response.key_points[0]
    assert [source.kind for source in summary.sources] == ["story"] * 7 + ["rest"]
    assert set(summary.sources[-1].units) == counted
    assert "Ice" not in summary.response.content[-1]
