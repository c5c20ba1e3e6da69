"""Scan concerts made of real covers, against a catalogue of the other version of each work.

    python benchmarks/scan.py DATASET [--distractors DIR]... [--piece-seconds N]

Every work of the dataset must have exactly two versions. Each version is in one concert of ten.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from clips import read_samples

from indexer.catalogue import Catalogue
from indexer.ingest.discovery import discover
from indexer.ingest.run import ingest
from indexer.scans.scan import scan
from indexer.storage.settings import Settings
from model.signals.music.cqt import streamed_cqt
from model.signals.music.stored_cqt import pack
from model.units import SAMPLE_RATE

SONGS_PER_CONCERT = 10


def score_concert(catalogue: Catalogue, files: list[Path], piece_seconds: int | None) -> str:
    songs = [read_samples(file) for file in files]
    if piece_seconds:
        songs = [song[len(song) // 4 :][: piece_seconds * SAMPLE_RATE] for song in songs]
    ends = np.cumsum([len(song) for song in songs]) / SAMPLE_RATE
    right, wrong = set(), 0
    for match in scan(catalogue, pack(streamed_cqt(songs))).candidates:
        found = match.verdict.alignment
        assert found
        played = files[ends.searchsorted((found.query_start_seconds + found.query_end_seconds) / 2)]
        if match.track.work_id == played.parent.name:
            right.add(played)
        else:
            wrong += 1
    return f"{len(right)} right, {wrong} wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--distractors", type=Path, action="append", default=[])
    parser.add_argument("--piece-seconds", type=int)
    options = parser.parse_args()
    labels = discover([options.dataset], works_from_folders=True).labels
    files = list(labels)
    for side in (0, 1):
        with tempfile.TemporaryDirectory() as folder:
            catalogue = Catalogue(Settings(data_dir=Path(folder), database_url=None))
            known = {file: labels[file] for file in files[side::2]}
            ingest(catalogue, known | discover(options.distractors).labels)
            covers = files[1 - side :: 2]
            for first in range(0, len(covers), SONGS_PER_CONCERT):
                concert = covers[first : first + SONGS_PER_CONCERT]
                print(score_concert(catalogue, concert, options.piece_seconds), flush=True)


if __name__ == "__main__":
    main()
