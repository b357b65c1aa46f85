"""Follows docs/tutorial.md block by block, with its three addresses swapped for stand-ins.

html     the page to save            yaml     text to append to monitor.yaml
diff     edits of either file        console  commands, each with its output
email    the latest mail             ...      in an output, stands for any lines
"""

import re
import shlex

import pytest

from tests.support.mail import MailServer
from tests.support.manual import BLOCK, ROOT, assert_shows
from tests.support.model import ScriptedModel, point, points

COMMAND = re.compile(r"^\$ (.*)\n((?:[^$\n].*\n)*)", re.MULTILINE)
EDIT = re.compile(r"^([- ])(.*\n)\+(.*\n)", re.MULTILINE)


class Reader:
    """Has a method for each kind of block."""

    def __init__(self, folder, monitor, mailbox, setenv):
        self.monitor, self.mailbox, self.setenv = monitor, mailbox, setenv
        self.page, self.config = folder / "terms.html", folder / "monitor.yaml"

    def html(self, text):
        self.page.write_text(text, "utf-8")

    def yaml(self, text):
        self.config.write_text(self.config.read_text("utf-8") + text, "utf-8")

    def diff(self, text):
        for mark, old, added in EDIT.findall(text):
            [file] = [one for one in (self.page, self.config) if old in one.read_text("utf-8")]
            new = added if mark == "-" else old + added
            file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")

    def console(self, text):
        for command, shown in COMMAND.findall(text):
            match shlex.split(command):
                case ["export", assignment]:
                    self.setenv(*assignment.split("=", 1))
                case ["monitor", *arguments]:
                    assert_shows(self.monitor(*arguments).out, shown)
                case _:
                    pytest.fail(f"cannot run {command}")

    def email(self, shown):
        mail = self.mailbox.mails[-1]
        assert_shows(f"Subject: {mail.subject}\n{mail.text}".replace("\r\n", "\n"), shown)


@pytest.fixture
def mailbox():
    with MailServer("starttls", login=("me@example.com", "your password")) as server:
        yield server


def test_a_reader_sees_what_the_tutorial_shows(monitor, tmp_path, server, mailbox, monkeypatch):
    mailbox.authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    reader = Reader(tmp_path, monitor, mailbox, monkeypatch.setenv)
    server["/terms.html"] = lambda request: reader.page.read_text("utf-8")
    model = ScriptedModel(server)
    model.script(points(point([1], "You now have only 7 days to ask for a refund.", importance=4)))

    tutorial = (ROOT / "docs/tutorial.md").read_text("utf-8")
    for address, stand_in in {
        "http://127.0.0.1:8000": server.origin,
        "host: mail.example.com\n  port: 587": f"host: 127.0.0.1\n  port: {mailbox.port}",
        "http://localhost:11434/v1": model.base_url,
    }.items():
        assert address in tutorial
        tutorial = tutorial.replace(address, stand_in)

    for kind, text in BLOCK.findall(tutorial):
        getattr(reader, kind)(text)

    # The test message, the two refund periods and the first tip. The second tip sent nothing.
    assert len(mailbox.mails) == 4
