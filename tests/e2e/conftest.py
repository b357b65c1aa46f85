import os
import subprocess
import sys

import pytest

from tests.support.manual import ROOT


class Environment:
    """A new virtual environment, and the wheel to install in it."""

    def __init__(self, folder):
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        subprocess.run([sys.executable, "-m", "build", "-o", folder / "dist", ROOT], check=True)
        (self.wheel,) = (folder / "dist").glob("*.whl")
        self.bin = folder / "venv/bin"
        self.holds = None

    def install(self, requirement):
        pip = [self.bin / "pip", "--quiet"]
        subprocess.run([*pip, "uninstall", "--yes", "subscription-monitor"], check=True)
        subprocess.run([*pip, "install", "-c", ROOT / "constraints.txt", requirement], check=True)
        self.holds = requirement


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("environment"))


@pytest.fixture
def installed(environment, monkeypatch):
    """The environment, activated, with the wheel and no extras. It cannot see the checkout."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PATH", str(environment.bin), prepend=os.pathsep)
    if environment.holds != environment.wheel:
        environment.install(environment.wheel)
    return environment
