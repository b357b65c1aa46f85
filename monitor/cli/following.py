"""Research on a terminal: what is being done, the answer as it comes, and its Markdown."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from markdown_it.token import Token
from rich.console import Console
from rich.live import Live
from rich.markdown import Markdown
from rich.spinner import Spinner
from rich.text import Text

from monitor.cli.output import note, printable, say
from monitor.research.events import Events
from monitor.text.links import find_urls
from monitor.text.markdown import parsed, so_far
from monitor.text.messages import translated
from monitor.text.translation import Translator

_NO_WRAPPING = 10_000


def follow(
    events: Events, t: Translator, show: Callable[[dict[str, Any]], None] | None = None
) -> dict[str, Any]:
    """Gives the result. `show` takes each fact or step. What passes is only for a terminal."""
    console, written = Console(stderr=True, quiet=not sys.stderr.isatty()), ""
    spinner = Spinner("line")
    live = Live(
        spinner, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
    )
    with closing(events), live:
        for kind, data in events:
            if kind == "progress":
                spinner.update(text=Text(printable(translated(t, data["message"])) + "…"))
            elif kind == "text":
                written += data["text"]
            passing = _markdown(so_far(written), []) if written and not console.quiet else spinner
            if kind in ("warning", "item", "step"):
                # What lasts is printed above what passes.
                live.update("", refresh=True)
                if kind == "warning":
                    note(translated(t, data["message"]))
                elif show:
                    show(data)
            live.update(passing, refresh=True)
    return data


def say_answer(text: str, method: str) -> None:
    """Quotations stay as they are. A file or a pipe gets neither styles nor wrapped lines."""
    if method == "extract":
        say(text)
    elif sys.stdout.isatty():
        Console().print(_markdown(text, find_urls(text)))
    else:
        plain = io.StringIO()
        console = Console(file=plain, width=_NO_WRAPPING, color_system=None)
        console.print(_markdown(text, find_urls(text)))
        lines = "\n".join(map(str.rstrip, plain.getvalue().splitlines()))
        say(re.sub(r"\n{3,}", "\n\n", lines).strip("\n"))


def _markdown(text: str, links: list[str]) -> Markdown:
    shown = Markdown("", hyperlinks=False, code_theme="ansi_light")
    shown.parsed = parsed(printable(text), links)
    for block in shown.parsed:
        block.children = block.children and list(_with_addresses(block.children))
    return shown


def _with_addresses(tokens: list[Token]) -> Iterator[Token]:
    """A link is written out in the place of its host, unless its words have done that."""
    said, address = "", ""
    for token in tokens:
        if token.tag == "a":
            address = str(token.attrs.get("href", ""))
        elif not address:
            said += token.content
            yield token
        elif not said.rstrip().endswith(address):
            yield Token("text", "", 0, content=f"({address})")
