"""The settings pages."""

from fastapi import APIRouter

from monitor.web.pages.settings import password, sections

router = APIRouter()
for _part in (sections, password):
    router.include_router(_part.router)
