"""What a model writes is Markdown. It may style its text, but brings no HTML, image or own link."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

_UNSEEN = "\u200b"
# CommonMark finds no bold in 降至**$149**, as it expects spaces between words.
_BOLD = re.compile(r"(?<!\*)\*\*(?=\S)([^*\n]+)(?<=\S)\*\*(?!\*)")
# Its other half is still to come, or was in a sentence that was left out.
_HALF_BOLD = re.compile(r"(?<![*\w])\*\*(?!\*)|(?<!\*)\*\*(?![*\w])", re.ASCII)
_LINKED_CITATION = re.compile(r"(\[\d{1,3}\])(?:\(https?://[^\s)]*\)|(?=[(:]))")
_LONE_ROW = re.compile(r"^((?!\|).*\n|\A)\|.*\n?\Z", re.MULTILINE)
_CITATION = re.compile(r"(\[\d{1,3}\])")


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default")
    # Every link is parsed as one, so that its words can stay when its address may not.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return parser


def parsed(text: str, links: Collection[str] = ()) -> list[Token]:
    """Only `links` stay links. All headings have one size, which fits beneath a page's own."""
    text = _BOLD.sub(rf"**{_UNSEEN}\1{_UNSEEN}**", _LINKED_CITATION.sub(rf"\1{_UNSEEN}", text))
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
    is_allowed = False
    for token in tokens:
        token.content = token.content.replace(_UNSEEN, "")
        if token.type == "link_open":
            is_allowed = token.attrs["href"] in allowed
            token.attrs |= {"class": "out", "target": "_blank", "rel": "noopener noreferrer"}
        if token.type in ("text", "image"):
            yield Token("text", "", 0, content=_HALF_BOLD.sub("", token.content))
        elif token.type == "softbreak":
            yield Token("hardbreak", "br", 0)
        elif is_allowed or token.tag != "a":
            yield token


def _with_citations(tokens: list[Token], cited: Collection[int]) -> Iterator[Token]:
    in_link = False
    for token in tokens:
        in_link ^= token.tag == "a"
        if token.type != "text" or in_link:
            yield token
            continue
        for piece in _CITATION.split(token.content):
            text = Token("text", "", 0, content=piece)
            if _CITATION.fullmatch(piece) and (number := int(piece[1:-1])) in cited:
                opening = Token("link_open", "a", 1, {"href": f"#source-{number}"})
                yield from (opening, text, Token("link_close", "a", -1))
            else:
                yield text
