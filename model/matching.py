"""Judge tracks against one query: the steps after the shortlist, without any storage."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from model.alignment import Aligner, Alignment, Fit
from model.arrays import Floats
from model.recording import is_same_recording, may_be_same_recording
from model.verdict import Calibration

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
    query_frames: Floats
    catalogue_size: int

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self.query_frames)

    def score(self, frames: Floats, similarity: float) -> Scored:
        """The cheap step, for the whole shortlist."""
        fit = self._aligner.fit(frames)
        strength = self.calibration.strength(fit.score, len(self.query_frames), len(frames))
        return Scored(frames, fit, strength, self.calibration.score(strength, similarity))

    def verdict(self, scored: Scored, read_cqt: Callable[[], Floats]) -> Verdict:
        """The full answer, for the candidates that are shown."""
        confidence = self.calibration.confidence(scored.strength, self.catalogue_size)
        alignment = self._aligner.trace(scored.frames, scored.fit)
        relation: Relation | None = None
        if confidence >= self.calibration.match_confidence:
            same = may_be_same_recording(alignment) and is_same_recording(
                self.query_cqt, read_cqt(), alignment
            )
            relation = "same_recording" if same else "version"
        return Verdict(scored.score, confidence, relation is not None, relation, alignment)
