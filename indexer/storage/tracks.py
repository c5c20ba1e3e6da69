"""Look up, edit and delete tracks."""

from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from indexer.errors import NotFoundError
from indexer.storage.database import read_state
from indexer.storage.metadata import Metadata, assign, clean_text, fold
from indexer.storage.tables.tracks import Track

LARGEST_ID = 2**31 - 1


def get_track(session: Session, track_id: int) -> Track:
    if not 0 < track_id <= LARGEST_ID or not (track := session.get(Track, track_id)):
        raise NotFoundError(f"there is no track {track_id}")
    return track


def list_tracks(
    session: Session, text: str, limit: int, offset: int
) -> tuple[Sequence[Track], int]:
    """A page of the tracks that hold every word of `text`, and how many there are in all."""
    words = fold(clean_text(text) or "").split()
    conditions = [Track.search_text.contains(word, autoescape=True) for word in words]
    page = select(Track).where(*conditions).order_by(Track.id).limit(limit).offset(offset)
    count = select(func.count()).select_from(Track).where(*conditions)
    total = session.execute(count).scalar_one() if words else read_state(session).track_count
    return session.scalars(page).all(), total


def edit_track(session: Session, track_id: int, changes: Metadata) -> Track:
    track = get_track(session, track_id)
    assign(track, changes.model_dump(exclude_unset=True))
    return track


def delete_track(session: Session, track_id: int) -> None:
    session.delete(get_track(session, track_id))
    read_state(session).track_count -= 1
