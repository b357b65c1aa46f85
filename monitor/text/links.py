"""Web addresses written in running text."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote

from monitor.text.sentences import tidy

_HAN = "\u3400-\u9fff"
# Neither spaces, nor any of <>"`\|[], nor the punctuation and symbols from U+2000 on.
_IN_URL = r"[!#-;=?-Z^_a-{}~\xa1-\u167f\u1681-\u1fff]"
# Chinese follows a URL with no space between, so it is part of one only where a segment starts.
URL = re.compile(rf"(?<![A-Za-z])[A-Za-z]{{2,10}}://(?:[/=][{_HAN}]+|{_IN_URL})+")
_BARE_ADDRESS = re.compile(
    r"(?<![a-z0-9.@_+-])(?:[a-z0-9._+-]{1,64}@)?((?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24})(?![a-z0-9])"
    r"(/[!#-&*-;=?-Z_a-z~]*)?",
    re.IGNORECASE | re.ASCII,
)
_TITLE_JOINT = re.compile(r"( (?:[|·•»–—-]|::) | ?｜ ?|[|_])")


def find_urls(text: str) -> list[str]:
    """Addresses with a scheme, each once, less the punctuation that follows them."""
    return list(dict.fromkeys(map(trim_url, URL.findall(text)))) if "://" in text else []


def trim_url(url: str) -> str:
    """Less the punctuation after it, but with the brackets that it opened itself."""
    bare = url.rstrip(".,;:!?'*)")
    closing = len(url) - len(bare) - len(url[len(bare) :].lstrip(")"))
    return bare + ")" * min(closing, bare.count("(") - bare.count(")"))


def bare_addresses(text: str) -> dict[str, str]:
    """What mail and chat programs also turn into links (`example.com/a`), each with its host."""
    return {
        trim_url(match[0]).rstrip("/").lower(): match[1].lower()
        for match in _BARE_ADDRESS.finditer(text)
    }


def page_name(url: str, title: str | None = None) -> str:
    """What tells a page from the others of its site: its title, or else its path."""
    return tidy(title) or unquote("/" + url.partition("://")[2].partition("/")[2])


def own_title(title: str, others: Sequence[str]) -> str:
    """A page's title, less the parts at its ends that many of the site's `others` have too."""
    seen = Counter(part for other in others for part in {*_TITLE_JOINT.split(other)[::2]})
    pieces = _TITLE_JOINT.split(title)
    many = max(len(others) / 4, 2 if others[1:] else 1)
    own = [at for at in range(0, len(pieces), 2) if seen[pieces[at]] < many]
    return "".join(pieces[own[0] : own[-1] + 1]).strip() or title if own else title
