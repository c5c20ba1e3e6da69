"""Tell music, speech and silence apart, frame by frame."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from model.arrays import Floats, Ints
from model.signals.music.stored_cqt import STEPS_PER_DB, Packed
from model.units import COLUMNS_PER_FRAME

MUSIC, SPEECH, SILENCE = range(3)
LOWEST_BIN = 24  # of those that give the level; lower filters smear a sound over a second
SILENCE_DB = 45  # below the recording's loud passages
FLOOR_DB = -60  # anything below this is silence, however quiet the recording is
# The frame encoder has learned to silence speech and noise: they average 0.1, and music 0.9.
LEAST_MUSIC_STRENGTH, SMOOTHING_FRAMES = 0.4, 9


def contents(cqt: Packed, strengths: Floats) -> Ints:
    """Any sound that is not music, such as applause, counts as speech."""
    columns = cqt[: len(strengths) * COLUMNS_PER_FRAME]
    shares = columns["levels"][:, LOWEST_BIN:].max(1).clip(1) / 255
    peaks = columns["peak_db"] / STEPS_PER_DB + 40 * np.log10(shares)
    levels = peaks.reshape(-1, COLUMNS_PER_FRAME).max(1)
    is_silent = levels < max(np.quantile(levels, 0.95) - SILENCE_DB, FLOOR_DB)
    strength = uniform_filter1d(strengths, SMOOTHING_FRAMES)
    return np.where(is_silent, SILENCE, np.where(strength > LEAST_MUSIC_STRENGTH, MUSIC, SPEECH))
