import gc

import pytest
from hypothesis import HealthCheck, settings

from tests.support.clock import FakeClock
from tests.support.databases import postgresql_database
from tests.support.http import Server
from tests.support.installation import Installation
from tests.support.shortcuts import (
    lasting_engines,
    migrate_quickly,
    share_authorities,
    share_commands_and_routes,
)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")
# With every library loaded, the collector has much to search, and little to find.
gc.set_threshold(50_000, 20, 20)
share_authorities()
share_commands_and_routes()


# Where most of the SQL is tried. Elsewhere, a test's run on PostgreSQL counts as slow.
ALWAYS_ON_POSTGRESQL = (
    *("tests/store/", "tests/history/", "tests/runtime/", "tests/research/test_search.py"),
    *("tests/pipeline/test_check.py", "tests/web/api/test_sites.py"),
    *("tests/web/api/test_reviews.py", "tests/web/pages/test_inbox.py"),
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        kind = hasattr(item, "callspec") and item.callspec.params.get("database_url")
        if kind == "postgresql" and not item.nodeid.startswith(ALWAYS_ON_POSTGRESQL):
            item.add_marker("slow")


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture
def quick_database(monkeypatch):
    monkeypatch.setattr("monitor.store.database.migrate", migrate_quickly)
    with lasting_engines() as open_engine:
        monkeypatch.setattr("monitor.store.database.open_engine", open_engine)
        yield


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def start_server():
    servers = []

    def start(host="127.0.0.1"):
        servers.append(Server(host))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path / 'monitor.db'}"
    else:
        with postgresql_database() as url:
            yield url


@pytest.fixture
def installation(tmp_path, database_url, clock, quick_database):
    """Runs the test on each database."""
    return Installation(tmp_path, database_url, clock)


@pytest.fixture
def sqlite_installation(tmp_path, clock, quick_database):
    """For tests in which the kind of database plays no part."""
    return Installation(tmp_path, "sqlite:///monitor.db", clock)
