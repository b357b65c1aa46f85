"""The troubles that every page shows above all else."""

from contextlib import suppress

from fastapi import Request

from monitor.domain.errors import StoreError
from monitor.manage.troubles import Trouble, current_troubles
from monitor.text.translation import Translator
from monitor.web.site import site_of


def troubles(request: Request, *, ask_database: bool = True) -> list[Trouble]:
    """Strangers learn only that the file is broken, which may be why their password fails."""
    scheduler, found = site_of(request).scheduler, []
    is_let_in = getattr(request.state, "is_let_in", False)
    # Each process reads the file for itself, and none starts with a broken one.
    if (file := scheduler.config_file) and (problem := file.problem):
        causes = problem.cause.replace(str(file.path), file.path.name).splitlines()
        found.append(Trouble("file", file.path.name, causes if is_let_in else []))
    if is_let_in and ask_database:
        # An error page must be shown whatever the database does.
        with suppress(StoreError):
            found += current_troubles(scheduler.runtime)
    return found


def what_is_in_use(request: Request, t: Translator) -> str:
    """While the file is broken."""
    scheduler = site_of(request).scheduler
    file, web = scheduler.config_file, scheduler.runtime.file_settings.web
    if file and (problem := file.problem) and problem.web == web:
        return t.gettext(
            "Its web section has been applied. For the rest, the last good settings stay in use."
        )
    if web.password:
        return t.gettext("The last good settings stay in use, and so does their password.")
    return t.gettext("The last good settings stay in use.")
