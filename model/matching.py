"""Judge tracks against one query: the steps after the shortlist, without any storage."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from model.alignment import Aligner, Alignment, Fit
from model.arrays import Floats
from model.outline import Outline
from model.recording import is_same_recording, may_be_same_recording
from model.verdict import Calibration

# The music must agree a little as well, or a shared jingle, speech or drum loop would match.
LEAST_CONFIDENCE_FOR_GRAIN = 0.2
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
    strength: float
    score: float


@dataclass(frozen=True)
class Judge:
    calibration: Calibration
    query_cqt: Floats
    query: Outline
    catalogue_size: int

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self.query.frames)

    def score(self, track: Outline, similarity: float) -> Scored:
        """The cheap step, for the whole shortlist."""
        fit = self._aligner.fit(track.frames)
        strength = self.calibration.strength(fit.total, self.query, track)
        return Scored(track.frames, fit, strength, self.calibration.score(strength, similarity))

    def accepts(self, scored: Scored) -> bool:
        confidence = self.calibration.confidence(scored.strength, self.catalogue_size)
        return confidence >= self.calibration.match_confidence

    def verdict(self, scored: Scored, read_cqt: Callable[[], Floats]) -> Verdict:
        """The full answer, for the candidates that are shown."""
        confidence = self.calibration.confidence(scored.strength, self.catalogue_size)
        alignment = self._aligner.trace(scored.frames, scored.fit)
        relation: Relation | None = None
        # The grain of a recording is not met by chance, however large the catalogue.
        if (
            self.calibration.confidence(scored.strength, 1) >= LEAST_CONFIDENCE_FOR_GRAIN
            and may_be_same_recording(alignment)
            and is_same_recording(self.query_cqt, read_cqt(), alignment)
        ):
            relation, confidence = "same_recording", max(confidence, SAME_RECORDING_CONFIDENCE)
        elif self.accepts(scored):
            relation = "version"
        return Verdict(scored.score, confidence, relation is not None, relation, alignment)
