"""Tell a copy of a recording from another performance of its song."""

import numpy as np

from model.arrays import Floats, unit_rows
from model.signals.passage import Path
from model.units import COLUMNS_PER_FRAME

PROBE_COLUMNS = 128
# Two performances share their notes, but not the grain of their sound. Over n columns, real
# covers stay under 2.1 / sqrt(n), and a noisy room leaves about 3.4 / sqrt(n) of a recording.
LEAST_CORRELATION = 2.5


def on_same_recording(query: Floats, track: Floats, path: Path) -> Path | None:
    """If the middle of the passage is in the track grain for grain, the path through that place."""
    middle = (path.query_frames[0] + path.query_frames[-1]) / 2 * COLUMNS_PER_FRAME
    length = min(PROBE_COLUMNS, len(query), len(track))
    first = int(np.clip(middle - length / 2, 0, len(query) - length))
    correlations = grain_correlations(query[first : first + length], track)
    place = int(correlations.argmax())
    if correlations[place] <= LEAST_CORRELATION / length**0.5:
        return None
    return path.through(middle / COLUMNS_PER_FRAME, (middle + place - first) / COLUMNS_PER_FRAME)


def grain_correlations(probe: Floats, track: Floats) -> Floats:
    """The correlation of a pooled CQT's fine detail with that of another, at each column."""
    probe, track = _grain(probe), _grain(track)
    products = probe @ track.T
    places = len(track) - len(probe) + 1
    return np.mean([row[i : i + places] for i, row in enumerate(products)], axis=0)


def _grain(cqt: Floats) -> Floats:
    """What is left when everything that holds in time or spreads in pitch is taken away."""
    levels = np.log(cqt[:, 24:] + 0.02 * cqt.mean() + 1e-12)
    return unit_rows(np.diff(levels[2:] - levels[:-2], axis=1))
