import math
from itertools import pairwise

import numpy as np
import pytest


@pytest.fixture
def prior(recogniser):
    return recogniser.calibration.prior


def test_the_odds_fall_in_step_with_the_catalogues_size(prior):
    assert prior.penalty([2.5], 200_000) - prior.penalty([2.5], 200) == pytest.approx(
        math.log(1000)
    )


def test_strong_runners_up_raise_the_penalty_but_a_standards_many_versions_do_not(prior):
    usual = np.linspace(0.2, 0.8, 100)
    plain, blues, standard = (
        prior.penalty(fits, 400) for fits in (usual, usual + 0.3, [3] * 40 + [*usual[40:]])
    )
    assert blues > plain + 1
    assert standard == plain


@pytest.mark.parametrize("level", [0.2, 0.6, 1.2])
def test_one_more_track_barely_moves_the_odds(prior, level):
    fits = level + np.random.default_rng(0).normal(0, 0.05, 150)
    penalties = [prior.penalty(fits[:count], count) for count in range(1, 151)]
    assert max(abs(after - before) for before, after in pairwise(penalties)) < 0.12
