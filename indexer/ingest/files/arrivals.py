"""A file or an upload on its way into the catalogue."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from indexer.ingest.files.stamps import probe
from indexer.ingest.finding.discovery import Problem
from indexer.storage.metadata import MAX_TEXT, clean_text, from_tags
from model.audio.cue import Sheet
from model.audio.decoding import Audio
from model.errors import AudioError
from model.features import Features
from model.signals.music.stored_cqt import column_count

# What a manifest says of an album image holds for each of its tracks only in these fields.
NOT_SHARED = {"external_id", "title", "isrc", "iswc", "work_title"}


@dataclass(frozen=True, slots=True)
class Location:
    path: Path
    stamp: dict[str, Any]  # the columns of `File` that tell whether it has changed
    sheet: Sheet | None = None
    listed_ns: int | None = None  # when the manifest that lists it was saved

    @property
    def key(self) -> bytes:
        return os.fsencode(self.path)


@dataclass(frozen=True)
class Arrival:
    """A decoded file or upload, or one track of an album image."""

    filename: str
    audio: Audio  # with the features as extracted; `store` completes them
    tags: dict[str, Any]
    labels: dict[str, Any]
    location: Location | None
    parts: tuple[Arrival, ...] = ()

    @property
    def digest(self) -> str:
        return self.audio.digest

    @property
    def tracks(self) -> tuple[Arrival, ...]:
        return self.parts or (self,)

    @property
    def features(self) -> list[Features]:
        return [track.audio.features for track in self.tracks]

    @property
    def columns(self) -> int:
        return sum(map(column_count, self.features))

    def with_labels(self, labels: dict[str, Any]) -> Arrival:
        parts = tuple(replace(part, labels=shared(labels)) for part in self.parts)
        return replace(self, labels=labels, parts=parts)


def shared(labels: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in labels.items() if name not in NOT_SHARED}


def arrival(
    audio: Audio, filename: str, labels: dict[str, Any], location: Location | None = None
) -> Arrival:
    filename = clean_text(filename[-MAX_TEXT:]) or "upload"
    parts = tuple(arrival(part, filename, shared(labels), location) for part in audio.parts)
    own = replace(audio, features=dict(audio.features), parts=())
    return Arrival(filename, own, from_tags(audio.tags, filename), labels, location, parts)


def from_file(
    place: Location, labels: dict[str, Any], audio: Audio | AudioError
) -> Arrival | Problem:
    if isinstance(audio, AudioError):
        return Problem(place.path, str(audio))
    stamp = place.stamp | {"probe": probe(place.path, place.stamp["size"])}
    return arrival(audio, place.path.name, labels, replace(place, stamp=stamp))
