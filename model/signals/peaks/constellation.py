"""A recording's spectral peaks: how they are picked, and their stored form."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model.arrays import Floats, Ints
from model.runtime.kernels import kernel
from model.signals.peaks.settings import Picking
from model.signals.peaks.spectrogram import (
    BINS,
    BLOCK_FRAMES,
    FIRST_BIN,
    MARGIN_FRAMES,
    Batch,
)

# A stored peak has 11 bits of frequency, in quarters of a bin, and 5 bits of strength.
STEPS_PER_BIN, STRENGTH_BITS, STRENGTH_STEP = 4, 5, 0.2
USUAL_STRENGTH = 2.0  # what is stored for a peak as strong as those before it
REACH = 2  # a peak is the strongest cell within so many frames and bins


@dataclass(frozen=True)
class Constellation:
    """Peaks in order of time."""

    frames: Ints  # int32
    bins: Floats  # float32, of the whole spectrum, so that they are proportional to frequency
    strengths: Floats  # float32
    frame_count: int

    @classmethod
    def unpack(cls, data: bytes) -> "Constellation":
        """From the number of frames (uint32), their counts of peaks (uint8), and the peaks."""
        frame_count = int.from_bytes(data[:4], "little")
        counts = np.frombuffer(data, np.uint8, frame_count, 4)
        codes = np.frombuffer(data, "<u2", offset=4 + frame_count)
        return cls(*_unpacked(counts, codes), frame_count)

    def between(self, first_frame: float, last_frame: float) -> slice:
        edges = np.array([math.ceil(first_frame), math.ceil(last_frame)], np.int32)
        return slice(*self.frames.searchsorted(edges).tolist())

    def __getitem__(self, kept: slice | Ints | NDArray[np.bool]) -> "Constellation":
        return Constellation(
            self.frames[kept], self.bins[kept], self.strengths[kept], self.frame_count
        )

    def strongest(self, per_block: int) -> "Constellation":
        return self[strongest_places(self.frames, self.strengths, per_block)]


@kernel()
def _unpacked(counts: Ints, codes: Ints) -> tuple[Ints, Floats, Floats]:
    frames, place = np.zeros(len(codes) + 1, np.int32), 0
    for count in counts:
        place = min(place + count, len(codes))
        frames[place] += 1
    bins, strengths = np.empty((2, len(codes)), np.float32)
    for n, code in enumerate(codes):
        bins[n] = np.float32(code >> STRENGTH_BITS) / np.float32(STEPS_PER_BIN) + FIRST_BIN
        strengths[n] = np.float32(code & (1 << STRENGTH_BITS) - 1) * np.float32(STRENGTH_STEP)
    frame = 0
    for n in range(len(codes)):
        frames[n] = frame = frame + frames[n]
    return frames[:-1], bins, strengths


def cut_peaks(data: bytes, first_frame: int, last_frame: int) -> bytes:
    """The stored form of a stretch, made without unpacking the rest."""
    frame_count = int.from_bytes(data[:4], "little")
    counts = np.frombuffer(data, np.uint8, frame_count, 4)
    kept = counts[first_frame:last_frame]
    start = 4 + frame_count + 2 * int(counts[:first_frame].sum())
    return _packed(kept.tobytes(), data[start : start + 2 * int(kept.sum())])


def _packed(counts: bytes, codes: bytes) -> bytes:
    return len(counts).to_bytes(4, "little") + counts + codes


class PeakPicker:
    def __init__(self, picking: Picking) -> None:
        self.picking = picking
        knee_share = np.minimum(np.arange(FIRST_BIN, FIRST_BIN + BINS) / picking.knee_bin, 1)
        self._tilt = (picking.tilt * np.log(knee_share)).astype(np.float32)
        self._usual_level = np.zeros(2)  # a running sum, and its weight
        self._counts, self._codes = bytearray(), bytearray()

    def packed(self) -> bytes:
        return _packed(bytes(self._counts), bytes(self._codes))

    def read(self, batch: Batch) -> None:
        picking = self.picking
        strength = batch.level + self._tilt
        strength *= picking.level_weight
        strength += batch.contrast
        frames, bins = _local_maxima(strength, batch.contrast, picking.least_contrast)
        strengths, frames = strength[frames, bins], frames - MARGIN_FRAMES
        kept = strongest_places(frames, strengths, picking.peaks_per_block)
        frames, bins = frames[kept], bins[kept]
        strengths = _relative(frames, strengths[kept], self._usual_level, picking.memory_blocks)
        codes = _codes(batch.level[MARGIN_FRAMES:], frames, bins, strengths)
        counts = np.bincount(frames, minlength=len(strength) - 2 * MARGIN_FRAMES)
        self._counts += counts.astype(np.uint8).tobytes()
        self._codes += codes.astype("<u2").tobytes()


@kernel(fastmath=True, nogil=True)
def _local_maxima(strength: Floats, contrast: Floats, least_contrast: float) -> tuple[Ints, Ints]:
    frames, bins = np.empty((2, strength.size // REACH**2), np.int32)
    tallest, is_peak = np.empty(BINS, np.float32), np.zeros(BINS - 2 * REACH, np.bool_)
    count, least = 0, np.float32(least_contrast)
    for frame in range(MARGIN_FRAMES, len(strength) - MARGIN_FRAMES):
        a, b, c = strength[frame - 2], strength[frame - 1], strength[frame]
        d, e, rise = strength[frame + 1], strength[frame + 2], contrast[frame]
        for k in range(BINS):
            tallest[k] = max(max(max(a[k], b[k]), max(d[k], e[k])), c[k])
        for k in range(len(is_peak)):
            rival = max(max(tallest[k], tallest[k + 1]), max(tallest[k + 3], tallest[k + 4]))
            own = c[k + 2]
            is_peak[k] = (
                (own > rival) & (own >= tallest[k + 2]) & (own > b[k + 2]) & (rise[k + 2] > least)
            )
        for k in range(len(is_peak)):
            frames[count], bins[count] = frame, k + REACH
            count += is_peak[k]
    return frames[:count], bins[:count]


@kernel(nogil=True)
def strongest_places(frames: Ints, strengths: Floats, per_block: int) -> Ints:
    """The places of each block's strongest peaks, in order of time."""
    kept = np.zeros(len(frames), np.bool_)
    start = 0
    while start < len(frames):
        end = np.searchsorted(frames, (frames[start] // BLOCK_FRAMES + 1) * BLOCK_FRAMES)
        block = strengths[start:end]
        least = _least_of_strongest(block, per_block)
        ties = per_block - _count_above(block, least)
        for i, own in enumerate(block):
            ties -= own == least
            kept[start + i] = (own > least) | ((own == least) & (ties >= 0))
        start = end
    return np.flatnonzero(kept)


@kernel()
def _least_of_strongest(strengths: Floats, count: int) -> np.float32:
    """Each value that may still be it is ranked, by vector instructions: a dozen of 400."""
    low, high = np.float32(-np.inf), np.float32(np.inf)
    for own in strengths:
        if (low < own) & (own < high):
            low, high = (own, high) if _count_above(strengths, own) >= count else (low, own)
    return high


@kernel()
def _count_above(strengths: Floats, level: np.float32) -> int:
    count = np.int32(0)
    for i in range(len(strengths)):
        count = np.int32(count + (strengths[i] > level))
    return count.item()


@kernel(nogil=True)
def _relative(frames: Ints, strengths: Floats, usual: Floats, memory_blocks: int) -> Floats:
    """Strengths above the running mean of the blocks so far, which `usual` carries on."""
    relative = np.empty_like(strengths)
    start = 0
    while start < len(frames):
        end = np.searchsorted(frames, (frames[start] // BLOCK_FRAMES + 1) * BLOCK_FRAMES)
        usual *= 1 - 1 / memory_blocks
        usual[0] += strengths[start:end].sum()
        usual[1] += end - start
        relative[start:end] = strengths[start:end] - usual[0] / usual[1]
        start = end
    return relative


@kernel(nogil=True)
def _codes(level: Floats, frames: Ints, bins: Ints, strengths: Floats) -> Ints:
    codes = np.empty(len(frames), np.uint16)
    top = (1 << STRENGTH_BITS) - 1
    for i in range(len(frames)):
        below, at, above = level[frames[i], bins[i] - 1 : bins[i] + 2]
        vertex = (above - below) / max(2 * (2 * at - below - above), 1e-6)  # of a parabola
        step = round((bins[i] + min(max(vertex, -0.5), 0.5)) * STEPS_PER_BIN)
        strength = min(max(round((strengths[i] + USUAL_STRENGTH) / STRENGTH_STEP), 0), top)
        codes[i] = step << STRENGTH_BITS | strength
    return codes
