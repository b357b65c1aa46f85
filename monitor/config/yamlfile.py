"""YAML text as dicts, lists and strings, with the position of each value.

Scalars stay as typed, so `0123`, `no` and `18:30` mean what their key says, not what YAML would
guess. The tree is built from the C parser's events: that is fast, and cannot overflow its stack.
"""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

MAX_DEPTH = 40
MAX_VALUES = 1_000_000

Location = tuple[str | int, ...]

# Between brackets or braces, YAML would take the braces of `${NAME}` for a mapping.
# Two Unicode non-characters stand in for them while parsing, so no column moves.
_REFERENCE = re.compile(r"\$\{(\w+)\}")
_MASKED = "$\ufdd0\\1\ufdd1"
_MASKED_REFERENCE = re.compile(r"\$\ufdd0(\w+)\ufdd1")
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_JSON_LITERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?|true|True|TRUE|false|False|FALSE")
_LINE = re.compile(r"[^\r\n\x85\u2028\u2029]*(?:\r\n|[\r\n\x85\u2028\u2029])|.+", re.DOTALL)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class JsonLiteral(str):
    """An unquoted number, `true` or `false`: text everywhere but in a JSON body."""

    __slots__ = ()


class Problem(NamedTuple):
    line: int
    """Counted from 1."""
    key: str
    text: str


class UnreadableError(Exception):
    def __init__(self, line: int, text: str, since: int | None = None) -> None:
        self.problem = Problem(line, "", text)
        self.since = since or line
        """Where the construct that could not be read began."""


@dataclass(slots=True)
class Node:
    """A value and where it stands. Lines and columns count from 0; the end is exclusive."""

    value: Any
    line: int
    column: int
    end: tuple[int, int]
    flow: bool = False
    key_line: int | None = None
    children: dict[Any, "Node"] | None = None
    size: int = 1
    """The number of values in it, with aliases written out."""
    depth: int = 0


@dataclass(slots=True)
class YamlFile:
    text: str
    root: Node | None = None
    problems: list[Problem] = field(default_factory=list)

    def line_of(self, location: Location) -> int:
        """The line of the key at `location`, or of the nearest one above it that exists."""
        node, line = self.root, self.root.line if self.root else 0
        for step in location:
            if node and node.children and step in node.children:
                node = node.children[step]
                line = node.line if node.key_line is None else node.key_line
        return line + 1


def split_lines(text: str) -> list[str]:
    """Lines with their endings, broken where the parser breaks them."""
    return _LINE.findall(text)


def parse(text: str) -> YamlFile:
    if control := _UNPRINTABLE.search(text):
        line = len(split_lines(text[: control.end()]))
        cause = "; save the file as UTF-8, not UTF-16" if control[0] == "\0" else ""
        raise UnreadableError(line, f"holds the control character U+{ord(control[0]):04X}{cause}")
    builder = _Builder(YamlFile(text))
    try:
        for event in yaml.parse(_REFERENCE.sub(_MASKED, text), _Parser):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        # Not str(error): that can quote the line, and the line can hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        since = error.context_mark.line + 1 if error.context_mark else line
        cause = f"not valid YAML: {error.problem}"
        if error.context and since != line:
            cause += f" ({error.context} from line {since})"
        raise UnreadableError(line, cause, since) from None
    return builder.file


class _Builder:
    def __init__(self, file: YamlFile) -> None:
        self.file = file
        self._anchors: dict[str, Node] = {}
        self._open: list[tuple[Node, str | None, list[Node]]] = []
        self._values = 0

    def take(self, event: Any) -> None:
        if isinstance(event, yaml.ScalarEvent):
            self._add(self._scalar(event), event.anchor)
        elif isinstance(event, yaml.CollectionStartEvent):
            empty: Any = {} if isinstance(event, yaml.MappingStartEvent) else []
            node = self._node(event, empty)
            node.flow = bool(event.flow_style)
            self._open.append((node, event.anchor, []))
            self._check_limits(node)
        elif isinstance(event, yaml.CollectionEndEvent):
            node, anchor, items = self._open.pop()
            self._fill(node, items)
            node.end = self._node(event, None).end if node.flow else items[-1].end
            self._add(node, anchor)
        elif isinstance(event, yaml.AliasEvent):
            self._add(self._alias(event), None)

    def _node(self, event: Any, value: Any) -> Node:
        start, end = event.start_mark, event.end_mark
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise UnreadableError(start.line + 1, "put a value that starts with ! in quotes")
        self._values += 1
        return Node(value, start.line, start.column, (end.line, end.column))

    def _scalar(self, event: Any) -> Node:
        value = event.value
        if "\ufdd0" in value:
            value = _MASKED_REFERENCE.sub(r"${\1}", value)
        if event.implicit[0]:
            if not value and event.anchor:
                line = event.start_mark.line + 1
                raise UnreadableError(line, "put a value that starts with & in quotes")
            if value in _NULLS:
                value = None
            elif _JSON_LITERAL.fullmatch(value):
                value = JsonLiteral(value)
        node = self._node(event, value)
        # At each use of an alias, a long text costs as much to check as many short ones.
        node.size += len(event.value) // 100
        return node

    def _alias(self, event: Any) -> Node:
        target = self._anchors.get(event.anchor)
        if target is None:
            cause = "no anchor above has this name; put a value that starts with * in quotes"
            raise UnreadableError(event.start_mark.line + 1, cause)
        node = self._node(event, target.value)
        node.children, node.size, node.depth = target.children, target.size, target.depth
        self._values += target.size
        self._check_limits(node)
        return node

    def _check_limits(self, node: Node) -> None:
        if len(self._open) + node.depth > MAX_DEPTH:
            raise UnreadableError(node.line + 1, f"nested more than {MAX_DEPTH} levels deep")
        if self._values > MAX_VALUES:
            cause = f"more than {MAX_VALUES:,} values, counting each use of an alias in full"
            raise UnreadableError(node.line + 1, cause)

    def _add(self, node: Node, anchor: str | None) -> None:
        if anchor:
            self._anchors[anchor] = node
        if self._open:
            parent, _, items = self._open[-1]
            items.append(node)
            parent.size += node.size
            parent.depth = max(parent.depth, node.depth + 1)
        elif node.value is not None:
            if self.file.root:
                raise UnreadableError(node.line + 1, "a second document; remove the --- above it")
            self.file.root = node

    def _fill(self, node: Node, items: list[Node]) -> None:
        if isinstance(node.value, list):
            node.children = dict(enumerate(items))
            node.value = [item.value for item in items]
            return
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, item in zip(items[::2], items[1::2], strict=True):
            if not isinstance(key.value, str):
                cause = "expected a key; put a value that starts with { or [ in quotes"
                raise UnreadableError(key.line + 1, cause)
            item.key_line = key.line
            if key.value == "<<":
                merged = _merged(item) | merged
            elif first := own.get(key.value):
                cause = f"is already set on line {(first.key_line or 0) + 1}"
                self.file.problems.append(Problem(key.line + 1, key.value, cause))
            else:
                own[str(key.value)] = item
        node.children = merged | own
        node.value = {name: item.value for name, item in node.children.items()}


def _merged(node: Node) -> dict[str, Node]:
    """The keys that `<<` brings in. Of several mappings, the earlier wins."""
    sources = list((node.children or {}).values()) if isinstance(node.value, list) else [node]
    keys: dict[str, Node] = {}
    for source in reversed(sources):
        if not isinstance(source.value, dict):
            raise UnreadableError(node.line + 1, "<< takes an alias of a mapping, such as *name")
        keys |= source.children or {}
    return keys
