"""Hashes of small groups of peaks, by which the index finds a track and a place in it.

A pair holds two frequencies and the time between them. It outlasts much noise, and no change of
speed. A quad holds only ratios among four peaks, so it is the same at any pitch and tempo.
"""

from typing import NamedTuple

import numpy as np

from model.arrays import Floats, Ints
from model.runtime.kernels import kernel
from model.signals.peaks.constellation import Constellation, strongest_places
from model.signals.peaks.settings import Hashing, Search
from model.signals.peaks.spectrogram import FIRST_BIN

LEAST_FRAMES_APART = 2  # peaks of one moment are mostly one note's harmonics, which say little
QUAD_FLAG = 1 << 31
# An entry's value says where its landmark lies: from the top, its first frame, the pitch of its
# first peak, and its length in frames.
FRAME_BITS, PITCH_BITS, SPAN_BITS = 18, 8, 6
PITCH_STEPS = 52  # to the octave


class Landmarks(NamedTuple):
    hashes: Ints  # uint32
    places: Ints  # uint32; see `unpack_places`
    strengths: Floats  # the sum of the first and the last peak's

    def strongest_first(self) -> "Landmarks":
        order = np.argsort(-self.strengths)
        return Landmarks._make(part.take(order) for part in self)


def frames_of(places: Ints) -> Ints:
    return (places >> PITCH_BITS + SPAN_BITS).view(np.int32)


def unpack_places(places: Ints) -> tuple[Ints, Ints, Ints]:
    """Frames, pitches and spans."""
    low = places.view(np.int32)
    return frames_of(places), low >> SPAN_BITS & (1 << PITCH_BITS) - 1, low & (1 << SPAN_BITS) - 1


def track_entries(peaks: Constellation, hashing: Hashing) -> Ints:
    """uint32 (n, 2): hashes and places. Only the first three hours of a track have any."""
    peaks = peaks[peaks.between(0, 1 << FRAME_BITS)]
    found = track_pairs(peaks, hashing), track_quads(peaks, hashing)
    return np.concatenate([np.column_stack([part.hashes, part.places]) for part in found])


def track_pairs(peaks: Constellation, hashing: Hashing) -> Landmarks:
    peaks = peaks.strongest(hashing.pair_peaks)
    zone = hashing.pair_frames, hashing.pair_bins
    partners = _partners(peaks.frames, np.rint(peaks.bins), peaks.strengths, *zone, 1)[:, 0]
    groups = np.column_stack([np.arange(len(partners)), partners])[partners >= 0]
    groups = _strongest_groups(peaks, groups, hashing.pairs)
    return _landmarks(peaks, groups, _pair_hashes(peaks, groups))


def track_quads(peaks: Constellation, hashing: Hashing, doubt: float = 0) -> Landmarks:
    peaks = peaks.strongest(hashing.quad_peaks)
    groups = _strongest_groups(peaks, _quads(peaks, hashing, hashing.quad_partners), hashing.quads)
    return _hashed_quads(peaks, groups, hashing, doubt)


def with_slack(pairs: Landmarks, cost: float) -> Landmarks:
    """Each pair also a frame shorter and a frame longer, with that much less strength."""
    hashes, places, strengths = pairs
    return Landmarks(
        np.concatenate([hashes, hashes - 1, hashes + 1]),
        np.tile(places, 3),
        np.concatenate([strengths, strengths - cost, strengths - cost]),
    )


def query_pairs(peaks: Constellation, hashing: Hashing, count: int) -> Landmarks:
    """The `count` strongest pairs."""
    # A peak halfway between two bins stands in both.
    halfway = np.flatnonzero(peaks.bins % 1 == 0.5)
    twice = np.sort(np.concatenate([np.arange(len(peaks.bins)), halfway]))
    peaks = peaks[twice]
    peaks.bins[:] = np.floor(peaks.bins + np.where(np.diff(twice, prepend=-1), 0.25, 0.5))
    groups = _strong_pairs(
        peaks.frames, peaks.bins, peaks.strengths, hashing.pair_frames, hashing.pair_bins, count
    )
    return _landmarks(peaks, groups, _pair_hashes(peaks, groups))


def query_quads(peaks: Constellation, hashing: Hashing, search: Search) -> Landmarks:
    peaks = peaks.strongest(search.quad_peaks)
    return _hashed_quads(peaks, _quads(peaks, hashing, search.quad_partners), hashing, search.doubt)


def _landmarks(peaks: Constellation, groups: Ints, hashes: Ints) -> Landmarks:
    first, last = groups[:, 0], groups[:, -1]
    pitches = np.rint(np.log2(peaks.bins / FIRST_BIN) * PITCH_STEPS).astype(np.int64)
    starts = ((peaks.frames.astype(np.int64) << PITCH_BITS | pitches) << SPAN_BITS) - peaks.frames
    places = starts[first] + peaks.frames[last]
    strengths = peaks.strengths[first] + peaks.strengths[last]
    return Landmarks(hashes.astype(np.uint32), places.astype(np.uint32), strengths)


def _strongest_groups(peaks: Constellation, groups: Ints, per_block: int) -> Ints:
    """A group lasts as long as its weakest peak does."""
    strengths = peaks.strengths[groups.T]
    merits = strengths.min(0) + strengths.mean(0)
    return groups[strongest_places(peaks.frames[groups[:, 0]], merits, per_block)]


def _pair_hashes(peaks: Constellation, groups: Ints) -> Ints:
    bins, (first, last) = np.rint(peaks.bins).astype(np.int32), groups.T
    return (bins[first] << 10 | bins[last]) << SPAN_BITS | peaks.frames[last] - peaks.frames[first]


def _quads(peaks: Constellation, hashing: Hashing, partner_count: int) -> Ints:
    zone = hashing.quad_frames, hashing.quad_octaves
    partners = _partners(peaks.frames, np.log2(peaks.bins), peaks.strengths, *zone, partner_count)
    return _threes(peaks.frames, partners)


def _hashed_quads(peaks: Constellation, groups: Ints, hashing: Hashing, doubt: float) -> Landmarks:
    octaves, frames = np.log2(peaks.bins)[groups], peaks.frames[groups]
    ratios = (octaves[:, 1:] - octaves[:, :1] + hashing.quad_octaves) * hashing.ratio_steps
    times = (frames[:, 1:3] - frames[:, :1]) / (frames[:, 3:] - frames[:, :1]) * hashing.time_steps
    numbers, hashes = _cells(np.column_stack([ratios + 1.5, times + 1]), float(doubt))
    return _landmarks(peaks, groups.take(numbers, 0), hashes | QUAD_FLAG)


@kernel(nogil=True)
def _partners(
    frames: Ints, heights: Floats, strengths: Floats, most_frames: int, reach: float, count: int
) -> Ints:
    """(peaks, count): each peak's strongest successors nearby, strongest first, and then -1."""
    partners = np.full((len(frames), count), -1, np.int32)
    for i in range(len(frames)):
        best = partners[i]
        for j in range(i + 1, len(frames)):
            apart = frames[j] - frames[i]
            if apart > most_frames:
                break
            if apart < LEAST_FRAMES_APART or abs(heights[j] - heights[i]) > reach:
                continue
            place = count
            while place and (best[place - 1] < 0 or strengths[best[place - 1]] < strengths[j]):
                place -= 1
                if place + 1 < count:
                    best[place + 1] = best[place]
            if place < count:
                best[place] = j
    return partners


@kernel(nogil=True)
def _strong_pairs(
    frames: Ints, bins: Floats, strengths: Floats, most_frames: int, reach: int, count: int
) -> Ints:
    """(at most count, 2). Going down the peaks by strength, each pairs with all stronger ones."""
    pairs, found = np.empty((count, 2), np.int32), 0
    order = np.argsort(-strengths, kind="mergesort")
    for rank, i in enumerate(order):
        for j in order[:rank]:
            apart = abs(frames[j] - frames[i])
            if (
                (apart >= LEAST_FRAMES_APART)
                & (apart <= most_frames)
                & (abs(bins[j] - bins[i]) <= reach)
            ):
                pairs[found, 0], pairs[found, 1] = min(i, j), max(i, j)
                found += 1
                if found == count:
                    return pairs
    return pairs[:found]


@kernel()
def _threes(frames: Ints, partners: Ints) -> Ints:
    """(n, 4): each peak with every three of its partners that lie apart, in order of time."""
    count = partners.shape[1]
    quads = np.empty((len(frames) * count * (count - 1) * (count - 2) // 6, 4), np.int32)
    found = 0
    for first, row in enumerate(partners):
        for a in row:
            for b in row:
                if a < 0 or b < 0 or frames[b] - frames[a] < LEAST_FRAMES_APART:
                    continue
                for c in row:
                    if c >= 0 and frames[c] - frames[b] >= LEAST_FRAMES_APART:
                        quads[found] = np.int32(first), a, b, c
                        found += 1
    return quads[:found]


@kernel()
def _cells(points: Floats, doubt: float) -> tuple[Ints, Ints]:
    """The cell of each point (three ratios, two times), and those that it is within `doubt` of."""
    numbers, hashes = np.empty((2, len(points) * (32 if doubt else 1)), np.int64)
    found = 0
    for number, point in enumerate(points):
        start, hashes[found] = found, 0
        found += 1
        for axis, value in enumerate(point):
            low, high, end = int(value - doubt), int(value + doubt), found
            for k in range(start, end):
                shifted = hashes[k] << (8 if axis < 3 else 3)
                hashes[k] = shifted | low
                if high != low:
                    hashes[found] = shifted | high
                    found += 1
        numbers[start:found] = number
    return numbers[:found], hashes[:found]
