"""Reads the configuration file with every check applied, and notices when it is edited."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from monitor.config.loader import is_blank, load_settings, load_web_section
from monitor.config.secrets_file import secrets_path
from monitor.config.settings import Settings, WebSettings
from monitor.config.subscription import Subscription
from monitor.domain.errors import ConfigError, ContentError, UsageError

_Stamp = tuple[int, ...] | None


class Problem(NamedTuple):
    """Why the file, as it now stands, cannot be loaded."""

    cause: str
    web: WebSettings | None
    """Its `web` section, if that can be read on its own."""


def rule_problems(subscription: Subscription) -> Iterator[tuple[str, str]]:
    """Selectors and patterns that cannot work, as (key, problem)."""
    own = subscription
    if not (own.select or own.exclude or own.ignore or own.track):
        return
    from monitor.content.read.selectors import check_pattern, check_selector

    for key, texts, check in (
        ("select", own.select, check_selector),
        ("exclude", own.exclude, check_selector),
        ("track", tuple((own.track or {}).values()), check_selector),
        ("ignore", own.ignore, check_pattern),
    ):
        for text in texts:
            try:
                check(text)
            except ContentError as error:
                yield key, str(error)


def subscription_of(**keys: Any) -> Subscription:
    """A call's options as a subscription, so that they are checked as the file's keys are."""
    entry = {} if keys.get("url") or keys.get("site") else {"topic": "local files"}
    try:
        subscription = Subscription.model_validate(entry | {k: v for k, v in keys.items() if v})
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{key}: " for key in first["loc"][:1])
        raise UsageError(where + first["msg"].removeprefix("Value error, ")) from None
    for key, problem in rule_problems(subscription):
        raise UsageError(f"{key}: {problem}")
    return subscription


class ConfigFile:
    def __init__(
        self, path: Path, *, is_optional: bool = False, allow_private: bool = False
    ) -> None:
        self.path = path
        self.is_optional = is_optional
        self._allow_private = allow_private
        self.problem: Problem | None = None
        self._read: tuple[_Stamp, ...] = ()
        self._seen: tuple[_Stamp, ...] = ()

    def load(self) -> Settings:
        self._read = self._seen = self._stamps()
        if self.is_optional and not os.path.lexists(self.path):
            settings = Settings().loaded_from(self.path, exists=False)
        else:
            settings = load_settings(self.path, check=rule_problems)
            # One that has been there and goes is a fault.
            self.is_optional = False
        if not self._allow_private:
            return settings
        if settings.broker:
            raise ConfigError(
                "the workers would not know of --allow-private; set fetch.allow_private: true in"
                f" {self.path} instead"
            )
        fetch = settings.fetch.model_copy(update={"allow_private": True})
        return settings.model_copy(update={"fetch": fetch})

    def reload(self) -> Settings | None:
        """New settings if the file was edited. A broken version raises once, and sets `problem`.

        An edit counts once it has held for two calls, so that a half-saved file is not read.
        """
        stamps, before = self._stamps(), self._seen
        self._seen = stamps
        if stamps == self._read or stamps != before:
            return None
        self._read = stamps
        if self.is_optional and not os.path.lexists(self.path):
            self.problem = None
            return None
        try:
            if is_blank(self.path):
                raise ConfigError(f"{self.path} is empty")
            settings = self.load()
        except ConfigError as error:
            web = load_web_section(self.path)
            self.problem = Problem(str(error), web if self._stamps() == stamps else None)
            raise
        self.problem = None
        return settings

    def _stamps(self) -> tuple[_Stamp, _Stamp]:
        return _stamp(self.path), _stamp(secrets_path(self.path))


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    # The last also moves when a file that could not be read is given the right owner or mode.
    return status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns
