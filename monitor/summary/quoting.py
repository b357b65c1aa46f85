"""A story told in the page's own words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from monitor.summary.edits import Edit, section_of, unnumbered
from monitor.summary.excerpts import Span, differences, excerpt
from monitor.summary.stories import Story, firms_swapped
from monitor.summary.vocabulary import (
    COMPANY,
    FORCES,
    addresses,
    amounts_only_in,
    kinds_in,
    leans_back,
    prose,
    signs,
    size,
    terms,
)
from monitor.text.links import URL, find_urls, trim_url
from monitor.text.sentences import HEADLINE, SUBJECT, clip, clip_start, tidy, width
from monitor.text.translation import Translator

# Widths, in letters.
_PLACE, _VALUE, _SHORT_EDIT, _LEAST_EXCERPT, _TEASER = 48, 44, 32, 110, 200
_WHOLE_HEADLINE, _CONTEXT = 160, 50
_REWRITTEN_SHARE, _FEW_TERMS = 0.6, 4
_TURNING = {"negation", "opposites"}
_LEAST_ALSO = 0.4
# Markdown's and HTML's links, an address in brackets, and one that closes the text.
_WRITTEN_LINK = (
    r"\[([^][]+)\]\( ?https?://\S+\)|<a [^<>]*href=[^<>]*>([^<>]+)</a>"
    rf"| ?[(<（]{URL.pattern}(?:[>）]|(?<=\)))|(?<=\s){URL.pattern}\s*$"
)


def quote(story: Story, room: int, t: Translator) -> tuple[str, str]:
    """A headline, and the same more fully, in about `room` letters. A reader needs only one."""
    if story.kind == "layout":
        headline = text = t.gettext("Only numbering or layout changed")
    elif story.kind == "item":
        headline, text = _item(story.lead, t)
    elif story.kind == "repeat":
        headline, text = _repeat(story, room, t)
    elif story.kind == "list":
        headline, text = _lines(story, room, t)
    else:
        headline, text = _clause(story, room, t)
    unit = story.lead.unit
    texts = (f"{edit.old} {edit.new}" for edit in story.edits)
    links = {*unit.urls, *find_urls(" ".join([*texts, unit.heading or "", unit.title or ""]))}
    return _with_only(links, headline), _with_only(links, text)


def place_of(edit: Edit) -> str:
    """Where it stands, as briefly as still gives it its meaning."""
    unit = edit.unit
    names = reversed(
        [*(unnumbered(one, is_heading=True) for one in unit.sections), section_of(unit)]
    )
    section = next(filter(None, map(as_name, names)), "") if unit.form in ("text", "row") else ""
    lead_in = unnumbered(unit.lead_in).rstrip(":： ")
    if edit.is_record:
        place = (
            [edit.subject, edit.label]
            if edit.subject or edit.label
            else [as_name(lead_in) or section]
        )
        if width(section + "".join(place)) <= SUBJECT and edit.old and edit.new:
            place.insert(0, section)
    elif lead_in and _needs_lead_in(edit, lead_in):
        end = (len(lead_in) - 1, len(lead_in)) if _forbids(lead_in) else None
        return " › ".join(filter(None, [excerpt(lead_in, _PLACE, end), edit.label]))
    else:
        place = [edit.label or as_name(edit.subject) or section]
    room = HEADLINE if unit.form == "item" else SUBJECT
    return " › ".join(clip(name, room) for name in dict.fromkeys(place) if name)


def as_name(heading: str) -> str:
    """A long heading up to its first mark, or nothing: half a sentence names no place."""
    name = re.sub("[“”*]", "", heading).strip(" .。:：")
    if width(name) > _PLACE:
        name = re.split(r"[,;:(（，；：]| [-–—] ", name)[0].strip()
    return name if width(name) <= SUBJECT else ""


def _needs_lead_in(edit: Edit, lead_in: str) -> bool:
    """A sentence with a verb of its own stands alone, unless a "not" stands over it."""
    if (width(lead_in) <= _PLACE and not edit.subject) or _forbids(lead_in):
        return True
    return not (edit.subject or kinds_in(clip(edit.text, _PLACE)) & {"duty", "permission"})


def _forbids(lead_in: str) -> bool:
    return "negation" in kinds_in(clip_start(lead_in, _SHORT_EDIT))


def _item(edit: Edit, t: Translator) -> tuple[str, str]:
    title = clip(tidy(edit.unit.title) or _without_links(edit.new), HEADLINE * 3 // 2)
    text = _without_links(edit.new)
    text = text if title.removesuffix("…") in text or not edit.unit.title else title
    told = (title, clip(text, max(_TEASER, width(title))))
    headline, text = (t.gettext("New: {text}", text=one) for one in told)
    return headline, text


def _clause(story: Story, room: int, t: Translator) -> tuple[str, str]:
    lead = story.lead
    headline, is_whole = _headline(lead, t)
    least = _LEAST_ALSO * story.weights[0].value
    weighed = zip(story.edits[1:], story.weights[1:], strict=True)
    others = [
        edit for edit, weight in weighed if weight.value >= least or weight.turn or _is_value(edit)
    ]
    others = [edit for edit in others if edit.old or "aside" not in kinds_in(edit.text)]
    others = [
        edit for edit in others if _has_room(edit, room - width(lead.text)) or _is_value(edit)
    ]
    if story.is_stamp and lead.old and lead.new:
        return (headline if is_whole else _swap(lead),) * 2
    if others and all(bool(e.old) == bool(lead.old) != bool(e.new) for e in (lead, *others)):
        return headline, _passage(lead, others, room, t)
    told = [headline if is_whole else _in_full(lead, room, t, place_of(lead))]
    for edit in others:
        left = room - sum(map(width, told))
        if _is_value(edit) and left > 0:
            told.append(_under(edit.label, _swap(edit), t))
        elif _has_room(edit, left):
            told.append(_in_full(edit, left, t))
    text = _joined(told, t)
    return text if is_whole and width(text) <= HEADLINE else headline, text


def _passage(lead: Edit, others: list[Edit], room: int, t: Translator) -> str:
    """The weightiest sentences of a clause that came or went, in their own order."""
    quotes = {lead: excerpt(lead.text, room)}
    for edit in others:
        left = room - sum(map(width, quotes.values()))
        stands_alone = not leans_back(edit.text) or any(_follows(edit, one) for one in quotes)
        if stands_alone and _has_room(edit, left):
            quotes[edit] = excerpt(edit.text, left)
    ordered = sorted(quotes, key=lambda edit: edit.order)
    text = quotes[ordered[0]]
    for above, edit in pairwise(ordered):
        if not _follows(edit, above) or text.endswith("…") or quotes[edit].startswith("…"):
            text = f"{text.removesuffix('…')} … {quotes[edit].removeprefix('…')}"
        else:
            text += " " * (not text.endswith(tuple("。！？；"))) + quotes[edit]
    return _announced(lead, place_of(lead), text, t)


def _follows(edit: Edit, above: Edit) -> bool:
    if edit.position != above.position:
        return edit.position == above.position + 1
    return 0 <= edit.order[1] - above.order[1] - len(above.text) <= 1


def _has_room(edit: Edit, left: int) -> bool:
    return left >= min(_LEAST_EXCERPT, width(edit.text) * 0.85)


def _headline(edit: Edit, t: Translator) -> tuple[str, bool]:
    """The headline, and whether it holds all that there is to quote."""
    place = place_of(edit)
    room = max(HEADLINE - width(place), _LEAST_EXCERPT)
    if width(edit.text) <= _WHOLE_HEADLINE:
        room = _WHOLE_HEADLINE
    if edit.is_move:
        origin = clip(unnumbered(edit.unit.moved_from, is_heading=True).rstrip(":： "), _PLACE)
        text = excerpt(edit.new, room)
        moved = t.gettext(
            "“{text}” moved from “{old}” to “{new}”", text=text, old=origin, new=place
        )
        return moved, text == edit.new
    if not (edit.old and edit.new):
        whole = _without_links(edit.text)
        is_titled = edit.unit.form == "item" and edit.unit.title
        text = clip(tidy(edit.unit.title), room) if is_titled else excerpt(whole, room)
        return _announced(edit, place, text, t), bool(is_titled) or text == edit.text
    if edit.old == edit.new or _only_link_differs(edit):
        text = excerpt(URL.sub("…", edit.new).rstrip(" (:;.…)"), room)
        told = t.gettext("a link changed in “{text}”", text=text)
        if not terms(text) or text == place:
            told = t.gettext("a link changed")
        return _under(place, told, t), edit.old == edit.new
    if _is_value(edit):
        return _under(place, _swap(edit), t), True
    told, is_whole = _edited(edit, room, t)
    return _under(place, told, t), is_whole


def _edited(edit: Edit, room: int, t: Translator) -> tuple[str, bool]:
    if size(edit.gained | edit.lost) > _FEW_TERMS and amounts_only_in(edit.old, edit.new):
        return _by_its_amount(edit, room, t), False
    if _is_rewritten(edit):
        return t.gettext("now “{text}”", text=excerpt(edit.new, room)), False
    main, *others = differences(edit.old, edit.new)
    if others and not (edit.gained or edit.lost):
        # Words changed places, and one half of that would mislead.
        return t.gettext("now “{text}”", text=excerpt(edit.new, room, main.new)), False
    removed, added = _bare(edit.old[slice(*main.old)]), _bare(edit.new[slice(*main.new)])
    if max(width(removed), width(added)) > _SHORT_EDIT:
        if terms(removed) and terms(added):
            return t.gettext("now “{text}”", text=excerpt(edit.new, room, main.new)), False
        words = excerpt(max(added, removed, key=width), _LEAST_EXCERPT - _CONTEXT // 2)
        if width(added) > width(removed):
            gist = _before(edit.new, main.new)
            return t.gettext("adds “{words}” to “{text}”", words=words, text=gist), False
        gist = _before(edit.old, main.old)
        return t.gettext("drops “{words}” from “{text}”", words=words, text=gist), False
    text = excerpt(edit.new, room, main.new)
    more = [(_bare(edit.old[slice(*one.old)]), _bare(edit.new[slice(*one.new)])) for one in others]
    more = [(was, now) for was, now in more if terms(was) != terms(now)]
    if more and not (
        amounts_only_in(added, removed) or kinds_in(f"{removed} | {added}") & _TURNING
    ):
        # One of several edits would be taken for the only one.
        return t.gettext("now “{text}”", text=text), False
    is_whole = text == edit.new and not more
    if not re.search(r"\w", removed + added) and signs(edit.old) == signs(edit.new):
        return t.gettext("punctuation changed in “{text}”", text=excerpt(edit.new, _CONTEXT)), False
    if removed and added:
        return t.gettext("{old} → {new} in “{text}”", text=text, old=removed, new=added), is_whole
    if added:
        return t.gettext("“{text}” (adds “{new}”)", text=text, new=added), is_whole
    return t.gettext("“{text}” (drops “{old}”)", text=text, old=removed), is_whole


def _by_its_amount(edit: Edit, room: int, t: Translator) -> str:
    """Amid a rewrite, the amount is the news. It gets an arrow only if the pairing is sure."""
    gone, come = amounts_only_in(edit.old, edit.new), amounts_only_in(edit.new, edit.old)
    was = edit.old[slice(*gone[0][1])]
    text = excerpt(edit.new, room, come[0][1] if come else None)
    if not come:
        return t.gettext("now “{text}” (drops “{old}”)", text=text, old=was)
    if len(gone) == len(come) == 1 and come[0][0].unit == gone[0][0].unit:
        now = edit.new[slice(*come[0][1])]
        return t.gettext("{old} → {new} in “{text}”", text=text, old=was, new=now)
    return t.gettext("now “{text}”", text=text)


def _before(sentence: str, span: Span) -> str:
    """What the rest of a sentence is about."""
    rest = sentence[: span[0]].rstrip(" ,;，；")
    return excerpt(
        f"{rest}…" if width(rest) >= _CONTEXT // 2 else f"…{sentence[span[1] :].lstrip(' ,')}",
        _CONTEXT,
    ).replace("……", "…")


def _in_full(edit: Edit, room: int, t: Translator, place: str = "") -> str:
    if not (edit.old and edit.new):
        return _announced(edit, place, excerpt(edit.text, room), t)
    if edit.old == edit.new:
        return _headline(edit, t)[0]
    found = differences(edit.old, edit.new)
    removed = ((one.old, edit.old[slice(*one.old)]) for one in found)
    lost = [span for span, words in removed if terms(words) & edit.lost]
    amount = next((span for _, span in amounts_only_in(edit.old, edit.new)), None)
    if amount or _is_rewritten(edit):
        focus = next((span for _, span in amounts_only_in(edit.new, edit.old)), None)
        new = excerpt(edit.new, max(room - width(edit.old), room * 3 // 5), focus)
        old = excerpt(edit.old, max(room - width(new), _LEAST_EXCERPT), amount)
    elif lost or not edit.gained or kinds_in(edit.old[slice(*found[0].old)]) & FORCES:
        was = (lost or [found[0].old])[0]
        needed = min(width(edit.old[slice(*was)]) + SUBJECT, room // 2)
        new, old = excerpt(edit.new, room - needed, found[0].new), excerpt(edit.old, needed, was)
    else:
        new, added = excerpt(edit.new, room, found[0].new), _bare(edit.new[slice(*found[0].new)])
        told = t.gettext("“{text}” (adds “{new}”)", text=new, new=clip(added, _SHORT_EDIT))
        return _under(place, told, t)
    return _under(place, t.gettext("now “{text}” Before: “{old}”", text=new, old=old), t)


def _lines(story: Story, room: int, t: Translator) -> tuple[str, str]:
    lead, place = story.lead, place_of(replace(story.lead, subject="", label=""))
    whole = _joined(
        [unnumbered(u.new or u.old) for u in dict.fromkeys(e.unit for e in story.edits)], t
    )
    short = clip(whole, max(HEADLINE - width(place), _LEAST_EXCERPT))
    headline = _announced(lead, place, short, t)
    return headline, headline if short == whole else _announced(lead, place, clip(whole, room), t)


def _repeat(story: Story, room: int, t: Translator) -> tuple[str, str]:
    lead, count = story.lead, len({edit.position for edit in story.edits})
    told = _headline(lead, t)[0]
    if lead.old and lead.new and (lead.gained or lead.lost):
        main = differences(lead.old, lead.new)[0]
        old, new = _bare(lead.old[slice(*main.old)]), _bare(lead.new[slice(*main.new)])
        if firms := firms_swapped(lead):
            old, new = map(_with_legal_form, firms, (lead.old, lead.new))
        if _is_value(lead) and (lead.subject or lead.label):
            told = _under(lead.label, _swap(lead), t)
        elif old and new and len({edit.new for edit in story.edits}) > 1:
            told = t.gettext("“{old}” is now “{new}”", old=clip(old, _VALUE), new=clip(new, _VALUE))
    headline = t.gettext("{text}, in {n:,} places", text=told, n=count) if count > 1 else told
    if records := dict.fromkeys(edit.subject for edit in story.edits if edit.unit.form != "text"):
        listed = clip(t.pgettext("in a list", "; ").join(filter(None, records)), room)
        return headline, t.labelled(headline, listed) if listed else headline
    return headline, t.labelled(headline, _in_full(lead, room - width(headline), t))


def _with_legal_form(firm: str, text: str) -> str:
    end = next(found.end() for found in re.finditer(COMPANY, text) if found[0] == firm)
    form = re.match(r",? [A-Za-z]+|有限公司", text[end:])
    return firm + (form[0] if form else "")


def _announced(edit: Edit, place: str, text: str, t: Translator) -> str:
    place = "" if place == text else place
    if not edit.new:
        if place:
            return t.gettext("Removed from “{heading}”: {text}", heading=place, text=text)
        return t.gettext("Removed: {text}", text=text)
    if place:
        return t.gettext("New under “{heading}”: {text}", heading=place, text=text)
    return t.gettext("New: {text}", text=text)


def _is_value(edit: Edit) -> bool:
    """A price, a date or a state, which is best given whole."""
    longest = _VALUE if edit.is_record or not edit.new.endswith((".", "。")) else _SHORT_EDIT
    return bool(edit.old and edit.new) and max(width(edit.old), width(edit.new)) <= longest


def _swap(edit: Edit) -> str:
    # It says what came before as well.
    is_return = re.fullmatch(
        r"back in stock|(?:恢复|重新)(?:有货|供货|到货)", edit.new, re.IGNORECASE
    )
    return edit.new if is_return else f"{edit.old} → {edit.new}"


def _is_rewritten(edit: Edit) -> bool:
    """So little is left that the two texts say more than the edits between them."""
    was, now = terms(edit.old), terms(edit.new)
    return (
        min(len(was - now) / (len(was) or 1), len(now - was) / (len(now) or 1))
        > 1 - _REWRITTEN_SHARE
    )


def _only_link_differs(edit: Edit) -> bool:
    same_words = prose(edit.old).split() == prose(edit.new).split()
    return same_words and any("/" in one for one in {*addresses(edit.old)} ^ {*addresses(edit.new)})


def _under(place: str, text: str, t: Translator) -> str:
    if place:
        return t.labelled(place.rstrip(":： "), text)
    # Only our own words get a capital: quoted text stays as it is written.
    return text[0].upper() + text[1:] if re.match(r"[a-z ]+ “|a link changed$", text) else text


def _joined(parts: Sequence[str], t: Translator) -> str:
    """Parts that do not end in a mark of their own get one."""
    ended = [
        part
        if part.endswith(tuple("。！？：；，"))
        else f"{part} "
        if part.rstrip("”")[-1:] in ".!?…:;,。"
        else part + t.pgettext("in a list", "; ")
        for part in parts[:-1]
    ]
    return "".join([*ended, *parts[-1:]])


def _bare(words: str) -> str:
    return (
        words.strip(" ,;:，。；：、|").removesuffix(".")
        if len(words.strip()) > 1
        else words.strip()
    )


def _without_links(text: str) -> str:
    """They are listed beside the point."""
    return (re.sub(_WRITTEN_LINK, r"\1\2", text).strip(" -–—|") or text) if "://" in text else text


def _with_only(links: set[str], text: str) -> str:
    """Part of a link would lead somewhere else."""
    return URL.sub(lambda match: match[0] if trim_url(match[0]) in links else "…", text)
