"""Stored bytes, served so that no browser shows or runs them."""

from fastapi import Response

from monitor.history.archive import Capture


def download_capture(capture: Capture) -> Response:
    disposition = f'attachment; filename="{capture.file_name}"'
    return Response(
        capture.body,
        media_type="application/octet-stream",
        headers={"Content-Disposition": disposition},
    )
