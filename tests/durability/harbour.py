"""An installation with everything around it: pages that change, a model, and receivers.

Pages only grow, and each notice names a vessel of its own. So however the checks fall, every
vessel must turn up in exactly one change.
"""

import hashlib
import json
import random
import re
import string
from collections import defaultdict
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from sqlalchemy import select

from monitor.runtime.config_file import ConfigFile
from monitor.store import tables
from monitor.store.database import Database
from tests.durability.launcher import Command
from tests.support.http import Reply, Server
from tests.support.installation import page
from tests.support.mail import MailServer
from tests.support.model import ScriptedModel

# So many notices take the model several chunks, and the chat channel several messages.
MANY = 8
_WORDS = ("berth", "crane", "pilot", "cargo", "tide", "quay", "buoy", "dredger", "anchor", "ferry")


def vessels_in(value):
    return re.findall(r"Vessel ([A-Z][a-z]{7})\b", json.dumps(value))


class Harbour:
    def __init__(self, installation, server, mail, seed):
        self.installation, self.server, self.mail = installation, server, mail
        self.random = random.Random(seed)
        self.model = ScriptedModel(server)
        self.notices = defaultdict(list)
        self.read_by = {}
        """For each vessel whose notes were seen stored: how many model calls there had been."""
        for path in ("/hook", "/chat", "/daily"):
            server[path] = {}
        self.channels = {
            "hook": {"type": "webhook", "url": server.url("/hook")},
            "chat": {"type": "discord", "url": server.url("/chat"), "tags": ["long"]},
            "daily": {"type": "webhook", "url": server.url("/daily"), "digest": "08:00"},
            "mail": {"type": "email", "to": "ada@example.test", "digest": "08:00"},
        }
        self._database = None

    def watch(self, *pages, channels=None, every="1s", **sections):
        """Only the page named "long" goes to the chat channel."""
        for name in pages:
            self.server[f"/pages/{name}"] = lambda request, name=name: self._page(name, request)
        defaults = {
            "lease": "0.3s",
            "smtp": self.mail.settings,
            "llm": self.model.settings(max_token_limit=300),
            "channels": {name: self.channels[name] for name in channels or self.channels},
            "subscriptions": [
                {"name": n, "url": self.server.url(f"/pages/{n}"), "every": every, "tags": [n]}
                for n in pages
            ],
        }
        self.installation.configure(**defaults | sections)

    def publish(self, name, count=1):
        self.notices[name] = self.notices[name] + [self._notice() for _ in range(count)]

    def _notice(self):
        vessel = "".join(self.random.choices(string.ascii_lowercase, k=8)).title()
        return f"Vessel {vessel} reports on {' '.join(self.random.choices(_WORDS, k=40))}."

    def _page(self, name, request):
        # In a listing, each new item is told. A document's brief would only count some.
        notices = [*(f"The {word} office is open" for word in _WORDS[:3]), *self.notices[name]]
        items = (f'<li><a href="/notice/{n}">{text}</a></li>' for n, text in enumerate(notices))
        body = page(f"<ul>{''.join(items)}</ul>")
        # An ETag that was stored without its change would hide that change for good.
        etag = f'"{hashlib.sha256(body.encode()).hexdigest()}"'
        if request.headers["If-None-Match"] == etag:
            return Reply(b"", 304, {"ETag": etag})
        return Reply(body, headers={"ETag": etag})

    def start(self, *arguments, fault=None):
        return Command(self.installation, *arguments, fault=fault)

    def serve(self, fault=None):
        return self.start("serve", "--port", 0, fault=fault)

    def run(self, *arguments, fault=None, status=0):
        with self.start(*arguments, fault=fault) as command:
            assert command.wait() == status, command.log
        return command

    @property
    def database(self):
        if self._database is None:
            self._database = Database(ConfigFile(self.installation.path).load().database_url())
        return self._database

    def rows(self, table):
        return rows(self.database, table)

    def bring_digests_due(self):
        with self.database.write() as tx:
            for name, state in sorted(tx.channels.all().items()):
                if state.digest_due_at:
                    tx.channels.update(name, digest_due_at=datetime.now(UTC))

    def bring_checks_due(self):
        with self.database.write() as tx:
            tx.subscriptions.reschedule({s.id: datetime.now(UTC) for s in tx.subscriptions.all()})

    def note_finished_chunks(self):
        for change in self.rows("changes"):
            for vessel in vessels_in(change.units if change.summary else change.progress):
                self.read_by.setdefault(vessel, len(self.model.calls))

    @property
    def is_settled(self):
        """Whether every notice is recorded, and no summary or delivery is owed."""
        changes = self.rows("changes")
        recorded = vessels_in([change.units for change in changes])
        return set(recorded) == set(vessels_in(self.notices)) and not any(
            row.due_at for row in changes + self.rows("deliveries")
        )

    def close(self):
        if self._database:
            self._database.close()


def rows(database, table):
    table = tables.metadata.tables[table]
    with database.engine.connect() as connection:
        return connection.execute(select(table).order_by(table.c.id)).all()


@contextmanager
def open_harbour(installation, seed=0):
    with (
        closing(Server()) as server,
        MailServer() as mail,
        closing(Harbour(installation, server, mail, seed)) as harbour,
    ):
        yield harbour
