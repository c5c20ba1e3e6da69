import numpy as np
import pytest

from model.evaluation.gain import Gain


@pytest.mark.parametrize(
    ("gains", "refusal"),
    [
        ([0.0] * 2, "2 test works are too few"),
        ([0.4] * 19, "19 test works are too few"),
        ([0.0] * 30, "it is no better"),
        ([-0.1] * 30, "it is worse"),
        ([0.5] + [0.0] * 29, "its gain could be chance"),
        ([0.3, -0.25] * 15, "its gain could be chance"),
    ],
)
def test_what_is_no_real_gain(gains, refusal):
    assert gain_of(gains).refusal.startswith(refusal)


def test_a_gain_on_many_works_is_real():
    gain = gain_of([0.2] * 8 + [0.0] * 11 + [-0.1])
    assert (gain.refusal, gain.works) == (None, 20)
    assert gain.map - gain.previous_map == pytest.approx(0.075)


def gain_of(gains):
    """Ten versions of each work gain alike, which must not count as ten times the evidence."""
    works = np.repeat(np.arange(len(gains)), 10)
    before = np.full(len(works), 0.5)
    return Gain.of(before, before + np.array(gains)[works], works)
