"""Opens the database for each call, as a command would, so that no call sees old settings."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from monitor.config.settings import Settings
from monitor.domain.errors import ConfigError
from monitor.pipeline.sync.file import follow_file
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import Runtime, open_runtime
from monitor.store.database import Use

log = logging.getLogger(__name__)


class Access:
    def __init__(
        self, file: ConfigFile, open_to_look: Callable[[Settings], AbstractContextManager[Runtime]]
    ) -> None:
        self._file, self._open_to_look = file, open_to_look
        self._settings = file.load()
        self._reloading = threading.Lock()
        self._at_work: dict[int, Runtime] = {}

    def looking(self) -> AbstractContextManager[Runtime]:
        return self._open_to_look(self._last_good_settings())

    @contextmanager
    def working(self) -> Iterator[Runtime]:
        """In line with the file, as for `check`. It never takes a database over, or upgrades it."""
        settings = self._last_good_settings()
        if problem := self._file.problem:
            raise ConfigError(problem.cause)
        with open_runtime(settings, use=Use.RESEARCH) as runtime:
            self._at_work[id(runtime)] = runtime
            try:
                follow_file(runtime)
                yield runtime.refreshed()
            finally:
                del self._at_work[id(runtime)]

    def close(self) -> None:
        """Hand back unfinished checks, without waiting for them."""
        for runtime in list(self._at_work.values()):
            runtime.leases.close()
            runtime.resources.close()

    def _last_good_settings(self) -> Settings:
        with self._reloading:
            try:
                # The first look only notices an edit, and the second reads it.
                self._settings = self._file.reload() or self._file.reload() or self._settings
            except ConfigError as error:
                log.error("keeping the last good configuration: %s", error)
            return self._settings
