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
        torch.get_num_threads()  # a new thread takes up torch's limit only with such a call
        return torch._int_mm(torch.from_numpy(rows), torch.from_numpy(columns.T)).numpy()
    return rows.astype(np.float32) @ columns.astype(np.float32).T


@kernel(fastmath=True)
def root_mean_square(matrix: Products, every: int) -> float:
    """Of the first row, and of one in `every` from there."""
    total, count = 0.0, 0
    for first in range(0, len(matrix), every):
        row = matrix[first]
        count += len(row)
        for n in range(len(row)):
            total += np.float64(row[n]) ** 2
    return (total / max(count, 1)) ** 0.5
