"""What the words cost: encoding a song, and a query among many tracks.

    python benchmarks/words.py FOLDER [TRACKS]

FOLDER holds whole songs with singing. The index is synthetic: codes that are mixed from theirs, for
TRACKS four-minute tracks. Each shortlisted track is given the features of another of the songs.
The music's own search and reading from SQL are left out; `scale.py` times those.
"""

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from indexer.indexes.layout import Layout
from indexer.indexes.vectors import POSITION_BITS, VectorIndex, nonzero
from model import checkpoints
from model.arrays import Floats
from model.audio.decoding import decode
from model.features import Features
from model.matching.memory import MemorySource
from model.published.words import words_model
from model.recogniser import Recogniser
from model.runtime.device import use_threads
from model.runtime.processes import tune_process
from model.signals.base import Neighbours, Pair, Signal
from model.signals.music.stored_cqt import CQT, column_count
from model.signals.words.frames import FRAME_BYTES, FRAME_SECONDS
from model.units import COLUMN_SECONDS

SONGS, SONG_SECONDS, CLIP = 8, 240, (60, 90)
COPIES = 50  # of each song, to fill a shortlist


@dataclass(frozen=True)
class Crowded(MemorySource):
    index: Any = None

    def nearest(self, signal: Signal[Any], vectors: Floats, count: int) -> Neighbours:
        return self.index.nearest(vectors, count)


def filled_index(words: Any, songs: list[Features], tracks: int) -> VectorIndex:
    """The lists are filled directly, since assigning so many vectors would take minutes."""
    stored = [song[words.kinds[0]] for song in songs]
    per_second = sum(len(nonzero(words.entries(data))) / _seconds(data) for data in stored)
    total = round(tracks * SONG_SECONDS * per_second / len(songs))
    shifted = (data[shift * FRAME_BYTES :] for data in stored for shift in range(4))
    phrases = np.concatenate([nonzero(words.entries(data)) for data in shifted])
    layout, rng = Layout.for_segments(total), np.random.default_rng(0)
    index = layout.empty_index(words.dimensions, [phrases], None)
    codes, length = index.pq.compute_codes(phrases), total // layout.lists
    for number in range(layout.lists):
        ids = rng.integers(tracks, size=length) << POSITION_BITS | rng.integers(375, size=length)
        drawn = codes.take(rng.integers(len(codes), size=length), 0)
        drawn[:, ::2] = drawn[::-1, ::2]  # halves of two phrases, so that no two are the same
        index.invlists.add_entries(number, length, faiss.swig_ptr(ids), faiss.swig_ptr(drawn))
    index.ntotal = length * layout.lists
    size = index.ntotal * (index.code_size + 8)
    print(f"index: {index.ntotal:,} vectors in {layout.lists} lists, {size / 1e9:.2f} GB")
    return VectorIndex(words, layout, index, None)


def indexing(model: Recogniser, files: list[Path]) -> list[Features]:
    def read(path: Path) -> Features:
        with path.open("rb") as file:
            return model.completed(decode(file, 3600, model.extractors(query=False)).features)

    read(files[0])
    start, songs = time.process_time(), list(map(read, files))
    share = SONG_SECONDS / sum(column_count(song) * COLUMN_SECONDS for song in songs)
    size = sum(len(song[kind]) for song in songs for kind in model.kinds)
    print(f"  {(time.process_time() - start) * share:.2f} CPU s and {size * share / 1e3:.0f} KB")
    return songs


def _seconds(frames: bytes) -> float:
    return len(frames) / FRAME_BYTES * FRAME_SECONDS


def main(folder: str, tracks: str = "100000") -> None:
    tune_process()
    use_threads(1)
    model = checkpoints.load(words_model())
    words, files = model.get_submodule("words"), sorted(Path(folder).rglob("*.mp3"))[::2][:SONGS]
    print("indexing four minutes, bundled and with words:")
    indexing(checkpoints.load_bundled(), files)
    songs = indexing(model, files)
    index = filled_index(words, songs, int(tracks))
    clips = [model.completed(model.cut(song, *CLIP)) for song in songs]
    for label, queries in (("a whole song", songs), ("30 s", clips)):
        music, more = np.mean([matching(model, index, q, songs) for q in queries * 2][SONGS:], 0)
        print(f"{label}: the music examines in {music:.3f} CPU s; the words add {more:.3f}")


def matching(
    model: Recogniser, index: VectorIndex, query: Features, songs: list[Features]
) -> tuple[float, float]:
    """The time for the music's shortlist; and for the words' search and all that it brings."""
    music, words = model.music, index.signal
    others = [song for song in songs if query[CQT][:1000] not in song[CQT]]
    source = Crowded(others * COPIES, index=index)
    heard, start = music.prepare(query), time.process_time()
    pairs = list(map(Pair, range(music.shortlist_length(heard))))
    music.examine(heard, pairs, source)
    heard, middle = music.prepare(query), time.process_time()
    sung = words.prepare(query)
    proposals = words.propose(sung, source, words.shortlist_length(sung)).values()
    pairs += [Pair(len(pairs) + p.rank, {words.name: p}) for p in proposals]
    for pair, evidence in zip(pairs, music.examine(heard, pairs, source).values(), strict=True):
        pair.evidence[music.name] = evidence
    words.examine(sung, pairs, source)
    return middle - start, time.process_time() - middle - (middle - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
