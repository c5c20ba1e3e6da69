"""Training settings: the bundled model's, and the triplet presets. Imports no torch."""

import math
from dataclasses import dataclass
from typing import Literal

Preset = Literal["finetune", "vinet"]


@dataclass(frozen=True)
class BundledRecipe:
    seed: int = 0
    pairs: int = 20_000
    frame_steps: int = 6_000
    segment_steps: int = 2_500


@dataclass(frozen=True)
class Recipe:
    epochs: int
    works_per_batch: int
    versions_per_work: int
    margin: float
    learning_rate: float  # at its peak
    warm_up_epochs: int
    start_share: float  # of the peak rate, before the warm-up
    end_share: float  # of the peak rate, after the cosine
    width: int | None  # of a new VINet; None goes on from an existing model
    seed: int = 0

    def rate(self, epoch: int) -> float:
        """The learning rate throughout an epoch, counted from 0."""
        if epoch < self.warm_up_epochs:
            low, height = self.start_share, epoch / self.warm_up_epochs
        else:
            passed = (epoch - self.warm_up_epochs) / (self.epochs - self.warm_up_epochs)
            low, height = self.end_share, (1 + math.cos(math.pi * passed)) / 2
        return self.learning_rate * (low + (1 - low) * height)


PRESETS: dict[Preset, Recipe] = {
    # The paper's recipe: from 1e-4 up to 1e-2, then down to 1e-5.
    "vinet": Recipe(
        epochs=40,
        works_per_batch=54,
        versions_per_work=4,
        margin=0.3,
        learning_rate=1e-2,
        warm_up_epochs=5,
        start_share=1e-2,
        end_share=1e-3,
        width=40,
    ),
    "finetune": Recipe(
        epochs=10,
        works_per_batch=12,
        versions_per_work=2,
        margin=0.3,
        learning_rate=3e-4,
        warm_up_epochs=0,
        start_share=1,
        end_share=0.1,
        width=None,
    ),
}
