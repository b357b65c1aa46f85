"""A real SMTP server on loopback."""

import asyncio
import ssl
import threading
from dataclasses import dataclass
from email import message_from_bytes, policy

from aiosmtpd.smtp import SMTP, AuthResult


@dataclass
class Mail:
    sender: str
    recipients: list
    raw: bytes

    @property
    def message(self):
        return message_from_bytes(self.raw, policy=policy.default)

    @property
    def subject(self):
        return str(self.message["Subject"])

    @property
    def text(self):
        return self.message.get_body(("plain",)).get_content()

    @property
    def html(self):
        return self.message.get_body(("html",)).get_content()


class MailServer:
    """Use it in a `with`, or `close` it. `settings` is the `smtp` section that reaches it.

    `refused` maps an address to the reply for it. `data_reply`, when set, refuses every message.
    With TLS, `authority` is the trustme CA that a client must trust.
    """

    def __init__(self, security="none", login=None, port=0, certified_name="127.0.0.1"):
        self.mails = []
        self.refused = {}
        self.data_reply = None
        self._login = login
        self._arrived = threading.Condition()
        context = self._certify(certified_name) if security != "none" else None
        self._loop = asyncio.new_event_loop()

        def session():
            return SMTP(
                self,
                hostname="mail.test",
                loop=self._loop,
                enable_SMTPUTF8=True,
                tls_context=context if security == "starttls" else None,
                require_starttls=security == "starttls",
                authenticator=self._authenticate,
                auth_require_tls=security == "starttls",
            )

        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        listening = self._loop.create_server(
            session, "127.0.0.1", port, ssl=context if security == "tls" else None
        )
        self._listener = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        self.port = self._listener.sockets[0].getsockname()[1]
        self.settings = {
            "host": "127.0.0.1",
            "port": self.port,
            "security": security,
            "from": "monitor@example.test",
        }

    def _certify(self, name):
        import trustme

        self.authority = trustme.CA()
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self.authority.issue_cert(name).configure_cert(context)
        return context

    def _authenticate(self, server, session, envelope, mechanism, given):
        correct = (given.login.decode(), given.password.decode()) == self._login
        return AuthResult(success=correct, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self._login and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if address in self.refused:
            return self.refused[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.data_reply:
            return self.data_reply
        with self._arrived:
            self.mails.append(Mail(envelope.mail_from, envelope.rcpt_tos, envelope.content))
            self._arrived.notify_all()
        return "250 OK"

    def wait_for(self, count=1, timeout=60):
        with self._arrived:
            arrived = self._arrived.wait_for(lambda: len(self.mails) >= count, timeout)
        assert arrived, f"got {len(self.mails)} of {count} mails"
        return list(self.mails)

    async def _stop(self):
        self._listener.close()
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        for task in sessions:
            task.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)

    def close(self):
        if self._loop.is_closed():
            return
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()
