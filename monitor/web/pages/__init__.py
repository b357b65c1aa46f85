"""The pages that people read."""

from fastapi import APIRouter

from monitor.web.pages import (
    add,
    archive,
    changes,
    deliveries,
    importing,
    inbox,
    research,
    session,
    settings,
    sites,
    subscriptions,
)
from monitor.web.pages.rendering import error_page

__all__ = ["error_page", "router"]

router = APIRouter(include_in_schema=False)
for _section in (
    inbox,
    changes,
    add,
    importing,
    subscriptions,
    archive,
    research,
    deliveries,
    session,
    settings,
    sites,
):
    router.include_router(_section.router)
