"""Email: each recipient gets their own message, in HTML with a plain twin."""

import binascii
from dataclasses import dataclass
from email.header import Header
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from urllib.parse import quote

from monitor.config.channels import EmailSettings, SmtpSettings, split_mailbox
from monitor.domain.clock import Clock
from monitor.domain.errors import DeliveryError
from monitor.notify.channel import Envelope, Part
from monitor.notify.credentials import Credentials
from monitor.notify.smtp import submit
from monitor.notify.text import linkable

# Refolding would turn a long unsubscribe link into encoded words, which mail readers ignore.
_POLICY = SMTP.clone(refold_source="none")


@dataclass(frozen=True)
class Email:
    settings: EmailSettings
    smtp: SmtpSettings | None
    clock: Clock
    spacing = 0.0

    def recipients(self) -> tuple[str, ...]:
        return tuple(split_mailbox(mailbox)[1] for mailbox in self._mailboxes().values())

    def parts(self, envelope: Envelope) -> list[Part]:
        from monitor.notify.mail_parts import mail_parts

        return mail_parts(envelope)

    def send(self, envelope: Envelope, part: Part, index: int) -> None:
        if self.smtp is None:
            raise DeliveryError("an email channel needs a mail server; set one under Settings")
        mailbox = self._mailboxes().get((envelope.recipient or "").casefold())
        if mailbox is None:
            raise DeliveryError(
                f"{envelope.recipient} is no longer one of the channel's recipients", permanent=True
            )
        sender, recipient = _sender(self.smtp), _address(mailbox)
        message = EmailMessage(_POLICY)
        message["From"], message["To"] = sender, recipient
        _set_subject(message, part.title)
        message["Date"] = self.clock.now().astimezone(envelope.zone)
        unique = quote(envelope.id, safe="") + (f".{index + 1}" if index else "")
        message.set_raw("Message-ID", f"<{unique}@{sender.domain}>")
        message["Auto-Submitted"] = "auto-generated"
        if unsubscribe := linkable(envelope.unsubscribe_url or ""):
            message.set_raw("List-Unsubscribe", f"<{unsubscribe}>")
            message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
        message.set_content(part.body, cte=_encoding(part.body))
        message.add_alternative(part.html, subtype="html", cte=_encoding(part.html))
        submit(self.smtp, message, sender.addr_spec, recipient.addr_spec)

    def _mailboxes(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for mailbox in self.settings.to:
            found.setdefault(split_mailbox(mailbox)[1].casefold(), mailbox)
        return found


def _set_subject(message: EmailMessage, title: str) -> None:
    # Readers would decode an encoded word from a page, line breaks and all.
    title = title.replace("=?", "=\u200b?")
    if title.isascii():
        message["Subject"] = title
    else:
        # The policy's own folding adds and drops spaces beside encoded words.
        message.set_raw("Subject", Header(title, "utf-8", header_name="Subject").encode())


def _encoding(text: str) -> str:
    """Whichever is shorter: quoted-printable triples Chinese text."""
    data = text.encode()
    return "quoted-printable" if len(binascii.b2a_qp(data)) < len(data) * 4 / 3 else "base64"


def _sender(smtp: SmtpSettings) -> Address:
    mailbox = smtp.sender
    if mailbox is None:
        username = Credentials().value(smtp.username) if smtp.username else ""
        mailbox = username if "@" in username else "monitor@localhost"
    return _address(mailbox, "Subscription Monitor")


def _address(mailbox: str, default_name: str = "") -> Address:
    try:
        name, address = split_mailbox(mailbox)
        local, _, domain = address.rpartition("@")
        return Address(name or default_name, local, domain.encode("idna").decode())
    except ValueError:
        raise DeliveryError("smtp.from or a recipient is not a usable email address") from None
