"""A database follows one configuration file, and only commands that run the service apply it."""

import hashlib
import os
import socket
from dataclasses import replace
from pathlib import Path

from monitor.config.loader import is_blank, load_settings
from monitor.domain.errors import ConfigError
from monitor.pipeline.sync.channels import target_key
from monitor.pipeline.sync.clock import catch_up_with_clock
from monitor.pipeline.sync.subscriptions import match_rows, sync
from monitor.runtime.runtime import Runtime
from monitor.store.database import Transaction
from monitor.store.installation import Followed, Installation
from monitor.store.logins import Logins
from monitor.store.settings import StoredSettings


def follow_file(runtime: Runtime, *, take_over: bool = False) -> Followed:
    """Bring the database into line with the file, and with the clock."""
    _refuse_empty_file(runtime)
    with runtime.database.write() as tx:
        tx.wait_for_others()
        paths = [_stored_path(runtime)] if take_over else _paths(runtime, tx)
        has_file = runtime.settings.has_file
        followed = Followed(paths, socket.gethostname(), _content_key(runtime), has_file)
        tx.of(Installation).follow(followed)
    catch_up_with_clock(runtime)
    sync(runtime)
    return followed


def require_own_file(runtime: Runtime) -> None:
    """Raises ConfigError if `follow_file` would."""
    with runtime.database.read() as tx:
        _paths(runtime, tx)


def follows_file(runtime: Runtime) -> bool:
    """Whether `follow_file` would go through."""
    try:
        _refuse_empty_file(runtime)
        require_own_file(runtime)
    except ConfigError:
        return False
    return True


def was_overruled(runtime: Runtime, applied: Followed) -> bool:
    """Whether a process with other settings has come after `applied`, and calls for an answer.

    Another machine's copy does not: it may just have been edited first.
    """
    with runtime.database.read() as tx:
        last = tx.of(Installation).followed()
    if last is None or last.content_key == applied.content_key:
        return False
    return last.machine == applied.machine or _stored_path(runtime) not in last.paths


def _refuse_empty_file(runtime: Runtime) -> None:
    """Editors empty a file while they save it. That is no order to stop watching."""
    file, path = runtime.file_settings, runtime.settings.path
    if file.subscriptions or file.channels or not file.has_file or path is None:
        return
    with runtime.database.read() as tx:
        in_use = _has_rows_of_a_file(tx)
    if in_use and is_blank(path):
        raise ConfigError(
            f"{path} is empty, but its database is in use;"
            " to stop watching its pages, write `subscriptions: []`"
        )


def _has_rows_of_a_file(tx: Transaction) -> bool:
    stored = {row.name for row in tx.of(StoredSettings).all() if row.section == "channel"}
    channels = (row for row in tx.channels.all().values() if row.name not in stored)
    return any(row.left_at is None for row in channels) or any(
        row.active and not row.is_stored for row in tx.subscriptions.identities()
    )


def _refuse_missing_file(runtime: Runtime, tx: Transaction, followed: Followed | None) -> None:
    """A file that was moved, or a folder that is not mounted, would take its password along."""
    if followed:
        had_file = followed.has_file
    else:
        access = tx.of(Logins).known_secrets()
        had_secret = access is not None and bool(access.password_hash or access.token_hash)
        had_file = _has_rows_of_a_file(tx) or (had_secret and not runtime.settings.web.password)
    if had_file:
        raise ConfigError(
            f"{runtime.settings.path} does not exist, but its database was run with a"
            " configuration file. Put the file back, or go on without it with"
            " `monitor serve --take-over`."
        )


def _paths(runtime: Runtime, tx: Transaction) -> list[str]:
    """What the database follows from now on, if this file may be applied to it."""
    own, followed = _stored_path(runtime), tx.of(Installation).followed()
    if not runtime.settings.has_file:
        _refuse_missing_file(runtime, tx, followed)
        return [own]
    if followed is None:
        # An upgraded or restored database does not know its file, but does know its pages.
        live = [row for row in tx.subscriptions.identities() if row.active and not row.is_stored]
        if 2 * len(match_rows(runtime.catalog.in_file, live)) < len(live):
            raise _refusal(runtime, "another file")
        return [own]
    if own in followed.paths:
        return followed.paths
    known = [os.path.normpath(_base(runtime) / path) for path in followed.paths]
    if here := list(filter(os.path.exists, known)):
        # A copy on this machine is not remembered: its next edit may be an experiment.
        if any(_is_copy_of(Path(path), runtime) for path in here):
            return followed.paths
    elif followed.machine == socket.gethostname():
        return [own]
    elif followed.content_key == _content_key(runtime):
        return [*followed.paths, own]
    raise _refusal(runtime, here[0] if here else f"{known[-1]} on {followed.machine}")


def _refusal(runtime: Runtime, other: str) -> ConfigError:
    return ConfigError(
        f"the database is run with {other}, and {runtime.settings.path} has other subscriptions"
        " or channels. Give this file a `database` of its own, or switch the database over to it"
        " with `monitor check --take-over` or `monitor serve --take-over`."
    )


def _is_copy_of(path: Path, runtime: Runtime) -> bool:
    try:
        other = replace(runtime, file_settings=load_settings(path))
    except ConfigError:
        return False
    return _content_key(other) == _content_key(runtime)


def _content_key(runtime: Runtime) -> str:
    """Alike for two files that would make the same of the database."""
    entries, channels = runtime.catalog.in_file.items(), runtime.file_settings.channels.items()
    parts = (
        sorted((name, one.settings_key, one.subscription.paused) for name, one in entries),
        sorted((name, target_key(one), str(one.digest), one.tags) for name, one in channels),
    )
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _base(runtime: Runtime) -> Path:
    return runtime.database.folder or Path()


def _stored_path(runtime: Runtime) -> str:
    """So that a folder with both files in it can be moved or copied."""
    path, folder = runtime.settings.path or runtime.settings.folder, runtime.database.folder
    return os.path.relpath(path, folder) if folder and folder.drive == path.drive else str(path)
