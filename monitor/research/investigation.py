"""A ReAct loop: the model thinks and calls tools until it can answer, within fixed bounds."""

import json
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python

from monitor.config.llm import ModelSettings
from monitor.config.secrets import redact
from monitor.domain.errors import ConfigError, MonitorError, UsageError
from monitor.domain.evidence import Evidence
from monitor.domain.threads import concurrently
from monitor.llm.errors import BudgetSpentError, ModelError
from monitor.llm.gateway import Gateway
from monitor.llm.prompt import Meter
from monitor.research.answering import quoted, unsupported_warning
from monitor.research.citations import CheckedAnswer
from monitor.research.events import Events, ResearchEvent, progress, result, warning
from monitor.research.excerpts import excerpt
from monitor.research.model import without_echoes
from monitor.research.program import INSTRUCTIONS, step_prompt
from monitor.research.steps import doing, parameters_of, subject_of
from monitor.research.tools import Tool
from monitor.text.sentences import storable, width
from monitor.text.terms import subject_terms
from monitor.text.translation import Translator

_CALLS_PER_STEP, _QUOTED_PIECES, _QUOTE, _LONGEST_VALUE = 6, 7, 500, 30
_FENCE = re.compile(r"\A\s*```(?:json)?|```\s*\Z")
_LABEL = re.compile(r"\A(?:Thought:.*?)?[#* ]*Final ?Answer[*]*[:：\n][*]*\s*", re.I | re.DOTALL)


@dataclass(frozen=True, slots=True)
class Bounds:
    steps: int = 10
    seconds: float = 300
    tokens: int = 200_000


class Tally:
    """A meter that counts one investigation's tokens on their way to the daily budget."""

    def __init__(self, inner: Meter | None) -> None:
        self._inner = inner
        self.used: list[int] = []

    def spent_today(self) -> int:
        return self._inner.spent_today() if self._inner else sum(self.used)

    def reserving(self, tokens: int, budget: int) -> AbstractContextManager[None]:
        return self._inner.reserving(tokens, budget) if self._inner else nullcontext()

    def record(self, **use: Any) -> None:
        self.used.append(use["prompt_tokens"] + use["completion_tokens"])
        if self._inner:
            self._inner.record(**use)

    def note_outcome(self, model: ModelSettings, failure: str | None) -> None:
        if self._inner:
            self._inner.note_outcome(model, failure)


class Investigation:
    """One run. Tools that use a model use `gateway`, so that their tokens count too."""

    def __init__(
        self, question: str, gateway: Gateway, bounds: Bounds, *, today: date, language: str | None
    ) -> None:
        self._question, self._bounds = question, bounds
        self._today, self._language = today, language
        self._tally = Tally(gateway.meter)
        self.gateway = gateway.with_meter(self._tally)
        self._tools: dict[str, Tool[..., Any]] = {}
        self._steps: list[dict[str, Any]] = []
        self._evidence: list[Evidence] = []
        self._known = [question, f"{today:%A %Y-%m-%d}"]
        self._has_results = False
        self._until = 0.0

    def run(self, tools: Sequence[Tool[..., Any]]) -> Events:
        self._tools = {one.name: one for one in tools}
        self._until = time.monotonic() + self._bounds.seconds
        failure = f"The model gave no answer within {self._bounds.steps} steps."
        try:
            for steps_left in reversed(range(self._bounds.steps + 1)):
                yield progress("Thinking about what was found" if self._steps else "Thinking")
                reply = self._next(steps_left)
                if reply.get("finalanswer") and not (reply.get("action") and steps_left):
                    yield from self._end(_as_prose(reply["finalanswer"]), [])
                    return
                if steps_left:
                    yield from self._act(reply)
        except ModelError as error:
            failure = str(error)
        except TimeoutError:
            failure = f"The investigation reached its limit of {self._bounds.seconds:g}s."
        yield from self._end("", [failure])

    def _next(self, steps_left: int) -> dict[str, Any]:
        prompt = step_prompt(
            self._question,
            self._tools.values(),
            self._steps,
            self.gateway,
            steps_left=steps_left,
            today=self._today,
            language=self._language,
        )
        if sum(self._tally.used) + prompt.tokens() > self._bounds.tokens:
            limit = f"{self._bounds.tokens:,} tokens"
            raise BudgetSpentError(f"The investigation reached its limit of {limit}.")
        call = partial(self.gateway.ask_json, prompt, _reply)
        [(_, answer)] = concurrently([call], workers=1, deadline=self._until)
        if isinstance(answer, MonitorError):
            raise answer
        return answer.value

    def _act(self, reply: dict[str, Any]) -> Events:
        action = reply.get("action")
        yield self._step({"Thought": _as_text(reply.get("thought") or ""), "Action": action})
        listed = map(_lowered, (action if isinstance(action, list) else [action]) or [None])
        asked = [{key: one.get(key) for key in ("tool", "parameters")} for one in listed]
        running = dict(enumerate(asked[:_CALLS_PER_STEP]))
        calls = [partial(self._call, one) for one in running.values()]
        yield from self._progress(running.values())
        with closing(concurrently(calls, workers=len(calls), deadline=self._until)) as ends:
            for at, outcome in ends:
                called = running.pop(at)
                if isinstance(outcome, MonitorError):
                    yield self._step({"ActionResult": {**called, "error": redact(str(outcome))}})
                    yield from _trouble(called, outcome)
                else:
                    yield self._step({"ActionResult": {**called, "result": self._noted(outcome)}})
                yield from self._progress(running.values())
        if len(asked) > len(calls):
            error = f"only the first {_CALLS_PER_STEP} calls of a step are run"
            yield self._step({"ActionResult": {"tool": None, "parameters": None, "error": error}})

    def _progress(self, running: Iterable[dict[str, Any]]) -> Events:
        if told := [doing(one) for one in running if str(one["tool"]) in self._tools]:
            yield progress("; ".join(dict.fromkeys(told)))

    def _call(self, action: dict[str, Any]) -> Any:
        chosen = self._tools.get(str(action.get("tool")))
        if chosen is None:
            raise UsageError(
                'reply with a FinalAnswer, or an Action {"tool", "parameters"} whose tool is one'
                f" of: {', '.join(self._tools)}"
            )
        try:
            return chosen.run(parameters_of(action))
        except MonitorError:
            raise
        except Exception as error:
            raise MonitorError(f"{type(error).__name__}: {error}") from error

    def _noted(self, outcome: Any) -> Any:
        """Evidence gets a number to be cited by. Any other result can still bear a figure out."""
        pieces = outcome if isinstance(outcome, list) else [outcome]
        if pieces and all(isinstance(piece, Evidence) for piece in pieces):
            return [
                {**one.reference(self._number_of(one)), "text": one.text}
                | ({"links": list(one.links[:10])} if one.links else {})
                for one in pieces
            ]
        value = to_jsonable_python(outcome, fallback=str, bytes_mode="base64", inf_nan_mode="null")
        self._known.append(_as_text(value))
        self._has_results |= value not in (None, "", [], {})
        return value

    def _number_of(self, piece: Evidence) -> int:
        """A source has one number, however many calls quote from it."""
        for at, known in enumerate(self._evidence):
            if known.reference(0) == piece.reference(0):
                lines = dict.fromkeys([*known.text.splitlines(), *piece.text.splitlines()])
                links = tuple(dict.fromkeys([*known.links, *piece.links]))
                self._evidence[at] = replace(known, text="\n".join(lines), links=links)
                return at + 1
        self._evidence.append(piece)
        return len(self._evidence)

    def _step(self, step: dict[str, Any]) -> ResearchEvent:
        self._steps.append(step)
        return ResearchEvent("step", step)

    def _end(self, written: str, failures: list[str]) -> Events:
        checked = CheckedAnswer(self._evidence, "\n".join(self._known))
        checked.feed(without_echoes(written, INSTRUCTIONS))
        checked.finish()
        if checked.unsupported:
            yield unsupported_warning(checked)
        method = "model" if checked.text.strip() else "extract"
        if method == "extract":
            t = Translator(self._language)
            checked.add(t.gettext("The investigation ended without an answer."))
            if numbers := range(1, len(self._evidence) + 1)[-_QUOTED_PIECES:]:
                terms = subject_terms(self._question)
                found = ((number, self._evidence[number - 1]) for number in numbers)
                cut = [(n, replace(one, text=excerpt(one.text, terms, _QUOTE))) for n, one in found]
                checked.add("\n\n" + quoted(cut, t), numbers)
            failures = failures or ["The model's answer had no support in what it found."]
        yield result(
            failures,
            steps=self._steps,
            FinalAnswer=checked.text.strip(),
            references=checked.references(),
            method=method,
            warning=self._warning(checked.text) if method == "model" else None,
        )

    def _warning(self, answer: str) -> str | None:
        """A tool of the user's own gives results, but nothing to cite."""
        if self._has_results or re.search(r"\[\d+\]", answer):
            return None
        if self._evidence:
            return "This answer cites none of the sources that were read, so check it against them."
        return "No source was read, so this answer is only the model's word and may be wrong."


def _trouble(call: dict[str, Any], error: MonitorError) -> Events:
    """A wrong call is for the model to put right. Any other failure leaves a gap in the answer."""
    if isinstance(error, ConfigError) or not isinstance(error, UsageError):
        page = f"Could not read {subject_of(call)}: " if call["tool"] == "read_page" else ""
        yield warning(page + redact(str(error)))


def _reply(value: Any) -> dict[str, Any]:
    """The keys in lower case, whether they stand side by side, in a list, or inside the Thought."""
    parts = [_lowered(part) for part in (value if isinstance(value, list) else [value])]
    parts += [_lowered(part.get("thought")) for part in parts]
    reply = {key: one for part in parts for key, one in part.items()}
    if not reply:
        raise ValueError("not an object")
    return reply


def _lowered(value: Any) -> dict[str, Any]:
    fields = value if isinstance(value, dict) else {}
    return {key.lower().replace("_", "").replace(" ", ""): one for key, one in fields.items()}


def _as_prose(value: Any) -> str:
    """An answer may come as an object or a list, even as JSON in a string, or under its label."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            if isinstance(inner := json.loads(_FENCE.sub("", value)), dict):
                return _as_prose(inner)
        return _LABEL.sub("", storable(value))
    if isinstance(value, list):
        return "\n".join("- " + _as_prose(one).replace("\n", "\n  ") for one in value)
    if not isinstance(value, dict):
        return _as_text(value)
    if answer := _lowered(value).get("finalanswer"):
        return _as_prose(answer)
    # A sentence stands by itself. A bare value needs its key.
    parts = ((key.replace("_", " "), _as_prose(one)) for key, one in value.items() if one != [])
    return "\n\n".join(
        text if width(text) > _LONGEST_VALUE else storable(f"{key}: {text}") for key, text in parts
    )


def _as_text(value: Any) -> str:
    return storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
