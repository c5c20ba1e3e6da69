"""Turn the evidence about a pair into a score and a confidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from model.signals.music.frames import Outline
from model.units import FRAME_SECONDS

# Smaller catalogues are judged as if they were this large. Chance matches are rarer in them,
# but so is the song that is asked for.
SMALLEST_CATALOGUE = 50
# A song's background is near 2.3 times the root of its length. Sound that resembles nothing has
# a far lower one, and must not be thought highly distinctive for it.
LEAST_BACKGROUND = 1.4
# The runners-up of a shortlist show what chance does for this query in this catalogue: a blues
# aligns with every other blues. They are read from these places among the unconvincing fits.
RUNNERS_UP = slice(5, 22)
CONVINCING_FIT = 1.5
FULL_SHORTLIST = 100
# How far they may move the log odds. They could also be the weak versions of a standard.
MOST_EASING, MOST_DOUBT = 1.5, 2.5
MOST_DICTION_PER_FIT = 2.0  # words confirm music, and prove nothing without it


def chance_factors(query: Outline, track: Outline) -> tuple[float, float, float]:
    shorter, longer = sorted((len(query.frames), len(track.frames)))
    backgrounds = (
        max(side.background, LEAST_BACKGROUND * len(side.frames) ** 0.5) for side in (query, track)
    )
    return shorter, longer, math.prod(backgrounds)


def length_doublings(query: Outline, track: Outline) -> float:
    return math.log2(min(len(query.frames), len(track.frames)) * FRAME_SECONDS / 30)


def runner_up_fit(fits: Sequence[float]) -> float | None:
    runners_up = sorted((fit for fit in fits if fit < CONVINCING_FIT), reverse=True)[RUNNERS_UP]
    return sum(runners_up) / len(runners_up) if runners_up else None


@dataclass(frozen=True)
class Calibration:
    """A model's constants. `benchmarks/recognition.py --fit` fits them."""

    # One unrelated pair in 100 totals more than chance * shorter**a * longer**b * backgrounds**c,
    # with the lengths in frames and the product of the two backgrounds.
    chance: float = 0.027
    shorter_exponent: float = 0.277
    longer_exponent: float = -0.229
    background_exponent: float = 1.155
    # A pair's strength is its fit, plus the agreement of its melody and of its diction, which
    # songs on one chord loop lack. It loses for each semitone between the keys, since most covers
    # stay near the original's, and for each doubling of the shorter side from 30 seconds, since
    # long songs have more to share by chance.
    melody_weight: float = 1.0
    diction_weight: float = 0.132
    key_cost: float = 0.035
    length_cost: float = 0.128
    # The log odds of a version against an unrelated track:
    # offset + slope * strength - runner_up_slope * runners-up's fit, in any catalogue; or,
    # on average, offset + slope * strength - log(tracks) - usual_doubt.
    offset: float = -3.707
    slope: float = 4.534
    runner_up_slope: float = 5.691
    usual_doubt: float = -2.01
    # What the embeddings' similarity adds to the strength. It orders candidates and plays no
    # part in the verdict, which therefore holds for any embedder.
    embedding_weight: float = 2.5
    match_confidence: float = 0.8
    repeat_weight: float = 3.0  # for `blend_repeats`
    evening: float = 0.8  # for `distinctive`

    def fit(self, total: float, query: Outline, track: Outline) -> float:
        """An alignment's total, as a multiple of what chance gives."""
        exponents = self.shorter_exponent, self.longer_exponent, self.background_exponent
        return total / (self.chance * math.prod(map(pow, chance_factors(query, track), exponents)))

    def music(self, fit: float, melody: float) -> float:
        return fit + min(self.melody_weight * max(melody, 0), fit)

    def strength(self, music: float, diction: float, semitones: int, doublings: float) -> float:
        words = min(self.diction_weight * diction, MOST_DICTION_PER_FIT * music)
        return max(music + words - self.key_cost * semitones - self.length_cost * doublings, 0)

    def score(self, strength: float, similarity: float) -> float:
        """From 0 to 1. A track that was not aligned has the strength 0."""
        evidence = strength + self.embedding_weight * max(similarity, 0)
        return evidence / (evidence + 2)

    def doubt(self, fits: Sequence[float], catalogue_size: int) -> float:
        """What is taken from the log odds of every track in a shortlist with these fits."""
        expected = math.log(max(catalogue_size, SMALLEST_CATALOGUE))
        if not self.runner_up_slope or (runners_up := runner_up_fit(fits)) is None:
            return expected
        surplus = self.runner_up_slope * runners_up - self.usual_doubt - expected
        trust = min(len(fits) / FULL_SHORTLIST, 1)
        easing = MOST_EASING if trust == 1 else 0  # the runners-up among few are always weak
        return expected + trust * min(max(surplus, -easing), MOST_DOUBT)

    def confidence(self, strength: float, doubt: float) -> float:
        """The probability of a version."""
        return 1 / (1 + math.exp(doubt - self.offset - self.slope * strength))
