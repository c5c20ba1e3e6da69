"""Decode the files of stored tracks again, and bring the tracks into line with what is found."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sqlalchemy import update
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.ingest.files.sources import is_original, longest_seconds, sources_of
from indexer.ingest.files.stamps import UNKNOWN, is_intact, probe, stamp_of
from indexer.ingest.identity.store import give_sound
from indexer.storage.settings import Settings
from indexer.storage.tables.files import File, Upload
from indexer.storage.tables.tracks import Track
from model.audio.decoding import Audio
from model.audio.images import decode_spans, embedded_sheet
from model.audio.spans import split_digest
from model.errors import AudioError
from model.features import Extractors, Features
from model.runtime.files import replacing
from model.signals.music.stored_cqt import CQT, unpack

# Within these, two decodings of a file differ only by the rounding of another machine or library.
SAME_WITHIN_SECONDS = 0.1
SAME_WITHIN_SHARE = 0.02


@dataclass(frozen=True)
class Reading:
    path: Path
    audio: Audio
    is_other_sound: bool  # than the stored one, since an earlier release misread the file


def read_again(
    catalogue: Catalogue,
    tracks: list[tuple[Track, Features]],
    extractors: Extractors,
    is_thorough: bool,
) -> dict[int, Reading]:
    """The tracks come from one file, or its copies. Only a thorough search tries changed files."""
    settings, found = catalogue.settings, dict[int, Reading]()
    holders: dict[Path, list[tuple[Track, Features]]] = {}
    with catalogue.database.reading() as session:
        for track, stored in tracks:
            for path in sources_of(session, settings, track):
                if is_thorough or _is_promising(session, track, path):
                    holders.setdefault(path, []).append((track, stored))
    for path, held in holders.items():
        wanted = [(track, stored) for track, stored in held if track.id not in found]
        sounds = _decoded(catalogue, path, [track for track, _ in wanted], extractors)
        for (track, stored), audio in zip(wanted, sounds, strict=False):
            with catalogue.database.reading() as session:
                if audio and (
                    audio.digest == track.audio_digest
                    or is_original(session, settings, track, path)
                ):
                    found[track.id] = Reading(path, audio, _differs(track, stored, audio))
                    continue
            _give_up(catalogue, track, path, is_damaged=audio is None)
    return found


def take_reading(session: Session, settings: Settings, track: Track, reading: Reading) -> None:
    """A misread track keeps its id, work and labels. It is left with no features."""
    audio, upload = reading.audio, settings.upload_path(track.audio_digest)
    track.codec, track.bit_rate = audio.codec, audio.bit_rate
    if audio.digest != track.audio_digest and upload.exists():
        # A copy, since the commit may fail, and another track may have the same upload.
        with replacing(settings.upload_path(audio.digest)) as path:
            shutil.copyfile(upload, path)
    if reading.is_other_sound:
        give_sound(session, settings, track, replace(audio, features={}), [])
    file = session.get(File, (os.fsencode(reading.path), track.id))
    if file and file.probe is None and is_intact(file):
        stamp = stamp_of(reading.path.stat()) | {"probe": probe(file.path, file.size)}
        if embedded_sheet(audio.tags).is_image:  # the next run makes its tracks
            stamp |= {"sheets_stamp": UNKNOWN, "sheet_checksum": UNKNOWN}
        for name, value in stamp.items():
            setattr(file, name, value)


def _is_promising(session: Session, track: Track, path: Path) -> bool:
    if file := session.get(File, (os.fsencode(path), track.id)):
        return not file.is_damaged and is_intact(file)
    upload = session.get(Upload, track.id)
    return not (upload and upload.is_damaged)


def _decoded(
    catalogue: Catalogue, path: Path, tracks: list[Track], extractors: Extractors
) -> list[Audio | None]:
    """One for each track; but nothing if the file could not be read, which may pass."""
    if not tracks:
        return []
    spans = [split_digest(track.audio_digest)[1] for track in tracks]
    limit = max(longest_seconds(catalogue.settings, track) for track in tracks)
    try:
        sounds = catalogue.decoders.run(decode_spans, path, limit, extractors, spans)
    except AudioError as error:
        return [] if isinstance(error.__cause__, OSError) else [None] * len(tracks)
    return [sounds.get(span) for span in spans]


def _differs(track: Track, stored: Features, audio: Audio) -> bool:
    if audio.digest != track.audio_digest:
        return True
    if abs(audio.duration_seconds - track.duration_seconds) > SAME_WITHIN_SECONDS:
        return True
    if CQT not in stored or stored[CQT] == audio.features[CQT]:
        return False
    old, new = unpack(stored[CQT]), unpack(audio.features[CQT])
    return old.shape != new.shape or np.abs(old - new).sum() > SAME_WITHIN_SHARE * new.sum()


def _give_up(catalogue: Catalogue, track: Track, path: Path, is_damaged: bool) -> None:
    """A file with other audio counts as changed, so that the next run over it settles it."""
    with catalogue.database.writing() as session:
        if path != catalogue.settings.upload_path(track.audio_digest):
            row = update(File).filter_by(path=os.fsencode(path), track_id=track.id)
            mark = {"is_damaged": True} if is_damaged else {"modified_ns": UNKNOWN}
            session.execute(row.values(mark))
        elif session.get(Track, track.id):
            session.merge(Upload(track_id=track.id, is_damaged=True))
