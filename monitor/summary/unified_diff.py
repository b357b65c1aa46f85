"""The files and hunks of a unified diff, as git, diff and urlwatch write it."""

import codecs
import re
from dataclasses import dataclass, field
from textwrap import dedent

from monitor.domain.errors import UsageError

DIFF_START = re.compile(
    r"^[ \t]*(?:@@+ -\d.* @@|diff --git |--- .*\r?\n[ \t]*\+\+\+ |Binary files .* differ)"
    r"|^\d+(?:,\d+)?[acd]\d+(?:,\d+)?\r?\n[<>] |^\*{15}.*\r?\n\*\*\* \d",
    re.MULTILINE,
)
_HUNK = re.compile(r"@(@+) -\d+(?:,(\d+))? (?:-[\d,]+ )*\+\d+(?:,(\d+))? @@+(.*)")
_GIT_FILE = re.compile(r'diff --(?:git (?:(.+) \1|"?\w/.+ ("?\w/.+)|.+)|(?:cc|combined) (.+))')
_NEXT_PART = re.compile(r"diff -|(?:commit|From) [0-9a-f]{7}|[=-]{20,}\s*$|--\s*$")
_NO_FILE = "/dev/null"
_MARKS = ("+", "-", " ", "\\")
_CONTEXT = 3
_NOT_UNIFIED = "the diff does not mark its lines with + and -; make it with diff -u or git diff"


@dataclass(slots=True)
class Hunk:
    function: str = ""
    """The line above the hunk that its header quotes."""
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)

    def add(self, marks: str, line: str) -> None:
        if marks[0] == "-" or (marks[0] == " " and "-" not in marks):
            self.old.append(line)
        if marks[0] != "\\" and "-" not in marks:
            self.new.append(line)


@dataclass(slots=True)
class FileDiff:
    name: str = ""
    was_named: str = ""
    is_new: bool = False
    is_deleted: bool = False
    is_binary: bool = False
    remarks: list[str] = field(default_factory=list)
    """What happened to the file itself, in sentences."""
    hunks: list[Hunk] = field(default_factory=list)


def read_files(text: str) -> list[FileDiff]:
    """A commit's message, and any other text around the files, is left out."""
    lines = dedent(re.sub(r"\r+\n?", "\n", text)).strip("\n").split("\n")
    files, at = [FileDiff()], 0
    if _starts_within_a_hunk(lines):
        at = _read_hunk(lines, 0, files[0], None)
    is_named = False
    while at < len(lines):
        line, file = lines[at].rstrip(), files[-1]
        at += 1
        if header := _HUNK.match(line):
            at, is_named = _read_hunk(lines, at, file, header), False
        elif _is_file_header(lines, at - 1):
            if not is_named:
                files.append(file := FileDiff())
            old, new = _path(line[4:]), _path(lines[at][4:])
            file.is_new, file.is_deleted = old == _NO_FILE, new == _NO_FILE
            file.name = file.name or (old if file.is_deleted else new)
            # urlwatch can leave out the hunks' headers.
            at, is_named = _read_hunk(lines, at + 1, file, None), False
        elif named := _GIT_FILE.fullmatch(line) or re.fullmatch("CHANGED: (.+)", line):
            files.append(FileDiff(_path(named[named.lastindex or 0])))
            is_named = True
        elif binary := re.fullmatch("Binary files (.+) and (.+) differ", line):
            if not is_named:
                files.append(file := FileDiff(_path(binary[2])))
            file.is_binary, is_named = True, False
        elif line.startswith("Only in "):
            files.append(FileDiff(remarks=[line]))
        elif is_named:
            _read_git_header(line, file)
    files = [file for file in files if file != FileDiff()]
    if not files:
        raise UsageError(_NOT_UNIFIED)
    return files


def _read_git_header(line: str, file: FileDiff) -> None:
    file.is_new |= line.startswith(("new file mode ", "copy to "))
    file.is_deleted |= line.startswith("deleted file mode ")
    file.is_binary |= line == "GIT binary patch"
    if line.startswith("rename from "):
        file.was_named = _unquoted(line.removeprefix("rename from "))
    elif line.startswith(("rename to ", "copy to ")):
        file.name = _unquoted(line.split(" ", 2)[2])
    elif line.startswith("new mode "):
        file.remarks.append(f"The file {file.name} has the {line}")


def _read_hunk(lines: list[str], at: int, file: FileDiff, header: re.Match[str] | None) -> int:
    """Gives the line after it. Its counts only settle doubts, as a diff may be cut or edited."""
    hunk = Hunk(header[4].strip() if header else "")
    signs = len(header[1]) if header else 1  # A merge has a column for each parent.
    counts = (int(header[2] or 1), int(header[3] or 1)) if header else (0, 0)
    left, unmarked = counts, []
    while at < len(lines) and not _ends_hunk(lines[at : at + 3], left):
        line, at = lines[at], at + 1
        if line.startswith(_MARKS):
            hunk.add(line[:signs], line[signs:])
        else:
            # Mail programs and editors drop the space that starts a line of context.
            unmarked.append(line)
            hunk.add(" ", line)
        left = counts[0] - len(hunk.old), counts[1] - len(hunk.new)
    is_by_word = any(re.search(r"\[-.+-\]|\{\+.+\+\}", line) for line in unmarked)
    if is_by_word or (hunk.old == hunk.new and any(unmarked[:-1])):
        raise UsageError(_NOT_UNIFIED)
    # Editors drop the empty lines at the end of a file, which both sides then lack.
    if at == len(lines) and max(left) > (_CONTEXT if left[0] == left[1] else 0):
        file.remarks.append("The diff is cut off, so its last change may be incomplete")
    if hunk.old or hunk.new:
        file.hunks.append(hunk)
    return at


def _is_file_header(lines: list[str], at: int) -> bool:
    return [line[:4] for line in lines[at : at + 2]] == ["--- ", "+++ "]


def _ends_hunk(lines: list[str], left: tuple[int, int]) -> bool:
    """`left` is how many old and new lines the hunk's header has yet to see."""
    line = lines[0]
    if _is_file_header(lines, 0):
        # They may also be the lines "-- a" and "++ b".
        return min(left) <= 0 or (left != (1, 1) and any(map(_HUNK.match, lines[2:])))
    if _NEXT_PART.match(line) or _HUNK.match(line):
        return not (line.startswith("-") and left[0] > 0)
    is_gap = not line and "".join(lines[1:]).startswith(("+", "-", " "))
    return not (line.startswith(_MARKS) or is_gap) and max(left) <= 0


def _starts_within_a_hunk(lines: list[str]) -> bool:
    """As the end of a long diff does. A note with a list in it does not."""
    text = "\n".join(lines)
    start = DIFF_START.search(text)
    before = text[: start.start() if start else None]
    return bool(re.search(r"(?m)^(?:\+|-[^ -])", before)) and not re.search(r"\n[^-+ \\\n]", before)


def _path(text: str) -> str:
    """Without its time, and without the letter by which git tells the two versions apart."""
    name = re.split(r"\t| +\d{4}-\d\d-\d\d \d\d:", text)[0]
    return re.sub(r"^[abciow]/", "", _unquoted(name.strip()))


def _unquoted(name: str) -> str:
    """Git writes the bytes of a name such as 条款.md in octal."""
    if not re.fullmatch(r'"(?:[^\\]|\\[0-3][0-7]{2}|\\[tn"\\])+"', name):
        return name
    return codecs.decode(name[1:-1], "unicode_escape").encode("latin-1").decode(errors="replace")
