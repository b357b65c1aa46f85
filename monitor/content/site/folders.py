"""Many addresses, sorted into folders so that a person can take them in."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from monitor.content.site.addresses import path_of


@dataclass(frozen=True, slots=True)
class Folder:
    path: str
    count: int
    """With the pages of its folders."""
    folders: list["Folder"]
    """The largest first."""
    urls: list[str]


def in_folders(urls: Iterable[str]) -> Folder:
    """A folder with one page is shown as that page, and one with only a folder as that folder."""
    return _folder({url: path_of(url).partition("?")[0] for url in urls})


def _folder(paths: dict[str, str]) -> Folder:
    own, last = min(paths.values()).rpartition("/")[0] + "/", max(paths.values())
    while not last.startswith(own):
        own = own[:-1].rpartition("/")[0] + "/"
    beneath: dict[str, dict[str, str]] = defaultdict(dict)
    for url, path in paths.items():
        name, slash, _ = path.removeprefix(own).partition("/")
        beneath[name + slash if slash else url][url] = path
    folders = [_folder(some) for some in beneath.values() if len(some) > 1]
    urls = [url for some in beneath.values() if len(some) == 1 for url in some]
    folders.sort(key=lambda folder: (-folder.count, folder.path))
    return Folder(own, len(paths), folders, sorted(urls))
