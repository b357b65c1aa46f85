"""One chat model, and single attempts at it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from monitor.config.llm import ApiAddress, ModelSettings
from monitor.config.secrets import redact
from monitor.config.tls import tls_context
from monitor.domain.clock import Clock
from monitor.domain.errors import ConfigError
from monitor.domain.threads import in_background, merged, result_of
from monitor.llm.dialect import Dialect
from monitor.llm.errors import (
    ContextOverflowError,
    ModelError,
    RejectedError,
    SetupError,
    ThinkingError,
)
from monitor.llm.failures import name_failure
from monitor.llm.outage import Outage
from monitor.llm.prompt import Prompt, estimate_tokens
from monitor.llm.replies import without_thinking
from monitor.text.sentences import storable

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

T = TypeVar("T")

# Local servers need no key. Sending none would make the client send OPENAI_API_KEY to them.
_NO_KEY = "no-key"
_SHORTEST_KEY = 4
_LOOK_UP_SECONDS = 30
_PLAIN_HEADERS = ("host", "accept", "connection", "content-", "user-agent", "x-stainless-")
# Thinking counts against a reply's cap, so a model that is seen to think gets this much on top.
_THINKING_ROOMS = (0, 2000, 8000, 32_000)
# A stream cannot start again once its text is out, so it has room from the start. No provider is
# known to refuse this cap.
_STREAM_CAP = 4000


@dataclass(frozen=True, slots=True)
class Completion:
    """A reply, or one part of a streamed reply. A count of 0 means that none was given."""

    text: str
    finish_reason: str | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0
    """Thinking included."""
    cap: int | None = None
    """The limit that we set on the reply."""


class Endpoint:
    """Takes settings, from which a client is built on first use, or a caller's own model."""

    def __init__(self, source: ModelSettings | BaseChatModel, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._key = ""
        self._quota_is_per_minute = False
        self._thinking_room = 0
        self._dialect = Dialect(length_key=None, temperature=False)
        self._source = source
        self.settings = source if isinstance(source, ModelSettings) else None
        self.outage = Outage(clock)
        if isinstance(source, ModelSettings):
            self._timeout: float | None = source.timeout.total_seconds()
            self._token_limit = source.max_token_limit
            self.name = source.model
        else:
            self._timeout, self._token_limit = None, 0
            self.name = str(getattr(source, "model_name", None) or type(source).__name__)

    def complete(self, prompt: Prompt) -> Completion:
        def call(model: BaseChatModel, dialect: Dialect, cap: int) -> Completion:
            options = _options(model, dialect.body(prompt, cap))
            return _completion(dialect, cap, model.invoke(_messages(prompt), **options))

        return self._negotiate(prompt, call)

    def stream(self, prompt: Prompt) -> Iterator[Completion]:
        def call(model: BaseChatModel, dialect: Dialect, cap: int) -> Iterator[Completion]:
            started = time.monotonic()
            if not dialect.thinking_off:
                cap = max(cap, min(_STREAM_CAP, self._token_limit - prompt.tokens()))
            options = _options(model, dialect.body(prompt, cap))
            if options:
                options["stream_usage"] = dialect.stream_usage
            messages = model.stream(_messages(prompt), **options)
            parts = map(partial(_completion, dialect, cap), messages)
            first = list(islice(parts, 1))
            return chain(first, self._parts_in_time(parts, started))

        parts = self._negotiate(prompt, call)
        try:
            yield from parts
        except Exception as error:
            raise self._failure(error) from None

    def check_thinking(self, prompt: Prompt, cut_off: Completion) -> None:
        """Raises `ThinkingError` if thinking, not a long answer, is what cut the reply off."""
        answer = without_thinking(cut_off.text)
        room = cut_off.cap - prompt.reply_tokens if cut_off.cap else 0
        thought = (cut_off.completion_tokens or cut_off.cap or 0) - estimate_tokens(answer)
        if answer and not (cut_off.cap and thought > room + prompt.reply_tokens // 4):
            return
        # A reply that stopped far short of its cap met the end of the model's context.
        can_grow = cut_off.cap and (thought > room or not self._thinking_room)
        larger = next((more for more in _THINKING_ROOMS if can_grow and more > room), 0)
        self._thinking_room = max(self._thinking_room, larger)
        raise ThinkingError(
            "it spent its reply on thinking; turn that off with extra_body, or name another model",
            more_room=bool(larger),
        )

    @property
    def ends_streams(self) -> bool:
        """Whether a whole stream has a finish reason, so that one without it was broken off."""
        return _speaks_openai(self._model())

    def hide(self, text: str) -> str:
        text = redact(text)
        return text.replace(self._key, "***") if len(self._key) >= _SHORTEST_KEY else text

    def _negotiate(self, prompt: Prompt, call: Callable[[BaseChatModel, Dialect, int], T]) -> T:
        """Step down until the server takes the request; remember only a dialect that worked."""
        model = self._model()
        dialect, room = self._dialect, self._thinking_room
        while True:
            try:
                result = self._in_time(partial(call, model, dialect, prompt.reply_tokens + room))
            except Exception as error:
                failure = self._failure(error)
                can_step = isinstance(failure, RejectedError) and _speaks_openai(model)
                plainer = dialect.plainer(prompt, str(failure)) if can_step else None
                if isinstance(failure, ContextOverflowError) and room and dialect.length_key:
                    # Without a cap, the server gives the reply what is left of its context.
                    plainer = replace(dialect, length_key=None)
                if plainer is None:
                    raise failure from None
                dialect = plainer
            else:
                self._dialect = dialect
                return result

    def _in_time(self, call: Callable[[], T]) -> T:
        """The client's time-out is for each read, and a provider may send blank lines for long."""
        return call() if self._timeout is None else result_of(in_background(call), self._timeout)

    def _parts_in_time(self, parts: Iterator[T], started: float) -> Iterator[T]:
        if self._timeout is None:
            yield from parts
            return
        try:
            yield from merged([lambda: parts], deadline=started + self._timeout)
        except TimeoutError:
            raise TimeoutError(f"no complete answer within {self._timeout:g}s") from None

    def _failure(self, error: Exception) -> ModelError:
        return name_failure(
            error, self._clock.now(), self.hide, quota_is_per_minute=self._quota_is_per_minute
        )

    def _model(self) -> BaseChatModel:
        with self._lock:
            if isinstance(self._source, ModelSettings):
                self._source = self._connect(self._source)
            return self._source

    def _connect(self, settings: ModelSettings) -> BaseChatModel:
        try:
            address = ApiAddress.of(settings.base_url.resolve())
            provider, extra_body = settings.provider(), settings.resolved_extra_body()
            self._key = settings.api_key.resolve().strip() if settings.api_key else ""
        except ConfigError as error:
            raise SetupError(str(error)) from None
        if not (self._key.isascii() and self._key.isprintable()):
            raise SetupError("the API key holds characters that cannot be sent")

        self._dialect = Dialect.beside(extra_body, provider.thinking_off if provider else {})
        self._quota_is_per_minute = bool(provider and provider.quota_is_per_minute)

        import httpx
        import openai
        from langchain_openai import ChatOpenAI
        from pydantic import SecretStr

        from monitor.fetch.proxies import proxy_for

        try:
            proxy = proxy_for(httpx.URL(address.base), None)
            route: dict[str, Any] = {"verify": tls_context(), "trust_env": False}
            headers = address.key_headers(self._key)
            hooks: list[Callable[..., Any]] = []
            if not settings.trusted:
                headers["Authorization"] = f"Bearer {self._key or _NO_KEY}"
                hooks.append(partial(_own_headers_only, own={name.lower() for name in headers}))
            if settings.public_only:
                hooks.append(partial(_keep_public, has_proxy=bool(proxy)))
            return ChatOpenAI(
                model=settings.model,
                base_url=address.base,
                default_query=address.query,
                default_headers=headers,
                extra_body=extra_body,
                http_client=openai.DefaultHttpxClient(
                    proxy=str(proxy) if proxy else None,
                    event_hooks={"request": hooks},
                    follow_redirects=not settings.public_only,
                    **route,
                ),
                # Never used, but the default one would read the proxy variables, and fail on some.
                http_async_client=openai.DefaultAsyncHttpxClient(**route),
                openai_proxy=None,
                # Or it warns, wrongly, that the proxy variables are ignored.
                http_socket_options=(),
                api_key=SecretStr(self._key or _NO_KEY),
                timeout=self._timeout,
                max_retries=0,
                use_responses_api=False,
            )
        except Exception as error:
            raise SetupError(self.hide(f"its client could not be set up ({error})")) from None


def _own_headers_only(request: Any, *, own: set[str]) -> None:
    """The client adds what the operator's environment holds, as in OPENAI_CUSTOM_HEADERS."""
    for name in list(request.headers):
        if name not in own and not name.startswith(_PLAIN_HEADERS):
            del request.headers[name]


def _keep_public(request: Any, *, has_proxy: bool) -> None:
    from monitor.fetch.addresses import PRIVATE_ADDRESS, is_public
    from monitor.fetch.failures import RequestError
    from monitor.fetch.request import Deadline
    from monitor.fetch.resolver import resolve
    from monitor.fetch.transport import check_for_proxy

    host, deadline = request.url.raw_host.decode(), Deadline(_LOOK_UP_SECONDS)
    if has_proxy:
        check_for_proxy(host, deadline)
    elif address := next(filter(is_public, resolve(host, deadline)), None):
        # A second look-up, by the client, could get another answer.
        request.url = request.url.copy_with(host=address)
        request.extensions["sni_hostname"] = host
    else:
        raise RequestError(PRIVATE_ADDRESS)


def _speaks_openai(model: BaseChatModel) -> bool:
    return hasattr(model, "root_client") and hasattr(model, "extra_body")


def _options(model: BaseChatModel, body: dict[str, Any]) -> dict[str, Any]:
    if not _speaks_openai(model):
        return {}
    body |= getattr(model, "extra_body", None) or {}
    return {"extra_body": {key: value for key, value in body.items() if value is not None}}


def _messages(prompt: Prompt) -> list[Any]:
    from langchain_core.messages import convert_to_messages

    return convert_to_messages([(role, storable(text)) for role, text in prompt.messages])


def _completion(dialect: Dialect, cap: int, message: Any) -> Completion:
    usage = getattr(message, "usage_metadata", None) or {}
    metadata = getattr(message, "response_metadata", None) or {}
    content = getattr(message, "content", message)
    return Completion(
        storable(content if isinstance(content, str) else str(message.text)),
        metadata.get("finish_reason") or metadata.get("stop_reason"),
        usage.get("input_tokens", 0),
        # Some providers count thinking only in the total.
        max(
            usage.get("output_tokens", 0),
            usage.get("total_tokens", 0) - usage.get("input_tokens", 0),
        ),
        cap if dialect.length_key else None,
    )
