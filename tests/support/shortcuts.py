"""Work that the product does once in a process, and that tests would repeat for each command."""

import os
import secrets
from contextlib import contextmanager
from functools import cache

import typer.main
from fastapi import FastAPI
from sqlalchemy import Engine, event

from monitor.config.tls import tls_context
from monitor.llm import endpoint
from monitor.store.engine import open_engine
from monitor.store.migrate import HEAD, migrate, schema_of
from monitor.store.tables import installation

_statements = {}


class _CompiledSql(dict):
    """One cache for all engines of a kind. SQLAlchemy's keys start with the engine's dialect."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


_compiled = _CompiledSql()


def open_engine_quickly(url, **options):
    """Tests open a database for each command, and would compile every statement each time."""
    engine = open_engine(url, **options)
    engine.update_execution_options(compiled_cache=_compiled)
    return engine


def migrate_quickly(engine, revision):
    """Alembic takes longer than most tests, so a new database gets the SQL that made the first."""
    if revision != HEAD or schema_of(engine):
        migrate(engine, revision)
    elif engine.name in _statements:
        with engine.begin() as connection:
            for statement, values in _statements[engine.name]:
                connection.exec_driver_sql(statement, values)
            connection.execute(installation.update(), {"signing_key": secrets.token_hex(32)})
        engine.dispose()
    else:
        seen = []

        def note(connection, cursor, statement, values, context, many):
            if not statement.lstrip().startswith("SELECT"):
                seen.append((statement, values))

        event.listen(engine, "after_cursor_execute", note)
        migrate(engine, revision)
        event.remove(engine, "after_cursor_execute", note)
        _statements[engine.name] = seen


@contextmanager
def lasting_engines():
    """Gives an `open_engine` that waits for no disk, and keeps its connections to PostgreSQL."""
    kept = {}

    def open_lasting(url, *, read_only=False):
        if engine := kept.get((url, read_only)):
            return engine
        engine = open_engine_quickly(url, read_only=read_only)
        if engine.name == "sqlite":
            event.listen(engine, "connect", lambda db, _: db.execute("PRAGMA synchronous = OFF"))
        else:
            engine.dispose = lambda: None
            kept[url, read_only] = engine
        return engine

    yield open_lasting
    for engine in kept.values():
        Engine.dispose(engine)


def share_commands_and_routes():
    """Typer reads every command's signature at each run, and FastAPI every route's for each app."""
    include = FastAPI.include_router

    def include_once(app, router, **options):
        if hasattr(router, "as_included"):
            app.routes.extend(router.as_included)
        else:
            before = len(app.routes)
            include(app, router, **options)
            router.as_included = app.routes[before:]

    FastAPI.include_router = include_once
    typer.main.get_command = cache(typer.main.get_command)


def share_authorities():
    """Each model's client reads them all. Tests name others through the environment."""
    read = cache(lambda *environment: tls_context())
    endpoint.tls_context = lambda: read(*map(os.environ.get, ("SSL_CERT_FILE", "SSL_CERT_DIR")))
