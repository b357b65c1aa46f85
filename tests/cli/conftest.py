import io
import json
import logging
import signal
import sys
from dataclasses import dataclass

import pytest

from monitor.cli import run_command


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def monitor(tmp_path, monkeypatch, capsys, quick_database):
    """The command in this process, run in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MONITOR_CONFIG", raising=False)
    on_sigterm = signal.getsignal(signal.SIGTERM)

    def run(*args, status=0, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["monitor", *map(str, args)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(logging.root, "handlers", [])
            run_command()
        done = Run(ended.value.code, *capsys.readouterr())
        assert "Traceback" not in done.err
        assert done.status == status, done
        return done

    yield run
    signal.signal(signal.SIGTERM, on_sigterm)
    logging.root.setLevel(logging.WARNING)
