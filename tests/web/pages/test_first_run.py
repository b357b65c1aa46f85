"""Setting up in a browser, with the real command and no file."""

import re

import pytest

from tests.support.installation import page
from tests.support.mail import MailServer


@pytest.mark.slow
def test_from_an_empty_folder_to_a_change_by_email_and_webhook_and_after_a_restart(
    sqlite_installation, server, tab, expect
):
    def press(name, role="button"):
        tab.get_by_role(role, name=name, exact=True).click()

    def fill(**fields):
        for label, text in fields.items():
            tab.get_by_label(label.replace("_", " "), exact=True).fill(text)

    def change_price(url, price, count):
        server["/"] = page(f"Month mooring costs ${price}.")
        tab.goto(f"{url}/subscriptions/1")
        press("Check now")
        assert f"${price}" in mail.wait_for(count)[-1].text
        sent = server.wait_for("/hook/s3cr3t", count)[-1].json()["data"]
        assert sent["changes"][0]["new"] == f"Month mooring costs ${price}."

    own = sqlite_installation.without_file()
    server["/"], server["/hook/s3cr3t"] = page("Month mooring costs $199."), "ok"
    with MailServer(login=("ada", "mail password")) as mail:
        with own.serving("--allow-private") as service:
            tab.goto(service.url)
            fill(Address=server.url())
            press("Preview")
            press("Subscribe")
            expect(tab.locator(".moment")).to_have_count(1)
            tab.get_by_role("link", name="Choose where to be told").click()

            press("Email", "link")
            fill(Send_to="ada@example.test", Server="127.0.0.1", Port=str(mail.port))
            fill(User_name="ada", Password="a typo")
            tab.get_by_label("Encryption").select_option("none")
            press("Send a test")
            expect(tab.locator("#outcome")).to_contain_text("refused the username or password")
            fill(Password="mail password")
            press("Send a test")
            expect(tab.locator("#outcome")).to_contain_text("The test was sent. Press Save")
            assert "Test message" in mail.wait_for(1)[0].subject
            press("Save")

            press("Webhook", "link")
            expect(tab.get_by_label("Webhook address")).to_be_focused()
            tab.keyboard.type(server.url("/hook/s3cr3t"))
            tab.keyboard.press("Enter")
            expect(tab.get_by_role("button", name="Send a test: Webhook")).to_be_focused()
            # It has the focus before the scripts have run, and until then is a plain form.
            tab.wait_for_load_state()
            tab.keyboard.press("Enter")
            expect(tab.locator("#outcome-2")).to_have_text("The test was sent.")
            change_price(service.url, 149, 2)

            tab.goto(f"{service.url}/settings/password")
            fill(New_password="correct horse", The_same_again="correct horse")
            press("Set the password")
            expect(tab.get_by_text("Saved.")).to_be_visible()
            expect(tab.get_by_role("button", name="Log out")).to_be_visible()
            tab.goto(f"{service.url}/deliveries")
            expect(tab.locator(".state.sent")).to_have_count(2)
            # A page that is still polling would log the service's end as an error.
            tab.goto("about:blank")

        with own.serving("--allow-private") as service:
            tab.context.clear_cookies()
            tab.goto(service.url)
            fill(Password="correct horse")
            press("Log in")
            change_price(service.url, 99, 3)
            tab.goto("about:blank")

    assert not list(own.folder.glob("*.yaml"))
    everything = b"".join(path.read_bytes() for path in own.folder.iterdir())
    assert not re.search(rb"s3cr3t|mail password|correct horse", everything)
    assert "Harbour notices" in own.run("list").stdout
