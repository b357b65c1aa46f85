"""What all routes share: ids, pages of a list, and the base of every body."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Path, Query
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")

LARGEST_ID = 2**53


def _encodable(value: Any) -> Any:
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _without_nul(text: str) -> str:
    return text.replace("\0", " ")


Id = Annotated[int, Field(ge=1, le=LARGEST_ID)]
PathId = Annotated[int, Path(ge=1, le=LARGEST_ID)]
Text = Annotated[str, BeforeValidator(_encodable)]
"""Straight from a page, and so perhaps with half a character, which JSON cannot carry."""
Words = Annotated[str, Field(max_length=2000), AfterValidator(_without_nul)]
When = Annotated[Words | None, Query(description="A date, a time, or a duration such as `7d`.")]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Ids(Input):
    ids: list[Id] = Field(min_length=1, max_length=10_000)


class Listing(Output, Generic[T]):
    items: list[T]
    next_cursor: str | None = Field(None, description="The `cursor` of the next page, if any.")


class _Window:
    def __init__(
        self,
        cursor: Annotated[
            str | None, Query(pattern=r"^[0-9]{1,15}$", description="A `next_cursor`.")
        ] = None,
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
    ) -> None:
        self.cursor = None if cursor is None else int(cursor)
        self.limit = limit

    def cut(self, rows: list[Any], show: Callable[[Any], T]) -> Listing[T]:
        """`rows` is up to one longer than the limit, which tells whether there are more."""
        shown = rows[: self.limit]
        return listing(map(show, shown), shown[-1].id if len(rows) > self.limit else None)


Window = Annotated[_Window, Depends()]


def listing(items: Iterable[T], next_cursor: int | None = None) -> Listing[T]:
    return Listing(items=list(items), next_cursor=None if next_cursor is None else str(next_cursor))
