"""Turn an alignment's total into a score and a confidence."""

import math
from dataclasses import dataclass

# Smaller catalogues are judged as if they were this large. Chance matches are rarer in them,
# but so is the song that is asked for.
SMALLEST_CATALOGUE = 50


@dataclass(frozen=True)
class Calibration:
    """A model's constants. `benchmarks/calibrate.py` fits them."""

    # Unrelated recordings reach about chance * shorter**a * longer**b, with lengths in frames.
    chance: float = 0.3
    shorter_exponent: float = 0.5
    longer_exponent: float = 0.4
    # The log odds of a version against an unrelated track: offset + slope * log(strength).
    offset: float = -4.0
    slope: float = 9.0
    # The embeddings' share of the score. It orders candidates and plays no part in the verdict.
    embedding_share: float = 0.2
    match_confidence: float = 0.8

    def strength(self, total: float, query_frames: int, track_frames: int) -> float:
        """An alignment's total, as a multiple of what chance gives."""
        shorter, longer = sorted((query_frames, track_frames))
        return total / (self.chance * shorter**self.shorter_exponent * longer**self.longer_exponent)

    def score(self, strength: float, similarity: float) -> float:
        """From 0 to 1. A track that was not aligned has the strength 0."""
        share = self.embedding_share
        return (1 - share) * strength / (strength + 2) + share * max(similarity, 0)

    def confidence(self, strength: float, catalogue_size: int) -> float:
        """The probability of a version, when any one track is as likely as any other."""
        odds = (
            math.exp(self.offset) * strength**self.slope / max(catalogue_size, SMALLEST_CATALOGUE)
        )
        return odds / (1 + odds)
