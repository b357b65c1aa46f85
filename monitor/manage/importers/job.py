"""One job of another tool, on its way to being an entry, and the limits on reading it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from monitor.config.tokens import masked
from monitor.domain.errors import UsageError

MAX_BYTES = 16 << 20
MAX_STORE_BYTES = 128 << 20
"""Of all the settings in a changedetection.io backup or folder, unpacked."""
MAX_JOBS = 20_000


class UnusableJobError(Exception):
    """The job is left out. Its text says why."""


@dataclass
class Job:
    place: str
    """Where it stands in the source, such as `line 12`."""
    entry: dict[str, Any] = field(default_factory=dict)
    """Our keys. Text is literal here: `${` is escaped later."""
    notes: list[str] = field(default_factory=list)
    """What was not carried over, or works differently here."""
    skipped: str | None = None

    @property
    def label(self) -> str:
        name = self.entry.get("name") or self.entry.get("url")
        return masked(name)[:200] if isinstance(name, str) else self.place

    @property
    def address(self) -> str:
        return masked(self.entry["url"])[:200]

    def set(self, key: str, value: Any) -> None:
        if value not in (None, "", {}):
            self.entry[key] = value

    def extend(self, key: str, values: Iterable[Any]) -> None:
        if merged := list(dict.fromkeys([*self.entry.get(key, ()), *values])):
            self.entry[key] = merged

    def add_headers(self, headers: dict[str, Any]) -> None:
        """They replace those of the same name, in any case."""
        names = {name.lower() for name in headers}
        kept = {k: v for k, v in self.entry.get("headers", {}).items() if k.lower() not in names}
        self.set("headers", kept | {k: text_of(v) for k, v in headers.items() if v is not None})

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def lacks(self, setting: str, advice: str = "") -> None:
        self.note(f"{setting}: no equivalent" + (f"; {advice}" if advice else ""))

    def pause(self, why: str) -> None:
        """For a job that would send another request than the one that was meant."""
        self.entry["paused"] = True
        self.note(f"paused: {why}")


@dataclass
class Source:
    kind: str
    jobs: Iterable[Job]
    notes: list[str] = field(default_factory=list)
    """About the source as a whole."""


def converted(place: str, convert: Callable[[Job], None]) -> Job:
    """The job that `convert` fills in. Whatever is wrong with it costs this job alone."""
    job = Job(place)
    try:
        convert(job)
    except UnusableJobError as error:
        job.skipped = str(error)
    except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError):
        job.skipped = "a setting has a form that its own tool would not accept"
    return job


def text_of(value: Any) -> str:
    if isinstance(value, dict | list):
        raise UnusableJobError("it has keys or a list where text is expected")
    return "" if value is None else str(value)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def texts_of(value: Any) -> list[str]:
    return [text for item in listed(value) if (text := text_of(item).strip())]


def is_on(value: Any) -> bool:
    if isinstance(value, str):
        return value.lower() not in ("", "false", "no", "off", "0")
    return bool(value)


def too_large(name: object, limit: int) -> UsageError:
    return UsageError(f"{name} holds more than {limit >> 20} MB, which is the limit.")


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise too_large(path, limit)
    return content


def decoded(content: bytes, path: Path) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{path} is not UTF-8 text (perhaps GBK or UTF-16); save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decoded(read_bytes(path), path)
