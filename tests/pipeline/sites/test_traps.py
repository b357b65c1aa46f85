"""Sites that have no end, and large ones that only look so."""

import random
import uuid
from urllib.parse import urlsplit

import pytest

from tests.support.sites import policy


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
    "numbers": lambda target: [f"/legal/trap/{int('0' + target[12:]) + 1}"],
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
