"""Flagging a change, giving it a note and an owner, and marking it as reviewed."""

from dataclasses import replace
from datetime import datetime
from typing import TypedDict

from monitor.domain.errors import ConflictError, InvalidEntryError, no_such
from monitor.runtime.runtime import Runtime
from monitor.store.inbox import Inbox
from monitor.store.repository import batches
from monitor.store.reviews import Review, Reviews

LONGEST = {"owner": 100, "reviewed_by": 100, "note": 4000}


class Edit(TypedDict, total=False):
    """What is left out stays as it is. An empty text removes the one before."""

    flagged: bool
    owner: str
    note: str
    reviewed: bool
    reviewed_by: str


class TooLongError(InvalidEntryError):
    def __init__(self, keys: list[str]) -> None:
        super().__init__((key, f"is longer than {LONGEST[key]:,} characters") for key in keys)


def edit_review(runtime: Runtime, change_id: int, edit: Edit, *, seen: str | None = None) -> Review:
    """`seen` is the `version` that the edit was made on, if another's must not be overwritten."""
    edit = _tidied(edit)
    with runtime.database.write() as tx:
        tx.of(Reviews).hold(change_id)
        before = tx.of(Reviews).get(change_id)
        if before is None:
            raise no_such("change", change_id)
        if seen not in (None, before.version):
            raise ConflictError("someone else has edited this review meanwhile")
        review = _edited(before, edit, runtime.clock.now())
        story = tx.of(Reviews).put(change_id, review)
        for some in batches(sorted(story) if edit.get("reviewed") else []):
            tx.of(Inbox).set_unread(some, False)
    return review


def _tidied(given: Edit) -> Edit:
    edit = given.copy()
    for key in ("owner", "reviewed_by"):
        if key in edit:
            edit[key] = " ".join(edit[key].replace("\0", " ").split())
    if "note" in edit:
        edit["note"] = "\n".join(edit["note"].replace("\0", " ").strip().splitlines())
    if too_long := [key for key, most in LONGEST.items() if len(str(edit.get(key, ""))) > most]:
        raise TooLongError(too_long)
    if edit.get("reviewed_by") and not edit.get("reviewed"):
        raise InvalidEntryError([("reviewed_by", "goes only with `reviewed: true`")])
    return edit


def _edited(review: Review, edit: Edit, now: datetime) -> Review:
    review = replace(
        review,
        flagged=edit.get("flagged", review.flagged),
        owner=edit.get("owner", review.owner) or None,
        note=edit.get("note", review.note) or None,
    )
    if edit.get("reviewed") is False:
        return replace(review, reviewed_at=None, reviewed_by=None)
    name = edit.get("reviewed_by")
    # A request that is sent twice must not move the time.
    is_repeated = review.reviewed_at and (not name or name == review.reviewed_by)
    if edit.get("reviewed") and not is_repeated:
        return replace(review, reviewed_at=now, reviewed_by=name or None)
    return review
