"""Turn an alignment's total into a score and a confidence."""

import math
from dataclasses import dataclass

from model.outline import Outline

# Smaller catalogues are judged as if they were this large. Chance matches are rarer in them,
# but so is the song that is asked for.
SMALLEST_CATALOGUE = 50
# A song's background is near 2.3 times the root of its length. Sound that resembles nothing has
# a far lower one, and must not be thought highly distinctive for it.
LEAST_BACKGROUND = 1.4


def chance_factors(query: Outline, track: Outline) -> tuple[float, float, float]:
    shorter, longer = sorted((len(query.frames), len(track.frames)))
    backgrounds = (
        max(side.background, LEAST_BACKGROUND * len(side.frames) ** 0.5) for side in (query, track)
    )
    return shorter, longer, math.prod(backgrounds)


@dataclass(frozen=True)
class Calibration:
    """A model's constants. `benchmarks/recognition.py --fit` fits them."""

    # One unrelated pair in 100 totals more than chance * shorter**a * longer**b * backgrounds**c,
    # with the lengths in frames and the product of the two backgrounds.
    chance: float = 0.084
    shorter_exponent: float = 0.196
    longer_exponent: float = -0.195
    background_exponent: float = 0.992
    # The log odds of a version against an unrelated track: offset + slope * strength.
    offset: float = -3.599
    slope: float = 6.766
    # What the embeddings' similarity adds to the strength. It orders candidates and plays no
    # part in the verdict, which therefore holds for any embedder.
    embedding_weight: float = 2.5
    match_confidence: float = 0.85

    def strength(self, total: float, query: Outline, track: Outline) -> float:
        """An alignment's total, as a multiple of what chance gives."""
        exponents = self.shorter_exponent, self.longer_exponent, self.background_exponent
        return total / (self.chance * math.prod(map(pow, chance_factors(query, track), exponents)))

    def score(self, strength: float, similarity: float) -> float:
        """From 0 to 1. A track that was not aligned has the strength 0."""
        evidence = strength + self.embedding_weight * max(similarity, 0)
        return evidence / (evidence + 2)

    def confidence(self, strength: float, catalogue_size: int) -> float:
        """The probability of a version, when any one track is as likely as any other."""
        prior = -math.log(max(catalogue_size, SMALLEST_CATALOGUE))
        return 1 / (1 + math.exp(-(prior + self.offset + self.slope * strength)))
