"""Look up, make and describe works."""

import re
import secrets
from collections.abc import Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.errors import NotFoundError
from indexer.storage.metadata import MAX_TEXT, clean_text, fold, search_text, with_fields
from indexer.storage.tables.tracks import Work

# Lists have these where a title is not known. They must not make one work of many.
PLACEHOLDERS = {"", "0", "na", "none", "null", "unknown", "untitled", "tba", "tbc", "tbd"}


def get_work(session: Session, work_id: str) -> Work:
    if not (work := session.get(Work, clean_text(work_id) or "")):
        raise NotFoundError(f"there is no work {work_id!r}")
    return work


def work_named(session: Session, work_id: str) -> Work:
    """It is made if it is not there."""
    if not (work := session.get(Work, work_id)):
        session.add(work := Work(id=work_id, fields={}, search_text=search_text(work_id)))
    return work


def new_work_id(session: Session) -> str:
    """Not counted up, so that it meets neither a user's ids nor that of a deleted work."""
    while session.get(Work, work_id := f"W-{secrets.token_hex(4).upper()}"):
        pass
    return work_id


def work_with_iswc(session: Session, code: str) -> Work | None:
    return session.scalar(select(Work).filter_by(bare_iswc=code).order_by(Work.id).limit(1))


def describe(work: Work, changes: Mapping[str, Any]) -> None:
    """The one way in which a work changes. None clears a value, and free fields are merged."""
    for name, value in changes.items():
        if name == "fields":
            value = {} if value is None else with_fields(work.fields, value)
        setattr(work, name.removeprefix("work_"), value)
    work.bare_iswc = bare_iswc(work.iswc)
    named = (work.id, work.title, work.iswc, work.bare_iswc, work.writers)
    work.search_text = search_text(*named, *work.fields.values())


def bare_iswc(written: str | None) -> str | None:
    """T0345246801 for T-034.524.680-1 and its other spellings; None for what is no ISWC."""
    found = re.fullmatch(r"(?:iswc)?t([0-9]{10})", re.sub(r"[\s.:_-]", "", fold(written or "")))
    return f"T{found[1]}" if found else None


def id_from_title(title: str | None, writers: str | None) -> str | None:
    if not title or re.sub(r"\W", "", fold(title)) in PLACEHOLDERS:
        return None
    return (f"{title} ({writers})" if writers else title)[:MAX_TEXT].strip()
