"""How often `ask`, without a model, cites the right change first or rightly says there is none.

    python benchmarks/answers.py replay FOLDER HISTORIES... [--part tune|test]
    python benchmarks/answers.py ask FOLDER QUESTIONS.toml [-v]

`replay` checks each history's captures into a new installation in FOLDER. Each of HISTORIES holds
a folder for each page, with its captures and a `case.json`. A history keeps its intervals, and is
moved to end in the months before NOW, when the questions are asked.
"""

import argparse
import json
import re
import threading
import tomllib
import zlib
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from monitor.history.log import subscriptions_to_check
from monitor.pipeline.sync.file import follow_file
from monitor.research import questions
from monitor.runners.sweep import Sweep
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import open_runtime

ZONE, NOW = "Asia/Shanghai", datetime(2026, 12, 17, 7, tzinfo=UTC)
# A refresh would send the check to the real site.
REFRESH = re.compile(rb"(?is)<meta[^>]*http-equiv=.?refresh[^>]*>")


class Clock:
    moment = NOW

    def now(self):
        return self.moment

    def sleep(self, seconds):
        pass


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        file, kind = self.server.captures.get(self.path[1:], (None, "text/plain"))
        self.send_response(200 if file else 404)
        self.send_header("Content-Type", f"{kind.split(';')[0]}; charset=utf-8")
        self.end_headers()
        self.wfile.write(REFRESH.sub(b"", file.read_bytes()) if file else b"")

    def log_message(self, *args):
        pass


def part_of(case):
    """All pages of one site fall on one side."""
    path = Path(case["source"]["path"])
    site = path.name if path.parent.name in ("", "raw") else path.parent.name
    return "tune" if zlib.crc32(site.encode()) % 3 else "test"


def captures(name, folder, case):
    """Those without a date are 40 days apart, and at any hour."""
    seed = zlib.crc32(name.encode())
    times = [
        datetime.fromisoformat(step["captured_at"])
        if "captured_at" in step
        else NOW + timedelta(days=40 * n, hours=seed % 24)
        for n, step in enumerate(case["steps"])
    ]
    shift = timedelta(days=(NOW - times[-1]).days - (seed % 121) ** 2 // 120)
    return [
        (time + shift, name, folder / step["file"], case["content_type"])
        for time, step in zip(times, case["steps"], strict=True)
    ]


def replay(home, folders, part):
    """Of several histories of one page, the first is taken."""
    histories = {}
    for path in (path for folder in folders for path in sorted(folder.glob("*/case.json"))):
        case, name = json.loads(path.read_text("utf-8")), path.parent.name.removeprefix("doc-")
        if part == part_of(case):
            histories.setdefault(name, captures(name, path.parent, case))
    server, clock = ThreadingHTTPServer(("127.0.0.1", 0), Pages), Clock()
    server.captures = {}
    threading.Thread(target=server.serve_forever, daemon=True).start()
    watched = [{"name": n, "url": f"http://127.0.0.1:{server.server_port}/{n}"} for n in histories]
    settings = {"timezone": ZONE, "fetch": {"per_host_delay": "0s"}, "subscriptions": watched}
    home.mkdir(parents=True)
    (home / "monitor.yaml").write_text(json.dumps(settings, indent=1), "utf-8")
    steps = sorted(step for history in histories.values() for step in history)
    clock.moment = steps[0][0]
    with open_runtime(ConfigFile(home / "monitor.yaml").load(), clock) as runtime:
        follow_file(runtime)
        for clock.moment, name, *capture in steps:
            server.captures[name] = capture
            due = subscriptions_to_check(runtime, [name], due_only=False)
            Sweep(runtime, due_only=False).run(due, lambda result, summary: None)
    print(f"{len(steps)} captures of {len(histories)} pages")


def first_cited(runtime, result):
    """As a label names it: a change with its time, or a page with the day that it was captured."""
    marks = re.findall(r"\[(\d+)\]", result["answer"])
    by_number = {str(one["index"]): one for one in result["references"]}
    first = next((by_number[mark] for mark in marks if mark in by_number), None)
    if first is None:
        return None
    if first["change_id"] is None:
        return f"page {first['url'].rpartition('/')[2]} {first['date']}"
    with runtime.database.read() as tx:
        change = tx.changes.get(first["change_id"])
    return f"change {change.source.name} {change.at.astimezone(runtime.settings.zone):%F %R}"


def ask(home, file, verbose):
    """A question's `right` lists what may be cited first, and is empty if there is no answer."""
    asked, counts = tomllib.loads(file.read_text("utf-8"))["question"], {}
    with open_runtime(ConfigFile(home / "monitor.yaml").load(), Clock()) as runtime:
        for one in asked:
            *_, (_, result) = questions.ask(runtime, one["text"])
            cited = first_cited(runtime, result)
            is_right = cited in (one["right"] or [None])
            outcomes = {"all": is_right, one["kind"]: is_right}
            if words := one.get("quotes"):
                said = result["answer"].casefold()
                outcomes["quoted"] = is_right and any(word.casefold() in said for word in words)
            for kind, outcome in outcomes.items():
                counts.setdefault(kind, []).append(outcome)
            if verbose or not all(outcomes.values()):
                mark = "ok" if all(outcomes.values()) else "unquoted" if is_right else "WRONG"
                print(f"{mark}: {one['text']}\n    cited {cited}, right {one['right'][:3]}")
            if verbose:
                print(result["answer"], end="\n\n")
    print(", ".join(f"{kind} {sum(own)}/{len(own)}" for kind, own in counts.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("command", choices=["replay", "ask"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--part", choices=["tune", "test"], default="tune")
    parser.add_argument("-v", "--verbose", action="store_true")
    options = parser.parse_args()
    if options.command == "replay":
        replay(options.folder, options.inputs, options.part)
    else:
        ask(options.folder, options.inputs[0], options.verbose)
