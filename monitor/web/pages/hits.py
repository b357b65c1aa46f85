"""Filters that mark what the page's `search` finds. A page without one gets its text as it is."""

from collections.abc import Iterable, Sequence

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from monitor.text.query import Span
from monitor.web.pages.redline import Run


@pass_context
def hits(context: Context, text: str) -> str:
    search = context.get("search")
    return _marked(text, search.spans(text)) if search and text else text


@pass_context
def hits_in_runs(context: Context, runs: Sequence[Run]) -> dict[int, Markup]:
    """The runs that have any, by position. An edit may begin or end in the middle of a hit."""
    search = context.get("search")
    found: dict[int, list[Span]] = {}
    for other_side in ("added", "removed") if search else ():
        side = {at: text for at, (mark, text) in enumerate(runs) if mark != other_side}
        spans, offset = search.spans("".join(side.values())), 0
        for at, text in side.items():
            for start, end in spans:
                if start < offset + len(text) and end > offset:
                    found.setdefault(at, []).append((max(start - offset, 0), end - offset))
            offset += len(text)
    return {at: _marked(runs[at][1], sorted(spans)) for at, spans in found.items()}


def _marked(text: str, spans: Iterable[Span]) -> Markup:
    parts, done = [], 0
    for start, end in spans:
        if hit := text[max(start, done) : end]:
            parts += [text[done:start], Markup("<mark>{}</mark>").format(hit)]
            done = end
    return Markup().join([*parts, text[done:]])
