"""Bringing in another tool's subscriptions: upload or paste, look over, and add."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile

from monitor.config.secrets import redact
from monitor.domain.errors import UsageError
from monitor.web.deps import CurrentRuntime
from monitor.web.guard import MAX_BODY, MAX_UPLOAD
from monitor.web.pages.rendering import page

router = APIRouter()

Typed = Annotated[str, Form()]


@router.get("/import")
def import_page(request: Request) -> Response:
    return _form(request)


@router.post("/import")
def look_over(
    request: Request,
    runtime: CurrentRuntime,
    file: UploadFile | None = None,
    pasted: Typed = "",
    every: Typed = "",
) -> Response:
    from monitor.manage.importers.uploads import read_upload

    name, content = "the text", pasted.encode(errors="replace")
    try:
        if file and file.filename:
            if pasted.strip():
                raise UsageError("choose a file or paste text, not both")
            name, content = file.filename, file.file.read()
        elif not pasted.strip():
            raise UsageError("choose a file, or paste some addresses")
        upload = read_upload(runtime, name, content, every.strip() or None)
    except UsageError as error:
        return _form(request, 422, pasted=pasted, every=every, problem=redact(str(error)))
    return _form(request, pasted=pasted, every=every, upload=upload)


@router.post("/import/add")
def add(request: Request, runtime: CurrentRuntime, parcel: Typed = "") -> Response:
    from monitor.manage.importers.uploads import add_parcel

    return _form(request, outcome=add_parcel(runtime, parcel))


def _form(request: Request, status: int = 200, **shown: Any) -> Response:
    blank = {"pasted": "", "every": "", "problem": None, "upload": None, "outcome": None}
    limits = {"most_uploaded": MAX_UPLOAD, "most_pasted": MAX_BODY}
    return page(request, "import.html", status, here="/import", **blank | limits | shown)
