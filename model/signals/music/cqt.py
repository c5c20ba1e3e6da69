"""The pooled constant-Q transform. It needs only numpy, so that decoders compute it.

It equals the magnitude of `librosa.cqt` with default settings at 22,050 Hz, averaged over time.
Every octave uses the same twelve filters, on a signal whose rate is halved from one to the next,
so the whole transform is a few matrix products.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from model.arrays import Floats, pitch_to_hz
from model.signals.music.stored_cqt import pack
from model.units import (
    BINS,
    BINS_PER_OCTAVE,
    HOP_SAMPLES,
    HOPS_PER_COLUMN,
    LOWEST_PITCH,
    OCTAVES,
    SAMPLE_RATE,
)

FILTER_TAPS = 128
# librosa drops this share of each filter's spectrum. Networks trained on its output notice.
DROPPED_SPECTRUM = 0.01
# The half-band low-pass reaches this far each way: 60 dB down where aliases would be heard.
HALVING_REACH = 24
HALVING_BLOCK = 32
REACH_COLUMNS = 6  # how far the lowest filter and the halvings before it see
STRETCH_COLUMNS = 256  # half a minute stays in the cache


def pooled_cqt(samples: Floats) -> Floats:
    """Turn mono samples at `SAMPLE_RATE` into float32 magnitudes of shape (columns, 84).

    What does not fill a last column is dropped.
    """
    filters, halving = _matrices()
    signal = samples.astype(np.float32, copy=False)
    columns = (1 + len(signal) // HOP_SAMPLES) // HOPS_PER_COLUMN
    hops = columns * HOPS_PER_COLUMN
    parts = np.empty((OCTAVES, hops, 2 * BINS_PER_OCTAVE), np.float32)
    for depth in range(OCTAVES):
        if depth:
            signal = _halve(signal, halving)
        parts[-1 - depth] = _sliding(signal, FILTER_TAPS // 2, filters, HOP_SAMPLES >> depth, hops)
    np.square(parts, out=parts)
    power = parts[..., :BINS_PER_OCTAVE] + parts[..., BINS_PER_OCTAVE:]
    power *= 2 ** np.arange(OCTAVES, dtype=np.float32)[::-1, None, None]
    magnitudes = np.sqrt(power).reshape(OCTAVES, columns, HOPS_PER_COLUMN, BINS_PER_OCTAVE)
    total = sum((magnitudes[:, :, hop] for hop in range(1, HOPS_PER_COLUMN)), magnitudes[:, :, 0])
    return total.transpose(1, 0, 2).reshape(columns, BINS) / HOPS_PER_COLUMN


class CqtExtractor:
    """The same for samples that come piece by piece, of which only a stretch is held.

    `form` turns the magnitudes into what is kept of them.
    """

    def __init__(self, form: Callable[[Floats], NDArray[Any]] = pack) -> None:
        self.form = form
        self.parts: list[bytes] = []
        self.held: list[Floats] = [np.zeros(0, np.float32)]
        self.size = 0
        self.context = 0  # columns at the start of `held` that are among the parts already

    def feed(self, samples: Floats) -> None:
        step = HOP_SAMPLES * HOPS_PER_COLUMN
        self.held.append(samples)
        self.size += len(samples)
        if self.size >= STRETCH_COLUMNS * step:
            stretch, end = np.concatenate(self.held), self.size // step - REACH_COLUMNS
            self.parts.append(self.form(pooled_cqt(stretch)[self.context : end]).tobytes())
            self.held, self.context = [stretch[(end - REACH_COLUMNS) * step :]], REACH_COLUMNS
            self.size = len(self.held[0])

    def finish(self) -> bytes:
        rest = self.form(pooled_cqt(np.concatenate(self.held))[self.context :])
        return b"".join([*self.parts, rest.tobytes()])


def _sliding(signal: Floats, lead: int, matrix: Floats, step: int, count: int) -> Floats:
    """`count` windows times the matrix. The first starts `lead` samples before the signal."""
    width = len(matrix)
    padded = np.concatenate(
        [np.zeros(lead, np.float32), signal, np.zeros(width + step, np.float32)]
    )
    windows = as_strided(padded, (count, width), (step * padded.itemsize, padded.itemsize))
    if 2 * step < width:
        return windows.copy() @ matrix
    # BLAS takes no rows that overlap, and two products cost less than a copy.
    products = windows[:, :step] @ matrix[:step]
    if step < width:
        products += windows[:, step:] @ matrix[step:]
    return products


def _halve(signal: Floats, halving: Floats) -> Floats:
    length = -(-len(signal) // 2)
    blocks = -(-length // HALVING_BLOCK)
    return _sliding(signal, HALVING_REACH, halving, 2 * HALVING_BLOCK, blocks).ravel()[:length]


@cache
def _matrices() -> tuple[Floats, Floats]:
    return _top_octave_filters().astype(np.float32, "C"), _halving_matrix().astype(np.float32)


def _top_octave_filters() -> Floats:
    """Real, then imaginary parts: (128, 24). Designed at twice our rate, as librosa's are."""
    size = 2 * FILTER_TAPS
    step = 2 ** (2 / BINS_PER_OCTAVE)
    quality = (step + 1) / (step - 1)
    pitches = LOWEST_PITCH + np.arange(BINS - BINS_PER_OCTAVE, BINS)
    filters = []
    for cycles_per_sample in pitch_to_hz(pitches) / (2 * SAMPLE_RATE):
        length = quality / cycles_per_sample
        times = np.arange(-length // 2, length // 2)
        window = np.hanning(len(times) + 1)[:-1]
        wave = window / window.sum() * np.exp(2j * np.pi * cycles_per_sample * times)
        lead = (size - len(wave)) // 2
        spectrum = np.fft.fft(np.pad(wave, (lead, size - lead - len(wave))))[: size // 2 + 1]
        weakest = np.argsort(abs(spectrum))
        share = np.cumsum(abs(spectrum[weakest])) / abs(spectrum).sum()
        spectrum[weakest[share < DROPPED_SPECTRUM]] = 0
        filters.append(np.fft.fft(spectrum, size)[::2] * np.sqrt(length) / FILTER_TAPS)
    return np.concatenate([np.real(filters), np.imag(filters)]).T


def _halving_matrix() -> Floats:
    """A low-pass and decimation by two for one block. A one-channel convolution is far slower."""
    offsets = np.arange(-HALVING_REACH, HALVING_REACH + 1)
    taps = np.sinc(offsets / 2) * np.kaiser(len(offsets), 6.0)
    matrix = np.zeros((2 * (HALVING_BLOCK + HALVING_REACH), HALVING_BLOCK))
    for output in range(HALVING_BLOCK):
        matrix[2 * output : 2 * output + len(taps), output] = taps / taps.sum()
    return matrix
