"""Builds pages, and runs histories of them through `assess` as the service does."""

from monitor.content.assess import assess
from monitor.domain.document import Document, Rules

URL = "https://harbour.example/notices/"
HTML = "text/html; charset=utf-8"


def page(main, before="", after="", title="Harbour notices"):
    return (
        f"<!doctype html><html><head><title>{title}</title></head><body>"
        f"<nav><a href='/'>Home</a> <a href='/about'>About</a></nav>{before}<main><h1>{title}</h1>"
        "<p>This page lists notices for everyone who uses the harbour, its moorings and its ferry."
        f"</p>{main}</main>{after}</body></html>"
    )


def document(body, content_type=HTML, url=URL):
    return Document(url, body if isinstance(body, bytes) else body.encode(), content_type)


def history(*bodies, content_type=HTML, **rules):
    """The verdict on each body after the first."""
    previous, digest, memory, verdicts = None, None, {}, []
    for body in bodies:
        current = document(body, content_type)
        verdict = assess(previous, current, Rules(**rules), memory, known_digest=digest)
        memory = verdict.memory
        if verdict.status != "failed":
            previous, digest = current, verdict.digest
        verdicts.append(verdict)
    assert verdicts[0].status == "baseline", verdicts[0].error
    return verdicts[1:]


def judge(old, new, **options):
    return history(old, new, **options)[0]


def edit(template, old, new, **rules):
    """The verdict when `@` in the main content goes from `old` to `new`."""
    return judge(page(template.replace("@", old)), page(template.replace("@", new)), **rules)


def units(verdict):
    return [(unit.kind, unit.old, unit.new) for unit in verdict.changes]


def kinds(verdict):
    return sorted(unit.kind for unit in verdict.changes)


def reasons(verdict):
    return {ignored.reason for ignored in verdict.ignored}


def doubts(verdict):
    return {ignored.reason for ignored in verdict.ignored if ignored.doubtful}


def answers(verdicts):
    """A letter for each: Changed, doubtful or noise."""
    return "".join("C" if v.changes else "d" if doubts(v) else "n" for v in verdicts)


def reported(verdict):
    return " ".join(f"{unit.old or ''} {unit.new or ''}" for unit in verdict.changes)
