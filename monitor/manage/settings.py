"""Channels, the mail server, the model and the general settings, as the browser edits them."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote, urlsplit

from monitor.config.channels import EmailSettings
from monitor.config.secrets import redact, references
from monitor.config.settings import Settings
from monitor.config.tokens import MASK, masked_body
from monitor.domain.errors import ConflictError, InvalidEntryError, UsageError, no_such
from monitor.fetch.addresses import PRIVATE_ADDRESS, is_public, parse_address
from monitor.manage.channels import send_test_message
from monitor.pipeline.sync.channels import sync_channels
from monitor.pipeline.sync.subscriptions import follow_channels
from monitor.runtime.masking import in_texts
from monitor.runtime.runtime import Runtime, open_gateway
from monitor.runtime.stored import Stored, meaning
from monitor.runtime.untrusted import Keys, origin, unstorable
from monitor.runtime.vault import seal
from monitor.store.database import Transaction
from monitor.store.settings import Section, StoredSettings
from monitor.store.troubles import Troubles

# A channel's address is its key, at most services.
SECRET_KEYS = ("url", "secret", "headers", "token", "password", "api_key")
# These are secret only if they spell out a credential.
_SEARCHED_KEYS = ("template", "base_url")
_LONGEST_NAME = 100
# These come along when an address is copied from a chat or a document.
_INVISIBLE = "\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"
_LOCAL_FILE = re.compile(r"[?&;]\W*\w*(file|template)\s*=", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Shown:
    """A channel or a section, as far as it may be shown."""

    keys: Keys
    withheld: tuple[str, ...] = ()
    is_in_file: bool = False
    id: int = 0
    name: str = ""
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Edit:
    """Replaces the keys that are given. None takes a key away."""

    section: Section
    given: Mapping[str, Any]
    channel_id: int | None = None
    """None for a new channel."""


def list_channels(runtime: Runtime) -> list[Shown]:
    with runtime.database.read() as tx:
        ids = tx.of(StoredSettings).file_channels()
    in_file = runtime.file_settings.channels
    found = [
        replace(_written(one), id=ids.get(name, 0), name=name) for name, one in in_file.items()
    ]
    stored = (one for one in runtime.stored if one.section == "channel")
    return found + [_shown(one) for one in stored if one.name not in in_file]


def one_channel(runtime: Runtime, channel_id: int) -> Shown:
    for channel in list_channels(runtime):
        if channel.id == channel_id:
            return channel
    raise no_such("channel", channel_id)


def one_section(runtime: Runtime, section: Section) -> Shown | None:
    """Of `general`, only what is stored: the file may set each of its keys by itself."""
    if own := getattr(runtime.file_settings, section, None):
        return _written(own)
    return next((_shown(one) for one in runtime.stored if one.section == section), None)


def general_in_file(runtime: Runtime) -> dict[str, str]:
    file = runtime.file_settings
    keys = {"language": file.language, "timezone": file.timezone, "public_url": file.web.public_url}
    return {key: str(value) for key, value in keys.items() if value}


def save(runtime: Runtime, *edits: Edit) -> int:
    """All of the edits or none. Returns the id of what the last one made or changed."""
    with runtime.database.write() as tx:
        tx.wait_for_others()
        settings, renamed, mended = tx.of(StoredSettings), dict[str, str](), set[str]()
        for edit in edits:
            runtime = runtime.refreshed(tx)
            before = _before(runtime, edit)
            after = _edited(runtime, before, edit)
            sealed = {k: seal(runtime.settings, json.dumps(v)) for k, v in after.secrets.items()}
            values = {"name": after.name, "definition": after.shown, "sealed": sealed}
            if before:
                settings.update(row_id := before.id, **values)
                renamed |= {before.name: after.name} if before.name != after.name else {}
            else:
                row_id = settings.add(edit.section, **values)
            mended |= {after.name, *(_email_channels(runtime) if edit.section == "smtp" else ())}
            _end_troubles(runtime, tx, edit, before)
        runtime = _follow(runtime, tx, renamed)
        for name in mended & runtime.settings.channels.keys():
            tx.deliveries.wake(name, runtime.clock.now())
    return row_id


def remove(runtime: Runtime, section: Section, channel_id: int | None = None) -> None:
    with runtime.database.write() as tx:
        tx.wait_for_others()
        runtime = runtime.refreshed(tx)
        before = _before(runtime, Edit(section, {}, channel_id))
        if section == "smtp" and (names := _email_channels(runtime)):
            raise ConflictError(f"first remove the channels that send mail: {', '.join(names)}")
        if before:
            tx.of(StoredSettings).remove(before.id)
            _follow(runtime, tx, {})


def as_edited(runtime: Runtime, *edits: Edit) -> Settings:
    """The settings that saving would give, to try them out first."""
    for edit in edits:
        before = _before(runtime, edit)
        after = _edited(runtime, before, edit)
        others = (one for one in runtime.stored if one is not before)
        runtime = replace(runtime, stored=(*others, after))
    return runtime.settings


def try_mail_server(runtime: Runtime, settings: Settings, to: str) -> None:
    channel = meaning("channel", {"type": "email", "to": to}).channels[""]
    send_test_message(settings.model_copy(update={"channels": {to: channel}}), to, runtime.clock)


def try_model(runtime: Runtime, settings: Settings) -> None:
    if (gateway := open_gateway(settings, runtime.clock)) is None:
        raise UsageError("no model is set")
    gateway.probe()


def _end_troubles(runtime: Runtime, tx: Transaction, edit: Edit, before: Stored | None) -> None:
    """A banner must not blame a key that has been replaced. The next failure brings it back."""
    if edit.section == "llm":
        tx.of(Troubles).end_for_models()
    elif edit.section == "smtp":
        for name in _email_channels(runtime):
            tx.of(Troubles).end_for_channel(name)
    elif before and edit.given.keys() & SECRET_KEYS:
        tx.of(Troubles).end_for_channel(before.name)


def _follow(runtime: Runtime, tx: Transaction, renamed: Mapping[str, str]) -> Runtime:
    """In the edit's own transaction, so that a renaming need not be guessed afterwards."""
    runtime = runtime.refreshed(tx)
    follow_channels(runtime, tx, sync_channels(runtime, tx, renamed))
    return runtime


def _email_channels(runtime: Runtime) -> list[str]:
    channels = runtime.settings.channels.items()
    return [name for name, channel in channels if isinstance(channel, EmailSettings)]


def _before(runtime: Runtime, edit: Edit) -> Stored | None:
    if edit.section != "channel":
        if getattr(runtime.file_settings, edit.section, None):
            raise ConflictError(f"{edit.section} is in the configuration file; edit it there")
        return next((one for one in runtime.stored if one.section == edit.section), None)
    if edit.channel_id is None:
        return None
    if (channel := one_channel(runtime, edit.channel_id)).is_in_file:
        raise ConflictError(f"{channel.name} is in the configuration file; edit it there")
    return next(one for one in runtime.stored if one.id == edit.channel_id)


def _edited(runtime: Runtime, before: Stored | None, edit: Edit) -> Stored:
    given = dict(edit.given)
    if problem := unstorable(given):
        raise InvalidEntryError([("", problem)])
    name = _name(runtime, before, given) if edit.section == "channel" else ""
    given = {key: _as_text(value) for key, value in given.items()}
    keys = _with_kept(before, given) if before else given
    keys = {key: value for key, value in keys.items() if value is not None}
    own = meaning(edit.section, keys)
    if problems := list(_faults(runtime, edit, keys, own)):
        raise InvalidEntryError(problems)
    if edit.section == "channel":
        keys["type"] = own.channels[""].type
    shown, secrets = _split(keys)
    return Stored(0, edit.section, name, shown, tuple(secrets), secrets)


def _as_text(value: Any) -> Any:
    """As a form would give it: a number is text, and a blank is no value."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    return value.strip().strip(_INVISIBLE).strip() or None if isinstance(value, str) else value


def _name(runtime: Runtime, before: Stored | None, given: Keys) -> str:
    name = given.pop("name", before.name if before else None)
    name = " ".join(name.split()) if isinstance(name, str) else ""
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise InvalidEntryError([("name", f"give a name of up to {_LONGEST_NAME} characters")])
    if name in runtime.settings.channels and not (before and before.name == name):
        raise ConflictError(f"there is already a channel named {name}")
    return name


def _with_kept(before: Stored, given: Keys) -> Keys:
    """A secret goes only to the server for which it was entered."""
    if "url" in before.withheld and given.get("url") == before.shown["url"]:
        del given["url"]
    kept, keys = [key for key in before.withheld if key not in given], before.keys | given
    if kept and before.problem:
        raise InvalidEntryError((key, before.problem) for key in kept)
    if kept and _server(keys) != _server(before.keys):
        cause = "was entered for another server; enter it again, or take it away"
        raise InvalidEntryError((key, cause) for key in kept)
    return keys


def _server(keys: Keys) -> list[object]:
    if url := keys.get("url") or keys.get("base_url"):
        return [str(keys.get("type")).lower(), origin(url)]
    return [
        str(keys.get(key) or "").lower() for key in ("type", "preset", "host", "port", "security")
    ]


def _faults(runtime: Runtime, edit: Edit, keys: Keys, own: Settings) -> Iterator[tuple[str, str]]:
    hosts: dict[str, str | None] = {}
    if channel := own.channels.get(""):
        url = str(keys.get("url", "")).strip()
        yield from _channel_faults(runtime, channel.type, url)
        hosts["url"] = None if channel.type == "apprise" else urlsplit(url).hostname
    elif own.smtp:
        hosts["host"] = own.smtp.host
    elif own.llm and not keys.keys() & {"preset", "base_url"}:
        yield "base_url", "give the model's address, or choose a provider"
    elif own.llm:
        hosts["base_url"] = urlsplit(own.llm.base_url.resolve().strip()).hostname
        if (provider := own.llm.provider()) and provider.key_variable and not own.llm.api_key:
            yield "api_key", "is required"
    else:
        for key in edit.given.keys() & general_in_file(runtime).keys():
            yield key, "can only be set in the configuration file"
    if not runtime.settings.fetch.allow_private:
        yield from ((key, PRIVATE_ADDRESS) for key, host in hosts.items() if _is_private(host))


def _channel_faults(runtime: Runtime, kind: str, url: str) -> Iterator[tuple[str, str]]:
    if MASK in url:
        yield "url", "enter the whole address, in place of the mask"
    if kind == "email" and runtime.settings.smtp is None:
        yield "type", "an email channel needs a mail server; set one under Settings"
    if kind == "apprise" and _LOCAL_FILE.search(unquote(url)):
        yield "url", "only the configuration file may name a file or a template here"


def _is_private(host: str | None) -> bool:
    """As far as it shows without a look-up. Every connection is checked again."""
    host = (host or "").lower()
    return host == "localhost" or (parse_address(host) is not None and not is_public(host))


def _split(keys: Keys) -> tuple[Keys, Keys]:
    """What may be shown, and what may not."""
    secrets = {key: keys[key] for key in SECRET_KEYS if keys.get(key)}
    for key in _SEARCHED_KEYS:
        if (text := str(keys.get(key, ""))) != masked_body(text):
            secrets[key] = text
    shown = {key: value for key, value in keys.items() if key not in secrets}
    if "url" in secrets:
        shown["url"] = _start_of(secrets["url"])
    return shown, secrets


def _start_of(url: str) -> str:
    scheme, has_scheme, rest = url.strip().partition("://")
    if scheme.lower() not in ("http", "https"):
        # Apprise has tokens where a host would be.
        return f"{scheme}://{MASK}" if has_scheme else MASK
    return f"{scheme}://{re.split('[/?#]', rest)[0].rpartition('@')[2]}/{MASK}"


def _shown(one: Stored) -> Shown:
    return Shown(one.shown, one.withheld, id=one.id, name=one.name, problem=one.problem)


def _written(section: Any) -> Shown:
    left_out = {"extra_body", "fallback"}
    keys = section.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude=left_out)
    shown, secrets = _split({key: value for key, value in keys.items() if value is not None})
    if references(url := secrets.get("url", "")) and "://" not in url:
        shown["url"] = f"${{{references(url)[0]}}}"
    # Most keys have had `${NAME}` expanded when they were read.
    return Shown(in_texts(redact, shown), tuple(secrets), is_in_file=True)
