"""Tell a copy of a recording from another performance of its song."""

import numpy as np

from model.alignment import Alignment
from model.arrays import Floats, unit_rows
from model.units import COLUMN_SECONDS

PROBE_COLUMNS = 128
# Two performances share their notes, but not the grain of their sound. Over n columns, real
# covers stay under 2.1 / sqrt(n), and a noisy room leaves about 3.4 / sqrt(n) of a recording.
LEAST_CORRELATION = 2.5


def is_same_recording(query: Floats, track: Floats, alignment: Alignment) -> bool:
    """Whether the middle of the aligned passage is found in the track, grain for grain."""
    middle = (alignment.query_start_seconds + alignment.query_end_seconds) / 2 / COLUMN_SECONDS
    length = min(PROBE_COLUMNS, len(query), len(track))
    first = int(np.clip(middle - length / 2, 0, len(query) - length))
    return grain_correlation(query[first : first + length], track) > LEAST_CORRELATION / length**0.5


def grain_correlation(probe: Floats, track: Floats) -> float:
    """The highest correlation of a pooled CQT's fine detail with that of any part of another."""
    probe, track = _grain(probe), _grain(track)
    products = probe @ track.T
    places = len(track) - len(probe) + 1
    totals = np.sum([row[i : i + places] for i, row in enumerate(products)], axis=0)
    return float(totals.max()) / len(probe)


def _grain(cqt: Floats) -> Floats:
    """What is left when everything that holds in time or spreads in pitch is taken away."""
    levels = np.log(cqt[:, 24:] + 0.02 * cqt.mean() + 1e-12)
    return unit_rows(np.diff(levels[2:] - levels[:-2], axis=1))
