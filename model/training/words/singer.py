"""Sing spoken words: hold the vowels, give them notes and a new voice, and add a band."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import soxr
import torch
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import fftconvolve, lfilter

from model.arrays import Floats, Ints, pitch_to_hz
from model.signals.words.mel import HOP_SAMPLES
from model.synthetic.chance import pick, wander
from model.training.words.speech import HZ, WINDOW, Utterance, loudness
from model.units import SAMPLE_RATE

REST = -1.0  # in place of a position in the text
SILENT = -14.0  # a log amplitude
PACE = 1.15  # even the consonants are a little slower than in speech
INTERVALS = (-5, -3, -2, -1, 0, 0, 1, 2, 3, 5)
HARMONIES = (0, 0, 3, 4, 5, -5, 12, -12)  # of further voices
TOP_HZ = 5400


@dataclass(frozen=True)
class Line:
    """Some words as they are set to music. Times are in hops."""

    readings: Sequence[Utterance]
    vowels: Ints
    holds: Floats
    notes: Floats  # one for each vowel, and one for what follows the last
    rest: float


def set_to_music(rng: Generator, texts: Sequence[Sequence[Utterance]], hops: int) -> list[Line]:
    lines, total, usual_hold = [], 0.0, np.exp(rng.uniform(np.log(4), np.log(35)))
    while total < hops:
        readings = pick(rng, texts)
        if len(vowels := readings[0].vowels()):
            holds = (usual_hold * rng.lognormal(-0.4, 0.9, len(vowels))).clip(0, 150)
            holds[-1] += rng.uniform(0, 70)
            rest = rng.uniform(10, 120) + (rng.random() < 0.15) * rng.uniform(100, 600)
            notes = np.cumsum(rng.choice(INTERVALS, len(vowels) + 1))
            lines.append(Line(readings, vowels, holds, (notes - notes.mean()).clip(-8, 8), rest))
            total += PACE * len(readings[0].places) + holds.sum() + rest
    return lines


def render(
    rng: Generator, lines: Sequence[Line], music: Sequence[Floats], hops: int
) -> tuple[Floats, Floats]:
    """One rendition's samples, and the position in the text at each hop."""
    parts = map(np.concatenate, zip(*_performed(rng, lines), strict=True))
    envelope, voicing, pitches, positions = parts
    # The hop before the first is the last, which is a rest.
    moments = (np.arange(hops + 1) + rng.integers(-150, 50)).clip(-1, len(positions) - 1)
    vibrato = np.sin(np.arange(hops + 1) * rng.uniform(0.3, 0.42)) * rng.uniform(0, 0.6)
    pitches = gaussian_filter1d(pitches[moments], rng.uniform(1.5, 5)) + rng.uniform(50, 70)
    pitches += vibrato * wander(rng, hops + 1, 40).clip(0, 1.3)
    voice = _voice(rng, envelope[moments], voicing[moments], pitches)
    voice = _in_a_room(rng, _levelled(voice)) * np.mean(positions[moments] != REST) ** 0.5
    mix = _levelled(voice * 10 ** (rng.uniform(-8, 7) / 20) + _band(rng, music, len(voice)))
    if rng.random() < 0.4:
        mix = _levelled(np.tanh(mix * rng.uniform(0.2, 0.6)))
    return (0.1 * mix).astype(np.float32), positions[moments[:hops]]


def _performed(rng: Generator, lines: Sequence[Line]) -> Iterator[tuple[Floats, ...]]:
    """The envelope, voicing, pitch and position in the text, of each line and each rest."""
    slowness, speaker, start = rng.lognormal(0, 0.2), int(rng.integers(1000)), 0
    freedom = rng.choice([0.7, 3])  # in semitones: every other singer has a tune of their own
    for line in lines:
        reading = line.readings[speaker % len(line.readings)]
        text, count = np.arange(len(reading.places)), len(line.vowels)
        distances = (text[:, None] - line.vowels - rng.normal(0, 1, count)) / rng.uniform(1.2, 3)
        held = np.exp(-(distances**2) / 2)
        lengths = PACE * np.exp(0.15 * wander(rng, len(text), 8))
        lengths += held / held.sum(0) @ (line.holds * rng.lognormal(0, 0.35, count))
        lengths *= slowness
        positions = np.interp(np.arange(int(lengths.sum())), np.cumsum(lengths), text)
        own = np.interp(positions, text, reading.places)
        notes = line.notes + rng.normal(0, freedom, count + 1)
        pitches = notes[np.searchsorted((line.vowels[1:] + line.vowels[:-1]) / 2, positions)]
        pitches += np.round(0.8 * wander(rng, len(pitches), 15)) * (rng.random() < 0.5)
        yield _at(reading.envelope, own), _at(reading.voicing, own), pitches, start + positions
        rest = np.ones(int(line.rest * slowness * rng.uniform(0.8, 1.2)))
        yield np.outer(rest, np.full(len(HZ), SILENT)), 0 * rest, pitches[-1] * rest, REST * rest
        start += len(text) + 100


def _voice(rng: Generator, envelope: Floats, voicing: Floats, pitches: Floats) -> Floats:
    tract = np.exp(rng.normal(0, 0.06) + 0.04 * wander(rng, len(HZ), 25))
    envelope, voiced = _at(envelope.T, np.arange(len(HZ)) / tract).T, voicing[:, None]
    if rng.random() < 0.6:  # singers blur their vowels
        mean = np.average(envelope, 0, voicing + 1e-3)
        envelope = envelope + rng.uniform(0, 0.35) * voiced * (mean - envelope)
    evening = -rng.uniform(0, 0.6) * gaussian_filter1d(loudness(envelope).clip(-2.5), 3)
    swell = evening + 0.2 * wander(rng, len(envelope), 25)
    tilt = rng.uniform(-0.2, 0.7) * np.log(HZ.clip(300, 3000) / 800)
    amplitudes = np.exp(envelope + swell[:, None] + tilt + 0.35 * wander(rng, len(HZ), 14))
    pulses = _pulses(rng, pitches)
    for _ in range(rng.choice(3, p=[0.65, 0.25, 0.1])):
        pulses = pulses + 0.6 * _pulses(rng, pitches + rng.choice(HARMONIES))
    breath = voiced * rng.uniform(0.03, 0.4) * (0.3 + HZ / 3000)
    hiss = breath + (1 - voiced) * rng.uniform(0.4, 1.2)
    sources = torch.tensor(np.stack([pulses, rng.normal(size=len(pulses))]))
    grid = len(WINDOW), HOP_SAMPLES, len(WINDOW), torch.tensor(WINDOW)
    buzz, noise = torch.stft(sources, *grid, return_complex=True).mT.numpy()
    spectra = torch.tensor(amplitudes * (buzz * voiced + noise * hiss))
    return torch.istft(spectra.T, *grid).numpy()


def _pulses(rng: Generator, pitches: Floats) -> Floats:
    """All harmonics alike, at the power of white noise."""
    hops = np.arange(len(pitches))
    drifting = (pitches + 0.15 * wander(rng, len(pitches), 6)).clip(38, 80)
    hz = np.interp(np.arange(hops[-1] * HOP_SAMPLES) / HOP_SAMPLES, hops, pitch_to_hz(drifting))
    phase = np.cumsum(hz / SAMPLE_RATE) % 1 * np.pi + 1e-4
    return (np.sin((2 * (TOP_HZ // hz) + 1) * phase) / np.sin(phase) - 1) * (
        hz / SAMPLE_RATE
    ) ** 0.5


def _in_a_room(rng: Generator, samples: Floats) -> Floats:
    seconds = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    decay = np.exp(-7 * seconds / rng.uniform(0.3, 2.2)) * (seconds > rng.uniform(0.01, 0.05))
    response = rng.normal(size=SAMPLE_RATE) * decay
    response *= rng.uniform(0, 0.7) / np.linalg.norm(response)
    response[0] = 1
    if rng.random() < 0.25:
        response[int(rng.uniform(0.08, 0.4) * SAMPLE_RATE)] += rng.uniform(0.1, 0.4)
    return fftconvolve(samples, response)[: len(samples)]


def _band(rng: Generator, music: Sequence[Floats], length: int) -> Floats:
    """One or two pieces at once, each at another speed and brightness."""
    mix = np.zeros(length)
    for _ in range(rng.integers(1, 3)):
        piece, speed = pick(rng, music), 2 ** rng.uniform(-0.35, 0.35)
        needed = int(length * speed) + 50
        part = piece[rng.integers(len(piece) - needed) :][:needed]
        part = soxr.resample(part, speed * SAMPLE_RATE, SAMPLE_RATE, "LQ")[:length]
        part = lfilter([1, -rng.uniform(0, 0.9) * (rng.random() < 0.5)], 1, part)
        mix += _levelled(part) * rng.uniform(0.4, 1)
    return _levelled(mix)


def _levelled(samples: Floats) -> Floats:
    return samples / (np.sqrt(np.mean(samples**2)) + 1e-6)


def _at(values: Floats, places: Floats) -> Floats:
    """Between the rows."""
    shares, rows = np.modf(places.clip(0, len(values) - 1.001))
    lower, upper = values[rows.astype(int)].T, values[rows.astype(int) + 1].T
    return (lower + shares * (upper - lower)).T
