"""Follows edits of the configuration file."""

import logging

from monitor.config.settings import Settings, WebSettings
from monitor.domain.errors import ConfigError
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import Runtime

log = logging.getLogger(__name__)


def reloaded(runtime: Runtime, config_file: ConfigFile) -> Runtime | None:
    """The runtime for the file's new version, or for as much of it as is safe to apply."""
    try:
        settings = config_file.reload()
    except ConfigError as error:
        log.error("keeping the last good configuration: %s", error)
        return _with_web(runtime, config_file.problem.web if config_file.problem else None)
    if settings is None:
        return None
    if _fixed_at_start(settings) != _fixed_at_start(runtime.file_settings):
        log.warning("`database`, `broker` and `lease` take effect at the next start")
    return runtime.reconfigured(settings)


def _with_web(runtime: Runtime, web: WebSettings | None) -> Runtime | None:
    """A new password must not wait for a typo. But a key that is gone may be the typo."""
    old = runtime.file_settings.web
    if web is None or web == old or _protection(web) < _protection(old):
        return None
    log.warning("its `web` section has no fault, and is applied")
    return runtime.reconfigured(runtime.file_settings.model_copy(update={"web": web}))


def _protection(web: WebSettings) -> int:
    # A public address closes a service that has no secret.
    return 3 if web.password else 2 if web.api_token else 1 if web.public_url else 0


def _fixed_at_start(settings: Settings) -> object:
    return settings.database_url(), settings.broker, settings.lease
