"""Research labels its evidence in English, for the model. A reader gets those labels translated."""

import re

from monitor.text.translation import N_, Translator
from monitor.web.pages.text import term

_EDIT = re.compile(r"(?:^|(?<=: )|(?<= / ))(Added|Changed|Deleted)(?: \((.{1,500}?)\))?: ", re.M)
_PLACES = (
    N_("under {name}"),
    N_("in the list “{name}”"),
    N_("of {name}"),
    N_("columns {name}"),
    N_("moved from {name}"),
)
_NOTICES = (N_(" (new page)"), N_(" (page gone)"), N_(" (page back)"))


def relabelled(t: Translator, evidence: str) -> str:
    if t.language == "en":
        return evidence

    def label(edit: re.Match[str]) -> str:
        kind = term(t, edit[1].lower())
        places = "; ".join(_place(t, one) for one in edit[2].split("; ")) if edit[2] else ""
        return t.labelled(f"{kind} ({places})" if places else kind)

    for notice in _NOTICES:
        evidence = evidence.replace(notice, t.gettext(notice))
    return _EDIT.sub(label, evidence)


def _place(t: Translator, said: str) -> str:
    for phrase in _PLACES:
        before, after = phrase.split("{name}")
        if said.startswith(before):
            return t.gettext(phrase, name=said.removeprefix(before).removesuffix(after))
    return said
