"""Runs the real service against the bundled site, and tells what it does."""

import json
import logging
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from monitor.cli.process import stop_on_signals
from monitor.cli.show import line, show_ignored, show_result, text
from monitor.demo.pages import LAST_EDITION
from monitor.demo.stage import Stage
from monitor.domain.changes import CheckStatus
from monitor.domain.errors import MonitorError, UsageError
from monitor.domain.threads import wait_in_slices
from monitor.history.digest import preview_digest
from monitor.history.log import HistoryItem, history
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import Runtime
from monitor.web.service import Service, running_service

_PATIENCE_SECONDS = 60
_SECONDS_BETWEEN_EDITIONS = 45


def run_demo(folder: Path | None, *, keep_serving: bool) -> None:
    folder = _empty_folder(folder)
    logging.getLogger("monitor").setLevel(logging.WARNING)
    stage = Stage()
    stage.write_configuration(folder / "monitor.yaml")
    with (
        closing(stage.socket),
        running_service(ConfigFile(folder / "monitor.yaml"), "127.0.0.1", 0) as service,
    ):
        _tell_the_story(service.scheduler.runtime, stage, folder / "digest.html")
        if keep_serving:
            _keep_serving(service, stage)
        else:
            _heading("6. To read all this in the web interface:")
            line(f"  monitor serve --config {folder / 'monitor.yaml'}")


def _empty_folder(folder: Path | None) -> Path:
    try:
        folder = folder or Path(tempfile.mkdtemp(prefix="monitor-demo-"))
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty")
    except OSError as error:
        raise UsageError(f"cannot use {folder}: {error.strerror}") from None
    return folder.resolve()


def _tell_the_story(runtime: Runtime, stage: Stage, digest_file: Path) -> None:
    _heading(f"1. Three pages at {stage.origin} are checked every 2 seconds.")
    for item in _each_page(runtime, "baseline"):
        show_result(item.result, None)

    _heading("2. Clocks and view counters move on. Nobody is told.")
    stage.edition = 1
    for item in _each_page(runtime, "noise"):
        show_result(item.result, None)
        show_ignored(item.result.ignored[:1])

    _heading("3. Two stories are published, and a price drops.")
    stage.edition = 2
    _wait_until(lambda: len(stage.verified) >= len(runtime.catalog.entries))
    for item in _each_page(runtime, "changed"):
        show_result(replace(item.result, ignored=()), item.summary)

    _heading(f"4. The receiver verified the signatures of {len(stage.verified)} webhooks. In one:")
    event = min(stage.verified, key=lambda one: len(json.dumps(one)))
    line(f"type: {event['type']}", indent=2)
    for key in ("subscription", "changes"):
        line(f"data.{key}: {json.dumps(event['data'][key], ensure_ascii=False)}", indent=2)

    _heading("5. This is tomorrow morning's digest:")
    digest_file.write_text(preview_digest(runtime, "morning"), "utf-8")
    line(text(f"  {digest_file.as_uri()}", "blue"))


def _keep_serving(service: Service, stage: Stage) -> None:
    _heading("6. Now read it in your browser:")
    line(text(f"  {service.url}", "bold blue"))
    line("  More news is on its way. Ctrl-C stops the demonstration.")
    stopping = stop_on_signals()
    while not wait_in_slices(stopping.wait, _SECONDS_BETWEEN_EDITIONS):
        stage.edition = min(stage.edition + 1, LAST_EDITION)


def _each_page(runtime: Runtime, status: CheckStatus) -> list[HistoryItem]:
    def found() -> list[HistoryItem]:
        items = history(runtime, None, 100, ignored=status == "noise")
        return sorted(
            (item for item in items if item.result.status == status), key=lambda i: i.result.name
        )

    _wait_until(lambda: len(found()) >= len(runtime.catalog.entries))
    return found()


def _wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise MonitorError("the demonstration did not go as planned; see the messages above")
        time.sleep(0.1)


def _heading(words: str) -> None:
    line()
    line(text(words, "bold"))
