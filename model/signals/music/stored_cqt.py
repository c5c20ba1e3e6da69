"""The stored form of a pooled CQT: 86 bytes a column, with about 0.3% error."""

from collections.abc import Mapping

import numpy as np

from model.arrays import Floats
from model.units import BINS

CQT = "cqt-1"  # the kind
# Each column keeps its peak in dB, and every bin's square root as a share of the peak's.
COLUMN = np.dtype([("peak_db", "<i2"), ("levels", "u1", BINS)])
STEPS_PER_DB = 100
Packed = np.ndarray[tuple[int, ...], np.dtype[np.void]]


def pack(cqt: Floats) -> Packed:
    """Magnitudes of shape (..., 84) as an array of `COLUMN`."""
    peaks = cqt.max(-1).clip(1e-15, 1e15)
    packed = np.empty(peaks.shape, COLUMN)
    packed["peak_db"] = np.rint(20 * STEPS_PER_DB * np.log10(peaks))
    packed["levels"] = np.rint(255 * np.sqrt(np.minimum(cqt / peaks[..., None], 1)))
    return packed


def unpack(packed: Packed | bytes) -> Floats:
    """The float32 magnitudes that `pack` was given, of shape (..., 84)."""
    columns = np.frombuffer(packed, COLUMN) if isinstance(packed, bytes) else packed
    return np.square(columns["levels"], dtype=np.float32) * scales_of(columns)[..., None]


def scales_of(columns: Packed) -> Floats:
    """What turns each column's squared levels into magnitudes."""
    return 10 ** (columns["peak_db"].astype(np.float32) / (20 * STEPS_PER_DB)) / 255**2


def column_count(features: Mapping[str, bytes]) -> int:
    return len(features[CQT]) // COLUMN.itemsize
