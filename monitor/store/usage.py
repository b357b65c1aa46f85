"""The tokens that each model call took."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select

from monitor.store.repository import Repository
from monitor.store.tables import model_calls, subscriptions, token_reservations

_c = model_calls.c


class ModelCall(NamedTuple):
    at: datetime
    model: str
    subscription: str | None
    prompt_tokens: int
    completion_tokens: int


class Usage(Repository):
    def add(
        self,
        at: datetime,
        *,
        model: str,
        purpose: str,
        subscription_id: int | None,
        prompt_tokens: int,
        completion_tokens: int,
    ) -> None:
        # It may have been deleted while the model was writing.
        still_there = select(subscriptions.c.id).where(subscriptions.c.id == subscription_id)
        self._insert(
            model_calls,
            called_at=at,
            model=model,
            purpose=purpose,
            subscription_id=subscription_id and self._connection.scalar(still_there),
            prompt_tokens=prompt_tokens,
            completion_tokens=completion_tokens,
        )

    def tokens_since(self, moment: datetime) -> int:
        query = select(func.sum(_c.prompt_tokens + _c.completion_tokens))
        return int(self._connection.scalar(query.where(_c.called_at >= moment)) or 0)

    def tokens_reserved(self, now: datetime) -> int:
        c = token_reservations.c
        self._connection.execute(token_reservations.delete().where(c.expires_at <= now))
        return int(self._connection.scalar(select(func.sum(c.tokens))) or 0)

    def reserve(self, tokens: int, until: datetime) -> int:
        return self._insert(token_reservations, tokens=tokens, expires_at=until)

    def release(self, reservation_id: int) -> None:
        self._connection.execute(
            token_reservations.delete().where(token_reservations.c.id == reservation_id)
        )

    def calls_since(self, moment: datetime) -> list[ModelCall]:
        query = (
            select(
                _c.called_at, _c.model, subscriptions.c.name, _c.prompt_tokens, _c.completion_tokens
            )
            .select_from(model_calls.outerjoin(subscriptions))
            .where(_c.called_at >= moment)
            .order_by(_c.id)
        )
        return [ModelCall(*row) for row in self._connection.execute(query)]
