"""Songs repeat themselves, and what the repeats have in common is the song."""

import numba
import numpy as np

from model.arrays import Floats
from model.signals.music.alignment import distinctive

CONTEXT_FRAMES = 13  # a repeat holds for six seconds
REPEATS = 4
# In less than two minutes, what recurs is mostly the chords, and the melody would be blurred.
LEAST_FRAMES = 260
MOST_FRAMES = 1300  # repeats are looked for within ten minutes, which bounds time and memory


def blend_repeats(frames: Floats, weight: float) -> Floats:
    """Mix each of the frames (time, 12, depth) with its repeats, keeping its length.

    A repeat counts `weight` times its squared likeness. One singer's ornaments average out.
    """
    if not weight or len(frames) < LEAST_FRAMES:
        return frames
    parts = np.array_split(frames, -(-len(frames) // MOST_FRAMES))
    return np.concatenate([_blended(part, weight) for part in parts])


def _blended(frames: Floats, weight: float) -> Floats:
    flat = frames.reshape(len(frames), -1)
    moving = distinctive(frames).reshape(flat.shape)
    moving /= _lengths(moving) + 0.3
    mixed = flat + weight * _repeats(moving @ moving.T, flat)
    return (mixed * (_lengths(flat) / (_lengths(mixed) + 1e-6))).reshape(frames.shape)


def _lengths(rows: Floats) -> Floats:
    return np.linalg.norm(rows, axis=1, keepdims=True)


@numba.njit(cache=True, fastmath=True, nogil=True)
def _repeats(products: Floats, frames: Floats) -> Floats:
    """For each frame, the weighted sum of those whose surroundings are most like its own."""
    count, reach = len(frames), CONTEXT_FRAMES // 2
    sums = np.zeros_like(frames)
    for frame in range(count):
        likeness = np.zeros(count, np.float32)
        for lag in range(max(-reach, -frame), min(reach + 1, count - frame)):
            row, out = products[frame + lag, max(lag, 0) :], likeness[max(-lag, 0) :]
            for other in range(count - abs(lag)):
                out[other] += row[other]
        likeness[max(frame - CONTEXT_FRAMES + 1, 0) : frame + CONTEXT_FRAMES] = 0
        for _ in range(REPEATS):
            best = likeness.argmax()
            sums[frame] += np.float32((likeness[best] / CONTEXT_FRAMES) ** 2) * frames[best]
            likeness[best] = 0
    return sums
