"""The job files of urlwatch, and of webchanges, which grew out of it."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from monitor.config.typos import typos_on
from monitor.config.yamlfile import JsonLiteral, UnreadableError, parse, split_lines
from monitor.domain.errors import UsageError
from monitor.manage.importers.job import (
    Job,
    Source,
    UnusableJobError,
    converted,
    is_on,
    listed,
    read_text,
    text_of,
    texts_of,
)
from monitor.manage.importers.urlwatch_filters import carry_diff_filters, carry_filters, report_only

Keys = dict[str, Any]

_SETTINGS_FILES = ("urlwatch.yaml", "config.yaml")
# Their tools write these tags themselves. They are taken off, and what they mark is read as data.
_OWN_TAGS = re.compile(
    r"(?<=[:-]) +!!(?:python/(?:unicode|str|tuple|object/apply:builtins\.frozenset)|set)(?=\s)"
)
# These only tune the other tool's client or the look of its reports.
_IMMATERIAL = re.compile(
    r"kind|index_number|http_client|contextlines|monospace|is_markdown|markdown_padded_tables"
)
_ADVICE = {
    "max_tries": "the top-level alert_after holds for all subscriptions",
    "ssl_no_verify": "certificates are always verified",
    "same_site_delay": "fetch.per_host_delay holds for all subscriptions",
    "connect_over_cdp": "browser.url holds for all subscriptions",
}


def read_jobs(text: str, path: Path, settings_file: Path | None) -> Source:
    beside = (path.with_name(name) for name in _SETTINGS_FILES if name != path.name)
    file = settings_file or next(filter(Path.is_file, beside), None)
    settings = _read_settings(file) if file else {}
    notes = ["No job has an interval of its own: each gets the one that you gave, or else 1h."]
    defaults = _section(settings, "job_defaults")
    if file and any(defaults.values()):
        notes.append(f"The job_defaults of {file.name} were applied.")
    reporters = [
        name
        for name, keys in _section(settings, "report").items()
        if name != "stdout" and isinstance(keys, dict) and is_on(keys.get("enabled"))
    ]
    if reporters:
        notes.append(f"Reporters are not imported: add channels for {', '.join(reporters)}.")
    # webchanges adds default headers to a job's own. urlwatch takes one or the other.
    merges = file is not None and file.name != "urlwatch.yaml"
    jobs = (
        converted(f"line {line}", partial(_convert, document, line, defaults, merges))
        for line, document in _documents(text)
    )
    return Source("urlwatch or webchanges jobs", jobs, notes)


def _read_settings(file: Path) -> Keys:
    try:
        root = parse(_OWN_TAGS.sub("", read_text(file))).root
    except UnreadableError as error:
        raise UsageError(f"{file}:{error.problem.line}: {error.problem.text}") from None
    return root.value if root and isinstance(root.value, dict) else {}


def _section(keys: Keys, name: str) -> Keys:
    return keys[name] if isinstance(keys.get(name), dict) else {}


def _documents(text: str) -> Iterator[tuple[int, str]]:
    """Each with its first line's number. They are parsed apart, so that one fault costs one job."""
    start, lines = 0, list[str]()
    for number, line in enumerate([*split_lines(text), "---"], 1):
        if marker := re.match(r"(---|\.\.\.)(?=\s|$)", line):
            if lines:
                yield start, "".join(lines)
            line, lines = line[marker.end() :], []
        if not lines and re.match(r"\s*(#|$)|%", line):
            continue
        start = start if lines else number
        lines.append(line)


def _parsed(document: str, line: int) -> Keys:
    try:
        file = parse(_OWN_TAGS.sub("", document))
    except UnreadableError as error:
        # The parser often stumbles a line after the typo.
        near = (error.since, error.problem.line - 1, error.problem.line)
        problem = next(iter(typos_on(split_lines(document), near)), error.problem)
        cause = problem.text.partition(" (")[0]
        if "starts with !" in cause:
            cause = "a YAML tag, which is never run; if it is text, put it in quotes"
        raise UnusableJobError(f"line {line + problem.line - 1}: {cause}") from None
    for problem in file.problems:
        at = line + problem.line - 1
        raise UnusableJobError(f"line {at}: {problem.key} is set twice; is a --- missing?")
    if not (file.root and isinstance(file.root.value, dict)):
        raise UnusableJobError("expected keys such as url, with --- between jobs")
    return {key: value for key, value in file.root.value.items() if value is not None}


def _convert(document: str, line: int, defaults: Keys, merges: bool, job: Job) -> None:
    """Each key is taken out as it is carried over, so that what remains can be listed."""
    keys = _parsed(document, line)
    job.set("name", text_of(keys.pop("name", None)))
    if "command" in keys:
        raise UnusableJobError("it is a shell command, and commands are never run")
    if not (url := text_of(keys.get("url") or keys.get("navigate")).strip()):
        raise UnusableJobError("it has no url")
    job.set("url", url)
    in_browser = "navigate" in keys or is_on(keys.get("use_browser"))
    for section in ("browser" if in_browser else "url", "all"):
        for key, value in _section(defaults, section).items():
            if merges and isinstance(value, dict) and isinstance(keys.get(key), dict):
                keys[key] = value | keys[key]
            elif value is not None:
                keys.setdefault(key, value)
    for key in ("url", "navigate", "use_browser"):
        keys.pop(key, None)

    job.extend("tags", _tags(keys.pop("tags", None)))
    if not is_on(keys.pop("enabled", True)):
        job.set("paused", True)
    _carry_request(job, keys)
    _carry_body(job, keys)
    if in_browser:
        _carry_browser(job, keys)
    _carry_rules(job, keys)
    for key, value in keys.items():
        if is_on(value) and not _IMMATERIAL.fullmatch(key):
            job.lacks(key, _ADVICE.get(key, ""))


def _tags(value: Any) -> list[str]:
    """urlwatch saves them as a set, which is a list in a list, or keys without values."""
    if isinstance(value, dict):
        return sorted(value)
    return [tag for item in listed(value) for tag in sorted(texts_of(item))]


def _carry_request(job: Job, keys: Keys) -> None:
    if params := keys.pop("params", None):
        address, hash_sign, fragment = job.entry["url"].partition("#")
        joint = "&" if "?" in address else "?"
        job.set("url", address + joint + _form(params) + hash_sign + fragment)
    job.add_headers(
        {"User-Agent": keys.pop("useragent", None), "Referer": keys.pop("referer", None)}
    )
    job.add_headers(keys.pop("headers", {}))
    job.set("cookies", {name: text_of(value) for name, value in keys.pop("cookies", {}).items()})
    if login := text_of(keys.pop("http_credentials", None)):
        username, _, password = re.sub(r"^\w+://(.*)@[^@]*$", r"\1", login).partition(":")
        job.set("auth", {"username": username, "password": password})
    proxies = {scheme: keys.pop(f"{scheme}_proxy", None) for scheme in ("http", "https")}
    proxy = keys.pop("proxy", None) or proxies.get(job.entry["url"].partition(":")[0].lower())
    job.set("proxy", text_of(proxy))
    if is_on(keys.get("timeout")):
        job.set("timeout", f"{text_of(keys.pop('timeout'))}s")
    elif keys.pop("timeout", None) is not None:
        job.lacks("timeout: 0", "every request has a deadline")
    job.set("encoding", text_of(keys.pop("encoding", None)))


def _carry_body(job: Job, keys: Keys) -> None:
    data, as_json = keys.pop("data", None), is_on(keys.pop("data_as_json", None))
    method = text_of(keys.pop("method", None)).upper()
    if method != ("GET" if data is None else "POST"):
        job.set("method", method)
    if data is None:
        return
    is_text = isinstance(data, str)
    body = json.dumps(_typed(data), ensure_ascii=False) if as_json and not is_text else _form(data)
    job.entry["body"] = body
    if "content-type" not in map(str.lower, job.entry.get("headers", ())):
        kind = "json" if as_json else "x-www-form-urlencoded"
        job.add_headers({"Content-Type": f"application/{kind}"})


def _form(data: Any) -> str:
    if isinstance(data, str):
        return data
    pairs = data.items() if isinstance(data, dict) else data
    return urlencode([(name, value) for name, value in pairs if value is not None], doseq=True)


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return json.loads(value.lower()) if isinstance(value, JsonLiteral) else value


def _carry_browser(job: Job, keys: Keys) -> None:
    job.set("browser", True)
    job.entry.pop("encoding", None)  # A browser finds it by itself, there as here.
    selectors, steps = [], []
    if start := text_of(keys.pop("initialization_url", None)):
        steps += [{"goto": start}, {"goto": job.entry["url"]}]
    seconds = keys.pop("wait_for_timeout", None)
    if isinstance(keys.get("wait_for"), JsonLiteral):
        seconds = keys.pop("wait_for")
    for wait in listed(keys.pop("wait_for", None)) + listed(keys.pop("wait_for_selector", None)):
        if isinstance(wait, dict) and wait.get("state") in ("hidden", "detached"):
            job.lacks("waiting for an element to go")
        else:
            selectors.append(text_of(wait["selector"] if isinstance(wait, dict) else wait))
    job.set("wait_for", selectors.pop() if selectors else None)
    steps += [{"wait": selector} for selector in selectors]
    if is_on(seconds):
        steps.append({"wait": f"{text_of(seconds)}s"})
    job.set("steps", steps or None)


def _carry_rules(job: Job, keys: Keys) -> None:
    # Under either name, a job's own chain comes before that of the defaults.
    for name, carry in (("filter", carry_filters), ("diff_filter", carry_diff_filters)):
        chains = [keys.pop(key) for key in list(keys) if key in (name, f"{name}s")]
        carry(job, chains[0] if chains else None)
    for key in ("additions_only", "deletions_only"):
        if is_on(keys.pop(key, None)):
            report_only(job, additions=key == "additions_only")
