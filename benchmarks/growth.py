"""False matches as a catalogue grows.

    python benchmarks/growth.py FOLDER

All songs are generated, and kept in FOLDER. They draw on a small stock of chord loops, so they
are harder to tell apart than real ones.
"""

import sys
from pathlib import Path

import numpy as np
from recognition import ask_among, show
from songs import COVERED_WORKS, VERSIONS, generated_songs

from model.checkpoints import load_bundled
from model.evaluation.ranking import completed_tracks
from model.evaluation.trials import Questioner
from model.matching.memory import MemorySource

SIZES = (5, 50, 500, 5600)


def main(folder: str) -> None:
    model, songs = load_bundled(), generated_songs(Path(folder), 6000)
    questioner = Questioner(model, MemorySource(completed_tracks(model, songs)), songs.works)
    covers = np.arange(COVERED_WORKS * VERSIONS).reshape(-1, VERSIONS)
    others = np.arange(covers.size, len(songs))
    rng = np.random.default_rng(0)
    for size in SIZES:
        trials = [
            ask_among(questioner, work[0], [work[-1], *rng.permutation(others)[: size - 1]])
            for work in covers
        ]
        show(f"Among {size}", trials, model.calibration)


if __name__ == "__main__":
    main(*sys.argv[1:])
