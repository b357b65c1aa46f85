"""What all requests to one listener share."""

from dataclasses import dataclass, field

from starlette.requests import Request

from monitor.runners.scheduler import Scheduler
from monitor.web.answers import Answers
from monitor.web.set_up import SetUpLink
from monitor.web.throttle import Throttle


@dataclass(frozen=True)
class Site:
    scheduler: Scheduler
    signing_key: str
    host: str
    """The name or address that the listener was asked for."""
    is_loopback: bool
    set_up: SetUpLink
    passwords: Throttle = field(default_factory=lambda: Throttle(5))
    tokens: Throttle = field(default_factory=lambda: Throttle(20))
    answers: Answers = field(default_factory=Answers)


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site
