"""Every call to a chat model: with retries, a fallback, a budget, and its tokens recorded."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from monitor.config.llm import LlmSettings
from monitor.domain.clock import Clock
from monitor.llm.endpoint import Completion, Endpoint
from monitor.llm.errors import (
    BadReplyError,
    BudgetSpentError,
    ContentFilteredError,
    ContextOverflowError,
    CutOffError,
    ModelError,
    PausedError,
    SetupError,
    ThinkingError,
    UnavailableError,
)
from monitor.llm.prompt import Meter, Prompt, estimate_tokens
from monitor.llm.replies import json_values, stream_without_thinking, without_thinking

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

T = TypeVar("T")

_LONGEST_BACK_OFF = 60.0
_CUT_OFF = ("length", "max_tokens")
_FAULTS_OF_ONE_REQUEST = (ContentFilteredError, ContextOverflowError, CutOffError)
_PROBE = Prompt(
    "probe",
    (("user", 'Reply with this JSON: {"ok": true}'),),
    reply_tokens=100,
    schema={
        "type": "object",
        "properties": {"ok": {"type": "boolean"}},
        "required": ["ok"],
        "additionalProperties": False,
    },
)


@dataclass(frozen=True, slots=True)
class Answer(Generic[T]):
    value: T
    reply: str
    """As the model wrote it."""


@dataclass(frozen=True, slots=True)
class Gateway:
    """Cheap to build, safe to share between threads, and meant to be kept: it learns what each
    server accepts. Its calls raise `ModelError`; a meter's exceptions pass through."""

    endpoints: tuple[Endpoint, ...]
    clock: Clock
    token_limit: int
    """What callers must fit a prompt and its reply into, whichever model answers."""
    max_retries: int
    retry_delay: float
    max_chunks: int | None = None
    daily_token_budget: int | None = None
    meter: Meter | None = None

    @classmethod
    def from_settings(cls, settings: LlmSettings, clock: Clock) -> Self:
        models = [settings, settings.fallback] if settings.fallback else [settings]
        return cls(
            tuple(Endpoint(model, clock) for model in models),
            clock,
            token_limit=min(model.max_token_limit for model in models),
            max_retries=settings.max_retries,
            retry_delay=settings.retry_delay.total_seconds(),
            max_chunks=settings.max_chunks,
            daily_token_budget=settings.daily_token_budget,
        )

    def with_model(self, model: BaseChatModel) -> Self:
        return replace(self, endpoints=(Endpoint(model, self.clock),))

    def with_meter(self, meter: Meter | None) -> Self:
        """The same models, with use recorded and the budget enforced through `meter`."""
        return self if meter is None else replace(self, meter=meter)

    def ask_json(
        self, prompt: Prompt, parse: Callable[[Any], T], *, divisible: bool = False
    ) -> Answer[T]:
        """Ask until `parse` accepts a JSON value in the reply; it refuses one with ValueError.

        With `divisible`, a cut-off reply is not retried, as the caller can ask for less.
        """

        def attempt(endpoint: Endpoint) -> Answer[T]:
            completion = endpoint.complete(prompt)
            self._record(endpoint, prompt, completion)
            reply = endpoint.hide(completion.text)
            try:
                _check_finish(endpoint, prompt, completion)
                return Answer(_parse(completion, parse), reply)
            except ModelError as error:
                error.reply = reply
                raise

        return self._persist(attempt, divisible=divisible)

    def stream_text(self, prompt: Prompt) -> Generator[str, None, None]:
        """The reply as it is written, less any reasoning; JSON text if the prompt has a schema.

        Retries and the fallback apply until the first text arrives. A reply that breaks off
        after that raises `ModelError` at its end.
        """

        def attempt(endpoint: Endpoint) -> Iterator[str]:
            parts = stream_without_thinking(self._stream(endpoint, prompt))
            first = next(parts, None)
            if first is None:
                raise BadReplyError("its reply was empty")
            return chain([first], _naming_failures(endpoint, parts))

        yield from self._persist(attempt)

    def probe(self) -> None:
        """Ask each model, the fallback too, as a summary does and as an answer does.

        Raises `ModelError` naming each that fails.
        """
        failures = []
        for endpoint in self.endpoints:
            alone = replace(self, endpoints=(endpoint,), max_retries=0, daily_token_budget=None)
            try:
                alone.ask_json(_PROBE, lambda value: value)
                with closing(alone.stream_text(replace(_PROBE, schema=None))) as parts:
                    next(parts)
            except ModelError as error:
                failures.append(str(error))
        if failures:
            raise ModelError(" ".join(failures))

    def _persist(self, attempt: Callable[[Endpoint], T], *, divisible: bool = False) -> T:
        failures: list[tuple[Endpoint, ModelError]] = []
        for endpoint in sorted(self.endpoints, key=lambda one: one.outage.failed_lately):
            try:
                answer = self._retry(endpoint, attempt, divisible)
            except BudgetSpentError:
                if not failures:
                    raise
                break
            except ModelError as error:
                failures.append((endpoint, error))
                if not isinstance(error, _FAULTS_OF_ONE_REQUEST):
                    self._note_outcome(endpoint, str(error))
                if divisible and isinstance(error, ContextOverflowError | CutOffError):
                    break
            else:
                self._note_outcome(endpoint, None)
                return answer
        raise _joined(failures)

    def _note_outcome(self, endpoint: Endpoint, failure: str | None) -> None:
        if self.meter is not None and endpoint.settings is not None:
            self.meter.note_outcome(endpoint.settings, failure)

    def _retry(self, endpoint: Endpoint, attempt: Callable[[Endpoint], T], divisible: bool) -> T:
        call, retries, delay, reply = object(), 0, self.retry_delay, None
        while True:
            retries_left = retries < self.max_retries
            try:
                with self._reservation():
                    self._check_budget()
                    with endpoint.outage.attempt(call, retries_left=retries_left):
                        return attempt(endpoint)
            except ModelError as error:
                error.reply = reply = reply if error.reply is None else error.reply
                if isinstance(error, ThinkingError) and error.more_room:
                    continue
                if not (retries_left and _may_pass(error, divisible)) or endpoint.outage.paused:
                    raise
                asked_wait = getattr(error, "retry_after", None) or 0.0
            self.clock.sleep(max(delay, asked_wait))
            retries += 1
            delay = max(min(delay * 2, _LONGEST_BACK_OFF), self.retry_delay)

    def _stream(self, endpoint: Endpoint, prompt: Prompt) -> Iterator[str]:
        texts, whole = [], Completion("")
        try:
            for part in endpoint.stream(prompt):
                finish_reason = part.finish_reason or whole.finish_reason
                counted = part if part.prompt_tokens else whole
                whole = replace(counted, finish_reason=finish_reason, cap=part.cap)
                texts.append(part.text)
                if part.text:
                    yield part.text
        finally:
            whole = replace(whole, text="".join(texts))
            if texts:
                self._record(endpoint, prompt, whole)
        if whole.finish_reason is None and endpoint.ends_streams:
            raise CutOffError("its reply broke off")
        _check_finish(endpoint, prompt, whole)

    def _reservation(self) -> AbstractContextManager[None]:
        if self.meter is None or self.daily_token_budget is None:
            return nullcontext()
        return self.meter.reserving(self.token_limit, self.daily_token_budget)

    def _check_budget(self) -> None:
        budget = self.daily_token_budget
        if budget is not None and (self.meter.spent_today() if self.meter else 0) >= budget:
            raise BudgetSpentError(f"The daily budget of {budget:,} tokens is spent.")

    def _record(self, endpoint: Endpoint, prompt: Prompt, completion: Completion) -> None:
        if self.meter is not None:
            self.meter.record(
                model=endpoint.name,
                purpose=prompt.purpose,
                prompt_tokens=completion.prompt_tokens or prompt.tokens(),
                completion_tokens=completion.completion_tokens or estimate_tokens(completion.text),
            )


def _may_pass(error: ModelError, divisible: bool) -> bool:
    if isinstance(error, UnavailableError):
        return error.worth_waiting
    return isinstance(error, BadReplyError) and not (divisible and isinstance(error, CutOffError))


def _parse(completion: Completion, parse: Callable[[Any], T]) -> T:
    fault = "holds no complete JSON" if without_thinking(completion.text) else "was empty"
    # Where a model corrects itself, its last version is the answer.
    for _, value in reversed(list(json_values(completion.text))):
        try:
            return parse(value)
        except ValueError:
            fault = "is not in the form that was asked for"
    raise BadReplyError(f"its reply {fault}")


def _check_finish(endpoint: Endpoint, prompt: Prompt, completion: Completion) -> None:
    if completion.finish_reason in _CUT_OFF:
        endpoint.check_thinking(prompt, completion)
        raise CutOffError("its reply was cut off")
    if completion.finish_reason == "content_filter":
        raise ContentFilteredError("the provider's content filter stopped the reply")


def _naming_failures(endpoint: Endpoint, parts: Iterator[str]) -> Iterator[str]:
    try:
        yield from parts
    except ModelError as error:
        raise _joined([(endpoint, error)]) from None


def _sentence(endpoint: Endpoint, error: ModelError) -> str:
    state = "is paused after repeated failures" if isinstance(error, PausedError) else "failed"
    return f"The model {endpoint.name} {state}: {error}."


def _joined(failures: list[tuple[Endpoint, ModelError]]) -> ModelError:
    """One error that names every failure. It is a `SetupError` only if no model can work."""
    errors = [error for _, error in reversed(failures)]
    kind = next((type(error) for error in errors if not isinstance(error, SetupError)), SetupError)
    joined = kind(" ".join(_sentence(*failure) for failure in failures))
    joined.reply = next((error.reply for error in errors if error.reply is not None), None)
    return joined
