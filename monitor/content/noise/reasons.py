"""Why a difference is not reported. docs/reference/noise.md explains each reason."""

from typing import NamedTuple

# The page says the same as before.
LAYOUT = "layout"
REORDERED = "reordered"
RENUMBERED = "renumbered"
ELSEWHERE = "shown elsewhere on the page"
TIME_ZONE = "time zone"

# Small print.
RELATIVE_TIME = "relative time"
PAGE_CLOCK = "page clock"
COUNT = "counter"
REQUEST_ID = "request id"
COPYRIGHT = "copyright year"
LAST_REPLY = "last reply"

# The page's structure.
SCROLLED_OFF = "scrolled off"
LEFT_A_RANKING = "left a changing list"
NAVIGATION = "navigation"
FOOTER = "footer"
COOKIE_BANNER = "cookie banner"
WIDGET = "advert or widget"
HIDDEN = "hidden text"
RELATED = "related links"
ROTATING_LINKS = "rotating links"
OTHER_HOST = "link to another server"
BESIDE = "beside the content"

# The page's history.
SEEN_BEFORE = "seen before"
COMES_AND_GOES = "comes and goes"
KEEPS_CHANGING = "changes on every check"
COUNTDOWN = "countdown"
TICKER = "ticker"

# The user.
IGNORE_PATTERN = "ignore pattern"


class Sign(NamedTuple):
    """Something that speaks against reporting a difference."""

    reason: str
    is_sure: bool = False
