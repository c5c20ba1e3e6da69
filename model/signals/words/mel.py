"""Whisper's log-mel spectrogram, from the product's samples and at twice the speed.

Singing is slow, so the encoder follows it just as well in half as many columns.
"""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from model.arrays import Floats
from model.units import SAMPLE_RATE

# Whisper's analysis: 80 bands up to 8 kHz, from windows of 400 samples at 16 kHz, every 10 ms.
WHISPER_BANDS, WHISPER_TOP_HZ, WHISPER_WINDOW = 80, 8000, 400
WINDOW_SAMPLES, FFT_SAMPLES, HOP_SAMPLES = 276, 288, 110
BANDS = 70  # the others lie above what the samples hold
HOPS_PER_COLUMN = 2
COLUMN_SAMPLES = HOPS_PER_COLUMN * HOP_SAMPLES
# A band is one byte: its power in twentieths of a decade, from 1e-9 up.
LEVELS_PER_DECADE, LOWEST_DECADE = 20, -9
BLOCK_COLUMNS = 128  # so that a block's spectra stay in the processor's cache


class MelExtractor:
    """Gives uint8 (columns, 70) as bytes, however the samples are divided into blocks."""

    def __init__(self) -> None:
        self._pending: Floats = np.zeros(FFT_SAMPLES // 2, np.float32)
        self._done: list[bytes] = []

    def feed(self, samples: Floats) -> None:
        pending = np.concatenate([self._pending, samples], dtype=np.float32)
        overlap = FFT_SAMPLES - HOP_SAMPLES
        while (columns := min((len(pending) - overlap) // COLUMN_SAMPLES, BLOCK_COLUMNS)) > 0:
            self._done.append(_levels(pending[: columns * COLUMN_SAMPLES + overlap]))
            pending = pending[columns * COLUMN_SAMPLES :]
        self._pending = pending

    def finish(self) -> bytes:
        self.feed(np.zeros(FFT_SAMPLES // 2, np.float32))
        return b"".join(self._done)


def _levels(samples: Floats) -> bytes:
    window, filters = _analysis()
    spectra = scipy.fft.rfft(sliding_window_view(samples, FFT_SAMPLES)[::HOP_SAMPLES] * window)
    power = np.square(spectra.real) + np.square(spectra.imag)
    decades = np.log10(power @ filters + 10.0**LOWEST_DECADE) - LOWEST_DECADE
    columns = decades.reshape(-1, HOPS_PER_COLUMN, BANDS).mean(1)
    return bytes(np.rint(columns * LEVELS_PER_DECADE).clip(0, 255).astype(np.uint8))


@cache
def _analysis() -> tuple[Floats, Floats]:
    """The window, and triangular filters (bins, bands) that give the powers Whisper would get."""
    window = np.pad(np.hanning(WINDOW_SAMPLES + 1)[:-1], (FFT_SAMPLES - WINDOW_SAMPLES) // 2)
    # Slaney's scale: linear up to 15 mels at 1 kHz, then a factor of 6.4 for every 27 mels.
    top = 15 + 27 * np.log(WHISPER_TOP_HZ / 1000) / np.log(6.4)
    mels = np.linspace(0, top, WHISPER_BANDS + 2)[: BANDS + 2]
    edges = np.where(mels < 15, mels / 15, 6.4 ** ((mels - 15) / 27)) * 1000
    hz = np.fft.rfftfreq(FFT_SAMPLES, 1 / SAMPLE_RATE)
    corners = sliding_window_view(edges, 3)
    filters = [np.interp(hz, band, [0, 2 / (band[2] - band[0]), 0]) for band in corners]
    gain = WHISPER_WINDOW**2 / (WINDOW_SAMPLES * FFT_SAMPLES)
    return window.astype(np.float32), (np.transpose(filters) * gain).astype(np.float32)
