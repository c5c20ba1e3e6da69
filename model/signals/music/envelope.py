"""How vowels and loudness move. Versions share their words; songs on the same chords do not."""

from functools import cache

import numpy as np
from scipy.ndimage import uniform_filter1d

from model.arrays import Floats
from model.signals.music.settings import MatchSettings
from model.units import BINS, COLUMNS_PER_FRAME


def spectral_envelope(cqt: Floats, settings: MatchSettings) -> Floats:
    """The moving spectral envelope of a pooled CQT, as float32 (frames, shapes).

    It is scaled so that the product with a frame of an unrelated song has a spread near 1.
    """
    blur, shapes = _matrices(settings)
    upper = cqt[: len(cqt) // COLUMNS_PER_FRAME * COLUMNS_PER_FRAME, settings.envelope_lowest_bin :]
    relative = upper / (upper.mean(0) + 1e-3 * cqt.mean() + 1e-12)
    levels = np.sqrt(np.sqrt(np.square(relative) @ blur))
    envelope = levels.reshape(-1, len(shapes)) @ shapes
    moving = envelope - uniform_filter1d(envelope, settings.envelope_settled_frames, axis=0)
    variances, directions = np.linalg.eigh(moving.T @ moving / len(moving))
    even = moving @ (directions * (variances + variances.mean() + 1e-9) ** -0.5) @ directions.T
    return even / ((np.linalg.norm(even.T @ even) / len(even)) ** 0.5 + 1e-3)


@cache
def _matrices(settings: MatchSettings) -> tuple[Floats, Floats]:
    """A blur along pitch; and cosines along pitch, which also sum the columns of a frame."""
    bins = np.arange(BINS - settings.envelope_lowest_bin)
    blur = uniform_filter1d(np.eye(len(bins), dtype=np.float32), settings.envelope_blur_bins).clip(
        0
    )
    cosines = np.cos(np.pi * np.outer(bins + 0.5, np.arange(settings.envelope_shapes)) / len(bins))
    cosines /= np.linalg.norm(cosines, axis=0)
    return blur, np.tile(cosines, (COLUMNS_PER_FRAME, 1)).astype(np.float32)
