"""Tell music, speech and silence apart, frame by frame."""

import numpy as np
from scipy.ndimage import median_filter

from model.arrays import Floats, Ints
from model.signals.music.stored_cqt import STEPS_PER_DB, Packed
from model.units import COLUMNS_PER_FRAME

MUSIC, SPEECH, SILENCE = range(3)
SILENCE_DB = 45  # below the recording's loud passages
FLOOR_DB = -60


def contents(cqt: Packed, activations: Floats) -> Ints:
    peaks = cqt["peak_db"][: len(activations) * COLUMNS_PER_FRAME] / STEPS_PER_DB
    levels = peaks.reshape(-1, COLUMNS_PER_FRAME).max(1)
    is_silent = levels < max(np.quantile(levels, 0.95) - SILENCE_DB, FLOOR_DB)
    strength = np.linalg.norm(activations[..., :-1], axis=(1, 2))
    return np.where(is_silent, SILENCE, np.where(median_filter(strength, 9) > 0.3, MUSIC, SPEECH))
