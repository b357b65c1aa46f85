"""Plain output. Text from pages stays text: it cannot move the cursor or set the title."""

import json
import re
import sys

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Legal in JSON, but some readers split lines on them, and terminals act on the C1 codes.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def say(text: str) -> None:
    print(printable(text), flush=True)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: object, *, indent: int | None = None) -> None:
    """Always UTF-8, whatever the locale."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    text = _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))
    sys.stdout.buffer.flush()


def write_bytes(body: bytes) -> None:
    """Exactly, except to a terminal, which would obey the control codes among them."""
    if sys.stdout.isatty():
        say(body.decode(errors="replace").replace("\r\n", "\n"))
    else:
        sys.stdout.buffer.write(body)
        sys.stdout.buffer.flush()


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
