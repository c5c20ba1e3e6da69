"""What a scan finds."""

from dataclasses import dataclass, field

from indexer.search.queries import Candidate
from model.matching.gaps import Gap


@dataclass(frozen=True)
class Timeline:
    model: str
    duration_seconds: float
    matches: list[Candidate]  # one for each continuous play, in order of their start
    gaps: list[Gap]  # all the rest
    doubtful: list[Candidate] = field(default_factory=list)  # just below the threshold, in gaps
    warnings: list[str] = field(default_factory=list)
