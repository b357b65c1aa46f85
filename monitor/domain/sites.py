"""Where each address that was found on a site stands."""

from typing import Literal

Standing = Literal["site", "sitemap", "waiting", "watched", "gone", "left_out", "copy", "excluded"]
"""`site`: the subscription itself. `sitemap`: is read for addresses, and is no page.
`waiting`: there is no room for it. `gone`: was watched, and is no longer there.
`left_out`: could never be read, as a broken link. `copy`: another address of a watched page.
"""
