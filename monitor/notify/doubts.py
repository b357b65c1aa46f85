"""The digest's closing section: what was set aside on a guess."""

import shlex
from urllib.parse import urlencode

from monitor.domain.events import DigestReady, Doubt
from monitor.domain.spots import MOST_PAGES, Example, pages_with
from monitor.notify.briefs import name_of
from monitor.notify.report import Link, Row, Section
from monitor.notify.text import links_of, one_line, short
from monitor.text.links import page_name
from monitor.text.reasons import in_words
from monitor.text.sentences import clip_to_difference
from monitor.text.translation import Translator

_SPOTS, _LINES, _LETTERS, _HEADING = 8, 80, 110, 60
_COMMAND = "monitor history --doubtful"


def doubts_section(digest: DigestReady, public_url: str | None, t: Translator) -> Section:
    # Words may be news, so beyond the first spots only figures are left to be counted.
    shown = [
        doubt
        for number, doubt in enumerate(digest.doubts)
        if number < _SPOTS or not doubt.examples[0].only_figures
    ]
    sizes = [len(_worth_quoting(doubt)) for doubt in shown]
    share = max(n for n in range(_LINES) if sum(min(n, size) for size in sizes) <= _LINES)
    rows = [_row(doubt, share, public_url, t) for doubt in shown]
    if more := digest.doubt_count - len(shown):
        text = t.ngettext("{n} more spot", "{n} more spots", n=more)
        links = (Link(t.gettext("Review"), f"{public_url}/doubts"),) if public_url else ()
        rows.append(Row("note", text, links=links, command="" if links else _COMMAND))
    if rows:
        rows.insert(
            0, Row("note", t.gettext("These were set aside on a guess, so no alert was sent."))
        )
    return Section(t.gettext("Possibly noise"), tuple(rows), "quiet")


def doubt_url(public_url: str | None, doubt: Doubt) -> str | None:
    query = urlencode({"subscription": doubt.subscription_id, "spot": doubt.spot})
    return public_url and f"{public_url.rstrip('/')}/doubts?{query}"


def on_pages(n: int, t: Translator) -> str:
    if n == MOST_PAGES:
        return t.gettext("on {n:,} or more pages", n=n)
    return t.ngettext("on {n:,} page", "on {n:,} pages", n=n)


def _worth_quoting(doubt: Doubt) -> list[Example]:
    """One item stands for all on which a figure moved."""
    figures = [one for one in doubt.examples if one.only_figures]
    return [one for one in doubt.examples if one not in figures[1:]]


def _row(doubt: Doubt, most_lines: int, public_url: str | None, t: Translator) -> Row:
    first = doubt.examples[0].difference
    examples = _worth_quoting(doubt)[:most_lines]
    quotes = [_quote(one, t, with_old=one.only_figures or len(examples) == 1) for one in examples]
    more = doubt.example_count - len(examples)
    if more:
        quotes[-1] = t.gettext("{text} (+{n} more)", text=quotes[-1], n=more)
    facts = [short(first.heading or "", _HEADING), in_words(t, first.reason)]
    if (pages := pages_with(doubt.examples)) > 1:
        facts.append(on_pages(pages, t))
    elif doubt.moves > 1:
        facts.append(t.ngettext("changed {n:,} time", "changed {n:,} times", n=doubt.moves))
    url, name = doubt_url(public_url, doubt), name_of(doubt.source)
    if pages == 1:
        name += f" › {short(page_name(doubt.examples[0].page_url or ''), _HEADING)}"
    page = links_of([*first.urls, doubt.examples[0].page_url or doubt.source.url])[:1]
    return Row(
        "point",
        " · ".join(filter(None, facts)),
        name,
        links=(*page, Link(t.gettext("Review"), url)) if url else page,
        command=f"{_COMMAND} {shlex.quote(one_line(doubt.source.name))}"
        if more and not url
        else "",
        quotes=tuple(quotes),
    )


def _quote(example: Example, t: Translator, *, with_old: bool) -> str:
    old, new = example.difference.old, example.difference.new
    old, new = clip_to_difference(old and one_line(old), new and one_line(new), _LETTERS)
    if old and new:
        return f"{old} → {new}" if with_old and old != new else new
    return t.gettext("Added: {text}", text=new) if new else t.gettext("Removed: {text}", text=old)
