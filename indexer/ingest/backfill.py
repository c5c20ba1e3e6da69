"""Give tracks the features that a model needs and they lack: from those stored, or from a file."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.ingest.files.sources import drop_unused_copies
from indexer.ingest.files.stamps import is_intact
from indexer.ingest.rereading import Reading, read_again, take_reading
from indexer.storage.features import lacks, read_features, tracks_lacking, write_features
from indexer.storage.settings import Settings
from indexer.storage.tables.files import File, Upload
from indexer.storage.tables.tracks import Track
from model.audio.decoders import on_all_cores
from model.audio.spans import split_digest
from model.features import Features
from model.recogniser import Recogniser
from model.runtime.batching import in_batches
from model.runtime.progress import Progress, Report
from model.units import COLUMN_SECONDS


@dataclass(frozen=True)
class _Gathered:
    track: Track
    features: Features
    reading: Reading | None


def backfill(
    catalogue: Catalogue, recogniser: Recogniser, report: Report, only: set[int] | None = None
) -> set[int]:
    """Returns the tracks that still lack some. Every batch is committed, so it can be resumed."""
    with catalogue.database.reading() as session:
        lacking = _lacking(session, recogniser)
        wanted = lacking.keys() if only is None else lacking.keys() & only
        files = _by_file(session, recogniser, set(wanted))
    given = _fill(catalogue, recogniser, report, files, is_thorough=True)
    return {track_id for track_id in wanted if not given.get(track_id)}


def catch_up(catalogue: Catalogue, recogniser: Recogniser, report: Report) -> int:
    """The same for every indexing run, so it opens no file that has changed or was of no use.

    Returns how many tracks were given features.
    """
    with catalogue.database.reading() as session:
        if not (lacking := _lacking(session, recogniser)):
            return 0
        derivable = {
            kinds for kinds in set(lacking.values()) if _can_derive(recogniser, set(kinds))
        }
        wanted = {track for track, kinds in lacking.items() if kinds in derivable}
        wanted |= _readable(session, catalogue.settings, recogniser)
        files = _by_file(session, recogniser, wanted)
    return len(_fill(catalogue, recogniser, report, files, is_thorough=False))


def _lacking(session: Session, recogniser: Recogniser) -> dict[int, tuple[str, ...]]:
    lacking: dict[int, tuple[str, ...]] = {}
    for kind in recogniser.kinds:
        lacking |= {t: (*lacking.get(t, ()), kind) for t in tracks_lacking(session, [kind])}
    return lacking


def _can_derive(recogniser: Recogniser, lacking: set[str]) -> bool:
    stored = set(recogniser.kinds) - lacking
    return any(lacking & set(s.kinds) and not s.needs_audio(stored) for s in recogniser.signals)


def _readable(session: Session, settings: Settings, recogniser: Recogniser) -> set[int]:
    """The tracks that lack features, and have an unchanged file or an upload."""
    if (condition := lacks(session, recogniser.kinds)) is None:
        return set()
    files = select(*File.stamp_columns(), File.track_id).join(Track)
    files = files.where(~File.is_former, ~File.is_damaged)
    found = {row.track_id for row in session.execute(files.where(condition)) if is_intact(row)}
    folder = settings.upload_path("-").parent
    if kept := set(os.listdir(folder) if folder.is_dir() else ()):
        sound = Upload.is_damaged.is_not(True)
        uploads = select(Track.id, Track.audio_digest).outerjoin(Upload).where(condition, sound)
        found |= {track_id for track_id, digest in session.execute(uploads) if digest in kept}
    return found


def _by_file(session: Session, recogniser: Recogniser, wanted: set[int]) -> list[list[int]]:
    """The tracks of an album image go together, so that it is decoded once."""
    together = defaultdict(list)
    if wanted and (condition := lacks(session, recogniser.kinds)) is not None:
        rows = select(Track.id, Track.audio_digest).where(condition).order_by(Track.id)
        for track_id, digest in session.execute(rows):
            if track_id in wanted:
                together[split_digest(digest)[0]].append(track_id)
    return list(together.values())


def _fill(
    catalogue: Catalogue,
    recogniser: Recogniser,
    report: Report,
    files: list[list[int]],
    is_thorough: bool,
) -> dict[int, bool]:
    """The tracks that were given features, and whether each now has them all."""
    kinds, given = recogniser.kinds, {}

    def gathered() -> Iterator[list[_Gathered]]:
        found = on_all_cores(partial(_gather, catalogue, recogniser, is_thorough), files)
        for done, items in enumerate(found, 1):
            report(Progress("re-embedding", done, len(files)))
            yield items

    def columns(item: _Gathered) -> int:
        return round(item.track.duration_seconds / COLUMN_SECONDS)

    for batch in in_batches(chain.from_iterable(gathered()), columns, catalogue.device):
        recogniser.complete([item.features for item in batch])
        with catalogue.database.writing() as session:
            for item in batch:
                # Meanwhile a track may have been deleted, or given other audio.
                track = session.get(Track, item.track.id)
                if not track or track.audio_digest != item.track.audio_digest:
                    continue
                if item.reading:
                    take_reading(session, catalogue.settings, track, item.reading)
                lacking = set(kinds).difference(read_features(session, track.id, kinds))
                write_features(session, track.id, item.features, lacking)
                given[track.id] = lacking <= item.features.keys()
        for item in batch:
            if item.reading and item.reading.is_other_sound:
                drop_unused_copies(catalogue.database, catalogue.settings, item.track.audio_digest)
    return given


def _gather(
    catalogue: Catalogue, recogniser: Recogniser, is_thorough: bool, track_ids: list[int]
) -> list[_Gathered]:
    """A track to which nothing can be added is left out."""
    with catalogue.database.reading() as session:
        items = [
            _Gathered(track, read_features(session, track.id, recogniser.kinds), None)
            for track in session.scalars(select(Track).where(Track.id.in_(track_ids)))
        ]
    deaf = [
        (item.track, item.features)
        for item in items
        if any(signal.needs_audio(item.features) for signal in recogniser.signals)
    ]
    readings = read_again(catalogue, deaf, recogniser.extractors(query=False), is_thorough)
    found = []
    for item in items:
        if reading := readings.get(item.track.id):
            stored = {} if reading.is_other_sound else item.features
            found.append(replace(item, features=reading.audio.features | stored, reading=reading))
        elif _can_derive(recogniser, set(recogniser.kinds).difference(item.features)):
            found.append(item)
    return found
