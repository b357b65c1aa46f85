import json

import pytest

from monitor.domain.changes import ChangeUnit
from monitor.domain.errors import LeaseLostError, StoreError
from monitor.llm.prompt import estimate_tokens
from tests.summary.samples import clauses, covered, names, notices, quoted
from tests.support.model import ListMeter, Says, api_error, faithful, point, points

SMALL = {"max_token_limit": 300}
THREE_CHUNKS = clauses(9)


def brief(call):
    """A short note for each pier, in words that the page does not hold."""
    if call.is_merge:
        return faithful(call)
    piers = {number: line.split()[2] for number, line in call.lines.items()}
    return points(*(point([n], note_on(name), importance=4) for n, name in piers.items()))


def note_on(name):
    return f"Noted that pier {name} is shut if the fee is not paid"


class Saved:
    def __init__(self, die_at=None):
        self.text, self.die_at = "null", die_at

    def load(self):
        return json.loads(self.text)

    def save(self, state):
        self.text = json.dumps(state)
        if state["chunks_done"] == self.die_at:
            raise LeaseLostError("taken over")


def test_later_chunks_carry_memory_of_the_earlier_ones(run, model):
    model.default = brief
    summary = run(THREE_CHUNKS, llm=SMALL)
    first, second, third, merge = model.calls
    notes = list(map(note_on, names(9)))
    assert "Noted" not in first.prompt
    assert all(note in second.prompt for note in notes[:3])
    assert all(note in third.prompt for note in notes[4:6])
    assert list(merge.lines.values()) == notes
    assert summary.response.content == [*notes[:7], "2 more changes"]


def test_the_merge_chooses_and_joins_and_a_wrong_join_gives_way_to_its_notes(run, model):
    a, b, c, d = (names(9)[at] for at in (0, 4, 7, 8))
    joined = f"Noted: piers {a} and {b} are shut if the fee is not paid"
    merges = points(
        point([1, 5], joined, importance=4),
        point([8, 9], f"Piers {c}, {d} shut 7 days"),
        verdict="Piers shut to those who have not paid.",
    )
    model.default = lambda call: merges if call.is_merge else brief(call)
    summary = run(THREE_CHUNKS, llm=SMALL)
    assert summary.response.content[:3] == [joined, note_on(c), note_on(d)]
    assert (summary.sources[0].units, summary.response.verdict) == ((0, 4), merges["verdict"])
    assert covered(summary) == list(range(9))


@pytest.mark.parametrize(
    "failure", [api_error(400, code="data_inspection_failed"), api_error(500), "garbage"]
)
def test_one_failed_chunk_is_quoted_and_the_others_are_kept(run, model, failure):
    model.default = lambda call: failure if names(5)[4] in call.prompt else brief(call)
    summary = run(THREE_CHUNKS, llm=SMALL)
    assert 3 in quoted(summary)
    assert (summary.response.status, summary.response.method) == ("error", "mixed")
    assert "scripted failed" in summary.response.error_message


def test_filtered_text_among_earlier_points_does_not_spoil_later_changes(run, model):
    refusal = api_error(400, code="data_inspection_failed")
    model.default = lambda call: refusal if "taboo" in call.prompt else brief(call)
    assert run(notices(1), recent_points=["New: taboo"]).response.method == "model"


@pytest.mark.parametrize(("status", "calls"), [(401, 1), (503, 3 * 4)])
def test_a_dead_model_is_not_asked_about_every_chunk(run, model, status, calls):
    model.default = api_error(status)
    summary = run(notices(30), llm=SMALL)
    assert (len(model.calls), quoted(summary)) == (calls, list(range(30)))
    assert (summary.response.status, summary.response.raw_response) == ("error", None)


@pytest.mark.parametrize(
    "refusal", [api_error(400, "Range of input length should be [1, 900]"), Says('{"poi', "length")]
)
def test_a_chunk_too_large_for_the_model_is_split(run, model, refusal):
    model.default = lambda call: refusal if len(call.lines) > 4 else brief(call)
    response = run(notices(16)).response
    assert (response.method, response.status, len(response.content)) == ("model", "success", 16)


def test_a_model_that_finds_everything_too_long_is_given_up(run, model):
    model.default = api_error(400, code="context_length_exceeded")
    summary = run(notices(100))
    assert quoted(summary) == list(range(100))
    assert len(model.calls) < 15


@pytest.mark.parametrize("sentence", ["Pier {} is shut for repairs. ", "{}号码头因维修关闭。"])
def test_a_giant_unit_is_split_between_sentences(run, model, sentence):
    parts = [sentence.format(name) for name in names(150)]
    run([ChangeUnit("added", new="".join(parts))], llm={"max_token_limit": 2000})
    shown = [line for call in model.calls if not call.is_merge for line in call.lines.values()]
    assert len(shown) > 1
    assert all(any(part.strip() in line for line in shown) for part in parts)


def test_of_a_giant_changed_unit_only_the_edit_is_sent(run, model):
    old = "The fee is $5. " + "".join(f"Pier {name} is open. " for name in names(500))
    run([ChangeUnit("changed", old, old.replace("$5", "$6"))], llm={"max_token_limit": 2000})
    assert model.calls[0].lines == {1: "Changed: 'The fee is $5.' -> 'The fee is $6.'"}


def test_finished_chunks_survive_a_restart(run, model):
    model.default, saved = brief, Saved(die_at=2)
    with pytest.raises(LeaseLostError):
        run(THREE_CHUNKS, llm=SMALL, checkpoint=saved)
    summary = run(THREE_CHUNKS, llm=SMALL, checkpoint=saved)
    assert len(model.calls) == 4
    assert "Noted" in model.calls[2].prompt
    assert summary.response.content == run(THREE_CHUNKS, llm=SMALL).response.content


def test_notes_saved_under_another_limit_are_not_used(run, model):
    saved = Saved(die_at=2)
    with pytest.raises(LeaseLostError):
        run(THREE_CHUNKS, llm=SMALL, checkpoint=saved)
    assert run(THREE_CHUNKS, checkpoint=saved).response.method == "model"
    assert len(model.calls[-1].lines) == 9


def test_a_meters_fault_is_not_taken_for_the_models(run):
    class Broken(ListMeter):
        def record(self, **use):
            raise StoreError("the disk is full")

    with pytest.raises(StoreError):
        run(notices(1), meter=Broken())


@pytest.mark.parametrize(
    ("limit", "named"), [({"daily_token_budget": 100}, "budget"), ({"max_chunks": 1}, "max_chunks")]
)
def test_past_a_cost_limit_the_rest_is_quoted(run, model, limit, named):
    model.default = brief
    summary = run(THREE_CHUNKS, llm=SMALL | limit, meter=ListMeter())
    assert (len(model.calls), quoted(summary)) == (1, [3, 4, 5, 6])
    assert summary.response.status == "success"
    assert named in summary.response.error_message


def test_a_long_change_takes_calls_in_proportion_to_its_size(run, model):
    model.default, units = brief, clauses(160)
    run(units[:40], llm={"max_token_limit": 8000})
    quarter = len(model.calls)
    summary = run(units, llm={"max_token_limit": 8000})
    assert len(model.calls) - quarter <= 4 * quarter
    assert (summary.response.method, covered(summary)) == ("model", list(range(160)))
    assert all(estimate_tokens(c.prompt) + c.body["max_tokens"] <= 8000 for c in model.calls)
