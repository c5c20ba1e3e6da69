"""Sampled instruments, and a small set of them made from formulas."""

from functools import cache

import numpy as np
from numpy.random import Generator

from model.arrays import Floats, Ints, pitch_to_hz
from model.runtime.kernels import kernel
from model.synthetic.song import GAIN, LENGTH, PITCH, START
from model.units import SAMPLE_RATE

# For each role, float32 recordings of shape (instruments, pitches or drums, samples).
Band = dict[str, Floats]

SAMPLED_PITCHES = np.arange(26, 95, 4)
# Twice the output rate, so that linear interpolation is clean enough to transpose with.
TONE_RATE = 2 * SAMPLE_RATE
TONE_SECONDS = 2.0
HIGHEST_HZ = 4600.0  # of any generated harmonic, so that none aliases
BLOCK_SAMPLES = 64  # a fading note's level is set once per block


def play(rng: Generator, recordings: Floats, notes: Floats, length: int) -> Floats:
    """Play notes, timed in seconds, on a pitched instrument, into `length` float32 samples."""
    nearest = abs(notes[:, PITCH, None] - SAMPLED_PITCHES).argmin(1)
    pitches = notes[:, PITCH] + rng.normal(0, rng.uniform(0.01, 0.08), len(notes))
    speeds = np.exp2((pitches - SAMPLED_PITCHES[nearest]) / 12)
    return _sample(recordings, nearest, speeds, notes, rng.uniform(0.03, 0.25), length)


def strike(rng: Generator, kit: Floats, strokes: Floats, length: int) -> Floats:
    """Play a drum beat on a kit, retuned at random."""
    pieces = strokes[:, PITCH].astype(np.int64)
    speeds = np.exp(rng.normal(0, 0.12, len(kit)))[pieces]
    return _sample(kit, pieces, speeds, strokes, 0.1, length)


@cache
def formula_band() -> Band:
    """Instruments that need no SoundFont. The demo and the tests play these."""
    rng = np.random.default_rng(0)
    struck = np.stack([_tones(rng, rng.uniform(0.7, 1.8), rng.uniform(1, 3)) for _ in range(3)])
    held = np.stack([_tones(rng, rng.uniform(0.8, 1.6), 0.1) for _ in range(2)])
    bass = _tones(rng, 1.8, 1.5)[None]
    return {"bass": bass, "chords": struck, "pad": held, "lead": held, "drums": _kit(rng)[None]}


def _times() -> Floats:
    return np.arange(int(TONE_SECONDS * TONE_RATE), dtype=np.float32) / TONE_RATE


def _tones(rng: Generator, darkness: float, decay_per_second: float) -> Floats:
    times = _times()
    hz = pitch_to_hz(SAMPLED_PITCHES).astype(np.float32)[:, None]
    tones = np.zeros((len(hz), len(times)), np.float32)
    for harmonic in range(1, 11):
        fading = np.exp(-times * (decay_per_second * harmonic**0.5))
        gain = (harmonic * hz < HIGHEST_HZ) * np.float32(rng.lognormal(0, 0.3) / harmonic**darkness)
        tones += gain * fading * np.sin(2 * np.pi * harmonic * hz * times)
    return tones * np.minimum(times / 0.008, 1)


def _kit(rng: Generator) -> Floats:
    times = _times()
    # In the order of `parts`: the skin's pitch in Hz, the share of noise, the decay per second.
    pieces = [(55, 0.05, 18), (190, 0.7, 22), (0, 1, 60), (0, 1, 12), (0, 1, 8), (0, 1, 3)]
    pieces += [(95, 0.1, 10), (150, 0.1, 12)]
    sounds = [
        np.exp(-decay * times)
        * (np.sin(2 * np.pi * hz * times) + noise * rng.uniform(-1, 1, len(times)))
        for hz, noise, decay in pieces
    ]
    return np.array(sounds, np.float32)


@kernel(fastmath=True)
def _sample(
    recordings: Floats, chosen: Ints, speeds: Floats, notes: Floats, release: float, length: int
) -> Floats:
    """Add up the notes. One that outlasts its recording rocks to and fro over the second half."""
    samples = np.zeros(length, np.float32)
    last = recordings.shape[1] - 2
    for index, note in enumerate(notes):
        recording = recordings[chosen[index]]
        first = max(int(note[START] * SAMPLE_RATE), 0)
        target = samples[first : first + int((note[LENGTH] + release) * SAMPLE_RATE)]
        step, position = float(np.float32(speeds[index] * TONE_RATE / SAMPLE_RATE)), 0.0
        for done in range(0, len(target), BLOCK_SAMPLES):
            reached = position + step * BLOCK_SAMPLES
            if reached > last or (step < 0 and reached < last // 2):
                step = -step
            level = note[GAIN] * min(1.0, (len(target) - done) / (release * SAMPLE_RATE))
            _add_block(target[done : done + BLOCK_SAMPLES], recording, position, step, level)
            position += step * BLOCK_SAMPLES
    return samples


@kernel(fastmath=True, inline="always")
def _add_block(block: Floats, recording: Floats, start: float, step: float, level: float) -> None:
    # Positions count 65,536ths of a sample: whole numbers index faster than floats.
    position, stride = int(start * 65536), int(step * 65536)
    gain, unit = np.float32(level), np.float32(1 / 65536)
    for i in range(len(block)):
        whole = np.uint64(position >> 16)
        low, high = recording[whole], recording[whole + np.uint64(1)]
        block[i] += gain * (low + (high - low) * np.float32(np.int32(position & 65535)) * unit)
        position += stride
