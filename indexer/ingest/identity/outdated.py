"""A manifest names paths. Once a path holds other audio, its old row is not about that audio."""

from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from indexer.ingest.files.arrivals import Location
from indexer.storage.assignment import new_labels
from indexer.storage.tables.files import File, OutdatedLabels
from indexer.storage.tables.tracks import Track
from model.audio.spans import split_digest

WARNING = (
    "its row in the manifest was written for other audio at this path, and was not used;"
    " correct the manifest, or save it again if the row is right"
)


def is_outdated(session: Session, place: Location, labels: dict[str, Any], digest: str) -> bool:
    """A manifest that was saved after the file got there is about that file, whatever it says."""
    arrived_ns = max(place.stamp["changed_ns"], place.stamp["modified_ns"])
    if not labels or place.listed_ns is None or place.listed_ns >= arrived_ns:
        return False
    held = select(File.labels, Track.audio_digest).join(Track).where(~File.is_former)
    left = select(OutdatedLabels.labels, OutdatedLabels.audio_digest).filter_by(path=place.key)
    said = [*session.execute(held.where(File.path == place.key)), *session.execute(left)]
    about = {split_digest(of)[0] for before, of in said if not new_labels(before, labels)}
    return bool(about) and split_digest(digest)[0] not in about


def note_departure(session: Session, row: File) -> None:
    """Call it when a track leaves a path."""
    if row.labels and not row.is_former:
        digest = split_digest(session.get_one(Track, row.track_id).audio_digest)[0]
        before = session.get(OutdatedLabels, row.path)
        labels = (before.labels if before else {}) | row.labels
        session.merge(OutdatedLabels(path=row.path, audio_digest=digest, labels=labels))


def note_use(session: Session, place: Location, labels: dict[str, Any]) -> None:
    """Call it when a file takes on labels."""
    if labels and place.listed_ns is not None:
        session.execute(delete(OutdatedLabels).filter_by(path=place.key))
