"""Tell a copy of a recording from another performance, by the fine structure of their CQTs.

This is all that is known of a track whose file was gone before its peaks could be read.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from model.arrays import Floats, unit_rows
from model.signals.music.path import Path
from model.signals.music.settings import MatchSettings
from model.signals.music.stored_cqt import Packed, unpack
from model.units import COLUMNS_PER_FRAME


def on_same_recording(
    query: Packed, track: Packed, path: Path, settings: MatchSettings
) -> Path | None:
    """If the middle of the passage is in the track in every detail, the path through that place."""
    middle = (path.query_frames[0] + path.query_frames[-1]) / 2 * COLUMNS_PER_FRAME
    length = min(settings.probe_columns, len(query), len(track))
    first = int(np.clip(middle - length / 2, 0, len(query) - length))
    correlations = _correlations(unpack(query[first : first + length]), unpack(track))
    place = int(correlations.argmax())
    if correlations[place] <= settings.least_correlation / length**0.5:
        return None
    return path.through(middle / COLUMNS_PER_FRAME, (middle + place - first) / COLUMNS_PER_FRAME)


def _correlations(probe: Floats, track: Floats) -> Floats:
    """The correlation of a pooled CQT's fine detail with that of another, at each column."""
    probe, track = _fine_structure(probe), _fine_structure(track)
    products, places = (probe @ track.T).ravel(), len(track) - len(probe) + 1
    return sliding_window_view(products, places)[:: len(track) + 1].mean(0)  # along the diagonals


def _fine_structure(cqt: Floats) -> Floats:
    """What is left when everything that holds in time or spreads in pitch is taken away."""
    levels = np.log(cqt[:, 24:] + 0.02 * cqt.mean() + 1e-12)
    return unit_rows(np.diff(levels[2:] - levels[:-2], axis=1))
