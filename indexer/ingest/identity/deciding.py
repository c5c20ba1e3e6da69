"""Decide which track a recording is. A track is its audio, not its path.

Audio that the catalogue has is that track, wherever it turns up. Other audio is a new track,
unless it is the same recording as a track that has lost its last file to it.
"""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

from sqlalchemy import bindparam, exists, select
from sqlalchemy.orm import Session

from indexer.ingest.files.arrivals import Arrival, Location
from indexer.ingest.files.sources import files_of, is_uploaded
from indexer.ingest.files.stamps import is_intact
from indexer.ingest.finding.discovery import Labels
from indexer.ingest.identity.replacement import is_redrawn, is_same_recording
from indexer.storage.settings import Settings
from indexer.storage.tables.files import File
from indexer.storage.tables.tracks import Track
from model.audio.spans import SEPARATOR, split_digest
from model.recogniser import Recogniser

AFTER_SPANS = "z"  # a file's digest with this sorts after those of its spans
ACQUAINTED = select(
    exists().where(Track.audio_digest.between(bindparam("first"), bindparam("last")))
    | exists().where(File.path == bindparam("path"))
)


class Turn(IntEnum):
    """A file that would take a track over waits until every file with a better claim is stored."""

    AT_ONCE = 0
    RENAMING = 1  # it would give the track another external id
    REPLACING = 2  # it may give the track other audio


@dataclass(frozen=True)
class Identity:
    session: Session
    settings: Settings
    said: Labels  # of all the files of the run

    def turn(self, item: Arrival) -> Turn:
        if item.location is None or self.is_stranger(item):
            return Turn.AT_ONCE
        found = [(self.track_with(own), own) for own in item.tracks]
        if not all(track for track, _ in found) and self.displaced(item):
            return Turn.REPLACING
        renames = any(track and _is_other_id(track, own.labels) for track, own in found)
        return Turn.RENAMING if renames else Turn.AT_ONCE

    def is_stranger(self, item: Arrival) -> bool:
        """Whether both its audio and its path are new, which saves all other queries."""
        path = item.location.key if item.location else b""
        values = {"first": item.digest, "last": item.digest + AFTER_SPANS, "path": path}
        return not self.session.scalar(ACQUAINTED, values)

    def track_with(self, item: Arrival) -> Track | None:
        """The same audio is the same track, unless the user has given the two different ids."""
        same = select(Track).filter_by(audio_digest=item.digest).order_by(Track.id)
        twins = self.session.scalars(same).all()
        if len(twins) > 1:
            twins = sorted(twins, key=lambda twin: self._distance(twin, item))
        return next((t for t in twins if self.accepts(t, item.labels, item.location)), None)

    def accepts(self, track: Track, labels: dict[str, Any], place: Location | None) -> bool:
        """Whether a file with these labels may be the track's: no other insists on another id."""
        if not _is_other_id(track, labels):
            return True
        if place is None:
            return False
        given = self.earlier_labels(track, place).get("external_id")
        if given == labels["external_id"]:
            return True  # the track's id was edited since
        claims = {self._claim(file) for file in self.other_files(track, place)}
        if is_uploaded(self.session, self.settings, track):
            claims.add(None)
        return track.external_id not in claims and (
            None not in claims or given == track.external_id
        )

    def predecessor(
        self, item: Arrival, own: Arrival, taken: Collection[int], recogniser: Recogniser
    ) -> Track | None:
        """The track that `own`, one of the item's tracks with audio that is new, replaces."""
        for track in self.parts_of(item.digest) if item.parts else ():
            if track.id not in taken and is_redrawn(track, own.audio):
                return track
        for track in self.displaced(item):
            if track.id not in taken and is_same_recording(
                self.session, recogniser, track, own.audio
            ):
                return track
        return None

    def displaced(self, item: Arrival) -> list[Track]:
        """The tracks whose place the item's audio has taken, and which are nowhere else."""
        if not (place := item.location):
            return []
        here = select(Track).join(File).where(File.path == place.key).order_by(Track.id)
        return [
            track
            for track in self.session.scalars(here)
            if split_digest(track.audio_digest)[0] != item.digest
            and not self.other_files(track, place)
            and not is_uploaded(self.session, self.settings, track)
        ]

    def misread(self, item: Arrival) -> Track | None:
        """The track that an earlier release made of this very file, with another digest."""
        if not (place := item.location):
            return None
        stamp = {name: place.stamp[name] for name in ("size", "modified_ns")}
        here = select(Track).join(File).filter_by(path=place.key, probe=None, **stamp)
        return self.session.scalar(here.where(~File.is_former, Track.audio_digest != item.digest))

    def parts_of(self, image_digest: str) -> Sequence[Track]:
        # A range, so that the index is used. Some collations pass over the separator.
        within = Track.audio_digest > image_digest, Track.audio_digest < image_digest + AFTER_SPANS
        named = Track.audio_digest.startswith(image_digest + SEPARATOR)
        return self.session.scalars(select(Track).where(*within, named).order_by(Track.id)).all()

    def other_files(self, track: Track, place: Location) -> list[File]:
        """Those that surely still hold it."""
        files = files_of(self.session, track.id)
        return [file for file in files if file.path != place.key and is_intact(file)]

    def earlier_labels(self, track: Track, place: Location) -> dict[str, Any]:
        """What was said of the track at this path, or else where it has come from."""
        files = self.session.scalars(select(File).filter_by(track_id=track.id)).all()
        here = [file for file in files if file.path == place.key and not file.is_former]
        left = here or [file for file in files if file.is_former or not is_intact(file)]
        latest_last = sorted(left, key=lambda file: not file.is_former)
        return {name: value for file in latest_last for name, value in file.labels.items()}

    def _claim(self, file: File) -> str | None:
        now = self.said.get(Path(os.fsdecode(file.path)), {})
        claim: str | None = (file.labels | now).get("external_id")
        return claim

    def _distance(self, twin: Track, item: Arrival) -> tuple[bool, ...]:
        """Of tracks with the same audio, which one a file most likely is."""
        wanted = item.labels.get("external_id")
        is_other = wanted is not None and twin.external_id != wanted
        if not (place := item.location):
            return (is_other,)
        files = self.session.scalars(select(File).filter_by(track_id=twin.id)).all()
        return (
            is_other,
            all(file.path != place.key or file.is_former for file in files),
            all(file.inode != place.stamp["inode"] for file in files),
            bool(self.other_files(twin, place)),
            twin.filename != item.filename,
        )


def _is_other_id(track: Track, labels: dict[str, Any]) -> bool:
    wanted = labels.get("external_id")
    return wanted is not None and track.external_id not in (None, wanted)
