"""Decide which track a recording is, and write it down."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.storage.assignment import assign, new_labels
from indexer.storage.database import read_state
from indexer.storage.features import delete_features, write_features
from indexer.storage.metadata import MAX_TEXT, clean_text, from_tags
from indexer.storage.registry import LoadedModel
from indexer.storage.tables.files import File
from indexer.storage.tables.tracks import Track
from model.audio.decoding import Audio
from model.features import Features

Outcome = Literal["added", "replaced", "known"]


@dataclass(frozen=True)
class Location:
    path: Path
    size: int
    modified_ns: int


@dataclass(frozen=True)
class Arrival:
    """A decoded file or upload."""

    filename: str
    duration_seconds: float
    digest: str
    tags: dict[str, Any]
    labels: dict[str, Any]
    features: Features  # as extracted; `store` completes them
    location: Location | None
    warnings: list[str]


def arrival(
    audio: Audio, filename: str, labels: dict[str, Any], location: Location | None = None
) -> Arrival:
    filename = clean_text(filename[-MAX_TEXT:]) or "upload"
    tags, features = from_tags(audio.tags, filename), dict(audio.features)
    return Arrival(
        filename,
        audio.duration_seconds,
        audio.digest,
        tags,
        labels,
        features,
        location,
        audio.warnings,
    )


def store(catalogue: Catalogue, arrivals: list[Arrival]) -> list[tuple[Track, Outcome]]:
    """Embed what still needs it, and commit the batch, all or nothing."""
    with catalogue.database.reading() as session:
        digests = Track.audio_digest.in_([item.digest for item in arrivals])
        known = set(session.scalars(select(Track.audio_digest).where(digests)))
    while True:
        model = catalogue.models.active()
        model.recogniser.complete([item.features for item in arrivals if item.digest not in known])
        with catalogue.database.writing() as session:
            if read_state(session).active_model_id == model.id:
                return [_store_one(session, item, model) for item in arrivals]


def relabel(session: Session, file: File, labels: dict[str, Any]) -> None:
    """Apply what a manifest or folder says now that it did not say before."""
    assign(session, session.get_one(Track, file.track_id), new_labels(file.labels, labels))
    file.labels = file.labels | labels


def _store_one(session: Session, item: Arrival, model: LoadedModel) -> tuple[Track, Outcome]:
    file = session.get(File, os.fsencode(item.location.path)) if item.location else None
    track, outcome = _identity(session, item, file)
    # A further copy of a track's audio adds what was missing, and overrules nothing.
    in_charge = outcome != "known" or _speaks_for(session, track, item, file)
    if in_charge:
        track.filename = item.filename
    labels = new_labels(file.labels if file and file.track_id == track.id else {}, item.labels)
    assign(session, track, labels, overrule=in_charge, tags=item.tags if in_charge else None)

    if outcome != "known":
        track.audio_digest, track.duration_seconds = item.digest, item.duration_seconds
        session.add(track)
        session.flush()
        delete_features(session, track.id)
        # Done by now, unless its audio was known and it is a track of its own after all.
        model.recogniser.complete([item.features])
        write_features(session, track.id, item.features, model.recogniser.kinds)
        read_state(session).track_count += outcome == "added"
    if place := item.location:
        session.merge(
            File(
                path=os.fsencode(place.path),
                track_id=track.id,
                size=place.size,
                modified_ns=place.modified_ns,
                labels=(file.labels if file else {}) | item.labels,
            )
        )
    return track, outcome


def _identity(session: Session, item: Arrival, file: File | None) -> tuple[Track, Outcome]:
    """The same audio is the same track, unless the user has given the two different ids."""
    here = session.get_one(Track, file.track_id) if file else None
    if here and here.audio_digest == item.digest:
        return here, "known"
    external_id = item.labels.get("external_id")
    for twin in session.scalars(select(Track).filter_by(audio_digest=item.digest).order_by("id")):
        if external_id is None or twin.external_id in (None, external_id):
            return twin, "known"
    if here and not _has_other_file(session, here, item):
        return here, "replaced"
    return Track(tags={}), "added"


def _speaks_for(session: Session, track: Track, item: Arrival, file: File | None) -> bool:
    """Whether this is the track's own file, re-tagged or moved, and not a further copy."""
    if item.location is None:
        return False
    own = file is not None and file.track_id == track.id and track.filename == item.filename
    return own or not _has_other_file(session, track, item)


def _has_other_file(session: Session, track: Track, item: Arrival) -> bool:
    files = session.scalars(select(File).filter_by(track_id=track.id))
    own = item.location and os.fsencode(item.location.path)
    return any(file.path != own and _is_unchanged(file) for file in files)


def _is_unchanged(file: File) -> bool:
    try:
        status = os.stat(file.path)
    except OSError:
        return False
    return (status.st_size, status.st_mtime_ns) == (file.size, file.modified_ns)
