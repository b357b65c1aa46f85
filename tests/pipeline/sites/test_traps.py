"""Sites that have no end, and large ones that only look so."""

import random
import uuid
from urllib.parse import urlsplit

import pytest

from tests.support.sites import name_of, policy


class EveryPath(dict):
    def __init__(self, route):
        self._route = route

    def get(self, path, default):
        return super().get(path, self._route if path.startswith("/legal/trap") else default)


def search(target):
    path, query = urlsplit(target)[2:4]
    return [f"{path}?{query}&{name}={value}" for name in ("size", "tint") for value in "abc"]


TRAPS = {
    "search": search,
    "calendar": lambda target: [f"/legal/trap/{int(target[12:16] or 2030) + 1}/may"],
    "filters": lambda target: [f"/legal/trap/{target[12:]}+{tag}" for tag in ("red", "wool", "xl")],
    "numbers": lambda target: [f"/legal/trap/{int('0' + target[12:]) + 1}"],
    "filters as folders": lambda target: [
        f"{target}{tag}/" for tag in ("red", "blue", "wool", "silk", "xl") if tag not in target
    ],
    "many numbers": lambda target: [f"/legal/trap/{target[12:]}{digit}" for digit in range(1, 7)],
    "relative link": lambda target: ["again/"],
}


@pytest.mark.parametrize("trap", TRAPS)
def test_a_trap_keeps_no_page_out(vendor, server, trap):
    server.routes = EveryPath(lambda one: policy(one.target, links=TRAPS[trap](one.target)))
    vendor.watch(max_pages=25)
    vendor.publish("terms", links=["trap/"])
    server["/legal/terms"] = policy("Terms", links=["annex"])
    server["/legal/annex"] = policy("Annex", links=["fees"])
    server["/legal/fees"] = policy("Fees")
    first = vendor.check()
    assert "fees" in first
    assert len(first) <= 25

    server["/legal/fees"] = policy("Fees", links=["refunds"])
    server["/legal/refunds"] = policy("Refunds")
    assert vendor.news() == {"refunds": "page_added"}
    assert "refunds" in vendor.check()


def test_links_with_a_session_are_one_page_each(vendor, server):
    names, tokens = ("terms", "privacy", "refunds"), random.Random(1)

    def page(request):
        token = f"{tokens.getrandbits(64):x}"
        return policy(request.path, links=[f"{name}?v={token}" for name in names])

    server.routes = dict.fromkeys(("/legal/", *(f"/legal/{name}" for name in names)), page)
    assert sorted(url.partition("?")[0] for url in vendor.check()) == ["", *sorted(names)]
    server.requests.clear()
    assert vendor.news() == {}
    assert len([one for one in server.requests if "sitemap" not in one.path]) == 5


def test_documents_that_go_by_an_id_are_all_watched(vendor, server):
    server.routes = EveryPath(lambda one: policy(f"Part {names.index(one.target[7:])}"))
    names = [f"trap/{uuid.UUID(int=number * 7**40)}" for number in range(1, 9)]
    names += [f"trap?id={number}" for number in range(30)]
    server["/legal/"] = policy("Legal", links=names)
    assert vendor.check().keys() == {"", *names}


def test_a_new_post_is_one_change_though_every_page_of_the_list_moves(vendor, server):
    names = [name_of(number) for number in range(7)]
    for count in (6, 7):
        newest_first = names[:count][::-1]
        for part in range((count + 2) // 3):
            posts = newest_first[3 * part :][:3]
            items = "".join(f'<li><a href="/legal/{one}">On {one}</a></li>' for one in posts)
            older = [f"/legal/?paged={part + 1}"] * (3 * part + 3 < count)
            server[f"/part/{part}"] = policy("News", f"<ul>{items}</ul>", links=older)
        server.routes |= {f"/legal/{name}": policy(name) for name in newest_first}
        server["/legal/"] = lambda one: server.routes[f"/part/{one.target[14:] or 0}"]
        found = vendor.news()
    assert found == {names[-1]: "page_added", "?paged=2": "baseline"}
