"""Judge tracks against one query: the steps after the shortlist, without any storage."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from model.arrays import Floats
from model.matching.verdict import FULL_SHORTLIST, Calibration, length_doublings
from model.signals.music.alignment import Aligner, Fit
from model.signals.music.envelope import diction
from model.signals.music.fine_structure import on_same_recording
from model.signals.music.frames import Outline
from model.signals.passage import Alignment, Path

SHORTLIST_FRAMES, LONGEST_SHORTLIST = 9600, 300  # 150 tracks for 30 seconds
# The leading quarter of a shortlist, within these bounds, is examined in its pooled CQTs. So are
# all other tracks that fit this well.
FEWEST_LEADERS, MOST_LEADERS = 5, 20
LEAST_FIT_TO_EXAMINE, LEAST_FIT_IN_KEY = 1.2, 0.8
# Tracks in the query's key that fit at least this well are compared grain for grain. Chance
# does not reproduce the grain, so a hit outranks any cover and holds in a catalogue of any size.
LEAST_FIT_FOR_GRAIN = 0.5
SAME_RECORDING_STRENGTH = 5.0
SAME_RECORDING_CONFIDENCE = 0.99
# Added to the strength of a track whose work has another track that matched. It is small, since
# labels can be wrong: the track's own sound must still do most of the convincing.
KNOWN_VERSION_STRENGTH = 0.6
# The words tell one verse from another, and steer the path by this much.
DICTION_IN_TRACE = 0.15
MOST_DICTION = 15.0  # of one pair of frames: any two sounds that start from silence agree

Relation = Literal["same_recording", "version"]


@dataclass(frozen=True)
class Verdict:
    score: float
    confidence: float | None = None  # these are known only after alignment
    is_match: bool = False
    relation: Relation | None = None
    alignment: Alignment | None = None


@dataclass(frozen=True)
class Contender:
    outline: Outline
    similarity: float  # of the embeddings
    read_cqt: Callable[[], Floats | None]  # None if the track has been deleted meanwhile
    work: str | None = None


@dataclass(frozen=True)
class Evidence:
    contender: Contender
    hypothesis: Fit
    fit: float
    path: Path | None = None  # these are known only for a track that was examined
    diction: float = 0.0  # in standard deviations of chance, roughly
    melody: float = 0.0  # a correlation
    same_recording: bool = False

    @property
    def semitones(self) -> int:
        return min(self.hypothesis.key, 12 - self.hypothesis.key)


def shortlist_length(query: Outline, rerank: int | None) -> int:
    """By default a clip gets a longer one: it is harder to shortlist for, and quick to align."""
    if rerank is not None:
        return rerank
    return min(max(SHORTLIST_FRAMES // len(query.frames), FULL_SHORTLIST), LONGEST_SHORTLIST)


def _is_promising(evidence: Evidence) -> bool:
    return evidence.fit >= (LEAST_FIT_TO_EXAMINE if evidence.semitones else LEAST_FIT_IN_KEY)


@dataclass(frozen=True)
class Judge:
    calibration: Calibration
    query_cqt: Floats
    query: Outline
    catalogue_size: int

    def hear(self, contenders: Sequence[Contender]) -> list[Evidence]:
        """Align every track, and look closer at those that have a chance."""
        heard = [self._aligned(contender) for contender in contenders]
        scores = [self.calibration.score(self._strength(e), e.contender.similarity) for e in heard]
        leaders = np.argsort(scores)[-min(max(len(heard) // 4, FEWEST_LEADERS), MOST_LEADERS) :]
        return [
            self._examined(evidence) if number in leaders or _is_promising(evidence) else evidence
            for number, evidence in enumerate(heard)
        ]

    def verdicts(self, heard: Sequence[Evidence]) -> list[Verdict]:
        """One for each track, still without its alignment."""
        doubt = self.calibration.doubt([evidence.fit for evidence in heard], self.catalogue_size)
        alone = [self._verdict(evidence, doubt) for evidence in heard]
        pairs = list(zip(heard, alone, strict=True))
        matches = Counter(e.contender.work for e, v in pairs if v.relation == "version")
        return [
            self._verdict(evidence, doubt, KNOWN_VERSION_STRENGTH)
            if (work := evidence.contender.work) and matches[work] > (verdict.relation == "version")
            else verdict
            for evidence, verdict in pairs
        ]

    def alignment(self, evidence: Evidence) -> Alignment:
        """The same whether or not the track was among the leaders."""
        path = evidence.path or self._examined(evidence).path
        frames = evidence.contender.outline.frames
        return (path or self._aligner.trace(frames, evidence.hypothesis)).alignment()

    def similarity(self, evidence: Evidence) -> Floats:
        frames = evidence.contender.outline.frames
        return np.multiply(*self._aligner.similarity(evidence.hypothesis.key, frames))

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self.query.frames)

    @cached_property
    def _diction(self) -> Floats:
        return diction(self.query_cqt)

    def _aligned(self, contender: Contender) -> Evidence:
        hypothesis = self._aligner.fit(contender.outline.frames)
        fit = self.calibration.fit(hypothesis.total, self.query, contender.outline)
        return Evidence(contender, hypothesis, fit)

    def _examined(self, evidence: Evidence) -> Evidence:
        track, cqt = evidence.contender.outline, evidence.contender.read_cqt()
        if cqt is None:
            return evidence
        words = self._diction @ diction(cqt).T
        words.clip(-MOST_DICTION, MOST_DICTION, out=words)
        words *= DICTION_IN_TRACE
        path = self._aligner.trace(track.frames, evidence.hypothesis, words)
        agreements = words[path.query_frames, path.track_frames] / DICTION_IN_TRACE
        ours = self.query.melody_in(path.key)[path.query_frames].ravel()
        theirs = track.melody_in(0)[path.track_frames].ravel()
        exact = None
        if not evidence.semitones and evidence.fit >= LEAST_FIT_FOR_GRAIN:
            exact = on_same_recording(self.query_cqt, cqt, path)
        return replace(
            evidence,
            path=exact or path,
            diction=float(agreements.sum() / len(agreements) ** 0.5),
            melody=float(ours @ theirs / np.sqrt((ours @ ours) * (theirs @ theirs) + 1)),
            same_recording=exact is not None,
        )

    def _strength(self, evidence: Evidence) -> float:
        music = self.calibration.music(evidence.fit, evidence.melody)
        doublings = length_doublings(self.query, evidence.contender.outline)
        return self.calibration.strength(music, evidence.diction, evidence.semitones, doublings)

    def _verdict(self, evidence: Evidence, doubt: float, support: float = 0) -> Verdict:
        strength = self._strength(evidence) + support
        confidence = self.calibration.confidence(strength, doubt)
        relation: Relation | None = None
        if evidence.same_recording:
            relation, confidence = "same_recording", max(confidence, SAME_RECORDING_CONFIDENCE)
            strength += SAME_RECORDING_STRENGTH
        elif confidence >= self.calibration.match_confidence:
            relation = "version"
        score = self.calibration.score(strength, evidence.contender.similarity)
        return Verdict(score, confidence, relation is not None, relation)
