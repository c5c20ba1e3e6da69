"""Look up, edit and delete tracks."""

from collections.abc import Sequence

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from indexer.errors import NotFoundError
from indexer.storage.assignment import assign
from indexer.storage.database import read_state
from indexer.storage.metadata import Metadata, search_words
from indexer.storage.tables.tracks import Track, Work

LARGEST_ID = 2**31 - 1


def get_track(session: Session, track_id: int) -> Track:
    if not 0 < track_id <= LARGEST_ID or not (track := session.get(Track, track_id)):
        raise NotFoundError(f"there is no track {track_id}")
    return track


def find_tracks(text: str) -> Select[tuple[Track]]:
    """The tracks that hold every word of `text`, in their own fields or in their work's."""
    if not (words := search_words(text)):
        return select(Track)
    both = Track.search_text + " " + func.coalesce(Work.search_text, "")
    conditions = [both.contains(word, autoescape=True) for word in words]
    return select(Track).outerjoin(Work).where(*conditions)


def list_tracks(
    session: Session, text: str, limit: int, offset: int
) -> tuple[Sequence[Track], int]:
    """A page of what `find_tracks` finds, and how many there are in all."""
    found = find_tracks(text).with_only_columns(Track.id)
    ids = session.scalars(found.order_by(Track.id).limit(limit).offset(offset)).all()
    page = session.scalars(select(Track).where(Track.id.in_(ids)).order_by(Track.id)).all()
    if not search_words(text):
        return page, read_state(session).track_count
    return page, session.execute(select(func.count()).select_from(found.subquery())).scalar_one()


def edit_track(session: Session, track_id: int, changes: Metadata) -> Track:
    track = get_track(session, track_id)
    assign(session, track, changes.labels(clearing=True))
    return track


def delete_track(session: Session, track_id: int) -> None:
    session.delete(get_track(session, track_id))
    read_state(session).track_count -= 1
