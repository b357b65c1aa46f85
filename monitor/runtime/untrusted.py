"""Configuration entries that come from the pages or the API, and so not from the operator."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from monitor.config.explain import explain, key_path
from monitor.config.hints import did_you_mean
from monitor.config.secrets import EnvText, escape
from monitor.config.settings import Settings
from monitor.config.subscription import Subscription, name_of
from monitor.config.tokens import has_mask, masked
from monitor.domain.errors import ConfigError, InvalidEntryError
from monitor.runtime.config_file import rule_problems
from monitor.store.subscriptions import Definition

Keys = dict[str, Any]

CREDENTIAL_KEYS = ("auth", "headers", "cookies", "body", "steps")
OPERATOR_KEYS = ("proxy", "trusted")

_LARGEST_ENTRY = 64 * 1024
_DEEPEST = 20
# PostgreSQL cannot index much more, at four bytes a character.
_LONGEST_NAME = 500


def checked_keys(settings: Settings, given: Mapping[str, Any]) -> tuple[Keys, Subscription]:
    """The keys to keep, with the name filled in, and what they mean."""
    keys = {key: value for key, value in given.items() if value is not None}
    if problem := unstorable(keys):
        raise InvalidEntryError([("", problem)])
    if keys.get("trusted") is False:
        del keys["trusted"]
    if refused := [key for key in OPERATOR_KEYS if key in keys]:
        cause = "can only be set in the configuration file"
        raise InvalidEntryError((key, cause) for key in refused)
    if keys.get("name", "") == "":
        keys["name"] = masked(name_of(keys))[:_LONGEST_NAME]
    elif isinstance(keys["name"], str):
        keys["name"] = masked(keys["name"])
    own = untrusted_subscription(keys)
    if problems := list(_faults(settings, own)):
        raise InvalidEntryError(problems)
    return keys, own


def untrusted_subscription(keys: Keys) -> Subscription:
    try:
        return Subscription.model_validate(as_in_file(keys))
    except ValidationError as error:
        found = (
            explain({**one, "loc": ("subscriptions", 0, *one["loc"])}) for one in error.errors()
        )
        raise InvalidEntryError((key_path(at[2:]), text) for at, text in found) from None


def as_in_file(keys: Keys) -> Keys:
    """The entry that means the same in a configuration file, where `${` would be expanded."""
    written = {
        key: value if key == "name" else _written(value, is_json=key == "body")
        for key, value in keys.items()
    }
    return written | {"trusted": False}


def escaped(keys: Keys) -> Keys:
    """`as_in_file`, for the keys of any other section."""
    return {key: _written(value, is_json=False) for key, value in keys.items()}


def as_list(value: Any) -> list[str]:
    """A key that takes a list also takes a single value."""
    return [str(one) for one in (value if isinstance(value, list) else [value]) if one is not None]


def origin(url: object) -> tuple[str, str] | None:
    """Credentials that were entered for one are not kept for another."""
    try:
        parts = urlsplit(str(url).strip().lower())
    except ValueError:
        return None
    return parts.scheme, parts.netloc


def split_credentials(keys: Keys) -> tuple[Keys, Keys]:
    """What may be shown, and what may not."""
    secret = {key: keys[key] for key in CREDENTIAL_KEYS if keys.get(key)}
    shown = {key: value for key, value in keys.items() if key not in CREDENTIAL_KEYS}
    if (url := shown.get("url")) and masked(url) != url:
        shown["url"], secret["url"] = masked(url), url
    return shown, secret


def unsealed_keys(row: Definition, unseal: Callable[[str], str]) -> Keys:
    secret = {key: json.loads(unseal(text)) for key, text in (row.sealed or {}).items()}
    return {"name": row.name, **(row.keys or {}), **secret}


class Unreadable(EnvText):
    """A credential that stands for the reason why it cannot be had."""

    __slots__ = ()

    def resolve(self) -> str:
        raise ConfigError(str(self))


def stand_in(row: Definition, problem: str) -> Subscription:
    """Is scheduled and routed like the real one, but any request for it fails with `problem`."""
    keys = {"name": row.name, **(row.keys or {})}
    try:
        own = untrusted_subscription(keys)
    except InvalidEntryError:
        own = untrusted_subscription(
            {key: keys.get(key) for key in ("name", "url", "site", "topic")}
        )
    return own.model_copy(update={"headers": {"Authorization": Unreadable(problem)}})


def _written(value: Any, *, is_json: bool) -> Any:
    if isinstance(value, dict):
        return {
            escape(name) if is_json else name: _written(item, is_json=is_json)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_written(item, is_json=is_json) for item in value]
    if isinstance(value, float) and not is_json:
        # A file's numbers are read as text, and no key takes an exponent.
        return format(Decimal(repr(value)), "f")
    return escape(value) if isinstance(value, str) else value


def unstorable(keys: Keys) -> str | None:
    if _is_deeper(keys, _DEEPEST):
        return f"the entry is nested more than {_DEEPEST} deep"
    try:
        text = json.dumps(keys, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        return "the entry holds half a Unicode character, or a number that is not finite"
    if len(text) > _LARGEST_ENTRY:
        return f"the entry is larger than {_LARGEST_ENTRY // 1024} KB"
    return "the entry holds a NUL character" if re.search(rb"(?<!\\)(\\\\)*\\u0000", text) else None


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(item, levels - 1) for item in items)


def _faults(settings: Settings, own: Subscription) -> Iterator[tuple[str, str]]:
    if len(own.name) > _LONGEST_NAME:
        yield "name", f"must be at most {_LONGEST_NAME} characters"
    if has_mask(own.url or ""):
        yield "url", "enter its password or token again, in place of the mask"
    for name in own.notify or ():
        if name not in settings.channels:
            yield "notify", f"no channel is named {name}{did_you_mean(name, settings.channels)}"
    yield from rule_problems(own)
