"""A settings form, and what its buttons lead to."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse

from monitor.config.secrets import redact
from monitor.domain.errors import InvalidEntryError, MonitorError
from monitor.manage.settings import Shown
from monitor.web.pages.rendering import fragment, go_to, is_partial, page
from monitor.web.pages.settings.fields import Field, texts_of


async def _typed(request: Request) -> dict[str, str]:
    return {key: str(value) for key, value in (await request.form()).items()}


Typed = Annotated[dict[str, str], Depends(_typed)]


@dataclass(frozen=True, slots=True)
class Outcome:
    done: str = ""
    problems: Sequence[tuple[Field | None, str]] = ()


@dataclass(frozen=True, slots=True)
class Form:
    template: str
    fields: tuple[Field, ...]
    shown: Shown | None = None
    context: Mapping[str, Any] = field(default_factory=dict)

    def show(
        self,
        request: Request,
        typed: Mapping[str, str] | None = None,
        outcome: Outcome | None = None,
    ) -> Response:
        """A script gets the outcome alone, and leaves the fields as they were typed."""
        if outcome and is_partial(request):
            html = fragment(request, "settings/outcome.html", outcome=outcome, redrawn=True)
            return HTMLResponse(html)
        start = texts_of(self.fields, self.shown)
        texts = start if typed is None else dict.fromkeys(start, "") | dict(typed)
        return page(
            request,
            self.template,
            422 if outcome and outcome.problems else 200,
            fields=self.fields,
            shown=self.shown,
            texts=texts,
            outcome=outcome,
            **self.context,
        )

    def refuse(self, request: Request, typed: Mapping[str, str], error: MonitorError) -> Response:
        by_key = {one.key: one for one in self.fields}
        found = error.problems if isinstance(error, InvalidEntryError) else [("", str(error))]
        problems = [(by_key.get(re.split(r"[.\[]", key)[0]), redact(text)) for key, text in found]
        return self.show(request, typed, Outcome(problems=problems))


def leave_for(request: Request, path: str) -> Response:
    return Response(headers={"HX-Redirect": path}) if is_partial(request) else go_to(path)
