"""Songs repeat themselves, and what the repeats have in common is the song."""

import numpy as np

from model.arrays import Floats
from model.runtime.kernels import kernel
from model.signals.music.alignment import whitened
from model.signals.music.settings import FrameSettings


def blend_repeats(frames: Floats, settings: FrameSettings) -> Floats:
    """Mix each of the frames (time, 12, depth) with its repeats, keeping its length.

    A repeat counts `repeat_weight` times its squared likeness. One singer's ornaments average out.
    """
    if not settings.repeat_weight or len(frames) < settings.least_repeat_frames:
        return frames
    parts = np.array_split(frames, -(-len(frames) // settings.most_repeat_frames))
    return np.concatenate([_blended(part, settings) for part in parts])


def _blended(frames: Floats, settings: FrameSettings) -> Floats:
    flat = frames.reshape(len(frames), -1)
    moving = whitened(frames, settings, 0).reshape(flat.shape)
    moving /= _lengths(moving) + settings.faint_length
    repeats = _repeats(moving @ moving.T, flat, settings.repeat_context_frames, settings.repeats)
    mixed = flat + settings.repeat_weight * repeats
    return (mixed * (_lengths(flat) / (_lengths(mixed) + 1e-6))).reshape(frames.shape)


def _lengths(rows: Floats) -> Floats:
    return np.linalg.norm(rows, axis=1, keepdims=True)


@kernel(fastmath=True, nogil=True)
def _repeats(products: Floats, frames: Floats, context: int, repeats: int) -> Floats:
    """For each frame, the weighted sum of those whose surroundings are most like its own."""
    count, reach = len(frames), context // 2
    sums = np.zeros_like(frames)
    for frame in range(count):
        likeness = np.zeros(count, np.float32)
        for lag in range(max(-reach, -frame), min(reach + 1, count - frame)):
            row, out = products[frame + lag, max(lag, 0) :], likeness[max(-lag, 0) :]
            for other in range(count - abs(lag)):
                out[other] += row[other]
        likeness[max(frame - context + 1, 0) : frame + context] = 0
        for _ in range(repeats):
            best = likeness.argmax()
            sums[frame] += np.float32((likeness[best] / context) ** 2) * frames[best]
            likeness[best] = 0
    return sums
