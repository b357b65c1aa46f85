import re
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from monitor.runtime.config_file import ConfigFile
from monitor.web.service import running_service
from tests.support.browser import need_chromium
from tests.support.clock import FakeClock
from tests.support.installation import page


@pytest.fixture
def clock():
    """Starts now, since the running service reads the real time."""
    return FakeClock(datetime.now(UTC) - timedelta(seconds=1))


@pytest.fixture
def not_soon(clock):
    """A time for a digest that must not be sent during the test."""
    return f"{clock.now() + timedelta(hours=12):%H:%M}"


@pytest.fixture
def serve(sqlite_installation):
    """Starts the real service with these sections, and gives its address."""
    with ExitStack() as stack:

        def start(**sections):
            fetch = {"per_host_delay": "0s", "allow_private": True}
            sqlite_installation.configure(**{"fetch": fetch, **sections})
            config_file = ConfigFile(sqlite_installation.path)
            return stack.enter_context(running_service(config_file, "127.0.0.1", 0)).url

        yield start


class Reader(httpx.Client):
    """Reads pages and sends forms, as a browser without scripts does."""

    def send_form(self, path, **fields):
        csrf = re.search(r'name="csrf" value="(\w+)"', self.get("/add").text)[1]
        return self.post(path, data={"csrf": csrf, **fields})


@pytest.fixture
def visit(serve):
    with ExitStack() as stack:
        yield lambda **sections: stack.enter_context(
            Reader(base_url=serve(**sections), follow_redirects=True, trust_env=False, timeout=60)
        )


@pytest.fixture
def publish(server):
    """Puts paragraphs on the page named `name`, checks it, and gives the result."""

    def publish(installation, name, *paragraphs):
        server[f"/{name}"] = page(*paragraphs)
        return installation.check(name)[name]

    return publish


@pytest.fixture(scope="module")
def chromium():
    path = need_chromium()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def expect(chromium):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture
def tab(chromium):
    """Any error in its console, such as a breach of the security policy, fails the test."""
    errors = []
    with chromium.new_context(locale="en-GB") as context:
        tab = context.new_page()
        tab.on("console", lambda said: said.type == "error" and errors.append(said.text))
        tab.on("pageerror", lambda error: errors.append(error.message))
        yield tab
    assert errors == []
