"""A find shows its track as it is now or, once that is deleted, as it last was."""

from typing import Any

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from indexer.storage.tables.scans import Find, FoundTrack
from indexer.storage.tables.tracks import Track

UNSHOWN = ("tags", "search_text", "audio_digest")
_RELEASE = update(FoundTrack).filter_by(track_id=bindparam("deleted_id"))


def found_track_of(session: Session, track: Track) -> FoundTrack:
    """`track` may have been deleted since it was read."""
    present = session.get(Track, track.id)
    known = select(FoundTrack).filter_by(former_id=track.id, track_id=present and track.id)
    if not (found := session.scalars(known.order_by(FoundTrack.id.desc())).first()):
        found = FoundTrack(
            track=present, former_id=track.id, work_id=track.work_id, columns=_columns(track)
        )
        session.add(found)
    return found


def shown_track(found: FoundTrack) -> Track:
    return found.track or Track(**found.columns | {"work_id": found.work_id}, work=found.work)


def release_track(session: Session, track: Track) -> None:
    """Call this before a track is deleted."""
    last = {"track_id": None, "work_id": track.work_id, "columns": _columns(track)}
    session.connection().execute(_RELEASE, last | {"deleted_id": track.id})


def move_work(session: Session, old_id: str, new_id: str) -> None:
    """Corrections and deleted tracks follow a work that is merged into another."""
    for table in (Find, FoundTrack):
        session.execute(update(table).filter_by(work_id=old_id).values(work_id=new_id))


def _columns(track: Track) -> dict[str, Any]:
    names = (column.key for column in Track.__table__.columns)
    credits = {name: getattr(track, name) for name in ("work_title", "iswc", "writers")}
    shown = {name: getattr(track, name) for name in names if name not in UNSHOWN}
    return shown | {"credits": credits}
