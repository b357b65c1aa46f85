"""Empty databases for tests, on SQLite and PostgreSQL."""

import os
import uuid
from contextlib import contextmanager

import psycopg
import pytest
from sqlalchemy import make_url

from tests.support.needs import absent

only_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@contextmanager
def postgresql_database():
    """A schema of its own in the database that MONITOR_TEST_POSTGRES_URL names."""
    server = os.environ.get("MONITOR_TEST_POSTGRES_URL")
    if not server:
        absent("needs PostgreSQL: set MONITOR_TEST_POSTGRES_URL")
    schema = f"monitor_test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE SCHEMA {schema}")
        try:
            url = make_url(server).set(drivername="postgresql+psycopg")
            url = url.update_query_dict({"options": f"-csearch_path={schema}"})
            yield url.render_as_string(hide_password=False)
        finally:
            admin.execute(f"DROP SCHEMA {schema} CASCADE")
