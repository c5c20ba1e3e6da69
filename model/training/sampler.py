"""Batches for triplet training: several works, several versions of each."""

import numpy as np
from numpy.random import Generator

from model.arrays import Ints
from model.evaluation.metrics import queries_of
from model.training.recipes import Recipe


class Sampler:
    """In an epoch, each version is once the anchor that picks its work for a batch."""

    def __init__(self, works: Ints, recipe: Recipe) -> None:
        self.works, self.recipe = works, recipe
        self.anchors = queries_of(works)
        self.versions: dict[int, list[int]] = {}
        for track in self.anchors.tolist():
            self.versions.setdefault(works[track], []).append(track)
        self.steps_per_epoch = -(-len(self.anchors) // recipe.works_per_batch)
        self._order = (-1, self.anchors)

    def batch(self, step: int) -> tuple[Ints, Ints]:
        """The tracks of a batch, and each one's random positive as a place in the batch."""
        epoch, place = divmod(step, self.steps_per_epoch)
        if self._order[0] != epoch:
            shuffler = np.random.default_rng([self.recipe.seed, epoch])
            self._order = (epoch, shuffler.permutation(self.anchors))
        size = self.recipe.works_per_batch
        rng = np.random.default_rng([self.recipe.seed, epoch, place + 1])
        anchors = self._order[1][place * size : (place + 1) * size]
        tracks = np.concatenate([self._group(anchor, rng) for anchor in anchors])
        # A work can be drawn twice, so positives go by work and not by position.
        related = self.works[tracks, None] == self.works[tracks]
        np.fill_diagonal(related, False)
        return tracks, (related * (1 + rng.random(related.shape))).argmax(1)

    def _group(self, anchor: int, rng: Generator) -> Ints:
        """The anchor and others of its work. A work that has too few repeats them."""
        others = [track for track in self.versions[self.works[anchor]] if track != anchor]
        group = np.concatenate([[anchor], rng.permutation(others)])
        return np.resize(group, self.recipe.versions_per_work)
