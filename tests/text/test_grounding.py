import pytest

from monitor.text.grounding import Evidence
from monitor.text.links import find_urls


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("融资2360万美元", "raised $23.6 million"),
        ("融资2360万美元", "raised USD 23,600,000"),
        ("raised $23.6M", "融资2360万美元"),
        ("总额1亿2000万元", "120 million yuan"),
        ("raised $1.2 billion", "融资12亿美元"),
        ("23,612,345 users", "23.6 million users"),
        ("5 to 10 million", "500万至1000万"),
        ("1.234,50 €", "€1,234.50"),
        ("1 200 kg", "1,200 kg"),
        ("$149.00", "$149"),
        ("Price in dollars | 149", "$149"),
        ("１４天", "14 days"),
        ("三十日内", "within 30 days"),
        ("within thirty days", "30天内"),
        ("within 30 days", "三十天内"),
        ("one hundred and twenty berths", "120 berths"),
        ("百分之十五", "15%"),
        ("共30，14人", "14 people"),
        ("2026年3月5日", "on March 5, 2026"),
        ("2026-03-05", "5 March 2026"),
        ("am 5. März 2026", "2026年3月5日"),
        ("03/05/2026", "May 3"),
        ("Sept. 3rd", "in September"),
        ("周一开放", "opens on Monday"),
        ("closes at 15:00", "closes at 3 pm"),
        ("closes at 3 pm", "15:00关闭"),
        ("Version 2.4.1", "2.4.1 is out."),
        ("2 weeks", "14 days"),
        ("1.5 hours", "90分钟"),
        ("半年", "six months"),
        ("两年", "24 months"),
        ("a week", "7天"),
        ("5公里", "5,000 m"),
        ("$0.50", "50 cents"),
        ("八五折", "15% off"),
        ("三成用户", "30% of users"),
        ("1万5千", "15,000"),
        ("一万五", "15,000"),
        ("half a million users", "50万用户"),
        ("12–14 June", "6月12日至14日"),
        ("June 12-14, 2026", "until 14 June 2026"),
        ("6月12日至14日", "from June 12 to June 14"),
        ("fees", "One of the fees may rise. 十分重要，万一有变，第三方"),
        ("see https://www.example.com/a/", "See https://www.example.com/a, on example.com."),
    ],
)
def test_an_honest_restatement_is_supported(source, claim):
    assert Evidence(source).unsupported(claim) == []


@pytest.mark.parametrize(
    ("source", "claim", "fault"),
    [
        ("融资2360万美元", "raised $236 million", "$236 million"),
        ("融资2360万美元", "raised $2360", "$2360"),
        ("融资2360万元", "raised $23.6 million", "$23.6 million"),
        ("raised $5", "raised $5M", "$5m"),
        ("1.4 million users", "1 million users", "1 million"),
        ("$199 → $149", "now $14", "$14"),
        ("$199 → $149", "$50 less", "$50"),
        ("$149", "€149", "€149"),
        ("25 berths", "25% more", "25%"),
        ("14 days", "14 months", "14 months"),
        ("14 days", "ninety days", "ninety days"),
        ("14天", "九十天", "九十天"),
        ("2 weeks", "14 berths", "14"),
        ("2 weeks", "15 days", "15 days"),
        ("5 GB", "5 TB", "5 tb"),
        ("5 km", "5 kg", "5 kg"),
        ("149 users", "149k users", "149k"),
        ("at 3 pm", "at 3 am", "3 am"),
        ("八折", "30% off", "30%"),
        ("价格上涨", "价格上涨三成", "30%"),
        ("fees rise", "by a million dollars", "1 million dollars"),
        ("12–14 June", "June 15", "June 15"),
        ("March 5 and April 9", "April 5", "April 5"),
        ("March 5, 2026", "March 5, 2027", "March 5, 2027"),
        ("2026年3月5日", "5月3日", "5月3日"),
        ("opens in June", "opens in July", "July"),
        ("opens on Monday", "opens on Friday", "friday"),
        ("Version 2.4.1", "Version 2.4.2", "2.4.2"),
        ("https://example.com/77", "77 berths", "77"),
        ("https://example.com/a", "[here](https://example.com/ab)", "https://example.com/ab"),
        ("https://example.com/a", "go to example.co", "example.co"),
        ("https://example.com/a", "请访问example.com/login了解", "example.com/login"),
        ("Write to us", "write to help@example.net", "help@example.net"),
    ],
)
def test_an_invention_is_named(source, claim, fault):
    assert Evidence(source).unsupported(claim) == [fault]


def test_a_footnote_mark_is_no_digit_of_the_price():
    evidence = Evidence("Now $10¹ a month")
    assert (evidence.unsupported("$10"), evidence.unsupported("$101")) == ([], ["$101"])


def test_a_claim_may_count_the_things_it_speaks_of():
    assert Evidence("a, b, c").unsupported("3 new reports", [3]) == []
    assert Evidence("a, b, c").unsupported("ready in 3 days", [3]) == ["3 days"]


def test_background_supports_numbers_but_not_links():
    evidence = Evidence("Berth opens", background="It cost $4 million: https://example.net/x")
    assert evidence.unsupported("$4 million https://example.net/x") == ["https://example.net/x"]


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("(see https://example.com/a).", "https://example.com/a"),
        ("https://example.com/Port_(city), too", "https://example.com/Port_(city)"),
        ("详见https://example.com/a了解。", "https://example.com/a"),
        ("详见https://example.com/wiki/港口。", "https://example.com/wiki/港口"),
        ("'https://example.com/?a=1&b=2'", "https://example.com/?a=1&b=2"),
    ],
)
def test_a_url_ends_where_a_reader_would_end_it(text, url):
    assert find_urls(text) == [url]
