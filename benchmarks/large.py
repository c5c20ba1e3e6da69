"""Build or grow a large catalogue: real tracks, planted among synthetic ones.

    python benchmarks/large.py DATA_DIR TRACKS SONGS MUSIC...

MUSIC is indexed as usual. The other tracks get embeddings from `Filler`, made of the generated
songs in the folder SONGS, and an empty file that counts as unchanged. Their frames and features
would take 215 GB for a million, so `flesh_out` adds them only for those that a query will read.
"""

import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from filler import Filler
from songs import COVERED_WORKS, VERSIONS, generated_songs
from sqlalchemy import delete, func, insert, select

from indexer.catalogue import Catalogue
from indexer.ingest.discovery import discover
from indexer.ingest.run import ingest
from indexer.storage.database import read_state
from indexer.storage.metadata import fold
from indexer.storage.settings import Settings
from indexer.storage.tables.features import Embedding, Spectrum
from indexer.storage.tables.files import File
from indexer.storage.tables.tracks import Track
from model.runtime.processes import tune_process
from model.signals.music.stored_cqt import pack
from model.units import COLUMN_SECONDS

PARENT_SONGS = 3000
TRACKS_PER_COMMIT = 5000
MOST_FILES = 100_000
SECONDS = 240
WORDS = "blue night river love home fire road rain heart gold summer train moon city song".split()  # noqa: SIM905


def grow(catalogue: Catalogue, total: int, songs_folder: Path) -> None:
    model, songs = catalogue.models.active(), generated_songs(songs_folder)
    parents = range(COVERED_WORKS * VERSIONS, COVERED_WORKS * VERSIONS + PARENT_SONGS)
    filler = Filler([model.recogniser.embed([songs.cqt(song)])[0] for song in parents])
    while True:
        with catalogue.database.writing() as session:
            state = read_state(session)
            if (count := min(total - state.track_count, TRACKS_PER_COMMIT)) <= 0:
                return
            first = session.execute(select(func.max(Track.id))).scalar_one() + 1
            ids = range(first, first + count)
            session.execute(insert(Track), [_track(number) for number in ids])
            embeddings = [
                {"track_id": number, "model_id": model.id, "vectors": v.tobytes(), "outline": b""}
                for number, v in zip(ids, filler.tracks(first, count), strict=True)
            ]
            session.execute(insert(Embedding), embeddings)
            if first < MOST_FILES:
                session.execute(insert(File), [_file(catalogue, number) for number in ids])
            state.track_count += count


def flesh_out(catalogue: Catalogue, track_ids: Iterable[int], songs_folder: Path) -> None:
    """Give each the frames and features of four minutes of generated songs."""
    songs, recogniser = generated_songs(songs_folder), catalogue.models.active().recogniser
    cqts = [
        np.concatenate([songs.cqt(song) for song in range(first, first + 6)])[
            : round(SECONDS / COLUMN_SECONDS)
        ]
        for first in range(4000, 4600, 6)
    ]
    outlines = [recogniser.analyse([cqt])[0].outline.pack() for cqt in cqts]
    spectra = [pack(cqt).tobytes() for cqt in cqts]
    for track_id in track_ids:
        with catalogue.database.writing() as session:
            row = session.scalars(select(Embedding).filter_by(track_id=track_id)).one()
            if not row.outline:
                row.outline = outlines[track_id % len(cqts)]
                session.execute(delete(Spectrum).filter_by(track_id=track_id))
                session.add(Spectrum(track_id=track_id, columns=spectra[track_id % len(cqts)]))


def _track(number: int) -> dict[str, object]:
    title = " ".join(WORDS[number // len(WORDS) ** place % len(WORDS)] for place in range(4))
    names = {"title": title.title(), "artist": f"Band {number % 9973}", "filename": f"{number}.mp3"}
    facts = {"id": number, "duration_seconds": SECONDS, "audio_digest": str(number), "tags": {}}
    return names | facts | {"search_text": fold(" ".join(names.values()))}


def _file(catalogue: Catalogue, number: int) -> dict[str, object]:
    path = catalogue.settings.data_dir / "files" / str(number // 100) / f"{number}.mp3"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    place = {"path": os.fsencode(path), "size": 0, "modified_ns": path.stat().st_mtime_ns}
    return place | {"track_id": number, "labels": {}}


def main(data_dir: str, tracks: str, songs: str, *music: str) -> None:
    tune_process()
    catalogue = Catalogue(Settings(data_dir=Path(data_dir).resolve(), database_url=None))
    ingest(catalogue, discover(list(map(Path, music))).labels)
    grow(catalogue, int(tracks), Path(songs))
    start = time.process_time()
    catalogue.indexes.tend(catalogue.models.active())
    print(f"the index of {tracks} tracks took {time.process_time() - start:.0f} CPU seconds")


if __name__ == "__main__":
    main(*sys.argv[1:])
