"""Give tracks the features that a model needs and they lack: from those stored, or from a file."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sqlalchemy import select

from indexer.catalogue import Catalogue
from indexer.storage.database import Database
from indexer.storage.features import read_features, tracks_lacking, write_features
from indexer.storage.settings import Settings
from indexer.storage.tables.files import File
from indexer.storage.tables.tracks import Track
from model.audio.decoders import on_all_cores
from model.audio.decoding import Audio
from model.features import Extractors, Features
from model.recogniser import Recogniser
from model.runtime.batching import in_batches
from model.runtime.progress import Progress, Report
from model.units import COLUMN_SECONDS


def backfill(
    catalogue: Catalogue, recogniser: Recogniser, report: Report, only: set[int] | None = None
) -> set[int]:
    """Returns the tracks that still lack some. Every batch is committed, so it can be resumed."""
    kinds = recogniser.kinds
    with catalogue.database.reading() as session:
        track_ids = [t for t in tracks_lacking(session, kinds) if only is None or t in only]
    incomplete = set(track_ids)

    def gathered() -> Iterator[tuple[Track, Features]]:
        found = on_all_cores(partial(_gather, catalogue, recogniser), track_ids)
        for done, item in enumerate(found, 1):
            report(Progress("re-embedding", done, len(track_ids)))
            if item:
                yield item

    def columns(item: tuple[Track, Features]) -> int:
        return round(item[0].duration_seconds / COLUMN_SECONDS)

    for batch in in_batches(gathered(), columns, catalogue.device):
        recogniser.complete([features for _, features in batch])
        with catalogue.database.writing() as session:
            for track, features in batch:
                # Meanwhile a track may have been deleted, or given other audio.
                now = session.get(Track, track.id)
                if now and now.audio_digest == track.audio_digest:
                    lacking = set(kinds).difference(read_features(session, track.id, kinds))
                    write_features(session, track.id, features, lacking)
                    if lacking <= features.keys():
                        incomplete.remove(track.id)
    return incomplete


def sources_of(database: Database, settings: Settings, track: Track) -> list[Path]:
    """The files that held the track's sound, and are still there."""
    with database.reading() as session:
        keys = session.scalars(select(File.path).filter_by(track_id=track.id)).all()
    paths = [Path(os.fsdecode(key)) for key in keys]
    return list(filter(os.path.isfile, [*paths, settings.upload_path(track.audio_digest)]))


def _gather(
    catalogue: Catalogue, recogniser: Recogniser, track_id: int
) -> tuple[Track, Features] | None:
    """None if nothing can be added."""
    with catalogue.database.reading() as session:
        if not (track := session.get(Track, track_id)):
            return None
        features = read_features(session, track_id, recogniser.kinds)
    deaf = [signal for signal in recogniser.signals if signal.needs_audio(features)]
    extractors = {k: v for signal in deaf for k, v in signal.extractors(query=False).items()}
    if extractors and (audio := _read_again(catalogue, track, extractors)):
        return track, features | audio.features
    others = (signal for signal in recogniser.signals if signal not in deaf)
    return (track, features) if any(set(s.kinds) - features.keys() for s in others) else None


def _read_again(catalogue: Catalogue, track: Track, extractors: Extractors) -> Audio | None:
    for path in sources_of(catalogue.database, catalogue.settings, track):
        audio = catalogue.decoders.attempt(path, track.duration_seconds + 1, extractors)
        if isinstance(audio, Audio) and audio.digest == track.audio_digest:
            return audio
    return None
