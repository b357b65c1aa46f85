"""Hands one mail to the server, within a deadline, and names the cause when that fails."""

import base64
import re
import smtplib
import socket
import ssl
import threading
from contextlib import suppress
from email.message import EmailMessage

from monitor.config.channels import SmtpSettings
from monitor.config.tls import tls_context
from monitor.domain.errors import ConfigError, DeliveryError
from monitor.fetch.request import Deadline
from monitor.notify.credentials import Credentials

TIMEOUT = 60.0
# Refusals that are about this installation's standing or a limit, not about the mail or its
# recipient. Many servers give them the code of a final one.
_MENDABLE = (
    r"\b5\.7\.\d+\b|relay|authenticat",  # policy or login
    r"\b5\.2\.2\b|mailbox (is )?full|quota",  # also Microsoft's daily limit
    r"\b5\.4\.5\b",  # Gmail's daily limit
    r"try again|too many|temporar|rate.?limit",
    r"frequency limited|unavailable or access denied",  # QQ Mail's limits
    r"\b(MI:STC|MI:SFQ|RP:TRC)\b",  # NetEase's (163.com)
    r"unusual sending activity",  # Zoho's
)
_NO_PASSWORDS = re.compile(r"\b5\.7\.(139|30)\b|outlook\.com", re.IGNORECASE)
_NEEDS_OAUTH = "OAuth, which is not supported; send through another mail server"


class _OAuthOnlyError(smtplib.SMTPException):
    pass


class _Session(smtplib.SMTP):
    """smtplib's time-out is per read, so a timer cuts off a server that drips its answers."""

    def __init__(self, settings: SmtpSettings, own_name: str) -> None:
        super().__init__(local_hostname=own_name, timeout=TIMEOUT)
        self._host = settings.host
        self._public_only = settings.public_only
        self._implicit_tls = settings.security == "tls"
        self._wire: socket.socket | None = None
        self.expired = False
        self.refusals: list[tuple[int, bytes]] = []
        """Since the last step that succeeded."""
        self._timer = threading.Timer(TIMEOUT, self._expire)
        self._timer.daemon = True
        self._timer.start()

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        from monitor.fetch.failures import RequestError
        from monitor.fetch.sockets import dial

        try:
            connection = dial(host, port, Deadline(timeout), public_only=self._public_only)
        except RequestError as error:
            raise PermissionError(error) from None
        # TLS takes the socket object over; its duplicate can still end the connection.
        self._wire = connection.dup()
        if self.expired:
            self._expire()
        if self._implicit_tls:
            return tls_context().wrap_socket(connection, server_hostname=host)
        return connection

    def _expire(self) -> None:
        self.expired = True
        if self._wire:
            with suppress(OSError):
                self._wire.shutdown(socket.SHUT_RDWR)

    def getreply(self) -> tuple[int, bytes]:
        code, text = super().getreply()
        if code >= 400:
            self.refusals.append((code, text))
        elif code < 300:
            self.refusals.clear()
        return code, text

    def greet(self) -> None:
        try:
            self.ehlo_or_helo_if_needed()
        except OSError:
            self._raise_refusal(smtplib.SMTPHeloError)
            raise

    def sign_in(self, username: str, password: str) -> None:
        try:
            self._authenticate(username, password)
        except OSError:
            self._raise_refusal(smtplib.SMTPAuthenticationError)
            raise

    def _raise_refusal(self, kind: type[smtplib.SMTPResponseException]) -> None:
        """After a refusal smtplib tries another way, and tells only how that ended."""
        if self.refusals:
            raise kind(*min(self.refusals, key=lambda refusal: refusal[0] != 535))

    def _authenticate(self, username: str, password: str) -> None:
        ways = set(self.esmtp_features.get("auth", "").upper().split())
        if "XOAUTH2" in ways and not ways & {"PLAIN", "LOGIN", "CRAM-MD5"}:
            raise _OAuthOnlyError
        if (username + password).isascii():
            self.login(username, password)
            return
        # smtplib's own login takes only ASCII.
        code, text = self.docmd("AUTH", "PLAIN " + _base64(f"\0{username}\0{password}"))
        if code != 235:
            raise smtplib.SMTPAuthenticationError(code, text)

    def end(self) -> None:
        # The outcome is settled by now; a failed goodbye must not cause a second copy.
        with suppress(OSError):
            self.putcmd("quit")
            self.getreply()
        self._timer.cancel()
        self.close()
        if self._wire:
            self._wire.close()


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def submit(settings: SmtpSettings, message: EmailMessage, sender: str, recipient: str) -> None:
    credentials, login = Credentials(), None
    if settings.username is not None and settings.password is not None:
        login = credentials.value(settings.username), credentials.secret(settings.password)
        credentials.hide(_base64(login[1]), _base64(f"\0{login[0]}\0{login[1]}"))
    session = _Session(settings, own_name=sender.rpartition("@")[2])
    try:
        code, greeting = session.connect(settings.host, settings.port)
        if code != 220:
            raise smtplib.SMTPConnectError(code, greeting)
        session.greet()
        if settings.security == "starttls":
            session.starttls(context=tls_context())
            session.greet()
        if login:
            session.sign_in(*login)
        session.send_message(message, sender, [recipient])
    except (OSError, UnicodeError) as error:
        raise _failure(
            TimeoutError() if session.expired else error, settings, credentials
        ) from None
    except ConfigError as error:
        raise DeliveryError(str(error)) from None
    finally:
        session.end()


def _failure(error: Exception, settings: SmtpSettings, credentials: Credentials) -> DeliveryError:
    server = f"the mail server {settings.host}:{settings.port}"
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        what, (code, said) = "recipient", next(iter(error.recipients.values()))
    elif isinstance(error, smtplib.SMTPResponseException):
        what, code = _REFUSED.get(type(error), "connection"), error.smtp_code
        said = error.smtp_error if isinstance(error.smtp_error, bytes) else b""
    else:
        return credentials.error(f"{server} {_trouble(error, settings)}")
    text = said.decode(errors="replace")
    if isinstance(error, smtplib.SMTPAuthenticationError) and _NO_PASSWORDS.search(text):
        # Before the server's words, which are long and may be cut.
        what += f" (Outlook.com and Microsoft 365 need {_NEEDS_OAUTH})"
    mendable = any(re.search(sign, text, re.IGNORECASE) for sign in _MENDABLE)
    final = what in ("recipient", "message") and code >= 550 and not mendable
    return credentials.error(f"{server} refused the {what}: {code} {text}", permanent=final)


_REFUSED: dict[type[Exception], str] = {
    smtplib.SMTPAuthenticationError: "username or password",
    smtplib.SMTPSenderRefused: "sender",
    smtplib.SMTPDataError: "message",
}


def _trouble(error: Exception, settings: SmtpSettings) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"has a certificate that cannot be trusted: {error.verify_message}"
    if isinstance(error, ssl.SSLError):
        return f"did not agree on TLS ({error.reason}); check smtp.port and smtp.security"
    if isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError):
        hint = "; check smtp.port and smtp.security" if settings.security != "tls" else ""
        return f"did not finish within {TIMEOUT:g} s{hint}"
    if isinstance(error, _OAuthOnlyError):
        return f"takes no password: it needs {_NEEDS_OAUTH}"
    if isinstance(error, smtplib.SMTPNotSupportedError):
        return f"lacks a feature that is needed: {error}"
    if isinstance(error, smtplib.SMTPException):
        return f"broke off: {error}"
    return f"cannot be reached: {error}"
