import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from monitor.config.settings import Settings
from monitor.config.subscription import Subscription
from monitor.domain.errors import FetchError
from monitor.manage.importers.changedetection_browser import carry_browser
from monitor.manage.importers.job import Job
from monitor.pipeline.pages import preview
from monitor.pipeline.rendering import open_renderer
from tests.support.browser import application, need_chromium
from tests.support.http import Reply
from tests.support.installation import eventually


def imported(*steps):
    """As changedetection.io's steps are carried over."""
    job, keys = Job("a watch"), ("operation", "selector", "optional_value")
    carry_browser(job, {"browser_steps": [dict(zip(keys, one, strict=False)) for one in steps]}, {})
    return job.entry["steps"]


def test_takes_every_kind_of_step_and_reads_web_components(render, server):
    server["/"] = "<p>Start</p>"
    server["/form"] = application(
        "query.onkeydown = e => e.key == 'Enter' && "
        "show(`<p id=r>${query.value} ${port.value}</p>`);"
        "card.attachShadow({mode: 'open'}).innerHTML = '<b>Berth' + ' 4</b> <slot></slot>';"
        "onscroll = () => document.body.append('the' + ' end')",
        "<input id=query><select id=port><option>Kiel<option value=nb>宁波</select>"
        "<input type=checkbox id=tick onchange=\"this.after('tick' + 'ed')\">"
        "<div id=card>is open</div><main id=app></main><div style='height:4000px'></div>",
    )
    steps = [
        {"goto": "/form"},
        {"select": "#port", "value": "宁波"},
        {"fill": "//input", "value": "潮汐"},
        {"press": "Enter"},
        *imported(
            ("Wait for text in element", "//*[@id='r']", "潮汐"),
            ("Check checkbox", "/html/body/input[2]"),
            ("Check checkbox", "#tick"),
            ("Click element containing text", "", "Not there"),
        ),
        {"scroll": "bottom"},
        {"wait": "10ms"},
    ]
    markup = render(server.url(), steps=steps)

    assert '<p id="r">潮汐 nb</p>' in markup
    assert "the end" in markup
    assert markup.count("ticked") == 1
    assert "<b>Berth 4</b> <slot>is open</slot>" in markup


@pytest.mark.parametrize(
    ("reply", "keys", "cause"),
    [
        (Reply("<p>Gone</p>", 404), {}, "HTTP 404 Not Found"),
        (Reply("", 503), {}, "HTTP 503"),
        ("<p>Here</p>", {"steps": [{"click": "p[["}]}, r"not valid while taking step 1 \(click"),
        (Reply(b"%PDF", headers={"Content-Disposition": "attachment"}), {}, "file to download"),
    ],
)
def test_failures_name_their_cause_and_no_query(render, server, reply, keys, cause):
    server["/"] = reply
    with pytest.raises(FetchError, match=cause) as caught:
        render(server.url("/?key=hidden"), **keys)
    assert "hidden" not in str(caught.value)


@pytest.mark.slow
def test_no_more_pages_are_open_than_allowed(render, server):
    both = threading.Barrier(2)
    events = []

    def held(request):
        events.append(1)
        both.wait(60)
        events.append(-1)
        return "<p>Berth 4</p>"

    server["/"] = held
    with ThreadPoolExecutor(4) as pool:
        assert all("Berth 4" in markup for markup in pool.map(render, [server.url()] * 4))
    assert max(sum(events[:end]) for end in range(len(events))) == 2


def test_a_missing_browser_is_named(render, server, clock, tmp_path):
    settings = Settings.model_validate({"browser": {"executable": str(tmp_path / "chrome")}})
    with closing(open_renderer(settings, clock)) as own, pytest.raises(FetchError) as caught:
        render(server.url(), using=own)
    assert "correct browser.executable" in str(caught.value)


@pytest.fixture
def remote_url(tmp_path):
    flags = ["--headless", "--remote-debugging-port=0", f"--user-data-dir={tmp_path}/profile"]
    flags += ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    port = tmp_path / "profile" / "DevToolsActivePort"
    with subprocess.Popen([need_chromium(), *flags], stderr=subprocess.DEVNULL) as process:
        try:
            written = eventually(lambda: port.exists() and port.read_text())
            yield f"http://127.0.0.1:{written.split()[0]}"
        finally:
            process.kill()


@pytest.mark.slow
def test_a_preview_in_a_remote_browser_keeps_the_address_rules(remote_url, start_server):
    site, other = start_server(), start_server()
    site["/"] = application(f"fetch('{other.url()}').catch(() => show('kept' + ' out'))")
    settings = Settings.model_validate({"browser": {"url": remote_url}})
    page = preview(settings, Subscription(url=site.url(), browser=True))
    assert [block.text for block in page.blocks] == ["kept out"]
    assert other.requests == []
