"""Suggestions for a mistyped word."""

from collections.abc import Iterable

from monitor.config.tokens import masked
from monitor.domain.errors import UsageError


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """`; did you mean X?` to end a message with, or nothing if no choice is close."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    best = process.extractOne(
        word,
        sorted(choices),
        scorer=OSA.normalized_similarity,
        processor=str.lower,
        score_cutoff=0.55,
    )
    return f"; did you mean {best[0]}?" if best else ""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """People also give only a part of a long name."""
    name, known = masked(name), list(known)
    longer = sorted((one for one in known if name and name.casefold() in one.casefold()), key=len)
    # A subscription is known by its URL too, which often holds its name.
    longer = [one for one in longer if "://" not in one] or longer
    hint = f"; did you mean {', '.join(longer[:5])}?" if longer else did_you_mean(name, known)
    return UsageError(f"there is no {kind} named {name!r}{hint}")
