"""The key in which a query comes closest to a track."""

from functools import cached_property

import numpy as np

from model.arrays import Floats, Ints
from model.runtime.device import has_int8
from model.runtime.kernels import kernel
from model.signals.music.levels import Products, products


class KeyFinder:
    """Each of a few query frames, the probes, looks for its closest frame in each of the keys."""

    def __init__(self, keys: Ints, probe_count: int) -> None:
        """`keys` has the query's levels in all twelve: (12, frames, 12 x depth)."""
        chosen = np.unique(np.linspace(0, keys.shape[1] - 1, probe_count).astype(int))
        self._probes = keys[:, chosen].reshape(12 * len(chosen), -1)

    def key(self, track: Ints) -> int:
        frames = track.reshape(len(track), -1)[::2]
        if has_int8():
            return _closest(products(frames, self._probes))
        return _closest_of_folded(*_folded(frames) @ self._folded_probes)

    @cached_property
    def _folded_probes(self) -> Floats:
        """Of the first six keys."""
        return _folded(self._probes[: len(self._probes) // 2]).mT


def _folded(frames: Ints) -> Floats:
    """The sum and the difference of the two halves of each frame's octave.

    Six semitones swap the halves, which keeps the sum and negates the difference. So these give
    all twelve keys for the work of six. They do not fit in 8 bits.
    """
    low, high = frames.reshape(len(frames), 2, -1).swapaxes(0, 1).astype(np.float32)
    return np.stack([low + high, low - high])


@kernel()
def _closest(closeness: Products) -> int:
    """From (track frames, 12 keys x probes)."""
    closest = closeness[0].copy()
    for frame in range(1, len(closeness)):
        row = closeness[frame]
        for probe in range(len(closest)):
            closest[probe] = max(closest[probe], row[probe])
    return _best_total(closest)


@kernel()
def _closest_of_folded(sums: Floats, differences: Floats) -> int:
    """From two of (track frames, 6 keys x probes). Integers compare faster, and lose nothing."""
    closest = np.full((2, sums.shape[1]), np.iinfo(np.int32).min, np.int32)
    lower, upper = closest[0], closest[1]
    for frame in range(len(sums)):
        even, odd = sums[frame], differences[frame]
        for probe in range(len(lower)):
            lower[probe] = max(lower[probe], np.int32(even[probe] + odd[probe]))
            upper[probe] = max(upper[probe], np.int32(even[probe] - odd[probe]))
    return _best_total(closest)


@kernel()
def _best_total(closest: Ints) -> int:
    return int(closest.astype(np.int64).reshape(12, -1).sum(1).argmax())
