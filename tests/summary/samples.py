from itertools import islice, product

from monitor.domain.changes import ChangeUnit

PAGE = "https://example.com/page"
PRICE = ChangeUnit("changed", "Month mooring | $199", "Month mooring | $149", heading="Prices")


def item(title, url, teaser=""):
    text = " | ".join(filter(None, [title, teaser]))
    return ChangeUnit("added", new=text, urls=(url,), title=title, form="item")


def edit(text, old, new, heading=None, **place):
    return ChangeUnit("changed", text, text.replace(old, new), heading=heading, **place)


BERTH = item("Harbour opens shore power berth", "https://example.com/berth")
FERRY = item("Ferry operator orders vessels", "https://example.com/ferry")


def names(count):
    """Distinct words without digits: Kbbb, Kbbc, and so on."""
    return ["K" + "".join(letters) for letters in islice(product("bcfhjklmnp", repeat=4), count)]


def notices(count, filler=4):
    """A listing's new items."""
    padding = " ".join(["The harbour office asks all owners to read it."] * filler)
    return [item(f"Pier {name} is shut", f"{PAGE}/{name}", padding) for name in names(count)]


def clauses(count):
    """New paragraphs of a document."""
    rest = "is shut to owners who have not paid the mooring fee" + ", nor asked the office" * 8
    return [ChangeUnit("added", new=f"Pier {name} {rest}.") for name in names(count)]


def covered(summary):
    return sorted({unit for source in summary.sources for unit in source.units})


def quoted(summary):
    quotes = (one for one in summary.sources if one.extracted and one.kind != "rest")
    return sorted(unit for source in quotes for unit in source.units)
