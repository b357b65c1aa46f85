import pytest

from tests.support.sites import policy


class Vendor:
    """A site under /legal/, and an installation that watches it."""

    def __init__(self, installation, server):
        self.installation = installation
        self.server = server
        self.watch()

    def watch(self, **keys):
        entry = {"name": "vendor", "site": self.server.url("/legal/"), **keys}
        self.installation.configure(subscriptions=[entry])

    def publish(self, *names, **more):
        """A page for each name, and the first page, which links to them."""
        self.server["/legal/"] = policy("Legal", links=[*names, *more.get("links", ())])
        for name in names:
            self.server[f"/legal/{name}"] = policy(name)

    def check(self, **options):
        """Each page's status or notice, by its address within the site."""
        self.lines = self.installation.lines(**options)
        site = self.server.url("/legal/")
        found = {
            line["url"].removeprefix(site): (*line["notices"], line["status"])[0]
            for line in self.lines
        }
        assert len(found) == len(self.lines)
        return found

    def news(self, **options):
        quiet = ("unchanged", "noise")
        return {page: said for page, said in self.check(**options).items() if said not in quiet}

    @property
    def state(self):
        return self.installation.state("vendor")


@pytest.fixture
def vendor(sqlite_installation, server):
    return Vendor(sqlite_installation, server)


@pytest.fixture
def vendor_on_each_database(installation, server):
    return Vendor(installation, server)
