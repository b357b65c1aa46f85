"""The `llm` section: which chat model writes summaries, and what it may cost."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Literal, Self
from urllib.parse import parse_qsl

from pydantic import Field, JsonValue, field_validator, model_validator

from monitor.config.secrets import EnvText, expand, references
from monitor.config.types import Duration, Server, checked_url

PresetName = Literal["dashscope", "openai", "deepseek", "ollama", "llama.cpp"]

DEFAULT_TOKEN_LIMIT = 30_000


@dataclass(frozen=True, slots=True)
class Preset:
    """What a provider's settings are when the user gives none."""

    base_url: str
    model: str | None = None
    key_variable: str | None = None
    token_limit: int = DEFAULT_TOKEN_LIMIT
    timeout: timedelta = timedelta(minutes=2)
    thinking_off: dict[str, Any] = field(default_factory=dict)
    """The request fields that say so."""
    quota_is_per_minute: bool = False


# Local servers often run with a context of 4,096 tokens, and Ollama cuts a longer prompt silently.
_LOCAL_TOKEN_LIMIT = 4_000
_LOCAL_TIMEOUT = timedelta(minutes=10)

PRESETS: dict[PresetName, Preset] = {
    "dashscope": Preset(
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        "qwen-plus",
        "DASHSCOPE_API_KEY",
        thinking_off={"enable_thinking": False},
        quota_is_per_minute=True,
    ),
    "openai": Preset(
        "https://api.openai.com/v1",
        "gpt-6-luna",
        "OPENAI_API_KEY",
        thinking_off={"reasoning_effort": "none"},
    ),
    "deepseek": Preset(
        "https://api.deepseek.com/v1",
        "deepseek-flash",
        "DEEPSEEK_API_KEY",
        thinking_off={"thinking": {"type": "disabled"}},
    ),
    "ollama": Preset(
        "http://localhost:11434/v1",
        token_limit=_LOCAL_TOKEN_LIMIT,
        timeout=_LOCAL_TIMEOUT,
        thinking_off={"reasoning_effort": "none"},
    ),
    "llama.cpp": Preset(
        "http://localhost:8080/v1",
        "default",
        token_limit=_LOCAL_TOKEN_LIMIT,
        timeout=_LOCAL_TIMEOUT,
        thinking_off={"chat_template_kwargs": {"enable_thinking": False}},
    ),
}


@dataclass(frozen=True, slots=True)
class ApiAddress:
    """A `base_url` taken apart. People paste whole request URLs, and Azure's have a query."""

    base: str
    query: dict[str, str]

    @classmethod
    def of(cls, url: str) -> Self:
        base, _, query = url.strip().partition("?")
        base = base.rstrip("/").removesuffix("/chat/completions")
        return cls(base.removesuffix("/images/generations"), dict(parse_qsl(query)))

    def key_headers(self, key: str | None) -> dict[str, str]:
        """Besides the bearer token, which Azure's versioned API takes for something else."""
        return {"api-key": key} if key and "api-version" in self.query else {}


def _resolved(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _resolved(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item) for item in value]
    return expand(value) if isinstance(value, str) else value


class ModelSettings(Server):
    """One model at one OpenAI-compatible endpoint. A preset fills in what is left out."""

    preset: PresetName | None = None
    base_url: EnvText
    model: str = Field(min_length=1)
    api_key: EnvText | None = None
    max_token_limit: int = Field(DEFAULT_TOKEN_LIMIT, ge=50)
    timeout: Duration = timedelta(minutes=2)
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    """Further fields for each request. Null leaves one of ours out."""

    def provider(self) -> Preset | None:
        """The preset that is named, or else the one for the same server."""
        if self.preset:
            return PRESETS[self.preset]
        server = self.base_url.resolve().strip().split("/")[2:3]
        return next((p for p in PRESETS.values() if p.base_url.split("/")[2:3] == server), None)

    def resolved_extra_body(self) -> dict[str, Any]:
        return {key: _resolved(value) for key, value in self.extra_body.items()}

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = {k: v for k, v in given.items() if v is not None or k not in cls.model_fields}
        if isinstance(given.get("preset"), str):
            given["preset"] = given["preset"].strip().lower()
        name = given.get("preset") or (None if "base_url" in given else "dashscope")
        if name is None:
            return given
        # An unknown name is reported at its own key, not as a missing URL and model as well.
        preset = PRESETS.get(str(name), PRESETS["dashscope"])  # type: ignore[call-overload]
        defaults = {
            "base_url": preset.base_url,
            "model": preset.model,
            "api_key": preset.key_variable and f"${{{preset.key_variable}}}",
            "max_token_limit": preset.token_limit,
            "timeout": preset.timeout,
        }
        return {key: value for key, value in defaults.items() if value} | given

    @field_validator("base_url")
    @classmethod
    def _is_a_web_address(cls, url: EnvText) -> EnvText:
        return url if references(url) else checked_url(url)

    @field_validator("extra_body")
    @classmethod
    def _leaves_the_request_whole(cls, body: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := sorted(body.keys() & {"model", "messages", "stream"}):
            raise ValueError(f"{taken[0]} is set for each request, and cannot be replaced")
        return body

    @model_validator(mode="after")
    def _timeout_is_positive(self) -> Self:
        if self.timeout <= timedelta(0):
            raise ValueError("timeout must be longer than 0s")
        return self


class LlmSettings(ModelSettings):
    max_retries: int = Field(3, ge=0)
    """After the first attempt."""
    retry_delay: Duration = timedelta(seconds=2)
    fallback: ModelSettings | None = None
    """Asked when the model above has failed."""
    daily_token_budget: int | None = Field(None, ge=0)
    max_chunks: int = Field(200, ge=1)
    """For one change; what lies beyond is quoted."""
