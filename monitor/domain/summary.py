"""A change in plain words. These values are stored as JSON, like those in `changes`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel, model_validator

Importance = Literal["low", "medium", "high"]
IMPORTANCES: tuple[Importance, ...] = ("low", "medium", "high")

_POINTS, _LINKS, _LETTERS = 5, 3, 400


def importance_of(rank: int) -> Importance:
    """A point's rank from 1 to 5, in the reader's three words."""
    return "high" if rank >= 4 else "medium" if rank == 3 else "low"


def letters_in(content: Iterable[str]) -> int:
    """A response's `word_count`: Chinese characters, letters and digits."""
    return sum(character.isalnum() for text in content for character in text)


class SummaryResponse(BaseModel):
    """The summary of one diff. `content`, `key_points` and `url_list` run in parallel."""

    content: list[str]
    key_points: list[str]
    url_list: list[list[str]]
    word_count: int
    generated_at: str
    status: Literal["success", "error"] = "success"
    error_message: str | None = None
    raw_response: str | None = None
    method: Literal["model", "mixed", "extract"] = "model"
    verdict: str = ""
    """One sentence on the change as a whole. Without one, it is the first key point."""
    importance: Importance = "medium"

    @model_validator(mode="after")
    def _lists_run_in_parallel(self) -> Self:
        if not len(self.content) == len(self.key_points) == len(self.url_list):
            raise ValueError("content, key_points and url_list must have equal lengths")
        self.verdict = self.verdict or next(iter(self.key_points), "")
        return self


@dataclass(frozen=True, slots=True)
class PointSource:
    """What stands behind one key point."""

    units: tuple[int, ...]
    """Positions, from 0, in the change's list of units."""
    importance: int = 3
    """From 1 (trivial) to 5 (urgent); comparable across changes."""
    extracted: bool = False
    """The point quotes its units; no model wrote it."""
    kind: Literal["story", "item", "rest"] = "story"
    """`item`: a listing's new item, told in one line. `rest`: the closing count."""


@dataclass(frozen=True, slots=True)
class Summary:
    response: SummaryResponse
    sources: tuple[PointSource, ...]
    """One for each of the response's key points."""
    language: str = "en"
    irrelevant_because: str | None = None
    """Set when the model judged the whole change to be outside the subscription's goal."""
    held_back: tuple[str, ...] = ()
    """The headlines of the stories and items that were outside the goal."""


@dataclass(frozen=True, slots=True)
class TeaserPoint:
    key_point: str
    content: str
    urls: tuple[str, ...]
    kind: Literal["story", "item", "rest"] = "story"


@dataclass(frozen=True, slots=True)
class Teaser:
    points: tuple[TeaserPoint, ...]
    """The first few, with long texts cut short."""
    point_count: int
    language: str
    irrelevant_because: str | None = None
    verdict: str = ""
    importance: Importance = "medium"
    page_count: int = 0
    """If it tells a story of several pages of a site."""

    def __post_init__(self) -> None:
        if self.points and not self.verdict:
            object.__setattr__(self, "verdict", self.points[0].key_point)


def teaser_of(summary: Summary) -> Teaser:
    said = summary.response
    first = zip(said.key_points[:_POINTS], said.content, said.url_list, strict=False)
    kinds = {n: source.kind for n, source in enumerate(summary.sources[:_POINTS])}
    points = tuple(
        TeaserPoint(_clip(key_point), _clip(content), tuple(urls[:_LINKS]), kinds.get(n, "story"))
        for n, (key_point, content, urls) in enumerate(first)
    )
    return Teaser(
        points,
        len(said.key_points),
        summary.language,
        summary.irrelevant_because,
        _clip(said.verdict),
        said.importance,
    )


def _clip(text: str) -> str:
    return text if len(text) <= _LETTERS else text[:_LETTERS].rstrip() + "…"
