"""Celery over Redis. It carries ids only, and may lose or repeat any message."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from monitor.config.secrets import redact
from monitor.config.settings import Settings
from monitor.domain.errors import ConfigError, MonitorError, needs_extra
from monitor.store.leases import Work

QUEUES = {Work.CHECK: "checks", Work.SUMMARY: "summaries", Work.DELIVERY: "deliveries"}
Message = list[list[int]]
"""Ids, lane by lane."""

_PATIENCE_SECONDS = 5


class BrokerError(MonitorError):
    """Redis cannot be reached, or refuses."""


def celery_name(work: Work) -> str:
    """Of the queue, and of its one task."""
    return f"monitor.{QUEUES[work]}"


def celery_app(settings: Settings) -> Any:
    url = _checked_url(settings)
    from celery import Celery

    app = Celery("monitor", set_as_current=False, fixups=[])
    app.conf.update(
        # Unlike `broker_url`, these do not give way to some other program's CELERY_BROKER_URL.
        broker_read_url=url,
        broker_write_url=url,
        broker_use_ssl=url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
        broker_transport_options={
            "socket_timeout": _PATIENCE_SECONDS,
            "socket_connect_timeout": _PATIENCE_SECONDS,
            "socket_keepalive": True,
        },
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        accept_content=["json"],
        task_ignore_result=True,
        # A message is taken only for an idle process. A prefetch count would do that too, but
        # loses a place for good with each acknowledgement that fails while Redis is down.
        worker_disable_prefetch=True,
        worker_prefetch_multiplier=0,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
    )
    return app


def _checked_url(settings: Settings) -> str:
    if settings.broker is None:
        raise ConfigError("a worker needs `broker`, such as redis://localhost:6379/0")
    if settings.database_url().startswith("sqlite"):
        raise ConfigError(
            "`broker` needs PostgreSQL as `database`; `monitor restore` copies SQLite into it"
        )
    url = settings.broker.resolve().strip()
    if not _is_redis_url(url):
        raise ConfigError(
            "broker: expected redis://:PASSWORD@HOST:PORT/0 or rediss://…,"
            " with any / ? # @ in the password percent-encoded"
        )
    if not (find_spec("celery") and find_spec("redis")):
        raise ConfigError(needs_extra("`broker`", "scale"))
    return url


def _is_redis_url(url: str) -> bool:
    # The libraries' own complaints would quote a piece of the password.
    try:
        parts = urlsplit(url)
        has_address = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    numbered = (parts.path.strip("/") or "0").isdecimal()
    whole = "@" not in parts.query and not parts.fragment
    return url.startswith(("redis://", "rediss://")) and has_address and numbered and whole


class Broker:
    """The sending side. Not thread-safe. A call fails promptly; the next one connects again."""

    def __init__(self, app: Any) -> None:
        self._app = app
        self._connection: Any = None

    def length(self, work: Work) -> int:
        with self._connected() as connection:
            return int(connection.default_channel.client.llen(celery_name(work)))

    def send(self, work: Work, message: Message) -> None:
        name = celery_name(work)
        with self._connected() as connection:
            self._app.send_task(
                name, [message], queue=name, connection=connection, retry=False, ignore_result=True
            )

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(*_failures()):
                connection.release()

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        try:
            if self._connection is None:
                self._connection = self._app.connection_for_write()
                self._connection.ensure_connection(max_retries=0)
            yield self._connection
        except _failures() as error:
            self.close()
            raise BrokerError(redact(f"the broker failed: {error}")) from None


def _failures() -> tuple[type[Exception], ...]:
    from kombu.exceptions import KombuError
    from redis import RedisError

    return KombuError, RedisError, OSError
