"""Write down decoded files and uploads as the tracks that they are."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.ingest.files.arrivals import Arrival, Location, shared
from indexer.ingest.files.sources import drop_playback, files_of
from indexer.ingest.finding.discovery import Labels
from indexer.ingest.identity.deciding import Identity
from indexer.ingest.identity.outdated import note_departure, note_use
from indexer.storage.assignment import assign, new_labels
from indexer.storage.database import read_state
from indexer.storage.features import delete_features, write_features
from indexer.storage.settings import Settings
from indexer.storage.tables.files import File, Upload
from indexer.storage.tables.state import State
from indexer.storage.tables.tracks import Track
from model.audio.decoding import Audio
from model.audio.spans import split_digest
from model.recogniser import Recogniser
from model.runtime.files import is_gone

Outcome = Literal["added", "replaced", "known"]


def store(
    catalogue: Catalogue, arrivals: list[Arrival], said: Labels | None = None
) -> list[tuple[Track, Outcome]]:
    """Embed what still needs it, and commit the batch, all or nothing.

    `said` has the labels of all the files of the run. An album image gives several results.
    """
    tracks = [own for item in arrivals for own in item.tracks]
    with catalogue.database.reading() as session:
        digests = Track.audio_digest.in_([own.digest for own in tracks])
        known = set(session.scalars(select(Track.audio_digest).where(digests)))
    while True:
        model = catalogue.models.active()
        model.recogniser.complete([own.audio.features for own in tracks if own.digest not in known])
        with catalogue.database.writing() as session:
            if (state := read_state(session)).active_model_id == model.id:
                identity = Identity(session, catalogue.settings, said or {})
                writer = _Writer(session, state, identity, model.recogniser)
                return [result for item in arrivals for result in writer.write(item)]


def give_sound(
    session: Session, settings: Settings, track: Track, audio: Audio, kinds: list[str]
) -> None:
    """In place of any that the track had. The audio's features must be complete."""
    if track.id is not None:
        drop_playback(settings, track.audio_digest)
        delete_features(session, track.id)
    track.audio_digest, track.duration_seconds = audio.digest, audio.duration_seconds
    track.codec, track.bit_rate = audio.codec, audio.bit_rate
    session.add(track)
    session.flush()
    write_features(session, track.id, audio.features, kinds)


def labels_for(track: Track, labels: dict[str, Any]) -> dict[str, Any]:
    """Those of its file's labels that are about the track."""
    return shared(labels) if split_digest(track.audio_digest)[1] else labels


@dataclass(frozen=True)
class _Writer:
    session: Session
    state: State
    identity: Identity
    recogniser: Recogniser

    def _write_upload(self, item: Arrival) -> list[tuple[Track, Outcome]]:
        track, outcome = self._write_track(item, item, self.identity.track_with(item), set())
        self.session.merge(Upload(track_id=track.id, is_damaged=False))
        return [(track, outcome)]

    def write(self, item: Arrival) -> list[tuple[Track, Outcome]]:
        if not (place := item.location):
            return self._write_upload(item)
        if self.identity.is_stranger(item):
            return self._write_stranger(item, place)
        known = [self.identity.track_with(own) for own in item.tracks]
        whole = self.identity.track_with(item) if item.parts else known[0]
        whole = whole or self.identity.misread(item)
        # An image is still its tracks without its sheet, and a track that it was as a whole stays.
        besides = [whole] if whole else []
        if not item.parts:
            known, besides = [whole], list(self.identity.parts_of(item.digest))
        results: list[tuple[Track, Outcome]] = []
        taken = {track.id for track in known if track}
        if item.parts or whole or not besides:
            for own, track in zip(item.tracks, known, strict=True):
                results.append(self._write_track(item, own, track, taken))
                taken.add(results[-1][0].id)
        for track in besides:
            self._describe(track, item, place, None)
        self._note_files(item, place, [*(track for track, _ in results), *besides])
        return results or [(track, "known") for track in besides]

    def _write_stranger(self, item: Arrival, place: Location) -> list[tuple[Track, Outcome]]:
        tracks = [self._add(own) for own in item.tracks]
        note_use(self.session, place, item.labels)
        self.session.add_all(
            File(path=place.key, track_id=track.id, **place.stamp, labels=item.labels)
            for track in tracks
        )
        return [(track, "added") for track in tracks]

    def _add(self, own: Arrival) -> Track:
        # Done by now, unless its audio was known and it is a track of its own after all.
        self.recogniser.complete([own.audio.features])
        track = Track(tags={}, filename=own.filename)
        assign(self.session, track, own.labels, tags=own.tags)
        give_sound(self.session, self.identity.settings, track, own.audio, self.recogniser.kinds)
        self.state.track_count += 1
        return track

    def _write_track(
        self, item: Arrival, own: Arrival, track: Track | None, taken: set[int]
    ) -> tuple[Track, Outcome]:
        session, place = self.session, item.location
        outcome: Outcome = "known"
        if not track:
            self.recogniser.complete([own.audio.features])
            track, outcome = (
                self.identity.predecessor(item, own, taken, self.recogniser),
                "replaced",
            )
        if not track:
            return self._add(own), "added"
        if place:
            self._describe(track, item, place, own.tags)
        else:
            assign(session, track, own.labels, overrule=False)
        if outcome == "replaced" and split_digest(track.audio_digest)[0] != item.digest:
            for row in files_of(session, track.id):
                note_departure(session, row)
                row.is_former = True
        if outcome == "replaced":
            give_sound(session, self.identity.settings, track, own.audio, self.recogniser.kinds)
        elif track.codec is None:
            track.codec, track.bit_rate = own.audio.codec, own.audio.bit_rate
        return track, outcome

    def _describe(
        self, track: Track, item: Arrival, place: Location, tags: dict[str, Any] | None
    ) -> None:
        """Its own file, re-tagged or moved, speaks for a track. A further copy only fills gaps,
        unless a manifest says things of it that it says of no other."""
        others = self.identity.other_files(track, place)
        here = self.session.get(File, (place.key, track.id))
        is_own = not others or bool(here and not here.is_former and track.filename == item.filename)
        before = self.identity.earlier_labels(track, place)
        labels = new_labels(before, labels_for(track, item.labels))
        if is_own:
            track.filename = item.filename
        rivals = [file for file in others if not _is_same_file(file.path, place)]
        is_undisputed = not any(file.labels.keys() & labels.keys() for file in rivals)
        overrule = is_own or not rivals or (is_undisputed and place.listed_ns is not None)
        assign(self.session, track, labels, overrule or bool(here), tags if is_own else None)

    def _note_files(self, item: Arrival, place: Location, tracks: list[Track]) -> None:
        """The path holds these tracks, and no others."""
        ids = {track.id for track in tracks}
        for row in self.session.scalars(select(File).filter_by(path=place.key)).all():
            if row.track_id not in ids:
                note_departure(self.session, row)
                row.is_former = True
        note_use(self.session, place, item.labels)
        for track in tracks:
            labels = self.identity.earlier_labels(track, place) | item.labels
            self._forget_old_places(track, place)
            key = {"path": place.key, "track_id": track.id}
            state = {"is_former": False, "is_damaged": False, "labels": labels}
            self.session.merge(File(**key, **place.stamp, **state))

    def _forget_old_places(self, track: Track, place: Location) -> None:
        """A file that is merely missing may be on a drive that is not mounted, and is kept."""
        elsewhere = select(File).where(File.track_id == track.id, File.path != place.key)
        for row in self.session.scalars(elsewhere).all():
            if row.is_former or (row.inode == place.stamp["inode"] and is_gone(row.path)):
                note_departure(self.session, row)
                self.session.delete(row)


def _is_same_file(path: bytes, place: Location) -> bool:
    """Such as through a link."""
    with suppress(OSError):
        return os.path.samefile(path, place.path)
    return False
