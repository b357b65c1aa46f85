"""Reads an earlier version of a page for a comparison, whatever became of the selectors since."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

from monitor.content.noise.pairs import counterparts
from monitor.content.page import Block, Page
from monitor.content.read.formats import read
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError

_ROOTS = {"HTML": ("body",), "feed": ("/*",)}
"""Read through a selector, a whole page is cut into blocks as its parts are."""
_WORD = re.compile(r"[a-zA-Z\d]+|\w")


def reread(
    old: Document, then: Rules | None, new: Document, page: Page, rules: Rules
) -> tuple[Page, Page]:
    """The old page and the new, such that they differ only where the watched part has changed.

    `page` is `new` read with `rules`. `then` is what `old` was read with, if that is known.
    """
    if then is not None and (then.select, then.exclude) == (rules.select, rules.exclude):
        return read(old, rules), page
    before = _try(old, rules)
    fits = before is not None and not before.faults
    if before and fits and (then is None or _only_adds_or_drops(then, new, rules)):
        return before, page
    # What the selectors of both days find, of which the comparison keeps what is still watched.
    both = replace(
        rules,
        select=(*rules.select, *then.select) if then and rules.select else rules.select,
        exclude=(*rules.exclude, *then.exclude) if then else rules.exclude,
    )
    if fits or not rules.select or (then and then.select):
        before = _try(old, both) or _try(old, then or rules)
    else:
        before = None
    return _Bridge(_whole(old, rules), _whole(new, rules)).between(before, page)


def _only_adds_or_drops(then: Rules, new: Document, rules: Rules) -> bool:
    """Whether no selector was replaced because the markup had changed under it."""
    still = _try(new, then)
    return then.exclude == rules.exclude and still is not None and not still.faults


def _try(document: Document, rules: Rules) -> Page | None:
    try:
        return read(document, rules)
    except ContentError:
        return None


def _whole(document: Document, rules: Rules) -> Page:
    plain = Rules(encoding=rules.encoding)
    page = read(document, plain)
    roots = _ROOTS.get(page.format)
    return read(document, replace(plain, select=roots)) if roots else page


class _Homes:
    """Finds the blocks of a whole page in which a selected block may stand."""

    def __init__(self, page: Page) -> None:
        self._by_text: dict[str, list[Block]] = defaultdict(list)
        self._by_word: dict[str, set[Block]] = defaultdict(set)
        for block in page.blocks:
            self._by_text[block.text].append(block)
            for word in _WORD.findall(block.text):
                self._by_word[word].add(block)

    def of(self, block: Block) -> set[Block]:
        if same := self._by_text.get(block.text):
            return {one for one in same if one.heading == block.heading} or set(same)
        holders = sorted((self._by_word[word] for word in _WORD.findall(block.text)), key=len)
        return set.intersection(*holders) if holders else set()


class _Bridge:
    """The whole pages tell a block that changed from one that only came into or out of view."""

    def __init__(self, old: Page, new: Page) -> None:
        old = _alike_but_for_paths(old, new)
        self._old, self._old_homes, self._new_homes = old, _Homes(old), _Homes(new)
        self._became, self._laid_out = counterparts(old, new)
        self._was = {after: before for before, after in self._became.items()}
        self._headings = {block.heading for block in new.blocks}

    def between(self, before: Page | None, page: Page) -> tuple[Page, Page]:
        """`before` is None if it is not known which part of the old page was watched."""
        homes = {block: self._new_homes.of(block) for block in page.blocks}
        in_view = set[Block]().union(*homes.values())
        candidates = (
            self._around(in_view) if before is None else _alike_but_for_paths(before, page).blocks
        )
        texts = {block.text for block in page.blocks}
        kept = [b for b in candidates if b.text in texts or self._matters(b, in_view)]
        known = {block.text for block in kept}
        seen = set[Block]().union(*map(self._old_homes.of, kept))
        shown = []
        for block in page.blocks:
            own = homes[block]
            if block.text not in known and own and all(map(self._is_steady, own)):
                continue
            shown.append(block)
            for home in own if block.text not in known else ():
                was = self._was.get(home)
                if was is not None and was not in seen and home.text == block.text:
                    kept.append(replace(was, region=block.region, location=block.location))
                    seen.add(was)
        earlier = replace(self._old, blocks=tuple(kept), digest="", format=page.format)
        return earlier, replace(page, blocks=tuple(shown))

    def _is_steady(self, new: Block) -> bool:
        was = self._was.get(new)
        return new in self._laid_out or (was is not None and not self._differs(was, new))

    def _differs(self, old: Block, new: Block) -> bool:
        return (old.text, old.links) != (new.text, new.links) or self._has_moved(old, new)

    def _has_moved(self, old: Block, new: Block) -> bool:
        return old.heading != new.heading and old.heading in self._headings - {None}

    def _matters(self, old: Block, in_view: set[Block]) -> bool:
        """Whether it has left the page or its section, or was edited and is still watched."""
        homes = self._old_homes.of(old)
        return not homes or any(
            new is None
            or self._has_moved(home, new)
            or (new in in_view and self._differs(home, new))
            for home in homes - self._laid_out
            for new in [self._became.get(home)]
        )

    def _around(self, in_view: set[Block]) -> tuple[Block, ...]:
        """The old blocks that became what is watched, and those that have gone from beside them."""
        blocks = self._old.blocks
        near = {block for block in blocks if self._became.get(block) in in_view}
        for run in (blocks, blocks[::-1]):
            for last, block in pairwise(run):
                if last in near and block not in self._became:
                    near.add(block)
        return tuple(block for block in blocks if block in near)


def _alike_but_for_paths(old: Page, new: Page) -> Page:
    """A value in data is shown after its path, of which a new selector changes the start."""
    if old.format == "HTML":
        return old
    paths = {block.location for block in old.blocks}
    moved = defaultdict(list)
    for path in dict.fromkeys(
        block.location for block in new.blocks if block.location not in paths
    ):
        moved[path.rpartition(".")[2]].append(path)
    staying = {block.location for block in new.blocks}

    def renamed(block: Block) -> Block:
        rivals = moved.get(block.location.rpartition(".")[2], [])
        if block.location in staying or len(rivals) != 1:
            return block
        was, now = block.location, rivals[0]
        return replace(
            block,
            text=block.text.replace(f"{was}: ", f"{now}: ", 1),
            marked=block.marked.replace(f"{was}: ", f"{now}: ", 1),
            location=now,
            identity=now if block.identity == was else block.identity,
            heading=now if block.heading == was else block.heading,
        )

    return replace(old, blocks=tuple(map(renamed, old.blocks)))
