import numpy as np
import pytest

from model.units import SAMPLE_RATE
from tests.support.media import coded, notes, read

SECOND = np.arange(30 * SAMPLE_RATE) // SAMPLE_RATE
FADE = np.minimum(np.hanning(len(SECOND)) * 1000, 1)  # resampling blurs a sudden start
SONG, SIDE = notes(1, 30) * FADE, notes(2, 30) * FADE


def mixed(*channels):
    return read(coded(np.array(channels), "wav", "pcm_f32le", 44100)).samples


@pytest.mark.parametrize(
    "gains", [(1, -1), (0, 0, 1, -1), (1e-3, 0, -1, 1), (1, -1, 1, -1), (0, 1, 0, 0, -0.5, 0)]
)
def test_an_inverted_channel_is_turned(gains):
    expected = abs(SONG) * np.mean(np.abs(gains))
    assert np.allclose(abs(mixed(*np.outer(gains, SONG))), expected, atol=0.02)


@pytest.mark.parametrize("inverted", [SECOND < 20, SECOND >= 20, (SECOND >= 14) & (SECOND < 22)])
def test_a_pair_that_is_inverted_for_a_part(inverted):
    kept = np.isclose(mixed(SONG, np.where(inverted, -SONG, SONG)), SONG, atol=0.02)
    assert kept.mean() > 0.94


def test_stereo_that_is_inverted_half_way():
    side = 0.4 * SIDE
    found = mixed(SONG + side, np.where(SECOND < 18, 1, -1) * (SONG - side))
    assert np.allclose(found[SECOND > 24], SONG[SECOND > 24], atol=0.02)


def test_wide_stereo_is_a_plain_mean():
    side = SIDE * np.where(SECOND % 10 > 6, 1.6, 0.1)
    assert np.allclose(mixed(SONG + side, SONG - side), SONG, atol=0.02)
