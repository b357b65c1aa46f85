"""Commands that copy the database and the subscriptions out, and back in."""

import logging
import sys
from pathlib import Path

from monitor.cli.options import Config, config_file, opened_to_look
from monitor.cli.output import counted, say

log = logging.getLogger(__name__)


def backup(file: Path, config: Config = None) -> None:
    """Copy the database to a SQLite file, even while it is in use."""
    from monitor.manage.backups import back_up
    from monitor.runtime.runtime import open_runtime
    from monitor.store.database import Use

    with open_runtime(config_file(config).load(), use=Use.COPY) as runtime:
        back_up(runtime, file)
    say(f"Wrote {file}")


def restore(file: Path, config: Config = None) -> None:
    """Fill an empty database from SQLite: a backup, or a move to PostgreSQL."""
    from monitor.manage import backups
    from monitor.runtime.runtime import open_runtime

    with open_runtime(config_file(config, starts_afresh=True).load()) as runtime:
        rows = backups.restore(runtime, file)
    subscriptions = counted(rows["subscriptions"], "subscription")
    say(f"Restored {subscriptions} and {counted(rows['changes'], 'change')}.")


def export(config: Config = None) -> None:
    """Print every subscription and channel as YAML, without secrets."""
    from monitor.manage import export as service

    with opened_to_look(config) as runtime:
        exported = service.export(runtime)
    # A configuration file is UTF-8, whatever the locale.
    sys.stdout.buffer.write(exported.text.encode())
    sys.stdout.buffer.flush()
    for name, keys in exported.withheld.items():
        log.warning("%s is written as paused, without the credentials in %s", name, ", ".join(keys))
    if exported.variables:
        log.warning("secrets are left out; to load this, set %s", ", ".join(exported.variables))
