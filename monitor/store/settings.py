"""The settings that were made in the browser or through the API."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from sqlalchemy import select

from monitor.store.repository import Repository
from monitor.store.tables import settings

Section = Literal["channel", "smtp", "llm", "general", "password"]

_c = settings.c
# Such a row only gives an id to a channel of the configuration file.
_IN_FILE = "channel in the file"


class SettingsRow(NamedTuple):
    id: int
    section: Section
    name: str
    """Empty, except for a channel."""
    definition: dict[str, Any]
    sealed: dict[str, str]


_ROWS = select(*(_c[name] for name in SettingsRow._fields))
_STORED = _ROWS.where(_c.section != _IN_FILE).order_by(_c.id)


class StoredSettings(Repository):
    def all(self) -> list[SettingsRow]:
        return [SettingsRow(*row) for row in self._connection.execute(_STORED)]

    def add(self, section: Section, **values: Any) -> int:
        return self._insert(settings, section=section, **values)

    def update(self, row_id: int, **values: Any) -> None:
        self._connection.execute(settings.update().where(_c.id == row_id), values)

    def remove(self, row_id: int) -> None:
        self._connection.execute(settings.delete().where(_c.id == row_id))

    def file_channels(self) -> dict[str, int]:
        """Their ids, by name."""
        rows = self._connection.execute(_ROWS.where(_c.section == _IN_FILE))
        return {row.name: row.id for row in rows}

    def number_file_channels(self, names: Collection[str]) -> None:
        known = self.file_channels()
        for name in known.keys() - set(names):
            self.remove(known[name])
        for name in names:
            if name not in known:
                self._insert(settings, section=_IN_FILE, name=name, definition={}, sealed={})
