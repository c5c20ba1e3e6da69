import numpy as np
import pytest

from model.units import SAMPLE_RATE
from tests.support.media import coded, notes, read

SONG = notes(1, 30)
SECOND = np.arange(len(SONG)) // SAMPLE_RATE


def mixed(*channels):
    return read(coded(np.array(channels), "wav", "pcm_f32le", SAMPLE_RATE)).samples


@pytest.mark.parametrize(
    "gains", [(1, -1), (0, 0, 1, -1), (1e-3, 0, -1, 1), (1, -1, 1, -1), (0, 1, 0, 0, -0.5, 0)]
)
def test_an_inverted_channel_is_turned(gains):
    expected = abs(SONG) * np.mean(np.abs(gains))
    assert np.allclose(abs(mixed(*np.outer(gains, SONG))), expected, atol=1e-5)


@pytest.mark.parametrize("inverted", [SECOND < 20, SECOND >= 20, (SECOND >= 14) & (SECOND < 22)])
def test_a_pair_that_is_inverted_for_a_part(inverted):
    kept = np.isclose(mixed(SONG, np.where(inverted, -SONG, SONG)), SONG, atol=1e-5)
    assert kept.mean() > 0.94


def test_wide_stereo_is_a_plain_mean():
    side = notes(2, 30) * np.where(SECOND % 10 > 6, 1.3, 0.3)
    assert np.allclose(mixed(SONG + side, SONG - side), SONG, atol=1e-5)
