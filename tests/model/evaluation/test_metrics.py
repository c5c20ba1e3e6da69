import numpy as np
import pytest

from model.errors import SamesongError
from model.evaluation.metrics import evaluate_scores, queries_of


def metrics_of(scores, works):
    return evaluate_scores(np.array(scores, float)[queries_of(np.array(works))], np.array(works))


def test_against_values_worked_out_on_paper():
    scores = [
        [9, 3, 1, 2],  # versions at ranks 1 and 3: precision (1 + 2/3) / 2
        [1, 9, 2, 3],  # ranks 2 and 3: (1/2 + 2/3) / 2
        [3, 2, 9, 1],  # ranks 1 and 2: 1
        [1, 2, 3, 9],  # has no version, so it is no query
    ]
    metrics = metrics_of(scores, [0, 0, 0, 1])
    assert (metrics.queries, metrics.tracks) == (3, 4)
    assert metrics.map == pytest.approx((5 / 6 + 7 / 12 + 1) / 3)
    assert metrics.mr1 == pytest.approx(4 / 3)
    assert metrics.top1 == pytest.approx(2 / 3)


def test_equal_scores_earn_nothing():
    assert metrics_of(np.zeros((4, 4)), [0, 0, 1, 1]).mr1 == 3


def test_the_interval_is_that_of_the_works():
    works = np.arange(200) // 2
    scores = np.where(works[:, None] == works, np.where(works % 2, 1, -1), 0)
    low, high = metrics_of(scores, works).map_interval
    assert (high - low) / 2 == pytest.approx(1.96 * 0.5 / 100**0.5, rel=0.15)


def test_a_dataset_without_versions_is_refused():
    with pytest.raises(SamesongError, match="no work has two versions"):
        queries_of(np.arange(3))


def test_equal_to_the_vinet_authors(shared):
    reference = np.load(shared / "vinet-reference" / "metrics.npz")
    embeddings = reference["embeddings"]
    metrics = metrics_of(embeddings @ embeddings.T, reference["labels"])
    assert metrics.map == pytest.approx(reference["MAP"], abs=5e-4)
    assert round(metrics.mr1, 2) == reference["MR1"]  # 3.31; no mean of 282 ranks is 3.310
