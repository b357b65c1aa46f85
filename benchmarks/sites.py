"""What a site costs beside as many subscriptions: python -m benchmarks.sites [PAGES...]

Each figure is the CPU time of one `monitor check`, less that of a check with nothing to watch.
"""

import hashlib
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.http import Reply, Request, Server
from tests.support.sites import policy, sitemap

_RUNS = 3


def publish(server: Server, count: int, *, etags: bool) -> list[str]:
    """Pages of 6 KB, with 50 links each. A sitemap lists them all."""
    paths = [f"/legal/policy-{number}" for number in range(count)]
    for number, path in enumerate(paths):
        clauses = (f"Clause {one} of policy {number} binds both parties. " * 3 for one in range(25))
        links = [paths[(number * 7 + one) % count] for one in range(50)]
        body = policy(f"Policy {number}", *clauses, links=links)
        etag = f'"{hashlib.sha256(body.encode()).hexdigest()[:12]}"'

        def answer(request: Request, body: str = body, etag: str = etag) -> Reply:
            if request.headers["If-None-Match"] == etag:
                return Reply("", 304)
            return Reply(body, headers={"ETag": etag} if etags else {})

        server[path] = answer
    server["/sitemap.xml"] = sitemap(map(server.url, paths))
    return [server.url(path) for path in paths]


def cost(subscriptions: list[object], count: int) -> tuple[float, float]:
    """Seconds for the first check, and the least of several in which nothing has changed."""
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "monitor.yaml")
        settings = {"fetch": {"per_host_delay": "0s"}, "subscriptions": subscriptions}
        path.write_text(json.dumps(settings))
        for status in ("baseline", *["unchanged"] * _RUNS):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            lines = subprocess.check_output(
                [sys.executable, "-m", "monitor", "check", "--json"],
                env=os.environ | {"MONITOR_CONFIG": str(path)},
                stderr=subprocess.DEVNULL,
            ).splitlines()
            seconds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
            assert [json.loads(line)["status"] for line in lines] == [status] * count
    return seconds[0], min(seconds[1:])


def main(counts: list[int]) -> None:
    idle = cost([], 0)
    print("pages  ETags  watched as       first check   unchanged   per page")
    for count in counts:
        for etags in (True, False):
            server = Server()
            urls = publish(server, count, etags=etags)
            site = {"site": server.url("/legal/"), "max_pages": 10_000}
            for label, entries in (("one site", [site]), ("subscriptions", [*urls])):
                first, later = (a - b for a, b in zip(cost(entries, count), idle, strict=True))
                print(
                    f"{count:5}  {'yes' if etags else 'no':5}  {label:15}"
                    f"{first:10.2f} s{later:10.2f} s{later / count * 1000:8.2f} ms",
                    flush=True,
                )
            server.close()


if __name__ == "__main__":
    main([int(one) for one in sys.argv[1:]] or [200, 2000])
