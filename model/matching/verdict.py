"""What is said of a track, once all evidence is in."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from model.matching.calibration import Calibration, values_of
from model.signals.base import Evidence, Pair
from model.signals.passage import Alignment, covered_seconds

Relation = Literal["same_recording", "version"]
RECORDING = "recording"  # the reason for a `same_recording`, whichever signal found it


@dataclass(frozen=True)
class Verdict:
    score: float
    confidence: float | None = None  # the rest is known only for a track that was examined
    is_match: bool = False
    relation: Relation | None = None
    matched_by: tuple[str, ...] = ()  # `RECORDING`, or the signals that speak for a version
    alignment: Alignment | None = None  # the best of the passages
    passages: tuple[Alignment, ...] = ()  # in the query's order
    query_share: float | None = None
    track_share: float | None = None
    edge_confidence: float | None = None  # of a version in a scan: that both its edges are right

    def with_passages(
        self, passages: Sequence[Alignment], query_seconds: float, track_seconds: float
    ) -> Self:
        """`passages` has the best one first."""
        in_query = covered_seconds((p.query_start_seconds, p.query_end_seconds) for p in passages)
        in_track = covered_seconds((p.track_start_seconds, p.track_end_seconds) for p in passages)
        return replace(
            self,
            alignment=passages[0] if passages else None,
            passages=tuple(sorted(passages, key=lambda passage: passage.query_start_seconds)),
            query_share=min(in_query / query_seconds, 1),
            track_share=min(in_track / track_seconds, 1),
        )


def judge(
    calibration: Calibration, pairs: Sequence[Pair], size: int, works: Mapping[int, str]
) -> list[Verdict]:
    """One for each track of a shortlist among `size` tracks, still without its passages."""
    prior, values = calibration.prior, list(map(values_of, pairs))
    both = list(zip(pairs, values, strict=True))
    penalty = prior.penalty([v.get(prior.evidence, 0) for p, v in both if not is_copy(p)], size)
    verdicts = [_verdict(calibration, pair, own, penalty) for pair, own in both]
    versions = Counter(
        works.get(p.track) for p, v in zip(pairs, verdicts, strict=True) if v.relation == "version"
    )
    for place, (pair, own) in enumerate(both):
        work = works.get(pair.track)
        if work and versions[work] > (verdicts[place].relation == "version"):
            verdicts[place] = _verdict(calibration, pair, own, penalty, calibration.known_work_lead)
    return verdicts


def is_copy(pair: Pair) -> bool:
    return any(proposal.is_copy for proposal in pair.proposals.values())


def recording_proof(pair: Pair) -> Evidence | None:
    """The evidence that the two share a recording, unless a later signal denies it."""
    opinions = [e for e in pair.evidence.values() if e.same_recording is not None]
    return opinions[-1] if opinions and opinions[-1].same_recording else None


def passages_of(pair: Pair, verdict: Verdict) -> list[Alignment]:
    """Those of the shared recording, or else of the first signal that speaks for the match."""
    reasons = map(pair.evidence.get, verdict.matched_by)
    witnesses = filter(None, [recording_proof(pair), *reasons, *pair.evidence.values()])
    return next(filter(None, (evidence.passages() for evidence in witnesses)), [])


def _verdict(
    calibration: Calibration,
    pair: Pair,
    values: Mapping[str, float],
    penalty: float,
    lead: float = 0,
) -> Verdict:
    support = calibration.support(pair, values)
    log_odds = sum(support.values())
    penalty += calibration.prior.brevity(values)
    confidence = 1 / (1 + math.exp(min(penalty - log_odds, 500)))
    if not all(evidence.can_match for evidence in pair.evidence.values()):
        return Verdict(calibration.score(-math.inf, values), 0)
    if proof := recording_proof(pair):
        lead += calibration.same_recording_lead + proof.certainty
        confidence = max(confidence, calibration.same_recording_confidence)
        score = calibration.score(log_odds, values, lead)
        return Verdict(score, confidence, True, "same_recording", (RECORDING,))
    score = calibration.score(log_odds, values, lead)
    if confidence < calibration.match_confidence:
        return Verdict(score, confidence)
    reasons = tuple(name for name, own in support.items() if own >= calibration.least_support)
    return Verdict(score, confidence, True, "version", reasons or tuple(support))
