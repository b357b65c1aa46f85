"""Why a difference is not reported. docs/reference/noise.md explains each reason."""

from typing import NamedTuple

from monitor.text.translation import N_

# The page says the same as before.
LAYOUT = N_("layout")
REORDERED = N_("reordered")
RENUMBERED = N_("renumbered")
ELSEWHERE = N_("shown elsewhere on the page")
TIME_ZONE = N_("time zone")

# Small print.
RELATIVE_TIME = N_("relative time")
PAGE_CLOCK = N_("page clock")
COUNT = N_("counter")
REQUEST_ID = N_("request id")
COPYRIGHT = N_("copyright year")
LAST_REPLY = N_("last reply")
TIME_PASSED = N_("day or time has passed")

# The page's structure.
SCROLLED_OFF = N_("scrolled off")
LEFT_A_RANKING = N_("left a changing list")
NAVIGATION = N_("navigation")
FOOTER = N_("footer")
COOKIE_BANNER = N_("cookie banner")
WIDGET = N_("advert or widget")
HIDDEN = N_("hidden text")
RELATED = N_("related links")
ROTATING_LINKS = N_("rotating links")
OTHER_HOST = N_("link to another server")
BESIDE = N_("beside the content")
TOLD_AS_A_PAGE = N_("link to a page that came or went")

# The page's history.
SEEN_BEFORE = N_("seen before")
COMES_AND_GOES = N_("comes and goes")
KEEPS_CHANGING = N_("changes on every check")
COUNTDOWN = N_("countdown")
TICKER = N_("ticker")

# The user.
IGNORE_PATTERN = N_("ignore pattern")
UNLIKE_THE_LESSON = N_("unlike what was marked as noise here")


class Sign(NamedTuple):
    """Something that speaks against reporting a difference."""

    reason: str
    is_sure: bool = False
