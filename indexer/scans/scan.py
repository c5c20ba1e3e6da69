"""Turn a concert, a medley or a broadcast into a timeline of the works that are played."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.scans.timeline import gaps, timeline
from indexer.search.queries import Answer, Candidate, Search
from model.recogniser import GAP_COLUMNS
from model.runtime.progress import Progress, Report, quietly
from model.signals.music.stored_cqt import Packed, unpack
from model.units import COLUMN_SECONDS, COLUMNS_PER_FRAME, FRAME_SECONDS

# Short windows find the pieces of a medley, and long ones a distant cover. They overlap by half.
WINDOW_SECONDS = (45, 150)
# What is left between the matches is often one whole song, which is the strongest query.
GAP_SECONDS = (15, 600)
WINDOW_RERANK, GAP_RERANK = 20, 100
# Where most of a recording is known, the rest is probably known too, and needs only to be likely.
KNOWN_SHARE, LIKELY = 0.5, 0.5
CANDIDATES_PER_WINDOW = 2
COLUMNS_PER_PASS = 2048


def scan(catalogue: Catalogue, cqt: Packed, report: Report = quietly) -> Answer:
    """The answer's candidates are the matches, in time order. A track may come more than once."""
    seconds = len(cqt) * COLUMN_SECONDS
    with catalogue.database.reading() as session:
        scanner = _Scanner(catalogue, session, cqt)
        windows = sorted({w for length in WINDOW_SECONDS for w in _windows(seconds, length)})
        found = []
        for done, window in enumerate(windows, 1):
            found += scanner.matches(*window, WINDOW_RERANK)
            report(Progress("scanning", done, len(windows)))
        unknown = gaps(timeline(found), seconds)
        mostly_known = sum(end - start for start, end in unknown) < (1 - KNOWN_SHARE) * seconds
        for start, end in unknown:
            if GAP_SECONDS[0] <= end - start <= GAP_SECONDS[1]:
                is_a_song = mostly_known and end - start >= WINDOW_SECONDS[0]
                found += scanner.matches(start, end, GAP_RERANK, LIKELY if is_a_song else None)
    return Answer(scanner.model.name, seconds, timeline(found))


def _windows(seconds: float, length: float) -> Iterator[tuple[float, float]]:
    last = max(seconds - length, 0)
    hops = -int(-last // (length / 2))
    for hop in range(hops + 1):
        start = last * hop / max(hops, 1)
        yield start, min(start + length, seconds)


class _Scanner:
    def __init__(self, catalogue: Catalogue, session: Session, cqt: Packed) -> None:
        self.catalogue, self.session, self.cqt = catalogue, session, cqt
        self.model = catalogue.models.active()
        self.frames = torch.cat([self._frames(at) for at in range(0, len(cqt), COLUMNS_PER_PASS)])

    def matches(
        self, start_seconds: float, end_seconds: float, rerank: int, confidence: float | None = None
    ) -> list[Candidate]:
        first, last = round(start_seconds / FRAME_SECONDS), int(end_seconds / FRAME_SECONDS)
        cqt = unpack(self.cqt[first * COLUMNS_PER_FRAME : last * COLUMNS_PER_FRAME])
        (analysis,) = self.model.recogniser.analyse_frames([cqt], [self.frames[first:last]])
        search = Search(
            self.catalogue,
            self.model,
            self.session,
            cqt,
            analysis,
            matches_only=True,
            match_confidence=confidence,
        )
        found = []
        for candidate in search.run(CANDIDATES_PER_WINDOW, rerank):
            if alignment := candidate.verdict.alignment:
                verdict = replace(
                    candidate.verdict, alignment=alignment.later(first * FRAME_SECONDS)
                )
                found.append(Candidate(candidate.track, verdict))
        return found

    def _frames(self, first_column: int) -> torch.Tensor:
        """The frames of one stretch, computed with enough of its neighbours to be exact."""
        lead = min(first_column, GAP_COLUMNS)
        columns = self.cqt[first_column - lead : first_column + COLUMNS_PER_PASS + GAP_COLUMNS]
        (frames,) = self.model.recogniser.frames([unpack(columns)])
        return frames[lead // COLUMNS_PER_FRAME :][: COLUMNS_PER_PASS // COLUMNS_PER_FRAME]
