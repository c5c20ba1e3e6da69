"""Judge tracks against one query: the steps after the shortlist, without any storage."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from model.alignment import Aligner, Alignment, Fit
from model.arrays import Floats
from model.outline import Outline
from model.recording import is_same_recording
from model.verdict import Calibration

# Tracks in the query's key that align at least this well are compared grain for grain. Chance
# does not reproduce the grain, so a hit outranks any cover and holds in a catalogue of any size.
LEAST_STRENGTH_FOR_GRAIN = 0.7
SAME_RECORDING_STRENGTH = 5.0
SAME_RECORDING_CONFIDENCE = 0.99

Relation = Literal["same_recording", "version"]


@dataclass(frozen=True)
class Verdict:
    score: float
    confidence: float | None = None  # these are known only after alignment
    is_match: bool = False
    relation: Relation | None = None
    alignment: Alignment | None = None


@dataclass(frozen=True)
class Scored:
    frames: Floats
    fit: Fit
    score: float
    confidence: float
    relation: Relation | None


@dataclass(frozen=True)
class Judge:
    calibration: Calibration
    query_cqt: Floats
    query: Outline
    catalogue_size: int

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self.query.frames)

    def score(self, track: Outline, similarity: float, read_cqt: Callable[[], Floats]) -> Scored:
        """The cheap step, for the whole shortlist."""
        fit = self._aligner.fit(track.frames)
        strength = self.calibration.strength(fit.total, self.query, track)
        confidence = self.calibration.confidence(strength, self.catalogue_size)
        relation: Relation | None = None
        if (
            fit.key == 0
            and strength >= LEAST_STRENGTH_FOR_GRAIN
            and is_same_recording(
                self.query_cqt, read_cqt(), self._aligner.trace(track.frames, fit)
            )
        ):
            relation, confidence = "same_recording", max(confidence, SAME_RECORDING_CONFIDENCE)
            strength += SAME_RECORDING_STRENGTH
        elif confidence >= self.calibration.match_confidence:
            relation = "version"
        score = self.calibration.score(strength, similarity)
        return Scored(track.frames, fit, score, confidence, relation)

    def verdict(self, scored: Scored) -> Verdict:
        """The full answer, for the candidates that are shown."""
        alignment = self._aligner.trace(scored.frames, scored.fit)
        is_match = scored.relation is not None
        return Verdict(scored.score, scored.confidence, is_match, scored.relation, alignment)
