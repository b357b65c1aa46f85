"""An import through the browser. Its jobs become stored subscriptions, and so are not trusted."""

import json
import re
import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from monitor.config.loader import MAX_FILE_SIZE
from monitor.config.secrets import unescape
from monitor.domain.errors import InvalidEntryError, UsageError
from monitor.manage.importers.job import MAX_BYTES, MAX_JOBS, too_large
from monitor.manage.importers.plan import Plan, make_plan
from monitor.manage.importers.sources import read_source
from monitor.manage.outcome import Outcome
from monitor.manage.subscribe import create_all
from monitor.runtime.masking import in_texts
from monitor.runtime.runtime import Runtime
from monitor.runtime.untrusted import Keys, checked_keys

# It comes back as one field of a form.
_LARGEST_PARCEL = 1_000_000


@dataclass(frozen=True, slots=True)
class Upload:
    plan: Plan
    notes: list[str]
    parcel: str
    """The new entries, for `add_parcel`. The reader holds them until then, so nothing is stored."""


def read_upload(runtime: Runtime, name: str, content: bytes, every: str | None) -> Upload:
    problems = partial(_problems, runtime)
    if every and (causes := problems({"topic": "any", "every": every})):
        raise UsageError(causes[0])
    if len(content) > MAX_BYTES:
        raise too_large(name, MAX_BYTES)
    existing = [entry.subscription for entry in runtime.catalog.entries.values()]
    # The readers look beside a file for its tool's settings, so it gets a folder of its own.
    with TemporaryDirectory() as folder:
        suffix = PurePath(name).suffix
        path = Path(folder, "upload" + (suffix if re.fullmatch(r"\.\w{1,8}", suffix) else ""))
        path.write_bytes(content)
        try:
            source = read_source(path)
            plan = make_plan(source.jobs, existing, problems, every)
        except UsageError as error:
            raise UsageError(str(error).replace(str(path), name)) from None
    if not (plan.new or plan.present or plan.skipped):
        raise UsageError(f"{name} holds nothing to import.")
    entries = json.dumps([_literal(job.entry) for job in plan.new], ensure_ascii=False)
    parcel = b64encode(zlib.compress(entries.encode())).decode()
    if len(parcel) > _LARGEST_PARCEL:
        raise UsageError(f"{name} holds too many settings to add at once; import it in parts.")
    return Upload(plan, source.notes, parcel)


def add_parcel(runtime: Runtime, parcel: str) -> Outcome:
    """Its entries are checked again, like any that come from a form."""
    try:
        entries = json.loads(zlib.decompressobj().decompress(b64decode(parcel), 4 * MAX_FILE_SIZE))
    except (ValueError, zlib.error, RecursionError):
        entries = None
    is_list = isinstance(entries, list) and len(entries) <= MAX_JOBS
    if not (is_list and all(isinstance(one, dict) for one in entries)):
        raise UsageError("this form is damaged; upload the file again")
    return create_all(runtime, entries)


def _problems(runtime: Runtime, entry: Keys) -> list[str]:
    try:
        checked_keys(runtime.settings, _literal(entry))
    except InvalidEntryError as error:
        return [str(InvalidEntryError([one])) for one in error.problems]
    return []


def _literal(entry: Keys) -> Keys:
    """A plan's entries are written for the file, with `${` escaped in all but the name."""
    return {k: value if k == "name" else in_texts(unescape, value) for k, value in entry.items()}
