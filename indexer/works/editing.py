"""List, create, edit, merge and delete works."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from indexer.errors import ConflictError
from indexer.storage.found_tracks import move_work
from indexer.storage.metadata import WorkMetadata, joined, search_words
from indexer.storage.tables.tracks import Track, Work
from indexer.storage.tracks import holds
from indexer.storage.works import (
    bare_iswc,
    describe,
    get_work,
    new_work_id,
    work_named,
    work_with_iswc,
)
from model.errors import SamesongError

WORKS_PER_READ = 1000


@dataclass(frozen=True)
class WorkSummary:
    id: str
    title: str | None
    iswc: str | None
    writers: str | None
    fields: dict[str, Any]
    track_count: int
    track_title: str | None  # of its first track


def find_works(text: str) -> Select[str]:
    """The ids of the works that hold every word of `text`, alone or with one of their tracks."""
    ids = select(Work.id).order_by(Work.id)
    if words := search_words(text):
        held = (holds(Track, word) | holds(Work, word) for word in words)
        return ids.outerjoin(Track).where(*held).distinct()
    return ids


def list_works(
    session: Session, text: str, limit: int, offset: int
) -> tuple[list[WorkSummary], int]:
    """A page of what `find_works` finds, and how many there are in all."""
    if search_words(text):
        ids = session.scalars(find_works(text)).all()
        return summaries(session, ids[offset : offset + limit]), len(ids)
    ids = session.scalars(find_works(text).limit(limit).offset(offset)).all()
    return summaries(session, ids), session.execute(select(func.count(Work.id))).scalar_one()


def all_works(session: Session, text: str) -> Iterator[WorkSummary]:
    ids = session.scalars(find_works(text)).all()
    for some in batched(ids, WORKS_PER_READ, strict=False):
        yield from summaries(session, some)


def summaries(session: Session, ids: Collection[str]) -> list[WorkSummary]:
    own = select(Track.work_id, func.count().label("size"), func.min(Track.id).label("first"))
    tracks = own.where(Track.work_id.in_(ids)).group_by(Track.work_id).subquery()
    values = Work.id, Work.title, Work.iswc, Work.writers, Work.fields
    rows = (
        select(*values, func.coalesce(tracks.c.size, 0), Track.title)
        .outerjoin_from(Work, tracks, tracks.c.work_id == Work.id)
        .outerjoin(Track, Track.id == tracks.c.first)
        .where(Work.id.in_(ids))
    )
    return [WorkSummary(*row) for row in session.execute(rows.order_by(Work.id))]


def summary(session: Session, work_id: str) -> WorkSummary:
    return summaries(session, [get_work(session, work_id).id])[0]


def track_counts(session: Session, ids: Collection[str]) -> dict[str, int]:
    return {work.id: work.track_count for work in summaries(session, ids)}


def tracks_of(session: Session, work_id: str, limit: int | None, offset: int) -> Sequence[Track]:
    tracks = select(Track).filter_by(work_id=work_id).order_by(Track.id)
    return session.scalars(tracks.limit(limit).offset(offset)).all()


def create_work(session: Session, work_id: str | None, values: WorkMetadata) -> str:
    """Without an id it is named by its ISWC, as in a manifest, or else gets a new one."""
    code = bare_iswc(values.iswc)
    if code and not work_id and (twin := work_with_iswc(session, code)):
        raise ConflictError(f"the work {twin.id!r} has this ISWC already")
    work_id = work_id or code
    if work_id and session.get(Work, work_id):
        raise ConflictError(f"there is a work {work_id!r} already")
    work = work_named(session, work_id or new_work_id(session))
    describe(work, values.changes())
    return work.id


def edit_work(session: Session, work_id: str, values: WorkMetadata) -> None:
    describe(get_work(session, work_id), values.changes())


def delete_work(session: Session, work_id: str) -> None:
    """Its tracks stay, with no work."""
    _dissolve(session, get_work(session, work_id), None)


def merge_works(session: Session, work_id: str, other_id: str) -> None:
    """The other work goes. Its tracks move over, and its values fill what is empty."""
    work, other = get_work(session, work_id), get_work(session, other_id)
    if work is other:
        raise SamesongError("a work cannot be merged with itself")
    if work.bare_iswc and other.bare_iswc and work.bare_iswc != other.bare_iswc:
        raise ConflictError(
            f"{work.id!r} and {other.id!r} have different ISWCs; clear the wrong one first"
        )
    changes = {
        "title": work.title or other.title,
        "iswc": other.iswc if other.bare_iswc and not work.bare_iswc else work.iswc or other.iswc,
        "writers": joined([work.writers or "", other.writers or ""]) or None,
        "fields": other.fields | work.fields,
    }
    describe(work, changes)
    move_work(session, other.id, work.id)
    _dissolve(session, other, work)


def _dissolve(session: Session, work: Work, heir: Work | None) -> None:
    for track in tracks_of(session, work.id, None, 0):
        track.work, track.work_id = heir, heir.id if heir else None
    session.flush()
    session.delete(work)
    session.flush()
