"""Scan concerts made of real covers, against a catalogue of the other version of each work.

    python benchmarks/scan.py DATASET [--distractors DIR]... [--piece-seconds N]

Every work of the dataset must have exactly two versions. Each version is in one concert of ten.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from clips import read_samples

from indexer.catalogue import Catalogue
from indexer.ingest.finding.discovery import discover
from indexer.ingest.run import ingest
from indexer.scans.scan import scan
from indexer.storage.settings import Settings
from model.features import extract
from model.units import SAMPLE_RATE

SONGS_PER_CONCERT = 10


def score_concert(catalogue: Catalogue, files: list[Path], piece_seconds: int | None) -> Counter:
    songs = [read_samples(file) for file in files]
    if piece_seconds:
        songs = [song[len(song) // 4 :][: piece_seconds * SAMPLE_RATE] for song in songs]
    edges = np.cumsum([0, *map(len, songs)]) / SAMPLE_RATE
    features = extract(songs, catalogue.models.active().recogniser.extractors(query=True))
    right, tally = set(), Counter({"wrong songs": 0, "seconds played": round(edges[-1])})
    for match in scan(catalogue, features).matches:
        found = match.verdict.alignment
        assert found
        seconds = np.diff(edges.clip(found.query_start_seconds, found.query_end_seconds))
        played = files[seconds.argmax()]
        if match.track.work_id == played.parent.name:
            right.add(played)
            tally["rows of right songs"] += 1
            tally["seconds right"] += round(seconds.max())
            tally["seconds in a neighbour"] += round(seconds.sum() - seconds.max())
        else:
            tally["wrong songs"] += 1
    tally["right songs"] = len(right)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--distractors", type=Path, action="append", default=[])
    parser.add_argument("--piece-seconds", type=int)
    options = parser.parse_args()
    labels = discover([options.dataset], works_from_folders=True).labels
    files, total = list(labels), Counter[str]()
    for side in (0, 1):
        with tempfile.TemporaryDirectory() as folder:
            catalogue = Catalogue(Settings(data_dir=Path(folder), database_url=None))
            known = {file: labels[file] for file in files[side::2]}
            ingest(catalogue, known | discover(options.distractors).labels)
            covers = files[1 - side :: 2]
            for first in range(0, len(covers), SONGS_PER_CONCERT):
                concert = covers[first : first + SONGS_PER_CONCERT]
                total.update(score_concert(catalogue, concert, options.piece_seconds))
    for name, count in sorted(total.items()):
        print(f"{name}: {count}")


if __name__ == "__main__":
    main()
