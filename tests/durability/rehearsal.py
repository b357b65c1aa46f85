"""Imported by the process that commands are forked from, so that each finds its caches filled."""

import gc
import ssl
import tempfile
from pathlib import Path

import typer.main

from monitor.cli.app import app
from monitor.domain.clock import SystemClock
from monitor.runners.scheduler import Scheduler
from monitor.runtime.config_file import ConfigFile
from monitor.store import database
from monitor.web.service import create_app
from tests.durability.harbour import open_harbour
from tests.support.installation import Installation
from tests.support.shortcuts import open_engine_quickly, share_commands_and_routes

# Nothing here speaks TLS, and reading the authorities is much of a command's start.
ssl.SSLContext.load_verify_locations = lambda *arguments, **options: None
database.open_engine = open_engine_quickly
share_commands_and_routes()
typer.main.get_command(app)

with tempfile.TemporaryDirectory() as folder:
    installation = Installation(Path(folder), "sqlite:///monitor.db", SystemClock())
    with open_harbour(installation) as harbour:
        harbour.watch("tides", lease="60s")
        installation.check()
        harbour.publish("tides")
        harbour.bring_digests_due()
        installation.check()
        with installation.runtime() as runtime:
            create_app(Scheduler(runtime, ConfigFile(installation.path)))
gc.collect()
gc.freeze()
