"""The settings that are kept in the database, and how they join those of the file."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from monitor.config.channels import BaseChannel, WebhookSettings
from monitor.config.explain import explain, key_path
from monitor.config.secrets import EnvText
from monitor.config.settings import Settings
from monitor.domain.errors import InvalidEntryError
from monitor.runtime.untrusted import Keys, Unreadable, escaped
from monitor.runtime.vault import VaultError, unseal
from monitor.store.database import Transaction
from monitor.store.settings import Section, StoredSettings

# Takes the place of a lost secret, for as long as it takes to validate the rest.
_NOWHERE = "https://unreadable.invalid"


class PasswordHash(EnvText):
    """Stands in `web.password` for one that was set in the browser, and so is not known."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Stored:
    """One channel, or one of the other sections."""

    id: int
    section: Section
    name: str
    shown: Keys
    """Where a `url` is withheld, this has its start."""
    withheld: tuple[str, ...]
    secrets: Keys = field(repr=False)
    problem: str | None = None
    """Why the secrets cannot be read."""

    @property
    def keys(self) -> Keys:
        return self.shown | self.secrets


def read_stored(file: Settings, tx: Transaction) -> tuple[Stored, ...]:
    found = []
    for row in tx.of(StoredSettings).all():
        secrets, problem = {}, None
        try:
            secrets = {key: json.loads(unseal(file, text)) for key, text in row.sealed.items()}
        except VaultError as error:
            problem = str(error)
        found.append(Stored(*row[:4], tuple(row.sealed), secrets, problem))
    return tuple(found)


def meaning(section: Section, keys: Keys) -> Settings:
    """As a file with only this section, in which a channel has no name. Raises for a fault."""
    written, depth = escaped(keys), 1
    data: Keys
    if section == "channel":
        data, depth = {"channels": {"": written}}, 2
    elif section == "general":
        data, depth = {**written, "web": {"public_url": written.get("public_url")}}, 0
        data.pop("public_url", None)
    elif section == "llm":
        # A preset would take the key from the environment, and send it to any `base_url`.
        data = {"llm": {"api_key": "", **written}}
    else:
        data = {section: written}
    try:
        return Settings.model_validate(data)
    except ValidationError as error:
        found = ((key_path(at[depth:]), text) for at, text in map(explain, error.errors()))
        raise InvalidEntryError((key.removeprefix("web."), text) for key, text in found) from None


def merged(file: Settings, stored: Iterable[Stored]) -> Settings:
    """Whatever the file sets, it decides."""
    update: dict[str, Any] = {}
    channels, web = dict(file.channels), file.web
    for one in stored:
        if one.section == "password":
            web = web.model_copy(
                update={"password": web.password or PasswordHash(one.shown["hash"])}
            )
        elif one.section == "general":
            own = meaning("general", one.keys)
            update["language"] = file.language or own.language
            update["timezone"] = file.timezone or own.timezone
            web = web.model_copy(update={"public_url": web.public_url or own.web.public_url})
        elif one.section == "channel":
            channels.setdefault(one.name, _server(file, one))
        else:
            update[one.section] = getattr(file, one.section) or _server(file, one)
        update |= {"channels": channels, "web": web}
    return file.model_copy(update=update) if update else file


def _server(file: Settings, one: Stored) -> Any:
    """A section that names an address. If its secrets are lost, it fails with that cause."""
    if one.problem is None:
        own = meaning(one.section, one.keys)
        server = own.channels[""] if one.section == "channel" else getattr(own, one.section)
    elif one.section == "channel":
        keys = {key: value for key, value in one.shown.items() if key in BaseChannel.model_fields}
        hook = WebhookSettings.model_validate(escaped(keys) | {"type": "webhook", "url": _NOWHERE})
        server = hook.model_copy(update={"url": Unreadable(one.problem)})
    else:
        own = meaning(one.section, one.shown | dict.fromkeys(one.withheld, _NOWHERE))
        lost = dict.fromkeys(one.withheld, Unreadable(one.problem))
        server = getattr(own, one.section).model_copy(update=lost)
    return server.untrusted(public_only=not file.fetch.allow_private)
