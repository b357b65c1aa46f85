"""The `browser` section, and the steps that a subscription takes in the browser."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from monitor.config.secrets import EnvText
from monitor.config.times import parse_duration
from monitor.config.types import Many, PositiveDuration, Section, Word, checked_url, resolved

_VERBS = ("goto", "click", "fill", "select", "press", "scroll", "wait")
_QUOTE = 'a selector that starts with # needs quotes, as in "#login"'


def _endpoint(text: EnvText) -> EnvText:
    return checked_url(text, ("ws", "wss", "http", "https"))


def _destination(text: EnvText) -> EnvText:
    return text if resolved(text).startswith("/") else checked_url(text)


def _is_set(text: EnvText) -> EnvText:
    resolved(text)
    return text


class BrowserSettings(Section):
    executable: Word | None = None
    """None is the first Chromium or Chrome on PATH."""
    url: Annotated[EnvText, AfterValidator(_endpoint)] | None = None
    """The DevTools endpoint of a browser that runs elsewhere."""
    pages: int = Field(default=2, ge=1, le=64)
    timeout: PositiveDuration = timedelta(seconds=60)

    @model_validator(mode="after")
    def _names_one_browser(self) -> Self:
        if self.executable and self.url:
            raise ValueError("give executable or url, not both")
        return self


class Action(Section):
    """One thing that a person would do on the page."""

    goto: Annotated[EnvText, AfterValidator(_destination)] | None = None
    click: Word | None = None
    fill: Word | None = None
    select: Word | None = None
    value: Annotated[EnvText, AfterValidator(_is_set)] | None = None
    host: Word | None = None
    """Where `fill` may type, besides the hosts of the subscription's own URLs."""
    press: Word | None = None
    scroll: Word | None = None
    """`bottom`, or a selector."""
    wait: Word | None = None
    """A duration, or a selector."""

    @model_validator(mode="before")
    @classmethod
    def _is_a_mapping(cls, given: Any) -> Any:
        if not isinstance(given, dict | Action):
            raise ValueError(f"expected one of {', '.join(_VERBS)}, then a colon and its value")
        return given

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        self._check()
        return self

    def _check(self) -> None:
        if sum(getattr(self, verb) is not None for verb in _VERBS) != 1:
            raise ValueError(f"a step takes exactly one of {', '.join(_VERBS)}; {_QUOTE}")
        if (self.value is not None) != bool(self.fill or self.select):
            raise ValueError("fill and select need a value, and no other step takes one")
        if self.host and (not self.fill or "/" in self.host):
            raise ValueError("host goes with fill, and is a name such as login.example.com")
        if self.wait and self.wait[0].isdigit():
            parse_duration(self.wait)

    @property
    def verb(self) -> str:
        return next(verb for verb in _VERBS if getattr(self, verb) is not None)

    @property
    def pause(self) -> timedelta | None:
        """How long a `wait` lasts, unless it waits for an element."""
        return parse_duration(self.wait) if self.wait and self.wait[0].isdigit() else None


class Step(Action):
    """An action, or several that depend on what the page shows."""

    if_shown: Word | None = None
    unless_shown: Word | None = None
    then: Many[Action] = ()

    def _check(self) -> None:
        if not (self.if_shown or self.unless_shown or self.then):
            super()._check()
        elif not self.then or bool(self.if_shown) == bool(self.unless_shown):
            raise ValueError(f"expected if_shown or unless_shown, and steps under then; {_QUOTE}")
        elif any(getattr(self, key) is not None for key in (*_VERBS, "value", "host")):
            raise ValueError("the steps that depend on a condition go under then")


def actions_of(steps: tuple[Step, ...]) -> Iterator[Action]:
    for step in steps:
        yield from step.then or (step,)
