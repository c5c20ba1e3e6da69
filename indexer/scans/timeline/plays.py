"""A play: one track over one span of a scanned recording."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from indexer.scans.passages import moved_edges, spanning
from indexer.search.queries import Candidate
from indexer.storage.tables.tracks import Track
from model.matching.gaps import uncovered
from model.matching.verdict import Verdict
from model.signals.passage import Alignment

Span = tuple[float, float]


@dataclass(frozen=True)
class Play:
    track: Track
    verdict: Verdict
    passages: tuple[Alignment, ...]  # in order; several if the track was edited

    @cached_property
    def start(self) -> float:
        return self.passages[0].query_start_seconds

    @cached_property
    def end(self) -> float:
        return self.passages[-1].query_end_seconds

    @cached_property
    def span(self) -> Span:
        return self.start, self.end

    @cached_property
    def seconds(self) -> float:
        return self.end - self.start

    @cached_property
    def work(self) -> str | int:
        return self.track.work_id or self.track.id

    def over(self, start: float, end: float) -> Play:
        """A play of one passage, cut or drawn out to these seconds."""
        (passage,) = self.passages
        moved = moved_edges(passage, start, end, self.track.duration_seconds)
        return replace(self, passages=(moved,))

    def candidate(self, query_seconds: float) -> Candidate:
        """Its alignment runs from the start of the first passage to the end of the last."""
        track_seconds = self.track.duration_seconds
        verdict = self.verdict.with_passages(self.passages, query_seconds, track_seconds)
        return Candidate(self.track, replace(verdict, alignment=spanning(self.passages)))


def free_parts(span: Span, taken: Iterable[Span]) -> list[Span]:
    start, end = span
    within = [
        (max(a, start) - start, min(b, end) - start) for a, b in taken if a < end and b > start
    ]
    return [(start + a, start + b) for a, b in uncovered(within, end - start)]


def length(span: Span) -> float:
    return span[1] - span[0]


def windows(span: Span, seconds: float, overlap_seconds: float) -> list[Span]:
    """Windows of this length that cover the span and overlap by at least so much."""
    start, end = span
    room = max(end - start - seconds, 0)
    starts = np.linspace(start, start + room, int(np.ceil(room / (seconds - overlap_seconds))) + 1)
    return [(first, min(first + seconds, end)) for first in starts.tolist()]
