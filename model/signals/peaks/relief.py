"""A query's whole spectrogram, as the surface that a track's peaks are laid over."""

import io
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from model.arrays import Floats, Ints
from model.signals.peaks.constellation import Constellation
from model.signals.peaks.settings import Standardising
from model.signals.peaks.spectrogram import BINS, FIRST_BIN, MARGIN_FRAMES, Batch

# The stored form keeps six levels of contrast, three cells to a byte: 13 MB an hour.
THRESHOLDS = (0.2, 0.45, 0.75, 1.1, 1.6)
HEIGHTS = np.array([0, 0.2, 0.47, 0.88, 1.5, 2.5], np.float32)
LEVELS, CELLS_PER_BYTE = len(HEIGHTS), 3
BYTES_PER_FRAME = BINS // CELLS_PER_BYTE
STEPS_PER_DEVIATION = 12  # in 8 bits
PAD_FRAMES = 96  # of zeros at both ends, so that an overlay may slide past them


class ReliefPacker:
    def __init__(self) -> None:
        self._packed = io.BytesIO()  # which hands its bytes over without a copy

    def packed(self) -> bytes:
        return self._packed.getvalue()

    def read(self, batch: Batch) -> None:
        contrast = batch.contrast[MARGIN_FRAMES:-MARGIN_FRAMES]
        levels = np.zeros(contrast.shape, np.uint8)
        for threshold in THRESHOLDS:
            levels += (contrast > threshold).view(np.uint8)
        low, middle, high = levels.reshape(len(levels), CELLS_PER_BYTE, -1).swapaxes(0, 1)
        self._packed.write(((high * LEVELS + middle) * LEVELS + low).tobytes())


def cut_relief(data: bytes, first_frame: int, last_frame: int) -> bytes:
    return data[first_frame * BYTES_PER_FRAME : last_frame * BYTES_PER_FRAME]


def unpack_relief(data: bytes, settings: Standardising) -> Ints:
    """(BINS, frames + 2 * PAD_FRAMES) int8, with a mean of 0, in `STEPS_PER_DEVIATION`."""
    codes = np.frombuffer(data, np.uint8).reshape(-1, BYTES_PER_FRAME)
    digits = np.arange(256) // LEVELS ** np.arange(CELLS_PER_BYTE)[:, None] % LEVELS
    heights = HEIGHTS[digits]
    return _standardised(
        lambda first, last: heights.take(codes[first:last].T, axis=1).reshape(BINS, -1),
        len(codes),
        settings,
    )


def relief_of_peaks(peaks: Constellation, settings: Standardising) -> Ints:
    """The same for a stored track, of which only the peaks are known: a small hill on each."""

    def hills(first: int, last: int) -> Floats:
        near = peaks[peaks.between(first, last)]
        tops = np.zeros((BINS + 2, last - first + 2), np.float32)
        tops[np.rint(near.bins).astype(int) - FIRST_BIN + 1, near.frames - first + 1] = 1
        ridges = tops[1:-1] + (tops[:-2] + tops[2:]) / 2
        return ridges[:, 1:-1] + (ridges[:, :-2] + ridges[:, 2:]) / 2

    return _standardised(hills, peaks.frame_count, settings)


def _standardised(
    heights_between: Callable[[int, int], Floats], frame_count: int, settings: Standardising
) -> Ints:
    relief = np.zeros((BINS, frame_count + 2 * PAD_FRAMES), np.int8)
    stretches = max(round(frame_count / settings.stretch_frames), min(frame_count, 1))
    for first, last in pairwise(np.linspace(0, frame_count, stretches + 1).astype(int)):
        heights = heights_between(first, last)
        heights -= heights.mean(1, keepdims=True)
        variances = np.einsum("bf,bf->b", heights, heights) / (last - first)
        heights /= np.sqrt(variances + settings.least_bin_variance)[:, None]
        heights -= heights.mean(0)
        variances = np.einsum("bf,bf->f", heights, heights) / BINS + settings.least_frame_variance
        heights *= STEPS_PER_DEVIATION * np.sqrt((1 + settings.least_frame_variance) / variances)
        relief[:, PAD_FRAMES + first : PAD_FRAMES + last] = np.rint(heights).clip(-127, 127)
    return relief


def persistence(relief: Ints, first: int, last: int) -> float:
    """How much of the relief is still there three frames later: none of noise, much of a piano."""
    rows = relief[::4, PAD_FRAMES + first : PAD_FRAMES + last].astype(np.float32)
    return float(np.vdot(rows[:, 3:], rows[:, :-3]) / (np.vdot(rows, rows) + 1))
