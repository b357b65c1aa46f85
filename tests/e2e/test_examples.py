"""Runs every Python example of the manual from the installed wheel, outside the checkout.

An `output` block after an example is what it must print; `...` stands for any lines.
"""

import re
import subprocess
import textwrap

import pytest

from tests.support.manual import PAGES, assert_shows
from tests.support.model import ScriptedModel, point, points

EXAMPLE = re.compile(
    r"^ *```py\w*\n(.*?)^ *```\n(?:\n *```output\n(.*?)^ *```)?",
    re.MULTILINE | re.DOTALL,
)
EXAMPLES = [
    pytest.param(*map(textwrap.dedent, found), id=f"{page.stem}-{number}")
    for page in PAGES
    for number, found in enumerate(EXAMPLE.findall(page.read_text("utf-8")), 1)
]
LOCAL_MODEL = "http://localhost:11434/v1"
# What the stand-in answers to an example that names this class.
REPLIES = {
    "SubscriptionAgent": [points(point([1], "Mooring now costs $149, down from $199."))],
    "InvestigatorAgent": [
        {"Thought": "Look.", "Action": {"tool": "vendors", "parameters": {}}},
        {"FinalAnswer": "Neither Acme nor Globex has a recorded change."},
    ],
}


@pytest.mark.install
@pytest.mark.timeout(600)
@pytest.mark.parametrize(("code", "shown"), EXAMPLES)
def test_an_example_prints_what_the_manual_shows(
    installed, sqlite_installation, server, code, shown
):
    model = ScriptedModel(server)
    replies = [one for name, own in REPLIES.items() if name in code for one in own]
    model.script(*replies)
    sqlite_installation.configure(llm=model.settings())

    done = subprocess.run(
        [installed.bin / "python", "-I", "-X", "utf8", "-"],
        input=code.replace(LOCAL_MODEL, model.base_url),
        cwd=sqlite_installation.folder,
        env={"HTTPS_PROXY": server.origin},  # So that no example can reach a provider.
        capture_output=True,
        encoding="utf-8",
    )

    assert (done.returncode, done.stderr) == (0, "")
    assert_shows(done.stdout, shown)
    assert len(model.calls) == len(replies)


def test_the_examples_are_found():
    assert {"README-1", "python-1", "python-2", "python-3"} <= {one.id for one in EXAMPLES}
