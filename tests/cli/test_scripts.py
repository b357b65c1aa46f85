"""What scripts rely on: `--exit-code`, and that `diff` and `compare` agree."""

import json

from monitor import compare
from monitor.history.log import subscriptions_to_check
from monitor.runners.sweep import Sweep
from tests.support.http import Reply
from tests.support.installation import page


def test_diff_and_compare_give_the_same_json(monitor, tmp_path):
    old = page("Fuel costs $2.", "Posted 5 minutes ago", "<i>Tip 1</i>")
    new = page("Fuel costs $3.", "Posted 2 hours ago", "<a href='n/1'>A crane has come</a>")
    (tmp_path / "old").write_text(old)
    (tmp_path / "new").write_text(new)
    options = {"url": "https://a.test/x/", "exclude": "i", "language": "zh"}
    flags = [f"--{key}={value}" for key, value in options.items()]

    (printed,) = monitor("diff", "old", "new", "--json", "--exit-code", *flags, status=3).rows
    returned = json.loads(compare(old, new, **options).model_dump_json())

    del printed["summary"]["generated_at"], returned["summary"]["generated_at"]
    assert returned == printed
    assert (len(printed["changes"]), len(printed["ignored"])) == (2, 1)
    assert "新增" in "".join(printed["summary"]["content"])


def test_diff_exits_with_3_only_for_a_change(monitor, tmp_path):
    (tmp_path / "a.html").write_text(page("Posted 5 minutes ago"))
    (tmp_path / "b.html").write_text(page("Posted 2 hours ago"))
    (tmp_path / "empty.html").write_text("")
    assert "noise" in monitor("diff", "a.html", "b.html", "--exit-code").out
    monitor("diff", "a.html", "empty.html", "--exit-code", status=1)


def test_check_exits_with_3_for_a_change_unless_something_failed(
    monitor, sqlite_installation, server
):
    def check(fee, status, age=5):
        server["/a"] = page(f"Fuel costs ${fee}.", f"Posted {age} minutes ago")
        rows = monitor("check", "--exit-code", "--json", status=status).rows
        return {row["name"]: row["status"] for row in rows}["a"]

    server["/b"], server["/hook"] = page("Berths are free."), Reply("ok")
    sqlite_installation.configure(
        subscriptions=[{"name": name, "url": server.url(f"/{name}")} for name in "ab"],
        channels={"ops": {"type": "webhook", "url": server.url("/hook"), "keywords": ["$5"]}},
    )
    assert check(2, status=0) == "baseline"
    assert check(2, status=0, age=9) == "noise"
    assert check(3, status=3) == "changed"
    assert not server.received("/hook")
    server["/b"] = Reply("down", 404)
    assert check(4, status=1) == "changed"
    server["/b"], server["/hook"] = page("Berths are free."), Reply("down", 503)
    assert check(5, status=1) == "changed"
    server["/hook"] = Reply("ok")
    assert check(5, status=0) == "unchanged"
    assert len(server.received("/hook")) == 2


def test_a_change_that_a_killed_run_recorded_counts_once(monitor, sqlite_installation, server):
    server["/"] = page("Fuel costs $2.")
    sqlite_installation.configure(subscriptions=[server.url("/")])
    sqlite_installation.check()
    server["/"] = page("Fuel costs $3.")
    with sqlite_installation.runtime() as runtime:
        Sweep(runtime)._check(subscriptions_to_check(runtime, [], due_only=False))

    now, earlier = monitor("check", "--exit-code", "--json", status=3).rows

    assert (now["status"], earlier["status"]) == ("unchanged", "changed")
    assert "$3" in earlier["summary"]["verdict"]
    monitor("check", "--exit-code")
