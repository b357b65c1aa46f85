"""All of /api/v1."""

from collections.abc import Iterator

from fastapi import APIRouter, Depends, Request, Security
from fastapi.dependencies.models import Dependant
from fastapi.security import HTTPBearer

from monitor.config.hints import did_you_mean
from monitor.domain.errors import InvalidEntryError
from monitor.web.api import (
    changes,
    channels,
    history,
    lessons,
    operations,
    research,
    spots,
    subscriptions,
)
from monitor.web.errors import ErrorBody

# This only describes the token. The guard has checked it.
_BEARER = HTTPBearer(scheme_name="token", description="`web.api_token`", auto_error=False)


def _parameters(dependant: Dependant) -> Iterator[str]:
    yield from (field.alias for field in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _parameters(inner)


async def _refuse_unknown_parameters(request: Request) -> None:
    """A misspelt filter would otherwise give everything, and look like an answer."""
    known = list(_parameters(request.scope["route"].dependant))
    for name in request.query_params:
        if name not in known:
            raise InvalidEntryError([(name, f"unknown parameter{did_you_mean(name, known)}")])


router = APIRouter(
    prefix="/api/v1",
    dependencies=[Security(_BEARER), Depends(_refuse_unknown_parameters)],
    responses={
        "4XX": {"model": ErrorBody, "description": "The request was refused."},
        503: {"model": ErrorBody, "description": "The database is not available."},
    },
    generate_unique_id_function=lambda route: route.name,
)
for part in (subscriptions, channels, changes, history, lessons, spots, operations, research):
    router.include_router(part.router)
