"""Subscriptions and channels on their way out, without their credentials."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import yaml

from monitor.config.credentials import HARMLESS_HEADERS
from monitor.config.loader import parse_text, read_text
from monitor.config.secrets import redact, references
from monitor.config.tokens import masked, masked_body
from monitor.config.yamlfile import JsonLiteral
from monitor.manage.settings import Shown, list_channels, one_section
from monitor.runtime.catalog import Entry
from monitor.runtime.masking import in_texts
from monitor.runtime.runtime import Runtime
from monitor.runtime.untrusted import CREDENTIAL_KEYS, Keys, as_in_file, escaped, split_credentials

_ONLY_REFERENCES = re.compile(r"(?i)(bearer |basic |token )?(\$\{\w+\}\W?)+")


@dataclass(frozen=True, slots=True)
class Export:
    text: str
    withheld: dict[str, list[str]]
    """By subscription, the keys whose credentials were left out."""
    variables: list[str]
    """Those that stand in for the secrets of channels, and must be set before the text loads."""


def shown_settings(entry: Entry) -> tuple[Keys, list[str]]:
    """The keys that may be shown, and the names of those that may not."""
    own = entry.subscription
    if entry.stored:
        keys, not_yet_sealed = split_credentials(entry.stored.keys or {})
        withheld = list({**(entry.stored.sealed or {}), **not_yet_sealed})
    else:
        hidden = {*CREDENTIAL_KEYS, "proxy"}
        # Most keys have had `${NAME}` expanded when they were read.
        keys = in_texts(redact, own.model_dump(mode="json", exclude_unset=True, exclude=hidden))
        withheld = sorted(key for key in hidden if getattr(own, key))
    return {"name": own.name, **keys, "paused": own.paused}, withheld


def export(runtime: Runtime) -> Export:
    """All subscriptions and channels, as a configuration. Those of the file stay as it has them."""
    path = runtime.settings.path if runtime.settings.has_file else None
    root = path and parse_text(read_text(path), path).root
    file = root.value if root else {}
    variables: list[str] = []
    outgoing = _outgoing(runtime, file, variables)
    text, withheld = _subscriptions(runtime, file.get("subscriptions") or [])
    return Export((_as_yaml(outgoing) if outgoing else "") + text, withheld, variables)


def _as_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10**9)


def _outgoing(runtime: Runtime, file: Keys, variables: list[str]) -> Keys:
    """The channels, and the mail server if one of them needs it."""

    def exported(name: str, shown: Shown, written: Keys | None) -> Keys:
        keys = dict(written) if written else escaped(shown.keys)
        secrets = dict.fromkeys(shown.withheld) | (written or {})
        if not written and "headers" in shown.withheld:
            stored = next(one for one in runtime.stored if one.id == shown.id)
            secrets["headers"] = dict.fromkeys(stored.secrets.get("headers") or ["Authorization"])
        for key in shown.withheld:
            if isinstance(value := secrets[key], dict):
                keys[key] = {one: hidden(f"{name} {one}", text) for one, text in value.items()}
            else:
                keys[key] = hidden(f"{name} {key}", value)
        return keys

    def hidden(label: str, text: str | None) -> str:
        if text and _ONLY_REFERENCES.fullmatch(text):
            return text
        stem = "_".join(re.findall("[A-Z0-9]+", f"MONITOR {label}".upper()))
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        variables.append(next(one for one in names if one not in variables))
        return f"${{{variables[-1]}}}"

    in_file, channels = file.get("channels") or {}, list_channels(runtime)
    found = {one.name: exported(one.name, one, in_file.get(one.name)) for one in channels}
    smtp = one_section(runtime, "smtp")
    if smtp and any(one.keys["type"] == "email" for one in channels):
        return {"smtp": exported("smtp", smtp, file.get("smtp")), "channels": found}
    return {"channels": found} if found else {}


def _subscriptions(runtime: Runtime, listed: Any) -> tuple[str, dict[str, list[str]]]:
    listed = listed if isinstance(listed, list) else [listed]
    written = dict(zip(runtime.catalog.in_file, listed, strict=True))
    pieces, withheld = [], {}
    for name, entry in runtime.catalog.entries.items():
        keys, missing = _stored(runtime, entry) if entry.stored else _from_file(name, written[name])
        if missing:
            withheld[name] = missing
            pieces.append(f"# Paused, as credentials were left out of: {', '.join(missing)}\n")
        keys.pop("paused", None)
        # Without its credentials it would see a login page, and report that as a change.
        if missing or entry.subscription.paused:
            keys["paused"] = True
        pieces.append(_as_yaml([keys]))
    return f"subscriptions:{'' if pieces else ' []'}\n{''.join(pieces)}", withheld


def _stored(runtime: Runtime, entry: Entry) -> tuple[Keys, list[str]]:
    keys, missing = shown_settings(entry)
    # JSON may have given `true` or `1.0` for a number or a switch, which the file would refuse.
    keys |= {
        key: value for key, value in entry.subscription if key in keys and isinstance(value, int)
    }
    if notify := entry.subscription.notify:
        # A channel may have left the file since, which would then refuse its name.
        keys["notify"] = [name for name in notify if name in runtime.settings.channels]
    return as_in_file(keys), missing


def _from_file(name: str, written: Any) -> tuple[Keys, list[str]]:
    keys = dict(written) if isinstance(written, dict) else {"url": written}
    missing = [key for key in CREDENTIAL_KEYS if not all(map(references, _secrets(key, keys)))]
    missing += [key for key in CREDENTIAL_KEYS if key not in missing and _spells_one_out(key, keys)]
    for key in missing:
        del keys[key]
    if keys.get("name") or name != masked(keys.get("url") or keys.get("site") or name):
        keys = {"name": name} | keys | {"name": name}
    for key in ("url", "proxy"):
        if (url := keys.get(key)) and masked(url) != url:
            keys[key] = masked(url)
            missing.append(key)
    return keys, missing


def _secrets(key: str, keys: Keys) -> Iterator[str]:
    """The texts under `key` that may be secret, unless they come from the environment."""
    if not (value := keys.get(key)):
        return
    if key == "auth":
        yield value.get("password") or value["username"]
    elif key == "steps":
        yield from _typed_values(value)
    elif key != "body" and isinstance(value, dict):
        yield from (text for name, text in value.items() if name.lower() not in HARMLESS_HEADERS)
    else:
        yield from str(value).split(";") if key == "cookies" else [str(value)]


def _spells_one_out(key: str, keys: Keys) -> bool:
    """As a body may beside a reference, or a step in the URL that it goes to."""
    value = keys.get(key)
    if key == "body" and not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False)
    return bool(in_texts(masked_body if key == "body" else masked, value) != value)


def _typed_values(steps: Any) -> Iterator[str]:
    for step in steps if isinstance(steps, list) else [steps]:
        if step.get("fill") and step.get("value"):
            yield step["value"]
        yield from _typed_values(step.get("then") or [])


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, data: str) -> yaml.ScalarNode:
        style = None if data.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def represent_literal(self, data: JsonLiteral) -> yaml.ScalarNode:
        kind = "bool" if data.isalpha() else "float" if "." in data else "int"
        return self.represent_scalar(f"tag:yaml.org,2002:{kind}", str(data))


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(JsonLiteral, _Dumper.represent_literal)
