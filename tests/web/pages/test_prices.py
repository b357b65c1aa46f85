from lxml import html

from tests.support.shop import offer, product


def test_live_prices_come_first_and_compare_shows_those_in_markup(
    sqlite_installation, server, visit
):
    entries = [{"name": "kettle", "url": server.url(), "when": {"below": 5}}]
    sqlite_installation.configure(subscriptions=entries)
    red, blue = (offer(price, name=name, sku=name) for price, name in [(50, "Red"), (60, "Blue")])
    cheaper = blue | {"price": 45}
    for offers in ([red, blue], [red, cheaper], [cheaper, offer(9, name="Lid", sku="Lid")]):
        server["/"] = product(offers)
        sqlite_installation.check()
    reader = visit(subscriptions=entries)

    def texts(path, xpath):
        found = html.fromstring(reader.get(path).text).xpath(xpath)
        return [" ".join(one.text_content().split()) for one in found]

    captions = texts("/subscriptions/1", "//figcaption")
    assert captions == ["Blue $45.00", "Lid $9.00", "Red Ended at $50.00"]
    (shown,) = texts("/subscriptions/1/compare?old=1&new=2", "//*[@id='compared']//p")
    assert "$60.00" in shown and "$45.00 (−25.0%)" in shown
