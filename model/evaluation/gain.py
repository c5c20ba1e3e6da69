"""Whether one model's embeddings are really better than another's."""

from dataclasses import dataclass

import numpy as np
import scipy  # which loads its slower parts only when they are used

from model.arrays import Floats, Ints
from model.evaluation.collection import Collection
from model.evaluation.metrics import average_precisions, queries_of
from model.evaluation.ranking import Ranker
from model.recogniser import Recogniser
from model.runtime.progress import Report

FEWEST_TEST_WORKS = 20  # fewer are too few to stand for a catalogue, whatever the test says
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Gain:
    previous_map: float
    map: float
    works: int
    p_value: float  # how often two equally good models would show such a gain

    @classmethod
    def of(cls, before: Floats, after: Floats, works: Ints) -> "Gain":
        """From each query's average precision. Works are the unit: versions fail together."""
        gains = np.bincount(np.unique(works, return_inverse=True)[1], after - before)
        test = scipy.stats.permutation_test(
            (gains,),
            np.mean,
            permutation_type="samples",
            alternative="greater",
            batch=500,
            random_state=0,
        )
        return cls(float(before.mean()), float(after.mean()), len(gains), float(test.pvalue))

    @property
    def refusal(self) -> str | None:
        """Why the new model should not replace the old one."""
        if self.map < self.previous_map:
            return "it is worse than the model before"
        if cause := too_few_works(self.works):
            return cause
        if self.map == self.previous_map:
            return "it is no better than the model before"
        if self.p_value > SIGNIFICANCE:
            return f"its gain could be chance (p = {self.p_value:.2f})"
        return None


def too_few_works(test_works: int) -> str | None:
    if test_works >= FEWEST_TEST_WORKS:
        return None
    return f"{test_works} test works are too few to show a gain; {FEWEST_TEST_WORKS} are needed"


def measure_gain(previous: Recogniser, new: Recogniser, test: Collection, report: Report) -> Gain:
    queries = queries_of(test.works)
    before, after = (
        average_precisions(Ranker(model, test, 0, report).scores(queries), test.works)
        for model in (previous, new)
    )
    return Gain.of(before, after, test.works[queries])
