"""Every example is loaded, and none is run."""

import re
import textwrap
from pathlib import Path

import pytest

from monitor.config.loader import load_settings
from monitor.config.secrets import references
from monitor.config.settings import Settings
from monitor.config.subscription import Subscription

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "config").glob("*.yaml"))
BLOCK = re.compile(r"^ *```ya?ml\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
# A file of secrets, or a workflow.
OTHER_FILE = re.compile(r"\A[A-Z_]+:|^jobs:", re.MULTILINE)
# The first pattern that a variable's name holds decides its value.
STAND_INS = {
    "DATABASE": "sqlite:///monitor.db",
    "SECRET|TOKEN|KEY|PASSWORD": "whsec_c3RhbmQtaW4gc2VjcmV0IGZvciB0ZXN0cw==",
    "URL|HOOK|PROXY": "https://example.com/",
    "": "stand-in",
}


def set_stand_ins(text, monkeypatch):
    for name in references(text):
        monkeypatch.setenv(name, next(v for part, v in STAND_INS.items() if re.search(part, name)))


def examples():
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]:
        for number, block in enumerate(BLOCK.findall(page.read_text("utf-8")), 1):
            if not OTHER_FILE.search(block):
                yield pytest.param(textwrap.dedent(block), id=f"{page.name}-{number}")
    for file in [*EXAMPLES, ROOT / "monitor/config/starter.yaml"]:
        text = file.read_text("utf-8")
        yield pytest.param(text, id=file.name)
        uncommented = re.sub(r"(?m)^# (?=[a-z]+:|  )", "", text)
        yield pytest.param(uncommented, id=f"{file.name}-uncommented")


@pytest.mark.parametrize("text", list(examples()))
def test_an_example_loads(load, monkeypatch, text):
    set_stand_ins(text, monkeypatch)
    assert isinstance(load(text), Settings)


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.name)
def test_an_example_file_contacts_nobody(file, monkeypatch):
    set_stand_ins(file.read_text("utf-8"), monkeypatch)
    settings = load_settings(file)
    assert all(subscription.paused for subscription in settings.subscriptions)
    assert not (settings.channels or settings.llm or settings.search)
    assert settings.broker in (None, "${MONITOR_BROKER}")


def test_the_reference_names_every_key():
    reference = "".join(page.read_text("utf-8") for page in (ROOT / "docs").rglob("*.md"))
    keys = [*Settings.model_fields, *Subscription.model_fields]
    for section in ("fetch", "web", "retention"):
        keys += [f"{section}.{key}" for key, _ in getattr(Settings(), section)]
    assert [key for key in keys if not re.search(rf"`{key}[`.]", reference)] == []
