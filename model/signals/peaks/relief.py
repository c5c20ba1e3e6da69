"""A query's whole spectrogram, as the surface that a track's peaks are laid over."""

import io
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from model.arrays import Floats, Ints
from model.runtime.kernels import kernel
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
        lambda first, last: _looked_up(codes[first:last], heights), len(codes), settings
    )


def relief_of_peaks(peaks: Constellation, settings: Standardising) -> Ints:
    """The same for a stored track, of which only the peaks are known: a small hill on each."""

    def hills(first: int, last: int) -> Floats:
        near = peaks[peaks.between(first, last)]
        return _hills(near.frames - first, np.rint(near.bins).astype(int) - FIRST_BIN, last - first)

    return _standardised(hills, peaks.frame_count, settings)


def _standardised(
    heights_between: Callable[[int, int], Floats], frame_count: int, settings: Standardising
) -> Ints:
    relief = np.zeros((BINS, frame_count + 2 * PAD_FRAMES), np.int8)
    stretches = max(round(frame_count / settings.stretch_frames), min(frame_count, 1))
    floors = settings.least_bin_variance, settings.least_frame_variance
    for first, last in pairwise(np.linspace(0, frame_count, stretches + 1).astype(int)):
        steps = _steps(heights_between(first, last), *floors)
        relief[:, PAD_FRAMES + first : PAD_FRAMES + last] = steps.T
    return relief


@kernel(nogil=True)
def _looked_up(codes: Ints, table: Floats) -> Floats:
    heights = np.empty((len(codes), CELLS_PER_BYTE, BYTES_PER_FRAME), np.float32)
    for frame, row in enumerate(codes):
        for k in range(BYTES_PER_FRAME):
            for cell in range(CELLS_PER_BYTE):
                heights[frame, cell, k] = table[cell, row[k]]
    return heights.reshape(-1, BINS)


@kernel(nogil=True)
def _hills(frames: Ints, rows: Ints, frame_count: int) -> Floats:
    heights = np.zeros((frame_count, BINS), np.float32)
    for i in range(len(frames)):
        for frame in range(max(frames[i] - 1, 0), min(frames[i] + 2, frame_count)):
            for row in range(max(rows[i] - 1, 0), min(rows[i] + 2, BINS)):
                heights[frame, row] += 1 / (1 << abs(frame - frames[i]) + abs(row - rows[i]))
    return heights


@kernel(fastmath=True, nogil=True)
def _steps(heights: Floats, least_bin_variance: float, least_frame_variance: float) -> Ints:
    """Heights (frames, BINS), standardised in each bin and then in each frame, as int8."""
    means, variances, row = np.zeros((3, BINS), np.float32)
    for frame in range(len(heights)):
        for k in range(BINS):
            means[k] += heights[frame, k] / np.float32(len(heights))
    for frame in range(len(heights)):
        for k in range(BINS):
            variances[k] += (heights[frame, k] - means[k]) ** 2 / np.float32(len(heights))
    gains = np.float32(1) / np.sqrt(variances + np.float32(least_bin_variance))
    steps = np.empty(heights.shape, np.int8)
    for frame in range(len(heights)):
        total = power = np.float32(0)
        for k in range(BINS):
            row[k] = (heights[frame, k] - means[k]) * gains[k]
            total += row[k]
            power += row[k] * row[k]
        mean = total / np.float32(BINS)
        variance = power / BINS - mean**2 + least_frame_variance
        gain = np.float32(STEPS_PER_DEVIATION * np.sqrt((1 + least_frame_variance) / variance))
        for k in range(BINS):
            step = np.int32(np.rint((row[k] - mean) * gain))
            steps[frame, k] = np.minimum(np.maximum(step, -127), 127)
    return steps


def persistence(relief: Ints, first: int, last: int) -> float:
    """How much of the relief is still there three frames later: none of noise, much of a piano."""
    rows = relief[::4, PAD_FRAMES + first : PAD_FRAMES + last].astype(np.float32)
    return float(np.vdot(rows[:, 3:], rows[:, :-3]) / (np.vdot(rows, rows) + 1))
