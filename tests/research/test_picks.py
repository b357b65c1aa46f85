import pytest

from monitor.domain.document import Document
from monitor.history.pages import read_document
from monitor.research.ranking import Reading, checked_ranking, quoted_ranking


def article(title, *sections):
    """Each section is "heading: text", or HTML."""
    body = "".join(
        one if one.startswith("<") else "<h2>{}</h2><p>{}</p>".format(*one.rsplit(": ", 1))
        for one in sections
    )
    return f"<title>{title}</title><main><h1>{title}</h1>{body}</main>"


def on_sites(*pages):
    documents = (
        Document(url=f"https://s{site}.example/", body=html.encode(), content_type="text/html")
        for site, html in enumerate(pages)
    )
    return [Reading(read_document(document)) for document in documents]


@pytest.mark.parametrize(
    ("html", "picks", "titles"),
    [
        (
            article(
                "Feed readers",
                "Introduction: We ran Miniflux and FreshRSS for a year.",
                "A Little Context: Feeds are back.",
                "Miniflux – the minimalist: One binary.",
                "<h3>Platforms</h3><ul><li>Linux</li><li>Windows</li></ul>",
                "Selfoss: A light app.",
                "Best for families: FreshRSS: It has accounts, and runs on Linux or Windows.",
                "Upkeep: All of them need some upkeep.",
                "Related posts: More on Nextcloud.",
                "<ul><li>Nextcloud</li></ul>",
            ),
            ["Miniflux", "Selfoss", "FreshRSS"],
            ["Introduction", "A Little Context", "Upkeep", "Related posts", "Nextcloud"],
        ),
        (
            article(
                "The best foods for iron",
                "Anaemia: It is common.",
                "1. Spinach: Cook it.",
                "2. Lentils: A cup will do.",
                "Absorption: Tea hinders absorption.",
            ),
            ["Spinach", "Lentils"],
            ["Anaemia", "Absorption"],
        ),
        (
            article(
                "成都十大必吃美食",
                "写在前面: 来成都就是为了吃。",
                "第一名：担担面: 卤汁酥香。",
                "第二名：钟水饺: 红油甜辣。",
                "交通: 地铁很方便。",
            ),
            ["担担面", "钟水饺"],
            ["写在前面", "交通"],
        ),
        (
            article("科幻书单", "编者按: 给新读者。", "《三体》: 必读。", "《沙丘》: 宏大的史诗。"),
            ["三体", "沙丘"],
            ["编者按"],
        ),
        (
            article("Shore power", "1. Scope: Its scope is wide.", "2. Fines: The fines are high."),
            [],
            ["Scope", "Fines"],
        ),
        (
            article("数据出境办法", "一、出台缘由: 出境频繁。", "二、法律责任: 法律责任很重。"),
            [],
            ["出台缘由", "法律责任"],
        ),
    ],
)
def test_picks_are_ranked_and_section_titles_are_not(html, picks, titles):
    readings = on_sites(html, html)
    quoted = [entry["name"] for entry in quoted_ranking("", readings)]
    assert quoted == (picks or [one.page.title for one in readings])
    claimed = [{"name": f"**{name}**"} for name in (*titles, *picks)]
    assert [entry["name"] for entry in checked_ranking("", claimed, readings)] == picks


def test_aspects_are_not_ranked_beside_names():
    readings = on_sites(
        article(
            "The best vacuums",
            "<h2>Our pick: Eufy 11S</h2><p>Weight: 3 kg</p><p>It is quiet.</p>",
            "Budget pick: The Shark Matrix: We liked the Shark Matrix.",
            "Wi-Fi: Both use Wi-Fi, and have suction and battery life enough.",
        ),
        article("Top things in a vacuum", "1. Suction: Eufy 11S leads.", "2. Battery life: Long."),
        article("My year", "<p>A Shark Matrix with Wi-Fi and good suction.</p>"),
    )
    assert [one["name"] for one in quoted_ranking("vacuums", readings)] == [
        "Eufy 11S",
        "The Shark Matrix",
    ]
    claimed = [{"name": "Suction"}, {"name": "Eufy 11S (slim)", "reason": "It costs $9."}]
    [entry] = checked_ranking("vacuums", claimed, readings)
    assert (entry["name"], entry["reason"]) == ("Eufy 11S (slim)", "It is quiet.")
