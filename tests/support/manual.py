"""For the tests that read the manual, and do as it says."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^ *```(\w+)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def assert_shows(actual, shown):
    """In what the manual shows, `...` stands for any lines."""
    pattern = "(?:.*\n)*".join(map(re.escape, shown.split("...\n")))
    assert re.fullmatch(pattern, actual), f"The manual shows:\n{shown}\nbut got:\n{actual}"
