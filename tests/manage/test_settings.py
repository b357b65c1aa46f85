"""Channels, the mail server and the model that are kept in the database."""

import pytest
import yaml

from monitor.config.loader import load_settings
from monitor.domain.errors import (
    ConfigError,
    ConflictError,
    DeliveryError,
    InvalidEntryError,
    MonitorError,
)
from monitor.manage import settings, subscribe
from monitor.manage.channels import send_test_message
from monitor.manage.export import export
from monitor.manage.settings import Edit
from monitor.pipeline.sync.file import follow_file
from monitor.runtime.config_file import ConfigFile
from monitor.runtime.runtime import open_runtime
from tests.support.http import Reply
from tests.support.installation import page
from tests.support.mail import MailServer
from tests.support.model import ScriptedModel

PRIVATE = {"per_host_delay": "0s", "allow_private": True}


def save(own, section, channel_id=None, **given):
    with own.runtime() as runtime:
        return settings.save(runtime, Edit(section, given, channel_id))


def refused(own, section, channel_id=None, **given):
    with pytest.raises(InvalidEntryError) as caught:
        save(own, section, channel_id, **given)
    return dict(caught.value.problems)


@pytest.fixture
def own(sqlite_installation):
    sqlite_installation.configure(fetch=PRIVATE)
    return sqlite_installation


def test_a_channel_that_is_renamed_and_mended_at_once_keeps_what_it_is_owed(installation, server):
    installation.configure(fetch=PRIVATE)
    server["/old"], server["/new"] = Reply("down", 503), "ok"
    channel_id = save(installation, "channel", name="ops", type="webhook", url=server.url("/old"))
    with installation.runtime() as runtime:
        subscribe.create(runtime, {"name": "fees", "url": server.url(), "notify": "ops"})
    for price in (199, 149):
        server["/"] = page(f"Month mooring costs ${price}.")
        installation.check()

    assert (
        save(installation, "channel", channel_id, name="pager", url=server.url("/new"))
        == channel_id
    )
    server["/"] = page("Month mooring costs $99.")
    installation.check()

    sent = [one.json()["data"]["changes"][0]["new"][-4:] for one in server.received("/new")]
    assert sent == ["149.", "$99."]


def test_a_secret_must_be_entered_again_for_another_server(own, start_server):
    first, second = start_server(), start_server()
    hook = {"type": "webhook", "url": first.url("/a"), "headers": {"X-Key": "k3y"}}
    channel_id = save(own, "channel", name="ops", **hook)
    save(own, "smtp", host="127.0.0.1", port=first.port, username="ada", password="pw")
    save(own, "llm", base_url=first.url("/v1"), model="m", api_key="sk-1")

    assert list(refused(own, "channel", channel_id, url=second.url("/a"))) == ["headers"]
    assert list(refused(own, "smtp", port=second.port)) == ["password"]
    assert list(refused(own, "smtp", security="none")) == ["password"]
    assert list(refused(own, "llm", base_url=second.url("/v1"))) == ["api_key"]
    assert list(refused(own, "llm", base_url=None, preset="openai")) == ["api_key"]

    save(own, "channel", channel_id, url=first.url("/b"))
    save(own, "llm", model="larger")
    with own.runtime() as runtime:
        assert runtime.settings.channels["ops"].headers == {"X-Key": "k3y"}
        assert (runtime.settings.llm.model, runtime.settings.llm.api_key) == ("larger", "sk-1")


def test_nothing_is_taken_from_the_environment(own, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-operator")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-of-the-operator")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gate: operator\nAuthorization: operator")
    model, server["/hook"] = ScriptedModel(server, lambda call: {"ok": True}), "ok"
    save(own, "llm", preset="openai", base_url=model.base_url, api_key="${OPENAI_API_KEY}")
    headers = {"X-Key": "${OPENAI_API_KEY}"}
    save(own, "channel", name="ops", type="webhook", url=server.url("/hook"), headers=headers)
    with own.runtime() as runtime:
        settings.try_model(runtime, runtime.settings)
        send_test_message(runtime.settings, "ops", own.clock)

    assert model.calls[0].headers["authorization"] == "Bearer ${OPENAI_API_KEY}"
    assert "operator" not in str(model.calls[0].headers)
    assert server.received("/hook")[0].headers["x-key"] == "${OPENAI_API_KEY}"
    assert refused(own, "llm", api_key=None) == {"api_key": "is required"}


def test_every_kind_of_connection_passes_the_guard(own, server):
    """They are saved while private addresses are allowed, as if a name had pointed elsewhere."""
    model = ScriptedModel(server)
    channels = {
        **{kind: {"url": server.url("/hook")} for kind in ("webhook", "slack", "discord")},
        **{kind: {"url": server.url("/hook")} for kind in ("feishu", "dingtalk", "wecom")},
        "telegram": {"url": server.url(), "token": "1:a", "chat_id": "1"},
        "email": {"to": "ada@example.test"},
    }
    with MailServer() as mail:
        save(own, "smtp", **mail.settings)
        save(own, "llm", **model.settings())
        for kind, keys in channels.items():
            save(own, "channel", name=kind, type=kind, **keys)
        for scheme in ("json", "post", "rsyslog"):
            url = f"{scheme}://127.0.0.1:{server.port}"
            save(own, "channel", name=scheme, type="apprise", url=url)
        own.configure(fetch={})
        with own.runtime() as runtime:
            for name in runtime.settings.channels:
                with pytest.raises(DeliveryError, match="serve --allow-private"):
                    send_test_message(runtime.settings, name, own.clock)
            with pytest.raises(MonitorError, match="serve --allow-private"):
                settings.try_model(runtime, runtime.settings)
        assert (mail.mails, model.calls, server.requests) == ([], [], [])

    assert "serve --allow-private" in refused(own, "smtp", host="localhost")["host"]
    assert "url" in refused(own, "channel", name="a", type="slack", url=server.url())
    assert "url" in refused(own, "channel", name="a", type="apprise", url="json://a?Template=/x")


def test_the_guard_lets_a_public_model_and_apprise_through(own, server, monkeypatch):
    for module in ("fetch.addresses", "notify.apprise_guard"):
        monkeypatch.setattr(f"monitor.{module}.is_public", lambda address: address == "127.0.0.1")
    model, host = ScriptedModel(server, lambda call: {"ok": True}), f"localhost:{server.port}"
    server["/hook"] = "ok"
    save(own, "llm", **model.settings(base_url=f"http://{host}/v1"))
    save(own, "channel", name="ops", type="apprise", url=f"json://{host}/hook")
    own.configure(fetch={})
    with own.runtime() as runtime:
        settings.try_model(runtime, runtime.settings)
        send_test_message(runtime.settings, "ops", own.clock)
    assert model.calls[0].headers["host"] == host
    assert len(server.received("/hook")) == 1


def test_apprise_gives_the_cause_though_libraries_are_silenced(own, server, caplog):
    caplog.set_level("ERROR")
    url = f"\u200bjson://127.0.0.1:{server.port}/gone\u200b\n"
    save(own, "channel", name="ops", type="apprise", url=url)
    with own.runtime() as runtime, pytest.raises(DeliveryError, match="404"):
        send_test_message(runtime.settings, "ops", own.clock)
    assert server.received("/gone")


def test_with_the_key_lost_messages_wait_until_it_is_back(own, server):
    server["/hook"] = "ok"
    channel_id = save(own, "channel", name="ops", type="slack", url=server.url("/hook"))
    save(own, "llm", **ScriptedModel(server).settings())
    own.configure(subscriptions=[server.url()])
    key = (own.folder / "monitor.key").rename(own.folder / "elsewhere")
    for price in (199, 149):
        server["/"] = page(f"Month mooring costs ${price}.")
        (line,) = own.lines()

    assert "the key is missing" in line["summary"]["error_message"]
    assert "the key is missing" in own.deliveries("pending")[0].error
    assert list(refused(own, "channel", channel_id, digest="08:00")) == ["url"]
    key.rename(own.folder / "monitor.key")
    own.clock.advance(minutes=1)
    own.check()
    assert b"149" in server.received("/hook")[0].body


def test_the_file_decides_what_it_sets(own, server):
    for name in ("same", "other"):
        save(own, "channel", name=name, type="slack", url=server.url(f"/{name}"))
    save(own, "general", language="zh")
    save(own, "smtp", host="stored.test")
    with own.runtime() as runtime:
        subscribe.create(runtime, {"name": "fees", "url": server.url(), "notify": ["other"]})
    in_file = {"type": "slack", "url": server.url("/same")}
    own.configure(channels={"same": in_file, "other": in_file}, smtp={"host": "file.test"})
    with own.runtime():
        pass

    with own.runtime() as runtime:
        found = settings.list_channels(runtime)
        assert [(one.name, one.is_in_file) for one in found] == [
            ("same", True),
            ("other", True),
            ("other (2)", False),
        ]
        assert runtime.catalog.entries["fees"].subscription.notify == ("other (2)",)
        assert (runtime.settings.smtp.host, runtime.settings.language) == ("file.test", "zh")
    for section, channel_id in (("smtp", None), ("channel", found[0].id)):
        with pytest.raises(ConflictError, match="in the configuration file"):
            save(own, section, channel_id, port=25)
    assert list(refused(own, "general", timezone="Asia/Shanghai")) == ["timezone"]


def test_a_channel_whose_name_the_file_takes_keeps_what_it_is_owed(installation, server):
    own, hook = installation, {"type": "webhook", "digest": "08:00"}
    own.configure(fetch=PRIVATE, subscriptions=[server.url()])
    server["/mine"] = server["/theirs"] = "ok"
    save(own, "channel", name="ops", url=server.url("/mine"), **hook)
    for price in (199, 149):
        server["/"] = page(f"Month mooring costs ${price}.")
        own.check()
    with own.runtime() as runtime, runtime.database.write() as tx:
        tx.channels.set_opted_out("ops", "ada@example.test", True)

    own.configure(channels={"ops": hook | {"url": server.url("/theirs")}})
    own.clock.advance(days=1)
    own.check()

    assert (len(server.received("/mine")), server.received("/theirs")) == (1, [])
    with own.runtime() as runtime, runtime.database.read() as tx:
        assert tx.channels.opted_out("ops (2)") == {"ada@example.test"}


def test_an_export_has_every_channel_and_loads_once_its_secrets_are_given(own, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cr3t-0")
    hook = {"type": "webhook", "url": "https://a.test/s3cr3t-1"}
    own.configure(channels={"filed": hook | {"headers": {"Authorization": "Bearer ${TOKEN}"}}})
    save(own, "smtp", host="mail.test", username="ada", password="s3cr3t-2")
    save(own, "channel", name="早报", type="email", to="a@a.test", digest="08:00", send_empty=True)
    template = '{"api_key": "s3cr3t-3", "text": "{{ text }}"}'
    save(own, "channel", name="ops", **hook, headers={"X-Key": "s3cr3t-4"}, template=template)
    with own.runtime() as runtime:
        exported = export(runtime)
        assert "s3cr3t" not in exported.text + str(settings.list_channels(runtime))

    assert yaml.safe_load(exported.text)["channels"]["filed"] == {
        "type": "webhook",
        "url": "${MONITOR_FILED_URL}",
        "headers": {"Authorization": "Bearer ${TOKEN}"},
    }
    for name in exported.variables:
        monkeypatch.setenv(name, "https://a.test/")
    own.path.write_text(exported.text, "utf-8")
    loaded = load_settings(own.path)
    assert (list(loaded.channels), loaded.smtp.host) == (["filed", "早报", "ops"], "mail.test")
    assert loaded.channels["早报"].send_empty
    assert list(loaded.channels["ops"].headers) == ["X-Key"]


def test_a_file_that_has_gone_is_missed(own):
    def start(**options):
        with open_runtime(ConfigFile(own.path, is_optional=True).load(), own.clock) as runtime:
            follow_file(runtime, **options)

    own.configure(web={"password": "only this"})
    start()
    own.without_file()
    with pytest.raises(ConfigError, match="was run with a configuration file"):
        start()
    start(take_over=True)
    start()
