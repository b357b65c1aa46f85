"""Teaching as a reader does it: real checks, and the buttons of the running service."""

import pytest

from monitor.domain.errors import UsageError
from monitor.history.timeline import timeline
from monitor.manage.lessons import always_report, list_lessons, mark_noise, undo_lesson
from monitor.store.lessons import Lessons
from tests.support.installation import page
from tests.support.shop import offer, product

A, B, C = "Any port in a storm.", "Still waters run deep.", "Fair winds, friends!"
LEAK = "Gas leak: leave the marina now"


class Harbour:
    def __init__(self, installation, server, reader):
        self.installation, self.server, self.reader = installation, server, reader

    def show(self, *paragraphs):
        """What the check came to: "changed", "doubtful" or "noise"."""
        self.server["/"] = page(*paragraphs, "Ask at the office for a berth.")
        self.result = result = self.installation.check("port")["port"]
        is_doubtful = any(one["doubtful"] for one in result["ignored"])
        return "doubtful" if is_doubtful and result["status"] == "noise" else result["status"]

    def mark(self, change_id=None, **row):
        return self.press(f"/changes/{change_id or self.result['change_id']}", "noise", **row)

    def press(self, path, button, **row):
        answer = self.reader.send_form(f"{path}/{button}", back=path, **row)
        assert answer.status_code == 200, answer.text
        return answer.text

    def latest_check(self):
        return (
            f"/checks/{self.reader.get('/api/v1/subscriptions/1/checks').json()['items'][0]['id']}"
        )


@pytest.fixture
def harbour(sqlite_installation, server, visit):
    sqlite_installation.configure(subscriptions=[{"name": "port", "url": server.url("/")}])
    server["/"] = page()
    sqlite_installation.check("port")
    return Harbour(sqlite_installation, server, visit())


def test_an_older_alert_teaches_as_well_as_the_latest(harbour):
    harbour.show(A, "Gulls", "12")
    harbour.show(B, "Gulls", "15")
    older = harbour.result["change_id"]
    harbour.show("The quay has new lamps.", C, "Gulls", "19")
    assert "Ignored from now on" in harbour.mark(older)
    assert harbour.show("The quay has new lamps.", B, "Gulls", "21") == "noise"


def test_what_is_unlike_the_examples_is_doubtful_until_it_is_marked(harbour):
    harbour.show(A)
    harbour.show(B)
    harbour.mark()
    assert harbour.show(C) == "doubtful"
    check = harbour.latest_check()
    assert "Possibly noise" in harbour.reader.get(check).text
    assert "Ignored from now on" in harbour.press(check, "noise", position=0)
    assert [harbour.show(text) for text in (B, C, LEAK)] == ["noise", "noise", "doubtful"]
    harbour.show(A)
    harbour.press(harbour.latest_check(), "noise", position=0)
    assert [harbour.show(text) for text in (LEAK, A)] == ["doubtful", "noise"]


@pytest.mark.parametrize(("news", "answer"), [(LEAK, "doubtful"), ("Quay closed", "changed")])
def test_marking_what_replaced_news_does_not_mark_the_news(harbour, news, answer):
    harbour.show(news)
    harbour.show(B)
    harbour.mark()
    assert harbour.show(news) == answer


def test_the_later_of_two_lessons_wins(harbour):
    harbour.show("Boats in port: 12")
    harbour.show("Boats in port: 15")
    change_id = harbour.result["change_id"]
    harbour.mark()
    assert harbour.show("Boats in port: 9") == "noise"
    check = harbour.latest_check()
    harbour.press(check, "report", position=0)
    assert harbour.show("Boats in port: 4") == "changed"
    harbour.mark()
    assert harbour.show("Boats in port: 5") == "noise"

    assert "Will be reported" not in harbour.reader.get(check).text
    assert "Will be reported" in harbour.press(check, "report", position=0)
    assert harbour.show("Boats in port: 6") == "changed"
    assert "Ignored from now on" not in harbour.reader.get(f"/changes/{change_id}").text
    assert harbour.reader.get("/subscriptions/1").text.count("A later lesson wins") == 2


def test_always_report_undoes_what_the_history_taught(harbour):
    assert any(harbour.show(text) != "changed" for text in [A, B] * 10)
    harbour.press(harbour.latest_check(), "report", position=0)
    assert {harbour.show(*lines) for lines in ([C], [A], [B], [], [A], [B])} == {"changed"}


def test_a_program_teaches_on_a_doubt_and_undoes_one_row(harbour):
    api = harbour.reader
    harbour.show(A, "Boats in port: 12")
    harbour.show(B, "Boats in port: 15")
    harbour.mark()
    assert api.delete("/api/v1/lessons/1", params={"position": 7}).status_code == 422
    assert api.delete("/api/v1/lessons/1", params={"position": 1}).status_code == 204
    assert harbour.show(C, "Boats in port: 15") == "doubtful"
    doubt = {"check_id": int(harbour.latest_check().split("/")[-1]), "position": 0}
    assert api.post("/api/v1/lessons", json={"kind": "other", **doubt}).is_client_error
    assert api.post("/api/v1/lessons", json={"kind": "noise", **doubt}).status_code == 201
    assert [harbour.show(text, "Boats in port: 15") for text in (B, C)] == ["noise", "noise"]
    assert harbour.show(C, "Boats in port: 9") == "changed"


def test_undo_on_one_row_leaves_the_others(harbour):
    harbour.show("Boats in port: 12", "Gulls on the quay: 3")
    harbour.show("Boats in port: 15", "Gulls on the quay: 7")
    path = f"/changes/{harbour.result['change_id']}"
    harbour.mark(position=0)
    harbour.mark()
    shown = harbour.reader.send_form("/lessons/2/undo", position=0, back=path).text
    assert shown.count("Ignored from now on") == 1
    harbour.show("Boats in port: 9", "Gulls on the quay: 2")
    assert [unit["new"] for unit in harbour.result["changes"]] == ["Boats in port: 9"]


@pytest.fixture
def show(installation, server):
    installation.configure(subscriptions=[{"name": "port", "url": server.url("/")}])

    def show(*paragraphs):
        server["/"] = page(*paragraphs)
        return installation.check("port")["port"]

    return show


def test_noise_is_stored_as_ignored_until_the_lesson_is_undone(installation, show):
    show("Boats in port: 12", "A night costs $19.")
    change_id = show("Boats in port: 15", "A night costs $19.")["change_id"]
    with installation.runtime() as runtime:
        lesson = mark_noise(runtime, change_id)
        assert mark_noise(runtime, change_id, [0]) == lesson
        with pytest.raises(UsageError, match="has no unit 1"):
            mark_noise(runtime, change_id, [1])

    quiet = show("Boats in port: 9", "A night costs $19.")
    assert quiet["status"] == "noise"
    assert [(one["reason"], one["new"]) for one in quiet["ignored"]] == [
        ("marked as noise", "Boats in port: 9")
    ]
    mixed = show("Boats in port: 4", "A night costs $25.")
    assert [unit["new"] for unit in mixed["changes"]] == ["A night costs $25."]

    with installation.runtime() as runtime:
        undo_lesson(runtime, lesson.id)
        assert list_lessons(runtime, lesson.subscription_id) == []
    assert show("Boats in port: 5", "A night costs $25.")["status"] == "changed"


def test_what_was_ignored_can_be_asked_for(installation, show):
    show("Buoy last heard 2 minutes ago")
    assert show("Buoy last heard 9 minutes ago")["status"] == "noise"
    with installation.runtime() as runtime:
        check = timeline(runtime, installation.state("port").id).moments[0].check
        always_report(runtime, check.id, 0)
    later = show("Buoy last heard 3 hours ago")
    assert [unit["new"] for unit in later["changes"]] == ["Buoy last heard 3 hours ago"]
    assert later["ignored"] == []


def test_what_the_price_rules_decide_is_not_taught(sqlite_installation, server, visit):
    own = sqlite_installation
    limited = {"name": "limited", "url": server.url("/"), "when": {"below": 10}}
    own.configure(subscriptions=[{"name": "kettle", "url": server.url("/")}, limited])
    for price, stock, boats in ((50, "InStock", 12), (45, "OutOfStock", 15)):
        server["/"] = product(
            offer(price, stock=stock),
            f"<p>Boats in port: {boats}</p><p>Posted {boats} minutes ago</p>",
        )
        change_id = own.check()["kettle"]["change_id"]
    with own.runtime() as runtime:
        held = timeline(runtime, own.state("limited").id).moments[0].check
        assert held.ignored_count == 4
        for position in range(4):
            with pytest.raises(UsageError, match="not lessons"):
                always_report(runtime, held.id, position)
        for position in range(2):
            with pytest.raises(UsageError, match="not lessons"):
                mark_noise(runtime, change_id, [position])
    reader = visit()
    shown = reader.get(f"/changes/{change_id}").text
    assert (shown.count("Follows the price rules"), shown.count("his was noise")) == (2, 1)
    assert "Always report this" not in reader.get(f"/checks/{held.id}").text
    with own.runtime() as runtime:
        assert mark_noise(runtime, change_id).positions == (2,)


def test_a_check_that_was_under_way_does_not_bring_back_what_was_undone(installation, show):
    show("Boats in port: 12", "Gulls on the quay: 3")
    change_id = show("Boats in port: 15", "Gulls on the quay: 7")["change_id"]
    with installation.runtime() as runtime:
        both = mark_noise(runtime, change_id)
        undo_lesson(runtime, both.id, 0)
        with runtime.database.write() as tx:
            tx.of(Lessons).revise(both, both.subscription_id)
        (left,) = list_lessons(runtime, both.subscription_id)
    assert [pattern.new for pattern in left.patterns] == ["Gulls on the quay: 7"]
