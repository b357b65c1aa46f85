"""A site's name stands for its pages."""

from tests.research.test_investigate import act, call, outcomes
from tests.support.sites import policy


def test_research_covers_the_pages_of_a_site(sqlite_installation, server, model, monitor):
    installation = sqlite_installation
    said = {
        "refunds": ["The refund period is 30 days."],
        "old": ["The refund period is 90 days."],
        **dict.fromkeys("abcd", ("Ask us about a refund.", "The quiet period starts at night.")),
    }
    server["/legal/"] = policy("Legal", links=said)
    for name, paragraphs in said.items():
        server[f"/legal/{name}"] = policy(f"Part {name[0]}", *paragraphs)
    installation.configure(subscriptions=[{"name": "vendor", "site": server.url("/legal/")}])
    config, refunds = ("--json", "--config", installation.path), server.url("/legal/refunds")
    with installation.runtime():
        assert "checked yet" in monitor("facts", "refund period", "vendor", *config, status=1).err
    installation.lines()
    del server.routes["/legal/old"]
    installation.lines()
    installation.lines()

    (asked,) = monitor("ask", "refund period", "--subscription", "vendor", *config).rows
    cited = {one["url"]: one["title"] for one in asked["references"]}
    assert refunds in cited and cited[server.url("/legal/old")].endswith("(page gone)")

    found = monitor("facts", "refund period", "vendor", server.url("/legal/a"), *config).rows[-1]
    assert [one["url"] for one in found["documents"][:2]] == [refunds, server.url("/legal/a")]
    assert [(one["document_index"], one["extracted_info"]) for one in found["result"]] == [
        (1, "The refund period is 30 days.")
    ]

    installation.configure(llm=model.settings(max_retries=0))
    server.requests.clear()
    model.script(
        act(call("read_page", url="vendor"), call("read_page", url=refunds)),
        {"FinalAnswer": "It is 30 days [1]."},
    )
    (result,) = monitor("investigate", "What is the refund period?", *config).rows
    assert all(one["result"] for one in outcomes(result)) and server.requests == []
    assert result["references"][0]["url"] == refunds
