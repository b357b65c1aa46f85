"""Finds and reads the configuration file, and reports all that is wrong with it at once."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from monitor.config.explain import explain, key_path
from monitor.config.hints import did_you_mean
from monitor.config.secrets import redact, references, variable
from monitor.config.secrets_file import load_secrets
from monitor.config.settings import MEGABYTE, Settings, WebSettings
from monitor.config.subscription import Subscription, name_of
from monitor.config.typos import keys_under_a_bare_url, typos_on, values_read_as_comments
from monitor.config.yamlfile import Location, Problem, UnreadableError, YamlFile, parse, split_lines
from monitor.domain.errors import ConfigError

MAX_FILE_SIZE = 16 * MEGABYTE
_MOST_PROBLEMS_SHOWN = 100
_SHELL_DEFAULT = re.compile(r"(?<!\$)\$\{\w+:?[-?]")
_TOP_LEVEL_LINE = re.compile(r"^(?=[^\s#-])", re.MULTILINE)
_WEB_OR_ANCHORS = re.compile(r"""["']?web\b|x-""")

Check = Callable[[Subscription], Iterable[tuple[str, str]]]
"""Yields `(key, problem)` for each fault that a higher layer finds in a subscription."""
_Findings = Iterator[tuple[Location, str]]


def config_path(option: Path | None) -> Path:
    return Path(option or os.environ.get("MONITOR_CONFIG") or "monitor.yaml").expanduser()


def load_settings(path: Path, *, check: Check | None = None) -> Settings:
    return settings_from(parse_text(read_text(path), path), path, check=check)


def is_blank(path: Path) -> bool:
    """Whether the file holds nothing but comments."""
    lines = read_text(path).removeprefix("\ufeff").splitlines()
    return all(line.lstrip()[:1] in ("", "#") for line in lines)


def load_web_section(path: Path) -> WebSettings | None:
    """From a file that fails to load. None if the section is missing, or has a fault of its own."""
    try:
        text = _read_bytes(path).decode("utf-8-sig", errors="replace")
    except ConfigError:
        return None
    parts = [part for part in _TOP_LEVEL_LINE.split(text) if _WEB_OR_ANCHORS.match(part)]
    without_anchors = [part for part in parts if not part.startswith("x-")]
    for attempt in (text, "".join(parts), "".join(without_anchors)):
        with suppress(UnreadableError, ConfigError):
            if alone := _only_web(parse(attempt)):
                return settings_from(alone, path).web
    return None


def _only_web(file: YamlFile) -> YamlFile | None:
    web = (file.root.children or {}).get("web") if file.root else None
    if not file.root or not web or "\ufffd" in str(web.value):
        return None
    root = replace(file.root, value={"web": web.value}, children={"web": web})
    repeated = [one for one in file.problems if one.key in ("web", *WebSettings.model_fields)]
    return YamlFile(file.text, root, repeated)


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_SIZE + 1)
    except FileNotFoundError:
        raise ConfigError(f"{path} does not exist; `monitor init` writes a starter file") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}") from None
    if len(content) > MAX_FILE_SIZE:
        raise ConfigError(f"{path} is larger than {MAX_FILE_SIZE // MEGABYTE} MB")
    return content


def read_text(path: Path) -> str:
    """The file's text, with its line endings and any byte order mark."""
    content = _read_bytes(path)
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        cause = "not UTF-8 (perhaps GBK, UTF-16 or Latin-1); save the file as UTF-8"
        raise _error(path, [Problem(line, "", cause)]) from None


def parse_text(text: str, path: Path) -> YamlFile:
    try:
        return parse(text.removeprefix("\ufeff"))
    except UnreadableError as error:
        # The parser often stumbles a line after the typo.
        line, lines = error.problem.line, split_lines(text.removeprefix("\ufeff"))
        typos = typos_on(lines, (error.since, line - 1, line)) + keys_under_a_bare_url(lines, line)
        raise _error(path, [*typos, error.problem]) from None


def settings_from(file: YamlFile, path: Path, *, check: Check | None = None) -> Settings:
    data = file.root.value if file.root else {}
    if not isinstance(data, dict):
        cause = "expected keys such as `subscriptions:`, with the list of URLs under it"
        raise _error(path, _with_typos(file, [Problem(file.line_of(()), "", cause)]))
    # As in Docker Compose, `x-` keys are a place to define anchors.
    data = {key: value for key, value in data.items() if not key.startswith("x-")}

    if "${" in file.text:
        load_secrets(path)
    settings, findings = None, list(_unset_variables(data, ())) if "${" in file.text else []
    try:
        settings = Settings.model_validate(data)
    except ValidationError as error:
        findings += map(explain, error.errors())
    findings += _clashes(data, file)
    for index, subscription in _valid_subscriptions(data, settings):
        for key, problem in _faults(subscription, data.get("channels"), check):
            findings.append((("subscriptions", index, key), problem))

    problems = [*file.problems, *values_read_as_comments(file)]
    problems += [Problem(file.line_of(at), key_path(at), text) for at, text in findings]
    if problems or settings is None:
        raise _error(path, _with_typos(file, problems))
    return settings.loaded_from(path)


def _entries(data: dict[str, Any]) -> list[Any]:
    entries = data.get("subscriptions") or []
    return entries if isinstance(entries, list) else [entries]


def _unset_variables(value: Any, at: Location) -> _Findings:
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not (step == "name" and at[0:1] == ("subscriptions",) and len(at) <= 2):
                yield from _unset_variables(item, (*at, step))
    elif isinstance(value, str) and "${" in value:
        for name in references(value):
            if variable(name) is None:
                yield at, f"the environment variable {name} is not set"
        if _SHELL_DEFAULT.search(value):
            yield at, "write ${NAME} alone; forms such as ${NAME:-default} are not supported"


def _clashes(data: dict[str, Any], file: YamlFile) -> _Findings:
    """Faults between entries. They are found in the raw data, so that no other hides them."""
    first_with: dict[str, int] = {}
    for index, entry in enumerate(_entries(data)):
        name = name_of(entry)
        if name and isinstance(name, str) and first_with.setdefault(name, index) != index:
            line = file.line_of(("subscriptions", first_with[name], "name"))
            cause = f"the entry on line {line} has the same name; give each its own"
            yield ("subscriptions", index, "name"), cause
    channels = data.get("channels")
    if isinstance(channels, dict) and data.get("smtp") is None:
        for name, channel in channels.items():
            if isinstance(channel, dict) and channel.get("type") == "email":
                yield ("channels", name), "an email channel needs the smtp section"


def _valid_subscriptions(
    data: dict[str, Any], settings: Settings | None
) -> Iterator[tuple[int, Subscription]]:
    if settings:
        yield from enumerate(settings.subscriptions)
        return
    for index, entry in enumerate(_entries(data)):
        with suppress(ValidationError):
            yield index, Subscription.model_validate(entry)


def _faults(
    subscription: Subscription, channels: Any, check: Check | None
) -> Iterator[tuple[str, str]]:
    names = channels if isinstance(channels, dict) else {}
    for name in subscription.notify or ():
        if name not in names:
            known = f"; this file defines {', '.join(names) or 'none'}"
            if name.lower() in ("none", "no", "off", "false"):
                known = "; write [] to notify nobody"
            yield "notify", f"no channel is named {name}{did_you_mean(name, names) or known}"
    if check:
        yield from check(subscription)


def _with_typos(file: YamlFile, problems: list[Problem]) -> list[Problem]:
    lines = [*split_lines(file.text), ""]
    # `fetch:` above `timeout：5s` is reported at the section, which then holds text.
    suspects = [problem.line for problem in problems]
    suspects += [line + 1 for line in suspects if re.search(r":\s*(#|$)", lines[line - 1])]
    return [*typos_on(lines, suspects), *problems]


def _error(path: Path, problems: list[Problem]) -> ConfigError:
    # One fault can be found twice: through an alias, or by two checks.
    unique: dict[tuple[int, str, str], Problem] = {}
    for problem in sorted(problems, key=lambda problem: problem.line):
        key = problem.key if "variable" not in problem.text else ""
        unique.setdefault((problem.line, key.rpartition("]")[2], problem.text), problem)
    lines = [
        f"{path}:{line}: " + redact(f"{key}: {text}" if key else text)
        for line, key, text in list(unique.values())[:_MOST_PROBLEMS_SHOWN]
    ]
    if len(unique) > len(lines):
        lines.append(f"and {len(unique) - len(lines):,} more problems")
    return ConfigError("\n".join(lines))
