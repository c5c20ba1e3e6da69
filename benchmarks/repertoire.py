"""Write works in a style that the bundled model has not met, to measure what retraining gains.

    python benchmarks/repertoire.py FOLDER [WORKS] [VERSIONS]

As in a tradition built on one ground bass, all works share their chords. Only the melody tells
them apart, and the bundled model has learned to trust chords.
"""

import sys
from pathlib import Path

import numpy as np

from model.arrays import Floats
from model.synthetic.compose import complete
from model.synthetic.instruments import formula_band
from model.synthetic.perform import Reading, perform
from model.synthetic.song import Song, chord
from model.synthetic.tunes import write_wav

BEATS = 128


GROUND = [
    (0, "min"),
    (7, "maj"),
    (0, "min"),
    (10, "maj"),
    (3, "maj"),
    (10, "maj"),
    (0, "min"),
    (7, "maj"),
]


def play_version(work: int, version: int) -> Floats:
    chords = np.resize(np.repeat([chord(*name) for name in GROUND], 4, axis=0), (BEATS, 5))
    song = complete(np.random.default_rng([7, work]), Song(np.zeros((0, 4)), chords, 4, 110))
    rng = np.random.default_rng([8, work, version])
    reading = Reading(int(rng.integers(-5, 7)), rng.uniform(0.88, 1.12))
    return perform(rng, song, formula_band(), reading).samples


def main(folder: str, works: str = "60", versions: str = "3") -> None:
    for work in range(int(works)):
        for version in range(int(versions)):
            write_wav(Path(folder, f"tune {work}", f"{version}.wav"), play_version(work, version))


if __name__ == "__main__":
    main(*sys.argv[1:])
