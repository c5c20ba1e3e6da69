"""Propose, examine, judge: the one way in which a query is matched against any tracks."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from model.matching.calibration import Calibration
from model.matching.verdict import RECORDING, Verdict, judge, passages_of
from model.signals.base import Pair, Signal, Source

# The index may miss a distant version. So many more of the matched works' tracks are examined.
MOST_KNOWN_VERSIONS = 40

Timer = Callable[[Literal["shortlist", "align"]], AbstractContextManager[object]]


@dataclass(frozen=True)
class Finding:
    pair: Pair
    verdict: Verdict  # without passages, which cost time

    @property
    def track(self) -> int:
        return self.pair.track

    def explained(self, query_seconds: float, track_seconds: float) -> Verdict:
        """The verdict with its passages. The source must still be open."""
        if not self.pair.evidence:
            return self.verdict
        passages = passages_of(self.pair, self.verdict)
        return self.verdict.with_passages(passages, query_seconds, track_seconds)


class Ranking(NamedTuple):
    findings: list[Finding]  # the best first
    match_count: int  # among all that were examined, whatever the limit


class Matcher:
    """For one query, whose features are complete. The first signal leads the search."""

    def __init__(
        self,
        signals: Sequence[Signal[Any]],
        calibration: Calibration,
        features: Mapping[str, bytes],
        source: Source,
        timer: Timer = nullcontext,
    ) -> None:
        self.calibration, self.source, self.timer = calibration, source, timer
        prepared = ((signal, signal.prepare(features)) for signal in signals)
        self.queries = {signal: query for signal, query in prepared if query is not None}

    def run(
        self,
        limit: int,
        rerank: int | None,
        matches_only: bool = False,
        min_confidence: float | None = None,
    ) -> Ranking:
        """The best `limit` tracks. Those past the first signal's `rerank` are not examined."""
        with self.timer("shortlist"):
            pairs, rest = self.propose(limit, rerank)
        with self.timer("align"):
            findings = self.judge(self.examine(pairs))
            if known := self._known_versions(findings):
                findings = self.judge([*(f.pair for f in findings), *self.examine(known)])
        if not matches_only and not min_confidence:
            examined = {finding.track for finding in findings}
            findings += [self._unexamined(p, rerank) for p in rest if p.track not in examined]
        if min_confidence:
            findings = [f for f in findings if (f.verdict.confidence or 0) >= min_confidence]
        matches = [finding for finding in findings if finding.verdict.is_match]
        crowding = _crowding_copies(matches, limit)
        shown = matches if matches_only else findings
        return Ranking([f for f in shown if f.track not in crowding][:limit], len(matches))

    def propose(self, limit: int, rerank: int | None) -> tuple[list[Pair], list[Pair]]:
        """The tracks to examine; and the first signal's next ones, up to `limit` in all."""
        pairs: dict[int, Pair] = {}
        rest: list[Pair] = []
        for number, (signal, query) in enumerate(self.queries.items()):
            length = signal.shortlist_length(query)
            if rerank is not None:
                length = min(rerank, length) if number else rerank
            count = length if number else max(length, limit)
            proposals = signal.propose(query, self.source, count) if count else {}
            for track, proposal in proposals.items():
                if proposal.rank < length:
                    pairs.setdefault(track, Pair(track)).proposals[signal.name] = proposal
                elif not number:
                    rest.append(Pair(track, {signal.name: proposal}))
        return list(pairs.values()), rest

    def examine(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Every signal speaks on every track. One that the first cannot read drops out."""
        for signal, query in self.queries.items():
            found = signal.examine(query, pairs, self.source) if pairs else {}
            for pair in pairs:
                if pair.track in found:
                    pair.evidence[signal.name] = found[pair.track]
            pairs = [pair for pair in pairs if pair.evidence]
        return list(pairs)

    def judge(self, pairs: Sequence[Pair]) -> list[Finding]:
        """The best first."""
        works = self.source.works([pair.track for pair in pairs])
        findings = map(Finding, pairs, judge(self.calibration, pairs, self.source.size, works))
        return sorted(findings, key=lambda finding: (-finding.verdict.score, finding.track))

    def _known_versions(self, findings: Sequence[Finding]) -> list[Pair]:
        versions = [f.track for f in findings if f.verdict.relation == "version"]
        if not (works := set(self.source.works(versions).values())):
            return []
        examined = [finding.track for finding in findings]
        return list(map(Pair, self.source.tracks_of(works, examined, MOST_KNOWN_VERSIONS)))

    def _unexamined(self, pair: Pair, rerank: int | None) -> Finding:
        ((signal, proposal),) = pair.proposals.items()
        if rerank == 0:
            return Finding(pair, Verdict(proposal.similarity))
        values = {f"{signal}.similarity": max(proposal.similarity, 0)}
        return Finding(pair, Verdict(self.calibration.score(-float("inf"), values)))


def _crowding_copies(matches: Sequence[Finding], limit: int) -> set[int]:
    """The further copies of a recording that must go, worst first, for other matches to fit."""
    seen, copies = set(), []
    for match in matches:
        leading = next(iter(match.pair.proposals.items()), None)
        recording: object = (leading[0], leading[1].rank) if leading else match.track
        if match.verdict.relation == "same_recording":
            recording = RECORDING
        if recording in seen:
            copies.append(match.track)
        seen.add(recording)
    return set(copies[max(limit - len(seen), 0) :])
