"""A singer: harmonics shaped by vowels, with slides, vibrato, breath and imperfect intonation."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from model.arrays import Floats, Ints, pitch_to_hz
from model.runtime.kernels import kernel
from model.synthetic.chance import wander
from model.synthetic.instruments import HIGHEST_HZ
from model.synthetic.song import LENGTH, PITCH, START
from model.units import SAMPLE_RATE

STEP_SAMPLES = 128  # pitch, level and vowel are set once per step
STEP_SECONDS = STEP_SAMPLES / SAMPLE_RATE
HARMONICS = 32
# The first three formants of nine vowels and a nasal, in Hz.
VOWELS = np.array(
    [
        [280, 2250, 2950],
        [400, 1950, 2550],
        [540, 1800, 2500],
        [680, 1700, 2400],
        [740, 1100, 2450],
        [580, 860, 2400],
        [450, 1030, 2300],
        [310, 880, 2250],
        [630, 1200, 2400],
        [260, 1300, 2600],
    ]
)


def sing(rng: Generator, melody: Floats, length: int, sloppiness: float) -> Floats:
    """Sing notes, timed in seconds and in order, into `length` float32 samples."""
    steps = length // STEP_SAMPLES + 2
    times = np.arange(steps) * STEP_SECONDS
    note = np.maximum(np.searchsorted(melody[:, START], times, side="right") - 1, 0)
    since = times - melody[note, START]
    until = melody[note, LENGTH] - since
    count = len(melody)

    consonant_seconds = rng.uniform(0.02, 0.1, count) * (rng.random(count) < 0.65)
    voiced = (since >= np.minimum(consonant_seconds, melody[:, LENGTH] / 3)[note]) & (until > 0)
    swell = rng.normal(0, 0.3, count)[note] - rng.uniform(-0.2, 1.2, count)[note] * since.clip(0, 2)
    levels = gaussian_filter1d(voiced * np.exp(swell + 0.15 * wander(rng, steps, 4)), 1.2)

    vowel = rng.integers(len(VOWELS), size=(count, 2))[note, (until < 0.4 * since).astype(int)]
    tract = rng.uniform(0.92, 1.08) * (1 + 0.012 * (melody[:, PITCH].mean() - 57))
    formants = gaussian_filter1d(VOWELS[vowel] * tract, 3, axis=0)

    pitches = melody[note, PITCH] + _inflection(rng, note, since, until, sloppiness)
    hz = pitch_to_hz(gaussian_filter1d(pitches, rng.uniform(1, 3)))
    source = np.arange(1, HARMONICS + 1) ** -rng.uniform(0.5, 1.5) * rng.lognormal(
        0, 0.3, HARMONICS
    )
    source[0] *= rng.uniform(0.3, 1.5)
    samples = _harmonics(hz, levels, formants, source, rng.uniform(0.8, 2.2))

    hiss = levels * rng.uniform(0, 0.25) + 0.3 * (~voiced & (since > 0) & (until > 0))
    noise = rng.random(len(samples), np.float32) - 0.5
    return (samples + noise * np.repeat(hiss[:-1].astype(np.float32), STEP_SAMPLES))[:length]


def _inflection(
    rng: Generator, note: Ints, since: Floats, until: Floats, sloppiness: float
) -> Floats:
    """How far the voice is from the written pitch at each step, in semitones."""
    count, steps = note[-1] + 1, len(note)
    intonation = rng.normal(0, 0.08 + 0.35 * sloppiness, count)[note]
    scoop = rng.exponential(0.4 + 1.4 * sloppiness, count) * (rng.random(count) < 0.5)
    fall = rng.exponential(0.3 + 2 * sloppiness, count) * (rng.random(count) < 0.35)
    slides = scoop[note] * np.exp(-abs(since) / rng.uniform(0.04, 0.14, count)[note])
    slides += fall[note] * np.exp(-abs(until) / rng.uniform(0.04, 0.14, count)[note])
    cycles = np.cumsum(rng.uniform(4.8, 6.8) + 0.3 * wander(rng, steps, 20)) * STEP_SECONDS
    depth = rng.uniform(0, 0.95) ** 2 * np.clip((since - 0.1) / 0.35, 0, 1)
    drift = (0.06 + 0.25 * sloppiness) * wander(rng, steps, 4)
    return intonation - slides + depth * np.sin(2 * np.pi * cycles) + drift


@kernel(fastmath=True)
def _harmonics(
    hz: Floats, levels: Floats, formants: Floats, source: Floats, damping: float
) -> Floats:
    """Additive synthesis. Each harmonic follows from the two below it, which saves the sines."""
    samples = np.zeros((len(hz) - 1, STEP_SAMPLES), np.float32)
    ramp = (np.arange(STEP_SAMPLES) / STEP_SAMPLES).astype(np.float32)
    twice_cosine, wave, below = np.zeros((3, STEP_SAMPLES), np.float32)
    gains, next_gains = np.zeros((2, HARMONICS), np.float32)
    phasor = 1 + 0j
    for step in range(len(samples)):
        if levels[step] + levels[step + 1] < 1e-3:
            continue
        gains[:] = next_gains
        _vowel_gains(hz[step + 1], formants[step + 1], source, damping, next_gains)
        next_gains *= levels[step + 1]
        turn = np.exp(2j * np.pi * hz[step] / SAMPLE_RATE)
        bend = np.exp(2j * np.pi * (hz[step + 1] - hz[step]) / SAMPLE_RATE / STEP_SAMPLES)
        for i in range(STEP_SAMPLES):
            phasor *= turn
            turn *= bend
            twice_cosine[i], wave[i], below[i] = 2 * phasor.real, phasor.imag, 0
        block = samples[step]
        for harmonic in range(min(HARMONICS, int(HIGHEST_HZ / hz[step]))):
            gain, change = gains[harmonic], next_gains[harmonic] - gains[harmonic]
            for i in range(STEP_SAMPLES):
                block[i] += (gain + change * ramp[i]) * wave[i]
                wave[i], below[i] = twice_cosine[i] * wave[i] - below[i], wave[i]
    return samples.ravel()


@kernel(fastmath=True)
def _vowel_gains(hz: float, formants: Floats, source: Floats, damping: float, out: Floats) -> None:
    """The harmonics' gains after a chain of resonances, at a total power near 1."""
    total = 0.0
    for harmonic in range(HARMONICS):
        frequency = hz * (harmonic + 1)
        loss = 1.0
        for centre in (formants[0], formants[1], formants[2], formants[2] + 900):
            ratio = frequency / centre
            loss *= (1 - ratio**2) ** 2 + (ratio * damping * (70 / centre + 0.03)) ** 2
        out[harmonic] = source[harmonic] / np.sqrt(loss)
        total += out[harmonic] ** 2
    out /= np.sqrt(total)
