"""Sound that identifies no song: speech, noise, applause, drums alone, a steady tone."""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from model.arrays import Floats
from model.synthetic.chance import decibels, pick, wander
from model.synthetic.compose import compose
from model.synthetic.instruments import Band, strike
from model.synthetic.parts import drum_beat
from model.synthetic.song import GAIN, LENGTH, START, notes
from model.synthetic.voice import sing
from model.units import SAMPLE_RATE


def non_music(rng: Generator, band: Band, seconds: float) -> Floats:
    """Float32 samples of one such sound, over some noise."""
    length = int(seconds * SAMPLE_RATE)
    kind = pick(rng, ["speech"] * 4 + ["noise", "noise", "drums", "tone"])
    if kind == "speech":
        sound = speech(rng, length)
    elif kind == "drums":
        strokes = drum_beat(rng, compose(rng, int(3 * seconds)))
        strokes[:, [START, LENGTH]] *= rng.uniform(0.34, 0.8)
        strokes[:, GAIN] *= rng.lognormal(0, 0.2, len(strokes))
        sound = strike(rng, band["drums"][rng.integers(len(band["drums"]))], strokes, length)
    elif kind == "tone":
        wave = np.sin(np.arange(length) * (2 * np.pi * 50 * 60 ** rng.random() / SAMPLE_RATE))
        sound = np.tanh(wave * decibels(rng, -5, 10))
    else:
        sound = _noise(rng, length)
    floor = _noise(rng, length)
    mix = sound / sound.std() + floor / floor.std() * decibels(rng, -32, 15)
    return (0.1 * mix / mix.std()).astype(np.float32)


def speech(rng: Generator, length: int) -> Floats:
    """Syllables whose pitch glides freely, with pauses between phrases."""
    count = 10 * length // SAMPLE_RATE
    lengths = rng.uniform(0.08, 0.26, count) * rng.uniform(0.8, 1.3)
    pauses = rng.exponential(0.4, count) * (rng.random(count) < 0.1)
    intonation = wander(rng, count, 2) + 0.5 * rng.normal(size=count)
    pitches = rng.uniform(41, 59) + rng.uniform(0.7, 3) * intonation
    starts = np.cumsum(lengths + pauses) - lengths
    return sing(rng, notes(starts, lengths, pitches), length, rng.uniform(0.4, 1.4))


def _noise(rng: Generator, length: int) -> Floats:
    claps = rng.normal(size=length) ** pick(rng, [1, 1, 5])
    swell = np.exp(rng.uniform(0, 0.8) * np.repeat(wander(rng, length // 512 + 1, 4), 512))
    return lfilter([1], [1, -pick(rng, [0, 0.7, 0.95, 0.995])], claps) * swell[:length]
