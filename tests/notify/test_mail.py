import socket
import threading
from contextlib import ExitStack, suppress

import pytest

from monitor.domain.errors import DeliveryError
from monitor.notify import smtp
from tests.notify.events import (
    change,
    channel,
    chinese_digest,
    deliver,
    digest,
    envelope,
    failing,
    item,
    many_changes,
)
from tests.support.mail import MailServer

NEWS = change(item("Berth 4 opens", "https://harbour.example/4"))


@pytest.fixture
def start_mail(tmp_path, monkeypatch):
    with ExitStack() as stack:

        def start(security="none", *, trusted=True, **options):
            server = stack.enter_context(MailServer(security, **options))
            if security != "none" and trusted:
                server.authority.cert_pem.write_to_path(tmp_path / "ca.pem")
                monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
            return server

        yield start


def send(settings, event=NEWS, to="ann@example.test", **more):
    opened = channel(settings, type="email", to=to)
    deliver(opened, envelope(event, recipient=opened.recipients()[0], **more))


def refusal(settings):
    with pytest.raises(DeliveryError) as caught:
        send(settings)
    return caught.value


def test_a_mail_has_both_forms_and_one_recipient(start_mail):
    server = start_mail()
    send(server.settings, chinese_digest(), to="张三 <zhang@localhost>, bob@example.test")
    (mail,) = server.mails
    assert mail.recipients == ["zhang@localhost"]
    assert mail.message["To"] == "张三 <zhang@localhost>"
    assert mail.subject == "订阅简报 1月5日 · 港务局公告：邮轮靠港自2027年起须使用岸电（另有 2 项）"
    assert "月度泊位费降至1490元" in mail.text
    assert "此前为每月1990元" in mail.html
    assert mail.raw.isascii()
    assert "List-Unsubscribe" not in mail.message


def test_a_retry_has_the_same_message_id(start_mail):
    server = start_mail()
    send(server.settings)
    send(server.settings)
    assert [mail.message["Message-ID"] for mail in server.mails] == ["<msg_1@example.test>"] * 2


def test_one_click_unsubscribe_survives_a_long_link(start_mail):
    server, url = start_mail(), "https://monitor.example/unsubscribe/" + "t" * 200
    send(server.settings, unsubscribe_url=url)
    (mail,) = server.mails
    assert f"List-Unsubscribe: <{url}>\r\n".encode() in mail.raw
    assert mail.message["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    assert url in mail.text
    assert url in mail.html


@pytest.mark.parametrize(
    "text",
    ["a\r\nBcc: x@example.test", "a\u2028Bcc: x", "=?utf-8?q?a=0D=0ABcc:_x?=", "\r\n.\r\nQUIT"],
)
def test_page_text_adds_no_header(start_mail, text):
    server = start_mail()
    send(server.settings, change(item(text), name=text))
    (mail,) = server.mails
    assert "Bcc" not in mail.message
    assert " ".join(text.split()) in mail.subject.replace("\u200b", "")


def test_a_large_alert_loses_detail_before_it_is_split(start_mail):
    server = start_mail()
    send(server.settings, change(*(item(f"Item {n}", text="word " * 200) for n in range(100))))
    (mail,) = server.mails
    assert "Details are left out" in mail.html


def test_a_larger_digest_takes_several_mails_that_are_not_clipped(start_mail):
    server = start_mail()
    changes = many_changes(400, "港口新规" * 50)
    send(server.settings, digest(*changes, failing=(failing(),), ignored_count=3), language="zh")
    total = len(server.mails)
    assert len({mail.message["Message-ID"] for mail in server.mails}) == total > 1
    for number, mail in enumerate(server.mails, 1):
        assert len(mail.message.get_body(("html",)).as_bytes()) < 100_000
        assert mail.subject.endswith(f"（{number}/{total}）")
        assert ("Tide tables" in mail.html) == ("已忽略 3 处" in mail.html) == (number == total)
    html, text = (
        "".join(getattr(mail, form) for mail in server.mails) for form in ("html", "text")
    )
    for point in (point for each in changes for point in each.summary.response.key_points):
        assert html.count(f">{point}<") == text.count(f"• {point}") == 1


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("password", ["pass word", "密码pässword"])
def test_encrypted_with_a_login(start_mail, monkeypatch, security, password):
    server = start_mail(security, login=("me", password))
    monkeypatch.setenv("SMTP_PASSWORD", password)
    send({**server.settings, "username": "me", "password": "${SMTP_PASSWORD}"})
    assert len(server.mails) == 1


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("fault", [{"trusted": False}, {"certified_name": "other.test"}])
def test_certificates_are_verified(start_mail, security, fault):
    server = start_mail(security, **fault)
    assert "cannot be trusted" in str(refusal(server.settings))
    assert not server.mails


def test_a_server_without_starttls_gets_nothing(start_mail):
    server = start_mail()
    assert "STARTTLS" in str(refusal({**server.settings, "security": "starttls"}))
    assert "check smtp.port" in str(refusal({**server.settings, "security": "tls"}))
    assert not server.mails


@pytest.mark.parametrize("login", [{}, {"username": "me", "password": "mistyped"}])
def test_a_wrong_or_missing_login_is_retried(start_mail, login):
    error = refusal({**start_mail(login=("me", "right")).settings, **login})
    assert ("username or password" if login else "Authentication required") in str(error)
    assert "mistyped" not in str(error)
    assert not error.permanent


@pytest.mark.parametrize(
    ("reply", "permanent"),
    [
        ("550 5.1.1 No such user", True),
        ("554 Refused", True),
        ("451 4.7.1 Greylisted", False),
        ("554 5.7.1 Relay access denied", False),
        ("552 5.2.2 Mailbox full", False),
        ("550 5.4.5 Daily quota exceeded", False),
        ("550 Sender frequency limited", False),
        ("550 Too many attempts. Unable to send. Try again later", False),
        ("550 Mailbox unavailable or access denied", False),
        ("550 RP:TRC 163 smtp4", False),
        ("550 5.4.6 Unusual sending activity detected", False),
        ("554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException", False),
        ("550 Mailbox not found", True),
        ("552 Requested mail action aborted: exceeded mailsize limit", True),
    ],
)
def test_which_refusals_are_permanent(start_mail, reply, permanent):
    server = start_mail()
    server.refused["ann@example.test"] = reply
    error = refusal(server.settings)
    assert (reply in str(error), error.permanent) == (True, permanent)
    send(server.settings, to="bob@example.test")
    assert server.mails[0].recipients == ["bob@example.test"]
    server.refused, server.data_reply = {}, reply
    assert refusal(server.settings).permanent == permanent


def refusal_in(*replies):
    """Logs in to a server that gives these replies, one for each command, and then hangs up."""

    def converse():
        with listener.accept()[0] as connection, connection.makefile("rb") as commands:
            for reply in ("220 ready", *replies):
                connection.sendall(f"{reply}\r\n".encode())
                commands.readline()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=converse, daemon=True).start()
        address = {"host": "127.0.0.1", "port": listener.getsockname()[1], "security": "none"}
        return refusal({**address, "username": "me", "password": "mistyped"})


TWO_WAYS_IN = "250-mail.test\r\n250 AUTH PLAIN LOGIN"
WRONG_LOGIN = "535 Login fail. Please enter your authorization code"


@pytest.mark.parametrize(
    ("replies", "said"),
    [
        ([TWO_WAYS_IN, WRONG_LOGIN], f"refused the username or password: {WRONG_LOGIN}"),
        ([TWO_WAYS_IN, WRONG_LOGIN, "421 Closing"], WRONG_LOGIN),
        ([TWO_WAYS_IN, "504 Unknown mechanism", WRONG_LOGIN], WRONG_LOGIN),
        (["554 Your address is blocked"], "refused the connection: 554 Your address is blocked"),
        ([TWO_WAYS_IN, WRONG_LOGIN, "235 Welcome"], "broke off"),
    ],
)
def test_a_refusal_is_told_although_the_server_then_hangs_up(replies, said):
    error = refusal_in(*replies)
    assert said in str(error)
    assert "OAuth" not in str(error)
    assert not error.permanent


@pytest.mark.parametrize(
    "replies",
    [
        [TWO_WAYS_IN, f"535 5.7.139 Authentication unsuccessful [{'x' * 300}]"],
        [TWO_WAYS_IN, "550 5.7.30 Basic authentication is not supported for Client Submission"],
        ["250-mail.test\r\n250 AUTH XOAUTH2"],
    ],
)
def test_a_server_that_wants_oauth_is_explained(replies):
    error = refusal_in(*replies)
    assert "OAuth, which is not supported" in str(error)
    assert not error.permanent


def test_a_server_that_is_down_is_retried(start_mail):
    server = start_mail()
    server.close()
    error = refusal(server.settings)
    assert "cannot be reached" in str(error)
    assert not error.permanent


def test_a_dripping_server_meets_the_deadline(monkeypatch):
    monkeypatch.setattr(smtp, "TIMEOUT", 0.3)
    done = threading.Event()

    def drip():
        with suppress(OSError), listener.accept()[0] as connection:
            while not done.wait(0.02):
                connection.sendall(b"220-wait\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        error = refusal({"host": "127.0.0.1", "port": listener.getsockname()[1]})
        done.set()
    assert "did not finish within 0.3 s" in str(error)


def test_international_addresses(start_mail):
    server = start_mail()
    send(server.settings, to="ann@bücher.test")
    send(server.settings, to="张三@example.test")
    assert [mail.recipients for mail in server.mails] == [
        ["ann@xn--bcher-kva.test"],
        ["张三@example.test"],
    ]


def test_someone_taken_off_the_list_gets_no_owed_mail(start_mail):
    server = start_mail()
    opened = channel(server.settings, type="email", to="ann@example.test")
    with pytest.raises(DeliveryError, match="no longer") as caught:
        deliver(opened, envelope(NEWS, recipient="bob@example.test"))
    assert caught.value.permanent
    assert not server.mails


def test_a_folded_subject_keeps_its_spaces(start_mail):
    server = start_mail()
    headlines = [f"Berth {'x' * width} costs €199 → €149 from März" for width in range(20, 44, 2)]
    for headline in headlines:
        send(server.settings, change(item(headline, "https://harbour.example/4"), name="Fees"))
    for headline, mail in zip(headlines, server.mails, strict=True):
        assert mail.subject.endswith(headline)
