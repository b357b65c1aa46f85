"""Other tools' selectors and rules about lines, as ours, which are about blocks."""

import json
import re

from monitor.manage.importers.job import Job
from monitor.text.keywords import found_anywhere

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|.", re.DOTALL)
_LINE_EDGES = {"^": r"(?<=^|\| )", "$": r"(?= \||$)"}
_FLAGS = re.compile(r"\(\?([aimsux]+)\)")
# What only the other tool's rendering holds: tags, Markdown, JSON's quotes, spacing for layout.
_MARKUP = re.compile(r'(?<![?P])<|[#"\n]|\\[*\[\]|nt]|https?:|href|  ')
_JQ_STEP = re.compile(r'(?:\.([A-Za-z_]\w*)|\.("[^"\\]*")|\.?\[("[^"\\]*"|-?\d*)\])\??')
_NAME = r"(?:[\w-]+\|)?([A-Za-z_][\w-]*)"
_PREFIX = re.compile(r"""("[^"]*"|'[^']*')|(?<![\w@:-])(?:[A-Za-z_][\w-]*|\*):(?=[A-Za-z_*])""")


def literal(text: str) -> str:
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)


def within_a_line(pattern: str) -> str:
    """The pattern with `^`, `$` and `.` bounded by one line of a block."""
    return _rewritten(pattern, _LINE_EDGES | {".": "[^|]"})


def lines_matching(pattern: str) -> str:
    # A key of JSON is shown without its quotes.
    pattern = re.sub(r'^"([\w-]+)"(?:: ?)?$', r'(?:"\1"|\\b\1:)', pattern)
    return rf"(?:^|\| )[^|]*{_grouped(within_a_line(pattern))}[^|]*"


def watch_only_matches(job: Job, setting: str, patterns: list[str]) -> None:
    """Reports only blocks that match one of the patterns, unless that could hide every change."""
    if any(_MARKUP.search(pattern) for pattern in patterns):
        job.lacks(setting, "it looks for markup, so all the text is watched")
    elif words := _words("|".join(patterns)):
        job.extend("keywords", [found_anywhere(word.strip()) for word in words])
    elif patterns:
        either = "|".join(_grouped(_rewritten(pattern, _LINE_EDGES)) for pattern in patterns)
        job.extend("ignore", [f"^(?!.*(?:{either})).*"])


def _words(pattern: str) -> list[str]:
    """The alternatives of a pattern that is nothing but plain text."""
    words = [""]
    for token in _TOKEN.findall(pattern.replace("(?i)", "")):
        if token == "|":
            words.append("")
        elif re.fullmatch(r"\\\W|[^\\.^$*+?{}\[\]()]", token):
            words[-1] += token[-1]
        else:
            return []
    return words if all(map(str.strip, words)) else []


def _rewritten(pattern: str, replacements: dict[str, str]) -> str:
    return _TOKEN.sub(lambda token: replacements.get(token[0], token[0]), pattern)


def _grouped(pattern: str) -> str:
    """Safe to put inside another pattern: its flags and alternatives stay its own."""
    if flags := _FLAGS.match(pattern):
        return f"(?{flags[1]}:{pattern[flags.end() :]})"
    return f"(?:{pattern})" if "|" in _TOKEN.findall(pattern) else pattern


def jq_as_jsonpath(query: str) -> str | None:
    """None unless the query is a plain path, such as `.plans[] | .price`."""
    path = "$"
    for stage in map(str.strip, query.split("|")):
        if not stage.startswith(".") or (stage != "." and _JQ_STEP.sub("", stage)):
            return None
        for name, quoted, index in _JQ_STEP.findall(stage):
            path += f".{name}" if name else f"[{quoted or index or '*'}]"
    return path


def css_as_xpath(selector: str) -> str | None:
    """For XML, which takes no CSS here. None unless the selector is made of element names."""
    paths = []
    for alternative in selector.split(","):
        path, axis = "", "//"
        for part in alternative.replace(">", " > ").split():
            if part == ">":
                axis = "/"
            elif name := re.fullmatch(_NAME, part):
                path, axis = path + axis + name[1], "//"
            else:
                return None
        paths.append(path)
    return " | ".join(paths) if all(paths) else None


def as_xpath(path: str) -> str:
    """Marked as XPath where its first character does not say so. Namespace prefixes go."""
    path = _PREFIX.sub(lambda found: found[1] or "", path.strip())
    return path if path.startswith(("/", "(", "./")) else f"xpath:{path}"


def by_attribute(name: str, value: str) -> str:
    if name in ("id", "class") and re.fullmatch(r"[A-Za-z_][\w-]*", value):
        return ("#" if name == "id" else ".") + value
    return f"[{name}={json.dumps(value, ensure_ascii=False)}]"
