import pytest

from monitor.history.log import history
from monitor.history.timeline import timeline
from tests.history.test_archive import browsing, version
from tests.support.sites import pdf, policy


@pytest.mark.parametrize("filters", [{}, {"only": ["added", "changed"]}], ids=["told", "untold"])
def test_the_archive_of_a_site_knows_each_page_and_when_it_was_gone(vendor, server, clock, filters):
    vendor.watch(every="1d", **filters)
    vendor.publish("terms", links=["fees.pdf"])
    server["/legal/fees.pdf"] = pdf("Mooring costs 199 euros.").encode()
    # From 5 January. The second 404 makes the page gone.
    for terms in (policy("terms"), None, None, None, policy("terms", "Fees are due at once.")):
        server.routes.pop("/legal/terms", None)
        if terms:
            server["/legal/terms"] = terms
        vendor.check()
        clock.advance(days=1)

    with browsing(vendor.installation) as client:
        first, failing, gone, back = (
            version(client, f"2026-01-0{day}", url="terms/#top") for day in (5, 6, 8, 9)
        )
        assert [one["uncertain"] for one in (first, failing, back)] == [False, True, False]
        assert gone.startswith("The page was gone then. That was recorded on 7 Jan 2026")
        assert "due at once" in back["text"] and "due at once" not in first["text"]
        assert "199 euros" in version(client, "now", url=server.url("/legal/fees.pdf"))["text"]
        assert "did you mean" in version(client, "now", url="term")

        assert "Gone by then" in client.get("/subscriptions/1/archive?at=2026-01-08").text
        compared = client.get("/subscriptions/1/compare?old_at=2026-01-05").text
        assert "/legal/terms" in compared and "fees.pdf" not in compared
        for path in ("/subscriptions/1", "/subscriptions/1/versions"):
            assert ">/legal/terms</span>" in client.get(path).text
    with vendor.installation.runtime() as runtime:
        latest = history(runtime, "vendor", 1)[0].result
    assert (latest.url, latest.is_page) == (server.url("/legal/terms"), True)


def test_the_same_edit_on_many_pages_is_one_line_of_the_timeline(vendor, server):
    names = ("terms", "privacy", "refunds")
    vendor.publish(*names)
    for days in (30, 10):
        for name in names:
            server[f"/legal/{name}"] = policy(name, f"Fees are due in {days} days.")
        vendor.check()
    with vendor.installation.runtime() as runtime:
        lines = [timeline(runtime, 1, noise=noise).moments for noise in (False, True)]
    assert [sum(bool(line.change) for line in shown) for shown in lines] == [1, 3]
