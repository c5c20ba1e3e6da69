"""Take speech apart into what a singer keeps of it: the spectral envelope and the voicing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.signal import find_peaks

from model.arrays import Floats, Ints, unit_rows
from model.signals.words.mel import HOP_SAMPLES
from model.units import SAMPLE_RATE

WINDOW = np.hanning(385)[:-1]
HZ = np.fft.rfftfreq(len(WINDOW), 1 / SAMPLE_RATE)
SHORTEST_PERIOD, LONGEST_PERIOD = 24, 160  # in samples
USUAL_HZ = 150.0
SILENCE = 3.5  # nepers below the loudest hop
DETOUR_COST = 0.15  # of a step of time warping that moves on one side only


@dataclass(frozen=True)
class Utterance:
    envelope: Floats  # (hops, 193): log amplitudes, at a usual loudness of 0
    voicing: Floats  # (hops,), from 0 to 1
    places: Floats  # for each hop of the first reading of the same words, the hop of this one

    @classmethod
    def of(cls, samples: Floats) -> Self:
        padded = np.pad(samples / abs(samples).max(), len(WINDOW) // 2)
        hops = sliding_window_view(padded, len(WINDOW))[::HOP_SAMPLES] * WINDOW
        power = abs(scipy.fft.rfft(hops, 2 * len(WINDOW))) ** 2 + 1e-10
        voicing, pitch_hz = _voicing(power)
        envelope = _envelope(power, pitch_hz)
        levels = loudness(envelope)
        first, last = np.flatnonzero(levels > levels.max() - SILENCE)[[0, -1]]
        spoken = slice(max(first - 2, 0), last + 3)
        envelope = (envelope[spoken] - np.percentile(levels[spoken], 80)).astype(np.float32)
        return cls(envelope, voicing[spoken], np.arange(len(envelope), dtype=float))

    def vowels(self) -> Ints:
        """The hop in the middle of each."""
        levels = gaussian_filter1d(loudness(self.envelope[:, 10:100]), 1.5)
        peaks, _ = find_peaks(levels, levels.max() - 2.5, prominence=0.12, distance=9)
        return peaks[self.voicing[peaks] > 0.5]


def readings(recordings: Sequence[Floats]) -> list[Utterance]:
    """The same words from one or more speakers, each aligned with the first."""
    first, *others = map(Utterance.of, recordings)
    costs = (1 - _cepstra(first) @ _cepstra(other).T for other in others)
    return [first, *(replace(o, places=_warp(c)) for o, c in zip(others, costs, strict=True))]


def loudness(envelope: Floats) -> Floats:
    return np.log(np.exp(2 * envelope).sum(1)) / 2


def _voicing(power: Floats) -> tuple[Floats, float]:
    """Which hops are periodic or dull, and the speaker's usual pitch."""
    taper = np.correlate(WINDOW, WINDOW, "full")[len(WINDOW) - 1 :][:LONGEST_PERIOD]
    lags = scipy.fft.irfft(power**0.7)[:, :LONGEST_PERIOD] / (taper / taper[0]) ** 0.7
    periods = lags[:, SHORTEST_PERIOD:].argmax(1) + SHORTEST_PERIOD
    periodicity = lags[:, SHORTEST_PERIOD:].max(1) / lags[:, 0]
    dullness = power[:, :140].sum(1) / power.sum(1)  # the share below 2 kHz
    is_voiced = (periodicity > 0.25) & (dullness > 0.5) | (dullness > 0.93)
    clear = periods[periodicity > 0.45]
    pitch_hz = float(np.median(SAMPLE_RATE / clear)) if len(clear) else USUAL_HZ
    return gaussian_filter1d(is_voiced.astype(np.float32), 1), pitch_hz


def _envelope(power: Floats, pitch_hz: float) -> Floats:
    """Smoothed over one harmonic and liftered, after CheapTrick (Morise, 2015)."""
    smooth = uniform_filter1d(power, round(2 * pitch_hz / HZ[1]), axis=1, mode="mirror")
    periods = np.arange(len(HZ)) / SAMPLE_RATE * pitch_hz
    lifter = np.sinc(periods) * (periods < 1) * (1.3 - 0.3 * np.cos(2 * np.pi * periods))
    return scipy.fft.idct(scipy.fft.dct(np.log(smooth[:, ::2].clip(1e-9)), 1) * lifter, 1) / 2


def _cepstra(utterance: Utterance) -> Floats:
    bins = np.geomspace(24, 23 + len(HZ), 69).astype(int) - 24  # about evenly spaced in mels
    cepstra = scipy.fft.dct(utterance.envelope[:, bins])[:, :13]
    return unit_rows((cepstra - cepstra.mean(0)) / cepstra.std(0))


def _warp(costs: Floats) -> Floats:
    """Dynamic time warping: the column that each row goes with."""
    totals = np.full(np.add(costs.shape, 1), np.inf)
    totals[0, 0] = 0
    for row, own in enumerate(costs):
        entered = own + np.minimum(totals[row, :-1], totals[row, 1:] + DETOUR_COST)
        along = np.cumsum(own + DETOUR_COST)
        totals[row + 1, 1:] = along + np.minimum.accumulate(entered - along)
    places, (row, column) = np.zeros(len(costs)), costs.shape
    while row and column:
        places[row - 1] = column - 1
        _, row, column = min(
            (totals[row - up, column - left] + DETOUR_COST * (up != left), row - up, column - left)
            for up, left in ((1, 1), (1, 0), (0, 1))
        )
    return gaussian_filter1d(places, 1)
