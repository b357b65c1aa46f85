import pytest

from monitor.history.figures import usage_by_day
from monitor.history.log import history
from monitor.pipeline.digest import compose_now
from monitor.summary.summarizer import summarize
from tests.support.http import Reply
from tests.support.installation import page
from tests.support.model import ScriptedModel, api_error, off_goal


@pytest.fixture
def model(watching, start_server):
    scripted = ScriptedModel(start_server())
    watching.configure(llm=scripted.settings())
    return scripted


def watch(installation, site, **keys):
    installation.configure(subscriptions=[{"name": "prices", "url": site.url("/page"), **keys}])


def test_only_a_change_costs_a_call_and_one_serves_every_channel(watching, site, model):
    hook = {"type": "webhook", "url": site.url("/hook")}
    watching.configure(channels={"one": hook, "two": hook})
    statuses = []
    for price, minutes in ((199, 2), (199, 2), (199, 5), (149, 9)):
        site["/news"] = page(f"Month mooring costs ${price}. <i>Posted {minutes} minutes ago</i>")
        watch(watching, site, url=site.url("/news"))
        statuses.append(watching.check()["prices"]["status"])

    assert statuses == ["baseline", "unchanged", "noise", "changed"]
    assert len(model.calls) == 1
    assert [one.json()["data"]["summary"]["method"] for one in site.received("/hook")] == [
        "model"
    ] * 2
    with watching.runtime() as runtime:
        (row,) = usage_by_day(runtime, 1)
    assert (row.subscription, row.calls, row.prompt_tokens) == ("prices", 1, 100)


def test_a_failed_model_still_notifies_and_says_so(watching, site, reprice, model):
    model.default = api_error(500)
    reprice(149)
    watching.check()
    summary = site.received("/hook")[0].json()["data"]["summary"]
    assert (summary["status"], summary["method"]) == ("error", "extract")
    assert "$149" in summary["content"][0]
    assert watching.sweep.went_wrong


def test_a_spent_budget_falls_back_to_extracts_until_tomorrow(watching, reprice, model, clock):
    watching.configure(llm=model.settings(daily_token_budget=100))
    summaries = []
    for price, hours in ((149, 0), (139, 1), (129, 15)):
        clock.advance(hours=hours)
        reprice(price)
        summaries.append(watching.check()["prices"]["summary"])
    assert [one["method"] for one in summaries] == ["model", "extract", "model"]
    assert summaries[1]["status"] == "success"
    assert "budget" in summaries[1]["error_message"]


def test_the_model_sees_the_last_key_points_and_the_instructions(watching, site, reprice, model):
    watch(watching, site, instructions="Write like a pilot.")
    reprice(149)
    (earlier,) = watching.check()["prices"]["summary"]["key_points"]
    reprice(139)
    watching.check()
    assert earlier not in model.calls[0].prompt
    assert earlier in model.calls[-1].prompt
    assert "Write like a pilot." in model.calls[-1].prompt


def test_a_change_outside_the_goal_is_kept_and_counted(watching, site, reprice, model):
    morning = {"type": "webhook", "url": site.url("/digest"), "digest": "08:00"}
    watching.configure(channels={**watching.config["channels"], "morning": morning})
    watch(watching, site, goal="only ferry times")
    model.default = off_goal("It is about a price.")
    reprice(149)
    assert watching.check()["prices"]["irrelevant_because"] == "It is about a price."

    assert watching.deliveries() == []
    with watching.runtime() as runtime:
        summary = history(runtime, "prices", 1)[0].summary
        digest = compose_now(runtime, "morning")
    assert summary.irrelevant_because
    assert (digest.changes, digest.irrelevant_count) == ((), 1)
    assert summary.response.key_points[0] in digest.held_back[0].headlines


def test_links_are_followed_within_the_address_rules(watching, site, model, start_server):
    private = start_server()
    site["/robots.txt"] = Reply(b"User-agent: *\nDisallow: /closed")
    site["/crane"] = site["/closed"] = site["/extra"] = page("The crane can lift 35 tonnes.")
    links = {
        "/crane": "New crane",
        private.url("/x"): "Fuel berth",
        "/closed": "Lock",
        "/extra": "Seal",
    }
    items = "".join(
        f"<li><a href='{url}'>{title} in the news</a></li>" for url, title in links.items()
    )
    watch(watching, site, follow_links=3, headers={"X-Token": "for the page alone"})
    site["/page"] = page("Month mooring costs $199.", f"</p><ul>{items}</ul><p>")
    watching.check()

    assert "35 tonnes" in model.calls[0].prompt
    assert site.received("/crane")[0].headers["X-Token"] is None
    assert not private.requests + site.received("/closed") + site.received("/extra")


def test_without_a_model_a_fault_in_one_summary_holds_up_no_other(watching, site, monkeypatch):
    names = ["dock", "ferry", "fuel"]
    watching.configure(
        subscriptions=[{"name": name, "url": site.url(f"/{name}")} for name in names]
    )
    for name in names:
        site[f"/{name}"] = page(f"The {name} costs $199.")
    watching.check()
    for name in names:
        site[f"/{name}"] = page(f"The {name} costs $149.")
    faults = [RuntimeError("once")]

    def faulty(task, *rest):
        if faults and "ferry" in task.page_url:
            raise faults.pop()
        return summarize(task, *rest)

    monkeypatch.setattr("monitor.pipeline.summarize.summarize", faulty)
    started = watching.clock.now()
    watching.check()
    assert not faults
    told = [one.json()["data"]["subscription"]["name"] for one in site.received("/hook")]
    assert sorted(told) == names
    assert watching.clock.now() == started  # No lease had to run out.


def test_a_change_goes_out_even_if_no_brief_can_be_written(watching, site, reprice, monkeypatch):
    monkeypatch.setattr("monitor.summary.summarizer.find_stories", lambda *_: [][0])
    reprice(149)
    watching.check()
    (request,) = site.received("/hook")
    assert b"Internal error: IndexError" in request.body
    assert b"$149" in request.body
