"""Generated songs for the benchmarks that need thousands, kept in a folder between runs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from model.evaluation.collection import Collection, Example
from model.signals.music.cqt import pooled_cqt
from model.signals.music.stored_cqt import CQT, pack
from model.synthetic.perform import Reading
from model.synthetic.tunes import play_tune

FIRST_TUNE = 100_000
COVERED_WORKS, VERSIONS = 100, 4  # these come first, and every later song has one version


def generated_songs(folder: Path, count: int) -> Collection:
    folder /= str(count)
    return (
        Collection.open(folder)
        if Collection.exists(folder)
        else Collection.write(folder, _songs(count))
    )


def _songs(count: int) -> Iterator[Example]:
    rng = np.random.default_rng(0)
    for number in range(count):
        work, take = divmod(number, VERSIONS) if number < COVERED_WORKS * VERSIONS else (number, 0)
        reading = Reading(int(rng.integers(-5, 7)), rng.lognormal(0, 0.1), rng.uniform(0.3, 1))
        samples = play_tune(FIRST_TUNE + work, reading, take).samples
        yield str(work), {CQT: pack(pooled_cqt(samples)).tobytes()}
