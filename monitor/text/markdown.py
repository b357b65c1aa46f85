"""What a model writes is Markdown. It may style its text, but brings no HTML, image or own link."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_UNSEEN, _LONGEST_ADDRESS = "\u200b", 300
_WRAPPED = re.compile(r"\A```(?:markdown|md)\n(.*?)(?:```\s*)?\Z", re.DOTALL)
_TIMES = re.compile(r"(?<=[A-Za-z0-9])\*(?=[A-Za-z0-9])")
# A table's cell has no other way to break a line.
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
# CommonMark finds no bold in 降至**$149**, as it expects spaces between words.
_BOLD = re.compile(r"(?<!\*)\*\*(?=\S)([^*\n]+)(?<=\S)\*\*(?!\*)")
# Its other half is still to come, or was in a sentence that was left out.
_HALF_BOLD = re.compile(r"(?<![*\w])\*\*(?!\*)|(?<!\*)\*\*(?![*\w])", re.ASCII)
_LINKED_CITATION = re.compile(r"(\[\d{1,3}\])(?:\(https?://[^\s)]*\)|(?=[(:]))")
_LONE_ROW = re.compile(r"^((?!\|).*\n|\A)\|.*\n?\Z", re.MULTILINE)
_CITATION = re.compile(r"(\[\d{1,3}\])")


@cache
def _parser() -> MarkdownIt:
    # An entity could spell what the checks on figures and addresses did not see.
    parser = MarkdownIt("js-default").disable("entity")
    # Every link is parsed as one, so that its words can stay when its address may not.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.inline.ruler.before("emphasis", "literal", _literal)
    return parser


def _literal(state: StateInline, silent: bool) -> bool:
    """Emphasis would change 2*3*4, or an address with /__init__.py."""
    word = state.src[max(state.pos - _LONGEST_ADDRESS, 0) : state.pos].rpartition(" ")[2]
    is_in_address = state.src[state.pos] == "_" and "://" in word
    if not (is_in_address or _TIMES.match(state.src, state.pos)):
        return False
    state.pending += "" if silent else state.src[state.pos]
    state.pos += 1
    return True


def parsed(text: str, links: Collection[str] = ()) -> list[Token]:
    """Only `links` stay links. All headings have one size, which fits beneath a page's own."""
    text = _LINKED_CITATION.sub(rf"\1{_UNSEEN}", _WRAPPED.sub(r"\1", text))
    text = _BOLD.sub(rf"**{_UNSEEN}\1{_UNSEEN}**", text)
    allowed = {_parser().normalizeLink(url) for url in links}
    tokens = [token for token in _parser().parse(text) if token.type != "hr"]
    for token in tokens:
        token.content = token.content.replace(_UNSEEN, "")
        token.children = token.children and list(_inline(token.children, allowed))
        if token.type.startswith("heading"):
            token.tag = "h3"
    return tokens


def so_far(text: str) -> str:
    """Of a reply that is still coming: a table's first row is none until the second is there."""
    return _LONE_ROW.sub(r"\1", text)


def as_html(text: str, links: Collection[str] = (), cited: Collection[int] = ()) -> str:
    """A citation among `cited` leads to `#source-N`."""
    tokens = parsed(text, links)
    for token in tokens:
        # The pages' security policy allows no styles in attributes.
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).replace("text-align:", "to-")
        token.children = token.children and list(_with_citations(token.children, cited))
    return str(_parser().renderer.render(tokens, _parser().options, {}))


def as_line(text: str) -> str:
    """The words alone, for a name or a sentence."""
    blocks = (
        "".join(
            " " if one.type == "hardbreak" else one.content for one in token.children or [token]
        )
        for token in parsed(text)
    )
    return " ".join(" ".join(blocks).split())


def _inline(tokens: list[Token], allowed: set[str]) -> Iterator[Token]:
    address = ""
    for token in tokens:
        token.content = token.content.replace(_UNSEEN, "")
        if token.type == "link_open":
            address = str(token.attrs["href"])
        elif token.type == "link_close":
            yield from _link(address) if address in allowed else ()
        elif token.type in ("text", "image"):
            for at, line in enumerate(_BREAK.split(_HALF_BOLD.sub("", token.content))):
                yield from [Token("hardbreak", "br", 0)] * bool(at)
                yield _text(line)
        else:
            yield Token("hardbreak", "br", 0) if token.type == "softbreak" else token


def _link(address: str) -> list[Token]:
    """It follows its words and shows its own host, so that they cannot pass for another."""
    shown = {"class": "out", "target": "_blank", "rel": "noopener noreferrer"}
    opening = Token("link_open", "a", 1, {"href": address, **shown})
    host = _text(urlsplit(address).hostname or address)
    return [_text(" "), opening, host, Token("link_close", "a", -1)]


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)


def _with_citations(tokens: list[Token], cited: Collection[int]) -> Iterator[Token]:
    in_link = False
    for token in tokens:
        in_link ^= token.tag == "a"
        if token.type != "text" or in_link:
            yield token
            continue
        for piece in _CITATION.split(token.content):
            text = _text(piece)
            if _CITATION.fullmatch(piece) and (number := int(piece[1:-1])) in cited:
                opening = Token("link_open", "a", 1, {"href": f"#source-{number}"})
                yield from (opening, text, Token("link_close", "a", -1))
            else:
                yield text
