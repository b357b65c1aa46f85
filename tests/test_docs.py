"""Whatever the manual points to in this repository exists."""

import re

import pytest

from tests.support.manual import PAGES, ROOT

LINK = re.compile(r'(?:\]\(|src=")(?!https?:)([^)"#]*)(?:#([^)]+))?')
SOURCE = re.compile(r"(?<![\w/.])(?:monitor|tests|benchmarks|migrations|config|docs|\.ci)/[\w/.-]*")
MODULE = re.compile(r"python -m ((?:benchmarks|tests)[\w.]+)")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    found = LINK.findall(page.read_text("utf-8"))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@each_page
def test_links_and_source_paths_exist(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target
    text = page.read_text("utf-8")
    for path in SOURCE.findall(text):
        assert (ROOT / path.rstrip(".")).exists()
    for module in MODULE.findall(text):
        path = ROOT / module.replace(".", "/")
        assert path.is_dir() or path.with_suffix(".py").exists()


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}


def test_the_pages_that_example_files_name_exist():
    for file in [*ROOT.glob("config/*.yaml"), ROOT / "docker-compose.yml", ROOT / "pyproject.toml"]:
        for path in re.findall(r"docs/[\w/-]+\.md", file.read_text("utf-8")):
            assert (ROOT / path).exists(), file
