"""Writes the configuration file: a starter, or more subscriptions in one that a person keeps."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pydantic import ValidationError

from monitor.config.explain import explain, key_path
from monitor.config.hints import did_you_mean
from monitor.config.loader import MAX_FILE_SIZE, Check, parse_text, read_text, settings_from
from monitor.config.secrets import redact
from monitor.config.secrets_file import secrets_path, with_secrets
from monitor.config.settings import Settings
from monitor.config.splice import with_entries
from monitor.config.subscription import Subscription, with_masked_names
from monitor.config.tokens import masked
from monitor.config.yamlfile import YamlFile
from monitor.domain.errors import ConfigError

_STARTER = Path(__file__).with_name("starter.yaml")


def write_starter(path: Path) -> None:
    """Write a file in which everything is commented out. An existing file is never replaced."""
    with _editing(path) as target:
        if target.exists():
            raise ConfigError(f"{path} already exists, and was left as it is")
        _replace(target, read_text(_STARTER))


def add_subscriptions(
    path: Path, entries: Sequence[Mapping[str, Any]], *, check: Check | None = None
) -> list[str]:
    """Append the entries that are not there yet, and return their names. It is all or nothing."""
    with _editing(path) as target:
        text = read_text(path if target.exists() else _STARTER)
        file = parse_text(text, path)
        before = settings_from(file, path)
        added = _new_entries(entries, before.subscriptions)
        if not added:
            return []

        for _, subscription in added:
            _refuse_if_unusable(subscription, before, check)
        edited = with_entries(file, [written for written, _ in added])
        if len(edited.encode(errors="replace")) > MAX_FILE_SIZE:
            raise ConfigError(f"{path} would be larger than {MAX_FILE_SIZE >> 20} MB")
        after = settings_from(parse_text(edited, path), path, check=check)
        wanted = with_masked_names((*before.subscriptions, *(own for _, own in added)))
        if after != before.model_copy(update={"subscriptions": wanted}):
            raise ConfigError(f"{path} is laid out in a way that cannot be added to; edit it")
        _replace(target, "\ufeff" + edited if text.startswith("\ufeff") else edited)
    return [subscription.name for subscription in wanted[-len(added) :]]


def add_secrets(config: Path, values: dict[str, str]) -> None:
    """A new file of secrets belongs to whoever owns the configuration, and to them alone."""
    with _editing(secrets_path(config)) as target:
        is_new = not target.exists()
        _replace(target, with_secrets(config, values))
        if is_new and config.exists():
            _give(target, config.stat())


def current_settings(path: Path) -> Settings:
    """What `add_subscriptions` would add to: the file's settings, or a starter's."""
    return settings_from(parse_text(read_text(path if path.exists() else _STARTER), path), path)


def entry_problems(entry: Mapping[str, Any], *, check: Check | None = None) -> list[str]:
    """What is wrong with an entry taken by itself, each as `key: cause`."""
    try:
        subscription = Subscription.model_validate(entry)
    except ValidationError as error:
        return [redact(cause) for cause in _causes(error)]
    return [redact(f"{key}: {cause}") for key, cause in (check(subscription) if check else ())]


def as_yaml(entries: Sequence[Mapping[str, Any]]) -> str:
    """A file of just these entries, as `add_subscriptions` would write them."""
    return with_entries(YamlFile(""), [_shortest(entry) for entry in entries])


def _shortest(entry: Mapping[str, Any]) -> Any:
    return entry["url"] if list(entry) == ["url"] else entry


def _new_entries(
    entries: Sequence[Mapping[str, Any]], present: Sequence[Subscription]
) -> list[tuple[Any, Subscription]]:
    """An entry is present if its name is, or, when it has none, if its page is."""
    by_name = {subscription.name: subscription for subscription in present}
    sources = {_source(subscription) for subscription in present}
    added = []
    for entry in entries:
        given = {key: value for key, value in entry.items() if value is not None}
        # Through JSON, tuples and subclasses of str become what YAML can write.
        given = json.loads(json.dumps(given, default=str))
        subscription = _validated(given)
        source = _source(subscription)
        namesake = by_name.get(masked(subscription.name) if "name" in given else subscription.name)
        if "name" in given and namesake and _source(namesake) != source:
            raise ConfigError(f"the name {subscription.name} is taken by another subscription")
        if namesake or ("name" not in given and source in sources):
            continue
        by_name[subscription.name] = subscription
        sources.add(source)
        added.append((_shortest(given), subscription))
    return added


def _source(own: Subscription) -> tuple[str | None, ...]:
    return own.url, own.site, own.topic


def _validated(entry: dict[str, Any]) -> Subscription:
    try:
        return Subscription.model_validate(entry)
    except ValidationError as error:
        label = entry.get("name") or entry.get("url") or entry.get("site") or "the subscription"
        # A malformed URL can hold a password in a place where `redact` would not look.
        label = str(label).rpartition("@")[2]
        raise ConfigError(redact(f"cannot add {label}: {'; '.join(_causes(error))}")) from None


def _causes(error: ValidationError) -> Iterator[str]:
    for details in error.errors():
        at, cause = explain({**details, "loc": ("subscriptions", *details["loc"])})
        yield f"{key_path(at[1:])}: {cause}" if at[1:] else cause


def _refuse_if_unusable(
    subscription: Subscription, settings: Settings, check: Check | None
) -> None:
    """Loading would find these too, but would name a line that was never written."""
    problems = [*(check(subscription) if check else ())]
    problems += [
        ("notify", f"no channel is named {name}{did_you_mean(name, settings.channels)}")
        for name in subscription.notify or ()
        if name not in settings.channels
    ]
    if problems:
        causes = "; ".join(f"{key}: {problem}" for key, problem in problems)
        raise ConfigError(redact(f"cannot add {subscription.name}: {causes}"))


@contextmanager
def _editing(path: Path) -> Iterator[Path]:
    """Yields the file behind any symbolic link, while other editors of it wait."""
    target = Path(os.path.realpath(path))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _locked(target.parent):
            yield target
    except OSError as error:
        raise ConfigError(f"{path} cannot be written: {error.strerror}") from None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    import fcntl

    # The folder is locked because the file is replaced, and a lock would stay with the old one.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no such locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _give(path: Path, like: os.stat_result) -> None:
    if sys.platform != "win32":
        with suppress(PermissionError):
            os.chown(path, like.st_uid, like.st_gid)


def _replace(target: Path, text: str) -> None:
    with replacing(target) as file:
        file.write(text.encode())


@contextmanager
def replacing(target: Path) -> Iterator[IO[bytes]]:
    """Readers see the old file or the new one. A new file is its owner's alone."""
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    temporary = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        if target.exists():
            target.open("ab").close()  # A read-only file is refused; renaming would not notice.
            status = target.stat()
            _give(temporary, status)
            temporary.chmod(status.st_mode)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
