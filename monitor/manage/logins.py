"""The password, and logins. They outlast a restart, but not a logout or a new password."""

import hashlib
import hmac
import secrets
import threading
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from monitor.config.secrets import EnvText
from monitor.domain.errors import ConflictError, UsageError
from monitor.runtime.runtime import Runtime
from monitor.runtime.stored import PasswordHash
from monitor.store.logins import KnownSecrets, Logins
from monitor.store.settings import StoredSettings

LIFETIME = timedelta(days=30)
# With the other numbers in `_slow_hash`, one of the settings that OWASP gives for passwords.
# A password that was set in the browser is stored with them, so they must stay the same.
_SCRYPT_PASSES = 5
SHORTEST_PASSWORD = 8

_Secrets = tuple[str | None, str | None]
"""The password and the API token."""


class SecretWatch:
    """Withdraws what was handed out under an earlier password or token. Only `serve` has one."""

    def __init__(self, current: Callable[[], Runtime]) -> None:
        self._current = current
        self._latest: _Secrets | None = None
        # A change still counts if it is undone before the database can be written again.
        self._unrecorded: list[_Secrets] = []
        self._lock = threading.Lock()

    def catch_up(self) -> None:
        """Call whenever the settings may have changed, and before believing a login."""
        with self._lock:
            runtime = self._current()
            web = runtime.settings.web
            pair = (
                web.password and web.password.resolve(),
                web.api_token and web.api_token.resolve(),
            )
            if pair != self._latest:
                self._latest = pair
                self._unrecorded.append(pair)
            while self._unrecorded:
                _record(runtime, self._unrecorded[0])
                del self._unrecorded[0]


def _record(runtime: Runtime, pair: _Secrets) -> None:
    with runtime.database.read() as tx:
        known = tx.of(Logins).known_secrets()
    salt = known.salt if known else secrets.token_hex(16)
    password_hash, token_hash = (secret and _slow_hash(secret, salt) for secret in pair)
    new = KnownSecrets(salt, password_hash, token_hash, known.generation if known else "")
    if new == known:
        return
    with runtime.database.write() as tx:
        logins = tx.of(Logins)
        if known:
            new = replace(new, generation=secrets.token_hex(16))
            # Without a password, people log in with the token.
            if (password_hash or token_hash) != (known.password_hash or known.token_hash):
                logins.remove_all()
        logins.remember(new)


def _slow_hash(secret: str, salt: str) -> str:
    text = secret.encode(errors="surrogatepass")
    return hashlib.scrypt(text, salt=salt.encode(), n=2**14, r=8, p=_SCRYPT_PASSES, dklen=16).hex()


def set_password(runtime: Runtime, password: str | None, *, is_first: bool = False) -> None:
    """None takes it away. Only a salted hash is stored, which outlasts the loss of the key."""
    if runtime.file_settings.web.password:
        raise ConflictError("the password is in the configuration file; edit it there")
    keys = None
    if password is not None:
        if len(password := password.strip()) < SHORTEST_PASSWORD:
            raise UsageError(f"a password needs at least {SHORTEST_PASSWORD} characters")
        salt = secrets.token_hex(16)
        keys = {"hash": f"{salt}:{_slow_hash(password, salt)}"}
    with runtime.database.write() as tx:
        tx.wait_for_others()
        settings = tx.of(StoredSettings)
        for row in settings.all():
            if row.section == "password":
                if is_first:
                    raise ConflictError("a password has been set already")
                settings.remove(row.id)
        if keys:
            settings.add("password", name="", definition=keys, sealed={})


def is_password(given: str, secret: EnvText) -> bool:
    given, right = given.strip(), secret.resolve().strip()
    if isinstance(secret, PasswordHash):
        salt, _, right = right.partition(":")
        given = _slow_hash(given, salt)
    return same_secret(given, right)


def same_secret(given: str, secret: str) -> bool:
    return hmac.compare_digest(keyed_digest("", given), keyed_digest("", secret))


def generation(runtime: Runtime) -> str:
    """Differs after every change of a secret, also after one back to an earlier secret."""
    with runtime.database.read() as tx:
        known = tx.of(Logins).known_secrets()
    return known.generation if known else ""


def start_login(runtime: Runtime, cookie: str, password: str) -> None:
    now = runtime.clock.now()
    with runtime.database.write() as tx:
        tx.of(Logins).add(keyed_digest(cookie, password), now, now + LIFETIME)


def is_logged_in(runtime: Runtime, cookie: str, password: str) -> bool:
    with runtime.database.read() as tx:
        expiry = tx.of(Logins).expiry(keyed_digest(cookie, password))
    # A login outlasts a step back of the clock, but not one that would keep it for years.
    return expiry is not None and timedelta(0) < expiry - runtime.clock.now() < 2 * LIFETIME


def end_login(runtime: Runtime, cookie: str, password: str) -> None:
    with runtime.database.write() as tx:
        tx.of(Logins).remove(keyed_digest(cookie, password))


def signing_key(runtime: Runtime) -> str:
    with runtime.database.read() as tx:
        return tx.signing_key()


def keyed_digest(key: str, text: str) -> str:
    key_bytes, message = (part.encode(errors="surrogatepass") for part in (key, text))
    return hmac.digest(key_bytes, message, "sha256").hex()
