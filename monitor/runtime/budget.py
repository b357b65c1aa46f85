"""Keeps the model's tokens and failures in the database, where every process sees them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from monitor.config.llm import ModelSettings
from monitor.config.secrets import redact
from monitor.runtime.runtime import Runtime
from monitor.store.troubles import Target, Troubles

_POLL_SECONDS = 0.25
# The reservation of a process that died ends by itself.
_LONGEST_RESERVATION = timedelta(minutes=5)
# People write a row of nines for "no limit", which the database cannot hold.
_MOST_TOKENS = 10**9


def start_of_day(runtime: Runtime, days_ago: int = 0) -> datetime:
    zone = runtime.settings.zone
    day = runtime.clock.now().astimezone(zone).date() - timedelta(days=days_ago)
    return datetime.combine(day, time(), zone)


def model_target(model: ModelSettings) -> Target:
    address = model.base_url.encode(errors="replace")
    return Target("model", model.model, hashlib.sha256(address).hexdigest()[:32])


@dataclass(frozen=True, slots=True)
class StoredMeter:
    runtime: Runtime
    subscription_id: int | None = None

    def spent_today(self) -> int:
        with self.runtime.database.read() as tx:
            return tx.usage.tokens_since(start_of_day(self.runtime))

    @contextmanager
    def reserving(self, tokens: int, budget: int) -> Iterator[None]:
        """Surrounds a call. It waits while calls under way could spend what is left."""
        while (reservation := self._reserve(tokens, budget)) is None:
            self.runtime.clock.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            with self.runtime.database.write() as tx:
                tx.usage.release(reservation)

    def _reserve(self, tokens: int, budget: int) -> int | None:
        with self.runtime.database.write() as tx:
            tx.wait_for_others()
            now = self.runtime.clock.now()
            # In this order, a call that ends between the two is counted twice, never missed.
            reserved = tx.usage.tokens_reserved(now)
            spent = tx.usage.tokens_since(start_of_day(self.runtime))
            if spent < budget <= spent + reserved:
                return None
            return tx.usage.reserve(min(tokens, _MOST_TOKENS), now + _LONGEST_RESERVATION)

    def record(
        self, *, model: str, purpose: str, prompt_tokens: int, completion_tokens: int
    ) -> None:
        with self.runtime.database.write() as tx:
            tx.usage.add(
                self.runtime.clock.now(),
                model=model,
                purpose=purpose,
                subscription_id=self.subscription_id,
                prompt_tokens=prompt_tokens,
                completion_tokens=completion_tokens,
            )

    def note_outcome(self, model: ModelSettings, failure: str | None) -> None:
        with self.runtime.database.write() as tx:
            cause = failure and redact(failure)
            tx.of(Troubles).note(model_target(model), cause, self.runtime.clock.now())
