"""Frames as 8-bit levels: the form in which they are stored and compared."""

import numpy as np
import torch

from model.arrays import Floats, Ints
from model.runtime.device import has_int8
from model.runtime.kernels import kernel

HARMONY_LEVELS = 40  # to the unit

Products = Ints | Floats


def to_levels(harmony: Floats) -> Ints:
    return np.rint(harmony * HARMONY_LEVELS).clip(-127, 127).astype(np.int8)


def from_levels(levels: Ints) -> Floats:
    return np.multiply(levels, 1 / HARMONY_LEVELS, dtype=np.float32)


def products(rows: Ints, columns: Ints) -> Products:
    """`rows @ columns.T` for two int8 matrices, in `HARMONY_LEVELS` squared to the unit.

    They are whole numbers, and the same on any processor. With VNNI they take a sixth of the time.
    """
    if has_int8():
        ours, theirs = (torch.from_numpy(np.ascontiguousarray(side)) for side in (rows, columns))
        return torch._int_mm(ours, theirs.T).numpy()
    return rows.astype(np.float32) @ columns.astype(np.float32).T


@kernel(fastmath=True, nogil=True)
def root_mean_square(values: Products) -> float:
    total = 0.0
    for n in range(len(values)):
        total += np.float64(values[n]) ** 2
    return (total / max(len(values), 1)) ** 0.5
