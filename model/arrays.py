"""Names for the array types in signatures, and small helpers on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from model.units import A4_HZ, A4_PITCH

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]


def pitch_to_hz(pitch: Floats | Ints) -> Floats:
    """Frequencies of MIDI note numbers, which may be fractional."""
    return A4_HZ * np.exp2((pitch - A4_PITCH) / 12)


def unit_rows(vectors: Floats) -> Floats:
    """Scale the last axis to length 1. A row of zeros stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[..., None]
