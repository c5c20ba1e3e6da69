"""Whole generated songs as audio files, for the demo, tests and benchmarks."""

import wave
from pathlib import Path

import numpy as np

from model.arrays import Floats
from model.synthetic.compose import compose
from model.synthetic.instruments import formula_band
from model.synthetic.perform import Performance, Reading, perform
from model.units import SAMPLE_RATE


def play_tune(number: int, reading: Reading, take: int = 0, beats: int = 128) -> Performance:
    """The same `number` is the same song. Each `take` has its own band and singer."""
    song = compose(np.random.default_rng([number, beats]), beats)
    return perform(np.random.default_rng([number, beats, take + 1]), song, formula_band(), reading)


def write_wav(path: Path, samples: Floats) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    return path
