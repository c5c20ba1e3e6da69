"""Build or grow a large catalogue: real tracks, planted among synthetic ones.

    python benchmarks/large.py DATA_DIR TRACKS SONGS MUSIC...

MUSIC is indexed as usual. The other tracks get embeddings and peaks from `filler.py`, and an empty
file that counts as unchanged. The generated songs for that are kept in the folder SONGS. Frames and
CQTs take most of the room, so `flesh_out` gives whole ones only to those that a query will read.
"""

import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from filler import Filler, PeakFiller
from songs import COVERED_WORKS, VERSIONS, generated_songs
from sqlalchemy import delete, func, insert, select

from indexer.catalogue import Catalogue
from indexer.ingest.finding.discovery import discover
from indexer.ingest.run import ingest
from indexer.storage.database import read_state
from indexer.storage.features import write_features
from indexer.storage.metadata import fold
from indexer.storage.settings import Settings
from indexer.storage.tables.features import Feature
from indexer.storage.tables.files import File
from indexer.storage.tables.tracks import Track
from model.runtime.processes import tune_process
from model.signals.music.stored_cqt import CQT

SONGS, REAL_TRACKS = 1200, 250
TRACKS_PER_COMMIT = 5000
MOST_FILES = 100_000
SECONDS = 240
WORDS = "blue night river love home fire road rain heart gold summer train moon city song".split()  # noqa: SIM905


def grow(catalogue: Catalogue, total: int, songs_folder: Path) -> None:
    recogniser, songs = catalogue.models.active().recogniser, generated_songs(songs_folder, SONGS)
    *_, vectors, peaks = recogniser.kinds
    parents = songs.tracks[COVERED_WORKS * VERSIONS :]
    filler = Filler([recogniser.music.analyser.embed([song.cqt()])[0] for song in parents])
    brief = recogniser.completed(recogniser.cut(parents[0], 0, 3))
    with catalogue.database.reading() as session:
        real = select(Feature.data).filter_by(kind=peaks).order_by(Feature.id).limit(REAL_TRACKS)
        peak_filler = PeakFiller(list(session.scalars(real)))
    while True:
        with catalogue.database.writing() as session:
            state = read_state(session)
            if (count := min(total - state.track_count, TRACKS_PER_COMMIT)) <= 0:
                return
            first = session.execute(select(func.max(Track.id))).scalar_one() + 1
            ids = range(first, first + count)
            session.execute(insert(Track), [_track(number) for number in ids])
            for number, own in zip(ids, filler.tracks(first, count), strict=True):
                made = {vectors: own.tobytes(), peaks: peak_filler.track(number, SECONDS)}
                write_features(session, number, brief | made, recogniser.kinds)
            if first < MOST_FILES:
                session.execute(insert(File), [_file(catalogue, number) for number in ids])
            state.track_count += count


def flesh_out(catalogue: Catalogue, track_ids: Iterable[int], songs_folder: Path) -> None:
    """Give each synthetic track the frames and the CQT of four minutes of generated songs."""
    songs, recogniser = generated_songs(songs_folder, SONGS), catalogue.models.active().recogniser
    kinds, cqts = recogniser.kinds[:2], [song[CQT] for song in songs.tracks[-SONGS // 2 :]]
    joined = ({CQT: b"".join(cqts[first : first + 6])} for first in range(0, len(cqts) - 6, 6))
    wholes = [recogniser.completed(recogniser.cut(features, 0, SECONDS)) for features in joined]
    for track_id in track_ids:
        with catalogue.database.writing() as session:
            if session.get_one(Track, track_id).audio_digest == str(track_id):
                brief = Feature.track_id == track_id, Feature.kind.in_(kinds)
                session.execute(delete(Feature).where(*brief))
                write_features(session, track_id, wholes[track_id % len(wholes)], kinds)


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
    catalogue.indexes.tend(catalogue.models.active().recogniser.signals)
    print(f"the indexes of {tracks} tracks took {time.process_time() - start:.0f} CPU seconds")


if __name__ == "__main__":
    main(*sys.argv[1:])
