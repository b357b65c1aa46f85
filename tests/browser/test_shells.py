import pytest

from monitor.config.settings import Settings
from monitor.config.subscription import Subscription
from monitor.domain.errors import ContentError
from monitor.pipeline.pages import preview
from tests.support.browser import application


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        ("<div id=root></div>", {}),
        ("<div id=root></div>", {"select": ".price"}),
        ("<div id=other></div>", {}),
        ("<noscript>You need to enable JavaScript to run this app.</noscript><div id=root>", {}),
        ("<nav><a href=/>Home</a></nav><div id='app'>加载中…</div>", {}),
        ("<h1>Harbour</h1><p>正在跳转</p><script>location.replace(next)</script>", {}),
        ("<noscript>This needs JavaScript. Ask us how that is done.</noscript>", {}),
        ("<app-root>Loading...</app-root>", {}),
    ],
)
def test_an_empty_shell_suggests_the_browser(sqlite_installation, server, body, keys):
    server["/"] = application("", body)
    sqlite_installation.configure(subscriptions=[{"name": "app", "url": server.url(), **keys}])
    assert sqlite_installation.check()["app"]["error"].count("browser: true") == 1


def test_a_short_page_that_the_server_drew_is_no_shell(sqlite_installation, server):
    server["/"] = application("", "<div id=root>Closed</div>")
    sqlite_installation.configure(subscriptions=[{"name": "app", "url": server.url()}])
    assert sqlite_installation.check()["app"]["status"] == "baseline"


def test_a_preview_of_a_shell_suggests_the_browser(server):
    server["/"] = application("show('<p>Berth 4 is open.</p>')")
    with pytest.raises(ContentError, match="browser: true"):
        preview(Settings(), Subscription(url=server.url()))
